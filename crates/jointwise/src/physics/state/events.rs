//! Events, which are part of the state so that a restored world reports the same ones.

use crate::physics::{BodyId, JointId};

/// Two bodies began or ceased to touch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContactEvent {
    /// The lower index first. One that ceased to touch may have been removed.
    pub bodies: [BodyId; 2],
    /// Whether they began.
    pub began: bool,
}

/// A body began or ceased to overlap a sensor. If it left, either may have been removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[doc(alias("trigger"))]
#[non_exhaustive]
pub struct SensorEvent {
    /// The sensor.
    pub sensor: BodyId,
    /// The other body.
    pub body: BodyId,
    /// Whether it began.
    pub entered: bool,
}

/// Those of the last call that stepped, or that could have.
#[derive(Debug, Clone, Default)]
pub(crate) struct Events {
    pub contacts: Vec<ContactEvent>,
    pub sensors: Vec<SensorEvent>,
    pub broken: Vec<JointId>,
    /// Each sensor with each body that it overlapped after the last step, in order.
    #[cfg_attr(not(any(feature = "contacts", feature = "serde")), allow(dead_code))]
    pub sensed: Vec<[BodyId; 2]>,
}

impl Events {
    /// Forgets what the call before reported.
    pub(crate) fn begin_call(&mut self) {
        self.contacts.clear();
        self.sensors.clear();
        self.broken.clear();
    }
}
