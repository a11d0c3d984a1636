//! The fast path of two-bone IK, by the law of cosines: two bare bones, evenly scaled and clearly
//! bent, with a pole, at full weight. The general solution waits on one square root after another;
//! here they all run side by side.

use super::TwoBone;
use crate::ik::goal::{Goal, Goals};
use crate::ik::report::{Misses, Verdict};
use crate::rig::{Batch, NodeId};
use crate::simd::{Lanes, Mask, Quats, Transforms};

/// The root's new rotation is found from its old one, which loses digits as they near half a turn
/// apart. This is the least squared dot product of the two: 163°.
const LEAST_OVERLAP: f32 = 0.022;

/// A solution that is good in some `lanes`.
pub(super) struct Direct<F: Lanes> {
    pub lanes: F::Mask,
    /// Of the root and the middle joint.
    pub rotations: [Quats<F>; 2],
    pub misses: Misses<F>,
    pub verdict: Verdict<F>,
}

impl TwoBone {
    /// The lanes in which the limb is three free joints with nothing between them.
    #[inline(always)]
    pub(super) fn bare_lanes<F: Lanes>(&self, batch: &Batch<'_>) -> F::Mask {
        let [root, middle, tip] = &self.linkage.joints[..] else { return F::Mask::splat(false) };
        F::Mask::splat(self.soft == 0.0 && root.is_free() && middle.is_free() && tip.is_free())
            & !(batch.has_parent_inverse::<F>(middle.node)
                | batch.has_parent_inverse::<F>(tip.node))
    }

    /// For the lanes in which the limb is `bare`, with a goal for every lane.
    #[inline(always)]
    pub(super) fn solve_directly<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        goals: &[Goal],
        bare: F::Mask,
    ) -> Direct<F> {
        let ([root, middle, tip], one) = (self.bare_joints(), F::one());
        batch.prefetch_frame::<F>(root);
        for joint in [root, middle, tip] {
            batch.prefetch_basis::<F>(joint);
        }
        batch.update_parent_world(root);
        // From here on nothing is called or written, so that values are loaded where they are used.
        let bases = batch.bases::<F>();
        let (root_basis, middle, tip) =
            (&bases[root.slot()], &bases[middle.slot()], &bases[tip.slot()]);
        let (frame, goals) = (batch.updated_frame::<F>(root), &goals[..F::WIDTH]);
        let (root, middle) = (Transforms::load(root_basis), Transforms::load(middle));

        let (scale, unit) = (root.scale, F::splat(self.reach.recip()));
        let upper = middle.location * (scale.x * unit);
        let lower = Transforms::load(tip).location * middle.scale * (scale.x * unit);
        let (upper_squared, lower_squared) = (upper.length_squared(), lower.length_squared());
        let (sum, product) =
            (upper_squared + lower_squared, (upper_squared * lower_squared).sqrt());
        let lower = middle.rotation.rotate(lower);
        let (normal, now) = (upper.cross(lower), upper.dot(lower));
        let area = normal.length();

        let origin = frame.transform_point(root.location);
        // Dividing last, the products need not wait for the division.
        let (cofactors, determinant, valid) = frame.linear.cofactors();
        let factor = unit / determinant;
        let goals = &Goals::<F>::gather(goals, 1);
        let offset = goals.target - origin;
        let target = cofactors.transpose_mul(offset) * factor;
        let wanted = target.length_squared();

        // The cosine and sine of the new bend, each times the product of the bones' lengths.
        let cos = ((wanted - sum) * 0.5).clamp(-product, product);
        let sin = ((product - cos) * (product + cos)).sqrt();
        // The limb's new length times the target's distance.
        let lengths = ((cos + cos + sum) * wanted).sqrt();

        let pole = cofactors.transpose_mul(goals.pole - origin) * factor;
        let wanted_normal = pole.cross(target);
        let wanted_area_squared = wanted_normal.length_squared();
        let normals = area * wanted_area_squared.sqrt();
        let uneven = (scale.x - scale.y).abs() + (scale.x - scale.z).abs();
        let lanes = (goals.weight.eq(one) & goals.twist.eq(F::zero()) & !goals.has_rotation)
            & (valid & uneven.lt(scale.x * 1e-6))
            & (area.gt(product * self.bend_axis.doubt()) & product.gt(F::splat(1e-4)))
            & wanted.gt(sum * 0.05)
            & wanted_area_squared.gt(pole.length_squared() * (wanted * 1e-4));

        // Half the change of bend. Its sine and cosine are in proportion to these.
        let half = Quats::from_parts(normal * (now - cos), (sin + area) * area);
        let bend = (half * middle.rotation).normalize();
        let rolled = root.rotation.nearest_taking(normal, wanted_normal, normals);
        // Toward the tip, and `upper_squared * area` times as far.
        let tip = normal.cross(upper).mul_add(sin, upper * ((upper_squared + cos) * area));
        let tips = lengths * (upper_squared * area);
        let turn = rolled.nearest_taking(tip, target, tips);
        let (size, full_size) = (turn.dot(turn), normals * tips * 4.0);
        let per_size = size.sqrt() * size.recip();

        let share = lengths / wanted;
        let miss_squared = wanted * ((one - share) * (one - share));
        let misses = Misses {
            position: offset.mul_add(share, origin),
            distance: offset.length() * (one - share).abs(),
            angle: F::zero(),
        };
        let lanes = (lanes & bare & (size + misses.distance).is_finite())
            & size.gt((full_size * full_size).mul_add(F::splat(LEAST_OVERLAP), F::splat(1e-30)));
        let (reached, all) =
            (self.tolerance.met_locally(&misses, miss_squared), F::Mask::splat(true));
        let verdict = Verdict { good: all, weight: one, solvable: all, reached };
        Direct { lanes, rotations: [turn.scale(per_size), bend], misses, verdict }
    }

    #[inline(always)]
    fn bare_joints(&self) -> [NodeId; 3] {
        let joints = &self.linkage.joints[..3];
        [joints[0].node, joints[1].node, joints[2].node]
    }

    /// Sets the rotations in all lanes. The caller marks the root dirty.
    #[inline(always)]
    pub(super) fn store_direct<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        [root, middle]: [Quats<F>; 2],
    ) {
        let [top, knee, _] = self.bare_joints();
        root.store(batch.rotation_mut::<F>(top));
        middle.store(batch.rotation_mut::<F>(knee));
    }
}
