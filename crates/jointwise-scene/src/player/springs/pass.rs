//! One plan's springs, as they run on the scene.

use std::sync::Arc;

use jointwise::Poses;
use jointwise::glam::Vec3;
use jointwise::spring::{SpringState, Springs};

use super::read::{Plan, Weight};
use crate::graph::{Node, SceneGraph};
use crate::player::characters::Characters;
use crate::problem::{Locate, Result};

#[derive(Clone)]
pub struct Pass {
    plan: Arc<Plan>,
    /// For the tree as it was at `topology`.
    springs: Arc<Springs>,
    topology: u64,
    state: SpringState,
    /// For one copy: an instance to swing it on, since a stage takes a whole crowd.
    stand_in: Option<Poses>,
    /// For a whole crowd: the copies that have passes of their own.
    left_out: Vec<usize>,
}

/// One step of all passes.
#[derive(Clone, Copy)]
pub struct Step {
    pub time: f64,
    pub seconds: f32,
    pub gravity: Vec3,
    /// Otherwise it only shows, and leaves no trace.
    pub is_kept: bool,
}

impl Pass {
    pub fn new(plan: Plan, left_out: Vec<usize>, scene: &SceneGraph) -> Result<Self> {
        let (springs, stand_in) = build(&plan, scene)?;
        let poses = stand_in.as_ref().unwrap_or(scene.crowds()[plan.crowd].poses());
        let (state, topology) = (SpringState::new(&springs, poses), scene.topology());
        Ok(Self { plan: plan.into(), springs: springs.into(), topology, state, stand_in, left_out })
    }

    /// The tests of a bone against a collider in one step.
    pub fn collision_pairs(&self, scene: &SceneGraph) -> usize {
        let poses = self.stand_in.as_ref().unwrap_or(scene.crowds()[self.plan.crowd].poses());
        self.springs.collision_pairs() * poses.len()
    }

    pub fn swing(
        &mut self,
        scene: &mut SceneGraph,
        characters: &Characters,
        step: Step,
    ) -> Result<()> {
        self.follow_tree(scene)?;
        let Self { plan, springs, state, stand_in, left_out, .. } = self;
        let all = 0..scene.crowds()[plan.crowd].poses().len();
        let copies = plan.only.map_or(all, |copy| copy..copy + 1);
        let (mut weights, mut obstacles) = (Vec::new(), Vec::new());
        for copy in copies {
            let (character, is_left_out) =
                (characters.shown(plan.crowd, copy), left_out.binary_search(&copy).is_ok());
            weights.extend(plan.weights.iter().map(|weight| match (weight, &character) {
                _ if is_left_out => 0.0,
                (Weight::Fixed(weight), _) => *weight,
                (Weight::Timed(weight), _) => weight.at(step.time as f32),
                (Weight::Parameter(id), Some(it)) => it.parameter(*id).clamp(0.0, 1.0),
                (Weight::Curve(id), Some(it)) => it.curve(*id).clamp(0.0, 1.0),
                (_, None) => 1.0,
            }));
            for carriers in &plan.obstacles {
                obstacles.push(scene.world(carriers.for_copy(copy))?);
            }
        }
        let mut passing = (!step.is_kept).then(|| state.clone());
        let swing = springs.swing(passing.as_mut().unwrap_or(state), step.seconds);
        let swing =
            swing.with_gravity(step.gravity).with_weights(&weights).with_obstacles(&obstacles);
        let poses = scene.poses_mut(plan.crowd)?;
        let Some((alone, copy)) = stand_in.as_mut().zip(plan.only) else {
            return poses.run(swing).at(plan.span);
        };
        for id in poses.rig().nodes() {
            alone.set_basis(0, id, poses.basis(copy, id)?)?;
            let inverse = poses.parent_inverse(copy, id)?;
            if inverse != alone.parent_inverse(0, id)? {
                alone.set_parent_inverse(0, id, inverse)?;
            }
        }
        alone.run(swing).at(plan.span)?;
        springs.joints().iter().try_for_each(|&id| {
            scene.set_basis(Node { crowd: plan.crowd, copy, id }, alone.basis(0, id)?)
        })
    }

    /// Events may have added to a chain, or taken from it.
    fn follow_tree(&mut self, scene: &SceneGraph) -> Result<()> {
        if std::mem::replace(&mut self.topology, scene.topology()) != scene.topology() {
            let springs;
            (springs, self.stand_in) = build(&self.plan, scene)?;
            if springs != *self.springs {
                self.state = self.state.carried_over(&self.springs, &springs, Some)?;
                self.springs = springs.into();
            }
        }
        Ok(())
    }
}

fn build(plan: &Plan, scene: &SceneGraph) -> Result<(Springs, Option<Poses>)> {
    let rig = scene.crowds()[plan.crowd].poses().rig();
    let springs = Springs::new(rig, &plan.springs, &plan.colliders).at(plan.span)?;
    Ok((springs, plan.only.map(|_| Poses::new(rig, 1))))
}
