//! Parenting faults that other tools have had.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, SQRT_2};

use jointwise::glam::{Affine3A, Quat, Vec3, Vec3A};
use jointwise::{NodeId, Parenting, Poses, Rig, Transform, Unparenting};

fn pair(parent: Transform, child: Transform, linked: bool) -> (Poses, NodeId, NodeId) {
    let mut rig = Rig::new();
    let parent = rig.add("parent", None, parent).unwrap();
    let child = rig.add("child", linked.then_some(parent), child).unwrap();
    (Poses::new(&rig, 1), parent, child)
}

fn scaled(x: f32) -> Transform {
    Transform { scale: Vec3::new(x, 1.0, 1.0), ..Transform::IDENTITY }
}

fn turned(angle: f32) -> Transform {
    Transform { rotation: Quat::from_rotation_z(angle), ..Transform::IDENTITY }
}

#[test]
fn a_turned_child_keeps_its_shape_out_of_a_stretched_parent() {
    let (mut poses, _, child) = pair(scaled(2.0), turned(FRAC_PI_4), true);
    poses.unparent(child, Unparenting::KeepWorld).unwrap();
    let world = poses.world(0, child).unwrap().matrix3;
    assert!(world.x_axis.abs_diff_eq(Vec3A::new(SQRT_2, FRAC_1_SQRT_2, 0.0), 1e-6));
    assert!(world.y_axis.abs_diff_eq(Vec3A::new(-SQRT_2, FRAC_1_SQRT_2, 0.0), 1e-6));
}

#[test]
fn a_mirror_stays_on_its_axis() {
    let (mut poses, _, child) = pair(scaled(-1.0), Transform::IDENTITY, true);
    poses.unparent(child, Unparenting::KeepWorld).unwrap();
    assert_eq!(poses.world(0, child), Ok(scaled(-1.0).to_affine()));
    assert_eq!(poses.basis(0, child), Ok(Transform::IDENTITY));
}

#[test]
fn animation_plays_under_the_parent_inverse() {
    let (mut poses, parent, child) =
        pair(Transform::from_location(Vec3::X * 5.0), Transform::IDENTITY, false);
    poses.set_parent(child, parent, Parenting::Inverse).unwrap();
    poses.set_basis(0, child, Transform::from_location(Vec3::Y)).unwrap();
    assert_eq!(poses.world(0, child), Ok(Affine3A::from_translation(Vec3::Y)));
}

#[test]
fn an_old_inverse_has_no_effect_once_the_parent_is_cleared() {
    let (mut poses, parent, door) = pair(turned(FRAC_PI_2), Transform::IDENTITY, false);
    poses.set_parent(door, parent, Parenting::Inverse).unwrap();
    poses.unparent(door, Unparenting::Clear).unwrap();
    assert_eq!(poses.world(0, door), Ok(Affine3A::IDENTITY));
}
