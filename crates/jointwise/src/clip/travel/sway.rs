//! Tells sway from travel by running medians (Tukey 1977), which remove what goes to and fro within
//! their window, and leave ramps, steps and rests exactly as they are.

use crate::clip::keys::KeySpan;
use crate::clip::track::Interpolation;

/// In seconds: a slow walk's stride.
pub(super) const WINDOW: f64 = 1.2;
/// Samples a second.
const RATE: f64 = 60.0;
/// Each median leaves a third of a swing whose period is not its window.
const PASSES: usize = 3;

/// The part of a path's `values` that only goes to and fro, at each of `times`, which rise from 0.
/// Past an end at which it `moves`, the path goes on at its mean pace there.
pub(super) fn sway(times: &[f32], values: &[f64], moves: [bool; 2]) -> Vec<f64> {
    remainder(times, values, |even, reach| {
        // A median of the pace finds steady travel, round corners and through starts and stops.
        let paces: Vec<f64> = even.array_windows().map(|[from, to]| to - from).collect();
        let mut travelled = 0.0;
        let mut rest = vec![even[0]];
        for (value, pace) in even[1..].iter().zip(smooth(&paces, reach, moves)) {
            travelled += pace;
            rest.push(value - travelled);
        }
        // One of what is left finds lunges, which are too short for the first.
        roughness(&rest, reach, [false; 2])
    })
}

/// The same for a heading, which mostly holds. An end at which it `swings` may lie anywhere in a swing.
pub(super) fn yaw(times: &[f32], angles: &[f64], swings: [bool; 2]) -> Vec<f64> {
    remainder(times, angles, |even, reach| roughness(even, reach, swings))
}

/// Runs `filter` on `values` at even times, with the number of them in half a window.
fn remainder(
    times: &[f32],
    values: &[f64],
    filter: impl Fn(&[f64], usize) -> Vec<f64>,
) -> Vec<f64> {
    let duration = f64::from(times[times.len() - 1]);
    let steps = ((duration * RATE).ceil() as usize).min(4 * times.len());
    if steps < 2 {
        return vec![0.0; times.len()];
    }
    let grid: Vec<f64> = (0..=steps).map(|step| duration * step as f64 / steps as f64).collect();
    let reach = (WINDOW / 2.0 * steps as f64 / duration).round() as usize;
    let even: Vec<f64> = grid.iter().map(|&time| interpolate(times, values, time)).collect();
    let filtered = filter(&even, reach);
    times.iter().map(|&time| interpolate(&grid, &filtered, time.into())).collect()
}

fn interpolate<T: Copy + Into<f64>>(times: &[T], values: &[f64], time: f64) -> f64 {
    KeySpan::find(times, time).interpolate(Interpolation::Linear, |key| values[key])
}

/// What smoothing takes out of `values`.
fn roughness(values: &[f64], reach: usize, mirrored: [bool; 2]) -> Vec<f64> {
    values.iter().zip(smooth(values, reach, mirrored)).map(|(raw, smooth)| raw - smooth).collect()
}

fn smooth(values: &[f64], reach: usize, mirrored: [bool; 2]) -> Vec<f64> {
    (0..PASSES).fold(values.to_vec(), |values, _| running_median(&values, reach, mirrored))
}

/// Past an end, `values` are `mirrored`, or else the last one is repeated.
fn running_median(values: &[f64], reach: usize, mirrored: [bool; 2]) -> Vec<f64> {
    let (last, reach) = (values.len() as isize - 1, reach.min(values.len() - 1) as isize);
    let at = |index: isize| match index {
        ..0 if mirrored[0] => values[-index as usize],
        _ if index > last && mirrored[1] => values[(2 * last - index).max(0) as usize],
        _ => values[index.clamp(0, last) as usize],
    };
    let mut window: Vec<f64> = (-reach..=reach).map(at).collect();
    window.sort_by(f64::total_cmp);
    let place =
        |window: &[f64], value: f64| window.partition_point(|it| it.total_cmp(&value).is_lt());
    let mut medians = Vec::with_capacity(values.len());
    for index in 0..=last {
        medians.push(window[reach as usize]);
        let (leaving, entering) = (at(index - reach), at(index + reach + 1));
        window.remove(place(&window, leaving));
        window.insert(place(&window, entering), entering);
    }
    medians
}
