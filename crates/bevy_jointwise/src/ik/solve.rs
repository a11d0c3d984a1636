//! The IK system. Chains are sorted into batches anew in each frame, so no edit of the hierarchy
//! can leave one out of date.

use bevy_ecs::prelude::*;
use bevy_time::Time;

use super::JointLimit;
use super::batch::{Batch, Goals};
use super::chain::{Chain, Task};
use crate::hierarchy::Hierarchy;
use crate::refusal::accepted;
use crate::{Batches, Reason, Refusal};

/// Kept from frame to frame for its solvers and its memory.
#[derive(Default)]
pub(crate) struct Work {
    tasks: Vec<Task>,
    chain: Chain,
    /// In their turns.
    batches: Vec<Batch>,
}

pub(crate) fn solve_goals(
    time: Res<Time>,
    mut goals: Goals,
    limits: Query<&JointLimit>,
    mut hierarchy: Hierarchy,
    mut counts: ResMut<Batches>,
    mut refusals: MessageWriter<Refusal>,
    mut work: Local<Work>,
) {
    let Work { tasks, chain, batches } = &mut *work;
    tasks.clear();
    for (tip, goal, mut report) in &mut goals {
        report.report = Default::default();
        tasks.extend(accepted(Task::new(tip, goal, &hierarchy), tip, &mut refusals));
    }
    sort(tasks, &hierarchy);
    batches.iter_mut().for_each(|batch| batch.entities.clear());
    for together in tasks.chunk_by(Task::is_solved_with) {
        let read = chain.read(together, &mut hierarchy, &limits);
        if let Err(reason) = read.and_then(|()| enlist(chain, batches, &hierarchy)) {
            refusals
                .write_batch(together.iter().map(|task| Refusal::new(task.tip, reason.clone())));
        }
    }
    batches.retain(|batch| !batch.entities.is_empty());
    counts.ik = batches.len();
    for batch in batches {
        batch.read(&hierarchy, &goals, &mut refusals);
        let solved = batch.solve(time.delta_secs()).map_err(Reason::from);
        let written = solved.and_then(|()| batch.write(&mut hierarchy, &mut goals));
        accepted(written, batch.entities[0], &mut refusals);
    }
}

/// Puts side by side the goals that are solved together: by name, so that they have the same order
/// in every character.
fn sort(tasks: &mut [Task], hierarchy: &Hierarchy) {
    let group = |task: &Task| {
        task.solver.has_many_tips().then_some((task.turn, task.root, task.solver.is_foot()))
    };
    let place = |task: &Task| group(task).map(|_| (hierarchy.given_name(task.tip), task.tip));
    tasks.sort_unstable_by(|a, b| group(a).cmp(&group(b)).then_with(|| place(a).cmp(&place(b))));
}

fn enlist(chain: &Chain, batches: &mut Vec<Batch>, hierarchy: &Hierarchy) -> Result<(), Reason> {
    let index = match batches.iter().position(|batch| batch.shape == chain.shape) {
        Some(index) => index,
        None => {
            let index = batches.partition_point(|batch| batch.shape.turn <= chain.shape.turn);
            batches.insert(index, Batch::new(chain, hierarchy)?);
            index
        }
    };
    batches[index].entities.extend(&chain.entities);
    Ok(())
}
