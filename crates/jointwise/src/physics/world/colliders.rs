//! Changing a body's shape and mass, and what it collides with: groups and ignored pairs.

use super::World;
use crate::Error;
use crate::physics::body::check_shape;
use crate::physics::checks::check_vector;
#[cfg(feature = "contacts")]
use crate::physics::collision::Collider;
use crate::physics::joint_record::WORLD;
use crate::physics::state::{BodyRecord, State};
use crate::physics::{BodyId, BodyKind, MassProperties, Pose, Shape};

impl World {
    /// Puts a body in other groups: see [`Body::with_groups`](crate::physics::Body::with_groups).
    /// A change wakes it, and all that it touched or now touches.
    ///
    /// # Errors
    /// If it was removed.
    pub fn set_groups(
        &mut self,
        body: BodyId,
        member: u32,
        collides_with: u32,
    ) -> Result<(), Error> {
        let body = self.state.find(body)?;
        let mut record = self.state.bodies[body].clone();
        let material = &mut record.material;
        if (material.member, material.collides_with) == (member, collides_with) {
            return Ok(());
        }
        (material.member, material.collides_with) = (member, collides_with);
        self.replace_record(body, record)
    }

    /// The groups that a body is a member of, and those that it collides with.
    ///
    /// # Errors
    /// If it was removed.
    pub fn groups(&self, body: BodyId) -> Result<(u32, u32), Error> {
        let material = &self.state.bodies[self.state.find(body)?].material;
        Ok((material.member, material.collides_with))
    }

    /// Gives a body another shape at once, at `pose` in the body's frame. Its mass stays. What it
    /// touched wakes, and what it now overlaps is eased out.
    ///
    /// # Errors
    /// If the body was removed, or [`add`](Self::add) would refuse it with this shape.
    pub fn set_shape(&mut self, body: BodyId, shape: Shape, pose: Pose) -> Result<(), Error> {
        let body = self.state.find(body)?;
        let record = self.state.reshaped(body, shape, pose)?;
        self.start_afresh(body, record)
    }

    /// Gives a body another mass, in its own frame. Its origin, shape, joints and forces stay where
    /// they are, and it keeps its velocity and angular velocity. A kinematic target is dropped.
    ///
    /// # Errors
    /// If the body was removed, or the centre of mass is too far away.
    pub fn set_mass(&mut self, body: BodyId, mass: MassProperties) -> Result<(), Error> {
        let state = &mut self.state;
        let body = state.find(body)?;
        check_vector("the centre of mass", mass.center())?;
        state.cancel_target(body);
        let mut record = state.bodies[body].clone();
        let principal = Pose::new(mass.center(), mass.principal().1);
        // From the old principal frame to the new.
        let change = principal.inverse() * record.origin.inverse();
        let rebased = |pose: Pose| {
            Pose::new(
                change.transform_point(pose.position),
                (change.rotation * pose.rotation).normalize(),
            )
        };
        (record.mass, record.origin) = (Some(mass), principal.inverse());
        record.shape = record.shape.map(|(shape, pose)| (shape, rebased(pose)));
        record.load = record.load.map(|load| load.rebased(change));
        for &joint in &record.joints {
            let joint = &mut state.joints[joint as usize];
            let end = usize::from(joint.bodies[1] as usize == body);
            joint.frames[end] = rebased(joint.frames[end]);
        }
        let (pose, motion) = (state.pose(body), &mut state.motions[body]);
        let angular_velocity = motion.angular_velocity();
        motion.place(pose * principal);
        motion.set_mass_from(&record);
        motion.set_angular_velocity(angular_velocity);
        state.wake_jointed(body);
        self.start_afresh(body, record)?;
        let state = &mut self.state;
        for index in 0..state.bodies[body].joints.len() {
            let joint = state.bodies[body].joints[index] as usize;
            state.joints[joint].size =
                state.joint_size(state.joints[joint].bodies, state.joints[joint].frames);
        }
        Ok(())
    }

    /// As [`set_shape`](Self::set_shape), for a kinematic or fixed body that swells or shrinks. Its
    /// surface moves there over the next call that takes a step, and pushes what lies on it.
    ///
    /// # Errors
    /// As `set_shape`, or if the body is dynamic.
    pub fn grow_to(&mut self, body: BodyId, shape: Shape, pose: Pose) -> Result<(), Error> {
        let body = self.state.find(body)?;
        let old = &self.state.bodies[body];
        if old.kind == BodyKind::Dynamic {
            return Err(Error::invalid("a body that grows", "must be kinematic or fixed"));
        }
        let mut record = self.state.reshaped(body, shape, pose)?;
        if let (Some((from, from_pose)), Some((_, to_pose))) = (&old.shape, &record.shape) {
            let (low, high) = old.grows_from.unwrap_or_else(|| from.bounds());
            let shift = to_pose.rotation.conjugate() * (from_pose.position - to_pose.position);
            record.grows_from = Some((low + shift, high + shift));
        }
        let starts = old.grows_from.is_none() && record.grows_from.is_some();
        self.replace_record(body, record)?;
        self.state.growing.extend(starts.then_some(body as u32));
        Ok(())
    }

    /// Keeps two bodies from colliding with each other, until
    /// [`allow_contacts`](Self::allow_contacts). A second call changes nothing.
    ///
    /// # Errors
    /// If either was removed.
    pub fn ignore_contacts(&mut self, first: BodyId, second: BodyId) -> Result<(), Error> {
        let bodies = [self.state.find(first)? as u32, self.state.find(second)? as u32];
        if first != second && self.state.times_ignored(bodies) == 0 {
            self.state.set_ignored(bodies, true);
        }
        Ok(())
    }

    /// Undoes [`ignore_contacts`](Self::ignore_contacts). Their groups, or a joint between them,
    /// may still keep the two from colliding.
    ///
    /// # Errors
    /// If either was removed.
    pub fn allow_contacts(&mut self, first: BodyId, second: BodyId) -> Result<(), Error> {
        let bodies = [self.state.find(first)? as u32, self.state.find(second)? as u32];
        for _ in 0..self.state.times_ignored(bodies) {
            self.state.set_ignored(bodies, false);
        }
        Ok(())
    }

    /// As [`replace_record`](Self::replace_record), where the old manifolds no longer lie on it.
    fn start_afresh(&mut self, body: usize, record: BodyRecord) -> Result<(), Error> {
        #[cfg(feature = "contacts")]
        {
            // A refusal must come before any change.
            Collider::new(&record, record.kind)?;
            self.collision.remove(&mut self.state, body);
        }
        self.replace_record(body, record)
    }

    /// Gives the body a collider for `record`. It keeps its manifolds, and their warm starts.
    pub(super) fn replace_record(&mut self, body: usize, record: BodyRecord) -> Result<(), Error> {
        #[cfg(feature = "contacts")]
        let collider = Collider::new(&record, record.kind)?;
        self.state.bodies[body] = record;
        self.state.wake(body);
        #[cfg(feature = "contacts")]
        self.collision.insert(&mut self.state, body, collider);
        Ok(())
    }
}

impl State {
    fn reshaped(&self, body: usize, shape: Shape, pose: Pose) -> Result<BodyRecord, Error> {
        let record = &self.bodies[body];
        let pose = record.origin * check_shape(&shape, pose)?;
        Ok(BodyRecord { shape: Some((shape, pose)), grows_from: None, ..record.clone() })
    }

    /// The shapes that grew in this step have arrived.
    pub(super) fn finish_growth(&mut self) {
        for body in self.growing.drain(..) {
            self.bodies[body as usize].grows_from = None;
        }
    }

    /// How many of the reasons for two bodies not to collide are the caller's, and not a joint's.
    fn times_ignored(&self, mut bodies: [u32; 2]) -> usize {
        // A floor may ignore thousands of bodies, each of which lists only it.
        bodies.sort_by_key(|&body| self.bodies[body as usize].ignored.len());
        let (record, other) = (&self.bodies[bodies[0] as usize], bodies[1]);
        let reasons = record.ignored.iter().filter(|&&listed| listed == other).count();
        let joints = record.joints.iter().map(|&joint| &self.joints[joint as usize]);
        reasons.saturating_sub(joints.filter(|j| !j.collides && j.bodies.contains(&other)).count())
    }

    /// Adds or takes away one reason for two bodies not to collide.
    pub(super) fn set_ignored(&mut self, [first, second]: [u32; 2], ignored: bool) {
        if first == WORLD {
            return;
        }
        for (body, other) in [(first, second), (second, first)] {
            let list = &mut self.bodies[body as usize].ignored;
            if ignored {
                list.push(other);
            } else if let Some(at) = list.iter().position(|&listed| listed == other) {
                list.swap_remove(at);
            }
        }
        #[cfg(feature = "contacts")]
        self.pair_cache.disturb(if self.motions[second as usize].is_dynamic() {
            second
        } else {
            first
        });
    }
}
