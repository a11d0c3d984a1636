//! From the animated pose to bones in the world, and from swung bones back to rotations.

use super::kernel::{TINY, Work, unit};
use super::layout::{Part, Tail};
use crate::rig::{Batch, ROTATION};
use crate::simd::{Lanes, Mask, Mat3s, Quats, Transforms, Vec3s, bundle};

bundle! {
    /// One part.
    pub(super) struct Frame<F> {
        /// In the world: as animated, and in the end as swung.
        pub axes: Mat3s<F>,
        /// As animated, from the chain's anchor.
        pub place: Vec3s<F>,
        /// The end of its bone, in its own space.
        pub tail: Vec3s<F>,
    }
}

impl<F: Lanes> Work<'_, F> {
    /// Forward kinematics within the chains.
    #[inline(always)]
    pub(super) fn measure(&mut self, batch: &mut Batch<'_>) {
        let Self { springs, frames, anchors, bones, .. } = self;
        for (index, Part { node, parent, offset, bone, .. }) in springs.parts.iter().enumerate() {
            let local = batch.basis::<F>(*node).to_affines();
            let (axes, place) = match *parent {
                Some(parent) => {
                    let local = match batch.parent_inverse::<F>(*node) {
                        Some(inverse) => inverse * local,
                        None => local,
                    };
                    let Frame { axes, place, .. } = frames[parent];
                    (axes * local.linear, axes.mul_add(local.translation, place))
                }
                None => {
                    let above = batch.basis_frame::<F>(*node);
                    anchors[index].world = above.transform_point(local.translation);
                    anchors[index].above = above.linear;
                    (above.linear * local.linear, Vec3s::zero())
                }
            };
            (frames[index].axes, frames[index].place) = (axes, place);
            if let Some(link) = *offset
                && let Some(from) = springs.links[link].parent
            {
                let start = frames[springs.links[from].part].place + bones[from].animated;
                bones[link].animated = place - start;
            }
            if let Some((link, tail)) = bone {
                frames[index].tail = tail_of(tail, batch);
                bones[*link].animated = axes * frames[index].tail;
            }
        }
    }

    /// Gives each joint the rotation nearest to its own that points its bone as it has swung. The
    /// direction is taken into the joint's space by the adjugate, so any scale, shear or mirror serves.
    #[inline(always)]
    pub(super) fn turn_joints(&mut self, batch: &mut Batch<'_>) {
        let Self { springs, frames, anchors, bones, tunings, memory, .. } = self;
        for (index, part) in springs.parts.iter().enumerate() {
            let above = match (part.parent, batch.parent_inverse::<F>(part.node)) {
                (Some(parent), Some(inverse)) => frames[parent].axes * inverse.linear,
                (Some(parent), None) => frames[parent].axes,
                (None, _) => anchors[index].above,
            };
            let mut basis = batch.basis::<F>(part.node);
            if let Some((link, _)) = part.bone
                && let Some(spring) = springs.links[link].spring
            {
                let (weight, state) = (tunings[spring].weight, &mut memory.links[link]);
                let mut direction = state.direction;
                let is_whole = weight.eq(F::one());
                if !is_whole.all() {
                    let animated = unit(bones[link].animated);
                    let partly = (direction - animated).mul_add(weight, animated);
                    direction = Vec3s::select(is_whole, direction, partly);
                }
                let (turned, is_valid) = pointing(basis, frames[index].tail, above, direction);
                basis.rotation =
                    Quats::select(is_valid & weight.gt(F::zero()), turned, basis.rotation);
                basis.rotation.store(&mut batch.bases_mut::<F>()[part.node.slot()][ROTATION..]);
            }
            if part.has_children {
                frames[index].axes = above * basis.to_affines().linear;
            }
        }
        for top in &springs.parts[..springs.chains.len()] {
            batch.mark_dirty(top.node);
        }
    }
}

#[inline(always)]
fn tail_of<F: Lanes>(tail: &Tail, batch: &Batch<'_>) -> Vec3s<F> {
    let children = match tail {
        Tail::Point(point) => return Vec3s::splat(*point),
        Tail::Children(children) => children,
    };
    let mut sum = Vec3s::zero();
    for &child in children {
        let location = batch.basis::<F>(child).location;
        sum += match batch.parent_inverse::<F>(child) {
            Some(inverse) => inverse.transform_point(location),
            None => location,
        };
    }
    if children.len() == 1 { sum } else { sum * F::splat(1.0 / children.len() as f32) }
}

/// The rotation for `basis`, under the axes `above`, and the lanes that have one.
#[inline(always)]
fn pointing<F: Lanes>(
    basis: Transforms<F>,
    tail: Vec3s<F>,
    above: Mat3s<F>,
    direction: Vec3s<F>,
) -> (Quats<F>, F::Mask) {
    let Mat3s { x, y, z } = above;
    let (across, aside) = (y.cross(z), x.cross(direction));
    // Cramer's rule, times the size of the determinant.
    let to = Vec3s::new(across.dot(direction), aside.dot(z), -aside.dot(y));
    let to = to * F::one().flip_sign(x.dot(across));
    let from = tail * basis.scale;
    let lengths = (from.length_squared() * to.length_squared()).sqrt();
    let turned = basis.rotation.nearest_taking(from, to, lengths);
    let squared = turned.dot(turned);
    (turned.scale(squared.sqrt().recip()), squared.gt(F::splat(TINY)) & squared.is_finite())
}
