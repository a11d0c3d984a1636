//! What the plugin does without a character file: parent inverses, IK goals and a ragdoll.

use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
use bevy_jointwise::jointwise::physics::{Body, Shape};
use bevy_jointwise::{
    CrowdMember, CrowdPlayback, IkGoal, IkSolver, Layer, Parenting, ParentingCommands, Ragdoll,
    RigidBody, ToJointwise,
};

use crate::MODEL;

const IDLE: usize = 0;
const RUN: usize = 2;
const STEP: Vec3 = Vec3::new(0.15, 0.3, 0.35);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (spawn_set, spawn_figures))
        .add_systems(Update, (move_ball, stretch, trip));
}

#[derive(Component)]
struct Ball;

#[derive(Component)]
struct Stretching;

fn spawn_set(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) -> Result {
    let blocks = [
        (Vec3::new(200.0, 1.0, 200.0), Vec3::ZERO, Color::srgb(0.4, 0.45, 0.4)),
        (Vec3::new(0.4, STEP.y, 0.5), STEP, Color::srgb(0.6, 0.45, 0.3)),
    ];
    for (size, top, color) in blocks {
        commands.spawn((
            Transform::from_translation(top - Vec3::Y * size.y / 2.0),
            Mesh3d(meshes.add(Cuboid::from_size(size))),
            MeshMaterial3d(materials.add(color)),
            RigidBody(Body::fixed().with_shape(Shape::cuboid(size.to_jointwise())?)),
        ));
    }
    let red = MeshMaterial3d(materials.add(Color::srgb(0.9, 0.1, 0.1)));
    commands.spawn((Ball, Mesh3d(meshes.add(Sphere::new(0.07))), red));
    Ok(())
}

fn spawn_figures(mut commands: Commands, assets: Res<AssetServer>) {
    let scene = WorldAssetRoot(assets.load(GltfAssetLabel::Scene(0).from_asset(MODEL)));
    commands.spawn(scene.clone()).observe(play_and_reach);

    let clip = |index| assets.load(GltfAssetLabel::Animation(index).from_asset(MODEL));
    let member = CrowdMember::new((0..=RUN).map(clip));
    let figure = |x, z, layer: Layer| {
        let playback = CrowdPlayback::new(layer.looping());
        (scene.clone(), member.clone(), playback, Transform::from_xyz(x, 0.0, z))
    };
    commands.spawn((figure(1.6, 0.0, Layer::new(RUN, 0.0)), Ragdoll::new(70.0)));

    let slanted = Transform::from_xyz(-2.2, 0.0, 0.0).with_rotation(Quat::from_rotation_z(0.8));
    let parent = commands.spawn((Stretching, slanted)).id();
    commands.spawn(figure(-2.2, 0.0, Layer::new(IDLE, 0.0))).parent_to(parent, Parenting::Inverse);
}

fn play_and_reach(
    ready: On<WorldInstanceReady>,
    mut commands: Commands,
    children: Query<&Children>,
    mut joints: Query<(&Name, Option<&mut AnimationPlayer>)>,
    ball: Single<Entity, With<Ball>>,
    assets: Res<AssetServer>,
) {
    for entity in children.iter_descendants(ready.entity) {
        let Ok((name, player)) = joints.get_mut(entity) else { continue };
        if let Some(mut player) = player {
            let clip = assets.load(GltfAssetLabel::Animation(IDLE).from_asset(MODEL));
            let (graph, node) = AnimationGraph::from_clip(clip);
            player.play(node).repeat();
            commands.entity(entity).insert(AnimationGraphHandle(assets.add(graph)));
        }
        let goal = match name.as_str() {
            "RightHand" => IkGoal::two_bone(*ball),
            "LeftFoot" => IkGoal::two_bone(STEP + Vec3::Y * 0.08).matching_rotation(),
            "Head" => IkGoal::new(IkSolver::Aim { axis: Vec3::Z }, 1, *ball),
            _ => continue,
        };
        commands.entity(entity).insert(goal);
    }
}

fn move_ball(time: Res<Time>, mut ball: Single<&mut Transform, With<Ball>>) {
    let (sin, cos) = time.elapsed_secs().sin_cos();
    ball.translation = Vec3::new(-0.35 + 0.15 * cos, 1.5 + 0.2 * sin, 0.35);
}

fn stretch(time: Res<Time>, mut parent: Single<&mut Transform, With<Stretching>>) {
    parent.scale.x = 1.5 + 0.3 * time.elapsed_secs().sin();
}

/// Runs for two seconds, lies for three, and takes one to blend back.
fn trip(time: Res<Time>, mut ragdoll: Single<&mut Ragdoll>) {
    let phase = time.elapsed_secs() % 6.0;
    ragdoll.active = phase > 2.0;
    ragdoll.blend = (6.0 - phase).min(1.0);
}
