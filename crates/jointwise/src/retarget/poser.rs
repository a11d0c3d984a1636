//! Forward kinematics in model space, in which some joints are given their rotations.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::Skeleton;
use super::geometry::rotation_of;
use crate::math::invert_affine;

#[derive(Debug, Clone)]
pub(super) struct Poser {
    /// Those that are followed come first.
    steps: Vec<Step>,
    /// By joint: whether it follows another than its parent, and so needs location keys.
    pub is_detached: Vec<bool>,
}

#[derive(Debug, Clone)]
struct Step {
    joint: usize,
    leader: Option<usize>,
    /// Against the leader.
    local: Affine3A,
    /// What is left of its matrix without the rotation.
    stretch: Mat3A,
}

impl Poser {
    /// Joints keep their places against each other as in `pose`. Each of `bones` follows its
    /// leader, even where the rig does not have it under that.
    pub(super) fn new(skeleton: &Skeleton, pose: &[Affine3A], bones: &[(usize, usize)]) -> Self {
        let mut leaders = Vec::from_iter(skeleton.joints.iter().map(|joint| joint.parent));
        let mut is_detached = vec![false; leaders.len()];
        for &(joint, leader) in bones {
            let mut above = std::iter::successors(Some(leader), |&it| leaders[it]);
            if !skeleton.is_above(leader, joint) && above.all(|it| it != joint) {
                (leaders[joint], is_detached[joint]) = (Some(leader), true);
            }
        }
        let (mut steps, mut is_done, mut waiting) =
            (Vec::new(), vec![false; pose.len()], Vec::new());
        for joint in skeleton.all() {
            let ancestry = std::iter::successors(Some(joint), |&it| leaders[it]);
            waiting.extend(ancestry.take_while(|&it| !is_done[it]));
            while let Some(joint) = waiting.pop() {
                is_done[joint] = true;
                let local = match leaders[joint].map(|leader| invert_affine(pose[leader])) {
                    Some(Ok(inverse)) => inverse * pose[joint],
                    Some(Err(_)) => skeleton.joints[joint].local(),
                    None => pose[joint],
                };
                let unturn = Mat3A::from_quat(rotation_of(&pose[joint]).conjugate());
                let stretch = unturn * pose[joint].matrix3;
                steps.push(Step { joint, leader: leaders[joint], local, stretch });
            }
        }
        Self { steps, is_detached }
    }

    /// Fills `worlds`. `rotation` gives a joint's, and `location` may move it from where it would be.
    pub(super) fn pose(
        &self,
        worlds: &mut [Affine3A],
        rotation: impl Fn(usize) -> Option<Quat>,
        location: impl Fn(usize, Vec3) -> Vec3,
    ) {
        for &Step { joint, leader, local, stretch } in &self.steps {
            let mut world = leader.map_or(local, |leader| worlds[leader] * local);
            if let Some(rotation) = rotation(joint) {
                world.matrix3 = Mat3A::from_quat(rotation) * stretch;
            }
            world.translation = location(joint, world.translation.into()).into();
            worlds[joint] = world;
        }
    }
}
