//! Events: what changed in the steps of the last call, found by comparing sorted lists of pairs.

use super::World;
use crate::physics::JointId;
#[cfg(feature = "contacts")]
use crate::physics::{BodyId, state::State};
#[cfg(feature = "contacts")]
use crate::physics::{ContactEvent, SensorEvent};

impl World {
    /// What began and ceased to touch in the last call to [`step`](Self::step) or
    /// [`advance`](Self::advance), earlier steps first. Falling asleep ends no contact.
    #[cfg(feature = "contacts")]
    pub fn events(&self) -> &[ContactEvent] {
        &self.state.events.contacts
    }

    /// What entered and left a [sensor](crate::physics::Body::with_sensor) in that call.
    #[cfg(feature = "contacts")]
    pub fn sensor_events(&self) -> &[SensorEvent] {
        &self.state.events.sensors
    }

    /// The bodies that overlapped `sensor` at the end of the last step, in order of their indices.
    #[cfg(feature = "contacts")]
    pub fn sensed_by(&self, sensor: BodyId) -> impl Iterator<Item = BodyId> {
        let pairs = &self.state.events.sensed;
        let from = pairs.partition_point(|pair| pair[0] < sensor);
        pairs[from..].iter().take_while(move |pair| pair[0] == sensor).map(|pair| pair[1])
    }

    /// The joints that broke in the last call to [`step`](Self::step) or
    /// [`advance`](Self::advance), earlier steps first.
    pub fn broken_joints(&self) -> &[JointId] {
        &self.state.events.broken
    }
}

#[cfg(feature = "contacts")]
impl State {
    /// Adds the differences between what touches now and what did before this step. `now` is
    /// working memory.
    pub(super) fn record_contacts(&mut self, now: &mut Vec<[BodyId; 2]>) {
        now.clear();
        for manifold in self.manifolds.iter().filter(|manifold| manifold.touching) {
            let [first, second] = manifold.bodies;
            now.push([first.min(second), first.max(second)].map(|body| self.id(body as usize)));
        }
        now.dedup();
        let events = &mut self.events.contacts;
        follow(&mut self.pair_cache.touching, now, |bodies, began| {
            events.push(ContactEvent { bodies, began });
        });
    }

    /// The same for the pairs that overlap, of which one body is a sensor.
    pub(super) fn record_sensors(&mut self, pairs: &[[u32; 2]], now: &mut Vec<[BodyId; 2]>) {
        now.clear();
        for &[first, second] in pairs {
            for pair in [[first, second], [second, first]] {
                if self.bodies[pair[0] as usize].material.sensor {
                    now.push(pair.map(|body| self.id(body as usize)));
                }
            }
        }
        now.sort_unstable();
        let events = &mut self.events.sensors;
        follow(&mut self.events.sensed, now, |[sensor, body], entered| {
            events.push(SensorEvent { sensor, body, entered });
        });
    }
}

/// Makes the sorted list `kept` the same as `now`, and reports each pair that came or went.
#[cfg(feature = "contacts")]
fn follow(
    kept: &mut Vec<[BodyId; 2]>,
    now: &[[BodyId; 2]],
    mut report: impl FnMut([BodyId; 2], bool),
) {
    let mut before = kept.iter().copied().peekable();
    for &pair in now {
        while let Some(gone) = before.next_if(|&old| old < pair) {
            report(gone, false);
        }
        if before.next_if_eq(&pair).is_none() {
            report(pair, true);
        }
    }
    before.for_each(|gone| report(gone, false));
    kept.clear();
    kept.extend_from_slice(now);
}
