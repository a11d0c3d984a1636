//! An instance has the same bits wherever it sits, and whatever its neighbours do.

use jointwise::Poses;
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::rig::rest_of;
use jointwise::spring::{Collider, Spring, SpringState};
use jointwise_testkit::Random;

use crate::common::{Subject, chain, dash, frames, widest_angle};
use crate::levels::on_every_level;

#[test]
fn a_crowd_that_grows_and_shrinks_has_the_bits_of_lone_instances() {
    let (mut rig, nodes) = chain(4, Vec3::new(0.02, -0.1, 0.0));
    let twig = rig.add("", Some(nodes[2]), jointwise::Transform::from_location(Vec3::NEG_Y * 0.1));
    rig.add("", twig.ok(), jointwise::Transform::from_location(Vec3::Z * 0.1)).unwrap();
    let mut spring = Spring::new(nodes[0]);
    (spring.gravity, spring.radius, spring.colliders) = (1.0, 0.01, vec![0, 1]);
    let colliders = [
        Collider::sphere(None, Vec3::NEG_Y * 0.3, 0.1),
        Collider::capsule(None, [Vec3::new(0.1, -0.2, -0.2), Vec3::new(0.1, -0.3, 0.2)], 0.06),
    ];
    on_every_level(|| {
        let (mut random, new) = (Random::new(3), Subject::new(&rig, &[spring.clone()], &colliders));
        let (mut poses, mut lone) = (Poses::new(&rig, 1), vec![new.clone()]);
        let mut state = SpringState::new(&new.springs, &poses);
        for frame in 0..90 {
            if frame % 2 == 1 && frame < 40 {
                lone.push(new.clone());
                poses.resize(lone.len());
                state.resize(lone.len());
            } else if frame > 30 && frame % 2 == 0 && lone.len() > 1 {
                let gone = random.below(lone.len());
                lone.swap_remove(gone);
                poses.swap_remove(gone).unwrap();
                state.swap_remove(gone).unwrap();
            }
            let seconds = [0.0, 0.004, 0.016, 0.05][random.below(4)];
            for (index, subject) in lone.iter_mut().enumerate() {
                let size = if random.chance(0.05) { 50.0 } else { 0.03 };
                let root = Affine3A::from_translation(random.vector(-size, size));
                subject.obstacles[0] = Affine3A::from_translation(random.vector(-0.02, 0.02));
                subject.step(root, seconds);
                poses.set_root(index, root).unwrap();
            }
            let obstacles = Vec::from_iter(lone.iter().flat_map(|it| it.obstacles.clone()));
            let swing = new.springs.swing(&mut state, seconds).with_obstacles(&obstacles);
            poses.run((rest_of(new.springs.joints()), swing)).unwrap();
            for (index, subject) in lone.iter().enumerate() {
                let own = subject.nodes.iter().map(|&it| poses.basis(index, it).unwrap().rotation);
                assert_eq!(Vec::from_iter(own), subject.rotations(), "frame {frame}");
            }
        }
    });
}

#[test]
fn a_weight_shows_part_of_the_swing_on_any_number_of_threads() {
    let mut whole = Subject::chain(1, Vec3::NEG_Y * 0.5, |_| {});
    let weights = [0.0, 0.5, 1.0].repeat(3001);
    let mut poses = Poses::new(whole.poses.rig(), weights.len());
    let mut state = SpringState::new(&whole.springs, &poses);
    for time in frames(60.0, 0.1) {
        whole.step(dash(time), 1.0 / 60.0);
        (0..weights.len()).for_each(|index| poses.set_root(index, dash(time)).unwrap());
        let swing = whole.springs.swing(&mut state, 1.0 / 60.0).with_weights(&weights);
        poses.run((rest_of(whole.springs.joints()), swing)).unwrap();
    }
    for (index, &weight) in weights.iter().enumerate() {
        let expected = Quat::IDENTITY.slerp(whole.rotations()[0], weight);
        let found = poses.basis(index, whole.nodes[0]).unwrap().rotation;
        assert!(
            widest_angle(&[found], &[expected]) < 1e-5 && (weight > 0.0 || found == Quat::IDENTITY)
        );
    }
}
