//! Rays against one collider.

use glam::{DVec3, Vec3, Vec3A};
use parry3d::query::Ray;

use super::collider::{Collider, Form};
use crate::physics::shape::facets::Mesh;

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
            &Form::Round { radius, half_length } => {
                on_capsule(radius, half_length, origin.as_dvec3(), direction.as_dvec3())
            }
            &Form::Cylinder { radius, half_length } => {
                on_cylinder(radius, half_length, origin.as_dvec3(), direction.as_dvec3())
            }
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

/// How far along a ray it is within `radius` of the origin, if it ever is. `direction` may have any
/// length, and so this also serves for a tube, seen along its axis.
fn within_radius(origin: DVec3, direction: DVec3, radius: f64) -> Option<[f64; 2]> {
    let square = direction.length_squared();
    if square == 0.0 {
        return (origin.length() <= radius).then_some([f64::MIN, f64::MAX]);
    }
    let nearest = -origin.dot(direction) / square;
    let half =
        ((radius * radius - (origin + direction * nearest).length_squared()) / square).sqrt();
    (half >= 0.0 && nearest + half >= 0.0).then_some([nearest - half, nearest + half])
}

fn on_cylinder(
    radius: f32,
    half_length: f32,
    origin: DVec3,
    direction: DVec3,
) -> Option<(f32, Vec3A)> {
    let tube = within_radius(origin.with_y(0.0), direction.with_y(0.0), radius.into())?;
    let slab = within_radius(origin * DVec3::Y, direction * DVec3::Y, half_length.into())?;
    let entry = tube[0].max(slab[0]).max(0.0);
    let outward = if tube[0] > slab[0] {
        (origin + direction * entry).with_y(0.0)
    } else {
        -direction * DVec3::Y
    };
    (entry <= tube[1].min(slab[1])).then(|| (entry as f32, outward.normalize_or_zero().as_vec3a()))
}

fn on_capsule(
    radius: f32,
    half_length: f32,
    origin: DVec3,
    direction: DVec3,
) -> Option<(f32, Vec3A)> {
    let caps = [half_length, -half_length].into_iter().filter_map(|end| {
        let origin = origin - DVec3::Y * f64::from(end);
        let entry = within_radius(origin, direction, radius.into())?[0].max(0.0);
        Some((entry as f32, (origin + direction * entry).normalize_or_zero().as_vec3a()))
    });
    caps.chain(on_cylinder(radius, half_length, origin, direction))
        .min_by(|a, b| a.0.total_cmp(&b.0))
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
