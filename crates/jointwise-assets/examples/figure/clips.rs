//! The clips. Each is a pose for every phase from 0 to 1, and ends as it starts.

use std::f32::consts::TAU;

use jointwise::glam::{Quat, vec3};

use crate::gait::{Foot, Gait, JOG, RUN, WALK, place_foot};
use crate::skeleton::{ANKLE_HEIGHT, ELBOW_BEND, HIP_WIDTH, SIDES, Skeleton, turn};

pub struct Loop {
    pub name: &'static str,
    pub seconds: f32,
    /// The number of intervals between keys.
    pub steps: usize,
    pub pose: fn(&mut Skeleton, f32),
}

pub const LOOPS: [Loop; 8] = [
    Loop { name: "Idle", seconds: 4.0, steps: 16, pose: idle },
    Loop { name: "Walk", seconds: WALK.seconds, steps: 40, pose: |pose, at| WALK.pose(pose, at) },
    Loop { name: "Run", seconds: RUN.seconds, steps: 42, pose: |pose, at| RUN.pose(pose, at) },
    Loop { name: "Wave", seconds: 2.0, steps: 36, pose: wave },
    Loop {
        name: "WalkAhead",
        seconds: WALK.seconds,
        steps: 40,
        pose: |pose, at| ahead(&WALK, pose, at),
    },
    Loop {
        name: "RunAhead",
        seconds: RUN.seconds,
        steps: 42,
        pose: |pose, at| ahead(&RUN, pose, at),
    },
    Loop { name: "Punch", seconds: 0.8, steps: 32, pose: punch },
    Loop {
        name: "JogAhead",
        seconds: JOG.seconds,
        steps: 40,
        pose: |pose, at| ahead(&JOG, pose, at),
    },
];

/// The gait, going over the ground.
fn ahead(gait: &Gait, pose: &mut Skeleton, phase: f32) {
    gait.pose(pose, phase);
    pose.basis("Hips").location.z += gait.speed * gait.seconds * phase;
}

/// Shifts its weight from foot to foot, and breathes.
fn idle(pose: &mut Skeleton, phase: f32) {
    let (sway, breath) = ((TAU * phase).sin(), (2.0 * TAU * phase).sin());
    let hips = pose.basis("Hips");
    hips.location += vec3(0.016 * sway, -0.005, 0.0);
    hips.rotation = turn(0.0, 1.5 * sway, 1.2 * sway);
    pose.basis("Spine").rotation = turn(0.5 * breath, 0.0, -1.2 * sway);
    pose.basis("Chest").rotation = turn(-1.2 * breath, -sway, -0.8 * sway);
    pose.basis("Head").rotation = turn(0.7 * breath, 4.0 * sway, 0.8 * sway);
    for side in SIDES {
        pose.basis(&side.joint("Shoulder")).rotation = turn(0.0, 0.0, 0.8 * breath * side.x);
        pose.basis(&side.joint("Arm")).rotation = turn(2.0 + breath, 0.0, 7.0 * side.x + sway);
        pose.basis(&side.joint("ForeArm")).rotation = turn(-ELBOW_BEND - 2.0 - breath, 0.0, 0.0);
        let ankle = vec3(HIP_WIDTH * side.x, ANKLE_HEIGHT, 0.0);
        place_foot(pose, side, Foot { ankle, pitch: 0.0, toe_bend: 0.0 });
    }
}

/// The right hand stays up throughout, so that a fade raises it.
fn wave(pose: &mut Skeleton, phase: f32) {
    idle(pose, 0.12 + 0.03 * (TAU * phase).sin());
    let beat = |lag: f32| (3.0 * TAU * phase - lag).sin();
    pose.basis("Head").rotation = turn(-2.0, -4.0, 4.0);
    pose.basis("RightShoulder").rotation = turn(0.0, 0.0, -8.0);
    let palm_forward = Quat::from_rotation_y(-1.35);
    pose.basis("RightArm").rotation = turn(0.0, 20.0, -66.0 - 3.0 * beat(-0.5)) * palm_forward;
    pose.basis("RightForeArm").rotation = turn(-92.0 - 20.0 * beat(0.0), 0.0, 0.0);
    pose.basis("RightHand").rotation = turn(-14.0 * beat(0.8), 0.0, 0.0);
}

/// From standing: the fists come up, the trunk winds back, and the right one lands at phase 0.45.
fn punch(pose: &mut Skeleton, phase: f32) {
    let ease = |from: f32, to: f32| {
        let share = ((phase - from) / (to - from)).clamp(0.0, 1.0);
        share * share * (3.0 - 2.0 * share)
    };
    let guard = ease(0.0, 0.25) - ease(0.7, 1.0);
    let wind = ease(0.0, 0.25) - ease(0.25, 0.4);
    // The trunk leads the arm.
    let twist = ease(0.22, 0.42) - ease(0.52, 0.85);
    let reach = ease(0.28, 0.45) - ease(0.52, 0.75);
    let yaw = 42.0 * twist - 22.0 * wind;
    let hips = pose.basis("Hips");
    hips.location += vec3(0.0, -0.005 - 0.06 * guard, 0.06 * twist - 0.03 * wind);
    hips.rotation = turn(5.0 * guard, 0.3 * yaw, 0.0);
    pose.basis("Spine").rotation = turn(6.0 * twist, 0.3 * yaw, 0.0);
    pose.basis("Chest").rotation = turn(3.0 * guard, 0.4 * yaw, 0.0);
    pose.basis("Neck").rotation = turn(-4.0 * guard - 3.0 * twist, -0.5 * yaw, 0.0);
    pose.basis("Head").rotation = turn(0.0, -0.45 * yaw, 0.0);
    for (side, reach) in SIDES.into_iter().zip([0.0, reach]) {
        let hanging = turn(2.0, 0.0, 7.0 * side.x);
        let raised = turn(-28.0, -18.0 * side.x, 10.0 * side.x);
        let thrown = turn(-100.0, -34.0, 0.0) * Quat::from_rotation_y(1.2);
        pose.basis(&side.joint("Arm")).rotation = hanging.slerp(raised, guard).slerp(thrown, reach);
        let elbow = ELBOW_BEND + 2.0 + 108.0 * guard - 117.0 * reach;
        pose.basis(&side.joint("ForeArm")).rotation = turn(-elbow, 0.0, 0.0);
        let ankle = vec3(HIP_WIDTH * side.x, ANKLE_HEIGHT, 0.0);
        place_foot(pose, side, Foot { ankle, pitch: 0.0, toe_bend: 0.0 });
    }
}
