//! Kinematic targets, and the path through a caller's poses: Newton's divided differences, with a
//! minmod limiter (Roe 1986) where the path is extrapolated.
//!
//! A caller gives a pose for the drawing clock, and the last step of a call ends later than that.
//! So a body that is moved in every frame has to be led by up to a step. The limiter leads it only
//! by motion that has lasted, so that a jump or a sudden start does not overshoot.

use glam::{Quat, Vec3};

use crate::physics::Pose;

/// Enough for three accelerations: a change of speed between two poses shows in two of them.
pub(crate) const MOST_SAMPLES: usize = 5;

/// Where a kinematic body has been sent. Poses are of its principal frame.
#[derive(Debug, Clone, Copy)]
pub(crate) struct KinematicTarget {
    pub body: u32,
    pub goal: Pose,
    pub approach: Approach,
    /// Whether the goal was set since the clock last moved.
    pub is_new: bool,
    /// The goal when the clock last moved, if that was by a frame.
    pub drawn: Option<Pose>,
    pub path: Path,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Approach {
    /// Straight to the goal, by the end of the next call that takes a step.
    Once,
    /// Along the path, for as long as each call has a new goal.
    Following,
    /// It keeps its velocity until the next step, which stops it or undoes its lead.
    Arrived,
}

/// The last goals with their clocks, newest first.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Path {
    samples: [(f64, Pose); MOST_SAMPLES],
    len: usize,
}

/// A linear part and an angular one, in the world's axes: a displacement, or a rate of one.
pub(crate) type Twist = [Vec3; 2];

impl Path {
    pub(crate) fn samples(&self) -> &[(f64, Pose)] {
        &self.samples[..self.len]
    }

    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds a sample. It takes the last one's place if that is under `least_gap` seconds old and
    /// can be spared, as rounding would swamp a rate over so short a time.
    pub(crate) fn push(&mut self, clock: f64, pose: Pose, least_gap: f64) {
        let gap = self.samples().first().map_or(f64::MAX, |last| clock - last.0);
        if gap >= least_gap || (self.len < 3 && gap > 0.0) {
            self.samples.copy_within(..MOST_SAMPLES - 1, 1);
            self.len = MOST_SAMPLES.min(self.len + 1);
        }
        self.samples[0] = (clock, pose);
    }

    /// The curve round the newest sample, which there must be. Before the oldest it was at rest.
    pub(crate) fn curve(&self) -> Curve {
        let (mut gaps, mut rates) = ([1.0; MOST_SAMPLES - 1], [[Vec3::ZERO; 2]; MOST_SAMPLES - 1]);
        for (index, pair) in self.samples().windows(2).enumerate() {
            gaps[index] = ((pair[0].0 - pair[1].0) as f32).max(1e-9);
            rates[index] = displacement(pair[1].1, pair[0].1).map(|part| part / gaps[index]);
        }
        let apart = |index: usize| (gaps[index] + gaps[index + 1]) / 2.0;
        let acceleration = [0, 1].map(|part| {
            let [a, b, c] = [0, 1, 2].map(|i| (rates[i][part] - rates[i + 1][part]) / apart(i));
            if self.len < MOST_SAMPLES { Vec3::ZERO } else { minmod(a, minmod(b, c)) }
        });
        let expected = |part: usize| rates[1][part] + acceleration[part] * apart(0);
        Curve {
            newest: self.samples[0],
            gap: gaps[0],
            rates: [rates[0], rates[1]],
            lasting_rate: [0, 1].map(|part| minmod(rates[0][part], expected(part))),
            acceleration,
        }
    }
}

/// A parabola through the two newest samples.
pub(crate) struct Curve {
    newest: (f64, Pose),
    /// The seconds between them.
    gap: f32,
    /// The mean velocity between them, and that over the gap before.
    pub rates: [Twist; 2],
    lasting_rate: Twist,
    pub acceleration: Twist,
}

impl Curve {
    pub(crate) fn at(&self, time: f64) -> Pose {
        let ahead = (time - self.newest.0) as f32;
        // That is only the rounding of a clock that keeps pace with the steps.
        if ahead.abs() <= 2e-6 * self.gap {
            return self.newest.1;
        }
        let rate = if ahead > 0.0 { self.lasting_rate } else { self.rates[0] };
        let mean = |part: usize| rate[part] + self.acceleration[part] * ((ahead + self.gap) / 2.0);
        displaced(self.newest.1, [0, 1].map(|part| mean(part) * ahead))
    }
}

/// The shift, and the shorter turn, from one pose to another.
pub(crate) fn displacement(from: Pose, to: Pose) -> Twist {
    let turn = to.rotation.as_dquat() * from.rotation.as_dquat().conjugate();
    let sin = turn.xyz().length();
    // What rounding leaves of no turn must not keep the bodies that rest on this one awake.
    let is_turned = sin >= 4.0 * f64::from(f32::EPSILON);
    let scale = if is_turned { 2.0 * sin.atan2(turn.w.abs()) / sin } else { 0.0 };
    [to.position - from.position, (turn.xyz() * scale.copysign(turn.w)).as_vec3()]
}

pub(crate) fn displaced(pose: Pose, [shift, turn]: Twist) -> Pose {
    let rotation = match turn {
        Vec3::ZERO => pose.rotation,
        _ => (Quat::from_scaled_axis(turn) * pose.rotation).normalize(),
    };
    Pose::new(pose.position + shift, rotation)
}

/// The point from `first` to `second` that is nearest to zero.
pub(crate) fn minmod(first: Vec3, second: Vec3) -> Vec3 {
    let (from, line) = (first.as_dvec3(), (second - first).as_dvec3());
    let along = -from.dot(line) / line.length_squared().max(f64::MIN_POSITIVE);
    if along >= 1.0 { second } else { (from + line * along.max(0.0)).as_vec3() }
}
