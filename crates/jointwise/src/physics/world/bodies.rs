//! Adding, reading, changing and removing bodies.

use glam::{Mat3, Vec3};

use super::World;
use crate::Error;
use crate::physics::body::check_kind;
use crate::physics::checks::{check_range, check_vector};
#[cfg(feature = "contacts")]
use crate::physics::collision::Collider;
use crate::physics::state::{Activity, BodyRecord, Motion, State};
use crate::physics::{Body, BodyId, BodyKind, BodyState, Pose};
use crate::simd::MAX_WIDTH;

const MOST_BODIES: usize = 1_000_000;

impl World {
    /// Adds a body. A fixed one ignores the velocities that it was given.
    ///
    /// # Errors
    /// If a value is not finite or is outside its range, a dynamic body has no mass or has a flat
    /// mesh or a height field as its shape, or the world already holds a million bodies.
    pub fn add(&mut self, body: Body) -> Result<BodyId, Error> {
        let body = body.checked()?;
        let state = &mut self.state;
        if state.bodies.len() >= MOST_BODIES {
            return Err(Error::TooMany { what: "bodies", limit: MOST_BODIES });
        }
        let principal =
            body.mass.map_or(Pose::IDENTITY, |mass| Pose::new(mass.center(), mass.principal().1));
        let origin = principal.inverse();
        let record = BodyRecord {
            kind: body.kind,
            mass: body.mass,
            origin,
            damping: body.damping,
            shape: body.shape.map(|(shape, pose)| (shape, origin * pose)),
            grows_from: None,
            material: body.material,
            load: None,
            target: None,
            ignored: Vec::new(),
            joints: Vec::new(),
        };
        #[cfg(feature = "contacts")]
        let collider = Collider::new(&record, record.kind)?;
        let id = BodyId(state.bodies.insert(record));
        let padded = state.bodies.span().next_multiple_of(MAX_WIDTH);
        state.motions.resize(padded, Motion::default());
        state.activity.resize(padded, Activity::Idle);
        state.sleep_states.resize(padded, Default::default());

        let motion = &mut state.motions[id.index()];
        motion.place(body.pose * principal);
        motion.velocity = body.velocity;
        motion.set_angular_velocity(body.angular_velocity);
        state.apply_kind(id.index());
        #[cfg(feature = "contacts")]
        self.collision.insert(state, id.index(), collider);
        Ok(id)
    }

    /// Removes a body and its joints, and wakes whatever touched it.
    ///
    /// # Errors
    /// If it was already removed.
    pub fn remove(&mut self, body: BodyId) -> Result<(), Error> {
        let state = &mut self.state;
        let body = state.find(body)?;
        state.detach(body as u32);
        #[cfg(feature = "contacts")]
        self.collision.remove(state, body);
        state.loaded.retain(|&other| other as usize != body);
        state.forget_target(body);
        state.growing.retain(|&other| other as usize != body);
        state.bodies.remove(body);
        (state.motions[body], state.activity[body]) = (Motion::default(), Activity::Idle);
        state.sleep_states[body] = Default::default();
        Ok(())
    }

    /// Whether the id names a body that is here.
    pub fn contains(&self, body: BodyId) -> bool {
        self.state.find(body).is_ok()
    }

    /// How many bodies there are.
    pub fn len(&self) -> usize {
        self.state.bodies.len()
    }

    /// Whether there are no bodies.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every body, in order of [`BodyId::index`].
    pub fn bodies(&self) -> impl Iterator<Item = BodyId> {
        self.state.bodies.iter().map(|(body, _)| self.state.id(body))
    }

    /// Where the body's origin is at [`time`](Self::time).
    ///
    /// # Errors
    /// If it was removed.
    pub fn pose(&self, body: BodyId) -> Result<Pose, Error> {
        Ok(self.state.pose(self.state.find(body)?))
    }

    /// Where the body's origin is at the clock that [`advance`](Self::advance) keeps.
    ///
    /// # Errors
    /// If it was removed.
    #[doc(alias("interpolated pose"))]
    pub fn drawn_pose(&self, body: BodyId) -> Result<Pose, Error> {
        let body = self.state.find(body)?;
        Ok(self.state.drawn_frame(body) * self.state.bodies[body].origin)
    }

    /// Where the body's origin was `fraction` of the way through the last step. Its centre of mass
    /// goes straight, and it turns about that at an even rate.
    ///
    /// # Errors
    /// If it was removed, or `fraction` is outside 0 to 1.
    pub fn pose_within_step(&self, body: BodyId, fraction: f32) -> Result<Pose, Error> {
        let body = self.state.find(body)?;
        check_range("the fraction of a step", fraction, 0.0, 1.0)?;
        Ok(self.state.motions[body].pose_within_step(fraction) * self.state.bodies[body].origin)
    }

    /// All that is known of the body at [`time`](Self::time).
    ///
    /// # Errors
    /// If it was removed.
    pub fn state(&self, body: BodyId) -> Result<BodyState, Error> {
        let body = self.state.find(body)?;
        let (record, motion) = (&self.state.bodies[body], &self.state.motions[body]);
        let activity = self.state.activity[body];
        let pose = self.state.pose(body);
        let (mass, inertia) = record.mass.map_or((0.0, Mat3::ZERO), |m| (m.mass(), m.inertia()));
        let angular_velocity = motion.angular_velocity();
        let (angular_momentum, turning) = if motion.is_dynamic() {
            let own_momentum = motion.own_spin / motion.inverse_moment;
            let own_velocity = motion.own_spin * motion.agility();
            (motion.spin / motion.inverse_moment, own_momentum.dot(own_velocity))
        } else {
            let momentum =
                pose.rotation * (inertia * (pose.rotation.conjugate() * angular_velocity));
            (momentum, momentum.dot(angular_velocity))
        };
        Ok(BodyState {
            kind: record.kind,
            pose,
            center: motion.center,
            mass,
            inertia,
            velocity: motion.velocity,
            angular_velocity,
            angular_momentum,
            energy: (mass * motion.velocity.length_squared() + turning) / 2.0,
            asleep: activity == Activity::Asleep,
            free: activity == Activity::Free && motion.is_dynamic(),
        })
    }

    /// Puts the body's origin at `pose` at once, passing through whatever lies between. It keeps
    /// its velocity and angular velocity.
    ///
    /// # Errors
    /// If it was removed, or the pose is not finite.
    #[doc(alias("teleport"))]
    pub fn set_pose(&mut self, body: BodyId, pose: Pose) -> Result<(), Error> {
        let state = &mut self.state;
        let (body, pose) = (state.find(body)?, pose.checked()?);
        state.cancel_target(body);
        let motion = &mut state.motions[body];
        let angular_velocity = motion.angular_velocity();
        motion.place(pose * state.bodies[body].origin.inverse());
        motion.set_angular_velocity(angular_velocity);
        state.wake(body);
        state.wake_jointed(body);
        #[cfg(feature = "contacts")]
        self.collision.teleport(state, body);
        Ok(())
    }

    /// Sets the velocity of the centre of mass (m/s, world axes). A fixed body ignores it.
    ///
    /// # Errors
    /// If the body was removed, or the velocity is not finite.
    pub fn set_velocity(&mut self, body: BodyId, velocity: Vec3) -> Result<(), Error> {
        check_vector("the velocity", velocity)?;
        self.set_moving(body, |motion| motion.velocity = velocity)
    }

    /// Sets the angular velocity (rad/s, world axes). A fixed body ignores it.
    ///
    /// # Errors
    /// If the body was removed, or the velocity is not finite.
    pub fn set_angular_velocity(&mut self, body: BodyId, velocity: Vec3) -> Result<(), Error> {
        check_vector("the angular velocity", velocity)?;
        self.set_moving(body, |motion| motion.set_angular_velocity(velocity))
    }

    fn set_moving(&mut self, body: BodyId, change: impl FnOnce(&mut Motion)) -> Result<(), Error> {
        let body = self.state.find(body)?;
        if self.state.bodies[body].kind != BodyKind::Fixed {
            self.state.cancel_target(body);
            change(&mut self.state.motions[body]);
            self.state.wake(body);
        }
        Ok(())
    }

    /// Changes what moves the body. It keeps its velocities, unless it becomes fixed.
    ///
    /// # Errors
    /// If it was removed, or is to be dynamic and has no mass, or has a flat mesh or a height field.
    pub fn set_kind(&mut self, body: BodyId, kind: BodyKind) -> Result<(), Error> {
        let state = &mut self.state;
        let body = state.find(body)?;
        let record = &mut state.bodies[body];
        if kind == record.kind {
            return Ok(());
        }
        check_kind(kind, record.mass.as_ref())?;
        #[cfg(feature = "contacts")]
        let collider = Collider::new(record, kind)?;
        record.kind = kind;
        record.grows_from = record.grows_from.filter(|_| kind != BodyKind::Dynamic);
        state.forget_target(body);
        state.apply_kind(body);
        #[cfg(feature = "contacts")]
        self.collision.insert(state, body, collider);
        Ok(())
    }

    /// Takes a body out of the simulation, or puts it back. A disabled body does not move, collide
    /// or stop rays, and its joints do nothing. Whatever leant or hung on it wakes.
    ///
    /// It keeps its id, and can be read and changed: its velocities, forces and kinematic target
    /// take effect once it is enabled. A joint whose ends have parted meanwhile pulls them
    /// together.
    ///
    /// # Errors
    /// If it was removed.
    pub fn set_enabled(&mut self, body: BodyId, enabled: bool) -> Result<(), Error> {
        let state = &mut self.state;
        let body = state.find(body)?;
        if enabled == state.is_enabled(body) {
            return Ok(());
        }
        if enabled {
            let record = &state.bodies[body];
            #[cfg(feature = "contacts")]
            let collider = Collider::new(record, record.kind)?;
            state.activity[body] = Activity::awake(record.kind);
            #[cfg(feature = "contacts")]
            self.collision.insert(state, body, collider);
        } else {
            #[cfg(feature = "contacts")]
            self.collision.remove(state, body);
            state.activity[body] = Activity::Disabled;
            state.interrupt_target(body);
            state.motions[body].reset_previous_pose();
        }
        state.wake(body);
        state.wake_jointed(body);
        Ok(())
    }

    /// Whether the body is simulated: see [`set_enabled`](Self::set_enabled).
    ///
    /// # Errors
    /// If it was removed.
    pub fn is_enabled(&self, body: BodyId) -> Result<bool, Error> {
        Ok(self.state.is_enabled(self.state.find(body)?))
    }

    /// Wakes the body and, on the next step, all that it touches or is joined to.
    ///
    /// # Errors
    /// If it was removed.
    pub fn wake(&mut self, body: BodyId) -> Result<(), Error> {
        self.state.find(body).map(|body| self.state.wake(body))
    }
}

impl State {
    /// Brings the body's motion into line with the kind in its record.
    fn apply_kind(&mut self, body: usize) {
        let (record, motion) = (&self.bodies[body], &mut self.motions[body]);
        motion.set_mass_from(record);
        if record.kind == BodyKind::Fixed {
            motion.stop();
        }
        if self.is_enabled(body) {
            self.activity[body] = Activity::awake(record.kind);
        }
        self.sleep_states[body].seconds = 0.0;
    }
}
