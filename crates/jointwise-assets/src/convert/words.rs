//! Reading text word by word, with errors that point at the word.

use std::borrow::Cow;

use jointwise::glam::DVec3;

use crate::text::offset_in;
use crate::{Error, Result};

/// How much of a word a message repeats.
const QUOTED: usize = 40;

/// A place in a text. Braces are words of their own, a colon or backslash is a space, and a
/// word that begins with `#` or `//` begins a comment.
#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    text: &'a str,
    pub rest: &'a str,
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, ':' | '\\')
}

/// Spaces part the numbers, so a comma within one can only be a decimal comma.
pub(super) fn finite(word: &str) -> Option<f64> {
    let number = word.parse::<f64>().or_else(|_| word.replace(',', ".").replace('−', "-").parse());
    number.ok().filter(|&number| (number as f32).is_finite())
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        // Old tools end a file with Ctrl-Z or zeros.
        let text =
            text.trim_end_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{1a}'));
        Self { text, rest: text }
    }

    /// The same words, whose errors cost nothing because they do not look for their line.
    pub fn unplaced(self) -> Self {
        Self::new(self.rest)
    }

    /// An error at `word`, a slice of the text.
    pub fn place(&self, word: &str, error: Error) -> Error {
        error.at(self.text, offset_in(self.text, word))
    }

    /// The next word, which must be there. `wanted` says what belongs here.
    pub fn require(&mut self, wanted: &str) -> Result<&'a str> {
        let start = *self;
        self.next().ok_or_else(|| {
            let error = match self.rest.as_ptr() == self.text[self.text.len()..].as_ptr() {
                true => Error::cut(format!("it ends where {wanted} should follow")),
                false => Error::invalid(format!("the line ends where {wanted} should follow")),
            };
            self.place(start.rest, error)
        })
    }

    /// The place of the next word among `keywords`, in any letter case.
    pub fn keyword(&mut self, keywords: &[&str]) -> Result<usize> {
        let wanted =
            || keywords.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(" or ");
        let Some(word) = self.peek() else { return self.require(&wanted()).map(|_| 0) };
        self.next();
        keywords.iter().position(|keyword| keyword.eq_ignore_ascii_case(word)).ok_or_else(|| {
            let error =
                Error::invalid(format!("expected {}, but found `{word:.QUOTED$}`", wanted()));
            self.place(word, error.with_nearest(word, keywords))
        })
    }

    pub fn peek(mut self) -> Option<&'a str> {
        self.next()
    }

    /// Passes over the next word if it is `keyword`.
    pub fn accept(&mut self, keyword: &str) -> bool {
        self.peek().is_some_and(|word| word.eq_ignore_ascii_case(keyword)) && self.next().is_some()
    }

    /// What is left of the line, or of the line before the first of `stops`, which are ASCII.
    pub fn rest_of_line(&mut self, stops: &[u8]) -> &'a str {
        let end = self.rest.bytes().position(|b| b == b'\n' || b == b'\r' || stops.contains(&b));
        let (line, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        line.trim()
    }

    /// A number that fits an `f32`.
    pub fn number(&mut self) -> Result<f64> {
        let word = self.require("a number")?;
        self.parse(word)
    }

    /// `word` as a number that fits an `f32`.
    pub fn parse(&self, word: &str) -> Result<f64> {
        finite(word).ok_or_else(|| {
            self.place(word, Error::invalid(format!("`{word:.QUOTED$}` is not a finite number")))
        })
    }

    pub fn vector(&mut self) -> Result<DVec3> {
        Ok(DVec3::new(self.number()?, self.number()?, self.number()?))
    }

    /// A count, with its word.
    pub fn count(&mut self) -> Result<(u64, &'a str)> {
        let word = self.require("a count")?;
        match word.parse::<f64>() {
            Ok(count) if count >= 0.0 && count.fract() == 0.0 => Ok((count as u64, word)),
            _ => Err(self.place(word, Error::invalid(format!("`{word:.QUOTED$}` is not a count")))),
        }
    }

    /// The words of each line that is left.
    pub fn lines(self) -> impl Iterator<Item = Self> {
        self.rest.split(['\n', '\r']).map(move |line| Self { rest: line, ..self })
    }

    /// The first word of each line that has one, and the rest. A backslash at the end of a line
    /// joins the next to it, except in a comment.
    pub fn statements(mut self) -> impl Iterator<Item = (&'a str, Self)> {
        std::iter::from_fn(move || {
            let keyword = self.next()?;
            let start = self.rest;
            loop {
                let line = self.rest_of_line(&[]);
                if !line.ends_with('\\') || line.contains('#') || self.rest.is_empty() {
                    break;
                }
                self.rest = self.rest.strip_prefix("\r\n").unwrap_or(&self.rest[1..]);
            }
            Some((keyword, Self { rest: &start[..start.len() - self.rest.len()], ..self }))
        })
    }

    /// All that is left of a statement. A name such as `Material #25` holds no comment.
    pub fn name(self) -> Cow<'a, str> {
        if !self.rest.contains(['\n', '\r']) {
            return self.rest.trim().into();
        }
        let lines =
            self.rest.split(['\n', '\r']).map(|line| line.trim().trim_end_matches('\\').trim());
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ").into()
    }

    fn next(&mut self) -> Option<&'a str> {
        loop {
            self.rest = self.rest.trim_start_matches(is_space);
            if !self.rest.starts_with('#') && !self.rest.starts_with("//") {
                break;
            }
            self.rest_of_line(&[]);
        }
        let end = self.rest.find(|c| is_space(c) || matches!(c, '{' | '}'));
        let (word, rest) = self.rest.split_at(end.map_or(self.rest.len(), |end| end.max(1)));
        self.rest = rest;
        Some(word).filter(|word| !word.is_empty())
    }

    pub fn iter(mut self) -> impl Iterator<Item = &'a str> {
        std::iter::from_fn(move || self.next())
    }
}
