//! Characters handed to physics.

use bevy_app::App;
use bevy_asset::{AssetApp, Assets, RenderAssetUsages};
use bevy_ecs::prelude::*;
use bevy_jointwise::{EntityFilter, IgnoreContacts, Physics, PhysicsJoint, Ragdoll, ToBevy};
use bevy_math::{Mat4, Quat, Vec3};
use bevy_mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy_mesh::{Mesh, Mesh3d, PrimitiveTopology, VertexAttributeValues};
use bevy_transform::prelude::*;

use crate::bodies::{floor, physics, state};
use crate::common::{FRAME, Inspect, app, assert_near, assert_refused, stretched};
use crate::crowd::crowd;
use crate::figure::{Figure, MODEL, clip_index, joints, load_clips, true_world};

pub fn add_skin(app: &mut App, figure: &Figure) {
    app.init_asset::<Mesh>().init_asset::<SkinnedMeshInverseBindposes>();
    let binds = MODEL.skins()[0].inverse_binds.iter().map(|bind| Mat4::from(bind.to_bevy()));
    let mut assets = app.world_mut().resource_mut::<Assets<SkinnedMeshInverseBindposes>>();
    let skin = SkinnedMesh {
        inverse_bindposes: assets.add(Vec::from_iter(binds)),
        joints: joints().iter().map(|joint| figure.nodes[joint.index()]).collect(),
    };
    for part in MODEL.meshes().unwrap() {
        let positions = Vec::from_iter(part.mesh.positions.iter().map(|it| it.to_array()));
        let influences = VertexAttributeValues::Uint16x4(part.mesh.joints.clone());
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::all())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, influences)
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, part.mesh.weights.clone());
        let mesh = Mesh3d(app.world_mut().resource_mut::<Assets<Mesh>>().add(mesh));
        app.spawn((mesh, skin.clone(), ChildOf(figure.joint("Body"))));
    }
}

fn ragdoll<'a>(app: &'a mut App, figure: &Figure) -> Mut<'a, Ragdoll> {
    app.world_mut().get_mut(figure.root).unwrap()
}

fn shin_length(app: &App, figure: &Figure) -> f32 {
    app.position(figure.joint("LeftLeg")).distance(app.position(figure.joint("LeftFoot")))
}

pub fn mass(physics: &Physics) -> f32 {
    physics.bodies().map(|body| physics.state(body).unwrap().mass).filter(|it| it.is_finite()).sum()
}

#[test]
fn a_skinned_runner_falls_lies_on_the_floor_and_goes_back_to_its_clip() {
    let (mut app, run) = (app(), clip_index("Run"));
    let (figure, clips) = (Figure::spawn(&mut app, Transform::IDENTITY), load_clips(&mut app));
    add_skin(&mut app, &figure);
    figure.play(&mut app, &clips[run]);
    app.insert(figure.root, Ragdoll::new(70.0));
    app.frames(10);
    figure.assert_plays(&app, run, figure.time(&app));
    let shin = shin_length(&app, &figure);

    ragdoll(&mut app, &figure).active = true;
    app.update();
    assert!((mass(&physics(&mut app)) - 70.0).abs() < 1e-3);
    floor(&mut app);
    app.frames(180);
    for name in ["Hips", "Chest", "Head"] {
        // A skeleton with no skin has limbs under 6 cm in radius.
        let height = app.position(figure.joint(name)).y;
        assert!((0.06..0.45).contains(&height), "{name} is at {height}");
    }
    assert!((shin_length(&app, &figure) - shin).abs() < 1e-4);

    ragdoll(&mut app, &figure).active = false;
    app.update();
    figure.assert_plays(&app, run, figure.time(&app));
    assert_eq!((physics(&mut app).len(), app.refusals()), (1, vec![]));
}

#[test]
fn a_crowd_member_falls_with_the_velocity_that_it_had_and_the_others_play_on() {
    let mut app = app();
    let figures = crowd(&mut app, 3);
    app.insert(figures[0].root, Ragdoll::new(70.0));
    for _ in 0..5 {
        app.edit(figures[0].root).translation.z += 4.0 * FRAME;
        app.update();
    }
    let hips = figures[0].joint("Hips");
    let start = app.position(hips);
    ragdoll(&mut app, &figures[0]).active = true;
    for frame in 1..=30 {
        app.update();
        let time = frame as f32 * FRAME;
        assert_near(app.position(hips), start + Vec3::new(0.0, -4.905 * time, 4.0) * time, 0.02);
    }
    figures[1].assert_plays(&app, 1, 0.13 + 35.0 * FRAME);
}

#[test]
fn muscles_hold_a_pinned_character_to_its_clip() {
    let (mut app, wave) = (app(), clip_index("Wave"));
    let (figure, clips) = (Figure::spawn(&mut app, Transform::IDENTITY), load_clips(&mut app));
    figure.play(&mut app, &clips[wave]);
    app.insert(figure.root, Ragdoll::new(70.0).activated());
    ragdoll(&mut app, &figure).pinned = true;
    let mut miss = |strength| {
        ragdoll(&mut app, &figure).strength = strength;
        app.frames(60);
        let wanted = true_world("RightHand", wave, figure.time(&app)).translation;
        app.position(figure.joint("RightHand")).distance(wanted.into())
    };
    let [strong, limp] = [miss(1.0), miss(0.0)];
    assert!(strong < 0.1 && limp > 0.3, "{strong} {limp}");
}

#[test]
fn a_stretched_character_keeps_its_bones_as_it_tumbles_and_is_whole_afterwards() {
    let mut app = app();
    let figure = Figure::spawn(&mut app, stretched().with_scale(Vec3::new(1.5, 1.0, 0.8)));
    app.insert(figure.root, Ragdoll::new(70.0).activated());
    app.frames(2);
    let foot = figure.joint("LeftFoot");
    let (shin, before) = (shin_length(&app, &figure), app.global(figure.root) * foot_at_rest());
    let hips = physics(&mut app).body(figure.joint("Hips")).unwrap();
    physics(&mut app).apply_angular_impulse(hips, [30.0, 0.0, 30.0].into()).unwrap();
    app.frames(30);
    assert!(
        state(&mut app, figure.joint("Hips"))
            .pose
            .rotation
            .to_bevy()
            .angle_between(Quat::from_rotation_z(0.5))
            > 0.5
    );
    assert!((shin_length(&app, &figure) - shin).abs() < 1e-3);
    app.command(figure.root, |it| _ = it.remove::<Ragdoll>());
    app.update();
    assert_near(app.position(foot), before.translation.into(), 1e-4);
    assert!(physics(&mut app).is_empty());
}

fn foot_at_rest() -> bevy_math::Affine3A {
    let foot = MODEL.rig().find("LeftFoot").unwrap();
    jointwise::Poses::new(MODEL.rig(), 1).world(0, foot).unwrap().to_bevy()
}

#[test]
fn a_fallen_character_can_lose_a_limb_and_be_despawned() {
    let mut app = app();
    let figure = Figure::spawn(&mut app, Transform::IDENTITY);
    add_skin(&mut app, &figure);
    floor(&mut app);
    app.insert(figure.root, Ragdoll::new(70.0).activated());
    app.frames(150);
    let (bodies, head) = (physics(&mut app).len(), app.position(figure.joint("Head")));
    app.world_mut().despawn(figure.joint("LeftArm"));
    app.frames(2);
    assert!((2..bodies).contains(&physics(&mut app).len()));
    assert_near(app.position(figure.joint("Head")), head, 0.03);
    app.world_mut().despawn(figure.root);
    app.update();
    assert_eq!((physics(&mut app).len(), app.refusals()), (1, vec![]));
}

#[test]
fn a_bad_mass_is_refused_once_and_a_good_one_taken_afterwards() {
    let mut app = app();
    let figure = Figure::spawn(&mut app, Transform::IDENTITY);
    app.insert(figure.root, Ragdoll::new(f32::NAN).activated());
    app.update();
    assert_refused(&mut app, figure.root, "mass");
    app.update();
    assert_eq!(app.refusals(), []);
    app.insert(figure.root, Ragdoll::new(50.0).activated());
    app.frames(2);
    assert!((mass(&physics(&mut app)) - 50.0).abs() < 1e-3);
}

#[test]
fn a_ragdoll_hangs_by_a_hand_once_it_is_active_and_is_filtered_as_a_whole() {
    let mut app = app();
    let (figure, floor) = (Figure::spawn(&mut app, Transform::IDENTITY), floor(&mut app));
    add_skin(&mut app, &figure);
    app.insert(figure.root, (Ragdoll::new(70.0), IgnoreContacts(vec![floor])));
    let hand = figure.joint("LeftHand");
    let grip = app.spawn(PhysicsJoint::ball(hand, None, Vec3::ZERO));
    app.frames(3);
    assert_eq!(physics(&mut app).joint(grip), None);
    let held = app.position(hand);
    ragdoll(&mut app, &figure).active = true;
    app.frames(90);
    assert_near(state(&mut app, hand).pose.position.to_bevy(), held, 0.01);
    assert!(app.position(figure.joint("RightFoot")).y < -0.3, "it hangs through the floor");

    let (head, all) = (figure.joint("Head"), EntityFilter::default());
    let center = state(&mut app, head).center.to_bevy();
    let physics = physics(&mut app);
    assert!(physics.entities_at(center, all).unwrap().contains(&head));
    assert_eq!(physics.entities_at(center, all.skipping(&[figure.root, floor])).unwrap(), []);
    assert_eq!(app.refusals(), []);
}
