//! The scene's `[[ik]]` in a character: its goal is the game's, or one of its own nodes.

use jointwise::Poses;
use jointwise::crowd::IkDescription;

use super::names::Names;
use super::scope::Scope;
use super::tables::CharacterIkTable;
use crate::file::At;
use crate::file::ik::{Place, SolverKind};
use crate::file::solver::upward_axis;
use crate::graph::UniqueNames;
use crate::problem::{Locate, Problem, Result};

/// A table without a `name` takes its first tip's, or `feet`.
pub fn read(
    tables: &[At<CharacterIkTable>],
    scope: &Scope,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<IkDescription>> {
    let (mut written, mut unique) = (Names::new("solver", ""), UniqueNames::default());
    for name in tables.iter().filter_map(|table| table.name.as_ref()) {
        written.declare(name)?;
        unique.claim(name);
    }
    let mut rest = Poses::new(&scope.nodes.rig, 1);
    let solvers = tables.iter().map(|table| {
        let mut ik = solver(table, scope, &mut rest)?;
        warnings.extend(table.unused_keys());
        ik.name = match (&table.name, table.kind()) {
            (Some(name), _) => name.value.clone(),
            (None, SolverKind::Feet) => unique.claim("feet"),
            (None, _) if ik.target.is_some() => unique.claim(&ik.solver.tips[0]),
            (None, _) => {
                return Err(table.problem("this table needs a `name` or a `target`").help(
                    "the game sets a goal by its `name`; a `target` is one of the character's nodes",
                ));
            }
        };
        Ok(ik)
    });
    solvers.collect()
}

/// Without its name.
fn solver(table: &At<CharacterIkTable>, scope: &Scope, rest: &mut Poses) -> Result<IkDescription> {
    refuse_scene_keys(table)?;
    let nodes = &scope.nodes;
    let solver = table.describe(|name| nodes.names.spelled(name), |name| nodes.parent(name))?;
    let mut ik = IkDescription::new("", solver.kind, &solver.root, &[]);
    ik.solver = solver;
    ik.weight = scope.variables.weight(table.weight.as_ref())?;
    let (target, matched) = match table.kind() {
        SolverKind::Feet => {
            if let Some(name) = &table.floor {
                let world = rest.world(0, nodes.id(name)?).at(name.span)?;
                ik.solver.floor = Some((nodes.names.spelled(name)?, upward_axis(world)));
            }
            return Ok(ik);
        }
        SolverKind::FullBody => shared_goal(table)?,
        kind => {
            ik.pole = table.pole.as_ref().map(|pole| own_node(pole, "pole", scope)).transpose()?;
            (table.target.as_ref(), table.match_rotation.filter(|_| kind != SolverKind::Aim))
        }
    };
    ik.target = target.map(|target| own_node(target, "target", scope)).transpose()?;
    if let Some(matched) = matched.filter(|matched| **matched) {
        if target.is_none() {
            let problem = matched.problem("`match_rotation` needs a node as `target`");
            return Err(problem.help("a goal that the game sets has its own rotation"));
        }
        ik.match_rotation = true;
    }
    Ok(ik)
}

/// The `target` and `match_rotation` of a full body's goals.
type SharedGoal<'a> = (Option<&'a At<Place>>, Option<At<bool>>);

fn shared_goal(table: &CharacterIkTable) -> Result<SharedGoal<'_>> {
    let goals = table.goals.as_ref().map_or(&[][..], |goals| &goals[..]);
    let own = goals.iter().find_map(|goal| goal.target.as_ref());
    match own.filter(|_| goals.len() > 1) {
        Some(target) => Err(target
            .problem("the game sets the goals of a character's `full_body` that has several")
            .help("give it a `name`, and a tip that follows a node an `[[ik]]` of its own")),
        None => Ok((own, goals.iter().filter_map(|goal| goal.match_rotation).find(|it| **it))),
    }
}

fn own_node(place: &At<Place>, key: &str, scope: &Scope) -> Result<String> {
    match &place.value {
        Place::Node(name) => {
            scope.nodes.names.spelled(&At { value: name.clone(), span: place.span })
        }
        Place::Point(_) => Err(place
            .problem(format!("a character's `{key}` is one of its nodes, not a point in the world"))
            .help("add a `[[node]]` with that `location`, or have the game set the goal")),
    }
}

fn refuse_scene_keys(table: &CharacterIkTable) -> Result<()> {
    let times = [("start", table.start), ("end", table.end), ("fade", table.fade)];
    if let Some((key, time)) = times.into_iter().find_map(|(key, time)| Some((key, time?))) {
        let problem = time.problem(format!("`{key}` is for a scene: a character has no timeline"));
        return Err(problem.help("let a parameter or a curve be its `weight`"));
    }
    if let Some(ground) = &table.ground {
        let problem =
            ground.problem("`ground` is for a scene: a character does not know its world");
        return Err(problem.help("leave it out: the game gives the ground"));
    }
    if let Some(twist) = table.twist {
        let problem = twist.problem("`twist` is for a scene's goal, or one that the game sets");
        return Err(problem.help("name a node as `pole` to turn the bend"));
    }
    Ok(())
}
