//! The clip options, as keys of `[[clip]]`.

use std::fmt;

use jointwise::Clip;
use jointwise_assets::Model;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::tables::ClipTable;
use crate::edit::{Steps, cut, frame_rate};
use crate::file::values::schema;
use crate::file::{At, Numbers};
use crate::problem::{Locate, Problem, Result};
use crate::{ClipOptions, ClipRange};

/// As the command takes it but without a name, or two numbers of seconds.
#[derive(Debug)]
pub struct Range(ClipRange);

schema!(Range, {"anyOf": [
    {"type": "string"},
    {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2},
]});

impl<'de> Deserialize<'de> for Range {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Reader;
        impl<'de> Visitor<'de> for Reader {
            type Value = Range;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a range such as \"0.5..2\" or \"30f..90f\"")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Range, E> {
                match text.parse::<ClipRange>().map_err(E::custom)? {
                    ClipRange { name: Some(_), .. } => {
                        Err(E::custom("a range has no name here: each `[[clip]]` is one clip"))
                    }
                    range => Ok(Range(range)),
                }
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Range, A::Error> {
                let Numbers([from, to]) = Numbers::deserialize(SeqAccessDeserializer::new(list))?;
                self.visit_str(&format!("{from}..{to}"))
            }
        }
        input.deserialize_any(Reader)
    }
}

impl ClipTable {
    /// Whether it has any of the clip options.
    pub fn edits(&self) -> bool {
        let flags = [self.looping, self.in_place, self.lock_feet, self.mirror];
        let given =
            [self.range.is_some(), self.root.is_some(), self.fps.is_some(), self.reduce.is_some()];
        flags.contains(&true) || given.contains(&true)
    }
}

/// What the range of `table` keeps of `clip`, which is of `source`.
pub fn in_range(
    table: &ClipTable,
    clip: &Clip,
    source: &Model,
    warnings: &mut Vec<Problem>,
) -> Result<Clip> {
    let Some(range) = &table.range else { return Ok(clip.clone()) };
    let asked = table.fps.map(|fps| fps.positive("fps")).transpose()?;
    let (rate, known) = (frame_rate(source, Some(clip)).or(asked), warnings.len());
    let (clip, _) = cut(clip, &range.0, rate, warnings).at(range.span)?;
    warnings[known..].iter_mut().for_each(|warning| warning.span = range.span);
    Ok(clip)
}

/// `clip`, which is for `model`, with the other edits of `table`.
pub fn apply(
    table: &At<ClipTable>,
    clip: Clip,
    model: &Model,
    warnings: &mut Vec<Problem>,
) -> Result<Clip> {
    if !table.edits() {
        return Ok(clip);
    }
    let options = ClipOptions {
        looping: table.looping,
        in_place: table.in_place,
        root: table.root.as_ref().map(|name| name.value.clone()),
        lock_feet: table.lock_feet,
        mirror: table.mirror,
        fps: table.fps.map(|fps| fps.positive("fps")).transpose()?,
        reduce: table.reduce.map(|distance| distance.positive("reduce")).transpose()?,
        ..ClipOptions::default()
    };
    // Only a root can be at fault before there is a clip.
    let span = table.root.as_ref().map_or(table.span, |root| root.span);
    options.conflict().map_or(Ok(()), |conflict| Err(span.problem(conflict)))?;
    let known = warnings.len();
    let steps = Steps::new(model, &options, warnings).at(span)?;
    let (clip, _) = steps.apply(&clip, warnings).at(table.span)?;
    warnings[known..].iter_mut().for_each(|warning| warning.span = table.span);
    Ok(clip)
}
