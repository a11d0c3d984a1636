//! Everything that a world's future depends on. Collision, the solver and flight work on it.

#[cfg(feature = "contacts")]
mod bounds;
mod events;
mod load;
mod manifold;
mod motion;
#[cfg(feature = "contacts")]
mod pair_cache;
mod sleep;
pub(super) mod target;

use glam::Vec3;

use super::body::Material;
use super::joint_record::{JointRecord, WORLD};
use super::slots::Slots;
use super::{BodyId, BodyKind, MassProperties, Pose, Shape};
use crate::Error;
#[cfg(feature = "contacts")]
pub(super) use bounds::Bounds;
#[cfg(any(feature = "contacts", feature = "serde"))]
pub use events::{ContactEvent, SensorEvent};
pub(super) use load::Load;
pub(super) use manifold::{Manifold, Point};
pub(super) use motion::{Activity, Motion};
#[cfg(feature = "contacts")]
pub(super) use pair_cache::{Pair, PairCache, Proxy};
pub(super) use sleep::{SleepState, SleepThreshold};

#[derive(Debug, Clone)]
pub(super) struct State {
    pub gravity: Vec3,
    pub timestep: f64,
    pub substeps: usize,
    pub sleeping: bool,
    /// When the timestep last changed. Counting steps from then keeps rounding out of the time.
    pub epoch: f64,
    pub steps: u64,
    /// The moment to draw, which lies within the last step.
    pub clock: f64,
    pub bodies: Slots<BodyRecord>,
    /// These three have an entry for each slot of `bodies`, and are padded to whole batches.
    pub motions: Vec<Motion>,
    pub activity: Vec<Activity>,
    pub sleep_states: Vec<SleepState>,
    /// The bodies that have a load.
    pub loaded: Vec<u32>,
    /// In no order.
    pub targets: Vec<target::KinematicTarget>,
    /// The bodies that have been told to grow since the last step.
    pub growing: Vec<u32>,
    pub joints: Slots<JointRecord>,
    /// The joints that may yet break, in order.
    pub breakable: Vec<u32>,
    pub events: events::Events,
    /// In order of their bodies' indices, the lower first.
    pub manifolds: Vec<Manifold>,
    #[cfg(feature = "contacts")]
    pub pair_cache: PairCache,
}

/// The part of a body that most steps do not need.
#[derive(Debug, Clone)]
pub(super) struct BodyRecord {
    pub kind: BodyKind,
    pub mass: Option<MassProperties>,
    /// The body's origin and axes, in its principal frame.
    pub origin: Pose,
    pub damping: [f32; 2],
    /// With its pose in the principal frame.
    #[cfg_attr(not(feature = "contacts"), allow(dead_code))]
    pub shape: Option<(Shape, Pose)>,
    /// The corners of the shape's bounds, in its own frame, before it was told to grow. The next
    /// step clears it.
    pub grows_from: Option<(Vec3, Vec3)>,
    pub material: Material,
    pub load: Option<Load>,
    /// Its place among the targets.
    pub target: Option<u32>,
    /// The bodies that it does not collide with, once for each reason.
    pub ignored: Vec<u32>,
    pub joints: Vec<u32>,
}

impl Default for State {
    fn default() -> Self {
        Self {
            gravity: Vec3::new(0.0, -9.81, 0.0),
            timestep: 1.0 / 60.0,
            substeps: 4,
            sleeping: true,
            epoch: 0.0,
            steps: 0,
            clock: 0.0,
            bodies: Slots::default(),
            motions: Vec::new(),
            activity: Vec::new(),
            loaded: Vec::new(),
            targets: Vec::new(),
            sleep_states: Vec::new(),
            growing: Vec::new(),
            joints: Slots::default(),
            breakable: Vec::new(),
            events: Default::default(),
            manifolds: Vec::new(),
            #[cfg(feature = "contacts")]
            pair_cache: Default::default(),
        }
    }
}

impl State {
    pub(super) fn time(&self) -> f64 {
        self.epoch + self.steps as f64 * self.timestep
    }

    pub(super) fn find(&self, body: BodyId) -> Result<usize, Error> {
        self.bodies.find(body.0).ok_or(Error::StaleId { kind: "body" })
    }

    pub(super) fn id(&self, body: usize) -> BodyId {
        BodyId(self.bodies.key(body))
    }

    /// The pose of the body's origin.
    pub(super) fn pose(&self, body: usize) -> Pose {
        self.motions[body].pose() * self.bodies[body].origin
    }

    #[inline]
    pub(super) fn is_enabled(&self, body: usize) -> bool {
        self.activity[body] != Activity::Disabled
    }

    /// Whether the slot holds an enabled body with a shape.
    #[cfg(feature = "serde")]
    pub(super) fn collides(&self, body: u32) -> bool {
        let record = self.bodies.get(body as usize);
        record.is_some_and(|record| record.shape.is_some()) && self.is_enabled(body as usize)
    }

    /// The joints that are not broken and have no disabled body, with their indices.
    pub(super) fn enabled_joints(&self) -> impl Iterator<Item = (usize, &JointRecord)> {
        let is_enabled = |body: u32| body == WORLD || self.is_enabled(body as usize);
        self.joints
            .iter()
            .filter(move |(_, record)| !record.broken && record.bodies.into_iter().all(is_enabled))
    }

    /// Whether the body has a joint that is not broken.
    #[inline]
    pub(super) fn is_jointed(&self, body: usize) -> bool {
        let holds = |&joint: &u32| !self.joints[joint as usize].broken;
        self.joints.len() > 0 && self.bodies[body].joints.iter().any(holds)
    }

    /// The next step wakes whatever leans on the body.
    pub(super) fn wake(&mut self, body: usize) {
        self.wake_if_asleep(body);
        self.sleep_states[body].seconds = 0.0;
    }

    #[inline]
    pub(super) fn wake_if_asleep(&mut self, body: usize) {
        if self.activity[body] == Activity::Asleep {
            (self.activity[body], self.sleep_states[body].seconds) = (Activity::Constrained, 0.0);
        }
    }

    /// Scales the forces that contacts and joints start the next step from.
    pub(super) fn scale_forces(&mut self, factor: f32) {
        self.joints.values_mut().for_each(|record| record.warm_start.scale_forces(factor));
        self.manifolds.iter_mut().for_each(|manifold| manifold.scale_forces(factor));
    }

    pub(super) fn wake_all(&mut self) {
        for body in 0..self.bodies.span() {
            self.wake(body);
        }
    }
}
