//! The characters that are at one level of detail and get their poses in the same updates. They
//! share blocks, so that a whole block does the same work or none.

use glam::Affine3A;

use super::character::Parts;
use super::nodes::Overrides;
use super::roster::CharacterId;
use super::state::State;
use crate::Poses;

#[derive(Debug, Clone)]
pub(super) struct Group {
    pub level: usize,
    /// It is posed when the crowd's count of frames, modulo the level's `every`, is this.
    pub phase: u64,
    pub state: State,
    /// In seconds.
    pub since_pose: f32,
    pub since_solve: f32,
    /// Whether the pose is that of the clips, which IK has not changed.
    pub is_unsolved: bool,
    /// Whether it has springs that have yet to swing in this pose.
    pub is_unswung: bool,
    /// Each lane is an instance.
    pub poses: Poses,
    pub roots_changed: bool,
    pub overrides: Overrides,
    /// Whether the crowd's own arrays have its present matrices.
    pub is_written: bool,
}

impl Group {
    /// `poses` has no instances.
    pub(super) fn new(parts: &Parts, poses: Poses, level: usize, phase: u64) -> Self {
        Self {
            level,
            phase,
            state: State::new(parts, poses.block_width()),
            since_pose: 0.0,
            since_solve: 0.0,
            is_unsolved: false,
            is_unswung: false,
            poses,
            roots_changed: false,
            overrides: Overrides::default(),
            is_written: false,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.state.members.len()
    }

    /// Adds a lane at rest.
    pub(super) fn push(&mut self, parts: &Parts, id: CharacterId, root: Affine3A) {
        self.state.push(parts, id, root);
        self.poses.resize(self.len());
        self.roots_changed = true;
    }

    /// Adds a lane that is just as `lane` of `other` is.
    pub(super) fn push_copy(&mut self, parts: &Parts, other: &Self, lane: usize) {
        self.state.push_copy(parts, &other.state, lane);
        self.poses.push_copy(&other.poses, lane);
        other.overrides.nodes().iter().for_each(|&node| self.overrides.insert(node));
        self.roots_changed = true;
    }

    /// The last lane moves to `lane`.
    pub(super) fn swap_remove(&mut self, parts: &Parts, lane: usize) {
        self.poses.swap_remove(lane).expect("each lane is an instance");
        self.state.swap_remove(parts, lane);
    }
}
