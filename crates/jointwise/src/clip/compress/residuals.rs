//! Context modelling: a residual is expected to be about as large as those coded near it.

use super::numbers::{Number, Sparse, bit_length};
use super::range::{Bit, Coder};
use super::series::{Correction, Residual, order};

/// Classes of expected size, two to an octave. Larger sizes share the last two.
const CLASSES: usize = 16;

#[derive(Debug, Clone, Default)]
pub(super) struct ResidualCoder {
    /// By how much is known of the neighbours, and by class.
    sizes: [[Number; CLASSES]; 3],
    /// For values with no neighbours: by whether they are exact, and for the first and the last.
    ends: [[Sparse; 2]; 2],
    /// For in-tangents and out-tangents.
    tangents: [[Number; CLASSES]; 2],
    is_smooth: Bit,
}

impl ResidualCoder {
    /// The first `width` components of one exact value.
    pub(super) fn still(&mut self, coder: &mut impl Coder, width: usize, residual: &mut Residual) {
        for part in &mut residual[..width] {
            *part = self.ends[1][0].signed(coder, *part);
        }
    }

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
            let (near, known) = neighbourhood(residuals, index, stride);
            // How the components so far compare with what was expected of them.
            let (mut found, mut foreseen) = (0, 0);
            for (part, near) in residuals[index][..width].iter_mut().zip(near) {
                let expected = match known {
                    0 if foreseen == 0 => 256 * 16,
                    0 => found * DAMPING / foreseen,
                    _ => {
                        let ratio = 16 * (found + foreseen + 16) / (2 * foreseen + 16);
                        near * ratio.min(64) / 16 + found / 16
                    }
                };
                *part = code(&mut self.sizes[known], coder, expected, *part);
                found += 16 * u64::from(part.unsigned_abs());
                foreseen += if known == 0 { DAMPING } else { near };
            }
        }
    }

    pub(super) fn tangents(
        &mut self,
        coder: &mut impl Coder,
        width: usize,
        tangents: &mut [[Residual; 2]],
    ) {
        let mut expected = [[16 * 16; 4]; 2];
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

const DAMPING: u64 = 16;

/// For each component the size of the residuals round `index`, in sixteenths; and whether that is
/// from none of them (0), from a coarser level only (1), or also from its own (2).
#[inline(always)]
fn neighbourhood(residuals: &[Residual], index: usize, stride: usize) -> ([u64; 4], usize) {
    let last = residuals.len() - 1;
    let mut sums = [0; 4];
    let mut weights = 0;
    let mut add = |at: usize, weight: u64, share: u64| {
        if 0 < at && at < last {
            for (sum, part) in sums.iter_mut().zip(residuals[at]) {
                *sum += u64::from(part.unsigned_abs()) * weight * share;
            }
            weights += weight;
        }
    };
    // Of the two neighbours, one is from the level just above, and its like lies past the other.
    let (parent, uncle) = match (index + stride) & (2 * stride) {
        0 => (index - stride, index + 3 * stride),
        _ => (index + stride, index.wrapping_sub(3 * stride)),
    };
    add(parent, 3, 6);
    add(uncle, 1, 6);
    add(index.wrapping_sub(2 * stride), 4, 16);
    add(index.wrapping_sub(4 * stride), 2, 16);
    add(index.wrapping_sub(6 * stride), 1, 16);
    if weights == 0 && index > stride {
        return (sums, 0);
    }
    let known = if weights == 0 { 0 } else { 1 + usize::from(index > stride) };
    (sums.map(|sum| sum / weights.max(1)), known)
}

/// `expected` is in sixteenths.
#[inline(always)]
fn code(models: &mut [Number; CLASSES], coder: &mut impl Coder, expected: u64, value: i32) -> i32 {
    let expected = expected.min(u32::MAX.into()) as u32;
    let length = bit_length(expected);
    let class = match length {
        0 | 1 => length,
        _ => 2 * length - 2 + (expected >> (length - 2) & 1),
    } as usize;
    let class = class.min(CLASSES - 2 + class % 2);
    models[class].signed(coder, length.saturating_sub(4), value)
}
