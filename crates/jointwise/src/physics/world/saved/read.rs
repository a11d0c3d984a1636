//! From the stored form to a world's state. Every value is checked, as it may have been damaged.

use glam::Vec3;

use super::{damaged, form};
use crate::Error;
use crate::physics::body::Material;
use crate::physics::checks::{LARGEST, check_substeps, check_timestep, check_vector};
use crate::physics::joint_record::{
    ANY_FORCE, Drive, Freedom, JointRecord, UNLIMITED, WORLD, WarmStartCache,
};
use crate::physics::slots::Slots;
use crate::physics::state::{
    Activity, BodyRecord, KinematicTarget, Load, Manifold, Motion, Point, SleepState, State,
};
use crate::physics::{Body, BodyKind, Pose, Snapshot};
use crate::simd::MAX_WIDTH;

/// A body may travel past the limit that its input had. Its lengths, speeds and accelerations stay
/// under this, whose square fits an f32.
const FARTHEST: f32 = 1e15;

pub(super) fn snapshot(world: form::World) -> Result<Snapshot, Error> {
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
    Ok(Snapshot { state, level })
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

/// Gives the body's record, and fills in its entries in the other tables of `state`.
fn body(state: &mut State, index: usize, stored: &form::Body) -> Checked<BodyRecord> {
    let record = body_record(stored)?;
    let motion = motion(stored, &record)?;
    if let Some(load) = &record.load {
        let mut torques = load.levers.into_iter().chain([load.torque]);
        let is_sound = is_bounded(load.force * motion.inverse_mass)
            && torques.all(|torque| is_bounded(torque * motion.inverse_moment));
        require(is_sound, "load")?;
        state.loaded.push(index as u32);
    }
    if let Some(target) = record.target {
        let is_sound = !matches!(target, KinematicTarget::Toward(pose) if !is_rigid(pose));
        require(is_sound && record.kind == BodyKind::Kinematic, "kinematic target")?;
        state.targeted.push(index as u32);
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
        target: stored.target.as_ref().map(|target| match *target {
            form::Target::Toward(pose) => KinematicTarget::Toward(pose),
            form::Target::Arrived => KinematicTarget::Arrived,
        }),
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

/// The most acceleration that a unit force, and a unit torque, gives either of two bodies.
fn responses(state: &State, bodies: [u32; 2]) -> (f32, f32) {
    let motions = bodies.into_iter().filter_map(|body| state.motions.get(body as usize));
    motions.fold((0.0, 0.0), |(linear, angular), motion| {
        (motion.inverse_mass.max(linear), motion.inverse_moment.max(angular))
    })
}

fn joint(state: &State, stored: &form::Joint) -> Checked<JointRecord> {
    let form::Joint { bodies, frames, axes, size, twist, swing, friction, collides, .. } = *stored;
    let [parent, child] = bodies;
    let has_parent = parent == WORLD || state.bodies.holds(parent);
    require(parent != child && has_parent && state.bodies.holds(child), "bodies")?;
    require(frames.into_iter().all(is_rigid) && axes.is_normalized(), "frames")?;
    require(is_within(size, f32::MIN_POSITIVE, FARTHEST), "size")?;
    let is_ordered = -UNLIMITED <= twist[0] && is_within(twist[1], twist[0], UNLIMITED);
    require(is_ordered && is_within(swing, 0.0, UNLIMITED), "limit")?;
    require(is_within(friction, 0.0, ANY_FORCE), "friction")?;
    Ok(JointRecord {
        bodies,
        frames,
        axes,
        size,
        freedom: match stored.freedom {
            form::Freedom::Ball => Freedom::Ball,
            form::Freedom::Hinge => Freedom::Hinge,
            form::Freedom::Fixed => Freedom::Fixed,
        },
        is_socket: stored.made_as_ball,
        twist,
        swing,
        friction,
        drive: drive(&stored.motor)?,
        collides,
        travel: [-UNLIMITED, UNLIMITED],
        held: [Vec3::ZERO; 2],
        breaks_at: [ANY_FORCE; 2],
        broken: false,
        warm_start: warm_start(&stored.warm_start, responses(state, bodies))?,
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

fn warm_start(stored: &form::WarmStart, (linear, angular): (f32, f32)) -> Checked<WarmStartCache> {
    let form::WarmStart { point, twist, lock, swing, motor, friction, .. } = *stored;
    let form::WarmStart { twist_slack, swing_slack, angle, .. } = *stored;
    let torques = [Vec3::new(twist, swing, 0.0), lock, motor, friction];
    let is_sound = is_bounded(point * linear)
        && torques.into_iter().all(|torque| is_bounded(torque * angular))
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
fn check_joint_lists(state: &State) -> Result<(), Error> {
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

/// The manifold that comes after those of `state`.
fn manifold(state: &State, stored: &form::Manifold) -> Checked<Manifold> {
    let form::Manifold { bodies, normal, size, radii, friction, restitution, .. } = *stored;
    let form::Manifold { touching, is_spare, .. } = *stored;
    let sorted = |[a, b]: [u32; 2]| [a.min(b), a.max(b)];
    let in_order = state.manifolds.last().is_none_or(|last| sorted(last.bodies) <= sorted(bodies));
    let collide = bodies[0] != bodies[1] && bodies.into_iter().all(|body| state.collides(body));
    require(in_order && collide, "bodies")?;
    require(normal.is_normalized(), "normal")?;
    let radii_are_sound = radii.into_iter().all(|radius| is_within(radius, 0.0, FARTHEST));
    require(radii_are_sound && size > 0.0 && size <= FARTHEST, "sizes")?;
    require(is_within(friction, 0.0, LARGEST) && is_within(restitution, 0.0, 1.0), "material")?;
    require((1..=4).contains(&stored.points.len()), "count of points")?;

    let (mut points, (linear, _)) = ([Point::default(); 4], responses(state, bodies));
    for (point, stored) in points.iter_mut().zip(&stored.points) {
        let form::Point { first_core, force, second_core, total_impulse, friction, separation } =
            *stored;
        let numbers = Vec3::new(force * linear, total_impulse * linear, separation);
        let vectors = [first_core, second_core, friction * linear, numbers];
        require(vectors.into_iter().all(is_bounded), "points")?;
        *point = Point { first_core, force, second_core, total_impulse, friction, separation };
    }
    let count = stored.points.len() as u32;
    Ok(Manifold {
        normal,
        size,
        radii,
        friction,
        restitution,
        bodies,
        count,
        growth: 0.0,
        touching,
        is_spare,
        points,
    })
}

#[cfg(feature = "contacts")]
fn read_pair_cache(state: &mut State, world: &form::World) -> Result<(), Error> {
    use crate::physics::state::{Pair, Proxy};

    for (index, (_, stored)) in world.bodies.slots.iter().enumerate() {
        let Some(stored) = stored else { continue };
        let proxy = proxy(state, index, stored.proxy.as_ref());
        if let Some(proxy) = proxy.map_err(|part| damaged(format!("body {index}: {part}")))? {
            state.pair_cache.proxies.resize(index, Proxy::default());
            state.pair_cache.proxies.push(proxy);
        }
    }
    for (index, &form::Pair { bodies, clearance, travel }) in world.pairs.iter().enumerate() {
        let is_sound = bodies[0] < bodies[1]
            && bodies.into_iter().all(|body| state.collides(body))
            && state.pair_cache.pairs.last().is_none_or(|last| last.bodies < bodies)
            && !clearance.is_nan()
            && travel >= 0.0;
        if !is_sound {
            return Err(damaged(format!("broad-phase pair {index}")));
        }
        state.pair_cache.pairs.push(Pair { bodies, clearance, travel });
    }
    state.pair_cache.touching.clone_from(&world.touching);
    Ok(())
}

/// The body's proxy, if it collides.
#[cfg(feature = "contacts")]
fn proxy(
    state: &State,
    body: usize,
    stored: Option<&form::Proxy>,
) -> Checked<Option<crate::physics::state::Proxy>> {
    use crate::physics::collision::Collider;
    use crate::physics::state::{Bounds, Proxy};

    let record = &state.bodies[body];
    let collider = Collider::new(record, record.kind).map_err(|error| error.to_string())?;
    let Some(collider) = collider.filter(|_| state.is_enabled(body)) else { return Ok(None) };
    let Some(&form::Proxy { low, high, travel, moved, changed }) = stored else {
        let bounds = collider.bounds_at(&state.motions[body]);
        return Ok(Some(Proxy { bounds, travel: f32::MAX, moved: true, changed: true }));
    };
    let is_sound = is_bounded(low) && is_bounded(high) && low.cmple(high).all() && travel >= 0.0;
    require(is_sound, "fat bounds")?;
    Ok(Some(Proxy {
        bounds: Bounds { low: low.into(), high: high.into() },
        travel,
        moved,
        changed,
    }))
}

#[cfg(not(feature = "contacts"))]
fn read_pair_cache(_: &mut State, world: &form::World) -> Result<(), Error> {
    if world.manifolds.is_empty() {
        return Ok(());
    }
    Err(Error::invalid(
        "the saved world",
        "has bodies in contact, and needs the `contacts` feature",
    ))
}
