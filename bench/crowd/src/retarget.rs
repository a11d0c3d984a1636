//! A dance onto the mannequin, from two skeletons to a clip. Times are for a joint in a frame.

use std::hint::black_box;

use bench_crowd::{Humanoid, JOINTS};
use harness::{Row, race};
use jointwise::clip::Channel;
use jointwise::clip::Interpolation::Linear;
use jointwise::glam::{Affine3A, Vec3};
use jointwise::retarget::{Retargeter, Skeleton};
use jointwise::{Clip, Layer, NodeId, Rig, Track, Transform};
use jointwise_assets::Model;
use jointwise_testkit::find_reference_model;

use crate::plain::PlainCrowd;

const SECONDS: f32 = 10.0;
const FRAMES: u16 = 600;

pub fn row(humanoid: &Humanoid) {
    let figure = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/models/figure.glb");
    let open = |name| Model::open(find_reference_model(name).unwrap_or(figure.into())).unwrap();
    let (dancer, mannequin) = (open("bvh/jesse_dance.bvh"), open("../characters/mannequin.glb"));
    let (dance, joints) = ([ten_seconds(&dancer.clips()[0])], &mannequin.skins()[0].joints);
    let retarget = || {
        let source = Skeleton::new(dancer.rig()).with_clips(&dance);
        let target = Skeleton::new(mannequin.rig()).with_weighted_joints(joints).unwrap();
        let retargeter = Retargeter::new(&source, &target, &[]).unwrap();
        (retargeter.convert(&dance[0]).unwrap(), retargeter)
    };
    let (result, retargeter) = retarget();
    check([dancer.rig(), mannequin.rig()], [&dance[0], &result], retargeter.pairs());

    let layers = Vec::from_iter((0..=FRAMES).map(|it| Layer::new(0, f32::from(it) / 60.0)));
    let mut plain = PlainCrowd::new(humanoid, &layers);
    let [peer, ours] = race([&mut || plain.propagate(), &mut || drop(black_box(retarget()))]);
    let each = |ns: f64, joints: usize| ns / (layers.len() * joints) as f64;
    let (peer, ours) = (each(peer, JOINTS), each(ours, joints.len()));
    Row::report("retarget", "glam, the hierarchy alone", peer, ours);
}

fn times() -> impl Iterator<Item = f32> {
    (0..=FRAMES).map(|frame| SECONDS * f32::from(frame) / f32::from(FRAMES))
}

/// The locations and rotations of `clip`, which repeats if it is shorter.
fn ten_seconds(clip: &Clip) -> Clip {
    let times = Vec::from_iter(times());
    let tracks = clip.tracks().iter().filter_map(|track| {
        let bases = times.iter().map(|time| {
            let mut basis = Transform::IDENTITY;
            track.apply(time % clip.duration(), &mut basis);
            basis
        });
        let node = track.node();
        match track.channel() {
            Channel::Location => {
                let keys = Vec::from_iter(bases.map(|it| it.location));
                Track::location(node, Linear, &times, &keys).ok()
            }
            Channel::Rotation => {
                let keys = Vec::from_iter(bases.map(|it| it.rotation));
                Track::rotation(node, Linear, &times, &keys).ok()
            }
            Channel::Scale => None,
        }
    });
    Clip::new("Dance", tracks.collect()).unwrap()
}

/// Each forearm and shin points within 20° of its partner.
fn check(rigs: [&Rig; 2], clips: [&Clip; 2], pairs: &[(NodeId, NodeId)]) {
    let is_end = |node| {
        let name = rigs[1].name(node).unwrap().to_lowercase();
        ["hand", "hand.l", "hand.r", "foot", "foot.l", "foot.r"].iter().any(|it| name.ends_with(it))
    };
    let ends = Vec::from_iter(pairs.iter().filter(|pair| is_end(pair.0)));
    assert_eq!(ends.len(), 4);
    for &(own, partner) in ends {
        let parent = rigs[1].parent(own).unwrap();
        let &(above, its_partner) = pairs.iter().find(|pair| Some(pair.0) == parent).unwrap();
        for time in times() {
            let place = |side: usize, node| world(rigs[side], clips[side], node, time);
            let wanted = place(0, partner) - place(0, its_partner);
            assert!(wanted.angle_between(place(1, own) - place(1, above)) < 20f32.to_radians());
        }
    }
}

fn world(rig: &Rig, clip: &Clip, node: NodeId, time: f32) -> Vec3 {
    let ancestry = std::iter::successors(Some(node), |&it| rig.parent(it).unwrap());
    let matrix = ancestry.fold(Affine3A::IDENTITY, |below, node| {
        let mut basis = rig.rest(node).unwrap();
        let tracks = clip.tracks().iter().filter(|track| track.node() == node);
        tracks.for_each(|track| track.apply(time, &mut basis));
        basis.to_affine() * below
    });
    matrix.translation.into()
}
