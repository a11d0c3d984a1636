//! Pre-bending: takes a straight limb out of its singularity before it is solved.
//!
//! No small turn shortens a straight limb, so steps alone would leave it straight, or buckle it to
//! whichever side the target strays to. Curling it first, always the same way, cures both.

use glam::Vec3;

use super::mechanism::Mechanism;
use crate::ik::bend_axis::{BendAxis, DOUBTFUL};
use crate::ik::joint::Turn;
use crate::ik::linkage::Linkage;
use crate::ik::space::{TINY, unit};
use crate::simd::{Lanes, Mask, Vec3s};

/// A limb that is shorter than its bones by this share is bent enough to be left alone.
const SLACK: f32 = 0.08;

/// The least bend, in radians, that [`Curl::refold`] gives a hinge.
const REFOLD: f32 = 0.8;

/// How the joints between a top and an end bend.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::ik) struct Curl {
    pub top: usize,
    pub end: usize,
    knees: Vec<Knee>,
}

#[derive(Debug, Clone, PartialEq)]
struct Knee {
    index: usize,
    bend_axis: BendAxis,
    /// The bend axis in the joint's own frame; for a hinge, z toward the side with more range.
    usual: Vec3,
    /// Its turn, for each square root of the share by which the limb is to shorten.
    rate: f32,
}

impl Curl {
    pub(in crate::ik) fn new(linkage: &Linkage, top: usize, end: usize) -> Self {
        let between = linkage.upward(end).take_while(|&index| index != top).skip(1);
        let mut knees: Vec<Knee> =
            between.map(|index| Knee::new(linkage, top, index, end)).collect();
        knees.retain(|knee| knee.rate > 0.0);
        // An arc of `n` equal bends that add up to `a` is short by `a² (n + 2) / 24 n`.
        let (count, sum) = (knees.len() as f32, knees.iter().map(|knee| knee.rate).sum::<f32>());
        knees.iter_mut().for_each(|knee| knee.rate *= (24.0 * count / (count + 2.0)).sqrt() / sum);
        Self { top, end, knees }
    }

    /// What a straight limb would bend about, in the solver's space.
    #[inline(always)]
    pub(in crate::ik) fn normal<F: Lanes>(&self, mechanism: &Mechanism<'_, F>) -> Vec3s<F> {
        let Some(knee) = self.knees.last() else { return Vec3s::splat(Vec3::Z) };
        let link = &mechanism.links[knee.index];
        link.frame * Vec3s::splat(knee.usual) * link.present_spin()
    }

    /// Curls the limb, where it is nearly straight, until its end is about `distance` from its top,
    /// or shorter than its bones by the share `least`. A hinge that can bend both ways bends about
    /// `normal`, where that is not zero.
    #[inline(never)]
    pub(in crate::ik) fn apply<F: Lanes>(
        &self,
        mechanism: &mut Mechanism<'_, F>,
        [distance, least]: [F; 2],
        normal: &Vec3s<F>,
        active: F::Mask,
    ) {
        F::enter(
            #[inline(always)]
            || {
                let (top, end) = (&mechanism.links[self.top], &mechanism.links[self.end]);
                let (from, to) = (top.origin, end.origin);
                let per_length = (end.depth - top.depth + TINY).recip();
                let slack = (to - from).length().neg_mul_add(per_length, F::one()).max(F::zero());
                let wanted = distance.neg_mul_add(per_length, F::one()).max(least).max(slack);
                let fade = slack.neg_mul_add(F::splat(SLACK.recip()), F::one());
                let amount = (wanted.sqrt() - slack.sqrt()) * fade;
                let active = active & amount.gt(F::zero());
                if !active.any() {
                    return;
                }
                for knee in &self.knees {
                    let axis = knee.axis(mechanism, [from, to], *normal);
                    let link = &mut mechanism.links[knee.index];
                    let turned =
                        mechanism.joints[knee.index].turned(link.turn, axis * (amount * knee.rate));
                    link.turn = Turn::select(active, turned, link.turn);
                }
                mechanism.forward_kinematics();
            },
        );
    }
}

impl Curl {
    /// Where a hinge is at its stop a little past straight, on the side with less range, folds it
    /// to the other side. Gives those of the `active` lanes.
    #[inline(always)]
    pub(in crate::ik) fn refold<F: Lanes>(
        &self,
        mechanism: &mut Mechanism<'_, F>,
        active: F::Mask,
    ) -> F::Mask {
        let mut refolded = F::Mask::splat(false);
        for Knee { index, bend_axis: BendAxis { sides, .. }, .. } in &self.knees {
            let Some(range) = mechanism.joints[*index].hinge() else { continue };
            if sides.is_even || sides.other_range < 0.01 {
                continue;
            }
            let angle = &mut mechanism.links[*index].turn.z;
            let stop = if sides.main > 0.0 { range.min } else { range.max };
            let lanes = active & (*angle - stop).abs().lt(F::splat(1e-3));
            let folded = F::splat(sides.straight + sides.main * sides.other_range.max(REFOLD));
            *angle = F::select(lanes, range.clamp(folded), *angle);
            refolded = refolded | lanes;
        }
        if refolded.any() {
            mechanism.forward_kinematics();
        }
        refolded
    }
}

impl Knee {
    fn new(linkage: &Linkage, top: usize, index: usize, end: usize) -> Self {
        let (bend_axis, joint) = (linkage.bend_axis(top, index, end), &linkage.joints[index]);
        let [upper, lower] = bend_axis.bones;
        let mut rate = joint.mobility * upper.length() * lower.length();
        let mut usual = joint.before.conjugate() * bend_axis.axis;
        if joint.is_free() {
            usual = joint.rest.conjugate() * bend_axis.axis;
        } else if joint.hinge().is_some() {
            usual = Vec3::Z * bend_axis.sides.main;
            rate *= f32::from(joint.axis().dot(lower).abs() < 0.9);
        }
        Self { index, bend_axis, usual, rate }
    }

    #[inline(always)]
    fn axis<F: Lanes>(
        &self,
        mechanism: &Mechanism<'_, F>,
        [from, to]: [Vec3s<F>; 2],
        normal: Vec3s<F>,
    ) -> Vec3s<F> {
        let link = &mechanism.links[self.index];
        let upper = unit(link.frame.transpose_mul(link.origin - from));
        let lower = unit(link.frame.transpose_mul(to - link.origin));
        if mechanism.joints[self.index].hinge().is_none() {
            return self.bend_axis.axis_of(upper, lower, self.usual, false);
        }
        let usual = Vec3s::splat(self.usual);
        if self.bend_axis.sides.other_range < DOUBTFUL {
            return usual;
        }
        let asked = (link.frame * usual).dot(normal) * link.present_spin();
        let lean = F::select(asked.eq(F::zero()), upper.cross(lower).dot(usual) + 0.02, asked);
        usual * F::one().copysign(lean)
    }
}
