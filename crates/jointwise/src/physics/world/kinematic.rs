//! Kinematic motion: the velocities that take bodies to their targets, at any frame rate.

use glam::Vec3;

use super::World;
use crate::Error;
use crate::physics::state::target::{
    Approach, KinematicTarget, Path, Twist, displaced, displacement, minmod,
};
use crate::physics::state::{Motion, State};
use crate::physics::{BodyId, BodyKind, Pose};

/// A longer call, in seconds, is a leg of a journey and not a frame.
const LONGEST_FRAME: f64 = 0.2501;

/// A body that was led wrongly, and pushes or holds something, makes up this share of the error in
/// a step. All of it at once would throw a crate off a lift.
const RECOVERY: f32 = 0.125;

/// A correction of up to this, in m/s or rad/s, throws nothing.
const GENTLE: f32 = 0.05;

impl World {
    /// Sends a kinematic body's origin to `pose`, pushing what is in the way. It arrives at the end
    /// of the next call that takes a step, and then stands still.
    ///
    /// Called before every [`advance`](Self::advance), it gives the body's path: `pose` is where it
    /// is [drawn](Self::drawn_pose) after that call, and the body has the path's own velocity at
    /// any frame rate. Like every body it is then simulated up to a step ahead of the drawing
    /// clock, so after a sudden stop its [`pose`](Self::pose) comes back by that much.
    ///
    /// # Errors
    /// If the body was removed or is not kinematic, or the pose is not finite.
    #[doc(alias("kinematic target", "move kinematic"))]
    pub fn move_to(&mut self, body: BodyId, pose: Pose) -> Result<(), Error> {
        let (body, pose) = (self.state.find(body)?, pose.checked()?);
        let record = &mut self.state.bodies[body];
        if record.kind != BodyKind::Kinematic {
            return Err(Error::invalid("a body that is moved to a pose", "must be kinematic"));
        }
        let (goal, targets) = (pose * record.origin.inverse(), &mut self.state.targets);
        if let Some(index) = record.target {
            (targets[index as usize].goal, targets[index as usize].is_new) = (goal, true);
        } else {
            record.target = Some(targets.len() as u32);
            let (body, approach, path) = (body as u32, Approach::Once, Path::default());
            targets.push(KinematicTarget { body, goal, approach, is_new: true, drawn: None, path });
        }
        Ok(())
    }
}

/// What one step does with a body that has a target.
pub(super) struct Stride {
    body: usize,
    /// As it was, in case the step is refused.
    motion: Motion,
    velocity: Twist,
    /// The part of that which only makes up for a wrong lead.
    correction: Twist,
    is_burdened: bool,
    /// Where it ends, if that is known without the rounding of the way there.
    end: Option<Pose>,
}

impl State {
    /// Files the goals under `clock`, to which a call is about to move the drawing clock. A call
    /// that `is_frame` may have a part of a step left over.
    pub(super) fn note_targets(&mut self, clock: f64, steps: usize, is_frame: bool) {
        if clock <= self.clock && steps == 0 {
            return;
        }
        let is_frame = is_frame && clock - self.clock <= LONGEST_FRAME;
        for index in 0..self.targets.len() {
            let body = self.targets[index].body as usize;
            if !self.is_enabled(body) {
                continue;
            }
            let start = is_frame.then(|| self.drawn_frame(body));
            let (target, motion) = (&mut self.targets[index], &self.motions[body]);
            let is_new = std::mem::take(&mut target.is_new);
            target.drawn = is_frame.then_some(target.goal);
            let Some(start) = start.filter(|_| is_new) else {
                let [shift, turn] = displacement(motion.pose(), target.goal);
                let is_past =
                    shift.dot(motion.velocity) + turn.dot(motion.angular_velocity()) < 0.0;
                target.approach = match target.approach {
                    _ if is_new => Approach::Once,
                    Approach::Following if is_past => Approach::Arrived,
                    Approach::Following => Approach::Once,
                    approach => approach,
                };
                target.path.clear();
                continue;
            };
            target.approach = Approach::Following;
            if target.path.samples().is_empty() {
                // One goal alone may be all that the caller has, unless it carries a motion on.
                let velocity = [motion.velocity, motion.angular_velocity()];
                if carries_on(velocity, displacement(start, target.goal), clock - self.clock) {
                    let before = displaced(start, velocity.map(|v| v * -self.timestep as f32));
                    target.path.push(self.clock - self.timestep, before, 0.0);
                } else {
                    target.approach = Approach::Once;
                }
                target.path.push(self.clock, start, 0.0);
            }
            if steps > 0 {
                target.path.push(clock, target.goal, self.timestep / 2.0);
            }
        }
    }

    /// Gives each body with a target its velocities for the next step, of `left` in this call.
    pub(super) fn aim_at_targets(&mut self, left: usize, strides: &mut Vec<Stride>) {
        strides.clear();
        let enabled = self.targets.iter().filter(|target| self.is_enabled(target.body as usize));
        strides.extend(enabled.map(|target| self.stride(target, left)));
        if strides.iter().any(|stride| harshness(stride.correction) > 1.0) {
            self.soften_corrections(strides);
        }
        for stride in strides {
            let motion = &mut self.motions[stride.body];
            motion.velocity = stride.velocity[0];
            motion.set_angular_velocity(stride.velocity[1]);
        }
    }

    fn stride(&self, target: &KinematicTarget, left: usize) -> Stride {
        let (body, step) = (target.body as usize, self.timestep as f32);
        let (motion, seconds) = (self.motions[body], step * left as f32);
        let rate = |from, to, seconds: f32| displacement(from, to).map(|part| part / seconds);
        let (end, velocity, correction) = match target.approach {
            Approach::Once => {
                let velocity = rate(motion.pose(), target.goal, seconds);
                ((left == 1).then_some(target.goal), velocity, [Vec3::ZERO; 2])
            }
            Approach::Arrived => {
                let velocity = rate(motion.pose(), target.goal, step);
                (Some(target.goal), velocity, velocity)
            }
            Approach::Following => {
                let curve = target.path.curve();
                let end = curve.at(self.time() + self.timestep * left as f64);
                // The first step of an even acceleration that arrives at the end of the last.
                let toward_end = |from| {
                    let (mean, early) = (rate(from, end, seconds), (seconds - step) / 2.0);
                    [0, 1].map(|part| mean[part] - curve.acceleration[part] * early)
                };
                let [velocity, along] = [motion.pose(), curve.at(self.time())].map(toward_end);
                // Any velocity between those that the path has lately had is the caller's own.
                let correction = [0, 1].map(|part| {
                    let [along, last, before] =
                        [along, curve.rates[0], curve.rates[1]].map(|v| velocity[part] - v[part]);
                    let [first, second] = [minmod(along, last), minmod(last, before)];
                    if first.length_squared() < second.length_squared() { first } else { second }
                });
                ((left == 1).then_some(end), velocity, correction)
            }
        };
        let mut joints = self.bodies[body].joints.iter();
        let is_burdened = joints.any(|&joint| !self.joints[joint as usize].broken);
        Stride { body, motion, velocity, correction, is_burdened, end }
    }

    /// Spreads over several steps each correction that would jerk a joint or push a body.
    fn soften_corrections(&self, strides: &mut [Stride]) {
        strides.sort_unstable_by_key(|stride| stride.body);
        for manifold in &self.manifolds {
            for (body, outward) in manifold.bodies.into_iter().zip([1.0, -1.0]) {
                if self.motions[body as usize].is_dynamic() {
                    continue;
                }
                let Ok(at) = strides.binary_search_by_key(&(body as usize), |it| it.body) else {
                    continue;
                };
                let Stride { motion, correction: [shift, turn], is_burdened, .. } =
                    &mut strides[at];
                *is_burdened |= manifold.points[..manifold.count as usize].iter().any(|point| {
                    let core = if outward > 0.0 { point.first_core } else { point.second_core };
                    let velocity = *shift + turn.cross(motion.rotation * core);
                    velocity.dot(manifold.normal) * outward > GENTLE
                });
            }
        }
        for stride in strides {
            let harshness = harshness(stride.correction);
            if stride.is_burdened && harshness > 1.0 {
                let put_off = 1.0 - RECOVERY.max(harshness.recip());
                for (velocity, correction) in stride.velocity.iter_mut().zip(stride.correction) {
                    *velocity -= correction * put_off;
                }
                stride.end = None;
            }
        }
    }

    /// Undoes [`aim_at_targets`](Self::aim_at_targets).
    pub(super) fn take_back(&mut self, strides: &[Stride]) {
        for stride in strides {
            self.motions[stride.body] = stride.motion;
        }
    }

    /// Puts each body exactly at the end of its stride, and drops the targets that are done with.
    pub(super) fn finish_strides(&mut self, strides: &[Stride]) {
        for stride in strides {
            let (Some(end), Some(index)) = (stride.end, self.bodies[stride.body].target) else {
                continue;
            };
            let motion = &mut self.motions[stride.body];
            let sign = 1f32.copysign(end.rotation.dot(motion.rotation));
            (motion.center, motion.rotation) = (end.position, end.rotation * sign);
            match &mut self.targets[index as usize].approach {
                approach @ Approach::Once => *approach = Approach::Arrived,
                Approach::Arrived if !motion.is_moving() => self.forget_target(stride.body),
                Approach::Arrived | Approach::Following => {}
            }
        }
    }

    /// The body's principal frame at the drawing clock.
    pub(super) fn drawn_frame(&self, body: usize) -> Pose {
        let target = self.bodies[body].target.filter(|_| self.is_enabled(body));
        target.and_then(|index| self.targets[index as usize].drawn).unwrap_or_else(|| {
            let ahead = (self.time() - self.clock) / self.timestep;
            match (1.0 - ahead).clamp(0.0, 1.0) as f32 {
                1.0 => self.motions[body].pose(),
                fraction => self.motions[body].pose_within_step(fraction),
            }
        })
    }

    /// Drops a body's kinematic target, and the velocity that came of it.
    pub(super) fn cancel_target(&mut self, body: usize) {
        if self.bodies[body].target.is_some() {
            self.forget_target(body);
            self.motions[body].halt();
        }
    }

    pub(super) fn forget_target(&mut self, body: usize) {
        if let Some(index) = self.bodies[body].target.take() {
            self.targets.swap_remove(index as usize);
            if let Some(moved) = self.targets.get(index as usize) {
                self.bodies[moved.body as usize].target = Some(index);
            }
        }
    }

    /// Forgets the path that a body was on. It goes straight to its goal when it next can.
    pub(super) fn interrupt_target(&mut self, body: usize) {
        if let Some(index) = self.bodies[body].target {
            let target = &mut self.targets[index as usize];
            target.path.clear();
            (target.approach, target.drawn) = (Approach::Once, None);
        }
    }
}

/// How many times a correction is as fast as a gentle one.
fn harshness([shift, turn]: Twist) -> f32 {
    shift.length().max(turn.length()) / GENTLE
}

/// Whether a body at `velocity` would make very nearly this `displacement` in `seconds`.
fn carries_on(velocity: Twist, displacement: Twist, seconds: f64) -> bool {
    let expected = velocity.map(|part| part * seconds as f32);
    let miss = expected[0].distance(displacement[0]) + expected[1].distance(displacement[1]);
    miss < 0.02 * (expected[0].length() + expected[1].length())
}
