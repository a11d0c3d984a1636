//! A pose depends on its time alone.

use jointwise::SimdLevel;
use jointwise::glam::{Mat4, Vec3A};
use jointwise_scene::{ErrorKind, Scene, SceneOptions};
use jointwise_testkit::{Gltf, Random};

use crate::support::{example, open, with_files};

/// Bodies that are let go, scaled, carried and struck, stepped keys, and a ragdoll that blends back.
const BUSY: &str = "
duration = 1.2
model = [{ name = 'a', file = 'figure.glb', clip = 'Walk', root_motion = true }]
play = [{ model = 'a', clip = 'Walk', time = 0.2, fade = 0.3, speed = 2 }]
ragdoll = [{ model = 'a', time = 0.41, strength = 0.5, end = 0.8, fade = 0.2 }]
node = [
    { name = 'floor', shape = { box = [20, 1, 20] }, location = [0, -0.5, 0] },
    { name = 'crate', shape = { box = [0.3, 0.2, 0.4] }, parent = 'arm', location = [0, 1, 0] },
    { name = 'arm', location = [2, 0, 0], scale = [2, 1, 1] },
    { name = 'ram', shape = { sphere = 0.2 }, location = [2, 0.2, 0] },
]
key = [
    { node = 'arm', rotation = { euler = [0, 0, 0] } },
    { node = 'arm', rotation = { euler = [0, 0, 60] }, time = 1 },
    { node = 'ram', scale = 1 },
    { node = 'ram', scale = 2, time = 0.5, interpolation = 'step' },
    { node = 'ram', scale = 1, time = 0.75 },
]
body = [
    { node = 'floor', kind = 'fixed' },
    { node = 'crate', time = 0.3 },
    { node = 'ram', kind = 'kinematic' },
]
event = [
    { op = 'impulse', node = 'crate', impulse = [0, 9, 9], time = 0.5 },
    { op = 'unparent', node = 'crate', time = 0.7 },
]
ik = [{ solver = 'aim', tip = 'Head', target = 'crate' }]
";

/// A rope that snaps, a spring, a slider, and a sensor that grows.
const TIED: &str = "
duration = 1.2
node = [
    { name = 'a', shapes = [{ sphere = 0.2 }, { box = [1, 0.1, 0.1], location = [0.5, 0, 0] }] },
    { name = 'b', shape = { sphere = 0.2 }, location = [0, -1, 0.3] },
    { name = 'c', shape = { sphere = 0.2 }, location = [2, -1, 0] },
    { name = 'zone', shape = { sphere = 0.5 }, location = [0, -3, 0] },
]
key = [{ node = 'zone', scale = 1 }, { node = 'zone', scale = 3, time = 1 }]
body = [{ node = 'a' }, { node = 'b' }, { node = 'c' }, { node = 'zone', kind = 'kinematic', sensor = true }]
joint = [
    { bodies = ['a'], kind = 'distance', other_anchor = [0, 1, 0], max = 2.3, break_force = 2000 },
    { bodies = ['b', 'a'], kind = 'distance', frequency = 2, damping = 0.1 },
    { bodies = ['c', 'b'], kind = 'slider', axis = [1, 0, 0], speed = 0.3, max = 0.2 },
]
";

/// `scene` is sought back and forth, and compared with one that has never been elsewhere.
fn assert_history_is_forgotten(name: &str, open: impl Fn() -> Scene, longest: f32) {
    let (mut scene, mut random) = (open(), Random::new(7));
    let mut times = vec![0.5, 0.5, 0.7, 0.705, 0.71, 0.7, -0.25, 0.0, 0.3, 0.41, 1.0];
    times.extend((0..5).map(|_| f64::from(random.range(0.0, longest))));
    for time in times {
        let mut fresh = open();
        fresh.seek(time).unwrap();
        scene.seek(time).unwrap();
        assert_eq!(scene.time(), time);
        assert!(scene.inspect().unwrap() == fresh.inspect().unwrap(), "{name} at {time} s");
    }
}

#[test]
fn any_order_of_seeks_gives_the_bits_of_a_first_seek() {
    for name in ["handover.toml", "hero.toml", "slope.toml", "throw.toml", "walk.toml"] {
        assert_history_is_forgotten(name, || Scene::open(example(name)).unwrap(), 3.5);
    }
    assert_history_is_forgotten("joints", || open(TIED).unwrap(), 1.2);
    for level in SimdLevel::available() {
        level.scope(|| assert_history_is_forgotten(level.name(), || open(BUSY).unwrap(), 1.2));
    }
}

#[test]
fn at_each_frame_a_seek_shows_what_playing_through_baked() {
    for mut scene in [
        open(BUSY).unwrap(),
        open(TIED).unwrap(),
        cast(60.0),
        Scene::open(example("slope.toml")).unwrap(),
    ] {
        let gltf = Gltf::from_bytes(&scene.bake().unwrap().to_bytes().unwrap());
        for frame in [70, 3, 30, 31, 42, 45, 60, 0] {
            let time = f64::from(frame) / scene.fps();
            scene.seek(time - 0.004).unwrap();
            scene.seek(time).unwrap();
            let (baked, worlds) = (gltf.worlds(Some(0), time), scene.worlds().unwrap());
            for (name, world) in scene.node_names().iter().zip(worlds) {
                let is_near =
                    baked[gltf.node(name)].abs_diff_eq(Mat4::from(world).as_dmat4(), 1e-4);
                assert!(is_near, "`{name}` in frame {frame} of {scene:?}");
            }
        }
    }
}

/// Characters with locked feet, under a play, which are struck, hand a prop over and go limp.
fn cast(fps: f64) -> Scene {
    let character = "
        model = 'figure.glb'
        root_motion = true
        parameters = { speed = 0 }
        triggers = ['wave']
        state = [
            { name = 'move', clips = ['Idle', 'WalkAhead'], by = 'speed', at = [0, 1] },
            { name = 'wave', clip = 'Wave', loop = false, speed = 4 },
        ]
        transition = [{ to = 'wave', when = 'wave' }, { to = 'move', when = ['end', 'speed > 0.7'] }]
        ik = [{ name = 'feet', root = 'Hips', tips = ['LeftFoot', 'RightFoot'], lock = 0.2 }]";
    let text = "
        duration = 1.2
        model = [{ file = 'a.character.toml', count = 18, stagger = 0.13 }]
        play = [{ model = 'a.17', clip = 'Run', time = 0.31, fade = 0.4, weight = 0.6 }]
        node = [{ name = 'cup', parent = 'a.1/LeftHand', shape = { sphere = 0.1 } }]
        key = [
            { node = 'a', parameters = { speed = 0 } },
            { node = 'a', parameters = { speed = 0.6 }, time = 0.5, interpolation = 'step' },
            { node = 'a', parameters = { speed = 1 }, time = 0.705 },
        ]
        event = [
            { op = 'trigger', node = 'a.1', name = 'wave', time = 0.3 },
            { op = 'trigger', node = 'a.17', name = 'wave', time = 0.4111 },
            { op = 'parent', node = 'cup', parent = 'a.17/Head', time = 0.503 },
        ]
        body = [{ node = 'cup', time = 0.71 }]
        ragdoll = [{ model = 'a.2', time = 0.41, strength = 0.5 }]";
    let figure = std::fs::read(example("models/figure.glb")).unwrap();
    let options = with_files(vec![("figure.glb", figure), ("a.character.toml", character.into())]);
    Scene::from_bytes("scene.toml", text, &options.fps(fps)).unwrap()
}

#[test]
fn characters_depend_on_neither_the_frame_rate_nor_earlier_seeks() {
    assert_history_is_forgotten("characters", || cast(60.0), 1.2);
    let [slow, fast] = [7.0, 70.0].map(|fps| {
        let gltf = Gltf::from_bytes(&cast(fps).bake().unwrap().to_bytes().unwrap());
        gltf.worlds(Some(0), 1.0)
    });
    assert!(slow.iter().zip(&fast).all(|(slow, fast)| slow.abs_diff_eq(*fast, 1e-5)));
}

#[test]
fn a_falling_body_is_on_its_parabola_whichever_way_it_is_reached() {
    let mut scene = open("node = [{ name = 'a' }]\nbody = [{ node = 'a', mass = 1 }]").unwrap();
    for time in [1.0, 0.2525, 2.0, 0.5] {
        scene.seek(time).unwrap();
        let height = f64::from(scene.world("a").unwrap().translation.y);
        assert!((height + 9.81 * time * time / 2.0).abs() < 1e-3, "{height} at {time} s");
    }
}

#[test]
fn a_refused_seek_leaves_the_scene_where_it_was() {
    let text = "
        node = [{ name = 'a' }, { name = 'b', parent = 'a' }]
        body = [{ node = 'b', mass = 1, velocity = [1, 0, 0] }]
        gravity = [0, 0, 0]
        event = [{ op = 'parent', node = 'a', parent = 'b', time = 2 }]";
    let mut scene = open(text).unwrap();
    scene.seek(1.0).unwrap();
    let before = scene.world("b").unwrap();
    assert!(before.translation.abs_diff_eq(Vec3A::X, 1e-5));
    for (time, kind, line) in [
        (f64::NAN, ErrorKind::Invalid, None),
        (f64::INFINITY, ErrorKind::Invalid, None),
        (1e9, ErrorKind::Limit, None),
        (3.0, ErrorKind::Invalid, Some(5)),
    ] {
        let error = scene.seek(time).unwrap_err();
        assert_eq!((error.kind(), error.line()), (kind, line), "{error}");
        assert_eq!((scene.time(), scene.world("b").unwrap()), (1.0, before));
    }
}

#[test]
fn a_model_plays_its_first_clip_a_named_one_or_none() {
    let pose = |options: SceneOptions| {
        let mut scene = Scene::open_with(example("models/figure.glb"), &options).unwrap();
        scene.seek(0.3).unwrap();
        scene.inspect().unwrap()
    };
    let first = pose(SceneOptions::new());
    assert!(first == pose(SceneOptions::new().clip(&first.clips[0].name)));
    assert!(first != pose(SceneOptions::new().clip(&first.clips[1].name)));
    let at_rest = Gltf::open(example("models/figure.glb"));
    for node in pose(SceneOptions::new().at_rest()).nodes {
        let truth = at_rest.worlds(None, 0.0)[at_rest.node(&node.name)];
        assert!(truth.abs_diff_eq(Mat4::from(node.world).as_dmat4(), 1e-5), "{}", node.name);
    }
}

#[test]
fn a_scene_moves_to_another_thread_and_bakes_on_two_at_once() {
    let mut scene = open(BUSY).unwrap();
    scene.seek(0.6).unwrap();
    let (here, expected) = (scene.worlds().unwrap(), open(BUSY).unwrap().bake().unwrap());
    let mut scene = std::thread::spawn(move || scene).join().unwrap();
    std::thread::scope(|threads| {
        for bake in [(); 2].map(|()| threads.spawn(|| scene.bake().unwrap())) {
            assert!(bake.join().unwrap().to_bytes().unwrap() == expected.to_bytes().unwrap());
        }
    });
    assert_eq!((scene.time(), scene.worlds().unwrap()), (0.6, here));
}
