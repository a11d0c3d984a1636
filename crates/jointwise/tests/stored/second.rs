//! Version 2 of the stored form: sliders, ropes, loads, sensors, growth, paths and events.

use jointwise::SimdLevel;
use jointwise::glam::{Quat, Vec2, Vec3};
use jointwise::physics::{Body, Joint, MassProperties, Motor, Pose, Shape, World};
use serde_json::{from_slice, from_value};

use crate::kept;
use crate::released::sorted;

fn shifted(position: Vec3) -> Pose {
    Pose::new(position, Quat::IDENTITY)
}

/// What the kept files hold, in the frame in which a thread snaps and a ball enters a sensor.
fn original() -> Result<World, jointwise::Error> {
    let mut world = World::new();
    world.add(Body::fixed().with_shape(Shape::height_field(&[0.0; 4], 2, Vec2::splat(20.0))?))?;
    let (cube, ball) = (Shape::cuboid(Vec3::ONE)?, Shape::sphere(0.1)?);
    let zone = world.add(Body::fixed().with_shape(cube.clone()).with_sensor())?;
    let parts = [(cube.clone(), Pose::IDENTITY), (ball.clone(), shifted(Vec3::Y))];
    let deck = world.add(Body::kinematic().with_shape(Shape::compound(&parts)?))?;
    let pillar = world.add(Body::fixed().with_shape(cube).with_position(Vec3::Z * 5.0))?;
    let mass = MassProperties::from_shape(&ball, 1000.0)?.with_mass(2.0)?;
    let [cart, bob, pendant] = [4.0, 3.0, 2.0].map(|height| {
        world.add(Body::dynamic(mass).with_shape(ball.clone()).with_position(Vec3::Y * height))
    });
    let (cart, bob, pendant) = (cart?, bob?, pendant?);
    let rail = Joint::slider(cart, None, Vec3::Y * 4.0, Vec3::X).with_range(-1.0, 0.0);
    world.add_joint(rail.with_motor(Motor::slide(0.5).with_max_force(30.0)).with_friction(1.0))?;
    let rope = Joint::distance(bob, Some(cart), Vec3::Y * 3.0, Vec3::Y * 4.0).with_range(0.0, 1.0);
    world.add_joint(rope.with_break_force(900.0))?;
    let thread = world.add_joint(Joint::fixed(pendant, None, Vec3::Y * 2.0))?;
    world.ignore_contacts(deck, zone)?;
    world.set_pose(deck, shifted(Vec3::NEG_Z * 5.0))?;
    for frame in 1..=20 {
        if frame == 20 {
            world.set_break_limits(thread, 1.0, f32::INFINITY)?;
            world.set_pose(zone, shifted(Vec3::Y * 2.0))?;
            world.add(
                Body::dynamic(mass)
                    .with_shape(ball.clone())
                    .with_position(Vec3::new(3.0, 0.1, 3.0)),
            )?;
        }
        world.move_to(deck, shifted(Vec3::new(frame as f32 * 0.021, 0.0, -5.0)))?;
        world.advance(0.021)?;
    }
    world.grow_to(pillar, Shape::cuboid(Vec3::splat(1.1))?, Pose::IDENTITY)?;
    Ok(world)
}

/// All that a caller can see of the new state, now and one frame on.
fn report(mut world: World) -> (String, Vec<f32>) {
    let bodies = Vec::from_iter(world.bodies());
    let sensed = Vec::from_iter(world.sensed_by(bodies[1]));
    let (events, broken) = ((world.events(), world.sensor_events()), world.broken_joints());
    assert_eq!([events.0.len(), events.1.len(), broken.len(), sensed.len()], [1; 4]);
    let story = format!(
        "{events:?} {broken:?} {sensed:?} {:?}",
        world.joint_state(broken[0]).map(|it| it.broken)
    );
    world.move_to(bodies[2], shifted(Vec3::new(21.0 * 0.021, 0.0, -5.0))).unwrap();
    world.advance(0.021).unwrap();
    let states = world.bodies().map(|body| world.state(body).unwrap());
    (
        story,
        states
            .flat_map(|it| [it.pose.position, it.velocity])
            .flat_map(|it| it.to_array())
            .collect(),
    )
}

#[test]
fn version_2_opens_whole_and_is_what_is_written() {
    let (json, binary) = (kept!("version-2/world.json"), kept!("version-2/world.bincode"));
    let worlds: [World; 3] = [
        from_slice(json).unwrap(),
        from_value(sorted(json)).unwrap(),
        bincode::deserialize(binary).unwrap(),
    ];
    let (story, numbers) = report(original().unwrap());
    for world in worlds {
        assert_eq!(world.simd_level(), SimdLevel::Scalar);
        assert_eq!(serde_json::to_vec(&world).unwrap(), json.trim_ascii_end());
        assert_eq!(bincode::serialize(&world.save()).unwrap(), binary);
        let found = report(world);
        assert_eq!(found.0, story);
        assert!(found.1.iter().zip(&numbers).all(|(a, b)| (a - b).abs() < 0.01), "{:?}", found.1);
    }
}

#[test]
fn what_version_2_added_goes_on_bit_for_bit() {
    let world = original().unwrap();
    let read = bincode::deserialize(&bincode::serialize(&world).unwrap()).unwrap();
    assert_eq!(report(read), report(world));
}
