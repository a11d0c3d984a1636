//! Reading and checking stored bodies.

use super::{Checked, damaged, form, is_bounded, is_rigid, is_within, require};
use crate::Error;
use crate::physics::body::Material;
use crate::physics::state::target::{Approach, KinematicTarget, MOST_SAMPLES, Path};
use crate::physics::state::{Activity, BodyRecord, Load, Motion, SleepState, State};
use crate::physics::{Body, BodyKind, Pose};

/// Gives the body's record, and fills in its entries in the other tables of `state`.
pub(super) fn body(state: &mut State, index: usize, stored: &form::Body) -> Checked<BodyRecord> {
    let mut record = body_record(stored)?;
    let motion = motion(stored, &record)?;
    if let Some(load) = &record.load {
        let mut torques = load.levers.into_iter().chain([load.torque]);
        let is_sound = is_bounded(load.force * motion.inverse_mass)
            && torques.all(|torque| is_bounded(torque * motion.inverse_moment));
        require(is_sound, "load")?;
        state.loaded.push(index as u32);
    }
    if let Some(sent) = &stored.target {
        let target = target(sent, index as u32, stored.pose, state.clock);
        let target = target.filter(|_| record.kind == BodyKind::Kinematic);
        record.target = Some(state.targets.len() as u32);
        state.targets.push(target.ok_or("kinematic target")?);
    }
    state.activity[index] = match (stored.status, record.kind) {
        (form::Status::Free, kind) => Activity::awake(kind),
        (form::Status::Disabled, _) => Activity::Disabled,
        (form::Status::Constrained, BodyKind::Dynamic) => Activity::Constrained,
        (form::Status::Asleep, BodyKind::Dynamic) => Activity::Asleep,
        _ => return Err("status".to_owned()),
    };
    let form::Sleep { pose, seconds, refinement, slack_steps } = stored.sleep;
    require(is_rigid(pose) && is_within(seconds, 0.0, f32::MAX), "sleep state")?;
    state.sleep_states[index] = SleepState { pose, seconds, refinement, slack_steps };
    state.motions[index] = motion;
    Ok(record)
}

fn body_record(stored: &form::Body) -> Checked<BodyRecord> {
    let form::Body { kind, mass, origin, damping, .. } = *stored;
    let form::Body { friction, restitution, rolling_resistance, member, collides_with, .. } =
        *stored;
    let material = Material {
        friction,
        restitution,
        rolling_resistance,
        member,
        collides_with,
        sensor: false,
    };
    require(is_rigid(origin), "origin")?;
    require(stored.shape.iter().all(|&(_, pose)| is_rigid(pose)), "pose of its shape")?;
    // The rest must be what `World::add` would take.
    let shape = stored.shape.as_ref().map(|(shape, _)| (shape.clone(), Pose::IDENTITY));
    let description = Body { kind, mass, damping, shape, material, ..Body::fixed() };
    _ = description.checked().map_err(|error| error.to_string())?;
    Ok(BodyRecord {
        kind,
        mass,
        origin,
        damping,
        shape: stored.shape.clone(),
        grows_from: None,
        material,
        load: stored.load.as_ref().map(|&form::Load { force, torque, levers }| Load {
            force,
            torque,
            levers,
        }),
        target: None,
        ignored: Vec::new(),
        joints: stored.joints.clone(),
    })
}

fn motion(stored: &form::Body, record: &BodyRecord) -> Checked<Motion> {
    let form::Body { pose, previous_pose, velocity, spin, own_spin, .. } = *stored;
    require(is_rigid(pose) && is_rigid(previous_pose), "pose")?;
    require([velocity, spin, own_spin].into_iter().all(is_bounded), "velocity")?;
    let mut massive = Motion::default();
    massive.set_mass_from(record);
    Ok(Motion {
        center: pose.position,
        rotation: pose.rotation,
        previous_center: previous_pose.position,
        previous_rotation: previous_pose.rotation,
        velocity,
        spin,
        own_spin,
        ..massive
    })
}

/// That of the body in slot `body`, which is at `pose`.
fn target(stored: &form::Target, body: u32, pose: Pose, clock: f64) -> Option<KinematicTarget> {
    let (approach, path) = (Approach::Once, Path::default());
    let once = KinematicTarget { body, goal: pose, approach, is_new: false, drawn: None, path };
    let target = match *stored {
        form::Target::Toward(goal) => KinematicTarget { goal, is_new: true, ..once },
        form::Target::Arrived => KinematicTarget { approach: Approach::Arrived, ..once },
        form::Target::Path { goal, approach, is_new, drawn, ref samples } => {
            let approach = match approach {
                form::Approach::Once => Approach::Once,
                form::Approach::Following => Approach::Following,
                form::Approach::Arrived => Approach::Arrived,
            };
            KinematicTarget {
                body,
                goal,
                approach,
                is_new,
                drawn,
                path: read_path(samples, clock)?,
            }
        }
    };
    (is_rigid(target.goal) && target.drawn.is_none_or(is_rigid)).then_some(target)
}

fn read_path(samples: &[(f64, Pose)], clock: f64) -> Option<Path> {
    // A sample comes with each step, and no step is over a second long.
    let is_sound = samples.len() <= MOST_SAMPLES
        && samples.is_sorted_by(|newer, older| newer.0 >= older.0)
        && samples.iter().all(|&(time, pose)| (clock - time).abs() < 60.0 && is_rigid(pose));
    let mut path = Path::default();
    samples.iter().rev().for_each(|&(time, pose)| path.push(time, pose, 0.0));
    is_sound.then_some(path)
}

pub(super) fn read_sensors_and_growth(
    state: &mut State,
    stored: &form::Additions,
) -> Result<(), Error> {
    for &body in &stored.sensors {
        if !state.bodies.holds(body) {
            return Err(damaged("its list of sensors"));
        }
        state.bodies[body as usize].material.sensor = true;
    }
    for &(body, [low, high]) in &stored.growing {
        let record = state.bodies.get(body as usize);
        let may_grow = record.is_some_and(|it| it.shape.is_some() && it.kind != BodyKind::Dynamic);
        if !(may_grow && is_bounded(low) && is_bounded(high) && low.cmple(high).all()) {
            return Err(damaged("its list of growing bodies"));
        }
        state.bodies[body as usize].grows_from = Some((low, high));
        state.growing.push(body);
    }
    Ok(())
}
