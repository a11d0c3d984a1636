//! The floor of a capture that states none, and may drift. All is in body space.

use std::collections::HashMap;

use glam::{IVec2, Vec3Swizzles};

use super::contacts::Leg;
use super::landmarks::Landmarks;
use super::limb::Points;
use super::signal::{lowest_within, quantile};

/// A foot bears the body if it gets no lower within so many seconds.
const WINDOW: f32 = 0.2;
/// In legs: the side of a patch of floor, the unevenness that is no drift, and the most that is.
const PATCH: f32 = 0.1;
const DRIFT: [f32; 2] = [0.06, 0.3];
/// How high the wrist of a hand on the floor is, and how far hands that bear the body are beyond
/// its feet or shoulders at least. In legs.
const WRIST_HEIGHT: f32 = 0.04;
const BEYOND: f32 = 0.3;

/// The floor's height under feet that are still at `feet`. In a handstand the hands show it, and
/// a body that hangs from them leaves it where the file has it.
pub(super) fn level(marks: &[Landmarks], feet: f32) -> f32 {
    let lowest = |height: fn(&Points) -> f32| {
        quantile(marks.iter().flat_map(|it| &it.arms).map(height), 0.05).unwrap_or(0.0)
    };
    match lowest(|arm| arm.end.y) - WRIST_HEIGHT {
        hands if hands < feet - BEYOND => hands,
        _ if lowest(|arm| arm.end.y - arm.top.y) > BEYOND => feet.min(0.0),
        _ => feet,
    }
}

/// The floor's height in each frame, if the feet often stand at two heights in one place. Stairs
/// have one height in each place, and so stay as they are.
pub(super) fn drift(times: &[f32], legs: &[[Leg; 2]], sole: [f32; 2]) -> Option<Vec<f32>> {
    let lower = |legs: &[Leg; 2]| legs[usize::from(legs[1].lift(sole) < legs[0].lift(sole))];
    let lifts = Vec::from_iter(legs.iter().map(|legs| lower(legs).lift(sole)));
    let bears = |&frame: &usize| {
        let points = lower(&legs[frame]).points;
        points.top.y - points.end.y > 0.75
            && lifts[frame] < lowest_within(times, &lifts, frame, WINDOW) + 0.01
    };
    let supports = Vec::from_iter((0..times.len()).filter(bears));
    let patch = |frame: usize| (lower(&legs[frame]).toe.xz() / PATCH).round().as_ivec2();
    let mut levels = HashMap::<IVec2, f32>::new();
    for &frame in &supports {
        let level = levels.entry(patch(frame)).or_insert(f32::MAX);
        *level = level.min(lifts[frame]);
    }
    let hovers = |&frame: &usize| {
        let around = (0..9).map(|it| patch(frame).saturating_add(IVec2::new(it % 3, it / 3) - 1));
        around.filter_map(|it| levels.get(&it)).any(|level| lifts[frame] - level > DRIFT[0])
    };
    let climbs = supports.iter().any(|&frame| lifts[frame] > DRIFT[1]);
    let steps = || supports.chunk_by(|before, after| before + 1 == *after);
    let hovering = steps().filter(|step| step.iter().any(hovers)).count();
    if climbs || hovering < 3.max(steps().count() / 8) {
        return None;
    }
    let height = |frame: usize| {
        let next = supports.partition_point(|&it| it < frame);
        let [from, to] =
            [next.saturating_sub(1), next.min(supports.len() - 1)].map(|it| supports[it]);
        let share = (times[frame] - times[from]) / (times[to] - times[from]).max(1e-6);
        (lifts[from] + (lifts[to] - lifts[from]) * share.clamp(0.0, 1.0)).min(lifts[frame])
    };
    Some((0..times.len()).map(height).collect())
}
