//! Tells a climb from a change of posture, which both move the hips up or down.

use super::course::{STILL, Take};
use super::figure::{Role, position};

// All are shares of the hips' height over the ground at rest.
/// Two poses are the same if no joint's height differs by more.
const SAME_POSE: f64 = 0.01;
/// The lowest joint may rise by this much on level ground: a back is thicker than a sole.
const SAME_GROUND: f64 = 0.1;
/// Hips that rise or drop by more have changed level, whatever the legs do.
const LEDGE: f64 = 0.5;
/// Hips whose heights differ by less are in the same posture.
const SAME_POSTURE: f64 = 0.05;

/// A run may start or end in the air. Within these seconds of either end, it touches the ground.
const LONGEST_FLIGHT: f32 = 0.5;
const FLIGHT_SAMPLES: u16 = 16;

/// How much of the net rise of the hips in `take` brings the character to higher ground. `postures`
/// are the rising heights at which the hips start in the character's clips.
pub(super) fn climb(take: &Take<'_>, role: Role, postures: &[f64]) -> f64 {
    let (size, hips) = (role.size(), &take.figure.joints[take.joint]);
    let leg = take.figure.leg(take.joint);
    let climb = match role {
        Role::Legless { height } if changes_posture(take, 0.0, height, postures) => 0.0,
        Role::Legless { .. } => take.rise(),
        // Legs that do not move tell nothing.
        _ if take.is_rigid() && changes_posture(take, hips.height - leg, leg, postures) => 0.0,
        _ => climb_on_legs(take),
    };
    // A loop on the spot that fails to close would float away.
    let least = if take.net().length() > STILL * size { STILL / 3.0 } else { SAME_POSTURE };
    if climb.abs() > least * size { climb } else { 0.0 }
}

/// Hips climb only as far as the lowest joint under them does, so that falling, sitting down and
/// getting up stay in the pose.
fn climb_on_legs(take: &Take<'_>) -> f64 {
    let (figure, clip, hips, rise) = (take.figure, take.clip, take.joint, take.rise());
    let at = |time| -> Vec<f64> {
        let pose = figure.pose(clip, time);
        pose[figure.subtree(hips)].iter().map(|&world| position(world).dot(figure.up)).collect()
    };
    let (leg, start, end) = (figure.leg(hips), at(take.start), at(clip.duration()));
    if start.iter().zip(&end).all(|(start, end)| (end - start - rise).abs() <= SAME_POSE * leg) {
        return rise;
    }
    let lowest_rise = lowest(&end) - lowest(&start);
    if lowest_rise.abs() <= SAME_GROUND * leg {
        return 0.0;
    }
    // Feet that dangle from a chair rise too, but not with the hips.
    if rise.abs() < LEDGE * leg && (lowest_rise - rise).abs() > rise.abs() / 2.0 {
        return 0.0;
    }
    let flight = LONGEST_FLIGHT.min(clip.duration() / 2.0);
    let ground_from = |time: f32| {
        let later = |sample| flight * f32::from(sample) / f32::from(FLIGHT_SAMPLES);
        let heights = (0..=FLIGHT_SAMPLES).map(|sample| lowest(&at(time + later(sample))));
        heights.fold(f64::INFINITY, f64::min)
    };
    let ground_rise = ground_from(clip.duration() - flight) - ground_from(take.start);
    let is_level = ground_rise.abs() <= SAME_GROUND * leg;
    if is_level { 0.0 } else { lowest_rise.max(rise.min(0.0)).min(rise.max(0.0)) }
}

/// Hips that stand `height` over `ground` change posture between the two if they sink more than they
/// travel, or end at a height from which a clip goes on.
fn changes_posture(take: &Take<'_>, ground: f64, height: f64, postures: &[f64]) -> bool {
    let start = take.positions[0].dot(take.figure.up);
    let (end, top) = (start + take.rise(), ground + height);
    let (rise, slack) = (take.rise().abs(), SAME_POSTURE * height);
    let is_posture = |level| (ground + SAME_GROUND * height..=top + slack).contains(&level);
    let next = postures.get(postures.partition_point(|&level| level < end - slack));
    let goes_on =
        rise > slack && (end >= top - slack || next.is_some_and(|&level| level <= end + slack));
    is_posture(start) && is_posture(end) && (take.net().length() < rise || goes_on)
}

fn lowest(heights: &[f64]) -> f64 {
    heights.iter().copied().fold(f64::INFINITY, f64::min)
}
