//! Eigenvalues and singular values.

use jointwise::glam::{DMat3, DVec3, Mat3, Vec3};
use jointwise::math::{Svd, svd, svd_near, symmetric_eigen};
use jointwise_testkit::Random;

use crate::{any_matrix, largest};

fn turn(random: &mut Random) -> DMat3 {
    DMat3::from_quat(random.rotation().as_dquat().normalize())
}

fn assert_rotation(matrix: DMat3, tolerance: f64) {
    assert!(largest(matrix.transpose() * matrix - DMat3::IDENTITY) < tolerance, "{matrix}");
    assert!(matrix.determinant() > 0.0);
}

fn assert_rebuilds(matrix: DMat3, parts: Svd, tolerance: f64) {
    assert_rotation(parts.left, 1e-12);
    assert_rotation(parts.right, 1e-12);
    let rebuilt = parts.left * DMat3::from_diagonal(parts.scale) * parts.right;
    assert!(
        largest(rebuilt - matrix) <= tolerance * parts.scale.abs().max_element(),
        "{matrix} {parts:?}"
    );
}

#[test]
fn eigenvalues_are_found_at_any_size_equal_or_not() {
    let mut random = Random::new(60);
    let spectra = [
        [1.0, 2.0, 3.0],
        [1.0, 1.0, 2.0],
        [1.0, 1.0 + 1e-9, 5.0],
        [2.0; 3],
        [-1.0, 0.0, 1.0],
        [0.0, 0.0, 1.0],
        [0.0; 3],
    ];
    for values in spectra.repeat(300).into_iter().map(DVec3::from) {
        let (axes, size) = (turn(&mut random), 10_f64.powf(random.range(-250.0, 250.0).into()));
        let matrix = axes * DMat3::from_diagonal(values) * axes.transpose();
        let found = symmetric_eigen(matrix * size);
        assert_rotation(found.axes, 1e-14);
        assert!((found.values / size).abs_diff_eq(values, 3e-14), "{values} {found:?}");
        assert!(
            largest(found.axes * DMat3::from_diagonal(values) * found.axes.transpose() - matrix)
                < 3e-14
        );
    }
    assert!(symmetric_eigen(DMat3::NAN).values.is_nan());
}

#[test]
fn any_matrix_is_two_turns_and_a_scale() {
    let (mut random, mut previous) = (Random::new(61), Svd::IDENTITY);
    for _ in 0..20_000 {
        let matrix = any_matrix(&mut random).as_dmat3();
        let (parts, near) = (svd(matrix), svd_near(matrix, &previous));
        if !matrix.is_finite() {
            assert!(parts.scale.is_nan() && near.scale.is_nan());
            continue;
        }
        assert_rebuilds(matrix, parts, 1e-14);
        assert_rebuilds(matrix, near, 1e-6);
        let (DVec3 { x, y, z }, slack) = (parts.scale, 1.0 + 1e-14);
        assert!(x * slack >= y && y * slack >= z.abs(), "{parts:?}");
        previous = near;
    }
}

#[test]
fn the_parts_of_a_moving_matrix_do_not_jump() {
    let scales: [fn(f32) -> Vec3; 4] = [
        |time| Vec3::new(1.0 + time, 2.0, 3.0 - time),
        |_| Vec3::new(2.0, 2.0, -2.0),
        |time| Vec3::new(1.0 - time, 2.0, 2.0),
        |_| Vec3::new(2.0, 0.0, 0.0),
    ];
    for scale in scales {
        let at = |time: f32| {
            let left = Mat3::from_axis_angle(Vec3::ONE.normalize(), 2.0 * time);
            (left * Mat3::from_diagonal(scale(time)) * Mat3::from_rotation_y(0.5)).as_dmat3()
        };
        let mut previous = svd_near(at(0.0), &Svd::IDENTITY);
        for time in (1..=300_u16).map(|step| f32::from(step) / 100.0) {
            let parts = svd_near(at(time), &previous);
            assert_rebuilds(at(time), parts, 1e-6);
            let moved =
                largest(parts.left - previous.left).max(largest(parts.right - previous.right));
            assert!(
                moved < 0.03 && parts.scale.distance(previous.scale) < 0.03,
                "{time} {previous:?} {parts:?}"
            );
            previous = parts;
        }
    }
}
