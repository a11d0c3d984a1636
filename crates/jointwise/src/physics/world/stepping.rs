//! The clock, and the order of a step.

use super::World;
use super::kinematic::Stride;
use crate::Error;
use crate::physics::BodyId;
use crate::physics::flight::fly;
use crate::physics::state::target::KinematicTarget;

/// The most steps that one call to `advance` takes.
const MOST_STEPS: usize = 10_000_000;

/// Working memory, so that a steady step allocates nothing.
#[derive(Default)]
pub(super) struct Scratch {
    strides: Vec<Stride>,
    /// As they were before the call.
    targets: Vec<KinematicTarget>,
    #[cfg(feature = "contacts")]
    pairs: Vec<[crate::physics::BodyId; 2]>,
}

impl World {
    /// Takes one step, and sets the drawing clock to its end.
    ///
    /// Where [`try_step`](Self::try_step) would fail, nothing moves, and
    /// [`refusal`](Self::refusal) says why.
    pub fn step(&mut self) {
        _ = self.try_step();
    }

    /// As [`step`](Self::step).
    ///
    /// # Errors
    /// If the step would pass the limit on contacts: 250,000, and 16 for each body with a shape.
    /// Nothing has then moved, and there are no events. The world goes on once the crowded bodies
    /// are removed or parted.
    pub fn try_step(&mut self) -> Result<(), Error> {
        self.take_steps(1, None)
    }

    /// Why the last call to [`step`](Self::step) or [`advance`](Self::advance) could not take a
    /// step, if it could not.
    pub fn refusal(&self) -> Option<&Error> {
        self.refusal.as_ref()
    }

    /// Moves the drawing clock on by `seconds`, and steps until [`time`](Self::time) has reached
    /// it. Returns how many steps that took, which may be none.
    ///
    /// The motion is the same however the time is cut into calls. Every step is taken, so a game
    /// should bound `seconds` after a stall.
    ///
    /// # Errors
    /// If `seconds` is negative or not finite, or needs over ten million steps. Or as
    /// [`try_step`](Self::try_step): the steps before the refused one stand, with their events, and
    /// the drawing clock stops at their end.
    pub fn advance(&mut self, seconds: f64) -> Result<usize, Error> {
        if !seconds.is_finite() {
            return Err(Error::not_finite("the time to advance by"));
        }
        if seconds < 0.0 {
            return Err(Error::invalid("the time to advance by", "must not be negative"));
        }
        let clock = self.state.clock + seconds;
        let steps = self.steps_to(clock);
        if steps > MOST_STEPS {
            return Err(Error::TooMany { what: "steps in one call", limit: MOST_STEPS });
        }
        self.take_steps(steps, Some(clock)).map(|()| steps)
    }

    fn steps_to(&self, clock: f64) -> usize {
        // A clock that rounding has put just past a step does not start another.
        ((clock - self.time()) / self.timestep() - 1e-6).ceil() as usize
    }

    /// By how many seconds the steps will be ahead of the drawing clock after a frame of `seconds`.
    /// It is 0 unless `body` was moved in the last call, and that was a frame too.
    pub(in crate::physics) fn lead(&self, body: BodyId, seconds: f32) -> Result<f32, Error> {
        let target = self.state.bodies[self.state.find(body)?].target;
        if target.is_none_or(|index| self.state.targets[index as usize].drawn.is_none()) {
            return Ok(0.0);
        }
        let clock = self.state.clock + f64::from(seconds);
        let end = self.time() + self.steps_to(clock) as f64 * self.timestep();
        Ok((end - clock).clamp(0.0, self.timestep()) as f32)
    }

    /// Leaves the drawing clock at `clock`, or else at the end of the steps.
    fn take_steps(&mut self, count: usize, clock: Option<f64>) -> Result<(), Error> {
        self.refusal = None;
        self.state.events.begin_call();
        self.scratch.targets.clone_from(&self.state.targets);
        self.state.note_targets(clock.unwrap_or(self.time()), count, clock.is_some());
        let mut growths = self.state.growths(count);
        for taken in 0..count {
            let left = count - taken;
            self.grow(&growths, left);
            if let Err(error) = self.take_step(left) {
                self.grow(&growths, 1);
                self.stop_short(taken);
                return Err(self.refusal.insert(error).clone());
            }
            for growth in &mut growths {
                growth.finish_step(left);
            }
        }
        self.state.clock = clock.unwrap_or(self.time());
        Ok(())
    }

    /// Ends a call whose next step was refused, after `taken` others.
    fn stop_short(&mut self, taken: usize) {
        let state = &mut self.state;
        state.take_back(&self.scratch.strides);
        if taken == 0 {
            state.targets.clone_from(&self.scratch.targets);
            return;
        }
        state.clock = state.time();
        for target in &self.scratch.targets {
            state.interrupt_target(target.body as usize);
        }
    }

    /// One step, of `left` that remain in this call.
    #[cfg_attr(not(feature = "contacts"), allow(clippy::unnecessary_wraps))]
    fn take_step(&mut self, left: usize) -> Result<(), Error> {
        let (state, scratch) = (&mut self.state, &mut self.scratch);
        let seconds = state.timestep as f32;
        state.aim_at_targets(left, &mut scratch.strides);
        #[cfg(feature = "contacts")]
        self.collision.find_manifolds(state)?;
        self.solver.step(self.isa, state);
        state.apply_loads_to_free_bodies(seconds / 2.0);
        fly(self.isa, &mut state.motions, &state.activity, state.gravity, seconds);
        state.apply_loads_to_free_bodies(seconds / 2.0);
        state.finish_strides(&scratch.strides);
        #[cfg(feature = "contacts")]
        {
            self.collision.follow(state);
            state.record_contacts(&mut scratch.pairs);
            state.record_sensors(self.collision.sensed(), &mut scratch.pairs);
        }
        state.record_breaks();
        state.finish_growth();
        state.steps += 1;
        Ok(())
    }
}
