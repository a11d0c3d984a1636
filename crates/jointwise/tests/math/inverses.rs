//! One 3×3 or affine matrix.

use jointwise::glam::{Affine3A, DMat3, Mat3, Vec3};
use jointwise::math::{
    Singular, adjugate, determinant, invert, invert_affine, invert_rigid, normal_matrix, solve,
};
use jointwise_testkit::Random;

use crate::{NOT_FINITE, any_matrix, error, largest, scale, turn};

fn diagonal(x: f32, y: f32, z: f32) -> Mat3 {
    Mat3::from_diagonal(Vec3::new(x, y, z))
}

/// The sum of `|matrix[i][j] · inverse[j][i]|`.
pub fn condition(matrix: Mat3) -> f64 {
    let (matrix, inverse) = (matrix.as_dmat3(), matrix.as_dmat3().inverse());
    (0..3).map(|axis| matrix.col(axis).abs().dot(inverse.row(axis).abs())).sum()
}

#[test]
fn size_does_not_decide_whether_there_is_an_inverse() {
    for (size, inverse) in [(0.1, 10.0), (1e-6, 1e6), (1e-37, 1e37), (1e37, 1e-37)] {
        assert!(error(invert(Mat3::IDENTITY * size).unwrap(), DMat3::IDENTITY * inverse) < 3e-7);
    }
}

#[test]
fn noise_and_flat_matrices_are_refused() {
    let noise = Mat3::from_cols_array(&[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]).transpose();
    for matrix in [noise, noise * 1e9, diagonal(1.0, 0.0, 1.0), Mat3::ZERO] {
        assert_eq!(invert(matrix), Err(Singular));
        assert_eq!(invert_affine(Affine3A::from_mat3(matrix)), Err(Singular));
        assert_eq!(solve(matrix, Vec3::ONE), Err(Singular));
    }
}

#[test]
fn a_number_that_is_not_finite_is_refused_wherever_it_is() {
    for (place, bad) in (0..12).flat_map(|place| NOT_FINITE.map(|bad| (place, bad))) {
        for start in [Affine3A::IDENTITY, Affine3A::from_axis_angle(Vec3::ONE.normalize(), 1.0)] {
            let mut entries = start.to_cols_array();
            entries[place] = bad;
            let affine = Affine3A::from_cols_array(&entries);
            assert_eq!(invert_affine(affine), Err(Singular));
            assert_eq!(solve(affine.matrix3.into(), affine.translation.into()), Err(Singular));
            assert_eq!(invert(affine.matrix3.into()).is_err(), place < 9);
            assert_eq!(normal_matrix(affine.matrix3.into()).is_err(), place < 9);
        }
    }
}

#[test]
fn overflow_is_refused() {
    let small = diagonal(1e-5, 1.0, 1.0);
    let far = Vec3::new(1e35, 0.0, 0.0);
    assert_eq!(invert(diagonal(1e-39, 1.0, 1.0)), Err(Singular));
    assert_eq!(invert_affine(Affine3A::from_mat3_translation(small, far)), Err(Singular));
    assert_eq!(solve(small, far), Err(Singular));
    // The inverse would overflow, but this solution does not.
    assert_eq!(
        solve(diagonal(1e-39, 1.0, 1.0), Vec3::new(1e-39, 2.0, 3.0)),
        Ok(Vec3::new(1.0, 2.0, 3.0))
    );
}

#[test]
fn any_matrix_is_inverted_accurately_or_refused_with_cause() {
    let (mut random, mut refusals) = (Random::new(1), 0);
    for _ in 0..100_000 {
        let matrix = any_matrix(&mut random);
        let exact = matrix.as_dmat3().inverse();
        let sound = condition(matrix) < 1e7 && exact.as_mat3().is_finite();
        match invert(matrix) {
            Ok(inverse) => assert!(sound && error(inverse, exact) < 2e-5, "{matrix}"),
            Err(Singular) => {
                assert!(!sound, "{matrix}");
                refusals += 1;
            }
        }
    }
    assert!((10_000..50_000).contains(&refusals), "{refusals}");
}

#[test]
fn solutions_match_f64() {
    let mut random = Random::new(2);
    for _ in 0..20_000 {
        let stretch = Mat3::from_diagonal(scale(&mut random, 2.5));
        let matrix = turn(&mut random) * stretch * turn(&mut random) * scale(&mut random, 15.0).x;
        let rhs = random.direction() * scale(&mut random, 15.0).x;
        let inverse = matrix.as_dmat3().inverse();
        let miss = solve(matrix, rhs).unwrap().as_dvec3() - inverse * rhs.as_dvec3();
        assert!(miss.length() < 2e-5 * largest(inverse) * rhs.as_dvec3().length(), "{matrix}");
    }
}

#[test]
fn affine_and_rigid_inverses_bring_points_back() {
    let mut random = Random::new(3);
    for _ in 0..2000 {
        let rigid =
            Affine3A::from_rotation_translation(random.rotation(), random.vector(-9.0, 9.0));
        let sheared = Affine3A::from_scale(scale(&mut random, 0.5)) * rigid;
        let point = random.vector(-9.0, 9.0);
        for (there, back) in
            [(rigid, invert_rigid(rigid)), (sheared, invert_affine(sheared).unwrap())]
        {
            assert!(back.transform_point3(there.transform_point3(point)).distance(point) < 5e-5);
        }
    }
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "is not rigid"]
fn the_rigid_shortcut_objects_to_scale() {
    invert_rigid(Affine3A::from_scale(Vec3::splat(2.0)));
}

#[test]
fn determinant_and_adjugate_are_exact_on_whole_numbers() {
    let matrix = Mat3::from_cols_array(&[1.0, 0.0, 5.0, 2.0, 1.0, 6.0, 3.0, 4.0, 0.0]);
    let expected = [-24.0, 20.0, -5.0, 18.0, -15.0, 4.0, 5.0, -4.0, 1.0];
    assert_eq!((determinant(matrix), adjugate(matrix).to_cols_array()), (1.0, expected));
    assert_eq!(determinant(matrix * -2_f32.powi(-100)), -2_f64.powi(-300));
    assert_eq!(adjugate(diagonal(2.0, 0.0, 3.0)), diagonal(0.0, 6.0, 0.0).as_dmat3());
}

#[test]
fn normals_stay_perpendicular_and_outward() {
    let mut random = Random::new(4);
    for _ in 0..5000 {
        let stretch = Mat3::from_diagonal(scale(&mut random, 1.0) * scale(&mut random, 30.0).x);
        let (matrix, surface) =
            (turn(&mut random) * stretch * turn(&mut random), turn(&mut random));
        let normal = (normal_matrix(matrix).unwrap() * surface.z_axis).normalize().as_dvec3();
        let carried = matrix.as_dmat3() * surface.as_dmat3();
        assert!(normal.dot(carried.x_axis.normalize()).abs() < 2e-5);
        assert!(normal.dot(carried.y_axis.normalize()).abs() < 2e-5);
        assert!(normal.dot(carried.z_axis) > 0.0);
    }
}

#[test]
fn a_plane_has_a_normal_and_a_line_has_none() {
    let mut random = Random::new(5);
    for _ in 0..2000 {
        let (after, before) = (turn(&mut random), turn(&mut random));
        let plane = normal_matrix(after * diagonal(2.0, 0.0, 3.0) * before).unwrap();
        assert!((plane * before.row(1)).normalize().distance(after.y_axis) < 1e-5);
        assert_eq!(normal_matrix(after * diagonal(2.0, 0.0, 0.0) * before), Err(Singular));
    }
    assert_eq!(normal_matrix(Mat3::ZERO), Err(Singular));
}
