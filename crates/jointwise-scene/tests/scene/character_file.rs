//! What the tables of a character file mean.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::sync::{Arc, Mutex};

use jointwise::crowd::{Amount, ReferencePose, RootMotionMode};
use jointwise::glam::{Affine3A, Vec2, Vec3};
use jointwise::{Crowd, Limit};
use jointwise_scene::{CharacterFile, Error, OpenOptions};

use crate::support::example;

pub fn figure() -> Vec<u8> {
    std::fs::read(example("models/figure.glb")).unwrap()
}

/// `hero.character.toml`, beside which is `figure.glb`.
pub fn open_whole(text: &str) -> Result<CharacterFile, Error> {
    let options = OpenOptions::new().resolver(|path| match path {
        "figure.glb" => Ok(figure()),
        _ => Err(ErrorKind::NotFound.into()),
    });
    CharacterFile::from_bytes_with("hero.character.toml", text, &options)
}

/// The same, for all of a file but its `model`.
pub fn open(text: &str) -> Result<CharacterFile, Error> {
    open_whole(&format!("model = 'figure.glb'\n{text}"))
}

#[test]
fn states_transitions_and_layers_become_their_descriptions() {
    let file = open(
        "root_motion = 'report'
        parameters = { y = 1, x = -2.5 }
        triggers = ['go']
        clip = [{ name = 'Wave', curves = { up = [[0, 0], [1, 1]] } }]
        layer = [
            { name = 'a', mask = { LeftHand = 0, Chest = 0.5 }, weight = 'up', space = 'Model' },
            { name = 'b', mask = ['Head'], additive = true, reference = 'Idle', weight = 0.25 },
            { name = 'c', additive = true, reference = 'rest', weight = 'x' },
        ]
        state = [
            { name = 'plane', clips = ['Idle', 'Run'], by = ['x', 'y'], at = [[0, 1], [2, 3.5]] },
            { name = 'back', clip = 'Walk', layer = 'base', loop = false, speed = -1, root_motion = false },
            { name = 'none', layer = 'a' },
            { name = 'wave', layer = 'a', clip = 'Wave', speed = 'y', mask = 'Neck' },
        ]
        transition = [
            { from = ['plane', 'back'], to = 'back', when = ['go', 'x>=1'], duration = 0 },
            { to = 'none', when = 'end' },
        ]",
    );
    let file = file.unwrap();
    let hero = file.description();
    assert_eq!(hero.root_motion, RootMotionMode::Report);
    assert_eq!(hero.parameters, [("y".into(), 1.0), ("x".into(), -2.5)]);
    assert_eq!(hero.triggers, ["go"]);

    let [a, b, c] = &hero.layers[..] else { panic!() };
    assert_eq!(a.mask, [("Chest".into(), 0.5), ("LeftHand".into(), 0.0)]);
    assert_eq!((&a.weight, a.model_space, a.additive), (&Amount::Named("up".into()), true, false));
    assert_eq!((&b.weight, b.model_space, b.additive), (&Amount::Fixed(0.25), false, true));
    assert_eq!(b.reference, ReferencePose::Clip("Idle".into()));
    assert_eq!((&c.reference, c.mask.len()), (&ReferencePose::Rest, 0));

    let [plane, back, none, wave] = &hero.states[..] else { panic!() };
    assert!(plane.by == ["x", "y"] && plane.at == [Vec2::Y, Vec2::new(2.0, 3.5)] && plane.looping);
    assert_eq!((&back.layer, back.looping, back.root_motion), (&None, false, Some(false)));
    assert_eq!((&back.speed, &wave.speed), (&Amount::Fixed(-1.0), &Amount::Named("y".into())));
    assert!(none.clips.is_empty() && wave.mask == [("Neck".into(), 1.0)]);

    let shown = hero.transitions.iter().map(|it| {
        let when = Vec::from_iter(it.when.iter().map(ToString::to_string)).join(", ");
        format!("{} {} [{when}] {}", it.from.as_deref().unwrap_or("*"), it.to, it.duration)
    });
    let expected = ["plane back [go, x >= 1] 0", "back back [go, x >= 1] 0", "* none [end] 0.2"];
    assert_eq!(Vec::from_iter(shown), expected);
}

#[test]
fn clips_are_copied_brought_in_replaced_and_marked() {
    let file = open(
        "clip = [
            { name = 'Walk', events = { step = [0, 0.5], end = 1.0004 } },
            { name = 'Again', clip = 'Jog', events = { own = 0.1 } },
            { name = 'Jog', file = 'figure.glb', clip = 'Run', events = { step = 0.35 } },
            { name = 'Idle', file = 'figure.glb', clip = 'Wave' },
            { name = 'Run', file = 'figure.glb' },
            { name = 'Walk', curves = { grip = [[0.25, 2], [0.75, 4]] } },
        ]",
    );
    let file = file.unwrap();
    let (clips, own) = (&file.description().clips, file.model().clips());
    assert!(own.iter().zip(clips).all(|(own, clip)| own.name() == clip.name()));
    let clip = |name| &clips[file.character().clip(name).unwrap()];
    let durations = ["Again", "Jog", "Idle", "Run"].map(|name| clip(name).duration());
    assert_eq!(durations, [0.7, 0.7, 2.0, 0.7]);
    assert_eq!(
        clip("Walk").events(),
        [("step".into(), 0.0), ("step".into(), 0.5), ("end".into(), 1.0)]
    );
    assert_eq!(clip("Again").events(), [("own".into(), 0.1)]);
    let grip = &clip("Walk").curves()[0].1;
    assert_eq!([0.0, 0.5, 1.0].map(|time| grip.sample(time).next().unwrap()), [2.0, 3.0, 4.0]);
}

#[test]
fn sockets_hang_in_any_order_and_a_node_without_a_parent_moves_with_the_character() {
    let file = open(
        "node = [
            { name = 'tassel', parent = 'hat', location = [0, 0, 1] },
            { name = 'hat', parent = 'Head', location = [0, 0.2, 0], rotation = { euler = [0, 90, 0] } },
            { name = 'under', parent = 'ahead', location = [0, -1, 0] },
            { name = 'ahead', location = [0, 1, 2] },
        ]",
    );
    let hero = file.unwrap().character().clone();
    let mut crowd = Crowd::new(&hero);
    let id = crowd.spawn(Affine3A::from_translation(Vec3::X * 5.0)).unwrap();
    crowd.update(0.1).unwrap();
    for (name, expected) in [("tassel", [6.0, 1.78, 0.0]), ("under", [5.0, 0.0, 2.0])] {
        let found = crowd.world(id, hero.node(name).unwrap()).unwrap().translation;
        assert!(found.abs_diff_eq(expected.into(), 1e-5), "{name} is at {found}");
    }
}

#[test]
fn solvers_have_the_scenes_defaults_and_names_of_their_own() {
    let file = open(
        "parameters = { hold = 1 }
        ik = [
            { root = 'Hips', tips = ['LeftFoot', 'RightFoot'], lock = 0.1, floor = 'Body' },
            { tip = 'LeftHand', target = 'RightHand', pole = 'Hips', match_rotation = true, weight = 'hold' },
            { name = 'LeftHand', solver = 'aim', tip = 'Head' },
            { name = 'all', root = 'Hips', goals = [{ tip = 'Head', weight = 2 }, { tip = 'RightHand' }] },
        ]
        limit = [{ node = 'LeftForeArm', cone = {} }, { node = 'LeftForeArm', hinge = { min = -90, max = 0 } }]",
    );
    let file = file.unwrap();
    let [feet, hand, aim, all] = &file.description().ik[..] else { panic!() };
    assert_eq!(
        [feet, hand, aim, all].map(|ik| &*ik.name),
        ["feet", "LeftHand#2", "LeftHand", "all"]
    );
    assert_eq!((feet.solver.lock, &feet.solver.floor), (0.1, &Some(("Body".into(), Vec3::Y))));
    assert_eq!((&*hand.solver.root, &hand.weight), ("LeftArm", &Amount::Named("hold".into())));
    assert_eq!((hand.target.as_deref(), hand.pole.as_deref()), (Some("RightHand"), Some("Hips")));
    assert!(hand.match_rotation && aim.solver.root == "Head" && aim.solver.axis == Vec3::Z);
    assert_eq!(
        (&all.solver.priorities[..], file.character().effectors("all").count()),
        (&[2.0, 1.0][..], 2)
    );
    let later = Limit::hinge(Vec3::X, -90f32.to_radians(), 0.0).unwrap();
    assert_eq!(file.description().limits, [("LeftForeArm".into(), later)]);
    assert!(file.warnings().is_empty());
}

#[test]
fn a_name_is_found_in_either_unicode_form() {
    let text = "parameters = { 'élan' = 0 }
        state = [{ name = 'défi', clip = 'Walk', speed = 'e\u{301}lan' }]
        transition = [{ to = 'de\u{301}fi', when = 'e\u{301}lan > 1' }]";
    let file = open(text).unwrap();
    let transition = &file.description().transitions[0];
    assert_eq!((&*transition.to, &*transition.when[0].to_string()), ("défi", "élan > 1"));
}

#[test]
fn a_loader_that_cannot_block_learns_of_all_files_in_one_try() {
    let text = "model = '../models/figure.glb'
        clip = [{ name = 'Walk', file = 'a.glb' }, { name = 'Run', file = 'moves\\b.glb' }]";
    let (mut fetched, mut tries) = (HashMap::new(), 0);
    let file = loop {
        let wanted = Arc::new(Mutex::new(BTreeSet::new()));
        let (have, lacking) = (fetched.clone(), wanted.clone());
        let options = OpenOptions::new().resolver(move |path| {
            have.get(path).cloned().ok_or_else(|| {
                lacking.lock().unwrap().insert(path.to_owned());
                ErrorKind::NotFound.into()
            })
        });
        tries += 1;
        match CharacterFile::from_bytes_with("cast/hero.character.toml", text, &options) {
            Ok(file) => break file,
            Err(error) => assert_eq!(tries, 1, "{error}"),
        }
        fetched.extend(wanted.lock().unwrap().iter().map(|path| (path.clone(), figure())));
    };
    let fetched = BTreeSet::from_iter(fetched.keys().map(String::as_str));
    assert_eq!(fetched, ["cast/a.glb", "cast/moves/b.glb", "models/figure.glb"].into());
    assert_eq!((file.model_path().to_str(), file.sources().len()), (Some("models/figure.glb"), 0));
}

#[test]
fn the_examples_steps_fire_where_a_heel_lands() {
    let file = CharacterFile::open(example("hero.character.toml")).unwrap();
    assert_eq!(file.sources(), [example("hero.character.toml"), example("models/figure.glb")]);
    let gltf = jointwise_testkit::Gltf::open(file.model_path());
    for name in ["WalkAhead", "JogAhead", "RunAhead"] {
        let index = file.character().clip(name).unwrap();
        let clip = &file.description().clips[index];
        assert_eq!(clip.events().len(), 2);
        for ((_, time), foot) in clip.events().iter().zip(["LeftFoot", "RightFoot"]) {
            let heel = |after: f32| {
                let time = (time + after).rem_euclid(clip.duration());
                let world = gltf.worlds(Some(index), time.into())[gltf.node(foot)];
                world.transform_point3([0.0, -0.08, -0.06].into()).y
            };
            assert!(heel(-0.05) > 0.004 && heel(0.0).abs() < 0.001, "{foot} in {name}");
        }
    }
}

#[test]
fn the_example_goes_at_about_the_speed_that_it_is_given() {
    let hero = CharacterFile::open(example("hero.character.toml")).unwrap().character().clone();
    for speed in [0.0, 0.3, 0.6, 1.2, 1.6, 2.0, 2.3, 2.7, 3.0] {
        let mut crowd = Crowd::new(&hero);
        let id = crowd.spawn(Affine3A::IDENTITY).unwrap();
        crowd.set_parameter(id, hero.parameter("speed").unwrap(), speed).unwrap();
        (0..600).for_each(|_| crowd.update(0.1).unwrap());
        let velocity = Vec3::from(crowd.root(id).unwrap().translation) / 60.0;
        assert!(velocity.distance(Vec3::Z * speed) < 0.06, "{velocity} for {speed}");
    }
}
