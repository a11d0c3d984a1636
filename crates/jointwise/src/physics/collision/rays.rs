//! Ray casts at one shape: slabs and half-spaces for polyhedra, quadratics for round shapes, a
//! watertight test of signed volumes for triangles, and a walk over the grid for height fields.

use std::cell::Cell;

use glam::{DVec3, Vec3, Vec3A, Vec3Swizzles};

use super::collider::Collider;
use super::form::{Compound, Form};
use super::queries::Slabs;
use crate::Error;
use crate::physics::checks::{LARGEST, check_direction, check_range, check_vector};
use crate::physics::shape::facets::Mesh;
use crate::physics::shape::height_field::Grid;
use crate::physics::state::Bounds;
use crate::physics::{BodyKind, Geometry, Shape};

/// A ray that runs along a face of a compound's part meets the part from this share of the part's
/// radius away, so that it cannot slip between two parts that abut.
const SEAM: f32 = 1e-5;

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
        let names = ["the ray's origin", "the ray's direction", "the ray's length"];
        Self::named(names, origin, direction, length)
    }

    /// With what an error calls each of the three.
    pub fn named(
        names: [&str; 3],
        origin: Vec3,
        direction: Vec3,
        length: f32,
    ) -> Result<Self, Error> {
        check_vector(names[0], origin)?;
        let direction = check_direction(names[1], direction)?;
        let length = length.clamp(f32::MIN, 1e3 * LARGEST);
        check_range(names[2], length, 0.0, f32::MAX)?;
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
    /// A ray that starts inside a convex shape meets it at distance 0. A mesh or a height field has
    /// two sides and no inside. The first ray builds what later ones, and bodies, share.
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
        let hit = form.cast_ray(Ray { origin: ray.origin - form.origin(), ..ray }, 0.0);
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
        let (distance, normal) = self.form.cast_ray(Ray { origin, direction, ..ray }, 0.0)?;
        Some((distance, self.axes * normal))
    }
}

impl Form {
    /// How far along the ray the surface is, and its normal there. From inside a convex form that
    /// is 0, and against the ray. `seam` is 0, or [`SEAM`] for a part.
    fn cast_ray(&self, ray: Ray, seam: f32) -> Option<(f32, Vec3A)> {
        let Ray { origin, direction, length } = ray;
        let (distance, normal) = match self {
            Form::Cuboid(half) => {
                let sides = (0..3).flat_map(|axis| {
                    [1.0, -1.0].map(|sign| (Vec3A::AXES[axis] * sign, half[axis]))
                });
                through_planes(sides, ray, seam * half.max_element())
            }
            Form::Hull(hull) => through_planes(
                hull.faces.iter().map(|face| (face.normal, face.offset)),
                ray,
                seam * hull.outer_radius,
            ),
            &Form::Round { radius, half_length } => {
                on_capsule(radius, half_length, origin.as_dvec3(), direction.as_dvec3())
            }
            &Form::Cylinder { radius, half_length } => {
                on_cylinder(radius, half_length, origin.as_dvec3(), direction.as_dvec3())
            }
            Form::Mesh(mesh) => on_mesh(mesh, ray),
            Form::HeightField(shape) => on_height_field(shape, ray),
            Form::Compound(compound) => on_compound(compound, ray),
        }?;
        (distance <= length).then(|| (distance, if distance > 0.0 { normal } else { -direction }))
    }
}

/// Against the solid that lies behind every plane, each a normal and an offset along it.
#[inline]
fn through_planes(
    planes: impl Iterator<Item = (Vec3A, f32)>,
    Ray { origin, direction, .. }: Ray,
    slack: f32,
) -> Option<(f32, Vec3A)> {
    let (mut entry, mut exit) = ((0.0, Vec3A::ZERO), f32::MAX);
    for (normal, offset) in planes {
        let closing = -normal.dot(direction);
        let height = normal.dot(origin) - offset - if closing.abs() < 0.01 { slack } else { 0.0 };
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

fn on_compound(compound: &Compound, ray: Ray) -> Option<(f32, Vec3A)> {
    let slabs = Slabs::new(Bounds::around(ray.origin, Vec3A::ZERO), ray.direction);
    let (length, mut nearest) = (Cell::new(ray.length), None);
    for index in compound.tree.leaves(|node| slabs.meets(node, length.get())) {
        let part = &compound.parts[index as usize];
        let origin = part.axes.mul_transpose_vec3a(ray.origin - part.center);
        let direction = part.axes.mul_transpose_vec3a(ray.direction);
        if let Some((distance, normal)) =
            part.form.cast_ray(Ray { origin, direction, length: length.get() }, SEAM)
        {
            nearest = Some((distance, part.axes * normal));
            length.set(distance);
        }
    }
    nearest
}

fn on_mesh(mesh: &Mesh, ray: Ray) -> Option<(f32, Vec3A)> {
    let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
    let corners = |triangle| mesh.corners(triangle).map(|corner| corner.as_dvec3() - origin);
    let (triangle, distance) =
        mesh.tree.cast_ray(&ray.to_parry(), ray.length.next_up(), |triangle, _| {
            on_triangle(corners(triangle), direction)
        })?;
    Some((distance, facing(corners(triangle), direction)))
}

/// Walks the grid strip by strip, across whichever axis the ray crosses faster, up to the first hit.
fn on_height_field(shape: &Shape, ray: Ray) -> Option<(f32, Vec3A)> {
    let Geometry::HeightField { heights, columns, spacing } = shape.geometry() else { return None };
    let (grid, (low, high)) = (Grid { heights, columns, spacing }, shape.bounds());
    let slabs = Slabs::new(Bounds::around(ray.origin, Vec3A::ZERO), ray.direction);
    let [entry, exit] = slabs.span(low.into(), high.into(), ray.length)?.map(f64::from);
    let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
    let exit = exit * 1.000_001;

    // In cells. The margin covers the rounding of the grid's points to f32.
    let (start, pace) =
        ((origin - low.as_dvec3()).xz() / spacing.as_dvec2(), direction.xz() / spacing.as_dvec2());
    let (counts, major) = (grid.cells(), pace.abs().max_position());
    let margins = counts.map(|count| 1e-6 * count as f64);
    let cells = |axis: usize, distances: [f64; 2]| {
        let [from, to] = distances.map(|distance| start[axis] + pace[axis] * distance);
        let cell = |at: f64| (at as usize).min(counts[axis] - 1);
        cell(from.min(to) - margins[axis])..cell(from.max(to) + margins[axis]) + 1
    };
    let (mut strips, mut nearest) = (cells(major, [entry, exit]), None::<(f32, [DVec3; 3])>);
    while let Some(strip) = if pace[major] < 0.0 { strips.next_back() } else { strips.next() } {
        let sides = [strip as f64 - margins[major], (strip + 1) as f64 + margins[major]];
        let [a, b] = sides.map(|side| (side - start[major]) / pace[major]);
        let over = [a.min(b).max(entry), a.max(b).min(exit)];
        if nearest.is_some_and(|nearest| f64::from(nearest.0) < over[0]) {
            break;
        }
        let ends = over.map(|distance| origin.y + direction.y * distance);
        for other in cells(1 - major, over) {
            let (column, row) = if major == 0 { (strip, other) } else { (other, strip) };
            let mut around = [0, 1, columns, columns + 1]
                .into_iter()
                .map(|step| f64::from(heights[row * columns + column + step]));
            if around.all(|height| height < ends[0].min(ends[1])) {
                continue;
            }
            for triangle in Grid::cell(column, row) {
                let corners =
                    triangle.map(|[column, row]| grid.point(column, row).as_dvec3() - origin);
                if let Some(distance) = on_triangle(corners, direction)
                    && nearest.is_none_or(|nearest| distance < nearest.0)
                {
                    nearest = Some((distance, corners));
                }
            }
        }
    }
    nearest.map(|(distance, corners)| (distance, facing(corners, direction)))
}

/// The triangle's normal, on the side that a ray along `direction` comes from.
fn facing([a, b, c]: [DVec3; 3], direction: DVec3) -> Vec3A {
    let normal = (b - a).cross(c - a).normalize();
    (normal * -normal.dot(direction).signum()).as_vec3a()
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
