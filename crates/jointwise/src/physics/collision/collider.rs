//! A body's shape as collision uses it. All of it can be worked out again from the world's state.

use glam::{Mat3A, Vec3A};

use super::convex::{Convex, Core};
use super::form::Form;
use super::pieces::Placed;
use crate::Error;
use crate::physics::body::Material;
use crate::physics::state::{BodyRecord, Bounds, Motion};
use crate::physics::{BodyKind, Pose};

/// What every pair reads in every step comes first, to share cache lines.
#[repr(C)]
pub(in crate::physics) struct Collider {
    pub(super) prediction: Prediction,
    /// The length that tolerances are shares of. A body that is not dynamic sets none.
    pub(super) size: f32,
    pub(super) kind: BodyKind,
    pub(super) material: Material,
    pub(super) form: Form,
    /// Of the form, in the principal frame.
    local: Pose,
    /// A box around the form, in its own frame: the middle, and the half sizes.
    extent: [Vec3A; 2],
    /// Of the form's inner ball.
    pub(super) inner_radius: f32,
    /// The whole lies within this of the centre of mass.
    pub(super) outer_radius: f32,
    /// The most that a point of the surface moves toward anything, for each radian of turn.
    pub(super) lever: f32,
    /// How far from its prediction the step has left it.
    pub(super) stray: f32,
    /// Whether a joint held it when the step began.
    pub(super) is_jointed: bool,
    /// Where the form is now.
    pub(super) axes: Mat3A,
    pub(super) center: Vec3A,
    pub(super) bounds: Bounds,
}

/// What a body is expected to do in the coming step.
#[derive(Clone, Copy, Default)]
pub(super) struct Prediction {
    /// How far its velocity takes it, and how much farther its acceleration does.
    pub shift: Vec3A,
    pub bend: Vec3A,
    /// As a scaled axis.
    pub turn: Vec3A,
    /// How far its load may move it.
    pub pushed: f32,
    /// How far that and its turning may bring its surface toward something.
    pub sweep: f32,
    /// How far a joint or a neighbour may throw it off its course.
    pub jolt: f32,
    /// How far any of it has moved since the last step's collision.
    pub travel: f32,
    /// Whether it is awake, or has been changed.
    pub active: bool,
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
        let middle = Vec3A::from(low + high) / 2.0 - form.origin();
        let half = Vec3A::from(high - low) / 2.0;
        local.position = local.transform_point(form.origin().into());
        let inner_radius = form.inner_ball().1;
        let (about, reach) = match &form {
            Form::Round { radius, half_length } => (Vec3A::ZERO, radius + half_length),
            Form::Cylinder { radius, half_length } => (Vec3A::ZERO, radius.hypot(*half_length)),
            Form::Hull(hull) => (Vec3A::ZERO, hull.outer_radius),
            _ => (middle, half.length()),
        };
        let outer_radius = reach + local.transform_point(about.into()).length();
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
            stray: 0.0,
            is_jointed: false,
        }))
    }

    /// Where `center` is when the principal frame is at `pose`.
    #[inline]
    pub(super) fn center_at(&self, pose: Pose) -> Vec3A {
        Vec3A::from(pose.position) + pose.rotation * Vec3A::from(self.local.position)
    }

    /// Where the centre of its inner ball is then.
    pub(super) fn inner_center_at(&self, pose: Pose) -> Vec3A {
        self.center_at(pose) + pose.rotation * (self.local.rotation * self.form.inner_ball().0)
    }

    /// `turn`, or none for a ball about its centre of mass, whose surface no turn moves.
    #[inline]
    pub(super) fn felt_turn(&self, turn: Vec3A) -> Vec3A {
        if self.lever > 0.0 { turn } else { Vec3A::ZERO }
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

    /// With its position measured from `origin`.
    #[inline]
    pub(super) fn placed(&self, origin: Vec3A) -> Placed<'_> {
        Placed { form: &self.form, axes: self.axes, center: self.center - origin }
    }

    /// The same when the principal frame is at `pose`.
    pub(super) fn placed_at(&self, pose: Pose, origin: Vec3A) -> Placed<'_> {
        let axes = Mat3A::from_quat(pose.rotation * self.local.rotation);
        Placed { form: &self.form, axes, center: self.center_at(pose) - origin }
    }

    /// A box that holds the form where it is `placed`.
    pub(super) fn box_around(&self, placed: &Placed) -> Convex<'static> {
        let center = placed.center + placed.axes * self.extent[0];
        Convex { core: Core::Cuboid(self.extent[1]), axes: placed.axes, center, radius: 0.0 }
    }

    /// Whether the two collide, or one is a sensor that reports the other.
    #[inline]
    pub(super) fn may_pair(&self, other: &Self) -> bool {
        let kinds = match (self.material.sensor, other.material.sensor) {
            (false, false) => self.kind == BodyKind::Dynamic || other.kind == BodyKind::Dynamic,
            (true, false) => other.kind != BodyKind::Fixed,
            (false, true) => self.kind != BodyKind::Fixed,
            (true, true) => false,
        };
        kinds
            && self.material.member & other.material.collides_with != 0
            && other.material.member & self.material.collides_with != 0
    }
}
