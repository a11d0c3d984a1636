//! The boundary of a union of solids, by winding numbers (as in Zhou et al., "Mesh Arrangements for
//! Solid Geometry"). Each triangle is cut into cells along the triangles that meet it, and a ray
//! from each cell tells whether it parts solid from empty.
//!
//! The cells are only integrated, never joined into a mesh, so rounding can misjudge only slivers.

use glam::{DVec2, DVec3};

use crate::Error;
use crate::physics::shape::surface::{self, Surface, vector_area};
use crate::physics::shape::topology::Topology;
use crate::physics::shape::tree::Tree;

/// Surfaces within this share of the mesh's size coincide. It lies far from both f64's rounding and
/// f32's, so that nearly every pair of faces is plainly in one plane or plainly apart.
const COINCIDENT: f64 = 1e-12;

/// How many tolerances off its plane a large triangle can coincide with a small one.
const NEARBY: f64 = 1e4;

/// The most tests of boxes and triangles: so many for any mesh, and so many more a triangle.
const TESTS: (usize, usize) = (200_000_000, 1_000);

/// What a cell costs, in tests.
const CELL: usize = 40;

/// Where another triangle meets one's plane: a stretch of a line.
#[derive(Clone, Copy)]
struct Cut {
    origin: DVec3,
    /// Of length 1.
    direction: DVec3,
    from: f64,
    to: f64,
}

struct Arrangement {
    tree: Tree,
    /// In the mesh's units.
    tolerance: f64,
    most_tests: usize,
}

/// Shows `visit` the parts of `surface` that do not bound the union of its solids, with the share
/// of each that is in excess. `surface` is closed, faces outward and lies round the origin.
pub(super) fn for_each_buried(
    surface: &Surface,
    mut visit: impl FnMut([DVec3; 3], f64),
) -> Result<(), Error> {
    let (low, high) = surface::bounds(surface.points.iter().copied());
    let count = surface.triangles.len();
    let arrangement = Arrangement {
        tree: Tree::new(surface),
        tolerance: COINCIDENT * (high - low).length(),
        most_tests: TESTS.0.saturating_add(TESTS.1.saturating_mul(count)),
    };
    let mut sets = Topology::of(surface).patches();
    let patches: Vec<usize> = (0..count as u32).map(|at| sets.leader(at) as usize).collect();
    let corners = |triangle: usize| surface.corners(surface.triangles[triangle]);
    let area = |triangle: usize| vector_area(corners(triangle)).length_squared();

    // By patch: whether anything meets it, and its largest triangle.
    let (mut is_met, mut largest) = (vec![false; count], Vec::from_iter(0..count));
    let mut cuts = vec![Vec::new(); count];
    for (triangle, &patch) in patches.iter().enumerate() {
        arrangement.for_each_meeting(triangle, corners(triangle), |other, inside| {
            if inside.is_some() || patches[other] != patch {
                (is_met[patch], is_met[patches[other]]) = (true, true);
            }
            cuts[triangle].extend(inside);
        });
        if area(triangle) > area(largest[patch]) {
            largest[patch] = triangle;
        }
        if let Err(error) = arrangement.spend(CELL * cuts[triangle].len()) {
            // Long fans are slow to search. One clean piece is then taken not to cross itself.
            let is_one = patches.iter().all(|&patch| patch == 0);
            return if is_one && !is_met[0] { Ok(()) } else { Err(error) };
        }
    }

    let mut excess_of_patch = vec![None; count];
    for (triangle, cuts) in cuts.into_iter().enumerate() {
        let patch = patches[triangle];
        let excess =
            |triangle, cell: &[DVec3]| arrangement.excess(triangle, corners(triangle), cell);
        arrangement.for_each_cell(corners(triangle), cuts, |cell| {
            let share = match is_met[patch] {
                true => excess(triangle, cell),
                false => *excess_of_patch[patch]
                    .get_or_insert_with(|| excess(largest[patch], &corners(largest[patch]))),
            };
            for pair in cell[1..].windows(2).filter(|_| share != 0.0) {
                visit([cell[0], pair[0], pair[1]], share);
            }
        })?;
    }
    Ok(())
}

impl Arrangement {
    fn spend(&self, tests: usize) -> Result<(), Error> {
        self.tree.tests.set(self.tree.tests.get().saturating_add(tests));
        if self.tree.tests.get() <= self.most_tests {
            return Ok(());
        }
        let why = "has too many triangles through each other to tell what its solids share: \
                   join them in a modeller, or take the convex hull";
        Err(Error::invalid("the mesh", why))
    }

    /// Visits each other triangle that touches this one, with the cut if that runs inside it.
    fn for_each_meeting(
        &self,
        triangle: usize,
        corners @ [a, b, c]: [DVec3; 3],
        mut visit: impl FnMut(usize, Option<Cut>),
    ) {
        let Some(normal) = vector_area(corners).try_normalize() else { return };
        let edges = [(a, b), (b, c), (c, a)];
        let inward = edges.map(|(from, to)| (from, normal.cross(to - from).normalize()));
        let (low, high) = surface::bounds(corners);
        self.tree.near(low - self.tolerance, high + self.tolerance, |other, theirs| {
            if other == triangle {
                return;
            }
            let heights = theirs.map(|corner| normal.dot(corner - a));
            let is_apart =
                |side: f64| heights.iter().all(|height| side * height > NEARBY * self.tolerance);
            if is_apart(1.0) || is_apart(-1.0) {
                return;
            }
            let heights = if self.coincide(corners, theirs) { [0.0; 3] } else { heights };
            for cut in Cut::in_plane(theirs, heights) {
                let within = |margin: f64| {
                    inward.iter().try_fold(cut, |cut, &(on, side)| cut.clipped(on, side, margin))
                };
                if within(-self.tolerance).is_some() {
                    visit(other, within(self.tolerance));
                }
            }
        });
    }

    /// Whether two triangles lie in one plane. Both get the same answer, all over.
    fn coincide(&self, one: [DVec3; 3], other: [DVec3; 3]) -> bool {
        let holds = |plane: [DVec3; 3], corners: [DVec3; 3]| {
            let normal = vector_area(plane);
            let most = self.tolerance * self.tolerance * normal.length_squared();
            corners.iter().all(|&corner| normal.dot(corner - plane[0]).powi(2) < most)
        };
        holds(one, other) || holds(other, one)
    }

    /// Splits a triangle into convex cells that no cut crosses: a binary space partition.
    fn for_each_cell(
        &self,
        corners: [DVec3; 3],
        cuts: Vec<Cut>,
        mut visit: impl FnMut(&[DVec3]),
    ) -> Result<(), Error> {
        let normal = vector_area(corners).normalize_or_zero();
        let mut pending = vec![(corners.to_vec(), cuts)];
        while let Some((cell, mut cuts)) = pending.pop() {
            self.spend(CELL + cuts.len())?;
            if cuts.is_empty() {
                visit(&cell);
                continue;
            }
            // Cuts come in the tree's order, so the middle one parts the others about evenly.
            let Cut { origin, direction, .. } = cuts.remove(cuts.len() / 2);
            let across = normal.cross(direction);
            for side in [across, -across] {
                let half = beyond(&cell, |point| side.dot(point - origin));
                let theirs =
                    cuts.iter().filter_map(|cut| cut.clipped(origin, side, self.tolerance));
                if half.len() >= 3 {
                    pending.push((half, theirs.collect()));
                }
            }
        }
        Ok(())
    }

    /// 0 for a cell that alone parts solid from empty, and 1 for one that parts nothing. Cells that
    /// lie on each other share their part of the boundary.
    fn excess(&self, triangle: usize, corners: [DVec3; 3], cell: &[DVec3]) -> f64 {
        let point = cell.iter().sum::<DVec3>() / cell.len() as f64;
        let normal = vector_area(corners);
        let axis = normal.abs().max_position();
        let (mut least, mut most) = (point, point);
        least[axis] -= 2.0 * self.tolerance;
        most[axis] = f64::INFINITY;
        // The winding number just past the cell along the axis, and its step at the cell.
        let (mut past, mut step) = (0, normal[axis].signum() as i32);
        self.tree.near(least, most, |other, theirs| {
            match crossing(theirs.map(|corner| corner - point), axis).filter(|_| other != triangle)
            {
                Some((_, sign)) if self.coincide(corners, theirs) => step += sign,
                Some((depth, sign)) if depth > 0.0 => past += sign,
                _ => {}
            }
        });
        let rise = i32::from(past + step > 0) - i32::from(past > 0);
        if rise == 0 { 1.0 } else { 1.0 - f64::from(rise) / f64::from(step) }
    }
}

impl Cut {
    /// Where a triangle whose corners have these `heights` over a plane lies in that plane.
    fn in_plane(corners: [DVec3; 3], heights: [f64; 3]) -> impl Iterator<Item = Self> {
        let mut ends = [DVec3::ZERO; 3];
        let mut count = 0;
        for (own, next) in [(0, 1), (1, 2), (2, 0)] {
            let (here, there) = (heights[own], heights[next]);
            if here == 0.0 || here * there < 0.0 {
                let share = if here == 0.0 { 0.0 } else { here / (here - there) };
                ends[count] = corners[own] + (corners[next] - corners[own]) * share;
                count += 1;
            }
        }
        // All three edges of a triangle that lies in the plane.
        (0..[0, 0, 1, 3][count]).filter_map(move |first| {
            let (origin, way) = (ends[first], ends[(first + 1) % 3] - ends[first]);
            Some(Self { origin, direction: way.try_normalize()?, from: 0.0, to: way.length() })
        })
    }

    /// The part that is over `margin` past the plane through `on`, along its normal `side`.
    fn clipped(mut self, on: DVec3, side: DVec3, margin: f64) -> Option<Self> {
        let (height, slope) = (side.dot(self.origin - on) - margin, side.dot(self.direction));
        match (height + slope * self.from > 0.0, height + slope * self.to > 0.0) {
            (true, true) => {}
            (true, false) => self.to = -height / slope,
            (false, true) => self.from = -height / slope,
            (false, false) => return None,
        }
        Some(self)
    }
}

/// The part of a convex polygon where `height` is not negative (Sutherland and Hodgman).
fn beyond(polygon: &[DVec3], height: impl Fn(DVec3) -> f64) -> Vec<DVec3> {
    let mut kept = Vec::with_capacity(polygon.len() + 1);
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (here, there) = (height(from), height(to));
        if here >= 0.0 {
            kept.push(from);
        }
        if here * there < 0.0 {
            kept.push(from + (to - from) * (here / (here - there)));
        }
    }
    kept
}

/// Where `axis` meets a triangle, with 1 if that faces along it and else -1. Of two triangles that
/// share an edge on the axis, exactly one is met: a tie is broken as if the axis stood a little off.
fn crossing(corners: [DVec3; 3], axis: usize) -> Option<(f64, i32)> {
    let flat = corners.map(|corner| DVec2::new(corner[(axis + 1) % 3], corner[(axis + 2) % 3]));
    let edges = [(1, 2), (2, 0), (0, 1)].map(|(from, to)| (flat[from], flat[to]));
    let areas = edges.map(|(from, to)| from.perp_dot(to));
    let side = |edge: usize| {
        let (from, to) = edges[edge];
        let decisive =
            [areas[edge], from.y - to.y, to.x - from.x].into_iter().find(|&it| it != 0.0);
        decisive.map_or(0, |it| it.signum() as i32)
    };
    let sign = side(0);
    (sign != 0 && side(1) == sign && side(2) == sign).then(|| {
        let depth: f64 = (0..3).map(|corner| areas[corner] * corners[corner][axis]).sum();
        (depth / areas.iter().sum::<f64>(), sign)
    })
}
