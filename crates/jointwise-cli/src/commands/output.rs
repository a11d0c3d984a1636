//! Standard output and standard error.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use jointwise_assets::plumbing::printable;
use jointwise_scene::{Error, ErrorKind, Severity};
use serde::Serialize;

use super::Result;
use super::json::{self, Message};

/// The most warnings of one step that are shown, and that JSON lists.
const SHOWN_WARNINGS: usize = 20;
const LISTED_WARNINGS: usize = 1_000;

/// Where a command's report, warnings and errors go. With `--json`, standard output has them all.
pub struct Console {
    /// `None` without `--json`.
    warnings: Option<Vec<Message>>,
}

#[derive(Serialize)]
struct Failure {
    error: Message,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { warnings: json.then(Vec::new) }
    }

    pub fn warn(&mut self, warnings: &[Error]) {
        let more = |listed: usize| {
            (warnings.len() > listed)
                .then(|| format!("and {} more warnings", warnings.len() - listed))
        };
        for warning in warnings.iter().take(SHOWN_WARNINGS) {
            tell(&warning.render(Severity::Warning, true));
        }
        more(SHOWN_WARNINGS).iter().for_each(|more| tell(more));
        if let Some(listed) = &mut self.warnings {
            listed.extend(warnings.iter().take(LISTED_WARNINGS).map(Message::from));
            listed.extend(
                more(LISTED_WARNINGS).map(|message| Message { message, ..Message::default() }),
            );
        }
    }

    /// As JSON if that was asked for, and else `in_words`.
    pub fn report(
        &self,
        report: &impl Serialize,
        in_words: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        match &self.warnings {
            Some(warnings) => print(|out| json::write(out, report, warnings)),
            None => print(in_words),
        }
    }

    pub fn fail(&self, error: &Error) {
        tell(&error.render(Severity::Error, true));
        _ = self.report(&Failure { error: error.into() }, |_| Ok(()));
    }

    /// Ends the process as the argument parser does: with status 2, unless help was asked for.
    pub fn wrong_call(&self, error: &clap::Error) -> ! {
        if !error.use_stderr() {
            error.exit();
        }
        let lines: Vec<_> = error.render().to_string().lines().map(printable).collect();
        tell(&lines.join("\n"));
        let cause: Vec<_> =
            lines.iter().map(|line| line.trim()).take_while(|line| !line.is_empty()).collect();
        let message = cause.join(" ").trim_start_matches("error: ").into();
        _ = self.report(&Failure { error: Message { message, ..Message::default() } }, |_| Ok(()));
        std::process::exit(error.exit_code())
    }
}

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
            let message = format!("cannot write to standard output: {cause}");
            Err(Error::new(ErrorKind::Io, "standard output", message))
        }
        _ => Ok(()),
    }
}

pub fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// The second body of a joint.
pub fn quoted_or_world(name: Option<&str>) -> String {
    name.map_or_else(|| "the world".into(), |name| format!("`{}`", printable(name)))
}
