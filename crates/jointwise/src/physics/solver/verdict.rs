//! The end of a try at a step: which islands must take it again, and the storing of the others.

use super::grouping::Grouping;
use super::islands::{Island, Islands};
use super::joints::JointOutcome;
use super::refinement::Refinement;
use crate::physics::joint_record::JointRecord;
use crate::physics::state::{Activity, SleepState, State};
use crate::physics::threads;

/// A stack or a machine steps down a rung only after this many steps in which it could have, as each
/// change of stiffness shakes it.
const STEADY_STEPS: u8 = 30;
/// The most loaded joint breaks first, and may spare the others. After this many tries at one step,
/// all that are overloaded break together.
const SINGLE_BREAKS: usize = 8;
/// Manifolds in one thread's task.
const TASK: usize = 2048;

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
        if solver_body.is_held {
            island.balance.add(solver_body);
        }
    }
    if !state.breakable.is_empty() {
        break_joints(islands, grouping, state, tries);
    }
    for island in &mut islands.islands {
        island.is_unsolved &= island.is_overstrained() || island.overload > 1.0;
    }
    store_constraints(islands, grouping, state);
    store_bodies(islands, grouping, state);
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
        if !island.is_overstrained() {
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

fn store_constraints(islands: &Islands, grouping: &Grouping, state: &mut State) {
    let stands = |bodies: [u32; 2]| !islands.islands[islands.index_of(bodies)].is_unsolved;
    for (source, outcome) in joint_outcomes(grouping) {
        let record = &mut state.joints[source];
        if stands(record.bodies) {
            (record.warm_start, record.held) = (outcome.warm_start, outcome.held);
        }
    }
    threads::for_each_chunk(&mut state.manifolds, TASK, |first, manifolds| {
        for (manifold, place) in manifolds.iter_mut().zip(&grouping.manifolds[first..]) {
            if let Some(group) = grouping.groups().get(place.group as usize)
                && stands(manifold.bodies)
            {
                let region = &group.regions[place.region as usize];
                region.contact_outcomes[place.index as usize].store(manifold);
            }
        }
    });
}

/// Ends the step of each body that a constraint acted on. The others are left to fly.
fn store_bodies(islands: &mut Islands, grouping: &Grouping, state: &mut State) {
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
        if solver_body.is_held {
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
        self.ladder.next(self.refinement, self.strain)
    }

    /// Sets the refinement that one of its bodies asks for in the next step.
    fn pass_on(&self, next: Refinement, sleep: &mut SleepState) {
        let is_steady = self.ties.layer.is_some() || self.ladder.is_machine();
        let now = self.refinement.min(Refinement::DIRECT);
        let waits = is_steady && next < now && sleep.slack_steps < STEADY_STEPS;
        sleep.refinement = if waits { now.0 } else { next.0 };
        sleep.slack_steps = if waits { sleep.slack_steps + 1 } else { 0 };
    }
}
