//! IK for one block of a crowd: each solver's goals, weights and ground.

use glam::{Mat3, Vec3};

use super::character::NamedSolver;
use super::ground::{GroundRay, Terrain, ray_for};
use super::machine::Inputs;
use super::posing::Posing;
use super::state::StateRange;
use crate::Goal;
use crate::ik::Targets;
use crate::rig::{Batch, Run, Scratch};

#[derive(Clone, Copy)]
pub(super) struct Solve<'a> {
    /// Since the last solve.
    pub seconds: f32,
    pub terrain: &'a Terrain,
    pub ray: Option<GroundRay<'a>>,
}

impl Posing<'_> {
    pub(super) fn solve_all(
        &mut self,
        solve: Solve<'_>,
        batch: &mut Batch<'_>,
        scratch: &mut Scratch,
    ) {
        let mut is_fading = false;
        for member in self.state.members.iter_mut() {
            is_fading |= std::mem::take(&mut member.detail.ik_changed);
        }
        if is_fading || self.parts.levels.all[self.phases.level].ik {
            for solver in &self.parts.solvers {
                self.solve(solver, is_fading || solver.is_driven(), solve, batch, scratch);
            }
        }
    }

    /// Works out the goals of a solver that has its own target, pole or weight, or that fades.
    fn drive(&mut self, named: &NamedSolver, first: usize, batch: &mut Batch<'_>) {
        let StateRange { members, numbers, goals, stances, foot_weights, driven_goals, .. } =
            &mut self.state;
        let tips = named.effectors.len();
        for lane in 0..batch.len {
            let weight = Inputs { parts: self.parts, numbers: numbers.of(lane) }
                .weight(named.weight)
                * members[lane].detail.ik_weight();
            let [target, pole] =
                [named.target, named.pole].map(|it| it.map(|node| batch.world_in(lane, node)));
            for at in first + lane * tips..first + (lane + 1) * tips {
                let mut goal =
                    target.map_or(goals[at], |target| Goal::at(target.translation.into()));
                if let Some(target) = target.filter(|_| named.match_rotation) {
                    goal = goal.with_rotation_of(Mat3::from(target.matrix3));
                }
                if let Some(pole) = pole {
                    goal = goal.with_pole(pole.translation.into());
                }
                driven_goals[at] = goal.with_weight(goal.weight() * weight);
                stances[at].set_weight(foot_weights[at].unwrap_or(1.0) * weight);
            }
        }
    }

    fn solve(
        &mut self,
        named: &NamedSolver,
        is_driven: bool,
        Solve { seconds, terrain, ray }: Solve<'_>,
        batch: &mut Batch<'_>,
        scratch: &mut Scratch,
    ) {
        let (first, tips) = (self.state.width * named.effectors.start, named.effectors.len());
        if is_driven {
            self.drive(named, first, batch);
        }
        let StateRange { roots, goals, driven_goals, reports, stances, planes, ik_memory, .. } =
            &mut self.state;
        let own = first..first + batch.len * tips;
        if !named.places_feet() {
            let goals = &if is_driven { driven_goals } else { goals }[own.clone()];
            let memory = (&mut *ik_memory.items, [named.memory.start, self.parts.memory_len()]);
            let mut stage = named.solver.solve_sharing(goals, seconds, memory, &mut reports[own]);
            return stage.run_next(batch, scratch);
        }
        let (roots, planes) = (&**roots, &planes[own.clone()]);
        let ground = |lane: usize, foot: usize, at: Vec3| {
            if let Some(plane) = &planes[lane * tips + foot] {
                return Some(plane.under(at));
            }
            let leg = || named.leg_lengths[foot] * roots[lane].matrix3.transpose().y_axis.length();
            match ray {
                Some(ray) => {
                    let (origin, length) = ray_for(at, leg());
                    ray(origin, length).or_else(|| terrain.under(at))
                }
                None => terrain.alone_under(at, leg),
            }
        };
        let stances = &mut stances[own.clone()];
        let targets = Targets::Ground { elapsed: seconds, ground: &ground, stances };
        named.solver.solve(targets, &mut reports[own]).run_next(batch, scratch);
    }
}
