//! One joint of a mechanism, in lanes.

use crate::ik::joint::{Freedom, Joint, Turn};
use crate::ik::space::{TINY, scale_columns, sum_of_squares};
use crate::rig::Batch;
use crate::simd::{Lanes, Mask, Mat3s, Vec3s, bundle, sin_cos};

bundle! {
    /// One joint. Its own frame is the one that it has turned, before `after` and its scale.
    pub(in crate::ik) struct Link<F> {
        /// The joint's origin, in its parent's own frame.
        pub offset: Vec3s<F>,
        /// From the joint's frame at no turn to its parent's own frame.
        pub mount: Mat3s<F>,
        /// From its own frame to its parent's.
        pub local: Mat3s<F>,
        /// From its own frame to the solver's space.
        pub frame: Mat3s<F>,
        pub origin: Vec3s<F>,
        /// As `Mechanism::find_spins` leaves it.
        pub spin: F,
        /// The length of the bones from the root to here.
        pub depth: F,
        /// A point in its own frame, as `Mechanism::lever_to` leaves it.
        pub lever: Vec3s<F>,
        pub turn: Turn<F>,
        /// The sine and cosine of a hinge's turn, as last placed.
        pub sin_cos: [F; 2],
        /// What spare freedom is drawn toward.
        pub anchor: Turn<F>,
        /// The best turn so far, among several attempts.
        pub kept: Turn<F>,
    }
}

impl<F: Lanes> Link<F> {
    /// `frame` times this takes a rotation vector to the solver's space.
    #[inline(always)]
    pub(in crate::ik) fn present_spin(&self) -> F {
        let size = (F::splat(3.0) / (sum_of_squares(&self.frame) + TINY)).sqrt();
        size.flip_sign(self.frame.x.dot(self.frame.y.cross(self.frame.z)))
    }

    #[inline(always)]
    pub(super) fn mount(&mut self, joint: &Joint, parent: Option<&Joint>, batch: &Batch<'_>) {
        let Some(parent) = parent else {
            (self.mount, self.offset) = (Mat3s::splat(joint.matrices[0]), Vec3s::zero());
            return;
        };
        let (scale, location) =
            (batch.basis::<F>(parent.node).scale, batch.basis::<F>(joint.node).location);
        let even = scale.x.eq(scale.y) & scale.x.eq(scale.z);
        self.mount =
            scale_columns(Mat3s::splat(joint.mount), Vec3s::new(scale.x, scale.x, scale.x));
        self.offset = Mat3s::splat(parent.matrices[1]) * (location * scale);
        if !even.all() || batch.parent_inverse::<F>(joint.node).is_some() {
            self.mount_askew(joint, parent, batch, even);
        }
    }

    /// For a joint with a parent inverse, and for the lanes whose parent is not `even`ly scaled.
    #[inline(never)]
    fn mount_askew(&mut self, joint: &Joint, parent: &Joint, batch: &Batch<'_>, even: F::Mask) {
        F::enter(
            #[inline(always)]
            || {
                let scale = batch.basis(parent.node).scale;
                let above = scale_columns(Mat3s::splat(parent.matrices[1]), scale);
                let before = Mat3s::splat(joint.matrices[0]);
                if let Some(inverse) = batch.parent_inverse::<F>(joint.node) {
                    self.mount = above * (inverse.linear * before);
                    self.offset = above * inverse.transform_point(batch.basis(joint.node).location);
                } else {
                    let Mat3s { x, y, z } = above * before;
                    self.mount.x = Vec3s::select(even, self.mount.x, x);
                    self.mount.y = Vec3s::select(even, self.mount.y, y);
                    self.mount.z = Vec3s::select(even, self.mount.z, z);
                }
            },
        );
    }

    #[inline(always)]
    pub(super) fn find_sine(&mut self) {
        self.sin_cos = sin_cos(self.turn.z).into();
    }

    /// After [`Self::find_sine`].
    #[inline(always)]
    pub(super) fn follow_turn(&mut self, joint: &Joint) {
        self.local = if let Freedom::Hinge(_) = joint.freedom {
            let ([sin, cos], Mat3s { x, y, z }) = (self.sin_cos, self.mount);
            Mat3s { x: y.mul_add(sin, x * cos), y: (-x).mul_add(sin, y * cos), z }
        } else {
            self.mount * Mat3s::from_quats(joint.quaternion(self.turn))
        };
    }
}

/// Places the link at `index` on its parent, which is placed.
#[inline(always)]
pub(super) fn hang<F: Lanes>(links: &mut [Link<F>], index: usize, parent: Option<usize>) {
    let (earlier, [link, ..]) = links.split_at_mut(index) else { return };
    let Some(parent) = parent else {
        (link.frame.x, link.frame.y, link.frame.z) = (link.local.x, link.local.y, link.local.z);
        link.origin = link.offset;
        return;
    };
    // A column at a time, so that all of it fits the registers.
    let above = earlier[parent].frame;
    link.frame.x = above * link.local.x;
    link.frame.y = above * link.local.y;
    link.frame.z = above * link.local.z;
    link.origin = above.mul_add(link.offset, earlier[parent].origin);
}
