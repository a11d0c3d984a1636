//! The end of a try at a step: which islands must take it again, and the storing of the others.

use super::grouping::Grouping;
use super::islands::{Island, Islands};
use super::joints::JointOutcome;
use super::refinement::Refinement;
use super::strain::Strain;
use crate::physics::joint_record::JointRecord;
use crate::physics::state::{Activity, Manifold, SleepState, State};
use crate::physics::threads;

/// A stack or a machine steps down a rung only after this many steps in which it could have, as each
/// change of stiffness shakes it.
const STEADY_STEPS: u8 = 30;
/// The most loaded joint breaks first, and may spare the others. After this many tries at one step,
/// all that are overloaded break together.
const SINGLE_BREAKS: usize = 8;
/// Constraints that contradict each other can squeeze a body out at any speed. If the last try still
/// tears a joint by this many times what is allowed, in a surge of energy, the island holds still.
const JAMMED_TEAR: f32 = 100.0;
/// Manifolds in one thread's task.
const TASK: usize = 1024;

/// Ends the step of each island that it has served, and readies the others for the next try.
/// `tries` have gone before this one.
pub(super) fn conclude(
    islands: &mut Islands,
    grouping: &Grouping,
    state: &mut State,
    tries: usize,
) {
    for (body, solver_body) in grouping.groups().iter().flat_map(|group| group.members()) {
        let island = islands.of(body);
        island.strain = island.strain.max(solver_body.strain);
        island.strain.is_jarred |= solver_body.blows > 1;
        if solver_body.is_held || !solver_body.is_finite() {
            island.balance.add(solver_body);
        }
    }
    for group in grouping.groups().iter().filter(|group| group.refinement.is_direct()) {
        let island = islands.of(group.regions[0].bodies[1]);
        (island.refinement, island.least) = (group.refinement, group.least);
    }
    for island in islands.islands.iter_mut().filter(|island| island.is_unsolved) {
        if island.balance.is_blown() {
            island.strain = Strain::BLOWN;
        }
        let is_torn = island.strain.tear > JAMMED_TEAR && island.balance.has_surged();
        island.is_jammed = (is_torn || island.balance.is_blown()) && !island.is_overstrained();
    }
    if !state.breakable.is_empty() {
        break_joints(islands, grouping, state, tries);
    }
    for island in &mut islands.islands {
        island.is_unsolved &= island.is_overstrained() || island.overload > 1.0;
    }
    store_joints(islands, grouping, state);
    let mut manifolds = std::mem::take(&mut state.manifolds);
    threads::beside(
        manifolds.len() > TASK,
        || store_manifolds(islands, grouping, &mut manifolds),
        || store_bodies(islands, grouping, state),
    );
    state.manifolds = manifolds;
    for island in islands.islands.iter_mut().filter(|island| island.is_unsolved) {
        island.refinement =
            island.ladder.retry(island.refinement, island.strain).unwrap_or(island.refinement);
        (island.strain, island.balance, island.overload) = Default::default();
    }
}

fn joint_outcomes(grouping: &Grouping) -> impl Iterator<Item = (usize, &JointOutcome)> {
    let regions = grouping.groups().iter().flat_map(|group| group.regions());
    regions.flat_map(|region| {
        region.joints.iter().map(|edge| edge.source as usize).zip(&region.joint_outcomes)
    })
}

/// The loads of an overstrained island are not to be trusted, so nothing breaks there yet.
fn break_joints(islands: &mut Islands, grouping: &Grouping, state: &mut State, tries: usize) {
    let overload = |record: &JointRecord, outcome: &JointOutcome| {
        let share = |part: usize| outcome.held[part].length() / record.breaks_at[part];
        if record.may_break() { share(0).max(share(1)) } else { 0.0 }
    };
    for (source, outcome) in joint_outcomes(grouping) {
        let record = &state.joints[source];
        let index = islands.index_of(record.bodies);
        let island = &mut islands.islands[index];
        if !island.is_overstrained() && !island.balance.is_blown() {
            island.overload = island.overload.max(overload(record, outcome));
        }
    }
    for (source, outcome) in joint_outcomes(grouping) {
        let record = &mut state.joints[source];
        let (own, worst) =
            (overload(record, outcome), islands.islands[islands.index_of(record.bodies)].overload);
        record.broken |= worst > 1.0 && own > 1.0 && (own == worst || tries >= SINGLE_BREAKS);
    }
}

fn store_joints(islands: &Islands, grouping: &Grouping, state: &mut State) {
    for (source, outcome) in joint_outcomes(grouping) {
        let record = &mut state.joints[source];
        match &islands.islands[islands.index_of(record.bodies)] {
            Island { is_unsolved: true, .. } => {}
            Island { is_jammed: true, .. } => record.warm_start.scale_forces(0.0),
            _ => (record.warm_start, record.held) = (outcome.warm_start, outcome.held),
        }
    }
}

fn store_manifolds(islands: &Islands, grouping: &Grouping, manifolds: &mut [Manifold]) {
    threads::for_each_chunk(manifolds, TASK, |first, manifolds| {
        for (manifold, place) in manifolds.iter_mut().zip(&grouping.manifolds[first..]) {
            let Some(group) = grouping.groups().get(place.group as usize) else { continue };
            let outcomes = &group.regions[place.region as usize].contact_outcomes;
            match &islands.islands[islands.index_of(manifold.bodies)] {
                Island { is_unsolved: true, .. } => {}
                Island { is_jammed: true, .. } => manifold.scale_forces(0.0),
                _ => outcomes[place.index as usize].store(manifold),
            }
        }
    });
}

/// Ends the step of each body that a constraint acted on. The others are left to fly.
fn store_bodies(islands: &Islands, grouping: &Grouping, state: &mut State) {
    let fall = state.gravity.length() * (state.timestep / state.substeps as f64) as f32;
    // Members come island by island, so this is seldom worked out.
    let mut known = (usize::MAX, Default::default(), None);
    for (body, solver_body) in grouping.groups().iter().flat_map(|group| group.members()) {
        let (index, body) = (islands.index_of([body; 2]), body as usize);
        let island = &islands.islands[index];
        if island.is_unsolved {
            continue;
        }
        if known.0 != index {
            let projection = island.balance.projection(island.ties.is_anchored, fall);
            known =
                (index, island.next_refinement(), projection.filter(|_| !island.ties.is_driven));
        }
        island.pass_on(known.1, &mut state.sleep_states[body]);
        if island.is_jammed {
            state.activity[body] = Activity::Constrained;
            state.motions[body].stop();
        } else if solver_body.is_held {
            let motion = &mut state.motions[body];
            state.activity[body] = Activity::Constrained;
            solver_body.store(motion);
            if let Some(projection) = known.2 {
                motion.velocity = projection.center.lerp(motion.velocity, projection.share);
                motion.spin *= projection.share;
                motion.own_spin *= projection.share;
            }
        }
    }
}

impl Island {
    fn is_overstrained(&self) -> bool {
        self.ladder.retry(self.refinement, self.strain).is_some()
    }

    fn next_refinement(&self) -> Refinement {
        let next = self.ladder.next(self.refinement, self.strain);
        if next.is_direct() { next.max(self.least) } else { next }
    }

    /// Sets the refinement that one of its bodies asks for in the next step.
    fn pass_on(&self, next: Refinement, sleep: &mut SleepState) {
        let is_steady = self.buckling > 0.0 || self.ladder.is_touchy();
        let now = self.refinement.min(Refinement::HIGHEST_KEPT);
        let waits = is_steady && next < now && self.slack_steps < STEADY_STEPS;
        sleep.refinement = if waits { now.0 } else { next.0 };
        sleep.slack_steps = if waits { self.slack_steps + 1 } else { 0 };
    }
}
