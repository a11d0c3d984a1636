//! A body's shape as collision uses it. All of it can be worked out again from the world's state.

use std::sync::Arc;

use glam::{Mat3A, Vec3A};

use super::convex::{Convex, Core};
use crate::Error;
use crate::physics::body::Material;
use crate::physics::shape::facets::{Hull, Mesh};
use crate::physics::state::{BodyRecord, Bounds, Motion};
use crate::physics::{BodyKind, Geometry, Pose, Shape};

pub(super) enum Form {
    Round { radius: f32, half_length: f32 },
    Cylinder { radius: f32, half_length: f32 },
    Hull(Arc<Hull>),
    Cuboid(Vec3A),
    Mesh(Arc<Mesh>),
}

pub(in crate::physics) struct Collider {
    pub(super) form: Form,
    pub(super) kind: BodyKind,
    pub(super) material: Material,
    /// Of the form, in the principal frame.
    local: Pose,
    /// A box around the form, in its own frame: the middle, and the half sizes.
    extent: [Vec3A; 2],
    /// A ball of this radius about `center` lies inside.
    pub(super) inner_radius: f32,
    /// The whole lies within this of the centre of mass.
    pub(super) outer_radius: f32,
    /// The most that a point of the surface moves toward anything, for each radian of turn.
    pub(super) lever: f32,
    /// The length that tolerances are shares of. A body that is not dynamic sets none.
    pub(super) size: f32,
    /// Where the form is now.
    pub(super) axes: Mat3A,
    pub(super) center: Vec3A,
    pub(super) bounds: Bounds,
    pub(super) prediction: Prediction,
}

/// What a body is expected to do in the coming step.
#[derive(Clone, Copy, Default)]
pub(super) struct Prediction {
    pub shift: Vec3A,
    /// How far its turning may bring its surface toward something.
    pub sweep: f32,
    /// How far a joint or a neighbour may throw it off its course.
    pub jolt: f32,
    /// How far any of it has moved since the last step's collision.
    pub travel: f32,
    /// Whether it is awake, or has been changed.
    pub active: bool,
}

impl Form {
    pub(super) fn new(shape: &Shape, kind: BodyKind) -> Result<Self, Error> {
        let facets = shape.facets();
        Ok(match shape.geometry() {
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
            Geometry::Mesh { points, triangles } if kind != BodyKind::Dynamic => Self::Mesh(
                facets.mesh.get_or_init(|| Arc::new(Mesh::new(points, triangles))).clone(),
            ),
            Geometry::Compound { .. } | Geometry::HeightField { .. }
                if kind != BodyKind::Dynamic =>
            {
                let (points, triangles) = shape.to_triangles();
                Self::Mesh(
                    facets.mesh.get_or_init(|| Arc::new(Mesh::new(&points, &triangles))).clone(),
                )
            }
            _ => Self::Hull(match facets.hull.get() {
                Some(hull) => hull.clone(),
                None => {
                    let (points, triangles) = shape.hull()?.to_triangles();
                    facets.hull.get_or_init(|| Arc::new(Hull::new(&points, &triangles))).clone()
                }
            }),
        })
    }

    /// Higher for flatter forms, which go first in a pair.
    pub(super) fn rank(&self) -> u8 {
        match self {
            Self::Round { .. } => 0,
            Self::Cylinder { .. } => 1,
            Self::Hull(_) => 2,
            Self::Cuboid(_) => 3,
            Self::Mesh(_) => 4,
        }
    }
}

impl Collider {
    /// For the body of `record` as a body of `kind`, if it has a shape. It is not yet placed.
    pub(in crate::physics) fn new(
        record: &BodyRecord,
        kind: BodyKind,
    ) -> Result<Option<Self>, Error> {
        let Some((shape, mut local)) = record.shape.clone() else { return Ok(None) };
        let form = Form::new(&shape, kind)?;
        let (low, high) = shape.bounds();
        let (mut middle, half) = (Vec3A::from(low + high) / 2.0, Vec3A::from(high - low) / 2.0);
        let (inner_radius, reach) = match &form {
            Form::Round { radius, half_length } => (*radius, radius + half_length),
            Form::Cylinder { radius, half_length } => {
                (half.min_element(), radius.hypot(*half_length))
            }
            Form::Cuboid(_) => (half.min_element(), half.length()),
            Form::Mesh(_) => (0.0, middle.length() + half.length()),
            Form::Hull(hull) => {
                local.position = local.transform_point(hull.center);
                middle -= Vec3A::from(hull.center);
                (hull.inner_radius(), hull.outer_radius)
            }
        };
        let outer_radius = reach + local.position.length();
        let rounding = if matches!(form, Form::Round { .. }) { inner_radius } else { 0.0 };
        Ok(Some(Self {
            form,
            kind,
            material: record.material,
            local,
            extent: [middle, half],
            inner_radius,
            outer_radius,
            lever: outer_radius - rounding,
            size: if kind == BodyKind::Dynamic { inner_radius.max(0.1 * reach) } else { f32::MAX },
            axes: Mat3A::IDENTITY,
            center: Vec3A::ZERO,
            bounds: Bounds::default(),
            prediction: Prediction::default(),
        }))
    }

    /// Where `center` is when the principal frame is at `pose`.
    #[inline]
    pub(super) fn center_at(&self, pose: Pose) -> Vec3A {
        Vec3A::from(pose.position) + pose.rotation * Vec3A::from(self.local.position)
    }

    #[inline]
    pub(super) fn place(&mut self, motion: &Motion) {
        self.axes = Mat3A::from_quat(motion.rotation * self.local.rotation);
        self.center = self.center_at(motion.pose());
        let half = match self.form {
            Form::Round { radius, half_length } => self.axes.y_axis.abs() * half_length + radius,
            _ => self.axes.abs() * self.extent[1],
        };
        self.bounds = Bounds::around(self.center + self.axes * self.extent[0], half)
            .within(self.ball(motion));
    }

    /// The tight bounds of a body that is at `motion`.
    #[cfg(feature = "serde")]
    pub(in crate::physics) fn bounds_at(mut self, motion: &Motion) -> Bounds {
        self.place(motion);
        self.bounds
    }

    /// A box that holds the form however the body turns.
    #[inline]
    pub(super) fn ball(&self, motion: &Motion) -> Bounds {
        Bounds::around(motion.center.into(), Vec3A::splat(self.outer_radius))
    }

    /// With its position measured from `origin`. A mesh is not convex.
    #[inline]
    pub(super) fn convex(&self, origin: Vec3A) -> Option<Convex<'_>> {
        let (core, radius) = match self.form {
            Form::Round { radius, half_length } => (Core::Segment(half_length), radius),
            Form::Cylinder { radius, half_length } => (Core::Cylinder { radius, half_length }, 0.0),
            Form::Hull(ref hull) => (Core::Hull(hull), 0.0),
            Form::Cuboid(half) => (Core::Cuboid(half), 0.0),
            Form::Mesh(_) => return None,
        };
        Some(Convex { core, axes: self.axes, center: self.center - origin, radius })
    }

    pub(super) fn may_touch(&self, other: &Self) -> bool {
        (self.kind == BodyKind::Dynamic || other.kind == BodyKind::Dynamic)
            && self.material.member & other.material.collides_with != 0
            && other.material.member & self.material.collides_with != 0
    }
}
