//! Closed, skinned surfaces through rows of rings.

use std::f32::consts::{PI, TAU};

use jointwise::glam::{Quat, Vec2, Vec3};
use jointwise_assets::Mesh;

use crate::skeleton::Skeleton;

/// An oval that lies in the xz plane of a joint, unless it is tilted.
#[derive(Clone)]
pub struct Ring {
    joint: String,
    center: Vec3,
    radii: Vec2,
    /// Another joint that pulls on the ring, and its weight.
    shared: Option<(String, f32)>,
    tilt: Quat,
}

impl Ring {
    pub fn new(joint: &str, center: [f32; 3], radii: [f32; 2]) -> Self {
        let (center, radii) = (center.into(), radii.into());
        Self { joint: joint.into(), center, radii, shared: None, tilt: Quat::IDENTITY }
    }

    pub fn shared(self, joint: &str, weight: f32) -> Self {
        Self { shared: Some((joint.into(), weight)), ..self }
    }

    /// About its x, in degrees.
    pub fn tilted(self, angle: f32) -> Self {
        Self { tilt: Quat::from_rotation_x(angle.to_radians()), ..self }
    }

    /// Between an ellipse and a rectangle, as `roundness` goes from 1 to 0.
    fn point(&self, angle: f32, roundness: f32) -> Vec3 {
        let (sin, cos) = angle.sin_cos();
        let to_rectangle = sin.abs().max(cos.abs()).powf(roundness - 1.0);
        let offset = Vec3::new(sin * self.radii.x, 0.0, cos * self.radii.y) * to_rectangle;
        self.center + self.tilt * offset
    }
}

/// All surfaces of one colour.
pub struct Loft<'a> {
    skeleton: &'a Skeleton,
    mesh: Mesh,
}

impl<'a> Loft<'a> {
    pub fn new(skeleton: &'a Skeleton, name: &str, linear_color: [f32; 3]) -> Self {
        let mut mesh = Mesh::default();
        mesh.name = "Body".into();
        mesh.material.name = name.into();
        mesh.material.base_color = Vec3::from(linear_color).extend(1.0);
        Self { skeleton, mesh }
    }

    /// Joins rings that are listed down their own y, and closes both ends.
    pub fn tube(&mut self, sides: u32, roundness: f32, rings: &[Ring]) {
        let (first, last) = (&rings[0], &rings[rings.len() - 1]);
        let top = self.vertex(first, first.center);
        for ring in rings {
            for side in 0..sides {
                self.vertex(ring, ring.point(TAU * side as f32 / sides as f32, roundness));
            }
        }
        let bottom = self.vertex(last, last.center);
        let at = |ring: u32, side: u32| top + 1 + ring * sides + side % sides;
        let end = rings.len() as u32 - 1;
        for (side, next) in (0..sides).map(|side| (side, side + 1)) {
            let triangles = &mut self.mesh.triangles;
            triangles.push([top, at(0, side), at(0, next)]);
            for ring in 0..end {
                triangles.push([at(ring, side), at(ring + 1, side), at(ring + 1, next)]);
                triangles.push([at(ring, side), at(ring + 1, next), at(ring, next)]);
            }
            triangles.push([bottom, at(end, next), at(end, side)]);
        }
    }

    /// A small ellipsoid, such as an eye.
    pub fn blob(&mut self, joint: &str, [x, y, z]: [f32; 3], [wide, high, deep]: [f32; 3]) {
        let rings = [0.12, 0.37, 0.63, 0.88].map(|share: f32| {
            let (sin, cos) = (share * PI).sin_cos();
            Ring::new(joint, [x, y + high * cos, z], [wide * sin, deep * sin])
        });
        self.tube(6, 1.0, &rings);
    }

    fn vertex(&mut self, ring: &Ring, point: Vec3) -> u32 {
        let index = |name: &str| self.skeleton.index(name) as u16;
        let (other, weight) = ring.shared.as_ref().map_or((0, 0.0), |(name, w)| (index(name), *w));
        self.mesh.joints.push([index(&ring.joint), other, 0, 0]);
        self.mesh.weights.push([1.0 - weight, weight, 0.0, 0.0]);
        self.mesh.positions.push(self.skeleton.world(&ring.joint).transform_point3(point));
        self.mesh.positions.len() as u32 - 1
    }

    /// The mesh, with smooth normals.
    pub fn finish(mut self) -> Mesh {
        let mut sums = vec![Vec3::ZERO; self.mesh.positions.len()];
        for corners in &self.mesh.triangles {
            let [a, b, c] = corners.map(|corner| self.mesh.positions[corner as usize]);
            corners.iter().for_each(|&corner| sums[corner as usize] += (b - a).cross(c - a));
        }
        self.mesh.normals = sums.into_iter().map(Vec3::normalize).collect();
        self.mesh
    }
}
