//! Sensors report and do not push, and every kind of event is part of a world's state.

use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{Body, BodyId, Joint, Pose, Shape, World};

use crate::common::*;
use crate::scenes::*;

/// A cube of 1 m.
fn zone(position: Vec3) -> Body {
    Body::fixed()
        .with_shape(Shape::cuboid(Vec3::ONE).unwrap())
        .with_position(position)
        .with_sensor()
}

fn story(world: &World) -> Vec<(BodyId, BodyId, bool)> {
    world.sensor_events().iter().map(|event| (event.sensor, event.body, event.entered)).collect()
}

#[test]
fn a_ball_falls_freely_through_a_sensor_which_tells_when() {
    let (mut world, mut empty) = (World::new(), World::new());
    let [body, _] = [&mut world, &mut empty].map(|world| world.add(ball(0.1)).unwrap());
    let sensor = world.add(zone(Vec3::NEG_Y * 2.0)).unwrap();
    let mut times = Vec::new();
    for _ in 0..60 {
        world.step();
        empty.step();
        for event in story(&world) {
            assert_eq!(event, (sensor, body, times.is_empty()));
            times.push(world.time() as f32);
        }
        assert_eq!(world.sensed_by(sensor).count(), times.len() % 2);
        assert!(world.events().is_empty() && world.contacts().count() == 0);
    }
    assert_eq!(world.state(body), empty.state(body));
    let step_after = |fall: f32| ((2.0 * fall / G).sqrt() * 60.0).ceil() / 60.0;
    assert_eq!(times, [step_after(1.4), step_after(2.6)]);
}

#[test]
fn a_sleeper_stays_sensed_until_something_changes() {
    let changes: [fn(&mut World, BodyId, BodyId); 7] = [
        |world, _, body| world.remove(body).unwrap(),
        |world, sensor, _| world.remove(sensor).unwrap(),
        |world, _, body| world.set_enabled(body, false).unwrap(),
        |world, sensor, _| world.set_groups(sensor, 1, 0).unwrap(),
        |world, sensor, body| world.ignore_contacts(sensor, body).unwrap(),
        |world, sensor, _| {
            world.set_pose(sensor, Pose::new(Vec3::Y * 5.0, Quat::IDENTITY)).unwrap()
        },
        |world, sensor, _| {
            world.set_shape(sensor, Shape::sphere(0.1).unwrap(), Pose::IDENTITY).unwrap();
        },
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let mut world = world_with(slab(40.0));
        let sensor = world.add(zone(Vec3::Y * 0.6)).unwrap();
        let body = world.add(brick(Vec3::splat(0.3)).with_position(Vec3::Y * 0.15)).unwrap();
        world.advance(2.0).unwrap();
        assert_eq!(story(&world), [(sensor, body, true)]);
        assert!(world.state(body).unwrap().asleep);

        let mut world = world.clone();
        world.step();
        assert!(story(&world).is_empty() && world.sensed_by(sensor).eq([body]));
        change(&mut world, sensor, body);
        world.step();
        assert_eq!(story(&world), [(sensor, body, false)], "{index}");
    }
}

#[test]
fn events_of_every_kind_come_back_with_a_copy() {
    let mut world = world_with(slab(40.0));
    world.add(zone(Vec3::Y * 0.6)).unwrap();
    let body = world.add(ball(0.2).with_position(Vec3::Y * 1.5)).unwrap();
    world.add_joint(Joint::fixed(body, None, Vec3::Y * 1.5).with_break_force(1.0)).unwrap();
    world.advance(1.0).unwrap();
    let events = |world: &World| {
        (world.events().to_vec(), world.sensor_events().to_vec(), world.broken_joints().to_vec())
    };
    let expected = events(&world);
    assert_eq!((expected.0.len(), expected.1.len(), expected.2.len()), (1, 1, 1));

    let snapshot = world.save();
    assert_eq!(events(&world.clone()), expected);
    #[cfg(feature = "serde")]
    for read in [
        bincode::deserialize(&bincode::serialize(&world).unwrap()).unwrap(),
        serde_json::from_str(&serde_json::to_string(&snapshot).unwrap()).unwrap(),
    ] {
        assert_eq!(events(&read), expected);
    }
    world.step();
    assert_eq!(events(&world), Default::default());
    world.restore(&snapshot);
    assert_eq!(events(&world), expected);
}
