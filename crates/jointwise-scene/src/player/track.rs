//! The keys that `[[key]]` tables give one value, and the ways between them.

use jointwise::clip::KeySpan;

use crate::file::At;
use crate::file::key::{Easing, KeyTable};
use crate::file::values::seconds;
use crate::problem::{Result, Span};

pub struct Track<T> {
    keys: Vec<Key<T>>,
    /// Those of the keys, once they are sorted.
    times: Vec<f64>,
}

struct Key<T> {
    time: f64,
    value: T,
    easing: Easing,
    span: Span,
}

impl<T: Copy + PartialEq> Track<T> {
    pub fn new() -> Self {
        Self { keys: Vec::new(), times: Vec::new() }
    }

    pub fn add(&mut self, value: Option<T>, table: &At<KeyTable>) -> Result<()> {
        let time = seconds(table.time, "time")?;
        let easing = table.interpolation.unwrap_or(Easing::Linear);
        let span = table.time.map_or(table.span, |time| time.span);
        self.keys.extend(value.map(|value| Key { time, value, easing, span }));
        Ok(())
    }

    /// To be called once all keys are added. `part` and `node` name the track in an error.
    pub fn sort(&mut self, part: &str, node: &str) -> Result<()> {
        self.keys.sort_by(|a, b| a.time.total_cmp(&b.time));
        self.times = self.keys.iter().map(|key| key.time).collect();
        match self.keys.windows(2).find(|pair| pair[0].time == pair[1].time) {
            Some([_, twin]) => Err((twin.span)
                .problem(format!("`{node}` already has a {part} key at {} s", twin.time))
                .help("for a jump, give the key before it `interpolation = \"step\"`")),
            _ => Ok(()),
        }
    }

    /// The value of the first key.
    pub fn first(&self) -> Option<T> {
        self.keys.first().map(|key| key.value)
    }

    pub fn end(&self) -> f64 {
        self.keys.last().map_or(0.0, |key| key.time)
    }

    /// The times at which a `step` ends in another value.
    pub fn jumps(&self) -> impl Iterator<Item = f64> {
        let steps = self.keys.windows(2).filter(|pair| pair[0].easing == Easing::Step);
        steps.filter(|pair| pair[0].value != pair[1].value).map(|pair| pair[1].time)
    }

    pub fn at(&self, time: f64, mix: fn(T, T, f64) -> T) -> Option<T> {
        let span = KeySpan::find(&self.times, time);
        let (from, to) = (self.keys.get(span.from)?, &self.keys[span.to]);
        Some(match from.easing {
            _ if span.fraction == 0.0 => from.value,
            Easing::Step => from.value,
            Easing::Linear => mix(from.value, to.value, span.fraction),
            Easing::Smooth => mix(from.value, to.value, span.eased()),
        })
    }
}
