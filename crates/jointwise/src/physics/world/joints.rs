//! Adding, reading, changing and removing joints.

use glam::{Quat, Vec3};

use super::World;
use super::joint_frames::{bound, break_limits, travel_range};
use crate::Error;
use crate::ik::Limit;
use crate::physics::checks::check_rotation;
use crate::physics::joint_record::{Drive, Freedom, UNLIMITED, WORLD, WarmStartCache};
use crate::physics::state::State;
use crate::physics::{Joint, JointId, JointState, Motor};

const MOST_JOINTS: usize = 1_000_000;

impl World {
    /// Adds a joint between its bodies as they stand now, and wakes them.
    ///
    /// # Errors
    /// If a body was removed or both are the same, a value is not finite or is outside its range,
    /// an option does not apply to this kind of joint, or the world already holds a million joints.
    pub fn add_joint(&mut self, joint: Joint) -> Result<JointId, Error> {
        let state = &mut self.state;
        if state.joints.len() >= MOST_JOINTS {
            return Err(Error::TooMany { what: "joints", limit: MOST_JOINTS });
        }
        let record = state.joint_record(&joint)?;
        if !record.collides {
            state.set_ignored(record.bodies, true);
        }
        state.wake_both(record.bodies);
        let (bodies, key) = (record.bodies, state.joints.insert(record));
        real(bodies).for_each(|body| state.bodies[body].joints.push(key.index));
        state.list_if_breakable(key.index);
        Ok(JointId(key))
    }

    /// Removes a joint, and wakes its bodies.
    ///
    /// # Errors
    /// If it was already removed, alone or with one of its bodies.
    pub fn remove_joint(&mut self, joint: JointId) -> Result<(), Error> {
        self.state.find_joint(joint).map(|joint| self.state.remove_joint(joint))
    }

    /// Sets or removes a joint's motor. A change wakes its bodies.
    ///
    /// # Errors
    /// If the joint was removed or is fixed, the motor turns and the joint slides or the other way
    /// round, or a value is not finite or is negative.
    pub fn set_motor(&mut self, joint: JointId, motor: Option<Motor>) -> Result<(), Error> {
        let joint = self.state.find_joint(joint)?;
        let record = &mut self.state.joints[joint];
        let drive = motor.map_or(Ok(Drive::default()), |motor| motor.drive(record))?;
        if std::mem::replace(&mut record.drive, drive) != drive {
            let bodies = record.bodies;
            self.state.wake_both(bodies);
        }
        Ok(())
    }

    /// Gives a joint a new limit about a new rest rotation, as [`Joint::with_limit`] and
    /// [`Joint::with_rest`] do. Its motor is removed, as its goal was measured from the old rest.
    ///
    /// # Errors
    /// If the joint was removed or is no ball joint or hinge, or a value is not valid.
    pub fn set_limit(&mut self, joint: JointId, limit: Limit, rest: Quat) -> Result<(), Error> {
        let joint = self.state.find_joint(joint)?;
        let mut record = self.state.joints[joint].clone();
        let axis = bound(&mut record, limit)?;
        // These are in the world's axes, and still hold: a muscle keeps its tone as its limit
        // moves.
        let WarmStartCache { motor, friction, .. } = record.warm_start;
        self.state.orient(&mut record, axis, check_rotation("the rest rotation", rest)?);
        (record.warm_start.motor, record.warm_start.friction) = (motor, friction);
        self.state.wake_both(record.bodies);
        self.state.joints[joint] = record;
        Ok(())
    }

    /// Gives a slider or distance joint a new range, as [`Joint::with_range`] does. A change wakes
    /// its bodies. Shorten a rope a little before each step to wind it in.
    ///
    /// # Errors
    /// If the joint was removed or is of another kind, or the range is not valid.
    pub fn set_range(&mut self, joint: JointId, min: f32, max: f32) -> Result<(), Error> {
        let joint = self.state.find_joint(joint)?;
        let record = &mut self.state.joints[joint];
        let range = travel_range(record.freedom, [min, max])?;
        if std::mem::replace(&mut record.travel, range) != range {
            record.warm_start.twist_slack = UNLIMITED;
            let bodies = record.bodies;
            self.state.wake_both(bodies);
        }
        Ok(())
    }

    /// Sets the force (N) and the torque (N·m) past which a joint breaks. Infinity is never. A
    /// change wakes its bodies, and mends no joint that has broken.
    ///
    /// # Errors
    /// If the joint was removed, or a value is negative or NaN.
    pub fn set_break_limits(
        &mut self,
        joint: JointId,
        force: f32,
        torque: f32,
    ) -> Result<(), Error> {
        let (joint, limits) = (self.state.find_joint(joint)?, break_limits([force, torque])?);
        let record = &mut self.state.joints[joint];
        if std::mem::replace(&mut record.breaks_at, limits) != limits {
            let bodies = record.bodies;
            self.state.wake_both(bodies);
            self.state.list_if_breakable(joint as u32);
        }
        Ok(())
    }

    /// Where the joint's ends are, how far it has turned or travelled, and the load that it holds.
    ///
    /// # Errors
    /// If it was removed.
    pub fn joint_state(&self, joint: JointId) -> Result<JointState, Error> {
        let record = &self.state.joints[self.state.find_joint(joint)?];
        let [parent, child] =
            [0, 1].map(|end| self.state.principal(record.bodies[end]) * record.frames[end]);
        let offset = child.position - parent.position;
        let holds = !record.broken
            && real(record.bodies).all(|body| self.state.is_enabled(body))
            && real(record.bodies).any(|body| self.state.motions[body].is_dynamic());
        let [force, torque] = if holds { record.held } else { [Vec3::ZERO; 2] };
        Ok(JointState {
            travel: match record.freedom {
                Freedom::Slider => offset.dot(parent.rotation * Vec3::X),
                Freedom::Distance => offset.length(),
                Freedom::Ball | Freedom::Hinge | Freedom::Fixed => 0.0,
            },
            force,
            torque,
            broken: record.broken,
            anchors: [parent.position, child.position],
            rotation: record.axes
                * parent.rotation.conjugate()
                * child.rotation
                * record.axes.conjugate(),
        })
    }
}

/// Those of a joint's ends that are not the world.
fn real(bodies: [u32; 2]) -> impl Iterator<Item = usize> {
    bodies.into_iter().filter(|&body| body != WORLD).map(|body| body as usize)
}

impl State {
    fn find_joint(&self, joint: JointId) -> Result<usize, Error> {
        self.joints.find(joint.0).ok_or(Error::StaleId { kind: "joint" })
    }

    fn wake_both(&mut self, bodies: [u32; 2]) {
        real(bodies).for_each(|body| self.wake(body));
    }

    fn remove_joint(&mut self, joint: usize) {
        if let Some(record) = self.joints.remove(joint) {
            if !record.collides {
                self.set_ignored(record.bodies, false);
            }
            real(record.bodies)
                .for_each(|body| self.bodies[body].joints.retain(|&other| other as usize != joint));
            self.wake_both(record.bodies);
            self.list_if_breakable(joint as u32);
        }
    }

    /// Brings the list of joints that may break into line with this slot.
    fn list_if_breakable(&mut self, joint: u32) {
        let may_break = self.joints.get(joint as usize).is_some_and(|record| record.may_break());
        match self.breakable.binary_search(&joint) {
            Ok(at) if !may_break => _ = self.breakable.remove(at),
            Err(at) if may_break => self.breakable.insert(at, joint),
            _ => {}
        }
    }

    /// Reports the joints that the solver has just broken, and lets their bodies collide.
    pub(super) fn record_breaks(&mut self) {
        let mut breakable = std::mem::take(&mut self.breakable);
        breakable.retain(|&joint| {
            let record = &mut self.joints[joint as usize];
            if !record.broken {
                return true;
            }
            let bodies = record.bodies;
            if !std::mem::replace(&mut record.collides, true) {
                self.set_ignored(bodies, false);
            }
            self.wake_both(bodies);
            self.events.broken.push(JointId(self.joints.key(joint as usize)));
            false
        });
        self.breakable = breakable;
    }

    /// Removes the body's joints, and every rule that keeps it from colliding.
    pub(super) fn detach(&mut self, body: u32) {
        for joint in std::mem::take(&mut self.bodies[body as usize].joints) {
            self.remove_joint(joint as usize);
        }
        for other in std::mem::take(&mut self.bodies[body as usize].ignored) {
            self.bodies[other as usize].ignored.retain(|&ignored| ignored != body);
        }
    }

    /// Wakes the bodies that are tied to this one, which may itself be unable to sleep.
    pub(super) fn wake_jointed(&mut self, body: usize) {
        for at in 0..self.bodies[body].joints.len() {
            let record = &self.joints[self.bodies[body].joints[at] as usize];
            if !record.broken {
                self.wake_both(record.bodies);
            }
        }
    }
}
