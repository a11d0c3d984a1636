//! A headless app, and reading it.

use std::time::Duration;

use bevy_animation::AnimationPlugin;
use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::AssetPlugin;
use bevy_ecs::prelude::*;
use bevy_jointwise::{JointwisePlugin, Refusal};
use bevy_math::{Affine3A, Quat, Vec3};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;

pub const FRAME: f32 = 1.0 / 60.0;

/// Time starts with the next update.
pub fn app() -> App {
    with_plugins(App::new(), AssetPlugin::default())
}

pub fn with_plugins(mut app: App, assets: AssetPlugin) -> App {
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, assets))
        .add_plugins((TransformPlugin, AnimationPlugin, JointwisePlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(FRAME)));
    app.update();
    app
}

pub trait Inspect {
    fn spawn(&mut self, bundle: impl Bundle) -> Entity;
    fn insert(&mut self, entity: Entity, bundle: impl Bundle);
    /// Applies commands at once, with no frame in between.
    fn command(&mut self, entity: Entity, queue: impl FnOnce(&mut EntityCommands));
    fn edit(&mut self, entity: Entity) -> Mut<'_, Transform>;
    fn frames(&mut self, count: usize);
    fn global(&self, entity: Entity) -> Affine3A;
    fn descendant(&self, root: Entity, name: &str) -> Entity;
    /// Those of the last frames that were not taken yet.
    fn refusals(&mut self) -> Vec<(Entity, String)>;

    fn position(&self, entity: Entity) -> Vec3 {
        self.global(entity).translation.into()
    }
}

impl Inspect for App {
    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world_mut().entity_mut(entity).insert(bundle);
    }

    fn command(&mut self, entity: Entity, queue: impl FnOnce(&mut EntityCommands)) {
        queue(&mut self.world_mut().commands().entity(entity));
        self.world_mut().flush();
    }

    fn edit(&mut self, entity: Entity) -> Mut<'_, Transform> {
        self.world_mut().get_mut(entity).unwrap()
    }

    fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.update());
    }

    fn global(&self, entity: Entity) -> Affine3A {
        self.world().get::<GlobalTransform>(entity).unwrap().affine()
    }

    fn descendant(&self, root: Entity, name: &str) -> Entity {
        let mut pending = vec![root];
        while let Some(entity) = pending.pop() {
            if self.world().get::<Name>(entity).is_some_and(|it| it.as_str() == name) {
                return entity;
            }
            pending.extend(self.world().get::<Children>(entity).into_iter().flatten());
        }
        panic!("no `{name}` is under {root}");
    }

    fn refusals(&mut self) -> Vec<(Entity, String)> {
        let mut messages = self.world_mut().resource_mut::<Messages<Refusal>>();
        messages.drain().map(|it| (it.entity, it.reason.to_string())).collect()
    }
}

/// Those that were not taken yet, over the next `frames`.
#[cfg(any(feature = "physics", feature = "character-files"))]
pub fn messages<M: Message>(app: &mut App, frames: usize) -> Vec<M> {
    let mut found = Vec::new();
    for _ in 0..frames {
        app.update();
        found.extend(app.world_mut().resource_mut::<Messages<M>>().drain());
    }
    found
}

/// Shears whatever is turned under it.
pub fn stretched() -> Transform {
    let turn = Quat::from_rotation_z(0.5);
    Transform::from_xyz(1.0, 2.0, -1.0).with_rotation(turn).with_scale(Vec3::new(3.0, 1.0, 0.5))
}

#[track_caller]
pub fn assert_same(found: Affine3A, expected: Affine3A) {
    assert!(found.abs_diff_eq(expected, 1e-4), "{found} is not {expected}");
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3, tolerance: f32) {
    assert!(found.distance(expected) <= tolerance, "{found} is not {expected}");
}

#[track_caller]
pub fn assert_refused(app: &mut App, entity: Entity, words: &str) {
    let refusals = app.refusals();
    let matches =
        |(refused, reason): &(Entity, String)| *refused == entity && reason.contains(words);
    assert!(!refusals.is_empty() && refusals.iter().all(matches), "{refusals:?}");
}
