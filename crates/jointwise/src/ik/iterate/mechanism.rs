//! Forward kinematics on a working copy of a linkage's joints, in lanes.

use super::dof::Dof;
use super::link::Link;
use crate::ik::joint::{Joint, Turn};
use crate::ik::linkage::Linkage;
use crate::ik::space::Space;
use crate::rig::Batch;
use crate::simd::{Affines, Lanes, Mask, Mat3s, Scalar, Vec3s, carve, lanes_in};

/// Lengths are in units of `reach`, and the root starts at the origin.
pub(in crate::ik) struct Mechanism<'a, F: Lanes> {
    pub joints: &'a [Joint],
    pub links: &'a mut [Link<F>],
    /// Those of the root's location if it may move, then those of each joint in order.
    pub dofs: &'a mut [Dof<F>],
    pub space: Space<F>,
    /// The longest way along the bones, in `space`; 1 if there is none.
    pub reach: F,
    /// How readily the root moves; 0 unless the solver says otherwise.
    pub travel: f32,
    /// The lanes that can be solved.
    pub valid: F::Mask,
    /// False if the active set is empty in every lane.
    pub any_at_bound: bool,
}

impl<'a, F: Lanes> Mechanism<'a, F> {
    /// How much scratch [`Self::load`] takes.
    pub(in crate::ik) fn lanes(linkage: &Linkage) -> usize {
        let joints = linkage.joints.len();
        joints * lanes_in::<Link<Scalar>>() + (joints + 1) * 3 * lanes_in::<Dof<Scalar>>()
    }

    /// The incoming pose, brought within its limits, with forward kinematics done.
    #[inline(never)]
    pub(in crate::ik) fn load(
        linkage: &'a Linkage,
        batch: &mut Batch<'_>,
        scratch: &mut &'a mut [F],
    ) -> Self {
        F::enter(
            #[inline(always)]
            || {
                let joints = &linkage.joints[..];
                let space = Space::at(batch, joints[0].node);
                batch.prefetch_frame::<F>(joints[0].node);
                let links: &mut [Link<F>] = carve(scratch, joints.len());
                let dofs = carve(scratch, (joints.len() + 1) * 3);
                for (joint, link) in joints.iter().zip(links.iter_mut()) {
                    // Apart from the call that a cone makes, a hinge's turn stays in registers.
                    if let Some(range) = joint.hinge() {
                        link.turn = joint.read_hinge(range, batch.basis(joint.node).rotation);
                    } else {
                        link.turn = joint.read(batch.basis(joint.node).rotation);
                    }
                }
                for (joint, link) in joints.iter().zip(links.iter_mut()) {
                    link.anchor = link.turn;
                    link.mount(joint, joint.parent.map(|parent| &joints[parent]), batch);
                    batch.prefetch_basis::<F>(joint.node);
                    link.unturn(joint);
                    if joint.mobility == 0.0 {
                        link.follow_turn(joint);
                    }
                }
                let (reach, valid) = (F::one(), space.valid);
                let (travel, any_at_bound) = (0.0, false);
                let mut mechanism =
                    Self { joints, links, dofs, space, reach, travel, valid, any_at_bound };
                mechanism.forward_kinematics();
                mechanism.take_measure();
                mechanism
            },
        )
    }

    #[inline(always)]
    fn take_measure(&mut self) {
        let mut reach = F::zero();
        for (index, joint) in self.joints.iter().enumerate() {
            let origin = self.links[index].origin;
            let mut depth = F::zero();
            if let Some(parent) = joint.parent {
                depth = self.links[parent].depth + (origin - self.links[parent].origin).length();
            }
            self.links[index].depth = depth;
            reach = reach.max(depth);
        }
        self.valid = self.valid & reach.is_finite();
        self.reach = F::select(reach.gt(F::zero()), reach, F::one());
        let factor = self.reach.recip();
        for (index, joint) in self.joints.iter().enumerate() {
            self.links[index].offset = self.links[index].offset * factor;
            self.links[index].depth *= factor;
            // As forward kinematics would round it, which a lane's neighbours may yet call for.
            if let Some(parent) = joint.parent {
                let above = &self.links[parent];
                self.links[index].origin =
                    above.frame.mul_add(self.links[index].offset, above.origin);
            }
        }
    }

    /// Notes each link's [`Link::present_spin`], which changes little as joints turn.
    #[inline(always)]
    pub(in crate::ik) fn find_spins(&mut self) {
        for link in self.links.iter_mut() {
            link.spin = link.present_spin();
        }
    }

    /// The world point `point`, in the space and units of the links.
    #[inline(always)]
    pub(in crate::ik) fn point(&self, point: Vec3s<F>) -> Vec3s<F> {
        self.space.point(point, self.reach.recip())
    }

    /// Brings every frame and origin up to date with the turns.
    #[inline(never)]
    pub(in crate::ik) fn forward_kinematics(&mut self) {
        let (joints, links) = (self.joints, &mut *self.links);
        F::enter(
            #[inline(always)]
            move || {
                // Sines are slow to come, but in a loop of their own many are under way at once.
                for (joint, link) in joints.iter().zip(links.iter_mut()) {
                    if joint.mobility > 0.0 {
                        link.follow_turn(joint);
                    }
                }
                let mut rows = rows_above(links, None);
                for (index, joint) in joints.iter().enumerate() {
                    if let Some(parent) = joint.parent.filter(|parent| parent + 1 != index) {
                        rows = links[parent].rows();
                    }
                    rows = links[index].hang(rows);
                }
            },
        );
    }

    /// As [`Self::forward_kinematics`], for one joint whose parent is up to date.
    #[inline(never)]
    pub(in crate::ik) fn forward_kinematics_of(&mut self, index: usize) {
        F::enter(
            #[inline(always)]
            || {
                self.links[index].follow_turn(&self.joints[index]);
                let above = rows_above(self.links, self.joints[index].parent);
                self.links[index].hang(above);
            },
        );
    }

    /// Turns one joint `by` a rotation vector in its own frame, in the `active` lanes, and updates it.
    #[inline(always)]
    pub(in crate::ik) fn turn_one(&mut self, index: usize, by: Vec3s<F>, active: F::Mask) {
        let turn = self.links[index].turn;
        self.links[index].turn = Turn::select(active, self.joints[index].turned(turn, by), turn);
        self.forward_kinematics_of(index);
    }

    /// In a single chain, gives each joint down to `end` the origin of `end` as its lever.
    #[inline(always)]
    pub(in crate::ik) fn lever_to(&mut self, end: usize) {
        let mut lever = Vec3s::zero();
        for link in self.links[..end + 1].iter_mut().rev() {
            link.lever = lever;
            lever = link.carry_up(lever, link.offset);
        }
    }

    /// From the solver's space to the own frame of a joint; zero where that is flat.
    #[inline(never)]
    pub(in crate::ik) fn undo_frame(&self, index: usize) -> Mat3s<F> {
        F::enter(
            #[inline(always)]
            || self.links[index].frame.invert().0,
        )
    }

    /// Makes the present turns the ones that motion in the null space is drawn toward.
    #[inline(always)]
    pub(in crate::ik) fn anchor(&mut self) {
        for link in self.links.iter_mut() {
            link.anchor = link.turn;
        }
    }

    /// Remembers the turns of some `lanes`.
    #[inline(always)]
    pub(in crate::ik) fn keep(&mut self, lanes: F::Mask) {
        for link in self.links.iter_mut() {
            link.kept = Turn::select(lanes, link.turn, link.kept);
        }
    }

    /// Goes back to the remembered turns in some `lanes`.
    #[inline(always)]
    pub(in crate::ik) fn restore(&mut self, lanes: F::Mask) {
        if lanes.any() {
            for link in self.links.iter_mut() {
                link.turn = Turn::select(lanes, link.kept, link.turn);
            }
            self.forward_kinematics();
        }
    }

    /// Blends the turns into the batch by `weight`. Lanes that were lost to overflow become invalid.
    #[inline(always)]
    pub(in crate::ik) fn store(&mut self, batch: &mut Batch<'_>, weight: F) {
        let mut sum = self.links[0].offset.length_squared();
        for link in self.links.iter() {
            sum += link.turn.dot(link.turn);
        }
        self.valid = self.valid & sum.is_finite();
        let weight = F::select(self.valid, weight, F::zero());
        for (joint, link) in self.joints.iter().zip(self.links.iter()) {
            if joint.mobility > 0.0 || !joint.is_free() {
                let incoming = batch.basis(joint.node).rotation;
                joint.blend_in(batch, &incoming, &link.turn, weight);
            }
        }
    }
}

#[inline(always)]
fn rows_above<F: Lanes>(links: &[Link<F>], parent: Option<usize>) -> [[F; 4]; 3] {
    match parent {
        Some(parent) => links[parent].rows(),
        None => Affines::splat(&glam::Affine3A::IDENTITY).rows(),
    }
}
