//! Weights, against the places that they give back.

use glam::{Vec2, vec2};
use jointwise_testkit::Random;

use super::BlendSpace;

/// One weight for each point, after checking the form that they came in.
fn spread(space: &BlendSpace, count: usize, at: Vec2) -> Vec<f32> {
    let weights = space.weights(at);
    let used = weights.iter().take_while(|(_, weight)| *weight > 0.0).count();
    assert!(weights[used..].iter().all(|&(_, weight)| weight == 0.0), "{weights:?}");
    assert!(weights[..used].is_sorted_by(|a, b| a.0 < b.0), "{weights:?}");
    assert!((weights.iter().map(|it| it.1).sum::<f32>() - 1.0).abs() < 1e-6, "{weights:?}");
    let mut all = vec![0.0; count];
    for &(index, weight) in &weights[..used] {
        all[index as usize] = weight;
    }
    all
}

fn grid(columns: &[f32], rows: &[f32]) -> Vec<Vec2> {
    rows.iter().flat_map(|&y| columns.iter().map(move |&x| vec2(x, y))).collect()
}

fn layouts() -> Vec<Vec<Vec2>> {
    let mut random = Random::new(3);
    let ring = (0..8).map(|it| Vec2::from_angle(it as f32 * std::f32::consts::FRAC_PI_4));
    let sixteen: Vec<f32> = (0..16).map(|it| it as f32 / 7.5 - 1.0).collect();
    vec![
        vec![Vec2::ONE],
        vec![Vec2::ZERO, Vec2::ONE],
        vec![vec2(0.3, 0.9), Vec2::ZERO, vec2(0.1, 0.3), vec2(-0.2, -0.6)],
        vec![vec2(-1.0, 0.0), vec2(0.0, 0.001), vec2(1.0, 0.0), Vec2::Y],
        ring.clone().collect(),
        ring.chain([Vec2::ZERO]).collect(),
        grid(&[-1.0, 0.0, 1.0], &[-1.0, 0.0, 1.0]),
        grid(&sixteen, &sixteen),
        (0..12).map(|_| random.vector(-1.0, 1.0).truncate()).collect(),
    ]
}

#[test]
fn one_parameter_mixes_two_neighbours_and_holds_at_the_ends() {
    let space = BlendSpace::new(&[4.0, 0.0, 1.0].map(|x| vec2(x, 9.0 * x)), 1).unwrap();
    let at = |x| spread(&space, 3, vec2(x, 0.0));
    assert_eq!([at(f32::MIN), at(0.0), at(1.0)], [[0., 1., 0.], [0., 1., 0.], [0., 0., 1.]]);
    assert_eq!([at(0.25), at(1.75), at(9.0)], [[0., 0.75, 0.25], [0.25, 0., 0.75], [1., 0., 0.]]);
}

#[test]
fn a_clip_plays_alone_at_its_point_in_any_units() {
    for (points, scale) in
        layouts().iter().flat_map(|it| [(it, Vec2::ONE), (it, vec2(180.0, 1e-3))])
    {
        let points: Vec<Vec2> = points.iter().map(|&point| point * scale).collect();
        let space = BlendSpace::new(&points, 2).unwrap();
        for (index, &point) in points.iter().enumerate() {
            assert_eq!(spread(&space, points.len(), point)[index], 1.0, "{point} of {points:?}");
        }
    }
}

#[test]
fn weights_give_back_the_nearest_place_within_the_hull() {
    let mut random = Random::new(4);
    for points in layouts() {
        let space = BlendSpace::new(&points, 2).unwrap();
        for _ in 0..300 {
            let at = random.vector(-2.0, 2.0).truncate();
            let weights = spread(&space, points.len(), at);
            let found: Vec2 = points.iter().zip(weights).map(|(&point, it)| point * it).sum();
            // Nothing of a convex set lies beyond its nearest place. Slivers are flattened.
            let beyond =
                |point: &Vec2| (*point - found).dot(at - found) > 0.02 * at.distance(found) + 1e-4;
            assert!(at.distance(found) < 0.02 || !points.iter().any(beyond), "{at} in {points:?}");
        }
    }
}

#[test]
fn weights_never_jump() {
    let mut random = Random::new(5);
    for points in layouts() {
        let space = BlendSpace::new(&points, 2).unwrap();
        for _ in 0..20 {
            let [from, to] = [(); 2].map(|()| random.vector(-1.5, 1.5).truncate());
            let at = |step: u16| spread(&space, points.len(), from.lerp(to, f32::from(step) / 2e3));
            for step in 0..2000 {
                let change = at(step)
                    .iter()
                    .zip(at(step + 1))
                    .map(|(a, b)| (a - b).abs())
                    .fold(0.0, f32::max);
                assert!(change < 0.1, "{change} from {from} to {to} in {points:?}");
            }
        }
    }
}

#[test]
fn only_neighbours_mix_and_left_mirrors_right() {
    let points = grid(&[-180.0, -90.0, 0.0, 90.0, 180.0], &[0.0, 1.5, 4.0]);
    let space = BlendSpace::new(&points, 2).unwrap();
    let mut random = Random::new(6);
    for _ in 0..200 {
        let at = vec2(random.range(0.0, 180.0), random.range(0.0, 4.0));
        let [right, left] = [at, at * vec2(-1.0, 1.0)].map(|at| spread(&space, 15, at));
        for (index, point) in points.iter().enumerate() {
            assert!((right[index] - left[index / 5 * 5 + 4 - index % 5]).abs() < 1e-5, "{at}");
            assert!(right[index] == 0.0 || (*point - at).abs().cmple(vec2(90.0, 2.5)).all());
        }
    }
    assert_eq!(spread(&space, 15, Vec2::MAX)[14], 1.0);
}

#[test]
fn twins_and_what_is_not_a_place_are_refused() {
    let why =
        |points: &[Vec2], dimensions| BlendSpace::new(points, dimensions).unwrap_err().to_string();
    assert!(why(&[vec2(0.0, 1.0), Vec2::X, vec2(-0.0, 2.0)], 1).contains("two clips at"));
    assert!(why(&[Vec2::ONE, Vec2::X, Vec2::ONE], 2).contains("two clips at [1, 1]"));
    assert!(why(&[Vec2::NAN], 2).contains("finite"));
    assert!(why(&[], 1).contains("1 to 256"));
    assert!(why(&[Vec2::ZERO; 257], 2).contains("1 to 256"));
}
