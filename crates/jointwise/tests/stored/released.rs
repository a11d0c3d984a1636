//! The kept files open whole, and their worlds go on as they did in the release.

use std::collections::HashMap;

use bincode::Options;
use jointwise::glam::Vec3;
use jointwise::physics::{Snapshot, World};
use jointwise::{Clip, Rig, SimdLevel, Transform};
use serde_json::{Value, from_slice, from_value, json, to_value};

use crate::{kept, originals};

#[test]
fn a_rig_and_a_clip_open_whole() {
    let rig = originals::rig().unwrap();
    let describe = |rig: &Rig| {
        let nodes = rig.nodes().map(|node| {
            let place = (rig.rest(node), rig.rest_rotation(node), rig.parent_inverse(node));
            format!("{node:?} {:?} {:?} {place:?}", rig.name(node), rig.parent(node))
        });
        (Vec::from_iter(nodes), rig.clone().add("next", None, Transform::IDENTITY))
    };
    let rigs: [Rig; 2] = [
        from_slice(kept!("0.1.0/rig.json")).unwrap(),
        bincode::deserialize(kept!("0.1.0/rig.bincode")).unwrap(),
    ];
    assert_eq!(rigs.each_ref().map(describe), [describe(&rig), describe(&rig)]);

    let clips: [Clip; 2] = [
        from_slice(kept!("0.1.0/clip.json")).unwrap(),
        bincode::deserialize(kept!("0.1.0/clip.bincode")).unwrap(),
    ];
    let clip = originals::clip(&rig).unwrap();
    assert_eq!(clips, [clip.clone(), clip]);
}

/// The bodies of each kept world that nothing acts on but gravity and their loads, or that nothing
/// moves, by their places in the recording.
fn untouched(name: &str) -> &'static [usize] {
    if name == "world" { &[0, 9, 10, 12] } else { &[0] }
}

/// Compares with what the release made of `originals::play_on`. Contacts and joints are solved
/// more exactly now, so only the rest can have the same bits.
#[track_caller]
fn assert_goes_on(mut world: World, name: &str) {
    let played: HashMap<String, HashMap<String, (Vec<f32>, String)>> =
        from_slice(kept!("0.1.0/played-on.json")).unwrap();
    let level = world.simd_level();
    let (numbers, story) = originals::play_on(&mut world).unwrap();
    // The release ran on x86-64, and glam rounds differently elsewhere.
    let same_level = played[name].get(level.name()).filter(|_| cfg!(target_arch = "x86_64"));
    let (expected, expected_story) = same_level.unwrap_or(&played[name]["scalar"]);
    assert_eq!((numbers.len(), numbers[0], &story), (expected.len(), expected[0], expected_story));
    for (body, (found, expected)) in
        numbers[1..].chunks(13).zip(expected[1..].chunks(13)).enumerate()
    {
        let errors = Vec::from_iter(found.iter().zip(expected).map(|(a, b)| (a - b).abs()));
        // In the position, the quaternion, the velocity and the angular velocity.
        let allowed = match (untouched(name).contains(&body), same_level) {
            (true, Some(_)) => [0.0; 4],
            (true, None) => [1e-3; 4],
            // The box that rests on the floor.
            (false, _) if (name, body) == ("world", 1) => [1e-4; 4],
            // The release kicked this box, which falls flat, 29 mm aside.
            (false, _) if (name, body) == ("world", 8) => [0.03, 0.02, 1e-4, 1e-4],
            (false, _) => [0.02, 0.05, 0.1, 0.5],
        };
        for (part, allowed) in [0..3, 3..7, 7..10, 10..13].into_iter().zip(allowed) {
            let is_near = errors[part].iter().all(|&error| error <= allowed);
            assert!(is_near, "body {body} on {level}: {found:?}, not {expected:?}");
        }
    }
}

/// Version 1 holds every value of the release's world, as it was first migrated. Each must still
/// be there, to the bit, when `world` is stored again.
#[track_caller]
fn assert_whole(world: &World) {
    let mut expected = from_slice::<Value>(kept!("version-1/world.json")).unwrap()["world"].take();
    expected["simd"] = world.simd_level().name().into();
    let target = &mut expected["bodies"]["slots"][10][1]["target"];
    *target = json!({"Path": {
        "goal": target["Toward"], "approach": "Once", "is_new": true, "drawn": null, "samples": [],
    }});
    let stored: Value = from_slice(&serde_json::to_vec(world).unwrap()).unwrap();
    assert_eq!(stored["world"], expected);
    for (name, list) in stored["additions"].as_object().unwrap() {
        match name.as_str() {
            "joint_loads" => assert_eq!(list.as_array().unwrap().len(), 3),
            "rolling" => {
                assert!(list.as_array().unwrap().iter().all(|it| *it == json!([0.0, 0.0, 0.0])))
            }
            _ => assert_eq!(*list, json!([]), "{name}"),
        }
    }
    for load in stored["additions"]["joint_loads"].as_array().unwrap() {
        assert_eq!((&load["breaks_at"], &load["broken"]), (&json!([1e18, 1e18]), &json!(false)));
    }
}

/// As a database, or a map without order, hands it back.
pub fn sorted(json: &[u8]) -> Value {
    let mut value: Value = from_slice(json).unwrap();
    value.sort_all_objects();
    value
}

#[test]
fn a_world_of_the_release_goes_on_as_it_did_there() {
    for level in SimdLevel::available() {
        let worlds: [World; 4] = level.scope(|| {
            [
                from_slice(kept!("0.1.0/world.json")).unwrap(),
                from_value(sorted(kept!("0.1.0/world.json"))).unwrap(),
                bincode::deserialize(kept!("0.1.0/world.bincode")).unwrap(),
                bincode::options().deserialize(kept!("0.1.0/world.varint.bincode")).unwrap(),
            ]
        });
        for world in worlds {
            assert_eq!(world.simd_level(), level);
            assert_whole(&world);
            let saved_again = bincode::serialize(&world).unwrap();
            assert_goes_on(world, "world");
            assert_goes_on(bincode::deserialize(&saved_again).unwrap(), "world");
        }
    }
}

#[test]
fn a_snapshot_of_the_release_goes_on_as_it_did_there() {
    // A value that follows it shows that the snapshot ends where it should.
    let followed = [kept!("0.1.0/snapshot.bincode"), &[42]].concat();
    let (binary, next): (Snapshot, u8) = bincode::deserialize(&followed).unwrap();
    assert_eq!(next, 42);
    for snapshot in [binary, from_slice(kept!("0.1.0/snapshot.json")).unwrap()] {
        assert_eq!(snapshot.simd_level(), None);
        for level in SimdLevel::available() {
            let mut world = level.scope(World::new);
            world.restore(&snapshot);
            assert_goes_on(world, "snapshot");
        }
    }
}

#[test]
fn version_1_opens_whole() {
    let (json, binary) = (kept!("version-1/world.json"), kept!("version-1/world.bincode"));
    let worlds: [World; 3] = [
        from_slice(json).unwrap(),
        from_value(sorted(json)).unwrap(),
        bincode::deserialize(binary).unwrap(),
    ];
    for world in worlds {
        assert_eq!(world.simd_level(), SimdLevel::Scalar);
        assert_whole(&world);
        assert_goes_on(world, "world");
    }
}

#[test]
fn a_disabled_body_is_stored_so() {
    let mut world = originals::world().unwrap();
    let bodies = Vec::from_iter(world.bodies().step_by(2));
    for &body in &bodies {
        world.set_enabled(body, false).unwrap();
    }
    let read: World = from_value(to_value(&world).unwrap()).unwrap();
    let [expected, found] = [world, read].map(|mut world| {
        let disabled = originals::play_on(&mut world).unwrap();
        for &body in &bodies {
            assert_eq!(world.is_enabled(body), Ok(false));
            world.set_enabled(body, true).unwrap();
        }
        (disabled, originals::play_on(&mut world).unwrap())
    });
    assert_eq!(found, expected);
}

#[test]
fn a_world_that_was_saved_without_the_contacts_feature_collides() {
    let mut old: Value = from_slice(kept!("0.1.0/snapshot.json")).unwrap();
    old.as_object_mut().unwrap().remove("nearness").unwrap();
    old["manifolds"] = Value::Array(Vec::new());
    let mut world: World = from_value(old).unwrap();
    let floor = world.cast_ray(Vec3::new(-3.0, 2.0, 0.0), Vec3::NEG_Y, 9.0, !0).unwrap();
    assert_eq!(floor.map(|hit| hit.distance), Some(1.5));
    world.advance(2.0).unwrap();
    assert!(world.pose(world.bodies().last().unwrap()).unwrap().position.y > 0.69);
}
