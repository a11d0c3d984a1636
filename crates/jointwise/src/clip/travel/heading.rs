//! A node's heading over a clip: the twist of a swing-twist decomposition about up, unwrapped.

use std::f64::consts::{PI, TAU};

use glam::{Affine3A, DQuat, DVec3};

use crate::math;

/// In radians. A body that leans further has no heading: it lies, falls or rolls.
const UPRIGHT: f64 = 65.0 * PI / 180.0;

pub(super) struct Headings {
    /// Radians about up at each time, from the rest pose. They go on past a whole turn.
    pub angles: Vec<f64>,
    /// Whether the first angle says where the body faces, as it does not for one that lies.
    pub starts_upright: bool,
    /// Whether it has no heading at some time. The angle is then bridged, or held to the end.
    pub tumbles: bool,
}

impl Headings {
    /// `worlds` are the node's matrices at `times`, and `rest` is that of its rest pose.
    pub(super) fn new(times: &[f32], worlds: &[Affine3A], rest: Affine3A, up: DVec3) -> Self {
        let rotations: Vec<DQuat> = worlds.iter().map(|&world| rotation(world)).collect();
        let (first, last, rest) = (rotations[0], rotations[rotations.len() - 1], rotation(rest));
        let starts_upright = twist(first, rest, up).is_some();
        // A crawl or a swim keeps the attitude that it starts in, and turns in that.
        let lies_throughout =
            !starts_upright && twist(last, rest, up).is_none() && twist(last, first, up).is_some();
        let upright = if lies_throughout { first } else { rest };

        let (mut angles, mut tumbles) = (vec![0.0; times.len()], false);
        let mut known = 0;
        for (index, &rotation) in rotations.iter().enumerate() {
            let before = angles[known];
            let Some(angle) = twist(rotation, upright, up) else {
                angles[index] = before;
                tumbles = true;
                continue;
            };
            let change = wrapped(angle - before);
            for between in known + 1..index {
                let share = (times[between] - times[known]) / (times[index] - times[known]);
                angles[between] += change * f64::from(share);
            }
            angles[index] = before + change;
            known = index;
        }
        Self { angles, starts_upright, tumbles }
    }
}

pub(super) fn rotation(world: Affine3A) -> DQuat {
    math::decompose(world).transform.rotation.as_dquat().normalize()
}

/// The radians about `up` from `upright` to `rotation`, unless that leans too far.
pub(super) fn twist(rotation: DQuat, upright: DQuat, up: DVec3) -> Option<f64> {
    let change = rotation * upright.conjugate();
    let (sine, cosine) = (change.xyz().dot(up), change.w);
    (sine.hypot(cosine) >= (UPRIGHT / 2.0).cos()).then(|| wrapped(2.0 * sine.atan2(cosine)))
}

/// The same angle, within half a turn of 0.
pub(super) fn wrapped(angle: f64) -> f64 {
    angle - TAU * (angle / TAU).round()
}
