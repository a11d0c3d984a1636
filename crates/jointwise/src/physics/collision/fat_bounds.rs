//! Fat bounds (enlarged AABBs) for the broad phase: ahead of each body before a step, and round it
//! afterwards.

use glam::Vec3A;

use super::collider::{Collider, Prediction};
use super::{Collision, SPECULATIVE_MARGIN};
use crate::physics::state::{Activity, Bounds, Motion, Proxy, State};
use crate::physics::{BodyKind, threads};

/// Fat bounds have room for this many steps of travel, and for this share of the body's radius.
const FAT_STEPS: f32 = 4.0;
const FAT_SHARE: f32 = 0.15;
/// A body that ends within this share of its inner radius of where it was expected has not
/// tunnelled.
const SAFE_SHARE: f32 = 0.25;
/// One that turns by over this many radians in a step may swing its contact points out of the way.
const SAFE_TURN: f32 = 1.0;
/// Contacts allow for a jolt of up to this many radii. Continuous collision deals with more.
const MOST_JOLT: f32 = 3.0;
/// Bodies in one thread's task.
const TASK: usize = 512;

/// What one thread has found out about its share of the bodies.
#[derive(Default)]
pub(super) struct BodyTask {
    /// The index of its first body.
    first: usize,
    /// The bodies that need other fat bounds, with those.
    refitted: Vec<(u32, Bounds)>,
    /// Before a step, the bodies whose pairs have to be found again. After it, those that may have
    /// passed through something.
    listed: Vec<u32>,
    /// How far each body has moved in the step.
    travels: Vec<f32>,
    has_changed: bool,
    has_sensor: bool,
}

impl Collision {
    /// Runs `work` on each collider, with its body's index, and gives the tasks.
    #[inline]
    fn for_each_collider(
        &mut self,
        work: impl Fn(usize, &mut Collider, &mut BodyTask) + Sync,
    ) -> Vec<BodyTask> {
        let mut tasks = std::mem::take(&mut self.body_tasks);
        tasks.resize_with(self.colliders.len().div_ceil(TASK), BodyTask::default);
        for (index, task) in tasks.iter_mut().enumerate() {
            task.first = index * TASK;
        }
        threads::for_each_chunk_with(&mut self.colliders, TASK, &mut tasks, |colliders, task| {
            task.refitted.clear();
            task.listed.clear();
            task.travels.clear();
            task.travels.resize(colliders.len(), 0.0);
            (task.has_changed, task.has_sensor) = (false, false);
            for (index, collider) in colliders.iter_mut().enumerate() {
                if let Some(collider) = collider {
                    work(task.first + index, collider, task);
                }
            }
        });
        tasks
    }

    /// Sets each prediction, and lists the bodies whose fat bounds no longer fit. Gives whether the
    /// caller has changed any.
    pub(super) fn predict(&mut self, state: &mut State, sag: f32) -> bool {
        let tasks = self.for_each_collider(|body, collider, task| {
            let (proxy, motion) = (&state.pair_cache.proxies[body], &state.motions[body]);
            (collider.prediction, collider.stray) = (prediction(state, body, collider), 0.0);
            collider.is_jointed = state.is_jointed(body);
            let fat = refit(proxy, collider, motion, sag);
            if let Some(fat) = fat {
                task.refitted.push((body as u32, fat));
            }
            if proxy.moved || fat.is_some() {
                task.listed.push(body as u32);
                task.has_changed |= proxy.changed;
            }
            task.has_sensor |= collider.material.sensor;
        });
        self.moved.clear();
        self.old_proxies.clear();
        for task in &tasks {
            self.moved.extend_from_slice(&task.listed);
            for &(body, bounds) in &task.refitted {
                let proxy = &mut state.pair_cache.proxies[body as usize];
                self.old_proxies.push((body, *proxy));
                (proxy.bounds, proxy.moved) = (bounds, true);
                self.broad_phase.tree.insert(bounds.aabb(), body);
            }
        }
        self.has_sensor = tasks.iter().any(|task| task.has_sensor);
        self.body_tasks = tasks;
        self.body_tasks.iter().any(|task| task.has_changed)
    }

    /// Follows the bodies to where the step has left them, and adds to `suspects` those that may
    /// have passed through something.
    pub(super) fn place_all(&mut self, state: &mut State) {
        let tasks = self.for_each_collider(|body, collider, task| {
            let (motion, activity) = (&state.motions[body], state.activity[body]);
            if !matches!(activity, Activity::Free | Activity::Constrained) {
                return;
            }
            let shift = Vec3A::from(motion.center - motion.previous_center);
            // Twice the chord between the quaternions is at least the chord of any point's arc.
            let turn = 2.0 * (motion.rotation - motion.previous_rotation).length();
            task.travels[body - task.first] = shift.length() + turn * collider.outer_radius;
            collider.place(motion);
            if let Some(bounds) = escape(&state.pair_cache.proxies[body], collider, motion) {
                task.refitted.push((body as u32, bounds));
            }
            // The narrow phase has swept the path of a body that nothing turned aside.
            if activity == Activity::Free && collider.prediction.turn.length() < SAFE_TURN {
                return;
            }
            collider.stray = shift.distance(collider.prediction.shift + collider.prediction.bend);
            let is_suspect = collider.stray > SAFE_SHARE * collider.inner_radius
                || shift.length() > collider.inner_radius;
            if is_suspect && collider.kind == BodyKind::Dynamic && !collider.material.sensor {
                task.listed.push(body as u32);
            }
        });
        self.escaped.clear();
        for task in &tasks {
            let proxies = &mut state.pair_cache.proxies;
            for (proxy, &travel) in proxies[task.first..].iter_mut().zip(&task.travels) {
                proxy.travel = travel;
            }
            for &(body, bounds) in &task.refitted {
                self.refit_escaped(&mut proxies[body as usize], body, bounds);
            }
            self.suspects.extend_from_slice(&task.listed);
        }
        self.suspects.sort_unstable();
        self.suspects.dedup();
        self.body_tasks = tasks;
    }

    pub(super) fn refit_escaped(&mut self, proxy: &mut Proxy, body: u32, bounds: Bounds) {
        (proxy.bounds, proxy.moved) = (bounds, true);
        self.broad_phase.tree.insert(bounds.aabb(), body);
        self.escaped.push(body);
    }
}

#[inline]
fn prediction(state: &State, body: usize, collider: &Collider) -> Prediction {
    let (motion, activity) = (&state.motions[body], state.activity[body]);
    let (travel, seconds) = (state.pair_cache.proxies[body].travel, state.timestep as f32);
    if travel == 0.0 && !matches!(activity, Activity::Free | Activity::Constrained) {
        return Prediction::default();
    }
    let load = if state.loaded.is_empty() { None } else { state.bodies[body].load };
    let push = load.map_or(Vec3A::ZERO, |load| Vec3A::from(load.force) * motion.inverse_mass);
    let pushed = load.map_or(0.0, |_| push.length() * seconds * seconds);
    let shift = Vec3A::from(motion.velocity) * seconds;
    let turn = collider.felt_turn(Vec3A::from(motion.angular_velocity()) * seconds);
    // What held a body in the last step most likely holds it in this one.
    let falls = activity == Activity::Free && motion.is_dynamic();
    let acceleration = if falls { Vec3A::from(state.gravity) + push } else { Vec3A::ZERO };
    let jolt = || (jolt_speed(state, body) * seconds).min(MOST_JOLT * collider.outer_radius);
    Prediction {
        shift,
        bend: acceleration * (0.5 * seconds * seconds),
        turn,
        pushed,
        sweep: turn.length().min(2.0) * collider.lever + pushed,
        jolt: if activity == Activity::Constrained { jolt() } else { 0.0 },
        travel,
        active: true,
    }
}

/// The speed at which a body may be thrown in any direction: its own, or that of one joined to it.
fn jolt_speed(state: &State, body: usize) -> f32 {
    let joints = state.bodies[body].joints.iter().map(|&joint| &state.joints[joint as usize]);
    let joined = joints.filter(|joint| !joint.broken).flat_map(|joint| joint.bodies);
    let motions = joined.filter_map(|other| state.motions.get(other as usize));
    let squares = motions.map(|motion| motion.velocity.length_squared());
    squares.fold(state.motions[body].velocity.length_squared(), f32::max).sqrt()
}

/// New fat bounds, if the body's prediction does not fit those that it has.
#[inline]
fn refit(proxy: &Proxy, collider: &Collider, motion: &Motion, sag: f32) -> Option<Bounds> {
    let Prediction { shift, sweep, jolt, pushed, active, .. } = collider.prediction;
    let (margin, room) = match collider.kind {
        BodyKind::Dynamic if active => {
            (SPECULATIVE_MARGIN * collider.size + sag + pushed, FAT_SHARE * collider.outer_radius)
        }
        BodyKind::Kinematic if active => (0.0, FAT_SHARE * collider.inner_radius),
        _ => return None,
    };
    let ball = collider.ball(motion);
    let ahead = |steps: f32| {
        collider
            .bounds
            .grown(sweep * steps)
            .within(ball)
            .grown(margin + jolt * 0.5)
            .swept(shift * steps)
    };
    let (near, girth) = (ahead(1.0), proxy.bounds.girth());
    let fat = || ahead(FAT_STEPS).grown(room);
    // The first test of the girth only saves working out the second.
    let fits = proxy.bounds.contains(near)
        && (girth < 1.5 * (near.girth() + 6.0 * room) || girth < 1.5 * fat().girth());
    (!fits).then(fat)
}

/// Rays and sweeps rely on each body's path being inside its fat bounds. Gives new ones if it has
/// left them.
#[inline]
pub(super) fn escape(proxy: &Proxy, collider: &Collider, motion: &Motion) -> Option<Bounds> {
    let back = Vec3A::from(motion.previous_center - motion.center);
    (!proxy.bounds.contains(collider.bounds)).then(|| collider.bounds.swept(back))
}
