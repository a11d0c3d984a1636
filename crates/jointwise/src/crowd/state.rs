//! All that a group carries from frame to frame: plain data, in columns by lane.

use glam::Affine3A;

use super::character::{NamedSolver, Parts};
use super::column::{Column, ColumnRange};
use super::detail::Detail;
use super::events::USUAL_EVENTS;
use super::ground::GroundPlane;
use super::machine::{Course, EventLog, LayerState, Trigger, Voice};
use super::roster::CharacterId;
use super::springs::{SwingRange, Swings};
use super::travel::Travel;
use crate::Goal;
use crate::clip::RigidMotion;
use crate::ik::{Memory, Report, Stance};
use crate::rig::take_mut;

#[derive(Debug, Clone)]
pub(super) struct State {
    /// The lanes in a block.
    pub width: usize,
    pub members: Vec<Member>,
    pub roots: Vec<Affine3A>,
    /// None without root motion.
    pub travels: Column<Travel>,
    pub layers: Column<LayerState>,
    /// One for each layer.
    pub courses: Column<Course>,
    /// The parameters, the curves, and room for the curves again.
    pub numbers: Column<f32>,
    pub triggers: Column<Trigger>,
    pub morph_weights: Column<f32>,
    /// None without springs.
    pub swings: Option<Swings>,
    /// What the solvers with goals keep of the last frame.
    pub ik_memory: Column<Memory>,
    /// By block. They are empty between steps.
    pub logs: Vec<EventLog>,
    // By block, solver, lane and tip, so that a solver finds those of a block in one slice.
    pub goals: Vec<Goal>,
    pub reports: Vec<Report>,
    pub stances: Vec<Stance>,
    pub planes: Vec<Option<GroundPlane>>,
    /// As the game set them.
    pub foot_weights: Vec<Option<f32>>,
    /// The goals of driven solvers, as they are solved.
    driven_goals: Vec<Goal>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    pub id: CharacterId,
    /// The seconds that it has lived, on its own scale.
    pub clock: f64,
    pub time_scale: f32,
    /// For how many more of those its courses hold. Whatever changes its layers, parameters or
    /// triggers sets it to 0.
    pub on_course: f64,
    pub detail: Detail,
}

/// The state of a range of blocks.
pub(super) struct StateRange<'a> {
    pub width: usize,
    pub members: &'a mut [Member],
    pub roots: &'a mut [Affine3A],
    pub travels: ColumnRange<'a, Travel>,
    pub layers: ColumnRange<'a, LayerState>,
    pub courses: ColumnRange<'a, Course>,
    pub numbers: ColumnRange<'a, f32>,
    pub triggers: ColumnRange<'a, Trigger>,
    pub morph_weights: ColumnRange<'a, f32>,
    pub swings: Option<SwingRange<'a>>,
    pub ik_memory: ColumnRange<'a, Memory>,
    pub logs: &'a mut [EventLog],
    pub goals: &'a mut [Goal],
    pub reports: &'a mut [Report],
    pub stances: &'a mut [Stance],
    pub planes: &'a mut [Option<GroundPlane>],
    pub foot_weights: &'a mut [Option<f32>],
    pub driven_goals: &'a mut [Goal],
}

impl State {
    pub(super) fn new(parts: &Parts, width: usize) -> Self {
        Self {
            width,
            members: Vec::new(),
            roots: Vec::new(),
            travels: Column::new(parts.root_motion.is_some().into()),
            layers: Column::new(parts.layers.len()),
            courses: Column::new(parts.layers.len()),
            numbers: Column::new(parts.machine.parameters.len() + 2 * parts.cues.curve_names.len()),
            triggers: Column::new(parts.machine.triggers.len()),
            morph_weights: Column::new(parts.morphs.rest().len()),
            swings: Swings::new(parts, width),
            ik_memory: Column::new(parts.memory_len()),
            logs: Vec::new(),
            goals: Vec::new(),
            reports: Vec::new(),
            stances: Vec::new(),
            planes: Vec::new(),
            foot_weights: Vec::new(),
            driven_goals: Vec::new(),
        }
    }

    /// Adds a lane that is in its first states, and has no goals.
    pub(super) fn push(&mut self, parts: &Parts, id: CharacterId, root: Affine3A) {
        let (still, first_values) = (RigidMotion::IDENTITY, &parts.machine.first_values);
        self.members.push(Member {
            id,
            clock: 0.0,
            time_scale: 1.0,
            on_course: 0.0,
            detail: Detail::FULL,
        });
        self.roots.push(root);
        self.travels.push(|_| Travel { origin: root, since_origin: still, last_step: still });
        self.layers.push(|index| {
            let first = parts.machine.first_states[index];
            let first = first.map(|state| Voice::of_state(parts, state, first_values, 1.0));
            LayerState::new(first, parts.layers[index].first_weight)
        });
        self.courses.push(|_| Course::default());
        self.numbers.push(|index| first_values.get(index).copied().unwrap_or(0.0));
        self.triggers.push(|_| Trigger::default());
        self.morph_weights.push(|index| parts.morphs.rest()[index]);
        self.swings.iter_mut().for_each(|swings| swings.push(&root));
        self.ik_memory.push(|_| Memory::default());
        self.fit_blocks(parts);
    }

    /// Adds a lane that is just as `lane` of `other` is.
    pub(super) fn push_copy(&mut self, parts: &Parts, other: &Self, lane: usize) {
        self.members.push(other.members[lane]);
        self.roots.push(other.roots[lane]);
        self.travels.push(|index| other.travels.of(lane)[index]);
        self.layers.push(|index| other.layers.of(lane)[index]);
        self.courses.push(|index| other.courses.of(lane)[index]);
        self.numbers.push(|index| other.numbers.of(lane)[index]);
        self.triggers.push(|index| other.triggers.of(lane)[index]);
        self.morph_weights.push(|index| other.morph_weights.of(lane)[index]);
        if let (Some(swings), Some(other)) = (&mut self.swings, &other.swings) {
            swings.push_copy(other, lane);
        }
        self.ik_memory.push(|index| other.ik_memory.of(lane)[index]);
        self.fit_blocks(parts);
        for solver in &parts.solvers {
            let from = other.first_effector(parts, solver, lane);
            let to = self.first_effector(parts, solver, self.roots.len() - 1);
            (0..solver.effectors.len())
                .for_each(|tip| self.copy_effector(to + tip, other, from + tip));
        }
    }

    /// Gives the effector `to` all that the effector `from` of `other` has.
    pub(super) fn copy_effector(&mut self, to: usize, other: &Self, from: usize) {
        self.goals[to] = other.goals[from];
        self.reports[to] = other.reports[from];
        self.stances[to] = other.stances[from];
        self.planes[to] = other.planes[from];
        self.foot_weights[to] = other.foot_weights[from];
    }

    /// The last lane moves to `lane`.
    pub(super) fn swap_remove(&mut self, parts: &Parts, lane: usize) {
        let last = self.roots.len() - 1;
        self.members.swap_remove(lane);
        self.roots.swap_remove(lane);
        self.travels.swap_remove(lane);
        self.layers.swap_remove(lane);
        self.courses.swap_remove(lane);
        self.numbers.swap_remove(lane);
        self.triggers.swap_remove(lane);
        self.morph_weights.swap_remove(lane);
        self.swings.iter_mut().for_each(|swings| swings.swap_remove(lane));
        self.ik_memory.swap_remove(lane);
        for solver in &parts.solvers {
            let [from, to] = [last, lane].map(|lane| self.first_effector(parts, solver, lane));
            for tip in 0..solver.effectors.len() {
                move_out(&mut self.goals, from + tip, to + tip);
                move_out(&mut self.reports, from + tip, to + tip);
                move_out(&mut self.stances, from + tip, to + tip);
                move_out(&mut self.planes, from + tip, to + tip);
                move_out(&mut self.foot_weights, from + tip, to + tip);
            }
        }
        self.fit_blocks(parts);
    }

    /// Where the first tip of `solver` is for `lane`, in the columns of effectors.
    #[inline]
    pub(super) fn first_effector(&self, parts: &Parts, solver: &NamedSolver, lane: usize) -> usize {
        let within = lane & (self.width - 1);
        let block = (lane - within) * parts.effector_count();
        block + self.width * solver.effectors.start + within * solver.effectors.len()
    }

    pub(super) fn whole(&mut self) -> StateRange<'_> {
        StateRange {
            width: self.width,
            members: &mut self.members,
            roots: &mut self.roots,
            travels: self.travels.whole(),
            layers: self.layers.whole(),
            courses: self.courses.whole(),
            numbers: self.numbers.whole(),
            triggers: self.triggers.whole(),
            morph_weights: self.morph_weights.whole(),
            swings: self.swings.as_mut().map(Swings::whole),
            ik_memory: self.ik_memory.whole(),
            logs: &mut self.logs,
            goals: &mut self.goals,
            reports: &mut self.reports,
            stances: &mut self.stances,
            planes: &mut self.planes,
            foot_weights: &mut self.foot_weights,
            driven_goals: &mut self.driven_goals,
        }
    }

    /// Keeps whole blocks. Lanes that nobody has hold defaults.
    fn fit_blocks(&mut self, parts: &Parts) {
        let blocks = self.roots.len().div_ceil(self.width);
        let room = if parts.has_events() { USUAL_EVENTS * self.width } else { 0 };
        self.logs.resize_with(blocks, || EventLog { events: Vec::with_capacity(room), skipped: 0 });
        let count = blocks * self.width * parts.effector_count();
        self.goals.resize(count, Goal::default());
        self.reports.resize(count, Report::default());
        self.stances.resize(count, Stance::default());
        self.planes.resize(count, None);
        self.foot_weights.resize(count, None);
        self.driven_goals.resize(count, Goal::default());
    }
}

/// Leaves the default at `from`, also if that is `to`.
fn move_out<T: Copy + Default>(items: &mut [T], from: usize, to: usize) {
    items[to] = items[from];
    items[from] = T::default();
}

impl StateRange<'_> {
    /// Cuts off the next `lanes`: whole blocks, or all that are left.
    #[inline]
    pub(super) fn take_next(&mut self, parts: &Parts, lanes: usize) -> Self {
        let blocks = (lanes + self.width - 1) >> self.width.trailing_zeros();
        let effectors = blocks * self.width * parts.effector_count();
        Self {
            width: self.width,
            members: take_mut(&mut self.members, lanes),
            roots: take_mut(&mut self.roots, lanes),
            travels: self.travels.take_next(lanes),
            layers: self.layers.take_next(lanes),
            courses: self.courses.take_next(lanes),
            numbers: self.numbers.take_next(lanes),
            triggers: self.triggers.take_next(lanes),
            morph_weights: self.morph_weights.take_next(lanes),
            swings: self.swings.as_mut().map(|swings| swings.take_next(blocks, lanes)),
            ik_memory: self.ik_memory.take_next(lanes),
            logs: take_mut(&mut self.logs, blocks),
            goals: take_mut(&mut self.goals, effectors),
            reports: take_mut(&mut self.reports, effectors),
            stances: take_mut(&mut self.stances, effectors),
            planes: take_mut(&mut self.planes, effectors),
            foot_weights: take_mut(&mut self.foot_weights, effectors),
            driven_goals: take_mut(&mut self.driven_goals, effectors),
        }
    }
}
