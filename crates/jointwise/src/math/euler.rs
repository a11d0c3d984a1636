//! Euler angles in the six orders, to and from quaternions.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::fmt;

use glam::{DQuat, DVec3};

/// The order in which Euler angles act, about the parent's fixed axes, as in Blender and FBX.
///
/// `XYZ` turns about x first and z last, so its matrix is `Rz · Ry · Rx`. Turns about the node's own
/// moving axes read backwards: intrinsic XYZ is `ZYX` here.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum EulerOrder {
    /// About x, then y, then z.
    #[default]
    XYZ,
    /// About x, then z, then y.
    XZY,
    /// About y, then x, then z.
    YXZ,
    /// About y, then z, then x.
    YZX,
    /// About z, then x, then y.
    ZXY,
    /// About z, then y, then x.
    ZYX,
}

/// So near to gimbal lock, rounding in an `f32` quaternion decides how the outer angles share.
const LOCKED: f64 = 3e-7;

impl EulerOrder {
    /// All six orders.
    pub const ALL: [Self; 6] = [Self::XYZ, Self::XZY, Self::YXZ, Self::YZX, Self::ZXY, Self::ZYX];

    /// The axes in the order that they act, with x as 0, y as 1 and z as 2.
    pub const fn axes(self) -> [usize; 3] {
        match self {
            Self::XYZ => [0, 1, 2],
            Self::XZY => [0, 2, 1],
            Self::YXZ => [1, 0, 2],
            Self::YZX => [1, 2, 0],
            Self::ZXY => [2, 0, 1],
            Self::ZYX => [2, 1, 0],
        }
    }

    /// The three capital letters, such as `XYZ`.
    pub const fn name(self) -> &'static str {
        ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"][self as usize]
    }

    /// 1 where the axes follow the cycle x, y, z, and -1 where they run against it.
    fn parity(self) -> f64 {
        if matches!(self, Self::XYZ | Self::YZX | Self::ZXY) { 1.0 } else { -1.0 }
    }

    pub(super) fn compose(self, angles: DVec3) -> DQuat {
        let [first, second, third] =
            self.axes().map(|axis| DQuat::from_axis_angle(DVec3::AXES[axis], angles[axis]));
        third * second * first
    }

    /// The angles of a unit quaternion: the middle one within ±π/2, the others within ±π.
    pub(super) fn angles(self, quat: DQuat) -> DVec3 {
        let Halves { sum, difference, middle } = self.halves(quat);
        // At gimbal lock, the first angle is zero.
        let (sum, difference) = (sum.or(difference), difference.or(sum));
        let angles = self.join(sum.unwrap_or(0.0), difference.unwrap_or(0.0), middle);
        unwind(angles, DVec3::ZERO)
    }

    /// Of all the angles that make a unit quaternion, those nearest to `previous`.
    pub(super) fn angles_near(self, quat: DQuat, previous: DVec3) -> DVec3 {
        let [first, second, third] = self.axes();
        let Halves { sum, difference, middle } = self.halves(quat);
        let (old_first, old_third) = (previous[first], previous[third] * self.parity());
        let (old_sum, old_difference) = (old_third + old_first, old_third - old_first);
        let keep =
            |half: Option<f64>, old: f64| half.map_or(old, |half| near(2.0 * half, old)) / 2.0;
        if sum.is_none() || difference.is_none() {
            let middle = near(middle, previous[second]);
            return self.join(keep(sum, old_sum), keep(difference, old_difference), middle);
        }
        let direct = self.join(sum.unwrap_or(0.0), difference.unwrap_or(0.0), middle);
        let mut over_the_pole = direct + PI;
        over_the_pole[second] = PI - middle;
        let [direct, other] = [direct, over_the_pole].map(|angles| unwind(angles, previous));
        if other.distance(previous) < direct.distance(previous) { other } else { direct }
    }

    /// Sums and differences of the components are the sines and cosines of half the sum and half
    /// the difference of the outer angles (Bernardes and Viollet, 2022). No arcsine is needed, so
    /// nothing is lost near gimbal lock.
    fn halves(self, quat: DQuat) -> Halves {
        let [first, second, third] = self.axes().map(|axis| quat.xyz()[axis]);
        let third = third * self.parity();
        let polar = |sin: f64, cos: f64| {
            let length = (sin * sin + cos * cos).sqrt();
            (length, (length > LOCKED).then(|| sin.atan2(cos)))
        };
        let (sum_length, sum) = polar(third + first, quat.w - second);
        let (difference_length, difference) = polar(third - first, quat.w + second);
        let middle = match (sum, difference) {
            (None, _) => FRAC_PI_2,
            (_, None) => -FRAC_PI_2,
            _ => 2.0 * difference_length.atan2(sum_length) - FRAC_PI_2,
        };
        Halves { sum, difference, middle }
    }

    fn join(self, half_sum: f64, half_difference: f64, middle: f64) -> DVec3 {
        let [first, second, third] = self.axes();
        let mut angles = DVec3::ZERO;
        angles[first] = half_sum - half_difference;
        angles[second] = middle;
        angles[third] = (half_sum + half_difference) * self.parity();
        angles
    }
}

/// Half the sum and half the difference of the outer angles. Gimbal lock leaves one of them free.
struct Halves {
    sum: Option<f64>,
    difference: Option<f64>,
    middle: f64,
}

/// `angle`, give or take whole turns, within half a turn of `previous`.
pub(super) fn near(angle: f64, previous: f64) -> f64 {
    angle + TAU * ((previous - angle) / TAU).round_ties_even()
}

fn unwind(angles: DVec3, previous: DVec3) -> DVec3 {
    DVec3::from_array([0, 1, 2].map(|axis| near(angles[axis], previous[axis])))
}

impl fmt::Display for EulerOrder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
