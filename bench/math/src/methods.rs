//! What each way of undoing a rotation costs, and how far it is from the exact inverse.

use std::hint::black_box;

use harness::{Row, race};
use jointwise::glam::{Affine3A, DMat4, Mat3, Mat4, Quat};
use jointwise::math::{
    invert, invert_affine, invert_many, invert_quat, invert_quats, invert_rigid, invert_unit_quat,
    invert4,
};
use jointwise_testkit::Random;

use crate::{COUNT, each};

/// How much too long a rotation is after many products with no normalising.
const DRIFT: f32 = 1e-4;

struct Method {
    name: &'static str,
    ns: f64,
    error: f64,
    drifted_error: f64,
}

/// A way to hold a rotation.
trait Form: Copy {
    fn new(rotation: Quat, length: f32) -> Self;
    /// The largest entry of `self * inverse - 1`, taken in `f64`.
    fn residual(self, inverse: Self) -> f64;
}

impl Form for Quat {
    fn new(rotation: Quat, length: f32) -> Self {
        rotation * length
    }

    fn residual(self, inverse: Self) -> f64 {
        let product = self.as_dquat() * inverse.as_dquat();
        product.xyz().abs().max_element().max((product.w - 1.0).abs())
    }
}

impl Form for Mat3 {
    fn new(rotation: Quat, length: f32) -> Self {
        Self::from_quat(rotation) * length
    }

    fn residual(self, inverse: Self) -> f64 {
        Mat4::from_mat3(self).residual(Mat4::from_mat3(inverse))
    }
}

impl Form for Affine3A {
    fn new(rotation: Quat, length: f32) -> Self {
        Self::from_mat3(Form::new(rotation, length))
    }

    fn residual(self, inverse: Self) -> f64 {
        Mat4::from(self).residual(inverse.into())
    }
}

impl Form for Mat4 {
    fn new(rotation: Quat, length: f32) -> Self {
        Self::from_mat3(Form::new(rotation, length))
    }

    fn residual(self, inverse: Self) -> f64 {
        let excess = self.as_dmat4() * inverse.as_dmat4() - DMat4::IDENTITY;
        excess.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max)
    }
}

fn measure<T: Form>(name: &'static str, undo: impl Fn(&[T], &mut [T])) -> Method {
    let rotations = |length| {
        let mut random = Random::new(6);
        (0..COUNT).map(|_| T::new(random.rotation(), length)).collect::<Vec<_>>()
    };
    let (fresh, drifted) = (rotations(1.0), rotations(1.0 + DRIFT));
    let mut inverses = fresh.clone();
    let [ns] = race([&mut || undo(black_box(&fresh), &mut inverses)]);
    let [error, drifted_error] = [fresh, drifted].map(|inputs| {
        undo(&inputs, &mut inverses);
        inputs.iter().zip(&inverses).map(|(a, &b)| a.residual(b)).fold(0.0, f64::max)
    });
    Method { name, ns: ns / COUNT as f64, error, drifted_error }
}

pub fn print() {
    let methods = [
        measure("Unit quaternion: `invert_unit_quat`", |a, b| {
            each(a, b, |&it| invert_unit_quat(it))
        }),
        measure("Quaternion: `invert_quat`", |a, b| each(a, b, |&it| invert_quat(it).unwrap())),
        measure("Quaternion: `invert_quats`", |a, b| {
            assert!(invert_quats(a, b).unwrap().is_empty())
        }),
        measure("Transpose: glam's `Mat3::transpose`", |a, b| each(a, b, Mat3::transpose)),
        measure("Transpose, affine: `invert_rigid`", |a, b| each(a, b, |&it| invert_rigid(it))),
        measure("Adjugate: `invert`", |a, b| each(a, b, |&it| invert(it).unwrap())),
        measure("Adjugate: `invert_many`", |a, b| assert!(invert_many(a, b).unwrap().is_empty())),
        measure("Adjugate, affine: `invert_affine`", |a, b| {
            each(a, b, |&it| invert_affine(it).unwrap())
        }),
        measure("Gauss-Jordan, 4×4: `invert4`", |a, b| each(a, b, |&it| invert4(it).unwrap())),
    ];
    eprintln!("| Method | ns each | Error | Error after drift |\n|---|---|---|---|");
    for Method { name, ns, error, drifted_error } in &methods {
        eprintln!("| {name} | {ns:.2} | {error:.1e} | {drifted_error:.1e} |");
    }
    let [_, _, quats, _, _, _, matrices, ..] = &methods;
    Row::report("inverse-methods", "our matrices, against our quaternions", matrices.ns, quats.ns);
}
