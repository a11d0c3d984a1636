//! The entities from a root down to its end effectors, and what makes two such chains alike.

use bevy_ecs::prelude::*;
use jointwise::glam::{Quat, Vec3};
use jointwise::{Limit, Transform};

use super::{IkGoal, IkSolver, JointLimit, Root};
use crate::hierarchy::Hierarchy;
use crate::{Reason, Rest, ToBevy};

/// One goal, with its chain's root found.
#[derive(Clone, Copy)]
pub(super) struct Constraint {
    pub tip: Entity,
    pub root: Entity,
    pub solver: IkSolver,
    /// The goal's order, then the root's depth.
    pub sort_key: (i32, usize),
}

/// Chains of equal layouts share a solver and a batch.
#[derive(Clone, PartialEq)]
pub(super) struct ChainLayout {
    pub sort_key: (i32, usize),
    pub solver: IkSolver,
    /// Parents first.
    pub joints: Vec<Joint>,
    pub tips: Vec<usize>,
    /// Each joint under a tip, with its place at rest. They tell a straight leg which way it bends.
    pub toes: Vec<(usize, Vec3)>,
    /// The rest rotation of the root's parent, in model space. It tells a straight limb which way
    /// is ahead.
    pub parent_rest: Quat,
}

#[derive(Clone, PartialEq)]
pub(super) struct Joint {
    pub parent: Option<usize>,
    pub rest: Transform,
    pub limit: Option<Limit>,
}

/// One chain at a time is read into this.
pub(super) struct Chain {
    pub layout: ChainLayout,
    /// For each joint of the layout.
    pub entities: Vec<Entity>,
    path: Vec<Entity>,
}

impl Constraint {
    pub fn new(tip: Entity, goal: &IkGoal, hierarchy: &Hierarchy) -> Result<Self, Reason> {
        let mut lineage = hierarchy.lineage(tip);
        let root = match goal.root {
            Root::BonesUp(bones) => {
                lineage.nth(bones).ok_or("the goal has more bones than ancestors")
            }
            Root::Entity(root) => {
                lineage.find(|&it| it == root).ok_or("the goal's root is not above it")
            }
        };
        let root = root.map_err(Reason::Invalid)?;
        Ok(Self { tip, root, solver: goal.solver, sort_key: (goal.order, lineage.count()) })
    }

    pub fn is_solved_with(&self, other: &Self) -> bool {
        let key = |constraint: &Self| (constraint.root, constraint.solver, constraint.sort_key);
        self.solver.has_many_effectors() && key(self) == key(other)
    }
}

impl Default for Chain {
    fn default() -> Self {
        let (joints, tips, toes, parent_rest) = Default::default();
        let layout = ChainLayout {
            sort_key: (0, 0),
            solver: IkSolver::Dls,
            joints,
            tips,
            toes,
            parent_rest,
        };
        Self { layout, entities: Vec::new(), path: Vec::new() }
    }
}

impl Chain {
    /// Reads the chain of `constraints`, which are solved together.
    pub fn read(
        &mut self,
        constraints: &[Constraint],
        hierarchy: &mut Hierarchy,
        limits: &Query<&JointLimit>,
    ) -> Result<(), Reason> {
        let (Self { layout, entities, path }, Constraint { root, solver, sort_key, .. }) =
            (self, constraints[0]);
        let rests_above = hierarchy.lineage(root).skip(1).map_while(|it| hierarchy.rest(it));
        layout.parent_rest = rests_above.fold(Quat::IDENTITY, |below, rest| rest.rotation * below);
        layout.solver = solver;
        layout.sort_key = sort_key;
        layout.joints.clear();
        layout.tips.clear();
        layout.toes.clear();
        entities.clear();
        for constraint in constraints {
            let mut parent = None;
            path.clear();
            for entity in hierarchy.lineage(constraint.tip) {
                parent = entities.iter().position(|&known| known == entity);
                path.extend(parent.is_none().then_some(entity));
                if parent.is_some() || entity == root {
                    break;
                }
            }
            for &entity in path.iter().rev() {
                hierarchy.check_enabled(entity)?;
                let limit = limits.get(entity).ok().map(|limit| limit.0);
                layout.joints.push(Joint { parent, rest: rest(entity, hierarchy)?, limit });
                parent = Some(entities.len());
                entities.push(entity);
            }
            layout.tips.extend(parent);
            let toes = hierarchy.rests_under(constraint.tip).map(|rest| rest.location);
            layout.toes.extend(toes.filter_map(|location| Some((parent?, location))));
        }
        if !solver.has_many_effectors() {
            // Where a chain stands means nothing to its solver, and would set each one apart.
            layout.joints[0].rest.location = Vec3::ZERO;
        }
        Ok(())
    }
}

fn rest(joint: Entity, hierarchy: &mut Hierarchy) -> Result<Transform, Reason> {
    if let Some(rest) = hierarchy.rest(joint) {
        return Ok(rest);
    }
    let basis = hierarchy.basis(joint)?;
    hierarchy.commands.entity(joint).try_insert(Rest(basis.to_bevy()));
    Ok(basis)
}
