//! Foot locking and ground smoothing: the ground under one foot, and its state between frames.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// A foot is planted while lifted by less than the first share of its leg, and free past the second.
const LIFTS: [f32; 2] = [0.02, 0.08];
/// A foot's ground is not eased below the first of these lifts, and fully above the second.
const EASED_LIFTS: [f32; 2] = [0.04, 0.1];
/// Likewise for its speed, in leg lengths a second: a walk swings its feet low, but fast.
const EASED_SPEEDS: [f32; 2] = [0.8, 1.6];
/// The cosine of the steepest tilt, 60°.
const STEEPEST: f32 = 0.5;

/// The ground at one spot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ground {
    height: f32,
    normal: Vec3,
    velocity: Vec3,
}

impl Ground {
    /// Ground at y = `height` in the world, which faces along `normal`. That may have any length,
    /// and point up or down; a sole tilts to it by at most 60°.
    #[inline]
    pub fn new(height: f32, normal: Vec3) -> Self {
        Self { height, normal, velocity: Vec3::ZERO }
    }

    /// The same, moving at `velocity` (m/s, in the world), as a deck or a lift does. A locked foot
    /// rides along, and easing does not take the motion for a step.
    #[inline]
    #[must_use]
    pub fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    #[inline]
    pub(super) fn is_finite(&self) -> bool {
        // One number at a time: wider loads of what was just stored would stall.
        let parts = self.normal.to_array().into_iter().chain(self.velocity.to_array());
        parts.fold(self.height, |sum, part| sum + part * 0.0).is_finite()
    }

    /// With the normal at length 1 and no steeper than a sole tilts.
    #[inline]
    pub(super) fn tread(self) -> Tread {
        let mut normal = (self.normal * self.normal.y.signum()).normalize_or(Vec3::Y);
        if normal.y < STEEPEST {
            let side = normal.xz().normalize() * (1.0 - STEEPEST * STEEPEST).sqrt();
            normal = Vec3::new(side.x, STEEPEST, side.y);
        }
        Tread { height: self.height, normal, sag: 0.0 }
    }
}

/// The state of one foot of one character. Keep it from frame to frame, and start again from the
/// default after a teleport.
#[doc(alias("foot lock", "foot planting"))]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stance {
    weight: f32,
    /// Where the foot was last put, as x and z, and by how much that was off the clip's place.
    held: Option<[Vec2; 2]>,
    eased: Option<Eased>,
    /// Of the ground that it last had, in m/s.
    ground_velocity: Vec3,
    target: Vec3,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Eased {
    /// The ground as it last was: a point of it, and its normal.
    plane: [Vec3; 2],
    /// How far the foot's ground lags above that, and the normal that it has come to.
    lag: f32,
    normal: Vec3,
    /// How far the ground that the pelvis follows lags above it.
    pelvis_lag: f32,
}

/// The ground to use under one foot.
pub(super) struct Tread {
    pub height: f32,
    pub normal: Vec3,
    /// How much lower the pelvis takes it to be.
    pub sag: f32,
}

impl Default for Stance {
    fn default() -> Self {
        Self {
            weight: 1.0,
            held: None,
            eased: None,
            ground_velocity: Vec3::ZERO,
            target: Vec3::ZERO,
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

    pub(super) fn set_target(&mut self, target: Vec3) {
        self.target = target;
    }

    pub(crate) fn forget(&mut self) {
        self.held = None;
        self.eased = None;
    }

    /// Moves what it remembers along with its ground, by `seconds`.
    #[inline]
    pub(super) fn ride(&mut self, seconds: f32) {
        if let Some([spot, _]) = &mut self.held {
            *spot += self.ground_velocity.xz() * seconds;
        }
        if let Some(eased) = &mut self.eased {
            eased.plane[0] += self.ground_velocity * seconds;
        }
    }

    #[inline]
    pub(super) fn stand_on(&mut self, ground: &Ground) {
        self.ground_velocity = ground.velocity;
    }

    /// Where to put a foot that the clip has at `foot`, lifted by `lift` of its leg, if it may be
    /// held back by up to `most`.
    pub(super) fn hold(&mut self, foot: Vec3, lift: f32, most: f32) -> Vec3 {
        let [planted, free] = LIFTS;
        let slip = match self.held {
            Some([spot, _]) if lift <= planted => spot - foot.xz(),
            Some([_, slip]) => slip,
            None => Vec2::ZERO,
        };
        let grip = ((free - lift) / (free - planted)).clamp(0.0, 1.0);
        let most = most * grip * grip * (3.0 - 2.0 * grip);
        let slip =
            if most > 0.0 && slip.is_finite() { slip.clamp_length_max(most) } else { Vec2::ZERO };
        self.held = Some([foot.xz() + slip, slip]);
        foot + Vec3::new(slip.x, 0.0, slip.y)
    }

    /// The ground to use at `spot`, where `kept` of each sudden change is yet to come. A planted
    /// foot has all of it at once; the pelvis can still rise late, as knees bend. `pace` is how far
    /// a foot would have gone since the last time, at one leg length a second.
    pub(super) fn ease(
        &mut self,
        spot: Vec3,
        tread: Tread,
        [lift, pace]: [f32; 2],
        kept: f32,
    ) -> Tread {
        let Tread { height, normal, .. } = tread;
        let plane = [spot.with_y(height), normal];
        let mut eased = Eased { plane, lag: 0.0, normal, pelvis_lag: 0.0 };
        if let Some(last) = self.eased {
            let [point, was] = last.plane;
            let drop = point.y - was.xz().dot((spot - point).xz()) / was.y - height;
            let speed = (spot - point).xz().length() / pace;
            let free = share_of(lift, EASED_LIFTS).max(share_of(speed, EASED_SPEEDS));
            if (last.lag + last.pelvis_lag + drop).is_finite() {
                eased.lag = (last.lag + drop) * kept * free;
                eased.pelvis_lag = ((last.pelvis_lag + drop) * kept).min(eased.lag);
            }
            eased.normal = normal.lerp(last.normal, kept).normalize();
        }
        self.eased = Some(eased);
        Tread {
            height: height + eased.lag,
            normal: eased.normal,
            sag: eased.lag - eased.pelvis_lag,
        }
    }
}

/// From 0 at `low` to 1 at `high`. It is 1 for NaN, the speed of a foot when no time has passed.
fn share_of(value: f32, [low, high]: [f32; 2]) -> f32 {
    if value < high { ((value - low) / (high - low)).max(0.0) } else { 1.0 }
}
