//! Matrices in bulk, at every level and at sizes that leave remainders.

use jointwise::Error;
use jointwise::glam::{Mat3, Quat, Vec3};
use jointwise::math::{
    invert, invert_in_place, invert_many, invert_quats, multiply_quats, rotate_many, solve,
    solve_many,
};
use jointwise_testkit::Random;

use crate::{any_matrix, error, largest, on_each_level, scale, turn};

/// Mostly plain matrices, so that some batches have no doubtful one.
fn mixed(random: &mut Random, count: usize) -> Vec<Mat3> {
    let mut next = || if random.chance(0.15) { any_matrix(random) } else { turn(random) };
    (0..count).map(|_| next()).collect()
}

fn bits(matrices: &[Mat3]) -> Vec<[u32; 9]> {
    matrices.iter().map(|matrix| matrix.to_cols_array().map(f32::to_bits)).collect()
}

#[test]
fn bulk_accepts_and_refuses_what_single_does() {
    on_each_level(|level| {
        let mut random = Random::new(10);
        for count in (0..70).chain([50_001]) {
            let matrices = mixed(&mut random, count);
            let mut inverses = vec![Mat3::NAN; count];
            let refused = invert_many(&matrices, &mut inverses).unwrap();
            let expected: Vec<_> = (0..count).filter(|&it| invert(matrices[it]).is_err()).collect();
            assert_eq!((refused.len(), refused.is_empty()), (expected.len(), expected.is_empty()));
            assert_eq!(refused.collect::<Vec<_>>(), expected, "{level}");
            for (index, (matrix, &inverse)) in matrices.iter().zip(&inverses).enumerate() {
                match expected.binary_search(&index) {
                    Ok(_) => assert_eq!(inverse, Mat3::ZERO),
                    Err(_) => assert!(error(inverse, matrix.as_dmat3().inverse()) < 2e-5),
                }
            }
        }
    });
}

#[test]
fn a_result_depends_on_neither_place_nor_neighbours() {
    on_each_level(|level| {
        let matrices = mixed(&mut Random::new(11), 1003);
        let mut alone = matrices.clone();
        alone.chunks_mut(1).for_each(|matrix| _ = invert_in_place(matrix));
        for start in 0..17 {
            let (mut in_place, mut apart) =
                (matrices[start..].to_vec(), matrices[start..].to_vec());
            let refused: Vec<_> = invert_in_place(&mut in_place).collect();
            assert!(invert_many(&matrices[start..], &mut apart).unwrap().eq(refused));
            assert!(bits(&in_place) == bits(&alone[start..]), "{level}");
            assert!(bits(&apart) == bits(&alone[start..]), "{level}");
        }
    });
}

#[test]
fn arrays_larger_than_the_caches_get_the_same_results() {
    let matrices = mixed(&mut Random::new(12), 4999).repeat(95);
    assert!(size_of_val(&matrices[7..]) > 16 << 20);
    let mut streamed = matrices.clone();
    on_each_level(|level| {
        let mut expected = matrices.clone();
        let refused: Vec<_> = invert_in_place(&mut expected).collect();
        for start in [0, 7] {
            streamed.fill(Mat3::IDENTITY);
            let found = invert_many(&matrices[start..], &mut streamed[start..]).unwrap();
            assert!(found.eq(refused.iter().filter_map(|index| index.checked_sub(start))));
            assert!(streamed[start..] == expected[start..], "{level}");
            assert!(streamed[..start].iter().all(|&matrix| matrix == Mat3::IDENTITY));
        }
    });
}

#[test]
fn bulk_solves_what_single_does() {
    on_each_level(|level| {
        let mut random = Random::new(13);
        for count in (0..40).chain([20_001]) {
            let matrices = mixed(&mut random, count);
            let mut next = || match random.below(40) {
                0 => Vec3::ZERO,
                1 => Vec3::NAN,
                2 => scale(&mut random, 38.0),
                _ => random.vector(-5.0, 5.0),
            };
            let rhs: Vec<_> = (0..count).map(|_| next()).collect();
            let mut solutions = vec![Vec3::NAN; count];
            let refused: Vec<_> = solve_many(&matrices, &rhs, &mut solutions).unwrap().collect();
            let expected = (0..count).filter(|&it| solve(matrices[it], rhs[it]).is_err());
            assert_eq!(refused, expected.collect::<Vec<_>>(), "{level}");
            for index in 0..count {
                let mut alone = [Vec3::NAN];
                solve_many(&matrices[index..=index], &rhs[index..=index], &mut alone).unwrap();
                assert_eq!(alone[0], solutions[index]);
                if refused.binary_search(&index).is_ok() {
                    assert_eq!(solutions[index], Vec3::ZERO);
                    continue;
                }
                let (inverse, rhs) = (matrices[index].as_dmat3().inverse(), rhs[index].as_dvec3());
                let miss = solutions[index].as_dvec3().distance(inverse * rhs);
                assert!(miss <= 2e-5 * largest(inverse) * rhs.length() + 1e-44);
            }
        }
    });
}

#[test]
fn no_bulk_call_allocates_even_when_it_refuses() {
    let matrices = mixed(&mut Random::new(14), 1001);
    let vectors: Vec<_> = matrices.iter().map(|matrix| matrix.x_axis).collect();
    let quats: Vec<_> = vectors.iter().map(|vector| Quat::from_vec4(vector.extend(0.0))).collect();
    on_each_level(|_| {
        let (mut inverses, mut solutions, mut results) =
            (matrices.clone(), vectors.clone(), quats.clone());
        let allocations = allocation_counter::measure(|| {
            assert!(invert_many(&matrices, &mut inverses).unwrap().count() > 0);
            assert!(invert_in_place(&mut inverses).count() > 0);
            assert!(solve_many(&matrices, &vectors, &mut solutions).unwrap().count() > 0);
            assert!(invert_quats(&quats, &mut results).unwrap().count() > 0);
            assert!(rotate_many(&quats, &vectors, &mut solutions).unwrap().count() > 0);
            multiply_quats(&quats, &quats, &mut results).unwrap();
        });
        assert_eq!(allocations.count_total, 0);
    });
}

#[test]
fn slices_of_different_lengths_are_refused_untouched() {
    let (matrices, mut inverses, mut solutions) =
        ([Mat3::IDENTITY; 3], [Mat3::ZERO; 2], [Vec3::X; 3]);
    let error = invert_many(&matrices, &mut inverses).unwrap_err();
    assert!(matches!(error, Error::Length { expected: 3, found: 2, .. }));
    assert!(solve_many(&matrices, &[Vec3::Y; 2], &mut solutions).is_err());
    assert!(solve_many(&matrices, &[Vec3::Y; 3], &mut solutions[..2]).is_err());
    assert_eq!((inverses, solutions), ([Mat3::ZERO; 2], [Vec3::X; 3]));
}
