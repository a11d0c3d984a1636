//! A damaged world is refused with its place, or else is one that can be stepped.

use jointwise::glam::Vec3;
use jointwise::physics::BodyKind::{Dynamic, Fixed, Kinematic};
use jointwise::physics::{Pose, World};
use jointwise_testkit::Random;
use serde_json::{Value, from_slice, from_value, json};

use crate::kept;

#[track_caller]
fn assert_refused(file: &[u8], place: &str, value: Value, words: &str) {
    let mut damaged: Value = from_slice(file).unwrap();
    *damaged.pointer_mut(place).expect(place) = value;
    let error = from_value::<World>(damaged).expect_err(place).to_string();
    assert!(error.contains(words), "{place}: {error}");
}

#[test]
fn damage_is_refused_with_its_place() {
    for (place, value, words) in [
        ("/simd", json!("sve"), "`sve` is not a SIMD level"),
        ("/timestep", json!(0.0), "the timestep must be"),
        ("/clock", json!(1e9), "its clocks"),
        ("/bodies/vacant", json!([0]), "vacant body slots"),
        ("/bodies/slots/1/1/pose/rotation", json!([0, 0, 0, 0]), "body 1: pose"),
        ("/bodies/slots/1/1/mass", json!(null), "body 1: a dynamic body needs a mass"),
        ("/bodies/slots/1/1/friction", json!(-1), "body 1: the friction must be"),
        ("/bodies/slots/1/1/proxy/low/0", json!(1e6), "body 1: fat bounds"),
        ("/bodies/slots/3/1/joints", json!([]), "body 3: list of joints"),
        ("/bodies/slots/3/1/joints", json!([0, 0]), "body 3: list of joints"),
        ("/joints/slots/0/1/bodies/1", json!(9999), "joint 0: bodies"),
        ("/joints/slots/0/1/twist", json!([1, -1]), "joint 0: limit"),
        ("/joints/slots/0/1/warm_start/point/0", json!(1e30), "joint 0: warm-start"),
        ("/ignored/0/1", json!(2), "ignored pairs"),
        ("/manifolds/0/points", json!([]), "manifold 0: count"),
        ("/pairs/0/bodies/1", json!(9999), "pair 0"),
    ] {
        assert_refused(kept!("version-1/world.json"), &format!("/world{place}"), value, words);
    }
    for (place, value, words) in [
        ("/timestep", json!(0.0), "the timestep must be"),
        ("/motions", json!([]), "tables of bodies"),
        ("/motions/1/rotation", json!([0, 0, 0, 0]), "body 1: pose"),
        ("/bodies/vacant", json!([0]), "vacant body slots"),
        ("/joints/slots/0/1/bodies/1", json!(9999), "joint 0: bodies"),
        ("/manifolds/0/count", json!(5), "manifold 0: count"),
        ("/nearness/pairs/0/bodies/1", json!(9999), "pair 0"),
    ] {
        assert_refused(kept!("0.1.0/world.json"), place, value, words);
    }
}

#[test]
fn damage_to_what_version_2_added_is_refused_with_its_place() {
    const PATH: &str = "/world/bodies/slots/2/1/target/Path";
    let id = |index: u32| json!({"index": index, "generation": 0});
    for (place, value, words) in [
        ("/additions/sensors/0", json!(99), "list of sensors"),
        ("/additions/growing/0/0", json!(4), "list of growing bodies"),
        ("/additions/growing/0/1/0/0", json!(9.0), "list of growing bodies"),
        ("/additions/joint_loads", json!([]), "list of joints' loads"),
        ("/additions/joint_loads/1/breaks_at/0", json!(-1), "joint 1: load"),
        ("/additions/joint_loads/0/broken", json!(true), "joint 0: load"),
        ("/additions/rolling", json!([]), "list of rolling torques"),
        ("/additions/rolling/0/0", json!(1e30), "manifold 0: rolling torque"),
        ("/additions/sensed", json!([[id(1), id(6)], [id(1), id(5)]]), "what sensors overlap"),
        ("/world/joints/slots/0/1/freedom/Slider", json!([1, -1]), "joint 0: range"),
        ("/world/joints/slots/1/1/freedom/Distance", json!([-2, -1]), "joint 1: range"),
        (&format!("{PATH}/goal/rotation"), json!([0, 0, 0, 0]), "body 2: kinematic target"),
        (&format!("{PATH}/drawn/position/0"), json!(1e30), "body 2: kinematic target"),
        (&format!("{PATH}/samples/0/0"), json!(1e9), "body 2: kinematic target"),
        (&format!("{PATH}/samples/2/0"), json!(1.0), "body 2: kinematic target"),
    ] {
        assert_refused(kept!("version-2/world.json"), place, value, words);
    }
    let mut cut: Value = from_slice(kept!("version-2/world.json")).unwrap();
    cut.as_object_mut().unwrap().remove("additions");
    assert!(from_value::<World>(cut).unwrap_err().to_string().contains("`additions`"));
}

#[test]
fn a_newer_version_is_refused_by_its_number() {
    let newer = json!({"marker": [-1e30, -1e30, -1e30], "version": 3, "world": "anything"});
    let mut binary = kept!("version-1/world.bincode")[..16].to_vec();
    binary[12] = 3;
    for error in [
        from_value::<World>(newer).unwrap_err().to_string(),
        bincode::deserialize::<World>(&binary).unwrap_err().to_string(),
    ] {
        assert!(error.contains("version 3") && error.contains("newer release"), "{error}");
    }
    for other in [json!({}), json!([]), json!({"version": 1}), json!({"gravity": [0, 0, 0]})] {
        assert!(from_value::<World>(other).is_err());
    }
}

const BINARY: [&[u8]; 3] = [
    include_bytes!("0.1.0/world.bincode"),
    include_bytes!("version-1/world.bincode"),
    include_bytes!("version-2/world.bincode"),
];

#[test]
fn a_file_that_was_cut_short_is_refused() {
    for file in BINARY {
        for length in (0..file.len()).rev().step_by(37) {
            assert!(bincode::deserialize::<World>(&file[..length]).is_err(), "{length}");
        }
    }
}

#[test]
fn a_file_with_wrong_bytes_is_refused_or_runs() {
    let mut random = Random::new(3);
    let numbers = [f32::NAN, f32::INFINITY, f32::MAX, -1e14, 1e8, 1e-30, -1.0, 0.0];
    let (mut refused, mut ran) = (0, 0);
    for round in 0..900 {
        let mut file = BINARY[round % 3].to_vec();
        let at = random.below(file.len() - 4);
        if random.chance(0.5) {
            file[at] ^= 1 << random.below(8);
        } else {
            file[at..at + 4].copy_from_slice(&numbers[random.below(numbers.len())].to_le_bytes());
        }
        let Ok(mut world) = bincode::deserialize::<World>(&file) else {
            refused += 1;
            continue;
        };
        (0..3).for_each(|_| world.step());
        world.cast_ray(Vec3::new(5.0, 9.0, -1.7), Vec3::NEG_Y, 20.0, !0).unwrap();
        for body in Vec::from_iter(world.bodies()) {
            world.remove(body).unwrap();
        }
        world.step();
        ran += 1;
    }
    assert!(refused > 100 && ran > 100, "{refused} were refused, and {ran} ran");
}

#[test]
fn no_moment_of_a_violent_scene_is_taken_for_damage() {
    let (mut world, mut random) = (crate::originals::world().unwrap(), Random::new(4));
    let bodies = Vec::from_iter(world.bodies().skip(1));
    for _ in 0..200 {
        let body = bodies[random.below(bodies.len())];
        match random.below(6) {
            0 => world.set_enabled(body, random.chance(0.7)),
            1 => world.set_kind(body, [Dynamic, Dynamic, Kinematic, Fixed][random.below(4)]),
            2 => world.set_pose(body, Pose::new(random.vector(0.0, 1.0), random.rotation())),
            3 => world.set_velocity(body, random.vector(-300.0, 300.0)),
            4 => world.set_angular_velocity(body, random.vector(-300.0, 300.0)),
            _ => world.set_timestep(10f64.powf(random.range(-5.0, -1.0).into())),
        }
        .unwrap();
        let mut read: World = bincode::deserialize(&bincode::serialize(&world).unwrap()).unwrap();
        world.step();
        read.step();
        assert!(world.bodies().all(|body| world.state(body) == read.state(body)));
    }
}
