//! The timed rows. All rivals invert the same numbers, and their results are compared.

use std::hint::black_box;

use harness::{Row, race, wanted};
use jointwise::glam::{Mat3, Quat};
use jointwise::math::{invert, invert_many, invert_quats};
use jointwise_testkit::Random;
use nalgebra::Matrix3;

use crate::{COUNT, each};

fn report(name: &str, peer: &str, peer_ns: f64, ours_ns: f64, count: usize) {
    if wanted(name) {
        Row::report(name, peer, peer_ns / count as f64, ours_ns / count as f64);
    }
}

fn turn_and_scale(random: &mut Random) -> Mat3 {
    Mat3::from_quat(random.rotation()) * Mat3::from_diagonal(random.vector(0.1, 10.0))
}

fn assert_close(ours: &[f32], theirs: &[f32]) {
    let size = ours.iter().fold(0.0_f32, |size, entry| size.max(entry.abs()));
    let close = ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= 1e-3 * size);
    assert!(close, "{ours:?} is not {theirs:?}");
}

pub fn matrices() {
    let mut random = Random::new(3);
    if ["invert3", "invert3-unchecked", "invert3-single"].into_iter().any(wanted) {
        let times = MatrixTimes::of(std::iter::repeat_with(|| turn_and_scale(&mut random)));
        let (peer, peer_ns) = times.checked_peer;
        report("invert3", peer, peer_ns, times.bulk, COUNT);
        report("invert3-unchecked", "glam inverse", times.unchecked_peer, times.bulk, COUNT);
        report("invert3-single", peer, peer_ns, times.single, COUNT);
    }
    if wanted("invert3-sheared") {
        // Some of these are flat enough to need `f64`.
        let mut column = || random.vector(-1.0, 1.0);
        let times = MatrixTimes::of(std::iter::repeat_with(|| {
            Mat3::from_cols(column(), column(), column())
        }));
        report("invert3-sheared", times.checked_peer.0, times.checked_peer.1, times.bulk, COUNT);
    }
}

struct MatrixTimes {
    bulk: f64,
    single: f64,
    checked_peer: (&'static str, f64),
    unchecked_peer: f64,
}

impl MatrixTimes {
    fn of(matrices: impl Iterator<Item = Mat3>) -> Self {
        let ours: Vec<_> = matrices.take(COUNT).collect();
        let arrays = ours.iter().map(Mat3::to_cols_array);
        let glams: Vec<_> = arrays.clone().map(|it| glam::Mat3::from_cols_array(&it)).collect();
        let nalgebras: Vec<_> = arrays.map(|it| Matrix3::from_column_slice(&it)).collect();
        let (mut bulk, mut single) = (ours.clone(), ours.clone());
        let (mut checked, mut unchecked, mut nalgebra) =
            (glams.clone(), glams.clone(), nalgebras.clone());
        let [bulk_ns, single_ns, glam_ns, unchecked_peer, nalgebra_ns] = race([
            &mut || assert!(invert_many(black_box(&ours), &mut bulk).unwrap().is_empty()),
            &mut || each(&ours, &mut single, |&it| invert(it).unwrap_or(Mat3::ZERO)),
            &mut || each(&glams, &mut checked, |it| it.try_inverse().unwrap_or(glam::Mat3::ZERO)),
            &mut || each(&glams, &mut unchecked, |it| it.inverse()),
            &mut || each(&nalgebras, &mut nalgebra, |it| it.try_inverse().unwrap_or_default()),
        ]);
        for (index, inverse) in bulk.iter().map(Mat3::to_cols_array).enumerate() {
            assert_close(&inverse, &single[index].to_cols_array());
            assert_close(&inverse, &checked[index].to_cols_array());
            assert_close(&inverse, &unchecked[index].to_cols_array());
            assert_close(&inverse, nalgebra[index].as_slice());
        }
        let checked_peer = if glam_ns < nalgebra_ns {
            ("glam try_inverse", glam_ns)
        } else {
            ("nalgebra try_inverse", nalgebra_ns)
        };
        Self { bulk: bulk_ns, single: single_ns, checked_peer, unchecked_peer }
    }
}

pub fn large() {
    let (mut random, count) = (Random::new(4), 4 << 20);
    let matrices: Vec<_> = (0..count).map(|_| turn_and_scale(&mut random)).collect();
    let (mut inverses, mut copies) = (matrices.clone(), matrices.clone());
    let [ours_ns, copy_ns] = race([
        &mut || assert!(invert_many(black_box(&matrices), &mut inverses).unwrap().is_empty()),
        &mut || black_box(&mut copies).copy_from_slice(black_box(&matrices)),
    ]);
    for (matrix, inverse) in copies.iter().zip(&inverses) {
        assert_close(&inverse.to_cols_array(), &matrix.inverse().to_cols_array());
    }
    report("invert3-large", "memcpy", copy_ns, ours_ns, count);
}

pub fn quats() {
    let mut random = Random::new(5);
    let ours: Vec<Quat> = (0..COUNT).map(|_| random.rotation() * random.range(0.1, 10.0)).collect();
    let glams: Vec<_> = ours.iter().map(|it| glam::Quat::from_array(it.to_array())).collect();
    let (mut inverses, mut theirs) = (ours.clone(), glams.clone());
    let [ours_ns, glam_ns] = race([
        &mut || assert!(invert_quats(black_box(&ours), &mut inverses).unwrap().is_empty()),
        &mut || each(&glams, &mut theirs, |it| it.conjugate() / it.length_squared()),
    ]);
    for (ours, theirs) in inverses.iter().zip(&theirs) {
        assert_close(&ours.to_array(), &theirs.to_array());
    }
    report("invert-quat", "glam conjugate / length_squared", glam_ns, ours_ns, COUNT);
}
