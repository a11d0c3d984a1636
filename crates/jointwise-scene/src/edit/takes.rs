//! Choosing a file's clips, naming them, and cutting them to their ranges.

use std::collections::HashSet;
use std::path::Path;

use jointwise::Clip;
use jointwise::clip::edit;
use jointwise_assets::Model;

use super::{ClipOptions, ClipRange, Moment};
use crate::model_clips::{find_clip, motions, says_nothing};
use crate::problem::{Problem, Result};

/// The seconds by which a range may pass a clip's end unremarked, as a rounded duration does.
const ROUNDING: f64 = 5e-3;

/// A clip on its way from an input to an output.
pub struct Take {
    pub clip: Clip,
    /// The input's clip that it comes from, and the seconds into that at which it starts.
    pub index: usize,
    pub start: f32,
}

/// The places of the clips called `names`, each once. If `all_must_exist`, a name that the model
/// lacks is an error.
pub fn named(model: &Model, names: &[String], all_must_exist: bool) -> Result<Vec<usize>> {
    let (mut places, mut seen) = (Vec::new(), HashSet::new());
    for name in names {
        match find_clip(model, name) {
            Ok(place) => places.extend(seen.insert(place).then_some(place)),
            Err(problem) if all_must_exist => return Err(problem),
            Err(_) => {}
        }
    }
    Ok(places)
}

/// What clip number `index` of a motion is called: its file's name, if it is the only one and its
/// own says nothing.
pub fn motion_name(model: &Model, index: usize, path: &Path) -> String {
    match path.file_stem().filter(|_| says_nothing(model, index) && motions(model) == [index]) {
        Some(stem) => stem.to_string_lossy().into_owned(),
        None => model.clips()[index].name().to_owned(),
    }
}

/// The clips at `places`, cut and named as `options` say. `name_of` gives their own names.
pub fn take(
    model: &Model,
    places: &[usize],
    name_of: impl Fn(usize) -> String,
    options: &ClipOptions,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<Take>> {
    if options.names_one() && places.len() > 1 {
        return Err(one_of(
            places.iter().map(|&at| model.clips()[at].name()),
            "a name is for one clip",
        ));
    }
    let mut takes = Vec::new();
    for &index in places {
        let name = options.name.clone().unwrap_or_else(|| name_of(index));
        let clip = model.clips()[index].clone().with_name(&name);
        if options.ranges.is_empty() {
            takes.push(Take { clip, index, start: 0.0 });
            continue;
        }
        let rate = frame_rate(model, Some(&clip)).or(options.fps);
        for range in &options.ranges {
            let (clip, start) = cut(&clip, range, rate, warnings)?;
            takes.push(Take {
                clip: clip.with_name(range.name.as_ref().unwrap_or(&name)),
                index,
                start,
            });
        }
    }
    Ok(takes)
}

/// The error where several clips are taken, but `rule` allows one.
pub fn one_of<'a>(names: impl ExactSizeIterator<Item = &'a str>, rule: &str) -> Problem {
    let count = names.len();
    let listed = Vec::from_iter(names.take(5).map(|name| format!("`{name}`"))).join(", ");
    let more = if count > 5 { " and more" } else { "" };
    Problem::new(format!("{rule}, but there are {count}: {listed}{more}"))
        .help("choose one with `--clip`")
}

/// The frames a second that the file states; or else that `clip` shows, or most of the file's clips.
pub fn frame_rate(model: &Model, clip: Option<&Clip>) -> Option<f64> {
    model.stated_frame_rate().or_else(|| edit::frame_rate(clip?)).or_else(|| {
        let mut rates = Vec::from_iter(model.clips().iter().filter_map(edit::frame_rate));
        rates.sort_by(f64::total_cmp);
        let alike = rates.chunk_by(|a, b| b - a < 1e-4 * a);
        alike.max_by_key(|alike| alike.len()).map(|alike| alike[alike.len() / 2])
    })
}

/// `range` of `clip`, and the seconds at which it starts there. Frames come at `rate` a second.
pub fn cut(
    clip: &Clip,
    range: &ClipRange,
    rate: Option<f64>,
    warnings: &mut Vec<Problem>,
) -> Result<(Clip, f32)> {
    let (name, duration) = (clip.name(), f64::from(clip.duration()));
    let seconds = |moment: Moment| match (moment, rate) {
        (Moment::Seconds(seconds), _) => Ok(seconds),
        (Moment::Frame(frame), Some(rate)) => Ok(frame / rate),
        (Moment::Frame(_), None) => {
            let problem = format!("`{name}` has no frames: its keys do not show a frame rate");
            Err(Problem::new(problem).help("give the range in seconds, or give `fps` too"))
        }
    };
    let (from, to) = (seconds(range.from)?, range.to.map_or(Ok(duration), seconds)?);
    let frames =
        rate.map(|rate| format!(", frame {}", (duration * rate).round())).unwrap_or_default();
    let end = format!("`{name}` ends at {duration:.3} s{frames}");
    if from > 0.0 && from as f32 >= clip.duration() {
        return Err(Problem::new(format!("the range starts at {}, but {end}", range.from)));
    }
    if let Some(last) = range.to {
        if to <= from {
            return Err(Problem::new(format!("the range from {} to {last} is empty", range.from)));
        }
        if to > duration + ROUNDING {
            warnings.push(Problem::new(format!("the range goes on to {last}, but {end}")));
        }
    }
    Ok((edit::cut(clip, from as f32..to.min(duration) as f32)?, from as f32))
}

/// Gives each name that is `taken` a number, from `#2`.
pub fn free_name(name: &str, taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{name}#{number}"));
    let mut names = std::iter::once(name.to_owned()).chain(numbered);
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}
