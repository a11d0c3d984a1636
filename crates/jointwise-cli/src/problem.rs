//! Errors and warnings, shown with the text that they are about.

use std::fmt::{self, Display};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// A stretch of the scene file, in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    start: usize,
    end: usize,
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
    message: String,
    /// Empty where the problem has no place in the scene file.
    span: Span,
    help: Option<String>,
    /// Whether the message begins with the file that it is about.
    names_file: bool,
}

pub type Result<T> = std::result::Result<T, Problem>;

impl Problem {
    /// A problem that has no place in the scene file.
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), span: Span::default(), help: None, names_file: false }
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
        Self::new(error)
    }
}

impl From<jointwise_assets::Error> for Problem {
    fn from(error: jointwise_assets::Error) -> Self {
        Self { names_file: error.file().is_some(), ..Self::new(error) }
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

/// "did you mean …?", or a list of names where none is near.
pub fn advice(written: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    const LISTED: usize = 12;
    // Edit distance is quadratic, and a name's start tells enough.
    let fold = |name: &str| name.chars().take(64).flat_map(char::to_lowercase).collect::<String>();
    let written = fold(written);
    let (mut listed, mut count) = (Vec::new(), 0);
    let mut nearest = (0.45, None);
    for name in known.into_iter().take(100_000) {
        let name = name.as_ref();
        let likeness = likeness(&written, &fold(name));
        if likeness > nearest.0 {
            nearest = (likeness, Some(format!("did you mean `{name}`?")));
        }
        count += 1;
        if count <= LISTED {
            listed.push(format!("`{name}`"));
        }
    }
    if count > LISTED {
        listed.push("and more".into());
    }
    nearest.1.or_else(|| (count > 0).then(|| format!("choose from {}", listed.join(", "))))
}

/// From 0, nothing in common, to 1, the same.
fn likeness(written: &str, known: &str) -> f64 {
    let (short, long) =
        if written.len() < known.len() { (written, known) } else { (known, written) };
    let edits = strsim::osa_distance(written, known);
    let by_edits = 1.0 - edits as f64 / long.chars().count().max(1) as f64;
    // `LeftFoot` for `mixamorig:LeftFoot` is many edits away, yet plainly meant.
    let is_part = short.len() >= 3 && long.contains(short);
    if is_part { 0.6 + 0.4 * by_edits } else { by_edits }
}

/// The file that problems point into.
#[derive(Debug, Clone, Default)]
pub struct Source {
    pub path: String,
    /// Empty for a model, or a file that could not be read.
    pub text: String,
}

impl Source {
    /// The problem as an error, with terminal colours if `styled`.
    pub fn error(&self, problem: &Problem, styled: bool) -> String {
        self.render(Level::ERROR, problem, styled)
    }

    /// The problem as a warning.
    pub fn warning(&self, problem: &Problem, styled: bool) -> String {
        self.render(Level::WARNING, problem, styled)
    }

    fn render(&self, level: Level<'static>, problem: &Problem, styled: bool) -> String {
        let start = self.text.floor_char_boundary(problem.span.start);
        let end = self.text.ceil_char_boundary(problem.span.end).max(start);
        let is_placed = problem.span != Span::default() && !self.text.is_empty();
        let message = if is_placed || problem.names_file || problem.message.contains(&self.path) {
            problem.message.clone()
        } else {
            format!("{}: {}", self.path, problem.message)
        };
        let mut group = Group::with_title(level.primary_title(printable(&message)));
        if is_placed {
            let snippet = Snippet::source(&self.text).path(&self.path);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(start..end)));
        }
        if let Some(help) = &problem.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group])
    }
}

/// Text from a file, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}
