//! `[[spring]]` in scenes and character files.

use jointwise::glam::{Affine3A, Vec3, Vec3A};
use jointwise_scene::Scene;
use jointwise_testkit::Gltf;

use crate::support::{example, open, with_files};

/// Three bones of 0.1 m under `cart`, which goes 1 m in half a second on `stage`.
const BRAID: &str = "
[[node]]
name = 'stage'
[[node]]
name = 'cart'
parent = 'stage'
[[node]]
name = 'a'
parent = 'cart'
[[node]]
name = 'b'
parent = 'a'
location = [0, -0.1, 0]
[[node]]
name = 'c'
parent = 'b'
location = [0, -0.1, 0]
[[node]]
name = 'tip'
parent = 'c'
location = [0, -0.1, 0]
[[key]]
node = 'cart'
location = [0, 0, 0]
[[key]]
node = 'cart'
time = 0.5
location = [1, 0, 0]
[[spring]]
root = 'a'
";

fn braid(before: &str, after: &str) -> Scene {
    open(&format!("duration = 1\n{before}\n{BRAID}{after}")).unwrap()
}

pub fn place(scene: &mut Scene, name: &str, time: f64) -> Vec3 {
    scene.seek(time).unwrap();
    scene.world(name).unwrap().translation.into()
}

/// Of `name`, in the space of `from`.
fn local(scene: &mut Scene, from: &str, name: &str, time: f64) -> Vec3 {
    let place = place(scene, name, time);
    scene.world(from).unwrap().inverse().transform_point3(place)
}

fn times() -> impl Iterator<Item = f64> {
    (0..=30).map(|frame| f64::from(frame) / 30.0)
}

pub fn baked_place(gltf: &Gltf, name: &str, time: f64) -> Vec3 {
    gltf.worlds(Some(0), time)[gltf.node(name)].w_axis.truncate().as_vec3()
}

#[test]
fn a_bone_trails_as_the_closed_form_says_also_between_steps() {
    let mut scene = open(
        "node = [{ name = 'a' }, { name = 'tip', parent = 'a', location = [0, -5, 0] }]
        key = [{ node = 'a', location = [0, 0, 0] }, { node = 'a', time = 9, location = [0, 0, 9] }]
        spring = [{ root = 'a', frequency = 1.5, damping = 0.2 }]",
    )
    .unwrap();
    let rate = 1.5 * std::f64::consts::TAU;
    for time in (0..100).map(|step| f64::from(step) * 0.0173) {
        let wave = rate * 0.96f64.sqrt();
        let trail = (-0.2 * rate * time).exp() * (wave * time).sin() / wave;
        assert!((time - f64::from(place(&mut scene, "tip", time).z) - trail).abs() < 2e-4);
    }
}

#[test]
fn bakes_at_any_frame_rate_have_the_poses_of_a_seek() {
    let mut scene = braid("", "");
    assert!(local(&mut scene, "cart", "tip", 0.1).x < -0.03);
    for fps in [24, 30, 60, 144, 240] {
        let bytes = braid(&format!("fps = {fps}"), "").bake().unwrap().to_bytes().unwrap();
        let gltf = Gltf::from_bytes(&bytes);
        for time in (0..=fps).rev().step_by(5).map(|frame| f64::from(frame) / f64::from(fps)) {
            assert!(
                baked_place(&gltf, "tip", time).distance(place(&mut scene, "tip", time)) < 1e-5
            );
        }
    }
}

#[test]
fn a_step_key_or_an_event_moves_it_with_no_trace_in_the_local_pose() {
    let mut plain = braid("", "");
    for time in [0.1, 0.2037, 0.5, 0.55] {
        let key = |from, to| {
            format!(
                "[[key]]\nnode = 'stage'\n{from}\ninterpolation = 'step'\n[[key]]\nnode = 'stage'\ntime = {time}\n{to}"
            )
        };
        let event = |rest| format!("[[event]]\nnode = 'stage'\ntime = {time}\n{rest}");
        for jump in [
            key("location = [0, 0, 0]", "location = [100, 0, 0]"),
            key("location = [0, 0, 0]", "location = [0, 0, 0.05]"),
            key("rotation = { euler = [0, 0, 0] }", "rotation = { euler = [0, 150, 0] }"),
            key("scale = 1", "scale = 3"),
            event("op = 'set'\nlocation = [0, 0.1, 0.1]"),
            event("op = 'parent'\nparent = 'far'\n[[node]]\nname = 'far'\nlocation = [5, 0, 0]"),
        ] {
            let mut jumped = braid("", &jump);
            for time in times() {
                let [a, b] = [&mut plain, &mut jumped].map(|it| local(it, "cart", "tip", time));
                assert!(a.distance(b) < 2e-4, "{a} and {b} at {time} s, with\n{jump}");
            }
        }
    }
}

#[test]
fn a_scaled_chain_swings_by_the_same_angles_and_is_at_rest_in_frame_0() {
    let mut plain = braid("", "");
    for scale in [8.0, 0.2] {
        let mut scaled = braid("", &format!("[[key]]\nnode = 'stage'\nscale = {scale}"));
        assert!(local(&mut scaled, "cart", "tip", 0.0).distance(Vec3::NEG_Y * 0.3) < 1e-6);
        for time in times() {
            let [a, b] = [&mut plain, &mut scaled].map(|it| local(it, "cart", "tip", time));
            assert!(a.distance(b) < 1e-5);
        }
    }
}

#[test]
fn colliders_shrink_with_the_model_and_gravity_is_the_scenes() {
    for (shape, body) in [
        (", shape = { sphere = 0.1 }", ""),
        (", shapes = [{ capsule = [0.1, 1] }, { sphere = 1, location = [9, 9, 9] }]", ""),
        ("", "body = [{ node = 'ball', kind = 'fixed', shape = { sphere = 0.1 } }]"),
    ] {
        let mut scene = open(&format!(
            "gravity = [0, 0, -5]
            node = [
                {{ name = 'model', scale = 0.2 }},
                {{ name = 'a', parent = 'model' }},
                {{ name = 'tip', parent = 'a', location = [0.25, 0, 0] }},
                {{ name = 'ball', parent = 'model', location = [0.2, 0, -0.15] {shape} }},
            ]
            {body}
            spring = [{{ root = 'a', frequency = 0.5, gravity = 1, radius = 0.02, colliders = ['ball'] }}]"
        ))
        .unwrap();
        let distance = place(&mut scene, "tip", 3.0).distance(place(&mut scene, "ball", 3.0));
        assert!((distance - 0.024).abs() < 1e-5, "{distance}");
    }
}

#[test]
fn a_weight_may_change_in_time_and_an_inner_table_counts_in_any_order() {
    let (mut plain, mut fading) = (braid("", ""), braid("", "weight = [[0.1, 1], [0.2, 0]]"));
    assert_eq!(place(&mut fading, "tip", 0.1), place(&mut plain, "tip", 0.1));
    assert!(local(&mut fading, "cart", "tip", 0.2).distance(Vec3::NEG_Y * 0.3) < 1e-6);
    let mut stiff = braid("[[spring]]\nroot = 'b'\nweight = 0", "");
    assert!(local(&mut stiff, "a", "tip", 0.1).distance(Vec3::NEG_Y * 0.3) < 1e-6);
    assert_eq!(place(&mut stiff, "b", 0.1), place(&mut plain, "b", 0.1));
}

const TAIL: &str = "
    { name = 'tail', parent = 'Hips', location = [0, 0, -0.15] },
    { name = 'tuft', parent = 'tail', location = [0, 0, -0.4] },";

#[test]
fn springs_follow_a_ragdoll_a_body_and_ik_and_any_order_of_seeks_gives_the_same_bits() {
    let text = format!(
        "duration = 1
        model = [{{ name = 'a', file = 'figure.glb', clip = 'Walk' }}]
        node = [{TAIL}
            {{ name = 'floor', shape = {{ box = [9, 1, 9] }}, location = [0, -0.5, 0] }},
            {{ name = 'ball', shape = {{ sphere = 0.1 }}, location = [2, 9, 0] }},
            {{ name = 'string', parent = 'ball' }},
            {{ name = 'knot', parent = 'string', location = [1, 0, 0] }},
        ]
        body = [{{ node = 'floor', kind = 'fixed' }}, {{ node = 'ball' }}]
        ragdoll = [{{ model = 'a', time = 0.31 }}]
        event = [{{ op = 'impulse', node = 'Hips', impulse = [90, 0, 0], time = 0.4 }}]
        ik = [{{ solver = 'aim', tip = 'Head', target = 'ball' }}]
        spring = [{{ root = 'tail', frequency = 0, gravity = 1 }}, {{ root = 'string', damping = 1 }}]"
    );
    let mut scene = open(&text).unwrap();
    let gltf = Gltf::from_bytes(&scene.bake().unwrap().to_bytes().unwrap());
    for time in [0.5, 0.303, 0.4, 0.9, 0.9013, -1.0, 1.0] {
        let mut fresh = open(&text).unwrap();
        [&mut scene, &mut fresh].into_iter().for_each(|it| it.seek(time).unwrap());
        assert!(scene.worlds().unwrap() == fresh.worlds().unwrap(), "at {time} s");
    }
    assert!(baked_place(&gltf, "tuft", 0.9).distance(place(&mut scene, "tuft", 0.9)) < 1e-4);
    // The string is pulled along by a ball in free fall.
    let lift = 9.81 / (2.0 * std::f32::consts::TAU).powi(2);
    assert!(
        local(&mut scene, "ball", "knot", 1.0).distance(Vec3::new(1.0, lift, 0.0).normalize())
            < 1e-3
    );
    // However the figure has come to lie, its tail hangs.
    let hanging = place(&mut scene, "tuft", 7.0) - place(&mut scene, "tail", 7.0);
    assert!(hanging.distance(Vec3::NEG_Y * 0.4) < 0.01, "{hanging}");
}

#[test]
fn each_copy_swings_and_one_may_have_a_table_and_a_collider_of_its_own() {
    let mut scene = open(&format!(
        "model = [{{ name = 'a', file = 'figure.glb', count = 3, spacing = 2 }}]
        node = [{TAIL} {{ name = 'rail', shape = {{ sphere = 0.1 }}, location = [0, 0.8, -0.5] }}]
        spring = [
            {{ root = 'a.2/tail', gravity = -1, frequency = 0 }},
            {{ root = 'tail', gravity = 1, frequency = 0, colliders = ['rail'] }},
        ]"
    ))
    .unwrap();
    let rail = place(&mut scene, "rail", 6.0);
    assert!((place(&mut scene, "a.0/tuft", 6.0).distance(rail) - 0.1).abs() < 1e-4);
    for (copy, way) in [(1, -0.4), (2, 0.4)] {
        let [tail, tuft] =
            ["tail", "tuft"].map(|it| place(&mut scene, &format!("a.{copy}/{it}"), 6.0));
        assert!((tuft - tail).distance(Vec3::Y * way) < 1e-4, "copy {copy}");
    }
}

#[test]
fn a_chain_goes_on_when_an_event_lengthens_it_or_cuts_it() {
    let mut plain = braid("", "");
    for event in [
        "node = 'c'\nop = 'unparent'",
        "node = 'bead'\nop = 'parent'\nparent = 'tip'\n[[node]]\nname = 'bead'\nlocation = [0, -1, 0]",
    ] {
        let mut edited = braid("", &format!("[[event]]\ntime = 0.1\n{event}"));
        // Its load has changed, so it parts from the other, but with no jump.
        for (time, within) in [(0.1, 1e-6), (0.104, 1e-3)] {
            let [a, b] = [&mut plain, &mut edited].map(|it| local(it, "cart", "b", time));
            assert!(a.x < -0.02 && a.distance(b) < within, "{a} and {b} at {time} s");
        }
        assert!(local(&mut edited, "cart", "b", 2.0).distance(Vec3::NEG_Y * 0.1) < 1e-4);
    }
}

#[test]
fn a_character_swings_in_a_scene_as_it_does_in_a_crowd() {
    let text = format!(
        "model = 'figure.glb'
        parameters = {{ loose = 0.7 }}
        state = [{{ name = 'walk', clip = 'Walk' }}]
        node = [{TAIL} {{ name = 'seat', parent = 'Hips', location = [0, -0.3, -0.3], shape = {{ sphere = 0.2 }} }}]
        spring = [{{ root = 'tail', gravity = 3, colliders = ['seat'], weight = 'loose' }}]
        lod = [{{ springs = false }}]"
    );
    let figure = std::fs::read(example("models/figure.glb")).unwrap();
    let resolver = move |_: &str| Ok(figure.clone());
    let options = jointwise_assets::OpenOptions::new().resolver(resolver.clone());
    let file =
        jointwise_scene::CharacterFile::from_bytes_with("a.character.toml", &*text, &options)
            .unwrap();
    assert!(!file.description().lods[0].springs);
    let mut crowd = jointwise::Crowd::new(file.character());
    let (id, tuft) =
        (crowd.spawn(Affine3A::IDENTITY).unwrap(), file.character().node("tuft").unwrap());

    let files =
        vec![("figure.glb", resolver("").unwrap()), ("a.character.toml", text.into_bytes())];
    let text = "model = [{ file = 'a.character.toml' }]";
    let mut scene = Scene::from_bytes("scene.toml", text, &with_files(files)).unwrap();
    for step in 0..120 {
        crowd.update(if step == 0 { 0.0 } else { 1.0 / 120.0 }).unwrap();
        let found = Vec3A::from(place(&mut scene, "tuft", f64::from(step) / 120.0));
        assert!(found.distance(crowd.world(id, tuft).unwrap().translation) < 1e-3, "step {step}");
    }
    assert!(local(&mut scene, "Hips", "tuft", 1.0).y < -0.03);
}

#[test]
fn a_fault_is_told_at_its_line() {
    for (keys, words) in [
        ("frequency = -1", "`frequency` cannot be negative"),
        ("stiffness = 1", "unknown key `stiffness`"),
        ("colliders = ['cart']", "the collider `cart` has no shape"),
        ("colliders = ['crat']", "no node called `crat`"),
        (
            "colliders = ['box']\n[[node]]\nname = 'box'\nshape = { box = [1, 1, 1] }",
            "neither a sphere nor",
        ),
        ("weight = 2", "`weight` must be from 0 to 1"),
        ("weight = [[1, 0], [0, 1]]", "in rising time"),
    ] {
        let error = open(&format!("{BRAID}{keys}")).unwrap_err().to_string();
        let line = format!("scene.toml:{}", BRAID.lines().count() + 1);
        assert!(error.contains(words) && error.contains(&line), "{error}");
    }
    let lone = open("node = [{ name = 'a' }]\nspring = [{ root = 'a' }]").unwrap();
    assert!(lone.warnings()[0].to_string().contains("nothing swings under `a`"));
    assert!(braid("", "").seek(1e7).unwrap_err().to_string().contains("limit"));
}
