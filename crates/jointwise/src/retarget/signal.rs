//! Filters over the frames of a clip, whose times need not be even.

use glam::{DVec3, Vec3};

/// The velocity of `path` at each step between two frames, over about a fifteenth of a second, so
/// that the noise of a capture does not count.
pub(super) fn velocities(times: &[f32], path: &[Vec3]) -> Vec<Vec3> {
    const HALF_WINDOW: f32 = 1.0 / 31.0;
    let (mut from, mut to) = (0, 0);
    let at_step = |step: usize| {
        let middle = times[step].midpoint(times[step + 1]);
        while from < step && times[from] < middle - HALF_WINDOW {
            from += 1;
        }
        to = to.max(step + 1);
        while times.get(to + 1).is_some_and(|&time| time <= middle + HALF_WINDOW) {
            to += 1;
        }
        (path[to] - path[from]) / (times[to] - times[from]).max(1e-6)
    };
    (0..times.len() - 1).map(at_step).collect()
}

/// Raises `values` so that each peak is reached and left gently, over about `seconds`. The ends of
/// a loop stay equal.
pub(super) fn envelope(times: &[f32], values: &mut [f32], seconds: f32, is_loop: bool) {
    let (peaks, last) = (values.to_vec(), values.len() - 1);
    let stride = |from: usize, to: usize| (times[to] - times[from]).abs();
    for (frame, &peak) in peaks.iter().enumerate().filter(|(_, peak)| **peak > 0.0) {
        let mut raise = |other: usize, gap: f32| {
            values[other] = values[other].max(peak * super::geometry::falloff(0.0, seconds, gap));
            gap < seconds
        };
        let span = stride(0, last);
        (frame + 1..=last).take(MOST_NEIGHBOURS).all(|it| raise(it, stride(frame, it)));
        (0..frame).rev().take(MOST_NEIGHBOURS).all(|it| raise(it, stride(frame, it)));
        if is_loop {
            (0..frame).take(MOST_NEIGHBOURS).all(|it| raise(it, span - stride(frame, it)));
            (frame + 1..=last)
                .rev()
                .take(MOST_NEIGHBOURS)
                .all(|it| raise(it, span - stride(frame, it)));
        }
    }
}

/// The least of `values` within `seconds` of `frame`.
pub(super) fn lowest_within(times: &[f32], values: &[f32], frame: usize, seconds: f32) -> f32 {
    let is_near = |&other: &usize| (times[other] - times[frame]).abs() <= seconds;
    let after = (frame..times.len()).take(MOST_NEIGHBOURS).take_while(is_near);
    let before = (0..frame).rev().take(MOST_NEIGHBOURS).take_while(is_near);
    after.chain(before).map(|other| values[other]).fold(f32::MAX, f32::min)
}

/// Keeps the work linear where keys are very dense.
const MOST_NEIGHBOURS: usize = 256;

/// What one step of a path should be, and how much that matters.
#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    pub change: DVec3,
    pub weight: f64,
}

/// The path that stays near zero and makes `steps`, by least squares, solved by the Thomas
/// algorithm. A step of weight 1 is forgotten after about `seconds`. A loop's ends are equal.
pub(super) fn integrate(times: &[f32], steps: &[Step], seconds: f64, is_loop: bool) -> Vec<DVec3> {
    let gap = |step: usize| f64::from(times[step + 1] - times[step]).max(1e-5);
    let solve = |ends: Option<DVec3>| {
        let (mut diagonal, mut right) = (vec![1e-9; times.len()], vec![DVec3::ZERO; times.len()]);
        let stiffness = |step: usize| steps[step].weight / gap(step);
        for (index, step) in steps.iter().enumerate() {
            for (frame, sign) in [(index, -1.0), (index + 1, 1.0)] {
                diagonal[frame] += stiffness(index) + gap(index) / (2.0 * seconds * seconds);
                right[frame] += step.change * (sign * stiffness(index));
            }
        }
        for (frame, end) in [0, steps.len()].into_iter().filter_map(|it| Some((it, ends?))) {
            let pin = 1e9 * diagonal[frame];
            diagonal[frame] += pin;
            right[frame] += end * pin;
        }
        for step in 0..steps.len() {
            let factor = stiffness(step) / diagonal[step];
            diagonal[step + 1] -= factor * stiffness(step);
            right[step + 1] = right[step + 1] + right[step] * factor;
        }
        right[steps.len()] /= diagonal[steps.len()];
        for step in (0..steps.len()).rev() {
            right[step] = (right[step] + right[step + 1] * stiffness(step)) / diagonal[step];
        }
        right
    };
    let free = solve(None);
    if !is_loop || steps.is_empty() {
        return free;
    }
    // The end at which the foot is planted has the say.
    let (first, last) = (steps[0].weight, steps[steps.len() - 1].weight);
    solve(Some(free[0].lerp(free[steps.len()], last / (first + last))))
}

/// `path`, without what changes within about `seconds`, and with no lag.
pub(super) fn smooth(times: &[f32], path: &[Vec3], seconds: f64, is_loop: bool) -> Vec<Vec3> {
    let undo = |&[from, to]: &[Vec3; 2]| Step { change: (from - to).as_dvec3(), weight: 1.0 };
    let steps = Vec::from_iter(path.array_windows().map(undo));
    let offsets = integrate(times, &steps, seconds, is_loop);
    path.iter().zip(offsets).map(|(point, offset)| point + offset.as_vec3()).collect()
}

/// The value that `share` of `values` lie under. `None` if there are none.
pub(super) fn quantile(values: impl Iterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values = Vec::from_iter(values);
    let index = (values.len().checked_sub(1)? as f32 * share) as usize;
    Some(*values.select_nth_unstable_by(index, f32::total_cmp).1)
}
