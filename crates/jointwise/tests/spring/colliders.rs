//! Ends stay out of spheres and capsules, and rest on them.

use jointwise::Transform;
use jointwise::glam::{Affine3A, Vec3};
use jointwise::spring::{Collider, Spring};
use jointwise_testkit::Random;

use crate::common::{Subject, along_x, chain, frames};
use crate::levels::on_every_level;

fn distance_to_segment(point: Vec3, [start, end]: [Vec3; 2]) -> f32 {
    let along = (point - start).dot(end - start) / start.distance_squared(end).max(1e-20);
    point.distance(start.lerp(end, along.clamp(0.0, 1.0)))
}

#[test]
fn a_falling_bone_rests_on_a_collider_at_any_scale() {
    let center = Vec3::new(0.2, -0.15, 0.0);
    on_every_level(|| {
        for (scale, half) in
            [(1.0, Vec3::ZERO), (0.2, Vec3::ZERO), (8.0, Vec3::ZERO), (0.2, Vec3::Z)]
        {
            let (mut rig, nodes) = chain(1, Vec3::X * 0.25);
            let ball = rig.add("ball", None, Transform::from_location(center)).unwrap();
            let mut spring = Spring::new(nodes[0]);
            (spring.frequency, spring.gravity) = (0.0, 1.0);
            (spring.radius, spring.colliders) = (0.02, vec![0]);
            let mut subject =
                Subject::new(&rig, &[spring], &[Collider::capsule(ball, [-half, half], 0.1)]);
            for time in frames(60.0, 3.0) {
                subject.step(Affine3A::from_scale(Vec3::splat(scale)), 1.0 / 60.0);
                let distance = subject.place(nodes[1]).distance(center * scale) / scale;
                assert!(
                    distance > 0.1199 && (time < 2.0 || distance < 0.1201),
                    "{distance} at {scale}"
                );
            }
        }
    });
}

#[test]
fn a_capsule_that_is_stretched_along_its_axis_gets_no_thicker() {
    let (rig, nodes) = chain(1, Vec3::X * 0.25);
    let mut spring = Spring::new(nodes[0]);
    (spring.frequency, spring.gravity, spring.colliders) = (0.0, 1.0, vec![0]);
    let mut subject =
        Subject::new(&rig, &[spring], &[Collider::capsule(None, [-Vec3::Z, Vec3::Z], 0.1)]);
    let center = Vec3::new(0.2, -0.15, 2.0);
    subject.obstacles[0] =
        Affine3A::from_translation(center) * Affine3A::from_scale(Vec3::new(1.0, 1.0, 3.0));
    subject.follow(&frames(60.0, 2.0), |_| Affine3A::IDENTITY);
    assert!((subject.tip().distance(center.with_z(0.0)) - 0.1).abs() < 1e-4);
}

#[test]
fn no_joint_enters_a_collider_that_a_chain_is_dragged_over() {
    let mut touches = 0;
    for seed in 0..30 {
        let mut random = Random::new(seed);
        let (rig, nodes) = chain(6, Vec3::NEG_Y * 0.08);
        let mut spring = Spring::new(nodes[0]);
        (spring.gravity, spring.radius, spring.colliders) = (1.0, 0.02, vec![0, 1]);
        let ends = [-0.25, 0.25].map(|x| {
            let middle = Vec3::new(x, -0.35, 0.0) + random.vector(-0.03, 0.03);
            let half = random.direction() * if x < 0.0 { 0.1 } else { 0.0 };
            [middle - half, middle + half]
        });
        let mut subject =
            Subject::new(&rig, &[spring], &ends.map(|it| Collider::capsule(None, it, 0.1)));
        let (fps, pace) = (random.range(20.0, 200.0), random.range(1.0, 6.0));
        for time in frames(fps.into(), 3.0) {
            subject.step(along_x(0.6 * (f64::from(pace) * time).sin()), 1.0 / fps);
            for (&node, ends) in nodes.iter().flat_map(|node| ends.map(|ends| (node, ends))) {
                let distance = distance_to_segment(subject.place(node), ends);
                assert!(distance > 0.1195, "{distance} at {time} s, seed {seed}");
                touches += usize::from(distance < 0.1201);
            }
        }
    }
    assert!(touches > 1000);
}

#[test]
fn a_chain_that_starts_inside_is_put_outside_with_no_kick() {
    let (rig, nodes) = chain(1, Vec3::NEG_Y * 0.3);
    let mut spring = Spring::new(nodes[0]);
    spring.colliders = vec![0];
    for center in [Vec3::new(0.03, -0.3, 0.0), Vec3::NEG_Y * 0.3] {
        let mut subject =
            Subject::new(&rig, &[spring.clone()], &[Collider::sphere(None, center, 0.1)]);
        for tip in subject.follow(&frames(60.0, 1.0), |_| Affine3A::IDENTITY) {
            assert!((tip.distance(center) - 0.1).abs() < 1e-4, "{tip}");
        }
    }
}

#[test]
fn a_quick_collider_strikes_between_two_frames() {
    let (rig, nodes) = chain(1, Vec3::NEG_Y * 0.3);
    let mut spring = Spring::new(nodes[0]);
    spring.colliders = vec![0];
    let mut subject =
        Subject::new(&rig, &[spring], &[Collider::sphere(None, Vec3::NEG_Y * 0.33, 0.05)]);
    for x in [-0.1, 0.1] {
        subject.obstacles[0] = along_x(x);
        subject.step(Affine3A::IDENTITY, 0.1);
    }
    assert!(subject.tip().x > 0.1, "{}", subject.tip());
}
