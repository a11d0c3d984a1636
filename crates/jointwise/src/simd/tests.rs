//! Every lane type that the machine has, against plain `f32` and `f64`.

use glam::{Affine3A, Mat3, Quat, Vec3};
use jointwise_testkit::Random;

use super::transpose::shuffle_by_bytes;
use super::*;

/// Makes a test of each function that is generic over its lanes, run at every level, wide and
/// narrowed to one lane.
macro_rules! lane_tests {
    ($(fn $name:ident<F>($random:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            struct Test;
            impl $crate::simd::Kernel for Test {
                type Output = ();
                // Left out of line, the lanes' instructions become calls: slow, but quick to build.
                #[inline(never)]
                fn run<F: $crate::simd::Lanes>(self) {
                    let $random = &mut jointwise_testkit::Random::new(F::WIDTH as u64);
                    $body
                }
            }
            for level in $crate::SimdLevel::available() {
                let isa = level.scope($crate::simd::Isa::active);
                println!("{level}");
                isa.run(Test);
                isa.run_single(Test);
            }
        }
    )*};
}
pub(crate) use lane_tests;

const AWKWARD: [f32; 12] = [
    0.0,
    -0.0,
    1.0,
    -1.5,
    2.5,
    0.49999997,
    1e-42,
    8388609.0,
    -3e38,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

fn awkward<F: Lanes>(random: &mut Random) -> F {
    F::from_fn(
        |_| if random.chance(0.6) { AWKWARD[random.below(12)] } else { random.range(-9.0, 9.0) },
    )
}

#[track_caller]
fn assert_lanes<F: Lanes>(found: F, expected: impl Fn(usize) -> f32) {
    for lane in 0..F::WIDTH {
        let (found, expected) = (found.lane(lane), expected(lane));
        let same = found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan());
        assert!(same, "lane {lane} of {}: {found}, not {expected}", F::WIDTH);
    }
}

fn counting(len: usize) -> Vec<f32> {
    (0..len).map(|index| index as f32).collect()
}

fn records_round_trip<F: Lanes, const N: usize>() {
    let floats = counting(N * F::WIDTH + 1);
    let components = F::load_records::<N>(&floats[1..]);
    let record =
        |lane: usize| if F::WIDTH == 1 { 0 } else { lane / 4 * 4 + [0, 2, 1, 3][lane % 4] };
    for (index, &component) in components.iter().enumerate() {
        assert_lanes(component, |lane| floats[1 + record(lane) * N + index]);
    }
    let mut stored = vec![0.0; floats.len() + 1];
    store_records(components, &mut stored[1..]);
    assert_eq!(stored.split_last(), Some((&0.0, &floats[..])));
    for start in [0, 1] {
        let mut streamed = Buffer::zeroed(2 * N * F::WIDTH + start);
        Stream::scope(&mut streamed[start..], |stream| {
            (0..2).for_each(|_| stream.push(components))
        });
        assert_eq!(streamed[start..], floats[1..].repeat(2));
    }
}

lane_tests! {
    fn halves_are_signed_and_the_high_one_keeps_the_low_for_a_fraction<F>(random) {
        for _ in 0..200 {
            let mut half = || random.below(65536) as i32 - 32768;
            let halves = Vec::from_iter((0..F::WIDTH).map(|_| (half(), half())));
            let word = |&(high, low): &(i32, i32)| (high << 16 | low & 0xffff) as u32;
            let words = Vec::from_iter(halves.iter().map(word));
            let [high, low] = F::load_words(&words).halves();
            let whole = |(high, low): (i32, i32)| high * 65536 + low.rem_euclid(65536);
            assert_lanes(high, |lane| whole(halves[lane]) as f32);
            assert_lanes(low, |lane| halves[lane].1 as f32 * 65536.0);
        }
    }

    fn arithmetic_is_that_of_f32<F>(random) {
        for _ in 0..500 {
            let (x, y) = (awkward::<F>(random), awkward::<F>(random));
            let check = |found: F, plain: fn(f32, f32) -> f32| {
                assert_lanes(found, |lane| plain(x.lane(lane), y.lane(lane)));
            };
            check(x + y, |x, y| x + y);
            check(x - y, |x, y| x - y);
            check(x * y, |x, y| x * y);
            check(x / y, |x, y| x / y);
            check(-x, |x, _| -x);
            check(x.abs(), |x, _| x.abs());
            check(x.sqrt(), |x, _| x.sqrt());
            check(x.round(), |x, _| x.round_ties_even());
            check(x.min(y), |x, y| if x < y { x } else { y });
            check(x.max(y), |x, y| if x > y { x } else { y });
            check(x.copysign(y), f32::copysign);
            check(x.flip_sign(y), |x, y| if y.is_sign_negative() { -x } else { x });
            let ([x_low, x_high], [y_low, y_high]) = (x.widen(), y.widen());
            let wide = F::narrow([x_low * y_low - x_low, x_high * y_high - x_high]);
            check(wide, |x, y| (f64::from(x) * f64::from(y) - f64::from(x)) as f32);
        }
    }

    fn a_multiply_add_rounds_as_its_single_lane_does<F>(random) {
        for _ in 0..500 {
            let [x, y, z] = [(); 3].map(|()| awkward::<F>(random));
            assert_lanes(x.mul_add(y, z), |lane| {
                let [x, y, z] = [x, y, z].map(|value| F::Single::splat(value.lane(lane)));
                x.mul_add(y, z).lane(0)
            });
        }
        let [x, y, z] = [2.0, 3.0, 10.0].map(F::splat);
        assert_eq!([x.mul_add(y, z), x.mul_sub(y, z), x.neg_mul_add(y, z)].map(|it| it.lane(0)), [16.0, -4.0, 4.0]);
    }

    fn masks_hold_a_bit_for_each_lane<F>(random) {
        let every_lane = (1 << F::WIDTH) - 1;
        for _ in 0..500 {
            let (x, y) = (awkward::<F>(random), awkward::<F>(random));
            let bits = |test: fn(f32, f32) -> bool| -> u32 {
                (0..F::WIDTH).map(|lane| u32::from(test(x.lane(lane), y.lane(lane))) << lane).sum()
            };
            assert_eq!(x.lt(y).bits(), bits(|x, y| x < y));
            assert_eq!(x.ge(y).bits(), bits(|x, y| x >= y));
            assert_eq!(x.eq(y).bits(), bits(|x, y| x == y));
            assert_eq!(x.is_finite().bits(), bits(|x, _| x.is_finite()));
            let [a, b] = [(); 2].map(|()| random.bits() as u32);
            let (first, second) = (F::Mask::from_bits(a), F::Mask::from_bits(b));
            assert_eq!(((first & second) | !first).bits(), (b | !a) & every_lane);
            assert_eq!((first.any(), first.all()), (a & every_lane != 0, !a & every_lane == 0));
            assert_lanes(F::select(first, x, y), |lane| if a >> lane & 1 == 1 { x } else { y }.lane(lane));
        }
        assert!(F::Mask::splat(true).all() && !F::Mask::splat(false).any());
    }

    fn quads_transpose_to_components_and_back<F>(_random) {
        let floats = counting(5 * F::WIDTH);
        let components = load_strided::<F>(&floats, 5);
        for (index, &component) in components.iter().enumerate() {
            assert_lanes(component, |lane| floats[5 * lane + index]);
        }
        for lanes in 0..=F::WIDTH {
            let mut stored = vec![-1.0; floats.len()];
            store_strided(components, &mut stored, 5, lanes);
            let expected = |index: usize| if index % 5 < 4 && index / 5 < lanes { floats[index] } else { -1.0 };
            assert!((0..floats.len()).all(|index| stored[index] == expected(index)));
        }
        let quads = F::transpose(components);
        assert_lanes(F::sum_quads(quads), |lane| (20 * lane + 6) as f32);
        for spread in F::transpose(components[2].spread()) {
            assert_lanes(spread, |lane| components[2].lane(lane));
        }
    }

    fn packed_records_of_any_size_come_and_go<F>(_random) {
        records_round_trip::<F, 3>();
        records_round_trip::<F, 4>();
        records_round_trip::<F, 9>();
    }

    fn sine_and_cosine_keep_their_stated_error<F>(random) {
        for reach in [1e-6, 1.0, 7.0, 3000.0].repeat(3000) {
            let angle = F::from_fn(|_| random.range(-reach, reach));
            let (sin, cos) = sin_cos(angle);
            for lane in 0..F::WIDTH {
                let exact = f64::from(angle.lane(lane)).sin_cos();
                let sin_error = (f64::from(sin.lane(lane)) - exact.0).abs();
                let error = sin_error.max((f64::from(cos.lane(lane)) - exact.1).abs());
                assert!(error < 2e-7 && sin_error < 2e-7 * f64::from(reach), "{angle:?}: {error}");
            }
        }
    }

    fn the_arctangent_keeps_its_stated_error_at_any_size<F>(random) {
        for size in [1e-30, 1.0, 1e30].repeat(3000) {
            let [y, x] = [(); 2].map(|()| F::from_fn(|_| if random.chance(0.1) { 0.0 } else { random.range(-size, size) }));
            let angle = atan2(y, x);
            for lane in 0..F::WIDTH {
                let exact = f64::from(y.lane(lane)).atan2(x.lane(lane).into());
                assert!((f64::from(angle.lane(lane)) - exact).abs() < 4e-7, "{y:?} {x:?}");
            }
        }
    }

    fn geometry_matches_glam<F>(random) {
        let turns: [[Quat; MAX_WIDTH]; 2] = [(); 2].map(|()| [(); MAX_WIDTH].map(|()| random.rotation()));
        let vectors: [[Vec3; MAX_WIDTH]; 2] = [(); 2].map(|()| [(); MAX_WIDTH].map(|()| random.vector(-1.0, 1.0)));
        let [p, q] = turns.map(|turns| Quats::<F>::gather(|lane| turns[lane]));
        let [u, v] = vectors.map(|vectors| Vec3s::<F>::gather(|lane| vectors[lane]));
        let affine = Transforms { location: u, rotation: p, scale: v }.to_affines();
        let found = ((p * q), p.nlerp(q, F::splat(0.3)), p.rotate(u), Mat3s::from_quats(q).transpose_mul(v), (affine * affine).transform_point(v));
        for lane in 0..F::WIDTH {
            let ([p, q], [u, v]) = (turns.map(|it| it[lane]), vectors.map(|it| it[lane]));
            let affine = Affine3A::from_scale_rotation_translation(v, p, u);
            assert!(found.0.lane(lane).abs_diff_eq(p * q, 1e-6));
            assert!(found.1.lane(lane).abs_diff_eq(p.lerp(q, 0.3), 1e-6));
            assert!(found.2.lane(lane).abs_diff_eq(p * u, 1e-6));
            assert!(found.3.lane(lane).abs_diff_eq(Mat3::from_quat(q).transpose() * v, 1e-6));
            assert!(found.4.lane(lane).abs_diff_eq((affine * affine).transform_point3(v), 2e-6));
        }
    }
}

#[test]
fn the_portable_shuffle_picks_as_x86_does() {
    use fearless_simd::{Level, dispatch, f32x4, prelude::*};

    let picked: [f32; 4] = dispatch!(Level::new(), simd => {
        let [a, b] = [[0.0, 1.0, 2.0, 3.0], [4.0, 5.0, 6.0, 7.0]].map(|it| f32x4::simd_from(simd, it));
        shuffle_by_bytes::<_, 0b10_00_01_11>(a, b).into()
    });
    assert_eq!(picked, [3.0, 1.0, 4.0, 6.0]);
}

/// Tests that loop over the available levels would pass in silence if one went missing.
#[test]
#[cfg(all(target_arch = "x86_64", not(disable_dispatch_avx512)))]
fn every_level_that_the_processor_has_runs_at_its_own_width() {
    struct Width;
    impl Kernel for Width {
        type Output = usize;
        fn run<F: Lanes>(self) -> usize {
            F::WIDTH
        }
    }
    // Of the AVX-512 extensions that the level needs, these came last.
    let avx512 =
        is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("avx512bitalg");
    let has = [true, is_x86_feature_detected!("sse4.2"), is_x86_feature_detected!("avx2"), avx512];
    let expected =
        [1, 4, 8, 16].into_iter().zip(has).filter_map(|(width, has)| has.then_some(width));
    let widths = SimdLevel::available().map(|level| level.scope(|| Isa::active().run(Width)));
    assert_eq!(widths.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}
