//! What reports and the viewer read of physics.

use jointwise::physics::{BodyKind, BodyState, Contact, Pose, Shape};
use serde::Serialize;

use super::Physics;
use crate::player::Player;
use crate::scene::Node;

/// A body, or a part of a ragdoll, at the moment that the scene shows.
pub struct BodyView {
    pub node: Node,
    /// As it was declared.
    pub kind: BodyKind,
    /// With its pose in the body's frame.
    pub shape: Option<(Shape, Pose)>,
    /// None for a ragdoll that has not taken over, and for a node that is scaled to zero.
    pub state: Option<BodyState>,
}

/// `body` in `inspect`.
#[derive(Serialize)]
pub struct BodyReport {
    pub mass: f32,
    inertia: [[f32; 3]; 3],
    pub velocity: [f32; 3],
    /// In degrees a second.
    pub angular_velocity: [f32; 3],
    angular_momentum: [f32; 3],
    energy: f32,
    /// The centre of mass, in the world.
    center: [f32; 3],
}

/// An entry of `bodies` in a bake's report.
#[derive(Serialize)]
pub struct BodyDrift {
    pub node: String,
    pub drift: f64,
}

impl From<BodyState> for BodyReport {
    fn from(state: BodyState) -> Self {
        Self {
            mass: state.mass,
            inertia: state.inertia.transpose().to_cols_array_2d(),
            velocity: state.velocity.into(),
            angular_velocity: state.angular_velocity.map(f32::to_degrees).into(),
            angular_momentum: state.angular_momentum.into(),
            energy: state.energy,
            center: state.center.into(),
        }
    }
}

impl Physics {
    pub fn gravity(&self) -> jointwise::glam::Vec3 {
        self.run.world.gravity()
    }

    /// When each dynamic body and each ragdoll is let go.
    pub fn starts(&self) -> Vec<(f64, Node)> {
        let solids = self.run.solids.iter().filter(|solid| solid.plan.kind == BodyKind::Dynamic);
        let dolls = self.run.dolls.iter().map(|doll| (doll.time, doll.top));
        solids.map(|solid| (solid.plan.time, solid.node)).chain(dolls).collect()
    }
}

impl Player {
    /// Every body and then every part of a ragdoll, in the same order at every moment.
    pub fn bodies(&self) -> Vec<BodyView> {
        let run = self.physics.shown();
        let solids = run.solids.iter().map(|solid| BodyView {
            node: solid.node,
            kind: solid.plan.kind,
            shape: solid.shape.clone().map(|shape| (shape, Pose::IDENTITY)),
            state: solid.id.and_then(|id| run.world.state(id).ok()),
        });
        let parts = run.dolls.iter().flat_map(|doll| {
            let parts = if doll.is_live() { doll.puppet.parts() } else { doll.ragdoll.parts() };
            parts.iter().enumerate().map(|(index, part)| BodyView {
                node: Node { id: part.node, ..doll.top },
                kind: BodyKind::Dynamic,
                shape: Some((part.shape.clone(), part.shape_pose)),
                state: doll.puppet.bodies().get(index).and_then(|&id| run.world.state(id).ok()),
            })
        });
        solids.chain(parts).collect()
    }

    /// The contacts of the last step.
    pub fn contacts(&self) -> Vec<Contact> {
        self.physics.shown().world.contacts().collect()
    }

    /// For each dynamic body: how far its energy has strayed in free flight, as a share.
    pub fn drifts(&self) -> Vec<BodyDrift> {
        let solids = self.physics.run.solids.iter();
        let dynamic = solids.filter(|solid| solid.plan.kind == BodyKind::Dynamic);
        let label = |node| self.scene.label(node).to_owned();
        dynamic
            .map(|solid| BodyDrift { node: label(solid.node), drift: solid.drift.share() })
            .collect()
    }
}
