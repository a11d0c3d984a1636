//! The entities from a root down to its tips, and what makes two such chains alike.

use bevy_ecs::prelude::*;
use jointwise::glam::{Quat, Vec3};
use jointwise::{Limit, Transform};

use super::{IkGoal, IkSolver, JointLimit, Root};
use crate::hierarchy::Hierarchy;
use crate::{Reason, Rest, ToBevy};

/// One goal, with its chain's root found.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub tip: Entity,
    pub root: Entity,
    pub solver: IkSolver,
    /// The goal's order, then the root's depth.
    pub turn: (i32, usize),
}

/// Chains of equal shapes share a solver and a batch.
#[derive(Clone, PartialEq)]
pub(super) struct Shape {
    pub turn: (i32, usize),
    pub solver: IkSolver,
    /// Parents first.
    pub joints: Vec<Joint>,
    pub tips: Vec<usize>,
    /// How the root's parent rests in the character. It tells a straight limb which way is ahead.
    pub standing: Quat,
}

#[derive(Clone, PartialEq)]
pub(super) struct Joint {
    pub parent: Option<usize>,
    pub rest: Transform,
    pub limit: Option<Limit>,
}

/// One chain at a time is read into this.
pub(super) struct Chain {
    pub shape: Shape,
    /// For each joint of the shape.
    pub entities: Vec<Entity>,
    path: Vec<Entity>,
}

impl Task {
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
        Ok(Self { tip, root, solver: goal.solver, turn: (goal.order, lineage.count()) })
    }

    pub fn is_solved_with(&self, other: &Self) -> bool {
        let key = |task: &Self| (task.root, task.solver, task.turn);
        self.solver.has_many_tips() && key(self) == key(other)
    }
}

impl Default for Chain {
    fn default() -> Self {
        let (joints, tips, standing) = Default::default();
        let shape = Shape { turn: (0, 0), solver: IkSolver::Dls, joints, tips, standing };
        Self { shape, entities: Vec::new(), path: Vec::new() }
    }
}

impl Chain {
    /// Reads the chain of `tasks`, which are solved together.
    pub fn read(
        &mut self,
        tasks: &[Task],
        hierarchy: &mut Hierarchy,
        limits: &Query<&JointLimit>,
    ) -> Result<(), Reason> {
        let (Self { shape, entities, path }, Task { root, solver, turn, .. }) = (self, tasks[0]);
        let rests_above = hierarchy.lineage(root).skip(1).map_while(|it| hierarchy.rest(it));
        shape.standing = rests_above.fold(Quat::IDENTITY, |below, rest| rest.rotation * below);
        (shape.solver, shape.turn) = (solver, turn);
        shape.joints.clear();
        shape.tips.clear();
        entities.clear();
        for task in tasks {
            let mut parent = None;
            path.clear();
            for entity in hierarchy.lineage(task.tip) {
                parent = entities.iter().position(|&known| known == entity);
                path.extend(parent.is_none().then_some(entity));
                if parent.is_some() || entity == root {
                    break;
                }
            }
            for &entity in path.iter().rev() {
                let (rest, limit) = (rest(entity, hierarchy)?, limits.get(entity).ok());
                shape.joints.push(Joint { parent, rest, limit: limit.map(|limit| limit.0) });
                parent = Some(entities.len());
                entities.push(entity);
            }
            shape.tips.extend(parent);
        }
        if !solver.has_many_tips() {
            // Where a chain stands means nothing to its solver, and would set each one apart.
            shape.joints[0].rest.location = Vec3::ZERO;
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
