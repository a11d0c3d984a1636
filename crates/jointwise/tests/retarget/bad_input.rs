//! What cannot be retargeted is an error, and nothing panics.

use jointwise::clip::Channel;
use jointwise::clip::Interpolation::Linear;
use jointwise::glam::Vec3;
use jointwise::retarget::{Retargeter, convert};
use jointwise::{Clip, Error, Track};
use jointwise_testkit::Random;

use crate::body::{Body, Export, Pose, Style, at, flailing};
use crate::maps::snake;

#[track_caller]
fn refusal(source: &Export, target: &Export) -> String {
    match Retargeter::new(&source.skeleton(), &target.skeleton(), &[]) {
        Err(error @ Error::Unmapped { .. }) => error.to_string(),
        other => panic!("{:?}", other.map(|it| it.pairs().to_vec())),
    }
}

#[test]
fn a_motion_that_is_no_humanoid_is_refused_with_the_joints_of_both() {
    let (snake, human) = (Export::plain(snake(0.1)), Export::plain(Body::usual()));
    for message in [refusal(&snake, &human), refusal(&human, &snake)] {
        assert!(message.contains("`s0`") && message.contains("`LeftArm`"), "{message}");
    }
}

#[test]
fn a_limb_without_a_partner_is_named() {
    let mut body = Body::usual();
    body.0.retain(|joint| !["RightArm", "RightForeArm", "RightHand"].contains(&&*joint.0));
    let (one_armed, whole) = (Export::plain(body), Export::plain(Body::new(0.3, 0.3, 0.2)));
    for message in [refusal(&one_armed, &whole), refusal(&whole, &one_armed)] {
        assert!(message.contains("`RightArm`, `RightForeArm`, `RightHand`"), "{message}");
    }
}

#[test]
fn four_legs_are_no_arms_and_legs() {
    let mut rest = Pose::default().both("UpLeg", Vec3::X, -90.0).both("Arm", Vec3::Y, -90.0);
    rest.turns.insert("Hips".into(), jointwise::glam::Quat::from_rotation_x(1.57));
    let name = |role: &str| format!("dog_{role}");
    let dog = Export::new(Body::usual(), &Style { rest, name: &name, ..Style::default() });
    assert!(refusal(&dog, &Export::plain(Body::usual())).contains("no humanoid"));
}

#[test]
fn mangled_bodies_give_an_error_or_finite_keys() {
    let (mut converted, mut refused) = (0, 0);
    for seed in 0..150 {
        let random = &mut Random::new(seed);
        let [source, target] = [(); 2].map(|()| {
            let mut body = Body::usual().with_fingers(random.below(2) as u8);
            for _ in 0..random.below(6) {
                let joint = 1 + random.below(body.0.len() - 1);
                let other = body.0[random.below(joint)].clone();
                match random.below(3) {
                    0 => body.0[joint].1 = other.0,
                    1 => body.0[joint].2 = other.2,
                    _ => body.0[joint].2 *= [0.0, -1.0, 1e6][random.below(3)],
                }
            }
            let (numbered, is_nameless) = (body.clone(), random.chance(0.3));
            let name = |role: &str| match is_nameless {
                true => numbered.index(role).to_string(),
                false => role.into(),
            };
            Export::new(body, &Style { name: &name, ..Style::default() })
        });
        match convert(&source.clip(flailing(random)), &source.skeleton(), &target.skeleton()) {
            Ok(clip) => {
                assert!(target.played(&clip, 0.5).values().all(|it| it.is_finite()), "{seed}");
                converted += 1;
            }
            Err(_) => refused += 1,
        }
    }
    assert!(converted > 15 && refused > 15, "{converted} {refused}");
}

#[test]
fn a_crab_is_no_humanoid() {
    let mut crab = Body(vec![("shell".into(), String::new(), Vec3::Y * 0.3)]);
    for leg in 0..8u8 {
        let out = Vec3::new([1.0, -1.0][usize::from(leg % 2)], 0.0, 0.4 * f32::from(leg / 2) - 0.6);
        let joint = |it: u8| {
            (format!("n{leg}{it}"), Vec3::Y * 0.3 + out * [0.2, 0.5, 0.8, 0.95][usize::from(it)])
        };
        crab.chain("shell", (0..4).map(joint));
    }
    assert!(refusal(&Export::plain(crab), &Export::plain(Body::usual())).contains("no humanoid"));
}

#[test]
fn a_clip_that_collapses_the_legs_is_refused() {
    let (source, target) = (Export::plain(Body::usual()), Export::plain(Body::new(0.3, 0.3, 0.2)));
    let zero = |name| {
        let node = source.node(name);
        Track::location(node, Linear, &[0.0], &[Vec3::ZERO]).unwrap()
    };
    let clip = Clip::new("Zeros", ["RightLeg", "RightFoot"].map(zero).into()).unwrap();
    let retargeter = Retargeter::new(&source.skeleton(), &target.skeleton(), &[]).unwrap();
    let error = retargeter.convert(&clip).unwrap_err();
    assert!(error.to_string().contains("collapse"), "{error}");
}

#[test]
fn location_keys_that_would_collapse_the_whole_body_are_offsets_from_its_rest() {
    let (source, target) = (Export::plain(Body::usual()), Export::plain(Body::new(0.3, 0.3, 0.2)));
    let plain = source.clip(flailing(&mut Random::new(5)));
    let turns = plain.tracks().iter().filter(|it| it.channel() == Channel::Rotation).cloned();
    let zero = |node| Track::location(node, Linear, &[0.0], &[Vec3::ZERO]).unwrap();
    let tracks = [turns.clone().collect(), turns.chain(source.rig.nodes().map(zero)).collect()];
    let [wanted, found] = tracks.map(|tracks| {
        let clip = Clip::new("Clip", tracks).unwrap();
        target.played(&convert(&clip, &source.skeleton(), &target.skeleton()).unwrap(), 0.5)
    });
    for joint in ["Head", "LeftHand", "RightFoot"] {
        assert!(at(&found, joint).distance(at(&wanted, joint)) < 1e-4, "{joint}");
    }
}
