//! Solvers that are built from a description.

use jointwise::glam::Vec3;
use jointwise::ik::{
    Aim, Chain, Feet, FullBody, Ground, Report, Solver, SolverDescription, SolverKind, Stance,
    Targets, TwoBone,
};
use jointwise::{Error, Goal, NodeId, Poses, Transform};
use jointwise_testkit::Random;

use crate::common::{CROWD, on_every_level, position, world};
use crate::full_body::Body;

/// The shoulder, the elbow and the hand of the left arm.
fn arm(body: &Body) -> [NodeId; 3] {
    ["arm", "elbow", "hand"].map(|name| body.rig.find(name).unwrap())
}

fn plain(body: &Body, kind: SolverKind) -> SolverDescription {
    let [shoulder, _, hand] = arm(body);
    match kind {
        SolverKind::FullBody => SolverDescription::new(kind, body.hips, body.tips[..2].to_vec()),
        SolverKind::Feet => SolverDescription::new(kind, body.hips, body.tips[2..].to_vec()),
        _ => SolverDescription::new(kind, shoulder, vec![hand]),
    }
}

#[test]
fn a_plain_description_keeps_every_default() -> Result<(), Error> {
    let body = Body::stick(Transform::IDENTITY);
    let (rig, limits, [shoulder, _, hand]) = (&body.rig, &body.limits[..], arm(&body));
    let chain = |chain: Chain| chain.with_limits(limits).map(Solver::Chain);
    for (kind, expected) in [
        (
            SolverKind::TwoBone,
            Solver::TwoBone(TwoBone::new(rig, shoulder, hand)?.with_limits(limits)?),
        ),
        (
            SolverKind::Aim,
            Solver::Aim(Aim::new(rig, shoulder, hand, Vec3::Z)?.with_limits(limits)?),
        ),
        (SolverKind::Dls, chain(Chain::dls(rig, shoulder, hand)?)?),
        (SolverKind::Fabrik, chain(Chain::fabrik(rig, shoulder, hand)?)?),
        (SolverKind::Ccd, chain(Chain::ccd(rig, shoulder, hand)?)?),
        (
            SolverKind::FullBody,
            Solver::FullBody(FullBody::new(rig, body.hips, &body.tips[..2])?.with_limits(limits)?),
        ),
        (
            SolverKind::Feet,
            Solver::Feet(Feet::new(rig, body.hips, &body.tips[2..])?.with_limits(limits)?),
        ),
    ] {
        assert_eq!(Solver::new(rig, &plain(&body, kind), limits)?, expected, "{kind:?}");
    }
    Ok(())
}

#[test]
fn each_kind_takes_the_options_that_it_has() -> Result<(), Error> {
    let body = Body::stick(Transform::IDENTITY);
    let (rig, [shoulder, elbow, hand]) = (&body.rig, arm(&body));
    let base = rig.find("base").unwrap();
    let with_all_options = |kind| {
        let mut it = plain(&body, kind);
        (it.soft, it.tolerance, it.iterations) = (0.04, Some(0.002), Some(17));
        (it.restarts, it.seed, it.stiffness, it.middle) = (3, 9, vec![(elbow, 0.6)], Some(elbow));
        (it.axis, it.up, it.up_axis) = (Vec3::X, Vec3::Y, Some(Vec3::NEG_Z));
        (it.priorities, it.travel) = (vec![1.0, 5.0], Some(0.7));
        (it.floor, it.lock, it.easing, it.lean) = (Some((base, Vec3::Z)), 0.2, 0.15, Some(0.3));
        Solver::new(rig, &it, &[])
    };

    let limb = TwoBone::new(rig, shoulder, hand)?.with_middle(elbow)?.with_soft(0.04)?;
    let limb = limb.with_tolerance(0.002, 0.002)?.with_limits(&[])?;
    assert_eq!(with_all_options(SolverKind::TwoBone)?, Solver::TwoBone(limb));

    let aim = Aim::new(rig, shoulder, hand, Vec3::X)?.with_up(Vec3::NEG_Z, Vec3::Y)?;
    let aim = aim.with_stiffness(elbow, 0.6)?.with_tolerance(0.002)?.with_easing(0.15)?;
    assert_eq!(with_all_options(SolverKind::Aim)?, Solver::Aim(aim));

    let chain = Chain::ccd(rig, shoulder, hand)?.with_soft(0.04)?.with_tolerance(0.002, 0.002)?;
    let chain =
        chain.with_iterations(17).with_restarts(3).with_seed(9).with_stiffness(elbow, 0.6)?;
    assert_eq!(with_all_options(SolverKind::Ccd)?, Solver::Chain(chain));

    let whole = FullBody::new(rig, body.hips, &body.tips[..2])?.with_priority(1, 5.0)?;
    let whole = whole.with_travel(0.7)?.with_iterations(17).with_tolerance(0.002, 0.002)?;
    let whole = whole.with_stiffness(elbow, 0.6)?;
    assert_eq!(with_all_options(SolverKind::FullBody)?, Solver::FullBody(whole));

    let feet = Feet::new(rig, body.hips, &body.tips[2..])?.with_floor(rig, base, Vec3::Z)?;
    let feet = feet.with_soft(0.04)?.with_lock(0.2)?.with_easing(0.15)?.with_lean(0.3)?;
    let feet = feet.with_tolerance(0.002, 0.002)?;
    assert_eq!(with_all_options(SolverKind::Feet)?, Solver::Feet(feet));
    Ok(())
}

#[test]
fn every_kind_takes_each_character_to_its_own_goal() {
    use SolverKind::*;
    let body = Body::stick(Transform::IDENTITY);
    on_every_level(|| {
        let mut random = Random::new(3);
        for kind in [TwoBone, Aim, Dls, Fabrik, Ccd, FullBody] {
            let description = plain(&body, kind);
            let (solver, tips) =
                (Solver::new(&body.rig, &description, &[]).unwrap(), &description.tips);
            let target = |index: usize| {
                let side = if index.is_multiple_of(tips.len()) { 1.0 } else { -1.0 };
                // Nearer than this, an aiming hand could pass its target.
                let distance = if kind == Aim { 3.0 } else { 0.1 };
                Goal::at(Vec3::new(0.5 * side, 1.4, 0.2) + random.direction() * distance)
            };
            let goals: Vec<_> = (0..CROWD * tips.len()).map(target).collect();
            let (mut poses, mut reports) =
                (Poses::new(&body.rig, CROWD), vec![Report::default(); goals.len()]);
            poses.run(solver.solve(Targets::Goals(&goals), &mut reports)).unwrap();

            for (index, goal) in goals.iter().enumerate() {
                let tip = world(&poses, index / tips.len(), tips[index % tips.len()]);
                let way = goal.target().as_dvec3() - tip.translation;
                let miss = match kind {
                    Aim => way.normalize().distance(tip.matrix3.z_axis),
                    _ => way.length(),
                };
                assert!(miss < 2e-4 && reports[index].reached(), "{kind:?} {index}: {miss}");
            }
        }
    });
}

#[test]
fn feet_take_each_characters_own_ground() {
    let body = Body::stick(Transform::IDENTITY);
    let solver = Solver::new(&body.rig, &plain(&body, SolverKind::Feet), &body.limits).unwrap();
    let height = |instance: usize, foot: usize| instance as f32 * 0.01 + foot as f32 * 0.1;
    let ground = |instance, foot, _| Some(Ground::new(height(instance, foot), Vec3::Y));
    on_every_level(|| {
        let mut poses = Poses::new(&body.rig, CROWD);
        let (mut stances, mut reports) =
            ([Stance::default(); CROWD * 2], [Report::default(); CROWD * 2]);
        let targets = Targets::Ground { elapsed: 0.0, ground: &ground, stances: &mut stances };
        poses.run(solver.solve(targets, &mut reports)).unwrap();
        for (instance, foot) in (0..CROWD * 2).map(|index| (index / 2, index % 2)) {
            let ankle = position(&poses, instance, body.tips[2 + foot]);
            assert!((ankle.y - 0.1 - height(instance, foot)).abs() < 1e-4, "{instance} {foot}");
        }
    });
}

#[test]
fn the_wrong_number_of_tips_or_kind_of_targets_is_refused() {
    let body = Body::stick(Transform::IDENTITY);
    for (kind, tips) in [(SolverKind::TwoBone, 2), (SolverKind::Dls, 0), (SolverKind::Feet, 0)] {
        let description = SolverDescription::new(kind, body.hips, body.tips[..tips].to_vec());
        let error = Solver::new(&body.rig, &description, &[]).unwrap_err();
        assert!(error.to_string().contains("tip"), "{error}");
    }

    let [limb, feet] = [SolverKind::TwoBone, SolverKind::Feet]
        .map(|kind| Solver::new(&body.rig, &plain(&body, kind), &[]).unwrap());
    let mut poses = Poses::new(&body.rig, 1);
    let (goals, mut reports) = ([Goal::at(Vec3::Y); 2], [Report::default(); 2]);
    let ground = Targets::Ground { elapsed: 0.0, ground: &|_, _, _| None, stances: &mut [] };
    for error in [
        poses.run(feet.solve(Targets::Goals(&goals), &mut reports)),
        poses.run(limb.solve(ground, &mut reports[..1])),
    ] {
        assert!(error.unwrap_err().to_string().contains("feet take ground"));
    }
    assert!(poses.run(limb.solve(Targets::Goals(&goals), &mut reports[..1])).is_err());
    assert!(body.rig.nodes().all(|node| poses.basis(0, node) == body.rig.rest(node)));
}
