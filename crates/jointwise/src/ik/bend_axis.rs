//! The bend axis of a limb, which is ill-defined near full stretch, and soft IK, which eases into
//! it.

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Vec3};

use super::joint::Range;
use super::linkage::Linkage;
use super::space::{TINY, unit};
use crate::simd::{Lanes, Mask, Vec3s};

/// A pose that is bent by less than this (a sine, or radians) may be bent the wrong way.
pub(super) const DOUBTFUL: f32 = 0.17;
/// A knee that a pose bends backward by less than this sine is hyperextended.
const HYPEREXTENDED: f32 = 0.35;
/// A bend at rest whose sine is below this is rounding, and says nothing of how a joint folds.
const STRAIGHT: f64 = 1e-3;

/// How a joint bends between a joint above it and one below, at rest.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct BendAxis {
    /// In the space of the joint's basis. A turn about it bends the joint further.
    pub axis: Vec3,
    /// The sine of the bend, or 0 if the joint is straight and the axis is a guess.
    pub bend: f32,
    /// From the joint above, and to the one below, in that space; of length 1, or 0.
    pub bones: [Vec3; 2],
    /// Of the joint's hinge, if it has one.
    pub sides: Sides,
    /// Whether the rest pose shows a knee that folds this way and no other.
    pub is_knee: bool,
}

/// The two ways in which a hinge can bend a straight limb.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Sides {
    /// The hinge's angle at which the limb is straight.
    pub straight: f32,
    /// 1 if there is more range above that angle, and -1 if below.
    pub main: f32,
    /// The range on the other side, in radians.
    pub other_range: f32,
    /// Whether both sides have the same range.
    pub is_even: bool,
}

impl Linkage {
    /// How `joint` bends between `top` and `end`.
    ///
    /// A straight joint that hangs down is guessed to be a knee, which points where the toes do.
    /// Any other folds about z.
    pub(super) fn bend_axis(&self, top: usize, joint: usize, end: usize) -> BendAxis {
        let frame = self.rest_frames[joint].frame.matrix3.as_mat3();
        let into_frame = crate::math::invert(frame).unwrap_or(glam::Mat3::IDENTITY).as_dmat3();
        let spans = [self.span(top, joint), self.span(joint, end)];
        let [upper, lower] = spans.map(|span| (into_frame * span).normalize_or_zero());
        let (mut axis, mut bend) = (upper.cross(lower), upper.cross(lower).length());
        let along = self.standing.as_dquat() * spans[1].normalize_or(DVec3::X);
        let tip = self.tips.iter().position(|&tip| tip == end);
        let hangs = along.y < -0.7;
        let guess = match hangs {
            true => DVec3::Y.cross(tip.map_or(DVec3::Z, |tip| self.fronts[tip])),
            false if along.z.abs() > 0.7 => DVec3::X,
            false => DVec3::Z,
        };
        let side = self.standing.as_dquat().conjugate() * guess.cross(along);
        let guess = lower.cross(into_frame * side);
        if bend < STRAIGHT {
            (axis, bend) = (guess, 0.0);
        }
        let is_knee = hangs && axis.normalize_or_zero().dot(guess.normalize_or_zero()) > 0.7;
        let axis = axis.normalize_or(DVec3::Z).as_vec3();
        let (bones, joint) = ([upper.as_vec3(), lower.as_vec3()], &self.joints[joint]);
        let sides = joint.hinge().map(|range| Sides::new(range, joint.axis(), bones));
        BendAxis { axis, bend: bend as f32, bones, sides: sides.unwrap_or_default(), is_knee }
    }
}

impl BendAxis {
    /// The sine of the bend below which a pose does not decide the axis alone.
    #[inline(always)]
    pub(super) fn doubt(&self) -> f32 {
        self.bend.clamp(2e-3, DOUBTFUL)
    }

    /// The unit axis that the bones `upper` and `lower` bend about. As they straighten it gives way
    /// to `usual`, which is [`Self::axis`] in their space: the sooner, the more the rest pose bends.
    /// A joint that `is_one_way` also folds forward from a hyperextended pose.
    #[inline(always)]
    pub(super) fn axis_of<F: Lanes>(
        &self,
        upper: Vec3s<F>,
        lower: Vec3s<F>,
        usual: Vec3,
        is_one_way: bool,
    ) -> Vec3s<F> {
        let threshold = self.doubt();
        let mut axis = upper.cross(lower);
        let size = upper.length_squared() * lower.length_squared();
        let onward = axis.dot(Vec3s::splat(usual));
        if is_one_way && onward.lt(F::zero()).any() {
            let is_slight = axis.length_squared().lt(size * (HYPEREXTENDED * HYPEREXTENDED));
            let is_hyperextended =
                onward.lt(F::zero()) & is_slight & upper.dot(lower).gt(F::zero());
            axis = Vec3s::select(
                is_hyperextended,
                Vec3s::splat(usual).mul_add(onward * -2.0, axis),
                axis,
            );
        }
        let bound = size * (threshold * threshold);
        let straight = axis.length_squared().lt(bound);
        if straight.any() {
            let favour = (bound.sqrt() - axis.length()) * 2.0;
            axis = Vec3s::select(straight, Vec3s::splat(usual).mul_add(favour, axis), axis);
        }
        unit(axis)
    }
}

impl Sides {
    fn new(range: Range, axis: Vec3, bones: [Vec3; 2]) -> Self {
        let [upper, lower] = bones.map(|bone| bone.reject_from_normalized(axis));
        let straight = axis.dot(lower.cross(upper)).atan2(lower.dot(upper));
        let straight = straight - ((straight - range.middle()) / TAU).round() * TAU;
        let ranges = [range.max - straight, straight - range.min];
        let [above, below] =
            if range.is_whole() { [PI; 2] } else { ranges.map(|side| side.min(PI)) };
        let is_even = (above - below).abs() < 1e-3;
        let upward = if is_even { straight <= 1e-3 } else { above > below };
        let main = if upward { 1.0 } else { -1.0 };
        Self { straight, main, other_range: above.min(below), is_even }
    }
}

/// The squared distance to go to instead of `wanted`, for a limb that reaches `furthest`. Within the
/// last `soft` share of that, what is left of the reach shrinks as `exp(-excess)` does.
#[inline(always)]
pub(super) fn soften<F: Lanes>(soft: f32, wanted: F, furthest: F) -> F {
    let zone = furthest * soft + TINY;
    let excess = (wanted.sqrt() - furthest + zone) / zone;
    let growth = excess.mul_add(F::splat(1.0 / 6.0), F::splat(0.5)).mul_add(excess, F::one());
    let distance = furthest - zone / growth.mul_add(excess, F::one());
    F::select(excess.gt(F::zero()), distance * distance, wanted)
}
