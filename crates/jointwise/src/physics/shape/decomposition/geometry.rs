//! Planes, principal axes and even sampling, in f64.

use glam::{DMat3, DVec3};

use crate::physics::shape::surface;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Plane {
    /// A unit vector.
    pub normal: DVec3,
    pub offset: f64,
}

impl Plane {
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        Self { normal, offset: normal.dot(point) }
    }

    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, offset: -self.offset }
    }
}

/// The axes along which the vectors spread, as columns, least first.
pub(super) fn principal_axes(vectors: impl Iterator<Item = DVec3>) -> DMat3 {
    let outer = |it: DVec3| DMat3::from_cols(it * it.x, it * it.y, it * it.z);
    crate::math::symmetric_eigen(vectors.map(outer).sum()).axes
}

/// A box around points, along their principal axes.
pub(super) struct OrientedBox {
    pub center: DVec3,
    /// Each axis with the box's size along it, shortest first.
    pub sides: [(DVec3, f64); 3],
}

impl OrientedBox {
    pub fn around(points: &[DVec3]) -> Self {
        let mean = points.iter().sum::<DVec3>() / points.len() as f64;
        let axes = principal_axes(points.iter().map(|&point| point - mean));
        let (low, high) = surface::bounds(points.iter().map(|&point| axes.transpose() * point));
        let mut sides = [0, 1, 2].map(|axis| (axes.col(axis), (high - low)[axis]));
        sides.sort_by(|a, b| a.1.total_cmp(&b.1));
        Self { center: axes * (low + high) / 2.0, sides }
    }
}

/// Systematic sampling: `count` indices, each as often as its weight deserves. Empty if nothing
/// has weight.
pub(super) fn pick(weights: &[f64], count: usize) -> Vec<usize> {
    let step = weights.iter().sum::<f64>() / count as f64;
    let (mut picked, mut sum) = (Vec::with_capacity(count), 0.0);
    for (index, weight) in weights.iter().enumerate() {
        sum += weight;
        while picked.len() < count && (picked.len() as f64 + 0.5) * step < sum {
            picked.push(index);
        }
    }
    picked
}

/// Point `number` of a sequence that spreads evenly over a triangle: Roberts's R2, folded.
pub(super) fn spread([a, b, c]: [DVec3; 3], number: usize) -> DVec3 {
    let [u, v] = [0.754_877_666_246_693, 0.569_840_290_998_053]
        .map(|step| (0.3 + step * number as f64).fract());
    let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
    a + (b - a) * u + (c - a) * v
}
