//! Inverses, products and rotations of quaternions.

use jointwise::glam::{Quat, Vec3, Vec4};
use jointwise::math::{
    Singular, invert_quat, invert_quats, invert_quats_in_place, invert_unit_quat, multiply_quats,
    rotate_many,
};
use jointwise_testkit::Random;

use crate::{NOT_FINITE, on_each_level};

const ZERO: Quat = Quat::from_xyzw(0.0, 0.0, 0.0, 0.0);

fn any_quat(random: &mut Random) -> Quat {
    match random.below(40) {
        0 => ZERO,
        1 => Quat::from_xyzw(0.0, NOT_FINITE[random.below(3)], 0.0, 1.0),
        2..6 => random.rotation() * 10_f32.powf(random.range(-42.0, 38.0)),
        _ => random.rotation() * random.range(0.6, 1.9),
    }
}

#[test]
fn a_quaternion_times_its_inverse_is_one_at_any_length() {
    let mut random = Random::new(20);
    for power in -37..=37 {
        for _ in 0..200 {
            let quat = random.rotation() * 10_f32.powi(power);
            let inverse = invert_quat(quat).unwrap();
            assert!((quat * inverse).abs_diff_eq(Quat::IDENTITY, 5e-7), "{quat}");
            assert!((inverse * quat).abs_diff_eq(Quat::IDENTITY, 5e-7), "{quat}");
        }
    }
}

#[test]
fn zero_overflow_and_not_finite_are_refused() {
    assert_eq!(invert_quat(ZERO), Err(Singular));
    assert_eq!(invert_quat(Quat::IDENTITY * 1e-40), Err(Singular));
    for (place, bad) in (0..4).flat_map(|place| NOT_FINITE.map(|bad| (place, bad))) {
        let mut parts = [0.5; 4];
        parts[place] = bad;
        assert_eq!(invert_quat(Quat::from_array(parts)), Err(Singular));
    }
}

#[test]
fn the_unit_shortcut_undoes_a_rotation() {
    let quat = Random::new(21).rotation();
    assert!((quat * invert_unit_quat(quat)).abs_diff_eq(Quat::IDENTITY, 3e-7));
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "is not unit"]
fn the_unit_shortcut_objects_to_other_lengths() {
    invert_unit_quat(Quat::IDENTITY * 2.0);
}

#[test]
fn bulk_inverses_are_the_single_ones() {
    on_each_level(|level| {
        let mut random = Random::new(22);
        for count in (0..40).chain([10_001]) {
            let mut quats: Vec<_> = (0..count).map(|_| any_quat(&mut random)).collect();
            let expected: Vec<_> =
                quats.iter().map(|&it| invert_quat(it).unwrap_or(ZERO)).collect();
            let refused = || (0..count).filter(|&index| expected[index] == ZERO);
            let mut inverses = vec![Quat::NAN; count];
            assert!(invert_quats(&quats, &mut inverses).unwrap().eq(refused()), "{level}");
            assert!(invert_quats_in_place(&mut quats).eq(refused()), "{level}");
            assert!(inverses == expected && quats == expected, "{level}");
        }
    });
}

#[test]
fn bulk_products_match_f64() {
    on_each_level(|level| {
        let mut random = Random::new(23);
        for count in 0..50 {
            let [left, right] =
                [(); 2].map(|()| (0..count).map(|_| random.rotation()).collect::<Vec<_>>());
            let mut products = vec![Quat::NAN; count];
            multiply_quats(&left, &right, &mut products).unwrap();
            for index in 0..count {
                let exact = left[index].as_dquat() * right[index].as_dquat();
                assert!(products[index].as_dquat().abs_diff_eq(exact, 2e-7), "{level}");
            }
        }
    });
}

#[test]
fn bulk_rotation_ignores_length_and_tells_of_void_quaternions() {
    on_each_level(|level| {
        let mut random = Random::new(24);
        for count in (0..40).chain([5001]) {
            let quats: Vec<_> = (0..count).map(|_| any_quat(&mut random)).collect();
            let vectors: Vec<_> = (0..count).map(|_| random.direction()).collect();
            let mut rotated = vec![Vec3::NAN; count];
            let refused: Vec<_> = rotate_many(&quats, &vectors, &mut rotated).unwrap().collect();
            for (index, (quat, vector)) in quats.iter().zip(&vectors).enumerate() {
                let void = !quat.is_finite() || Vec4::from(*quat) == Vec4::ZERO;
                let turn = if void { Quat::IDENTITY } else { *quat }.as_dquat().normalize();
                assert_eq!(refused.contains(&index), void);
                assert!(
                    rotated[index].as_dvec3().distance(turn * vector.as_dvec3()) < 7e-7,
                    "{level}"
                );
                let mut alone = [Vec3::NAN];
                rotate_many(&[*quat], &[*vector], &mut alone).unwrap();
                assert_eq!(alone[0], rotated[index]);
            }
        }
    });
}

#[test]
fn slices_of_different_lengths_are_refused() {
    let (two, mut three) = ([Quat::IDENTITY; 2], [Quat::IDENTITY; 3]);
    assert!(invert_quats(&two, &mut three).is_err());
    assert!(multiply_quats(&two, &two, &mut three).is_err());
    assert!(multiply_quats(&two, &two[..1], &mut three[..2]).is_err());
    assert!(rotate_many(&two, &[Vec3::X; 3], &mut [Vec3::X; 2]).is_err());
    assert!(rotate_many(&two, &[Vec3::X; 2], &mut [Vec3::X; 3]).is_err());
}
