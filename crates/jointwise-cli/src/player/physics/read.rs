//! From the scene file's physics tables to a run that has yet to begin.

use std::collections::HashMap;
use std::rc::Rc;

use jointwise::Limit;
use jointwise::physics::BodyKind;

use super::bodies::Solid;
use super::plan::Plan;
use super::run::Run;
use super::timeline::{RATE, Timeline};
use super::{Physics, joints, ragdolls};
use crate::file::SceneFile;
use crate::player::events::{Action, Event};
use crate::problem::{Locate, Result, Span};
use crate::scene::{Files, Nodes, Scene, Shapes};

/// A scene with anything dynamic lasts at least this many seconds, unless it says otherwise.
const LEAST_DURATION: f64 = 5.0;

impl Physics {
    /// `steps` are the times at which stepped keys jump.
    pub fn new(
        file: &SceneFile,
        scene: &mut Scene,
        files: &mut Files,
        events: &[Event],
        steps: &[f64],
        limits: &[(Nodes, Limit)],
    ) -> Result<Self> {
        let mut run = Run::default();
        run.world.set_timestep(1.0 / RATE)?;
        if let Some(gravity) = file.gravity {
            run.world.set_gravity(gravity.vec3()).at(gravity.span)?;
        }
        run.read_bodies(file, scene, files)?;
        run.check_keys(file, scene)?;
        run.read_ragdolls(file, scene, limits)?;
        for table in &file.joint {
            let check = |scene: &Scene, nodes: &Nodes, span| {
                run.check_body(scene, nodes, span, "a joint holds")
            };
            let ties = joints::read(table, scene, check)?;
            run.ties.extend(ties);
        }
        for event in events.iter().filter(|event| matches!(event.action, Action::Impulse { .. })) {
            run.check_impulse(scene, event)?;
        }
        let starts = run.solids.iter().map(|solid| solid.plan.time);
        let starts = starts.chain(run.dolls.iter().map(|doll| doll.time)).collect();
        let ends = run.dolls.iter().map(|doll| doll.end[1]);
        let timeline =
            Timeline::new(events.iter().map(|event| event.time).collect(), steps, starts, ends);
        Ok(Self { run, timeline, ..Self::default() })
    }

    /// The least default duration.
    pub fn end(&self) -> f64 {
        let is_dynamic = self.run.solids.iter().any(|solid| solid.plan.kind == BodyKind::Dynamic);
        if is_dynamic || !self.run.dolls.is_empty() { LEAST_DURATION } else { 0.0 }
    }
}

impl Run {
    fn read_bodies(
        &mut self,
        file: &SceneFile,
        scene: &mut Scene,
        files: &mut Files,
    ) -> Result<()> {
        let (mut by_node, mut shapes) = (HashMap::new(), Shapes::default());
        for table in &file.body {
            let own = table.shape.as_ref().map(|shape| shapes.get(shape, files)).transpose()?;
            let plan = Rc::new(Plan::new(table, own.map(|shaped| shaped.shape), scene)?);
            for node in plan.nodes.iter() {
                if by_node.insert(node, self.solids.len()).is_some() {
                    return Err(plan
                        .span
                        .problem(format!("`{}` has a body already", scene.label(node))));
                }
                self.solids.push(Solid::new(node, plan.clone()));
            }
        }
        self.by_node = Rc::new(by_node);
        Ok(())
    }

    /// Warns of the first key that would move a fixed body.
    fn check_keys(&self, file: &SceneFile, scene: &mut Scene) -> Result<()> {
        for key in &file.key {
            let solid = self.solid(scene.resolve(&key.node)?.first());
            let time = key.time.map_or(0.0, |time| time.value);
            if solid
                .is_some_and(|solid| solid.plan.kind == BodyKind::Fixed && solid.plan.time < time)
            {
                let problem = key
                    .node
                    .problem(format!("`{}` is fixed, so its keys do not move it", *key.node));
                scene.warn(problem.help("a body of `kind = \"kinematic\"` follows its animation"));
                break;
            }
        }
        Ok(())
    }

    fn read_ragdolls(
        &mut self,
        file: &SceneFile,
        scene: &mut Scene,
        limits: &[(Nodes, Limit)],
    ) -> Result<()> {
        let mut by_copy: HashMap<_, Vec<usize>> = HashMap::new();
        for table in &file.ragdoll {
            for doll in ragdolls::read(table, scene, limits)? {
                let others = by_copy.entry((doll.top.crowd, doll.top.copy)).or_default();
                let mut spans = others.iter().map(|&other| &self.dolls[other]);
                if spans.any(|other| other.time <= doll.end[1] && doll.time <= other.end[1]) {
                    let problem = format!("`{}` is a ragdoll already", scene.label(doll.top));
                    return Err(doll.span.problem(problem).help("give the earlier one an `end`"));
                }
                others.push(self.dolls.len());
                self.dolls.push(doll);
            }
        }
        self.by_copy = Rc::new(by_copy);
        Ok(())
    }

    /// Refuses `nodes` unless each has a body or is in a ragdoll. `subject` begins the message.
    fn check_body(&self, scene: &Scene, nodes: &Nodes, span: Span, subject: &str) -> Result<()> {
        match nodes
            .iter()
            .find(|&node| self.solid(node).is_none() && self.dolls_of(node).count() == 0)
        {
            Some(node) => Err(span
                .problem(format!("{subject} a body, but `{}` is not one", scene.label(node)))
                .help("give it a `[[body]]`, or its model a `[[ragdoll]]`")),
            None => Ok(()),
        }
    }

    fn check_impulse(&self, scene: &mut Scene, event: &Event) -> Result<()> {
        self.check_body(scene, &event.nodes, event.span, "an impulse strikes")?;
        let (node, time) = (event.nodes.first(), event.time);
        let is_dynamic = match self.solid(node) {
            Some(solid) => solid.plan.kind == BodyKind::Dynamic && solid.plan.time <= time,
            None => self.dolls_of(node).any(|doll| (doll.time..doll.end[1]).contains(&time)),
        };
        if !is_dynamic {
            let name = scene.label(node);
            let problem =
                format!("`{name}` is not dynamic at {time} s, so this impulse does nothing");
            scene.warn(event.span.problem(problem));
        }
        Ok(())
    }
}
