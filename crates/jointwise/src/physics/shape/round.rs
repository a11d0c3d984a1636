//! Triangles for the shapes that are given by their sizes.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3};

type Triangles = (Vec<Vec3>, Vec<[u32; 3]>);

/// Facets around a circle: enough that a sphere's lie within 1% of its radius.
const AROUND: u32 = 32;
/// Those of a capsule.
pub(super) const MOST_POINTS: u32 = AROUND * AROUND / 2 + 2;

pub(super) fn cuboid(size: Vec3) -> Triangles {
    let corner =
        |bits: u32| Vec3::from_array([1, 2, 4].map(|bit| (bits & bit).min(1) as f32 - 0.5));
    let faces =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let triangles = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
    ((0..8).map(|bits| corner(bits) * size).collect(), triangles.collect())
}

pub(super) fn cylinder(radius: f32, length: f32) -> Triangles {
    let half = length / 2.0;
    lathe(&[Vec2::new(radius, -half), Vec2::new(radius, half)], half)
}

pub(super) fn capsule(radius: f32, length: f32) -> Triangles {
    let steps = AROUND / 4;
    let upper = (0..steps).map(|step| {
        Vec2::from_angle(FRAC_PI_2 * step as f32 / steps as f32) * radius + Vec2::Y * length / 2.0
    });
    let lower = upper.clone().rev().map(|ring| ring * Vec2::new(1.0, -1.0));
    let mut rings: Vec<Vec2> = lower.chain(upper).collect();
    rings.dedup();
    lathe(&rings, radius + length / 2.0)
}

/// Turns `rings` (radius and height, lowest first) about y, and closes the ends at ±`pole`.
fn lathe(rings: &[Vec2], pole: f32) -> Triangles {
    let mut points = Vec::new();
    for ring in rings {
        points.extend((0..AROUND).map(|step| {
            let (sin, cos) = (TAU * step as f32 / AROUND as f32).sin_cos();
            Vec3::new(ring.x * sin, ring.y, ring.x * cos)
        }));
    }
    let bottom = points.len() as u32;
    points.extend([-Vec3::Y * pole, Vec3::Y * pole]);
    let last = bottom - AROUND;
    let mut triangles = Vec::new();
    for step in 0..AROUND {
        let next = (step + 1) % AROUND;
        triangles.extend([[bottom, next, step], [bottom + 1, last + step, last + next]]);
        for ring in (0..last).step_by(AROUND as usize) {
            let (a, b) = (ring + step, ring + next);
            triangles.extend([[a, b, b + AROUND], [a, b + AROUND, a + AROUND]]);
        }
    }
    (points, triangles)
}
