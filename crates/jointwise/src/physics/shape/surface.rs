//! Triangle meshes in f64: checking, welding, and closing seams.

use std::collections::HashMap;

use glam::{DVec3, I64Vec3, Vec3};

use super::topology::Topology;
use crate::Error;

/// Triangles over points, every one of which is used.
#[derive(Clone)]
pub(crate) struct Surface {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
}

/// The sides of a seam are one where they lie within this share of the mesh's size: a few
/// roundings of an f32, which is what sin(2π) or a node's matrix leaves between them.
pub(crate) const SEAM: f64 = 2e-6;

pub(crate) fn check_points<P: Copy + Into<DVec3>>(points: &[P]) -> Result<(), Error> {
    if points.len() > u32::MAX as usize {
        return Err(Error::TooMany { what: "vertices", limit: u32::MAX as usize });
    }
    match points.iter().position(|&point| !point.into().as_vec3().is_finite()) {
        Some(index) => Err(Error::not_finite(format!("vertex {index}"))),
        None => Ok(()),
    }
}

pub(crate) fn check<P: Copy + Into<DVec3>>(
    points: &[P],
    triangles: &[[u32; 3]],
) -> Result<(), Error> {
    check_points(points)?;
    for (index, triangle) in triangles.iter().enumerate() {
        if let Some(vertex) = triangle.iter().find(|&&vertex| vertex as usize >= points.len()) {
            let why = format!("uses vertex {vertex}, but there are only {}", points.len());
            return Err(Error::invalid(format!("triangle {index}"), why));
        }
    }
    if triangles.is_empty() {
        return Err(Error::invalid("the mesh", "has no triangle with three distinct corners"));
    }
    Ok(())
}

pub(crate) fn bounds(points: impl IntoIterator<Item = DVec3>) -> (DVec3, DVec3) {
    let empty = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    points.into_iter().fold(empty, |(low, high), point| (low.min(point), high.max(point)))
}

/// A triangle's normal, as long as its area.
pub(crate) fn vector_area([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}

/// Disjoint sets (union-find), each led by its lowest member.
pub(crate) struct Sets(Vec<u32>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    pub fn leader(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            self.0[member as usize] = self.0[self.0[member as usize] as usize];
            member = self.0[member as usize];
        }
        member
    }

    pub fn join(&mut self, first: u32, second: u32) {
        let (first, second) = (self.leader(first), self.leader(second));
        self.0[first.max(second) as usize] = first.min(second);
    }
}

impl Surface {
    /// Joins vertices that are in exactly one place, and drops triangles that collapse.
    pub fn welded<P: Copy + Into<DVec3>>(
        points: &[P],
        triangles: &[[u32; 3]],
    ) -> Result<Self, Error> {
        check(points, triangles)?;
        let mut surface = Self { points: Vec::new(), triangles: Vec::new() };
        let mut seen = HashMap::new();
        for triangle in triangles {
            // Adding zero turns -0 into 0.
            let [a, b, c] = triangle.map(|vertex| points[vertex as usize].into() + 0.0);
            if a == b || b == c || c == a {
                continue;
            }
            let corners = [a, b, c].map(|point| {
                *seen.entry(point.to_array().map(f64::to_bits)).or_insert_with(|| {
                    surface.points.push(point);
                    surface.points.len() as u32 - 1
                })
            });
            surface.triangles.push(corners);
        }
        check(&surface.points, &surface.triangles)?;
        Ok(surface)
    }

    /// Joins the vertices of open edges that lie within `gap`, a share of the mesh's size.
    pub fn close_seams(&mut self, gap: f64) -> Result<(), Error> {
        let open: Vec<u32> = Topology::of(self).open_edges().flat_map(|edge| edge.0).collect();
        if !open.is_empty() {
            self.snap(&open, gap);
            *self = Self::welded(&self.points, &self.triangles)?;
        }
        Ok(())
    }

    /// Moves each of `vertices` onto an earlier one within a cell of `gap`, if any.
    fn snap(&mut self, vertices: &[u32], gap: f64) {
        let (low, high) = bounds(self.points.iter().copied());
        let cell = gap * (high - low).length();
        let mut taken: HashMap<I64Vec3, DVec3> = HashMap::new();
        for &vertex in vertices {
            let point = &mut self.points[vertex as usize];
            let home = ((*point - low) / cell).as_i64vec3();
            let around = (0..27).map(|i| home + I64Vec3::new(i % 3, i / 3 % 3, i / 9) - 1);
            let mut near = around.filter_map(|place| taken.get(&place).copied());
            match near.find(|other| (*other - *point).abs().max_element() <= cell) {
                Some(other) => *point = other,
                None => _ = taken.insert(home, *point),
            }
        }
    }

    /// The vertices, in sets that triangles connect.
    pub fn connected(&self) -> Sets {
        let mut sets = Sets::new(self.points.len());
        for &[a, b, c] in &self.triangles {
            sets.join(a, b);
            sets.join(a, c);
        }
        sets
    }

    pub fn corners(&self, triangle: [u32; 3]) -> [DVec3; 3] {
        triangle.map(|vertex| self.points[vertex as usize])
    }

    pub fn into_f32(self) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        (self.points.iter().map(|point| point.as_vec3()).collect(), self.triangles)
    }
}
