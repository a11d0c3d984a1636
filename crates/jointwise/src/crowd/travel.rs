//! One character's root motion, added up.

use glam::{Affine3A, DAffine3, DQuat, DVec3};

use crate::clip::RigidMotion;

/// Root motion is added up apart from the root, in `f64`, so that hours of it neither drift nor skew.
#[derive(Debug, Clone, Copy)]
pub(super) struct Travel {
    /// The root as the game last set it.
    pub origin: Affine3A,
    pub since_origin: RigidMotion,
    pub last_step: RigidMotion,
}

impl Travel {
    /// Moves `root` by the last step.
    #[inline]
    pub(super) fn carry(&mut self, root: &mut Affine3A) {
        let (step, origin) = (self.last_step, self.origin.as_daffine3());
        if step.rotation != DQuat::IDENTITY {
            self.since_origin = self.since_origin.then(step);
            let RigidMotion { rotation, translation } = self.since_origin;
            *root =
                (origin * DAffine3::from_rotation_translation(rotation, translation)).as_affine3a();
        } else if step.translation != DVec3::ZERO {
            self.since_origin.translation += self.since_origin.rotation * step.translation;
            root.translation = origin.transform_point3(self.since_origin.translation).as_vec3a();
        }
    }
}
