//! Spring bones in a scene. They come last in a frame, after IK and physics.
//!
//! They follow the scene at fixed times, which depend on the scene alone. A moment between two of
//! those is shown by stepping a copy of their state, so that looking never changes what happens.

mod pass;
mod read;

use std::collections::HashMap;

use jointwise::glam::Vec3;
use jointwise::spring::GRAVITY;

use super::Player;
use crate::file::SceneFile;
use crate::files::Files;
use crate::graph::SceneGraph;
use crate::limits;
use crate::problem::Result;
use pass::{Pass, Step};

/// Steps a second, as for physics.
const RATE: f64 = 120.0;

#[derive(Clone, Default)]
pub struct Springs {
    passes: Vec<Pass>,
    gravity: Vec3,
    /// Of their last step.
    time: f64,
    /// The number of the next regular step.
    tick: u64,
    /// The time of the next jump or the last, at which steps end too.
    jump: Option<f64>,
    /// Whether events have changed the scene since their last step.
    has_jumped: bool,
}

impl Springs {
    pub fn new(file: &SceneFile, scene: &mut SceneGraph, files: &mut Files) -> Result<Self> {
        let plans = read::plans(file, scene, files)?;
        let mut left_out = HashMap::<_, Vec<_>>::new();
        for plan in &plans {
            left_out.entry(plan.crowd).or_default().extend(plan.only);
        }
        let passes = plans.into_iter().map(|plan| {
            let copies = plan.only.is_none().then(|| left_out.remove(&plan.crowd));
            let mut copies = copies.flatten().unwrap_or_default();
            copies.sort_unstable();
            Pass::new(plan, copies, scene)
        });
        let gravity = file.gravity.map_or(GRAVITY, |gravity| gravity.vec3());
        Ok(Self { passes: passes.collect::<Result<_>>()?, gravity, ..Self::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    /// Refuses a run to `time` that would pass the limits.
    pub(super) fn check_length(&self, scene: &SceneGraph, time: f64) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let pairs: usize = self.passes.iter().map(|pass| pass.collision_pairs(scene)).sum();
        limits::check_spring_steps(time, time * RATE, scene.node_count(), pairs)
    }

    /// Says that events have just changed the scene, which is no motion.
    pub(super) fn note_events(&mut self) {
        self.has_jumped = !self.is_empty();
    }
}

impl Player {
    /// Poses the scene at `time`, springs included.
    pub(super) fn swing(&mut self, time: f64) -> Result<()> {
        if self.springs.is_empty() || time < 0.0 {
            return self.simulate(time);
        }
        self.swing_up_to(time)?;
        let is_regular = time == self.springs.tick as f64 / RATE;
        let is_at_jump = self.springs.jump.is_some_and(|it| (it.next_down()..=it).contains(&time));
        self.springs.tick += u64::from(is_regular);
        self.step_springs(time, is_regular || is_at_jump)
    }

    /// Gets ready for a jump at `time`, before physics goes there.
    pub(super) fn swing_toward_jump(&mut self, time: f64) -> Result<()> {
        if self.springs.is_empty() {
            return Ok(());
        }
        self.springs.jump = Some(time);
        self.swing_up_to(time.next_down())
    }

    /// Takes the steps that end before `time`.
    fn swing_up_to(&mut self, time: f64) -> Result<()> {
        if std::mem::take(&mut self.springs.has_jumped) {
            self.step_springs(self.springs.time, true)?;
        }
        while let Some(stop) = Some(self.springs.tick as f64 / RATE).filter(|&stop| stop < time) {
            self.springs.tick += 1;
            self.step_springs(stop, true)?;
        }
        Ok(())
    }

    fn step_springs(&mut self, time: f64, is_kept: bool) -> Result<()> {
        self.time = time;
        self.simulate(time)?;
        let Self { springs, scene, characters, physics, .. } = self;
        let seconds = (time - springs.time).max(0.0) as f32;
        let step = Step { time, seconds, gravity: springs.gravity, is_kept };
        springs.passes.iter_mut().try_for_each(|pass| pass.swing(scene, characters, step))?;
        if is_kept {
            springs.time = time;
        }
        physics.hold_bodies(scene)
    }
}
