//! A million nodes. Recursion would overflow the stack here, and quadratic work would never end.

use jointwise::glam::Vec3;
use jointwise::{Error, Parenting, Poses, Rig, Transform};

const STEP: Transform = Transform { location: Vec3::X, ..Transform::IDENTITY };

#[test]
fn one_chain_linked_against_the_order_of_its_nodes() {
    let mut rig = Rig::new();
    let nodes: Vec<_> = (0..Rig::MAX_NODES).map(|_| rig.add("", None, STEP).unwrap()).collect();
    assert!(matches!(rig.add("", None, STEP), Err(Error::TooMany { .. })));
    // One half grows at its top and the other at its tip.
    let (lower, upper) = nodes.split_at(nodes.len() / 2);
    for pair in lower.windows(2).chain(upper.windows(2).rev()) {
        rig.set_parent(pair[0], Some(pair[1])).unwrap();
    }
    rig.set_parent(lower[lower.len() - 1], Some(upper[0])).unwrap();

    let (mut poses, tip, top) = (Poses::new(&rig, 1), nodes[0], nodes[nodes.len() - 1]);
    poses.update();
    assert_eq!(poses.world(0, tip).unwrap().translation.x, 1e6);
    assert!(matches!(poses.set_parent(top, tip, Parenting::KeepWorld), Err(Error::Cycle { .. })));
    poses.remove(top).unwrap();
    assert!(poses.rig().is_empty());
}

#[test]
fn a_flat_scene_with_an_update_after_every_edit() {
    let mut poses = Poses::new(&Rig::new(), 1);
    let top = poses.add("top", None, STEP).unwrap();
    let leaves: Vec<_> =
        (1..Rig::MAX_NODES).map(|_| poses.add("", Some(top), STEP).unwrap()).collect();
    for pair in leaves.chunks_exact(2).step_by(10) {
        poses.set_parent(pair[0], pair[1], Parenting::KeepWorld).unwrap();
        poses.set_basis(0, pair[1], Transform::from_location(Vec3::X * 5.0)).unwrap();
        poses.update();
        assert_eq!(poses.world(0, pair[0]).unwrap().translation.x, 6.0);
    }
}
