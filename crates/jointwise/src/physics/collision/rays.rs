//! Rays against one collider.

use glam::{DVec3, Vec3, Vec3A};
use parry3d::query::{Ray, RayCast};
use parry3d::shape::{Capsule, Cylinder};

use super::collider::{Collider, Form};
use super::surfaces::Mesh;

impl Collider {
    /// How far along the unit `direction` the surface is, and its normal there. From inside a
    /// convex form that is 0, and against the ray.
    pub(super) fn cast(&self, origin: Vec3A, direction: Vec3A, most: f32) -> Option<(f32, Vec3A)> {
        let to_local = self.axes.transpose();
        let (origin, direction) = (to_local * (origin - self.center), to_local * direction);
        let (distance, normal) = match &self.form {
            Form::Cuboid(half) => {
                let sides = (0..3).flat_map(|axis| {
                    [1.0, -1.0].map(|sign| (Vec3A::AXES[axis] * sign, half[axis]))
                });
                through_planes(sides, origin, direction)
            }
            Form::Hull(hull) => through_planes(
                hull.faces.iter().map(|face| (face.normal, face.offset)),
                origin,
                direction,
            ),
            &Form::Round { radius, half_length } => at_unit_radius(
                &Capsule::new_y(half_length / radius, 1.0),
                radius,
                half_length,
                origin,
                direction,
            ),
            &Form::Cylinder { radius, half_length } => at_unit_radius(
                &Cylinder::new(half_length / radius, 1.0),
                radius,
                half_length,
                origin,
                direction,
            ),
            Form::Mesh(mesh) => on_mesh(mesh, origin.into(), direction.into(), most),
        }?;
        (distance <= most)
            .then(|| (distance, self.axes * if distance > 0.0 { normal } else { -direction }))
    }
}

/// Against the solid that lies behind every plane, each a normal and an offset along it.
#[inline]
fn through_planes(
    planes: impl Iterator<Item = (Vec3A, f32)>,
    origin: Vec3A,
    direction: Vec3A,
) -> Option<(f32, Vec3A)> {
    let (mut entry, mut exit) = ((0.0, Vec3A::ZERO), f32::MAX);
    for (normal, offset) in planes {
        let (height, closing) = (normal.dot(origin) - offset, -normal.dot(direction));
        if closing <= 0.0 && height > 0.0 {
            return None;
        } else if closing < 0.0 {
            exit = exit.min(height / closing);
        } else if height > entry.0 * closing {
            entry = (height / closing, normal);
        }
    }
    (entry.0 <= exit).then_some(entry)
}

/// Parry's tolerances are absolute, so it gets the shape at radius 1 and a ray that starts near.
fn at_unit_radius(
    shape: &impl RayCast,
    radius: f32,
    half_length: f32,
    origin: Vec3A,
    direction: Vec3A,
) -> Option<(f32, Vec3A)> {
    let skipped = (-origin.dot(direction) - 2.0 * (radius + half_length)).max(0.0);
    let ray = Ray::new(((origin + direction * skipped) / radius).into(), direction.into());
    let hit = shape.cast_local_ray_and_get_normal(&ray, f32::MAX, true)?;
    Some((skipped + hit.time_of_impact * radius, hit.normal.into()))
}

fn on_mesh(mesh: &Mesh, origin: Vec3, direction: Vec3, most: f32) -> Option<(f32, Vec3A)> {
    let corners =
        |triangle| mesh.corners(triangle).map(|corner| corner.as_dvec3() - origin.as_dvec3());
    let (triangle, distance) =
        mesh.tree.cast_ray(&Ray::new(origin, direction), most.next_up(), |triangle, _| {
            on_triangle(corners(triangle), direction.as_dvec3())
        })?;
    let [a, b, c] = corners(triangle);
    let normal = (b - a).cross(c - a).normalize().as_vec3();
    Some((distance, (normal * -normal.dot(direction).signum()).into()))
}

/// For a ray from the origin, on either side. Two triangles work out the same number for the edge
/// that they share, so no ray slips between them.
fn on_triangle([a, b, c]: [DVec3; 3], direction: DVec3) -> Option<f32> {
    let sides =
        DVec3::new(b.cross(c).dot(direction), c.cross(a).dot(direction), a.cross(b).dot(direction));
    let distance = a.dot(b.cross(c)) / sides.element_sum();
    let inside = sides.min_element() >= 0.0 || sides.max_element() <= 0.0;
    (inside && distance >= 0.0 && distance.is_finite()).then_some(distance as f32)
}
