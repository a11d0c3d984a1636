//! Suggestions for a misspelled name, by optimal string alignment distance (Damerau-Levenshtein).

use crate::text::{NOT_UTF8, is_garbled};

/// The most names that are compared.
const MOST_NAMES: usize = 100_000;
/// The most names that [`advice`] lists.
const LISTED: usize = 12;
/// A name that is less alike than this is not suggested.
const LEAST_LIKENESS: f64 = 0.45;

/// "did you mean …?", or a list of names where none is near. `None` if there are no names.
pub fn advice(written: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let known: Vec<_> = known.into_iter().take(MOST_NAMES).collect();
    if is_garbled(written) {
        return Some(NOT_UTF8.into());
    }
    did_you_mean(written, &known).or_else(|| {
        let mut listed: Vec<_> =
            known.iter().take(LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
        if known.len() > LISTED {
            listed.push("and more".into());
        }
        (!listed.is_empty()).then(|| format!("choose from {}", listed.join(", ")))
    })
}

/// Offers the first of `known` that `written` is most like, if it is like any.
pub(crate) fn did_you_mean(written: &str, known: &[impl AsRef<str>]) -> Option<String> {
    // Edit distance is quadratic, and a name's start tells enough.
    let fold = |name: &str| name.chars().take(64).flat_map(char::to_lowercase).collect::<String>();
    let written = fold(written);
    let mut nearest = None;
    let mut best = LEAST_LIKENESS;
    for name in known.iter().map(AsRef::as_ref) {
        let likeness = likeness(&written, &fold(name));
        if likeness > best {
            nearest = Some(name);
            best = likeness;
        }
    }
    nearest.map(|name| format!("did you mean `{name}`?"))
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
