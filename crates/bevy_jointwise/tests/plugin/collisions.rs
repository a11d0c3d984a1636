//! Shapes, sensors, filters and queries, told by entity.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_jointwise::{CollisionGroups, ContactMessage, EntityFilter, IgnoreContacts, RigidBody};
use bevy_jointwise::{SensorMessage, ToBevy, ToJointwise};
use bevy_math::Vec3;
use bevy_transform::prelude::*;
use jointwise::physics::{Body, MassProperties, Pose, Shape};

use crate::bodies::{ball, floor, physics, state};
use crate::common::{Inspect, app, assert_near, messages};

fn cube() -> Shape {
    Shape::cuboid([1.0; 3].into()).unwrap()
}

fn spawn_at(app: &mut App, place: Vec3, body: Body) -> Entity {
    app.spawn((Transform::from_translation(place), RigidBody(body)))
}

#[test]
fn a_scaled_compound_or_concave_mesh_stands_on_a_scaled_height_field() {
    let leg = |x| (cube(), Pose::new([x, -1.0, 0.0].into(), Default::default()));
    let compound = Shape::compound(&[leg(-1.0), leg(1.0)]).unwrap();
    let (points, triangles) = compound.to_triangles();
    for legs in [compound, Shape::mesh(&points, &triangles).unwrap()] {
        let mut app = app();
        let field = Shape::height_field(&[0.5; 9], 3, [2.0; 2].into()).unwrap();
        let stretched = Transform::from_scale(Vec3::new(3.0, 2.0, 3.0));
        app.spawn((stretched, RigidBody(Body::fixed().with_shape(field))));
        let body = Body::dynamic(MassProperties::from_shape(&legs, 100.0).unwrap());
        let place = Transform::from_xyz(0.0, 4.2, 0.0).with_scale(Vec3::splat(2.0));
        let legs = app.spawn((place, RigidBody(body.with_shape(legs))));
        let between = spawn_at(&mut app, Vec3::Y * 5.0, ball());
        app.frames(150);
        assert_near(app.position(legs), Vec3::Y * 4.0, 5e-3);
        assert_near(app.position(between), Vec3::Y * 1.25, 5e-3);
    }
}

#[test]
fn rolling_resistance_slows_a_ball_by_five_sevenths_of_its_coefficient() {
    let mut app = app();
    floor(&mut app);
    let rolling =
        ball().with_velocity([2.0, 0.0, 0.0].into()).with_angular_velocity([0.0, 0.0, -8.0].into());
    let entity = spawn_at(&mut app, Vec3::Y * 0.25, rolling.with_rolling_resistance(0.1));
    app.frames(60);
    let speed = 2.0 - 5.0 / 7.0 * 0.981;
    assert_near(state(&mut app, entity).velocity.to_bevy(), Vec3::X * speed, 0.02);
}

#[test]
fn a_sensor_tells_who_enters_and_who_leaves_also_by_despawning() {
    let mut app = app();
    let sensor =
        spawn_at(&mut app, Vec3::NEG_Y * 2.0, Body::fixed().with_shape(cube()).with_sensor());
    let told = |app: &mut App, frames| {
        let found = messages::<SensorMessage>(app, frames);
        Vec::from_iter(found.iter().map(|it| (it.sensor, it.entity, it.entered)))
    };
    // It enters after 0.505 s, and leaves after 0.749 s.
    let falling = app.spawn(RigidBody(ball()));
    assert_eq!(told(&mut app, 29), []);
    assert_eq!(told(&mut app, 3), [(sensor, falling, true)]);
    assert_eq!(Vec::from_iter(physics(&mut app).entities_in(sensor)), [falling]);
    assert_eq!(told(&mut app, 28), [(sensor, falling, false)]);
    assert_near(app.position(falling), Vec3::NEG_Y * 4.905, 1e-3);

    let inside = spawn_at(&mut app, Vec3::NEG_Y * 2.0, ball());
    assert_eq!(told(&mut app, 2), [(sensor, inside, true)]);
    app.world_mut().despawn(inside);
    assert_eq!(told(&mut app, 2), [(sensor, inside, false)]);
}

#[test]
fn a_landing_is_told_once() {
    let mut app = app();
    let (floor, dropped) = (floor(&mut app), spawn_at(&mut app, Vec3::Y, ball()));
    let found = messages::<ContactMessage>(&mut app, 90);
    assert!(matches!(found[..], [ContactMessage { began: true, .. }]), "{found:?}");
    assert!(found[0].entities.contains(&floor) && found[0].entities.contains(&dropped));
}

#[test]
fn groups_and_ignored_pairs_act_for_as_long_as_their_components_are_there() {
    for by_groups in [true, false] {
        let mut app = app();
        let (upper, lower) = (floor(&mut app), floor(&mut app));
        app.edit(lower).translation.y -= 10.0;
        let entity = spawn_at(&mut app, Vec3::Y * 0.25, ball());
        app.frames(60);
        assert!(state(&mut app, entity).asleep);
        match by_groups {
            true => app.insert(entity, CollisionGroups { member: 1, collides_with: 0 }),
            false => app.insert(entity, IgnoreContacts(vec![upper, lower])),
        }
        app.frames(60);
        // The world is up to a step ahead of what is drawn, so the fall may show a frame late.
        let seconds = ((0.25 - app.position(entity).y) / 4.905).sqrt();
        assert!((0.98..1.001).contains(&seconds), "it has fallen for {seconds} s");
        app.command(entity, |it| _ = it.remove::<(CollisionGroups, IgnoreContacts)>());
        app.frames(90);
        assert_near(app.position(entity), Vec3::Y * -9.75, 0.01);
    }
}

#[test]
fn rays_casts_and_overlaps_answer_with_the_entities_that_their_filter_lets_by() {
    let mut app = app();
    let block = || Body::fixed().with_shape(cube()).with_groups(1, !0);
    let sensor = spawn_at(&mut app, Vec3::X * 2.0, block().with_sensor());
    let [near, far] = [4.0, 6.0].map(|x| spawn_at(&mut app, Vec3::X * x, block()));
    app.insert(far, CollisionGroups { member: 2, collides_with: !0 });
    app.update();
    let (physics, all, skipped) = (physics(&mut app), EntityFilter::default(), [near]);
    let (probe, is_far) = (Shape::sphere(0.25).unwrap(), |entity| entity == far);
    for (filter, entity, distance) in [
        (all, near, 3.5),
        (all.with_sensors(), sensor, 1.5),
        (all.with_groups(2), far, 5.5),
        (all.skipping(&skipped), far, 5.5),
        (all.with_predicate(&is_far), far, 5.5),
    ] {
        let ray = physics.ray_hit(Vec3::ZERO, Vec3::X, 10.0, filter).unwrap().unwrap();
        let cast = physics.shape_hit(&probe, Vec3::ZERO, Vec3::X, 10.0, filter).unwrap().unwrap();
        for (hit, travel) in [(ray, distance), (cast, distance - 0.25)] {
            assert_eq!(hit.entity, Some(entity));
            assert!((hit.distance - travel).abs() < 1e-3);
            assert_near(hit.point, Vec3::X * distance, 1e-3);
            assert_near(hit.normal, Vec3::NEG_X, 1e-3);
        }
    }
    let bar = Shape::cuboid(Vec3::new(2.0, 0.1, 0.1).to_jointwise()).unwrap();
    assert_eq!(physics.entities_overlapping(&bar, Vec3::X * 3.0, all).unwrap(), [near]);
    assert_eq!(physics.entities_overlapping(&bar, Vec3::X * 5.0, all).unwrap().len(), 2);
    assert_eq!(physics.entities_at(Vec3::X * 6.2, all).unwrap(), [far]);
    assert!(physics.ray_hit(Vec3::ZERO, Vec3::ZERO, 1.0, all).is_err());
}

#[test]
fn past_the_contact_limit_physics_stands_still_until_the_crowd_is_gone() {
    let mut app = app();
    let bystander = spawn_at(&mut app, Vec3::X * 9.0, ball());
    let crowd: Vec<_> = (0..3000).map(|_| app.spawn(RigidBody(ball()))).collect();
    app.frames(2);
    let refusals = app.refusals();
    let blames = |(entity, reason): &(Entity, String)| {
        crowd.contains(entity) && reason.contains("inside each other")
    };
    assert!(!refusals.is_empty() && refusals.iter().all(blames), "{refusals:?}");
    assert_eq!(app.position(bystander), Vec3::X * 9.0);
    for entity in crowd {
        app.world_mut().despawn(entity);
    }
    app.frames(60);
    assert_near(app.position(bystander), Vec3::new(9.0, -4.905, 0.0), 1e-3);
}
