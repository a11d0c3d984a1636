//! Random chains with random limits, each with a twin whose smooth, legal motion carries the target.

use jointwise::glam::{Quat, Vec3};
use jointwise::ik::{
    Memory, Plan, Rehearsal, Report, Solver, SolverDescription, SolverKind, Targets,
};
use jointwise::{Goal, Limit, NodeId, Poses, Transform};
use jointwise_testkit::Random;

use crate::common::*;

/// Four seconds.
pub const FRAMES: usize = 241;
pub const STEP: f32 = 1.0 / 60.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Joints {
    Free,
    Cones,
    Hinges,
    Mixed,
    /// Mixed, and bent at rest, with some hinges about any axis.
    Askew,
}

/// What the chain takes from its twin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wish {
    Point,
    /// With the tip's orientation.
    Pose,
    /// With a joint halfway as the pole.
    Pole,
    /// That joint is a second tip.
    TwoPoints,
    /// The tip, which cannot turn, aims at a point 2 m along the twin's z.
    Sight,
}

pub struct Twin {
    pub wish: Wish,
    pub arm: Arm,
    pub limits: Vec<(NodeId, Limit)>,
    /// For each joint but the tip: its rotation at 0, 2 and 4 s, as axis times angle.
    keys: Vec<[Vec3; 3]>,
}

/// The worst of a motion: metres from the target, and degrees that a joint turned in a frame.
#[derive(Debug, Clone, Copy, Default)]
pub struct Worst {
    pub miss: f32,
    pub turn: f32,
}

impl Twin {
    /// Bones along y.
    pub fn new(seed: u64, bones: usize, joints: Joints) -> Self {
        let mut random = Random::new(seed);
        let is_askew = joints == Joints::Askew;
        let bone = |_| {
            let location = Vec3::Y * random.range(0.2, 0.5);
            let bend = if is_askew { random.vector(-0.5, 0.5) } else { Vec3::ZERO };
            at(location, Quat::from_scaled_axis(bend))
        };
        let rests = Vec::from_iter([Transform::IDENTITY].into_iter().chain((0..bones).map(bone)));
        let (arm, mut limits, mut keys) = (Arm::new(Transform::IDENTITY, &rests), vec![], vec![]);
        for &joint in &arm.joints[..bones] {
            let kind = match joints {
                Joints::Mixed | Joints::Askew => {
                    [Joints::Free, Joints::Cones, Joints::Hinges][random.below(3)]
                }
                kind => kind,
            };
            if kind == Joints::Hinges {
                let axis = Vec3::AXES.get(random.below(3 + usize::from(is_askew)));
                let axis = axis.copied().unwrap_or_else(|| random.direction());
                let (min, max) = (random.range(-120.0, -10.0), random.range(30.0, 120.0));
                limits.push((joint, hinge(axis, min, max)));
                keys.push([(); 3].map(|()| axis * (random.range(min, max) * 0.9).to_radians()));
                continue;
            }
            let swing = if kind == Joints::Free { 90.0 } else { random.range(25.0, 90.0) };
            if kind == Joints::Cones {
                limits.push((joint, cone(Vec3::Y, swing, random.range(5.0, 60.0))));
            }
            keys.push([(); 3].map(|()| {
                let axis = Quat::from_rotation_y(random.range(0.0, 6.3)) * Vec3::X;
                axis * (swing * random.range(0.0, 0.9)).to_radians()
            }));
        }
        Self { wish: Wish::Point, arm, limits, keys }
    }

    pub fn wishing(self, wish: Wish) -> Self {
        Self { wish, ..self }
    }

    pub fn target(&self, frame: usize) -> Vec3 {
        self.place(frame, self.keys.len()).0
    }

    /// Where the twin's bone number `bones` ends, and how it is turned.
    fn place(&self, frame: usize, bones: usize) -> (Vec3, Quat) {
        let (span, time) = (usize::from(frame > 120), frame as f32 / 120.0);
        let share = time - span as f32;
        let share = share * share * (3.0 - 2.0 * share);
        let (mut end, mut rotation) = (Vec3::ZERO, Quat::IDENTITY);
        for (keys, &next) in self.keys.iter().zip(&self.arm.joints[1..]).take(bones) {
            rotation *= Quat::from_scaled_axis(keys[span].lerp(keys[span + 1], share));
            let rest = self.arm.rig.rest(next).unwrap();
            end += rotation * rest.location;
            rotation *= rest.rotation;
        }
        (end, rotation)
    }

    fn tips(&self) -> Vec<NodeId> {
        let halfway = self.arm.joints[self.keys.len() / 2];
        [self.arm.tip()]
            .into_iter()
            .chain((self.wish == Wish::TwoPoints).then_some(halfway))
            .collect()
    }

    fn goals(&self, frame: usize) -> Vec<Goal> {
        let (tip, rotation) = self.place(frame, self.keys.len());
        let halfway = self.place(frame, self.keys.len() / 2).0;
        match self.wish {
            Wish::Point => vec![Goal::at(tip)],
            Wish::Pose => vec![Goal::at(tip).with_rotation(rotation)],
            Wish::Pole => vec![Goal::at(tip).with_pole(halfway)],
            Wish::TwoPoints => vec![Goal::at(tip), Goal::at(halfway)],
            Wish::Sight => vec![Goal::at(tip + rotation * Vec3::Z * 2.0)],
        }
    }

    pub fn solver(&self, kind: SolverKind, restarts: u32) -> Solver {
        let mut description = SolverDescription::new(kind, self.arm.root(), self.tips());
        (description.travel, description.restarts) = (Some(0.0), restarts);
        if self.wish == Wish::Sight {
            description.stiffness.push((self.arm.tip(), 1.0));
        }
        Solver::new(&self.arm.rig, &description, &self.limits).unwrap()
    }

    /// As a scene does it, which knows the motion ahead.
    pub fn plan(&self, solver: &Solver) -> Option<Plan> {
        let (mut rehearsal, mut poses) =
            (Rehearsal::new(solver, self.wish == Wish::Pose)?, Poses::new(&self.arm.rig, 1));
        for frame in 0..FRAMES {
            rehearsal.record(frame, &mut poses, 0, &self.goals(frame), STEP).unwrap();
        }
        rehearsal.plan(solver, &poses, 0).unwrap()
    }

    /// Solves frame after frame, each from rest.
    pub fn follow(&self, solver: &Solver, plan: Option<&Plan>) -> Worst {
        let (mut poses, mut worst) = (Poses::new(&self.arm.rig, 1), Worst::default());
        let (mut memory, mut last) = (vec![Memory::default(); solver.memory_len()], Vec::new());
        for frame in 0..FRAMES {
            if let Some(plan) = plan {
                plan.guide(frame, &mut memory);
            }
            let goals = self.goals(frame);
            let mut reports = vec![Report::default(); goals.len()];
            let targets = Targets::Moving { goals: &goals, elapsed: STEP, memory: &mut memory };
            poses.run((jointwise::rig::rest(), solver.solve(targets, &mut reports))).unwrap();
            for ((tip, goal), report) in self.tips().into_iter().zip(&goals).zip(&reports) {
                let mut offset = goal.target() - position(&poses, 0, tip);
                if self.wish == Wish::Sight {
                    let ray = world_rotation(&poses, 0, tip) * Vec3::Z;
                    offset -= ray * offset.dot(ray).max(0.0);
                }
                assert!((report.distance() - offset.length()).abs() < 1e-4);
                worst.miss = worst.miss.max(offset.length());
            }
            assert!(self.limits.iter().all(|&(at, limit)| excess(&poses, 0, at, limit) < 1e-4));
            let rotations = self.arm.rotations(&poses, 0);
            worst.turn = worst.turn.max(largest_turn(&last, &rotations).to_degrees());
            last = rotations;
        }
        worst
    }
}
