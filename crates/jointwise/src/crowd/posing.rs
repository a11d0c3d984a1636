//! The stage that poses one block of a crowd: animators, clips and IK.

use glam::{Mat3, Vec3};

use super::character::{AnimationLayer, NamedSolver, Parts};
use super::description::RootMotionMode;
use super::ground::{GroundRay, Terrain};
use super::machine::{Animator, Inputs, Log, Step};
use super::state::StateRange;
use crate::clip::{Mixer, Shares};
use crate::ik::Targets;
use crate::rig::{Batch, Run, Scratch, place, rest_of};
use crate::simd::{prefetch_following, prefetch_heads};
use crate::{Error, Goal, NodeId, Poses, Rig};

/// What one pass over the crowd does before it writes. All of its input has been checked.
#[derive(Clone, Copy)]
pub(super) struct Phases<'a> {
    pub advance: Option<Step>,
    /// With the nodes that the host has overridden in some character.
    pub pose: Option<&'a [NodeId]>,
    /// Whether the poses lack the newest roots.
    pub place_roots: bool,
    pub solve: Option<Solve<'a>>,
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
        if let Some(step) = self.phases.advance {
            block.advance(step);
        }
        if let Some(overridden) = self.phases.pose {
            block.pose(overridden, batch, scratch);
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
        let animators = phases.advance.map_or(0, |step| step.cost() * parts.layers.len());
        20 + animators + phases.pose.map_or(0, |_| clips) + phases.solve.map_or(0, |_| solvers)
    }

    fn scratch_lanes(&self) -> usize {
        let Parts { clips, morphs, layers, solvers, .. } = self.parts;
        let spaces = layers.iter().flat_map(|it| &it.model_space).map(|it| it.scratch_lanes(clips));
        let solvers = solvers.iter().map(|it| it.solver.scratch_lanes());
        solvers.chain(spaces).fold(Mixer::scratch_lanes(clips).max(morphs.rest().len()), usize::max)
    }
}

impl Posing<'_> {
    #[inline(never)]
    fn advance(&mut self, step: Step) {
        let parts = self.parts;
        let StateRange { members, roots, travels, layers, numbers, triggers, logs, .. } =
            &mut self.state;
        prefetch_heads(layers.items);
        prefetch_following(travels.items);
        for (lane, member) in members.iter_mut().enumerate() {
            let (own, told) = (step.scaled(member.time_scale), logs[0].events.len());
            let log = Log::new(&mut logs[0], member.id, member.clock, own.budget);
            let (layers, numbers, triggers) =
                (layers.of_mut(lane), numbers.of_mut(lane), triggers.of_mut(lane));
            let motion = Animator { parts, layers, numbers, triggers, log }.step(&own);
            member.clock += own.seconds;
            if own.seconds != step.seconds && own.seconds > 0.0 {
                for event in &mut logs[0].events[told..] {
                    let share = (f64::from(event.time) / own.seconds).min(1.0);
                    event.time = (share * step.seconds) as f32;
                }
            }
            if let Some(travel) = travels.items.get_mut(lane) {
                travel.last_step = motion;
            }
        }
        if parts.root_motion.as_ref().is_some_and(|root| root.mode == RootMotionMode::Move) {
            travels
                .items
                .iter_mut()
                .zip(&mut **roots)
                .for_each(|(travel, root)| travel.carry(root));
        }
    }

    #[inline(never)]
    fn pose(&mut self, overridden: &[NodeId], batch: &mut Batch<'_>, scratch: &mut Scratch) {
        let parts = self.parts;
        rest_of(&parts.unanimated_joints).run_next(batch, scratch);
        rest_of(overridden).run_next(batch, scratch);
        for &node in overridden {
            batch.rest_parent_inverse(node);
        }
        let mut shares = Shares::new();
        for (index, layer) in parts.layers.iter().enumerate() {
            shares.clear();
            for lane in 0..batch.len {
                let inputs = Inputs { parts, numbers: self.state.numbers.of(lane) };
                let state = &self.state.layers.of(lane)[index];
                inputs.shares(state, inputs.layer_weight(index, state), |it| shares.push(lane, it));
            }
            match &layer.model_space {
                Some(space) => space.run(&parts.clips, &shares, None, batch, scratch),
                None => layer.mixer.run(&parts.clips, &shares, None, batch, scratch),
            }
            if !parts.morphs.rest().is_empty() {
                mix_morphs(parts, index, layer, &shares, self.state.morph_weights.items, scratch);
            }
        }
    }

    /// Works out the goals of a solver that has its own target, pole or weight.
    fn drive(&mut self, named: &NamedSolver, first: usize, batch: &mut Batch<'_>) {
        let StateRange { numbers, goals, stances, foot_weights, driven_goals, .. } =
            &mut self.state;
        let tips = named.effectors.len();
        for lane in 0..batch.len {
            let weight =
                Inputs { parts: self.parts, numbers: numbers.of(lane) }.weight(named.weight);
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
        Solve { seconds, terrain, ray }: Solve<'_>,
        batch: &mut Batch<'_>,
        scratch: &mut Scratch,
    ) {
        let (first, tips) = (self.state.width * named.effectors.start, named.effectors.len());
        if named.is_driven() {
            self.drive(named, first, batch);
        }
        let StateRange { roots, goals, driven_goals, reports, stances, planes, .. } =
            &mut self.state;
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
            false if named.is_driven() => Targets::Goals(&driven_goals[own.clone()]),
            false => Targets::Goals(&goals[own.clone()]),
        };
        named.solver.solve(targets, &mut reports[own]).run_next(batch, scratch);
    }
}

/// Mixes layer number `index` into the morph weights of a block.
fn mix_morphs(
    Parts { morphs, .. }: &Parts,
    index: usize,
    AnimationLayer { mixer, .. }: &AnimationLayer,
    shares: &Shares<'_>,
    weights: &mut [f32],
    Scratch(scratch): &mut Scratch,
) {
    let under = &mut scratch[..morphs.rest().len()];
    for (lane, weights) in weights.chunks_exact_mut(under.len()).enumerate() {
        if index == 0 {
            weights.copy_from_slice(morphs.rest());
        }
        under.copy_from_slice(weights);
        for share in shares.of_lane(lane) {
            match mixer.reference() {
                Some(reference) => morphs.add_share(share, reference, mixer.mask.as_ref(), weights),
                None => morphs.blend_share(share, mixer.mask.as_ref(), under, weights),
            }
        }
    }
}
