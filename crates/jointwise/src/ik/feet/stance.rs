//! The state of one foot between frames, and foot locking.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::pelvis::Pelvis;
use super::step::Step;
use super::watch::Watch;

/// A foot is planted while lifted by less than the first share of its leg, and free past the second.
const LIFTS: [f32; 2] = [0.02, 0.08];

/// The state of one foot of one character. Keep it from frame to frame, and start again from the
/// default after a teleport.
#[doc(alias("foot lock", "foot planting"))]
#[derive(Debug, Clone, Copy, PartialEq)]
// Even ground needs only the first cache line.
#[repr(C, align(64))]
pub struct Stance {
    weight: f32,
    pub(super) target: Vec3,
    /// Whether the next solve is to count its ground as bad, whatever it finds.
    pub(crate) is_refused: bool,
    /// Whether `watch` is of the last solve.
    pub(super) is_watching: bool,
    /// Where the foot was last put, as x and z, and by how much that was off the clip's place.
    held: Option<[Vec2; 2]>,
    /// Of the ground that it last had, in m/s.
    pub(super) ground_velocity: Vec3,
    /// Only near edges.
    pub(super) step: Option<Step>,
    /// Each foot that has a `step` holds the same.
    pub(super) pelvis: Pelvis,
    pub(super) watch: Watch,
    /// Seconds of bad ground, for which its `step` has stood still.
    pub(super) missed: f32,
}

impl Default for Stance {
    fn default() -> Self {
        Self {
            weight: 1.0,
            target: Vec3::ZERO,
            is_refused: false,
            is_watching: false,
            watch: Watch::default(),
            missed: 0.0,
            held: None,
            ground_velocity: Vec3::ZERO,
            step: None,
            pelvis: Pelvis::default(),
        }
    }
}

impl Stance {
    /// How much of the way the foot goes from the clip's place to the ground's: from 0, as for a
    /// jump, to 1, the default. Others are clamped; NaN is a bad goal.
    pub fn set_weight(&mut self, weight: f32) {
        self.weight = weight.clamp(0.0, 1.0);
    }

    /// See [`set_weight`](Self::set_weight).
    pub fn weight(&self) -> f32 {
        self.weight
    }

    /// Where in the world the last solve wanted the foot.
    pub fn target(&self) -> Vec3 {
        self.target
    }

    pub(crate) fn forget(&mut self) {
        self.held = None;
        if self.step.take().is_some() {
            self.missed = 0.0;
        }
        self.is_watching = false;
    }

    /// By how much the lock last had the foot off the clip's place.
    #[inline]
    pub(super) fn slip(&self) -> Vec2 {
        self.held.map_or(Vec2::ZERO, |[_, slip]| slip)
    }

    /// Gives the new [`slip`](Self::slip) of a foot that the clip has at `foot`, lifted by `lift` of
    /// its leg. It may be held back by up to `most`, on ground that has moved for `seconds`.
    pub(super) fn hold(&mut self, foot: Vec3, lift: f32, most: f32, seconds: f32) -> Vec2 {
        let [planted, free] = LIFTS;
        let slip = match self.held {
            Some([spot, _]) if lift <= planted => {
                spot + self.ground_velocity.xz() * seconds - foot.xz()
            }
            _ => self.slip(),
        };
        let grip = ((free - lift) / (free - planted)).clamp(0.0, 1.0);
        let most = most * grip * grip * (3.0 - 2.0 * grip);
        let slip =
            if most > 0.0 && slip.is_finite() { slip.clamp_length_max(most) } else { Vec2::ZERO };
        self.held = Some([foot.xz() + slip, slip]);
        slip
    }
}
