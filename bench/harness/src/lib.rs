//! What a benchmark package needs: which rows are wanted, fair timing, and reporting.
//!
//! A package is a folder beside this one with a file `rows`, which lists a row a line: its name,
//! and its target ratio if it has one. Its binary reports each row that is [`wanted`]. Anything else
//! that it has to say goes to standard error.

mod row;
mod timing;

pub use row::{Row, wanted};
pub use timing::{race, race_on_wall_clock, thread_ns};
