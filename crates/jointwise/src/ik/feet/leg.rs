//! What a leg can reach, and how it is kept from snapping straight.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// A leg is stretched to at most this share of its length, unless the clip has it straighter.
pub(super) const STRAIGHTEST: f32 = 0.985;
/// It eases into that from this share on.
const SOFT: f32 = 0.9;
/// A knee that is nearly straight straightens by at most this many radians a second.
const STRAIGHTENING: f32 = 6.0;
/// One whose foot climbs a riser bends by at most this many.
const BENDING: f32 = 18.0;
/// From this many radians on, a knee's bend is worth no foot inside a step.
const BENT: f32 = 0.5;

/// A leg as the clip has it, in the world.
#[derive(Clone, Copy)]
pub(super) struct Leg {
    pub hip: Vec3,
    pub ankle: Vec3,
    /// Of the ankle over the clip's floor.
    pub height: f32,
    /// Of the ankle over where it is at rest, in legs.
    pub lift: f32,
    pub length: f32,
    /// From hip to ankle, with the knee folded flat.
    pub folded: f32,
}

/// A knee's last bend in radians, and the one that the clip gave it.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Knee {
    bend: f32,
    clip_bend: f32,
}

impl Leg {
    /// How far the hip may go down and up, for an ankle at `target`.
    pub(super) fn range(&self, target: Vec3) -> [f32; 2] {
        let (was, now) = (self.hip - self.ankle, self.hip - target);
        let lowest = (self.folded + 0.03 * self.length - 0.7 * now.xz().length()).min(was.y);
        [lowest - now.y, self.rise_for(target, self.stretched(STRAIGHTEST))]
    }

    /// `target`, or the place over it where the foot waits for a hip that is raised by `rise`.
    /// A `softness` of 1 eases into full stretch.
    pub(super) fn within_reach(&self, target: Vec3, rise: f32, softness: f32) -> Vec3 {
        let [_, highest] = self.range(target);
        let eased = self.rise_for(target, self.stretched(SOFT)).max(target.y - self.ankle.y);
        let zone = (highest - eased).max(0.0) * softness;
        let over = rise - (highest - zone);
        let lift = if over > 0.0 { over - zone * (over / (zone + 1e-30)).tanh() } else { 0.0 };
        target + Vec3::Y * lift
    }

    /// How much lower the hip must be for a foot that is `shift` further than `spread` from under it.
    pub(super) fn stoop(&self, spread: Vec2, shift: Vec2) -> f32 {
        let squared = self.length * self.length;
        let height = |spread: Vec2| (squared - spread.length_squared()).max(0.25 * squared).sqrt();
        (height(spread) - height(spread + shift)).max(0.0)
    }

    /// A `share` of its length, or the clip's distance from hip to ankle if that is more.
    fn stretched(&self, share: f32) -> f32 {
        self.hip.distance(self.ankle).max(share * self.length)
    }

    /// How far the hip goes up to be `distance` from `target`.
    fn rise_for(&self, target: Vec3, distance: f32) -> f32 {
        let (now, squared) = (self.hip - target, distance * distance);
        (squared - now.xz().length_squared()).max(0.25 * squared).sqrt() - now.y
    }

    /// As for two bones of one length.
    fn bend_for(&self, distance: f32) -> f32 {
        2.0 * (distance / self.length).min(1.0).acos()
    }
}

impl Knee {
    /// How far the foot may rise in `seconds` without a jolt of the knee.
    pub(super) fn give(&self, leg: &Leg, seconds: f32) -> f32 {
        let turn = BENDING * seconds;
        0.5 * leg.length * turn * (0.5 * self.bend + 0.25 * turn).min(1.5).sin()
    }

    /// Raises `target` and draws it in, so that the knee does not straighten much faster than the
    /// clip has it. The hip is raised by `rise`.
    pub(super) fn steady(&mut self, leg: &Leg, mut target: Vec3, rise: f32, seconds: f32) -> Vec3 {
        let (hip, clip_bend) = (leg.hip + Vec3::Y * rise, leg.bend_for(leg.stretched(0.0)));
        // A knee that is well bent may go faster.
        let pace = STRAIGHTENING * (1.0 + self.bend * self.bend * 0.5);
        let least = self.bend - (pace * seconds).max(self.clip_bend - clip_bend);
        if leg.bend_for(hip.distance(target)) < least {
            let highest = leg.rise_for(target, leg.length * (0.5 * least).cos());
            target.y += (rise - highest).max(0.0);
        }
        // Raising does not bring back a foot that is far out to the front or the rear.
        let furthest = leg.length * (0.5 * least.clamp(0.0, BENT)).cos();
        let furthest = furthest.min(leg.stretched(STRAIGHTEST));
        if hip.distance(target) > furthest {
            target = hip + (target - hip).clamp_length_max(furthest);
        }
        *self = Self { bend: leg.bend_for(hip.distance(target)), clip_bend };
        target
    }
}
