//! A mesh's shells and their holes, its flat faces and its rims, by flood fill and union-find.

use std::collections::BTreeMap;

use glam::{DMat3, DVec3};

use super::geometry::Plane;
use crate::physics::shape::surface::{self, Sets, Surface, vector_area};
use crate::physics::shape::topology::{HalfEdge, Topology};

/// A shell is a solid if its holes leave no more than this share of its volume in doubt.
const LEAK: f64 = 0.02;
/// A flat face counts as large from this share of the mesh's area.
const LARGE_FACE: f64 = 0.01;

/// Triangles that are connected.
pub(super) struct Shell {
    pub triangles: Vec<u32>,
    /// Negative if it is inside out, and 0 for a sheet, which encloses nothing.
    pub volume: f64,
    pub has_holes: bool,
}

impl Topology {
    pub(super) fn shells(&self, surface: &Surface) -> Vec<Shell> {
        let mut sets = surface.connected();
        let mut hole_areas = BTreeMap::new();
        for (vertex, area) in self.holes(surface) {
            *hole_areas.entry(sets.leader(vertex)).or_insert(0.0) += area.length();
        }
        let leaders = surface.triangles.iter().map(|triangle| sets.leader(triangle[0]));
        let mut sorted: Vec<(u32, u32)> = leaders.zip(0..).collect();
        sorted.sort_unstable();
        let shell = |members: &[(u32, u32)]| {
            let triangles: Vec<u32> = members.iter().map(|member| member.1).collect();
            let hole_area = hole_areas.get(&members[0].0).copied();
            let volume = enclosed_volume(surface, &triangles, hole_area.unwrap_or(0.0));
            Shell { triangles, volume, has_holes: hole_area.is_some() }
        };
        sorted.chunk_by(|a, b| a.0 == b.0).map(shell).collect()
    }

    /// The vector area of each loop of unmatched edges, by its first vertex. A crack has none.
    fn holes(&self, surface: &Surface) -> BTreeMap<u32, DVec3> {
        let open: Vec<_> = self.open_edges().collect();
        let (mut loops, mut areas) = (Sets::new(surface.points.len()), BTreeMap::new());
        for &([from, to], _) in &open {
            loops.join(from, to);
        }
        for ([from, to], excess) in open {
            let first = loops.leader(from);
            *areas.entry(first).or_default() +=
                vector_area(surface.corners([first, from, to])) * f64::from(excess);
        }
        areas
    }

    /// The edges at which a sheet ends, also one whose triangles are doubled to show both sides.
    pub(super) fn rims(&self) -> impl Iterator<Item = HalfEdge> {
        self.edges().filter(|uses| uses.iter().all(|it| it.far == uses[0].far)).map(|uses| uses[0])
    }

    /// For each triangle in a large face that is flat to within `rounding`, that face's plane.
    pub(super) fn flat_faces(&self, surface: &Surface, rounding: f64) -> Vec<Option<Plane>> {
        let corners = |triangle: usize| surface.corners(surface.triangles[triangle]);
        let count = surface.triangles.len();
        let areas: Vec<f64> =
            (0..count).map(|triangle| vector_area(corners(triangle)).length()).collect();
        let large = LARGE_FACE * areas.iter().sum::<f64>();
        let mut seeds: Vec<usize> = (0..count).filter(|&triangle| areas[triangle] > 0.0).collect();
        seeds.sort_by(|&a, &b| areas[b].total_cmp(&areas[a]));
        let (mut planes, mut seen) = (vec![None; count], vec![false; count]);
        for seed in seeds {
            if std::mem::replace(&mut seen[seed], true) {
                continue;
            }
            let (mut face, mut next) = (vec![seed], 0);
            let (mut sum, mut moment, mut area) = (DVec3::ZERO, DVec3::ZERO, 0.0);
            let mut plane = Plane::through(DVec3::ZERO, DVec3::ZERO);
            while let Some(&triangle) = face.get(next) {
                // The plane is fitted as the face grows, as one triangle's is tilted by rounding.
                sum += vector_area(corners(triangle));
                moment += corners(triangle).iter().sum::<DVec3>() * (areas[triangle] / 3.0);
                area += areas[triangle];
                plane = Plane::through(moment / area, sum.normalize());
                for (other, _) in self.neighbours[triangle].into_iter().flatten() {
                    let other = other as usize;
                    if !seen[other]
                        && corners(other)
                            .iter()
                            .all(|&corner| plane.height(corner).abs() <= rounding)
                        && vector_area(corners(other)).dot(plane.normal) >= 0.0
                    {
                        seen[other] = true;
                        face.push(other);
                    }
                }
                next += 1;
            }
            if area >= large {
                face.into_iter().for_each(|triangle| planes[triangle] = Some(plane));
            }
        }
        planes
    }
}

/// The signed volume, or 0 if the triangles are too open to have one.
///
/// Over a closed surface ∫ r nᵀ dA is the volume times the identity. What differs from that shows
/// holes whose vector areas cancel, such as the ends of a slit pipe.
fn enclosed_volume(surface: &Surface, triangles: &[u32], hole_area: f64) -> f64 {
    let corners = || triangles.iter().map(|&at| surface.corners(surface.triangles[at as usize]));
    let (low, high) = surface::bounds(corners().flatten());
    let mut moments = DMat3::ZERO;
    for [a, b, c] in corners() {
        let (middle, area) = ((a + b + c) / 3.0 - (low + high) / 2.0, vector_area([a, b, c]));
        moments += DMat3::from_cols(middle * area.x, middle * area.y, middle * area.z);
    }
    let volume = (moments.x_axis.x + moments.y_axis.y + moments.z_axis.z) / 3.0;
    let uneven = (moments - DMat3::IDENTITY * volume).to_cols_array().map(f64::abs);
    let size = (high - low).length();
    let doubt = uneven.into_iter().fold(hole_area * size / 3.0, f64::max);
    if doubt.max(1e-12 * size * size * size) < LEAK * volume.abs() { volume } else { 0.0 }
}
