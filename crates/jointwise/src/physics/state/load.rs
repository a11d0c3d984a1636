//! External forces: the load that a caller has put on a body.

use glam::{Mat3, Quat, Vec3};

use crate::physics::Pose;

/// The forces that have been added to a body, in the world's axes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Load {
    pub force: Vec3,
    pub torque: Vec3,
    /// For each principal axis, the forces times how far along it they act.
    pub levers: [Vec3; 3],
}

impl Load {
    /// For another principal frame, in which the old one has the pose `change`.
    pub(crate) fn rebased(self, change: Pose) -> Self {
        let [x, y, z] = self.levers;
        let levers = Mat3::from_cols(x, y, z) * Mat3::from_quat(change.rotation).transpose();
        let lever = |axis: usize| levers.col(axis) + self.force * change.position[axis];
        Self { levers: [0, 1, 2].map(lever), ..self }
    }

    /// About the centre of mass, when the principal frame is turned by `rotation`.
    pub(crate) fn torque(&self, rotation: Quat) -> Vec3 {
        let moment = |(axis, lever): (Vec3, Vec3)| (rotation * axis).cross(lever);
        self.torque + Vec3::AXES.into_iter().zip(self.levers).map(moment).sum::<Vec3>()
    }
}
