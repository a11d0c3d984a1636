//! Checks of ASCII FBX that ufbx leaves out: it reads a text that stops early as if it were whole.

use crate::{Error, Result};

pub(super) fn check_whole(text: &str) -> Result<()> {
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
