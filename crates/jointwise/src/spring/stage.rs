//! The stage that swings springs.

use glam::{Affine3A, Vec3};

use super::description::check_gravity;
use super::kernel::Step;
use super::layout::Springs;
use super::state::SpringState;
use crate::rig::{Batch, Run, Scratch, take, take_mut};
use crate::simd::{Buffer, MAX_WIDTH};
use crate::{Error, Poses, Rig};

/// A [`Stage`](crate::Stage) that moves springs on, and turns their joints. It comes from
/// [`Springs::swing`].
#[derive(Debug)]
#[must_use = "a stage does nothing until it is passed to `Poses::run`"]
pub struct Swing<'a> {
    springs: &'a Springs,
    state: Cursor<'a>,
    seconds: f32,
    gravity: Vec3,
    weights: Option<&'a [f32]>,
    obstacles: &'a [Affine3A],
}

#[derive(Debug)]
enum Cursor<'a> {
    Whole(&'a mut SpringState),
    /// The blocks that are left, and the instances in each.
    Blocks(&'a mut [Buffer], usize),
}

impl Springs {
    /// A stage that moves the springs on by `seconds`, toward the pose that it finds. So it comes
    /// after clips, IK and ragdolls, on a pose that has nothing left of the last swing.
    ///
    /// A step of no time takes any change of pose for a jump, which the springs go along with.
    /// So does a change of speed far beyond what a body can do.
    pub fn swing<'a>(&'a self, state: &'a mut SpringState, seconds: f32) -> Swing<'a> {
        let (state, gravity) = (Cursor::Whole(state), super::GRAVITY);
        Swing { springs: self, state, seconds, gravity, weights: None, obstacles: &[] }
    }
}

impl<'a> Swing<'a> {
    /// In m/s², in place of [`GRAVITY`](super::GRAVITY).
    pub fn with_gravity(self, gravity: Vec3) -> Self {
        Self { gravity, ..self }
    }

    /// How much of the swing shows, from 0 to 1: for each instance in turn, one for each spring.
    pub fn with_weights(self, weights: &'a [f32]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// For each instance in turn, the world matrix of each collider that has no node. One that is
    /// not finite touches nothing.
    pub fn with_obstacles(self, obstacles: &'a [Affine3A]) -> Self {
        Self { obstacles, ..self }
    }
}

impl Run for Swing<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        let Self { springs, seconds, .. } = *self;
        springs.check(poses.rig())?;
        if let Cursor::Whole(state) = &self.state {
            state.check(springs, poses)?;
        }
        if !(0.0..f32::INFINITY).contains(&seconds) {
            let why = format!("is {seconds}, and must be finite and not negative");
            return Err(Error::invalid("the time step", why));
        }
        check_gravity(self.gravity)?;
        Error::check_length("obstacles", poses.len() * springs.obstacles, self.obstacles.len())?;
        let Some(weights) = self.weights else { return Ok(()) };
        Error::check_length("weights", poses.len() * springs.settings.len(), weights.len())?;
        match weights.iter().find(|weight| !(0.0..=1.0).contains(*weight)) {
            Some(it) => {
                Err(Error::invalid("a weight", format!("is {it}, and must be from 0 to 1")))
            }
            None => Ok(()),
        }
    }

    fn take_next(&mut self, instances: usize) -> Self {
        let (mut blocks, width) =
            match std::mem::replace(&mut self.state, Cursor::Blocks(&mut [], 1)) {
                Cursor::Blocks(blocks, width) => (blocks, width),
                Cursor::Whole(state) => {
                    let width = state.width();
                    (&mut state.blocks[..], width)
                }
            };
        let state = Cursor::Blocks(take_mut(&mut blocks, instances.div_ceil(width)), width);
        self.state = Cursor::Blocks(blocks, width);
        let Springs { settings, obstacles, .. } = self.springs;
        let weights = self.weights.as_mut().map(|all| take(all, instances * settings.len()));
        let obstacles = take(&mut self.obstacles, instances * obstacles);
        Self { state, weights, obstacles, ..*self }
    }

    fn run_next(&mut self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        let Self { springs, state, seconds, gravity, weights, obstacles } =
            self.take_next(batch.len);
        let Cursor::Blocks([block], _) = state else { unreachable!("a batch is one block") };
        let weigh = |spring: usize, lanes: &mut [f32]| match weights {
            Some(weights) => {
                let own = weights[spring..].iter().step_by(springs.settings.len());
                lanes.iter_mut().zip(own).for_each(|(lane, weight)| *lane = *weight);
            }
            None => lanes.fill(1.0),
        };
        let (seconds, unseen) = ([seconds; MAX_WIDTH], None);
        let step = Step { seconds, unseen, gravity, weigh: &weigh, obstacles };
        springs.step(&step, block, batch, scratch);
    }

    fn cost(&self, _: &Rig) -> usize {
        self.springs.cost()
    }

    fn scratch_lanes(&self) -> usize {
        self.springs.scratch_lanes()
    }
}
