//! Entities as rigid bodies and joints, and characters as ragdolls.

mod body;
mod filters;
mod joint;
mod joint_sync;
mod messages;
mod owners;
mod queries;
mod ragdoll;
mod skeleton;

use std::ops::{Deref, DerefMut};

use bevy_app::{App, PostUpdate};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_time::Time;
use jointwise::physics::{self, BodyId, JointId};

use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{JointwiseSystems, Reason, Refusal};
use body::EntityBody;
pub use body::RigidBody;
use filters::Filters;
pub use filters::{CollisionGroups, IgnoreContacts};
pub use joint::{JointMotor, JointReport, PhysicsJoint};
use joint_sync::EntityJoint;
use messages::Messengers;
pub use messages::{ContactMessage, JointBroken, SensorMessage};
use owners::Owners;
pub use queries::{EntityFilter, EntityHit};
pub use ragdoll::Ragdoll;
use ragdoll::RagdollInstance;

/// The physics world, and which entity each of its bodies stands for.
///
/// It dereferences to Jointwise's [`World`](physics::World), for gravity, impulses, joints, rays
/// and contacts. The plugin advances that by `Time` in every frame, at the world's fixed step.
///
/// Reflection sees none of its state: the bodies of a loaded scene are made from its components.
#[derive(Resource, Reflect, Default)]
#[reflect(Resource, Default)]
pub struct Physics {
    #[reflect(ignore)]
    world: physics::World,
    #[reflect(ignore)]
    bodies: EntityHashMap<EntityBody>,
    #[reflect(ignore)]
    ragdolls: EntityHashMap<RagdollInstance>,
    #[reflect(ignore)]
    joints: EntityHashMap<EntityJoint>,
    #[reflect(ignore)]
    owners: Owners,
    #[reflect(ignore)]
    filters: Filters,
    /// Depths and entities: parents before their children, and the same on every run.
    #[reflect(ignore)]
    order: Vec<(usize, Entity)>,
}

impl Physics {
    /// The body of an entity with a [`RigidBody`], or of a joint that is a part of an active
    /// [`Ragdoll`]. It exists from the [`JointwiseSystems::Physics`] after the component was set.
    pub fn body(&self, entity: Entity) -> Option<BodyId> {
        let part = || self.owners.part(entity).filter(|&body| self.contains(body));
        self.bodies.get(&entity).map(EntityBody::id).or_else(part)
    }

    /// The entity that `body` stands for.
    pub fn entity(&self, body: BodyId) -> Option<Entity> {
        self.owners.entity(body).filter(|_| self.contains(body))
    }

    /// The joint of an entity with a [`PhysicsJoint`], while both of its bodies exist.
    pub fn joint(&self, entity: Entity) -> Option<JointId> {
        self.joints.get(&entity).map(|joint| joint.id).filter(|&id| self.joint_state(id).is_ok())
    }

    /// Lets go of the kinematic body of `entity`: it turns dynamic, with the velocity and spin that
    /// the entity had. To pick it up again, make it kinematic with `set_kind`.
    ///
    /// # Errors
    /// If the entity has no body yet, or the body has no mass.
    pub fn release(&mut self, entity: Entity) -> Result<(), Reason> {
        let body = self.bodies.get_mut(&entity).ok_or(Reason::Invalid("the entity has no body"))?;
        Ok(body.release(&mut self.world)?)
    }

    /// The entity's own body, and the parts of its ragdoll.
    fn bodies_of(&self, entity: Entity) -> impl Iterator<Item = BodyId> {
        let parts = self.ragdolls.get(&entity).into_iter().flat_map(RagdollInstance::parts);
        self.body(entity).into_iter().chain(parts.map(|(_, body)| body))
    }

    fn sort(&mut self, hierarchy: &Hierarchy) {
        let entities = self.bodies.keys().chain(self.ragdolls.keys());
        self.order.clear();
        self.order.extend(entities.map(|&entity| (hierarchy.lineage(entity).count(), entity)));
        self.order.sort_unstable_by_key(|&(depth, entity)| (depth, entity.index()));
        self.order.dedup();
    }
}

impl Deref for Physics {
    type Target = physics::World;

    fn deref(&self) -> &physics::World {
        &self.world
    }
}

impl DerefMut for Physics {
    fn deref_mut(&mut self) -> &mut physics::World {
        &mut self.world
    }
}

pub(crate) fn plugin(app: &mut App) {
    let systems = (
        body::add_bodies,
        ragdoll::fit_ragdolls,
        read_entities,
        filters::sync_groups,
        filters::sync_ignored,
        joint_sync::sync_joints,
        step,
        write_entities,
        joint_sync::report_joints,
    );
    app.register_type::<(Physics, Ragdoll, RigidBody, PhysicsJoint, JointReport)>()
        .register_type::<(CollisionGroups, IgnoreContacts)>()
        .register_type::<(ContactMessage, SensorMessage, JointBroken)>();
    app.init_resource::<Physics>()
        .add_message::<ContactMessage>()
        .add_message::<SensorMessage>()
        .add_message::<JointBroken>()
        .add_observer(body::remove_body)
        .add_observer(joint_sync::remove_joint)
        .add_observer(ragdoll::remove_ragdoll)
        .add_systems(PostUpdate, systems.chain().in_set(JointwiseSystems::Physics));
}

fn read_entities(
    time: Res<Time>,
    mut physics: ResMut<Physics>,
    hierarchy: Hierarchy,
    controls: Query<&Ragdoll, Allow<Disabled>>,
    mut refusals: MessageWriter<Refusal>,
) {
    physics.sort(&hierarchy);
    let Physics { world, bodies, ragdolls, owners, order, .. } = &mut *physics;
    bodies.retain(|_, body| world.contains(body.id()));
    let seconds = time.delta_secs();
    for &(_, entity) in &*order {
        if let Some(body) = bodies.get_mut(&entity) {
            accepted(body.before_step(entity, &hierarchy, world, seconds), entity, &mut refusals);
        }
        if let (Some(ragdoll), Ok(control)) = (ragdolls.get_mut(&entity), controls.get(entity)) {
            let read = ragdoll.before_step(entity, control, &hierarchy, world, seconds);
            accepted(read, entity, &mut refusals);
            owners.add_parts(ragdoll.parts());
        }
    }
}

fn step(
    time: Res<Time>,
    mut physics: ResMut<Physics>,
    hierarchy: Hierarchy,
    mut messengers: Messengers,
    mut refusals: MessageWriter<Refusal>,
    mut was_stuck: Local<bool>,
) {
    let before = physics.time();
    let outcome = physics.advance(time.delta_secs_f64());
    if physics.time() != before {
        messengers.write(&physics);
        let Physics { world, owners, .. } = &mut *physics;
        owners.forget_removed(world);
        *was_stuck = false;
    }
    let Err(error) = outcome else { return };
    let crowded = match error {
        jointwise::Error::TooManyContacts { bodies, .. } => bodies.map(|it| physics.entity(it)),
        _ => [None; 2],
    };
    let crowded = crowded.into_iter().flatten();
    if !std::mem::replace(&mut *was_stuck, true) {
        let names: String =
            crowded.clone().map(|it| format!(" ({})", hierarchy.name(it))).collect();
        log::error!("physics stands still: {error}{names}");
    }
    refusals.write_batch(crowded.map(|entity| Refusal::new(entity, error.clone())));
}

fn write_entities(
    mut physics: ResMut<Physics>,
    mut hierarchy: Hierarchy,
    mut refusals: MessageWriter<Refusal>,
) {
    let Physics { world, bodies, ragdolls, owners, order, .. } = &mut *physics;
    for &(_, entity) in &*order {
        if let Some(body) = bodies.get_mut(&entity) {
            accepted(body.after_step(entity, &mut hierarchy, world), entity, &mut refusals);
        }
        if let Some(ragdoll) = ragdolls.get_mut(&entity) {
            accepted(ragdoll.after_step(entity, &mut hierarchy, world), entity, &mut refusals);
            owners.add_parts(ragdoll.parts());
        }
    }
}
