//! Run-length coding of a column of numbers. It loses nothing, and a number that holds costs nothing.

use super::stored::{Reader, Stored, out_of_range};
use crate::Error;

/// Each run starts with twice its length, plus 1 if one number stands for all of it. The reader
/// knows the length of the column.
pub(super) fn write_runs<T: Stored + PartialEq>(column: &[T], out: &mut Vec<u8>) {
    let mut rest = column;
    while let [first, ..] = rest {
        let same = 1 + rest[1..].iter().take_while(|&other| other == first).count();
        let length = match same {
            1 => rest.windows(2).position(|pair| pair[0] == pair[1]).unwrap_or(rest.len()),
            _ => same,
        };
        (2 * length + usize::from(same > 1)).write(out);
        for number in &rest[..if same > 1 { 1 } else { length }] {
            number.write(out);
        }
        rest = &rest[length..];
    }
}

/// The caller has taken `length` numbers from the budget.
pub(super) fn read_runs<T: Stored + Copy>(
    input: &mut Reader<'_>,
    length: usize,
) -> Result<Vec<T>, Error> {
    let mut column = Vec::with_capacity(length);
    while column.len() < length {
        let head: usize = input.get()?;
        if !(1..=length - column.len()).contains(&(head / 2)) {
            return Err(out_of_range("the length of a run"));
        }
        if head % 2 == 1 {
            column.resize(column.len() + head / 2, input.get()?);
        } else {
            for _ in 0..head / 2 {
                column.push(input.get()?);
            }
        }
    }
    Ok(column)
}
