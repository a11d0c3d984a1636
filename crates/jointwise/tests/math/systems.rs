//! Gauss-Jordan elimination.

use std::array::from_fn;

use jointwise::glam::{Mat3, Mat4, Vec3, Vec4};
use jointwise::math::{Singular, invert, invert4, solve_system};
use jointwise_testkit::Random;

use crate::{NOT_FINITE, any_matrix, error, inverses::condition};

#[test]
fn projections_are_undone_at_any_depth_range() {
    for (near, far) in [(0.1, 100.0), (1e-4, 1e7), (1e-12, 1e-9), (1e6, 1e12)] {
        let depth = far / (near - far);
        let projection = Mat4::from_cols(
            Vec4::X * 1.2,
            Vec4::Y * 2.1,
            Vec4::new(0.0, 0.0, depth, -1.0),
            Vec4::Z * depth * near,
        );
        let camera =
            Mat4::from_rotation_y(0.7) * Mat4::from_translation(Vec3::new(3.0, 1.0, 2.0) * near);
        let matrix = projection * camera;
        let (found, exact) = (invert4(matrix).unwrap().as_dmat4(), matrix.as_dmat4().inverse());
        for row in 0..4 {
            assert!(
                found.row(row).distance(exact.row(row)) < 1e-7 * exact.row(row).length(),
                "{near}"
            );
        }
    }
}

#[test]
fn a_nearly_singular_4x4_does_not_succeed() {
    let noise = Mat3::from_cols_array(&[0.1, 0.4, 0.7, 0.2, 0.5, 0.8, 0.3, 0.6, 0.9]);
    assert_eq!(invert4(Mat4::from_mat3(noise)), Err(Singular));
    assert_eq!(invert4(Mat4::from_scale(Vec3::new(1.0, 0.0, 1.0))), Err(Singular));
    assert_eq!(invert4(Mat4::from_diagonal(Vec4::splat(1e-39))), Err(Singular));
    for (place, bad) in (0..16).flat_map(|place| NOT_FINITE.map(|bad| (place, bad))) {
        let mut entries = Mat4::IDENTITY.to_cols_array();
        entries[place] = bad;
        assert_eq!(invert4(Mat4::from_cols_array(&entries)), Err(Singular));
    }
}

#[test]
fn elimination_agrees_with_the_adjugate() {
    let mut random = Random::new(30);
    for _ in 0..50_000 {
        let matrix = any_matrix(&mut random);
        match (invert4(Mat4::from_mat3(matrix)), invert(matrix)) {
            (Ok(got), Ok(_)) => {
                assert!(
                    error(Mat3::from_mat4(got), matrix.as_dmat3().inverse()) < 1e-6,
                    "{matrix}"
                );
            }
            (Err(_), Err(_)) => {}
            _ => assert!((condition(matrix) / 1e7 - 1.0).abs() < 1e-3, "{matrix}"),
        }
    }
}

#[test]
fn entries_of_wildly_different_sizes_do_not_mislead_the_pivots() {
    let (mut random, mut inverted) = (Random::new(33), 0);
    for decades in [1.0, 6.0, 15.0, 35.0].repeat(10_000) {
        let matrix = Mat4::from_cols_array(&from_fn(|_| {
            let size = 10_f32.powf(random.range(-decades, decades));
            size * [0.0, 1.0, -1.0][random.below(3)]
        }));
        // Products of such entries hardly ever cancel, so cofactors in `f64` are as good as exact.
        let exact = matrix.as_dmat4().inverse();
        let found = invert4(matrix);
        assert_eq!(found.is_ok(), exact.as_mat4().is_finite(), "{matrix:?}");
        if let Ok(found) = found {
            let size = exact.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
            assert!(found.as_dmat4().abs_diff_eq(exact, 1e-6 * size), "{matrix:?}");
            inverted += 1;
        }
    }
    assert!(inverted > 20_000, "{inverted}");
}

#[test]
fn a_pivot_that_is_only_rounding_is_refused() {
    let mut random = Random::new(31);
    for _ in 0..20_000 {
        // Three rows that use only two columns: singular, whatever the numbers.
        let (rows, columns) = (random.below(5), random.below(5));
        let matrix: [[f32; 5]; 5] = from_fn(|row| {
            from_fn(|column| {
                let empty = (row + rows) % 5 < 3 && (column + columns) % 5 < 3;
                if empty { 0.0 } else { random.range(-1.0, 1.0) }
            })
        });
        assert_eq!(solve_system(matrix, [1.0; 5]), Err(Singular), "{matrix:?}");
    }
}

#[test]
fn six_unknowns_in_any_units_are_recovered() {
    let mut random = Random::new(32);
    for _ in 0..5000 {
        // Whole numbers and powers of two keep the system exact. Its heavy entries, one to a row
        // and column, make it regular, and its zeros call for pivoting.
        let shift = random.below(6);
        let whole: [[f32; 6]; 6] =
            from_fn(|row| {
                from_fn(|column| {
                    if column == (row + shift) % 6 { 11.0 } else { random.below(5) as f32 - 2.0 }
                })
            });
        let x: [f32; 6] = from_fn(|_| random.below(9) as f32 + 1.0);
        let [rows, columns]: [[f32; 6]; 2] =
            from_fn(|_| from_fn(|_| 2_f32.powi(random.below(100) as i32 - 50)));
        let matrix = from_fn(|row| from_fn(|it| whole[row][it] * rows[row] * columns[it]));
        let rhs = from_fn(|row| (0..6).map(|it| whole[row][it] * x[it]).sum::<f32>() * rows[row]);
        let found: [f32; 6] = solve_system(matrix, rhs).unwrap_or_else(|_| panic!("{matrix:?}"));
        assert!((0..6).all(|it| (found[it] * columns[it] - x[it]).abs() < 2e-6), "{matrix:?}");
    }
}
