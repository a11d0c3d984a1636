//! Free bodies in scenes: flight, release, impulses, parents, and the fixed step.

use jointwise::glam::{DMat3, DMat4, DQuat, DVec3};
use jointwise_testkit::conformance;
use serde_json::Value;

use crate::support::{Folder, Tree, assert_refused, difference, inspect, project};

pub fn vector(list: &Value) -> DVec3 {
    DVec3::from_array(serde_json::from_value(list.clone()).unwrap())
}

pub fn tensor(rows: &Value) -> DMat3 {
    DMat3::from_cols_array_2d(&serde_json::from_value(rows.clone()).unwrap()).transpose()
}

#[track_caller]
pub fn assert_body(tree: &Tree, name: &str, key: &str, expected: [f64; 3], tolerance: f64) {
    let found = vector(&tree.node(name)["body"][key]);
    assert!(found.distance(expected.into()) <= tolerance, "{key} is {found}, not {expected:?}");
}

/// A 1 × 2 × 3 box called `box`, with more keys for its node and for its body.
fn brick(node: &str, body: &str) -> String {
    format!(
        "[[node]]\nname = 'box'\nshape = {{ box = [1, 2, 3] }}\n{node}\n[[body]]\nnode = 'box'\n{body}\n"
    )
}

const WEIGHTLESS: &str = "gravity = [0, 0, 0]\n";

#[test]
fn a_thrown_body_follows_its_parabola_at_any_time() {
    let scene = brick("location = [0, 10, 0]", "mass = 12\nvelocity = [1, 2, 0]");
    for time in [0.0, 0.5, 1.2345, 7.0] {
        let tree = inspect(&scene, time);
        let expected = DVec3::new(time, 10.0 + 2.0 * time - 4.905 * time * time, 0.0);
        assert!(tree.position("box").distance(expected) < 2e-5 * expected.length());
        assert_body(&tree, "box", "velocity", [1.0, 2.0 - 9.81 * time, 0.0], 1e-3);
    }
    let body = inspect(&scene, 0.0).node("box")["body"].clone();
    assert_eq!((body["mass"].as_f64(), body["energy"].as_f64()), (Some(12.0), Some(30.0)));
    let moments = DMat3::from_diagonal(DVec3::new(13.0, 10.0, 5.0));
    assert!(tensor(&body["inertia"]).abs_diff_eq(moments, 1e-5));
}

#[test]
fn density_takes_the_world_scale_and_a_given_mass_does_not() {
    let body = |keys| inspect(&brick("scale = [2, 1, -1]", keys), 0.0).node("box")["body"].clone();
    assert_eq!(body("")["mass"], 12_000.0);
    assert_eq!(body("density = 10")["mass"], 120.0);
    let moments = DMat3::from_diagonal(DVec3::new(13.0, 13.0, 8.0));
    assert!(tensor(&body("mass = 12")["inertia"]).abs_diff_eq(moments, 1e-5));
    assert!(tensor(&body("inertia = [13, 13, 8]")["inertia"]).abs_diff_eq(moments, 1e-5));
}

#[test]
fn the_tumbling_cases_pass_as_scenes() {
    let set = conformance("tumbling");
    let cases = set["cases"].as_array().unwrap();
    let table = |case: &Value| {
        let Value::String(name) = &case["name"] else { panic!("a case has a name") };
        let (rotation, inertia) = (&case["rotation"], &case["inertia"]);
        let spin = vector(&case["angular_velocity"]).map(f64::to_degrees).to_array();
        format!(
            "[[node]]\nname = '{name}'\nrotation = {{ quaternion = {rotation} }}
            [[body]]\nnode = '{name}'\nmass = 1\ninertia = {inertia}\nangular_velocity = {spin:?}\n"
        )
    };
    let scene = WEIGHTLESS.to_owned() + &cases.iter().map(table).collect::<String>();
    for (sample, time) in [1.0, 2.0, 5.0, 10.0].into_iter().enumerate() {
        let tree = inspect(&scene, time);
        for case in cases {
            let name = case["name"].as_str().unwrap();
            let truth = serde_json::from_value(case["samples"][sample]["rotation"].clone());
            let error =
                DQuat::from_mat4(&tree.world(name)) * DQuat::from_array(truth.unwrap()).conjugate();
            let degrees = 2.0 * error.xyz().length().atan2(error.w.abs()).to_degrees();
            assert!(degrees <= case["tolerance_degrees"].as_f64().unwrap(), "{name}: {degrees}°");
        }
    }
}

#[test]
fn any_frame_rate_bakes_the_same_motion() {
    let (folder, scene) =
        (Folder::new(), std::fs::read_to_string(project("examples/stack.toml")).unwrap());
    let scene = scene.replace("duration = 6", "duration = 3").replace("time = 1", "time = 0.1234");
    let bake = |fps| folder.bake(&format!("stack-{fps}"), &format!("fps = {fps}\n{scene}")).0;
    let [first, second, odd] = [24, 60, 25].map(bake);
    assert!(first.worlds(Some(0), 3.0)[first.node("crate6")].w_axis.y < 1.5, "it has toppled");
    for time in [1.0, 2.0, 3.0] {
        for other in [&second, &odd] {
            let mut pairs =
                first.worlds(Some(0), time).into_iter().zip(other.worlds(Some(0), time));
            assert!(pairs.all(|(a, b)| difference(a, b) < 1e-6));
        }
    }
    folder.inspect(&scene, 1.52).assert_baked(&odd, 1.52, 1e-4);
}

const SWING: &str = "gravity = [0, 0, 0]
    [[node]]\nname = 'arm'
    [[key]]\nnode = 'arm'\nrotation = { euler = [0, 0, 0] }
    [[key]]\nnode = 'arm'\ntime = 1\nrotation = { euler = [0, 0, 360] }\n";

#[test]
fn a_node_that_is_let_go_keeps_the_velocity_of_its_animation() {
    // The last is the very end of the swing.
    for time in [0.25, 0.4321, 1.0] {
        let scene = SWING.to_owned()
            + &brick("parent = 'arm'\nlocation = [2, 0, 0]", &format!("time = {time}"));
        let turn = DQuat::from_rotation_z(time * std::f64::consts::TAU);
        let velocity = turn * DVec3::Y * 2.0 * std::f64::consts::TAU;
        let tree = inspect(&scene, time + 0.5);
        assert_body(&tree, "box", "velocity", velocity.into(), 5e-3);
        assert_body(&tree, "box", "angular_velocity", [0.0, 0.0, 360.0], 0.05);
        assert!(tree.position("box").distance(turn * DVec3::X * 2.0 + velocity / 2.0) < 3e-3);
    }
}

#[test]
fn a_given_velocity_replaces_only_its_own_kind() {
    let body = "time = 0.25\nvelocity = [0, 0, 1]";
    let tree =
        inspect(&(SWING.to_owned() + &brick("parent = 'arm'\nlocation = [2, 0, 0]", body)), 1.25);
    tree.assert_at("box", [0.0, 2.0, 1.0]);
    assert_body(&tree, "box", "angular_velocity", [0.0, 0.0, 360.0], 0.05);
}

#[test]
fn a_jump_at_the_release_is_not_a_velocity() {
    let keys = "[[key]]\nnode = 'box'\nlocation = [0, 0, 0]\ninterpolation = 'step'
        [[key]]\nnode = 'box'\ntime = 0.5\nlocation = [5, 0, 0]\n";
    for time in [0.5, 0.501, 0.503, 0.505] {
        let scene = WEIGHTLESS.to_owned() + &brick("", &format!("time = {time}")) + keys;
        inspect(&scene, 2.0).assert_at("box", [5.0, 0.0, 0.0]);
    }
}

#[test]
fn a_fixed_body_holds_its_node_and_warns_of_its_keys() {
    let keys = "[[key]]\nnode = 'box'\nlocation = [0, 0, 0]\n[[key]]\nnode = 'box'\ntime = 1\nlocation = [5, 0, 0]";
    let folder = Folder::new();
    folder.inspect(&(brick("", "kind = 'fixed'") + keys), 1.0).assert_at("box", [0.0; 3]);
    let warning = String::from_utf8(folder.run(&["inspect", "scene.toml"]).stderr).unwrap();
    assert!(warning.contains("its keys do not move it"), "{warning}");
}

#[test]
fn a_body_stays_rigid_under_a_parent_that_moves_stretches_and_mirrors() {
    let parent = "[[node]]\nname = 'parent'\nscale = [-2, 1, 1]
        [[key]]\nnode = 'parent'\nscale = [-2, 1, 1]\nlocation = [0, 0, 0]\nrotation = { euler = [0, 0, 0] }
        [[key]]\nnode = 'parent'\ntime = 1\nscale = [-1, 3, 0.5]\nlocation = [4, 4, 0]
        rotation = { euler = [50, 60, 0] }\n";
    let body = brick("parent = 'parent'", "angular_velocity = [0, 0, 45]");
    let child = "[[node]]\nname = 'child'\nparent = 'box'\nlocation = [1, 0, 0]\n";
    let (folder, scene) = (Folder::new(), format!("duration = 1\n{parent}{body}{child}"));
    let (baked, _) = folder.bake("sheared-body", &scene);
    for time in [0.5, 1.0] {
        let (tree, turn) =
            (folder.inspect(&scene, time), DQuat::from_rotation_z(time * 45f64.to_radians()));
        let fall = DVec3::Y * -4.905 * time * time;
        let expected =
            DMat4::from_scale_rotation_translation(DVec3::new(-2.0, 1.0, 1.0), turn, fall);
        assert!(difference(tree.world("box"), expected) < 1e-5);
        tree.assert_at("child", expected.transform_point3(DVec3::X).into());
        tree.assert_baked(&baked, time, 1e-4);
    }
}

#[test]
fn an_impulse_off_the_centre_gives_both_momenta_at_its_own_time() {
    for time in [0.0, 0.3001] {
        let event = format!(
            "[[event]]\ntime = {time}\nop = 'impulse'\nnode = 'box'\nimpulse = [0, 0, 6]\npoint = [0, 1, 0]"
        );
        let scene = WEIGHTLESS.to_owned() + &brick("", "mass = 12") + &event;
        assert_body(&inspect(&scene, time), "box", "angular_momentum", [6.0, 0.0, 0.0], 1e-5);
        inspect(&scene, 2.0).assert_at("box", [0.0, 0.0, 0.5 * (2.0 - time)]);
    }
}

#[test]
fn an_event_moves_a_body_but_its_parent_does_not() {
    let set = |node| {
        format!(
            "[[node]]\nname = 'p'\n[[event]]\ntime = 1\nop = 'set'\nnode = '{node}'\nlocation = [0, 5, 0]"
        )
    };
    let scene = WEIGHTLESS.to_owned() + &brick("parent = 'p'", "velocity = [1, 0, 0]");
    inspect(&(scene.clone() + &set("box")), 3.0).assert_at("box", [2.0, 5.0, 0.0]);
    inspect(&(scene.clone() + &set("p")), 1.0).assert_at("box", [1.0, 0.0, 0.0]);
    inspect(&(scene + &set("p")), 3.0).assert_at("box", [3.0, 0.0, 0.0]);
}

#[test]
fn a_prop_that_grows_from_nothing_is_weighed_as_it_is_let_go() {
    let keys = "[[key]]\nnode = 'box'\nscale = 0\n[[key]]\nnode = 'box'\ntime = 1\nscale = 2";
    let tree = inspect(&(brick("", "time = 0.5") + keys), 1.5);
    assert!((tree.node("box")["body"]["mass"].as_f64().unwrap() - 6000.0).abs() < 0.1);
    tree.assert_at("box", [0.0, -4.905, 0.0]);
}

#[test]
fn every_copy_in_a_crowd_has_its_body() {
    let scene = "[[model]]\nname = 'm'\nfile = 'puppet.glb'\ncount = 5\nclip = 'Walk'
        [[body]]\nnode = 'hand'\nmass = 1\ntime = 0.5";
    let (before, after) = (inspect(scene, 0.5), inspect(scene, 1.5));
    for name in (0..5).map(|copy| format!("m.{copy}/hand")) {
        let moved = after.position(&name) - before.position(&name);
        assert!(moved.distance(DVec3::new(0.0, -4.905, 1.0)) < 1e-3, "{moved}");
    }
}

#[test]
fn the_report_has_each_bodys_drift_and_a_dynamic_scene_lasts_five_seconds() {
    let spin = "angular_velocity = [100, 400, 50]";
    let report =
        |body: &str| Folder::new().bake("drift", &(WEIGHTLESS.to_owned() + &brick("", body))).1;
    let (free, damped) = (report(spin), report(&format!("{spin}\nangular_damping = 0.1")));
    assert_eq!((&free["frames"], &free["bodies"][0]["node"]), (&301.into(), &"box".into()));
    assert!(free["bodies"][0]["drift"].as_f64().unwrap() < 1e-4);
    assert!((damped["bodies"][0]["drift"].as_f64().unwrap() - (1.0 - (-1f64).exp())).abs() < 1e-3);
}

#[test]
fn the_handle_flips_and_only_the_full_bracket_wobbles() {
    let path = project("examples/tumble.toml");
    let (baked, _) = Folder::new().bake_file("tumble", &[path.to_str().unwrap()]);
    let worlds: Vec<_> =
        (0..100).map(|tenth| baked.worlds(Some(0), f64::from(tenth) / 10.0)).collect();
    let lowest = |name| worlds.iter().map(|at| at[baked.node(name)].y_axis.y).fold(1.0, f64::min);
    assert!(lowest("handle") < -0.99 && lowest("full") < 0.8 && lowest("diagonal") > 0.9999);
}

#[test]
fn bad_bodies_are_refused_at_their_place() {
    for (keys, words) in [
        ("mass = 0", &["`mass` must be above 0", "scene.toml:7"][..]),
        ("density = -1", &["`density` must be above 0"]),
        ("mass = 1\ndensity = 1", &["not both"]),
        ("inertia = [1, 2, -3]", &["not positive definite", "scene.toml:7"]),
        ("inertia = [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]", &["not symmetric: xy is 0.5"]),
        ("inertia = [1, 2]", &["three moments"]),
        ("inertia = 'diagonl'", &["did you mean `diagonal`"]),
        ("restitution = 2", &["from 0 to 1"]),
        ("velocity = [1e30, 0, 0]", &["past the limit"]),
        ("[[body]]\nnode = 'box'", &["has a body already"]),
        ("[[joint]]\nbodies = ['box', 'box']", &["two different bodies"]),
        ("[[joint]]\nbodies = []", &["one body or two"]),
        ("[[joint]]\nbodies = ['box']\nmax = 5", &["a ball joint takes no `max`"]),
        ("[[joint]]\nbodies = ['box']\nkind = 'hinge'\nmin = 9\nmax = 5", &["backwards"]),
        ("[[node]]\nname = 'n'\n[[joint]]\nbodies = ['box', 'n']", &["`n` is not one"]),
    ] {
        assert_refused(&brick("", keys), words);
    }
    assert_refused(&brick("scale = [1, 0, 1]", ""), &["`box` is scaled to zero"]);
    assert_refused(&format!("fps = 1e-6\nduration = 1e9\n{}", brick("", "")), &["body-steps"]);
}

#[test]
fn a_body_on_a_model_or_a_joint_takes_a_shape_of_its_own() {
    let folder = Folder::new();
    folder.write("box.toml", "node = [{ name = 'plank', shape = { box = [1, 0.2, 2] } }]");
    folder.json(&["bake", "box.toml", "-o", "box.glb"]);
    let scene = |shape: &str| {
        format!(
            "model = [{{ name = 'crate', file = 'box.glb', location = [0, 2, 0], scale = 0.5 }},
                      {{ file = 'puppet.glb' }}]
            body = [{{ node = 'crate', density = 500{shape} }},
                    {{ node = 'arm', kind = 'kinematic', shape = {{ box = [4, 0.4, 4] }} }}]"
        )
    };
    let shaped = scene(", shape = { mesh = 'box.glb' }");
    let tree = folder.inspect(&shaped, 2.0);
    assert!((tree.node("crate")["body"]["mass"].as_f64().unwrap() - 25.0).abs() < 1e-3);
    assert!(tree.position("crate").distance(DVec3::Y * 1.25) < 5e-3);
    assert_eq!(folder.bake("own-shape", &shaped).0.list("meshes").len(), 1, "it is not drawn");
    assert!(folder.inspect(&scene(", shapes = []"), 2.0).position("crate").y < -17.0);
}

#[test]
fn a_stepped_key_puts_a_body_elsewhere_without_a_blow() {
    for time in [0.5, 0.4321] {
        let scene = format!(
            "gravity = [0, 0, 0]
            node = [{{ name = 'bat', shape = {{ sphere = 0.5 }} }},
                    {{ name = 'ball', location = [5, 0, 0], shape = {{ sphere = 0.5 }} }}]
            key = [{{ node = 'bat', location = [0, 0, 0], interpolation = 'step' }},
                   {{ node = 'bat', time = {time}, location = [4.0001, 0, 0] }}]
            body = [{{ node = 'ball' }}, {{ node = 'bat', time = {} }}]",
            time + 0.003
        );
        let tree = inspect(&scene, 1.0);
        for (name, x) in [("bat", 4.0), ("ball", 5.0)] {
            assert!(tree.position(name).distance(DVec3::X * x) < 0.01, "{name} after {time} s");
        }
    }
}

#[test]
fn a_point_and_an_anchor_go_with_each_copy_under_a_turned_and_scaled_parent() {
    let scene = "gravity = [0, 0, 0]
        model = [{ name = 'p', file = 'puppet.glb', count = 4, spacing = 5, parent = 'stage' }]
        node = [{ name = 'stage', scale = [-2, 2, 2], rotation = { euler = [0, 90, 0] } },
                { name = 'door', parent = 'hips', shape = { box = [0.5, 1, 0.1] } }]
        body = [{ node = 'door', mass = 3 }]
        joint = [{ bodies = ['door'], kind = 'hinge', anchor = [0, 0, 0.5] }]
        event = [{ time = 0.1, op = 'impulse', node = 'door', impulse = [1, 0, 0], point = [0, 0, -0.5] }]";
    let tree = inspect(scene, 1.0);
    let swung =
        |copy| tree.position(&format!("p.{copy}/door")) - tree.position(&format!("p.{copy}"));
    assert!(swung(0).length() > 0.3);
    assert!((1..4).all(|copy| swung(copy).distance(swung(0)) < 1e-3));
}
