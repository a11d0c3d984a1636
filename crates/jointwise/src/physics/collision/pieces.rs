//! The middle phase: the convex parts and triangles of a form that lie near a moving box.

use std::ops::ControlFlow;

use glam::{Mat3A, Vec3, Vec3A};
use parry3d::partitioning::Bvh;

use super::convex::{Convex, Core};
use super::form::Form;
use crate::physics::Geometry;
use crate::physics::shape::facets::Triangle;
use crate::physics::shape::height_field::Grid;

/// Is given each piece in turn, and may end the search.
type Visit<'a> = &'a mut dyn FnMut(&Convex) -> ControlFlow<()>;

/// A form at a pose, whose position is measured from any origin that is near what is tested.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub form: &'a Form,
    pub axes: Mat3A,
    pub center: Vec3A,
}

/// All that lies within `margin` of a shape while that moves by `shift`.
#[derive(Clone, Copy)]
pub(super) struct Region<'a> {
    pub shape: &'a Convex<'a>,
    pub margin: f32,
    pub shift: Vec3A,
}

/// A box that holds a region, in a form's frame, as it is halfway along its path.
struct SweptBox {
    middle: Vec3A,
    half: Vec3A,
    half_shift: Vec3A,
}

impl Placed<'_> {
    #[inline]
    pub(super) fn convex(&self) -> Option<Convex<'_>> {
        self.form.convex(self.axes, self.center)
    }

    /// Visits at least the pieces that reach into `region`, in an order that only the shape decides.
    pub(super) fn for_each_piece(&self, region: Region, visit: Visit) -> ControlFlow<()> {
        if let Some(convex) = self.convex() {
            return visit(&convex);
        }
        let near = SweptBox::new(self, region);
        let (axes, origin) = (self.axes, Vec3::from(self.axes.mul_transpose_vec3a(-self.center)));
        let mut visit_triangle = |triangle: &Triangle| {
            visit(&Convex {
                core: Core::Triangle(triangle),
                axes,
                center: Vec3A::ZERO,
                radius: 0.0,
            })
        };
        match self.form {
            Form::Mesh(mesh) => near
                .leaves(&mesh.tree)
                .try_for_each(|index| visit_triangle(&mesh.triangle(index, origin))),
            Form::HeightField(shape) => {
                let Geometry::HeightField { heights, columns, spacing } = shape.geometry() else {
                    unreachable!("the form is made from a height field")
                };
                let grid = Grid { heights, columns, spacing };
                near.for_each_cell(grid, shape.bounds(), &mut |column, row| {
                    cell_triangles(grid, column, row, origin)
                        .iter()
                        .try_for_each(&mut visit_triangle)
                })
            }
            Form::Compound(compound) => near.leaves(&compound.tree).try_for_each(|index| {
                let part = &compound.parts[index as usize];
                let center = self.center + axes * part.center;
                Placed { form: &part.form, axes: axes * part.axes, center }
                    .for_each_piece(region, visit)
            }),
            _ => ControlFlow::Continue(()),
        }
    }
}

/// Visits the pairs of pieces that may come within `margin` while the second form moves by `shift`.
/// `around_first` holds the whole of the first.
pub(super) fn for_each_pair(
    [first, second]: [Placed; 2],
    around_first: &Convex,
    margin: f32,
    shift: Vec3A,
    mut visit: impl FnMut(&Convex, &Convex) -> ControlFlow<()>,
) -> ControlFlow<()> {
    second.for_each_piece(Region { shape: around_first, margin, shift: -shift }, &mut |shape| {
        first.for_each_piece(Region { shape, margin, shift }, &mut |piece| visit(piece, shape))
    })
}

impl SweptBox {
    fn new(placed: &Placed, Region { shape, margin, shift }: Region) -> Self {
        let to_local = placed.axes.transpose();
        let reach = |sign: f32| {
            let along =
                |axis| placed.axes.col(axis).dot(shape.support(placed.axes.col(axis) * sign));
            Vec3A::from_array([0, 1, 2].map(along))
        };
        let (low, high, half_shift) = (reach(-1.0), reach(1.0), to_local * shift / 2.0);
        let middle = (low + high) / 2.0 + half_shift - to_local * placed.center;
        let rounding = 4.0 * f32::EPSILON * (middle.abs() + half_shift.abs()).max_element();
        Self { middle, half: (high - low) / 2.0 + (shape.radius + margin + rounding), half_shift }
    }

    /// The separating axis test against a box: its own three axes, and the three across the path.
    #[inline]
    fn meets(&self, low: Vec3, high: Vec3) -> bool {
        let (low, high) = (Vec3A::from(low), Vec3A::from(high));
        let (apart, half) =
            ((low + high) / 2.0 - self.middle, (high - low) * 0.500_001 + self.half);
        let path = self.half_shift.abs();
        let next = |vector: Vec3A| Vec3A::new(vector.y, vector.z, vector.x);
        let across = next(half * next(path) + next(half) * path);
        apart.abs().cmple(half + path).all()
            && !apart.cross(self.half_shift).abs().cmpgt(across).any()
    }

    fn leaves<'a>(&'a self, tree: &'a Bvh) -> impl Iterator<Item = u32> + 'a {
        tree.leaves(|node| self.meets(node.mins(), node.maxs()))
    }

    /// Visits the column and row of each cell that it meets. `bounds` are the whole grid's.
    fn for_each_cell(
        &self,
        grid: Grid,
        bounds: (Vec3, Vec3),
        visit: &mut dyn FnMut(usize, usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if !self.meets(bounds.0, bounds.1) {
            return ControlFlow::Continue(());
        }
        let [columns, rows] = grid.cells();
        let span = |middle: f32, half: f32, start: f32, spacing: f32, count: usize| {
            let cell = |at: f32| (((at - start) / spacing) as usize).min(count - 1);
            cell(middle - half)..=cell(middle + half)
        };
        let (middle, half, path) = (self.middle, self.half, self.half_shift);
        for row in span(middle.z, half.z + path.z.abs(), bounds.0.z, grid.spacing.y, rows) {
            // The stretch of the path, from -1 to 1, on which the box is over this row.
            let edges = [grid.point(0, row).z - half.z, grid.point(0, row + 1).z + half.z];
            let [from, to] = match path.z.abs() > half.z {
                true => edges.map(|z| ((z - middle.z) / path.z).clamp(-1.0, 1.0)),
                false => [-1.0, 1.0],
            };
            let x = middle.x + path.x * (from + to) / 2.0;
            let width = half.x + (path.x * (to - from) / 2.0).abs();
            for column in span(x, width, bounds.0.x, grid.spacing.x, columns) {
                let [a, b, c, d] = [[0, 0], [1, 0], [0, 1], [1, 1]]
                    .map(|[right, ahead]| grid.point(column + right, row + ahead));
                if self.meets(a.min(b).min(c.min(d)), a.max(b).max(c.max(d))) {
                    visit(column, row)?;
                }
            }
        }
        ControlFlow::Continue(())
    }
}

/// With their corners measured from `origin`.
fn cell_triangles(grid: Grid, column: usize, row: usize, origin: Vec3) -> [Triangle; 2] {
    let [columns, rows] = grid.cells();
    Grid::cell(column, row).map(|corners| {
        // Two neighbouring triangles make a parallelogram of the grid.
        let beyond = [0, 1, 2].map(|edge| {
            let [from, to, far] = [0, 1, 2].map(|step| corners[(edge + step) % 3]);
            let [column, row] = [0, 1].map(|axis| (from[axis] + to[axis]).wrapping_sub(far[axis]));
            (column <= columns && row <= rows).then(|| grid.point(column, row))
        });
        Triangle::new(corners.map(|[column, row]| grid.point(column, row)), beyond, origin)
    })
}
