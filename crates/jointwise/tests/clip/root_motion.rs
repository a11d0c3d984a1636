//! Travel that adds up.

use std::f32::consts::FRAC_PI_2;

use jointwise::clip::{Playback, RigidMotion, RootMotion, RootMotionSet};
use jointwise::glam::{Affine3A, Quat, Vec3, Vec3A};
use jointwise::{Clip, ClipSet, Layer, NodeId, Rig, Transform};

use crate::reference::*;

/// Hips under a centimetre-scaled parent that lies on its back, as exporters leave them.
fn character(end: Transform) -> (Rig, Clip, NodeId) {
    let mut rig = Rig::new();
    let z_up = Transform {
        rotation: Quat::from_rotation_x(-FRAC_PI_2),
        scale: Vec3::splat(0.01),
        location: Vec3::X,
    };
    let armature = rig.add("armature", None, z_up).unwrap();
    let hips = rig.add("hips", Some(armature), Transform::IDENTITY).unwrap();
    (rig, ramp(&[hips], end), hips)
}

fn hips_at(rig: &Rig, clip: &Clip, time: f32) -> Affine3A {
    chain_worlds(rig, clip, time)[1].as_affine3a()
}

#[test]
fn a_climb_adds_up_forward_and_back() {
    let (rig, clip, hips) = character(Transform::from_location(Vec3::new(0.0, -120.0, 30.0)));
    assert_eq!(RootMotion::travelling_node(&rig, &clip), Some(hips));
    let motion = RootMotion::new(&rig, &clip, hips, Vec3::Y).unwrap();
    let stride = Vec3A::new(0.0, 0.3, 1.2);
    assert!(motion.at(10.5).translation.abs_diff_eq(stride * 10.5, 1e-4));
    assert!(motion.whole_loops(-1.5).translation.abs_diff_eq(stride * -2.0, 1e-5));
    assert!(hips_at(&rig, motion.in_place(), 0.6).abs_diff_eq(hips_at(&rig, &clip, 0.0), 1e-6));
}

#[test]
fn four_quarter_turns_walk_a_square_whichever_way_they_are_played() {
    let quarter = Transform {
        location: Vec3::Y * -200.0,
        rotation: Quat::from_rotation_z(FRAC_PI_2),
        scale: Vec3::ONE,
    };
    let (rig, clip, hips) = character(quarter);
    let motion = RootMotion::new(&rig, &clip, hips, Vec3::Y).unwrap();
    let start = hips_at(&rig, &clip, 0.0);
    assert!((motion.at(2.0) * start).translation.abs_diff_eq(Vec3A::new(3.0, 0.0, 2.0), 1e-5));
    assert!(motion.at(4.0).abs_diff_eq(Affine3A::IDENTITY, 1e-5));

    let mut walked = Affine3A::IDENTITY;
    for frame in 1..50 {
        let (before, time) = ((frame - 1) as f32 * 0.13, frame as f32 * 0.13);
        walked *= motion.delta(before, time);
        let as_it_is = motion.whole_loops(time) * hips_at(&rig, &clip, time.fract());
        assert!(
            (walked * hips_at(&rig, motion.in_place(), time.fract())).abs_diff_eq(as_it_is, 1e-4)
        );
    }
}

#[test]
fn a_playback_carries_as_far_as_its_clip_has_played() {
    let (rig, clip, hips) = character(Transform::from_location(Vec3::Y * -120.0));
    let motion = RootMotion::new(&rig, &clip, hips, Vec3::Y).unwrap();
    let clips = ClipSet::new(&rig, &[motion.in_place().clone()]).unwrap();
    let walk = |layer, seconds: f32, frames| {
        let (mut playback, mut by_step, mut by_times) = (Playback::new(layer), 0.0, 0.0);
        for _ in 0..frames {
            let last = playback.base();
            playback.advance(&clips, seconds);
            by_step += motion.step(last, seconds).translation.z;
            by_times += motion.delta(last.time, playback.base().time).translation.z;
        }
        [by_step, by_times].map(|metres: f32| (metres * 1e3).round())
    };
    let once = Layer::new(0, 0.0);
    assert_eq!(walk(once.looping(), 1.0 / 60.0, 630), [12_600.0; 2]);
    assert_eq!(walk(once.looping(), 0.25, 42), [12_600.0; 2]);
    assert_eq!(walk(once, 1.0 / 60.0, 150), [1200.0; 2]);
    assert_eq!(walk(once.looping().with_weight(0.5), -1.5, 3)[0], -2700.0);
    assert_eq!(walk(once.looping(), -1.0 / 30.0, 315), [-12_600.0; 2]);
    for (from, to) in [(0.75, 0.25), (1.0, 0.0), (0.0, 1.0), (0.0, 0.9), (0.01, -0.01), (2.9, 0.1)]
    {
        assert!((motion.delta(from, to).translation.z - 1.2 * (to - from)).abs() < 1e-5);
    }
}

/// Clips of one second that go 1 m, 3 m and 5 m along z. The last does not drive.
fn gaits() -> (Rig, [Clip; 3], RootMotionSet) {
    let (rig, _, hips) = character(Transform::IDENTITY);
    let mut clips =
        [100.0, 300.0, 500.0].map(|cm| ramp(&[hips], Transform::from_location(Vec3::NEG_Y * cm)));
    let motions = RootMotionSet::extract(&rig, &mut clips, Vec3::Y, |clip| clip < 2);
    (rig, clips, motions.unwrap().unwrap())
}

#[test]
fn a_set_leaves_in_place_only_the_clips_that_drive() {
    let (rig, clips, motions) = gaits();
    assert_eq!(Some(motions.node()), rig.find("hips"));
    let reached = clips.each_ref().map(|clip| hips_at(&rig, clip, 1.0).translation.z);
    assert!(Vec3::from(reached).abs_diff_eq(Vec3::new(0.0, 0.0, 5.0), 1e-5), "{reached:?}");
    let mut still = [Clip::new("Still", vec![]).unwrap()];
    assert!(RootMotionSet::extract(&rig, &mut still, Vec3::Y, |_| true).unwrap().is_none());
}

#[test]
fn layers_blend_their_travel_in_order_and_stop_at_their_ends() {
    let (_, _, motions) = gaits();
    let walk = Layer::new(0, 0.75).looping();
    let run = Layer::new(1, 0.75);
    let cases: [(&[(Layer, f64)], f64); 9] = [
        (&[], 0.0),
        (&[(walk, 10.5)], 10.5),
        (&[(walk.with_weight(0.5), -2.0)], -1.0),
        (&[(run, 2.0)], 0.75),
        (&[(run, -2.0)], -2.25),
        (&[(walk, 2.0), (run.looping().with_weight(0.25), 2.0)], 3.0),
        (&[(walk, 2.0), (Layer::new(2, 0.0).with_weight(0.5), 1.0)], 1.0),
        (&[(walk, 2.0), (run.with_weight(f32::NAN), 1.0)], 2.0),
        (&[(walk, f64::NAN), (Layer::new(7, 0.0).with_weight(0.5), 1.0)], 0.0),
    ];
    for (steps, metres) in cases {
        let delta = motions.delta(steps.iter().copied());
        assert!((delta.translation.z - metres).abs() < 1e-5, "{steps:?}: {delta:?}");
    }
}

#[test]
fn an_hour_of_steps_adds_up_to_an_hour() {
    let (_, _, motions) = gaits();
    let mut walked = RigidMotion::IDENTITY;
    for frame in 0..3600 * 8 {
        let layer = Layer::new(0, (frame % 8) as f32 / 8.0).looping();
        walked = walked.then(motions.delta([(layer, 0.125)]));
    }
    assert!((walked.translation.z - 3600.0).abs() < 2e-3, "{walked:?}");
}
