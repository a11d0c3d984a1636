//! Quickhull with exact tests.
//!
//! Points are snapped to a grid of 2^36 cells a side, far finer than an f32, on which every
//! side-of-plane test is exact in an i128. So coplanar, repeated and tiny inputs need no
//! tolerance, and the result is always closed.

use glam::{DVec3, I64Vec3};

use super::surface::{self, Surface};
use crate::Error;

const CELLS: f64 = (1u64 << 36) as f64;

struct Face {
    corners: [u32; 3],
    /// The face across the edge from each corner to the next.
    neighbours: [usize; 3],
    normal: [i128; 3],
    /// A point no higher than this above the face is left out.
    margin: i128,
    /// The points above this face that no other face has claimed.
    outside: Vec<u32>,
    alive: bool,
}

struct Hull {
    grid: Vec<I64Vec3>,
    faces: Vec<Face>,
    /// See [`hull_within`]. `None` for the exact hull.
    precision: Option<u32>,
    /// Of the first tetrahedron.
    center: I64Vec3,
    /// For each point on the horizon, the new face whose edge starts there.
    cone_at: Vec<usize>,
}

pub(crate) fn convex_hull<P: Copy + Into<DVec3>>(points: &[P]) -> Result<Surface, Error> {
    quickhull(points, None)
}

/// The hull of some of the points, which holds them all if it is enlarged by one part in
/// 2^`precision`. So it has no corner that only rounding lifts off an edge or a face.
pub(super) fn hull_within<P: Copy + Into<DVec3>>(
    points: &[P],
    precision: u32,
) -> Result<Surface, Error> {
    quickhull(points, Some(precision))
}

fn quickhull<P: Copy + Into<DVec3>>(
    points: &[P],
    precision: Option<u32>,
) -> Result<Surface, Error> {
    surface::check_points(points)?;
    let (low, high) = surface::bounds(points.iter().map(|&point| point.into()));
    let cells = CELLS / (high - low).max_element();
    let grid = points.iter().map(|&point| ((point.into() - low) * cells).round().as_i64vec3());
    let mut hull = Hull {
        grid: grid.collect(),
        faces: Vec::new(),
        precision,
        center: I64Vec3::ZERO,
        cone_at: vec![0; points.len()],
    };
    let Some([a, b, c, d]) = hull.first_corners() else {
        return Err(Error::invalid("the hull", "has no volume: its points lie in one plane"));
    };
    hull.center = [a, b, c, d].iter().map(|&at| hull.grid[at as usize]).sum::<I64Vec3>() / 4;
    hull.faces.push(Face { neighbours: [3, 2, 1], ..hull.face([a, c, b]) });
    hull.attach(&[([a, b, d], 0), ([b, c, d], 0), ([c, a, d], 0)]);
    hull.claim(0, 0..points.len() as u32);
    let mut next = 0;
    while next < hull.faces.len() {
        hull.grow(next);
        next += 1;
    }
    let alive = hull.faces.iter().filter(|face| face.alive);
    Ok(renumbered(points, alive.map(|face| face.corners)))
}

/// With only the points that the triangles use, in the order of first use.
fn renumbered<P: Copy + Into<DVec3>>(
    points: &[P],
    triangles: impl Iterator<Item = [u32; 3]>,
) -> Surface {
    let (mut kept, mut numbers) = (Vec::new(), vec![None; points.len()]);
    let mut number = |old: u32| {
        *numbers[old as usize].get_or_insert_with(|| {
            // Adding zero turns -0 into 0.
            kept.push(points[old as usize].into() + 0.0);
            kept.len() as u32 - 1
        })
    };
    let triangles = triangles.map(|corners| corners.map(&mut number)).collect();
    Surface { points: kept, triangles }
}

impl Hull {
    fn offset(&self, from: u32, to: u32) -> [i128; 3] {
        (self.grid[to as usize] - self.grid[from as usize]).to_array().map(i128::from)
    }

    fn face(&self, corners: [u32; 3]) -> Face {
        let (u, v) = (self.offset(corners[0], corners[1]), self.offset(corners[0], corners[2]));
        let normal = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i]);
        let margin = self.margin(dot(normal, self.grid[corners[0] as usize] - self.center));
        Face { corners, neighbours: [0; 3], normal, margin, outside: Vec::new(), alive: true }
    }

    fn margin(&self, whole: i128) -> i128 {
        self.precision.map_or(0, |bits| whole.max(0) >> bits)
    }

    /// Proportional to the point's distance above the face.
    fn height(&self, face: &Face, point: u32) -> i128 {
        dot(face.normal, self.grid[point as usize] - self.grid[face.corners[0] as usize])
    }

    /// The point of highest score. Ties go by position, to a corner and not a point between two.
    fn best(
        &self,
        points: impl Iterator<Item = u32> + Clone,
        score: impl Fn(u32) -> i128,
    ) -> Option<u32> {
        let position = |point: u32| self.grid[point as usize];
        if self.precision.is_none() {
            return points.max_by_key(|&point| (score(point), position(point).to_array()));
        }
        // Rounding must break neither tie, so the second is along a line that no edge is square to.
        let top = points.clone().map(&score).max()?;
        let tied = points.filter(|&point| score(point) >= top - self.margin(top));
        tied.max_by_key(|&point| position(point).dot(I64Vec3::new(1000, 618, 271)))
    }

    /// A tetrahedron whose last corner is above the other three.
    fn first_corners(&self) -> Option<[u32; 4]> {
        let all = || 0..self.grid.len() as u32;
        let span = |vector: [i128; 3]| vector.iter().map(|part| part.abs()).sum();
        let a = self.best(all(), |_| 0)?;
        let b = self.best(all(), |point| span(self.offset(a, point)))?;
        let c = self.best(all(), |point| span(self.face([a, b, point]).normal))?;
        let base = self.face([a, b, c]);
        let d = self.best(all(), |point| self.height(&base, point).abs())?;
        match self.height(&base, d) {
            0 => None,
            1.. => Some([a, b, c, d]),
            _ => Some([a, c, b, d]),
        }
    }

    /// Adds a cone of faces. Each has the apex last, and comes with the old face across its base.
    fn attach(&mut self, cone: &[([u32; 3], usize)]) {
        let first = self.faces.len();
        for &(corners, old) in cone {
            let index = self.faces.len();
            self.cone_at[corners[0] as usize] = index;
            let Face { corners: old_corners, neighbours, .. } = &mut self.faces[old];
            if let Some(edge) = old_corners.iter().position(|&corner| corner == corners[1]) {
                neighbours[edge] = index;
            }
            self.faces.push(Face { neighbours: [old; 3], ..self.face(corners) });
        }
        for index in first..self.faces.len() {
            let next = self.cone_at[self.faces[index].corners[1] as usize];
            self.faces[index].neighbours[1] = next;
            self.faces[next].neighbours[2] = index;
        }
    }

    /// Hands each point to the first face that it lies above, from face `first` on.
    fn claim(&mut self, first: usize, points: impl IntoIterator<Item = u32>) {
        for point in points {
            let mut new = self.faces[first..].iter();
            if let Some(at) = new.position(|face| self.height(face, point) > face.margin) {
                self.faces[first + at].outside.push(point);
            }
        }
    }

    /// Replaces every face that the highest point above `start` can see by a cone to that point.
    fn grow(&mut self, start: usize) {
        let face = &self.faces[start];
        let Some(apex) = self.best(face.outside.iter().copied(), |point| self.height(face, point))
        else {
            return;
        };
        let (mut cone, mut orphans, mut seen) = (Vec::new(), Vec::new(), vec![start]);
        self.faces[start].alive = false;
        while let Some(index) = seen.pop() {
            orphans.extend(std::mem::take(&mut self.faces[index].outside));
            let Face { corners, neighbours, .. } = self.faces[index];
            for (edge, neighbour) in neighbours.into_iter().enumerate() {
                if !self.faces[neighbour].alive {
                    continue;
                }
                if self.height(&self.faces[neighbour], apex) <= 0 {
                    cone.push(([corners[edge], corners[(edge + 1) % 3], apex], neighbour));
                } else {
                    self.faces[neighbour].alive = false;
                    seen.push(neighbour);
                }
            }
        }
        let first = self.faces.len();
        self.attach(&cone);
        self.claim(first, orphans);
    }
}

fn dot(normal: [i128; 3], offset: I64Vec3) -> i128 {
    normal[0] * i128::from(offset.x)
        + normal[1] * i128::from(offset.y)
        + normal[2] * i128::from(offset.z)
}
