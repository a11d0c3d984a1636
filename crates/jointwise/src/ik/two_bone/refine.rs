//! Brings a limb's last pose to its goal. Steps alone would bend the knee any way, so it is set from
//! the closed form first, as far as that continues the last pose.

use super::TwoBone;
use super::bend::Bones;
use super::kernel::FALLBACK_ITERATIONS;
use crate::ik::bend_axis::DOUBTFUL;
use crate::ik::iterate::{Effort, Mechanism, Reach};
use crate::ik::joint::{Range, Turn};
use crate::ik::space::{TINY, across, unit};
use crate::ik::track::Refine;
use crate::simd::{Lanes, Quats, atan2, sin_cos};

/// Under a limited root, a knee that is further than these radians from the closed form's has found
/// another way to bend.
const SAME_BEND: f32 = 0.8;
/// The most radians that a knee turns in one refinement to change its bend axis.
const AXIS_STEP: f32 = 0.08;

pub(super) struct Rebend<'a, F> {
    pub limb: &'a TwoBone,
    pub bones: &'a Bones<F>,
    pub task: &'a mut Reach<F>,
    /// The middle joint's turn in the closed form.
    pub bend: Turn<F>,
}

impl<F: Lanes> Refine<F> for Rebend<'_, F> {
    #[inline(never)]
    fn refine(&mut self, mechanism: &mut Mechanism<'_, F>, lanes: F::Mask) -> F {
        F::enter(
            #[inline(always)]
            || {
                let (root, middle) = (&mechanism.joints[0], &mechanism.joints[self.limb.middle]);
                if root.is_free() || root.hinge().is_none() && middle.is_free() {
                    let turn = &mut mechanism.links[self.limb.middle].turn;
                    let bend = match middle.hinge() {
                        Some(range) => self.on_side_of(*turn, range),
                        None => self.about_axis_near(*turn),
                    };
                    let within = if root.is_free() { f32::MAX } else { SAME_BEND };
                    let is_near = middle.angle_between(*turn, bend).lt(F::splat(within));
                    *turn = Turn::select(lanes & is_near, bend, *turn);
                    mechanism.forward_kinematics();
                }
                mechanism.descend(self.task, lanes, Effort::plain(FALLBACK_ITERATIONS)).miss()
            },
        )
    }
}

impl<F: Lanes> Rebend<'_, F> {
    /// A hinge keeps to the side of straight that `turn` is clearly on, while that has the range.
    #[inline(always)]
    fn on_side_of(&self, turn: Turn<F>, range: Range) -> Turn<F> {
        let (sides, bend) = (self.limb.bend_axis.sides, self.bend);
        if sides.other_range < DOUBTFUL {
            return bend;
        }
        let mirrored = F::splat(2.0 * sides.straight) - bend.z;
        let is_nearer = ((turn.z - mirrored).abs() + 0.01).lt((turn.z - bend.z).abs());
        let keeps = is_nearer & range.clamp(mirrored).eq(mirrored);
        Turn { z: F::select(keeps, mirrored, bend.z), ..bend }
    }

    /// A clip that passes near straight swings the bend axis round at once. The lower bone follows
    /// from where `turn` has it, round the upper one, which keeps the limb's length.
    #[inline(always)]
    fn about_axis_near(&self, turn: Turn<F>) -> Turn<F> {
        let (joint, bones) = (&self.limb.linkage.joints[self.limb.middle], self.bones);
        let (upper, lower) = (unit(bones.upper.transpose_mul(bones.knee)), unit(bones.lower));
        let wanted = joint.rotation(self.bend);
        let present = joint.rotation(turn).rotate(lower);
        let (from, to) = (across(wanted.rotate(lower), upper), across(present, upper));
        let angle = atan2(from.cross(to).dot(upper), from.dot(to));
        let step = F::splat(AXIS_STEP) / ((present - upper).length() + TINY);
        let half = (angle.abs() - step).max(F::zero()).copysign(angle) * 0.5;
        let (sin, cos) = sin_cos(half);
        let swung =
            Quats::from_parts(upper * sin, cos) * wanted * Quats::from_parts(lower * -sin, cos);
        Turn::select(half.eq(F::zero()), self.bend, joint.read(swung))
    }
}
