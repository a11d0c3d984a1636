//! Quickhull with exact tests.
//!
//! Points are snapped to a grid of 2^36 cells a side, far finer than an f32, on which every
//! side-of-plane test is exact in an i128. So coplanar, repeated and tiny inputs need no
//! tolerance, and the result is always closed.

use std::collections::HashMap;

use glam::{DVec3, I64Vec3};

use super::surface::{self, Surface};
use crate::Error;

const CELLS: f64 = (1u64 << 36) as f64;

struct Face {
    corners: [u32; 3],
    normal: [i128; 3],
    /// The points above this face that no other face has claimed.
    outside: Vec<u32>,
    alive: bool,
}

struct Hull {
    grid: Vec<I64Vec3>,
    faces: Vec<Face>,
    /// The face that runs along each directed edge.
    owners: HashMap<[u32; 2], usize>,
}

pub(crate) fn convex_hull<P: Copy + Into<DVec3>>(points: &[P]) -> Result<Surface, Error> {
    surface::check_points(points)?;
    let (low, high) = surface::bounds(points.iter().map(|&point| point.into()));
    let cells = CELLS / (high - low).max_element();
    let grid = points.iter().map(|&point| ((point.into() - low) * cells).round().as_i64vec3());
    let mut hull = Hull { grid: grid.collect(), faces: Vec::new(), owners: HashMap::new() };
    let Some([a, b, c, d]) = hull.first_corners() else {
        return Err(Error::invalid("the hull", "has no volume: its points lie in one plane"));
    };
    hull.attach([[a, c, b], [a, b, d], [b, c, d], [c, a, d]], 0..points.len() as u32);
    let mut next = 0;
    while next < hull.faces.len() {
        hull.grow(next);
        next += 1;
    }
    let alive = hull.faces.iter().filter(|face| face.alive);
    Surface::welded(points, &alive.map(|face| face.corners).collect::<Vec<_>>())
}

impl Hull {
    fn offset(&self, from: u32, to: u32) -> [i128; 3] {
        (self.grid[to as usize] - self.grid[from as usize]).to_array().map(i128::from)
    }

    fn face(&self, corners: [u32; 3]) -> Face {
        let (u, v) = (self.offset(corners[0], corners[1]), self.offset(corners[0], corners[2]));
        let normal = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i]);
        Face { corners, normal, outside: Vec::new(), alive: true }
    }

    /// Proportional to the point's distance above the face.
    fn height(&self, face: &Face, point: u32) -> i128 {
        self.offset(face.corners[0], point).iter().zip(face.normal).map(|(a, b)| a * b).sum()
    }

    /// The point of highest score. Ties go by position, to a corner and not a point between two.
    fn best(&self, points: impl Iterator<Item = u32>, score: impl Fn(u32) -> i128) -> Option<u32> {
        points.max_by_key(|&point| (score(point), self.grid[point as usize].to_array()))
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

    /// Adds faces, and hands each of `points` to the first that it lies above.
    fn attach(
        &mut self,
        faces: impl IntoIterator<Item = [u32; 3]>,
        points: impl IntoIterator<Item = u32>,
    ) {
        let first = self.faces.len();
        for corners in faces {
            self.owners.extend(edges(corners).map(|edge| (edge, self.faces.len())));
            self.faces.push(self.face(corners));
        }
        for point in points {
            let mut new = first..self.faces.len();
            if let Some(face) = new.find(|&face| self.height(&self.faces[face], point) > 0) {
                self.faces[face].outside.push(point);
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
            for [a, b] in edges(self.faces[index].corners) {
                let Some(neighbour) = self.owners.get(&[b, a]).copied() else { continue };
                if self.height(&self.faces[neighbour], apex) <= 0 {
                    cone.push([a, b, apex]);
                } else if std::mem::take(&mut self.faces[neighbour].alive) {
                    seen.push(neighbour);
                }
            }
            for edge in edges(self.faces[index].corners) {
                self.owners.remove(&edge);
            }
        }
        self.attach(cone, orphans);
    }
}

fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}
