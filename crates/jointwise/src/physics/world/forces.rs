//! Impulses and forces on dynamic bodies.

use glam::Vec3;

use super::World;
use crate::Error;
use crate::physics::BodyId;
use crate::physics::checks::{LARGEST, check_vector};
use crate::physics::state::{Activity, Load, State};

impl World {
    /// Strikes `body` with `impulse` (N·s, world axes) at `point` (metres, world space).
    ///
    /// Momentum changes at once; the pose moves on the next step. Only a dynamic body responds.
    ///
    /// # Errors
    /// If `body` was removed, an argument is not finite, or the speed would pass its limit.
    pub fn apply_impulse(&mut self, body: BodyId, impulse: Vec3, point: Vec3) -> Result<(), Error> {
        let body = self.state.find(body)?;
        check_finite("the impulse", impulse)?;
        check_vector("the point of the impulse", point)?;
        self.state.strike(body, impulse, (point - self.state.motions[body].center).cross(impulse))
    }

    /// Adds `impulse` (N·m·s, world axes) to the angular momentum of a dynamic body.
    ///
    /// # Errors
    /// As [`apply_impulse`](Self::apply_impulse).
    pub fn apply_angular_impulse(&mut self, body: BodyId, impulse: Vec3) -> Result<(), Error> {
        let body = self.state.find(body)?;
        check_finite("the angular impulse", impulse)?;
        self.state.strike(body, Vec3::ZERO, impulse)
    }

    /// Pulls on `body` with `force` (newtons) until [`clear_forces`](Self::clear_forces).
    ///
    /// The force keeps its direction in the world. It acts on the part of the body that is at
    /// `point` (world space) now, wherever that goes. Only a dynamic body responds.
    ///
    /// # Errors
    /// If `body` was removed, an argument is not finite, or the acceleration would pass its limit.
    pub fn add_force(&mut self, body: BodyId, force: Vec3, point: Vec3) -> Result<(), Error> {
        let body = self.state.find(body)?;
        check_finite("the force", force)?;
        check_vector("the point of the force", point)?;
        let motion = &self.state.motions[body];
        let arm = motion.rotation.conjugate() * (point - motion.center);
        self.state.add_load(body, |load| {
            load.force += force;
            (0..3).for_each(|axis| load.levers[axis] += force * arm[axis]);
        })
    }

    /// Twists `body` with `torque` (N·m, world axes) until [`clear_forces`](Self::clear_forces).
    ///
    /// # Errors
    /// As [`add_force`](Self::add_force).
    pub fn add_torque(&mut self, body: BodyId, torque: Vec3) -> Result<(), Error> {
        let body = self.state.find(body)?;
        check_finite("the torque", torque)?;
        self.state.add_load(body, |load| load.torque += torque)
    }

    /// Ends the forces and torques that were added to `body`.
    ///
    /// # Errors
    /// If it was removed.
    pub fn clear_forces(&mut self, body: BodyId) -> Result<(), Error> {
        let body = self.state.find(body)?;
        if let Some(load) = &mut self.state.bodies[body].load {
            *load = Load::default();
            self.state.wake(body);
        }
        Ok(())
    }
}

/// A force may be as large as its body is heavy, so only its effect has a limit.
fn check_finite(what: &str, vector: Vec3) -> Result<(), Error> {
    if vector.is_finite() { Ok(()) } else { Err(Error::not_finite(what)) }
}

impl State {
    fn strike(&mut self, body: usize, impulse: Vec3, angular_impulse: Vec3) -> Result<(), Error> {
        let mut motion = self.motions[body];
        if motion.is_dynamic() {
            motion.apply_impulse(impulse, angular_impulse);
            check_vector("the velocity after the impulse", motion.velocity)?;
            check_vector("the angular velocity after the impulse", motion.angular_velocity())?;
            self.motions[body] = motion;
            self.wake(body);
        }
        Ok(())
    }

    fn add_load(&mut self, body: usize, add: impl FnOnce(&mut Load)) -> Result<(), Error> {
        let record = &mut self.bodies[body];
        let mut load = record.load.unwrap_or_default();
        add(&mut load);
        let Some(mass) = record.mass else { return Ok(()) };
        let inertia = mass.inertia();
        let moment = inertia.x_axis.x + inertia.y_axis.y + inertia.z_axis.z;
        let torque = load.levers.iter().fold(load.torque.abs(), |sum, lever| sum + lever.abs());
        check_vector("the acceleration from the force", load.force / mass.mass())?;
        if (torque / moment).max_element() > LARGEST {
            let why = format!("would spin the body up past the limit of {LARGEST:e} rad/s²");
            return Err(Error::invalid("the torque", why));
        }
        if record.load.replace(load).is_none() {
            self.loaded.push(body as u32);
        }
        self.wake(body);
        Ok(())
    }

    /// Gives each free body what its load adds in `seconds`. Half before a flight and half after
    /// keeps the energy of a top or a pendulum bounded.
    pub(super) fn apply_loads_to_free_bodies(&mut self, seconds: f32) {
        for &body in &self.loaded {
            let (body, motion) = (body as usize, &mut self.motions[body as usize]);
            if let (Some(load), Activity::Free) = (&self.bodies[body].load, self.activity[body]) {
                motion.apply_impulse(load.force * seconds, load.torque(motion.rotation) * seconds);
            }
        }
    }
}
