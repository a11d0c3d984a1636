//! Remembering how joints stood before anything animated them.

use bevy_animation::AnimationTargetId;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

/// A joint's `Transform` at rest. Limits are measured from it, and a crowd's clips hold it in the
/// channels that they leave out.
///
/// The plugin records it before it is first needed, and for an animation target before its first
/// animated frame. Insert it yourself on a joint that is not spawned at rest.
#[derive(Component, Debug, Clone, Copy, PartialEq)]
pub struct Rest(pub Transform);

type Unrecorded = (With<AnimationTargetId>, Without<Rest>);

pub(crate) fn record_rests(
    mut commands: Commands,
    joints: Query<(Entity, &Transform), Unrecorded>,
) {
    for (joint, &transform) in &joints {
        commands.entity(joint).try_insert(Rest(transform));
    }
}
