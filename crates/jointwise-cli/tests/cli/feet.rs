//! Feet on stairs, ledges and moving ground, measured on the baked skin and joints.

use std::path::PathBuf;

use jointwise::Layer;
use jointwise::crowd::{Character, Crowd, IkDescription, LayerId};
use jointwise::glam::{Affine3A, DMat4, DVec3, Mat4, Vec3};
use jointwise::ik::Ground;
use jointwise_assets::Model;
use jointwise_testkit::{Gltf, Random, reference_model, test_with_models};

use crate::support::{Folder, inspect, project};

const SECONDS: f64 = 3.0;

struct Walker {
    file: PathBuf,
    clip: &'static str,
    speed: f64,
    pelvis: &'static str,
    ankles: [&'static str; 2],
    /// Whether its legs are long enough to reach the treads at that speed.
    reaches: bool,
}

fn figure(clip: &'static str, speed: f64) -> Walker {
    let file = project("examples/models/figure.glb");
    Walker { file, clip, speed, pelvis: "Hips", ankles: ["LeftFoot", "RightFoot"], reaches: true }
}

fn knight(clip: &'static str, speed: f64, reaches: bool) -> Walker {
    let file = reference_model("Knight.glb");
    Walker { file, clip, speed, pelvis: "hips", ankles: ["foot.l", "foot.r"], reaches }
}

/// One frame of a bake.
struct Frame {
    pelvis: DVec3,
    ankles: [DVec3; 2],
    /// In degrees from straight.
    knees: [f64; 2],
    /// The vertices of both feet.
    skin: Vec<DVec3>,
}

impl Walker {
    /// Walks along +z from the origin while it is `carried` by so much, over `nodes` named `ground`.
    fn walk(&self, nodes: &str, carried: DVec3, options: &str) -> Vec<Frame> {
        let Self { file, clip, speed, pelvis, ankles, .. } = self;
        let end = DVec3::Z * speed * SECONDS + carried;
        let scene = format!(
            "duration = {SECONDS}\nmodel = [{{ name = 'it', file = {file:?}, clip = '{clip}' }}]
            [[ik]]\nroot = '{pelvis}'\ntips = {ankles:?}\nground = ['ground']\n{options}
            [[key]]\nnode = 'it'\nlocation = [0, 0, 0]
            [[key]]\nnode = 'it'\ntime = {SECONDS}\nlocation = {end}
            [[node]]\nname = 'ground'\n{nodes}"
        );
        let gltf = Folder::new().bake("feet", &scene).0;
        self.frames(&gltf, |frame| gltf.worlds(Some(0), f64::from(frame) / 60.0))
    }

    fn climb_in_a_scene(&self, stairs: &Stairs) -> Vec<Frame> {
        self.walk(&stairs.shapes(self.speed * SECONDS + 2.0), DVec3::ZERO, "")
    }

    /// The ground is not finite in the frames that `fail`.
    fn climb_in_a_crowd(&self, stairs: &Stairs, fail: impl Fn(u32) -> bool) -> Vec<Frame> {
        let mut description = Model::open(&self.file).unwrap().describe().unwrap();
        description.ik.push(IkDescription::feet("feet", self.pelvis, &self.ankles));
        let (character, gltf) = (Character::new(description).unwrap(), Gltf::open(&self.file));
        let mut crowd = Crowd::new(&character);
        let id = crowd.spawn(Affine3A::IDENTITY).unwrap();
        let clip = Layer::new(character.clip(self.clip).unwrap(), 0.0).looping();
        crowd.play(id, LayerId::BASE, clip).unwrap();
        self.frames(&gltf, |frame| {
            let place = Vec3::Z * (self.speed as f32 * frame as f32 / 60.0);
            crowd.set_root(id, Affine3A::from_translation(place)).unwrap();
            crowd.animate(if frame == 0 { 0.0 } else { 1.0 / 60.0 }).unwrap();
            let fault = if fail(frame) { f32::NAN } else { 0.0 };
            let cast = |origin: Vec3, length: f32| {
                let height = (stairs.step(origin.z.into()) * stairs.riser) as f32;
                let is_hit = (0.0..length).contains(&(origin.y - height));
                is_hit.then(|| Ground::new(height + fault, Vec3::Y))
            };
            crowd.solve_by_rays(&cast).unwrap();
            let world = |node: &serde_json::Value| {
                let node = character.node(node["name"].as_str().unwrap()).unwrap();
                Mat4::from(crowd.world(id, node).unwrap()).as_dmat4()
            };
            gltf.list("nodes").iter().map(world).collect()
        })
    }

    /// From the world matrices of the nodes of `gltf` in each frame.
    fn frames(&self, gltf: &Gltf, mut worlds: impl FnMut(u32) -> Vec<DMat4>) -> Vec<Frame> {
        let (pelvis, ankles) = (gltf.node(self.pelvis), self.ankles.map(|name| gltf.node(name)));
        let vertices = foot_vertices(gltf, ankles);
        let frame = |frame| {
            let worlds = worlds(frame);
            let at = |node: usize| worlds[node].w_axis.truncate();
            let knees = ankles.map(|ankle| {
                let knee = gltf.parent(ankle).unwrap();
                let thigh = at(knee) - at(gltf.parent(knee).unwrap());
                thigh.angle_between(at(ankle) - at(knee)).to_degrees()
            });
            let place =
                |&(joint, point, weight): &Share| worlds[joint].transform_point3(point) * weight;
            let skin = vertices.iter().map(|shares| shares.iter().map(place).sum()).collect();
            Frame { pelvis: at(pelvis), ankles: ankles.map(at), knees, skin }
        };
        (0..(SECONDS * 60.0) as u32).map(frame).collect()
    }

    /// Takes seeded flights of stairs, up and down in turn.
    fn assert_takes_stairs(
        &self,
        seed: u64,
        flights: usize,
        climb: impl Fn(&Self, &Stairs) -> Vec<Frame>,
    ) {
        let (flat, mut random) = (self.walk(FLOOR, DVec3::ZERO, ""), Random::new(seed));
        for flight in 0..flights {
            let mut between = |low, high| f64::from(random.range(low, high));
            let riser = between(0.14, 0.2) * if flight % 2 == 0 { 1.0 } else { -1.0 };
            let (tread, first) = (between(0.26, 0.36), between(0.3, 0.8));
            let stairs = Stairs { riser, tread, first };
            let frames = climb(self, &stairs);
            let what = format!("{:?} on {stairs:?}", self.clip);

            let vertices = frames.iter().flat_map(|frame| &frame.skin);
            let depth = greatest(vertices.map(|&vertex| stairs.depth(vertex)));
            assert!(depth < 0.02, "{what}: {depth} m inside");
            let [stride, flat_stride] = [&frames, &flat].map(|frames| {
                let moved = |pair: &[Frame]| {
                    [0, 1].map(|at| pair[0].ankles[at].distance(pair[1].ankles[at]))
                };
                greatest(frames.windows(2).flat_map(moved))
            });
            assert!(stride < 2.0 * flat_stride, "{what}: {stride} m against {flat_stride}");
            let climb =
                greatest(frames.windows(2).map(|it| (it[1].pelvis.y - it[0].pelvis.y).abs()));
            assert!(climb * 60.0 < 3.0 * self.speed * riser.abs() / tread, "{what}: {climb} m");
            let gaps = frames.iter().map(|it| greatest(it.skin.iter().map(|&at| stairs.depth(at))));
            let touching = gaps.filter(|&depth| depth > -0.02).count();
            assert!(
                touching * 6 > frames.len() || !self.reaches,
                "{what}: on the ground in {touching} frames"
            );
            let fold = greatest(frames.iter().flat_map(|it| it.knees));
            assert!(fold < 165.0, "{what}: a knee bends by {fold}°");
            let [snap, flat_snap] = [&frames, &flat].map(|frames| straightening(frames));
            assert!(snap < (flat_snap * 1.5).max(12.0), "{what}: {snap}° against {flat_snap}");
        }
    }
}

const FLOOR: &str = "shapes = [{ box = [40, 1, 40], location = [0, -0.5, 0] }]";

/// A joint, a vertex in its frame, and its weight.
type Share = (usize, DVec3, f64);

/// Some hundred of the vertices that the feet carry by half or more.
fn foot_vertices(gltf: &Gltf, ankles: [usize; 2]) -> Vec<Vec<Share>> {
    let is_foot = |joint| {
        std::iter::successors(Some(joint), |&it| gltf.parent(it)).any(|it| ankles.contains(&it))
    };
    let index = |value: &serde_json::Value| value.as_u64().unwrap() as usize;
    let mut vertices = Vec::new();
    for node in gltf.list("nodes").iter().filter(|node| node.get("skin").is_some()) {
        let skin = &gltf.list("skins")[index(&node["skin"])];
        let binds = gltf.accessor(&skin["inverseBindMatrices"]);
        for primitive in gltf.list("meshes")[index(&node["mesh"])]["primitives"].as_array().unwrap()
        {
            let [points, joints, weights] = ["POSITION", "JOINTS_0", "WEIGHTS_0"]
                .map(|name| gltf.accessor(&primitive["attributes"][name]));
            for (vertex, point) in points.chunks(3).enumerate() {
                let shares =
                    (4 * vertex..4 * vertex + 4).filter(|&at| weights[at] > 0.0).map(|at| {
                        let bind = DMat4::from_cols_slice(&binds[16 * joints[at] as usize..]);
                        let joint = index(&skin["joints"][joints[at] as usize]);
                        (joint, bind.transform_point3(DVec3::from_slice(point)), weights[at])
                    });
                let shares: Vec<Share> = shares.collect();
                let own: f64 = shares.iter().filter(|it| is_foot(it.0)).map(|it| it.2).sum();
                if own >= 0.5 {
                    vertices.push(shares);
                }
            }
        }
    }
    let step = vertices.len().div_ceil(200);
    vertices.into_iter().step_by(step).collect()
}

fn greatest(values: impl Iterator<Item = f64>) -> f64 {
    values.reduce(f64::max).unwrap()
}

/// The most degrees by which a knee goes in a frame to within 25° of straight.
fn straightening(frames: &[Frame]) -> f64 {
    let pairs =
        frames.windows(2).flat_map(|pair| [0, 1].map(|at| (pair[0].knees[at], pair[1].knees[at])));
    greatest(pairs.map(|(was, now)| if now < 25.0 { was - now } else { 0.0 }))
}

/// Along +z, from z = `first` on.
#[derive(Debug)]
struct Stairs {
    riser: f64,
    tread: f64,
    first: f64,
}

impl Stairs {
    fn shapes(&self, length: f64) -> String {
        let shapes = (0..(length / self.tread) as u32).map(f64::from).map(|step| {
            let run = if step == 0.0 { 4.0 } else { self.tread };
            let [y, z] = [step * self.riser - 0.5, self.first + step * self.tread - 0.5 * run];
            format!("{{ box = [4, 1, {}], location = [0, {y}, {z}] }}", run + 1e-4)
        });
        format!("shapes = [{}]", Vec::from_iter(shapes).join(", "))
    }

    /// The number of the tread at `z`.
    fn step(&self, z: f64) -> f64 {
        (((z - self.first) / self.tread).floor() + 1.0).max(0.0)
    }

    /// How far `point` is from the nearest way out, through a tread or a riser. Negative in the air.
    fn depth(&self, point: DVec3) -> f64 {
        let (along, step) = (point.z - self.first, self.step(point.z));
        let edge = if self.riser > 0.0 { step - 1.0 } else { step } * self.tread;
        let under = step * self.riser - point.y;
        let has_riser = self.riser < 0.0 || step > 0.0;
        let aside = (along - edge).hypot((under - self.riser.abs()).max(0.0));
        if has_riser { under.min(aside) } else { under }
    }
}

#[test]
fn the_figure_walks_and_runs_up_and_down_stairs() {
    figure("Walk", 1.2).assert_takes_stairs(1, 4, Walker::climb_in_a_scene);
    figure("Run", 3.0).assert_takes_stairs(2, 2, Walker::climb_in_a_scene);
}

#[test]
fn a_crowd_takes_stairs_by_an_engines_rays() {
    let climb = |walker: &Walker, stairs: &Stairs| walker.climb_in_a_crowd(stairs, |_| false);
    figure("Walk", 1.2).assert_takes_stairs(5, 6, climb);
    figure("Run", 3.0).assert_takes_stairs(6, 4, climb);
}

#[test]
fn a_frame_of_ground_that_is_not_finite_shows_the_clip_and_the_climb_goes_on() {
    let (walker, stairs) = (figure("Walk", 1.2), Stairs { riser: 0.17, tread: 0.3, first: 0.6 });
    let flat = walker.climb_in_a_crowd(&Stairs { riser: 0.0, ..stairs }, |_| true);
    let sound = walker.climb_in_a_crowd(&stairs, |_| false);
    let fails = |frame| frame == 70 || frame == 115;
    for (index, found) in walker.climb_in_a_crowd(&stairs, fails).iter().enumerate() {
        let (expected, near) =
            if fails(index as u32) { (&flat[index], 1e-5) } else { (&sound[index], 0.05) };
        let off = greatest((0..2).map(|at| found.ankles[at].distance(expected.ankles[at])));
        assert!(off.max(found.pelvis.distance(expected.pelvis)) < near, "{index}: {off}");
    }
}

#[test_with_models]
fn long_and_short_legs_walk_and_run_up_and_down_stairs() {
    let humanoid = Walker { file: reference_model("humanoid/humanoid.glb"), ..figure("Walk", 1.0) };
    humanoid.assert_takes_stairs(3, 2, Walker::climb_in_a_scene);
    for (clip, speed, reaches) in [("Walking_A", 1.0, true), ("Running_A", 3.0, false)] {
        knight(clip, speed, reaches).assert_takes_stairs(4, 2, Walker::climb_in_a_scene);
    }
}

#[test_with_models]
fn heels_with_weight_on_a_joint_above_the_pelvis_stay_out_of_the_steps() {
    let file = reference_model("../characters/mannequin.glb");
    let (pelvis, ankles) = ("DEF-hips", ["DEF-foot.L", "DEF-foot.R"]);
    let walker = Walker { file, pelvis, ankles, ..figure("Walk_Loop", 1.06) };
    let stairs = Stairs { riser: 0.18, tread: 0.27, first: 0.6 };
    for frames in [walker.climb_in_a_scene(&stairs), walker.climb_in_a_crowd(&stairs, |_| false)] {
        let depth = greatest(frames.iter().flat_map(|it| &it.skin).map(|&at| stairs.depth(at)));
        assert!(depth < 0.02, "{depth}");
    }
}

#[test]
fn a_planted_foot_stays_down_wherever_it_meets_a_drop() {
    let walker = figure("Walk", 1.2);
    let flat = walker.walk(FLOOR, DVec3::ZERO, "");
    for edge in [1.7, 1.8, 1.9, 2.0, 2.1, 2.2] {
        let ledge =
            format!("shapes = [{{ box = [9, 3, 8], location = [0, -1.5, {}] }}]", edge - 4.0);
        for (found, flat) in walker.walk(&ledge, DVec3::ZERO, "").iter().zip(&flat) {
            let off = greatest((0..2).map(|at| (found.ankles[at].y - flat.ankles[at].y).abs()));
            assert!(off < 0.01, "at {edge}: {off}");
        }
    }
}

#[test]
fn the_pelvis_is_down_in_time_for_the_first_step_and_the_rest() {
    let walker = figure("Walk", 1.2);
    let flat = walker.walk(FLOOR, DVec3::ZERO, "");
    for (riser, tread) in [(-0.12, 0.34), (-0.15, 0.31)] {
        let frames = walker.climb_in_a_scene(&Stairs { riser, tread, first: 1.61 });
        let moved = |pair: &[Frame], at: usize| pair[1].ankles[at] - pair[0].ankles[at];
        let sinking = frames.windows(2).zip(flat.windows(2)).flat_map(|(found, flat)| {
            let planted = (0..2).filter(move |&at| moved(flat, at).length() < 1e-3);
            planted.map(move |at| -moved(found, at).y)
        });
        let sinking = greatest(sinking);
        assert!(sinking < 5e-3, "{riser}: a planted foot still comes down by {sinking} m a frame");
    }
}

#[test]
fn a_knee_does_not_jolt_as_a_jogger_grazes_a_kerb() {
    let walker = figure("JogAhead", 0.0);
    let Walker { file, clip, pelvis, ankles, .. } = &walker;
    let scene = format!(
        "duration = {SECONDS}
        model = [{{ file = {file:?}, clip = '{clip}', root_motion = true, rotation = {{ euler = [0, 80, 0] }} }}]
        ik = [{{ root = '{pelvis}', tips = {ankles:?}, ground = ['ground'] }}]
        [[node]]\nname = 'ground'
        shapes = [{{ box = [30, 1, 30], location = [0, -0.5, 0] }}, {{ box = [30, 1, 9], location = [0, -0.35, 4.8] }}]"
    );
    let gltf = Folder::new().bake("feet", &scene).0;
    let frames = walker.frames(&gltf, |frame| gltf.worlds(Some(0), f64::from(frame) / 60.0));
    let turns = frames.windows(2).flat_map(|it| [0, 1].map(|at| it[1].knees[at] - it[0].knees[at]));
    let jolt = greatest(turns.map(f64::abs));
    assert!(jolt < 18.0, "{jolt}");
}

#[test]
fn knees_do_not_snap_straight_on_a_ramp_down() {
    let walker = figure("Walk", 1.2);
    let ramp = "shapes = [{ box = [9, 0.01, 20], rotation = { euler = [25, 0, 0] } },
        { box = [9, 1, 9], location = [0, -3.5, 9] }]";
    let snap = straightening(&walker.walk(ramp, DVec3::ZERO, ""));
    assert!(snap < 8.0, "{snap}");
}

#[test]
fn stairs_on_a_deck_or_in_a_lift_are_taken_as_still_ones() {
    let walker = figure("Walk", 1.2);
    let stairs = Stairs { riser: 0.17, tread: 0.31, first: 0.83 }.shapes(6.0);
    for options in ["", "lock = 0.2\neasing = 0.15"] {
        let still = walker.walk(&stairs, DVec3::ZERO, options);
        for velocity in [DVec3::new(1.0, 0.0, -2.0), DVec3::Y * 5.0] {
            let end = velocity * SECONDS;
            let nodes = format!(
                "{stairs}\n[[key]]\nnode = 'ground'\nlocation = [0, 0, 0]
                [[key]]\nnode = 'ground'\ntime = {SECONDS}\nlocation = {end}"
            );
            for (index, (moved, still)) in
                walker.walk(&nodes, end, options).iter().zip(&still).enumerate()
            {
                let by = velocity * index as f64 / 60.0;
                let [moved, still] =
                    [moved, still].map(|it| [it.pelvis, it.ankles[0], it.ankles[1]]);
                let off = greatest((0..3).map(|at| (moved[at] - by).distance(still[at])));
                assert!(off < 5e-3, "{velocity} {options:?}, frame {index}: {off}");
            }
        }
    }
}

#[test]
fn a_deck_overhead_and_a_drop_aside_or_ahead_change_no_height() {
    let walker = figure("Walk", 1.2);
    let flat = walker.walk(FLOOR, DVec3::ZERO, "");
    let deck = "{ box = [40, 1, 40], location = [0, -0.5, 0] }, { box = [3, 0.2, 2], location = [0, 2, 1.5] }";
    let drop = "{ box = [40, 1, 40], location = [0, -3.5, 0] }, { box = [2, 3, 40], location = [-1, -1.5, 0] }";
    let ahead = "{ box = [40, 1, 40], location = [0, -3.5, 0] }, { box = [9, 3, 4], location = [0, -1.5, 0] }";
    // Beside a drop the outer foot steps 9 cm in, onto the ledge, which takes the hips down a little.
    for (shapes, near) in [(deck, 1e-4), (ahead, 1e-3), (drop, 0.01)] {
        for (found, flat) in
            walker.walk(&format!("shapes = [{shapes}]"), DVec3::ZERO, "").iter().zip(&flat)
        {
            let off = greatest(found.skin.iter().zip(&flat.skin).map(|(a, b)| (a.y - b.y).abs()));
            assert!(off.max(found.pelvis.distance(flat.pelvis)) < near, "{shapes}: {off}");
        }
    }
}

#[test]
fn a_figure_that_starts_under_all_ground_comes_up_to_it() {
    let file = project("examples/models/figure.glb");
    let hips = |top: f64| {
        let scene = format!(
            "model = [{{ file = {file:?} }}]
            node = [{{ name = 'hill', location = [0, {}, 0], shape = {{ box = [4, 1, 4] }} }}]
            ik = [{{ root = 'Hips', tips = ['LeftFoot', 'RightFoot'], ground = ['hill'] }}]",
            top - 0.5
        );
        inspect(&scene, 0.0).position("Hips").y
    };
    assert!((hips(5.0) - hips(0.0) - 5.0).abs() < 1e-4);
}
