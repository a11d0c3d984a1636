//! `SpringBones` on plain entities, against closed forms.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_jointwise::{SpringBones, SpringCollider};
use bevy_math::Vec3;
use bevy_transform::prelude::*;

use crate::common::{FRAME, Inspect, app, assert_near, assert_refused};

/// Its top and its tip.
fn chain(app: &mut App, bones: usize, bone: Vec3, springs: SpringBones) -> [Entity; 2] {
    let top = app.spawn((Transform::IDENTITY, springs));
    let step = Transform::from_translation(bone);
    [top, (0..bones).fold(top, |parent, _| app.spawn((step, ChildOf(parent))))]
}

/// How far a bone at 2 Hz and half of critical damping trails a top that set off at 1 m/s.
pub fn trail(seconds: f32) -> f32 {
    let rate = 2.0 * std::f32::consts::TAU;
    let wave = rate * 0.75f32.sqrt();
    (-0.5 * rate * seconds).exp() * (wave * seconds).sin() / wave
}

#[test]
fn bones_trail_as_the_closed_form_says_through_teleports_and_changes_of_batch() {
    let mut app = app();
    let chains = [(); 11].map(|()| chain(&mut app, 1, Vec3::NEG_Y * 2.0, SpringBones::default()));
    app.update();
    for frame in 1..40 {
        let time = frame as f32 * FRAME;
        let jump = |index| if index == 10 && frame >= 5 { 0.3 } else { 0.0 };
        let alive = || chains.into_iter().enumerate().skip(if frame < 8 { 0 } else { 2 });
        for (index, [top, _]) in alive() {
            app.edit(top).translation.x = time + jump(index);
            let mut bones = app.world_mut().get_mut::<SpringBones>(top).unwrap();
            bones.teleported |= index == 10 && frame == 5;
            bones.radius = if index == 9 { time } else { 0.0 };
        }
        if frame == 8 {
            chains[..2].iter().for_each(|chain| app.world_mut().entity_mut(chain[0]).despawn());
        }
        app.update();
        for (index, [_, tip]) in alive() {
            let found = time + jump(index) - app.position(tip).x;
            assert!((found - trail(time)).abs() < 3e-4, "{index} in frame {frame}: {found}");
        }
    }
    assert!(app.refusals().is_empty());
}

#[test]
fn a_bone_falls_on_a_collider_and_its_pose_comes_back_without_the_component() {
    let (mut app, center) = (app(), Vec3::new(0.2, -0.15, 0.0));
    let place = Transform::from_translation(center).with_scale(Vec3::splat(0.5));
    let ball = app.spawn((place, SpringCollider::sphere(0.2)));
    let (colliders, radius) = (vec![ball], 0.02);
    let limp =
        SpringBones { frequency: 0.0, gravity: 1.0, radius, colliders, ..Default::default() };
    let [top, tip] = chain(&mut app, 1, Vec3::X * 0.25, limp);
    app.frames(120);
    assert!((app.position(tip).distance(center) - 0.12).abs() < 1e-4);
    let lying = app.position(tip);
    app.world_mut().entity_mut(ball).despawn();
    app.update();
    assert_near(app.position(tip), lying, 0.01);
    app.frames(240);
    assert_refused(&mut app, top, "does not exist");
    assert_near(app.position(tip), Vec3::NEG_Y * 0.25, 1e-3);
    app.world_mut().entity_mut(top).remove::<SpringBones>();
    app.update();
    assert_near(app.position(tip), Vec3::X * 0.25, 1e-6);
}

#[test]
fn bad_numbers_are_refused_and_spoil_no_later_frame() {
    let mut app = app();
    let bad = SpringBones { frequency: f32::NAN, ..Default::default() };
    let [top, tip] = chain(&mut app, 2, Vec3::NEG_Y * 0.1, bad);
    app.update();
    assert_refused(&mut app, top, "`frequency`");
    app.insert(top, SpringBones::default());
    app.update();
    app.edit(top).translation.x = f32::NAN;
    app.update();
    assert_refused(&mut app, top, "not finite");
    app.edit(top).translation.x = 0.1;
    app.update();
    assert_near(app.position(tip), Vec3::new(0.1, -0.2, 0.0), 1e-6);
}
