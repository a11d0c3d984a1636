//! From a world's state to its stored form.

use super::form;
use crate::SimdLevel;
use crate::physics::Pose;
use crate::physics::joint_record::{Freedom, JointRecord};
use crate::physics::slots::Slots;
use crate::physics::state::target::{Approach, KinematicTarget};
use crate::physics::state::{Activity, BodyRecord, Manifold, State};

pub(super) fn world(state: &State, level: Option<SimdLevel>) -> form::World {
    let ignored = state.bodies.iter().flat_map(|(body, record)| {
        record.ignored.iter().map(move |&other| [body as u32, other]).filter(|[a, b]| a < b)
    });
    let world = form::World {
        simd: level.map(|level| level.name().to_owned()),
        gravity: state.gravity,
        timestep: state.timestep,
        substeps: state.substeps,
        sleeping: state.sleeping,
        epoch: state.epoch,
        steps: state.steps,
        clock: state.clock,
        bodies: slots(&state.bodies, |index, record| body(state, index, record)),
        joints: slots(&state.joints, |_, record| joint(record)),
        ignored: ignored.collect(),
        pairs: Vec::new(),
        manifolds: state.manifolds.iter().map(manifold).collect(),
        touching: Vec::new(),
    };
    #[cfg(feature = "contacts")]
    let world = with_pair_cache(world, state);
    world
}

pub(super) fn additions(state: &State) -> form::Additions {
    let bodies = || state.bodies.iter().map(|(body, record)| (body as u32, record));
    let loads = state.joints.iter().map(|(_, &JointRecord { held, breaks_at, broken, .. })| {
        form::JointLoad { held, breaks_at, broken }
    });
    let events = &state.events;
    form::Additions {
        sensors: bodies().filter(|it| it.1.material.sensor).map(|it| it.0).collect(),
        growing: bodies().filter_map(|it| Some((it.0, it.1.grows_from?.into()))).collect(),
        joint_loads: loads.collect(),
        rolling: state.manifolds.iter().map(|manifold| manifold.rolling).collect(),
        contact_events: events.contacts.iter().map(|it| (it.bodies, it.began)).collect(),
        sensor_events: events.sensors.iter().map(|it| ([it.sensor, it.body], it.entered)).collect(),
        broken_joints: events.broken.clone(),
        sensed: events.sensed.clone(),
    }
}

fn slots<T, U>(slots: &Slots<T>, convert: impl Fn(usize, &T) -> U) -> form::Slots<U> {
    let (slots, vacant) = slots.parts();
    let slots = slots.iter().enumerate().map(|(index, (generation, value))| {
        (*generation, value.as_ref().map(|value| convert(index, value)))
    });
    form::Slots { slots: slots.collect(), vacant: vacant.to_vec() }
}

fn body(state: &State, index: usize, record: &BodyRecord) -> form::Body {
    let (motion, sleep) = (&state.motions[index], &state.sleep_states[index]);
    form::Body {
        kind: record.kind,
        status: match state.activity[index] {
            Activity::Idle | Activity::Free => form::Status::Free,
            Activity::Constrained => form::Status::Constrained,
            Activity::Asleep => form::Status::Asleep,
            Activity::Disabled => form::Status::Disabled,
        },
        mass: record.mass,
        shape: record.shape.clone(),
        origin: record.origin,
        friction: record.material.friction,
        restitution: record.material.restitution,
        rolling_resistance: record.material.rolling_resistance,
        member: record.material.member,
        collides_with: record.material.collides_with,
        damping: record.damping,
        pose: motion.pose(),
        previous_pose: Pose::new(motion.previous_center, motion.previous_rotation),
        velocity: motion.velocity,
        spin: motion.spin,
        own_spin: motion.own_spin,
        load: record.load.map(|load| form::Load {
            force: load.force,
            torque: load.torque,
            levers: load.levers,
        }),
        target: record.target.map(|index| target(&state.targets[index as usize])),
        joints: record.joints.clone(),
        sleep: form::Sleep {
            pose: sleep.pose,
            seconds: sleep.seconds,
            refinement: sleep.refinement,
            slack_steps: sleep.slack_steps,
        },
        proxy: None,
    }
}

fn target(target: &KinematicTarget) -> form::Target {
    form::Target::Path {
        goal: target.goal,
        approach: match target.approach {
            Approach::Once => form::Approach::Once,
            Approach::Following => form::Approach::Following,
            Approach::Arrived => form::Approach::Arrived,
        },
        is_new: target.is_new,
        drawn: target.drawn,
        samples: target.path.samples().to_vec(),
    }
}

fn joint(record: &JointRecord) -> form::Joint {
    let JointRecord { drive, warm_start, .. } = record;
    form::Joint {
        bodies: record.bodies,
        frames: record.frames,
        axes: record.axes,
        size: record.size,
        freedom: match record.freedom {
            Freedom::Ball => form::Freedom::Ball,
            Freedom::Hinge => form::Freedom::Hinge,
            Freedom::Fixed => form::Freedom::Fixed,
            Freedom::Slider => form::Freedom::Slider(record.travel),
            Freedom::Distance => form::Freedom::Distance(record.travel),
        },
        made_as_ball: record.is_socket,
        twist: record.twist,
        swing: record.swing,
        friction: record.friction,
        motor: form::Motor {
            rotation: drive.rotation,
            angle: drive.position,
            velocity: drive.velocity,
            hertz: drive.hertz,
            damping_ratio: drive.damping_ratio,
            max_torque: drive.max_force,
        },
        collides: record.collides,
        warm_start: form::WarmStart {
            point: warm_start.point,
            twist: warm_start.twist,
            lock: warm_start.lock,
            swing: warm_start.swing,
            motor: warm_start.motor,
            twist_slack: warm_start.twist_slack,
            friction: warm_start.friction,
            swing_slack: warm_start.swing_slack,
            angle: warm_start.angle,
        },
    }
}

fn manifold(manifold: &Manifold) -> form::Manifold {
    let points = manifold.points().iter().map(|point| form::Point {
        first_core: point.first_core,
        force: point.force,
        second_core: point.second_core,
        total_impulse: point.total_impulse,
        friction: point.friction,
        separation: point.separation,
    });
    form::Manifold {
        bodies: manifold.bodies,
        normal: manifold.normal,
        size: manifold.size,
        radii: manifold.radii,
        friction: manifold.friction,
        restitution: manifold.restitution,
        touching: manifold.touching,
        is_spare: manifold.is_spare,
        points: points.collect(),
    }
}

#[cfg(feature = "contacts")]
fn with_pair_cache(mut world: form::World, state: &State) -> form::World {
    let cache = &state.pair_cache;
    for (index, ((_, body), proxy)) in world.bodies.slots.iter_mut().zip(&cache.proxies).enumerate()
    {
        if let Some(body) = body.as_mut().filter(|_| state.collides(index as u32)) {
            body.proxy = Some(form::Proxy {
                low: proxy.bounds.low.into(),
                high: proxy.bounds.high.into(),
                travel: proxy.travel,
                moved: proxy.moved,
                changed: proxy.changed,
            });
        }
    }
    world.pairs.extend(cache.pairs.iter().map(|pair| form::Pair {
        bodies: pair.bodies,
        clearance: pair.clearance,
        travel: pair.travel,
    }));
    world.touching.clone_from(&cache.touching);
    world
}
