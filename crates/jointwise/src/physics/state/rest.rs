//! How long a body has kept still.

use super::motion::Motion;
use crate::physics::Pose;

/// A body is still while it turns by less than this many radians from where it was, and moves by
/// less than twice this share of its radius of gyration.
const STILL: f32 = 0.005;
/// And by less than gravity times this many s², so that a large body does not sleep in mid-fall.
const STILL_FALL: f32 = 5e-4;

/// Where a body has stayed, and for how many seconds.
#[derive(Debug, Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rest {
    pose: Pose,
    pub seconds: f32,
    /// How many times its island's substeps were doubled.
    pub refinement: u8,
}

impl Rest {
    pub(crate) fn update(&mut self, motion: &Motion, gravity: f32, seconds: f32) {
        let gyration = (motion.inverse_mass / motion.inverse_moment).sqrt();
        let reach = (2.0 * STILL * gyration).min(STILL_FALL * gravity);
        let moved = motion.center.distance_squared(self.pose.position) > reach * reach;
        let turned = (motion.rotation - self.pose.rotation).length_squared() > STILL * STILL / 4.0;
        if moved || turned {
            (self.pose, self.seconds) = (motion.pose(), 0.0);
        } else {
            self.seconds += seconds;
        }
    }
}
