//! The angle and the axis by which a limb's middle joint bends.

use std::f32::consts::TAU;

use super::TwoBone;
use super::sweep::{Circle, Sweep};
use crate::ik::bend_axis::{DOUBTFUL, soften};
use crate::ik::joint::{Range, Turn};
use crate::ik::space::scale_columns;
use crate::rig::Batch;
use crate::simd::{Affines, Lanes, Mask, Mat3s, Quats, Vec3s, atan2, sin_cos};

/// A limb's incoming pose, in lengths of its reach.
#[derive(Clone, Copy)]
pub(super) struct Bones<F> {
    /// From the space of the middle joint's basis to the root's own frame, without its rotation.
    pub upper: Mat3s<F>,
    /// The middle joint, in that frame.
    pub knee: Vec3s<F>,
    /// The tip, in the middle joint's own frame, without its rotation.
    pub lower: Vec3s<F>,
    pub root_rotation: Quats<F>,
    pub middle_rotation: Quats<F>,
}

/// The middle joint's solution.
#[derive(Clone, Copy)]
pub(super) struct Bend<F> {
    pub turn: Turn<F>,
    /// In the root's own frame, as is `normal`.
    pub tip: Vec3s<F>,
    /// The limb is bent right-handedly about this.
    pub normal: Vec3s<F>,
}

impl<F: Lanes> Bones<F> {
    #[inline(always)]
    pub(super) fn load(limb: &TwoBone, batch: &Batch<'_>) -> Self {
        let joints = &limb.linkage.joints;
        let (root, middle) = (batch.basis::<F>(joints[0].node), joints[limb.middle].node);
        let (middle, unit) = (batch.basis::<F>(middle), F::splat(limb.reach.recip()));
        let scale = root.scale;
        let mut upper = scale_columns(Mat3s::splat(glam::Mat3::IDENTITY), scale);
        let mut knee = middle.location * scale;
        if limb.middle > 1 || batch.parent_inverse::<F>(joints[1].node).is_some() {
            let between = limb.between(batch, 1, limb.middle);
            let Mat3s { x, y, z } = between.linear;
            upper = Mat3s { x: x * scale, y: y * scale, z: z * scale };
            knee = between.transform_point(middle.location) * scale;
        }
        let tip = joints[limb.tip()].node;
        let mut lower = batch.basis::<F>(tip).location;
        if limb.tip() > limb.middle + 1 || batch.parent_inverse::<F>(tip).is_some() {
            lower = limb.between(batch, limb.middle + 1, limb.tip()).transform_point(lower);
        }
        Self {
            upper,
            knee: knee * unit,
            lower: lower * middle.scale * unit,
            root_rotation: root.rotation,
            middle_rotation: middle.rotation,
        }
    }

    /// The incoming tip, in the root's own frame.
    #[inline(always)]
    pub(super) fn tip(&self) -> Vec3s<F> {
        self.upper.mul_add(self.middle_rotation.rotate(self.lower), self.knee)
    }

    /// The path of the tip as `lower`, in the middle joint's basis space, turns about `axis`.
    #[inline(always)]
    fn sweep(&self, lower: Vec3s<F>, axis: Vec3s<F>) -> Sweep<F> {
        let still = axis * lower.dot(axis);
        Sweep {
            centre: self.upper.mul_add(still, self.knee),
            along: self.upper * (lower - still),
            onward: self.upper * axis.cross(lower),
        }
    }
}

impl TwoBone {
    /// From the basis space of joint `last` to the own frame of the joint above `first`.
    #[inline(never)]
    fn between<F: Lanes>(&self, batch: &Batch<'_>, first: usize, last: usize) -> Affines<F> {
        F::enter(
            #[inline(always)]
            || {
                let mut product = Affines::splat(&glam::Affine3A::IDENTITY);
                for index in first..last + 1 {
                    let node = self.linkage.joints[index].node;
                    if let Some(inverse) = batch.parent_inverse(node) {
                        product = product * inverse;
                    }
                    if index < last {
                        product = product * batch.basis(node).to_affines();
                    }
                }
                product
            },
        )
    }

    /// Bends a middle joint that is no hinge, so that the tip's squared distance is `wanted`.
    /// The turn is the joint's rotation, not yet limited.
    #[inline(always)]
    pub(super) fn bend_free<F: Lanes>(&self, bones: &Bones<F>, wanted: F) -> Bend<F> {
        let lower = bones.middle_rotation.rotate(bones.lower);
        let axis = self.bend_axis.axis_of(
            bones.upper.transpose_mul(bones.knee),
            lower,
            self.bend_axis.axis,
            self.is_leg && self.bend_axis.is_knee,
        );
        let sweep = bones.sweep(lower, axis);
        let circle = sweep.circle();
        let mut angle = circle.past_straight(circle.bend_for(self.soften_on(&circle, wanted)));
        let oval = sweep.is_oval();
        if oval.any() {
            let (sin, cos) = sin_cos(self.oval_angle(&sweep, wanted, F::one()));
            angle = (F::select(oval, cos, angle.0), F::select(oval, sin, angle.1));
        }
        // Both pairs are in proportion to the half angle's sine and cosine; one is well off zero.
        let (cos, sin) = angle;
        let small = cos.gt(F::zero());
        let half_sin = F::select(small, sin, (F::one() - cos).flip_sign(sin));
        let half_cos = F::select(small, cos + 1.0, sin.abs());
        let turn =
            (Quats::from_parts(axis * half_sin, half_cos) * bones.middle_rotation).normalize();
        Bend { turn, tip: sweep.at(angle), normal: sweep.normal() }
    }

    /// Bends a hinge. Where `lean` is not zero, its sign chooses the side, if there are two.
    #[inline(never)]
    pub(super) fn bend_hinge<F: Lanes>(
        &self,
        range: Range,
        bones: &Bones<F>,
        wanted: F,
        lean: F,
    ) -> Bend<F> {
        F::enter(
            #[inline(always)]
            || {
                let joint = &self.linkage.joints[self.middle];
                let lower = Quats::splat(joint.rest).rotate(bones.lower);
                let sweep = bones.sweep(lower, Vec3s::splat(joint.axis()));
                let circle = sweep.circle();
                let (cos, sin) = circle.bend_for(self.soften_on(&circle, wanted));
                let bend = atan2(sin, cos);
                let side = self.side(bones, bend, lean);
                let straight = atan2(circle.straight.1, circle.straight.0);
                let mut angle = bend.mul_add(side, straight);
                let oval = sweep.is_oval();
                if oval.any() {
                    angle = F::select(oval, self.oval_angle(&sweep, wanted, side), angle);
                }
                let turns = ((straight - self.bend_axis.sides.straight) * TAU.recip()).round();
                let mut angle = range.clamp(turns.neg_mul_add(F::splat(TAU), angle));
                // A hinge along the bone changes no distance, so its angle would be all rounding.
                let only_twists = circle.spread.lt(F::splat(1e-5)) & !oval;
                if only_twists.any() {
                    angle = F::select(only_twists, joint.read(bones.middle_rotation).z, angle);
                }
                let (sin, cos) = sin_cos(angle);
                let turn = Turn { x: F::zero(), y: F::zero(), z: angle, w: F::zero() };
                Bend { turn, tip: sweep.at((cos, sin)), normal: sweep.normal() * side }
            },
        )
    }

    /// 1 or -1: the main side, unless the pose is clearly on the other and there is range to `bend`.
    #[inline(always)]
    fn side<F: Lanes>(&self, bones: &Bones<F>, bend: F, lean: F) -> F {
        let main = F::splat(self.bend_axis.sides.main);
        if self.bend_axis.sides.other_range < DOUBTFUL {
            return main;
        }
        let incoming = self.linkage.joints[self.middle].read(bones.middle_rotation).z;
        let past = incoming - self.bend_axis.sides.straight;
        let past = (past * TAU.recip()).round().neg_mul_add(F::splat(TAU), past);
        let lean =
            F::select(lean.eq(F::zero()), past.mul_add(main, F::splat(DOUBTFUL)), lean * main);
        let other_range = F::splat(self.bend_axis.sides.other_range);
        let fits = bend.le(other_range) | F::Mask::splat(self.bend_axis.sides.is_even);
        F::select(lean.lt(F::zero()) & fits, -main, main)
    }

    #[inline(always)]
    fn oval_angle<F: Lanes>(&self, sweep: &Sweep<F>, wanted: F, side: F) -> F {
        let extremes = sweep.extremes();
        let furthest = extremes.squares[0].sqrt();
        let wanted = if self.soft > 0.0 { soften(self.soft, wanted, furthest) } else { wanted };
        sweep.angle_for(wanted, &extremes, side)
    }

    #[inline(always)]
    fn soften_on<F: Lanes>(&self, circle: &Circle<F>, wanted: F) -> F {
        if self.soft > 0.0 { soften(self.soft, wanted, circle.furthest()) } else { wanted }
    }
}
