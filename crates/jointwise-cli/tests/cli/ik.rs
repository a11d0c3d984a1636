//! `[[ik]]` and `[[limit]]`. The solvers themselves are tested in the core.

use jointwise::glam::{DQuat, DVec3};
use jointwise_testkit::{Gltf, reference_model, test_with_models};
use serde_json::Value;

use crate::support::{Folder, assert_refused, inspect, project};

/// Two bones of 1 along x, under `base`.
fn arm(base: &str, rest: &str) -> String {
    format!(
        "node = [{{ name = 'base', {base} }}, {{ name = 'shoulder', parent = 'base' }},
            {{ name = 'elbow', parent = 'shoulder', location = [1, 0, 0] }},
            {{ name = 'hand', parent = 'elbow', location = [1, 0, 0] }},
            {{ name = 'cup', parent = 'base', location = [1, 1, 0], rotation = {{ euler = [10, 20, 30] }} }}]
        [[ik]]\nroot = 'shoulder'\ntip = 'hand'\n{rest}"
    )
}

fn worst_error(report: &Value) -> f64 {
    let errors =
        report["ik"].as_array().unwrap().iter().map(|goal| goal["error"].as_f64().unwrap());
    errors.reduce(f64::max).unwrap()
}

#[test]
fn every_chain_solver_reaches_in_a_mirrored_or_tiny_scene() {
    for solver in ["two_bone", "dls", "fabrik", "ccd"] {
        let goal = format!("solver = '{solver}'\ntarget = [-1.5, 0, 0]\npole = [0, 1, 0]");
        let elbow = inspect(&arm("scale = [-1, 1, 1]", &goal), 0.0).position("elbow");
        assert!(elbow.distance(DVec3::new(-0.75, 0.661438, 0.0)) < 1e-4, "{solver} {elbow}");
        let goal = format!("solver = '{solver}'\ntarget = 'cup'\nmatch_rotation = true");
        let tree = inspect(&arm("scale = [1e-3, -2e-3, 1e-3]", &goal), 0.0);
        assert!(tree.world("hand").abs_diff_eq(tree.world("cup"), 1e-7), "{solver}");
    }
}

#[test]
fn a_hand_reaches_and_lets_go_and_the_report_leaves_out_the_fades() {
    let scene = format!(
        "duration = 4\n{}",
        arm("scale = 1", "target = 'cup'\nstart = 1\nend = 3\nfade = 0.5")
    );
    let (gltf, report) = Folder::new().bake("ik-fade", &scene);
    let hand = |time| gltf.worlds(Some(0), time)[gltf.node("hand")].w_axis.truncate();
    // Halfway through a fade the elbow is bent by 45° instead of 90°.
    let halfway = DVec3::new(1.0 + 0.5f64.sqrt(), 0.5f64.sqrt(), 0.0);
    let (rest, cup) = (DVec3::X * 2.0, DVec3::new(1.0, 1.0, 0.0));
    for (time, place) in
        [(1.0, rest), (1.25, halfway), (1.5, cup), (2.5, cup), (2.75, halfway), (3.0, rest)]
    {
        assert!(hand(time).distance(place) < 1e-5, "{time}: {}", hand(time));
    }
    assert!(report["ik"][0]["tip"] == "hand" && worst_error(&report) < 1e-5, "{report}");
}

#[test]
fn a_hand_that_takes_its_target_stays_and_then_carries_it_back() {
    let rest = "target = 'cup'\nend = 2\nfade = 0.5\n[[event]]\ntime = 1\nop = 'parent'\nnode = 'cup'\nparent = 'hand'";
    for (time, place) in [(1.2, DVec3::new(1.0, 1.0, 0.0)), (2.0, DVec3::X * 2.0)] {
        assert!(inspect(&arm("scale = 1", rest), time).position("cup").distance(place) < 1e-5);
    }
}

#[test]
fn a_limit_binds_and_the_miss_is_reported() {
    let rest = "target = [1, 0, 0]\n[[limit]]\nnode = 'elbow'\nhinge = { axis = [0, 0, 1], min = 10, max = 90 }";
    let (_, report) = Folder::new().bake("ik-limit", &arm("scale = 1", rest));
    assert!((worst_error(&report) - (2f64.sqrt() - 1.0)).abs() < 1e-5, "{report}");
}

#[test]
fn each_copy_of_a_crowd_has_its_own_goal_and_limits() {
    let mut scene = format!(
        "[[model]]\nname = 'f'\nfile = {:?}\ncount = 3\nspacing = 0\n",
        project("examples/models/figure.glb")
    );
    for copy in 0..3 {
        scene += &format!("[[ik]]\ntip = 'f.{copy}/LeftFoot'\ntarget = [0.1, 0.3, 0.{copy}]\n");
    }
    scene += "[[limit]]\nnode = 'f.2/LeftLeg'\nhinge = { min = 0, max = 5 }";
    let (_, report) = Folder::new().bake("ik-crowd", &scene);
    let reached: Vec<_> =
        report["ik"].as_array().unwrap().iter().map(|goal| goal["reached"] == true).collect();
    assert_eq!(reached, [true, true, false], "{report}");
}

#[test]
fn a_chain_may_be_put_together_by_an_event() {
    let scene = arm("scale = 1", "target = [0, 1.5, 0]\nsolver = 'dls'\nstart = 1.1")
        .replace("tip = 'hand'", "tip = 'cup'");
    let scene = scene + "\n[[event]]\ntime = 1\nop = 'parent'\nnode = 'cup'\nparent = 'hand'";
    assert!(inspect(&scene, 2.0).position("cup").distance(DVec3::Y * 1.5) < 1e-4);
}

#[test]
fn a_prop_that_a_model_picks_up_can_be_its_tip() {
    let scene = |count: usize, tip: &str| {
        format!(
            "duration = 1\nfps = 10
            model = [{{ name = 'hero', file = {:?}, clip = 'Idle', scale = [-1, 1, 1], count = {count} }}]
            node = [{{ name = 'rack', location = [0.3, 0, 0] }},
                    {{ name = 'sword', parent = 'rack', location = [0, 0.9, 0.1] }},
                    {{ name = 'point', parent = 'sword', location = [0, 0, 0.4] }}]
            event = [{{ time = 0.25, op = 'parent', node = 'sword', parent = 'hero.0/RightHand' }}]
            ik = [{{ solver = 'dls', root = 'RightArm', tip = '{tip}', target = [0.3, 1.4, 0.45], start = 0.5 }}]",
            project("examples/models/figure.glb")
        )
    };
    let folder = Folder::new();
    for tip in ["sword", "point"] {
        let (gltf, report) = folder.bake("ik-prop", &scene(1, tip));
        assert!(report["ik"][0]["reached"] == true, "{report}");
        let [before, after] = [0.2, 0.8].map(|time| folder.inspect(&scene(1, tip), time));
        before.assert_at("point", [0.3, 0.9, 0.5]);
        assert_eq!(before.node("sword")["parent"], "rack");
        after.assert_at(tip, [0.3, 1.4, 0.45]);
        before.assert_baked(&gltf, 0.2, 1e-5);
        after.assert_baked(&gltf, 0.8, 1e-5);
    }
    assert_refused(&scene(2, "sword"), &["not part of the same model", "by its `parent`"]);
}

#[test]
fn tables_for_several_limbs_of_each_copy_are_reported_in_file_order() {
    let mut scene = format!(
        "[[model]]\nname = 'f'\nfile = {:?}\ncount = 5\nspacing = 0\n",
        project("examples/models/figure.glb")
    );
    let mut goals = Vec::new();
    for copy in 0..5 {
        // Every other copy has them the other way round, and the second undoes the first.
        let mut limbs = [("two_bone", 0.3), ("dls", 0.4)];
        limbs.rotate_left(copy % 2);
        for (solver, height) in limbs {
            let (tip, target) = (format!("f.{copy}/LeftFoot"), [0.1, height, 0.05 * copy as f64]);
            scene += &format!(
                "[[ik]]\nsolver = '{solver}'\nroot = 'LeftUpLeg'\ntip = '{tip}'\ntarget = {target:?}\n"
            );
            goals.push((tip, solver, target));
        }
    }
    let (tree, (_, report)) = (inspect(&scene, 0.0), Folder::new().bake("ik-limbs", &scene));
    assert_eq!(report["ik"].as_array().unwrap().len(), goals.len());
    for (index, (tip, solver, target)) in goals.iter().enumerate() {
        assert!(report["ik"][index]["tip"] == *tip && report["ik"][index]["solver"] == *solver);
        if index % 2 == 1 {
            tree.assert_at(tip, *target);
        }
    }
}

#[test]
fn tables_that_cannot_be_solved_are_refused() {
    let limit = |limit: &str| format!("target = 'cup'\n[[limit]]\nnode = 'elbow'\n{limit}");
    for (rest, words) in [
        ("solver = 'fabric'".into(), "did you mean `fabrik`"),
        ("solver = 'dls'".into(), "needs `target`"),
        ("target = 'cap'".into(), "did you mean `cup`"),
        ("target = [0, nan, 0]".into(), "finite"),
        ("target = [0, 1, 0]\nmatch_rotation = true".into(), "needs a node"),
        ("target = 'cup'\nweight = 2".into(), "from 0 to 1"),
        ("target = 'cup'\nstart = 2\nend = 1".into(), "before `start`"),
        ("target = 'cup'\nsolver = 'dls'\nrestarts = 1e9".into(), "past the limit"),
        ("solver = 'feet'\ntips = ['hand']\nground = ['cup']".into(), "no `shape`"),
        (limit(""), "either a `hinge` or a `cone`"),
        (limit("hinge = { min = 10, max = 0 }"), "above `max`"),
        (limit("cone = { axis = [0, 0, 0] }"), "must not be zero"),
    ] {
        assert_refused(&arm("scale = 1", &rest), &[words]);
    }
    assert_refused(
        &arm("scale = 1", "target = [0, 0, 0]").replace("tip = 'hand'", "tip = 'cup'"),
        &["does not lie under"],
    );
}

#[test]
fn the_examples_reach_their_goals_without_a_pop() {
    for name in ["slope", "robot-arm", "reach"] {
        let path = project(&format!("examples/{name}.toml"));
        let (gltf, report) =
            Folder::new().bake_file(&format!("ik-{name}"), &[path.to_str().unwrap()]);
        assert!(worst_error(&report) < 1e-3, "{name}: {report}");
        let joints = if name == "robot-arm" { ["elbow", "wrist"] } else { ["LeftLeg", "Head"] }
            .map(|joint| gltf.node(joint));
        let frames: Vec<_> =
            gltf.key_times(0).iter().map(|&time| gltf.worlds(Some(0), time)).collect();
        for (pair, joint) in frames.windows(2).flat_map(|pair| joints.map(|joint| (pair, joint))) {
            assert!(pair[0][joint].w_axis.distance(pair[1][joint].w_axis) < 0.12, "{name}");
        }
    }
}

/// A model of the reference data, with its pelvis, and the hip, knee and ankle of each leg.
struct Walker {
    file: &'static str,
    clip: &'static str,
    scale: f64,
    pelvis: &'static str,
    legs: &'static [[&'static str; 3]],
}

const WALKERS: [Walker; 3] = [
    Walker {
        file: "Fox.glb",
        clip: "Walk",
        scale: 0.02,
        pelvis: "b_Hip_01",
        legs: &[
            ["b_LeftUpperArm_09", "b_LeftForeArm_010", "b_LeftHand_011"],
            ["b_RightUpperArm_06", "b_RightForeArm_07", "b_RightHand_08"],
            ["b_LeftLeg01_015", "b_LeftLeg02_016", "b_LeftFoot02_018"],
            ["b_RightLeg01_019", "b_RightLeg02_020", "b_RightFoot02_022"],
        ],
    },
    Walker {
        file: "Knight.glb",
        clip: "Walking_A",
        scale: 2.0,
        pelvis: "hips",
        legs: &[["upperleg.l", "lowerleg.l", "foot.l"], ["upperleg.r", "lowerleg.r", "foot.r"]],
    },
    Walker {
        file: "humanoid/humanoid.glb",
        clip: "Walk",
        scale: 1.0,
        pelvis: "Hips",
        legs: &[["LeftUpLeg", "LeftLeg", "LeftFoot"], ["RightUpLeg", "RightLeg", "RightFoot"]],
    },
];

type Heights = Vec<Vec<[f64; 3]>>;

impl Walker {
    /// Walks it over `nodes`. For each foot and frame, gives its `height` over them and the clip's
    /// over its floor, in legs; and the leg's length.
    fn heights(&self, name: &str, nodes: &[String], height: impl Fn(DVec3) -> f64) -> Heights {
        let file = reference_model(self.file);
        let Self { clip, scale, pelvis, .. } = self;
        let mut walk = format!(
            "duration = 2\nfps = 30\nkey = [{{ node = 'it', location = [0, 0, 0] }}, {{ node = 'it', time = 2, location = [0, 0, 2] }}]
            [[model]]\nname = 'it'\nfile = {file:?}\nclip = '{clip}'\nscale = {scale}\n"
        );
        let flat = Gltf::open(&file);
        let clip = flat.list("animations").iter().position(|found| found["name"] == *clip);
        let duration = flat.duration(clip.unwrap());
        let ground: Vec<_> = (0..nodes.len()).map(|index| format!("g{index}")).collect();
        ground
            .iter()
            .zip(nodes)
            .for_each(|(name, node)| walk += &format!("[[node]]\nname = '{name}'\n{node}\n"));
        let tips: Vec<_> = self.legs.iter().map(|leg| leg[2]).collect();
        walk += &format!(
            "[[ik]]\nsolver = 'feet'\nroot = '{pelvis}'\ntips = {tips:?}\nground = {ground:?}"
        );
        if name == "leaning" {
            walk += "\nlean = 0.5";
        }
        let placed = Folder::new().bake(&format!("ik-{name}-{pelvis}"), &walk).0;
        let mut feet = vec![Vec::new(); self.legs.len()];
        for time in placed.key_times(0) {
            let (before, after) =
                (flat.worlds(clip, time % duration), placed.worlds(Some(0), time));
            for (leg, foot) in self.legs.iter().zip(&mut feet) {
                let [hip, knee, ankle] =
                    leg.map(|joint| before[flat.node(joint)].w_axis.truncate() * *scale);
                let found = after[placed.node(leg[2])].w_axis.truncate();
                let length = hip.distance(knee) + knee.distance(ankle);
                foot.push([height(found) / length, ankle.y / length, length]);
            }
        }
        feet
    }
}

#[test_with_models]
fn real_models_walk_up_down_and_across_a_slope() {
    let ways =
        [("up", DVec3::NEG_X), ("down", DVec3::X), ("across", DVec3::Z), ("leaning", DVec3::Z)];
    for (name, axis) in ways {
        let normal = DQuat::from_axis_angle(axis, 20f64.to_radians()) * DVec3::Y;
        let ramp = format!(
            "rotation = {{ axis = {axis}, angle = 20 }}\nshape = {{ box = [20, 0.2, 20] }}"
        );
        for walker in &WALKERS {
            let feet = walker.heights(name, std::slice::from_ref(&ramp), |it| it.dot(normal) - 0.1);
            for [found, clip, _] in feet.concat() {
                assert!((found - clip).abs() < 0.01, "{} {name}: {found} for {clip}", walker.file);
            }
        }
    }
}

#[test_with_models]
fn real_models_walk_on_steps() {
    let step = |step: f64| {
        let (y, z) = (0.12 * step - 0.5, 0.5 * step + 0.013);
        format!("location = [0, {y}, {z}]\nshape = {{ box = [4, 1, 0.5] }}")
    };
    let steps: Vec<_> = (-4..9).map(f64::from).map(step).collect();
    for walker in &WALKERS {
        let height = |foot: DVec3| foot.y - ((foot.z - 0.013) / 0.5).round() * 0.12;
        for foot in walker.heights("steps", &steps, height) {
            // A swing may spend the clip's lift on an edge, but never goes below a planted foot.
            let planted = foot.iter().map(|it| it[1]).fold(f64::MAX, f64::min);
            let is_clear = foot.iter().all(|it| it[0] > planted - 0.01);
            // A foot as long as the tread stands with its toes on the next one. The Knight's
            // clip has its soles in the floor, and on steps they come out.
            let stands_at = |riser: f64| {
                foot.iter().filter(|it| (it[0] - planted - riser / it[2]).abs() < 0.05).count()
            };
            let lands = stands_at(0.0) + stands_at(0.12) > 6;
            assert!(is_clear && lands, "{}: {foot:.2?}", walker.file);
        }
    }
}
