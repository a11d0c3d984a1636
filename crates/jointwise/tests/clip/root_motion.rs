//! Travel that adds up.

use std::f32::consts::FRAC_PI_2;

use jointwise::clip::RootMotion;
use jointwise::glam::{Affine3A, Quat, Vec3, Vec3A};
use jointwise::{Clip, NodeId, Rig, Transform};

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
