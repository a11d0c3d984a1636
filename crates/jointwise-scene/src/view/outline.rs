//! Collision shapes as wire frames.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use jointwise::glam::Vec3;
use jointwise::physics::{Geometry, Shape};

use super::store::{Slice, Store};

/// Copies of a shape follow each other, so only the latest few are searched.
const REMEMBERED: usize = 64;

#[derive(Default)]
pub struct Outlines(Vec<Shape>);

impl Outlines {
    pub fn place_of(&mut self, shape: &Shape) -> usize {
        let mut latest = self.0.iter().enumerate().rev().take(REMEMBERED);
        latest.find(|(_, known)| *known == shape).map(|(place, _)| place).unwrap_or_else(|| {
            self.0.push(shape.clone());
            self.0.len() - 1
        })
    }

    pub fn finish(self, store: &mut Store) -> Vec<Slice> {
        let ends = |shape| segments(shape).into_iter().flatten().flat_map(|end| end.to_array());
        self.0.iter().map(|shape| store.floats(ends(shape))).collect()
    }
}

fn segments(shape: &Shape) -> Vec<[Vec3; 2]> {
    match shape.geometry() {
        Geometry::Sphere { radius } => round(radius, 0.0, radius),
        Geometry::Capsule { radius, length } => round(radius, length, radius),
        Geometry::Cylinder { radius, length } => round(radius, length, 0.0),
        Geometry::Compound { parts } => (parts.iter())
            .flat_map(|(part, pose)| {
                segments(part).into_iter().map(|ends| ends.map(|end| pose.transform_point(end)))
            })
            .collect(),
        Geometry::HeightField { columns, .. } => grid(&shape.to_triangles().0, columns),
        _ => creases(shape),
    }
}

/// Two rings `length` apart along y, joined by lines, each with a dome `cap` high.
fn round(radius: f32, length: f32, cap: f32) -> Vec<[Vec3; 2]> {
    const STEPS: usize = 20;
    let arc = |center: Vec3, x: Vec3, y: Vec3, steps: usize| {
        let at = move |step: usize| {
            let (sin, cos) = (TAU * step as f32 / STEPS as f32).sin_cos();
            center + x * cos + y * sin
        };
        (0..steps).map(move |step| [at(step), at(step + 1)])
    };
    let (x, z, top) = (Vec3::X * radius, Vec3::Z * radius, Vec3::Y * length / 2.0);
    let mut segments = vec![];
    for side in [1.0, -1.0] {
        segments.extend(arc(side * top, x, z, STEPS));
        for across in [x, z] {
            segments.extend(arc(side * top, across, Vec3::Y * side * cap, STEPS / 2));
            segments.push([side * across - top, side * across + top]);
        }
    }
    segments
}

/// The rows and columns of a height field, thinned evenly where it has more than can be told apart.
fn grid(points: &[Vec3], columns: usize) -> Vec<[Vec3; 2]> {
    const MOST_CELLS: usize = 128;
    let kept = |count: usize| -> Vec<usize> {
        let last = count - 1;
        (0..last).step_by(last.div_ceil(MOST_CELLS)).chain([last]).collect()
    };
    let (xs, zs) = (kept(columns), kept(points.len() / columns));
    let at = |x: usize, z: usize| points[z * columns + x];
    let mut segments = Vec::new();
    for &z in &zs {
        segments.extend(xs.windows(2).map(|x| [at(x[0], z), at(x[1], z)]));
    }
    for &x in &xs {
        segments.extend(zs.windows(2).map(|z| [at(x, z[0]), at(x, z[1])]));
    }
    segments
}

/// The edges that do not lie inside a flat face.
fn creases(shape: &Shape) -> Vec<[Vec3; 2]> {
    let (points, triangles) = shape.to_triangles();
    let mut edges = BTreeMap::new();
    for [a, b, c] in triangles {
        let [pa, pb, pc] = [a, b, c].map(|corner| points[corner as usize].as_dvec3());
        let normal = (pb - pa).cross(pc - pa).normalize_or_zero();
        for edge in [(a, b), (b, c), (c, a)].map(|(from, to)| (from.min(to), from.max(to))) {
            if edges.insert(edge, normal).is_some_and(|other| other.dot(normal) > 0.9999) {
                edges.remove(&edge);
            }
        }
    }
    edges.into_keys().map(|(from, to)| [points[from as usize], points[to as usize]]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_has_twelve_edges() {
        let edges = segments(&Shape::cuboid(Vec3::new(1.0, 2.0, 4.0)).unwrap());
        assert_eq!(edges.len(), 12);
        assert_eq!(edges.iter().map(|[from, to]| from.distance(*to)).sum::<f32>(), 28.0);
    }

    #[test]
    fn a_capsule_s_lines_lie_on_it() {
        for end in segments(&Shape::capsule(0.5, 2.0).unwrap()).into_iter().flatten() {
            let from_axis = end.distance(Vec3::Y * end.y.clamp(-1.0, 1.0));
            assert!((from_axis - 0.5).abs() < 1e-6, "{end}");
        }
    }
}
