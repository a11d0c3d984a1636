//! Standard output and standard error.

use std::io::{self, BufWriter, Write};

use clap::CommandFactory;
use serde::Serialize;

use crate::args::Cli;
use crate::problem::{Problem, Result};

/// Writes to standard error, without colours unless that is a terminal.
pub fn tell(text: &str) {
    // With standard error closed there is nobody left to tell.
    _ = writeln!(anstream::stderr(), "{text}");
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Problem::new(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    print(|out| {
        serde_json::to_writer(&mut *out, document)?;
        writeln!(out)
    })
}

/// Ends the process as the argument parser does, with status 2.
pub fn wrong_call(message: &str) -> ! {
    Cli::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit()
}
