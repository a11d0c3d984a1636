//! Standard output and standard error.

use std::io::{self, BufWriter, Write};

use clap::CommandFactory;
use jointwise_assets::plumbing::printable;
use jointwise_scene::{Error, ErrorKind, Severity};
use serde::Serialize;

use super::Result;
use crate::args::Cli;

const SHOWN_WARNINGS: usize = 20;

/// Writes to standard error, without colours unless that is a terminal.
pub fn tell(text: &str) {
    // With standard error closed there is nobody left to tell.
    _ = writeln!(anstream::stderr(), "{text}");
}

pub fn show_error(error: &Error) {
    tell(&error.render(Severity::Error, true));
}

pub fn show_warnings(warnings: &[Error]) {
    for warning in warnings.iter().take(SHOWN_WARNINGS) {
        tell(&warning.render(Severity::Warning, true));
    }
    if warnings.len() > SHOWN_WARNINGS {
        tell(&format!("and {} more warnings", warnings.len() - SHOWN_WARNINGS));
    }
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            let message = format!("cannot write to standard output: {cause}");
            Err(Error::new(ErrorKind::Io, "standard output", message))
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

/// The second body of a joint.
pub fn quoted_or_world(name: Option<&str>) -> String {
    name.map_or_else(|| "the world".into(), |name| format!("`{}`", printable(name)))
}
