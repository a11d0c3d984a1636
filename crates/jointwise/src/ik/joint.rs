//! Joint coordinates, by swing-twist decomposition, in which a limit is a simple bound.
//!
//! A joint's rotation is `before * turn * after`, where `turn` is about axes whose z is the limit's
//! axis. A [`Turn`] holds, for each kind of joint:
//!
//! - free: the quaternion itself;
//! - hinge: the angle, in `z`;
//! - cone: the twist in `z`, and in `x` and `y` the swing's axis times `tan(swing / 4)`.
//!
//! Limits are convex in these, so a blend of two legal turns is legal.

use std::f32::consts::{PI, TAU};

use glam::{Mat3, Quat, Vec3};

use super::limit::Limit;
use super::space::TINY;
use crate::rig::{Batch, NodeId};
use crate::simd::{Lanes, Mask, Quats, Vec3s, atan2, sin_cos};

/// See the module.
pub(super) type Turn<F> = Quats<F>;

/// A range of angles.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Range {
    pub min: f32,
    pub max: f32,
}

impl Range {
    /// Whether every direction is inside, so that the joint never meets a stop.
    pub(super) fn is_whole(self) -> bool {
        self.max - self.min >= TAU * (1.0 - 1e-6)
    }

    /// Angles within half a turn of this one are the nearest to the range.
    pub(super) fn middle(self) -> f32 {
        if self.is_whole() {
            0f32.max(self.min + PI).min(self.max - PI)
        } else {
            self.min.midpoint(self.max)
        }
    }

    /// `angle`, by whole turns as near to the range as it comes.
    #[inline(always)]
    pub(super) fn wrap<F: Lanes>(self, angle: F) -> F {
        ((angle - self.middle()) * TAU.recip()).round().neg_mul_add(F::splat(TAU), angle)
    }

    #[inline(always)]
    pub(super) fn clamp<F: Lanes>(self, angle: F) -> F {
        if self.is_whole() { angle } else { angle.clamp(F::splat(self.min), F::splat(self.max)) }
    }

    /// How far `angle` may go down and up.
    #[inline(always)]
    pub(super) fn step_bounds<F: Lanes>(self, angle: F) -> [F; 2] {
        if self.is_whole() {
            [F::splat(f32::MIN), F::splat(f32::MAX)]
        } else {
            [F::splat(self.min) - angle, F::splat(self.max) - angle]
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Freedom {
    Free,
    Hinge(Range),
    /// `radius` is `tan(swing / 4)`.
    Cone {
        radius: f32,
        twist: Range,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Joint {
    pub node: NodeId,
    /// The index of the joint above.
    pub parent: Option<usize>,
    pub freedom: Freedom,
    pub rest: Quat,
    pub before: Quat,
    pub after: Quat,
    /// `before` and `after`, as matrices.
    pub matrices: [Mat3; 2],
    /// The parent's `after` times this joint's `before`.
    pub mount: Mat3,
    /// A hinge's rotation at half a turn. At `angle` it is `rest cos(angle/2) + this sin(angle/2)`.
    half_turned: Quat,
    /// How readily it turns, from 0 to 1.
    pub mobility: f32,
}

impl Joint {
    pub(super) fn free(node: NodeId, parent: Option<usize>, rest: Quat) -> Self {
        let (before, after, matrices) = (Quat::IDENTITY, Quat::IDENTITY, [Mat3::IDENTITY; 2]);
        let (freedom, mount, half_turned) = (Freedom::Free, Mat3::IDENTITY, rest);
        Self {
            node,
            parent,
            freedom,
            rest,
            before,
            after,
            matrices,
            mount,
            half_turned,
            mobility: 1.0,
        }
    }

    /// `limit` must be checked.
    pub(super) fn set_limit(&mut self, limit: Limit) {
        self.freedom = match limit {
            Limit::Hinge { min, max, .. } => Freedom::Hinge(Range { min, max }),
            Limit::Cone { swing, twist: [min, max], .. } => {
                Freedom::Cone { radius: (swing / 4.0).tan(), twist: Range { min, max } }
            }
        };
        let z = limit.axis().as_dvec3().normalize();
        let x = z.any_orthonormal_vector();
        let axes = glam::DQuat::from_mat3(&glam::DMat3::from_cols(x, z.cross(x), z));
        self.before = (self.rest.as_dquat() * axes).normalize().as_quat();
        self.after = axes.conjugate().as_quat();
        self.half_turned = (self.rest.as_dquat() * glam::DQuat::from_vec4(z.extend(0.0))).as_quat();
        self.matrices = [self.before, self.after].map(Mat3::from_quat);
    }

    pub(super) fn is_free(&self) -> bool {
        self.freedom == Freedom::Free
    }

    /// How many ways a solver may turn it.
    #[inline(always)]
    pub(super) fn freedoms(&self) -> usize {
        match self.freedom {
            _ if self.mobility == 0.0 => 0,
            Freedom::Hinge(_) => 1,
            _ => 3,
        }
    }

    pub(super) fn hinge(&self) -> Option<Range> {
        match self.freedom {
            Freedom::Hinge(range) => Some(range),
            _ => None,
        }
    }

    /// The limit's axis at rest, in the space of the joint's basis.
    pub(super) fn axis(&self) -> Vec3 {
        self.matrices[0].z_axis
    }

    /// The legal turn nearest to `rotation`.
    #[inline(always)]
    pub(super) fn read<F: Lanes>(&self, rotation: Quats<F>) -> Turn<F> {
        match self.freedom {
            Freedom::Free => rotation,
            Freedom::Hinge(range) => self.read_hinge(range, rotation),
            Freedom::Cone { .. } => self.read_cone(&rotation),
        }
    }

    #[inline(always)]
    pub(super) fn read_hinge<F: Lanes>(&self, range: Range, rotation: Quats<F>) -> Turn<F> {
        let sin = rotation.dot(Quats::splat(self.half_turned));
        let cos = rotation.dot(Quats::splat(self.rest));
        let (zero, z) = (F::zero(), range.clamp(range.wrap(atan2(sin, cos) * 2.0)));
        Turn { x: zero, y: zero, z, w: zero }
    }

    #[inline(never)]
    fn read_cone<F: Lanes>(&self, rotation: &Quats<F>) -> Turn<F> {
        F::enter(
            #[inline(always)]
            || {
                let (before, after) = (self.before.conjugate(), self.after.conjugate());
                self.coordinates(Quats::splat(before) * *rotation * Quats::splat(after))
            },
        )
    }

    /// The legal turn nearest to the quaternion `q` between `before` and `after`.
    #[inline(always)]
    pub(super) fn coordinates<F: Lanes>(&self, q: Quats<F>) -> Turn<F> {
        let zero = F::zero();
        let (Freedom::Hinge(range) | Freedom::Cone { twist: range, .. }) = self.freedom else {
            return q;
        };
        let angle = range.clamp(range.wrap(atan2(q.z, q.w) * 2.0));
        let Freedom::Cone { radius, .. } = self.freedom else {
            return Turn { x: zero, y: zero, z: angle, w: zero };
        };
        let cos = q.z.mul_add(q.z, q.w * q.w).sqrt();
        let has_twist = cos.gt(F::splat(1e-10));
        let (z, w) = (F::select(has_twist, q.z / cos, zero), q.w / cos);
        let w = F::select(has_twist, w, F::one());
        let (x, y) = (q.x.mul_sub(w, q.y * z), q.y.mul_add(w, q.x * z));
        let most = F::splat(radius) / (x.mul_add(x, y * y) + TINY).sqrt();
        let factor = (cos + 1.0).recip().min(most);
        Turn { x: x * factor, y: y * factor, z: angle, w: zero }
    }

    /// The quaternion between `before` and `after`.
    #[inline(always)]
    pub(super) fn quaternion<F: Lanes>(&self, turn: Turn<F>) -> Quats<F> {
        if self.is_free() {
            return turn;
        }
        let (z, w) = sin_cos(turn.z * 0.5);
        if self.hinge().is_some() {
            return Quats { x: F::zero(), y: F::zero(), z, w };
        }
        let factor = F::splat(2.0) / turn.x.mul_add(turn.x, turn.y.mul_add(turn.y, F::one()));
        let (x, y, cos) = (turn.x * factor, turn.y * factor, factor - 1.0);
        Quats { x: x.mul_add(w, y * z), y: y.mul_sub(w, x * z), z: cos * z, w: cos * w }
    }

    /// The rotation of the node's basis.
    #[inline(always)]
    pub(super) fn rotation<F: Lanes>(&self, turn: Turn<F>) -> Quats<F> {
        match self.freedom {
            Freedom::Free => turn,
            Freedom::Hinge(_) => {
                let (sin, cos) = sin_cos(turn.z * 0.5);
                Quats::splat(self.half_turned).mul_add(sin, Quats::splat(self.rest).scale(cos))
            }
            Freedom::Cone { .. } => self.cone_rotation(&turn),
        }
    }

    #[inline(never)]
    fn cone_rotation<F: Lanes>(&self, turn: &Turn<F>) -> Quats<F> {
        F::enter(
            #[inline(always)]
            || Quats::splat(self.before) * self.quaternion(*turn) * Quats::splat(self.after),
        )
    }

    /// `turn` and then a little more, `by` a rotation vector in the joint's own turned frame, as
    /// far as the limit allows.
    #[inline(always)]
    pub(super) fn turned<F: Lanes>(&self, turn: Turn<F>, by: Vec3s<F>) -> Turn<F> {
        match self.freedom {
            Freedom::Hinge(range) => Turn { z: range.clamp(turn.z + by.z), ..turn },
            _ => self.turned_in_space(&turn, &by),
        }
    }

    #[inline(never)]
    fn turned_in_space<F: Lanes>(&self, turn: &Turn<F>, by: &Vec3s<F>) -> Turn<F> {
        F::enter(
            #[inline(always)]
            || self.coordinates((self.quaternion(*turn) * Quats::exp(*by)).normalize()),
        )
    }

    /// The turn `weight` of the way from `from` to `to`.
    #[inline(always)]
    pub(super) fn between<F: Lanes>(&self, from: Turn<F>, to: Turn<F>, weight: F) -> Turn<F> {
        if self.is_free() {
            return from.nlerp(to, weight);
        }
        let along = (to.vector() - from.vector()).mul_add(weight, from.vector());
        Turn::from_parts(along, F::zero())
    }

    /// Sets the node's rotation, which is `incoming`, `weight` of the way to `turn`.
    ///
    /// What the incoming rotation has beyond the limit fades with the weight, so that nothing jumps
    /// as a solver starts. It stays to the bit at weight 0, and where it differs only by rounding.
    #[inline(always)]
    pub(super) fn blend_in<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        incoming: &Quats<F>,
        turn: &Turn<F>,
        weight: F,
    ) {
        let mut rotation = self.rotation(*turn);
        let partial = weight.gt(F::zero()) & weight.lt(F::one());
        if partial.any() {
            rotation = Quats::select(partial, self.blend(incoming, turn, weight), rotation);
        }
        rotation = rotation.scale(F::one().flip_sign(rotation.dot(*incoming)));
        let change = incoming.mul_add(-F::one(), rotation);
        let moved = weight.gt(F::zero()) & change.dot(change).gt(F::splat(4e-13));
        set_rotation(batch, self.node, Quats::select(moved, rotation, *incoming));
    }

    #[inline(never)]
    fn blend<F: Lanes>(&self, incoming: &Quats<F>, turn: &Turn<F>, weight: F) -> Quats<F> {
        F::enter(
            #[inline(always)]
            || {
                let from = self.read(*incoming);
                let blend = self.rotation(self.between(from, *turn, weight));
                if self.is_free() {
                    return blend;
                }
                let excess = self.rotation(from).conjugate() * *incoming;
                blend * excess.nlerp(Quats::identity(), weight)
            },
        )
    }
}

#[inline(always)]
pub(super) fn set_rotation<F: Lanes>(batch: &mut Batch<'_>, node: NodeId, rotation: Quats<F>) {
    rotation.store(batch.rotation_mut::<F>(node));
    batch.mark_dirty(node);
}
