//! `jointwise::math`, against exact answers and `f64`.

mod bulk;
mod conformance;
mod decompose;
mod frames;
mod inverses;
mod quaternions;
mod rotations;
mod spectral;
mod systems;

use jointwise::SimdLevel;
use jointwise::glam::{DMat3, Mat3, Quat, Vec3};
use jointwise_testkit::Random;

const NOT_FINITE: [f32; 3] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];

fn on_each_level(mut test: impl FnMut(SimdLevel)) {
    SimdLevel::available().for_each(|level| level.scope(|| test(level)));
}

fn largest(matrix: DMat3) -> f64 {
    assert!(matrix.is_finite(), "{matrix}");
    matrix.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max)
}

/// The worst entry's error, as a share of the largest entry.
fn error(got: Mat3, exact: DMat3) -> f64 {
    largest(got.as_dmat3() - exact) / largest(exact)
}

/// The angle between two rotations, accurate when it is small.
fn angle(a: Quat, b: Quat) -> f64 {
    let between = a.as_dquat().conjugate() * b.as_dquat();
    2.0 * between.xyz().length().atan2(between.w.abs())
}

fn turn(random: &mut Random) -> Mat3 {
    Mat3::from_quat(random.rotation())
}

/// Factors from `10^-decades` to `10^decades`, of either sign.
fn scale(random: &mut Random, decades: f32) -> Vec3 {
    let signs = random.vector(-1.0, 1.0);
    random.vector(-decades, decades).map(|power| 10_f32.powf(power)).copysign(signs)
}

/// A matrix of any kind: plain, sheared, nearly flat, flat, of extreme size or not finite.
fn any_matrix(random: &mut Random) -> Mat3 {
    let stretch = |random: &mut Random, decades| Mat3::from_diagonal(scale(random, decades));
    match random.below(9) {
        0 => turn(random) * stretch(random, 3.0),
        1 => turn(random) * stretch(random, 1.5) * turn(random),
        2 => turn(random) * stretch(random, 5.0) * turn(random),
        3 => stretch(random, 18.0) * turn(random) * stretch(random, 18.0),
        4 => turn(random) * stretch(random, 1.0) * turn(random) * stretch(random, 36.0),
        5 => turn(random) * 10_f32.powf(random.range(-42.0, 38.0)),
        6 => Mat3::from_cols_array(&[(); 9].map(|()| random.below(5) as f32 - 2.0)),
        7 => Mat3::from_cols_array(&[(); 9].map(|()| f32::from_bits(random.bits() as u32))),
        _ => {
            let mut entries = turn(random).to_cols_array();
            entries[random.below(9)] = NOT_FINITE[random.below(3)];
            Mat3::from_cols_array(&entries)
        }
    }
}
