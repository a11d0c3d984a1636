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
    /// For each joint but the tip.
    motions: Vec<Motion>,
}

/// Rotations are axis times angle.
enum Motion {
    /// At 0, 2 and 4 s.
    Keys([Vec3; 3]),
    /// Two sines about `middle`, then a third as twist, with their radians a second and phases.
    Waves { middle: Vec3, sizes: [Vec3; 3], rates: Vec3, phases: Vec3 },
}

impl Motion {
    fn at(&self, frame: usize) -> Quat {
        match *self {
            Self::Keys(keys) => {
                let (span, time) = (usize::from(frame > 120), frame as f32 / 120.0);
                let share = time - span as f32;
                let share = share * share * (3.0 - 2.0 * share);
                Quat::from_scaled_axis(keys[span].lerp(keys[span + 1], share))
            }
            Self::Waves { middle, sizes, rates, phases } => {
                let sines = (rates * frame as f32 * STEP + phases).map(f32::sin);
                Quat::from_scaled_axis(middle + sizes[0] * sines.x + sizes[1] * sines.y)
                    * Quat::from_scaled_axis(sizes[2] * sines.z)
            }
        }
    }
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
        Self {
            wish: Wish::Point,
            arm,
            limits,
            motions: keys.into_iter().map(Motion::Keys).collect(),
        }
    }

    /// Its joints swing from stop to stop at up to 9° a frame, through straight, and are under way
    /// from the start. Two bones are a cone and a knee, and more are mostly hinges.
    pub fn lively(seed: u64, bones: usize) -> Self {
        let mut random = Random::new(seed);
        let bone = |_| Transform::from_location(Vec3::Y * random.range(0.15, 0.45));
        let rests = Vec::from_iter([Transform::IDENTITY].into_iter().chain((0..bones).map(bone)));
        let (arm, mut limits, mut motions) =
            (Arm::new(Transform::IDENTITY, &rests), vec![], vec![]);
        for (index, &joint) in arm.joints[..bones].iter().enumerate() {
            let is_hinge = if bones == 2 { index == 1 } else { random.below(8) > 0 };
            let (limit, middle, sizes) = if is_hinge {
                let axis = [Vec3::X, Vec3::Z][random.below(2)];
                let (min, max) = ([0.0, -30.0, -90.0][random.below(3)], random.range(50.0, 140.0));
                let sizes = [axis * (max - min) * 0.48, Vec3::ZERO, Vec3::ZERO];
                (hinge(axis, min, max), axis * (min + max) * 0.5, sizes)
            } else {
                let swing = random.range(30.0, 90.0);
                let sizes = [Vec3::X * swing * 0.68, Vec3::Z * swing * 0.68, Vec3::Y * 28.0];
                (cone(Vec3::Y, swing, 30.0), Vec3::ZERO, sizes)
            };
            limits.push((joint, limit));
            motions.push(Motion::Waves {
                middle: middle.map(f32::to_radians),
                sizes: sizes.map(|size| size.map(f32::to_radians)),
                rates: random.vector(1.0, 5.0),
                phases: random.vector(0.0, 6.3),
            });
        }
        Self { wish: Wish::Point, arm, limits, motions }
    }

    pub fn wishing(self, wish: Wish) -> Self {
        Self { wish, ..self }
    }

    pub fn target(&self, frame: usize) -> Vec3 {
        self.place(frame, self.motions.len()).0
    }

    /// Where the twin's bone number `bones` ends, and how it is turned.
    fn place(&self, frame: usize, bones: usize) -> (Vec3, Quat) {
        let (mut end, mut rotation) = (Vec3::ZERO, Quat::IDENTITY);
        for (motion, &next) in self.motions.iter().zip(&self.arm.joints[1..]).take(bones) {
            rotation *= motion.at(frame);
            let rest = self.arm.rig.rest(next).unwrap();
            end += rotation * rest.location;
            rotation *= rest.rotation;
        }
        (end, rotation)
    }

    fn tips(&self) -> Vec<NodeId> {
        let halfway = self.arm.joints[self.motions.len() / 2];
        [self.arm.tip()]
            .into_iter()
            .chain((self.wish == Wish::TwoPoints).then_some(halfway))
            .collect()
    }

    fn goals(&self, frame: usize) -> Vec<Goal> {
        let (tip, rotation) = self.place(frame, self.motions.len());
        let halfway = self.place(frame, self.motions.len() / 2).0;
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
            if self.wish == Wish::Point {
                let rest = self.arm.rig.rest(self.arm.tip()).unwrap().rotation;
                let turned = angle_between(rest, rotations[self.motions.len()]);
                assert!(turned < 0.01, "the tip has no cause to turn by {turned}");
            }
            worst.turn = worst.turn.max(largest_turn(&last, &rotations).to_degrees());
            last = rotations;
        }
        worst
    }
}
