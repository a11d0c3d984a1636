//! Contacts and joints in scenes, against closed forms.

use std::f64::consts::TAU;

use jointwise::glam::DVec3;
use jointwise_testkit::Gltf;

use crate::physics::{assert_body, vector};
use crate::support::{Folder, assert_refused, inspect, project};

pub const G: f64 = 9.81;

/// A fixed floor whose top is at y = 0, with more keys for its body.
pub fn floor(keys: &str) -> String {
    body("floor", "{ box = [100, 1, 100] }", [0.0, -0.5, 0.0], &format!("kind = 'fixed'\n{keys}"))
}

pub fn body(name: &str, shape: &str, location: [f64; 3], keys: &str) -> String {
    let node = format!("[[node]]\nname = '{name}'\nshape = {shape}\nlocation = {location:?}");
    format!("{node}\n[[body]]\nnode = '{name}'\n{keys}\n")
}

/// Where `name` is at each key of the bake.
pub fn path(baked: &Gltf, name: &str) -> Vec<(f64, DVec3)> {
    let at = |time| (time, baked.worlds(Some(0), time)[baked.node(name)].w_axis.truncate());
    baked.key_times(0).into_iter().map(at).collect()
}

#[track_caller]
pub fn assert_within(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() <= share, "{found}, not {expected}");
}

/// A slope of `degrees` down towards +x, with a body of that `shape` and half `height` on it.
fn slope(degrees: f64, shape: &str, height: f64, friction: f64) -> String {
    format!(
        "[[node]]\nname = 'tilt'\nrotation = {{ euler = [0, 0, -{degrees}] }}\n{}{}",
        floor(&format!("friction = {friction}")),
        body("it", shape, [0.0, height, 0.0], &format!("friction = {friction}"))
    )
    .replace("\nshape", "\nparent = 'tilt'\nshape")
}

#[test]
fn rolling_resistance_slows_a_ball_by_five_sevenths_of_its_coefficient() {
    let rolling = "velocity = [2, 0, 0]\nangular_velocity = [0, 0, -229.1831]";
    for (key, coefficient) in [("", 0.0), ("rolling_resistance = 0.1", 0.1)] {
        let ball = body("it", "{ sphere = 0.5 }", [0.0, 0.5, 0.0], &format!("{rolling}\n{key}"));
        let tree = inspect(&format!("{}{ball}", floor("")), 1.0);
        let speed = tree.node("it")["body"]["velocity"][0].as_f64().unwrap();
        assert_within(speed, 2.0 - 5.0 / 7.0 * coefficient * G, 0.01);
    }
    let refused = floor("rolling_resistance = -1");
    assert_refused(&refused, &["`rolling_resistance` cannot be negative"]);
}

#[test]
fn a_ball_rolls_down_a_slope_at_five_sevenths() {
    let tree = inspect(&slope(20.0, "{ sphere = 0.1 }", 0.1, 0.8), 2.0);
    let speed = vector(&tree.node("it")["body"]["velocity"]).length();
    assert_within(speed / 2.0, 5.0 / 7.0 * G * 20f64.to_radians().sin(), 0.02);
}

#[test]
fn a_box_slides_as_far_as_the_mean_friction_allows_and_holds_where_it_should() {
    let cube = "{ box = [0.5, 0.2, 0.5] }";
    let scene = floor("friction = 0.2")
        + &body("it", cube, [0.0, 0.1, 0.0], "friction = 0.6\nvelocity = [3, 0, 4]");
    assert_within(inspect(&scene, 3.0).position("it").with_y(0.0).length(), 25.0 / (0.8 * G), 0.03);
    let slip = |degrees| {
        let scene = slope(degrees, cube, 0.1, 0.5);
        inspect(&scene, 3.0).position("it").distance(inspect(&scene, 0.0).position("it"))
    };
    assert!(slip(25.0) < 0.002 && slip(29.0) > 1.0);
}

#[test]
fn a_ball_rebounds_to_e_squared_of_its_height() {
    for e in [0.4, 0.8] {
        let keys = format!("restitution = {e}");
        let scene = format!(
            "duration = 2\n{}{}",
            floor(&keys),
            body("it", "{ sphere = 0.1 }", [0.0, 2.1, 0.0], &keys)
        );
        let heights = path(&Folder::new().bake("bounce", &scene).0, "it");
        let peak =
            heights.iter().filter(|(time, _)| *time > 0.66).map(|(_, at)| at.y).fold(0.0, f64::max);
        assert_within(peak - 0.1, e * e * 2.0, 0.06);
    }
}

#[test]
fn a_hinged_rod_has_its_period() {
    let rod = body(
        "rod",
        "{ box = [0.02, 1, 0.02] }",
        [0.0, -0.5, 0.0],
        "velocity = [0.1, 0, 0]\nangular_velocity = [0, 0, 11.459]",
    );
    let scene = format!(
        "duration = 6\n{rod}[[joint]]\nbodies = ['rod']\nkind = 'hinge'\nanchor = [0, 0, 0]\naxis = [0, 0, 1]"
    );
    let path = path(&Folder::new().bake("pendulum", &scene).0, "rod");
    let rising = path.windows(2).filter(|pair| pair[0].1.x < 0.0 && pair[1].1.x >= 0.0);
    let crossings: Vec<_> =
        rising.map(|pair| pair[0].0 + pair[0].1.x / (pair[0].1.x - pair[1].1.x) / 60.0).collect();
    assert_within((crossings[2] - crossings[0]) / 2.0, TAU * (2.0 / 3.0 / G).sqrt(), 0.01);
}

#[test]
fn a_door_stops_at_its_limit_and_a_motor_holds_its_speed() {
    let door = |keys: &str| {
        let frame = body("frame", "{ box = [0.1, 2, 0.1] }", [0.0; 3], "kind = 'fixed'");
        let door = body("door", "{ box = [1, 2, 0.05] }", [0.5, 0.0, 0.0], "mass = 20");
        format!(
            "{frame}{door}[[joint]]\nbodies = ['door', 'frame']\nkind = 'hinge'\nanchor = [0, 0, 0]\n{keys}"
        )
    };
    assert_body(
        &inspect(&door("speed = 30"), 1.0),
        "door",
        "angular_velocity",
        [0.0, 30.0, 0.0],
        0.1,
    );
    let stopped =
        inspect(&door("speed = 90\ntorque = 20\nmin = -10\nmax = 90"), 4.0).position("door");
    assert!(stopped.distance(DVec3::Z * -0.5) < 0.01, "{stopped}");
}

#[test]
fn a_fixed_joint_carries_a_body_on_a_kinematic_one_which_pushes_others() {
    let cube = "{ box = [1, 1, 1] }";
    let scene = floor("")
        + &body("ram", cube, [0.0, 0.5, 0.0], "kind = 'kinematic'")
        + &body("crate", cube, [2.0, 0.5, 0.0], "")
        + &body("rider", cube, [0.0, 2.0, 0.0], "")
        + "[[joint]]\nbodies = ['rider', 'ram']\nkind = 'fixed'
           [[key]]\nnode = 'ram'\nlocation = [0, 0.5, 0]
           [[key]]\nnode = 'ram'\ntime = 4\nlocation = [4, 0.5, 0]";
    let tree = inspect(&scene, 3.0);
    tree.assert_at("ram", [3.0, 0.5, 0.0]);
    assert!(tree.position("crate").distance(DVec3::new(4.0, 0.5, 0.0)) < 0.02);
    assert!(tree.position("rider").distance(DVec3::new(3.0, 2.0, 0.0)) < 0.02);
}

#[test]
fn a_fast_ball_stays_above_a_thin_floor_and_a_node_without_a_body_stops_nothing() {
    let ball = body("it", "{ sphere = 0.05 }", [0.0, 3.0, 0.0], "velocity = [0, -200, 0]");
    let thin = body("floor", "{ box = [10, 0.02, 10] }", [0.0, -0.01, 0.0], "kind = 'fixed'");
    let (baked, _) =
        Folder::new().bake("bullet", &format!("duration = 0.5\nfps = 250\n{thin}{ball}"));
    assert!(path(&baked, "it").iter().all(|(_, at)| at.y > 0.04));
    let ghost = "[[node]]\nname = 'floor'\nshape = { box = [10, 1, 10] }\n";
    assert!(inspect(&(ball + ghost), 0.5).position("it").y < -90.0);
}

#[test]
fn ten_crates_stand_for_twenty_seconds() {
    let place = |level: i32| [0.0, 0.25 + 0.5 * f64::from(level), 0.0];
    let crates = (0..10).map(|i| body(&format!("c{i}"), "{ box = [0.5, 0.5, 0.5] }", place(i), ""));
    let tree = inspect(&(floor("") + &crates.collect::<String>()), 20.0);
    assert!(tree.position("c9").distance(place(9).into()) < 0.05);
}

#[test]
fn the_examples_do_what_they_say() {
    let at = |name: &str, time| {
        let path = project(&format!("examples/{name}.toml"));
        Folder::new().inspect_file(path.to_str().unwrap(), time)
    };
    let axes = [2.0, 2.3, 8.0].map(|time| at("top", time).world("top").y_axis);
    assert!(axes.iter().all(|axis| axis.y > 0.9) && axes[0].distance(axes[1]) > 0.1, "{axes:?}");
    let baton = at("throw", 4.0).position("baton");
    assert!(baton.z > 2.0 && (0.0..0.05).contains(&baton.y), "{baton}");
    let hips = at("stairs", 7.0).position("Hips");
    assert!(hips.z > 1.2 && (0.0..0.8).contains(&hips.y), "{hips}");
    assert!(
        at("stack", 1.0).position("crate6").y > 2.19 && at("stack", 6.0).position("crate6").y < 0.7
    );
}
