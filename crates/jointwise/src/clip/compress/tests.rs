//! The stored bytes. What packed clips play is tested from outside, in `tests/clip/compression.rs`.

use glam::{Quat, Vec3, Vec4};
use jointwise_testkit::Random;

use super::numbers::{Number, Sparse};
use super::range::{Reader, Writer};
use super::{Compression, Tolerance, compress, expand, metric, search, stream};
use crate::clip::{Channel, Interpolation};
use crate::{Clip, Error, NodeId, Rig, Track, Transform};

const KINDS: [Interpolation; 3] =
    [Interpolation::Linear, Interpolation::Step, Interpolation::Cubic];

fn chain(count: usize, bone: f32) -> (Rig, Vec<NodeId>) {
    let (mut rig, mut nodes) = (Rig::new(), Vec::new());
    for _ in 0..count {
        let rest = Transform::from_location(Vec3::Y * bone);
        nodes.push(rig.add("bone", nodes.last().copied(), rest).unwrap());
    }
    (rig, nodes)
}

/// Random walks of every kind, with holds, still tracks, and even and uneven times.
fn mixed_clip(random: &mut Random, rig: &Rig) -> Clip {
    let mut tracks = Vec::new();
    for node in rig.nodes() {
        for channel in [Channel::Location, Channel::Rotation, Channel::Scale] {
            let (kind, is_even) = (KINDS[random.below(3)], random.chance(0.6));
            let (mut times, mut values) = (Vec::new(), Vec::new());
            let mut value = channel.of(&rig.rest(node).unwrap());
            for key in 0..1 + random.below(20) {
                times
                    .push((key as f32 + if is_even { 0.0 } else { random.range(0.0, 0.9) }) / 30.0);
                if random.chance(0.7) {
                    value += random.vector(-0.03, 0.03).extend(0.0);
                }
                let [arriving, leaving] = [(); 2].map(|()| random.vector(-0.5, 0.5).extend(0.0));
                match kind {
                    Interpolation::Cubic if random.chance(0.5) => {
                        values.extend([arriving, value, leaving])
                    }
                    Interpolation::Cubic => values.extend([arriving, value, arriving]),
                    _ => values.push(value),
                }
            }
            if random.chance(0.8) {
                tracks.push(Track::new(node, channel, kind, &times, values.into()).unwrap());
            }
        }
    }
    Clip::new("mixed", tracks).unwrap()
}

fn packed(rig: &Rig, clips: &[Clip], distance: f32) -> Compression {
    let tolerance = Tolerance::new(rig, clips, &[], Some(distance)).unwrap();
    compress(rig, clips, &tolerance, &|_| {}).unwrap()
}

fn expanded(rig: &Rig, bytes: &[u8]) -> Result<Vec<Track>, Error> {
    expand(rig, bytes, &mut (1 << 20))
}

#[test]
fn numbers_of_every_size_come_back() {
    let mut random = Random::new(1);
    let mut numbers = vec![(0, 0), (32, 0), (0, i32::MIN), (32, i32::MAX), (32, -1)];
    numbers.extend(
        (0..20_000).map(|_| (random.below(33) as u32, random.bits() as i32 >> random.below(32))),
    );
    let (mut writer, mut number, mut sparse) =
        (Writer::new(), Number::default(), Sparse::default());
    for &(expected, value) in &numbers {
        number.signed(&mut writer, expected, value);
        sparse.unsigned(&mut writer, value as u32);
    }
    let bytes = writer.finish();
    let (mut reader, mut number, mut sparse) =
        (Reader::new(&bytes), Number::default(), Sparse::default());
    for &(expected, value) in &numbers {
        assert_eq!(number.signed(&mut reader, expected, 0), value);
        assert_eq!(sparse.unsigned(&mut reader, 0), value as u32);
    }
    assert!(reader.is_finished());
}

#[test]
fn exact_keys_keep_their_bits() {
    let (rig, _) = chain(6, 0.2);
    for seed in 0..20 {
        let clips = [mixed_clip(&mut Random::new(seed), &rig)];
        let (clip, tolerance) = (&clips[0], Tolerance::new(&rig, &clips, &[], None).unwrap());
        let frames = metric::Frames::new(clip, &tolerance.skeleton);
        let fitted = search::solve(&tolerance, clip, &frames, 0.0).tracks;
        let bytes = stream::write(clip.tracks(), fitted.into_iter().map(|it| it.coded).collect());
        let tracks = expanded(&rig, &bytes).unwrap();
        assert_eq!(tracks.len(), clip.tracks().len());
        for (found, source) in tracks.iter().zip(clip.tracks()).filter(|it| it.1.times().len() > 1)
        {
            assert_eq!(found.times(), source.times());
            assert_eq!(found.interpolation(), source.interpolation());
            // A cubic's outermost tangents are never used.
            let unused = usize::from(source.interpolation() == Interpolation::Cubic);
            let used = unused..source.values().len() - unused;
            assert_eq!(found.values()[used.clone()], source.values()[used]);
        }
    }
}

#[test]
fn still_tracks_cost_their_value_and_tracks_at_rest_next_to_nothing() {
    let (rig, nodes) = chain(100, 0.02);
    let times: Vec<f32> = (0..500).map(|frame| frame as f32 / 30.0).collect();
    let bytes_for = |turn: Quat| {
        let still = |&node: &NodeId| {
            [
                Track::location(node, Interpolation::Linear, &times, &[Vec3::Y * 0.02; 500]),
                Track::rotation(node, Interpolation::Linear, &times, &[turn; 500]),
                Track::scale(node, Interpolation::Step, &times, &[Vec3::ONE; 500]),
            ]
        };
        let clip = Clip::new("still", nodes.iter().flat_map(still).map(Result::unwrap).collect());
        let bytes = packed(&rig, &[clip.unwrap()], 5e-4).clips.remove(0).bytes;
        let tracks = expanded(&rig, &bytes).unwrap();
        assert_eq!(tracks.len(), 300);
        assert_eq!(tracks[1].values(), [Vec4::from(turn)]);
        bytes.len()
    };
    assert!(bytes_for(Quat::IDENTITY) < 20);
    assert!(bytes_for(Quat::from_xyzw(0.1, -0.7, 0.5, 0.5)) < 100 * 16);
}

#[test]
fn smooth_motion_takes_under_a_bit_for_a_number() {
    let (rig, nodes) = chain(10, 0.1);
    let times: Vec<f32> = (0..2400).map(|frame| frame as f32 / 120.0).collect();
    let sway = |(at, &node): (usize, &NodeId)| {
        let turn =
            |time: &f32| Vec3::new(1.0, 1.7, 2.3).map(|rate| 0.3 * (rate * time + at as f32).sin());
        let turns: Vec<_> = times.iter().map(turn).map(Quat::from_scaled_axis).collect();
        Track::rotation(node, Interpolation::Linear, &times, &turns).unwrap()
    };
    let clip = Clip::new("sway", nodes.iter().enumerate().map(sway).collect()).unwrap();
    let bytes = packed(&rig, &[clip], 5e-4).clips[0].bytes.len();
    assert!(8 * bytes < 10 * 2400 * 3, "{bytes}");
}

#[test]
fn damaged_bytes_give_an_error_or_valid_tracks_within_the_budget() {
    let (rig, _) = chain(3, 0.2);
    let mut random = Random::new(2);
    for round in 0..24 {
        let clip = mixed_clip(&mut random, &rig);
        let whole = packed(&rig, &[clip], [1e-2, 1e-4, 3e-6][round % 3]).clips.remove(0).bytes;
        for cut in (0..whole.len()).rev().step_by(7) {
            assert!(expanded(&rig, &whole[..cut]).is_err());
        }
        assert!(expanded(&rig, &[&whole[..], &[0]].concat()).is_err());
        for _ in 0..200 {
            let (mut bytes, at) = (whole.clone(), random.below(whole.len()) >> random.below(8));
            match random.below(4) {
                0 => bytes[at] ^= 1 << random.below(8),
                1 => bytes[at..].fill([0, 255][random.below(2)]),
                2 => bytes[at..].fill_with(|| random.bits() as u8),
                _ => drop(bytes.remove(at)),
            }
            let (budget, mut result) = (1 << 16, None);
            let used = allocation_counter::measure(|| {
                result = Some(expand(&rig, &bytes, &mut { budget }))
            });
            assert!(used.bytes_max as usize <= budget);
            for track in result.unwrap().unwrap_or_default() {
                assert!(
                    rig.contains(track.node()) && track.values().iter().all(|it| it.is_finite())
                );
            }
        }
    }
}

#[test]
fn the_budget_covers_all_that_is_allocated() {
    let (rig, nodes) = chain(40, 0.05);
    let times: Vec<f32> = (0..3000).map(|frame| frame as f32 / 30.0).collect();
    let long = |kind: Interpolation| {
        let value = |at: usize| Vec3::X * (at / 4) as f32;
        let values: Vec<_> = (0..times.len() * kind.values_per_key()).map(value).collect();
        Clip::new("long", vec![Track::location(nodes[0], kind, &times, &values).unwrap()]).unwrap()
    };
    let clips = [mixed_clip(&mut Random::new(3), &rig), long(KINDS[0]), long(KINDS[2])];
    for clip in packed(&rig, &clips, 1e-2).clips {
        let mut budget = 1000;
        loop {
            let mut result = None;
            let used = allocation_counter::measure(|| {
                result = Some(expand(&rig, &clip.bytes, &mut { budget }))
            });
            assert!(used.bytes_max as usize <= budget, "{} of {budget}", used.bytes_max);
            match result.unwrap() {
                Ok(_) => break,
                Err(error) => assert!(matches!(error, Error::TooMany { .. }), "{error}"),
            }
            budget += budget / 16;
        }
    }
}

#[test]
fn the_default_tolerance_follows_the_size_of_what_moves() {
    for unit in [1.0, 100.0, 0.001] {
        let (mut rig, nodes) = chain(10, 0.2 * unit);
        let far = Transform::from_location(Vec3::X * 500.0 * unit);
        let (ground, other) =
            (rig.add("ground", None, far).unwrap(), rig.add("ball", None, far).unwrap());
        let walk = |node| {
            Track::location(node, KINDS[0], &[0.0, 9.0], &[Vec3::ZERO, far.location]).unwrap()
        };
        let swell =
            Track::scale(nodes[7], KINDS[0], &[0.0, 1.0], &[Vec3::ONE, Vec3::splat(20.0)]).unwrap();
        // Exporters key scenery too.
        let lie = Track::location(ground, KINDS[0], &[0.0, 9.0], &[far.location; 2]).unwrap();
        let clips = [Clip::new("walk", vec![walk(nodes[0]), walk(other), swell, lie]).unwrap()];
        let boxes = [(ground, [Vec3::ZERO, Vec3::splat(100.0 * unit)])];
        let distance = Tolerance::new(&rig, &clips, &boxes, None).unwrap().distance();
        assert!((distance / unit - 3.6e-4).abs() < 1e-6, "{distance}");
    }
}

#[test]
fn a_shell_covers_what_its_joint_carries() {
    let (rig, nodes) = chain(3, 0.1);
    let (mut random, tip) = (Random::new(4), Vec3::X * 5.0);
    let times: Vec<f32> = (0..200).map(|frame| frame as f32 / 30.0).collect();
    let turns: Vec<_> = times.iter().map(|_| random.rotation()).collect();
    let clips =
        [Clip::new("lance", vec![Track::rotation(nodes[2], KINDS[0], &times, &turns).unwrap()])
            .unwrap()];
    let tolerance =
        Tolerance::new(&rig, &clips, &[(nodes[2], [Vec3::ZERO, tip])], Some(1e-4)).unwrap();
    let Compression { clips, set, .. } = compress(&rig, &clips, &tolerance, &|_| {}).unwrap();
    assert!(clips[0].error <= 1e-4);
    let mut poses = crate::Poses::new(&rig, 1);
    for (&time, turn) in times.iter().zip(turns) {
        poses.run(set.play(&[crate::Layer::new(0, time)])).unwrap();
        let played = poses.basis(0, nodes[2]).unwrap().rotation;
        let [played, right] = [played, turn].map(|it| it.as_dquat().normalize() * tip.as_dvec3());
        assert!(played.distance(right) <= f64::from(clips[0].error) * 1.0001);
    }
}

#[test]
fn the_default_takes_a_clip_that_32_bits_cannot_play_so_finely() {
    let (rig, nodes) = chain(3, 0.1);
    let mut random = Random::new(5);
    let turns = [(); 3].map(|()| random.rotation() * 1.7);
    let tracks = vec![
        Track::rotation(nodes[0], KINDS[0], &[0.0, 1.0, 2.0], &turns).unwrap(),
        Track::location(nodes[1], KINDS[0], &[0.0, 1.3], &[Vec3::ZERO, Vec3::X * 1e6]).unwrap(),
    ];
    let clips = [Clip::new("orbit", tracks).unwrap()];
    let tolerance = Tolerance::new(&rig, &clips, &[], None).unwrap();
    let compression = compress(&rig, &clips, &tolerance, &|_| {}).unwrap();
    assert_eq!(expanded(&rig, &compression.clips[0].bytes).unwrap(), clips[0].tracks());
}

#[test]
fn threads_change_no_byte_and_progress_counts_up() {
    let (rig, _) = chain(6, 0.2);
    let mut random = Random::new(6);
    let clips: Vec<_> = (0..9).map(|_| mixed_clip(&mut random, &rig)).collect();
    let tolerance = Tolerance::new(&rig, &clips, &[], None).unwrap();
    let on = |threads| {
        let heard = std::sync::Mutex::new(Vec::new());
        let work = || compress(&rig, &clips, &tolerance, &|done| heard.lock().unwrap().push(done));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let clips = pool.install(work).unwrap().clips;
        assert_eq!(heard.into_inner().unwrap(), Vec::from_iter(1..=9));
        Vec::from_iter(clips.into_iter().map(|clip| (clip.bytes, clip.error)))
    };
    assert_eq!(on(1), on(3));
}

/// The first version of the stream wrote this file. It has tracks of every form and interpolation.
#[test]
fn kept_bytes_expand_to_the_same_bits() {
    let tracks = expanded(&chain(3, 0.25).0, include_bytes!("kept-1.bin")).unwrap();
    let keys = Vec::from_iter(tracks.iter().map(|track| track.times().len()));
    assert_eq!(keys, [19, 4, 6, 19, 1, 1, 45, 4]);
    for (time, &found) in tracks[6].times().iter().zip(tracks[6].values()) {
        let turn = Quat::from_scaled_axis(Vec3::new(5.0 * time, time.sin(), 0.2));
        assert!(Quat::from_vec4(found).angle_between(turn) < 0.05);
    }
    let mut hash = 0_u64;
    for track in &tracks {
        let values = track.values().iter().flat_map(Vec4::to_array);
        for number in values.chain(track.times().iter().copied()) {
            hash =
                (hash ^ u64::from(number.to_bits())).wrapping_mul(0x100_0000_01b3).rotate_left(5);
        }
    }
    assert_eq!(hash, 9_946_233_008_186_062_069);
}
