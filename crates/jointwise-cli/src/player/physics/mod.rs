//! Bodies, joints and ragdolls in a scene.
//!
//! The world takes the steps that the [`timeline`] gives. A moment between two of them is shown by
//! stepping a copy of it there, so that looking never changes what happens.

mod bodies;
mod drift;
mod joints;
mod plan;
mod ragdolls;
mod read;
mod report;
mod run;
mod timeline;

use jointwise::glam::Vec3;

pub use report::{BodyDrift, BodyReport, BodyView};

use super::Player;
use super::sightings::Sightings;
use crate::problem::{Problem, Result};
use crate::scene::{Node, Nodes, Scene};
use run::Run;
use timeline::{Look, RATE, Timeline};

/// The most steps of one body in a run: the limit on node-frames, at two steps a frame.
const BODY_STEPS: f64 = 2e8;

/// The most seconds of physics, however few the bodies.
const LONGEST: f64 = 100_000.0;

#[derive(Default)]
pub struct Physics {
    run: Run,
    /// A copy of `run`, stepped on to the moment that the scene shows.
    preview: Option<Run>,
    timeline: Timeline,
    /// Whether events have moved nodes to other parents since the bodies were last ordered.
    unsorted: bool,
}

impl Physics {
    fn shown(&self) -> &Run {
        self.preview.as_ref().unwrap_or(&self.run)
    }

    fn shown_mut(&mut self) -> &mut Run {
        self.preview.as_mut().unwrap_or(&mut self.run)
    }

    fn is_empty(&self) -> bool {
        self.run.solids.is_empty() && self.run.dolls.is_empty()
    }

    /// Refuses a run to `time` that would pass the limits.
    pub(super) fn check_length(&self, time: f64) -> Result<()> {
        let parts = self.run.dolls.iter().map(|doll| doll.ragdoll.parts().len());
        let bodies = self.run.solids.len() + parts.sum::<usize>();
        let problem = if bodies as f64 * time * RATE > BODY_STEPS {
            format!("{bodies} bodies for {time:e} s pass the limit of 200,000,000 body-steps")
        } else if bodies > 0 && time > LONGEST {
            format!("{time:e} s of physics pass the limit of 100,000 s")
        } else {
            return Ok(());
        };
        Err(Problem::new(problem).help("physics takes 120 steps a second: shorten the time"))
    }

    /// Clears the scene of the last frame's physics.
    pub(super) fn lift(&mut self, scene: &mut Scene) -> Result<()> {
        self.shown_mut().lift(scene)
    }

    /// Puts bodies where they last were, for IK to aim at, and tells where ragdolls had `targets`.
    pub(super) fn recall(
        &mut self,
        scene: &mut Scene,
        targets: impl Iterator<Item = Node>,
    ) -> Result<Sightings> {
        let run = self.shown_mut();
        let sightings = run.sight(scene, targets)?;
        run.place_bodies(scene)?;
        Ok(sightings)
    }

    /// Has the bodies of `nodes` go where an event has just put them.
    pub(super) fn after_edit(
        &mut self,
        scene: &mut Scene,
        nodes: &Nodes,
        moved: bool,
    ) -> Result<()> {
        self.unsorted |= moved;
        let Run { solids, by_node, world, .. } = &mut self.run;
        for &index in nodes.iter().filter_map(|node| by_node.get(&node)) {
            if !solids[index].follows() {
                solids[index].teleport(scene, world)?;
            }
        }
        Ok(())
    }

    /// Starts what is due, once the events of a time have run or as an impulse needs it.
    pub(super) fn settle(&mut self, scene: &mut Scene) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        if std::mem::take(&mut self.unsorted) {
            self.run.sort(scene);
        }
        self.run.place(scene)?;
        self.run.start_due(scene)
    }

    /// An `impulse` event.
    pub(super) fn strike(
        &mut self,
        scene: &mut Scene,
        nodes: &Nodes,
        impulse: Vec3,
        point: Option<Vec3>,
    ) -> Result<()> {
        let time = self.run.time;
        let is_waiting = |node| match self.run.solid(node) {
            Some(solid) => !solid.started && solid.plan.time <= time,
            None => self.run.dolls_of(node).any(|doll| !doll.is_live() && doll.time == time),
        };
        if nodes.iter().any(is_waiting) {
            self.settle(scene)?;
        }
        nodes.iter().try_for_each(|node| {
            let shift = copy_shift(scene, nodes, node)?;
            self.run.strike(scene, node, impulse, point.map(|point| point + shift))
        })
    }
}

/// How far a point that is given once for all of `nodes` moves with the copy of `node`.
fn copy_shift(scene: &mut Scene, nodes: &Nodes, node: Node) -> Result<Vec3> {
    let Some(id) = scene.crowds()[node.crowd].top else { return Ok(Vec3::ZERO) };
    let first = scene.world(Node { id, ..nodes.first() })?.translation;
    Ok((scene.world(Node { id, ..node })?.translation - first).into())
}

impl Player {
    /// Poses the scene at `time`, physics included.
    pub(super) fn simulate(&mut self, time: f64) -> Result<()> {
        if self.physics.is_empty() || time < 0.0 {
            return self.animate(time);
        }
        self.physics.check_length(time)?;
        if !self.physics.run.begun {
            self.start_at_mark()?;
        }
        loop {
            let stop = self.physics.timeline.stop_after(self.physics.run.time);
            while let Some(look) = self.physics.timeline.look_before(stop.min(time)) {
                self.look(look)?;
            }
            if stop > time {
                return self.show(time);
            }
            self.end_preview()?;
            self.step(stop)?;
            self.start_at_mark()?;
        }
    }

    fn start_at_mark(&mut self) -> Result<()> {
        let time = self.physics.run.time;
        if self.physics.timeline.is_plain_mark(time) {
            self.show(time)?;
            self.physics.run.start_due(&mut self.scene)?;
        }
        Ok(())
    }

    /// Steps the run that is shown.
    fn step(&mut self, time: f64) -> Result<()> {
        if self.physics.shown().follows() {
            // A key that jumps at this very time is no motion to follow.
            self.animate(time.next_down())?;
            self.physics.shown_mut().steer(&mut self.scene, time)?;
        }
        self.physics.shown_mut().step(time)
    }

    /// Poses the scene at `time`, which is before the end of the next step.
    fn show(&mut self, time: f64) -> Result<()> {
        self.end_preview()?;
        if time > self.physics.run.time {
            self.physics.preview = Some(self.physics.run.clone());
            self.step(time)?;
        }
        self.animate(time)?;
        self.physics.shown_mut().place(&mut self.scene)
    }

    fn end_preview(&mut self) -> Result<()> {
        self.physics.lift(&mut self.scene)?;
        self.physics.preview = None;
        Ok(())
    }

    fn look(&mut self, Look { time, start, gap }: Look) -> Result<()> {
        self.show(time)?;
        let Self { physics: Physics { run, .. }, scene, .. } = self;
        let mut due = run.solids.iter_mut().filter(|solid| solid.plan.time == start);
        due.try_for_each(|solid| solid.watch(scene, gap))?;
        run.each_doll(scene, |doll, poses, _| match doll.time == start {
            true => Ok(doll.puppet.follow(poses, gap)?),
            false => Ok(()),
        })
    }
}
