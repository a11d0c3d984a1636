//! Any solver, chosen at run time and built from a plain description.

use glam::Vec3;

use super::feet::PlaceFeet;
use super::linkage::Linkage;
use super::memory::{Memories, Memory};
use super::stage::{GoalSolver, Solve};
use super::track::Tracker;
use super::{Aim, Chain, Feet, FullBody, Goal, Ground, Limit, Report, Stance, TwoBone};
use crate::Error;
use crate::rig::{Batch, NodeId, Poses, Rig, Run, Scratch, Stage};
use crate::simd::Scalar;

/// Which algorithm a [`Solver`] runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SolverKind {
    /// [`TwoBone`].
    TwoBone,
    /// [`Aim`].
    Aim,
    /// [`Chain::dls`].
    Dls,
    /// [`Chain::fabrik`].
    Fabrik,
    /// [`Chain::ccd`].
    Ccd,
    /// [`FullBody`], which takes several tips.
    FullBody,
    /// [`Feet`], which takes several tips, and ground in place of goals.
    Feet,
}

/// What a [`Solver`] is built from. Nodes go by id, or by name in a character's description.
///
/// Each option is that of the solvers' `with_` method of the same name. `None` keeps the solver's
/// default, and a kind passes over the options that it does not have.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SolverDescription<Node = NodeId> {
    /// The algorithm.
    pub kind: SolverKind,
    /// The first joint that may turn; for feet, the pelvis.
    pub root: Node,
    /// The end effectors.
    pub tips: Vec<Node>,
    /// The share of the reach over which a chain eases into full stretch.
    pub soft: f32,
    /// Within how many metres, and radians, a goal counts as reached.
    pub tolerance: Option<f32>,
    /// The most iterations.
    pub iterations: Option<u32>,
    /// How often a chain that falls short tries again from a seeded pose.
    pub restarts: u32,
    /// The seed of those poses.
    pub seed: u64,
    /// Joints that turn less than others, each by a share from 0 to 1.
    pub stiffness: Vec<(Node, f32)>,
    /// The joint of a two-bone limb that bends.
    pub middle: Option<Node>,
    /// What an aim points with, in its tip's frame.
    pub axis: Vec3,
    /// The direction in the world toward which an aim rolls its tip, or zero for no roll.
    pub up: Vec3,
    /// The axis of the tip that it rolls toward that.
    pub up_axis: Option<Vec3>,
    /// For a full body, the priority of each tip. Those left out have 1.
    pub priorities: Vec<f32>,
    /// For a full body, how freely its root moves.
    pub travel: Option<f32>,
    /// For feet, the node through which the clips' floor runs, and its normal in that node's frame.
    pub floor: Option<(Node, Vec3)>,
    /// For feet, the share of a leg by which a planted foot is held against sliding.
    pub lock: f32,
    /// Seconds by which feet slow the pelvis at steps, or over which an aim spreads a jump of its target.
    pub easing: f32,
    /// For feet, the share of the slope that the body leans by.
    pub lean: Option<f32>,
}

impl<Node> SolverDescription<Node> {
    /// With every option at its default. An aim points with +z.
    pub fn new(kind: SolverKind, root: Node, tips: Vec<Node>) -> Self {
        Self {
            kind,
            root,
            tips,
            soft: 0.0,
            tolerance: None,
            iterations: None,
            restarts: 0,
            seed: 0,
            stiffness: Vec::new(),
            middle: None,
            axis: Vec3::Z,
            up: Vec3::ZERO,
            up_axis: None,
            priorities: Vec::new(),
            travel: None,
            floor: None,
            lock: 0.0,
            easing: 0.0,
            lean: None,
        }
    }

    /// The same, with each node's id from `find`.
    pub(crate) fn resolved(
        &self,
        find: impl Fn(&Node) -> Result<NodeId, Error>,
    ) -> Result<SolverDescription, Error> {
        let stiffness = self.stiffness.iter().map(|(joint, value)| Ok((find(joint)?, *value)));
        let floor = self.floor.as_ref().map(|(node, normal)| Ok((find(node)?, *normal)));
        Ok(SolverDescription {
            kind: self.kind,
            root: find(&self.root)?,
            tips: self.tips.iter().map(&find).collect::<Result<_, _>>()?,
            soft: self.soft,
            tolerance: self.tolerance,
            iterations: self.iterations,
            restarts: self.restarts,
            seed: self.seed,
            stiffness: stiffness.collect::<Result<_, Error>>()?,
            middle: self.middle.as_ref().map(&find).transpose()?,
            axis: self.axis,
            up: self.up,
            up_axis: self.up_axis,
            priorities: self.priorities.clone(),
            travel: self.travel,
            floor: floor.transpose()?,
            lock: self.lock,
            easing: self.easing,
            lean: self.lean,
        })
    }
}

/// One of the solvers, for a program that learns which from data.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Solver {
    /// An arm or a leg.
    TwoBone(TwoBone),
    /// A head, eyes, a turret.
    Aim(Aim),
    /// Any chain.
    Chain(Chain),
    /// Several tips at once.
    FullBody(FullBody),
    /// Feet on the ground.
    Feet(Feet),
}

/// What a [`Solver`] is to reach: for each tip of instance 0, then of instance 1, and so on.
pub enum Targets<'a> {
    /// For all solvers but feet: a cold solve, of one pose by itself.
    Goals(&'a [Goal]),
    /// For the same solvers: a frame of a motion, which goes on from the last without a jump.
    Moving {
        /// As for a cold solve.
        goals: &'a [Goal],
        /// Seconds since the last solve. 0 counts as a sixtieth.
        elapsed: f32,
        /// [`Solver::memory_len`] items for each instance, kept from frame to frame.
        memory: &'a mut [Memory],
    },
    /// For feet, as [`Feet::solve`] takes them.
    Ground {
        /// Seconds since the last solve.
        elapsed: f32,
        /// Gives the ground for an instance, one of its feet, and a point in the world.
        ground: &'a (dyn Fn(usize, usize, Vec3) -> Option<Ground> + Sync),
        /// What each foot remembers.
        stances: &'a mut [Stance],
    },
}

impl Solver {
    /// Builds the solver, within `limits`. Limits on other nodes are passed over.
    ///
    /// # Errors
    /// As the solver's own constructor and options, or if a kind that has one tip is given more or
    /// none.
    pub fn new(
        rig: &Rig,
        description: &SolverDescription,
        limits: &[(NodeId, Limit)],
    ) -> Result<Self, Error> {
        let builder = Builder { rig, of: description, limits };
        Ok(match description.kind {
            SolverKind::TwoBone => Self::TwoBone(builder.two_bone()?),
            SolverKind::Aim => Self::Aim(builder.aim()?),
            SolverKind::Dls => Self::Chain(builder.chain(Chain::dls)?),
            SolverKind::Fabrik => Self::Chain(builder.chain(Chain::fabrik)?),
            SolverKind::Ccd => Self::Chain(builder.chain(Chain::ccd)?),
            SolverKind::FullBody => Self::FullBody(builder.full_body()?),
            SolverKind::Feet => Self::Feet(builder.feet()?),
        })
    }

    /// A stage that solves each character, and writes a report for each of its tips. It is refused
    /// if feet are given goals, or another solver ground.
    pub fn solve<'a>(&'a self, targets: Targets<'a>, reports: &'a mut [Report]) -> impl Stage + 'a {
        match (self.input(), targets) {
            (Input::Goals(solver), Targets::Goals(goals)) => {
                SolverStage::Goals(Solve::new(solver, goals, reports))
            }
            (Input::Goals(solver), Targets::Moving { goals, elapsed, memory }) => {
                let place = [0, self.memory_len()];
                let memories = Memories::new(solver.linkage(), elapsed, memory, place);
                SolverStage::Goals(Solve::new(solver, goals, reports).tracking(memories))
            }
            (Input::Ground(feet), Targets::Ground { elapsed, ground, stances }) => {
                SolverStage::Feet(PlaceFeet::new(feet, elapsed, ground, stances, reports))
            }
            _ => SolverStage::Mismatched,
        }
    }

    /// As [`solve`](Self::solve) with [`Targets::Moving`], where solvers share `memory`: `place` has
    /// where this one's items begin among a character's, and how many a character has.
    pub(crate) fn solve_sharing<'a>(
        &'a self,
        goals: &'a [Goal],
        elapsed: f32,
        (memory, place): (&'a mut [Memory], [usize; 2]),
        reports: &'a mut [Report],
    ) -> impl Stage + 'a {
        let Input::Goals(solver) = self.input() else { return SolverStage::Mismatched };
        let memories = Memories::new(solver.linkage(), elapsed, memory, place);
        SolverStage::Goals(Solve::new(solver, goals, reports).tracking(memories))
    }

    /// How many items of [`Memory`] each character needs for [`Targets::Moving`]; 0 for feet.
    pub fn memory_len(&self) -> usize {
        match self.input() {
            Input::Goals(solver) => Memories::len_for(solver.linkage()),
            Input::Ground(_) => 0,
        }
    }

    /// The joints whose bases it may write.
    pub(crate) fn joints(&self) -> impl Iterator<Item = NodeId> {
        self.linkage().joints.iter().map(|joint| joint.node).chain(self.shifted())
    }

    /// Those of them, besides the root, whose locations it may write.
    pub(crate) fn shifted(&self) -> impl Iterator<Item = NodeId> {
        let feet = if let Self::Feet(feet) = self { Some(feet) } else { None };
        feet.into_iter().flat_map(Feet::shifted)
    }

    pub(super) fn linkage(&self) -> &Linkage {
        match self.input() {
            Input::Goals(solver) => solver.linkage(),
            Input::Ground(feet) => feet.linkage(),
        }
    }

    /// Roughly the nanoseconds for one batch.
    pub(crate) fn cost(&self) -> usize {
        match self.input() {
            Input::Goals(solver) => solver.cost(),
            Input::Ground(feet) => feet.cost(),
        }
    }

    pub(crate) fn scratch_lanes(&self) -> usize {
        match self.input() {
            Input::Goals(solver) => {
                solver.scratch_lanes() + Tracker::<Scalar>::lanes(solver.linkage())
            }
            Input::Ground(feet) => feet.scratch_lanes(),
        }
    }

    fn input(&self) -> Input<'_> {
        match self {
            Self::TwoBone(solver) => Input::Goals(solver),
            Self::Aim(solver) => Input::Goals(solver),
            Self::Chain(solver) => Input::Goals(solver),
            Self::FullBody(solver) => Input::Goals(solver),
            Self::Feet(feet) => Input::Ground(feet),
        }
    }
}

/// A solver, by what it takes.
enum Input<'a> {
    Goals(&'a dyn GoalSolver),
    Ground(&'a Feet),
}

enum SolverStage<'a> {
    Goals(Solve<'a>),
    Feet(PlaceFeet<'a>),
    Mismatched,
}

impl SolverStage<'_> {
    fn inner(&self) -> Option<&dyn Run> {
        match self {
            Self::Goals(stage) => Some(stage),
            Self::Feet(stage) => Some(stage),
            Self::Mismatched => None,
        }
    }
}

impl Run for SolverStage<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        let why = "do not suit the solver: feet take ground, and all others goals";
        self.inner().ok_or_else(|| Error::invalid("the targets", why))?.check(poses)
    }

    fn take_next(&mut self, instances: usize) -> Self {
        match self {
            Self::Goals(stage) => Self::Goals(stage.take_next(instances)),
            Self::Feet(stage) => Self::Feet(stage.take_next(instances)),
            Self::Mismatched => Self::Mismatched,
        }
    }

    fn run_next(&mut self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        match self {
            Self::Goals(stage) => stage.run_next(batch, scratch),
            Self::Feet(stage) => stage.run_next(batch, scratch),
            Self::Mismatched => {}
        }
    }

    fn cost(&self, rig: &Rig) -> usize {
        self.inner().map_or(0, |stage| stage.cost(rig))
    }

    fn scratch_lanes(&self) -> usize {
        self.inner().map_or(0, Run::scratch_lanes)
    }
}

struct Builder<'a> {
    rig: &'a Rig,
    of: &'a SolverDescription,
    limits: &'a [(NodeId, Limit)],
}

/// Applies an option, if it is given.
fn with<S, T>(
    solver: S,
    option: Option<T>,
    apply: impl Fn(S, T) -> Result<S, Error>,
) -> Result<S, Error> {
    option.into_iter().try_fold(solver, apply)
}

impl Builder<'_> {
    fn only_tip(&self) -> Result<NodeId, Error> {
        Error::check_length("tip", 1, self.of.tips.len())?;
        Ok(self.of.tips[0])
    }

    fn stiffen<S>(
        &self,
        solver: S,
        apply: fn(S, NodeId, f32) -> Result<S, Error>,
    ) -> Result<S, Error> {
        let mut joints = self.of.stiffness.iter();
        joints.try_fold(solver, |solver, &(joint, value)| apply(solver, joint, value))
    }

    fn two_bone(&self) -> Result<TwoBone, Error> {
        let limb = TwoBone::new(self.rig, self.of.root, self.only_tip()?)?;
        let limb = with(limb, self.of.middle, TwoBone::with_middle)?;
        let limb = with(limb, self.of.tolerance, |limb, near| limb.with_tolerance(near, near))?;
        limb.with_limits(self.limits)?.with_soft(self.of.soft)
    }

    fn aim(&self) -> Result<Aim, Error> {
        let aim = Aim::new(self.rig, self.of.root, self.only_tip()?, self.of.axis)?;
        let up_axis = self.of.up_axis.unwrap_or(aim.axes()[1]);
        let aim = aim.with_limits(self.limits)?.with_up(up_axis, self.of.up)?;
        let aim = aim.with_easing(self.of.easing)?;
        self.stiffen(with(aim, self.of.tolerance, Aim::with_tolerance)?, Aim::with_stiffness)
    }

    fn chain(&self, new: fn(&Rig, NodeId, NodeId) -> Result<Chain, Error>) -> Result<Chain, Error> {
        let of = self.of;
        let chain = new(self.rig, of.root, self.only_tip()?)?.with_limits(self.limits)?;
        let chain = chain.with_soft(of.soft)?.with_restarts(of.restarts).with_seed(of.seed);
        let chain = with(chain, of.iterations, |chain, most| Ok(chain.with_iterations(most)))?;
        let chain = with(chain, of.tolerance, |chain, near| chain.with_tolerance(near, near))?;
        self.stiffen(chain, Chain::with_stiffness)
    }

    fn full_body(&self) -> Result<FullBody, Error> {
        let of = self.of;
        let mut body = FullBody::new(self.rig, of.root, &of.tips)?.with_limits(self.limits)?;
        for (index, &priority) in of.priorities.iter().enumerate() {
            body = body.with_priority(index, priority)?;
        }
        let body = with(body, of.travel, FullBody::with_travel)?;
        let body = with(body, of.iterations, |body, most| Ok(body.with_iterations(most)))?;
        let body = with(body, of.tolerance, |body, near| body.with_tolerance(near, near))?;
        self.stiffen(body, FullBody::with_stiffness)
    }

    fn feet(&self) -> Result<Feet, Error> {
        let (rig, of) = (self.rig, self.of);
        let feet = Feet::new(rig, of.root, &of.tips)?.with_limits(self.limits)?;
        let feet = with(feet, of.floor, |feet, (node, normal)| feet.with_floor(rig, node, normal))?;
        let feet = with(feet, of.lean, Feet::with_lean)?;
        let feet = with(feet, of.tolerance, |feet, near| feet.with_tolerance(near, near))?;
        feet.with_soft(of.soft)?.with_lock(of.lock)?.with_easing(of.easing)
    }
}
