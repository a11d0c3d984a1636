//! The stage that poses one block of a crowd: clocks, root motion, clips and IK.

use glam::{DAffine3, Vec3};

use super::character::{NamedSolver, Parts};
use super::description::RootMotionMode;
use super::ground::{GroundRay, Terrain};
use super::state::{LayerState, StateRange};
use super::travel::step_of;
use crate::clip::{Mixer, RigidMotion, Share, Shares};
use crate::ik::Targets;
use crate::rig::{Batch, Run, Scratch, place, rest_of};
use crate::simd::prefetch_following;
use crate::{Error, NodeId, Poses, Rig};

/// What one pass over the crowd does before it writes. All of its input has been checked.
#[derive(Clone, Copy)]
pub(super) struct Phases<'a> {
    pub animate: Option<Animate<'a>>,
    /// Whether the poses lack the newest roots.
    pub place_roots: bool,
    pub solve: Option<Solve<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Animate<'a> {
    pub seconds: f32,
    /// Nodes that the host has overridden in some character.
    pub overridden: &'a [NodeId],
}

#[derive(Clone, Copy)]
pub(super) struct Solve<'a> {
    /// Since the last solve.
    pub seconds: f32,
    pub terrain: &'a Terrain,
    pub ray: Option<GroundRay<'a>>,
}

pub(super) struct Posing<'a> {
    pub parts: &'a Parts,
    pub phases: Phases<'a>,
    pub state: StateRange<'a>,
}

impl Run for Posing<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        Error::check_length("characters", poses.len(), self.state.roots.len())
    }

    #[inline]
    fn take_next(&mut self, instances: usize) -> Self {
        Self { state: self.state.take_next(self.parts, instances), ..*self }
    }

    fn run_next(&mut self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        let mut block = self.take_next(batch.len);
        if let Some(animate) = self.phases.animate {
            prefetch_following(block.state.layers);
            block.travel(animate.seconds);
            block.animate(animate, batch, scratch);
        }
        if self.phases.place_roots {
            prefetch_following(block.state.roots);
            place(block.state.roots).run_next(batch, scratch);
        }
        if let Some(solve) = self.phases.solve {
            for solver in &self.parts.solvers {
                block.solve(solver, solve, batch, scratch);
            }
        }
    }

    fn cost(&self, rig: &Rig) -> usize {
        let Self { parts, phases, .. } = self;
        let clips = parts.layers.len() * parts.clips.play(&[]).cost(rig);
        let solvers: usize = parts.solvers.iter().map(|it| it.solver.cost()).sum();
        20 + phases.animate.map_or(0, |_| clips) + phases.solve.map_or(0, |_| solvers)
    }

    fn scratch_lanes(&self) -> usize {
        let solvers = self.parts.solvers.iter().map(|it| it.solver.scratch_lanes());
        solvers.fold(Mixer::scratch_lanes(&self.parts.clips), usize::max)
    }
}

impl Posing<'_> {
    /// Root motion over the step that the clocks are about to take.
    fn travel(&mut self, seconds: f32) {
        let Some((mode, motions)) = &self.parts.root_motion else { return };
        let StateRange { roots, travels, layers, .. } = &mut self.state;
        let layers = layers.chunks_exact(self.parts.layers.len());
        for ((root, travel), layers) in roots.iter_mut().zip(travels.iter_mut()).zip(layers) {
            travel.last_step = step_of(self.parts, motions, layers, seconds);
            if *mode == RootMotionMode::Move && travel.last_step != RigidMotion::IDENTITY {
                travel.since_origin = travel.since_origin.then(travel.last_step);
                let RigidMotion { rotation, translation } = travel.since_origin;
                let moved = DAffine3::from_rotation_translation(rotation, translation);
                *root = (travel.origin.as_daffine3() * moved).as_affine3a();
            }
        }
    }

    fn animate(&mut self, animate: Animate<'_>, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        let Parts { clips, layers, unanimated_joints, .. } = self.parts;
        rest_of(unanimated_joints).run_next(batch, scratch);
        rest_of(animate.overridden).run_next(batch, scratch);
        for &node in animate.overridden {
            batch.rest_parent_inverse(node);
        }
        for LayerState { playback, speed, .. } in self.state.layers.iter_mut() {
            playback.advance_apart(clips, animate.seconds * *speed, animate.seconds);
        }
        for (index, layer) in layers.iter().enumerate() {
            let states = self.state.layers.chunks_exact(layers.len());
            let mut shares = Shares::new();
            for (lane, states) in states.enumerate() {
                for layer in states[index].playback.shares(states[index].weight) {
                    if layer.weight > 0.0 {
                        shares.push(lane, Share { layer, mask: None });
                    }
                }
            }
            layer.mixer.run(clips, &shares, batch, scratch);
        }
    }

    fn solve(
        &mut self,
        named: &NamedSolver,
        Solve { seconds, terrain, ray }: Solve<'_>,
        batch: &mut Batch<'_>,
        scratch: &mut Scratch,
    ) {
        let StateRange { width, roots, goals, reports, stances, planes, .. } = &mut self.state;
        let (first, tips) = (*width * named.effectors.start, named.effectors.len());
        let own = first..first + batch.len * tips;
        let (roots, planes) = (&**roots, &planes[own.clone()]);
        let ground = |lane: usize, foot: usize, at: Vec3| {
            if let Some(plane) = &planes[lane * tips + foot] {
                return Some(plane.under(at));
            }
            let on_body = ray.and_then(|ray| {
                let scale = roots[lane].matrix3.transpose().y_axis.length();
                ray(at, named.leg_lengths[foot] * scale)
            });
            on_body.or_else(|| terrain.under(at))
        };
        let targets = match named.places_feet() {
            true => {
                let stances = &mut stances[own.clone()];
                Targets::Ground { elapsed: seconds, ground: &ground, stances }
            }
            false => Targets::Goals(&goals[own.clone()]),
        };
        named.solver.solve(targets, &mut reports[own]).run_next(batch, scratch);
    }
}
