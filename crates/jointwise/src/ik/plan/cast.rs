//! Copies of a rehearsed character, which are solved frame by frame and scored.

use glam::{Affine3A, Mat3, Quat};

use super::population::Choice;
use super::{Frame, Rehearsal};
use crate::ik::iterate::ANGLE_WEIGHT;
use crate::ik::memory::{Memories, Memory};
use crate::ik::track::top_turn;
use crate::ik::{Goal, Report, Solver, Targets};
use crate::{Error, Poses, Transform};

/// A frame over the top speed counts as a miss by this share of the reach.
const HASTE: f32 = 3e-3;

#[derive(Clone, Copy)]
pub(super) struct Script<'a> {
    pub rehearsal: &'a Rehearsal,
    pub solver: &'a Solver,
    /// The recorded crowd, for its rig and for the parent inverses of `instance`.
    pub like: &'a Poses,
    pub instance: usize,
}

pub(super) struct Cast<'a> {
    script: Script<'a>,
    /// Their roots are the space of the chain's root.
    poses: Poses,
    pub memory: Vec<Memory>,
    /// Of each tip of each character, in the last frame.
    tip_rotations: Vec<Option<Quat>>,
    /// The longest way along the bones in the world, in the first frame.
    reach: f32,
}

/// How one character did in one frame.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    /// In reaches.
    pub miss: f32,
    /// Whether another pose is known to do better.
    pub is_detoured: bool,
}

impl<'a> Cast<'a> {
    pub(super) fn new(script: Script<'a>, count: usize) -> Result<Self, Error> {
        let Script { rehearsal, solver, like, instance } = script;
        let (rig, joints) = (like.rig(), &rehearsal.joints);
        let mut poses = Poses::new(rig, count);
        poses.set_parallel(false);
        for character in 0..count {
            let mut node = joints[0];
            poses.set_parent_inverse(character, node, Affine3A::IDENTITY)?;
            while let Some(parent) = rig.parent(node)? {
                poses.set_basis(character, parent, Transform::IDENTITY)?;
                poses.set_parent_inverse(character, parent, Affine3A::IDENTITY)?;
                node = parent;
            }
            for &joint in &joints[1..] {
                let inverse = like.parent_inverse(instance, joint)?;
                if inverse != rig.parent_inverse(joint)? {
                    poses.set_parent_inverse(character, joint, inverse)?;
                }
            }
        }
        let memory = vec![Memory::default(); count * solver.memory_len()];
        let tip_rotations = vec![None; count * rehearsal.tips];
        let mut cast = Self { script, poses, memory, tip_rotations, reach: f32::MIN_POSITIVE };
        cast.pose(0)?;
        let mut depths = vec![0.0; joints.len()];
        for (index, joint) in solver.linkage().joints.iter().enumerate() {
            if let Some(parent) = joint.parent {
                let above = cast.poses.world(0, joints[parent])?.translation;
                let bone = cast.poses.world(0, joint.node)?.translation.distance(above);
                depths[index] = depths[parent] + bone;
                cast.reach = cast.reach.max(depths[index]);
            }
        }
        Ok(cast)
    }

    /// Gives everyone the incoming pose of `frame`.
    fn pose(&mut self, frame: usize) -> Result<(), Error> {
        let Rehearsal { joints, frames, bases, .. } = self.script.rehearsal;
        for character in 0..self.poses.len() {
            self.poses.set_root(character, frames[frame].space)?;
            for (&joint, &basis) in joints.iter().zip(&bases[frame * joints.len()..]) {
                self.poses.set_basis(character, joint, basis)?;
            }
        }
        Ok(())
    }

    /// Solves `frame`. A fading goal is not meant to be met, and counts for nothing.
    pub(super) fn solve(&mut self, frame: usize) -> Result<Vec<Score>, Error> {
        let Script { rehearsal, solver, .. } = self.script;
        let (tips, elapsed) = (rehearsal.tips, rehearsal.frames[frame].elapsed);
        self.pose(frame)?;
        let goals = rehearsal.goals[frame * tips..][..tips].repeat(self.poses.len());
        let mut reports = vec![Report::default(); goals.len()];
        let targets = Targets::Moving { goals: &goals, elapsed, memory: &mut self.memory };
        self.poses.run(solver.solve(targets, &mut reports))?;

        let score = |memory| Score {
            miss: if Memories::is_hurried(memory) { HASTE } else { 0.0 },
            is_detoured: Memories::is_detoured(memory),
        };
        let mut scores = Vec::from_iter(self.memory.chunks(solver.memory_len()).map(score));
        let per_reach = if matches!(solver, Solver::Aim(_)) { 0.0 } else { self.reach.recip() };
        for (tip, &joint) in solver.linkage().tips.iter().enumerate() {
            let most_turn = rehearsal.most_tip_turn(frame, tip);
            for (character, score) in scores.iter_mut().enumerate() {
                let at = character * tips + tip;
                let rotation = self.poses.basis(character, rehearsal.joints[joint])?.rotation;
                let before = self.tip_rotations[at].replace(rotation).unwrap_or(rotation);
                if counts(&goals[at]) {
                    let jump = (rotation.angle_between(before) - most_turn).max(0.0);
                    let angle = reports[at].angle() + jump;
                    score.miss += reports[at].distance() * per_reach + angle * ANGLE_WEIGHT;
                    score.is_detoured |= jump > 0.0;
                }
            }
        }
        Ok(scores)
    }

    /// Of each joint of each character, as they were last solved.
    pub(super) fn rotations(&self) -> Result<Vec<Quat>, Error> {
        let joints = &self.script.rehearsal.joints;
        let all = (0..self.poses.len()).flat_map(|at| joints.iter().map(move |&joint| (at, joint)));
        all.map(|(character, joint)| Ok(self.poses.basis(character, joint)?.rotation)).collect()
    }

    /// Has each character wander in the next frame as its choice says.
    pub(super) fn steer(&mut self, choices: &[Choice]) {
        let Script { rehearsal, solver, .. } = self.script;
        for (choice, memory) in choices.iter().zip(self.memory.chunks_mut(solver.memory_len())) {
            Memories::set_wandering(memory, rehearsal.tips, choice.wandering);
        }
    }

    /// Has everyone start afresh.
    pub(super) fn forget(&mut self) {
        self.memory.fill(Memory::default());
        self.tip_rotations.fill(None);
    }

    /// Makes each character a copy of its parent.
    pub(super) fn inherit(&mut self, parents: &[usize]) {
        fn pick<T: Copy>(items: &[T], parents: &[usize]) -> Vec<T> {
            let each = items.len() / parents.len();
            parents.iter().flat_map(|parent| &items[parent * each..][..each]).copied().collect()
        }
        self.memory = pick(&self.memory, parents);
        self.tip_rotations = pick(&self.tip_rotations, parents);
    }
}

fn counts(goal: &Goal) -> bool {
    goal.weight() == 1.0 && goal.target().is_finite()
}

impl Rehearsal {
    /// The radians that a tip may turn in `frame`. One that holds an orientation undoes the turns of
    /// all joints above it, so it can jump though none of them does.
    fn most_tip_turn(&self, frame: usize, tip: usize) -> f32 {
        let wanted = |frame: usize| {
            let (Frame { space, .. }, goal) =
                (self.frames[frame], self.goals[frame * self.tips + tip]);
            let space = Goal::NONE.with_rotation_of(Mat3::from(space.matrix3)).rotation()?;
            Some(space.conjugate() * goal.rotation().filter(|_| counts(&goal))?)
        };
        let turn = || Some(wanted(frame.checked_sub(1)?)?.angle_between(wanted(frame)?));
        turn().map_or(f32::MAX, |turn| top_turn(self.frames[frame].elapsed).max(turn * 1.5))
    }
}
