//! The stage that poses one block of a crowd: animators, clips, IK and springs.

use glam::Vec3;

use super::character::{AnimationLayer, Parts};
use super::description::RootMotionMode;
use super::levels::Levels;
use super::machine::{Animator, Inputs, Log, Step};
use super::nodes::Overrides;
use super::solving::Solve;
use super::state::{Member, StateRange};
use super::thaw::{Thaw, ThawingLane};
use crate::clip::{Mixer, Shares};
use crate::rig::{Batch, Run, Scratch, place, rest_of};
use crate::simd::{MAX_WIDTH, prefetch_following, prefetch_heads};
use crate::{Error, Poses, Rig};

/// What one pass over the crowd does before it writes. All of its input has been checked.
#[derive(Clone, Copy)]
pub(super) struct Phases<'a> {
    /// Of detail.
    pub level: usize,
    pub advance: Option<Step>,
    pub pose: Option<Pose<'a>>,
    /// Whether the poses lack the newest roots.
    pub place_roots: bool,
    pub solve: Option<Solve<'a>>,
    /// Under this gravity.
    pub swing: Option<Vec3>,
}

#[derive(Clone, Copy)]
pub(super) struct Pose<'a> {
    pub frame: u64,
    /// Since the last pose.
    pub seconds: f32,
    /// The nodes that the host has overridden in some character.
    pub overridden: &'a Overrides,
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
        if self.phases.solve.is_some() && self.parts.levels.all[self.phases.level].ik {
            prefetch_following(block.state.goals);
            prefetch_heads(block.state.stances);
            prefetch_following(block.state.planes);
            prefetch_following(block.state.reports);
        }
        if let Some(pose) = self.phases.pose {
            block.pose(pose, batch, scratch);
        }
        if self.phases.place_roots {
            prefetch_following(block.state.roots);
            place(block.state.roots).run_next(batch, scratch);
        }
        if let Some(solve) = self.phases.solve {
            block.solve_all(solve, batch, scratch);
        }
        if let Some(gravity) = self.phases.swing {
            block.swing(gravity, batch, scratch);
        }
    }

    fn cost(&self, rig: &Rig) -> usize {
        let Self { parts, phases, .. } = self;
        let clips = parts.layers.len() * parts.clips.play(&[]).cost(rig);
        let solvers: usize = parts.solvers.iter().map(|it| it.solver.cost()).sum();
        let animators = phases.advance.map_or(0, |step| step.cost() * parts.layers.len());
        let springs = phases.swing.and(parts.springs.as_ref()).map_or(0, |it| it.springs.cost());
        20 + animators
            + springs
            + phases.pose.map_or(0, |_| clips)
            + phases.solve.map_or(0, |_| solvers)
    }

    fn scratch_lanes(&self) -> usize {
        let Parts { clips, morphs, layers, solvers, levels, .. } = self.parts;
        let spaces = layers.iter().flat_map(|it| &it.model_space).map(|it| it.scratch_lanes(clips));
        let solvers = solvers.iter().map(|it| it.solver.scratch_lanes());
        Thaw::scratch_lanes(&levels.stilled)
            + solvers
                .chain(spaces)
                .chain(self.parts.springs.iter().map(|it| it.springs.scratch_lanes()))
                .fold(Mixer::scratch_lanes(clips).max(morphs.rest().len()), usize::max)
    }
}

impl<'a> Posing<'a> {
    #[inline(never)]
    fn advance(&mut self, step: Step) {
        let parts = self.parts;
        let StateRange {
            members, roots, travels, layers, courses, numbers, triggers, logs, ..
        } = &mut self.state;
        prefetch_heads(layers.items);
        prefetch_following(travels.items);
        prefetch_following(courses.items);
        prefetch_following(members);
        for (lane, member) in members.iter_mut().enumerate() {
            let (own, told) = (step.scaled(member.time_scale), logs[0].events.len());
            let log = Log::new(&mut logs[0], member.id, member.clock, own.budget);
            let (layers, numbers, triggers) =
                (layers.of_mut(lane), numbers.of_mut(lane), triggers.of_mut(lane));
            let motion = Animator { parts, layers, numbers, triggers, log }.step(
                &own,
                courses.of_mut(lane),
                &mut member.on_course,
            );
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
    fn pose(&mut self, pose: Pose<'a>, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        let (parts, level) = (self.parts, self.phases.level);
        let thaw = self.ease_details(pose);
        if let Some(thaw) = &thaw {
            thaw.set_aside(batch, scratch);
        }
        rest_of(&parts.unanimated_joints).run_next(batch, scratch);
        for &node in pose.overridden.nodes() {
            if !parts.levels.stills(level, node) {
                rest_of(&[node]).run_next(batch, scratch);
            }
            batch.rest_parent_inverse(node);
        }
        self.mix_layers(batch, scratch);
        if let Some(thaw) = &thaw {
            thaw.mix_back(batch, scratch);
        }
    }

    /// Moves changes of level on. Gives the nodes that catch up, if any do.
    fn ease_details(&mut self, Pose { frame, seconds, overridden }: Pose<'a>) -> Option<Thaw<'a>> {
        let Levels { all, stilled } = &self.parts.levels;
        if all.len() == 1 {
            return None;
        }
        let (level, mut thaws) = (&all[self.phases.level], [ThawingLane::default(); MAX_WIDTH]);
        for (Member { detail, .. }, thaw) in self.state.members.iter_mut().zip(&mut thaws) {
            let was_overridden = detail.is_overridden;
            let share = detail.pose(frame, seconds, level.ik);
            *thaw = ThawingLane { levels: detail.thawing, share, was_overridden };
        }
        let is_thawing = thaws.iter().any(|thaw| thaw.levels != 0);
        is_thawing.then_some(Thaw {
            nodes: stilled,
            level: 1 << self.phases.level,
            overridden,
            lanes: thaws,
        })
    }

    #[inline]
    fn mix_layers(&mut self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        let parts = self.parts;
        let moving = parts.levels.all[self.phases.level].moving.as_ref();
        let mut shares = Shares::new();
        for (index, layer) in parts.layers.iter().enumerate() {
            shares.clear();
            for lane in 0..batch.len {
                let inputs = Inputs { parts, numbers: self.state.numbers.of(lane) };
                let state = &self.state.layers.of(lane)[index];
                let (weight, push) =
                    (inputs.layer_weight(index, state), |it| shares.push(lane, it));
                match self.state.members[lane].on_course > 0.0 {
                    true => self.state.courses.of(lane)[index].shares(parts, weight, push),
                    false => inputs.shares(state, weight, push),
                }
            }
            match &layer.model_space {
                Some(space) => space.run(&parts.clips, &shares, moving, batch, scratch),
                None => layer.mixer.run(&parts.clips, &shares, moving, batch, scratch),
            }
            if !parts.morphs.rest().is_empty() {
                mix_morphs(parts, index, layer, &shares, self.state.morph_weights.items, scratch);
            }
        }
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
