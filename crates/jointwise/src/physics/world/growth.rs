//! Growing shapes: linear interpolation of their bounds over the steps of one call.

use glam::{Quat, Vec3};

use super::World;
use crate::Error;
use crate::physics::state::{BodyRecord, State};
use crate::physics::{Pose, Shape};

/// A body on the way to the shape of its [`grow_to`](World::grow_to).
pub(super) struct Growth {
    body: usize,
    shape: Shape,
    /// Of the shape, in the body's principal frame.
    pose: Pose,
    /// The bounds that it has reached, in the shape's frame.
    reached: (Vec3, Vec3),
}

impl State {
    /// Those that a call of `steps` has to spread. One step needs no shapes in between.
    pub(super) fn growths(&self, steps: usize) -> Vec<Growth> {
        let growth = |&body: &u32| {
            let record = &self.bodies[body as usize];
            let (shape, pose) = record.shape.clone()?;
            Some(Growth { body: body as usize, shape, pose, reached: record.grows_from? })
        };
        self.growing.iter().filter(|_| steps > 1).filter_map(growth).collect()
    }
}

impl World {
    /// Gives each body its shape for the next step, of `left` in this call.
    pub(super) fn grow(&mut self, growths: &[Growth], left: usize) {
        for growth in growths {
            // A shape in between only smooths the way, so the goal stands in for one that fails.
            if left == 1 || self.grow_partly(growth, left).is_err() {
                let whole = self.set_growing(growth, growth.shape.clone(), Vec3::ZERO);
                whole.expect("`grow_to` has accepted this shape");
            }
        }
    }

    fn grow_partly(&mut self, growth: &Growth, left: usize) -> Result<(), Error> {
        let ((low, high), (from, to)) = (growth.shape.bounds(), growth.next(left));
        // A flat mesh has no thickness to scale.
        let scale = Vec3::select(high.cmpgt(low), (to - from) / (high - low), Vec3::ONE);
        self.set_growing(growth, growth.shape.scaled(scale)?, from - low * scale)
    }

    /// `shift` leads from the frame of the goal to that of `shape`.
    fn set_growing(&mut self, growth: &Growth, shape: Shape, shift: Vec3) -> Result<(), Error> {
        let old = &self.state.bodies[growth.body];
        let is_listed = old.grows_from.is_some();
        let record = BodyRecord {
            shape: Some((shape, growth.pose * Pose::new(shift, Quat::IDENTITY))),
            grows_from: Some((growth.reached.0 - shift, growth.reached.1 - shift)),
            ..old.clone()
        };
        self.replace_record(growth.body, record)?;
        self.state.growing.extend((!is_listed).then_some(growth.body as u32));
        Ok(())
    }
}

impl Growth {
    /// Its bounds after the next step, of `left`.
    fn next(&self, left: usize) -> (Vec3, Vec3) {
        let ((low, high), share) = (self.shape.bounds(), (left as f32).recip());
        (self.reached.0.lerp(low, share), self.reached.1.lerp(high, share))
    }

    /// Notes that this step has been taken.
    pub(super) fn finish_step(&mut self, left: usize) {
        self.reached = self.next(left);
    }
}
