//! Errors and warnings as the caller gets them: with their kind, file, line and help.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use jointwise_assets::plumbing::printable;

use crate::problem::{Problem, Span};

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
    /// One of the stated limits is passed.
    Limit,
    /// A model names a file that it may not read, or an output would replace an input.
    Forbidden,
    /// The caller's progress function asked to stop.
    Cancelled,
}

impl From<jointwise_assets::ErrorKind> for ErrorKind {
    fn from(kind: jointwise_assets::ErrorKind) -> Self {
        match kind {
            jointwise_assets::ErrorKind::Io => Self::Io,
            jointwise_assets::ErrorKind::Unsupported => Self::Unsupported,
            jointwise_assets::ErrorKind::Limit => Self::Limit,
            jointwise_assets::ErrorKind::Forbidden => Self::Forbidden,
            _ => Self::Invalid,
        }
    }
}

/// What [`Error::render`] calls it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// The call failed.
    Error,
    /// The call went on.
    Warning,
}

/// An error or a warning. Its `Display` is the file, the line, the cause and the help.
#[derive(Clone)]
pub struct Error {
    problem: Box<Problem>,
    pub(crate) source: Arc<Source>,
}

/// A file that problems point into.
#[derive(Debug, Default)]
pub struct Source {
    pub path: PathBuf,
    /// Empty for a model, or a file that could not be read.
    pub text: String,
    pub inputs: Vec<PathBuf>,
}

impl Source {
    /// Keeps each of `inputs` once.
    pub fn new(path: &Path, text: String, mut inputs: Vec<PathBuf>) -> Self {
        let mut seen = HashSet::new();
        inputs.retain(|input| seen.insert(input.clone()));
        Self { path: path.to_owned(), text, inputs }
    }

    pub fn error(self: &Arc<Self>, problem: impl Into<Problem>) -> Error {
        Error { problem: Box::new(problem.into()), source: self.clone() }
    }

    pub fn warnings(self: &Arc<Self>, problems: Vec<Problem>) -> Vec<Error> {
        problems.into_iter().map(|problem| self.error(problem)).collect()
    }
}

impl Error {
    /// A front end's own error or warning about `file`, to be shown as the others are.
    pub fn new(kind: ErrorKind, file: impl Into<PathBuf>, message: impl fmt::Display) -> Self {
        let source = Source { path: file.into(), ..Source::default() };
        Arc::new(source).error(Problem::of_kind(kind, message))
    }

    /// The same, with what to do about it.
    #[must_use]
    pub fn with_help(mut self, help: impl fmt::Display) -> Self {
        self.problem.help = Some(help.to_string());
        self
    }

    /// What kind of trouble this is.
    pub fn kind(&self) -> ErrorKind {
        self.problem.kind
    }

    /// The cause, as one sentence without the place. Names in it are as the file has them.
    pub fn message(&self) -> &str {
        self.problem.cause.as_ref().map_or(&self.problem.message, |cause| cause.message())
    }

    /// The file at fault: the one that was opened, a model or character that it names, or the output.
    pub fn file(&self) -> &Path {
        self.other_file().and_then(|cause| cause.file()).unwrap_or(&self.place().source.path)
    }

    /// The line in [`file`](Self::file), from 1.
    pub fn line(&self) -> Option<usize> {
        self.other_file().map_or_else(|| self.place().line(), |cause| cause.line())
    }

    /// The character in that line, from 1.
    pub fn column(&self) -> Option<usize> {
        self.other_file().map_or_else(|| self.place().column(), |cause| cause.column())
    }

    /// The line of the scene or character file that was opened. For a fault in a file that it names,
    /// that is the line which does so.
    pub fn scene_line(&self) -> Option<usize> {
        self.outer_place().line().or_else(|| {
            let place = self.place();
            place.line().filter(|_| place.source.path == self.source.path)
        })
    }

    /// What to do about it, where that is known.
    pub fn help(&self) -> Option<&str> {
        self.problem.help.as_deref().or_else(|| self.problem.cause.as_ref()?.help())
    }

    /// The files on the disk that had been read or looked for: those whose change may mend it.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.source.inputs
    }

    /// As the command shows it: with the scene's line and a mark under the place, and safe to
    /// print. With `color` it has ANSI escapes.
    pub fn render(&self, severity: Severity, color: bool) -> String {
        let (problem, place) = (&self.problem, self.place());
        let path = shown(&place.source.path);
        let names_file = self.other_file().is_some() || problem.message.contains(&path);
        let title = match place.line() {
            None if !names_file => format!("{path}: {}", problem.message),
            _ => problem.message.clone(),
        };
        let level = match severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        // Only a reader's own error has several lines, and it has escaped the file's text.
        let title = if problem.cause.is_some() { title } else { printable(&title) };
        let mut group = Group::with_title(level.primary_title(title));
        group = group.elements(place.snippet(AnnotationKind::Primary));
        if problem.origin.is_some() && place.line().is_some() {
            group = group.elements(self.outer_place().snippet(AnnotationKind::Context));
        }
        if let Some(help) = &problem.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group])
    }

    /// For a page that is sent to others: with no folder, and no line of a file.
    pub(crate) fn for_sharing(&self) -> String {
        let file = self.file().file_name().unwrap_or_default().to_string_lossy();
        let line = self.line().map(|line| format!(":{line}")).unwrap_or_default();
        let help = self
            .help()
            .map(|help| format!("\nhelp: {}", without_folders(help)))
            .unwrap_or_default();
        format!("warning: {}{line}: {}{help}", printable(&file), without_folders(self.message()))
    }

    /// A reader's or writer's error that names its own file.
    fn other_file(&self) -> Option<&jointwise_assets::Error> {
        self.problem.cause.as_ref().filter(|cause| cause.file().is_some())
    }

    /// In the innermost scene or character file.
    fn place(&self) -> Place<'_> {
        match self.problem.origin.as_deref() {
            Some((source, span)) => Place { source, span: *span },
            None => self.outer_place(),
        }
    }

    /// In the file that was opened.
    fn outer_place(&self) -> Place<'_> {
        Place { source: &self.source, span: self.problem.span }
    }
}

#[derive(Clone, Copy)]
struct Place<'a> {
    source: &'a Source,
    /// Empty for the file as a whole.
    span: Span,
}

impl<'a> Place<'a> {
    fn text_before(self) -> Option<&'a str> {
        let text = &self.source.text;
        let is_placed = self.span != Span::default() && !text.is_empty();
        is_placed.then(|| &text[..text.floor_char_boundary(self.span.start)])
    }

    fn line(self) -> Option<usize> {
        Some(self.text_before()?.matches('\n').count() + 1)
    }

    fn column(self) -> Option<usize> {
        Some(self.text_before()?.rsplit('\n').next()?.chars().count() + 1)
    }

    /// Its lines, with a mark under it.
    fn snippet(self, kind: AnnotationKind) -> Option<Snippet<'static, Annotation<'static>>> {
        let (text, start) = (&self.source.text, self.text_before()?.len());
        let end = text.ceil_char_boundary(self.span.end).max(start);
        let (lines, span) = excerpt(text, start..end);
        let snippet = Snippet::source(lines).line_start(self.line()?);
        Some(snippet.path(shown(&self.source.path)).annotation(kind.span(span)))
    }
}

/// The lines of `text` that `span` touches, safe to print, and where it lies in them.
fn excerpt(text: &str, span: Range<usize>) -> (String, Range<usize>) {
    let first = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
    let last = text[span.end..].find('\n').map_or(text.len(), |newline| span.end + newline);
    let [before, within, after] = [first..span.start, span.clone(), span.end..last].map(|part| {
        let lines = text[part].split('\n').map(|line| printable(line.trim_end_matches('\r')));
        lines.collect::<Vec<_>>().join("\n")
    });
    (format!("{before}{within}{after}"), before.len()..before.len() + within.len())
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// Cuts each path that `text` quotes down to its last part. A node's `model/name` is no path.
fn without_folders(text: &str) -> String {
    let bare = |(place, piece): (usize, &str)| {
        let last =
            piece.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default();
        let is_node = piece.matches('/').count() == 1
            && !piece.starts_with('/')
            && !piece.contains(['\\', ':'])
            && !last.contains('.');
        printable(if place % 2 == 1 && !is_node { last } else { piece })
    };
    text.split('`').enumerate().map(bare).collect::<Vec<_>>().join("`")
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&shown(self.file()))?;
        if let Some((line, column)) = self.line().zip(self.column()) {
            write!(out, ":{line}:{column}")?;
        }
        write!(out, ": {}", printable(self.message()))?;
        self.help().map_or(Ok(()), |help| write!(out, "\n  help: {}", printable(help)))
    }
}

// Not derived, which would show the whole scene file.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}
