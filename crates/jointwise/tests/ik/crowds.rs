//! What holds for every solver in a crowd: characters are independent, and bad input does no harm.

use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::ik::{Aim, Chain, Feet, FullBody, Ground, Outcome, Report, Stance, TwoBone};
use jointwise::{Goal, Parenting, Poses, Transform};
use jointwise_testkit::Random;

use crate::common::*;
use crate::full_body::Body;

/// Every solver on one figure, with a goal of its own kind for each character.
struct Troupe {
    body: Body,
    limbs: [TwoBone; 2],
    chains: [Chain; 3],
    aim: Aim,
    whole: FullBody,
    feet: Feet,
}

const SOLVERS: usize = 8;

impl Troupe {
    fn new() -> Self {
        let body = Body::stick(Transform::IDENTITY);
        let (rig, hand, limits) = (&body.rig, body.tips[0], &body.limits);
        let limb = TwoBone::new(rig, rig.find("arm").unwrap(), hand).unwrap();
        let chains =
            [Chain::dls, Chain::fabrik, Chain::ccd].map(|new| new(rig, body.hips, hand).unwrap());
        Self {
            limbs: [limb.clone(), limb.with_limits(limits).unwrap().with_soft(0.1).unwrap()],
            chains: chains.map(|chain| chain.with_limits(limits).unwrap().with_restarts(2)),
            aim: Aim::new(rig, body.hips, hand, Vec3::X).unwrap().with_limits(limits).unwrap(),
            whole: FullBody::new(rig, body.hips, &[hand]).unwrap().with_limits(limits).unwrap(),
            feet: Feet::new(rig, body.hips, &body.tips[2..3])
                .unwrap()
                .with_lean(1.0)
                .unwrap()
                .with_lock(0.2)
                .unwrap(),
            body,
        }
    }

    fn run(
        &self,
        solver: usize,
        poses: &mut Poses,
        goals: &[Goal],
        stances: &mut [Stance],
        reports: &mut [Report],
    ) {
        let ground = |index: usize, _, _| {
            Some(Ground::new(goals[index].target().y, Vec3::new(0.3, 1.0, 0.0)))
        };
        match solver {
            0..2 => poses.run(self.limbs[solver].solve(goals, reports)),
            2..5 => poses.run(self.chains[solver - 2].solve(goals, reports)),
            5 => poses.run(self.aim.solve(goals, reports)),
            6 => poses.run(self.whole.solve(goals, reports)),
            _ => poses.run(self.feet.solve(0.01, &ground, stances, reports)),
        }
        .unwrap();
    }

    fn solve(
        &self,
        solver: usize,
        mut poses: Poses,
        goals: &[Goal],
    ) -> Vec<(Vec<Transform>, Report)> {
        let mut reports = vec![Report::default(); goals.len()];
        self.run(
            solver,
            &mut poses,
            goals,
            &mut vec![Stance::default(); goals.len()],
            &mut reports,
        );
        let bases =
            |index| self.body.rig.nodes().map(|node| poses.basis(index, node).unwrap()).collect();
        (0..goals.len()).map(bases).zip(reports).collect()
    }

    fn at_rest(&self, count: usize) -> Poses {
        Poses::new(&self.body.rig, count)
    }

    fn rests(&self) -> Vec<Transform> {
        self.body.rig.nodes().map(|node| self.body.rig.rest(node).unwrap()).collect()
    }
}

fn mixed_goals(count: usize) -> Vec<Goal> {
    let mut random = Random::new(1);
    let goal = |_| {
        let goal = Goal::at(Vec3::new(0.3, 1.3, 0.0) + random.vector(-0.6, 0.6));
        let goal = if random.chance(0.4) { goal.with_pole(random.vector(-2.0, 2.0)) } else { goal };
        let goal = if random.chance(0.3) { goal.with_rotation(random.rotation()) } else { goal };
        let goal = if random.chance(0.2) { goal.with_twist(random.range(-1.0, 1.0)) } else { goal };
        goal.with_weight(random.range(-0.3, 3.0))
    };
    (0..count).map(goal).collect()
}

#[test]
fn a_character_gets_the_same_bits_alone_and_in_any_lane() {
    let (troupe, goals) = (Troupe::new(), mixed_goals(CROWD));
    on_every_level(|| {
        for solver in 0..SOLVERS {
            let together = troupe.solve(solver, troupe.at_rest(CROWD), &goals);
            for (goal, together) in goals.iter().zip(together) {
                assert_eq!(
                    troupe.solve(solver, troupe.at_rest(1), &[*goal])[0],
                    together,
                    "{solver}: {goal:?}"
                );
            }
        }
    });
}

#[cfg(feature = "parallel")]
#[test]
fn threads_change_no_bit() {
    let (troupe, goals) = (Troupe::new(), mixed_goals(1001));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for solver in 0..SOLVERS {
        let mut alone = troupe.at_rest(goals.len());
        alone.set_parallel(false);
        let shared = pool.install(|| troupe.solve(solver, troupe.at_rest(goals.len()), &goals));
        assert!(troupe.solve(solver, alone, &goals) == shared, "{solver}");
    }
}

#[test]
fn a_bad_goal_or_a_flat_ancestor_is_an_error_for_that_character_alone() {
    let (troupe, good) = (Troupe::new(), Goal::at(Vec3::new(0.5, 1.2, 0.3)));
    let bad = [
        Goal::at(Vec3::NAN),
        Goal::at(Vec3::new(0.0, f32::INFINITY, 0.0)).with_weight(0.5),
        good.with_weight(f32::NAN),
        good.with_pole(Vec3::NEG_INFINITY),
        good.with_twist(f32::NAN),
        good.with_rotation(Quat::from_array([0.0; 4])),
    ];
    let goals = [&[good, good], &bad[..]].concat();
    on_every_level(|| {
        for solver in 0..SOLVERS {
            let mut poses = troupe.at_rest(goals.len());
            poses.set_root(1, Affine3A::from_scale(Vec3::new(1.0, 1.0, 0.0))).unwrap();
            let results = troupe.solve(solver, poses, &goals);
            assert_eq!(results[0], troupe.solve(solver, troupe.at_rest(1), &[good])[0]);
            for (index, (bases, report)) in results.iter().enumerate().skip(1) {
                let outcome = if index == 1 { Outcome::Singular } else { Outcome::BadGoal };
                assert_eq!(
                    (bases, report.outcome()),
                    (&troupe.rests(), outcome),
                    "{solver} {index}"
                );
                assert!(
                    report.position().is_finite()
                        && !report.distance().is_nan()
                        && report.angle().is_finite()
                );
            }
        }
    });
}

#[test]
fn no_finite_goal_or_scale_makes_a_pose_that_is_not_finite() {
    let (troupe, mut random) = (Troupe::new(), Random::new(2));
    let size =
        |random: &mut Random| [0.0f32, 1e-30, 1e-9, 1.0, 1.0, -1.0, 1e9, 1e30][random.below(8)];
    let nodes: Vec<_> = troupe.body.rig.nodes().collect();
    let (mut poses, mut goals) = (troupe.at_rest(400), Vec::new());
    for index in 0..poses.len() {
        let (node, scale) = (nodes[random.below(nodes.len())], size(&mut random).min(1e9));
        let basis = Transform { scale: Vec3::splat(scale), ..troupe.body.rig.rest(node).unwrap() };
        poses.set_basis(index, node, basis).unwrap();
        let goal = Goal::at(random.direction() * size(&mut random));
        goals.push(
            goal.with_pole(random.direction() * size(&mut random)).with_rotation(random.rotation()),
        );
    }
    for solver in 0..SOLVERS {
        for (bases, report) in troupe.solve(solver, poses.clone(), &goals) {
            assert!(
                bases.iter().all(|basis| basis.is_finite() && basis.rotation.is_normalized()),
                "{solver} {bases:?}"
            );
            assert!(
                !(report.distance().is_nan() || report.angle().is_nan()),
                "{solver} {report:?}"
            );
        }
    }
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let (troupe, goals) = (Troupe::new(), mixed_goals(CROWD));
    let (mut poses, mut stances, mut reports) =
        (troupe.at_rest(CROWD), [Stance::default(); CROWD], [Report::default(); CROWD]);
    poses.set_parallel(false);
    let mut frame = || {
        poses.run(jointwise::rig::rest()).unwrap();
        (0..SOLVERS)
            .for_each(|solver| troupe.run(solver, &mut poses, &goals, &mut stances, &mut reports));
    };
    frame();
    assert_eq!(allocation_counter::measure(frame).count_total, 0);
}

#[test]
fn an_edited_tree_or_a_wrong_count_is_refused_before_anything_moves() {
    let troupe = Troupe::new();
    let (mut poses, goals, mut reports) =
        (troupe.at_rest(2), mixed_goals(2), [Report::default(); 2]);
    let refusal = poses.run(troupe.chains[0].solve(&goals[..1], &mut reports)).unwrap_err();
    assert_eq!(refusal.to_string(), "expected 2 goals, but found 1");
    poses.set_parent(troupe.body.tips[0], troupe.body.hips, Parenting::KeepWorld).unwrap();
    let refusal = poses.run(troupe.limbs[0].solve(&goals, &mut reports)).unwrap_err();
    assert_eq!(refusal.to_string(), "`hand` is no longer a child of `elbow`, as its solver needs");
    poses.remove(troupe.body.tips[0]).unwrap();
    assert!(poses.run(troupe.aim.solve(&goals, &mut reports)).is_err());
    assert_only_turned(&poses, 0);
}
