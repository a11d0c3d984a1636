//! Which joints pair up.

use jointwise::glam::{Quat, Vec3, vec3};
use jointwise::retarget::Retargeter;

use crate::body::{
    Body, Export, FINGERS, LIMBS, Pose, SIDES, Style, TRUNK, assert_near, at, frames,
};

/// The names of [`TRUNK`] and [`LIMBS`], and the words that `%` stands for on the two sides.
const CONVENTIONS: [(&str, [&str; 2]); 9] = [
    (
        "pelvis spine_01 spine_02 spine_03 neck_01 head clavicle_% upperarm_% lowerarm_% hand_% \
         thigh_% calf_% foot_% ball_%",
        ["l", "r"],
    ),
    (
        "DEF-spine DEF-spine.001 DEF-spine.002 DEF-spine.003 DEF-spine.004 DEF-spine.006 \
         DEF-shoulder.% DEF-upper_arm.% DEF-forearm.% DEF-hand.% DEF-thigh.% DEF-shin.% DEF-foot.% \
         DEF-toe.%",
        ["L", "R"],
    ),
    (
        "hips spine chest upperChest neck head %Shoulder %UpperArm %LowerArm %Hand %UpperLeg \
         %LowerLeg %Foot %Toes",
        ["left", "right"],
    ),
    (
        "CC_Base_Hip CC_Base_Waist CC_Base_Spine01 CC_Base_Spine02 CC_Base_NeckTwist01 CC_Base_Head \
         %Clavicle %Upperarm %Forearm %Hand %Thigh %Calf %Foot %ToeBase",
        ["CC_Base_L_", "CC_Base_R_"],
    ),
    (
        "pelvis spine1 spine2 spine3 neck head %collar %shoulder %elbow %wrist %hip %knee %ankle \
         %foot",
        ["left_", "right_"],
    ),
    (
        "センター 上半身 上半身2 上半身3 首 頭 %肩 %腕 %ひじ %手首 %足 %ひざ %足首 %つま先",
        ["左", "右"],
    ),
    (
        "root lowerback upperback thorax lowerneck head %clavicle %humerus %radius %hand %femur \
         %tibia %foot %toes",
        ["l", "r"],
    ),
    (
        "hip abdomenLower abdomenUpper chest neck head %Collar %ShldrBend %ForearmBend %Hand \
         %ThighBend %Shin %Foot %Toe",
        ["l", "r"],
    ),
    (
        "a:Hips a:Spine a:Spine1 a:Spine2 a:Neck a:Head %Shoulder %Arm %ForeArm %Hand %UpLeg %Leg \
         %Foot %ToeBase",
        ["mixamorig1:Left", "mixamorig1:Right"],
    ),
];

/// Each role of the target that has a partner, with that one's role.
fn roles(source: &Export, target: &Export) -> Vec<(String, String)> {
    let role = |export: &Export, node| {
        export.body.0.iter().find(|joint| export.node(&joint.0) == node).unwrap().0.clone()
    };
    let retargeter = Retargeter::new(&source.skeleton(), &target.skeleton(), &[]).unwrap();
    retargeter.pairs().iter().map(|&(to, from)| (role(target, to), role(source, from))).collect()
}

#[test]
fn each_convention_pairs_with_each_other() {
    let export = |(names, sides): (&str, [&str; 2]), body| {
        let name = |role: &str| {
            let side = SIDES.iter().position(|side| role.starts_with(side.0));
            let part = side.map_or(role, |side| &role[SIDES[side].0.len()..]);
            let index = TRUNK.iter().chain(&LIMBS).position(|&it| it == part).unwrap();
            names.split(' ').nth(index).unwrap().replace('%', sides[side.unwrap_or(0)])
        };
        Export::new(body, &Style { name: &name, axes: Some(1), ..Style::default() })
    };
    for from in CONVENTIONS {
        for to in CONVENTIONS {
            let pairs = roles(&export(from, Body::usual()), &export(to, Body::new(0.2, 0.3, 0.3)));
            assert!(pairs.iter().all(|(own, other)| own == other), "{from:?} {to:?} {pairs:?}");
            assert_eq!(pairs.len(), Body::usual().0.len(), "{from:?} {to:?}");
        }
    }
}

#[test]
fn a_tip_bone_does_not_shift_a_finger() {
    let [tipped, plain] = [4, 3].map(|joints| Body::usual().with_fingers(joints));
    let numbered = |role: &str| format!("bone{}", plain.index(role));
    let nameless = Export::new(plain.clone(), &Style { name: &numbered, ..Style::default() });
    let [tipped, plain] = [tipped, plain.clone()].map(Export::plain);
    for (source, target) in [(&tipped, &plain), (&plain, &tipped), (&nameless, &tipped)] {
        let pairs = roles(source, target);
        assert!(pairs.iter().all(|(own, other)| own == other && !own.ends_with('4')), "{pairs:?}");
        let of_fingers = pairs.iter().filter(|it| FINGERS.iter().any(|name| it.0.contains(name)));
        assert_eq!(of_fingers.count(), 30);
    }
}

#[test]
fn a_given_pair_overrides_the_automatic_one() {
    let (source, target) = (Export::plain(Body::usual()), Export::plain(Body::new(0.3, 0.3, 0.2)));
    let nod = |time| Pose {
        turns: [("Head".into(), Quat::from_rotation_x(time))].into(),
        ..Pose::default()
    };
    let overrides = [(target.node("Neck"), Some(source.node("Head"))), (target.node("Head"), None)];
    let retargeter = Retargeter::new(&source.skeleton(), &target.skeleton(), &overrides).unwrap();
    let last = target.played(&retargeter.convert(&source.clip(nod)).unwrap(), 1.0);
    let neck = at(&last, "Head") - at(&last, "Neck");
    assert_near(neck, Quat::from_rotation_x(1.0) * Vec3::Y * 0.09, 1e-4, "the neck");
}

pub fn snake(length: f32) -> Body {
    let mut body = Body(Vec::new());
    body.chain("", (0..12u8).map(|it| (format!("s{it}"), vec3(0.0, 0.1, length * f32::from(it)))));
    body
}

#[test]
fn what_is_no_humanoid_goes_by_equal_names_or_a_given_map() {
    let wiggle = |time: f32| {
        let turn = |it: u8| Quat::from_rotation_y(0.4 * (f32::from(it) + 5.0 * time).sin());
        Pose { travel: Vec3::ZERO, turns: (0..12).map(|it| (format!("s{it}"), turn(it))).collect() }
    };
    let source = Export::plain(snake(0.1));
    let coiled =
        Pose { turns: [("s5".into(), Quat::from_rotation_y(1.0))].into(), ..Pose::default() };
    let names: [&dyn Fn(&str) -> String; 2] =
        [&|it| format!("Rig:{it}"), &|it| it.replace('s', "t")];
    for (name, needs_map) in names.into_iter().zip([false, true]) {
        let style = Style { name, rest: coiled.clone(), axes: Some(2), ..Style::default() };
        let target = Export::new(snake(0.25), &style);
        let map = target.body.0.iter().map(|it| (target.node(&it.0), Some(source.node(&it.0))));
        let map = Vec::from_iter(map.filter(|_| needs_map));
        let with = |map| Retargeter::new(&source.skeleton(), &target.skeleton(), map);
        assert_eq!(with(&[]).is_err(), needs_map);
        let clip = with(&map).unwrap().convert(&source.clip(wiggle)).unwrap();
        for time in frames() {
            let (found, truth) = (target.played(&clip, time), target.body.worlds(&wiggle(time)));
            assert_near(at(&found, "s11"), at(&truth, "s11"), 1e-3, "the tail");
        }
    }
}

#[test]
fn a_nameless_skinned_body_with_short_limbs_and_leaf_bones_pairs_up() {
    let source = Export::plain(Body::usual());
    for (thigh, arm) in [(0.1, 0.5), (0.13, 0.5), (0.16, 0.6), (0.13, 1.0), (0.45, 1.0)] {
        let mut body = Body::new(thigh, thigh, 0.18);
        for joint in body.0.iter_mut().filter(|it| it.2.x.abs() > 0.18) {
            joint.2.x = (0.18 + arm * (joint.2.x.abs() - 0.18)).copysign(joint.2.x);
        }
        // Either a long skull, or a short one on a neck that leans.
        let (skull, head) = (if arm < 1.0 { 0.2 } else { 0.06 }, body.index("Head"));
        body.0[head].2.z = if arm < 1.0 { 0.0 } else { 0.04 };
        let toes = ["LeftToeBase", "RightToeBase"].map(|it| (it, Vec3::Z * 0.07));
        for (role, way) in toes.into_iter().chain([("Head", Vec3::Y * skull)]) {
            let leaf = (format!("{role}Leaf"), body.place(role) + way);
            body.chain(role, std::iter::once(leaf));
        }
        let name = |role: &str| format!("j{}", body.index(role));
        let target = Export::new(body.clone(), &Style { name: &name, ..Style::default() });
        let skeleton = target.skeleton().with_weighted_joints(&Vec::from_iter(target.rig.nodes()));
        let retargeter = Retargeter::new(&source.skeleton(), &skeleton.unwrap(), &[]).unwrap();
        for (role, ..) in &source.body.0 {
            let pair = (target.node(role), source.node(role));
            assert!(retargeter.pairs().contains(&pair), "{role} with thighs of {thigh}");
        }
    }
}
