use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_jointwise::{Animator, JointwisePlugin};

fn main() {
    // The folder with the character file, from that of Cargo.toml. By default it is `assets`.
    let assets = AssetPlugin { file_path: "..".into(), ..default() };
    App::new()
        .add_plugins((DefaultPlugins.set(assets), JointwisePlugin))
        .add_systems(Startup, spawn)
        .add_systems(Update, steer)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let model = WorldAssetRoot(assets.load("models/figure.glb#Scene0"));
    commands.spawn((model, Animator::new(assets.load("hero.character.toml"))));
    let view = Transform::from_xyz(0.0, 5.0, 10.0).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((Camera3d::default(), Tonemapping::Reinhard, view));
    commands.spawn((DirectionalLight::default(), view));
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    hero: Single<(&mut Animator, &mut Transform)>,
) {
    let (mut animator, mut transform) = hero.into_inner();
    let held = |key| f32::from(keys.pressed(key));
    let mut speed = animator.parameter("speed").unwrap_or(0.0);
    speed.smooth_nudge(&(3.0 * held(KeyCode::KeyW)), 4.0, time.delta_secs());
    animator.set_parameter("speed", speed);
    transform.rotate_y(3.0 * (held(KeyCode::KeyA) - held(KeyCode::KeyD)) * time.delta_secs());
    if keys.just_pressed(KeyCode::Space) {
        animator.trigger("attack");
    }
}
