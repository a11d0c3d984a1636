//! Going through a text that is not in memory.

use std::io::{BufRead, Read};
use std::ops::ControlFlow;

use crate::{Error, Result};

/// A longer piece comes in parts.
const LONGEST: u64 = 1 << 16;

/// Shows `visit` each piece of `file` that `delimiter` ends, without that and outer spaces.
pub(super) fn for_each_piece(
    file: &mut impl BufRead,
    delimiter: u8,
    mut visit: impl FnMut(&[u8]) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut piece = Vec::new();
    while file.take(LONGEST).read_until(delimiter, &mut piece).map_err(Error::unreadable)? > 0 {
        if visit(piece.strip_suffix(&[delimiter]).unwrap_or(&piece).trim_ascii())?.is_break() {
            break;
        }
        piece.clear();
    }
    Ok(())
}
