//! From a joint's description to its record: its frames in each body, its ranges and its motor.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};

use crate::Error;
use crate::ik::Limit;
use crate::physics::checks::{check_direction, check_range, check_rotation, check_vector};
use crate::physics::joint_record::{
    ANY_FORCE, Drive, Freedom, JointRecord, UNLIMITED, WORLD, WarmStartCache,
};
use crate::physics::motor::check_bound;
use crate::physics::state::State;
use crate::physics::{Joint, Motor, Pose};

/// Sets the joint's freedom and ranges from `limit`, and gives the limit's axis.
pub(super) fn bound(record: &mut JointRecord, limit: Limit) -> Result<Vec3, Error> {
    if record.freedom == Freedom::Fixed {
        return Err(Error::invalid("a fixed joint", "cannot have a limit"));
    } else if record.freedom.is_linear() {
        let why = "cannot have a limit on its turn: give it a range of travel";
        return Err(Error::invalid(record.freedom.name(), why));
    }
    let limit = limit.checked()?;
    let free = [-UNLIMITED, UNLIMITED];
    (record.freedom, record.twist, record.swing) = match limit {
        Limit::Hinge { min, max, .. } => {
            (Freedom::Hinge, [min, max].map(|end| end.clamp(-1e6, 1e6)), UNLIMITED)
        }
        Limit::Cone { swing, twist, .. } => (
            if swing > 0.0 { Freedom::Ball } else { Freedom::Hinge },
            if twist[1] - twist[0] < TAU { twist } else { free },
            if swing > 0.0 && swing < PI { swing } else { UNLIMITED },
        ),
    };
    Ok(limit.axis())
}

/// The range of travel that the record of a joint of this kind holds.
pub(super) fn travel_range(freedom: Freedom, [min, max]: [f32; 2]) -> Result<[f32; 2], Error> {
    let refuse = |why: String| Err(Error::invalid("the joint's range", why));
    if !freedom.is_linear() {
        return Err(Error::invalid(freedom.name(), "has no travel, so it cannot have a range"));
    } else if min.is_nan() || max.is_nan() {
        return Err(Error::not_finite("the joint's range"));
    } else if min > max {
        return refuse(format!("runs backwards, from {min} to {max}"));
    } else if min >= UNLIMITED || max <= -UNLIMITED {
        return refuse(format!("lies past the limit of {UNLIMITED:e} m"));
    } else if freedom == Freedom::Distance && max <= 0.0 {
        let why = "must be longer than 0: a ball joint holds two points together";
        return Err(Error::invalid(freedom.name(), why));
    }
    // No length is under 0, and a stop there would have no direction.
    let is_slack = freedom == Freedom::Distance && min <= 0.0;
    Ok([if is_slack { -UNLIMITED } else { min.max(-UNLIMITED) }, max.min(UNLIMITED)])
}

pub(super) fn break_limits([force, torque]: [f32; 2]) -> Result<[f32; 2], Error> {
    Ok([
        check_bound("the force that breaks the joint", force)?,
        check_bound("the torque that breaks the joint", torque)?,
    ])
}

/// The joint's motor, which a spring stands for. It starts with this `travel`.
fn motor(joint: &Joint, travel: f32) -> Result<Option<Motor>, Error> {
    let Some([hertz, damping_ratio]) = joint.spring else { return Ok(joint.motor) };
    if !joint.freedom.is_linear() {
        let why = "has no travel to spring back along: use `Motor::toward`";
        return Err(Error::invalid(joint.freedom.name(), why));
    } else if joint.motor.is_some() {
        return Err(Error::invalid("a joint", "cannot have both a spring and a motor"));
    }
    check_range("the spring's frequency", hertz, 0.0, 1e6)?;
    check_range("the spring's damping ratio", damping_ratio, 0.0, 1e6)?;
    Ok(Some(Motor::slide_to(travel, hertz).with_damping_ratio(damping_ratio)))
}

impl State {
    /// The principal frame of a body, or of [`WORLD`].
    pub(super) fn principal(&self, body: u32) -> Pose {
        self.motions.get(body as usize).map_or(Pose::IDENTITY, |motion| motion.pose())
    }

    /// From a body's own axes to its principal ones.
    fn own_axes(&self, body: u32) -> Quat {
        if body == WORLD { Quat::IDENTITY } else { self.bodies[body as usize].origin.rotation }
    }

    /// The length that a joint's errors are judged against: how far the masses of its `bodies` reach
    /// from its `frames`.
    pub(super) fn joint_size(&self, bodies: [u32; 2], frames: [Pose; 2]) -> f32 {
        let span = |end: usize| {
            let mass = self.bodies.get(bodies[end] as usize).and_then(|record| record.mass);
            let gyration = mass.map(|mass| (mass.principal().0.y / mass.mass()).sqrt());
            gyration.map_or(0.0, |gyration| gyration.hypot(frames[end].position.length()))
        };
        (span(0) + span(1)).max(f32::MIN_POSITIVE)
    }

    pub(super) fn joint_record(&self, joint: &Joint) -> Result<JointRecord, Error> {
        let parent =
            joint.parent.map_or(Ok(WORLD), |body| self.find(body).map(|body| body as u32))?;
        let bodies = [parent, self.find(joint.child)? as u32];
        if bodies[0] == bodies[1] {
            return Err(Error::invalid("a joint", "cannot tie a body to itself"));
        }
        for anchor in joint.anchors {
            check_vector("the joint's anchor", anchor)?;
        }
        check_range("the joint's friction", joint.friction, 0.0, ANY_FORCE)?;
        let anchor = |end: usize| {
            let frame = self.principal(bodies[end]);
            frame.rotation.conjugate() * (joint.anchors[end] - frame.position)
        };
        let frames = [0, 1].map(|end| Pose::new(anchor(end), Quat::IDENTITY));
        let mut record = JointRecord {
            bodies,
            frames,
            axes: Quat::IDENTITY,
            size: self.joint_size(bodies, frames),
            freedom: joint.freedom,
            is_socket: joint.freedom == Freedom::Ball,
            twist: [-UNLIMITED, UNLIMITED],
            swing: UNLIMITED,
            travel: [-UNLIMITED, UNLIMITED],
            friction: joint.friction,
            drive: Drive::default(),
            collides: joint.collides,
            held: [Vec3::ZERO; 2],
            breaks_at: break_limits(joint.breaks_at)?,
            broken: false,
            warm_start: WarmStartCache::default(),
        };
        let [parent, child] =
            bodies.map(|body| self.principal(body).rotation * self.own_axes(body));
        let axis = child.conjugate() * check_direction("the joint's axis", joint.axis)?;
        let axis = joint.limit.map_or(Ok(axis), |limit| bound(&mut record, limit))?;
        let rest = joint.rest.unwrap_or(parent.conjugate() * child);
        self.orient(&mut record, axis, check_rotation("the rest rotation", rest)?);

        let length = joint.anchors[0].distance(joint.anchors[1]);
        let motor = motor(joint, length)?;
        let is_rod = joint.freedom == Freedom::Distance && motor.is_none();
        if let Some(range) = joint.range.or(is_rod.then_some([length; 2])) {
            record.travel = travel_range(record.freedom, range)?;
        }
        record.drive = motor.map_or(Ok(record.drive), |motor| motor.drive(&record))?;
        Ok(record)
    }

    /// Points the joint's frames along `axis`, which is in the child's axes, to coincide at `rest`.
    pub(super) fn orient(&self, record: &mut JointRecord, axis: Vec3, rest: Quat) {
        let axis = axis.normalize();
        let beside = axis.any_orthonormal_vector();
        record.axes = Quat::from_rotation_axes(axis, beside, axis.cross(beside)).normalize();
        record.frames[0].rotation =
            (self.own_axes(record.bodies[0]) * rest * record.axes).normalize();
        record.frames[1].rotation = (self.own_axes(record.bodies[1]) * record.axes).normalize();
        record.drive = Drive::default();
        // A range of over a turn holds the first angle more than once: the nearest to 0 is meant.
        let [low, high] = record.twist;
        let angle =
            if high - low < TAU { (low + high) / 2.0 } else { 0f32.max(low + PI).min(high - PI) };
        let (twist_slack, swing_slack) = (UNLIMITED, UNLIMITED);
        record.warm_start = WarmStartCache {
            point: record.warm_start.point,
            angle,
            twist_slack,
            swing_slack,
            ..WarmStartCache::default()
        };
    }
}
