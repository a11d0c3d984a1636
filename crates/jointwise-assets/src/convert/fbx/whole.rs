//! Checks that ufbx leaves out: it can read a file that stops early as if it were whole, and
//! takes kilobytes for each node before they can be counted.

use std::io::{BufRead, ErrorKind, Read, Seek};
use std::ops::ControlFlow::{Break, Continue};

use crate::convert::pieces::for_each_piece;
use crate::{Error, Result, limits};

/// Follows the outermost records of a file of `size`, and counts the nodes in `Objects`.
pub(super) fn check_binary(file: impl Read + Seek, size: u64) -> Result<()> {
    let mut records = Records::open(file, size)?;
    let mut nodes = 0;
    while let Some(outer) = records.next()? {
        while outer.name == b"Objects"
            && records.position < outer.end
            && let Some(object) = records.next()?
        {
            nodes += usize::from(object.name == b"Model");
            limits::check_nodes(nodes)?;
            records.go_to(object.end)?;
        }
        records.go_to(outer.end)?;
    }
    Ok(())
}

struct Records<F> {
    file: F,
    size: u64,
    position: u64,
    is_big_endian: bool,
    /// The bytes of an offset or a count.
    width: usize,
}

struct Record {
    name: Vec<u8>,
    end: u64,
}

impl<F: Read + Seek> Records<F> {
    fn open(file: F, size: u64) -> Result<Self> {
        let mut records = Self { file, size, position: 0, is_big_endian: false, width: 4 };
        records.go_to(22)?;
        records.is_big_endian = records.number(1)? != 0;
        if records.number(4)? >= 7500 {
            records.width = 8;
        }
        Ok(records)
    }

    /// Reads up to the record's first child. `None` ends a list.
    fn next(&mut self) -> Result<Option<Record>> {
        let (start, size) = (self.position, self.size);
        let end = self.number(self.width)?;
        if end == 0 {
            return Ok(None);
        }
        if end <= start || end > size {
            let claim = format!("the record at byte {start} claims to end at {end}, of {size}");
            return Err(Error::cut(claim));
        }
        let (_values, length) = (self.number(self.width)?, self.number(self.width)?);
        let mut name = vec![0; self.number(1)? as usize];
        self.fill(&mut name)?;
        self.go_to(self.position.saturating_add(length).min(end))?;
        Ok(Some(Record { name, end }))
    }

    fn number(&mut self, width: usize) -> Result<u64> {
        let mut bytes = [0; 8];
        self.fill(&mut bytes[..width])?;
        if self.is_big_endian {
            bytes[..width].reverse();
        }
        Ok(u64::from_le_bytes(bytes))
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.position += bytes.len() as u64;
        self.file.read_exact(bytes).map_err(|cause| match cause.kind() {
            ErrorKind::UnexpectedEof => Error::cut("it ends inside a record"),
            _ => Error::unreadable(cause),
        })
    }

    fn go_to(&mut self, position: u64) -> Result<()> {
        let step = position as i64 - std::mem::replace(&mut self.position, position) as i64;
        self.file.seek_relative(step).map_err(Error::unreadable)
    }
}

/// Counts the blocks that `Model:` opens, up to the sections in which old versions list them again.
pub(super) fn count_text_nodes(mut file: impl BufRead) -> Result<()> {
    let mut nodes = 0;
    for_each_piece(&mut file, b'{', |piece| {
        let opener = piece.rsplit(|byte| b"\n\r}".contains(byte)).next().unwrap_or_default();
        let opens = |name: &str| opener.trim_ascii_start().starts_with(name.as_bytes());
        nodes += usize::from(opens("Model:"));
        limits::check_nodes(nodes)?;
        Ok(if opens("Relations:") || opens("Takes:") { Break(()) } else { Continue(()) })
    })
}

pub(super) fn check_text(text: &str) -> Result<()> {
    let (mut depth, mut outermost, mut closer) = (0usize, 0, None);
    for (offset, byte) in text.bytes().enumerate() {
        match (closer, byte) {
            (Some(b'\n'), b'\r') => closer = None,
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
    if depth > 0 { Err(Error::cut("this `{` is never closed").at(text, outermost)) } else { Ok(()) }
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
