//! Keeping the end of a bone out of spheres and capsules, by turning the bone.

use glam::Affine3A;

use super::kernel::{TINY, Work, on_the_way};
use super::layout::Shape;
use crate::rig::{Batch, to_rows};
use crate::simd::{Affines, Lanes, Mask, Vec3s, bundle};

/// A push out of one collider may end in another, or farther along a capsule. So all are tried
/// again, up to this often.
const ROUNDS: usize = 4;
/// Of the squared distance: an end this near to the surface is out.
const NEAR_ENOUGH: f32 = 0.9999;

bundle! {
    /// One collider in one step.
    pub(super) struct Capsule<F> {
        /// Its ends at the end of the step, and how far they have come within it.
        pub ends: [Vec3s<F>; 2],
        pub ways: [Vec3s<F>; 2],
        pub radius: F,
        /// At the end of the substep: its first end, the way to the other, and that over its square.
        pub start: Vec3s<F>,
        pub axis: Vec3s<F>,
        pub per_axis: Vec3s<F>,
    }
}

impl<F: Lanes> Capsule<F> {
    /// To where it is with the share `left` of the step to go.
    #[inline(always)]
    pub(super) fn move_to(&mut self, left: F) {
        self.start = on_the_way(self.ends[0], self.ways[0], left);
        self.axis = on_the_way(self.ends[1], self.ways[1], left) - self.start;
        self.per_axis = self.axis * (self.axis.length_squared() + TINY).recip();
    }
}

impl<F: Lanes> Work<'_, F> {
    /// Colliders move evenly through a step that `is_steady`, and else stand where it ends.
    #[inline(always)]
    pub(super) fn place_capsules(
        &mut self,
        batch: &mut Batch<'_>,
        obstacles: &[Affine3A],
        origin_before: Vec3s<F>,
        is_steady: F::Mask,
    ) {
        let (origin, mut obstacle) = (self.anchors[0].world, 0);
        for (index, shape) in self.springs.shapes.iter().enumerate() {
            let world = match shape.node {
                Some(node) => batch.world::<F>(node),
                None => {
                    obstacle += 1;
                    gather(&obstacles[obstacle - 1..], self.springs.obstacles)
                }
            };
            let (capsule, ends) = (&mut self.capsules[index], &mut self.memory.shape_ends[index]);
            for (side, before) in ends.iter_mut().enumerate() {
                let end = world.transform_point(Vec3s::splat(shape.ends[side]));
                let way = (end - origin) - (*before - origin_before);
                let has_way = is_steady & way.length_squared().is_finite();
                capsule.ends[side] = end - origin;
                capsule.ways[side] = Vec3s::select(has_way, way, Vec3s::zero());
                *before = end;
            }
            let mut widest = F::zero();
            for radius in shape.radii {
                widest = widest.max((world.linear * Vec3s::splat(radius)).length_squared());
            }
            capsule.radius = widest.sqrt();
        }
    }
}

/// Every `stride`th of `matrices`, one to a lane.
#[inline(always)]
fn gather<F: Lanes>(matrices: &[Affine3A], stride: usize) -> Affines<F> {
    let mut rows = [F::zero(); 12];
    for (lane, matrix) in matrices.iter().step_by(stride).enumerate() {
        for (entry, value) in rows.iter_mut().zip(to_rows(matrix)) {
            entry.set_lane(lane, value);
        }
    }
    Affines::load(&rows)
}

/// The nearest direction for a bone from `start` whose end is clear of `colliders` by `radius`, and
/// the lanes in which that is another.
#[inline(always)]
pub(super) fn keep_out<F: Lanes>(
    start: Vec3s<F>,
    mut direction: Vec3s<F>,
    length: F,
    radius: F,
    colliders: &[usize],
    shapes: &[Shape],
    capsules: &[Capsule<F>],
) -> (Vec3s<F>, F::Mask) {
    let (mut end, mut was_hit) = (direction.mul_add(length, start), F::Mask::splat(false));
    for _ in 0..ROUNDS {
        let mut is_clear = true;
        for &collider in colliders {
            let capsule = &capsules[collider];
            let mut away = end - capsule.start;
            if shapes[collider].is_capsule {
                let along = away.dot(capsule.per_axis).clamp(F::zero(), F::one());
                away = capsule.axis.mul_add(-along, away);
            }
            let clearance = capsule.radius + radius;
            let is_hit = away.length_squared().lt(clearance * clearance * NEAR_ENOUGH);
            if is_hit.any() {
                let center = end - away - start;
                let out = turn_out(direction, length, center, clearance);
                direction = Vec3s::select(is_hit, out, direction);
                end = direction.mul_add(length, start);
                (was_hit, is_clear) = (was_hit | is_hit, false);
            }
        }
        if is_clear {
            break;
        }
    }
    (direction, was_hit)
}

/// The ends that lie within `clearance` of `center` make a cone about the way to it, whose angle the
/// law of cosines gives. This is the nearest direction on that cone.
#[inline(always)]
fn turn_out<F: Lanes>(direction: Vec3s<F>, length: F, center: Vec3s<F>, clearance: F) -> Vec3s<F> {
    let (one, squared) = (F::one(), center.length_squared());
    let per_distance = (squared + TINY).sqrt().recip();
    let axis = center * per_distance;
    let cos = clearance.neg_mul_add(clearance, length.mul_add(length, squared)) * per_distance;
    let cos = (cos / (length + length)).clamp(-one, one);
    let side = axis.mul_add(-direction.dot(axis), direction);
    let side = Vec3s::select(side.length_squared().gt(F::splat(1e-10)), side, axis.perpendicular());
    let sin = (cos.neg_mul_add(cos, one).max(F::zero()) / (side.length_squared() + TINY)).sqrt();
    // A bone that starts at the very centre has no way out.
    Vec3s::select(squared.gt(F::splat(1e6 * TINY)), side.mul_add(sin, axis * cos), direction)
}
