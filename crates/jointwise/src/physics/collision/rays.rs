//! Ray casts at one shape: slabs and half-spaces for polyhedra, quadratics for round shapes, and a
//! watertight test of signed volumes for triangles.

use std::ops::ControlFlow;

use glam::{DVec3, Mat3A, Vec3, Vec3A};

use super::collider::Collider;
use super::convex::{Convex, Core};
use super::form::Form;
use super::pieces::{Placed, Region};
use crate::Error;
use crate::physics::checks::{LARGEST, check_direction, check_range, check_vector};
use crate::physics::shape::facets::Mesh;
use crate::physics::{BodyKind, Shape};

/// Where a ray met a [`Shape`], in the shape's frame.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct ShapeHit {
    /// From the ray's origin, in metres.
    pub distance: f32,
    /// On the surface, or the ray's origin if that is inside.
    pub point: Vec3,
    /// The surface's unit normal, on the side that the ray came from.
    pub normal: Vec3,
}

/// A ray that has been checked.
#[derive(Clone, Copy)]
pub(in crate::physics) struct Ray {
    pub origin: Vec3A,
    /// A unit vector.
    pub direction: Vec3A,
    pub length: f32,
}

impl Ray {
    pub fn new(origin: Vec3, direction: Vec3, length: f32) -> Result<Self, Error> {
        check_vector("the ray's origin", origin)?;
        let direction = check_direction("the ray's direction", direction)?;
        let length = length.clamp(f32::MIN, 1e3 * LARGEST);
        check_range("the ray's length", length, 0.0, f32::MAX)?;
        Ok(Self { origin: origin.into(), direction: direction.into(), length })
    }

    pub fn point_at(&self, distance: f32) -> Vec3 {
        (self.origin + self.direction * distance).into()
    }

    pub(super) fn to_parry(self) -> parry3d::query::Ray {
        parry3d::query::Ray::new(self.origin.into(), self.direction.into())
    }
}

impl Shape {
    /// Where a ray, given in the shape's frame, first meets it within `max_distance` (metres).
    ///
    /// A ray that starts inside a convex shape meets it at distance 0. A mesh has two sides and no
    /// inside. The first ray at a hull or a mesh builds what later ones, and bodies, share.
    ///
    /// ```
    /// use jointwise::glam::Vec3;
    /// use jointwise::physics::Shape;
    ///
    /// let hit = Shape::sphere(0.5)?.cast_ray(Vec3::Y * 2.0, Vec3::NEG_Y, 10.0)?.unwrap();
    /// assert_eq!((hit.distance, hit.normal), (1.5, Vec3::Y));
    /// # Ok::<(), jointwise::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the origin or direction is not finite, the direction is zero, or the distance is negative
    /// or NaN.
    pub fn cast_ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
    ) -> Result<Option<ShapeHit>, Error> {
        let ray = Ray::new(origin, direction, max_distance)?;
        let form = Form::new(self, BodyKind::Fixed)?;
        let center = if let Form::Hull(hull) = &form { hull.center.into() } else { Vec3A::ZERO };
        let hit = form.cast_ray(Ray { origin: ray.origin - center, ..ray });
        Ok(hit.map(|(distance, normal)| ShapeHit {
            distance,
            point: ray.point_at(distance),
            normal: normal.into(),
        }))
    }
}

impl Collider {
    /// As [`Form::cast_ray`], in the world.
    pub(super) fn cast_ray(&self, ray: Ray) -> Option<(f32, Vec3A)> {
        let to_local = self.axes.transpose();
        let origin = to_local * (ray.origin - self.center);
        let direction = to_local * ray.direction;
        let (distance, normal) = self.form.cast_ray(Ray { origin, direction, ..ray })?;
        Some((distance, self.axes * normal))
    }
}

impl Form {
    /// How far along the ray the surface is, and its normal there. From inside a convex form that
    /// is 0, and against the ray.
    fn cast_ray(&self, ray: Ray) -> Option<(f32, Vec3A)> {
        let Ray { origin, direction, length } = ray;
        let (distance, normal) = match self {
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
            Form::Mesh(mesh) => on_mesh(mesh, ray),
            Form::HeightField(_) => on_height_field(self, ray),
            Form::Compound(compound) => {
                let line = ray.to_parry();
                let near = compound.tree.leaves(|node| node.cast_ray(&line, length) < f32::MAX);
                let hits = near.map(|index| &compound.parts[index as usize]).filter_map(|part| {
                    let origin = part.axes.mul_transpose_vec3a(origin - part.center);
                    let direction = part.axes.mul_transpose_vec3a(direction);
                    let (distance, normal) =
                        part.form.cast_ray(Ray { origin, direction, length })?;
                    Some((distance, part.axes * normal))
                });
                hits.min_by(|a, b| a.0.total_cmp(&b.0))
            }
        }?;
        (distance <= length).then(|| (distance, if distance > 0.0 { normal } else { -direction }))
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

fn on_mesh(mesh: &Mesh, ray: Ray) -> Option<(f32, Vec3A)> {
    let (origin, direction) = (Vec3::from(ray.origin), Vec3::from(ray.direction));
    let corners =
        |triangle| mesh.corners(triangle).map(|corner| corner.as_dvec3() - origin.as_dvec3());
    let (triangle, distance) =
        mesh.tree.cast_ray(&ray.to_parry(), ray.length.next_up(), |triangle, _| {
            on_triangle(corners(triangle), direction.as_dvec3())
        })?;
    let [a, b, c] = corners(triangle);
    let normal = (b - a).cross(c - a).normalize().as_vec3();
    Some((distance, (normal * -normal.dot(direction).signum()).into()))
}

fn on_height_field(form: &Form, ray: Ray) -> Option<(f32, Vec3A)> {
    let axes = Mat3A::IDENTITY;
    let point = Convex { core: Core::Segment(0.0), axes, center: Vec3A::ZERO, radius: 0.0 };
    let region = Region { shape: &point, margin: 0.0, shift: ray.direction * ray.length.min(1e5) };
    let mut nearest = None::<(f32, Vec3A)>;
    _ = Placed { form, axes, center: -ray.origin }.for_each_piece(region, &mut |piece| {
        if let Core::Triangle(triangle) = piece.core
            && let Some(distance) =
                on_triangle(triangle.corners.map(|at| at.as_dvec3()), ray.direction.as_dvec3())
            && nearest.is_none_or(|nearest| distance < nearest.0)
        {
            nearest =
                Some((distance, triangle.normal * -triangle.normal.dot(ray.direction).signum()));
        }
        ControlFlow::Continue(())
    });
    nearest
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
