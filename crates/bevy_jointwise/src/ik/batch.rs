//! Chains of one shape, as instances of one small rig.

use bevy_ecs::prelude::*;
use jointwise::glam::{Affine3A, Vec3};
use jointwise::ik::{self, Aim, Feet, FullBody, Ground, Report, Stance, TwoBone};
use jointwise::{Error, Goal, Limit, NodeId, Poses, Rig, Transform};

use super::chain::{Chain, Shape};
use super::{IkGoal, IkReport, IkSolver, IkTarget};
use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{Reason, Refusal, ToJointwise};

pub(super) type Goals<'w, 's> = Query<'w, 's, (Entity, &'static IkGoal, &'static mut IkReport)>;

pub(super) struct Batch {
    pub shape: Shape,
    /// The joints of one chain after another's.
    pub entities: Vec<Entity>,
    solver: Solver,
    poses: Poses,
    /// Above the chain. It rests as the shape stands, and is posed as the identity.
    stand: NodeId,
    nodes: Vec<NodeId>,
    /// For each chain, whether its joints could be read.
    readable: Vec<bool>,
    // For each tip of each chain.
    goals: Vec<Goal>,
    reports: Vec<Report>,
    /// Only for feet: a point of the ground, and its normal.
    grounds: Vec<Option<[Vec3; 2]>>,
    stances: Vec<Stance>,
}

enum Solver {
    TwoBone(TwoBone),
    Aim(Aim),
    Chain(ik::Chain),
    FullBody(FullBody),
    Feet(Feet),
}

impl Solver {
    fn new(
        kind: IkSolver,
        rig: &Rig,
        [stand, root]: [NodeId; 2],
        tips: &[NodeId],
        limits: &[(NodeId, Limit)],
    ) -> Result<Self, Error> {
        let tip = tips[0];
        Ok(match kind {
            IkSolver::TwoBone { soft } => {
                Self::TwoBone(TwoBone::new(rig, root, tip)?.with_limits(limits)?.with_soft(soft)?)
            }
            IkSolver::Aim { axis } => {
                Self::Aim(Aim::new(rig, root, tip, axis.to_jointwise())?.with_limits(limits)?)
            }
            IkSolver::Dls => Self::Chain(ik::Chain::dls(rig, root, tip)?.with_limits(limits)?),
            IkSolver::Fabrik => {
                Self::Chain(ik::Chain::fabrik(rig, root, tip)?.with_limits(limits)?)
            }
            IkSolver::Ccd => Self::Chain(ik::Chain::ccd(rig, root, tip)?.with_limits(limits)?),
            IkSolver::FullBody => {
                Self::FullBody(FullBody::new(rig, root, tips)?.with_limits(limits)?)
            }
            IkSolver::Foot { lock, easing } => {
                let up = rig.rest(stand)?.rotation.conjugate() * Vec3::Y;
                let feet = Feet::new(rig, root, tips)?.with_floor(rig, stand, up)?;
                Self::Feet(feet.with_limits(limits)?.with_lock(lock)?.with_easing(easing)?)
            }
        })
    }
}

impl Batch {
    /// An empty batch for chains like `chain`.
    pub fn new(chain: &Chain, hierarchy: &Hierarchy) -> Result<Self, Reason> {
        let (shape, mut rig) = (chain.shape.clone(), Rig::new());
        let stand =
            rig.add("", None, Transform { rotation: shape.standing, ..Transform::IDENTITY })?;
        let (mut nodes, mut limits) = (Vec::new(), Vec::new());
        for (joint, &entity) in shape.joints.iter().zip(&chain.entities) {
            let parent = joint.parent.map_or(stand, |parent| nodes[parent]);
            let node = rig.add(&hierarchy.name(entity), Some(parent), joint.rest)?;
            nodes.push(node);
            limits.extend(joint.limit.map(|limit| (node, limit)));
        }
        let tips = Vec::from_iter(shape.tips.iter().map(|&tip| nodes[tip]));
        let solver = Solver::new(shape.solver, &rig, [stand, nodes[0]], &tips, &limits)?;
        let (entities, readable, goals, reports, grounds, stances) = Default::default();
        let poses = Poses::new(&rig, 0);
        Ok(Self {
            shape,
            entities,
            solver,
            poses,
            stand,
            nodes,
            readable,
            goals,
            reports,
            grounds,
            stances,
        })
    }

    /// Copies the chains and their goals out of the entities.
    pub fn read(
        &mut self,
        hierarchy: &Hierarchy,
        goals: &Goals,
        refusals: &mut MessageWriter<Refusal>,
    ) {
        let chains = self.entities.chunks(self.nodes.len());
        if self.poses.len() != chains.len() {
            self.poses.resize(chains.len());
        }
        self.readable.clear();
        self.goals.clear();
        self.grounds.clear();
        self.stances.clear();
        for (instance, chain) in chains.enumerate() {
            let joints = chain.iter().copied().zip(self.nodes.iter().copied());
            let copied = hierarchy.copy_to(&mut self.poses, instance, joints).and_then(|()| {
                Ok(self.poses.set_basis(instance, self.stand, Transform::IDENTITY)?)
            });
            self.readable.push(copied.is_ok());
            for (tip, goal, report) in
                goals.iter_many(self.shape.tips.iter().map(|&tip| chain[tip]))
            {
                let resolved = copied.clone().and_then(|()| resolve(goal, hierarchy));
                let resolved = accepted(resolved, tip, refusals);
                self.goals.push(resolved.map_or(Goal::NONE, |(goal, _)| goal));
                if goal.solver.is_foot() {
                    let mut stance = report.stance;
                    stance.set_weight(resolved.map_or(0.0, |(goal, _)| goal.weight()));
                    self.stances.push(stance);
                    self.grounds.push(resolved.and_then(|(_, target)| plane(target)));
                }
            }
        }
    }

    /// Solves every chain, `seconds` after the last time.
    pub fn solve(&mut self, seconds: f32) -> Result<(), Error> {
        let Self { poses, goals, reports, grounds, stances, .. } = self;
        reports.resize(goals.len(), Report::default());
        let ground = |instance: usize, foot: usize, above: Vec3| {
            let [point, normal] = grounds[instance * self.shape.tips.len() + foot]?;
            Some(Ground::new(above.y + (point - above).dot(normal) / normal.y, normal))
        };
        match &self.solver {
            Solver::TwoBone(solver) => poses.run(solver.solve(goals, reports)),
            Solver::Aim(solver) => poses.run(solver.solve(goals, reports)),
            Solver::Chain(solver) => poses.run(solver.solve(goals, reports)),
            Solver::FullBody(solver) => poses.run(solver.solve(goals, reports)),
            Solver::Feet(solver) => poses.run(solver.solve(seconds, &ground, stances, reports)),
        }
    }

    /// Copies the solutions and reports back.
    pub fn write(&self, hierarchy: &mut Hierarchy, goals: &mut Goals) -> Result<(), Reason> {
        let chains = self.entities.chunks(self.nodes.len()).enumerate();
        for (instance, chain) in chains.filter(|(instance, _)| self.readable[*instance]) {
            for (&joint, &node) in chain.iter().zip(&self.nodes) {
                hierarchy.override_basis(joint, self.poses.basis(instance, node)?)?;
            }
            for (index, &tip) in (instance * self.shape.tips.len()..).zip(&self.shape.tips) {
                let Ok((.., mut report)) = goals.get_mut(chain[tip]) else { continue };
                report.report = self.reports[index];
                report.stance = self.stances.get(index).copied().unwrap_or_default();
            }
        }
        Ok(())
    }
}

/// The core's goal, and the target's world matrix.
fn resolve(goal: &IkGoal, hierarchy: &Hierarchy) -> Result<(Goal, Affine3A), Reason> {
    let world = |target| match target {
        IkTarget::Entity(entity) => hierarchy.world(entity),
        IkTarget::Pose(pose) => Ok(bevy_math::Affine3A::from(pose).to_jointwise()),
    };
    let target = world(goal.target)?;
    let mut resolved =
        Goal::at(target.translation.into()).with_weight(goal.weight).with_twist(goal.twist);
    if let Some(pole) = goal.pole {
        resolved = resolved.with_pole(world(pole)?.translation.into());
    }
    if goal.match_rotation {
        resolved = resolved.with_rotation_of(target.matrix3.into());
    }
    if !resolved.target().is_finite() {
        return Err(Reason::Invalid("the goal holds a value that is not finite"));
    }
    Ok((resolved, target))
}

/// The origin of `matrix`, and the upper normal of its xz plane. A wall is no ground.
fn plane(matrix: Affine3A) -> Option<[Vec3; 2]> {
    let normal = Vec3::from(matrix.z_axis.cross(matrix.x_axis)).try_normalize()?;
    (normal.y.abs() > 1e-3).then(|| [matrix.translation.into(), normal * normal.y.signum()])
}
