//! From the scene file's physics tables to a run that has yet to begin.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jointwise::Limit;
use jointwise::physics::BodyKind;

use super::bodies::SceneBody;
use super::colliders::Colliders;
use super::description::BodyDescription;
use super::filters::Groups;
use super::model_meshes::ModelMeshes;
use super::run::Simulation;
use super::timeline::{RATE, Timeline};
use super::{Physics, joints, ragdolls};
use crate::file::SceneFile;
use crate::files::Files;
use crate::graph::{Nodes, SceneGraph};
use crate::player::events::{Action, Event};
use crate::problem::{Locate, Result, Span};

/// A scene with anything dynamic lasts at least this many seconds, unless it says otherwise.
const LEAST_DURATION: f64 = 5.0;

/// About what a joint takes, here and in the world.
const JOINT_BYTES: u64 = 2_000;

impl Physics {
    /// `steps` are the times at which stepped keys jump.
    pub fn new(
        file: &SceneFile,
        scene: &mut SceneGraph,
        files: &mut Files,
        events: &[Event],
        steps: &[f64],
        limits: &[(Nodes, Limit)],
    ) -> Result<Self> {
        let mut run = Simulation::default();
        run.world.set_timestep(1.0 / RATE)?;
        if let Some(gravity) = file.gravity {
            run.world.set_gravity(gravity.vec3()).at(gravity.span)?;
        }
        let groups = Groups::new(file)?;
        run.read_bodies(file, &groups, scene, files)?;
        run.check_keys(file, scene)?;
        run.read_ragdolls(file, &groups, scene, limits)?;
        crate::limits::check_bodies(run.bodies.len(), run.ragdoll_parts())?;
        run.ignored = run.read_ignored(file, scene)?.into();
        let copies = |name| scene.resolve(name).map_or(0, |nodes| nodes.copies.len());
        let joints = file.joint.iter().filter_map(|table| table.bodies.first()).map(copies).sum();
        crate::limits::check_copies("joints", joints, JOINT_BYTES)?;
        for table in &file.joint {
            let check = |scene: &SceneGraph, nodes: &Nodes, span| {
                run.check_body(scene, nodes, span, "a joint holds")
            };
            let joints = joints::read(table, scene, check)?;
            run.joints.extend(joints);
        }
        for event in events.iter().filter(|event| matches!(event.action, Action::Impulse { .. })) {
            run.check_impulse(scene, event)?;
        }
        let starts: Vec<_> = run.bodies.iter().map(|body| body.description.time).collect();
        let mut by_start = Vec::from_iter(0..starts.len());
        by_start.sort_by(|&a, &b| starts[a].total_cmp(&starts[b]));
        run.by_start = by_start.into();
        let timeline = Timeline::new(events, steps, starts, &mut run.ragdolls);
        Ok(Self { run, timeline, ..Self::default() })
    }

    /// The least default duration.
    pub fn end(&self) -> f64 {
        let is_dynamic =
            self.run.bodies.iter().any(|body| body.description.kind == BodyKind::Dynamic);
        if is_dynamic || !self.run.ragdolls.is_empty() { LEAST_DURATION } else { 0.0 }
    }
}

impl Simulation {
    pub(super) fn ragdoll_parts(&self) -> usize {
        self.ragdolls.iter().map(|ragdoll| ragdoll.ragdoll.parts().len()).sum()
    }

    fn read_bodies(
        &mut self,
        file: &SceneFile,
        groups: &Groups,
        scene: &mut SceneGraph,
        files: &mut Files,
    ) -> Result<()> {
        let nodes = file.body.iter().map(|table| scene.resolve(&table.node));
        let mut nodes = nodes.collect::<Result<Vec<_>>>()?;
        // A ragdoll's meshes are its own. A name that finds no model is refused with its table.
        let ragdolls = file.ragdoll.iter().filter_map(|it| scene.resolve_model(&it.model).ok());
        let ragdolls: HashSet<_> = ragdolls.map(|tops| tops.crowd).collect();
        nodes.retain(|nodes| !ragdolls.contains(&nodes.crowd));
        let (mut by_node, mut colliders) =
            (HashMap::new(), Colliders::new(ModelMeshes::new(&nodes)));
        for table in &file.body {
            let description =
                Arc::new(BodyDescription::new(table, groups, &mut colliders, scene, files)?);
            for node in description.nodes.iter() {
                if by_node.insert(node, self.bodies.len()).is_some() {
                    return Err(description
                        .span
                        .problem(format!("`{}` has a body already", scene.label(node))));
                }
                self.bodies.push(SceneBody::new(node, description.clone()));
            }
        }
        self.by_node = Arc::new(by_node);
        Ok(())
    }

    /// Warns of the first key that would move a fixed body.
    fn check_keys(&self, file: &SceneFile, scene: &mut SceneGraph) -> Result<()> {
        for key in &file.key {
            let body = self.body(scene.resolve(&key.node)?.first());
            let time = key.time.map_or(0.0, |time| time.value);
            if body.is_some_and(|body| {
                body.description.kind == BodyKind::Fixed && body.description.time < time
            }) {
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
        groups: &Groups,
        scene: &mut SceneGraph,
        limits: &[(Nodes, Limit)],
    ) -> Result<()> {
        let mut by_copy: HashMap<_, Vec<usize>> = HashMap::new();
        for table in &file.ragdoll {
            for ragdoll in ragdolls::read(table, groups, scene, limits)? {
                let others = by_copy.entry((ragdoll.top.crowd, ragdoll.top.copy)).or_default();
                let mut spans = others.iter().map(|&other| &self.ragdolls[other]);
                if spans.any(|other| other.time <= ragdoll.end[1] && ragdoll.time <= other.end[1]) {
                    let problem = format!("`{}` is a ragdoll already", scene.label(ragdoll.top));
                    return Err(ragdoll
                        .span
                        .problem(problem)
                        .help("give the earlier one an `end`"));
                }
                others.push(self.ragdolls.len());
                self.ragdolls.push(ragdoll);
            }
        }
        self.by_copy = Arc::new(by_copy);
        Ok(())
    }

    /// Refuses `nodes` unless each has a body or is in a ragdoll. `subject` begins the message.
    pub(super) fn check_body(
        &self,
        scene: &SceneGraph,
        nodes: &Nodes,
        span: Span,
        subject: &str,
    ) -> Result<()> {
        match nodes
            .iter()
            .find(|&node| self.body(node).is_none() && self.ragdolls_of(node).count() == 0)
        {
            Some(node) => Err(span
                .problem(format!("{subject} a body, but `{}` is not one", scene.label(node)))
                .help("give it a `[[body]]`, or its model a `[[ragdoll]]`")),
            None => Ok(()),
        }
    }

    fn check_impulse(&self, scene: &mut SceneGraph, event: &Event) -> Result<()> {
        self.check_body(scene, &event.nodes, event.span, "an impulse strikes")?;
        let (node, time) = (event.nodes.first(), event.time);
        let is_dynamic = match self.body(node) {
            Some(body) => {
                body.description.kind == BodyKind::Dynamic && body.description.time <= time
            }
            None => {
                self.ragdolls_of(node).any(|ragdoll| (ragdoll.time..ragdoll.end[1]).contains(&time))
            }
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
