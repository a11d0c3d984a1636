//! The legs of a skeleton that is no humanoid: mirrored chains that go down to its floor, with y up.

use glam::{Affine3A, Quat, Vec3};

use super::Skeleton;
use super::contacts::Leg;
use super::geometry::{direction, least, place, rotation_of};
use super::humanoid::Limb;
use super::limb::Points;
use super::mirror::images;

/// As a share of a leg's height: the joints below this are its foot.
const FOOT: f32 = 0.15;

/// A left leg and a right one. Of a leg with more bones, those above its middle joint turn as one,
/// and so do those below.
pub(super) struct Paws {
    pub limbs: [Limb; 2],
    /// The ankles again, where the feet have no more joints.
    toes: [usize; 2],
}

impl Paws {
    /// In `pose`, in which the skeleton stands.
    pub(super) fn find(skeleton: &Skeleton, pose: &[Affine3A]) -> Vec<Self> {
        let images = images(skeleton);
        let is_sided = |joint: usize| images[joint].is_some();
        let height = |joint: usize| place(pose, joint).y;
        let floor = skeleton.all().filter(|&it| is_sided(it)).map(height).fold(f32::MAX, f32::min);
        let is_first = |&joint: &usize| {
            images[joint].is_some_and(|image| joint < image)
                && skeleton.joints[joint].parent.is_none_or(|parent| !is_sided(parent))
        };
        let pair = |first: usize| {
            let ends = skeleton.subtree(first).filter(|&it| is_sided(it));
            let toe = least(ends, height)?;
            let mut chain = [vec![first], skeleton.between(first, toe), vec![toe]].concat();
            // A shoulder blade or a pelvis lies level, and stays.
            let top = chain.array_windows().position(|&[a, b]| direction(pose, a, b).y < -0.6)?;
            chain.drain(..top);
            let is_foot = |&it: &usize| height(it) - floor < FOOT * (height(chain[0]) - floor);
            let ankle = chain.iter().position(is_foot).filter(|&ankle| ankle >= 2)?;
            let axis = direction(pose, chain[0], chain[ankle]);
            let offset =
                |it| (place(pose, it) - place(pose, chain[0])).reject_from_normalized(axis);
            let middle = least(chain[1..ankle].iter().copied(), |it| -offset(it).length())?;
            let own = [chain[0], middle, chain[ankle]];
            let [top, middle, end] = own.map(|joint| images[joint]);
            let other = [top?, middle?, end?];
            let is_chain = other.array_windows().all(|&[a, b]| skeleton.is_above(a, b));
            is_chain.then_some(Self { limbs: [own, other], toes: [toe, images[toe]?] })
        };
        skeleton.all().filter(is_first).filter_map(pair).collect()
    }

    pub(super) fn legs(&self, pose: &[Affine3A]) -> [Leg; 2] {
        [0, 1].map(|side| Leg {
            points: Points::of(pose, self.limbs[side]),
            toe: place(pose, self.toes[side]),
            // Only retargeting asks how a foot is turned.
            foot: Quat::IDENTITY,
        })
    }

    /// Where each leg's middle joint sticks out in `pose`, in the axes of its top one.
    pub(super) fn bulges(&self, pose: &[Affine3A]) -> [Vec3; 2] {
        self.limbs.map(|[top, middle, end]| {
            let out =
                direction(pose, top, middle).reject_from_normalized(direction(pose, top, end));
            rotation_of(&pose[top]).conjugate() * out.normalize_or(Vec3::Z)
        })
    }
}
