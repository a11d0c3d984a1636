//! Clips between two exports of one skeleton.

use std::f32::consts::FRAC_PI_2;

use jointwise::clip::Interpolation::Linear;
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::retarget::{Skeleton, convert};
use jointwise::{Clip, ClipSet, Layer, NodeId, Poses, Rig, Track, Transform};
use jointwise_testkit::Random;

use crate::levels::on_every_level;

const JOINTS: usize = 9;
/// The source is in centimetres, with z up.
const SCALE: f32 = 100.0;

fn up() -> Quat {
    Quat::from_rotation_x(FRAC_PI_2)
}

fn parent_of(joint: usize) -> Option<usize> {
    joint.checked_sub(1).map(|before| before / 2)
}

fn rig_of(bases: &[Transform]) -> (Rig, Vec<NodeId>) {
    let (mut rig, mut ids) = (Rig::new(), Vec::new());
    for (joint, &basis) in bases.iter().enumerate() {
        let parent = parent_of(joint).map(|parent| ids[parent]);
        ids.push(rig.add(&format!("j{joint}"), parent, basis).unwrap());
    }
    (rig, ids)
}

fn random_pose(random: &mut Random) -> Vec<Transform> {
    let basis = |_| Transform {
        location: random.vector(-0.5, 0.5),
        rotation: random.rotation(),
        scale: Vec3::ONE,
    };
    (0..JOINTS).map(basis).collect()
}

/// The same pose as another tool writes it, with each joint's axes turned by `axes`.
fn exported(pose: &[Transform], axes: &[Quat]) -> Vec<Transform> {
    let bases = pose.iter().enumerate().map(|(joint, basis)| {
        let above = parent_of(joint).map_or(up(), |parent| axes[parent].conjugate());
        let rotation = above * basis.rotation * axes[joint];
        Transform { location: above * basis.location * SCALE, rotation, scale: Vec3::ONE }
    });
    bases.collect()
}

/// `rest` with other rotations, and its first joint elsewhere.
fn posed(rest: &[Transform], random: &mut Random) -> Vec<Transform> {
    let mut pose: Vec<_> =
        rest.iter().map(|&basis| Transform { rotation: random.rotation(), ..basis }).collect();
    pose[0].location = random.vector(-2.0, 2.0);
    pose
}

fn holding(pose: &[Transform], ids: &[NodeId]) -> Clip {
    let tracks = pose.iter().zip(ids).flat_map(|(basis, &id)| {
        [
            Track::location(id, Linear, &[0.0], &[basis.location]).unwrap(),
            Track::rotation(id, Linear, &[0.0], &[basis.rotation]).unwrap(),
        ]
    });
    Clip::new("Hold", tracks.collect()).unwrap()
}

fn worlds(pose: &[Transform]) -> Vec<Affine3A> {
    let mut worlds: Vec<Affine3A> = Vec::new();
    for (joint, basis) in pose.iter().enumerate() {
        let above = parent_of(joint).map_or(Affine3A::IDENTITY, |parent| worlds[parent]);
        worlds.push(above * basis.to_affine());
    }
    worlds
}

fn assert_plays_as(clip: Clip, rig: &Rig, ids: &[NodeId], pose: &[Transform]) {
    let clips = ClipSet::new(rig, &[clip]).unwrap();
    on_every_level(|| {
        let mut poses = Poses::new(rig, 1);
        poses.run(clips.play(&[Layer::new(0, 0.0)])).unwrap();
        for (&id, truth) in ids.iter().zip(worlds(pose)) {
            assert!(poses.world(0, id).unwrap().abs_diff_eq(truth, 1e-4), "{:?}", rig.name(id));
        }
    });
}

#[test]
fn a_clip_keeps_its_pose_across_units_up_axes_and_joint_axes() {
    for seed in 0..8 {
        let random = &mut Random::new(seed);
        let (rest, axes) = (random_pose(random), [(); JOINTS].map(|()| random.rotation()));
        let pose = posed(&rest, random);
        let ((source, source_ids), (target, ids)) =
            (rig_of(&exported(&rest, &axes)), rig_of(&rest));
        let clip = holding(&exported(&pose, &axes), &source_ids);
        let converted = convert(&clip, &Skeleton::new(&source), &Skeleton::new(&target)).unwrap();
        assert_plays_as(converted, &target, &ids, &pose);
    }
}

#[test]
fn a_source_that_rests_in_mid_stride_is_matched_by_its_bind_pose() {
    let random = &mut Random::new(9);
    let (bind, axes) = (random_pose(random), [(); JOINTS].map(|()| random.rotation()));
    let (stride, pose) = (posed(&bind, random), posed(&bind, random));
    let ((mut source, joints), (target, ids)) = (rig_of(&exported(&stride, &axes)), rig_of(&bind));
    let mesh = source.add("mesh", None, Transform::IDENTITY).unwrap();
    let inverse_binds =
        Vec::from_iter(worlds(&exported(&bind, &axes)).iter().map(Affine3A::inverse));
    let skeleton = Skeleton::new(&source);
    assert!(skeleton.clone().with_bind_pose(mesh, &joints, &inverse_binds[1..]).is_err());
    let skeleton = skeleton.with_bind_pose(mesh, &joints, &inverse_binds).unwrap();
    let clip = holding(&exported(&pose, &axes), &joints);
    assert_plays_as(
        convert(&clip, &skeleton, &Skeleton::new(&target)).unwrap(),
        &target,
        &ids,
        &pose,
    );
}

#[test]
fn another_skeleton_of_the_same_names_keeps_its_bones_and_points_them_as_the_source() {
    let random = &mut Random::new(10);
    let rest = random_pose(random);
    let longer = rest
        .iter()
        .map(|&basis| Transform { location: basis.location * random.range(0.5, 2.0), ..basis });
    let (longer, mut pose) = (Vec::from_iter(longer), posed(&rest, random));
    pose[0].location = rest[0].location;
    let ((source, source_ids), (target, ids)) = (rig_of(&rest), rig_of(&longer));
    let clip = holding(&pose, &source_ids);
    let taken = convert(&clip, &Skeleton::new(&source), &Skeleton::new(&target)).unwrap();
    pose.iter_mut().zip(&longer).for_each(|(basis, own)| basis.location = own.location);
    assert_plays_as(taken, &target, &ids, &pose);
}
