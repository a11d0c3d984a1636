//! Rigs and clips through serde.

use jointwise::clip::{Curve, Interpolation};
use jointwise::glam::{Affine3A, Vec3};
use jointwise::{Clip, Rig, Rotation};
use jointwise_testkit::Random;
use serde_json::{from_value, json, to_value};

use crate::reference::*;

#[test]
fn a_rig_and_its_clip_come_back_with_the_same_ids() {
    let (mut rig, nodes) = chain(5, 1.0);
    let (turns, inverse) = (
        Rotation::AxisAngle { axis: Vec3::X, angle: 20.0 },
        Affine3A::from_scale(Vec3::splat(3.0)),
    );
    rig.remove(nodes[4]).unwrap();
    rig.set_parent(nodes[2], None).unwrap();
    rig.set_parent(nodes[0], Some(nodes[3])).unwrap();
    rig.set_rest_rotation(nodes[1], turns).unwrap();
    rig.set_parent_inverse(nodes[3], inverse).unwrap();
    let clip = random_clip(&mut Random::new(51), &nodes[..4], 1.0, &[Interpolation::Cubic]);
    let curve = |width| Curve::new(Interpolation::Step, width, [0.5], vec![0.25; width]).unwrap();
    let clip = clip.with_event("step", 0.25).unwrap().with_curve("grip", curve(1)).unwrap();
    let clip = clip.with_morphs(nodes[1], 2, curve(3)).unwrap();
    assert_eq!(bincode::deserialize::<Clip>(&bincode::serialize(&clip).unwrap()).unwrap(), clip);

    let (loaded, loaded_clip): (Rig, Clip) = from_value(to_value((&rig, &clip)).unwrap()).unwrap();
    assert_eq!(loaded_clip, clip);
    assert_eq!(loaded.nodes().collect::<Vec<_>>(), [nodes[2], nodes[3], nodes[0], nodes[1]]);
    assert_eq!((loaded.find("bone1"), loaded.contains(nodes[4])), (Some(nodes[1]), false));
    assert_eq!(
        (loaded.rest_rotation(nodes[1]), loaded.parent_inverse(nodes[3])),
        (Ok(turns), Ok(inverse))
    );
}

#[test]
fn a_stored_cycle_or_bad_key_is_refused() {
    let (rig, nodes) = chain(2, 1.0);
    let mut stored = to_value(&rig).unwrap();
    stored["nodes"][0]["parent"] = to_value(nodes[1]).unwrap();
    assert!(from_value::<Rig>(stored).unwrap_err().to_string().contains("after its parent"));

    let mut stored = to_value(ramp(&nodes, Default::default())).unwrap();
    stored["tracks"][0]["times"] = json!([1.0, 0.5]);
    assert!(from_value::<Clip>(stored).unwrap_err().to_string().contains("not later"));
}
