//! Matrices back to location, rotation and scale.

use std::f32::consts::FRAC_PI_4;

use jointwise::Transform;
use jointwise::glam::{Affine3A, Mat3, Quat, Vec3};
use jointwise::math::{decompose, decompose_near};
use jointwise_testkit::Random;

use crate::{angle, any_matrix, scale};

/// The worst column's error, as a share of its length.
fn lost(matrix: Mat3, transform: Transform) -> f64 {
    let turn = transform.rotation.as_dquat().normalize();
    let loss = |axis: usize| {
        let rebuilt = turn * (Vec3::AXES[axis] * transform.scale).as_dvec3();
        let column = matrix.col(axis).as_dvec3();
        rebuilt.distance(column) / column.length().max(f64::MIN_POSITIVE)
    };
    (0..3).map(loss).fold(0.0, f64::max)
}

#[test]
fn a_transform_comes_back_at_any_size_mirrored_or_flat() {
    let mut random = Random::new(50);
    for _ in 0..10_000 {
        let kept = Vec3::from_array([(); 3].map(|()| f32::from(random.chance(0.8))));
        let transform = Transform {
            location: random.vector(-9.0, 9.0),
            rotation: random.rotation(),
            scale: scale(&mut random, 30.0) * kept,
        };
        let affine = transform.to_affine();
        let found = decompose(affine);
        assert_eq!(found.transform.location, transform.location);
        assert!(
            found.shear < 1e-6 && lost(affine.matrix3.into(), found.transform) < 1e-6,
            "{transform:?}"
        );
        let same = decompose_near(affine, transform).transform;
        assert!(same.rotation.abs_diff_eq(transform.rotation, 1e-6), "{transform:?} {same:?}");
        assert!((same.scale - transform.scale).abs().cmple(transform.scale.abs() * 1e-6).all());
    }
}

#[test]
fn a_plain_mirror_stays_on_its_axis() {
    for scale in [[-1.0, 2.0, 3.0], [1.0, -2.0, 3.0], [1.0, 2.0, -3.0], [-1.0, -2.0, -3.0]] {
        let found = decompose(Affine3A::from_scale(scale.into())).transform;
        assert_eq!((found.scale, found.rotation), (scale.into(), Quat::IDENTITY));
    }
}

#[test]
fn a_mirror_does_not_hop_as_it_spins() {
    let mut previous = Transform::IDENTITY;
    for step in 0..130_u8 {
        let rotation = Quat::from_rotation_z(f32::from(step) * 0.1);
        let exact = Transform { rotation, scale: Vec3::new(-1.0, 1.0, 1.0), ..Transform::IDENTITY };
        previous = decompose_near(exact.to_affine(), previous).transform;
        assert!(
            previous.scale.abs_diff_eq(exact.scale, 1e-6)
                && previous.rotation.abs_diff_eq(rotation, 1e-6)
        );
    }
}

#[test]
fn shear_is_shared_between_the_axes_and_stated() {
    let stretch = Affine3A::from_scale(Vec3::new(2.0, 1.0, 1.0));
    let found = decompose(stretch * Affine3A::from_rotation_z(FRAC_PI_4));
    let each_axis_turns = FRAC_PI_4 - 0.5_f32.atan();
    assert!((found.shear - 2.0 * (each_axis_turns / 2.0).sin()).abs() < 1e-6);
    assert!(angle(found.transform.rotation, Quat::from_rotation_z(FRAC_PI_4)) < 1e-6);
}

#[test]
fn any_matrix_gives_a_finite_transform_and_its_true_loss() {
    let mut random = Random::new(51);
    for _ in 0..20_000 {
        let matrix = any_matrix(&mut random);
        let found = decompose(Affine3A::from_mat3(matrix));
        assert!(
            found.transform.is_finite() && found.transform.rotation.is_normalized(),
            "{matrix}"
        );
        if !matrix.is_finite() {
            assert_eq!(found.shear, f32::INFINITY);
        } else {
            assert!(
                (lost(matrix, found.transform) - f64::from(found.shear)).abs() < 1e-6,
                "{matrix}"
            );
        }
    }
}
