//! `[[state]]`: one clip, or a blend space.

use std::collections::HashMap;

use jointwise::crowd::StateDescription;
use jointwise::glam::Vec2;

use super::layers::BASE;
use super::scope::Scope;
use super::tables::StateTable;
use super::values::{OneOrMore, Point};
use crate::file::{At, Name};
use crate::problem::Result;

pub fn read(table: &At<StateTable>, scope: &Scope) -> Result<StateDescription> {
    let mut state = StateDescription::new(&table.name);
    let layer = table.layer.as_ref().map(|name| scope.layers.spelled(name)).transpose()?;
    state.layer = layer.filter(|name| name != BASE);
    state.looping = table.looping.unwrap_or(true);
    state.speed = scope.variables.speed(table.speed.as_ref())?;
    state.root_motion = table.root_motion.map(|moves| *moves);
    state.mask = scope.nodes.mask(table.mask.as_ref())?;
    let blend_key = table.by.as_ref().map(|by| ("by", by.span));
    let blend_key = blend_key.or(table.at.as_ref().map(|at| ("at", at.span)));
    match (&table.clip, &table.clips, blend_key) {
        (Some(_), Some(clips), _) => {
            let problem = clips.problem("a state has a `clip` or `clips`, not both");
            return Err(problem.help("move the `clip` into the list"));
        }
        (_, None, Some((key, span))) => {
            let problem = span.problem(format!("`{key}` is for a blend space, which has `clips`"));
            return Err(problem.help("list the clips to mix, as in `clips = [\"Walk\", \"Run\"]`"));
        }
        (None, None, None) if state.layer.is_none() => {
            let problem = table.problem("this table needs the key `clip`, or `clips`");
            return Err(
                problem.help("only a state with a `layer` may be empty, to show those below")
            );
        }
        (None, None, None) => {}
        (Some(clip), None, None) => state.clips.push(scope.clips.spelled(clip)?),
        (None, Some(clips), _) => read_blend_space(table, clips, scope, &mut state)?,
    }
    Ok(state)
}

fn read_blend_space(
    table: &At<StateTable>,
    clips: &At<Vec<Name>>,
    scope: &Scope,
    state: &mut StateDescription,
) -> Result<()> {
    state.clips = clips.iter().map(|clip| scope.clips.spelled(clip)).collect::<Result<_>>()?;
    let (by, at) = match (&table.by, &table.at) {
        _ if clips.is_empty() => return Err(clips.problem("the list of clips is empty")),
        (Some(by), Some(at)) => (by, at),
        (None, None) if clips.len() == 1 => return Ok(()),
        (by, _) => {
            let key = if by.is_none() { "by" } else { "at" };
            return Err(table.problem(format!("a state with `clips` needs the key `{key}`")).help(
                "`by` names the parameter that mixes them, and `at` has its value for each clip",
            ));
        }
    };
    state.by = parameters(by, scope)?;
    if at.len() != clips.len() {
        let (points, clips) = (at.len(), clips.len());
        let problem = at.problem(format!("`at` has a length of {points}, but `clips` of {clips}"));
        return Err(problem.help("each clip needs the point at which it plays alone"));
    }
    let mut taken = HashMap::new();
    for (written, clip) in at.iter().zip(&state.clips) {
        let point = point(written, state.by.len())?;
        // Adding zero turns -0 into 0.
        if let Some(other) = taken.insert((point + 0.0).to_array().map(f32::to_bits), clip) {
            let problem =
                format!("`{other}` and `{clip}` are at the same point of the blend space");
            return Err(written.problem(problem).help("give each clip a point of its own"));
        }
        state.at.push(point);
    }
    Ok(())
}

fn parameters(by: &OneOrMore<String>, scope: &Scope) -> Result<Vec<String>> {
    let names = by.items.iter().map(|name| scope.variables.parameter(name, &[]));
    let names = names.collect::<Result<Vec<_>>>()?;
    match &names[..] {
        [first, second] if first == second => {
            Err(by.items[1].problem(format!("`by` names `{first}` twice")))
        }
        [_] | [_, _] => Ok(names),
        _ => Err(by.span.problem(format!("`by` takes one or two parameters, not {}", names.len()))),
    }
}

fn point(written: &At<Point>, parameters: usize) -> Result<Vec2> {
    match (written.value, parameters) {
        (Point::Single(x), 1) => Ok(Vec2::new(x, 0.0)),
        (Point::Pair(pair), 2) => Ok(pair.into()),
        (Point::Single(_), _) => {
            Err(written.problem("`by` has two parameters, so `at` takes pairs"))
        }
        (Point::Pair(_), _) => {
            Err(written.problem("`by` has one parameter, so `at` takes numbers, not pairs"))
        }
    }
}
