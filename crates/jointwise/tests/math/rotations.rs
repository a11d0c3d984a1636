//! The forms of a rotation, and the ways between them.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use jointwise::glam::{DMat3, DQuat, Mat3, Quat, Vec3};
use jointwise::math::{EulerOrder, Rotation, exp, log, swing_twist};
use jointwise_testkit::Random;

use crate::{angle, error};

fn euler(angles: Vec3, order: EulerOrder) -> Rotation {
    Rotation::Euler { angles, order }
}

fn angles_of(rotation: Rotation) -> Vec3 {
    let Rotation::Euler { angles, .. } = rotation else { panic!("{rotation:?}") };
    angles
}

#[test]
fn the_first_letter_acts_first_about_fixed_axes() {
    let mut random = Random::new(40);
    for order in EulerOrder::ALL.repeat(100) {
        let angles = random.vector(-20.0, 20.0);
        let exact =
            order.to_string().chars().fold(DMat3::IDENTITY, |so_far, letter| match letter {
                'X' => DMat3::from_rotation_x(angles.x.into()) * so_far,
                'Y' => DMat3::from_rotation_y(angles.y.into()) * so_far,
                _ => DMat3::from_rotation_z(angles.z.into()) * so_far,
            });
        assert_eq!(order.name(), format!("{order:?}"));
        assert!(error(euler(angles, order).to_mat3(), exact) < 1e-7);
        assert!(error(Mat3::from_quat(euler(angles, order).to_quat()), exact) < 6e-7);
    }
}

#[test]
fn near_a_right_angle_of_pitch_no_angle_jumps_to_a_full_turn() {
    let quat = Quat::from_xyzw(0.71146613, 0.0, 0.7027204, 0.0);
    // Intrinsic XYZ.
    let angles = Rotation::from(quat).to_euler(EulerOrder::ZYX);
    assert!(
        angles.abs().abs_diff_eq(Vec3::new(PI, 1.5584, 0.0), 1e-4) && angles.y > 0.0,
        "{angles}"
    );
    assert!(angle(euler(angles, EulerOrder::ZYX).to_quat(), quat) < 5e-7);
}

#[test]
fn at_gimbal_lock_the_yaw_keeps_its_sign() {
    let quat = Quat::from_rotation_z(FRAC_PI_4) * Quat::from_rotation_y(-FRAC_PI_2);
    // Intrinsic ZYX.
    let angles = Rotation::from(quat).to_euler(EulerOrder::XYZ);
    assert!(angles.abs_diff_eq(Vec3::new(0.0, -FRAC_PI_2, FRAC_PI_4), 1e-6), "{angles}");
}

#[test]
#[allow(clippy::approx_constant, reason = "the angle is just short of an eighth of a turn")]
fn rounding_past_a_right_angle_gives_no_nan() {
    let half = Quat::from_rotation_y(0.78539);
    for order in EulerOrder::ALL {
        let angles = Rotation::from(half * half).to_euler(order);
        assert!(angles.abs_diff_eq(Vec3::Y * FRAC_PI_2, 1e-4), "{order} {angles}");
    }
}

#[test]
fn euler_angles_rebuild_the_rotation_at_any_distance_from_lock() {
    let mut random = Random::new(41);
    for order in EulerOrder::ALL.repeat(5000) {
        let (mut angles, middle) = (random.vector(-PI, PI), order.axes()[1]);
        angles[middle] =
            (FRAC_PI_2 - 10_f32.powf(random.range(-9.0, 0.5))).copysign(angles[middle]);
        let quat = euler(angles, order).to_quat() * random.range(-3.0, 3.0);
        let found = Rotation::from(quat).to_euler(order);
        assert!(found.abs().max_element() <= PI && found[middle].abs() <= FRAC_PI_2);
        assert!(angle(euler(found, order).to_quat(), quat) < 1e-6, "{order} {angles}");
        let near = euler(random.vector(-4.0, 4.0), order).nearest(quat);
        assert!(angle(near.to_quat(), quat) < 1.5e-6, "{order} {angles}");
    }
}

#[test]
fn nearest_finds_the_authors_own_angles() {
    let mut random = Random::new(42);
    for order in EulerOrder::ALL.repeat(2000) {
        let angles = random.vector(-20.0, 20.0);
        let previous = euler(angles + random.vector(-0.5, 0.5), order);
        let found = angles_of(previous.nearest(euler(angles, order).to_quat()));
        let leverage = angles[order.axes()[1]].cos().abs().recip();
        assert!(found.distance(angles) < 3e-6 * leverage, "{order} {angles} {found}");
    }
}

#[test]
fn a_curve_through_gimbal_lock_and_whole_turns_does_not_jump() {
    for order in EulerOrder::ALL {
        let curve = |step: u16| {
            let mut angles = Vec3::new(0.4, -2.0, 1.1);
            angles[order.axes()[1]] = f32::from(step) * TAU / 64.0;
            angles
        };
        let mut previous = euler(curve(0), order);
        for step in 0..=128 {
            previous = previous.nearest(euler(curve(step), order).to_quat());
            assert!(
                angles_of(previous).distance(curve(step)) < 1e-5,
                "{order} {step} {previous:?}"
            );
        }
    }
}

#[test]
fn axes_and_quaternions_carry_on_through_whole_turns() {
    let axis = Vec3::new(1.0, -2.0, 2.0) / 3.0;
    let (mut spun, mut quat) = (Rotation::AxisAngle { axis, angle: 0.0 }, Rotation::IDENTITY);
    for turned in (0..=128_u8).map(|step| f32::from(step) * -TAU / 64.0) {
        let exact = Quat::from_axis_angle(axis, turned);
        let given = if exact.w < 0.0 { -exact } else { exact };
        (spun, quat) = (spun.nearest(given), quat.nearest(given));
        let Rotation::AxisAngle { axis: found, angle } = spun else { panic!() };
        assert!(found.distance(axis) < 1e-6 && (angle - turned).abs() < 2e-6, "{spun:?}");
        assert!(quat.to_quat().abs_diff_eq(exact, 1e-6));
    }
}

#[test]
fn matrices_and_axes_round_trip() {
    let mut random = Random::new(43);
    for size in [1e-20, 1e-4, 1.0, PI - 1e-4, PI].repeat(500) {
        let axis = random.direction();
        let rotation = Rotation::AxisAngle { axis: axis * 1e-30, angle: size };
        let (found, turned) = rotation.to_axis_angle();
        assert!((turned / size - 1.0).abs() < 3e-7 && found.dot(axis).abs() > 0.999_999);
        let from_matrix = Rotation::from_mat3(rotation.to_mat3() * 1e-20);
        assert!(angle(from_matrix.to_quat(), Quat::from_axis_angle(axis, size)) < 5e-7);
    }
}

#[test]
fn what_names_no_rotation_is_the_identity() {
    let zero = Rotation::Quaternion(Quat::IDENTITY * 0.0);
    let no_axis = Rotation::AxisAngle { axis: Vec3::ZERO, angle: 1.0 };
    let broken = euler(Vec3::NAN, EulerOrder::XYZ);
    assert!(zero.is_finite() && !broken.is_finite());
    for rotation in [zero, no_axis, broken] {
        assert_eq!(rotation.to_quat(), Quat::IDENTITY);
        let quat = Quat::from_rotation_y(1.0);
        assert!(angle(rotation.nearest(quat).to_quat(), quat) < 3e-7);
    }
}

#[test]
fn log_undoes_exp_for_small_and_large_angles() {
    let mut random = Random::new(44);
    for size in [1e-30, 1e-9, 1e-3, 1.0, 3.1].repeat(200) {
        let axis = random.direction();
        let quat = exp(axis * size);
        assert!(
            quat.as_dquat().abs_diff_eq(DQuat::from_scaled_axis((axis * size).as_dvec3()), 1e-7)
        );
        for same in [quat, -quat, quat * 50.0] {
            assert!((log(same) / size).distance(axis) < 4e-7, "{size}");
        }
    }
    assert_eq!((exp(Vec3::ZERO), log(Quat::IDENTITY)), (Quat::IDENTITY, Vec3::ZERO));
    assert!(log(exp(Vec3::X * 4.0)).abs_diff_eq(Vec3::X * (4.0 - TAU), 1e-6));
}

#[test]
fn swing_and_twist_are_recovered() {
    let mut random = Random::new(45);
    for _ in 0..3000 {
        let frame = random.rotation();
        let (axis, across) = (frame * Vec3::X, frame * Vec3::Y);
        let swing = Quat::from_axis_angle(across, random.range(0.0, 3.0));
        let twist = Quat::from_axis_angle(axis, random.range(-3.1, 3.1));
        let found = swing_twist(-(swing * twist), axis * 7.0);
        assert!(angle(found.0, swing) < 2e-5 && found.1.abs_diff_eq(twist, 1e-5));
    }
    let half_turn = Quat::from_rotation_x(PI);
    assert_eq!(swing_twist(half_turn, Vec3::Y), (half_turn, Quat::IDENTITY));
    assert_eq!(swing_twist(half_turn, Vec3::ZERO), (half_turn, Quat::IDENTITY));
}
