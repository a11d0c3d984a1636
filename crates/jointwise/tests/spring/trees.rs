//! Forks, hubs, bones that end in the air, and springs within springs.

use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::spring::{Collider, Spring, Springs};
use jointwise::{NodeId, Rig, Transform};
use jointwise_testkit::Random;

use crate::common::{Subject, chain, dash, frames, widest_angle};

fn add(rig: &mut Rig, parent: NodeId, location: Vec3) -> NodeId {
    rig.add("", Some(parent), Transform::from_location(location)).unwrap()
}

fn limp(root: NodeId) -> Spring {
    let mut spring = Spring::new(root);
    (spring.frequency, spring.gravity, spring.damping) = (0.0, 1.0, 1.0);
    spring
}

#[test]
fn a_fork_hangs_level_and_each_branch_hangs_from_it() {
    let (mut rig, nodes) = chain(1, Vec3::X * 0.1);
    let branches = [-0.05, 0.05].map(|z| {
        let start = add(&mut rig, nodes[1], Vec3::new(0.1, 0.0, z));
        (z, add(&mut rig, start, Vec3::X * 0.1))
    });
    // A bead on the way is shorter-lived than the branches, and does not count.
    add(&mut rig, nodes[1], Vec3::Y * 0.3);
    let mut subject = Subject::new(&rig, &[limp(nodes[0])], &[]);
    subject.follow(&frames(60.0, 6.0), |_| Affine3A::IDENTITY);
    for (z, tip) in branches {
        assert!(
            subject.place(tip).distance(Vec3::new(0.0, -0.3, z)) < 1e-4,
            "{}",
            subject.place(tip)
        );
    }
}

#[test]
fn the_tips_of_a_fork_stay_out_of_colliders() {
    let (mut rig, nodes) = chain(0, Vec3::ZERO);
    let tips = [-0.1, 0.1].map(|z| add(&mut rig, nodes[0], Vec3::new(0.25, 0.0, z)));
    let centers = [-0.1, 0.1].map(|z| Vec3::new(0.22, -0.12, z));
    let mut spring = limp(nodes[0]);
    spring.colliders = vec![0, 1];
    let mut subject =
        Subject::new(&rig, &[spring], &centers.map(|it| Collider::sphere(None, it, 0.08)));
    for _ in 0..120 {
        subject.step(Affine3A::IDENTITY, 1.0 / 60.0);
        for (tip, center) in tips.into_iter().zip(centers) {
            assert!(subject.place(tip).distance(center) > 0.078, "{}", subject.place(tip));
        }
    }
}

#[test]
fn the_strips_of_a_skirt_swing_as_each_would_alone_and_its_hub_stays() {
    let (mut rig, nodes) = chain(0, Vec3::ZERO);
    let strips = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|side| {
        let top = add(&mut rig, nodes[0], side * 0.15 - Vec3::Y * 0.02);
        (top, (0..3).fold(top, |above, _| add(&mut rig, above, Vec3::NEG_Y * 0.1)))
    });
    let (mut skirt, mut alone) =
        (Subject::new(&rig, &[Spring::new(nodes[0])], &[]), Subject::braid());
    for time in frames(60.0, 1.0) {
        [&mut skirt, &mut alone].into_iter().for_each(|it| it.step(dash(time), 1.0 / 60.0));
        let expected = alone.tip() - Vec3::from(dash(time).translation);
        for (top, tip) in strips {
            assert!((skirt.place(tip) - skirt.place(top)).distance(expected) < 1e-5);
        }
        assert_eq!(skirt.rotations()[0], Quat::IDENTITY);
    }
}

#[test]
fn single_bones_may_skip_nodes_and_end_in_the_air() {
    let (rig, nodes) = chain(4, Vec3::NEG_Y * 0.05);
    let springs = [0, 2, 4].map(|index| {
        let mut spring = Spring::new(nodes[index]);
        spring.tail = Some(Vec3::NEG_Y * 0.1);
        spring
    });
    let (mut skipping, mut plain) = (Subject::new(&rig, &springs, &[]), Subject::braid());
    for time in frames(60.0, 1.0) {
        [&mut skipping, &mut plain].into_iter().for_each(|it| it.step(dash(time), 1.0 / 60.0));
        let turned = Vec::from_iter(skipping.rotations().into_iter().step_by(2));
        assert!(widest_angle(&turned, &plain.rotations()) < 1e-4);
        assert_eq!(skipping.rotations()[1], Quat::IDENTITY);
    }
}

#[test]
fn of_two_springs_on_a_node_the_later_counts() {
    let (rig, nodes) = chain(4, Vec3::X);
    let owners = |roots: [usize; 2]| {
        let springs = Springs::new(&rig, &roots.map(|root| Spring::new(nodes[root])), &[]).unwrap();
        assert_eq!(springs.joints(), &nodes[..4]);
        Vec::from_iter(springs.owners())
    };
    assert_eq!(owners([0, 2]), [0, 0, 1, 1]);
    assert_eq!(owners([2, 0]), [1; 4]);
}

#[test]
fn on_any_tree_only_rotations_change_and_all_comes_back_to_rest() {
    for seed in 0..40 {
        let (mut random, mut rig, mut nodes) = (Random::new(seed), Rig::new(), Vec::new());
        for index in 0..12 {
            let parent = (index > 0).then(|| nodes[index - 1 - random.below(index.min(3))]);
            let location = if random.chance(0.1) { Vec3::ZERO } else { random.direction() * 0.1 };
            let mirror = if random.chance(0.2) { -1.0 } else { 1.0 };
            let scale = random.vector(0.8, 1.25) * mirror;
            let node = rig
                .add("", parent, Transform { location, rotation: random.rotation(), scale })
                .unwrap();
            if random.chance(0.3) {
                let inverse = Affine3A::from_rotation_translation(
                    random.rotation(),
                    random.vector(-0.02, 0.02),
                );
                rig.set_parent_inverse(node, inverse).unwrap();
            }
            nodes.push(node);
        }
        let mut subject = Subject::new(&rig, &[Spring::new(nodes[0])], &[]);
        let (rest, mut widest) = (subject.rotations(), 0.0f32);
        for time in frames(30.0, 8.0) {
            subject.step(dash(time), 1.0 / 30.0);
            widest = widest.max(widest_angle(&rest, &subject.rotations()));
            assert!(time > 0.0 || widest < 1e-4, "seed {seed}");
        }
        assert!(widest > 0.1 && widest_angle(&rest, &subject.rotations()) < 1e-3, "seed {seed}");
        for &node in &nodes {
            let (basis, rest) = (subject.poses.basis(0, node).unwrap(), rig.rest(node).unwrap());
            assert_eq!((basis.location, basis.scale), (rest.location, rest.scale));
        }
    }
}

#[test]
fn a_swing_goes_on_in_springs_that_are_made_again() {
    let (mut kept, mut remade) = (Subject::braid(), Subject::braid());
    for (frame, time) in frames(60.0, 1.0).into_iter().enumerate() {
        if frame == 8 {
            let collider = Collider::sphere(remade.nodes[0], Vec3::Y * 9.0, 0.1);
            let springs = [Spring::new(remade.nodes[0])];
            let springs = Springs::new(remade.poses.rig(), &springs, &[collider]).unwrap();
            remade.state = remade.state.carried_over(&remade.springs, &springs, Some).unwrap();
            remade.springs = springs;
        }
        [&mut kept, &mut remade].into_iter().for_each(|it| it.step(dash(time), 1.0 / 60.0));
        assert!(kept.tip().distance(remade.tip()) < 1e-5, "frame {frame}");
    }
}
