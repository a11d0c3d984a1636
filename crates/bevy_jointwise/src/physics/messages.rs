//! What happened in a frame's steps, told by entity.

use std::collections::HashMap;

use bevy_ecs::prelude::*;
use bevy_ecs::reflect::ReflectMessage;
use bevy_ecs::system::SystemParam;
use bevy_reflect::Reflect;
use jointwise::physics::{BodyId, JointId};

use super::Physics;

/// The bodies of two entities began or ceased to touch.
#[derive(Message, Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[reflect(Message, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ContactMessage {
    /// One that ceased to touch may have been despawned.
    pub entities: [Entity; 2],
    /// Whether they began.
    pub began: bool,
}

/// The body of an entity entered or left a [sensor](jointwise::physics::Body::with_sensor).
#[derive(Message, Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[reflect(Message, Debug, Clone, PartialEq)]
#[non_exhaustive]
#[doc(alias("trigger"))]
pub struct SensorMessage {
    /// The entity that is the sensor.
    pub sensor: Entity,
    /// The other. Despawning either of the two counts as leaving.
    pub entity: Entity,
    /// Whether it entered.
    pub entered: bool,
}

/// A joint broke.
#[derive(Message, Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[reflect(opaque, Message, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct JointBroken {
    /// The entity with the [`PhysicsJoint`](crate::PhysicsJoint), or `None` for a joint that the app
    /// added to the world itself.
    pub entity: Option<Entity>,
    /// The joint in the world.
    pub joint: JointId,
}

#[derive(SystemParam)]
pub(super) struct Messengers<'w> {
    contacts: MessageWriter<'w, ContactMessage>,
    sensors: MessageWriter<'w, SensorMessage>,
    breaks: MessageWriter<'w, JointBroken>,
}

impl Messengers<'_> {
    /// Passes on the events of the world's last steps. Bodies that no entity stands for are left out.
    pub fn write(&mut self, physics: &Physics) {
        let entity = |body: BodyId| physics.owners.entity(body);
        self.contacts.write_batch(physics.events().iter().filter_map(|event| {
            let entities = [entity(event.bodies[0])?, entity(event.bodies[1])?];
            Some(ContactMessage { entities, began: event.began })
        }));
        self.sensors.write_batch(physics.sensor_events().iter().filter_map(|event| {
            let (sensor, entity) = (entity(event.sensor)?, entity(event.body)?);
            Some(SensorMessage { sensor, entity, entered: event.entered })
        }));
        if !physics.broken_joints().is_empty() {
            let joints = physics.joints.iter().map(|(&entity, joint)| (joint.id, entity));
            let entities: HashMap<_, _> = joints.collect();
            let message = |&joint| JointBroken { entity: entities.get(&joint).copied(), joint };
            self.breaks.write_batch(physics.broken_joints().iter().map(message));
        }
    }
}
