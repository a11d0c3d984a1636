//! What happens to bodies between two steps, where the world does not stop for it.
//!
//! A body that is let go or struck part-way through a step takes only that part's share of its new
//! speed during the step, and the rest after it. In free flight it then ends the step exactly where
//! and as fast as it should be, and on the way it collides as any body does.

use std::collections::BTreeMap;

use jointwise::Error;
use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{BodyId, BodyState, Pose, World};

/// Since the last step.
#[derive(Clone, Default)]
pub struct Late {
    /// By their place among the scene's bodies: those whose state in the world is of a later time
    /// than the world's, with that time.
    pub restarts: BTreeMap<usize, (BodyId, f64)>,
    pub blows: Vec<Blow>,
}

#[derive(Clone, Copy)]
pub struct Blow {
    pub time: f64,
    pub body: BodyId,
    /// In N·s.
    pub impulse: Vec3,
    /// From the centre of mass to where it strikes.
    pub arm: Vec3,
}

impl Late {
    /// Takes `world` through the `seconds` that end at `end`.
    pub fn step(self, world: &mut World, end: f64, seconds: f64) -> Result<(), Error> {
        let (gravity, whole) = (world.gravity(), seconds as f32);
        let share_after = |time: f64| ((end - time) / seconds).clamp(0.0, 1.0) as f32;
        let mut owed = Vec::new();
        for &(body, time) in self.restarts.values() {
            let (state, share) = (world.state(body)?, share_after(time));
            let velocity = state.velocity * share + gravity * (whole * (share * share - 1.0) / 2.0);
            world.set_velocity(body, velocity)?;
            world.set_angular_velocity(body, state.angular_velocity * share)?;
            let rest = state.velocity + gravity * (whole * (share - 1.0)) - velocity;
            owed.push((body, rest, state.angular_velocity * (1.0 - share)));
        }
        self.strike(world, share_after)?;
        world.try_step()?;
        for (body, velocity, spin) in owed {
            let state = world.state(body)?;
            world.set_velocity(body, state.velocity + velocity)?;
            world.set_angular_velocity(body, state.angular_velocity + spin)?;
        }
        self.strike(world, |time| 1.0 - share_after(time))
    }

    /// Deals a share of each blow, by its time.
    fn strike(&self, world: &mut World, share: impl Fn(f64) -> f32) -> Result<(), Error> {
        for blow in &self.blows {
            // A ragdoll may have left the world since.
            if let Ok(state) = world.state(blow.body) {
                world.apply_impulse(
                    blow.body,
                    blow.impulse * share(blow.time),
                    state.center + blow.arm,
                )?;
            }
        }
        Ok(())
    }
}

/// The pose and the velocity of a body `seconds` on, if nothing but gravity acts on it that does not already.
pub fn ahead(state: &BodyState, gravity: Vec3, seconds: f32) -> (Pose, Vec3) {
    let gain = if state.free { gravity * seconds } else { Vec3::ZERO };
    let turn = Quat::from_scaled_axis(state.angular_velocity * seconds);
    let center = state.center + (state.velocity + gain / 2.0) * seconds;
    let pose = Pose::new(
        center + turn * (state.pose.position - state.center),
        (turn * state.pose.rotation).normalize(),
    );
    (pose, state.velocity + gain)
}
