//! Errors that name the file, the place and the cause.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::suggest;

/// Characters shown on each side of the place, since a line of JSON can be a whole file.
const CONTEXT: usize = 60;

/// What kind of trouble an [`Error`] reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// The content breaks the rules of its format, or an argument those of its call.
    Invalid,
    /// The content needs something that this build cannot read.
    Unsupported,
    /// One of the [`limits`](crate::limits) is passed.
    Limit,
    /// A model names a file that it may not read, or an output would replace an input.
    Forbidden,
}

/// Why a file could not be read or written, and where. Its `Display` shows every part.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Parts>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Parts {
    kind: ErrorKind,
    message: String,
    file: Option<PathBuf>,
    place: Option<Place>,
    help: Option<String>,
    inputs: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Place {
    line: usize,
    column: usize,
    text: String,
    /// How many characters of `text` come before the place.
    lead: usize,
}

impl Error {
    /// What kind of trouble this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, as one sentence without the file and line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file at fault, as the caller named it.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The line, from 1. In a `.glb` it counts the lines of the JSON chunk.
    pub fn line(&self) -> Option<usize> {
        self.0.place.as_ref().map(|place| place.line)
    }

    /// The character in that line, from 1.
    pub fn column(&self) -> Option<usize> {
        self.0.place.as_ref().map(|place| place.column)
    }

    /// The offending line, or the part of a long line around the place.
    pub fn text(&self) -> Option<&str> {
        self.0.place.as_ref().map(|place| place.text.as_str())
    }

    /// What to do about it, where that is known.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The files on the disk that had been read or looked for: those whose change may mend it.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.0.inputs
    }

    pub(crate) fn with_inputs(mut self, inputs: Vec<PathBuf>) -> Self {
        self.0.inputs = inputs;
        self
    }

    pub(crate) fn unsupported(message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn new(kind: ErrorKind, message: impl AsRef<str>) -> Self {
        let message = printable(message.as_ref());
        Self(Box::new(Parts {
            kind,
            message,
            file: None,
            place: None,
            help: None,
            inputs: Vec::new(),
        }))
    }

    pub(crate) fn invalid(message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// A file that ends before it should, as `evidence` shows.
    pub(crate) fn cut(evidence: impl AsRef<str>) -> Self {
        Self::invalid(format!("the file is cut short: {}", evidence.as_ref()))
            .with_help("a truncated download or copy does this; fetch or export the file again")
    }

    pub(crate) fn io(action: &str, cause: &std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("{action}: {cause}"))
    }

    pub(crate) fn unreadable(cause: std::io::Error) -> Self {
        match cause.kind() {
            std::io::ErrorKind::NotFound => Self::new(ErrorKind::Io, "no such file"),
            _ => Self::io("cannot read the file", &cause),
        }
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.0.file.get_or_insert_with(|| file.to_owned());
        self
    }

    pub(crate) fn with_help(mut self, help: impl AsRef<str>) -> Self {
        self.0.help = Some(printable(help.as_ref()));
        self
    }

    /// Suggests the one of `known` that `word` most looks like a slip for.
    pub(crate) fn with_nearest(self, word: &str, known: &[&str]) -> Self {
        match suggest::did_you_mean(word, known) {
            Some(help) => self.with_help(help),
            None => self,
        }
    }

    /// Puts `subject` in front of the message.
    pub(crate) fn about(mut self, subject: &str) -> Self {
        self.0.message = format!("{}: {}", printable(subject), self.0.message);
        self
    }

    /// Points at byte `offset` of `text`.
    pub(crate) fn at(mut self, text: &str, offset: usize) -> Self {
        let (before, after) = text.split_at(text.floor_char_boundary(offset));
        let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let head = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let column = head.chars().count();
        let lead = printable(&String::from_iter(head.chars().skip(column.saturating_sub(CONTEXT))));
        let tail = after.chars().take_while(|c| !matches!(c, '\n' | '\r')).take(CONTEXT);
        let text = format!("{lead}{}", printable(&String::from_iter(tail))).trim_end().to_owned();
        let lead = lead.chars().count();
        self.0.place = Some(Place { line: breaks + 1, column: column + 1, text, lead });
        self
    }
}

/// Whether a terminal would act on `letter`: a control, or a mark that breaks or reorders the line.
pub fn is_obeyed(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a file as one line, with what a terminal would obey escaped as `\u{1b}` is.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\t' => shown.push(' '),
            _ if is_obeyed(letter) => shown.extend(letter.escape_default()),
            _ => shown.push(letter),
        }
    }
    shown
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Parts { message, file, place, help, .. } = &*self.0;
        match (file.as_ref().map(|file| printable(&file.to_string_lossy())), place) {
            (Some(file), Some(at)) => write!(out, "{file}:{}:{}: ", at.line, at.column),
            (Some(file), None) => write!(out, "{file}: "),
            (None, Some(at)) => write!(out, "line {}: ", at.line),
            (None, None) => Ok(()),
        }?;
        out.write_str(message)?;
        if let Some(Place { text, lead, .. }) = place.as_ref().filter(|at| !at.text.is_empty()) {
            write!(out, "\n  | {text}\n  | {:lead$}^", "")?;
        }
        help.iter().try_for_each(|help| write!(out, "\n  help: {help}"))
    }
}

impl std::error::Error for Error {}

impl From<jointwise::Error> for Error {
    fn from(error: jointwise::Error) -> Self {
        match error {
            jointwise::Error::TooMany { .. } => Self::new(ErrorKind::Limit, error.to_string()),
            _ => Self::invalid(error.to_string()),
        }
    }
}
