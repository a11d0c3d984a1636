//! How much of a mesh's volume its capped holes leave in doubt.

use std::ops::Range;

use glam::DVec3;

use super::winding;
use crate::Error;
use crate::physics::shape::surface::{Surface, vector_area};

/// Holes are closed while they leave no more than this share of the volume in doubt.
const DOUBT: f64 = 0.005;

/// How many of the worst holes are looked at closely, and the most triangles that this may visit.
const EXAMINED: usize = 1_024;
const VISITS: usize = 20_000_000;

/// At how many places a cap is tested for lying in another solid.
const PROBES: usize = 6;

/// What closing a mesh has added to it.
#[derive(Default)]
pub(super) struct Caps(Vec<Cap>);

struct Cap {
    triangles: Range<usize>,
    /// Of its rim.
    length: f64,
    area: f64,
    /// Its vector area.
    facing: DVec3,
    middle: DVec3,
    doubt: f64,
    refusal: Error,
}

/// The volume of a dome over a hole, half as high as it is wide.
fn dome(area: f64, rim: f64) -> f64 {
    2.0 * area * area / rim
}

impl Caps {
    /// The triangles of `surface` from `first` on, which span a rim of this `length`.
    pub fn add(&mut self, surface: &Surface, first: usize, length: f64, refusal: Error) {
        let (mut area, mut facing, mut moment) = (0.0, DVec3::ZERO, DVec3::ZERO);
        for &face in &surface.triangles[first..] {
            let (corners, own) = (surface.corners(face), vector_area(surface.corners(face)));
            (area, facing) = (area + own.length(), facing + own);
            moment += corners.iter().sum::<DVec3>() * own.length() / 3.0;
        }
        let (triangles, middle) = (first..surface.triangles.len(), moment / area);
        self.0.push(Cap {
            triangles,
            length,
            area,
            facing,
            middle,
            doubt: dome(area, length),
            refusal,
        });
    }

    /// The worst hole, if they leave too much of the `volume` of the capped `surface` in doubt.
    pub fn refusal(mut self, surface: &Surface, volume: f64) -> Option<Error> {
        let is_small =
            |caps: &[Cap]| caps.iter().map(|cap| cap.doubt).sum::<f64>() <= DOUBT * volume;
        if self.0.is_empty() || is_small(&self.0) {
            return None;
        }
        let given = &surface.triangles[..self.0[0].triangles.start];
        self.0.sort_by(|a, b| b.doubt.total_cmp(&a.doubt));
        let count = self.0.len().min(EXAMINED);
        pair_up(&mut self.0[..count], surface);
        for cap in self.0.iter_mut().take(VISITS / (PROBES * given.len()).max(1)) {
            if cap.doubt > 0.0 && cap.is_buried(surface, given) {
                cap.doubt = 0.0;
            }
        }
        if is_small(&self.0) {
            return None;
        }
        self.0.into_iter().rev().max_by(|a, b| a.doubt.total_cmp(&b.doubt)).map(|cap| cap.refusal)
    }
}

/// A crack that runs all round a part has two rims. Only what lies between them is in doubt.
fn pair_up(caps: &mut [Cap], surface: &Surface) {
    let mut is_paired = vec![false; caps.len()];
    for own in 0..caps.len() {
        let slab = |other: usize| {
            let (a, b) = (&caps[own], &caps[other]);
            a.area * a.middle.distance(b.middle) + dome((a.facing + b.facing).length(), a.length)
        };
        let others = (own + 1..caps.len()).filter(|&other| !is_paired[own] && !is_paired[other]);
        let Some(other) = others.min_by(|&a, &b| slab(a).total_cmp(&slab(b))) else { continue };
        // Caps over rims that are not flat may part in their middles.
        let faces = caps[own].triangles.clone().chain(caps[other].triangles.clone());
        let corners = faces.map(|face| surface.corners(surface.triangles[face]));
        let between: f64 =
            corners.map(|it| (it[0] - caps[own].middle).dot(vector_area(it)) / 3.0).sum();
        let doubt = slab(other).max(between.abs());
        if doubt < 0.1 * caps[other].doubt {
            (caps[own].doubt, caps[other].doubt) = (doubt, 0.0);
            (is_paired[own], is_paired[other]) = (true, true);
        }
    }
}

impl Cap {
    /// Whether another solid lies over it, as where hidden faces were deleted. Just outside a cap,
    /// the surface that it closes winds half a turn.
    fn is_buried(&self, surface: &Surface, given: &[[u32; 3]]) -> bool {
        let faces = &surface.triangles[self.triangles.clone()];
        faces.iter().step_by(faces.len().div_ceil(PROBES).max(1)).all(|&face| {
            let corners = surface.corners(face);
            let off = vector_area(corners).normalize_or_zero() * 1e-4 * self.length;
            let probe = corners.iter().sum::<DVec3>() / 3.0 + off;
            winding::around(probe, surface, given).abs() > 1.25
        })
    }
}
