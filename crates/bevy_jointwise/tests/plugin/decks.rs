//! Kinematic entities that carry bodies, at any frame rate.

use std::time::Duration;

use bevy_jointwise::RigidBody;
use bevy_math::{Quat, Vec3};
use bevy_time::TimeUpdateStrategy;
use bevy_transform::prelude::*;
use jointwise::physics::{Body, MassProperties, Shape};
use jointwise_testkit::Random;

use crate::common::{Inspect, app};

/// How far a crate gets from its place on top of a deck that `motion` moves, from 2 s to 7 s. Each
/// frame's length is off by up to the share `jitter`.
fn stray(fps: f32, jitter: f32, motion: impl Fn(f32) -> Transform) -> f32 {
    let (mut app, mut random) = (app(), Random::new(3));
    let slab = Shape::cuboid([8.0, 1.0, 8.0].into()).unwrap();
    let deck = app.spawn((motion(0.0), RigidBody(Body::kinematic().with_shape(slab))));
    let shape = Shape::cuboid([0.4; 3].into()).unwrap();
    let body = Body::dynamic(MassProperties::from_shape(&shape, 500.0).unwrap()).with_shape(shape);
    let rider = app
        .spawn((Transform::from_xyz(1.0, motion(0.0).scale.y / 2.0 + 0.2, 0.0), RigidBody(body)));
    let (mut time, mut place, mut worst) = (Duration::ZERO, None, 0.0f32);
    while time.as_secs() < 7 {
        let frame = Duration::from_secs_f32((1.0 + jitter * random.range(-1.0, 1.0)) / fps);
        if app.position(rider) != Vec3::ZERO {
            time += frame;
        }
        app.insert_resource(TimeUpdateStrategy::ManualDuration(frame));
        let now = motion(time.as_secs_f32());
        *app.edit(deck) = now;
        app.update();
        let offset = now.rotation.inverse() * (app.position(rider) - now.translation);
        let offset = offset - Vec3::Y * now.scale.y / 2.0;
        if time.as_secs() >= 2 {
            worst = worst.max(offset.distance(*place.get_or_insert(offset.with_y(0.2))));
        }
    }
    worst
}

#[track_caller]
fn assert_rides(motion: impl Fn(f32) -> Transform) {
    for (fps, jitter) in [
        (24.0, 0.0),
        (50.0, 0.0),
        (60.0, 0.0),
        (75.0, 0.0),
        (90.0, 0.0),
        (144.0, 0.0),
        (240.0, 0.0),
        (60.0, 0.3),
        (144.0, 0.5),
    ] {
        let stray = stray(fps, jitter, &motion);
        assert!(stray < 5e-3, "it strays by {stray} m at {fps} fps, give or take {jitter}");
    }
}

#[test]
fn a_crate_stays_put_on_a_deck() {
    assert_rides(|time| Transform::from_xyz(2.0 * time, 0.0, 0.0));
}

#[test]
fn a_crate_does_not_hop_on_a_lift() {
    assert_rides(|time| Transform::from_xyz(0.0, 2.0 * time, 0.0));
}

#[test]
fn a_crate_stays_put_on_a_turntable() {
    assert_rides(|time| Transform::from_rotation(Quat::from_rotation_y(0.8 * time)));
}

#[test]
fn a_crate_rides_on_a_deck_that_grows_or_shrinks() {
    assert_rides(|time| Transform::from_scale(Vec3::new(1.0, 1.0 + 0.5 * time, 1.0)));
    assert_rides(|time| Transform::from_scale(Vec3::new(1.0, 8.0 - time, 1.0)));
}
