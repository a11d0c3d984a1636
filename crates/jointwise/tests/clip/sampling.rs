//! The sampled form: what it holds, and that its shortcuts change no bit.

use jointwise::clip::{Interpolation::Linear, Mask, Reference};
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::{Clip, ClipSet, Layer, NodeId, Poses, Skin, Track, Transform};
use jointwise_testkit::Random;

use crate::reference::*;

const KEYS: usize = 31;

/// A second at 30 Hz. Each channel has a track, which moves if `moves` says so for its node's index.
fn take(
    random: &mut Random,
    nodes: &[NodeId],
    mut moves: impl FnMut(usize, usize) -> bool,
) -> Clip {
    let times = Vec::from_iter((0..KEYS).map(|key| key as f32 / 30.0));
    let mut tracks = Vec::new();
    for (index, &node) in nodes.iter().enumerate() {
        let mut wave = |channel, middle: Vec3, size: f32| {
            let (offset, swing) = (random.vector(-size, size), random.vector(-size, size));
            let swing = swing * f32::from(moves(index, channel));
            Vec::from_iter(times.iter().map(|time| middle + offset + swing * (6.0 * time).sin()))
        };
        let turns =
            Vec::from_iter(wave(1, Vec3::ZERO, 0.5).into_iter().map(Quat::from_scaled_axis));
        tracks.push(Track::location(node, Linear, &times, &wave(0, Vec3::Y * 0.1, 0.02)).unwrap());
        tracks.push(Track::rotation(node, Linear, &times, &turns).unwrap());
        tracks.push(Track::scale(node, Linear, &times, &wave(2, Vec3::ONE, 0.02)).unwrap());
    }
    Clip::new("take", tracks).unwrap()
}

/// Two in which all moves, two in which some does, and a pose.
fn takes(random: &mut Random, nodes: &[NodeId]) -> Vec<Clip> {
    let mut dice = Random::new(7);
    Vec::from([1.0, 1.0, 0.5, 0.1, 0.0].map(|share| take(random, nodes, |_, _| dice.chance(share))))
}

#[test]
fn any_pattern_of_still_tracks_plays_as_the_curves_do() {
    let mut random = Random::new(51);
    for joints in [1, 7, 8, 9, 21] {
        let (rig, nodes) = chain(joints, 0.1);
        let clips = takes(&mut random, &nodes);
        let sets = [ClipSet::new(&rig, &clips), ClipSet::with_tolerance(&rig, &clips, 1e-3)];
        // The first blocks play only clips in which all moves. Times are on keys, as the tolerance is.
        let layer = |at: usize| {
            Layer::new(at % if at < 32 { 2 } else { 5 }, random.below(KEYS - 1) as f32 / 30.0)
        };
        let layers = Vec::from_iter((0..67).map(layer));
        for (set, tolerance) in sets.iter().flatten().zip([1e-5, 1.01e-3]) {
            on_every_level(|| {
                let mut poses = Poses::new(&rig, layers.len());
                poses.run(set.play(&layers)).unwrap();
                for (instance, layer) in layers.iter().enumerate() {
                    let worlds = chain_worlds(&rig, &clips[layer.clip], layer.time);
                    for (&node, exact) in nodes.iter().zip(worlds) {
                        let found = poses.world(instance, node).unwrap().translation.as_dvec3();
                        assert!(found.distance(exact.translation) < tolerance);
                        let length = poses.basis(instance, node).unwrap().rotation.length();
                        assert!((length - 1.0).abs() < 2e-6, "{length}");
                    }
                }
            });
        }
        assert!(sets.iter().all(Result::is_ok));
    }
}

#[test]
fn a_character_alone_has_the_skinning_matrices_that_it_has_in_any_block() {
    let (mut random, (rig, nodes)) = (Random::new(52), chain(19, 0.1));
    let clips = takes(&mut random, &nodes);
    let bind = |_| Affine3A::from_rotation_translation(random.rotation(), random.vector(-1.0, 1.0));
    let skin = Skin::new(&nodes, &Vec::from_iter(nodes.iter().map(bind))).unwrap();
    let mask = Mask::subtree(&rig, nodes[11]).unwrap();
    let mut layer = |at: usize, is_base: bool| {
        // The first blocks also blend only clips in which all moves.
        let weight = match at {
            ..16 if !is_base => [0.3, 0.7, 1.0][random.below(3)],
            ..32 => f32::from(is_base),
            _ => [0.0, 0.4, 1.0][random.below(3)],
        };
        Layer::new(
            random.below(if at < 16 { 2 } else { 5 }),
            random.range(0.0, if at < 16 { 0.9 } else { 1.2 }),
        )
        .with_weight(weight)
    };
    let all =
        [true, false, false].map(|is_base| Vec::from_iter((0..53).map(|at| layer(at, is_base))));
    for set in [ClipSet::new(&rig, &clips), ClipSet::with_tolerance(&rig, &clips, 1e-3)] {
        let set = set.unwrap();
        on_every_level(|| {
            let play = |range: std::ops::Range<usize>| {
                let [base, over, extra] = all.each_ref().map(|layers| &layers[range.clone()]);
                let (mut poses, mut out) =
                    (Poses::new(&rig, range.len()), vec![[0.0; 12]; 19 * range.len()]);
                let added = set.additive(extra).against(Reference::Rest);
                poses
                    .run((
                        set.play(base),
                        set.blend(over).masked(&mask),
                        added,
                        skin.write(&mut out),
                    ))
                    .unwrap();
                Vec::from_iter(out.as_flattened().iter().map(|it| it.to_bits()))
            };
            assert!(play(0..53) == Vec::from_iter((0..53).flat_map(|at| play(at..at + 1))));
        });
    }
}

#[test]
fn a_track_that_stands_still_in_a_clip_takes_none_of_its_rows() {
    let (mut random, (rig, nodes)) = (Random::new(53), chain(40, 0.1));
    let one = take(&mut random, &nodes, |index, channel| (index, channel) == (17, 1));
    let clips =
        [take(&mut random, &nodes, |_, _| true), one, take(&mut random, &nodes, |_, _| false)];
    let mut set = None;
    let held = allocation_counter::measure(|| set = ClipSet::new(&rig, &clips).ok()).bytes_current;
    let set = set.unwrap();
    assert_eq!(set.packed_bytes(), held as usize);
    let [all, one, none] = [0, 1, 2].map(|clip| set.clip_bytes(clip).unwrap());
    assert!(none < 40 * 3 * 26 + 200, "{none}");
    assert!(one - none < KEYS * 20 + 256, "{one}");
    assert!(all - none < KEYS * (40 * 40 + 4) + 256, "{all}");
    assert_eq!(set.clip_bytes(3), None);
}

#[test]
fn a_held_pose_does_not_tremble() {
    let (rig, nodes) = chain(2, 1.0);
    let turns = [Quat::IDENTITY, Quat::from_rotation_x(0.3), Quat::from_rotation_x(0.3)];
    let track = Track::rotation(nodes[0], Linear, &[0.0, 1.0, 2.0], &turns).unwrap();
    let clips = [Clip::new("hold", vec![track]).unwrap()];
    for set in [ClipSet::new(&rig, &clips), ClipSet::with_tolerance(&rig, &clips, 1e-3)] {
        let layers = Vec::from_iter((0..=20).map(|step| Layer::new(0, 1.0 + step as f32 / 20.0)));
        let mut poses = Poses::new(&rig, layers.len());
        poses.run(set.unwrap().play(&layers)).unwrap();
        assert!((1..=20).all(|at| poses.basis(at, nodes[0]) == poses.basis(0, nodes[0])));
    }
}

/// They are written only where something may have changed them.
#[test]
fn locations_and_scales_that_never_move_come_back_after_anything_has_set_them() {
    let (rig, nodes) = chain(3, 1.0);
    let end = Transform { location: Vec3::X, scale: Vec3::splat(2.0), ..Transform::IDENTITY };
    let hold = |&node: &NodeId| {
        let turns = [Quat::IDENTITY, Quat::from_rotation_x(0.3)];
        [
            Track::location(node, Linear, &[0.0], &[Vec3::Z]),
            Track::scale(node, Linear, &[0.0], &[Vec3::splat(3.0)]),
            Track::rotation(node, Linear, &[0.0, 1.0], &turns),
        ]
    };
    let clip = Clip::new("hold", nodes.iter().flat_map(hold).map(Result::unwrap).collect());
    let set = ClipSet::new(&rig, &[clip.unwrap()]).unwrap();
    let other = ClipSet::new(&rig, &[ramp(&nodes, end)]).unwrap();
    let (whole, half) = ([Layer::new(0, 0.5); 9], [Layer::new(0, 0.5).with_weight(0.5); 9]);
    let edits: [&dyn Fn(&mut Poses); 7] = [
        &|poses| poses.set_basis(8, nodes[1], end).unwrap(),
        &|poses| poses.run(jointwise::rig::rest()).unwrap(),
        &|poses| poses.run(other.play(&whole)).unwrap(),
        &|poses| poses.run((other.blend(&half), set.blend(&half))).unwrap(),
        &|poses| poses.run(set.play(&half)).unwrap(),
        &|poses| poses.run(set.additive(&half).against(Reference::Rest)).unwrap(),
        &|poses| [3, 9].into_iter().for_each(|count| poses.resize(count)),
    ];
    on_every_level(|| {
        let mut poses = Poses::new(&rig, 9);
        poses.run(set.play(&whole)).unwrap();
        let played = poses.basis(8, nodes[1]).unwrap();
        assert_eq!((played.location, played.scale), (Vec3::Z, Vec3::splat(3.0)));
        for edit in edits {
            edit(&mut poses);
            assert_ne!(poses.basis(8, nodes[1]).unwrap(), played);
            poses.run(set.play(&whole)).unwrap();
            assert_eq!(poses.basis(8, nodes[1]).unwrap(), played);
        }
    });
}
