//! Reflection, and characters that are cloned, or saved in a scene and loaded again.

use std::any::TypeId;

use bevy_animation::{AnimatedBy, AnimationTargetId};
use bevy_app::App;
use bevy_asset::{AssetServer, Assets};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_jointwise::{
    Batches, CrowdMember, CrowdPlayback, IkGoal, IkReport, IkSolver, JointLimit, Layer, Limit,
    ParentInverse, Parenting, ParentingCommands, Rest, Unparenting,
};
use bevy_math::Vec3;
use bevy_reflect::GetPath;
use bevy_transform::prelude::*;
use bevy_world_serialization::serde::WorldDeserializer;
use bevy_world_serialization::{
    DynamicWorldBuilder, WorldAsset, WorldAssetRoot, WorldSerializationPlugin,
};
use serde::de::DeserializeSeed;

use crate::common::{FRAME, Inspect, assert_near, assert_same, stretched};
use crate::figure::{Figure, clip_index, load_clips, true_world};
use crate::files::{app_with_files, load, wait_for};

const STEP: Vec3 = Vec3::new(0.1, 0.35, 0.2);

/// A walking crowd member with a foot on a step of its own, and a sheared prop in its hand. Its head
/// aims at that, which lies deeper in the tree and so is cloned later.
fn walker(app: &mut App) -> Figure {
    let figure = Figure::spawn(app, Transform::IDENTITY);
    let clip = load(app, "figure.clips#Walk");
    wait_for(app, &clip);
    let mut playback = CrowdPlayback::new(Layer::new(0, 0.2).looping());
    playback.speed = 0.5;
    app.insert(figure.root, (Name::new("Walker"), CrowdMember::new([clip]), playback));

    let step = app.spawn((Transform::from_translation(STEP), ChildOf(figure.root)));
    let pole = app.spawn((Transform::from_xyz(0.1, 0.6, 3.0), ChildOf(figure.root)));
    let leg = IkGoal::from_root(IkSolver::TwoBone { soft: 0.0 }, figure.joint("LeftUpLeg"), step);
    app.insert(figure.joint("LeftFoot"), leg.with_pole(pole));
    app.insert(figure.joint("LeftLeg"), knee());

    let shear = ParentInverse(stretched().compute_affine());
    let prop = (Name::new("Prop"), Transform::IDENTITY, shear, ChildOf(figure.joint("RightHand")));
    let prop = app.spawn(prop);
    app.insert(figure.joint("Head"), IkGoal::new(IkSolver::Aim { axis: Vec3::Z }, 0, prop));
    app.frames(4);
    figure
}

fn knee() -> JointLimit {
    JointLimit(Limit::hinge([1.0, 0.0, 0.0].into(), -0.17, 2.4).unwrap())
}

/// Moves the copy of a [`walker`] away, and checks that it goes on by itself.
#[track_caller]
fn assert_walks_alone(app: &mut App, root: Entity) {
    app.edit(root).translation = Vec3::new(7.0, 0.0, -3.0);
    app.frames(6);
    let (place, copy) = (app.global(root), Figure::find_under(app, root));
    let hand = place * true_world("RightHand", clip_index("Walk"), 0.2 + 10.0 * 0.5 * FRAME);
    assert_same(app.global(copy.joint("RightHand")), hand);
    let prop = app.descendant(root, "Prop");
    assert_same(app.global(prop), hand * stretched().compute_affine());

    assert_near(app.position(copy.joint("LeftFoot")), place.transform_point3(STEP), 1e-4);
    assert!(app.world().get::<IkReport>(copy.joint("LeftFoot")).unwrap().reached());
    assert_eq!(app.world().get(copy.joint("LeftLeg")), Some(&knee()));
    let head = app.global(copy.joint("Head"));
    let to_prop = app.position(prop) - Vec3::from(head.translation);
    assert_near(head.z_axis.into(), to_prop.normalize(), 1e-3);
    assert_eq!((app.world().resource::<Batches>().crowds, app.refusals()), (1, vec![]));
}

pub fn clone_tree(app: &mut App, root: Entity) -> Entity {
    let mut root = app.world_mut().entity_mut(root);
    root.clone_and_spawn_with_opt_out(|cloner| _ = cloner.linked_cloning(true))
}

/// Bevy registers its own types only with a feature that these tests do not build.
fn register_bevys_types(app: &mut App) {
    app.register_type::<(Transform, GlobalTransform, Name, ChildOf, Children)>();
    app.register_type::<(AnimationTargetId, AnimatedBy, Disabled)>();
}

/// A new app with the whole world of `saved`.
fn save_and_load(saved: &mut App) -> (App, EntityHashMap<Entity>) {
    let (mut app, _) = app_with_files();
    let clip = load(&app, "figure.clips#Walk");
    wait_for(&mut app, &clip);
    let entities = copy_world(saved, &mut app);
    (app, entities)
}

/// Puts the whole world of `saved` into `app`, by way of a scene's text.
pub fn copy_world(saved: &mut App, app: &mut App) -> EntityHashMap<Entity> {
    register_bevys_types(saved);
    let registry = saved.world().resource::<AppTypeRegistry>().read();
    let entities = saved.world().iter_entities().map(|entity| entity.id());
    // Bevy's own clocks cannot be saved.
    let scene =
        DynamicWorldBuilder::from_world(saved.world(), &registry).allow_resource::<Batches>();
    #[cfg(feature = "physics")]
    let scene = scene.allow_resource::<bevy_jointwise::Physics>();
    let scene = scene.extract_entities(entities).extract_resources().build();
    let text = scene.serialize(&registry).unwrap();

    register_bevys_types(app);
    // So that no entity keeps its id.
    for _ in 0..500 {
        app.spawn(());
    }
    let registry = app.world().resource::<AppTypeRegistry>().clone();
    let mut server = app.world().resource::<AssetServer>().clone();
    let scene = WorldDeserializer { type_registry: &registry.read(), load_from_path: &mut server }
        .deserialize(&mut ron::Deserializer::from_str(&text).unwrap())
        .unwrap();
    let mut entities = EntityHashMap::default();
    scene.write_to_world(app.world_mut(), &mut entities).unwrap();
    entities
}

#[test]
fn a_cloned_character_reaches_for_its_own_targets() {
    let (mut app, _) = app_with_files();
    let figure = walker(&mut app);
    let copy = clone_tree(&mut app, figure.root);
    assert_walks_alone(&mut app, copy);
    assert_near(app.position(figure.joint("LeftFoot")), STEP, 1e-4);
}

#[test]
fn a_clone_takes_a_prop_and_gives_up_a_limb_before_its_first_frame() {
    let (mut app, _) = app_with_files();
    let figure = walker(&mut app);
    let copy = clone_tree(&mut app, figure.root);
    let (copy, cup) = (Figure::find_under(&app, copy), app.spawn(stretched()));
    let (hand, leg) = (copy.joint("RightHand"), copy.joint("RightUpLeg"));
    app.command(cup, |it| _ = it.parent_to(hand, Parenting::KeepWorld));
    app.command(leg, |it| _ = it.unparent(Unparenting::KeepWorld));
    let resting = Figure::spawn(&mut app, Transform::IDENTITY);
    app.update();
    let grip = app.global(resting.joint("RightHand")).inverse() * stretched().compute_affine();
    assert_same(app.global(cup), app.global(hand) * grip);
    assert_same(app.global(leg), app.global(resting.joint("RightUpLeg")));
    assert_eq!(app.refusals(), []);
}

/// An app that spawns scenes, and the figure as one.
pub fn app_and_scene() -> (App, WorldAsset) {
    let (mut app, _) = app_with_files();
    register_bevys_types(&mut app);
    app.add_plugins(WorldSerializationPlugin).register_type::<TransformTreeChanged>();
    let mut model = App::empty();
    // Without the schedules, which no asset may hold.
    *model.world_mut() = World::new();
    Figure::spawn(&mut model, Transform::IDENTITY);
    (app, WorldAsset::new(std::mem::take(model.world_mut())))
}

#[test]
fn a_member_that_bevy_spawned_from_an_asset_is_cloned_with_one_model() {
    let (mut app, model) = app_and_scene();
    let model = app.world_mut().resource_mut::<Assets<WorldAsset>>().add(model);
    let member = CrowdMember::new(load_clips(&mut app));
    let root = app.spawn((WorldAssetRoot(model), member));
    app.frames(3);
    let copy = app.world_mut().entity_mut(root).clone_and_spawn_with_opt_out(|cloner| {
        cloner.linked_cloning(true).deny::<WorldAssetRoot>();
    });
    app.frames(3);
    Figure::find_under(&app, copy).assert_plays(&app, 0, 6.0 * FRAME);
    assert_eq!(app.world().get::<Children>(copy).unwrap().len(), 1);
    assert_eq!((app.world().resource::<Batches>().crowds, app.refusals()), (1, vec![]));
}

#[test]
fn a_cloned_goal_keeps_a_target_outside_its_tree() {
    let (mut app, _) = app_with_files();
    let figure = Figure::spawn(&mut app, Transform::IDENTITY);
    let step = app.spawn(Transform::from_translation(STEP));
    app.insert(figure.joint("LeftFoot"), IkGoal::two_bone(step));
    let copy = clone_tree(&mut app, figure.root);
    app.edit(copy).translation.x = 0.1;
    app.update();
    assert_near(app.position(app.descendant(copy, "LeftFoot")), STEP, 1e-4);
}

#[test]
fn a_loaded_character_goes_on_from_where_it_was_saved() {
    let (mut saved, _) = app_with_files();
    let figure = walker(&mut saved);
    let (mut app, entities) = save_and_load(&mut saved);
    assert_walks_alone(&mut app, entities[&figure.root]);
}

#[test]
fn every_public_component_and_resource_is_registered_and_edits_take_effect() {
    let (mut app, _) = app_with_files();
    let figure = walker(&mut app);
    let registry = app.world().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let types = [
        TypeId::of::<Batches>(),
        TypeId::of::<CrowdMember>(),
        TypeId::of::<CrowdPlayback>(),
        TypeId::of::<IkGoal>(),
        TypeId::of::<IkReport>(),
        TypeId::of::<JointLimit>(),
        TypeId::of::<ParentInverse>(),
        TypeId::of::<Rest>(),
        #[cfg(feature = "physics")]
        TypeId::of::<bevy_jointwise::Physics>(),
        #[cfg(feature = "physics")]
        TypeId::of::<bevy_jointwise::Ragdoll>(),
        #[cfg(feature = "physics")]
        TypeId::of::<bevy_jointwise::RigidBody>(),
    ];
    for (index, id) in types.into_iter().enumerate() {
        assert!(registry.get_type_data::<ReflectComponent>(id).is_some(), "type {index}");
    }

    let foot = figure.joint("LeftFoot");
    let goals = registry.get_type_data::<ReflectComponent>(TypeId::of::<IkGoal>()).unwrap();
    let mut entity = app.world_mut().entity_mut(foot);
    *goals.reflect_mut(&mut entity).unwrap().path_mut::<f32>("weight").unwrap() = 0.0;
    app.update();
    assert_same(app.global(foot), true_world("LeftFoot", clip_index("Walk"), 0.2 + 2.5 * FRAME));
}

#[cfg(feature = "physics")]
mod physics {
    use bevy_jointwise::{IgnoreContacts, PhysicsJoint, Ragdoll, RigidBody};

    use super::*;
    use crate::bodies::{ball, floor, physics};
    use crate::common::app;
    use crate::ragdolls::{add_skin, mass};

    #[test]
    fn a_cloned_ragdoll_is_fitted_to_its_own_skin() {
        let mut app = app();
        let figure = Figure::spawn(&mut app, Transform::IDENTITY);
        add_skin(&mut app, &figure);
        app.insert(figure.root, Ragdoll::new(70.0).activated());
        app.update();
        let parts = physics(&mut app).len();
        let copy = clone_tree(&mut app, figure.root);
        app.edit(copy).translation.x = 5.0;
        app.frames(2);
        assert_eq!(physics(&mut app).len(), 2 * parts);
        assert!((mass(&physics(&mut app)) - 140.0).abs() < 1e-3);
        app.world_mut().despawn(figure.root);
        app.update();
        assert_eq!((physics(&mut app).len(), app.refusals()), (parts, vec![]));
    }

    #[test]
    fn loaded_joints_and_filters_refer_to_the_loaded_entities() {
        let (mut saved, _) = app_with_files();
        let floor = floor(&mut saved);
        let place = Transform::from_xyz(0.0, 0.5, 0.0);
        let hung = saved.spawn((place, RigidBody(ball()), IgnoreContacts(vec![floor])));
        let rope = PhysicsJoint::distance(hung, Some(floor), Vec3::ZERO, Vec3::ZERO);
        saved.spawn(rope.with_range(0.0, 2.0));

        let (mut app, entities) = save_and_load(&mut saved);
        app.frames(120);
        assert_near(app.position(entities[&hung]), Vec3::NEG_Y * 2.5, 0.01);
        assert_eq!(app.refusals(), []);
    }

    #[test]
    fn loaded_bodies_and_ragdolls_are_simulated_unless_they_were_disabled() {
        let (mut saved, _) = app_with_files();
        floor(&mut saved);
        let dropped = saved.spawn((Transform::from_xyz(5.0, 1.0, 0.0), RigidBody(ball())));
        let place = Transform::from_xyz(-5.0, 1.0, 0.0);
        let parked = saved.spawn((place, RigidBody(ball()), Disabled));
        let figure = Figure::spawn(&mut saved, Transform::IDENTITY);
        saved.insert(figure.root, Ragdoll::new(55.0));
        saved.frames(2);

        let (mut app, entities) = save_and_load(&mut saved);
        app.frames(90);
        assert_near(app.position(entities[&dropped]), Vec3::new(5.0, 0.25, 0.0), 0.01);
        assert_eq!(*app.edit(entities[&parked]), place);
        let before = mass(&physics(&mut app));
        app.world_mut().get_mut::<Ragdoll>(entities[&figure.root]).unwrap().active = true;
        app.update();
        assert!((mass(&physics(&mut app)) - before - 55.0).abs() < 1e-3);
        assert_eq!(app.refusals(), []);
    }
}
