//! Default limits, read from the skeleton's form and not from its names.
//!
//! A run of parts without a branch is a limb if another run mirrors it. A limb's longest pair of
//! bones meets in a hinge, which bends further the way that it is bent at rest.

use std::f32::consts::PI;

use glam::{Quat, Vec3};

use super::{Part, Socket};
use crate::{Limit, math};

/// Swing and twist, in degrees.
type Range = (f32, f32);

const SPINE: Range = (25.0, 20.0);
const LOOSE_END: Range = (40.0, 35.0);
const COLLAR: Range = (15.0, 10.0);
const HIP: Range = (75.0, 40.0);
const SHOULDER: Range = (100.0, 60.0);
const ELBOW_OF_UNKNOWN_BEND: Range = (80.0, 20.0);
const WRIST: Range = (40.0, 20.0);

/// How far a knee or an elbow folds from straight, in degrees.
const FOLD: f32 = 140.0;

/// The sine of the least bend at rest that tells which way a hinge goes: about 1°.
const LEAST_BEND: f32 = 0.017;

/// A hinge does not tilt for less than this sine of half the angle, which is rounding.
const LEAST_TILT: f32 = 1e-5;

/// A limit for each part. `lines` run along each part's bone, in the world.
pub(super) fn defaults(parts: &[Part], lines: &[Vec3]) -> Vec<Limit> {
    let cone = |index: usize, (swing, twist): Range| Limit::Cone {
        axis: (parts[index].pose.rotation.conjugate() * lines[index]).normalize_or(Vec3::Y),
        swing: swing.to_radians(),
        twist: [-twist.to_radians(), twist.to_radians()],
    };
    let mut limits: Vec<_> = (0..parts.len()).map(|index| cone(index, SPINE)).collect();
    let runs = runs(parts);
    for run in &runs {
        let Some(twin) = runs.iter().find(|other| other != &run && mirrors(run, other, lines))
        else {
            let last = run[run.len() - 1];
            if !parts.iter().any(|part| part.socket.is_some_and(|socket| socket.parent == last)) {
                run.iter().for_each(|&index| limits[index] = cone(index, LOOSE_END));
            }
            continue;
        };
        let upper = upper_bone(run, lines);
        let across = parts[twin[upper]].pose.position - parts[run[upper]].pose.position;
        let across = across.normalize_or_zero();
        let hangs = lines[run[upper]].normalize_or_zero().dot(across).abs() < 0.35;
        for (place, &index) in run.iter().enumerate() {
            limits[index] = match place.checked_sub(upper) {
                None => cone(index, COLLAR),
                Some(0) => cone(index, if hangs { HIP } else { SHOULDER }),
                Some(1) => hinge(&run[upper..], parts, lines, hangs.then_some(across))
                    .unwrap_or(cone(index, ELBOW_OF_UNKNOWN_BEND)),
                Some(_) => cone(index, WRIST),
            };
        }
    }
    limits
}

/// The longest paths without a branch, each from the trunk outwards.
fn runs(parts: &[Part]) -> Vec<Vec<usize>> {
    let parent = |index: usize| parts[index].socket.map(|socket| socket.parent);
    let mut runs: Vec<Vec<usize>> = Vec::new();
    for index in 0..parts.len() {
        let is_only_child = (0..parts.len()).filter(|&i| parent(i) == parent(index)).count() == 1;
        match runs.iter_mut().find(|run| is_only_child && run.last().copied() == parent(index)) {
            Some(run) => run.push(index),
            None => runs.push(vec![index]),
        }
    }
    runs
}

fn mirrors(a: &[usize], b: &[usize], lines: &[Vec3]) -> bool {
    let alike = |(&a, &b): (&usize, &usize)| {
        (lines[a].length() - lines[b].length()).abs() <= 0.1 * lines[a].length()
    };
    a.len() > 1
        && b.len() > 1
        && a.len().abs_diff(b.len()) <= 1
        && a.iter().zip(b).take(2).all(alike)
}

/// The place in a limb of its thigh or upper arm: the first pair of bones that is nearly longest.
fn upper_bone(limb: &[usize], lines: &[Vec3]) -> usize {
    let pairs = || limb.windows(2).map(|pair| lines[pair[0]].length() * lines[pair[1]].length());
    let longest = pairs().fold(0.0, f32::max);
    pairs().position(|pair| pair >= 0.7 * longest).unwrap_or(0)
}

/// The hinge between the first two of `bones`. A limb that hangs bends about the body's `across`.
fn hinge(bones: &[usize], parts: &[Part], lines: &[Vec3], across: Option<Vec3>) -> Option<Limit> {
    let direction = |place: usize| bones.get(place).and_then(|&index| lines[index].try_normalize());
    let (upper, lower) = (direction(0)?, direction(1)?);
    let bend_axis = |from: Vec3, to: Vec3| {
        let sideways = |across: Vec3| from.cross(to).project_onto(across.reject_from(lower));
        let axis = across.map_or(from.cross(to), sideways);
        (axis.length() > LEAST_BEND).then(|| axis.normalize())
    };
    // A straight leg bends away from its foot.
    let axis = bend_axis(upper, lower).or_else(|| across.and(bend_axis(direction(2)?, lower)))?;
    let bent = upper.cross(lower).dot(axis).atan2(upper.dot(lower)).max(0.0);
    // Riggers line a bone up with its hinge, so a near axis of its own is the better guess.
    let axis = parts[bones[1]].pose.rotation.conjugate() * axis;
    let own = Vec3::AXES[axis.abs().max_position()] * axis.signum();
    let axis = if own.dot(axis) > 0.9 { own } else { axis };
    Some(Limit::Hinge { axis, min: -bent, max: (FOLD.to_radians() - bent).max(0.0) })
}

impl Socket {
    /// Lets a default limit admit the part's rotation in its parent's frame, so that the joint
    /// never fights the animation. A range widens; a hinge's axis tilts.
    pub(super) fn admit(&mut self, rotation: Quat) {
        if !self.yields {
            return;
        }
        let (swing, twist) = math::swing_twist(self.rest.conjugate() * rotation, self.limit.axis());
        let angle = math::log(twist).dot(self.limit.axis());
        match &mut self.limit {
            Limit::Hinge { min, max, .. } => {
                (*min, *max) = (min.min(angle), max.max(angle));
                if swing.xyz().length() > LEAST_TILT {
                    self.rest = (self.rest * swing).normalize();
                }
            }
            Limit::Cone { swing: widest, twist: [min, max], .. } => {
                *widest = widest.max(math::log(swing).length()).min(PI);
                (*min, *max) = (min.min(angle).max(-PI), max.max(angle).min(PI));
            }
        }
    }
}
