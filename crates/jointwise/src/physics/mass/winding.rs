//! The generalised winding number: how many times a surface wraps a point.

use std::f64::consts::TAU;

use glam::DVec3;

use crate::physics::shape::surface::Surface;

/// The solid angles of `triangles`, in spheres: 1 inside a closed surface that faces outward, and 0
/// outside it.
pub(super) fn around(point: DVec3, surface: &Surface, triangles: &[[u32; 3]]) -> f64 {
    let half_angles = triangles.iter().map(|&face| {
        let [a, b, c] = surface.corners(face).map(|corner| (corner - point).normalize_or_zero());
        a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    });
    half_angles.sum::<f64>() / TAU
}
