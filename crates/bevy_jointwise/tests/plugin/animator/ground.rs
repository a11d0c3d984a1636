//! The ground under all animators.

use bevy_jointwise::AnimatorGround;
use bevy_math::Vec3;
use jointwise::crowd::{GroundPlane, Terrain};

use super::*;
use crate::figure::true_world;

#[test]
fn feet_stand_on_the_terrain_unless_it_is_not_finite() {
    let (mut app, _, character) = app_with(GUARD);
    let figure = spawn(&mut app, &character);
    for (frame, height) in [0.2, f32::NAN, 0.2].into_iter().enumerate() {
        let plane = GroundPlane::new([0.0, height, 0.0].into(), [0.0, 1.0, 0.0].into());
        app.insert_resource(AnimatorGround { terrain: Terrain::Plane(plane), groups: 0 });
        app.update();
        let clip = true_world("LeftFoot", clip_index("Idle"), (frame + 1) as f32 * FRAME);
        let rise = app.position(figure.joint("LeftFoot")).y - clip.translation.y;
        assert!((rise - height.max(0.0)).abs() < 1e-3, "{frame}: {rise}");
    }
}

#[cfg(feature = "physics")]
#[test]
fn feet_climb_stairs_of_bodies() {
    use jointwise::physics::{Body, Shape};

    let (mut app, _, character) = app_with(GUARD);
    let (riser, tread, first, speed) = (0.17, 0.3, 2.0, 1.2);
    for step in 0..14 {
        let shape = Shape::cuboid([9.0, 1.0, 9.0].into()).unwrap();
        let start = if step == 0 { 0.0 } else { first + (step - 1) as f32 * tread };
        let place = Transform::from_xyz(0.0, step as f32 * riser - 0.5, start + 4.5);
        app.spawn((place, bevy_jointwise::RigidBody(Body::fixed().with_shape(shape))));
    }
    app.insert_resource(AnimatorGround { groups: u32::MAX, ..Default::default() });
    let figure = walker(&mut app, &character);
    let ground = |at: Vec3| (((at.z - first) / tread).floor() + 1.0).max(0.0) * riser;
    let mut hips = app.position(figure.joint("Hips"));
    for frame in 0..(3.5 / FRAME) as usize {
        app.edit(figure.root).translation.z += speed * FRAME;
        app.update();
        for ankle in ["LeftFoot", "RightFoot"].map(|name| figure.joint(name)) {
            let children = app.world().get::<Children>(ankle).unwrap();
            for at in children.iter().chain([ankle]).map(|joint| app.position(joint)) {
                assert!(at.y > ground(at), "{frame}: {at}");
            }
        }
        let was = std::mem::replace(&mut hips, app.position(figure.joint("Hips")));
        assert!((hips.y - was.y) / FRAME < 3.0 * speed * riser / tread, "{frame}");
    }
    assert!((0.6..1.1).contains(&(hips.y - ground(hips))), "{hips}");
}
