//! The refusal of an inverse.

use std::fmt;

/// There is no inverse to give: the input is singular, is so nearly singular that its inverse would
/// be rounding noise, is not finite, or has an inverse too large for `f32`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Singular;

impl fmt::Display for Singular {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("no inverse: the input is singular or not finite, or the result overflows")
    }
}

impl std::error::Error for Singular {}
