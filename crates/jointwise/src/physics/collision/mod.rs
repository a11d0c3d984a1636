//! Collision detection: broad phase, narrow phase and continuous collision. It finds where bodies
//! touch, or may within the coming step.

mod broad_phase;
mod collider;
mod contact_pair;
mod continuous;
mod convex;
mod fat_bounds;
mod manifold_clipping;
mod manifold_reduction;
mod narrow_phase;
mod queries;
mod rays;
mod separating_axes;

use super::state::{PairCache, Proxy, State};
use super::threads;
use crate::Error;
use broad_phase::BroadPhase;
pub(super) use collider::Collider;
use narrow_phase::{Scene, Task, key};
pub(super) use rays::Ray;
pub use rays::ShapeHit;

/// Points within this fraction of a pair's size are speculative contacts, even if they are not
/// closing.
const SPECULATIVE_MARGIN: f32 = 0.1;
/// Pairs in one thread's task.
const TASK: usize = 512;

/// What can be worked out again from a world's state, and working memory.
#[derive(Default)]
pub(super) struct Collision {
    /// As long as the proxies.
    colliders: Vec<Option<Collider>>,
    broad_phase: BroadPhase,
    tasks: Vec<Task>,
    moved: Vec<u32>,
    sensed: Vec<[u32; 2]>,
}

impl Collision {
    /// Starts again from `state`.
    pub(super) fn reload(&mut self, state: &State) {
        self.colliders.clear();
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

    /// Makes the manifolds for the coming step.
    pub(super) fn find_manifolds(&mut self, state: &mut State) -> Result<(), Error> {
        if self.colliders.is_empty() {
            return Ok(());
        }
        let sag = state.gravity.length() * (state.timestep * state.timestep) as f32;
        let changed = self.predict(state, sag);
        let was_changed = |state: &State, body: usize| state.pair_cache.proxies[body].changed;
        if changed {
            wake_around(state, was_changed);
        }
        self.find_pairs(state);
        self.test_pairs(state, sag);
        if changed {
            wake_around(state, was_changed);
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

    fn find_pairs(&mut self, state: &mut State) {
        let PairCache { proxies, pairs, .. } = &mut state.pair_cache;
        self.broad_phase.update(pairs, proxies, &self.moved, |[a, b]| {
            let colliders =
                self.colliders[a as usize].as_ref().zip(self.colliders[b as usize].as_ref());
            colliders.is_some_and(|(first, second)| first.may_touch(second))
                && !state.bodies[a as usize].ignored.contains(&b)
        });
    }

    fn test_pairs(&mut self, state: &mut State, sag: f32) {
        let pairs = &mut state.pair_cache.pairs;
        let count = pairs.len().div_ceil(TASK);
        self.tasks.resize_with(self.tasks.len().max(count), Task::default);
        let scene = Scene {
            colliders: &self.colliders,
            motions: &state.motions,
            manifolds: &state.manifolds,
            sag,
        };
        threads::for_each_chunk_with(pairs, TASK, &mut self.tasks, |pairs, task| {
            task.run(pairs, &scene)
        });
        state.manifolds.clear();
        self.tasks[..count]
            .iter()
            .for_each(|task| state.manifolds.extend_from_slice(&task.manifolds));
    }

    /// Follows the bodies to where the step has left them.
    pub(super) fn follow(&mut self, state: &mut State) {
        self.place_all(state);
        self.stop_tunnelling(state);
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
