//! Bodies of different builds.

use std::f32::consts::TAU;

use jointwise::glam::{Affine3A, Quat, Vec3, vec3};
use jointwise::retarget::convert;
use jointwise_testkit::Random;

use crate::body::{
    ANKLE, Body, Export, LIMBS, Pose, SIDES, Style, assert_near, at, flailing, frames,
};

fn stocky() -> Body {
    Body::new(0.3, 0.22, 0.3)
}

#[test]
fn an_arm_points_as_the_sources_whatever_its_rest() {
    let rest = Pose::default().both("Arm", Vec3::Z, -45.0);
    let target = Export::new(stocky(), &Style { rest, ..Style::default() });
    let lowered = |time| Pose::default().both("Arm", Vec3::Z, -70.0 * time);
    let last = target.copying(&Export::plain(Body::usual()), lowered).pop().unwrap();
    let arm = at(&last, "LeftForeArm") - at(&last, "LeftArm");
    assert!((arm.y.atan2(arm.x).to_degrees() + 70.0).abs() < 0.01, "{arm}");
}

#[test]
fn bones_keep_their_lengths_and_limbs_their_directions() {
    let source = Export::plain(Body::usual());
    for seed in 0..8 {
        let random = &mut Random::new(seed);
        let body =
            Body::new(random.range(0.3, 0.5), random.range(0.3, 0.5), random.range(0.1, 0.3));
        let style = Style { axes: Some(seed), ..Style::default() };
        let (target, motion) = (Export::new(body.with_fingers(3), &style), flailing(random));
        for (found, time) in target.copying(&source, &motion).iter().zip(frames()) {
            let truth = source.body.worlds(&motion(time));
            for (role, parent, place) in &target.body.0[1..] {
                let bone = at(found, role) - at(found, parent);
                assert!((bone.length() - place.distance(target.body.place(parent))).abs() < 1e-5);
                if ["ForeArm", "Hand"].iter().any(|part| role.ends_with(part)) {
                    let wanted = (at(&truth, role) - at(&truth, parent)).normalize();
                    assert_near(bone.normalize(), wanted, 1e-3, role);
                }
            }
        }
    }
}

#[test]
fn a_squat_scales_with_the_legs_and_the_soles_stay_down() {
    let source = Export::plain(Body::usual());
    let squat = |time| Pose::planted(&source.body, Vec3::NEG_Y * 0.4 * time);
    // Its places come back in the body's own metres, which are twice the file's.
    let half = Style { placing: Affine3A::from_scale(Vec3::splat(0.5)), ..Style::default() };
    let target = Export::new(Body::new(0.45, 0.45, 0.25).with_twist_bones(), &half);
    for (found, time) in target.copying(&source, squat).iter().zip(frames()) {
        assert_near(at(found, "Hips"), Vec3::Y * (1.0 - 0.4 * time), 1e-3, "the hips");
        assert_near(at(found, "LeftFoot"), vec3(0.09, ANKLE, 0.0), 1e-3, "the ankle");
        assert_near(at(found, "LeftToeBase"), vec3(0.09, 0.02, 0.14), 1e-3, "the toe");
        let middle = at(found, "LeftUpLeg").midpoint(at(found, "LeftLeg"));
        assert_near(at(found, "LeftUpLegTwist"), middle, 1e-5, "the twist bone");
    }
}

#[test]
fn planted_feet_stay_while_the_hips_sway() {
    let source = Export::plain(Body::usual());
    let sway = |time: f32| Pose::planted(&source.body, vec3(0.1 * (TAU * time).sin(), -0.1, 0.0));
    let builds = [Body::new(0.5, 0.3, 0.18), stocky(), Body::new(0.4, 0.7, 0.18)];
    for target in builds.map(Export::plain) {
        let found = target.copying(&source, sway);
        for role in
            SIDES.map(|(side, _)| ["Foot", "ToeBase"].map(|it| format!("{side}{it}"))).concat()
        {
            let start = at(&found[0], &role).with_y(target.body.place(&role).y);
            found.iter().for_each(|frame| assert_near(at(frame, &role), start, 1e-3, &role));
        }
        assert!(at(&found[7], "Hips").x - at(&found[22], "Hips").x > 0.1);
    }
}

#[test]
fn hands_that_meet_still_meet_on_wider_shoulders() {
    let source = Export::plain(Body::usual());
    let clap = |time: f32| {
        let share = (2.0 * time).min(1.0);
        Pose::default().both("Arm", Vec3::Y, -80.0 * share).both("ForeArm", Vec3::Y, -60.0 * share)
    };
    let gap = |worlds| at(worlds, "LeftHand") - at(worlds, "RightHand");
    let truth = source.body.worlds(&clap(1.0));
    assert!(gap(&truth).length() < 0.07);
    let found = Export::plain(stocky()).copying(&source, clap);
    assert_near(gap(&found[30]), gap(&truth), 1e-3, "the gap");
    assert_near(gap(&found[0]), Vec3::X * 2.0 * 0.84, 1e-3, "the span");
}

#[test]
fn wide_hips_give_way_so_that_legs_keep_their_directions() {
    let source = Export::plain(Body::usual());
    // The source turns its hips by 40° over feet that stay, as in a punch.
    let turned = |time: f32| {
        let (turn, mut pose) = (Quat::from_rotation_y(0.7 * time), Pose::default());
        for (side, out) in SIDES {
            let hip = Vec3::X * 0.09 * out;
            let leg = Pose::planted(&source.body, turn * hip - hip - Vec3::Y * 0.1).turns;
            pose.turns.extend(leg.into_iter().filter(|(role, _)| role.starts_with(side)));
            let thigh = pose.turns.get_mut(&format!("{side}UpLeg")).unwrap();
            *thigh = turn.conjugate() * *thigh;
        }
        pose.turns.insert("Hips".into(), turn);
        Pose { travel: Vec3::NEG_Y * 0.1, ..pose }
    };
    let mut wide = Body::new(0.22, 0.15, 0.2);
    let legs = wide.0.iter_mut().filter(|joint| LIMBS[4..].iter().any(|it| joint.0.ends_with(it)));
    legs.for_each(|joint| joint.2.x *= 2.0);
    let found = Export::plain(wide).copying(&source, turned);
    for (frame, time) in found.iter().zip(frames()) {
        assert_near(at(frame, "LeftFoot"), at(&found[0], "LeftFoot"), 1e-3, "the ankle");
        for [top, end] in [["LeftUpLeg", "LeftLeg"], ["LeftLeg", "LeftFoot"]] {
            let [own, wanted] =
                [frame, &source.body.worlds(&turned(time))].map(|it| at(it, end) - at(it, top));
            assert!(own.angle_between(wanted).to_degrees() < 6.0, "{end} at {time}");
        }
    }
}

#[test]
fn a_drifting_floor_is_mended_and_stairs_are_not() {
    // The file has no floor: its hips rest at the origin.
    let rest = Pose { travel: Vec3::NEG_Y, ..Pose::default() };
    let source = Export::new(Body::usual(), &Style { rest, ..Style::default() });
    let target = Export::plain(stocky());
    for (stride, is_stairs) in [(0.0, false), (0.3, true)] {
        // A hop each second, which lands ever higher.
        let hops = |time: f32| {
            let (count, share) = (time.floor(), (2.0 * time.fract() - 1.0).max(0.0));
            let level = |count: f32| if count > 0.0 { 0.1 + 0.02 * count } else { 0.0 };
            let height = level(count) + (level(count + 1.0) - level(count)) * share;
            let travel = vec3(0.0, height + share * (1.0 - share), stride * (count + share));
            Pose { travel, ..Pose::default() }
        };
        let clip =
            convert(&source.clip_of(5, hops), &source.skeleton(), &target.skeleton()).unwrap();
        let ankle = at(&target.played(&clip, 3.25), "LeftFoot").y;
        let step = if is_stairs { 0.16 * 0.52 / 0.9 } else { 0.0 };
        assert!((ankle - ANKLE - step).abs() < 2e-3, "{ankle} for {stride}");
    }
}

#[test]
fn a_capture_on_its_hands_or_hanging_from_them_keeps_its_feet_off_the_floor() {
    let rest = Pose { travel: Vec3::NEG_Y, ..Pose::default() };
    let source = Export::new(Body::usual(), &Style { rest, ..Style::default() });
    let target = Export::plain(Body::new(0.5, 0.4, 0.2));
    for (pitch, rise) in [(TAU / 2.0, 0.05), (0.0, 0.5)] {
        let mut pose =
            Pose { travel: Vec3::Y * rise, ..Pose::default() }.both("Arm", Vec3::Z, 88.0);
        pose.turns.insert("Hips".into(), Quat::from_rotation_x(pitch));
        let (found, wanted) =
            (target.copying(&source, |_| pose.clone()), source.body.worlds(&pose));
        assert_near(at(&found[9], "Hips"), at(&wanted, "Hips"), 0.01, "the hips");
    }
}
