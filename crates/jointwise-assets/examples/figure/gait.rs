//! Walking and running. The feet follow planned paths, and the legs are solved to meet them.

use std::f32::consts::{PI, TAU};

use jointwise::glam::{Mat3, Quat, Vec3, vec3};

use crate::skeleton::{ANKLE_HEIGHT, BALL, HIP_WIDTH, LEG_BONE, SIDES, Side, Skeleton, turn};

/// Phases are shares of a cycle, which starts as the left heel strikes. Angles are degrees.
pub struct Gait {
    pub seconds: f32,
    /// Metres a second at which the ground passes under a planted foot.
    pub speed: f32,
    /// The phase at which the foot leaves the ground.
    pub stance: f32,
    /// How far ahead of the hips it lands.
    reach: f32,
    /// How far the toes are raised as it does.
    strike: f32,
    /// How much higher than it must a swinging foot goes.
    lift: f32,
    /// How far the hips sink on average, how far they bob, and the phase at which they are lowest.
    sink: [f32; 3],
    lean: f32,
    arm_swing: f32,
    elbow: f32,
}

pub const WALK: Gait = Gait {
    seconds: 1.0,
    speed: 1.2,
    stance: 0.6,
    reach: 0.29,
    strike: 16.0,
    lift: 0.025,
    sink: [0.019, 0.013, 0.02],
    lean: 2.0,
    arm_swing: 20.0,
    elbow: 24.0,
};

pub const JOG: Gait = Gait {
    seconds: 0.8,
    speed: 2.1,
    stance: 0.425,
    reach: 0.26,
    strike: 11.0,
    lift: 0.11,
    sink: [0.04, 0.024, 0.16],
    lean: 6.0,
    arm_swing: 28.0,
    elbow: 72.0,
};

pub const RUN: Gait = Gait {
    seconds: 0.7,
    speed: 3.0,
    stance: 1.0 / 3.0,
    reach: 0.25,
    strike: 8.0,
    lift: 0.2,
    sink: [0.05, 0.03, 0.15],
    lean: 9.0,
    arm_swing: 36.0,
    elbow: 85.0,
};

/// The back of the sole, from the ankle.
const HEEL: Vec3 = vec3(0.0, -ANKLE_HEIGHT, -0.06);
/// How far the heel is raised as the toes push off.
const PUSH: f32 = 48.0;

/// Where an ankle is, and how far its heel is raised (or, if negative, its toes).
#[derive(Clone, Copy)]
pub struct Foot {
    pub ankle: Vec3,
    pub pitch: f32,
    pub toe_bend: f32,
}

impl Gait {
    pub fn pose(&self, pose: &mut Skeleton, phase: f32) {
        let (sway, stride) = (TAU * phase).sin_cos();
        let [sink, bob, lowest] = self.sink;
        let hips = pose.basis("Hips");
        hips.location +=
            vec3(0.014 * sway, -sink - bob * (2.0 * TAU * (phase - lowest)).cos(), 0.0);
        hips.rotation = turn(0.5 * self.lean, -5.0 * stride, 2.0 * sway);
        pose.basis("Spine").rotation = turn(0.5 * self.lean, 4.0 * stride, -1.5 * sway);
        pose.basis("Chest").rotation = turn(0.0, 0.3 * self.arm_swing * stride, -sway);
        let ahead = turn(-0.6 * self.lean, (1.0 - 0.3 * self.arm_swing) * stride, 0.5 * sway);
        pose.basis("Neck").rotation = ahead;
        for (side, phase) in SIDES.into_iter().zip([phase, phase + 0.5]) {
            let mut foot = self.foot(phase.fract());
            foot.ankle.x = 0.9 * HIP_WIDTH * side.x;
            place_foot(pose, side, foot);
            let back = (TAU * (phase + 0.2 * (0.6 - self.stance))).cos();
            let swing = self.arm_swing * back + 0.15 * self.elbow;
            pose.basis(&side.joint("Arm")).rotation = turn(swing, -8.0 * side.x, 7.0 * side.x);
            let elbow = self.elbow - 9.0 * (TAU * (phase - 0.05)).cos();
            pose.basis(&side.joint("ForeArm")).rotation = turn(-elbow, 0.0, 0.0);
        }
    }

    fn foot(&self, phase: f32) -> Foot {
        if phase <= self.stance { self.planted(phase) } else { self.swinging(phase) }
    }

    /// The foot rolls about its heel, lies flat, and rolls about its ball. Neither pivot slips.
    fn planted(&self, phase: f32) -> Foot {
        let share = phase / self.stance;
        let landing = (1.0 - share / 0.2).max(0.0);
        let pushing = ((share - 0.55) / 0.45).max(0.0);
        let pitch = PUSH * pushing * pushing - self.strike * landing * landing;
        let flat = vec3(0.0, ANKLE_HEIGHT, self.reach - self.speed * self.seconds * phase);
        let pivot = if pitch < 0.0 { HEEL } else { BALL };
        let ankle = flat + pivot - turn(pitch, 0.0, 0.0) * pivot;
        Foot { ankle, pitch, toe_bend: pitch.max(0.0) }
    }

    /// A cubic that leaves as the planted foot did, and draws back a little before it lands.
    fn swinging(&self, phase: f32) -> Foot {
        const STEP: f32 = 0.01;
        let span = 1.0 - self.stance;
        let t = (phase - self.stance) / span;
        let state = |phase| {
            let foot = self.planted(phase);
            foot.ankle.extend(foot.pitch)
        };
        let (from, to) = (state(self.stance), state(0.0));
        let leaving = (from - state(self.stance - STEP)) * (0.6 * span / STEP);
        let arriving = (state(STEP) - to) * (0.5 * span / STEP);
        let blend = from.lerp(to, t * t * (3.0 - 2.0 * t))
            + (leaving * (1.0 - t) - arriving * t) * t * (1.0 - t);
        let lift = self.lift * (PI * t.powf(0.8)).sin().powi(2);
        let toe_bend = PUSH * (1.0 - 3.0 * t).max(0.0).powi(2);
        Foot { ankle: blend.truncate() + Vec3::Y * lift, pitch: blend.w, toe_bend }
    }
}

/// Turns a leg, whose knee bends about its own x alone, so that its ankle is at `foot`.
pub fn place_foot(pose: &mut Skeleton, side: Side, foot: Foot) {
    let to_hip = Vec3::from(pose.world(&side.joint("UpLeg")).translation) - foot.ankle;
    let half_bend = (to_hip.length() / (2.0 * LEG_BONE)).acos();
    assert!(half_bend.is_finite(), "the ankle at {} is out of reach", foot.ankle);
    let up = to_hip.normalize();
    let across = Vec3::X.reject_from(up).normalize();
    let line = Quat::from_mat3(&Mat3::from_cols(across, up, across.cross(up)));
    let thigh = line * Quat::from_rotation_x(-half_bend);
    let knee = Quat::from_rotation_x(2.0 * half_bend);
    let hips = pose.basis("Hips").rotation;
    pose.basis(&side.joint("UpLeg")).rotation = hips.inverse() * thigh;
    pose.basis(&side.joint("Leg")).rotation = knee;
    pose.basis(&side.joint("Foot")).rotation =
        (thigh * knee).inverse() * turn(foot.pitch, 0.0, 0.0);
    pose.basis(&side.joint("Toe")).rotation = turn(-foot.toe_bend, 0.0, 0.0);
}
