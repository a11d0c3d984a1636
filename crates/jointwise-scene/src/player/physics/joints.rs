//! `[[joint]]`. A joint is made whenever both of its bodies are there, until it breaks.

use std::sync::Arc;

use jointwise::Limit;
use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{BodyId, Joint, JointId, JointState, Motor, Pose, World};

use super::joint_description::JointDescription;
use crate::file::At;
use crate::file::joint::{JointKind, JointTable};
use crate::graph::{Node, Nodes, SceneGraph};
use crate::problem::{Locate, Result, Span};

#[derive(Clone)]
pub struct SceneJoint {
    pub child: Node,
    pub parent: Option<Node>,
    pub description: Arc<JointDescription>,
    /// When it broke.
    pub broken: Option<f64>,
    /// The most force and torque that it has held.
    pub peak: [f32; 2],
    /// In the world until [`SceneJoint::bind`], and then in the child's frame.
    anchor: Option<Vec3>,
    /// Likewise.
    pub axis: Vec3,
    /// Likewise, but in the parent's frame: a distance joint's other end, or where a slider started.
    other_anchor: Option<Vec3>,
    /// The child's rotation in the parent's frame at time 0.
    rest: Quat,
    /// Of a rod or a spring, once it is known.
    length: Option<f32>,
    /// How far a slider had gone when it was last made.
    head_start: f32,
    /// The bodies that it was last made between.
    made: Option<(BodyId, Option<BodyId>)>,
    id: Option<JointId>,
}

/// One for each copy. `check` refuses a node that has no body.
pub fn read(
    table: &At<JointTable>,
    scene: &mut SceneGraph,
    check: impl Fn(&SceneGraph, &Nodes, Span) -> Result<()>,
) -> Result<Vec<SceneJoint>> {
    let (first, second) = match &table.bodies[..] {
        [first] => (first, None),
        [first, second] => (first, Some(second)),
        _ => return Err(table.bodies.problem("a joint has one body or two")),
    };
    let children = scene.resolve(first)?;
    let parents = second.map(|name| scene.resolve_for(name, &children)).transpose()?;
    check(scene, &children, first.span)?;
    parents.iter().zip(second).try_for_each(|(parents, name)| check(scene, parents, name.span))?;
    let description = Arc::new(JointDescription::new(table)?);
    let scene_joint = |child: Node| {
        let parent = parents.as_ref().map(|parents| parents.for_copy(child.copy));
        if parent == Some(child) {
            return Err(table.bodies.problem("a joint needs two different bodies"));
        }
        let shift = super::copy_shift(scene, &children, child)?;
        Ok(SceneJoint {
            child,
            parent,
            description: description.clone(),
            broken: None,
            peak: [0.0; 2],
            anchor: table.anchor.map(|anchor| anchor.vec3() + shift),
            axis: description.axis,
            other_anchor: table.other_anchor.map(|anchor| anchor.vec3() + shift),
            rest: Quat::IDENTITY,
            length: description.length,
            head_start: 0.0,
            made: None,
            id: None,
        })
    };
    children.iter().map(scene_joint).collect()
}

impl SceneJoint {
    /// Fixes the anchors and the axis to the bodies, as the scene stands at time 0.
    pub fn bind(&mut self, scene: &mut SceneGraph) -> Result<()> {
        let [child, parent] = self.frames(scene)?;
        self.anchor = self.anchor.map(|anchor| child.inverse().transform_point(anchor));
        self.other_anchor = self.other_anchor.map(|end| parent.inverse().transform_point(end));
        self.axis = child.rotation.conjugate() * self.axis;
        self.rest = parent.rotation.conjugate() * child.rotation;
        Ok(())
    }

    /// The poses of the child's node and of the parent's.
    fn frames(&self, scene: &mut SceneGraph) -> Result<[Pose; 2]> {
        let mut frame = |node| -> Result<Pose> {
            Ok(Pose::split(scene.world(node)?).at(self.description.span)?.0)
        };
        Ok([frame(self.child)?, self.parent.map_or(Ok(Pose::IDENTITY), frame)?])
    }

    /// Makes the joint, unless these bodies have it already. It went with the bodies before them.
    pub fn make(
        &mut self,
        scene: &mut SceneGraph,
        world: &mut World,
        bodies: (BodyId, Option<BodyId>),
    ) -> Result<()> {
        let (child, parent) = bodies;
        let is_made = self.made.replace(bodies) == Some(bodies);
        if is_made || parent == Some(child) || self.broken.is_some() {
            return Ok(());
        }
        // A small bone shares the body of a larger one, whose frame is not its own.
        let [node, parent_node] = self.frames(scene)?;
        let to_body = world.pose(child)?.rotation.conjugate() * node.rotation;
        let mut rest = self.rest * to_body.conjugate();
        if let Some(body) = parent {
            rest = world.pose(body)?.rotation.conjugate() * parent_node.rotation * rest;
        }
        let anchor = node.transform_point(self.anchor.unwrap_or_default());
        let axis = node.rotation * self.axis;
        let mut joint = match self.description.kind {
            JointKind::Ball => self.turning(Joint::ball(child, parent, anchor), to_body)?,
            JointKind::Hinge => self.turning(Joint::hinge(child, parent, anchor, axis), to_body)?,
            JointKind::Fixed => Joint::fixed(child, parent, anchor),
            JointKind::Slider => {
                let here = parent_node.inverse().transform_point(anchor);
                let start = *self.other_anchor.get_or_insert(here);
                self.head_start = axis.dot(parent_node.rotation * (here - start));
                self.sliding(Joint::slider(child, parent, anchor, axis), 0.0)
            }
            JointKind::Distance => {
                let end = parent_node.transform_point(self.other_anchor.unwrap_or_default());
                let length = *self.length.get_or_insert(anchor.distance(end));
                self.sliding(Joint::distance(child, parent, anchor, end), length)
            }
        };
        let JointDescription { friction, breaks_at, collides, span, .. } = *self.description;
        let [force, torque] = breaks_at.map(|most| most.unwrap_or(f32::INFINITY));
        joint = joint.with_rest(rest).with_friction(friction);
        joint = joint.with_break_force(force).with_break_torque(torque);
        joint = if collides { joint.with_contacts() } else { joint.without_contacts() };
        self.id = Some(world.add_joint(joint).at(span)?);
        Ok(())
    }

    /// With its limit and motor. `to_body` leads from the child's node to its body.
    fn turning(&self, mut joint: Joint, to_body: Quat) -> Result<Joint> {
        let axis = to_body * self.axis;
        joint = match self.description.limit {
            Some(Limit::Hinge { min, max, .. }) => joint.with_limit(Limit::hinge(axis, min, max)?),
            Some(Limit::Cone { swing, twist, .. }) => {
                joint.with_limit(Limit::cone(axis, swing, twist)?)
            }
            _ => joint,
        };
        if let Some((speed, torque)) = self.description.motor {
            joint = joint.with_motor(Motor::spin(axis * speed).with_max_torque(torque));
        }
        Ok(joint)
    }

    /// With its range, and its motor or spring. `rest` is the travel of a rod, or of a spring at rest.
    fn sliding(&self, mut joint: Joint, rest: f32) -> Joint {
        let description = &self.description;
        if let Some([min, max]) = description.range.or(description.is_rod().then_some([rest; 2])) {
            joint = joint.with_range(min - self.head_start, max - self.head_start);
        }
        if let Some((speed, force)) = description.motor {
            joint = joint.with_motor(Motor::slide(speed).with_max_force(force));
        }
        if let Some((hertz, damping)) = description.spring {
            let spring = Motor::slide_to(rest - self.head_start, hertz);
            joint = joint.with_motor(spring.with_damping_ratio(damping));
        }
        joint
    }

    /// None while one of its bodies is missing.
    pub fn state(&self, world: &World) -> Option<JointState> {
        let mut state = world.joint_state(self.id?).ok()?;
        state.travel += self.head_start;
        Some(state)
    }

    /// Notes its load in the step that ended at `time`, and returns whether that broke it.
    pub fn note_load(&mut self, world: &World, time: f64) -> bool {
        let Some(state) = self.state(world).filter(|_| self.broken.is_none()) else { return false };
        self.peak[0] = self.peak[0].max(state.force.length());
        self.peak[1] = self.peak[1].max(state.torque.length());
        self.broken = state.broken.then_some(time);
        state.broken
    }
}
