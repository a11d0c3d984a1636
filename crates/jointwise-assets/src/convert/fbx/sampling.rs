//! Choosing the times at which straight lines and shorter arcs follow a curve.

use jointwise::Transform;
use jointwise::glam::Vec3;

use super::curves::Grid;
use crate::{Error, ErrorKind, Result, limits};

/// No interval is split below this, in seconds.
const FINEST: f64 = 1.0 / 2000.0;

/// How far the keys may stray: in radians, or relative to the track's size.
pub(super) const TOLERANCE: f32 = 1e-4;

/// Where in an interval the error is measured. No number of whole turns hides from all three.
const PROBES: [f64; 3] = [0.5, 0.211_324_865, 0.809_016_994];

/// How many samples may be added to one node's take: so many for all, and so many more a key.
const ADDED: (usize, usize) = (1 << 17, 256);

/// Values at the times of `grid`, and between them wherever a line `strays`. Times count from the first.
pub(super) fn sample<T>(
    grid: &Grid,
    evaluate: impl Fn(f64) -> T,
    strays: impl Fn(&T, &T, f32, &T) -> bool,
) -> Result<(Vec<f32>, Vec<T>)> {
    let begin = grid[0].0;
    let (mut times, mut values, mut last) = (vec![0.0f32], vec![evaluate(begin)], begin);
    let most = ADDED.0 + ADDED.1 * grid.len();
    for &(key, is_followed) in &grid[1..] {
        let mut pending = vec![(key, evaluate(key))];
        while let Some((time, value)) = pending.pop() {
            if times.len() > most {
                return Err(Error::new(
                    ErrorKind::Limit,
                    format!("its curves need more than {most} samples"),
                ));
            }
            let span = time - last;
            let off = |t: f64| {
                strays(&values[values.len() - 1], &value, t as f32, &evaluate(last + t * span))
            };
            let can_split = span > FINEST.max(1e-5 * (time - begin));
            if is_followed && can_split && PROBES.into_iter().any(off) {
                let middle = last + 0.5 * span;
                pending.extend([(time, value), (middle, evaluate(middle))]);
                continue;
            }
            last = time;
            if times.last().is_some_and(|&before| (time - begin) as f32 > before) {
                times.push((time - begin) as f32);
                values.push(value);
                if times.len() % (1 << 18) == 0 {
                    limits::check_room("sampling its curves", 256 * times.len() as u64)?;
                }
            }
        }
    }
    Ok((times, values))
}

/// Whether `truth` is too far from the blend of `a` and `b`, for locations as far out as `reach`.
pub(super) fn strays(a: &Transform, b: &Transform, t: f32, truth: &Transform, reach: f32) -> bool {
    let off = |a: Vec3, b: Vec3, truth: Vec3, size: f32| {
        a.lerp(b, t).distance(truth) > TOLERANCE * size.max(truth.length())
    };
    let blend = a.rotation.as_dquat().slerp(b.rotation.as_dquat(), t.into()).as_quat();
    // A quaternion moves by half the angle.
    let chord = (blend - truth.rotation).length().min((blend + truth.rotation).length());
    // A quarter turn at most, so that rounding never decides which way the shorter arc goes.
    a.rotation.dot(b.rotation).abs() < std::f32::consts::FRAC_1_SQRT_2
        || 2.0 * chord > TOLERANCE
        || off(a.location, b.location, truth.location, reach)
        || off(a.scale, b.scale, truth.scale, a.scale.length().max(b.scale.length()))
}
