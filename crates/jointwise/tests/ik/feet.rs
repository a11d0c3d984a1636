//! Feet on the ground. The command line's tests walk real models over slopes and steps.

use std::sync::atomic::{AtomicUsize, Ordering};

use jointwise::crowd::{Character, CharacterDescription, Crowd, IkDescription};
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::ik::{Feet, Ground, Outcome, Report, Stance};
use jointwise::{Poses, Rig, Skin, Transform};

use crate::common::*;
use crate::full_body::Body;

struct Walker {
    body: Body,
    feet: Feet,
    poses: Poses,
    stances: Vec<Stance>,
    reports: Vec<Report>,
}

impl Walker {
    fn new(base: Transform, count: usize, options: impl Fn(Feet) -> Feet) -> Self {
        let body = Body::stick(base);
        let feet = Feet::new(&body.rig, body.hips, &body.tips[2..])
            .unwrap()
            .with_limits(&body.limits)
            .unwrap();
        let (feet, poses) = (options(feet), Poses::new(&body.rig, count));
        Self {
            body,
            feet,
            poses,
            stances: vec![Stance::default(); count * 2],
            reports: vec![Report::default(); count * 2],
        }
    }

    /// Stands at `z`, with the left leg swung forward by `swing`, and is put on the ground.
    fn step(&mut self, z: f32, swing: f32, ground: impl Fn(usize, Vec3) -> Option<Ground> + Sync) {
        self.poses.run(jointwise::rig::rest()).unwrap();
        let thigh = self.feet.legs()[0].joints()[0];
        for index in 0..self.poses.len() {
            self.poses
                .set_basis(index, self.body.hips, Transform::from_location(Vec3::new(0.0, 1.0, z)))
                .unwrap();
            self.poses
                .set_basis(index, thigh, at(Vec3::X * 0.1, Quat::from_rotation_x(-swing)))
                .unwrap();
        }
        let ground = |instance, _, point| ground(instance, point);
        self.poses
            .run(self.feet.solve(1.0 / 60.0, &ground, &mut self.stances, &mut self.reports))
            .unwrap();
    }

    fn foot(&self, instance: usize, side: usize) -> Vec3 {
        position(&self.poses, instance, self.body.tips[2 + side])
    }
}

fn slope(normal: Vec3, point: Vec3) -> Option<Ground> {
    Some(Ground::new(-(normal.x * point.x + normal.z * point.z) / normal.y, normal))
}

#[test]
fn soles_lie_on_a_slope_and_a_swinging_foot_keeps_its_lift() {
    let tilt = |instance: usize| {
        Quat::from_axis_angle(Quat::from_rotation_y(instance as f32) * Vec3::X, 20f32.to_radians())
    };
    on_every_level(|| {
        for size in [1.0, 1e-4, 1e4] {
            let mut walker = Walker::new(scaled(Vec3::splat(size)), CROWD, |feet| feet);
            walker.step(2.0, 0.5, |instance, point| slope(tilt(instance) * Vec3::Y, point));
            for index in 0..CROWD {
                let heights =
                    [0, 1].map(|side| walker.foot(index, side).dot(tilt(index) * Vec3::Y) / size);
                assert!((heights[0] - (1.0 - 0.9 * 0.5f32.cos())).abs() < 1e-4, "{heights:?}");
                assert!((heights[1] - 0.1).abs() < 1e-4, "{heights:?}");
                assert!(
                    angle_between(
                        world_rotation(&walker.poses, index, walker.body.tips[3]),
                        tilt(index)
                    ) < 1e-4
                );
            }
            assert!(walker.reports.iter().all(Report::reached));
        }
    });
}

#[test]
fn the_pelvis_drops_to_the_lower_foot_but_not_down_a_pit() {
    let mut walker = Walker::new(Transform::IDENTITY, 3, |feet| feet);
    let depths = [Some(-0.2), Some(-5.0), None];
    walker.step(0.0, 0.0, |instance, point| {
        if point.x > 0.0 { Some(0.0) } else { depths[instance] }
            .map(|height| Ground::new(height, Vec3::Y))
    });
    let hips = [0, 1, 2].map(|index| position(&walker.poses, index, walker.body.hips).y);
    assert!(Vec3::from(hips).abs_diff_eq(Vec3::new(0.8, 1.0, 1.0), 1e-5), "{hips:?}");
    assert_eq!(
        [1, 3, 5].map(|foot| walker.reports[foot].outcome()),
        [Outcome::Reached, Outcome::Idle, Outcome::Idle]
    );
    assert!(
        position(&walker.poses, 0, walker.feet.legs()[0].joints()[1]).z > 0.2,
        "the knee goes forward"
    );
}

/// Hips at a height of 0.9 under `root`, on legs of 0.5 and 0.3, and a `marker` beside them.
fn biped() -> Rig {
    let mut rig = Rig::new();
    let mut add = |name: &str, parent, x, y, z| {
        rig.add(name, parent, Transform::from_location(Vec3::new(x, y, z))).unwrap()
    };
    let top = add("top", None, 0.0, 0.0, 0.0);
    let root = add("root", Some(top), 0.0, 0.0, 0.0);
    add("marker", Some(root), 1.0, 0.0, 0.0);
    let hips = add("hips", Some(root), 0.0, 0.9, 0.0);
    for (side, x) in [("left", 0.1), ("right", -0.1)] {
        let thigh = add(&format!("{side} thigh"), Some(hips), x, 0.0, 0.0);
        let knee = add(&format!("{side} knee"), Some(thigh), 0.0, -0.5, 0.02);
        add(side, Some(knee), 0.0, -0.3, -0.02);
    }
    rig
}

#[test]
fn a_skinned_joint_above_the_pelvis_goes_with_the_ground_and_takes_no_other_along() {
    let rig = biped();
    let root = rig.find("root").unwrap();
    let worlds = |is_skinned: bool| {
        let mut description = CharacterDescription::new(rig.clone(), Vec::new());
        description.ik.push(IkDescription::feet("feet", "hips", &["left", "right"]));
        description.boxes.push((root, [Vec3::ZERO, Vec3::ONE]));
        if is_skinned {
            description.skins.push(Skin::new(&[root], &[Affine3A::IDENTITY]).unwrap());
        }
        let mut crowd = Crowd::new(&Character::new(description).unwrap());
        let id = crowd.spawn(Affine3A::IDENTITY).unwrap();
        for _ in 0..5 {
            crowd.animate(1.0 / 60.0).unwrap();
            crowd.solve_by_rays(&|_, _| Some(Ground::new(0.3, Vec3::Y))).unwrap();
        }
        ["root", "top", "marker", "hips", "left"]
            .map(|name| crowd.world(id, rig.find(name).unwrap()).unwrap().translation)
    };
    let (skinned, rigid) = (worlds(true), worlds(false));
    assert!((skinned[0].y - 0.3).abs() < 1e-5 && rigid[0].y == 0.0, "{skinned:?} {rigid:?}");
    assert!((1..5).all(|at| skinned[at].abs_diff_eq(rigid[at], 1e-5)), "{skinned:?} {rigid:?}");
}

#[test]
fn a_foot_that_comes_up_to_its_hip_passes_outside_it() {
    let rig = biped();
    let joint = |name| rig.find(name).unwrap();
    let feet = Feet::new(&rig, joint("hips"), &[joint("left"), joint("right")]).unwrap();
    let feet = feet.with_lean(0.0).unwrap();
    let mut last = Vec3::new(0.1, 0.1, 0.0);
    for height in (0..160).map(|step| step as f32 * 0.005) {
        let ground = |_, foot, _| Some(Ground::new([height, 0.0][foot], Vec3::Y).even());
        let (mut stances, mut reports) = ([Stance::default(); 2], [Report::default(); 2]);
        let mut poses = Poses::new(&rig, 1);
        poses.run(feet.solve(1.0 / 60.0, &ground, &mut stances, &mut reports)).unwrap();
        let [hip, knee, ankle] = feet.legs()[0].joints().map(|it| position(&poses, 0, it));
        let bend = (knee - hip).angle_between(ankle - knee).to_degrees();
        assert!(bend < 157.0, "{height}: {bend}");
        assert!((ankle.y - 0.1 - height).abs() < 1e-4, "{height}: {ankle}");
        assert!(ankle.x > 0.099 && ankle.distance(last) < 0.015, "{height}: {ankle} after {last}");
        last = ankle;
    }
}

#[test]
fn a_hyperextended_knee_folds_forward_onto_a_step() {
    let mut rig = Rig::new();
    let mut add =
        |parent, x, y, z| rig.add("", parent, at(Vec3::new(x, y, z), Quat::IDENTITY)).unwrap();
    let hips = add(None, 0.0, 0.9, 0.0);
    let [[knee, left], [_, right]] = [0.1, -0.1].map(|x| {
        let thigh = add(Some(hips), x, 0.0, 0.0);
        let knee = add(Some(thigh), 0.0, -0.45, 0.0);
        [knee, add(Some(knee), 0.0, -0.45, 0.0)]
    });
    let feet = Feet::new(&rig, hips, &[left, right]).unwrap();
    let kerb = |_, _, at: Vec3| Some(Ground::new(if at.x > 0.0 { 0.3 } else { 0.0 }, Vec3::Y));
    for bend in [0.1, 0.0, -0.05, -0.1, -0.2] {
        let mut poses = Poses::new(&rig, 1);
        poses.set_basis(0, knee, at(Vec3::Y * -0.45, Quat::from_rotation_x(bend))).unwrap();
        let (mut stances, mut reports) = ([Stance::default(); 2], [Report::default(); 2]);
        poses.run(feet.solve(1.0 / 60.0, &kerb, &mut stances, &mut reports)).unwrap();
        let ahead = position(&poses, 0, knee).z;
        assert!(ahead > 0.2, "{bend}: {ahead}");
    }
}

#[test]
fn a_locked_foot_stays_while_planted_and_is_let_go_smoothly() {
    let mut walker = Walker::new(Transform::IDENTITY, 1, |feet| feet.with_lock(0.3).unwrap());
    let mut last = Vec3::new(0.1, 0.1, 0.0);
    for frame in 0..120 {
        let (z, swing) = (frame.min(20) as f32 * 0.01, (frame - 20).max(0) as f32 * 0.005);
        walker.step(z, swing, |_, point| slope(Vec3::Y, point));
        let moved = walker.foot(0, 0).distance(std::mem::replace(&mut last, walker.foot(0, 0)));
        assert!(moved < if frame <= 20 { 1e-5 } else { 0.03 }, "{frame}: {moved}");
    }
    assert!((last.z - 0.2 - 0.9 * 0.495f32.sin()).abs() < 1e-4, "in the air it follows the clip");
}

#[test]
fn ground_that_drops_under_one_foot_is_followed_smoothly_and_more_slowly_with_easing() {
    let fastest = [0.0, 0.3].map(|easing| {
        let mut walker =
            Walker::new(Transform::IDENTITY, 1, |feet| feet.with_easing(easing).unwrap());
        let (mut last, mut fastest) = ([0.1, 1.0], [0f32; 2]);
        for frame in 0..240 {
            let height = |point: Vec3| if frame > 10 && point.x > 0.0 { -0.2 } else { 0.0 };
            walker.step(0.0, 0.0, |_, point| Some(Ground::new(height(point), Vec3::Y)));
            let now = [walker.foot(0, 0).y, position(&walker.poses, 0, walker.body.hips).y];
            fastest = [0, 1].map(|at| fastest[at].max((now[at] - last[at]).abs()));
            last = now;
            assert!((walker.foot(0, 1).y - 0.1).abs() < 1e-3, "{frame}: {}", walker.foot(0, 1));
        }
        assert!((last[0] + 0.1).abs().max((last[1] - 0.8).abs()) < 2e-3, "{last:?}");
        assert!(fastest[0].max(fastest[1]) < 0.03, "{fastest:?}");
        fastest[1]
    });
    assert!(fastest[1] < 0.8 * fastest[0], "{fastest:?}");
}

#[test]
fn smooth_ground_takes_two_probes_a_foot_and_does_so_again_after_a_step() {
    let mut walker = Walker::new(Transform::IDENTITY, 2, |feet| feet);
    for frame in 0..600 {
        let probes = [0, 0].map(AtomicUsize::new);
        walker.step(frame as f32 * 0.02, 0.0, |instance, point| {
            probes[instance].fetch_add(1, Ordering::Relaxed);
            let ground = Ground::new(if point.z > 4.0 { 0.1 } else { 0.0 }, Vec3::Y);
            Some(if instance == 0 { ground } else { Ground::new(0.0, Vec3::Y).even() })
        });
        let [scouting, even] = probes.map(AtomicUsize::into_inner);
        assert_eq!(even, 2);
        match frame {
            1..60 | 540.. => assert_eq!(scouting, 4, "{frame}"),
            180..220 => assert!(scouting > 20, "{frame}"),
            _ => {}
        }
    }
    assert!((walker.foot(0, 0).y - 0.2).abs() < 1e-5);
}

/// Instance 0 walks over still ground with a step in it. The others walk over the same on a platform
/// that moves at `velocity`, which only instance 1 is told. Gives how far, relative to the platform,
/// the feet and hips of those two ever are from where instance 0 has them.
fn strays_on_a_platform(velocity: Vec3, options: impl Fn(Feet) -> Feet) -> [f32; 2] {
    let mut walker = Walker::new(Transform::IDENTITY, 3, options);
    let mut strays = [0f32; 2];
    for frame in 0..60 {
        let shifts = [0.0, 1.0, 1.0].map(|moves| velocity * moves * frame as f32 / 60.0);
        walker.poses.run(jointwise::rig::place(&shifts.map(Affine3A::from_translation))).unwrap();
        walker.step(frame as f32 * 0.002, 0.6, |instance, point| {
            let step = if point.z - shifts[instance].z > 0.565 { 0.15 } else { 0.0 };
            let ground = Ground::new(shifts[instance].y + step, Vec3::Y);
            Some(if instance == 1 { ground.with_velocity(velocity) } else { ground })
        });
        for node in [walker.body.hips, walker.body.tips[2], walker.body.tips[3]] {
            let [still, told, untold] =
                [0, 1, 2].map(|at| position(&walker.poses, at, node) - shifts[at]);
            strays = [strays[0].max(told.distance(still)), strays[1].max(untold.distance(still))];
        }
    }
    strays
}

#[test]
fn on_ground_that_gives_its_velocity_feet_do_as_on_still_ground() {
    let locked = |feet: Feet| feet.with_lock(0.2).unwrap();
    let eased = |feet: Feet| feet.with_easing(0.15).unwrap();
    on_every_level(|| {
        for [told, untold] in [
            strays_on_a_platform(Vec3::X, locked),
            strays_on_a_platform(Vec3::new(-1.0, 5.0, 3.0), |feet| eased(locked(feet))),
        ] {
            assert!(told < 1e-4 && untold > 0.1, "{told} {untold}");
        }
        // A lift is known by what all feet see alike.
        for speed in [5.0, -5.0] {
            let [told, untold] = strays_on_a_platform(Vec3::Y * speed, eased);
            assert!(told.max(untold) < 1e-4, "{told} {untold}");
        }
    });
}

#[test]
fn a_velocity_that_is_not_finite_is_bad_ground_and_leaves_no_trace() {
    let mut walker = Walker::new(Transform::IDENTITY, 2, |feet| {
        feet.with_lock(0.2).unwrap().with_easing(0.15).unwrap()
    });
    for frame in 0..3 {
        let is_bad = |instance| frame == 1 && instance == 1;
        walker.step(frame as f32 * 0.01, 0.0, |instance, _| {
            let velocity = if is_bad(instance) { Vec3::NAN } else { Vec3::ZERO };
            Some(Ground::new(0.2, Vec3::Y).with_velocity(velocity))
        });
        for instance in 0..2 {
            let (outcome, height) =
                if is_bad(instance) { (Outcome::BadGoal, 0.1) } else { (Outcome::Reached, 0.3) };
            assert_eq!(walker.reports[instance * 2].outcome(), outcome);
            assert!((walker.foot(instance, 0).y - height).abs() < 1e-5);
        }
    }
}

#[test]
fn bad_ground_is_an_error_for_that_character_alone_and_weight_blends() {
    let mut walker = Walker::new(Transform::IDENTITY, 3, |feet| feet);
    walker.stances[4..].iter_mut().for_each(|stance| stance.set_weight(0.5));
    walker.step(0.0, 0.0, |instance, point| {
        Some(Ground::new(if instance == 1 && point.x > 0.0 { f32::NAN } else { 0.4 }, Vec3::Y))
    });
    let heights = [0, 1, 2].map(|index| walker.foot(index, 1).y);
    assert!(Vec3::from(heights).abs_diff_eq(Vec3::new(0.5, 0.1, 0.3), 1e-5), "{heights:?}");
    assert_eq!([2, 3].map(|foot| walker.reports[foot].outcome()), [Outcome::BadGoal; 2]);
}

#[test]
fn four_legs_lean_their_body_with_the_slope() {
    let mut rig = Rig::new();
    let mut add =
        |parent, location| rig.add("", parent, Transform::from_location(location)).unwrap();
    let pelvis = add(None, Vec3::Y * 0.5);
    let chest = add(Some(pelvis), Vec3::Z);
    let tips = [(pelvis, 0.1), (pelvis, -0.1), (chest, 0.1), (chest, -0.1)].map(|(girdle, x)| {
        let bones =
            [Vec3::ZERO, Vec3::X * x, Vec3::new(0.0, -0.25, 0.1), Vec3::new(0.0, -0.25, -0.1)];
        bones.into_iter().fold(girdle, |parent, bone| add(Some(parent), bone))
    });
    let (feet, normal) =
        (Feet::new(&rig, pelvis, &tips).unwrap(), Quat::from_rotation_x(-0.35) * Vec3::Y);
    let (mut poses, mut stances, mut reports) =
        (Poses::new(&rig, 1), [Stance::default(); 4], [Report::default(); 4]);
    poses
        .run(feet.solve(0.0, &|_, _, point| slope(normal, point), &mut stances, &mut reports))
        .unwrap();
    assert!(tips.iter().all(|&tip| position(&poses, 0, tip).dot(normal).abs() < 1e-5));
    assert!(angle_between(world_rotation(&poses, 0, pelvis), Quat::from_rotation_x(-0.35)) < 0.03);
    let refusal = Feet::new(&rig, pelvis, &[tips[0], chest]).unwrap_err();
    assert!(refusal.to_string().contains("needs two bones of its own"), "{refusal}");
}
