//! `[[clip]]`: clips from other files, copies, edits, events and curves.

use jointwise::Clip;
use jointwise::clip::{Curve, Interpolation};
use jointwise_assets::Model;

use super::clip_edits;
use super::limits::{check_keys, key_bytes};
use super::names::{Names, Variables, check_not_empty};
use super::tables::ClipTable;
use crate::file::{At, Name, Numbers};
use crate::files::Files;
use crate::joint_map;
use crate::model_clips::{self, find_clip};
use crate::problem::{Locate, Result};

/// The model's `clips` keep their places. One that a table brings in under a name of theirs takes
/// that one's place.
pub fn read(
    tables: &[At<ClipTable>],
    model: &Model,
    variables: &Variables,
    clips: &mut Vec<Clip>,
    files: &mut Files,
) -> Result<Names> {
    let mut names =
        Names::new("clip", "the model has no clips: bring one in with `[[clip]]` and `file`");
    for clip in &*clips {
        names.add(clip.name());
    }
    let mut bytes = 0;
    let mut defined = Names::new("`[[clip]]`", "");
    // Files first, so that a copy may be of a clip that a later table brings in.
    let (imports, others): (Vec<_>, Vec<_>) = tables.iter().partition(|table| table.file.is_some());
    for table in imports.into_iter().chain(others) {
        if let (None, Some(map)) = (&table.file, &table.map) {
            return Err(map.problem("a `map` is for a clip from a `file`"));
        }
        let clip = match (&table.file, &table.clip) {
            (Some(file), _) => import(table, file, model, files)?,
            (None, None) if !table.edits() => continue,
            (None, original) => {
                let original = &clips[names.find(original.as_ref().unwrap_or(&table.name))?];
                clip_edits::in_range(table, original, model, &mut files.warnings)?
            }
        };
        let clip = clip_edits::apply(table, clip, model, &mut files.warnings)?;
        defined.declare(&table.name)?;
        bytes += key_bytes(&clip);
        check_keys(bytes).at(table.span)?;
        let place = names.get(&table.name).unwrap_or_else(|| names.add(&table.name));
        let clip = clip.with_name(&names.all()[place]);
        match clips.get_mut(place) {
            Some(replaced) => *replaced = clip,
            None => clips.push(clip),
        }
    }
    let mut by_clip = vec![Vec::new(); clips.len()];
    for table in tables {
        by_clip[names.find(&table.name)?].push(table);
    }
    let marked = (std::mem::take(clips).into_iter().zip(by_clip))
        .map(|(clip, tables)| with_marks(clip, &tables, variables));
    *clips = marked.collect::<Result<_>>()?;
    Ok(names)
}

fn import(table: &ClipTable, file: &At<String>, model: &Model, files: &mut Files) -> Result<Clip> {
    let source = files.model(file)?;
    let name = match &table.clip {
        Some(name) => name.clone(),
        None => implied_clip(&table.name, file, &source)?,
    };
    let clip = &source.clips()[find_clip(&source, &name).at(name.span)?];
    let clip = clip_edits::in_range(table, clip, &source, &mut files.warnings)?;
    let map = table.map.as_ref().map(|map| joint_map::read(map, files)).transpose()?;
    let overrides = map.map(|map| map.overrides(model.rig(), source.rig())).transpose()?;
    let (clip, warning) =
        model_clips::import(&clip, &source, model, &overrides.unwrap_or_default(), "model", file)?;
    files.warnings.extend(warning);
    Ok(clip)
}

/// The clip of `source` that a table without `clip` means: the one called `name`, or else the only
/// one. Exporters leave empty takes beside that, which do not count.
fn implied_clip(name: &Name, file: &At<String>, source: &Model) -> Result<Name> {
    if find_clip(source, name).is_ok() {
        return Ok(name.clone());
    }
    let motions = model_clips::motions(source);
    let known = Vec::from_iter(motions.iter().map(|&at| source.clips()[at].name()));
    if known.len() > 1 {
        let problem = format!(
            "`{}` has several clips, and none is called `{}`: name one as `clip`",
            **file, **name
        );
        return Err(name.problem(problem).suggest(name, known));
    }
    let only = known.first().copied().or(source.clips().first().map(Clip::name));
    let only = only.ok_or_else(|| file.problem("the file has no clip"))?;
    Ok(At { value: only.into(), span: file.span })
}

/// With the events and curves of `tables`.
fn with_marks(mut clip: Clip, tables: &[&At<ClipTable>], variables: &Variables) -> Result<Clip> {
    for (name, times) in tables.iter().flat_map(|table| &table.events.0) {
        check_not_empty(name)?;
        for time in &times.items {
            let marked = clip.with_event(name, time.value).at(time.span);
            clip = marked
                .map_err(|problem| problem.help("times are seconds from the clip's start"))?;
        }
    }
    // By name, as the clip keeps them: each then goes at the end of its list.
    let mut curves = Vec::from_iter(tables.iter().flat_map(|table| &table.curves.0));
    curves.sort_by_key(|(name, _)| &name.value);
    for (name, keys) in curves {
        clip =
            clip.with_curve(&variables.curves.spelled(name)?, curve(name, keys)?).at(name.span)?;
    }
    Ok(clip)
}

fn curve(name: &Name, keys: &[At<Numbers<2>>]) -> Result<Curve> {
    let Some(first) = keys.first() else {
        let problem = name.problem(format!("the curve `{}` has no key", **name));
        return Err(problem.help("write pairs of a time and a value, as in `[[0, 1], [0.5, 0]]`"));
    };
    if first.0[0] < 0.0 {
        return Err(
            first.problem(format!("a key's time cannot be negative, but is {}", first.0[0]))
        );
    }
    if let Some([before, key]) = keys.windows(2).find(|pair| pair[1].0[0] <= pair[0].0[0]) {
        let (time, earlier) = (key.0[0], before.0[0]);
        let problem =
            format!("this key at {time} s is not later than the one before, at {earlier} s");
        return Err(key.problem(problem).help("a key is `[time, value]`, and times rise"));
    }
    let (times, values): (Vec<_>, Vec<_>) = keys.iter().map(|key| (key.0[0], key.0[1])).unzip();
    Curve::new(Interpolation::Linear, 1, times, values).at(name.span)
}
