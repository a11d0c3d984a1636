//! A packed character is the one that was described.

use std::f32::consts::TAU;
use std::sync::atomic::{AtomicUsize, Ordering};

use jointwise::clip::Curve;
use jointwise::clip::Interpolation::{Cubic, Linear, Step};
use jointwise::crowd::{
    Amount, CharacterDescription, Exposed, IkDescription, LodDescription, ReferencePose,
    RootMotionMode, SocketDescription, StateDescription,
};
use jointwise::glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use jointwise::ik::SolverKind;
use jointwise::math::{EulerOrder, Rotation};
use jointwise::{Character, CharacterId, Clip, Crowd, Limit, NodeId, Poses, Rig, Track, Transform};
use jointwise_testkit::Random;

use crate::animated::way;
use crate::figure::*;

pub const TOLERANCE: f32 = 5e-4;

/// Steps that take `seconds` a cycle, `metres` ahead and round a bend of `turn` radians.
fn gait(rig: &Rig, name: &str, seconds: f32, metres: f32, turn: f32) -> Clip {
    let phases = Vec::from_iter((0..=24).map(|key| key as f32 / 24.0));
    let times = Vec::from_iter(phases.iter().map(|phase| phase * seconds));
    let node = |name| rig.find(name).unwrap();
    let turns = |name, rotation: &dyn Fn(f32) -> Quat| {
        let keys = Vec::from_iter(phases.iter().map(|&phase| rotation(phase)));
        Track::rotation(node(name), Linear, &times, &keys).unwrap()
    };
    let place = |&phase: &f32| {
        let ahead = Quat::from_rotation_y(turn * phase / 2.0) * Vec3::Z * metres * phase;
        vec3(turn, 0.9 + 0.02 * (2.0 * TAU * phase).cos(), 0.0) + ahead
    };
    let swing = |phase: f32| 0.5 * (TAU * phase + metres).sin();
    let tracks = vec![
        Track::location(node("hips"), Linear, &times, &Vec::from_iter(phases.iter().map(place)))
            .unwrap(),
        turns("hips", &|phase| Quat::from_rotation_y(turn * phase)),
        turns("left thigh", &|phase| Quat::from_rotation_x(swing(phase))),
        turns("right thigh", &|phase| Quat::from_rotation_x(-swing(phase))),
        turns("shoulder", &|phase| Quat::from_rotation_y(swing(phase))),
    ];
    let clip = Clip::new(name, tracks).unwrap();
    clip.with_event("step", 0.1 * seconds).unwrap().with_event("step", 0.6 * seconds).unwrap()
}

/// A spline, steps, a scale, morph weights and a curve. It lasts longer than its keys.
fn flourish(rig: &Rig) -> Clip {
    let node = |name| rig.find(name).unwrap();
    let (still, times) = (Quat::from_xyzw(0.0, 0.0, 0.0, 0.0), [0.0, 0.25, 0.5]);
    let spline = [0.0, 1.2, -0.3].map(|angle| [still, Quat::from_rotation_z(angle), still]);
    let tracks = [
        Track::rotation(node("elbow"), Cubic, &times, spline.as_flattened()),
        Track::location(node("gauge"), Step, &times, &Vec3::AXES),
        Track::scale(node("hand"), Linear, &times, &[1.0, 1.5, 0.8].map(Vec3::splat)),
    ];
    let weights = Curve::new(Linear, 2, times, [0.0, 0.3, 0.0, 0.9, 1.0, 0.9]).unwrap();
    let blink = Curve::new(Cubic, 1, times, [0.0, 0.0, 2.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]).unwrap();
    let grip = Curve::new(Step, 1, [0.0, 0.3], [1.0, 0.25]).unwrap();
    Clip::new("flourish", tracks.map(Result::unwrap).into())
        .and_then(|clip| clip.with_morphs(node("head"), 0, weights))
        .and_then(|clip| clip.with_morphs(node("head"), 2, blink))
        .and_then(|clip| clip.with_duration(0.75))
        .and_then(|clip| clip.with_event("hit", 0.7))
        .and_then(|clip| clip.with_curve("grip", grip))
        .unwrap()
}

/// No field of the description is as `new` leaves it.
pub fn everything() -> CharacterDescription {
    let mut figure = full();
    let rig = &mut figure.rig;
    let [neck, head, chest] = ["neck", "head", "chest"].map(|name| rig.find(name).unwrap());
    // A slot that is used again, and one that stays vacant.
    let gone = ["a", "b"].map(|name| rig.add(name, None, Transform::IDENTITY).unwrap());
    gone.into_iter().for_each(|node| rig.remove(node).unwrap());
    let cape = rig.add("cape ü", Some(chest), Transform::from_location(-Vec3::Z)).unwrap();
    let shear = Affine3A::from_cols_array(&[1., 0., 0., 0.3, 1., 0., 0., 0., 2., 0., 0.1, 0.]);
    rig.set_parent_inverse(cape, shear).unwrap();
    let tilt = Rotation::Euler { angles: vec3(0.1, 7.0, 0.0), order: EulerOrder::ZXY };
    rig.set_rest_rotation(cape, tilt).unwrap();
    rig.set_rest_rotation(neck, Rotation::AxisAngle { axis: Vec3::X, angle: 0.1 }).unwrap();

    figure.clips.truncate(1);
    figure.clips.extend([
        gait(rig, "walk", 1.0, 1.2, 0.0),
        gait(rig, "run", 0.7, 2.4, 0.0),
        gait(rig, "veer", 1.1, 1.0, 0.8),
        flourish(rig),
        Clip::new("nothing", Vec::new()).unwrap(),
    ]);
    figure.morphs = vec![(head, vec![0.0, 0.1, 0.2])];
    figure.morph_joints = vec![Some(neck), None, None];
    figure.boxes = vec![(head, [Vec3::splat(-0.1), Vec3::splat(0.2)])];
    figure.root_motion = RootMotionMode::Move;
    figure.parameters = vec![("speed".into(), 1.0), ("side".into(), 0.0)];
    figure.triggers = vec!["attack".into()];
    figure.layers[0].model_space = true;
    figure.layers[1].reference = ReferencePose::Clip("idle".into());
    figure.layers[1].weight = Amount::Named("side".into());

    let gaits = [("idle", 0.0), ("walk", 1.2), ("run", 3.4)];
    let mut roam = StateDescription::blend("roam", "speed", &gaits);
    roam.by.push("side".into());
    roam.clips.push("veer".into());
    roam.at.push(Vec2::ONE);
    let mut attack = StateDescription::clip("attack", "flourish").once();
    (attack.speed, attack.root_motion) = (Amount::Fixed(1.5), Some(false));
    let mut breathe = StateDescription::clip("breathe", "flourish").in_layer("breath");
    breathe.mask.push(("chest".into(), 0.5));
    let nod = StateDescription::clip("nod", "idle").in_layer("upper");
    figure.states =
        vec![StateDescription::blend("move", "speed", &gaits), roam, attack, breathe, nod];
    figure.transitions = vec![
        way(None, "attack", &["attack"], 0.1),
        way(Some("attack"), "move", &["end"], 0.2),
        way(Some("move"), "roam", &["side > 0.5", "phase >= 0.25"], 0.3),
        way(Some("roam"), "move", &["side <= 0.1"], 0.0),
    ];

    let mut reach = IkDescription::new("reach", SolverKind::Dls, "chest", &["hand"]);
    (reach.target, reach.pole) = (Some("cape ü".into()), Some("gauge".into()));
    (reach.match_rotation, reach.weight) = (true, Amount::Named("grip".into()));
    let solver = &mut reach.solver;
    (solver.soft, solver.tolerance, solver.iterations) = (0.05, Some(0.002), Some(7));
    (solver.restarts, solver.seed, solver.stiffness) =
        (1, u64::MAX - 5, vec![("chest".into(), 0.8)]);
    let mut body = IkDescription::new("body", SolverKind::FullBody, "hips", &["head", "hand"]);
    (body.solver.priorities, body.solver.travel) = (vec![2.0, 0.5], Some(0.25));
    figure.ik.extend([reach, body]);
    figure.ik[0].solver.middle = Some("elbow".into());
    figure.ik[1].solver.floor = Some(("gauge".into(), Vec3::Y));
    figure.ik[1].solver.lean = Some(0.3);
    (figure.ik[2].solver.up, figure.ik[2].solver.up_axis) = (Vec3::Y, Some(Vec3::Y));
    figure.limits = vec![
        ("elbow".into(), Limit::hinge(Vec3::Y, -2.0, 0.1).unwrap()),
        ("neck".into(), Limit::cone(Vec3::Y, 0.7, [-1.0, 0.9]).unwrap()),
    ];
    let mut far = LodDescription::every(4);
    (far.without, far.ik) = (vec!["shoulder".into()], false);
    figure.lods = vec![LodDescription::every(2), far];
    figure
}

/// What a game does to a character of [`everything`] in its step number `step`. The kept file's
/// story depends on it.
pub fn steer(crowd: &mut Crowd, id: CharacterId, step: usize) {
    let character = crowd.character().clone();
    let set = [("speed", 1.5 + 1.5 * (step as f32 / 9.0).sin()), ("side", (step / 15 % 2) as f32)];
    for (name, value) in set {
        crowd.set_parameter(id, character.parameter(name).unwrap(), value).unwrap();
    }
    if step % 40 == 32 {
        crowd.trigger(id, character.trigger("attack").unwrap()).unwrap();
    }
}

/// From the exact curves.
fn worlds(rig: &Rig, clip: &Clip, time: f32) -> Vec<Affine3A> {
    let mut posed = rig.clone();
    for track in clip.tracks() {
        let mut basis = posed.rest(track.node()).unwrap();
        track.apply(time, &mut basis);
        posed.set_rest(track.node(), basis).unwrap();
    }
    let mut poses = Poses::new(&posed, 1);
    rig.nodes().map(|node| poses.world(0, node).unwrap()).collect()
}

#[test]
fn events_states_and_travel_are_exact_and_poses_within_the_tolerance() {
    let bytes = everything().pack(Some(TOLERANCE)).unwrap().bytes;
    let characters = [Character::new(everything()), Character::from_bytes(&bytes)];
    let characters = characters.map(Result::unwrap);
    on_every_level(|| {
        let [mut plain, mut packed] = characters.each_ref().map(Crowd::new);
        let [id, _] = [&mut plain, &mut packed].map(|it| it.spawn(at(1.0, 0.0, 2.0)).unwrap());
        let (mut random, mut events) = (Random::new(18), 0);
        for step in 0..200 {
            let seconds = random.range(0.0, 0.1);
            for crowd in [&mut plain, &mut packed] {
                steer(crowd, id, step);
                crowd.animate(seconds).unwrap();
            }
            events += plain.events().len();
            assert_eq!(packed.events(), plain.events());
            assert_eq!(packed.explain(id), plain.explain(id));
            assert_eq!(packed.root(id), plain.root(id));
            assert_eq!(packed.morph_weights(id), plain.morph_weights(id));
            for node in plain.character().rig().nodes() {
                let [a, b] = [&plain, &packed].map(|it| it.world(id, node).unwrap().translation);
                // Three layers each bring the error of their own clips.
                assert!(a.distance(b) <= 3.0 * TOLERANCE, "{node:?} in step {step}: {a}, {b}");
            }
        }
        assert!(events > 30 && plain.root(id).unwrap().translation.length() > 3.0);
    });
}

#[test]
fn every_field_of_the_description_comes_back() {
    let mut exposing = bare();
    (exposing.exposed, exposing.root_motion) = (Exposed::All, RootMotionMode::Report);
    for mut source in [everything(), exposing, CharacterDescription::new(Rig::new(), Vec::new())] {
        let mut found =
            CharacterDescription::from_bytes(&source.pack(None).unwrap().bytes).unwrap();
        let nodes = |rig: &Rig| {
            let parts = |id: NodeId| {
                let rest = (rig.rest(id), rig.rest_rotation(id), rig.parent_inverse(id));
                format!("{id:?} {:?} {:?} {rest:?}", rig.name(id), rig.parent(id))
            };
            Vec::from_iter(rig.nodes().map(parts))
        };
        assert_eq!(nodes(&found.rig), nodes(&source.rig));
        for description in [&mut found, &mut source] {
            description.rig = Rig::new();
            for clip in &mut description.clips {
                *clip = clip.clone().with_tracks(Vec::new()).unwrap();
            }
        }
        assert_eq!(format!("{found:#?}"), format!("{source:#?}"));
    }
}

#[test]
fn clips_that_were_put_in_place_travel_again() {
    let mut figures = [everything(), everything()];
    // Hips that travel under a root, which stands still, but away from its rest.
    let CharacterDescription { rig, clips, .. } = &mut figures[1];
    let root = rig.add("root", None, Transform::IDENTITY).unwrap();
    rig.set_parent(rig.find("hips").unwrap(), Some(root)).unwrap();
    for clip in &mut clips[..4] {
        let mut tracks = clip.tracks().to_vec();
        tracks.push(Track::location(root, Linear, &[0.0], &[vec3(3.0, 0.0, 1.0)]).unwrap());
        tracks.push(Track::rotation(root, Linear, &[0.0], &[Quat::from_rotation_y(1.0)]).unwrap());
        *clip = clip.clone().with_tracks(tracks).unwrap();
    }
    for source in figures {
        let packed = source.pack(Some(TOLERANCE)).unwrap();
        let found = CharacterDescription::from_bytes(&packed.bytes).unwrap();
        for (clip, again) in source.clips.iter().zip(&found.clips) {
            for &time in clip.tracks().iter().flat_map(Track::times) {
                let [a, b] = [clip, again].map(|clip| worlds(&source.rig, clip, time));
                for (a, b) in a.iter().zip(b) {
                    let off = a.translation.distance(b.translation);
                    assert!(off <= TOLERANCE, "{off} in `{}` at {time}", clip.name());
                }
            }
        }
    }
}

#[test]
fn a_far_socket_is_held_to_the_tolerance_and_leaves_the_default_alone() {
    let mut figure = bare();
    figure.clips.push(gait(&figure.rig, "stroll", 1.0, 1.0, 0.3));
    let usual = figure.pack(None).unwrap().tolerance;
    figure.sockets.push(SocketDescription::new(
        "tip",
        "hand",
        Transform::from_location(20.0 * Vec3::X),
    ));
    let packed = figure.pack(None).unwrap();
    assert_eq!(packed.tolerance, usual);
    for key in 0..=24 {
        let [a, b] =
            [Character::new(figure.clone()), Character::from_bytes(&packed.bytes)].map(|it| {
                let mut crowd = Crowd::new(&it.unwrap());
                let id = crowd.spawn(Affine3A::IDENTITY).unwrap();
                crowd.play(id, BASE, jointwise::Layer::new(3, key as f32 / 24.0)).unwrap();
                crowd.update(0.0).unwrap();
                position(&crowd, id, "tip")
            });
        assert!(a.distance(b) <= usual, "{a}, {b}");
    }
}

#[test]
fn the_report_is_true_and_the_bytes_are_always_the_same() {
    let (figure, done) = (everything(), AtomicUsize::new(0));
    let progress = |clips| _ = done.fetch_max(clips, Ordering::Relaxed);
    let packed = figure.pack_with(Some(TOLERANCE), &progress).unwrap();
    assert_eq!(done.into_inner(), figure.clips.len());
    assert_eq!(packed, everything().pack(Some(TOLERANCE)).unwrap());
    let loaded = Character::from_bytes(&packed.bytes).unwrap();
    for (index, (report, clip)) in packed.clips.iter().zip(&figure.clips).enumerate() {
        assert_eq!((report.name.as_str(), report.duration), (clip.name(), clip.duration()));
        assert_eq!(Some(report.sampled_bytes), loaded.clips().clip_bytes(index));
        assert!((0.0..=TOLERANCE).contains(&report.error));
    }
    // A copy of a clip adds just what the report says.
    let mut more = bare();
    let before = more.pack(Some(TOLERANCE)).unwrap();
    more.clips.push(more.clips[1].clone());
    let after = more.pack(Some(TOLERANCE)).unwrap();
    assert_eq!(after.bytes.len() - before.bytes.len(), after.clips[3].bytes);
}

#[test]
fn what_cannot_be_packed_is_refused_in_words() {
    let refusal = |figure: CharacterDescription| figure.pack(None).unwrap_err().to_string();
    for tolerance in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(bare().pack(Some(tolerance)).unwrap_err().to_string().contains("tolerance"));
    }
    let mut figure = everything();
    figure.states[0].clips[1] = "wlak".into();
    assert_eq!(refusal(figure), "in the state `move`: `wlak` is not the name of any clip");

    let mut figure = everything();
    figure.ik[3].solver.iterations = Some(u32::MAX);
    assert!(refusal(figure).starts_with("in the solver `reach`: more than the limit of 10000"));

    let mut figure = bare();
    let huge = |name| {
        let (node, keys) = (figure.rig.find(name).unwrap(), [Vec3::ONE, Vec3::splat(1e7)]);
        Track::scale(node, Linear, &[0.0, 1.0], &keys).unwrap()
    };
    figure.clips.push(Clip::new("swell", vec![huge("hips"), huge("neck")]).unwrap());
    assert_eq!(refusal(figure), "the place or size of `neck` passes the limit of 1e12");

    // The layer would multiply the hand's scale by 1e20.
    let mut figure = everything();
    let hand = figure.rig.find("hand").unwrap();
    let tiny = Transform { scale: Vec3::splat(1e-20), ..figure.rig.rest(hand).unwrap() };
    figure.rig.set_rest(hand, tiny).unwrap();
    figure.ik.clear();
    assert_eq!(refusal(figure), "the place or size of `hand` passes the limit of 1e12");
}
