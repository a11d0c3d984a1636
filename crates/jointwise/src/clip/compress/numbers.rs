//! Integers as decisions for the range coder: an adaptive Elias gamma code.

use super::range::{Bit, Coder};

/// Lengths that are further than this from the expected one share a model.
const DISTANCES: usize = 6;

/// What has been learnt about one kind of number.
///
/// A number's length in bits is counted up or down from the expected length. Its bits follow.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Number {
    is_shorter: Bit,
    shorter: [Bit; DISTANCES],
    longer: [Bit; DISTANCES],
    /// The bit after the leading one, in a number that is shorter, as long, and longer.
    second: [Bit; 3],
}

impl Number {
    /// `expected` is a length in bits, at most 32.
    #[inline(always)]
    pub(super) fn unsigned(&mut self, coder: &mut impl Coder, expected: u32, value: u32) -> u32 {
        let (wanted, mut length) = (bit_length(value), expected);
        let model = |length: u32| (length.abs_diff(expected) as usize).min(DISTANCES - 1);
        if length > 0 && coder.bit(&mut self.is_shorter, wanted < length) {
            length -= 1;
            while length > 0 && coder.bit(&mut self.shorter[model(length)], wanted < length) {
                length -= 1;
            }
        } else {
            while length < 32 && coder.bit(&mut self.longer[model(length)], wanted > length) {
                length += 1;
            }
        }
        let Some(rest) = length.checked_sub(2) else { return length };
        let model =
            &mut self.second[usize::from(length >= expected) + usize::from(length > expected)];
        let second = coder.bit(model, value >> rest & 1 == 1);
        (2 | u32::from(second)) << rest | coder.bits(rest, value)
    }

    #[inline(always)]
    pub(super) fn signed(&mut self, coder: &mut impl Coder, expected: u32, value: i32) -> i32 {
        let size = self.unsigned(coder, expected, value.unsigned_abs()) as i32;
        let is_negative = size != 0 && coder.few_bits(1, u32::from(value < 0)) == 1;
        if is_negative { size.wrapping_neg() } else { size }
    }
}

/// Numbers that are often 0, and otherwise about as large as the last one that was not.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sparse {
    /// By whether the last number was 0.
    is_zero: [Bit; 2],
    was_zero: bool,
    length: u32,
    number: Number,
}

impl Sparse {
    pub(super) fn unsigned(&mut self, coder: &mut impl Coder, value: u32) -> u32 {
        self.was_zero = coder.bit(&mut self.is_zero[usize::from(self.was_zero)], value == 0);
        if self.was_zero {
            return 0;
        }
        let less = self.number.unsigned(coder, self.length, value.wrapping_sub(1));
        self.length = bit_length(less);
        less.wrapping_add(1)
    }

    pub(super) fn signed(&mut self, coder: &mut impl Coder, value: i32) -> i32 {
        let size = self.unsigned(coder, value.unsigned_abs()) as i32;
        let is_negative = size != 0 && coder.few_bits(1, u32::from(value < 0)) == 1;
        if is_negative { size.wrapping_neg() } else { size }
    }
}

#[inline(always)]
pub(super) fn bit_length(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}
