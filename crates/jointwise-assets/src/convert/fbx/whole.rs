//! Checks that ufbx leaves out: it can read a file that stops early as if it were whole.

use crate::{Error, Result};

/// Follows the outermost records, each of which begins with the offset of its end.
pub(super) fn check_binary(bytes: &[u8]) -> Result<()> {
    let number = |at: usize, size: usize| {
        let push = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        let digits =
            bytes.get(at..at + size).ok_or_else(|| Error::cut("it ends inside a record"))?.iter();
        Ok::<_, Error>(if bytes[22] == 0 {
            digits.rev().fold(0, push)
        } else {
            digits.fold(0, push)
        })
    };
    let size = if number(23, 4)? < 7500 { 4 } else { 8 };
    let mut start = 27;
    loop {
        match number(start, size)? {
            0 => return Ok(()),
            end if end > start as u64 && end <= bytes.len() as u64 => start = end as usize,
            end => {
                let held = bytes.len();
                return Err(Error::cut(format!(
                    "the record at byte {start} claims to end at {end}, of {held}"
                )));
            }
        }
    }
}

pub(super) fn check_text(text: &str) -> Result<()> {
    let (mut depth, mut outermost, mut closer) = (0usize, 0, None);
    for (offset, byte) in text.bytes().enumerate() {
        match (closer, byte) {
            (Some(awaited), _) => closer = closer.filter(|_| byte != awaited),
            (None, b'"') => closer = Some(b'"'),
            (None, b';') => closer = Some(b'\n'),
            (None, b'*') => {
                check_array(&text[offset + 1..]).map_err(|error| error.at(text, offset))?
            }
            (None, b'{') => {
                (depth, outermost) = (depth + 1, if depth == 0 { offset } else { outermost })
            }
            (None, b'}') if depth == 0 => {
                return Err(Error::invalid("this `}` closes nothing").at(text, offset));
            }
            (None, b'}') => depth -= 1,
            _ => {}
        }
    }
    match () {
        () if depth > 0 => Err(Error::cut("this `{` is never closed").at(text, outermost)),
        () if !text.contains("Connections:") => Err(Error::cut("it has no `Connections`")),
        () => Ok(()),
    }
}

/// `rest` follows the star of `*3 { a: 1,2,3 }`.
fn check_array(rest: &str) -> Result<()> {
    let Some(end) = rest.find(['}', '*']) else { return Ok(()) };
    let Some((claim, numbers)) = rest[..end].split_once('{') else { return Ok(()) };
    let held = numbers.split(',').count();
    match claim.trim().parse::<u128>() {
        Ok(claim) if claim > held as u128 => {
            Err(Error::invalid(format!("the array claims {claim} numbers, but holds {held}")))
        }
        _ => Ok(()),
    }
}
