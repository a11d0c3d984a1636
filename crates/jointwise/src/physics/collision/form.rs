//! Collision geometry: a shape as the narrow phase uses it, with a bounding volume hierarchy over
//! the parts of a compound.

use std::sync::Arc;

use glam::{Mat3A, Vec3A};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};

use super::convex::{Convex, Core};
use crate::Error;
use crate::physics::shape::facets::{Hull, Mesh};
use crate::physics::{BodyKind, Geometry, Pose, Shape};

/// In the shape's frame, but for a hull, which is about its own centre.
pub(super) enum Form {
    Round { radius: f32, half_length: f32 },
    Cylinder { radius: f32, half_length: f32 },
    Hull(Arc<Hull>),
    Cuboid(Vec3A),
    Mesh(Arc<Mesh>),
    HeightField(Shape),
    Compound(Arc<Compound>),
}

pub(crate) struct Compound {
    pub(super) parts: Vec<Part>,
    pub(super) tree: Bvh,
    /// The centre and radius of the largest ball that is known to lie inside a part.
    inner_ball: (Vec3A, f32),
}

/// A form that is not a compound, and where it is in one.
pub(super) struct Part {
    pub form: Form,
    pub axes: Mat3A,
    pub center: Vec3A,
}

impl Form {
    /// A dynamic body collides by convex parts: two meshes have no inside to push each other out of.
    pub(super) fn new(shape: &Shape, kind: BodyKind) -> Result<Self, Error> {
        Ok(if kind == BodyKind::Dynamic {
            Self::of(&shape.convex_parts()?)
        } else {
            Self::of(shape)
        })
    }

    fn of(shape: &Shape) -> Self {
        let facets = shape.facets();
        match shape.geometry() {
            Geometry::Sphere { radius } => Self::Round { radius, half_length: 0.0 },
            Geometry::Capsule { radius, length } => {
                Self::Round { radius, half_length: length / 2.0 }
            }
            Geometry::Cylinder { radius, length } => {
                Self::Cylinder { radius, half_length: length / 2.0 }
            }
            Geometry::Cuboid { size } => Self::Cuboid(Vec3A::from(size) / 2.0),
            Geometry::Hull { points, triangles } => Self::Hull(
                facets.hull.get_or_init(|| Arc::new(Hull::new(points, triangles))).clone(),
            ),
            Geometry::Mesh { points, triangles } => Self::Mesh(
                facets.mesh.get_or_init(|| Arc::new(Mesh::new(points, triangles))).clone(),
            ),
            Geometry::HeightField { .. } => Self::HeightField(shape.clone()),
            Geometry::Compound { parts } => Self::Compound(
                facets.compound.get_or_init(|| Arc::new(Compound::new(parts))).clone(),
            ),
        }
    }

    /// Where the form's origin is in the shape's frame.
    pub(super) fn origin(&self) -> Vec3A {
        if let Self::Hull(hull) = self { hull.center.into() } else { Vec3A::ZERO }
    }

    /// The centre and radius of a ball that lies inside. A surface has none, and gives 0.
    pub(super) fn inner_ball(&self) -> (Vec3A, f32) {
        if let Self::Compound(compound) = self {
            return compound.inner_ball;
        }
        let convex = self.convex(Mat3A::IDENTITY, Vec3A::ZERO);
        (Vec3A::ZERO, convex.map_or(0.0, |convex| convex.inner_radius()))
    }

    /// The form at a pose, if it is one convex piece.
    #[inline]
    pub(super) fn convex(&self, axes: Mat3A, center: Vec3A) -> Option<Convex<'_>> {
        let (core, radius) = match *self {
            Self::Round { radius, half_length } => (Core::Segment(half_length), radius),
            Self::Cylinder { radius, half_length } => (Core::Cylinder { radius, half_length }, 0.0),
            Self::Hull(ref hull) => (Core::Hull(hull), 0.0),
            Self::Cuboid(half) => (Core::Cuboid(half), 0.0),
            Self::Mesh(_) | Self::HeightField(_) | Self::Compound(_) => return None,
        };
        Some(Convex { core, axes, center, radius })
    }
}

impl Compound {
    fn new(shapes: &[(Shape, Pose)]) -> Self {
        let mut parts = Vec::with_capacity(shapes.len());
        let mut inner_ball = (Vec3A::ZERO, 0.0);
        for (shape, pose) in shapes {
            let (form, axes) = (Form::of(shape), Mat3A::from_quat(pose.rotation));
            let center = Vec3A::from(pose.position) + axes * form.origin();
            if form.inner_ball().1 > inner_ball.1 {
                inner_ball = (center, form.inner_ball().1);
            }
            parts.push(Part { form, axes, center });
        }
        let boxes = shapes.iter().map(|(shape, pose)| {
            let (low, high) = shape.bounds_at(*pose);
            Aabb::new(low, high)
        });
        Self {
            parts,
            tree: Bvh::from_iter(BvhBuildStrategy::Binned, boxes.enumerate()),
            inner_ball,
        }
    }
}
