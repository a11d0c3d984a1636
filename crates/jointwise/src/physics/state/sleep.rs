//! Sleep state and sleep thresholds: how long a body has stayed near one pose.

use glam::Vec3;

use super::motion::Motion;
use crate::physics::Pose;

/// How long, in seconds, a body must keep still to sleep.
const SLEEP_TIME: f32 = 0.5;
/// A body that may coast must also be this far from gathering speed, as a share of its reach,
const STEADY: f32 = 0.01;
/// judged from this many seconds on, when it has settled; or else keep still for this many.
const SETTLING_TIME: f32 = 0.2;
const COASTING_TIME: f32 = 4.0;

/// How far a body may stray from where it was, and count as still.
pub(crate) struct SleepThreshold {
    /// In radians. It may also move by twice this share of its radius of gyration,
    turn: f32,
    /// or by gravity times this many s² if that is less, so that no large body sleeps in mid-fall.
    fall: f32,
    /// Whether it may be at the top of a slow roll or swing, where it only seems still.
    may_coast: bool,
}

impl SleepThreshold {
    pub(crate) const STRICT: Self = Self { turn: 0.005, fall: 5e-4, may_coast: false };
    pub(crate) const COASTING: Self = Self { may_coast: true, ..Self::STRICT };
    /// For a body that is wedged in a heap, where sweeps let it creep a little.
    pub(crate) const WEDGED: Self = Self { turn: 0.03, fall: 5e-4, may_coast: false };
    /// For a body that a joint's friction brakes. That never leaves it to coast, so such slow
    /// motion is only the creep of many frictions that one sweep cannot balance.
    pub(crate) const BRAKED: Self = Self { turn: 0.15, fall: 1.5e-3, may_coast: false };
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct SleepState {
    /// Where it has stayed, and for how long.
    pub pose: Pose,
    pub seconds: f32,
    /// How hard its island was solved: the solver's `Refinement`.
    pub refinement: u8,
    /// For how many steps less would have done.
    pub slack_steps: u8,
}

impl SleepState {
    /// Moves it on by a step of `seconds`, and gives whether the body may sleep.
    pub(crate) fn update(
        &mut self,
        motion: &Motion,
        still: SleepThreshold,
        gravity: Vec3,
        seconds: f32,
    ) -> bool {
        let gyration = (motion.inverse_mass / motion.inverse_moment).sqrt();
        let reach = (2.0 * still.turn * gyration).min(still.fall * gravity.length());
        let moved = motion.center.distance_squared(self.pose.position) > reach * reach;
        let turned = 2.0 * (motion.rotation - self.pose.rotation).length() > still.turn;
        if moved || turned {
            (self.pose, self.seconds) = (motion.pose(), 0.0);
        } else {
            if still.may_coast && (self.seconds..self.seconds + seconds).contains(&SETTLING_TIME) {
                self.pose = motion.pose();
            }
            self.seconds += seconds;
        }
        // Under a steady acceleration a, this is a t² / 2. A rise is only an overlap that opens.
        let curve =
            motion.velocity * (self.seconds - SETTLING_TIME) - (motion.center - self.pose.position);
        let down = gravity.normalize_or_zero();
        let curve = curve - down * curve.dot(down);
        let is_steady = !still.may_coast || curve.length() <= STEADY * reach;
        self.seconds >= if is_steady { SLEEP_TIME } else { COASTING_TIME }
    }
}
