//! The ground under one foot, and what that foot remembers from frame to frame.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// A foot is planted while lifted by less than the first share of its leg, and free past the second.
const LIFTS: [f32; 2] = [0.02, 0.08];
/// The cosine of the steepest tilt, 60°.
const STEEPEST: f32 = 0.5;

/// The ground at one spot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ground {
    height: f32,
    normal: Vec3,
}

impl Ground {
    /// Ground at y = `height` in the world, which faces along `normal`. That may have any length,
    /// and point up or down; a sole tilts to it by at most 60°.
    #[inline]
    pub fn new(height: f32, normal: Vec3) -> Self {
        Self { height, normal }
    }

    pub(super) fn is_finite(&self) -> bool {
        self.height.is_finite() && self.normal.is_finite()
    }

    /// The height, and the normal at length 1 and no steeper than a sole tilts.
    #[inline]
    pub(super) fn plane(self) -> (f32, Vec3) {
        let normal = (self.normal * self.normal.y.signum()).normalize_or(Vec3::Y);
        if normal.y >= STEEPEST {
            return (self.height, normal);
        }
        let side = normal.xz().normalize() * (1.0 - STEEPEST * STEEPEST).sqrt();
        (self.height, Vec3::new(side.x, STEEPEST, side.y))
    }
}

/// The state of one foot of one character. Keep it from frame to frame, and start again from the
/// default after a teleport.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stance {
    weight: f32,
    /// Where the foot was last put, as x and z, and by how much that was off the clip's place.
    held: Option<[Vec2; 2]>,
    eased: Option<Eased>,
    target: Vec3,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Eased {
    /// The ground as it last was: a point of it, and its normal.
    plane: [Vec3; 2],
    /// How far the foot's ground lags above that, and the normal that it has come to.
    lag: f32,
    normal: Vec3,
}

impl Default for Stance {
    fn default() -> Self {
        Self { weight: 1.0, held: None, eased: None, target: Vec3::ZERO }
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

    pub(super) fn forget(&mut self) {
        (self.held, self.eased) = (None, None);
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

    /// The ground to use at `spot`, where `kept` of each sudden change is yet to come.
    pub(super) fn ease(
        &mut self,
        spot: Vec3,
        (height, normal): (f32, Vec3),
        kept: f32,
    ) -> (f32, Vec3) {
        let mut eased = Eased { plane: [spot.with_y(height), normal], lag: 0.0, normal };
        if let Some(Eased { plane: [point, was], lag, normal: tilted }) = self.eased {
            let expected = point.y - was.xz().dot((spot - point).xz()) / was.y;
            eased.lag =
                Some((lag + expected - height) * kept).filter(|lag| lag.is_finite()).unwrap_or(0.0);
            eased.normal = normal.lerp(tilted, kept).normalize();
        }
        self.eased = Some(eased);
        (height + eased.lag, eased.normal)
    }
}
