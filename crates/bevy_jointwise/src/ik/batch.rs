//! Chains of one layout, as instances of one small rig.

use bevy_ecs::prelude::*;
use jointwise::glam::{Affine3A, Vec3};
use jointwise::ik::{
    Ground, Memory, Report, Solver, SolverDescription, SolverKind, Stance, Targets,
};
use jointwise::{Error, Goal, NodeId, Poses, Rig, Transform};

use super::chain::{Chain, ChainLayout};
use super::{IkGoal, IkReport, IkSolver, IkTarget};
use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{Reason, Refusal, ToJointwise};

pub(super) type Goals<'w, 's> = Query<'w, 's, (Entity, &'static IkGoal, &'static mut IkReport)>;

pub(super) struct Batch {
    pub layout: ChainLayout,
    /// The joints of one chain after another's.
    pub entities: Vec<Entity>,
    solver: Solver,
    poses: Poses,
    /// Above the chain. It rests at the layout's `parent_rest`, and is posed as the identity.
    parent: NodeId,
    nodes: Vec<NodeId>,
    /// For each chain, whether its joints could be read.
    readable: Vec<bool>,
    // For each end effector of each chain.
    goals: Vec<Goal>,
    reports: Vec<Report>,
    /// For each chain.
    memory: Vec<Memory>,
    /// Only for feet: a point of the ground, its normal and its velocity.
    grounds: Vec<Option<[Vec3; 3]>>,
    stances: Vec<Stance>,
}

/// The core's description of the layout's solver, for a chain from `root` that hangs under `parent`.
fn describe(
    layout: &ChainLayout,
    [parent, root]: [NodeId; 2],
    tips: Vec<NodeId>,
) -> SolverDescription {
    let mut description = SolverDescription::new(SolverKind::Dls, root, tips);
    description.kind = match layout.solver {
        IkSolver::TwoBone { soft } => {
            description.soft = soft;
            SolverKind::TwoBone
        }
        IkSolver::Aim { axis } => {
            description.axis = axis.to_jointwise();
            SolverKind::Aim
        }
        IkSolver::Dls => SolverKind::Dls,
        IkSolver::Fabrik => SolverKind::Fabrik,
        IkSolver::Ccd => SolverKind::Ccd,
        IkSolver::FullBody => SolverKind::FullBody,
        IkSolver::Foot { lock, easing } => {
            description.floor =
                Some((parent, layout.parent_rest.normalize().conjugate() * Vec3::Y));
            description.lock = lock;
            description.easing = easing;
            SolverKind::Feet
        }
    };
    description
}

impl Batch {
    /// An empty batch for chains like `chain`.
    pub fn new(chain: &Chain, hierarchy: &Hierarchy) -> Result<Self, Reason> {
        let (layout, mut rig) = (chain.layout.clone(), Rig::new());
        let parent =
            rig.add("", None, Transform { rotation: layout.parent_rest, ..Transform::IDENTITY })?;
        let (mut nodes, mut limits) = (Vec::new(), Vec::new());
        for (joint, &entity) in layout.joints.iter().zip(&chain.entities) {
            let above = joint.parent.map_or(parent, |index| nodes[index]);
            let node = rig.add(&hierarchy.name(entity), Some(above), joint.rest)?;
            nodes.push(node);
            limits.extend(joint.limit.map(|limit| (node, limit)));
        }
        for &(tip, location) in &layout.toes {
            rig.add("", Some(nodes[tip]), Transform::from_location(location))?;
        }
        let tips = Vec::from_iter(layout.tips.iter().map(|&tip| nodes[tip]));
        let solver = Solver::new(&rig, &describe(&layout, [parent, nodes[0]], tips), &limits)?;
        let (entities, readable, goals, reports, memory, grounds, stances) = Default::default();
        let poses = Poses::new(&rig, 0);
        Ok(Self {
            layout,
            entities,
            solver,
            poses,
            parent,
            nodes,
            readable,
            goals,
            reports,
            memory,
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
        self.memory.clear();
        self.grounds.clear();
        self.stances.clear();
        for (instance, chain) in chains.enumerate() {
            let joints = chain.iter().copied().zip(self.nodes.iter().copied());
            let copied = hierarchy.copy_to(&mut self.poses, instance, joints).and_then(|()| {
                Ok(self.poses.set_basis(instance, self.parent, Transform::IDENTITY)?)
            });
            self.readable.push(copied.is_ok());
            let each = self.solver.memory_len();
            let kept = goals.get(chain[self.layout.tips[0]]).ok().map(|it| &it.2.memory[..]);
            self.memory.extend(kept.filter(|kept| kept.len() == each).unwrap_or_default());
            self.memory.resize((instance + 1) * each, Memory::default());
            for (tip, goal, report) in
                goals.iter_many(self.layout.tips.iter().map(|&tip| chain[tip]))
            {
                let resolved = copied.clone().and_then(|()| resolve(goal, hierarchy));
                let resolved = accepted(resolved, tip, refusals);
                self.goals.push(resolved.map_or(Goal::NONE, |(goal, _)| goal));
                if goal.solver.is_foot() {
                    let mut stance = report.stance;
                    stance.set_weight(resolved.map_or(0.0, |(goal, _)| goal.weight()));
                    self.stances.push(stance);
                    let (plane, velocity) = (
                        resolved.and_then(|(_, target)| plane(target)),
                        goal.ground_velocity.to_jointwise(),
                    );
                    self.grounds.push(plane.map(|[point, normal]| [point, normal, velocity]));
                }
            }
        }
    }

    /// Solves every chain, `seconds` after the last time.
    pub fn solve(&mut self, seconds: f32) -> Result<(), Error> {
        let Self { poses, goals, reports, memory, grounds, stances, .. } = self;
        reports.resize(goals.len(), Report::default());
        let ground = |instance: usize, foot: usize, above: Vec3| {
            let [point, normal, velocity] = grounds[instance * self.layout.tips.len() + foot]?;
            Some(
                Ground::new(above.y + (point - above).dot(normal) / normal.y, normal)
                    .with_velocity(velocity),
            )
        };
        let targets = if self.layout.solver.is_foot() {
            Targets::Ground { elapsed: seconds, ground: &ground, stances }
        } else {
            Targets::Moving { goals, elapsed: seconds, memory }
        };
        poses.run(self.solver.solve(targets, reports))
    }

    /// Copies the solutions and reports back. A solution that its crowd refuses stops no other.
    pub fn write(
        &self,
        hierarchy: &mut Hierarchy,
        goals: &mut Goals,
        refusals: &mut MessageWriter<Refusal>,
    ) {
        let chains = self.entities.chunks(self.nodes.len()).enumerate();
        for (instance, chain) in chains.filter(|(instance, _)| self.readable[*instance]) {
            let mut joints = chain.iter().copied().zip(self.nodes.iter().copied());
            let written =
                joints.try_for_each(|joint| hierarchy.override_from(&self.poses, instance, joint));
            for (index, &tip) in (instance * self.layout.tips.len()..).zip(&self.layout.tips) {
                let Some(()) = accepted(written.clone(), chain[tip], refusals) else { continue };
                let Ok((.., mut report)) = goals.get_mut(chain[tip]) else { continue };
                report.report = self.reports[index];
                report.memory.clear();
                if tip == self.layout.tips[0] {
                    let each = self.solver.memory_len();
                    report.memory.extend(&self.memory[instance * each..][..each]);
                }
                report.stance = self.stances.get(index).copied().unwrap_or_default();
            }
        }
    }
}

/// The core's goal, and the target's world matrix.
pub(crate) fn resolve(goal: &IkGoal, hierarchy: &Hierarchy) -> Result<(Goal, Affine3A), Reason> {
    let world = |target| match target {
        IkTarget::Entity(entity) => {
            hierarchy.check_enabled(entity).and_then(|()| hierarchy.world(entity))
        }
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
pub(crate) fn plane(matrix: Affine3A) -> Option<[Vec3; 2]> {
    let normal = Vec3::from(matrix.z_axis.cross(matrix.x_axis)).try_normalize()?;
    (normal.y.abs() > 1e-3).then(|| [matrix.translation.into(), normal * normal.y.signum()])
}
