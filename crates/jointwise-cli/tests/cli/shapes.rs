//! What a body collides and is weighed as: compounds, height fields, concave meshes and models.

use std::collections::HashSet;
use std::fmt::Write;

use jointwise::glam::{DMat3, DVec3, IVec3};

use crate::contacts::{G, assert_within, body, floor};
use crate::physics::{assert_body, tensor, vector};
use crate::support::{Folder, assert_refused, inspect, project};

/// An OBJ of an open-topped bin of 500 × 400 × 500 mm, which stands on the origin. Its walls and
/// bottom are 100 mm thick, so it is 73 litres of solid. The first `missing` faces are left out.
fn bin(missing: usize) -> String {
    let all = (0..100).map(|at| IVec3::new(at % 5, at / 25, at / 5 % 5));
    let cells: Vec<_> = all.filter(|at| at.y == 0 || at.x % 4 == 0 || at.z % 4 == 0).collect();
    let solid: HashSet<_> = cells.iter().copied().collect();
    let sides = cells.iter().flat_map(|&cell| (0..6).map(move |side| (cell, side / 2, side % 2)));
    let outer = sides.filter(|&(cell, axis, up)| {
        !solid.contains(&(cell + IVec3::AXES[axis] * (2 * up as i32 - 1)))
    });
    let mut text = String::new();
    for (cell, axis, up) in outer.skip(missing) {
        let [u, v] = [1 + up, 2 - up].map(|next| IVec3::AXES[(axis + next) % 3]);
        for corner in [IVec3::ZERO, v, u + v, u] {
            let at = (cell + IVec3::AXES[axis] * up as i32 + corner).as_dvec3() / 10.0;
            writeln!(text, "v {} {} {}", at.x - 0.25, at.y, at.z - 0.25).unwrap();
        }
        text.push_str("f -4 -3 -2 -1\n");
    }
    text
}

fn with_bins() -> Folder {
    let folder = Folder::new();
    folder.write("bin.obj", bin(0));
    folder.write("leaky.obj", bin(2));
    folder
}

fn marble(location: [f64; 3]) -> String {
    body("marble", "{ sphere = 0.04 }", location, "")
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found}, not {expected}");
}

#[test]
fn several_shapes_weigh_by_the_parallel_axis_theorem_and_take_the_scale() {
    let shapes = "shapes = [{ box = [1, 1, 1], location = [-1, 0, 0] },
        { box = [1, 3, 1], location = [3, 0, 0], rotation = { euler = [0, 0, 90] } }]";
    for (node, body) in [(shapes, ""), ("", shapes)] {
        let scene = format!(
            "[[node]]\nname = 'it'\nscale = 2\n{node}\n[[body]]\nnode = 'it'\ndensity = 1\n{body}"
        );
        let tree = inspect(&scene, 0.0);
        assert_within(tree.mass("it"), 32.0, 1e-5);
        assert_body(&tree, "it", "center", [4.0, 0.0, 0.0], 1e-5);
        let across = 32.0 * (2.0 / 12.0 + 9.0 + 3.0 * (10.0 / 12.0 + 1.0));
        let moments = DMat3::from_diagonal(DVec3::new(32.0 * 8.0 / 12.0, across, across));
        assert!(tensor(&tree.node("it")["body"]["inertia"]).abs_diff_eq(moments, 1e-2));
        let drawn = Folder::new().bake("compound", &format!("duration = 0.1\n{scene}")).0;
        assert_eq!(drawn.list("meshes").len(), usize::from(body.is_empty()));
    }
}

#[test]
fn a_bench_stands_on_its_legs_and_a_marble_rolls_between_them() {
    let bench = "[[node]]\nname = 'bench'\nlocation = [0, 0.1, 0]\n[[body]]\nnode = 'bench'
        shapes = [{ box = [1, 0.1, 0.4], location = [0, 0.45, 0] },
                  { box = [0.1, 0.4, 0.4], location = [-0.4, 0.2, 0] },
                  { box = [0.1, 0.4, 0.4], location = [0.4, 0.2, 0] }]\n";
    let rolling = "velocity = [0, 0, 1]\nangular_velocity = [572.958, 0, 0]";
    let ball = body("ball", "{ sphere = 0.1 }", [0.0, 0.1, -1.0], rolling);
    let tree = inspect(&(floor("") + bench + &ball + &marble([0.1, 1.0, 0.0])), 2.0);
    assert!(tree.position("bench").length() < 2e-3);
    assert_near(tree.position("ball").z, 1.0, 0.01);
    assert_near(tree.position("marble").y, 0.54, 3e-3);
}

#[test]
fn a_mesh_among_the_shapes_is_moved_and_drawn_with_them() {
    let scene = "duration = 0.1\nbody = [{ node = 'it', density = 1000 }]
        node = [{ name = 'it', shapes = [{ mesh = 'bin.obj', location = [1, 0, 0] },
                                         { mesh = 'bin.obj', location = [3, 0, 0] }] }]";
    let folder = with_bins();
    assert_within(folder.inspect(scene, 0.0).mass("it"), 146.0, 1e-4);
    folder.write("scene.toml", scene);
    folder.json(&["bake", "scene.toml", "-o", "both.glb"]);
    assert_near(vector(&folder.json(&["mass", "both.glb"])["center"]).x, 2.0, 1e-4);
}

#[test]
fn a_ball_rolls_down_a_height_field_along_its_rows_or_its_columns() {
    let along_x = "[[2, 1, 0, -1, -2], [2, 1, 0, -1, -2]], size = [16, 6]";
    let along_z = "[[2, 2, 2], [0, 0, 0], [-2, -2, -2]], size = [6, 16]";
    for (heights, downhill) in [(along_x, DVec3::X), (along_z, DVec3::Z)] {
        let field = format!("{{ height_field = {{ heights = {heights} }} }}");
        let slope = (4.0 * downhill - DVec3::Y).normalize();
        let start = -1.0 * slope + 0.2 * (downhill + 4.0 * DVec3::Y).normalize();
        let scene = body("hill", &field, [0.0; 3], "kind = 'fixed'")
            + &body("ball", "{ sphere = 0.2 }", start.into(), "");
        let speed = 2.0 * 5.0 / 7.0 * G * -slope.y;
        assert_body(&inspect(&scene, 2.0), "ball", "velocity", (slope * speed).into(), 0.03);
    }
}

#[test]
fn a_marble_lies_in_a_dynamic_bin_unless_its_hull_is_asked_for() {
    let folder = with_bins();
    for (keys, scale, height) in [("", 1.0, 0.1), ("", 2.0, 0.2), ("hull = true", 1.0, 0.4)] {
        let bin = body("bin", &format!("{{ mesh = 'bin.obj' }}\nscale = {scale}"), [0.0; 3], keys);
        let tree = folder.inspect(&(floor("") + &bin + &marble([0.03, 1.0, -0.05])), 2.0);
        assert_near(tree.position("marble").y, height + 0.04, 5e-3);
        assert!(tree.position("bin").length() < 3e-3);
    }
}

#[test]
fn an_open_mesh_still_moves_as_its_hull_or_with_a_stated_mass() {
    let folder = with_bins();
    for keys in ["hull = true", "mass = 5\ninertia = [0.2, 0.2, 0.2]\ncenter = [0, 0.1, 0]"] {
        let bin = body("bin", "{ mesh = 'leaky.obj' }", [0.0, 0.3, 0.0], keys);
        assert_near(folder.inspect(&(floor("") + &bin), 2.0).position("bin").y, 0.0, 0.01);
    }
}

#[test]
fn a_body_on_a_model_is_its_meshes_whatever_its_kind() {
    let folder = with_bins();
    for kind in ["dynamic", "fixed", "kinematic"] {
        let scene = floor("")
            + &marble([2.05, 1.5, 2.0])
            + "[[model]]\nfile = 'bin.obj'\ncount = 4\nspacing = 2\nscale = [2, 1.5, -1]\n"
            + &format!("[[body]]\nnode = 'bin'\nkind = '{kind}'\ndensity = 500");
        assert_eq!(folder.warnings(&scene), "");
        let tree = folder.inspect(&scene, 2.0);
        assert_near(tree.position("marble").y, 0.15 + 0.04, 5e-3);
        assert!(tree.position("bin.3").distance(DVec3::new(2.0, 0.0, 2.0)) < 3e-3);
        if kind == "dynamic" {
            assert_within(tree.mass("bin.2"), 0.073 * 3.0 * 500.0, 1e-4);
        }
    }
}

#[test]
fn each_mesh_of_a_model_goes_to_the_nearest_body_above_it() {
    let folder = Folder::new();
    let cart = "node = [{ name = 'bed', shape = { box = [2, 1, 1] }, scale = 2 },
        { name = 'axle', parent = 'bed', location = [0, -2, 0], scale = [-1, 1, 1] },
        { name = 'wheel', parent = 'axle', location = [1, 0, 0], shape = { box = [1, 1, 1] } }]";
    folder.write("cart.toml", cart);
    folder.json(&["bake", "cart.toml", "-o", "cart.glb"]);
    let weigh = |nodes: &[&str]| {
        let bodies = nodes.iter().map(|node| format!("[[body]]\nnode = '{node}'\ndensity = 1\n"));
        let model = "[[model]]\nfile = 'cart.glb'\nlocation = [0, 9, 0]\n";
        folder.inspect(&(model.to_owned() + &bodies.collect::<String>()), 0.0)
    };
    let whole = weigh(&["cart"]);
    assert_within(whole.mass("cart"), 24.0, 1e-5);
    assert_body(&whole, "cart", "center", [-2.0 / 3.0, 9.0 - 4.0 / 3.0, 0.0], 1e-5);
    for part in ["axle", "wheel"] {
        let split = weigh(&["bed", part]);
        assert_within(split.mass("bed"), 16.0, 1e-5);
        assert_within(split.mass(part), 8.0, 1e-5);
        assert_body(&split, part, "center", [-2.0, 5.0, 0.0], 1e-5);
    }
}

#[test]
fn a_skinned_mesh_goes_to_the_model_and_not_to_one_of_its_joints() {
    let model =
        format!("[[model]]\nfile = '{}'\n", project("examples/models/figure.glb").display());
    let dropped = |node: &str| {
        let body = format!("[[body]]\nnode = '{node}'\nkind = 'kinematic'\n");
        inspect(&(marble([0.0, 2.0, 0.0]) + &model + &body), 0.3).position("marble").y
    };
    assert!(dropped("figure") > 1.75);
    assert_near(dropped("Hips"), 2.0 - G * 0.045, 1e-3);
}

#[test]
fn a_model_that_is_open_or_has_no_mesh_is_a_body_all_the_same() {
    let folder = with_bins();
    let scene = |file: &str, keys: &str| {
        floor("") + &format!("[[model]]\nname = 'm'\nfile = '{file}'\n[[body]]\nnode = 'm'\n{keys}")
    };
    assert!(folder.warnings(&scene("leaky.obj", "")).contains("weighed as its convex hull"));
    let tree = folder.inspect(&scene("leaky.obj", ""), 1.0);
    assert_within(tree.mass("m"), 100.0, 1e-4);
    assert_near(tree.position("m").y, 0.0, 0.01);
    assert_eq!(folder.warnings(&scene("leaky.obj", "mass = 3")), "");
    assert!(folder.warnings(&scene("puppet.glb", "")).contains("touches nothing and weighs 1 kg"));
    folder.write("sheet.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 3 2\n");
    for keys in ["mass = 2", "mass = 2\nhull = true"] {
        let tree = folder.inspect(&scene("sheet.obj", keys), 1.0);
        assert_within(tree.mass("m"), 2.0, 1e-6);
        assert_near(tree.position("m").y, 0.0, 0.02);
    }
}

#[test]
fn feet_stand_on_a_height_field_and_on_several_shapes() {
    let file = project("examples/models/figure.glb");
    let ankle = |ground: &str| {
        let scene = format!(
            "model = [{{ file = '{}' }}]\nnode = [{{ name = 'ground', {ground} }}]
            ik = [{{ tips = ['LeftFoot', 'RightFoot'], root = 'Hips', ground = ['ground'] }}]",
            file.display()
        );
        inspect(&scene, 0.0).position("LeftFoot").y
    };
    let on_a_box = ankle("shape = { box = [4, 0.2, 4] }");
    assert!(on_a_box > 0.15);
    for ground in [
        "shape = { height_field = { size = [4, 4], heights = [[0.1, 0.1], [0.1, 0.1]] } }",
        "shapes = [{ box = [4, 1, 4], location = [0, -0.4, 0] }, { sphere = 1, location = [3, 0, 0] }]",
    ] {
        assert_near(ankle(ground), on_a_box, 1e-4);
    }
}

#[test]
fn bad_shapes_are_refused_at_their_place() {
    let field = |keys: &str| format!("shape = {{ height_field = {{ {keys} }} }}");
    for (keys, words) in [
        ("shape = { sphere = 1 }\nshapes = [{ sphere = 1 }]".into(), &["not both", "toml:6"][..]),
        ("shapes = [{ sphere = 1 },\n{ location = [1, 0, 0] }]".into(), &["one kind", "toml:6"]),
        ("shapes = [{ sphere = 1 },\n{ sphere = -1 }]".into(), &["radius", "toml:6"]),
        ("shapes = [{ sphere = 1, locaton = [1, 0, 0] }]".into(), &["did you mean `location`"]),
        ("shapes = { sphere = 1 }".into(), &["expected a list"]),
        (field("size = [1, 1], heights = [[0, 0],\n[0]]"), &["this row has 1", "toml:6"]),
        (field("size = [1, 1], heights = [[0, 0]]"), &["at least two rows"]),
        (field("size = [1, 0], heights = [[0, 0], [0, 0]]"), &["`size` must be above 0"]),
        (field("size = [1, 1], heights = [[0, 0], [0, 1]]"), &["height field", "\"fixed\""]),
    ] {
        assert_refused(&format!("[[node]]\nname = 'it'\n[[body]]\nnode = 'it'\n{keys}"), words);
    }
}
