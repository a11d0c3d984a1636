//! From the stored form to a world's state. Every value is checked, as it may have been damaged.

mod bodies;
mod contacts;
mod joints;

use glam::Vec3;

use super::{damaged, form};
use crate::Error;
use crate::physics::checks::{check_substeps, check_timestep, check_vector};
use crate::physics::slots::Slots;
use crate::physics::state::{Activity, ContactEvent, Motion, SensorEvent, SleepState, State};
use crate::physics::{Pose, Snapshot};
use crate::simd::MAX_WIDTH;
use bodies::{body, read_sensors_and_growth};
use contacts::{manifold, read_pair_cache, read_rolling};
use joints::{check_joint_lists, joint, read_joint_loads};

/// A body may travel past the limit that its input had. Its lengths, speeds and accelerations stay
/// under this, whose square fits an f32.
const FARTHEST: f32 = 1e15;

pub(super) fn snapshot(
    world: form::World,
    additions: Option<form::Additions>,
) -> Result<Snapshot, Error> {
    let level = world.simd.as_deref().map(str::parse).transpose().map_err(|error| {
        Error::invalid("the saved world", format!("is damaged, or from a newer release: {error}"))
    })?;
    check_vector("gravity", world.gravity)?;
    check_timestep(world.timestep)?;
    check_substeps(world.substeps)?;
    let mut state = State {
        gravity: world.gravity,
        timestep: world.timestep,
        substeps: world.substeps,
        sleeping: world.sleeping,
        epoch: world.epoch,
        steps: world.steps,
        clock: world.clock,
        ..State::default()
    };
    let clocks_agree = (state.clock - state.time()).abs() <= 2.0 && state.steps < 1 << 60;
    require(clocks_agree, "clocks").map_err(|part| damaged(format!("its {part}")))?;

    let padded = world.bodies.slots.len().next_multiple_of(MAX_WIDTH);
    state.motions.resize(padded, Motion::default());
    state.activity.resize(padded, Activity::Idle);
    state.sleep_states.resize(padded, SleepState::default());
    state.bodies = slots(&world.bodies, "body", |index, stored| body(&mut state, index, stored))?;
    state.joints = slots(&world.joints, "joint", |_, stored| joint(&state, stored))?;
    check_joint_lists(&state)?;
    for [first, second] in world.ignored.iter().copied() {
        if first == second || !state.bodies.holds(first) || !state.bodies.holds(second) {
            return Err(damaged("its list of ignored pairs"));
        }
        state.bodies[first as usize].ignored.push(second);
        state.bodies[second as usize].ignored.push(first);
    }
    read_pair_cache(&mut state, &world)?;
    for (index, stored) in world.manifolds.iter().enumerate() {
        let read = manifold(&state, stored);
        state.manifolds.push(read.map_err(|part| damaged(format!("manifold {index}: {part}")))?);
    }
    if let Some(additions) = additions {
        read_sensors_and_growth(&mut state, &additions)?;
        read_joint_loads(&mut state, &additions.joint_loads)?;
        read_rolling(&mut state, &additions.rolling)?;
        read_events(&mut state, additions)?;
    }
    Ok(Snapshot { state, level })
}

/// Their ids may be stale, and are only handed back.
fn read_events(state: &mut State, stored: form::Additions) -> Result<(), Error> {
    if !stored.sensed.is_sorted_by(|first, second| first < second) {
        return Err(damaged("its list of what sensors overlap"));
    }
    let contact = |(bodies, began)| ContactEvent { bodies, began };
    let sensor = |([sensor, body], entered): ([_; 2], _)| SensorEvent { sensor, body, entered };
    state.events.contacts.extend(stored.contact_events.into_iter().map(contact));
    state.events.sensors.extend(stored.sensor_events.into_iter().map(sensor));
    state.events.broken = stored.broken_joints;
    state.events.sensed = stored.sensed;
    Ok(())
}

/// What was read, or the part of it that is wrong.
type Checked<T> = Result<T, String>;

fn require(holds: bool, part: &str) -> Checked<()> {
    if holds { Ok(()) } else { Err(part.to_owned()) }
}

/// These three are false for NaN.
fn is_within(value: f32, low: f32, high: f32) -> bool {
    (low..=high).contains(&value)
}

fn is_bounded(vector: Vec3) -> bool {
    vector.abs().cmple(Vec3::splat(FARTHEST)).all()
}

fn is_rigid(pose: Pose) -> bool {
    is_bounded(pose.position) && pose.rotation.is_normalized()
}

fn slots<T, U>(
    stored: &form::Slots<T>,
    kind: &str,
    mut convert: impl FnMut(usize, &T) -> Checked<U>,
) -> Result<Slots<U>, Error> {
    let mut slots = Vec::with_capacity(stored.slots.len());
    for (index, (generation, value)) in stored.slots.iter().enumerate() {
        let value = value.as_ref().map(|value| convert(index, value)).transpose();
        let value = value.map_err(|part| damaged(format!("{kind} {index}: {part}")))?;
        slots.push((*generation, value));
    }
    Slots::from_parts(slots, stored.vacant.clone())
        .ok_or_else(|| damaged(format!("its list of vacant {kind} slots")))
}

/// The most acceleration that a unit force, and a unit torque, gives either of two bodies.
fn responses(state: &State, bodies: [u32; 2]) -> (f32, f32) {
    let motions = bodies.into_iter().filter_map(|body| state.motions.get(body as usize));
    motions.fold((0.0, 0.0), |(linear, angular), motion| {
        (motion.inverse_mass.max(linear), motion.inverse_moment.max(angular))
    })
}
