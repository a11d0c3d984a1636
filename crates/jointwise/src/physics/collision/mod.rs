//! Collision detection: broad phase, narrow phase and continuous collision. It finds where bodies
//! touch, or may within the coming step.

mod broad_phase;
mod collider;
mod contact_limit;
mod contact_pair;
mod continuous;
mod convex;
mod convex_pairs;
mod fat_bounds;
mod form;
mod gjk;
mod manifold_clipping;
mod manifold_list;
mod manifold_merging;
mod manifold_reduction;
mod narrow_phase;
mod penetration;
mod pieces;
mod queries;
mod rays;
mod seams;
mod sensors;
mod separating_axes;
mod shape_cast;
mod sweep;

use super::slots::Slots;
use super::state::{BodyRecord, PairCache, Proxy, State};
use super::threads;
use crate::Error;
use broad_phase::{BroadPhase, Neighbours, may_pair};
pub(super) use collider::Collider;
use contact_limit::{Budget, Excess, Limits};
use contact_pair::MOST_PIECES;
use fat_bounds::BodyTask;
pub(crate) use form::Compound;
use manifold_list::ManifoldList;
use narrow_phase::{Scene, Task, key};
pub(super) use queries::{Hit, QueryShape};
pub(super) use rays::Ray;
pub use rays::ShapeHit;

/// Points within this fraction of a pair's size are speculative contacts, even if they are not
/// closing.
const SPECULATIVE_MARGIN: f32 = 0.06;
/// Pairs in one thread's task.
const TASK: usize = 512;

/// What can be worked out again from a world's state, and working memory.
#[derive(Default)]
pub(super) struct Collision {
    /// As long as the proxies.
    colliders: Vec<Option<Collider>>,
    broad_phase: BroadPhase,
    tasks: Vec<Task>,
    body_tasks: Vec<BodyTask>,
    manifold_list: ManifoldList,
    /// The bodies whose pairs have to be found again in this step.
    moved: Vec<u32>,
    /// The proxies that this step has refitted, as they were before.
    old_proxies: Vec<(u32, Proxy)>,
    /// The bodies that may have tunnelled in this step, and those that have left their fat bounds.
    suspects: Vec<u32>,
    escaped: Vec<u32>,
    has_sensor: bool,
    sensed: Vec<[u32; 2]>,
}

impl Collision {
    /// Starts again from `state`.
    pub(super) fn reload(&mut self, state: &State) {
        self.colliders.clear();
        self.sensed.clear();
        self.colliders.resize_with(state.pair_cache.proxies.len(), || None);
        for (body, record) in state.bodies.iter().filter(|&(body, _)| state.is_enabled(body)) {
            if let Ok(Some(mut collider)) = Collider::new(record, record.kind) {
                collider.place(&state.motions[body]);
                self.colliders[body] = Some(collider);
            }
        }
        let shaped = (0..self.colliders.len()).filter(|&body| self.colliders[body].is_some());
        self.broad_phase.reload(shaped.map(|body| (body, state.pair_cache.proxies[body].bounds)));
    }

    /// Gives the body a collider, in place of any that it had, unless it is disabled.
    pub(super) fn insert(&mut self, state: &mut State, body: usize, collider: Option<Collider>) {
        if collider.is_some() && state.is_enabled(body) {
            let len = self.colliders.len().max(body + 1);
            self.colliders.resize_with(len, || None);
            state.pair_cache.proxies.resize(len, Proxy::default());
            self.colliders[body] = collider;
            self.broad_phase.note_insertion();
            self.teleport(state, body);
        }
    }

    pub(super) fn teleport(&mut self, state: &mut State, body: usize) {
        if let Some(Some(collider)) = self.colliders.get_mut(body) {
            collider.place(&state.motions[body]);
            state.pair_cache.proxies[body].bounds = collider.bounds;
            state.pair_cache.disturb(body as u32);
            self.broad_phase.tree.insert(collider.bounds.aabb(), body as u32);
        }
    }

    pub(super) fn remove(&mut self, state: &mut State, body: usize) {
        if self.colliders.get_mut(body).and_then(Option::take).is_some() {
            wake_around(state, |_, other| other == body);
            state.pair_cache.proxies[body] = Proxy::default();
            state.pair_cache.pairs.retain(|pair| !pair.bodies.contains(&(body as u32)));
            state.manifolds.retain(|manifold| !manifold.bodies.contains(&(body as u32)));
            self.broad_phase.tree.remove(body as u32);
        }
    }

    /// Makes the manifolds for the coming step, or leaves `state` as it was.
    pub(super) fn find_manifolds(&mut self, state: &mut State) -> Result<(), Error> {
        if self.colliders.is_empty() {
            return Ok(());
        }
        let sag = state.gravity.length() * (state.timestep * state.timestep) as f32;
        let limits = Limits::new(self.broad_phase.tree.leaf_count() as usize);
        let changed = self.predict(state, sag);
        let tested =
            self.find_pairs(state, limits).and_then(|()| self.test_pairs(state, sag, limits));
        if let Err(excess) = tested {
            return Err(self.refuse(state, excess));
        }

        let was_changed = |state: &State, body: usize| state.pair_cache.proxies[body].changed;
        if changed {
            wake_around(state, was_changed);
        }
        let tasks = &self.tasks[..state.pair_cache.pairs.len().div_ceil(TASK)];
        self.manifold_list.apply(&mut state.manifolds, tasks, |task| &task.edits);
        if changed {
            wake_around(state, was_changed);
        }
        self.sensed.clear();
        for task in tasks {
            self.sensed.extend_from_slice(&task.sensor_pairs);
            self.suspects.extend_from_slice(&task.pressed);
        }
        for &body in &self.moved {
            let proxy = &mut state.pair_cache.proxies[body as usize];
            (proxy.moved, proxy.changed) = (false, false);
        }
        Ok(())
    }

    /// The pairs of a sensor and a body that overlapped in the last step: sorted, and each with the
    /// lower index first. Only a step sets them.
    pub(super) fn sensed(&self) -> &[[u32; 2]] {
        &self.sensed
    }

    fn find_pairs(&mut self, state: &mut State, limits: Limits) -> Result<(), Excess> {
        if self.moved.is_empty() {
            return Ok(());
        }
        let PairCache { proxies, pairs, .. } = &mut state.pair_cache;
        let allowed = |a, b| may_pair(&self.colliders, &state.bodies, a, b);
        self.broad_phase.update(pairs, proxies, &self.moved, limits, allowed)
    }

    /// Leaves each task's edits to the manifolds. Past a limit, it puts the pairs back as they were.
    fn test_pairs(&mut self, state: &mut State, sag: f32, limits: Limits) -> Result<(), Excess> {
        let pairs = &mut state.pair_cache.pairs;
        let count = pairs.len().div_ceil(TASK);
        self.tasks.resize_with(self.tasks.len().max(count), Task::default);
        let (tree, colliders) = (&self.broad_phase.tree, &self.colliders[..]);
        let scene = Scene {
            neighbours: Neighbours { tree, colliders, bodies: &state.bodies },
            motions: &state.motions,
            manifolds: &state.manifolds,
            sag,
            seconds: state.timestep as f32,
            horizon: 1.0 + 1.0 / state.substeps as f32,
            has_growth: !state.growing.is_empty(),
            budget: Budget::new(limits),
        };
        threads::for_each_chunk_with(pairs, TASK, &mut self.tasks, |pairs, task| {
            task.run(pairs, &scene)
        });
        let excess = match self.tasks[..count].iter().find_map(|task| task.refused) {
            _ if scene.budget.is_spent() => {
                Excess { what: "contacts", limit: limits.contacts, bodies: None }
            }
            None => return Ok(()),
            bodies => Excess {
                what: "triangles and parts in contact with one body",
                limit: MOST_PIECES,
                bodies,
            },
        };
        for (pairs, task) in pairs.chunks_mut(TASK).zip(&self.tasks) {
            pairs[..task.old_pairs.len()].copy_from_slice(&task.old_pairs);
        }
        if !self.moved.is_empty() {
            self.broad_phase.undo(pairs);
        }
        Err(excess)
    }

    /// Puts back the fat bounds, and frees the memory that the attempt took.
    fn refuse(&mut self, state: &mut State, excess: Excess) -> Error {
        let error = self.explain(state, excess);
        for &(body, proxy) in &self.old_proxies {
            state.pair_cache.proxies[body as usize] = proxy;
            self.broad_phase.tree.insert(proxy.bounds.aabb(), body);
        }
        self.broad_phase.release();
        self.tasks = Vec::new();
        error
    }

    /// Follows the bodies to where the step has left them.
    pub(super) fn follow(&mut self, state: &mut State) {
        self.place_all(state);
        self.stop_tunnelling(state);
        if self.has_sensor {
            self.sense(state);
        }
    }

    fn neighbours<'a>(&'a self, bodies: &'a Slots<BodyRecord>) -> Neighbours<'a> {
        Neighbours { tree: &self.broad_phase.tree, colliders: &self.colliders, bodies }
    }
}

/// Wakes both bodies of each manifold that has a `chosen` one.
fn wake_around(state: &mut State, chosen: impl Fn(&State, usize) -> bool) {
    for index in 0..state.manifolds.len() {
        let bodies = key(&state.manifolds[index]).map(|body| body as usize);
        if bodies.into_iter().any(|body| chosen(state, body)) {
            bodies.into_iter().for_each(|body| state.wake(body));
        }
    }
}
