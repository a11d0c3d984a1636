//! The commonest limb, by the shortest way: two bare bones, evenly scaled and clearly bent, with a
//! pole, at full weight. The general solution waits on one square root after another; here the
//! cosine law lets them all run side by side.

use super::TwoBone;
use crate::ik::goal::Goals;
use crate::ik::joint::set_rotation;
use crate::ik::report::{Misses, Verdict};
use crate::ik::space::{Space, between_frames};
use crate::rig::Batch;
use crate::simd::{Lanes, Mask, Quats};

/// A solution that is good in some `lanes`.
pub(super) struct Direct<F: Lanes> {
    pub lanes: F::Mask,
    /// Of the root and the middle joint.
    pub rotations: [Quats<F>; 2],
    pub misses: Misses<F>,
    pub verdict: Verdict<F>,
}

impl TwoBone {
    /// Whether the limb is three free joints with nothing between them.
    #[inline(always)]
    pub(super) fn is_bare<F: Lanes>(&self, batch: &Batch<'_>) -> bool {
        let [root, middle, tip] = &self.linkage.joints[..] else { return false };
        (self.soft == 0.0 && root.is_free() && middle.is_free() && tip.is_free())
            && batch.parent_inverse::<F>(middle.node).is_none()
            && batch.parent_inverse::<F>(tip.node).is_none()
    }

    /// For a bare limb.
    #[inline(always)]
    pub(super) fn solve_directly<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        goals: &Goals<F>,
    ) -> Direct<F> {
        let (joints, one) = (&self.linkage.joints, F::one());
        let space = Space::<F>::at(batch, joints[0].node);
        let (root, middle) = (batch.basis::<F>(joints[0].node), batch.basis::<F>(joints[1].node));
        batch.prefetch_frame::<F>(joints[0].node);
        for joint in &joints[..3] {
            batch.prefetch_basis::<F>(joint.node);
        }
        let (scale, unit) = (root.scale, F::splat(self.reach.recip()));
        let target = space.from_world * (goals.target - space.to_world.translation) * unit;
        let pole = space.from_world * (goals.pole - space.to_world.translation) * unit;
        let upper = middle.location * (scale.x * unit);
        let lower = batch.basis::<F>(joints[2].node).location * middle.scale * (scale.x * unit);
        let (upper_squared, lower_squared) = (upper.length_squared(), lower.length_squared());
        let (sum, product) =
            (upper_squared + lower_squared, (upper_squared * lower_squared).sqrt());
        let lower = middle.rotation.rotate(lower);
        let (normal, wanted_normal) = (upper.cross(lower), pole.cross(target));
        let (area, wanted_area) = (normal.length(), wanted_normal.length());
        let wanted = target.length_squared();

        // The cosine and sine of the new bend, each times the product of the bones' lengths.
        let cos = ((wanted - sum) * 0.5).clamp(-product, product);
        let sin = ((product - cos) * (product + cos)).sqrt();
        let length = (cos + cos + sum).sqrt();
        let (toward, normal) = (target * wanted.sqrt().recip(), normal * area.recip());
        let factor = (upper_squared * length).recip();
        let from = normal.cross(upper).mul_add(sin, upper * (upper_squared + cos)) * factor;
        let turn = between_frames([from, normal], [toward, wanted_normal * wanted_area.recip()]);

        // Half the change of bend. Its sine and cosine are in proportion to these.
        let now = upper.dot(lower);
        let half = Quats::from_parts(normal * (now - cos), sin + area);
        let rotations = [
            turn.scale(one.flip_sign(turn.dot(root.rotation))),
            (half * middle.rotation).normalize(),
        ];

        let position = space.to_world.transform_point(toward * (length * self.reach));
        let misses =
            Misses { position, distance: (goals.target - position).length(), angle: F::zero() };
        let uneven = (scale.x - scale.y).abs() + (scale.x - scale.z).abs();
        let lanes = (goals.weight.eq(one) & goals.twist.eq(F::zero()) & !goals.has_rotation)
            & (space.valid & uneven.lt(scale.x * 1e-6))
            & (area.gt(product * self.fold.doubt()) & product.gt(F::splat(1e-6)))
            & (wanted.gt(sum * 0.05) & (wanted + sum + misses.distance).lt(F::splat(1e12)))
            & (wanted_area * wanted_area)
                .gt(pole.length_squared().mul_add(wanted * 1e-4, F::splat(1e-20)))
            & wanted_area.is_finite();
        let reached = self.tolerance.met(&misses, &space, F::splat(self.reach));
        Direct {
            lanes,
            rotations,
            misses,
            verdict: Verdict::on(goals, F::Mask::splat(true), reached),
        }
    }

    /// Sets the rotations in all lanes.
    #[inline(always)]
    pub(super) fn store_direct<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        [root, middle]: [Quats<F>; 2],
    ) {
        set_rotation(batch, self.linkage.joints[0].node, root);
        set_rotation(batch, self.linkage.joints[1].node, middle);
    }
}
