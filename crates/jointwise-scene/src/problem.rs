//! Errors and warnings as they arise, with a place in the scene file. They leave the crate as an
//! [`Error`](crate::Error), which knows that file.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use jointwise_assets::plumbing::advice;

use crate::ErrorKind;
use crate::error::Source;

/// A stretch of the scene file, in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

impl Span {
    /// A problem at this place.
    pub fn problem(self, message: impl Display) -> Problem {
        Problem { span: self, ..Problem::new(message) }
    }
}

/// Something wrong with the input, and where it is.
#[derive(Debug, Clone)]
pub struct Problem {
    pub kind: ErrorKind,
    pub message: String,
    /// Empty where the problem has no place in the scene file.
    pub span: Span,
    pub help: Option<String>,
    /// What a file's reader or writer said, if the problem is that.
    pub cause: Option<jointwise_assets::Error>,
    /// Its place in a character file that the scene names. `span` is then where it does so.
    pub origin: Option<Box<(Arc<Source>, Span)>>,
}

pub type Result<T, E = Problem> = std::result::Result<T, E>;

impl Problem {
    /// A problem that has no place in the scene file.
    pub fn new(message: impl Display) -> Self {
        Self::of_kind(ErrorKind::Invalid, message)
    }

    /// One of the stated limits is passed.
    pub fn limit(message: impl Display) -> Self {
        Self::of_kind(ErrorKind::Limit, message)
    }

    pub fn of_kind(kind: ErrorKind, message: impl Display) -> Self {
        let (message, span) = (message.to_string(), Span::default());
        Self { kind, message, span, help: None, cause: None, origin: None }
    }

    /// Says that its place is in `source`, and not in the file that was opened.
    pub(crate) fn within(self, source: &Arc<Source>) -> Self {
        Self { origin: Some((source.clone(), self.span).into()), span: Span::default(), ..self }
    }

    /// Says what to do about it.
    pub fn help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// Offers the name among `known` that is nearest to `written`, or else lists some.
    pub fn suggest(self, written: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        match advice(written, known) {
            Some(advice) => self.help(advice),
            None => self,
        }
    }
}

impl Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl From<jointwise::Error> for Problem {
    fn from(error: jointwise::Error) -> Self {
        match error {
            jointwise::Error::TooMany { .. } | jointwise::Error::TooManyContacts { .. } => {
                Self::limit(error)
            }
            _ => Self::new(error),
        }
    }
}

impl From<jointwise_assets::Error> for Problem {
    fn from(error: jointwise_assets::Error) -> Self {
        let problem = Self::of_kind(error.kind().into(), &error);
        Self { cause: Some(error), ..problem }
    }
}

/// Gives an error its place in the scene file: `Shape::sphere(radius).at(radius.span)?`.
pub trait Locate<T> {
    /// Puts the error at `span`, unless it has a place already.
    fn at(self, span: Span) -> Result<T>;
}

impl<T, E: Into<Problem>> Locate<T> for std::result::Result<T, E> {
    fn at(self, span: Span) -> Result<T> {
        self.map_err(|error| match error.into() {
            problem if problem.span == Span::default() => Problem { span, ..problem },
            problem => problem,
        })
    }
}
