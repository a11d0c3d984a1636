//! What a solver is made from, kept so that it can be made again when an event changes the tree.

use std::borrow::Cow;

use jointwise::glam::Vec3;
use jointwise::ik::{Aim, Chain, Feet, FullBody, TwoBone};
use jointwise::{Error, Limit, NodeId, Rig};

use super::limits::Limits;
use crate::file::ik::SolverKind;
use crate::scene::{Node, Scene};

#[derive(PartialEq)]
pub(super) enum Solver {
    TwoBone(TwoBone),
    Aim(Aim),
    Chain(Chain),
    FullBody(FullBody),
    Feet(Feet),
}

/// Options that are `None` keep the library's defaults.
#[derive(Clone, PartialEq)]
pub(super) struct Recipe {
    pub kind: SolverKind,
    pub root: NodeId,
    pub tips: Vec<NodeId>,
    pub soft: f32,
    pub tolerance: Option<f32>,
    pub iterations: Option<u32>,
    pub restarts: u32,
    pub seed: u64,
    pub stiffness: Vec<(NodeId, f32)>,
    pub middle: Option<NodeId>,
    pub axis: Vec3,
    pub up: Vec3,
    pub up_axis: Option<Vec3>,
    /// By tip.
    pub priorities: Vec<f32>,
    pub travel: Option<f32>,
    /// With its normal.
    pub floor: Option<(NodeId, Vec3)>,
    pub lock: f32,
    pub easing: f32,
    pub lean: Option<f32>,
}

pub(super) type Built<S> = Result<S, Error>;

/// Applies an option, if it is given.
fn with<S, T>(solver: S, option: Option<T>, apply: impl Fn(S, T) -> Built<S>) -> Built<S> {
    option.into_iter().try_fold(solver, apply)
}

impl Recipe {
    /// For the tree, parent inverses and limits of one copy.
    pub(super) fn build(
        &self,
        scene: &Scene,
        limits: &Limits,
        crowd: usize,
        copy: usize,
    ) -> Built<Solver> {
        let poses = scene.crowds()[crowd].poses();
        let (mut rig, mut bound) = (Cow::Borrowed(poses.rig()), Vec::new());
        for &tip in &self.tips {
            let above =
                |&id: &NodeId| poses.rig().parent(id).ok().flatten().filter(|_| id != self.root);
            for id in std::iter::successors(Some(tip), above) {
                bound.extend(limits.of(Node { crowd, copy, id }).map(|limit| (id, limit)));
                let inverse = poses.parent_inverse(copy, id)?;
                if id != self.root && inverse != rig.parent_inverse(id)? {
                    rig.to_mut().set_parent_inverse(id, inverse)?;
                }
            }
        }
        let (rig, limits) = (&*rig, &bound[..]);
        Ok(match self.kind {
            SolverKind::TwoBone => Solver::TwoBone(self.two_bone(rig, limits)?),
            SolverKind::Aim => Solver::Aim(self.aim(rig, limits)?),
            SolverKind::Dls => Solver::Chain(self.chain(Chain::dls, rig, limits)?),
            SolverKind::Fabrik => Solver::Chain(self.chain(Chain::fabrik, rig, limits)?),
            SolverKind::Ccd => Solver::Chain(self.chain(Chain::ccd, rig, limits)?),
            SolverKind::FullBody => Solver::FullBody(self.full_body(rig, limits)?),
            SolverKind::Feet => Solver::Feet(self.feet(rig, limits)?),
        })
    }

    /// Whether some tip does not now lie under the root.
    pub(super) fn is_apart(&self, scene: &Scene, crowd: usize) -> bool {
        let rig = scene.crowds()[crowd].poses().rig();
        let upward = |tip| std::iter::successors(Some(tip), |&id| rig.parent(id).ok()?);
        self.tips.iter().any(|&tip| upward(tip).all(|id| id != self.root))
    }

    fn two_bone(&self, rig: &Rig, limits: &[(NodeId, Limit)]) -> Built<TwoBone> {
        let limb = TwoBone::new(rig, self.root, self.tips[0])?;
        let limb = with(limb, self.middle, TwoBone::with_middle)?;
        let limb = with(limb, self.tolerance, |limb, near| limb.with_tolerance(near, near))?;
        limb.with_limits(limits)?.with_soft(self.soft)
    }

    fn aim(&self, rig: &Rig, limits: &[(NodeId, Limit)]) -> Built<Aim> {
        let aim = Aim::new(rig, self.root, self.tips[0], self.axis)?.with_limits(limits)?;
        let up_axis = self.up_axis.unwrap_or(aim.axes()[1]);
        let aim = with(aim.with_up(up_axis, self.up)?, self.tolerance, Aim::with_tolerance)?;
        self.stiffness.iter().try_fold(aim, |aim, &(joint, value)| aim.with_stiffness(joint, value))
    }

    fn chain(
        &self,
        new: fn(&Rig, NodeId, NodeId) -> Built<Chain>,
        rig: &Rig,
        limits: &[(NodeId, Limit)],
    ) -> Built<Chain> {
        let chain = new(rig, self.root, self.tips[0])?.with_limits(limits)?.with_soft(self.soft)?;
        let chain = chain.with_restarts(self.restarts).with_seed(self.seed);
        let chain = with(chain, self.iterations, |chain, most| Ok(chain.with_iterations(most)))?;
        let chain = with(chain, self.tolerance, |chain, near| chain.with_tolerance(near, near))?;
        self.stiffness
            .iter()
            .try_fold(chain, |chain, &(joint, value)| chain.with_stiffness(joint, value))
    }

    fn full_body(&self, rig: &Rig, limits: &[(NodeId, Limit)]) -> Built<FullBody> {
        let mut body = FullBody::new(rig, self.root, &self.tips)?.with_limits(limits)?;
        for (index, &priority) in self.priorities.iter().enumerate() {
            body = body.with_priority(index, priority)?;
        }
        let body = with(body, self.travel, FullBody::with_travel)?;
        let body = with(body, self.iterations, |body, most| Ok(body.with_iterations(most)))?;
        let body = with(body, self.tolerance, |body, near| body.with_tolerance(near, near))?;
        self.stiffness
            .iter()
            .try_fold(body, |body, &(joint, value)| body.with_stiffness(joint, value))
    }

    fn feet(&self, rig: &Rig, limits: &[(NodeId, Limit)]) -> Built<Feet> {
        let feet = Feet::new(rig, self.root, &self.tips)?.with_limits(limits)?;
        let feet =
            with(feet, self.floor, |feet, (node, normal)| feet.with_floor(rig, node, normal))?;
        let feet = with(feet, self.lean, Feet::with_lean)?;
        let feet = with(feet, self.tolerance, |feet, near| feet.with_tolerance(near, near))?;
        feet.with_soft(self.soft)?.with_lock(self.lock)?.with_easing(self.easing)
    }
}
