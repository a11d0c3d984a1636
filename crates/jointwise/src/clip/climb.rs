//! Tells a climb from a change of posture, which both move the hips up or down.

use glam::DVec3;

use super::curves::Clip;
use super::figure::{Figure, position};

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

/// How much of `rise`, the net rise of `hips` over `clip`, takes the character to higher ground.
///
/// Hips climb only as far as the lowest joint under them does, so that falling, sitting down and
/// getting up stay in the pose.
pub(super) fn climb_on_legs(figure: &Figure<'_>, clip: &Clip, hips: usize, rise: f64) -> f64 {
    let at = |time| -> Vec<f64> {
        let pose = figure.pose(clip, time);
        pose[figure.subtree(hips)].iter().map(|&world| position(world).dot(figure.up)).collect()
    };
    let (leg, start, end) = (figure.leg(hips), at(0.0), at(clip.duration()));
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
    let ground_rise = ground_from(clip.duration() - flight) - ground_from(0.0);
    let is_level = ground_rise.abs() <= SAME_GROUND * leg;
    if is_level { 0.0 } else { lowest_rise.max(rise.min(0.0)).min(rise.max(0.0)) }
}

/// The same for hips with no joint under them, which stand at `height`. `postures` are the rising
/// heights at which the character's clips start.
///
/// Between the ground and that height, they change posture if they sink more than they travel, or
/// end at a height from which a clip goes on.
pub(super) fn legless_climb(ends: [DVec3; 2], up: DVec3, height: f64, postures: &[f64]) -> f64 {
    let [start, end] = ends.map(|end| end.dot(up));
    let (rise, slack) = (end - start, SAME_POSTURE * height);
    let is_posture = |level| (SAME_GROUND * height..=height + slack).contains(&level);
    let next = postures.get(postures.partition_point(|&level| level < end - slack));
    let goes_on = rise.abs() > slack
        && (end >= height - slack || next.is_some_and(|&level| level <= end + slack));
    let is_steep = (ends[1] - ends[0]).reject_from_normalized(up).length() < rise.abs();
    if is_posture(start) && is_posture(end) && (is_steep || goes_on) { 0.0 } else { rise }
}

fn lowest(heights: &[f64]) -> f64 {
    heights.iter().copied().fold(f64::INFINITY, f64::min)
}
