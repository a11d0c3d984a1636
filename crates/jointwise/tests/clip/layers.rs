//! Weights, masks, additive layers and cross-fades.

use jointwise::clip::{Interpolation, Mask, Playback};
use jointwise::glam::{Quat, Vec3};
use jointwise::{Clip, ClipSet, Layer, NodeId, Poses, Rig, Track, Transform};
use jointwise_testkit::Random;

use crate::reference::*;

fn pose(x: f32, angle: f32, scale: f32) -> Transform {
    Transform {
        location: Vec3::X * x,
        rotation: Quat::from_rotation_z(angle),
        scale: Vec3::splat(scale),
    }
}

fn two_ramps() -> (Rig, Vec<NodeId>, ClipSet) {
    let (rig, nodes) = chain(3, 0.0);
    let clips = [ramp(&nodes, pose(2.0, 0.4, 2.0)), ramp(&nodes, pose(6.0, 1.0, 4.0))];
    let set = ClipSet::new(&rig, &clips).unwrap();
    (rig, nodes, set)
}

#[track_caller]
fn assert_pose(poses: &Poses, node: NodeId, expected: Transform) {
    let found = poses.basis(poses.len() - 1, node).unwrap();
    assert!(
        found.to_affine().abs_diff_eq(expected.to_affine(), 1e-5),
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn a_blend_goes_by_weight_times_mask() {
    on_every_level(|| {
        let (rig, nodes, set) = two_ramps();
        let mut mask = Mask::subtree(&rig, nodes[1]).unwrap();
        mask.set(nodes[1], 0.5).unwrap();
        let mut poses = Poses::new(&rig, 19);
        let (base, over) = ([Layer::new(0, 1.0); 19], [Layer::new(1, 1.0); 19]);
        poses.run((set.play(&base), set.blend(&over).masked(&mask))).unwrap();
        assert_pose(&poses, nodes[0], pose(2.0, 0.4, 2.0));
        assert_pose(&poses, nodes[1], pose(4.0, 0.7, 3.0));
        assert_pose(&poses, nodes[2], pose(6.0, 1.0, 4.0));

        poses.run(set.play(&[Layer::new(1, 1.0).with_weight(0.5); 19])).unwrap();
        assert_pose(&poses, nodes[0], pose(3.0, 0.5, 2.5));
    });
}

#[test]
fn a_blend_takes_the_shorter_arc() {
    let (rig, nodes) = chain(1, 0.0);
    let set = ClipSet::new(
        &rig,
        &[ramp(&nodes, pose(0.0, 3.0, 1.0)), ramp(&nodes, pose(0.0, -3.0, 1.0))],
    )
    .unwrap();
    let mut poses = Poses::new(&rig, 1);
    poses
        .run((set.play(&[Layer::new(0, 1.0)]), set.blend(&[Layer::new(1, 1.0).with_weight(0.5)])))
        .unwrap();
    assert_pose(&poses, nodes[0], pose(0.0, std::f32::consts::PI, 1.0));
}

#[test]
fn an_additive_layer_adds_its_change_since_time_zero() {
    on_every_level(|| {
        let (rig, nodes, set) = two_ramps();
        let mut poses = Poses::new(&rig, 5);
        let (base, half) = ([Layer::new(0, 1.0); 5], [Layer::new(1, 1.0).with_weight(0.5); 5]);
        poses.run((set.play(&base), set.additive(&half))).unwrap();
        assert_pose(&poses, nodes[2], pose(5.0, 0.9, 5.0));

        // On its own first frame, a clip added at full weight is that clip.
        let clips = [random_clip(&mut Random::new(41), &nodes, 1.0, &[Interpolation::Linear])];
        let set = ClipSet::new(&rig, &clips).unwrap();
        poses.run(set.play(&[Layer::new(0, 0.7); 5])).unwrap();
        let played = poses.clone();
        poses
            .run((set.play(&[Layer::new(0, 0.0); 5]), set.additive(&[Layer::new(0, 0.7); 5])))
            .unwrap();
        nodes.iter().for_each(|&node| assert_pose(&poses, node, played.basis(0, node).unwrap()));
    });
}

#[test]
fn a_set_leaves_alone_what_none_of_its_clips_moves_and_rests_what_another_does() {
    let (rig, nodes) = chain(2, 1.0);
    let turn =
        Track::rotation(nodes[0], Interpolation::Step, &[0.0], &[Quat::from_rotation_z(1.0)]);
    let clips =
        [Clip::new("turn", vec![turn.unwrap()]).unwrap(), Clip::new("idle", vec![]).unwrap()];
    let (set, mut poses) = (ClipSet::new(&rig, &clips).unwrap(), Poses::new(&rig, 1));
    nodes.iter().for_each(|&node| poses.set_basis(0, node, pose(7.0, 0.3, 2.0)).unwrap());
    poses.run(set.play(&[Layer::new(set.find("idle").unwrap(), 0.0)])).unwrap();
    assert_pose(&poses, nodes[0], pose(7.0, 0.0, 2.0));
    assert_pose(&poses, nodes[1], pose(7.0, 0.3, 2.0));
}

#[test]
fn a_cross_fade_runs_both_clips_and_ends_on_the_new_one() {
    let (rig, nodes, set) = two_ramps();
    let (mut poses, mut playback) =
        (Poses::new(&rig, 1), Playback::new(Layer::new(0, 0.75).looping()));
    playback.fade_to(Layer::new(1, 0.0), 1.0);
    for expected in [pose(1.75, 0.3, 1.875), pose(6.0, 1.0, 4.0)] {
        playback.advance(&set, 0.5);
        poses.run((set.play(&[playback.base()]), set.blend(&[playback.fading()]))).unwrap();
        assert_pose(&poses, nodes[0], expected);
    }
    assert_eq!((playback.base().clip, playback.fading().weight), (1, 0.0));
}

#[test]
fn a_playbacks_shares_never_jump_and_arrive_however_it_is_asked() {
    let (_, _, set) = two_ramps();
    let [first, second] = [0, 1].map(|clip| Layer::new(clip, 0.0).looping());
    type AskedIn<'a> = &'a dyn Fn(usize) -> Option<Layer>;
    let cases: [(AskedIn, [f32; 2]); 3] = [
        (
            &|frame| [(0, second), (7, first)].iter().find(|it| it.0 == frame).map(|it| it.1),
            [1.0, 0.0],
        ),
        (&|_| Some(second), [0.0, 1.0]),
        (&|frame| (frame == 0).then_some(first.with_weight(0.0)), [0.0, 0.0]),
    ];
    for (asked_in, last) in cases {
        let (mut playback, mut shares) = (Playback::new(first), [1.0, 0.0]);
        for frame in 0..20 {
            if let Some(layer) = asked_in(frame) {
                playback.fade_to(layer, 0.2);
            }
            playback.advance(&set, 0.02);
            let (base, fading) = (playback.base(), playback.fading());
            let before = std::mem::take(&mut shares);
            shares[base.clip] += base.weight * (1.0 - fading.weight);
            shares[fading.clip] += fading.weight;
            assert!((0..2).all(|clip| (shares[clip] - before[clip]).abs() < 0.101), "{shares:?}");
        }
        assert_eq!(shares, last);
    }
}

#[test]
fn a_characters_bits_do_not_depend_on_its_neighbours() {
    let (mut random, (rig, nodes)) = (Random::new(42), chain(5, 1.0));
    let clips: Vec<_> =
        (0..3).map(|_| random_clip(&mut random, &nodes, 1.0, &[Interpolation::Linear])).collect();
    let set = ClipSet::new(&rig, &clips).unwrap();
    let mut layer = || {
        Layer::new(random.below(3), random.range(0.0, 2.0))
            .with_weight([0.0, 0.3, 1.0][random.below(3)])
    };
    let [base, over, extra] = [(); 3].map(|()| [(); 35].map(|()| layer()));
    on_every_level(|| {
        let play = |range: std::ops::Range<usize>| {
            let mut poses = Poses::new(&rig, range.len());
            let [base, over, extra] = [&base, &over, &extra].map(|layers| &layers[range.clone()]);
            poses.run((set.play(base), set.blend(over), set.additive(extra))).unwrap();
            poses
        };
        let mut crowd = play(0..35);
        for instance in 0..35 {
            assert_eq!(
                play(instance..instance + 1).world(0, nodes[4]),
                crowd.world(instance, nodes[4])
            );
        }
    });
}

#[test]
fn a_weight_of_zero_plays_the_rest_pose_and_rounding_past_it_is_forgiven() {
    on_every_level(|| {
        let (mut rig, nodes, set) = two_ramps();
        let rest = pose(0.5, 0.2, 3.0);
        rig.set_rest(nodes[0], rest).unwrap();
        for neighbour in [0.0, 0.5, 1.0_f32.next_up()] {
            let mut poses = Poses::new(&rig, 3);
            poses.run(set.play(&[Layer::new(0, 1.0); 3])).unwrap();
            let weights = [neighbour, 0.0, 1.0 - 0.6 - 0.4];
            poses.run(set.play(&weights.map(|it| Layer::new(1, 1.0).with_weight(it)))).unwrap();
            assert_eq!([1, 2].map(|instance| poses.basis(instance, nodes[0]).unwrap()), [rest; 2]);
        }
    });
}

#[test]
fn a_list_of_stages_gives_what_the_tuple_does() {
    on_every_level(|| {
        let (rig, nodes, set) = two_ramps();
        let layers: Vec<_> =
            (0..9000).map(|index| Layer::new(index % 2, index as f32 / 9000.0)).collect();
        let over: Vec<_> = layers.iter().rev().map(|layer| layer.with_weight(0.3)).collect();
        let skin = jointwise::Skin::unbound(&nodes);
        let [mut listed, mut fused] = [(); 2].map(|()| vec![[0.0; 12]; 3 * 9000]);
        let mut list = jointwise::rig::StageList::new();
        list.push(set.play(&layers));
        list.push(set.blend(&over));
        list.push(skin.write(&mut listed));
        Poses::new(&rig, 9000).run(list).unwrap();
        let stages = (set.play(&layers), set.blend(&over), skin.write(&mut fused));
        Poses::new(&rig, 9000).run(stages).unwrap();
        assert!(listed == fused && listed[3 * 8999][3] > 1.0);
    });
}
