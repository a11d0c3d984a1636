//! VRM's spring bones, against the algorithm of its specification.

use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::{Character, Crowd};
use jointwise_assets::Model;
use jointwise_scene::Scene;
use jointwise_testkit::Gltf;
use serde_json::{Value, json};

use crate::springs::{baked_place, place};
use crate::support::with_files;

/// A head with a bone of hair, which is `length` long and hangs from the origin.
fn avatar(extensions: Value, length: f32) -> Vec<u8> {
    let used = Vec::from_iter(extensions.as_object().unwrap().keys().cloned());
    let nodes = json!([
        {"name": "head", "children": [1]},
        {"name": "hair", "children": [2]},
        {"name": "end", "translation": [0, -length, 0]},
    ]);
    json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": nodes,
        "extensionsUsed": used, "extensions": extensions})
    .to_string()
    .into_bytes()
}

/// The same settings in each version. The collider is a sphere of 0.05 m at `center`.
fn versions(stiffness: f32, drag: f32, gravity: Vec3, center: Vec3) -> [Value; 2] {
    let (power, down) = (gravity.length(), gravity.normalize_or_zero());
    let unity = |vector: Vec3| json!({"x": vector.x, "y": vector.y, "z": -vector.z});
    let new = json!({"VRMC_springBone": {
        "specVersion": "1.0",
        "colliders": [{"node": 0, "shape": {"sphere": {"offset": center.to_array(), "radius": 0.05}}}],
        "colliderGroups": [{"colliders": [0]}],
        "springs": [{"colliderGroups": [0], "joints": [
            {"node": 1, "stiffness": stiffness, "dragForce": drag, "hitRadius": 0.01,
                "gravityPower": power, "gravityDir": down.to_array()},
            {"node": 2},
        ]}],
    }});
    let old = json!({"VRM": {"secondaryAnimation": {
        "colliderGroups": [{"node": 0, "colliders": [{"offset": unity(center), "radius": 0.05}]}],
        "boneGroups": [{"bones": [1], "stiffiness": stiffness, "dragForce": drag, "hitRadius": 0.01,
            "gravityPower": power, "gravityDir": unity(down), "center": -1, "colliderGroups": [0]}],
    }}});
    [new, old]
}

/// The model sets off along x at 0.3 m/s, and stops after a second.
fn walk(model: Vec<u8>, more: &str) -> Scene {
    let text = format!(
        "duration = 3
        model = [{{ name = 'a', file = 'a.vrm' }}]
        key = [{{ node = 'a', location = [0, 0, 0] }}, {{ node = 'a', time = 1, location = [0.3, 0, 0] }}]
        {more}"
    );
    Scene::from_bytes("scene.toml", text, &with_files(vec![("a.vrm", model)])).unwrap()
}

fn head(frame: u32) -> Vec3 {
    Vec3::X * 0.3 * (frame as f32 / 60.0).min(1.0)
}

#[test]
fn a_bone_moves_as_the_specification_has_it_at_60_frames_a_second() {
    let blown = Vec3::new(0.0, -0.2, 0.1);
    for (stiffness, drag, gravity, length) in [
        (1.0, 0.4, Vec3::ZERO, 0.1),
        (0.5, 0.1, blown, 0.2),
        (4.0, 0.8, blown, 0.05),
        (0.0, 0.3, blown, 0.3),
    ] {
        for extensions in versions(stiffness, drag, gravity, Vec3::Y) {
            let model = avatar(extensions, length);
            let described = Model::from_bytes("a.vrm", model.clone()).unwrap().describe().unwrap();
            let mut crowd = Crowd::new(&Character::new(described).unwrap());
            let (id, end) =
                (crowd.spawn(Affine3A::IDENTITY).unwrap(), crowd.character().node("end").unwrap());
            let (mut scene, rest) = (walk(model, ""), Vec3::NEG_Y * length);
            let (mut now, mut before, mut widest, mut worst) = (rest, rest, 0.0f32, 0.0f32);
            for frame in 1..=180 {
                let next = now
                    + (now - before) * (1.0 - drag)
                    + (Vec3::NEG_Y * stiffness + gravity) / 60.0;
                (before, now) = (now, head(frame) + (next - head(frame)).normalize() * length);
                crowd.set_root(id, Affine3A::from_translation(head(frame))).unwrap();
                crowd.update(1.0 / 60.0).unwrap();
                let found = place(&mut scene, "end", f64::from(frame) / 60.0);
                assert!(found.distance(crowd.world(id, end).unwrap().translation.into()) < 1e-3);
                widest = widest.max(rest.distance(now - head(frame)));
                worst = worst.max(found.distance(now));
            }
            // The stiffest bone trails by only 3 mm, which it reaches within one of VRM's frames.
            assert!(
                worst < (0.1 * widest).max(1.1e-3),
                "{worst} of {widest} m at {stiffness} and {drag}"
            );
        }
    }
}

#[test]
fn bends_add_up_along_a_chain_as_in_the_specification() {
    const BONES: usize = 6;
    for (stiffness, drag, power, bone) in [
        (1.0, 0.4, 0.2, Vec3::NEG_Z * 0.08),
        (0.6, 0.2, 0.1, Vec3::new(0.0, -0.1, -0.05)),
        (2.0, 0.7, 0.0, Vec3::NEG_Y * 0.05),
    ] {
        let nodes = (0..=BONES).map(|index| {
            let mut node = json!({"name": format!("n{index}"), "translation": bone.to_array()});
            if index < BONES {
                node["children"] = json!([index + 1]);
            }
            node
        });
        let joints = (0..=BONES).map(|node| {
            json!({"node": node, "stiffness": stiffness, "dragForce": drag, "gravityPower": power})
        });
        let springs =
            json!({"specVersion": "1.0", "springs": [{"joints": Vec::from_iter(joints)}]});
        let model = json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
            "nodes": Vec::from_iter(nodes), "extensions": {"VRMC_springBone": springs}});
        let mut scene = walk(model.to_string().into_bytes(), "");
        let mut tails: [_; BONES] = std::array::from_fn(|index| [bone * (index + 2) as f32; 2]);
        let (mut widest, mut errors) = (0.0f32, Vec::new());
        for frame in 1..=180 {
            let (mut start, mut turn) = (head(frame) + bone, Quat::IDENTITY);
            for [now, before] in &mut tails {
                let axis = turn * bone.normalize();
                let force = axis * stiffness + Vec3::NEG_Y * power;
                let next = *now + (*now - *before) * (1.0 - drag) + force / 60.0;
                let direction = (next - start).normalize();
                start += direction * bone.length();
                (*before, *now) = (*now, start);
                turn = Quat::from_rotation_arc(axis, direction) * turn;
            }
            widest = widest.max(start.distance(head(frame) + bone * (BONES + 1) as f32));
            let tip = place(&mut scene, &format!("n{BONES}"), f64::from(frame) / 60.0);
            errors.push(tip.distance(start));
        }
        let worst = errors.iter().copied().fold(0.0, f32::max);
        assert!(
            worst < 0.25 * widest && errors[179] < 1e-4,
            "{worst} of {widest} m at {stiffness}"
        );
    }
}

#[test]
fn colliders_are_where_each_version_has_them() {
    let center = Vec3::new(0.0, -0.19, 0.08);
    for (extensions, bones) in versions(0.2, 0.5, Vec3::Z, center).into_iter().zip([1, 2]) {
        let model = avatar(extensions, 0.2);
        let text = "model = [{ file = 'a.vrm' }]";
        let mut scene =
            Scene::from_bytes("s.toml", text, &with_files(vec![("a.vrm", model.clone())])).unwrap();
        assert!((place(&mut scene, "end", 0.5).distance(center) - 0.06).abs() < 1e-4);
        let springs = Model::from_bytes("a.vrm", model).unwrap().springs().clone();
        assert_eq!(springs.springs.len(), bones);
        assert_eq!((springs.colliders[0].ends, springs.colliders[0].radius), ([center; 2], 0.05));
        assert_eq!(
            (springs.springs[0].radius, &springs.springs[0].colliders[..]),
            (0.01, &[0][..])
        );
        // Only the old version swings a last node, as a bone of 7 cm.
        let last = springs.springs.get(1).and_then(|it| it.tail);
        assert!(last.is_none_or(|tail| tail.distance(Vec3::NEG_Y * 0.07) < 1e-6));
    }
}

#[test]
fn a_centre_or_a_table_of_the_scene_stills_it() {
    let [mut centred, mut old] = versions(1.0, 0.4, Vec3::ZERO, Vec3::Y);
    let stilled = walk(avatar(old.clone(), 0.1), "spring = [{ root = 'hair', weight = 0 }]");
    centred["VRMC_springBone"]["springs"][0]["center"] = json!(0);
    old["VRM"]["secondaryAnimation"]["boneGroups"][0]["center"] = json!(0);
    for mut scene in [walk(avatar(centred, 0.1), ""), walk(avatar(old, 0.1), ""), stilled] {
        assert!(place(&mut scene, "end", 0.5).distance(head(30) - Vec3::Y * 0.1) < 1e-5);
    }
}

#[test]
fn a_bake_keeps_the_extension_and_does_not_swing_twice() {
    for extensions in versions(1.0, 0.4, Vec3::ZERO, Vec3::Y) {
        let name = extensions.as_object().unwrap().keys().next().unwrap().clone();
        let model = avatar(extensions, 0.1);
        let mut scene = walk(model.clone(), "");
        let baked = scene.bake().unwrap().to_bytes().unwrap();
        let gltf = Gltf::from_bytes(&baked);
        assert!(gltf.json["extensions"][&name].is_object());
        let text = "model = [{ name = 'again', file = 'b.glb', clip = 'Bake' }]";
        let mut again =
            Scene::from_bytes("s.toml", text, &with_files(vec![("b.glb", baked)])).unwrap();
        let swung = place(&mut scene, "end", 0.5);
        assert!(head(30).x - swung.x > 0.005);
        assert!(baked_place(&gltf, "end", 0.5).distance(swung) < 1e-5);
        assert!(place(&mut again, "end", 0.5).distance(swung) < 1e-5);

        // A model alone is not played, so it keeps its springs.
        let alone = Scene::from_bytes("a.vrm", model, &with_files(Vec::new())).unwrap();
        let converted =
            Model::from_bytes("a.glb", alone.bake().unwrap().to_bytes().unwrap()).unwrap();
        assert!(!converted.springs().springs.is_empty());
    }
}

#[test]
fn damaged_springs_are_left_out_with_a_warning_at_their_place() {
    for (pointer, value) in
        [("springs/0/joints/1/node", json!(9)), ("springs/0/joints/0/stiffness", json!("soft"))]
    {
        let [mut extensions, _] = versions(1.0, 0.4, Vec3::ZERO, Vec3::Y);
        *extensions.pointer_mut(&format!("/VRMC_springBone/{pointer}")).unwrap() = value;
        let model = Model::from_bytes("a.vrm", avatar(extensions, 0.1)).unwrap();
        assert!(model.springs().springs.is_empty());
        assert!(
            model.warnings()[0].to_string().contains("springs[0].joints["),
            "{:?}",
            model.warnings()
        );
    }
}
