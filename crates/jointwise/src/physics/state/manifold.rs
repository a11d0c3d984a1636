//! Contact manifolds, which the narrow phase hands to the solver.

use glam::Vec3;

/// Up to four places where two bodies touch, or may within the step, with one normal.
///
/// Each point is held as a core point in each body's principal frame, and lies that body's radius
/// from it along the normal. So a contact follows a corner, yet stays under a rolling ball.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Manifold {
    /// From the first body to the second, in the world's axes.
    pub normal: Vec3,
    /// The length that tolerances are shares of: about the radius of the smaller moving body.
    pub size: f32,
    pub radii: [f32; 2],
    pub friction: f32,
    pub restitution: f32,
    pub bodies: [u32; 2],
    pub count: u32,
    /// The torque against rolling and spin on the second body, in the last substep.
    pub rolling: Vec3,
    /// How fast the gap closes in this step because a shape grows, in m/s. The points are those of
    /// the grown shape, so the gap that the step starts with is wider by this times the step.
    pub growth: f32,
    pub touching: bool,
    /// Whether it only adds, to the manifold before it, corners that a hull may roll onto.
    pub is_spare: bool,
    pub points: [Point; 4],
}

#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Point {
    pub first_core: Vec3,
    /// Along the normal, in the last substep. The next one starts from it.
    pub force: f32,
    pub second_core: Vec3,
    /// Along the normal, over the whole of the last step.
    pub total_impulse: f32,
    /// The force on the second body, in the last substep.
    pub friction: Vec3,
    /// At the end of the last step. Negative where the bodies overlap.
    pub separation: f32,
}

impl Manifold {
    pub(crate) fn points(&self) -> &[Point] {
        &self.points[..self.count as usize]
    }

    /// Scales the forces that the next step starts from.
    pub(crate) fn scale_forces(&mut self, factor: f32) {
        self.rolling *= factor;
        for point in &mut self.points {
            (point.force, point.friction) = (point.force * factor, point.friction * factor);
        }
    }

    /// Bodies that have touched go on doing so until they are this far apart.
    pub(crate) fn breaking_distance(&self) -> f32 {
        0.02 * self.size
    }
}
