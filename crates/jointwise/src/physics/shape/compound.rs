//! Compound shapes: a flat list of shapes, each at a pose.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Mat3, Vec3};

use super::{Form, Geometry, Shape};
use crate::Error;
use crate::physics::Pose;
use crate::physics::checks::check_vector;

/// Compounds of compounds multiply, so a few calls could otherwise fill any memory.
const MOST_PARTS: usize = 1 << 16;

/// One or more, none of them a compound.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Parts(pub Vec<(Shape, Pose)>);

impl Shape {
    /// Several shapes as one, each at a pose in the new shape's frame.
    ///
    /// Parts may overlap, and may be of any kind. One that is itself a compound gives its own
    /// parts, so the result is never nested.
    ///
    /// ```
    /// use jointwise::glam::{Quat, Vec3};
    /// use jointwise::physics::{Pose, Shape};
    ///
    /// let hammer = Shape::compound(&[
    ///     (Shape::cylinder(0.015, 0.3)?, Pose::IDENTITY),
    ///     (Shape::cuboid(Vec3::new(0.1, 0.04, 0.04))?, Pose::new(Vec3::Y * 0.17, Quat::IDENTITY)),
    /// ])?;
    /// assert!((hammer.bounds().1.y - 0.19).abs() < 1e-6);
    /// # Ok::<(), jointwise::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no part or more than 65,536, or a pose is not finite or has a zero rotation.
    pub fn compound(parts: &[(Shape, Pose)]) -> Result<Self, Error> {
        let mut flat = Vec::new();
        for (index, (shape, pose)) in parts.iter().enumerate() {
            let pose = pose.checked().map_err(in_part(index))?;
            match shape.geometry() {
                Geometry::Compound { parts } => {
                    for (shape, inner) in parts {
                        flat.push((
                            shape.clone(),
                            (pose * *inner).checked().map_err(in_part(index))?,
                        ));
                    }
                }
                _ => flat.push((shape.clone(), pose)),
            }
            check_count(flat.len())?;
        }
        Self::checked(Form::Compound(Parts(flat)))
    }

    /// The box around the shape when it is at `pose`. It touches the shape on every side.
    pub(crate) fn bounds_at(&self, pose: Pose) -> (Vec3, Vec3) {
        let axes = Mat3::from_quat(pose.rotation);
        let around =
            |points: &[Vec3]| enclosing(points.iter().map(|&point| (axes * point, axes * point)));
        let centred = |half: Vec3| (-half, half);
        let (low, high) = match self.geometry() {
            Geometry::Cuboid { size } => centred(axes.abs() * size / 2.0),
            Geometry::Sphere { radius } => centred(Vec3::splat(radius)),
            Geometry::Capsule { radius, length } => {
                centred(axes.y_axis.abs() * length / 2.0 + radius)
            }
            Geometry::Cylinder { radius, length } => {
                let across = (axes.x_axis * axes.x_axis + axes.z_axis * axes.z_axis).map(f32::sqrt);
                centred(axes.y_axis.abs() * length / 2.0 + across * radius)
            }
            Geometry::Hull { points, .. } | Geometry::Mesh { points, .. } => around(points),
            Geometry::HeightField { .. } => around(&self.to_triangles().0),
            Geometry::Compound { parts } => {
                return enclosing(
                    parts.iter().map(|(shape, inner)| shape.bounds_at(pose * *inner)),
                );
            }
        };
        (pose.position + low, pose.position + high)
    }
}

impl Parts {
    pub(super) fn check(&self) -> Result<(), Error> {
        if self.0.is_empty() {
            return Err(Error::invalid("a compound", "needs at least one part"));
        }
        check_count(self.0.len())?;
        let mut vertices = 0;
        for (index, (shape, pose)) in self.0.iter().enumerate() {
            check_vector("the position", pose.position).map_err(in_part(index))?;
            if !pose.rotation.is_normalized() {
                return Err(in_part(index)(Error::invalid("the rotation", "is not of length 1")));
            }
            vertices += match shape.geometry() {
                Geometry::Hull { points, .. } | Geometry::Mesh { points, .. } => {
                    points.len() as u64
                }
                Geometry::HeightField { heights, .. } => heights.len() as u64,
                _ => super::round::MOST_POINTS.into(),
            };
        }
        if vertices > u32::MAX.into() {
            return Err(Error::TooMany { what: "vertices", limit: u32::MAX as usize });
        }
        Ok(())
    }
}

fn check_count(parts: usize) -> Result<(), Error> {
    if parts > MOST_PARTS {
        return Err(Error::TooMany { what: "parts in a compound", limit: MOST_PARTS });
    }
    Ok(())
}

pub(super) fn in_part(index: usize) -> impl Fn(Error) -> Error {
    move |cause| Error::InPart {
        part: format!("shape {index} of the compound"),
        cause: cause.into(),
    }
}

/// The box around boxes, each a lowest and a highest corner.
pub(super) fn enclosing(boxes: impl Iterator<Item = (Vec3, Vec3)>) -> (Vec3, Vec3) {
    let empty = (Vec3::INFINITY, Vec3::NEG_INFINITY);
    boxes.fold(empty, |all, (low, high)| (all.0.min(low), all.1.max(high)))
}

/// What `work` makes of each part's shape, with the part's pose. Clones of a shape are worked on once.
pub(crate) fn map_parts<T: Clone>(
    parts: &[(Shape, Pose)],
    mut work: impl FnMut(&Shape) -> Result<T, Error>,
) -> Result<Vec<(T, Pose)>, Error> {
    let mut first_use = HashMap::new();
    let mut results: Vec<(T, Pose)> = Vec::with_capacity(parts.len());
    for (index, (shape, pose)) in parts.iter().enumerate() {
        let first = *first_use.entry(Arc::as_ptr(&shape.0)).or_insert(index);
        let result = match results.get(first) {
            Some((known, _)) => known.clone(),
            None => work(shape).map_err(in_part(index))?,
        };
        results.push((result, *pose));
    }
    Ok(results)
}

pub(super) fn to_triangles(parts: &[(Shape, Pose)]) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (mut points, mut triangles) = (Vec::new(), Vec::new());
    for (shape, pose) in parts {
        let (own_points, own_triangles) = shape.to_triangles();
        let first = points.len() as u32;
        points.extend(own_points.into_iter().map(|point| pose.transform_point(point)));
        triangles.extend(own_triangles.into_iter().map(|corners| corners.map(|at| first + at)));
    }
    (points, triangles)
}

/// The convex hull of all the parts.
pub(super) fn hull(parts: &[(Shape, Pose)]) -> Result<Shape, Error> {
    // A flat mesh has no hull of its own, but its points count.
    let hulls = map_parts(parts, |shape| Ok(shape.hull().unwrap_or_else(|_| shape.clone())))?;
    Shape::convex_hull(&to_triangles(&hulls).0)
}
