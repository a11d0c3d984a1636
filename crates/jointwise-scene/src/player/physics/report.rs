//! What reports and the viewer read of physics.

use std::sync::Arc;

use jointwise::glam::Vec3;
use jointwise::physics::{BodyKind, BodyState, Contact, JointState, Pose, Shape};

use super::Physics;
use super::event_log::LoggedEvent;
use super::joint_description::JointDescription;
use crate::graph::Node;
use crate::player::Player;
use crate::report::{BodyDrift, JointLoad};

/// A body, or a part of a ragdoll, at the moment that the scene shows.
pub struct BodyView {
    pub node: Node,
    /// As it was declared.
    pub kind: BodyKind,
    /// What collides, with its pose in the body's frame. Without one it is in the node's space.
    pub shape: Option<(Shape, Option<Pose>)>,
    pub is_sensor: bool,
    /// None for a ragdoll that has not taken over, and for a node that is scaled to zero.
    pub state: Option<BodyState>,
}

/// A `[[joint]]` of one copy, at the moment that the scene shows.
pub struct JointView {
    pub child: Node,
    pub parent: Option<Node>,
    pub description: Arc<JointDescription>,
    /// In the frame of the child's node, without its scale.
    pub axis: Vec3,
    pub broken: bool,
    /// None once it is broken, and while one of its bodies is missing.
    pub state: Option<JointState>,
}

impl Physics {
    /// Up to the last whole step, by time.
    pub fn events(&self) -> &[LoggedEvent] {
        &self.log.events
    }

    /// In the same order at every moment. Loads are those of the last whole step, as a sliver of a
    /// step would divide rounding errors by almost nothing.
    pub fn joints(&self) -> impl Iterator<Item = JointView> {
        let shown = self.shown();
        self.run.joints.iter().zip(&shown.joints).map(|(joint, shown_joint)| {
            let mut state = shown_joint.state(&shown.world).filter(|_| joint.broken.is_none());
            if let (Some(state), Some(whole)) = (&mut state, joint.state(&self.run.world)) {
                (state.force, state.torque) = (whole.force, whole.torque);
            }
            JointView {
                child: joint.child,
                parent: joint.parent,
                description: joint.description.clone(),
                axis: joint.axis,
                broken: joint.broken.is_some(),
                state,
            }
        })
    }

    pub fn gravity(&self) -> Vec3 {
        self.run.world.gravity()
    }

    /// When each dynamic body and each ragdoll is let go.
    pub fn starts(&self) -> Vec<(f64, Node)> {
        let bodies =
            self.run.bodies.iter().filter(|body| body.description.kind == BodyKind::Dynamic);
        let ragdolls = self.run.ragdolls.iter().map(|ragdoll| (ragdoll.time, ragdoll.top));
        bodies.map(|body| (body.description.time, body.node)).chain(ragdolls).collect()
    }
}

impl Player {
    /// Every body and then every part of a ragdoll, in the same order at every moment.
    pub fn bodies(&self) -> Vec<BodyView> {
        let run = self.physics.shown();
        let bodies = run.bodies.iter().map(|body| BodyView {
            node: body.node,
            kind: body.description.kind,
            shape: body.description.shape.clone().map(|shape| (shape, None)),
            is_sensor: body.description.is_sensor,
            state: body.state(&run.world),
        });
        let parts = run.ragdolls.iter().flat_map(|ragdoll| {
            let parts = if ragdoll.is_live() {
                ragdoll.driver.puppet().parts()
            } else {
                ragdoll.ragdoll.parts()
            };
            parts.iter().enumerate().map(|(index, part)| BodyView {
                node: Node { id: part.node, ..ragdoll.top },
                kind: BodyKind::Dynamic,
                shape: Some((part.shape.clone(), Some(part.shape_pose))),
                is_sensor: false,
                state: ragdoll
                    .driver
                    .puppet()
                    .bodies()
                    .get(index)
                    .and_then(|&id| run.world.state(id).ok()),
            })
        });
        bodies.chain(parts).collect()
    }

    /// The contacts of the last step.
    pub fn contacts(&self) -> Vec<Contact> {
        self.physics.shown().world.contacts().collect()
    }

    /// The most that each joint has held so far.
    pub fn joint_loads(&self) -> Vec<JointLoad> {
        let label = |node| self.scene.label(node).to_owned();
        let loads = self.physics.run.joints.iter().map(|joint| JointLoad {
            kind: joint.description.kind.to_string(),
            node: label(joint.child),
            other: joint.parent.map(label),
            peak_force: joint.peak[0],
            peak_torque: joint.peak[1],
            broke_at: joint.broken,
        });
        loads.collect()
    }

    /// For each dynamic body: how far its energy has strayed in free flight, as a share.
    pub fn drifts(&self) -> Vec<BodyDrift> {
        let bodies = self.physics.run.bodies.iter();
        let dynamic = bodies.filter(|body| body.description.kind == BodyKind::Dynamic);
        let label = |node| self.scene.label(node).to_owned();
        dynamic
            .map(|body| BodyDrift { node: label(body.node), drift: body.drift.share() })
            .collect()
    }
}
