//! How far the pelvis tilts with the ground: all the way for a long body, and a roll for wide hips.

use glam::Vec2;

/// Hips roll from the first of these widths, in legs, and fully from the second.
const WIDE: [f32; 2] = [0.35, 0.7];
/// They take this share of a slope across them.
const ROLL: f32 = 0.6;
/// And all by which a foot is further than this share of its leg above or below the mean.
const FOLD: f32 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Lean {
    /// This share of the slope between the feet.
    Share(f32),
    /// This share of what keeps the higher of two legs from folding flat.
    Roll(f32),
}

/// One foot that has ground.
#[derive(Clone, Copy)]
pub(super) struct Footing {
    /// As x and z.
    pub hip: Vec2,
    /// Of the ankle over the clip's.
    pub rise: f32,
    pub slope: Vec2,
    pub length: f32,
}

impl Lean {
    /// For two legs whose hips are `width` legs apart.
    pub(super) fn of_biped(width: f32) -> Self {
        Self::Roll(((width - WIDE[0]) / (WIDE[1] - WIDE[0])).clamp(0.0, 1.0))
    }

    pub(super) fn is_none(self) -> bool {
        matches!(self, Self::Share(0.0) | Self::Roll(0.0))
    }

    /// The slope to tilt to, fitted to the feet's rises over their hips. A long body takes all of
    /// the slope along it, and little of that across.
    pub(super) fn slope(self, feet: impl Iterator<Item = Footing> + Clone) -> Vec2 {
        let Some(first) = feet.clone().next() else { return Vec2::ZERO };
        let (mut middle, mut mean, mut count) = (Vec2::ZERO, 0.0, 0.0);
        for foot in feet.clone() {
            middle += foot.hip - first.hip;
            mean += foot.rise;
            count += 1.0;
        }
        let (mut slope, mut spread) = (Vec2::ZERO, 1e-30);
        for foot in feet {
            let aside = foot.hip - first.hip - middle / count;
            let mut rise = foot.rise - mean / count;
            if let Self::Roll(_) = self {
                let (rolled, fold) = (ROLL * foot.slope.dot(aside), FOLD * foot.length);
                rise -= (rise - rolled).max(-fold).min(fold);
            }
            slope += aside * rise;
            spread += aside.length_squared() + 0.01 * foot.length * foot.length;
        }
        match self {
            Self::Share(share) => (slope / spread).clamp_length_max(1.0) * share,
            Self::Roll(share) => (slope / spread).clamp_length_max(0.5) * share,
        }
    }
}
