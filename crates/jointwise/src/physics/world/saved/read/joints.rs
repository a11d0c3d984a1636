//! Reading and checking stored joints.

use glam::Vec3;

use super::{
    Checked, FARTHEST, damaged, form, is_bounded, is_rigid, is_within, require, responses,
};
use crate::Error;
use crate::physics::checks::LARGEST;
use crate::physics::joint_record::{
    ANY_FORCE, Drive, Freedom, JointRecord, UNLIMITED, WORLD, WarmStartCache,
};
use crate::physics::state::State;

pub(super) fn joint(state: &State, stored: &form::Joint) -> Checked<JointRecord> {
    let form::Joint { bodies, frames, axes, size, twist, swing, friction, collides, .. } = *stored;
    let [parent, child] = bodies;
    let has_parent = parent == WORLD || state.bodies.holds(parent);
    require(parent != child && has_parent && state.bodies.holds(child), "bodies")?;
    require(frames.into_iter().all(is_rigid) && axes.is_normalized(), "frames")?;
    require(is_within(size, f32::MIN_POSITIVE, FARTHEST), "size")?;
    let free = [-UNLIMITED, UNLIMITED];
    let (freedom, travel) = match stored.freedom {
        form::Freedom::Ball => (Freedom::Ball, free),
        form::Freedom::Hinge => (Freedom::Hinge, free),
        form::Freedom::Fixed => (Freedom::Fixed, free),
        form::Freedom::Slider(travel) => (Freedom::Slider, travel),
        form::Freedom::Distance(travel) => (Freedom::Distance, travel),
    };
    let is_range = |[low, high]: [f32; 2]| -UNLIMITED <= low && is_within(high, low, UNLIMITED);
    require(is_range(twist) && is_within(swing, 0.0, UNLIMITED), "limit")?;
    require(is_range(travel) && (freedom != Freedom::Distance || travel[1] > 0.0), "range")?;
    require(is_within(friction, 0.0, ANY_FORCE), "friction")?;
    let warm_start = warm_start(&stored.warm_start, freedom, responses(state, bodies))?;
    Ok(JointRecord {
        bodies,
        frames,
        axes,
        size,
        freedom,
        is_socket: stored.made_as_ball,
        twist,
        swing,
        friction,
        drive: drive(&stored.motor)?,
        collides,
        travel,
        // Before version 2 only the last substep's load was stored, and not that of the limits.
        held: [warm_start.point, warm_start.lock + warm_start.motor + warm_start.friction],
        breaks_at: [ANY_FORCE; 2],
        broken: false,
        warm_start,
    })
}

fn drive(stored: &form::Motor) -> Checked<Drive> {
    let form::Motor { rotation, angle, velocity, hertz, damping_ratio, max_torque } = *stored;
    let is_sound = rotation.is_normalized()
        && angle.abs() <= UNLIMITED
        && is_bounded(velocity)
        && is_within(hertz, 0.0, LARGEST)
        && is_within(damping_ratio, 0.0, LARGEST)
        && is_within(max_torque, 0.0, ANY_FORCE);
    require(is_sound, "motor")?;
    Ok(Drive { rotation, position: angle, velocity, hertz, damping_ratio, max_force: max_torque })
}

fn warm_start(
    stored: &form::WarmStart,
    freedom: Freedom,
    (linear, angular): (f32, f32),
) -> Checked<WarmStartCache> {
    let form::WarmStart { point, twist, lock, swing, motor, friction, .. } = *stored;
    let form::WarmStart { twist_slack, swing_slack, angle, .. } = *stored;
    let efforts = [Vec3::new(twist, swing, 0.0), motor, friction];
    let response = if freedom.is_linear() { linear } else { angular };
    let is_sound = is_bounded(point * linear)
        && is_bounded(lock * angular)
        && efforts.into_iter().all(|effort| is_bounded(effort * response))
        && is_bounded(Vec3::new(twist_slack, swing_slack, angle));
    require(is_sound, "warm-start forces")?;
    Ok(WarmStartCache {
        point,
        twist,
        lock,
        swing,
        motor,
        twist_slack,
        friction,
        swing_slack,
        angle,
    })
}

/// Each joint must be listed once by each of its bodies, and by no other.
pub(super) fn check_joint_lists(state: &State) -> Result<(), Error> {
    let mut unlisted = vec![[WORLD; 2]; state.joints.span()];
    for (joint, record) in state.joints.iter() {
        unlisted[joint] = record.bodies;
    }
    for (body, record) in state.bodies.iter() {
        for &joint in &record.joints {
            let mut ends = unlisted.get_mut(joint as usize).into_iter().flatten();
            let end = ends.find(|end| **end as usize == body);
            *end.ok_or_else(|| damaged(format!("body {body}: list of joints")))? = WORLD;
        }
    }
    match unlisted.into_iter().flatten().find(|&body| body != WORLD) {
        Some(body) => Err(damaged(format!("body {body}: list of joints"))),
        None => Ok(()),
    }
}

pub(super) fn read_joint_loads(state: &mut State, loads: &[form::JointLoad]) -> Result<(), Error> {
    if loads.len() != state.joints.len() {
        return Err(damaged("its list of joints' loads"));
    }
    let joints: Vec<usize> = state.joints.iter().map(|(joint, _)| joint).collect();
    for (joint, &form::JointLoad { held, breaks_at, broken }) in joints.into_iter().zip(loads) {
        let record = &mut state.joints[joint];
        let is_sound = held.iter().all(|load| load.is_finite())
            && breaks_at.into_iter().all(|limit| is_within(limit, 0.0, ANY_FORCE))
            && (record.collides || !broken);
        if !is_sound {
            return Err(damaged(format!("joint {joint}: load")));
        }
        (record.held, record.breaks_at, record.broken) = (held, breaks_at, broken);
        state.breakable.extend(record.may_break().then_some(joint as u32));
    }
    Ok(())
}
