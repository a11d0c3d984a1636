//! Collision filters, as components: groups, and ignored pairs.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use jointwise::physics::BodyId;

use super::Physics;
use crate::cloning::clone_in_tree;

/// Puts this entity's body, or all of its ragdoll, in groups, for as long as it is here.
///
/// Two bodies collide if each is a member of a group that the other collides with. On one part of a
/// ragdoll it overrides that of the whole.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq, Eq)]
#[reflect(Component, Debug, Clone, PartialEq)]
#[doc(alias("layers", "mask"))]
pub struct CollisionGroups {
    /// A bit for each group that it is in.
    pub member: u32,
    /// A bit for each group that it collides with.
    pub collides_with: u32,
}

/// This entity's body or ragdoll passes through those of these entities, for as long as they are
/// listed. One that has no body now is left out.
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq, Eq)]
#[reflect(Component, Debug, Clone, Default, PartialEq)]
#[component(clone_behavior = Custom(clone_in_tree::<Self>))]
pub struct IgnoreContacts(#[entities] pub Vec<Entity>);

/// What the components have changed in the world, to take back once they no longer ask for it.
#[derive(Default)]
pub(super) struct Filters {
    /// Each body's groups without the component.
    groups: BTreeMap<BodyId, (u32, u32)>,
    ignored: BTreeSet<[BodyId; 2]>,
}

pub(super) fn sync_groups(
    components: Query<(Entity, &CollisionGroups), Allow<Disabled>>,
    mut physics: ResMut<Physics>,
    mut wanted: Local<Vec<(BodyId, bool, CollisionGroups)>>,
) {
    wanted.clear();
    for (entity, &groups) in &components {
        let own = physics.body(entity);
        wanted.extend(physics.bodies_of(entity).map(|body| (body, own != Some(body), groups)));
    }
    // A part's own component comes before its ragdoll's.
    wanted.sort_unstable_by_key(|&(body, is_inherited, _)| (body, is_inherited));
    wanted.dedup_by_key(|&mut (body, ..)| body);
    let Physics { world, filters, .. } = &mut *physics;
    // These calls fail only for a body that is gone, which needs no groups.
    filters.groups.retain(|&body, &mut (member, collides_with)| {
        let stays = wanted.binary_search_by_key(&body, |&(body, ..)| body).is_ok();
        if !stays {
            world.set_groups(body, member, collides_with).ok();
        }
        stays
    });
    for &(body, _, CollisionGroups { member, collides_with }) in &*wanted {
        if let Some(now) = world.groups(body).ok().filter(|&now| now != (member, collides_with)) {
            filters.groups.entry(body).or_insert(now);
            world.set_groups(body, member, collides_with).ok();
        }
    }
}

pub(super) fn sync_ignored(
    components: Query<(Entity, &IgnoreContacts), Allow<Disabled>>,
    mut physics: ResMut<Physics>,
    mut wanted: Local<Vec<[BodyId; 2]>>,
) {
    wanted.clear();
    for (entity, IgnoreContacts(others)) in &components {
        for other in others.iter().flat_map(|&other| physics.bodies_of(other)) {
            wanted.extend(physics.bodies_of(entity).map(|own| [own.min(other), own.max(other)]));
        }
    }
    wanted.sort_unstable();
    let Physics { world, filters, .. } = &mut *physics;
    // These calls fail only for a body that is gone, with all its pairs.
    filters.ignored.retain(|pair| {
        let stays = wanted.binary_search(pair).is_ok();
        if !stays {
            world.allow_contacts(pair[0], pair[1]).ok();
        }
        stays
    });
    for &pair in &*wanted {
        if filters.ignored.insert(pair) {
            world.ignore_contacts(pair[0], pair[1]).ok();
        }
    }
}
