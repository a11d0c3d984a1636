//! Hierarchical interpolative prediction: the values of one track, as small integers.
//!
//! The first and the last value come first, then the ones halfway between those that are known, and
//! so on. Each is predicted by a cubic through its decoded neighbours, and what the prediction misses
//! is rounded to a step. So errors never add up along a track, and smooth motion is mostly zeros.
//!
//! This is stored data. It uses only operations that IEEE 754 rounds correctly, in a fixed order.

use glam::{DVec4, Vec4};

/// What a prediction misses, for each component.
pub(super) type Residual = [i32; 4];

/// The size of a residual's unit: the upper 12 bits of a positive `f32`, so eight to an octave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct Step(pub u32);

impl Step {
    /// Residuals count neighbouring `f32` values, and nothing is lost.
    pub(super) const EXACT: Self = Self(0);
    pub(super) const LARGEST: Self = Self(f32::MAX.to_bits() >> 20);

    pub(super) fn at_most(size: f64) -> Self {
        if size > 0.0 { Self((size as f32).min(f32::MAX).to_bits() >> 20) } else { Self::EXACT }
    }

    pub(super) fn size(self) -> f64 {
        f32::from_bits(self.0 << 20).into()
    }
}

/// How a residual changes a prediction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Correction {
    /// By whole `f32` values.
    Exact,
    /// By adding steps of this size.
    Add(f64),
    /// By a turn in the joint's own frame, given as modified Rodrigues parameters in steps of this
    /// size. Those need no sine, and reach every rotation.
    Turn(f64),
}

impl Correction {
    /// For the value at `index` of `count`. The ends of a track that is no turn are exact: so its
    /// loop closes, a root's travel keeps its length, and a component that stands still keeps its bits.
    #[inline(always)]
    pub(super) fn at(self, index: usize, count: usize) -> Self {
        match self {
            Self::Add(_) if index == 0 || index + 1 == count => Self::Exact,
            _ => self,
        }
    }

    /// The residual that takes `predicted` nearest to `value`.
    #[inline(always)]
    pub(super) fn residual(self, predicted: DVec4, value: Vec4) -> Residual {
        let steps = match self {
            Self::Exact => {
                let [from, to] = [predicted.as_vec4(), value].map(|it| it.to_array());
                return [0, 1, 2, 3]
                    .map(|at| to[at].to_bits().wrapping_sub(from[at].to_bits()) as i32);
            }
            Self::Add(step) => (value.as_dvec4() - predicted) / step,
            Self::Turn(step) => {
                let inverse = predicted * DVec4::new(-1.0, -1.0, -1.0, 1.0);
                let turn = product(inverse, value.as_dvec4());
                let length = dot(turn, turn).sqrt().copysign(turn.w);
                turn.with_w(0.0) / ((length + turn.w) * step)
            }
        };
        let nearest = |steps: f64| (steps + 0.5f64.copysign(steps)) as i32;
        [nearest(steps.x), nearest(steps.y), nearest(steps.z), nearest(steps.w)]
    }

    #[inline(always)]
    pub(super) fn apply(self, predicted: DVec4, residual: Residual) -> Vec4 {
        let [x, y, z, w] = residual;
        let steps = DVec4::new(x.into(), y.into(), z.into(), w.into());
        match self {
            Self::Exact => {
                let from = predicted.as_vec4().to_array();
                let moved = |at: usize| from[at].to_bits().wrapping_add_signed(residual[at]);
                [0, 1, 2, 3].map(|at| f32::from_bits(moved(at))).into()
            }
            _ if residual == [0; 4] => predicted.as_vec4(),
            Self::Add(step) => (predicted + steps * step).as_vec4(),
            Self::Turn(step) => {
                let parameters = steps * step;
                let square = dot(parameters, parameters);
                let turn = (parameters * 2.0).with_w(1.0 - square) * (1.0 / (1.0 + square));
                product(predicted, turn).as_vec4()
            }
        }
    }
}

/// The index of each of `count` values in the order of coding, with the distance to its known
/// neighbours. That is 0 for the two ends.
pub(super) fn order(count: usize) -> impl Iterator<Item = (usize, usize)> {
    let last = count.saturating_sub(1);
    let ends = [(0, 0), (last, 0)].into_iter().take(count);
    let strides = (0..last.next_power_of_two().trailing_zeros()).rev().map(|level| 1 << level);
    let level = move |stride| (stride..last).step_by(2 * stride).map(move |index| (index, stride));
    ends.chain(strides.flat_map(level))
}

/// Decodes `count` values. `residual_for` gives the residual at an index, for its prediction.
#[inline(always)]
pub(super) fn decode(
    count: usize,
    rest: Vec4,
    correction: Correction,
    mut residual_for: impl FnMut(usize, Correction, DVec4) -> Residual,
) -> Vec<Vec4> {
    // The first value is predicted to be at rest, and the last to be the first.
    let mut values = vec![rest; count];
    let turns = matches!(correction, Correction::Turn(_));
    for (index, stride) in order(count) {
        let predicted = match stride {
            0 => values[0].as_dvec4(),
            _ => interpolate(&values, index, stride, turns),
        };
        let correction = correction.at(index, count);
        values[index] = correction.apply(predicted, residual_for(index, correction, predicted));
    }
    values
}

/// Newton's polynomial through up to two known values on each side. Equal values give that value.
#[inline(always)]
fn interpolate(values: &[Vec4], index: usize, stride: usize, turns: bool) -> DVec4 {
    let last = values.len() - 1;
    // A value, with its distance in strides. A quaternion takes the sign of its neighbour.
    let known = |at: usize, neighbour: DVec4| {
        let value = values[at].as_dvec4();
        let is_opposed = turns && dot(value, neighbour) < 0.0;
        (if is_opposed { -value } else { value }, at.abs_diff(index) as f64 / stride as f64)
    };
    let left = values[index - stride].as_dvec4();
    let (right, to_right) = known((index + stride).min(last), left);
    let slope = (right - left) * (1.0 / (1.0 + to_right));
    let before = index.checked_sub(3 * stride).map(|at| {
        let (outer, _) = known(at, left);
        (slope - (left - outer) * 0.5) * (1.0 / (3.0 + to_right))
    });
    // A last value that lies close behind its neighbour would magnify their errors.
    let after = (index + 2 * stride <= last).then(|| {
        let (outer, to_outer) = known((index + 3 * stride).min(last), right);
        let outer_slope = (outer - right) * (1.0 / (to_outer - to_right));
        ((outer_slope - slope) * (1.0 / (1.0 + to_outer)), to_outer)
    });
    let bend = match (before, after) {
        (Some(before), Some((after, to_outer))) => {
            before + (after - before) * (3.0 / (3.0 + to_outer))
        }
        (Some(bend), None) | (None, Some((bend, _))) => bend,
        (None, None) => DVec4::ZERO,
    };
    let value = left + slope - bend * to_right;
    if turns { value * (1.0 / dot(value, value).sqrt()) } else { value }
}

#[inline(always)]
fn dot(a: DVec4, b: DVec4) -> f64 {
    (a.x * b.x + a.y * b.y) + (a.z * b.z + a.w * b.w)
}

/// Of two quaternions.
#[inline(always)]
fn product(a: DVec4, b: DVec4) -> DVec4 {
    DVec4::new(
        (a.w * b.x + a.x * b.w) + (a.y * b.z - a.z * b.y),
        (a.w * b.y + a.y * b.w) + (a.z * b.x - a.x * b.z),
        (a.w * b.z + a.z * b.w) + (a.x * b.y - a.y * b.x),
        (a.w * b.w - a.x * b.x) - (a.y * b.y + a.z * b.z),
    )
}
