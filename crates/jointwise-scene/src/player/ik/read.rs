//! From an `[[ik]]` table to a description and a constraint.

use jointwise::NodeId;
use jointwise::glam::Vec3;
use jointwise::ik::SolverDescription;

use super::constraint::{Constraint, Locator, Timing, TipGoal};
use super::ground::Piece;
use crate::file::ik::{IkTable, Place, SolverKind};
use crate::file::solver::upward_axis;
use crate::file::values::seconds;
use crate::file::{At, Name};
use crate::graph::{Node, Nodes, SceneGraph};
use crate::problem::Result;

/// A table, with the nodes that it is about.
struct Reader<'a> {
    table: &'a At<IkTable>,
    kind: SolverKind,
    /// The first tip, in the copies that the table means.
    subject: Nodes,
}

pub(super) fn read(
    table: &At<IkTable>,
    scene: &mut SceneGraph,
) -> Result<(SolverDescription, Constraint)> {
    if let Some(name) = &table.name {
        let problem = name.problem("`name` is for the `[[ik]]` of a character file");
        return Err(problem.help("a scene's goal is its `target`"));
    }
    let (kind, tips) = (table.kind(), table.tip_names()?);
    let reader = Reader { table, kind, subject: subject(table.root.as_ref(), &tips, scene)? };
    for warning in table.unused_keys() {
        scene.warn(warning);
    }
    Ok((reader.description(scene)?, reader.constraint(scene)?))
}

/// It is enough that one of the names says which model, or which copy, is meant.
fn subject(root: Option<&Name>, tips: &[&Name], scene: &SceneGraph) -> Result<Nodes> {
    let named =
        tips.iter().copied().chain(root).filter_map(|name| Some((name, scene.resolve(name).ok()?)));
    let named: Vec<_> = named.collect();
    let Some((_, narrowest)) = named.iter().min_by_key(|(_, nodes)| nodes.copies.len()) else {
        return scene.resolve(tips[0]);
    };
    let is_other_copy = |nodes: &Nodes| {
        nodes.crowd == narrowest.crowd && !nodes.copies.contains(&narrowest.copies.start)
    };
    if let Some((name, _)) = named.iter().find(|(_, nodes)| is_other_copy(nodes)) {
        let other = scene.label(narrowest.first());
        return Err(name.problem(format!("`{}` is not in the same copy as `{other}`", ***name)));
    }
    Ok(Nodes { id: scene.resolve_within(tips[0], narrowest)?, ..narrowest.clone() })
}

impl Reader<'_> {
    fn description(&self, scene: &mut SceneGraph) -> Result<SolverDescription> {
        let rig = scene.crowds()[self.subject.crowd].poses().rig();
        let within = |name: &Name| scene.resolve_within(name, &self.subject);
        let mut solver = self.table.describe(within, |&id| rig.parent(id).ok().flatten())?;
        if self.kind == SolverKind::Feet {
            solver.floor = self.floor(solver.root, solver.tips[0], scene)?;
        }
        Ok(solver)
    }

    /// The model, or the pelvis's top ancestor if the feet stand on that; and its axis that is up.
    fn floor(
        &self,
        pelvis: NodeId,
        foot: NodeId,
        scene: &mut SceneGraph,
    ) -> Result<Option<(NodeId, Vec3)>> {
        let (crowd, node) =
            (&scene.crowds()[self.subject.crowd], |id| Node { id, ..self.subject.first() });
        let above =
            std::iter::successors(Some(pelvis), |&id| crowd.poses().rig().parent(id).ok()?);
        let (top, is_model) = (above.skip(1).last(), crowd.top.is_some());
        let given = self.table.floor.as_ref().map(|name| scene.resolve_within(name, &self.subject));
        let given = given.transpose()?;
        let Some(floor) = given.or(top) else { return Ok(None) };
        let [world, pelvis, foot] = [floor, pelvis, foot].map(|id| scene.world(node(id)));
        let (world, pelvis, foot) = (world?, pelvis?.translation.y, foot?.translation.y);
        if given.is_none() && !is_model && world.translation.y > foot + (pelvis - foot) * 0.25 {
            return Ok(None);
        }
        Ok(Some((floor, upward_axis(world))))
    }

    fn constraint(&self, scene: &SceneGraph) -> Result<Constraint> {
        let (table, needs) = (self.table, |key| self.table.missing(key));
        let (mut goals, mut ground) = (Vec::new(), Vec::new());
        match self.kind {
            SolverKind::Feet => {
                let names = table.ground.as_ref().filter(|names| !names.is_empty());
                for name in names.ok_or_else(|| needs("ground"))?.iter() {
                    ground.push(Piece::new(name, &self.subject, scene)?);
                }
            }
            SolverKind::FullBody => {
                for goal in table.goals.iter().flat_map(|goals| goals.iter()) {
                    goals.push(self.tip_goal(&goal.target, goal.match_rotation, scene)?);
                }
            }
            _ => {
                let target = table.target.as_ref().ok_or_else(|| needs("target"))?;
                let matched = table.match_rotation.filter(|_| self.kind != SolverKind::Aim);
                let pole = table.pole.as_ref().map(|pole| self.locator(pole, scene)).transpose()?;
                let twist = table.twist.map_or(0.0, |twist| twist.to_radians());
                goals.push(TipGoal { pole, twist, ..self.tip_goal(target, matched, scene)? });
            }
        }
        let (nodes, span) = (self.subject.clone(), table.span);
        Ok(Constraint { kind: self.kind, nodes, span, timing: self.timing()?, goals, ground })
    }

    fn tip_goal(
        &self,
        target: &At<Place>,
        matched: Option<At<bool>>,
        scene: &SceneGraph,
    ) -> Result<TipGoal> {
        let (target, matched) = (self.locator(target, scene)?, matched.filter(|matched| **matched));
        if let (Some(matched), Locator::Point(_)) = (matched, &target) {
            let problem = matched.problem("`match_rotation` needs a node as `target`, not a point");
            return Err(problem.help("add a `[[node]]` with a `location` and a `rotation`"));
        }
        Ok(TipGoal { target, pole: None, twist: 0.0, match_rotation: matched.is_some() })
    }

    fn locator(&self, place: &At<Place>, scene: &SceneGraph) -> Result<Locator> {
        Ok(match &place.value {
            Place::Point(point) => Locator::Point(*point),
            Place::Node(name) => {
                let name = At { value: name.clone(), span: place.span };
                Locator::Node(scene.resolve_for(&name, &self.subject)?)
            }
        })
    }

    fn timing(&self) -> Result<Timing> {
        let table = self.table;
        let (start, fade) = (seconds(table.start, "start")?, seconds(table.fade, "fade")?);
        if let Some(end) = table.end.filter(|end| **end < start) {
            return Err(end.problem(format!("`end` is {}, which is before `start`, {start}", *end)));
        }
        let weight = table.weight.map_or(Ok(1.0), |weight| weight.share("weight"))?;
        Ok(Timing { weight, start, end: table.end.map_or(f64::INFINITY, |end| *end), fade })
    }
}
