//! Context modelling: a residual is expected to be about as large as those coded near it.
//!
//! Expected sizes are in sixteenths of a step. This is stored data, down to each weight.

use super::numbers::{Number, Sparse, bit_length};
use super::range::{Bit, Coder};
use super::series::{Correction, Residual, order};

/// Classes of expected size, one to an octave. Larger sizes share the last.
const CLASSES: usize = 7;
/// What is expected where nothing is known.
const FIRST_GUESS: u64 = 256 * 16;

#[derive(Debug, Clone, Default)]
pub(super) struct ResidualCoder {
    /// For the first and the last value: as steps, and exactly.
    ends: [[Sparse; 2]; 2],
    /// For the coarsest level, the first of each finer one, and the others.
    inner: [[Number; CLASSES]; 3],
    /// For in-tangents and out-tangents.
    tangents: [[Number; CLASSES]; 2],
    is_smooth: Bit,
}

impl ResidualCoder {
    /// The first `width` components of the residuals of one track.
    pub(super) fn series(
        &mut self,
        coder: &mut impl Coder,
        width: usize,
        correction: Correction,
        residuals: &mut [Residual],
    ) {
        let count = residuals.len();
        for (index, stride) in order(count) {
            if stride == 0 {
                let is_exact = correction.at(index, count) == Correction::Exact;
                let model = &mut self.ends[usize::from(is_exact)][usize::from(index > 0)];
                for part in &mut residuals[index][..width] {
                    *part = model.signed(coder, *part);
                }
                continue;
            }
            let near = neighbourhood(residuals, index, stride);
            let models = &mut self.inner[near.map_or(0, |_| 1 + usize::from(index > stride))];
            // The sizes of the components so far, and of their neighbours.
            let (mut found, mut foreseen) = (0, 0);
            for (axis, part) in residuals[index][..width].iter_mut().enumerate() {
                let expected = match near {
                    None if axis == 0 => FIRST_GUESS,
                    None => found / axis as u64,
                    Some(near) => {
                        let surprise = 8 * (found + foreseen + 32) / (foreseen + 16);
                        foreseen += near[axis];
                        near[axis] * surprise.min(32) / 16
                    }
                };
                *part = code(models, coder, expected, *part);
                found += 16 * u64::from(part.unsigned_abs());
            }
        }
    }

    pub(super) fn tangents(
        &mut self,
        coder: &mut impl Coder,
        width: usize,
        tangents: &mut [[Residual; 2]],
    ) {
        let mut expected = [[FIRST_GUESS; 4]; 2];
        for pair in tangents {
            let sides = if coder.bit(&mut self.is_smooth, pair[1] == [0; 4]) { 1 } else { 2 };
            for side in 0..sides {
                for (part, expected) in pair[side][..width].iter_mut().zip(&mut expected[side]) {
                    *part = code(&mut self.tangents[side], coder, *expected, *part);
                    *expected = *expected / 2 + 8 * u64::from(part.unsigned_abs());
                }
            }
        }
    }
}

/// For each component, a weighted mean of the sizes of the residuals round `index`, if it has any.
#[inline(always)]
fn neighbourhood(residuals: &[Residual], index: usize, stride: usize) -> Option<[u64; 4]> {
    let (mut sums, mut weights) = ([0; 4], 0);
    let mut add = |at: usize, weight: u64, sixteenths: u64| {
        if 0 < at && at < residuals.len() - 1 {
            for (sum, part) in sums.iter_mut().zip(residuals[at]) {
                *sum += u64::from(part.unsigned_abs()) * weight * sixteenths;
            }
            weights += weight;
        }
    };
    // The two nearest of the level above, where residuals are larger.
    let (nearer, further) = match (index + stride) & (2 * stride) {
        0 => (index - stride, index + 3 * stride),
        _ => (index + stride, index.wrapping_sub(3 * stride)),
    };
    add(nearer, 3, 6);
    add(further, 1, 6);
    add(index.wrapping_sub(2 * stride), 4, 16);
    add(index.wrapping_sub(4 * stride), 1, 16);
    (weights > 0).then(|| sums.map(|sum| sum / weights))
}

#[inline(always)]
fn code(models: &mut [Number; CLASSES], coder: &mut impl Coder, expected: u64, value: i32) -> i32 {
    let length = bit_length(expected.min(u32::MAX.into()) as u32);
    models[(length as usize).min(CLASSES - 1)].signed(coder, length.saturating_sub(4), value)
}
