//! Distances and straight ways between poses, in joint space.

use std::f32::consts::TAU;

use super::{Pose, Tracker};
use crate::ik::iterate::Mechanism;
use crate::ik::joint::{Freedom, Joint, Turn};
use crate::ik::space::TINY;
use crate::simd::{Lanes, Mask, Quats, Vec3s};

/// Radians between two unit quaternions, by their chord: 1% too few at 60°.
#[inline(always)]
pub(super) fn angle<F: Lanes>(a: Quats<F>, b: Quats<F>) -> F {
    let chord = a.mul_add((-F::one()).flip_sign(a.dot(b)), b);
    chord.dot(chord).sqrt() * 2.0
}

impl Joint {
    /// `to`, by whole turns as near to `from` as a joint that has no stops can have it.
    #[inline(always)]
    fn unwound<F: Lanes>(&self, from: Turn<F>, to: Turn<F>) -> Turn<F> {
        match self.freedom {
            Freedom::Hinge(range) | Freedom::Cone { twist: range, .. } if range.is_whole() => {
                let turns = ((to.z - from.z) * TAU.recip()).round();
                Turn { z: turns.neg_mul_add(F::splat(TAU), to.z), ..to }
            }
            _ => to,
        }
    }

    /// Radians along the legal way between two turns. For a cone it is an upper bound.
    #[inline(always)]
    pub(in crate::ik) fn angle_between<F: Lanes>(&self, from: Turn<F>, to: Turn<F>) -> F {
        if self.is_free() {
            return angle(from, to);
        }
        let Vec3s { x, y, z } = self.unwound(from, to).vector() - from.vector();
        if self.hinge().is_some() {
            return z.abs();
        }
        // A swing of `s` that goes round also twists, by `sin(s / 2)` of its own angle.
        let size = from.x.mul_add(from.x, from.y * from.y).max(to.x.mul_add(to.x, to.y * to.y));
        let swing = x.mul_add(x, y * y).sqrt() * 4.0;
        let coupling = (size.sqrt() * 2.0).min(F::one()) * 2.0;
        swing.mul_add(z.abs().mul_add(coupling, swing), z * z).sqrt()
    }

    /// `turn`, moved on as the clip has from `before` to `now`.
    #[inline(always)]
    pub(super) fn carried<F: Lanes>(&self, turn: Turn<F>, [before, now]: [Turn<F>; 2]) -> Turn<F> {
        if self.mobility == 0.0 {
            return now;
        }
        let moved = turn.vector() + (self.unwound(before, now).vector() - before.vector());
        match self.freedom {
            Freedom::Free => (now * before.conjugate() * turn).normalize(),
            Freedom::Hinge(range) => Turn { z: range.clamp(moved.z), ..turn },
            Freedom::Cone { radius, twist } => {
                let size = moved.x.mul_add(moved.x, moved.y * moved.y).sqrt() + TINY;
                let factor = (F::splat(radius) / size).min(F::one());
                Turn { x: moved.x * factor, y: moved.y * factor, z: twist.clamp(moved.z), ..turn }
            }
        }
    }
}

impl<F: Lanes> Tracker<'_, '_, F> {
    /// The largest turn of a joint between two poses, and the sum of all. A root that travels
    /// counts a reach as a radian.
    #[inline(never)]
    pub(super) fn gaps(&self, mechanism: &Mechanism<'_, F>, from: Pose, to: Pose) -> [F; 2] {
        F::enter(
            #[inline(always)]
            || {
                let root = &self.coordinates[mechanism.joints.len()];
                let mut largest = (root[to].vector() - root[from].vector()).length();
                let mut sum = largest;
                for (joint, own) in mechanism.joints.iter().zip(self.coordinates.iter()) {
                    if joint.mobility > 0.0 {
                        let angle = joint.angle_between(own[from], own[to]);
                        (largest, sum) = (largest.max(angle), sum + angle);
                    }
                }
                [largest, sum]
            },
        )
    }

    #[inline(always)]
    pub(super) fn gap(&self, mechanism: &Mechanism<'_, F>, from: Pose, to: Pose) -> F {
        self.gaps(mechanism, from, to)[0]
    }

    /// Copies the mechanism's pose to `pose` in all lanes.
    #[inline(always)]
    pub(super) fn note(&mut self, mechanism: &Mechanism<'_, F>, pose: Pose) {
        for (link, own) in mechanism.links.iter().zip(self.coordinates.iter_mut()) {
            own[pose] = link.turn;
        }
        self.coordinates[mechanism.links.len()][pose] =
            Quats::from_parts(mechanism.links[0].offset, F::one());
    }

    #[inline(never)]
    pub(super) fn copy(&mut self, from: Pose, to: Pose, lanes: F::Mask) {
        F::enter(
            #[inline(always)]
            || {
                for own in self.coordinates.iter_mut() {
                    own[to] = Turn::select(lanes, own[from], own[to]);
                }
            },
        );
    }

    /// Gives the mechanism `pose` in some `lanes`.
    #[inline(always)]
    pub(super) fn take(&self, mechanism: &mut Mechanism<'_, F>, pose: Pose, lanes: F::Mask) {
        self.blend(mechanism, [pose, pose], F::one(), lanes);
    }

    /// Gives the mechanism the pose that lies on the way between two, and at most `most` radians
    /// from the first. Gives the lanes in which that is the second.
    #[inline(always)]
    pub(super) fn approach(
        &self,
        mechanism: &mut Mechanism<'_, F>,
        [from, to]: [Pose; 2],
        most: F,
        lanes: F::Mask,
    ) -> F::Mask {
        let share = (most / (self.gap(mechanism, from, to) + TINY)).min(F::one());
        self.blend(mechanism, [from, to], share, lanes);
        lanes & share.eq(F::one())
    }

    /// Gives the mechanism the pose `share` of the way between two; at 1, the second to the bit.
    #[inline(never)]
    pub(super) fn blend(
        &self,
        mechanism: &mut Mechanism<'_, F>,
        [from, to]: [Pose; 2],
        share: F,
        lanes: F::Mask,
    ) {
        F::enter(
            #[inline(always)]
            || {
                if !lanes.any() {
                    return;
                }
                let arrived = share.eq(F::one());
                for (index, joint) in mechanism.joints.iter().enumerate() {
                    if joint.mobility > 0.0 {
                        let (own, link) = (&self.coordinates[index], &mut mechanism.links[index]);
                        let end = joint.unwound(own[from], own[to]);
                        let turn =
                            Turn::select(arrived, own[to], joint.between(own[from], end, share));
                        link.turn = Turn::select(lanes, turn, link.turn);
                    }
                }
                let (root, link) =
                    (&self.coordinates[mechanism.joints.len()], &mut mechanism.links[0]);
                let end = root[to].vector();
                let offset = (root[from].vector() - end).mul_add(F::one() - share, end);
                link.offset = Vec3s::select(lanes, offset, link.offset);
                mechanism.forward_kinematics();
            },
        );
    }
}
