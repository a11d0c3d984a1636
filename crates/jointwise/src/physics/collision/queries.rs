//! Scene queries through the broad phase's tree.

use glam::Vec3A;

use super::{Collision, Ray};

impl Collision {
    /// The nearest body in `groups` along the ray, with the distance and normal.
    pub(in crate::physics) fn cast_ray(
        &self,
        ray: Ray,
        groups: u32,
    ) -> Option<(usize, f32, Vec3A)> {
        let line = ray.to_parry();
        let best = std::cell::Cell::new(None::<(usize, f32, Vec3A)>);
        let limit = || best.get().map_or(ray.length, |best| best.1);
        // Ties go to the lower index, so that the answer does not depend on the tree.
        for body in
            self.broad_phase.tree.leaves(|node| node.cast_ray(&line, limit() * 1.001) < f32::MAX)
        {
            let Some(collider) = &self.colliders[body as usize] else { continue };
            if collider.material.member & groups != 0
                && let Some((distance, normal)) = collider.cast_ray(Ray { length: limit(), ..ray })
                && best.get().is_none_or(|best| (distance, body as usize) < (best.1, best.0))
            {
                best.set(Some((body as usize, distance, normal)));
            }
        }
        best.get()
    }
}
