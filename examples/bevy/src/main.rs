//! A hero among a crowd, all run by `hero.character.toml`. Save that file while this runs, and they
//! change. W walks, and with Shift runs. A and D turn, Space attacks, and E waves.
//!
//! Ahead, from left to right: a figure sheared by its parent, one that Bevy animates under IK, and
//! one that keeps falling as a ragdoll.

mod crowd;
mod hero;
mod showcase;

use std::f32::consts::PI;

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_jointwise::{Animator, AnimatorMessage, JointwisePlugin, JointwiseSystems};

use hero::Hero;

const CHARACTER: &str = "hero.character.toml";
const MODEL: &str = "models/figure.glb";

fn main() -> AppExit {
    let file_path = concat!(env!("CARGO_MANIFEST_DIR"), "/..").into();
    let title = "W walks, Shift runs, A and D turn, Space attacks, E waves".into();
    let window = WindowPlugin { primary_window: Some(Window { title, ..default() }), ..default() };
    // Root motion has moved the hero by then.
    let follow = follow_hero.after(JointwiseSystems::Clips).before(TransformSystems::Propagate);
    App::new()
        .add_plugins(DefaultPlugins.set(AssetPlugin { file_path, ..default() }).set(window))
        .add_plugins((JointwisePlugin, showcase::plugin))
        .add_systems(Startup, (spawn_hero, crowd::spawn).chain())
        .add_systems(Update, (hero::steer, crowd::wander, leave_footprints))
        .add_systems(PostUpdate, follow)
        .run()
}

fn spawn_hero(
    mut commands: Commands,
    assets: Res<AssetServer>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let blade = Mesh3d(meshes.add(Cuboid::new(0.03, 0.05, 0.7)));
    let steel = MeshMaterial3d(materials.add(Color::srgb(0.8, 0.8, 0.9)));
    let sword = commands.spawn((blade, steel, Transform::from_xyz(0.0, 0.0, 0.25))).id();
    let mut animator = Animator::new(assets.load(CHARACTER));
    animator.attach(sword, "grip");
    animator.set_ground("feet", Vec3::ZERO);
    let scene = WorldAssetRoot(assets.load(GltfAssetLabel::Scene(0).from_asset(MODEL)));
    let place = Transform::from_xyz(0.8, 0.0, 3.0).with_rotation(Quat::from_rotation_y(PI));
    commands.spawn((Hero, scene, animator, place));

    commands.spawn((
        Camera3d::default(),
        Tonemapping::Reinhard,
        Transform::from_xyz(2.0, 3.0, 8.0),
    ));
    let sun = DirectionalLight { shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, Transform::from_xyz(2.0, 4.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y)));
}

fn follow_hero(
    time: Res<Time>,
    hero: Single<&Transform, With<Hero>>,
    mut camera: Single<&mut Transform, (With<Camera3d>, Without<Hero>)>,
) {
    // A glTF model faces +z.
    let behind = hero.transform_point(Vec3::new(-0.8, 2.4, -4.5));
    camera.translation.smooth_nudge(&behind, 3.0, time.delta_secs());
    camera.look_at(hero.translation + Vec3::Y * 1.2, Vec3::Y);
}

/// Marks the hero's last steps on the ground.
fn leave_footprints(
    mut messages: MessageReader<AnimatorMessage>,
    heroes: Query<&Transform, With<Hero>>,
    mut commands: Commands,
    assets: Res<AssetServer>,
    mut prints: Local<Vec<Entity>>,
) {
    for step in messages.read().filter(|message| message.is_marker("step") && message.leads) {
        let Ok(&place) = heroes.get(step.entity) else { continue };
        let disc = Mesh3d(assets.add(Cylinder::new(0.08, 0.01).into()));
        let dark =
            MeshMaterial3d::<StandardMaterial>(assets.add(Color::srgb(0.2, 0.2, 0.2).into()));
        prints.push(commands.spawn((disc, dark, place)).id());
        if prints.len() > 40 {
            commands.entity(prints.remove(0)).despawn();
        }
    }
}
