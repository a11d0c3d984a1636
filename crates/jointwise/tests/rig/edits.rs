//! Editing at run time.

use std::f32::consts::TAU;

use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::math::EulerOrder;
use jointwise::{Error, NodeId, Parenting, Poses, Rig, Rotation, Transform, Unparenting};
use jointwise_testkit::Random;

use crate::reference::*;

fn chain(names: [&str; 3]) -> (Poses, [NodeId; 3]) {
    let (mut poses, mut parent) = (Poses::new(&Rig::new(), 2), None);
    let nodes = names.map(|name| {
        parent = poses.add(name, parent, Transform::from_location(Vec3::X)).ok();
        parent.unwrap()
    });
    (poses, nodes)
}

fn random_edit(random: &mut Random, poses: &mut Poses) {
    let nodes: Vec<NodeId> = poses.rig().nodes().collect();
    let (node, other) = (nodes[random.below(nodes.len())], nodes[random.below(nodes.len())]);
    let instance = random.below(poses.len());
    let result = match random.below(10) {
        0 | 1 => poses.add("new", Some(node), random_basis(random)).map(drop),
        2 if poses.rig().subtree(node).unwrap().count() < 3 => poses.remove(node),
        3 => poses.set_parent(node, other, Parenting::NoInverse),
        4 => poses.unparent(node, Unparenting::Clear),
        5 => poses.set_parent_inverse(instance, node, random_affine(random)),
        6 if random.chance(0.2) => poses.set_root(instance, random_affine(random)),
        7 => return poses.update(),
        _ => poses.set_basis(instance, node, random_basis(random)),
    };
    assert!(matches!(result, Ok(()) | Err(Error::Cycle { .. })), "{result:?}");
}

#[test]
fn no_sequence_of_edits_leaves_a_stale_world() {
    on_every_level(|| {
        for count in [1, 11] {
            let mut random = Random::new(21);
            let mut poses = Poses::new(&random_rig(&mut random, 60).0, count);
            for _ in 0..1500 {
                random_edit(&mut random, &mut poses);
                let node = poses.rig().nodes().nth(random.below(poses.rig().len())).unwrap();
                let instance = random.below(count);
                assert_near(
                    poses.world(instance, node).unwrap(),
                    true_world(&poses, instance, node),
                    2e-5,
                );
            }
            poses.update();
            assert_worlds_are_true(&mut poses);
        }
    });
}

#[test]
fn keep_world_moves_nothing_in_any_instance_and_leaves_the_basis() {
    on_every_level(|| {
        for seed in 0..40 {
            let mut random = Random::new(seed);
            let (rig, nodes) = random_rig(&mut random, 8);
            let mut poses = random_crowd(&mut random, &rig, 5);
            let (before, node) = (poses.clone(), nodes[random.below(8)]);
            if poses.set_parent(node, nodes[random.below(8)], Parenting::KeepWorld).is_err() {
                poses.unparent(node, Unparenting::KeepWorld).unwrap();
            }
            for (instance, &node) in (0..5).flat_map(|it| nodes.iter().map(move |node| (it, node)))
            {
                assert_near(
                    poses.world(instance, node).unwrap(),
                    true_world(&before, instance, node),
                    1e-4,
                );
                assert_eq!(poses.basis(instance, node), before.basis(instance, node));
            }
        }
    });
}

#[test]
fn blenders_modes_do_not_depend_on_where_the_instance_stands() {
    for how in [Parenting::Inverse, Parenting::KeepTransform, Parenting::KeepTransformNoInverse] {
        let (mut poses, [_, middle, _]) = chain(["a", "b", "c"]);
        let mut random = Random::new(22);
        let node = poses.add("d", None, random_basis(&mut random)).unwrap();
        let root = random_affine(&mut random);
        poses.set_root(1, root).unwrap();
        poses.set_parent(node, middle, how).unwrap();
        assert_near(
            poses.world(1, node).unwrap(),
            root.as_daffine3() * true_world(&poses, 0, node),
            1e-5,
        );
    }
}

#[test]
fn setting_world_or_local_solves_for_the_basis_and_states_the_shear_lost() {
    let mut random = Random::new(23);
    let (rig, nodes) = random_rig(&mut random, 10);
    let mut poses = random_crowd(&mut random, &rig, 3);
    for &node in &nodes {
        let (basis, world, local) = (
            poses.basis(1, node).unwrap(),
            poses.world(1, node).unwrap(),
            poses.local(1, node).unwrap(),
        );
        let elsewhere = Transform { scale: basis.scale.signum(), ..Transform::IDENTITY };
        poses.set_basis(1, node, elsewhere).unwrap();
        assert!(poses.set_world(1, node, world).unwrap() < 1e-4);
        assert_near(poses.world(1, node).unwrap(), world.as_daffine3(), 1e-4);
        assert!(poses.basis(1, node).unwrap().scale.abs_diff_eq(basis.scale, 1e-4));

        poses.set_basis(1, node, elsewhere).unwrap();
        assert!(poses.set_local(1, node, local).unwrap() < 1e-4);
        assert_near(
            poses.basis(1, node).unwrap().to_affine(),
            basis.to_affine().as_daffine3(),
            1e-4,
        );
    }
    let (mut poses, [top, ..]) = chain(["a", "b", "c"]);
    let sheared = Affine3A::from_scale(Vec3::new(2.0, 1.0, 1.0)) * Affine3A::from_rotation_z(0.8);
    assert!(poses.set_world(0, top, sheared).unwrap() > 0.1);
}

#[test]
fn a_rotation_reads_back_in_its_mode_with_its_whole_turns() {
    let (mut poses, [node, ..]) = chain(["a", "b", "c"]);
    let two_turns =
        Rotation::Euler { angles: Vec3::new(0.0, 0.0, 2.0 * TAU), order: EulerOrder::ZXY };
    poses.set_rotation(1, node, two_turns).unwrap();
    assert_eq!(poses.rotation(1, node), Ok(two_turns));
    assert_eq!(poses.rotation(0, node), Ok(Rotation::Quaternion(Quat::IDENTITY)));

    let turned = Transform { rotation: Quat::from_rotation_z(0.25), ..Transform::IDENTITY };
    poses.set_basis(1, node, turned).unwrap();
    let Ok(Rotation::Euler { angles, order }) = poses.to_rig(1).unwrap().rest_rotation(node) else {
        panic!("the mode is lost")
    };
    assert!(order == EulerOrder::ZXY && angles.abs_diff_eq(Vec3::Z * (2.0 * TAU + 0.25), 1e-5));
}

#[test]
fn a_removed_id_is_stale_even_when_its_place_is_used_again() {
    let (mut poses, [top, middle, tip]) = chain(["a", "b", "c"]);
    assert_eq!(poses.rig().find("c"), Some(tip));
    poses.remove(middle).unwrap();
    let new = poses.add("d", Some(top), Transform::IDENTITY).unwrap();
    assert!([middle.index(), tip.index()].contains(&new.index()));
    for gone in [middle, tip] {
        assert!(matches!(poses.world(0, gone), Err(Error::StaleId { .. })));
        assert!(matches!(
            poses.set_parent(new, gone, Parenting::Inverse),
            Err(Error::StaleId { .. })
        ));
    }
    assert_eq!((poses.rig().find("c"), poses.rig().find("d")), (None, Some(new)));
    assert_eq!(poses.rig().nodes().collect::<Vec<_>>(), [top, new]);
}

#[test]
fn a_refused_edit_names_the_nodes_and_changes_nothing() {
    let (mut poses, [top, middle, tip]) = chain(["base", "arm", "hook"]);
    let cup = poses.add("cup", None, Transform::IDENTITY).unwrap();
    // Only the second instance is flat, and only through a turned ancestor.
    let flat = Transform {
        scale: Vec3::new(1.0, 0.0, 1.0),
        rotation: Quat::from_rotation_x(0.7),
        ..Transform::IDENTITY
    };
    poses.set_basis(1, top, flat).unwrap();
    poses
        .set_basis(
            1,
            middle,
            Transform { rotation: Random::new(1).rotation(), ..Transform::IDENTITY },
        )
        .unwrap();
    let before = [state(&mut poses, 0), state(&mut poses, 1)];
    let infinite = Transform::from_location(Vec3::INFINITY);
    let zero_turn = Transform { rotation: Quat::from_array([0.0; 4]), ..Transform::IDENTITY };
    let refusals = [
        (poses.set_parent(top, tip, Parenting::KeepWorld), "`hook` is a descendant of `base`"),
        (poses.set_parent(top, top, Parenting::Inverse), "`base` cannot be its own parent"),
        (poses.set_parent(cup, tip, Parenting::KeepWorld), "`cup` cannot be placed under `hook`"),
        (poses.apply_inverse(tip), "`hook` cannot be placed under `arm`"),
        (
            poses.set_world(1, tip, Affine3A::IDENTITY).map(drop),
            "`hook` cannot be placed under `arm`",
        ),
        (poses.set_basis(0, cup, infinite), "the basis of `cup` is not finite"),
        (poses.set_basis(0, cup, zero_turn), "the rotation of `cup` is a zero quaternion"),
        (
            poses.set_parent_inverse(0, cup, Affine3A::NAN),
            "the parent inverse of `cup` is not finite",
        ),
        (poses.set_root(1, Affine3A::NAN), "the root matrix of instance 1 is not finite"),
        (poses.add("lid", Some(cup), infinite).map(drop), "the basis of `lid` is not finite"),
    ];
    for (result, message) in refusals {
        let error = result.unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    assert_eq!([state(&mut poses, 0), state(&mut poses, 1)], before);
}

#[test]
fn every_parent_that_an_ancestor_flattened_is_singular() {
    let mut random = Random::new(24);
    let (mut poses, [top, middle, _]) = chain(["a", "b", "c"]);
    let cup = poses.add("cup", None, Transform::IDENTITY).unwrap();
    for _ in 0..100_000 {
        let flat = Transform { scale: Vec3::new(1.3, 0.8, 0.0), ..random_basis(&mut random) };
        poses.set_basis(0, top, flat).unwrap();
        poses.set_basis(0, middle, random_basis(&mut random)).unwrap();
        let result = poses.set_parent(cup, middle, Parenting::Inverse);
        assert!(matches!(result, Err(Error::SingularParent { .. })), "{flat:?}");
    }
}

#[test]
fn tiny_huge_and_hidden_nodes_are_ordinary() {
    for size in [1e-6, 1e6] {
        let (mut poses, [top, _, tip]) = chain(["a", "b", "c"]);
        let scaled = Transform {
            scale: Vec3::splat(size),
            rotation: Quat::from_rotation_y(1.0),
            location: Vec3::ZERO,
        };
        poses.set_basis(0, top, scaled).unwrap();
        let hidden = poses
            .add("hidden", None, Transform { scale: Vec3::ZERO, ..Transform::IDENTITY })
            .unwrap();
        poses.set_parent(hidden, tip, Parenting::KeepWorld).unwrap();
        poses.set_basis(0, hidden, Transform::IDENTITY).unwrap();
        assert!(
            poses.world(0, hidden).unwrap().matrix3.abs_diff_eq(Affine3A::IDENTITY.matrix3, 1e-6)
        );
    }
}

#[test]
fn a_world_matrix_that_overflows_is_an_error() {
    let (mut poses, [top, middle, _]) = chain(["a", "b", "c"]);
    for node in [top, middle] {
        poses
            .set_basis(0, node, Transform { scale: Vec3::splat(1e30), ..Transform::IDENTITY })
            .unwrap();
    }
    assert_eq!(
        poses.world(0, middle).unwrap_err().to_string(),
        "the world matrix of `b` is not finite"
    );
}
