//! Finds where bodies touch, or may within the coming step.

mod axis;
mod broad;
mod collider;
mod convex;
mod narrow;
mod patch;
mod rays;
mod surfaces;
mod tunnels;

use glam::Vec3A;
use parry3d::query::Ray;

use super::motion::{Activity, Motion};
use super::world::State;
use super::{BodyId, BodyKind, threads};
use broad::{Broad, Pair};
pub(super) use collider::Collider;
use collider::{Bounds, Outlook};
use narrow::{Scene, Task, key};
pub(super) use surfaces::Surfaces;

/// Points within this share of a pair's size are handed to the solver even if they are not closing.
const SKIN: f32 = 0.1;
/// A loose box has room for this many steps of travel, and for this share of the body's radius.
const LOOSE_STEPS: f32 = 4.0;
const LOOSE_SHARE: f32 = 0.15;
/// Pairs in one thread's task.
const TASK: usize = 512;

/// What collision carries from step to step, besides the manifolds.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Nearness {
    /// For each body, up to the last that has had a shape.
    proxies: Vec<Proxy>,
    pairs: Vec<Pair>,
    /// The pairs that touched in the last step, in order.
    pub touching: Vec<[BodyId; 2]>,
}

#[derive(Debug, Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Proxy {
    /// Loose, so that it seldom changes.
    bounds: Bounds,
    /// How far any of the body has moved since the last step's collision.
    travel: f32,
    /// Whether its pairs have to be found again.
    moved: bool,
    /// Whether the caller has changed it, which wakes all that it touched or now touches.
    changed: bool,
}

impl Nearness {
    /// Has the next step look afresh at what the body touches.
    pub(super) fn disturb(&mut self, body: u32) {
        if let Some(proxy) = self.proxies.get_mut(body as usize) {
            *proxy = Proxy { travel: f32::MAX, moved: true, changed: true, ..*proxy };
        }
    }

    /// Whether it fits the bodies, of which `shaped` says which have shapes.
    #[cfg(feature = "serde")]
    pub(super) fn is_sound(&self, span: usize, shaped: impl Fn(u32) -> bool) -> bool {
        let ordered = |[a, b]: [u32; 2]| a < b && shaped(a) && shaped(b);
        self.proxies.len() <= span
            && (self.proxies.len() as u32..span as u32).all(|body| !shaped(body))
            && self.proxies.iter().all(|Proxy { bounds, .. }| bounds.girth().is_finite())
            && self.pairs.iter().all(|pair| ordered(pair.bodies))
            && self.pairs.is_sorted_by(|a, b| a.bodies < b.bodies)
    }
}

/// What can be worked out again from a world's state, and working memory.
#[derive(Default)]
pub(super) struct Collision {
    /// As long as the proxies.
    colliders: Vec<Option<Collider>>,
    broad: Broad,
    tasks: Vec<Task>,
    moved: Vec<u32>,
}

impl Collision {
    /// Starts again from `state`.
    pub(super) fn reload(&mut self, state: &State) {
        self.colliders.clear();
        self.colliders.resize_with(state.nearness.proxies.len(), || None);
        for (body, record) in state.bodies.iter() {
            if let Ok(Some(mut collider)) = Collider::new(record, record.kind) {
                collider.place(&state.motions[body]);
                self.colliders[body] = Some(collider);
            }
        }
        let shaped = (0..self.colliders.len()).filter(|&body| self.colliders[body].is_some());
        self.broad.reload(shaped.map(|body| (body, state.nearness.proxies[body].bounds)));
    }

    /// Gives the body a collider, in place of any that it had.
    pub(super) fn insert(&mut self, state: &mut State, body: usize, collider: Option<Collider>) {
        if collider.is_some() {
            let len = self.colliders.len().max(body + 1);
            self.colliders.resize_with(len, || None);
            state.nearness.proxies.resize(len, Proxy::default());
            self.colliders[body] = collider;
            self.broad.note_insertion();
            self.teleport(state, body);
        }
    }

    pub(super) fn teleport(&mut self, state: &mut State, body: usize) {
        if let Some(Some(collider)) = self.colliders.get_mut(body) {
            collider.place(&state.motions[body]);
            state.nearness.proxies[body].bounds = collider.bounds;
            state.nearness.disturb(body as u32);
            self.broad.tree.insert(collider.bounds.aabb(), body as u32);
        }
    }

    pub(super) fn remove(&mut self, state: &mut State, body: usize) {
        if self.colliders.get_mut(body).and_then(Option::take).is_some() {
            wake_around(state, |_, other| other == body);
            state.nearness.proxies[body] = Proxy::default();
            state.nearness.pairs.retain(|pair| !pair.bodies.contains(&(body as u32)));
            state.manifolds.retain(|manifold| !manifold.bodies.contains(&(body as u32)));
            self.broad.tree.remove(body as u32);
        }
    }

    /// Makes the manifolds for the coming step.
    pub(super) fn find_manifolds(&mut self, state: &mut State) {
        if self.colliders.is_empty() {
            return;
        }
        let sag = state.gravity.length() * (state.timestep * state.timestep) as f32;
        let changed = self.look_ahead(state, sag);
        let was_changed = |state: &State, body: usize| state.nearness.proxies[body].changed;
        if changed {
            wake_around(state, was_changed);
        }
        self.find_pairs(state);
        self.test_pairs(state, sag);
        if changed {
            wake_around(state, was_changed);
        }
        for &body in &self.moved {
            let proxy = &mut state.nearness.proxies[body as usize];
            (proxy.moved, proxy.changed) = (false, false);
        }
    }

    /// Sets each outlook, and lists the bodies whose loose boxes no longer fit. Gives whether the
    /// caller has changed any.
    fn look_ahead(&mut self, state: &mut State, sag: f32) -> bool {
        let (seconds, mut changed) = (state.timestep as f32, false);
        self.moved.clear();
        for (body, (collider, proxy)) in
            self.colliders.iter_mut().zip(&mut state.nearness.proxies).enumerate()
        {
            let Some(collider) = collider else { continue };
            let (motion, activity) = (&state.motions[body], state.activity[body]);
            let travel = std::mem::take(&mut proxy.travel);
            let active = travel > 0.0 || matches!(activity, Activity::Free | Activity::Held);
            collider.outlook = Outlook { travel, active, ..Outlook::default() };
            if active {
                let load = if state.loaded.is_empty() { None } else { state.bodies[body].load };
                let pushed = load.map_or(0.0, |load| {
                    load.force.length() * motion.inverse_mass * seconds * seconds
                });
                let turn = motion.angular_velocity().length() * seconds;
                let outlook = &mut collider.outlook;
                outlook.shift = Vec3A::from(motion.velocity) * seconds;
                outlook.sweep = turn.min(1.0) * collider.lever + pushed;
                outlook.jolt =
                    if activity == Activity::Held { outlook.shift.length() } else { 0.0 };
                if loosen(proxy, collider, motion, sag + pushed) {
                    self.broad.tree.insert(proxy.bounds.aabb(), body as u32);
                }
            }
            changed |= proxy.changed;
            self.moved.extend(proxy.moved.then_some(body as u32));
        }
        changed
    }

    fn find_pairs(&mut self, state: &mut State) {
        let Nearness { proxies, pairs, .. } = &mut state.nearness;
        self.broad.update(pairs, proxies, &self.moved, |[a, b]| {
            let colliders =
                self.colliders[a as usize].as_ref().zip(self.colliders[b as usize].as_ref());
            colliders.is_some_and(|(first, second)| first.may_touch(second))
                && !state.bodies[a as usize].ignored.contains(&b)
        });
    }

    fn test_pairs(&mut self, state: &mut State, sag: f32) {
        let pairs = &mut state.nearness.pairs;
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
        self.moved.clear();
        for (body, (collider, proxy)) in
            self.colliders.iter_mut().zip(&mut state.nearness.proxies).enumerate()
        {
            let (Some(collider), Activity::Free | Activity::Held) =
                (collider, state.activity[body])
            else {
                continue;
            };
            let motion = &state.motions[body];
            let shift = motion.center.distance(motion.previous_center);
            // Twice the chord between the quaternions is at least the chord of any point's arc.
            proxy.travel += shift
                + 2.0
                    * (motion.rotation - motion.previous_rotation).length()
                    * collider.outer_radius;
            let before = collider.center;
            collider.place(motion);
            let escaped = keep_within(proxy, collider, body, &mut self.broad);
            let strayed = collider.center.distance(before + collider.outlook.shift)
                > tunnels::SAFE_SHARE * collider.inner_radius;
            if collider.kind == BodyKind::Dynamic
                && (escaped || strayed || shift > collider.inner_radius)
            {
                self.moved.push(body as u32);
            }
        }
        self.stop_tunnelling(state);
    }

    /// The nearest body in `groups` along the unit `direction`, with the distance and normal.
    pub(super) fn cast(
        &self,
        origin: Vec3A,
        direction: Vec3A,
        most: f32,
        groups: u32,
    ) -> Option<(usize, f32, Vec3A)> {
        let ray = Ray::new(origin.into(), direction.into());
        let best = std::cell::Cell::new(None::<(usize, f32, Vec3A)>);
        let limit = || best.get().map_or(most, |best| best.1);
        // Ties go to the lower index, so that the answer does not depend on the tree.
        for body in self.broad.tree.leaves(|node| node.cast_ray(&ray, limit() * 1.001) < f32::MAX) {
            let Some(collider) = &self.colliders[body as usize] else { continue };
            if collider.material.member & groups != 0
                && let Some((distance, normal)) = collider.cast(origin, direction, limit())
                && best.get().is_none_or(|best| (distance, body as usize) < (best.1, best.0))
            {
                best.set(Some((body as usize, distance, normal)));
            }
        }
        best.get()
    }
}

/// Makes the loose box fit the body's outlook, and gives whether that changed it.
#[inline]
fn loosen(proxy: &mut Proxy, collider: &Collider, motion: &Motion, sag: f32) -> bool {
    let Outlook { shift, sweep, jolt, .. } = collider.outlook;
    let ball = collider.ball(motion);
    let (skin, room) = match collider.kind {
        BodyKind::Dynamic => (SKIN * collider.size + sag, LOOSE_SHARE * collider.outer_radius),
        BodyKind::Kinematic => (0.0, LOOSE_SHARE * collider.inner_radius),
        BodyKind::Fixed => return false,
    };
    let ahead = |steps: f32| {
        collider
            .bounds
            .grown(sweep * steps)
            .within(ball)
            .grown(skin + jolt * 0.25)
            .swept(shift * steps)
    };
    let loose = ahead(LOOSE_STEPS).grown(room);
    let fits = proxy.bounds.contains(ahead(1.0)) && proxy.bounds.girth() < 1.5 * loose.girth();
    if !fits {
        (proxy.bounds, proxy.moved) = (loose, true);
    }
    !fits
}

/// Rays rely on each body being inside its loose box. Gives whether it had left it.
#[inline]
fn keep_within(proxy: &mut Proxy, collider: &Collider, body: usize, broad: &mut Broad) -> bool {
    let escaped = !proxy.bounds.contains(collider.bounds);
    if escaped {
        (proxy.bounds, proxy.moved) = (collider.bounds, true);
        broad.tree.insert(proxy.bounds.aabb(), body as u32);
    }
    escaped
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
