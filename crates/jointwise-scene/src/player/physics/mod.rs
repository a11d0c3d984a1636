//! Bodies, joints and ragdolls in a scene.
//!
//! The world takes the steps that the [`timeline`] gives. A moment between two of them is shown by
//! stepping a copy of it there, so that looking never changes what happens.

mod between;
mod bodies;
mod colliders;
mod description;
mod drift;
mod event_log;
mod filters;
mod joint_description;
mod joints;
mod late;
mod model_meshes;
mod ragdolls;
mod read;
mod report;
mod run;
mod timeline;

use jointwise::glam::Vec3;

pub use event_log::EventKind;
pub use report::{BodyView, JointView};

use super::Player;
use super::simulated::SimulatedTransforms;
use crate::graph::{Node, Nodes, SceneGraph};
use crate::problem::{Problem, Result};
use event_log::EventLog;
use run::Simulation;
use timeline::{RATE, Timeline, VelocitySample};

/// The most steps of one body in a run: the limit on node-frames, at two steps a frame.
const BODY_STEPS: f64 = 2e8;

/// The most seconds of physics, however few the bodies.
const LONGEST: f64 = 100_000.0;

#[derive(Clone, Default)]
pub struct Physics {
    run: Simulation,
    /// A copy of `run`, stepped on to the moment that the scene shows.
    preview: Option<Simulation>,
    timeline: Timeline,
    /// Of `run` alone, so that it does not depend on which moments were shown.
    log: EventLog,
}

impl Physics {
    fn shown(&self) -> &Simulation {
        self.preview.as_ref().unwrap_or(&self.run)
    }

    fn shown_mut(&mut self) -> &mut Simulation {
        self.preview.as_mut().unwrap_or(&mut self.run)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.run.bodies.is_empty() && self.run.ragdolls.is_empty()
    }

    /// Refuses a run to `time` that would pass the limits.
    pub(super) fn check_length(&self, time: f64) -> Result<()> {
        let bodies = self.run.bodies.len() + self.run.ragdoll_parts();
        let problem = if bodies as f64 * time * RATE > BODY_STEPS {
            format!("{bodies} bodies for {time:e} s pass the limit of 200,000,000 body-steps")
        } else if bodies > 0 && time > LONGEST {
            format!("{time:e} s of physics pass the limit of 100,000 s")
        } else {
            return Ok(());
        };
        Err(Problem::limit(problem).help("physics takes 120 steps a second: shorten the time"))
    }

    /// Clears the scene of the last frame's physics.
    pub(super) fn undo_placement(&mut self, scene: &mut SceneGraph) -> Result<()> {
        self.shown_mut().undo_placement(scene)
    }

    /// Puts bodies where they last were, for IK to aim at, and tells where ragdolls had `targets`.
    pub(super) fn recall<I: Iterator<Item = Node>>(
        &mut self,
        scene: &mut SceneGraph,
        targets: impl FnOnce() -> I,
    ) -> Result<SimulatedTransforms> {
        let run = self.shown_mut();
        let simulated = run.simulated_transforms(scene, targets)?;
        run.place_bodies(scene)?;
        Ok(simulated)
    }

    /// Puts bodies back where physics has them, after springs have turned what they hang from.
    pub(super) fn hold_bodies(&mut self, scene: &mut SceneGraph) -> Result<()> {
        self.shown_mut().place_bodies(scene)
    }

    /// Has the bodies of `nodes` go where an event has just put them.
    pub(super) fn after_edit(
        &mut self,
        scene: &mut SceneGraph,
        nodes: &Nodes,
        moved: bool,
        time: f64,
    ) -> Result<()> {
        let run = &mut self.run;
        run.unsorted |= moved && !run.bodies.is_empty();
        for node in nodes.iter() {
            let Some(&index) = run.by_node.get(&node) else { continue };
            let Some((pose, velocity)) = run.ahead(index, time)? else { continue };
            if run.is_behind(time) && run.bodies[index].is_at(pose, scene)? {
                continue;
            }
            run.bodies[index].teleport(scene, &mut run.world, &mut run.last_shape)?;
            run.restart(index, time);
            if let Some(&(id, _)) = run.late.restarts.get(&index) {
                run.world.set_velocity(id, velocity)?;
            }
        }
        Ok(())
    }

    /// Starts what is due, once the events of a time have run or as an impulse needs it.
    pub(super) fn settle(&mut self, scene: &mut SceneGraph) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        self.run.place(scene)?;
        self.run.start_due(scene)
    }

    /// An `impulse` event.
    pub(super) fn strike(
        &mut self,
        scene: &mut SceneGraph,
        nodes: &Nodes,
        impulse: Vec3,
        point: Option<Vec3>,
        time: f64,
    ) -> Result<()> {
        let is_waiting = |node| match self.run.body(node) {
            Some(body) => !body.started && body.description.time <= time,
            None => {
                self.run.ragdolls_of(node).any(|ragdoll| !ragdoll.is_live() && ragdoll.time == time)
            }
        };
        let waiting: Vec<_> = nodes.iter().filter(|&node| is_waiting(node)).collect();
        if self.stops_at(time) && !waiting.is_empty() {
            self.settle(scene)?;
        } else {
            let bodies = Vec::from_iter(
                waiting.iter().filter_map(|node| self.run.by_node.get(node).copied()),
            );
            bodies.into_iter().try_for_each(|body| self.run.start_late(body, scene, time))?;
        }
        nodes.iter().try_for_each(|node| {
            let point =
                point.map(|point| copy_shift(scene, nodes, node).map(|shift| point + shift));
            self.run.strike(scene, node, impulse, point.transpose()?, time)
        })
    }
}

/// How far a point that is given once for all of `nodes` moves with the copy of `node`.
fn copy_shift(scene: &mut SceneGraph, nodes: &Nodes, node: Node) -> Result<Vec3> {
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
        self.step_up_to(time)?;
        self.show(time)
    }

    /// Gets ready for what happens at `time`, where no step ends. If it `must_stop`, one now does.
    pub(super) fn prepare_for(&mut self, time: f64, must_stop: bool) -> Result<()> {
        if self.physics.is_empty() {
            return Ok(());
        }
        self.step_up_to(if must_stop { time.next_down() } else { time })?;
        if must_stop {
            self.physics.timeline.add_stop(time);
        }
        self.leave_preview()
    }

    /// Takes the steps that end by `time`.
    fn step_up_to(&mut self, time: f64) -> Result<()> {
        self.physics.check_length(time)?;
        if !self.physics.run.begun {
            self.start_at_mark()?;
        }
        loop {
            let stop = self.physics.timeline.stop_after(self.physics.run.time);
            while let Some(sample) = self.physics.timeline.sample_before(stop.min(time)) {
                self.sample(sample)?;
            }
            if stop > time {
                return Ok(());
            }
            self.end_preview()?;
            if self.step(stop)? {
                self.physics.log.record(&mut self.physics.run);
            }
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

    /// Steps the run that is shown, and returns whether any time passed in it.
    fn step(&mut self, time: f64) -> Result<bool> {
        if self.physics.shown().follows() {
            // A key that jumps at this very time is no motion to follow.
            self.animate(time.next_down())?;
            self.physics.shown_mut().set_targets(&mut self.scene, time)?;
        }
        self.physics.shown_mut().step(&self.scene, time)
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
        self.physics.undo_placement(&mut self.scene)?;
        self.physics.preview = None;
        Ok(())
    }

    /// As [`end_preview`](Self::end_preview), at no cost if there is none.
    fn leave_preview(&mut self) -> Result<()> {
        if self.physics.preview.is_some() { self.end_preview() } else { Ok(()) }
    }

    fn sample(&mut self, VelocitySample { time, start, gap }: VelocitySample) -> Result<()> {
        let Physics { run, timeline, .. } = &self.physics;
        let (due, is_crowded) =
            (Vec::from_iter(run.starting_at(start)), timeline.is_crowded(start));
        let has_ragdolls = timeline.stops_at(start) && !run.ragdolls.is_empty();
        let nodes = due.iter().map(|&body| run.bodies[body].node);
        let focus =
            (is_crowded && !has_ragdolls).then(|| self.focus(nodes.collect(), time)).flatten();
        let shown = self.time;
        match focus {
            Some(focus) => self.leave_preview().and_then(|()| self.solve_only(&focus, time))?,
            None if is_crowded && due.is_empty() => {
                self.leave_preview().and_then(|()| self.animate(time))?
            }
            None => self.show(time)?,
        }
        self.time = shown;
        let Self { physics: Physics { run, .. }, scene, .. } = self;
        due.into_iter().try_for_each(|body| run.bodies[body].sample_velocity(scene, gap))?;
        if !has_ragdolls {
            return Ok(());
        }
        run.each_ragdoll(scene, |ragdoll, poses, world| match ragdoll.time == start {
            true => ragdoll.follow(poses, world, gap),
            false => Ok(()),
        })
    }
}
