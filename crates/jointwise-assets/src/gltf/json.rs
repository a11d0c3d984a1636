//! Checked reading of JSON, with errors that point at the text.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::List;
use crate::text::offset_in;
use crate::{Error, Result, limits};

/// The text of a document.
#[derive(Clone)]
pub(crate) struct Source {
    pub file: PathBuf,
    pub text: String,
    /// The text was made from another format, so its lines mean nothing to the user.
    pub converted: bool,
}

impl Source {
    /// Parses `part`, a slice of the text.
    pub fn parse<'a, T: serde::Deserialize<'a>>(&self, part: &'a str) -> Result<T> {
        serde_json::from_str(part).map_err(|cause| {
            let lines = part.split_inclusive('\n').take(cause.line().saturating_sub(1));
            let offset = lines.map(str::len).sum::<usize>() + cause.column().saturating_sub(1);
            let message = cause.to_string();
            let message = message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start);
            let error = match cause.is_eof() {
                true => Error::cut("its JSON ends too soon"),
                false => Error::invalid(format!("invalid JSON: {message}")),
            };
            error.at(&self.text, offset_in(&self.text, part) + offset).in_file(&self.file)
        })
    }

    /// As [`parse`](Self::parse), into a tree, which takes far more room than its text.
    pub fn tree(&self, part: &str) -> Result<Value> {
        if part.len() > 1 << 20 {
            let values = part.bytes().filter(|byte| b",[{".contains(byte)).count();
            let bytes = 3 * values as u64 * size_of::<Value>() as u64 + 2 * part.len() as u64;
            limits::check_room("reading the file", bytes)
                .map_err(|error| error.in_file(&self.file))?;
        }
        self.parse(part)
    }

    /// The text of the value that `path` leads to, or of the last one on the way that exists.
    fn locate(&self, path: &[String]) -> &str {
        let mut part = self.text.trim_start();
        for step in path {
            let inner = match part.starts_with('[') {
                true => serde_json::from_str::<Vec<&RawValue>>(part)
                    .ok()
                    .and_then(|items| items.get(step.parse::<usize>().ok()?).copied()),
                false => serde_json::from_str::<HashMap<String, &RawValue>>(part)
                    .ok()
                    .and_then(|members| members.get(step).copied()),
            };
            let Some(inner) = inner else { break };
            part = inner.get();
        }
        part
    }

    /// Gives `error` the place that `path` leads to.
    pub fn place(&self, error: Error, path: &[String]) -> Error {
        let error = error.in_file(&self.file);
        if self.converted {
            return error;
        }
        let step = |step: &String| match step.parse::<usize>() {
            Ok(index) => format!("[{index}]"),
            Err(_) => format!(".{step}"),
        };
        let name: String = path.iter().map(step).collect();
        let error = if name.is_empty() { error } else { error.about(name.trim_start_matches('.')) };
        error.at(&self.text, offset_in(&self.text, self.locate(path)))
    }
}

/// One parsed element of a list, or the rest of the root.
pub(crate) struct Item<'a> {
    pub source: &'a Source,
    pub element: Option<(List, usize)>,
    pub value: Value,
}

impl Item<'_> {
    pub fn at(&self) -> At<'_> {
        At { item: self, value: &self.value }
    }

    /// The way from the root to `target`, a value in this item. It is found only when an error
    /// needs it, so that reading costs nothing.
    fn path_to(&self, target: &Value) -> Vec<String> {
        let mut path = Vec::new();
        if let Some((list, index)) = self.element {
            path.extend(list.path().split('/').map(str::to_owned).chain([index.to_string()]));
        }
        let mut pending = vec![(&self.value, path.len(), None)];
        while let Some((value, depth, step)) = pending.pop() {
            path.truncate(depth);
            path.extend(step);
            if std::ptr::eq(value, target) {
                break;
            }
            let depth = path.len();
            let items = value.as_array().into_iter().flatten().enumerate();
            pending.extend(items.map(|(index, item)| (item, depth, Some(index.to_string()))));
            let members = value.as_object().into_iter().flatten();
            pending.extend(members.map(|(key, member)| (member, depth, Some(key.clone()))));
        }
        path
    }
}

/// A value that knows where it stands.
#[derive(Clone, Copy)]
pub(crate) struct At<'a> {
    item: &'a Item<'a>,
    pub value: &'a Value,
}

impl<'a> At<'a> {
    /// Gives `error` this place.
    pub fn place(self, error: impl Into<Error>) -> Error {
        self.item.source.place(error.into(), &self.item.path_to(self.value))
    }

    pub fn error(self, message: impl AsRef<str>) -> Error {
        self.place(Error::invalid(message))
    }

    pub fn get(self, key: &str) -> Option<Self> {
        let members = self.value.as_object()?;
        // Nearly all objects are so small that a search is quicker than a hash.
        let value = match members.len() {
            ..16 => members.iter().find(|(name, _)| *name == key)?.1,
            _ => members.get(key)?,
        };
        Some(Self { value, ..self })
    }

    pub fn extension(self, name: &str) -> Option<Self> {
        self.get("extensions")?.get(name)
    }

    pub fn require(self, key: &str) -> Result<Self> {
        self.get(key).ok_or_else(|| self.error(format!("`{key}` is missing")))
    }

    /// Reads the member `key`, if there is one.
    pub fn optional<T>(self, key: &str, read: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The items of the list `key`; none if it is absent.
    pub fn list(self, key: &str) -> Result<Vec<Self>> {
        match self.get(key) {
            Some(list) if list.value.is_array() => Ok(list.inside().collect()),
            Some(other) => Err(other.error("must be a list")),
            None => Ok(Vec::new()),
        }
    }

    /// The items of a list, or the members of an object.
    pub fn inside(self) -> impl Iterator<Item = Self> {
        let members = self.value.as_object().into_iter().flat_map(|object| object.values());
        let items = self.value.as_array().into_iter().flatten();
        items.chain(members).map(move |value| Self { value, ..self })
    }

    pub fn text(self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.error("must be a string"))
    }

    /// The `name` member, or an empty string.
    pub fn name(self) -> Result<&'a str> {
        Ok(self.optional("name", Self::text)?.unwrap_or_default())
    }

    pub fn flag(self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.error("must be true or false"))
    }

    pub fn whole(self) -> Result<usize> {
        whole(self.value).ok_or_else(|| self.error("must be a whole number from 0 to 4294967295"))
    }

    /// An index into `what`, of which there are `count`.
    pub fn index(self, what: &str, count: usize) -> Result<usize> {
        match self.whole()? {
            index if index < count => Ok(index),
            index => {
                Err(self.error(format!("{index} is out of range: `{what}` has {count} entries")))
            }
        }
    }

    pub fn number(self) -> Result<f32> {
        let number = self.value.as_f64().ok_or_else(|| self.error("must be a number"))? as f32;
        if number.is_finite() { Ok(number) } else { Err(self.error("is too large for a float")) }
    }

    pub fn numbers<const N: usize>(self) -> Result<[f32; N]> {
        if self.value.as_array().is_none_or(|items| items.len() != N) {
            return Err(self.error(format!("must be a list of {N} numbers")));
        }
        let mut numbers = [0.0; N];
        for (number, item) in numbers.iter_mut().zip(self.inside()) {
            *number = item.number()?;
        }
        Ok(numbers)
    }

    /// The place of this string among `words`, in any letter case.
    pub fn one_of(self, words: &[&str]) -> Result<usize> {
        let text = self.text()?;
        let found = words.iter().position(|word| word.eq_ignore_ascii_case(text));
        let unknown = || Error::invalid(format!("`{text:.40}` is none of {}", words.join(", ")));
        found.ok_or_else(|| self.place(unknown().with_nearest(text, words)))
    }
}

/// JSON may write a whole number as `3.0` or `3e0`.
pub(crate) fn whole(value: &Value) -> Option<usize> {
    let number = value.as_f64()?;
    (number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&number))
        .then_some(number as usize)
}

/// Removes the extension `name` from `object`, and `extensions` with it if that is then empty.
pub(crate) fn remove_extension(object: &mut Value, name: &str) {
    let Some(extensions) = object.get_mut("extensions").and_then(Value::as_object_mut) else {
        return;
    };
    if extensions.shift_remove(name).is_some() && extensions.is_empty() {
        remove(object, &["extensions"]);
    }
}

/// Shows `visit` each `extensions` object in `value`, but for those in `extras`.
pub(crate) fn for_each_extensions(
    value: &mut Value,
    mut visit: impl FnMut(&mut Map<String, Value>),
) {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => {
                if let Some(Value::Object(extensions)) = members.get_mut("extensions") {
                    visit(extensions);
                    if extensions.is_empty() {
                        members.shift_remove("extensions");
                    }
                }
                pending.extend(members.iter_mut().filter(|it| it.0 != "extras").map(|it| it.1));
            }
            _ => {}
        }
    }
}

pub(crate) fn remove(object: &mut Value, keys: &[&str]) {
    if let Some(members) = object.as_object_mut() {
        members.retain(|key, _| !keys.contains(&key.as_str()));
    }
}
