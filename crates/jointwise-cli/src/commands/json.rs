//! What `--json` prints around a command's own report.

use std::io::{self, Write};

use jointwise_assets::plumbing::is_obeyed;
use jointwise_scene::Error;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// An error or a warning.
#[derive(Default, Serialize)]
pub struct Message {
    pub message: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub help: Option<String>,
}

impl From<&Error> for Message {
    fn from(error: &Error) -> Self {
        Self {
            message: error.message().into(),
            file: Some(error.file().to_string_lossy().into()),
            line: error.line(),
            column: error.column(),
            help: error.help().map(String::from),
        }
    }
}

/// Writes `report` as one line, with `warnings` as one more of its members.
pub fn write(out: &mut dyn Write, report: &impl Serialize, warnings: &[Message]) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<'a, T> {
        #[serde(flatten)]
        report: &'a T,
        warnings: &'a [Message],
    }
    Document { report, warnings }
        .serialize(&mut Serializer::with_formatter(&mut *out, Harmless))?;
    writeln!(out)
}

/// JSON escapes only ASCII's controls, and it may be read on a terminal.
struct Harmless;

impl Formatter for Harmless {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        fragment.split_inclusive(is_obeyed).try_for_each(|piece| {
            match piece.chars().next_back().filter(|&last| is_obeyed(last)) {
                Some(last) => write!(
                    out,
                    "{}\\u{:04x}",
                    &piece[..piece.len() - last.len_utf8()],
                    u32::from(last)
                ),
                None => out.write_all(piece.as_bytes()),
            }
        })
    }
}
