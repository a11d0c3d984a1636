//! From text to the tables of a scene or a character, with errors in the file's terms rather than the parser's.

use jointwise_assets::plumbing::{NOT_UTF8, decode_text, is_garbled};
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::values::HELP;
use super::{SceneFile, slips};
use crate::limits;
use crate::problem::{Locate, Problem, Result, Span};

/// A kind of TOML file.
pub trait Format: DeserializeOwned {
    /// What messages call it.
    const NOUN: &str;
    /// The keys that belong above the first table.
    const SETTINGS: &[&str];

    /// The error for a file whose `model` shows that it is of the other kind.
    fn mistaken(model: &DeValue<'_>) -> Option<Problem>;

    /// Also gives a warning of the first text that did not decode.
    fn parse(text: &str) -> Result<(Self, Option<Problem>)> {
        // Counted in the text, because parsing so many tables would take seconds.
        limits::check_nodes(text.lines().filter(|line| line.trim() == "[[node]]").count())?;
        limits::check_scene_text(text)?;
        let table = DeTable::parse(text).map_err(|error| syntax_problem(&error, text))?;
        check_version(table.get_ref(), Self::NOUN)?;
        if let Some((key, model)) = table.get_ref().get_key_value("model") {
            Self::mistaken(model.get_ref()).map_or(Ok(()), Err).at(key.span().into())?;
        }
        let garbled = check_values(table.get_ref())?;
        let file = Self::deserialize(Deserializer::from(table));
        Ok((file.map_err(|error| type_problem(&error, text, Self::SETTINGS))?, garbled))
    }
}

impl Format for SceneFile {
    const NOUN: &str = "scene";
    const SETTINGS: &[&str] = &["version", "duration", "fps", "gravity"];

    fn mistaken(model: &DeValue<'_>) -> Option<Problem> {
        model.is_str().then(|| {
            Problem::new(
                "`model` names a file, as in a character file, but this is read as a scene",
            )
            .help(
                "a character file's name ends in `.character.toml`; a scene has `[[model]]` tables",
            )
        })
    }
}

/// With `\n` at the end of each line, from any editor's encoding.
pub fn text_of(bytes: &[u8]) -> String {
    let text = decode_text(bytes);
    if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") }
}

/// Comes first: a later version's new keys would otherwise be called mistakes.
fn check_version(file: &DeTable<'_>, noun: &str) -> Result<()> {
    let Some(version) = file.get("version") else { return Ok(()) };
    match number(version.get_ref()) {
        Some(number) if number != 1.0 => Err(Span::from(version.span())
            .problem(format!("the {noun} has version {number}, but this program reads version 1"))),
        _ => Ok(()),
    }
}

fn number(value: &DeValue<'_>) -> Option<f64> {
    match value {
        DeValue::Integer(whole) => {
            let whole = i64::from_str_radix(whole.as_str(), whole.radix());
            Some(whole.map_or(f64::INFINITY, |whole| whole as f64))
        }
        DeValue::Float(float) => Some(float.as_str().parse().unwrap_or(f64::NAN)),
        _ => None,
    }
}

/// Refuses NaN, infinity and whatever would round to it, wherever it stands. Gives a warning of the
/// first text that did not decode.
fn check_values(file: &DeTable<'_>) -> Result<Option<Problem>> {
    let mut garbled = Vec::new();
    let mut pending: Vec<_> = file.iter().collect();
    while let Some((key, value)) = pending.pop() {
        match value.get_ref() {
            DeValue::Table(table) => pending.extend(table.iter()),
            DeValue::Array(list) => pending.extend(list.iter().map(|item| (key, item))),
            DeValue::String(text) if is_garbled(text) => {
                garbled.push((Span::from(value.span()), text))
            }
            other if number(other).is_some_and(|number| !(number as f32).is_finite()) => {
                return Err(Span::from(value.span()).problem(format!(
                    "`{}` holds a number that is not finite, or is too large",
                    key.get_ref()
                )));
            }
            _ => {}
        }
    }
    let warning = |(span, text): (Span, _)| {
        span.problem(format!("the name `{text}` is not UTF-8")).help(NOT_UTF8)
    };
    Ok(garbled.into_iter().min().map(warning))
}

fn span_of(error: &toml::de::Error) -> Span {
    // An empty span at the very start would mean "nowhere".
    error.span().map_or_else(Span::default, |span| (span.start..span.end.max(1)).into())
}

/// The line on which `error` starts.
fn line_of<'a>(error: &toml::de::Error, text: &'a str) -> &'a str {
    let at = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    text[start..].lines().next().unwrap_or_default().trim_ascii()
}

pub fn syntax_problem(error: &toml::de::Error, text: &str) -> Problem {
    let (span, line) = (span_of(error), line_of(error, text));
    match (slips::advice(line, error.message()), slips::bad_number(line)) {
        (None, Some(slip)) => span.problem(slip),
        (help, _) => Problem { help, ..span.problem(error.message()) },
    }
}

fn type_problem(error: &toml::de::Error, text: &str, settings: &[&str]) -> Problem {
    let (span, message) = (span_of(error), error.message());
    if let Some((message, help)) = message.rsplit_once(HELP) {
        return span.problem(message).help(help);
    }
    if let Some(rest) = message.strip_prefix("unknown field `")
        && let Some((key, known)) = rest.rsplit_once("`, expected ")
    {
        if settings.contains(&key) {
            let problem = span.problem(format!(
                "`{key}` stands below a table, so it counts as one of that table's keys"
            ));
            return problem.help("move it to the top of the file, above the first `[[table]]`");
        }
        let known = known.split('`').skip(1).step_by(2);
        return span.problem(format!("unknown key `{key}`")).suggest(key, known);
    }
    if let Some(key) = message.strip_prefix("missing field ") {
        return span.problem(format!("this table needs the key {key}"));
    }
    let line = line_of(error, text);
    if message.ends_with("map, expected a sequence") && line.starts_with('[') {
        return span.problem("this table takes double brackets").help(format!("write `[{line}]`"));
    }
    let quoted =
        message.strip_prefix("invalid type: string \"").and_then(|rest| rest.split('"').next());
    let problem = span.problem(in_plain_words(message));
    match quoted.filter(|text| text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok()) {
        Some(_) => problem.help("numbers, `true` and `false` take no quotes"),
        None => problem,
    }
}

/// Turns `invalid type: string "a", expected f32` into `expected a number, found string "a"`.
fn in_plain_words(message: &str) -> String {
    let mismatch = (message.strip_prefix("invalid type: "))
        .or_else(|| message.strip_prefix("invalid value: "))
        .and_then(|rest| rest.rsplit_once(", expected "));
    let Some((found, expected)) = mismatch else { return message.into() };
    let plain = |term| match term {
        "f32" | "f64" => "a number",
        "a boolean" => "`true` or `false`",
        "map" => "a table",
        "sequence" | "a sequence" => "a list",
        term if term.starts_with("struct ") => "a table",
        term => term,
    };
    format!("expected {}, found {}", plain(expected), plain(found))
}
