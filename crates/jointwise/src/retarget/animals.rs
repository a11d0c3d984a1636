//! Two animals of unlike build. Each keeps the shape in which it stands, and the target's paws
//! step as the source's.

use glam::{Affine3A, Vec3};

use super::Skeleton;
use super::align::bone_vectors;
use super::frames::Frames;
use super::geometry::{place, rotation_of};
use super::humanoid::Limb;
use super::limb::Points;
use super::map::Map;
use super::paws::Paws;
use super::skeleton::Pose;

#[derive(Debug, Clone)]
pub(super) struct Animals {
    /// From the source's model space to the target's, scaled as the legs are.
    pub space: Affine3A,
    legs: Vec<Follower>,
}

/// A leg of the target.
#[derive(Debug, Clone)]
struct Follower {
    limb: Limb,
    /// The joints that turn with its upper and its lower bone.
    bones: [Vec<usize>; 2],
    bulge: Vec3,
    /// The source's ankle, and the way from that to its own while both stand.
    ankle: (usize, Vec3),
}

impl Animals {
    /// `space` lays the source on the target, and `bones` are those that they share. `None` unless
    /// both stand on paws at rest, and differ in more than size.
    pub(super) fn new(
        [source, target]: [&Skeleton; 2],
        map: &Map,
        bones: &[[usize; 2]],
        space: Affine3A,
    ) -> Option<Self> {
        let standing = Pose::from_iter(source.rest.iter().map(|&world| space * world));
        let poses = [&standing, &target.rest];
        let lengths = bones.iter().map(|&bone| bone_vectors(map, poses, bone).map(Vec3::length));
        let misfit = lengths.map(|[from, to]| (from - to).abs().min(0.1 * to) - 0.02 * to);
        if misfit.sum::<f32>() < 0.0 {
            return None;
        }
        let leaders = Vec::from_iter(Paws::find(source, &standing).iter().flat_map(|it| it.limbs));
        let paws = Paws::find(target, &target.rest);
        let own = paws.iter().flat_map(|it| it.limbs.into_iter().zip(it.bulges(&target.rest)));
        let pairs = Vec::from_iter(own.filter_map(|(limb, bulge)| {
            let partner = map.partners[limb[0]].and(map.partners[limb[1]])?;
            let leader = leaders.iter().find(|it| source.subtree(it[0]).contains(&partner))?;
            Some((limb, bulge, *leader))
        }));
        let span = |pose, [top, _, end]: Limb| place(pose, top).distance(place(pose, end));
        let scale = pairs.iter().map(|it| span(&target.rest, it.0)).sum::<f32>()
            / pairs.iter().map(|it| span(&standing, it.2)).sum::<f32>();
        let legs = pairs.into_iter().map(|(limb, bulge, [.., ankle])| Follower {
            limb,
            bones: [0, 1]
                .map(|it| [vec![limb[it]], target.between(limb[it], limb[it + 1])].concat()),
            bulge,
            ankle: (ankle, target.place(limb[2]) - place(&standing, ankle) * scale),
        });
        let space = Affine3A::from_scale(Vec3::splat(scale)) * space;
        scale.is_normal().then(|| Self { space, legs: legs.collect() })
    }

    /// Where each of the target's ankles belongs while the source has `pose`.
    pub(super) fn goals(&self, pose: &[Affine3A]) -> impl Iterator<Item = Vec3> {
        self.legs.iter().map(|&Follower { ankle: (joint, way), .. }| place(pose, joint) + way)
    }

    /// Turns the legs in `frames` from `pose`, which is that of `frame`. `goals` has all frames'.
    pub(super) fn step(&self, frames: &mut Frames, frame: usize, pose: &Pose, goals: &[Vec3]) {
        for (leg, &goal) in self.legs.iter().zip(&goals[frame * self.legs.len()..]) {
            let bulge = rotation_of(&pose[leg.limb[0]]) * leg.bulge;
            for (joints, turn) in
                leg.bones.iter().zip(Points::of(pose, leg.limb).reach(goal, bulge))
            {
                joints.iter().for_each(|&joint| frames.turn(frame, joint, turn));
            }
        }
    }
}
