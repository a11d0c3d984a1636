//! The clip options.

use std::fmt;
use std::str::FromStr;

/// What is done to a file's clips. The default changes nothing.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ClipOptions {
    /// The clips to take, or none for all.
    pub clips: Vec<String>,
    /// A new name for the one clip that is taken.
    pub name: Option<String>,
    /// What to keep of each clip. Several ranges, all with names, split one clip.
    pub ranges: Vec<ClipRange>,
    /// Whether to find the best cycle, and close it in pose and in speed.
    pub looping: bool,
    /// Whether to remove the travel and turn over the ground.
    pub in_place: bool,
    /// The node to move those onto. One called `root` is added if the model has none.
    pub root: Option<String>,
    /// Whether to remove the sliding of planted feet.
    pub lock_feet: bool,
    /// Whether to swap left and right.
    pub mirror: bool,
    /// Frames a second to resample to.
    pub fps: Option<f64>,
    /// How far a joint may stray for the sake of fewer keys, in the output's units.
    pub reduce: Option<f32>,
    /// What every length of an input is multiplied by.
    pub scale: Option<f32>,
    /// Whether an input has z up, and is to be turned so that y is.
    pub z_up: bool,
    /// Whether to drop `mixamorig:` and the like from the names of an input's nodes.
    pub strip_prefix: bool,
    /// The nodes to drop from an input, with all under them.
    pub remove: Vec<String>,
}

impl ClipOptions {
    /// Whether any of them is about clips, and not only about the model.
    pub(super) fn needs_clips(&self) -> bool {
        let Self { scale, z_up, strip_prefix, .. } = *self;
        *self != Self { scale, z_up, strip_prefix, remove: self.remove.clone(), ..Self::default() }
    }

    /// Whether they give a name, which is for one clip.
    pub(super) fn names_one(&self) -> bool {
        self.name.is_some() || self.ranges.iter().any(|range| range.name.is_some())
    }

    /// Why they do not go together, if they do not.
    pub fn conflict(&self) -> Option<String> {
        let names = Vec::from_iter(self.ranges.iter().filter_map(|range| range.name.as_ref()));
        let mut seen = std::collections::HashSet::new();
        if let Some(twice) = names.iter().find(|name| !seen.insert(**name)) {
            return Some(format!("two ranges are called `{twice}`"));
        }
        let conflict = if self.ranges.len() > names.len().max(1) {
            "each of several ranges needs a name, as in `Walk=0..1.5`"
        } else if self.name.is_some() && !names.is_empty() {
            "a range that has a name already names its clip"
        } else if self.in_place && self.root.is_some() {
            "the travel is either removed or moved onto a root, not both"
        } else {
            return None;
        };
        Some(conflict.into())
    }
}

/// A stretch of a clip. It parses from `[NAME=]FROM..TO`, where either end may be left out.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ClipRange {
    /// That of the clip that it becomes.
    pub name: Option<String>,
    /// Where it starts.
    pub from: Moment,
    /// Where it ends, or `None` for the clip's end.
    pub to: Option<Moment>,
}

/// A time in a clip.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Moment {
    /// From its start.
    Seconds(f64),
    /// At its file's frame rate. The first is 0.
    Frame(f64),
}

impl FromStr for ClipRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, span) =
            text.rsplit_once('=').map_or((None, text), |it| (Some(it.0.trim()), it.1));
        let form = "expected FROM..TO in seconds or frames, as in `0.5..2` or `Walk=30f..90f`";
        let (from, to) = span.split_once("..").ok_or(form)?;
        // `1...2` could be read in two ways.
        if name == Some("") || to.starts_with('.') {
            return Err(form.into());
        }
        let moment = |text: &str| {
            let text = text.trim().to_ascii_lowercase();
            let (number, kind): (_, fn(f64) -> Moment) = match text.strip_suffix('f') {
                Some(number) => (number, Moment::Frame),
                None => (text.strip_suffix('s').unwrap_or(&text), Moment::Seconds),
            };
            match number.trim_end().parse::<f64>() {
                _ if text.is_empty() => Ok(None),
                Ok(number) if number < 0.0 => Err("a clip starts at 0, so no time is negative"),
                Ok(number) if (number as f32).is_finite() => Ok(Some(kind(number.abs()))),
                _ => Err(form),
            }
        };
        let (from, to) = (moment(from)?.unwrap_or(Moment::Seconds(0.0)), moment(to)?);
        if let (Moment::Seconds(from), Some(Moment::Seconds(to)))
        | (Moment::Frame(from), Some(Moment::Frame(to))) = (from, to)
            && to <= from
        {
            return Err("a range must end after it starts".into());
        }
        Ok(Self { name: name.map(String::from), from, to })
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seconds(seconds) => write!(out, "{seconds} s"),
            Self::Frame(frame) => write!(out, "frame {frame}"),
        }
    }
}
