//! Bodies that follow their animation and carry others, and bodies that start inside each other.

use jointwise::glam::DVec3;

use crate::contacts::{assert_within, body, floor, path};
use crate::physics::assert_body;
use crate::support::{Folder, assert_refused, inspect};

fn keys(node: &str, keys: &[(f64, &str)]) -> String {
    let key =
        |(time, value): &(f64, &str)| format!("[[key]]\nnode = '{node}'\ntime = {time}\n{value}\n");
    keys.iter().map(key).collect()
}

#[test]
fn a_parcel_rides_on_a_shape_that_grows_and_shrinks() {
    let off_centre = "{ box = [2, 0.5, 2], location = [0, 0.25, 0] }";
    let terrain = "{ height_field = { size = [2, 2], heights = [[0.5, 0.5], [0.5, 0.5]] } }";
    for (shape, fps) in [("{ cylinder = [1, 1] }", 60), (off_centre, 25), (terrain, 144)] {
        let scene = format!("duration = 5\nfps = {fps}\n")
            + &body("jack", shape, [0.0; 3], "kind = 'kinematic'")
            + &body("parcel", "{ box = [0.3, 0.2, 0.3] }", [0.2, 0.6, 0.1], "")
            + &keys(
                "jack",
                &[
                    (1.0, "scale = 1\ninterpolation = 'smooth'"),
                    (3.0, "scale = [1, 4, 1]\ninterpolation = 'smooth'"),
                    (5.0, "scale = [1, 0.5, 1]"),
                ],
            );
        let (baked, _) = Folder::new().bake("jack", &scene);
        for (time, at) in path(&baked, "parcel") {
            let top = 0.5 * baked.worlds(Some(0), time)[baked.node("jack")].y_axis.y;
            let place = DVec3::new(0.2, top + 0.1, 0.1);
            assert!(at.distance(place) < 3e-3, "{at}, not {place}, at {time} s on {shape}");
        }
    }
}

#[test]
fn a_swelling_ball_pushes_at_the_speed_of_its_surface_however_slowly() {
    for speed in [0.02, 2.0] {
        let scene = "gravity = [0, 0, 0]\n".to_owned()
            + &body("balloon", "{ sphere = 1 }", [0.0; 3], "kind = 'kinematic'")
            + &body("pea", "{ sphere = 0.1 }", [1.1 + speed / 4.0, 0.0, 0.0], "")
            + &keys("balloon", &[(0.0, "scale = 1"), (1.0, &format!("scale = {}", 1.0 + speed))]);
        assert_body(&inspect(&scene, 0.9), "pea", "velocity", [speed, 0.0, 0.0], 0.05 * speed);
    }
}

#[test]
fn a_body_that_has_grown_has_the_mass_of_its_size() {
    let scene = body("it", "{ box = [1, 1, 1] }", [0.0; 3], "time = 2")
        + &keys("it", &[(0.0, "scale = 1"), (1.0, "scale = 2")]);
    for time in [1.5, 2.5] {
        assert_within(inspect(&scene, time).mass("it"), 8000.0, 1e-4);
    }
}

#[test]
fn a_parcel_stays_put_on_a_carousel_at_any_frame_rate() {
    let turns = [
        (0.0, "rotation = { axis = [0, 1, 0], angle = 36000 }"),
        (200.0, "rotation = { axis = [0, 1, 0], angle = 24000 }"),
    ];
    let scene = body("carousel", "{ box = [6, 0.2, 6] }", [0.0, -0.1, 0.0], "kind = 'kinematic'")
        + &body("parcel", "{ box = [0.3, 0.2, 0.3] }", [1.0, 0.1, 1.0], "")
        + &keys("carousel", &turns);
    for fps in [1, 13] {
        let (baked, _) =
            Folder::new().bake("carousel", &format!("duration = 62\nfps = {fps}\n{scene}"));
        let [early, late] = [2.0, 62.0].map(|time| {
            let worlds = baked.worlds(Some(0), time);
            (worlds[baked.node("carousel")].inverse() * worlds[baked.node("parcel")]).w_axis
        });
        assert!(early.distance(late) < 5e-3, "from {early} to {late} at {fps} fps");
    }
}

#[test]
fn a_crowd_on_one_spot_is_refused_by_name_unless_it_does_not_collide() {
    let crowd = |keys: &str| {
        "duration = 0.05\n".to_owned()
            + &floor("")
            + "[[model]]\nname = 'p'\nfile = 'puppet.glb'\ncount = 3000\nspacing = 0\nlocation = [1, 2, 3]\n"
            + &format!("[[body]]\nnode = 'p'\nshape = {{ box = [1, 1, 1] }}\n{keys}")
    };
    let words = ["start inside each other", "`p.", "[1.00, 2.00, 3.00]", "scene.toml:17", "limit"];
    assert_refused(&crowd(""), &words);
    let apart = inspect(&crowd("groups = ['p']\ncollides_with = ['default']"), 0.05);
    apart.assert_at("p.2999", [1.0, 2.0 - 4.905 * 0.0025, 3.0]);
}
