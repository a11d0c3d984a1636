//! `[[transition]]`, and its conditions.

use jointwise::crowd::{Condition, StateDescription, TransitionDescription};

use super::layers::BASE;
use super::names::Variables;
use super::scope::Scope;
use super::tables::TransitionTable;
use crate::file::{At, Name};
use crate::problem::{Locate, Result};

/// One for each state of `from`.
pub fn read(
    table: &At<TransitionTable>,
    states: &[StateDescription],
    scope: &Scope,
) -> Result<Vec<TransitionDescription>> {
    let to = &states[scope.states.find(&table.to)?];
    let sources: Vec<_> = match &table.from {
        None => vec![None],
        Some(from) if from.items.is_empty() => {
            return Err(from.span.problem("the list of states is empty").help(ANY_STATE));
        }
        Some(from) => {
            let source = |name| source(name, to, states, scope).map(Some);
            from.items.iter().map(source).collect::<Result<_>>()?
        }
    };
    let mut transition = TransitionDescription::new(None, &to.name, conditions(table, scope)?);
    if let Some(duration) = table.duration {
        transition.duration = duration.not_negative("duration")?.abs();
    }
    let from_each = sources.into_iter().map(|from| {
        let mut transition = transition.clone();
        transition.from = from;
        transition
    });
    Ok(from_each.collect())
}

const ANY_STATE: &str = "for a transition from any state, leave `from` out";

fn source(
    name: &Name,
    to: &StateDescription,
    states: &[StateDescription],
    scope: &Scope,
) -> Result<String> {
    let means_any = ["*", "any", "any state", "anystate"].contains(&name.to_lowercase().as_str());
    let found = scope.states.find(name);
    let from = &states[found.map_err(|it| if means_any { it.help(ANY_STATE) } else { it })?];
    if from.layer != to.layer {
        let [own, other] = [from, to].map(|state| state.layer.as_deref().unwrap_or(BASE));
        let problem = name.problem(format!(
            "`{}` is a state of the layer `{own}`, but `{}` of the layer `{other}`",
            from.name, to.name
        ));
        return Err(problem.help("a transition stays within one layer"));
    }
    Ok(from.name.clone())
}

fn conditions(table: &At<TransitionTable>, scope: &Scope) -> Result<Vec<Condition>> {
    let help = "write `when = \"end\"` to go on when the state has played, or name a trigger";
    match &table.when {
        None => Err(table.problem("this table needs the key `when`").help(help)),
        Some(when) if when.items.is_empty() => {
            Err(when.span.problem("the list of conditions is empty").help(help))
        }
        Some(when) => when.items.iter().map(|text| condition(text, &scope.variables)).collect(),
    }
}

fn condition(text: &At<String>, variables: &Variables) -> Result<Condition> {
    let checked = text.parse().at(text.span).and_then(|parsed| resolved(parsed, text, variables));
    let has = |sign: &str, word: &str| {
        text.contains(sign) || text.split_whitespace().any(|it| it.eq_ignore_ascii_case(word))
    };
    checked.map_err(|problem| {
        if has("|", "or") {
            problem.help("write a transition for each alternative")
        } else if has("&", "and") {
            problem
                .help("conditions that must all hold go in a list: `[\"attack\", \"speed < 1\"]`")
        } else {
            problem
        }
    })
}

/// With its name as that was declared.
fn resolved(mut parsed: Condition, text: &At<String>, variables: &Variables) -> Result<Condition> {
    let placed = |name: &String| At { value: name.clone(), span: text.span };
    match &mut parsed {
        Condition::Trigger(name) => *name = trigger(&placed(name), variables)?,
        Condition::Compare { name, .. } if name != "phase" => {
            if name == "end" || variables.triggers.get(name).is_some() {
                let problem = text.problem(format!("`{name}` is no number, so it is not compared"));
                return Err(problem.help(format!("write `\"{name}\"` alone")));
            }
            *name = variables.parameter(&placed(name), &["phase"])?;
        }
        _ => {}
    }
    Ok(parsed)
}

fn trigger(name: &Name, variables: &Variables) -> Result<String> {
    let written = name.as_str();
    variables.triggers.spelled(name).map_err(|_| {
        if written == "phase" || variables.parameters.get(written).is_some() {
            name.problem(format!("`{written}` is a number, which alone is no condition"))
                .help(format!("compare it, as in `\"{written} > 0.5\"`"))
        } else if variables.curves.get(written).is_some() {
            name.problem(format!("`{written}` is a curve, but this takes a trigger"))
        } else {
            variables.triggers.unknown(name, &["end"])
        }
    })
}
