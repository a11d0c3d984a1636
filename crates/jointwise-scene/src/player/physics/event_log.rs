//! What has happened in the run: bodies that entered and left sensors, and joints that broke.

use std::collections::HashMap;

use jointwise::physics::BodyId;

use super::run::Simulation;
use crate::graph::{Node, SceneGraph};
use crate::report::EventReport;

#[derive(Clone, Copy, PartialEq)]
pub enum EventKind {
    Enter,
    Leave,
    Break,
}

#[derive(Clone, Copy)]
pub struct LoggedEvent {
    /// The end of the step in which it happened.
    pub time: f64,
    pub kind: EventKind,
    /// The sensor, or the joint's first body.
    pub node: Node,
    pub other: Option<Node>,
}

#[derive(Clone, Default)]
pub struct EventLog {
    pub events: Vec<LoggedEvent>,
    /// Each sensor with a body in it, and their nodes. A body that leaves may be gone by then.
    inside: HashMap<[BodyId; 2], [Node; 2]>,
}

impl EventLog {
    /// Adds what happened in the step that `run` has just taken.
    pub fn record(&mut self, run: &mut Simulation) {
        let time = run.time;
        if !run.world.sensor_events().is_empty() {
            self.record_sensors(run);
        }
        for joint in &mut run.joints {
            if joint.note_load(&run.world, time) {
                let (node, other) = (joint.child, joint.parent);
                self.events.push(LoggedEvent { time, kind: EventKind::Break, node, other });
            }
        }
    }

    fn record_sensors(&mut self, run: &Simulation) {
        let nodes: HashMap<_, _> = run.nodes().collect();
        for event in run.world.sensor_events() {
            let bodies = [event.sensor, event.body];
            let [node, other] = if event.entered {
                *self.inside.entry(bodies).or_insert(bodies.map(|body| nodes[&body]))
            } else {
                self.inside.remove(&bodies).expect("a body enters before it leaves")
            };
            let kind = if event.entered { EventKind::Enter } else { EventKind::Leave };
            self.events.push(LoggedEvent { time: run.time, kind, node, other: Some(other) });
        }
    }
}

impl LoggedEvent {
    pub fn report(&self, scene: &SceneGraph) -> EventReport {
        let name = match self.kind {
            EventKind::Enter => "enter",
            EventKind::Leave => "leave",
            EventKind::Break => "break",
        };
        EventReport {
            node: scene.label(self.node).to_owned(),
            name: name.to_owned(),
            time: self.time,
            weight: 1.0,
            other: self.other.map(|node| scene.label(node).to_owned()),
            clip: None,
        }
    }
}
