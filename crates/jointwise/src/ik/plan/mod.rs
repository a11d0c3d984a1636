//! Path planning for a motion that is known ahead, as a scene's is.
//!
//! Limits split the poses that reach a target into branches, and a branch can end while another
//! goes on. Which one will last, a solver that knows only the past cannot tell.

mod cast;
mod particles;
mod population;

use glam::Affine3A;

use super::memory::{Memories, Memory};
use super::{Goal, Solver};
use crate::{Error, NodeId, Poses, Transform};

/// The frames of one character's motion, as its solver will meet them.
#[derive(Debug, Clone)]
pub struct Rehearsal {
    /// Parents first.
    joints: Vec<NodeId>,
    tips: usize,
    frames: Vec<Frame>,
    /// For each joint of each frame.
    bases: Vec<Transform>,
    /// For each tip of each frame.
    goals: Vec<Goal>,
}

#[derive(Debug, Clone, Copy)]
struct Frame {
    /// From the space of the root's basis to the world.
    space: Affine3A,
    /// Seconds since the frame before.
    elapsed: f32,
}

/// What a solver should remember before each frame of a [`Rehearsal`], so that it keeps to a branch
/// that lasts.
#[derive(Debug, Clone)]
pub struct Plan {
    /// For each frame, one character's.
    memory: Vec<Memory>,
    each: usize,
    tips: usize,
}

impl Rehearsal {
    /// An empty one. `None` if `solver` has nothing to gain: no limit could trap it, and it is no
    /// chain that could spin a tip whose goal `has_rotation`.
    pub fn new(solver: &Solver, has_rotation: bool) -> Option<Self> {
        let can_be_trapped = match solver {
            Solver::TwoBone(limb) => limb.can_be_trapped(),
            Solver::Chain(_) | Solver::FullBody(_) => {
                has_rotation || solver.linkage().joints.iter().any(|joint| !joint.is_free())
            }
            Solver::Aim(aim) => aim.gains_from_plan(),
            Solver::Feet(_) => false,
        };
        let (joints, tips) = (solver.joints().collect(), solver.linkage().tips.len());
        let (frames, bases, goals) = Default::default();
        can_be_trapped.then_some(Self { joints, tips, frames, bases, goals })
    }

    /// The count of joints, times that of frames. Its memory and the time to plan go by this.
    pub fn size(&self) -> usize {
        self.bases.len()
    }

    /// Notes the pose of `instance` before it is solved, each tip's goal, and the seconds since
    /// the frame before. It takes the place of the frames from `frame` on.
    ///
    /// # Errors
    /// If `frame` would leave a gap, the count of `goals` is wrong, or `poses` lacks the instance or
    /// the solver's joints.
    pub fn record(
        &mut self,
        frame: usize,
        poses: &mut Poses,
        instance: usize,
        goals: &[Goal],
        elapsed: f32,
    ) -> Result<(), Error> {
        if frame > self.frames.len() {
            let why = format!("is {frame}, but only {} are recorded", self.frames.len());
            return Err(Error::invalid("the frame", why));
        }
        Error::check_length("goals", self.tips, goals.len())?;
        let above = match poses.rig().parent(self.joints[0])? {
            Some(parent) => poses.world(instance, parent)?,
            None => poses.root(instance)?,
        };
        let space = above * poses.parent_inverse(instance, self.joints[0])?;
        let bases = self.joints.iter().map(|&joint| poses.basis(instance, joint));
        let bases = bases.collect::<Result<Vec<_>, _>>()?;
        self.frames.truncate(frame);
        self.frames.push(Frame { space, elapsed });
        self.goals.truncate(frame * self.tips);
        self.goals.extend(goals);
        self.bases.truncate(frame * self.joints.len());
        self.bases.extend(bases);
        Ok(())
    }

    /// Looks for a way through the frames that keeps to the goal where `solver` alone would lose it.
    /// `None` if it loses none, or if no better way is found.
    /// `poses` and `instance` are those that were recorded.
    ///
    /// # Errors
    /// If `solver` is not the one that this was made for, or does not fit `poses`.
    pub fn plan(
        &self,
        solver: &Solver,
        poses: &Poses,
        instance: usize,
    ) -> Result<Option<Plan>, Error> {
        if !Self::new(solver, true)
            .is_some_and(|it| it.joints == self.joints && it.tips == self.tips)
        {
            return Err(Error::invalid("the solver", "is not the one that was rehearsed"));
        }
        let memory =
            particles::best_path(cast::Script { rehearsal: self, solver, like: poses, instance })?;
        Ok(memory.map(|memory| Plan { memory, each: solver.memory_len(), tips: self.tips }))
    }
}

impl Plan {
    /// Prepares one character's `memory` for `frame`. Past the last frame, or if the motion has not
    /// gone as rehearsed, the solver goes on by itself.
    pub fn guide(&self, frame: usize, memory: &mut [Memory]) {
        match self.memory.chunks(self.each).nth(frame) {
            Some(planned) if Memories::are_alike(planned, memory, self.tips) => {
                memory.copy_from_slice(planned)
            }
            _ => Memories::set_wandering(memory, self.tips, None),
        }
    }
}
