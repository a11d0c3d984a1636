//! Models that are characters. The core's `Crowd` runs their states and their own IK, and the scene
//! takes that pose as it would a clip's.

mod cues;
mod group;
mod plan;
mod shown;
mod travel;

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::sync::Arc;

use jointwise::crowd::EventId;
use jointwise::glam::Affine3A;
use jointwise::{Poses, Transform};
use rayon::prelude::*;

pub use group::{Entry, Happening};
pub use plan::{Kind, Plan, clips_of_states, root_motion_of};
pub use shown::Shown;

use super::clips::Clips;
use crate::file::SceneFile;
use crate::file::model::ModelTable;
use crate::graph::{Node, Nodes, SceneGraph};
use crate::limits;
use crate::problem::{Locate, Result};
use cues::{Cues, Script};
use group::{GROUP, Group};

/// About what a node takes in the crowd that runs, the one that is shown and the unplayed one.
const NODE_BYTES: u64 = 900;

/// A step that has to be posed and solved counts as this many.
const SOLVED_STEP: f64 = 30.0;

#[derive(Clone, Default)]
pub struct Characters {
    /// By crowd.
    casts: Vec<Option<Cast>>,
    triggers: Arc<[(f64, Nodes, String)]>,
    end: f64,
}

/// The copies of one model.
#[derive(Clone)]
struct Cast {
    plan: Arc<Plan>,
    groups: Vec<Group>,
}

impl Characters {
    pub fn new(file: &SceneFile, scene: &SceneGraph, clips: &Clips) -> Result<Self> {
        let Script { mut cues, triggers } = Script::read(file, scene)?;
        let running = scene.crowds().iter().filter(|crowd| crowd.character.is_some());
        let nodes = running.map(|crowd| crowd.indices().len()).sum();
        limits::check_copies("nodes of characters", nodes, NODE_BYTES)?;
        let mut last_cues = vec![0.0f64; file.model.len()];
        cues.iter()
            .for_each(|(tops, it)| last_cues[tops.crowd] = last_cues[tops.crowd].max(it.end()));
        let (mut kinds, mut casts, mut end) = (HashMap::new(), Vec::new(), 0.0f64);
        for (crowd, (table, of)) in file.model.iter().zip(scene.crowds()).enumerate() {
            let (Some(loaded), Some(id)) = (&of.character, of.top) else {
                casts.push(None);
                continue;
            };
            let root_motion = table.root_motion.map(|wanted| wanted.value);
            let must_travel = root_motion == Some(true);
            let kind = match kinds.entry((Arc::as_ptr(loaded), must_travel)) {
                Slot::Occupied(known) => known.into_mut(),
                Slot::Vacant(slot) => {
                    slot.insert(Arc::new(Kind::new(loaded, must_travel).at(table.span)?))
                }
            };
            let (count, speed) = (of.poses().len(), speed_of(table)?);
            let mut cues_of = |copies| cues.remove(&Nodes { crowd, copies, id });
            let shared = cues_of(0..count).unwrap_or_default();
            let plan = Arc::new(Plan {
                kind: kind.clone(),
                speed,
                is_carried: root_motion != Some(false),
                strips: clips.strips(crowd).expect("a character has a stack").clone(),
                stops: Cues::stops([&shared].into_iter()),
                cues: shared,
            });
            let head_start = head_starts(table, count)?;
            let groups = (0..count).step_by(GROUP).map(|first| {
                let copies = first..count.min(first + GROUP);
                Group::new(&plan, copies, |copy| cues_of(copy..copy + 1), head_start)
            });
            let groups = groups.collect::<Result<_>>().at(table.span)?;
            let is_seen = speed > 0.0 && table.clip.is_none();
            end = end
                .max(last_cues[crowd] + if is_seen { kind.longest_state() / speed } else { 0.0 });
            casts.push(Some(Cast { plan, groups }));
        }
        Ok(Self { casts, triggers: triggers.into(), end })
    }

    /// When each has had time to play any of its states, after its last cue.
    pub fn end(&self) -> f64 {
        self.end
    }

    /// When each trigger is set, on whom, and its name.
    pub fn triggers(&self) -> &[(f64, Nodes, String)] {
        &self.triggers
    }

    pub fn plan(&self, crowd: usize) -> Option<&Plan> {
        Some(&self.cast(crowd)?.plan)
    }

    /// Refuses a run to `time` that would pass the limits.
    pub(super) fn check_length(&self, time: f64) -> Result<()> {
        let (mut steps, mut longest) = (0.0, 0.0f64);
        for Cast { plan, groups } in self.casts.iter().flatten() {
            let cost = plan.speed.max(if plan.kind.has_memory { SOLVED_STEP } else { 1.0 });
            steps += cost * groups.iter().map(|group| group.steps_to(time)).sum::<f64>();
            longest = longest.max(time * plan.speed.max(1.0));
        }
        limits::check_character_steps(steps, longest)
    }

    /// Gives every character's nodes their bases of `time`.
    pub(super) fn pose(&mut self, scene: &mut SceneGraph, time: f64) -> Result<()> {
        for (crowd, cast) in self.casts.iter_mut().enumerate() {
            let Some(Cast { groups, .. }) = cast else { continue };
            groups.par_iter_mut().try_for_each(|group| group.show(time))?;
            let poses = scene.overwritten(crowd);
            for group in groups {
                for (copy, _) in group.members() {
                    group.shown(copy).expect("it was shown").write(poses, copy)?;
                }
            }
        }
        if self.casts.iter().flatten().any(|cast| cast.groups[0].log.is_some()) {
            limits::check_event_count(self.groups().flat_map(|it| &it.log).map(Vec::len).sum())?;
        }
        Ok(())
    }

    /// Likewise for one copy, on the one instance of `poses`. Other models are left alone.
    pub(super) fn pose_one(
        &mut self,
        crowd: usize,
        copy: usize,
        time: f64,
        poses: &mut Poses,
    ) -> Result<()> {
        let Some(Some(cast)) = self.casts.get_mut(crowd) else { return Ok(()) };
        cast.groups[copy / GROUP].show(time)?;
        self.shown(crowd, copy).expect("it was shown").write(poses, 0)
    }

    /// Moves the models' own nodes, as keys and events have placed them, by their root motion.
    pub(super) fn carry(&self, scene: &mut SceneGraph) -> Result<()> {
        for crowd in (0..self.casts.len()).filter(|&crowd| self.cast(crowd).is_some()) {
            let (count, top) = (scene.crowds()[crowd].poses().len(), scene.crowds()[crowd].top);
            let tops = Nodes { crowd, copies: 0..count, id: top.expect("a `[[model]]` has one") };
            tops.iter().try_for_each(|node| self.carry_one(node, scene))?;
        }
        Ok(())
    }

    /// Likewise for `node`, if it is one of those.
    pub(super) fn carry_one(&self, node: Node, scene: &mut SceneGraph) -> Result<()> {
        let Some(root) = self.travel_of(node, scene) else { return Ok(()) };
        let basis = travel::travelled(scene.basis(node), root);
        scene.set_basis(node, basis).map_err(|_| scene.overflow(node))
    }

    /// The basis that root motion has carried to `basis`, if it carries `node`.
    pub(super) fn untravelled(
        &self,
        node: Node,
        basis: Transform,
        scene: &SceneGraph,
    ) -> Option<Transform> {
        Some(travel::untravelled(basis, self.travel_of(node, scene)?))
    }

    fn travel_of(&self, node: Node, scene: &SceneGraph) -> Option<Affine3A> {
        let is_top = scene.crowds()[node.crowd].top == Some(node.id);
        is_top.then(|| self.shown(node.crowd, node.copy)?.travel())?
    }

    /// A copy as it was last posed, if it is a character.
    pub fn shown(&self, crowd: usize, copy: usize) -> Option<Shown<'_>> {
        self.cast(crowd)?.groups[copy / GROUP].shown(copy)
    }

    /// To be called before the scene is played.
    pub(super) fn log_events(&mut self) {
        self.groups_mut().for_each(Group::log_events);
    }

    /// Likewise. Only a page needs the changes of state, of which a ring makes some in every step.
    pub fn log_states(&mut self) {
        self.groups_mut().for_each(Group::log_states);
    }

    /// Has the logs reach to `time`.
    pub(super) fn complete_logs(&mut self, time: f64) -> Result<()> {
        self.groups_mut().try_for_each(|group| group.complete_log(time))
    }

    /// What happened to the copies of a crowd. Those of one copy are in order.
    pub fn log(&self, crowd: usize) -> impl Iterator<Item = &Entry> {
        let groups = self.cast(crowd).into_iter().flat_map(|cast| &cast.groups);
        groups.flat_map(|group| group.log.iter().flatten())
    }

    /// Of an event in the [log](Self::log) of `crowd`.
    pub(super) fn event_name(&self, crowd: usize, event: EventId) -> &str {
        let name = self.plan(crowd).and_then(|plan| plan.kind.character.event_name(event));
        name.expect("its own character fired it")
    }

    fn groups(&self) -> impl Iterator<Item = &Group> {
        self.casts.iter().flatten().flat_map(|cast| &cast.groups)
    }

    fn groups_mut(&mut self) -> impl Iterator<Item = &mut Group> {
        self.casts.iter_mut().flatten().flat_map(|cast| &mut cast.groups)
    }

    fn cast(&self, crowd: usize) -> Option<&Cast> {
        self.casts.get(crowd)?.as_ref()
    }
}

/// The seconds at which the clocks of each of `count` copies start.
fn head_starts(table: &ModelTable, count: usize) -> Result<impl Fn(usize) -> f64 + Copy> {
    let [offset, stagger] = [table.offset, table.stagger].map(Option::unwrap_or_default);
    let head_start = move |copy: usize| *offset + copy as f64 * *stagger;
    limits::check_head_start(head_start(0)).at(offset.span)?;
    limits::check_head_start(head_start(count - 1)).at(stagger.span)?;
    Ok(head_start)
}

fn speed_of(table: &ModelTable) -> Result<f64> {
    match table.speed {
        // The clip hides the states, and may well play backwards.
        Some(speed) if table.clip.is_some() => Ok(speed.abs()),
        Some(speed) => speed.not_negative("speed").map_err(|problem| {
            problem.help(
                "a character's states only run forwards; a state's own `speed` may be negative",
            )
        }),
        None => Ok(1.0),
    }
}
