//! Laying one skeleton on another: as a whole, and bone by bone (Kabsch, 1976).

use glam::{Affine3A, Mat3, Quat, Vec3};

use super::Skeleton;
use super::geometry::{least, place, quarter_turns, swing};
use super::map::Map;
use super::skeleton::Pose;
use crate::math::svd;

/// The bones that two skeletons share: each joint of the target that has a partner, with the
/// nearest above it whose partner is above its own. Of a run of joints with one partner, as in a
/// longer spine, the first stands for all.
pub(super) fn shared_bones(source: &Skeleton, target: &Skeleton, map: &Map) -> Vec<[usize; 2]> {
    let above = target.nearest_above(|joint| map.partners[joint].is_some());
    let mut firsts = Vec::from_iter(target.all());
    let bones = map.pairs().filter_map(|(joint, partner)| {
        let parent = firsts[above[joint]?];
        if map.partners[parent] == Some(partner) {
            firsts[joint] = parent;
        }
        source.is_above(map.partners[parent]?, partner).then_some([parent, joint])
    });
    bones.collect()
}

/// A bone in the source's pose and in the target's.
pub(super) fn bone_vectors(map: &Map, [from, to]: [&Pose; 2], bone: [usize; 2]) -> [Vec3; 2] {
    let vector = |pose, [parent, child]: [usize; 2]| place(pose, child) - place(pose, parent);
    [vector(from, bone.map(|joint| map.partners[joint].unwrap_or(0))), vector(to, bone)]
}

/// The quarter turn and the scale that best lay the source's `bones` on the target's. `None` if
/// they have no length.
pub(super) fn change_of_space(
    map: &Map,
    poses: [&Pose; 2],
    bones: &[[usize; 2]],
) -> Option<Affine3A> {
    let vectors = || bones.iter().map(|&bone| bone_vectors(map, poses, bone));
    // A root or an armature may stand anywhere, so no single bone decides the scale.
    let ratios = vectors().map(|[from, to]| (to.length() / from.length(), to.length()));
    let mut ratios = Vec::from_iter(ratios.filter(|it| it.0.is_normal()));
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rest = ratios.iter().map(|it| it.1).sum::<f32>() / 2.0;
    let &(scale, _) = ratios.iter().find(|it| {
        rest -= it.1;
        rest <= 0.0
    })?;
    let match_of = |turn: Mat3| vectors().map(|[from, to]| (turn * from).dot(to)).sum::<f32>();
    let size = vectors().map(|[from, to]| from.length() * to.length()).sum::<f32>();
    // Limbs that rest in another pose must not pass for another up axis, so a turn has a price.
    let price = |turn: Mat3| {
        let trace = turn.x_axis.x + turn.y_axis.y + turn.z_axis.z;
        if turn == Mat3::IDENTITY { 0.0 } else { 0.1 - 1e-3 * trace }
    };
    let turn = least(quarter_turns(), |turn| price(turn) - match_of(turn) / size)?;
    Some(Affine3A::from_mat3(turn * scale))
}

/// For each joint of the target, the turn that lays it, in its pose, as its partner lies in its
/// own. One that `aims` points its bones along its partner's; any other turns with its parent.
pub(super) fn turns(
    target: &Skeleton,
    map: &Map,
    poses: [&Pose; 2],
    bones: &[[usize; 2]],
    aims: impl Fn(usize) -> bool,
) -> Vec<Quat> {
    let vectors = Vec::from_iter(bones.iter().map(|&bone| bone_vectors(map, poses, bone)));
    let least = 1e-3 * vectors.iter().map(|[_, to]| to.length()).fold(0.0, f32::max);
    let mut children = vec![Vec::new(); target.joints.len()];
    for (&[parent, _], [from, to]) in bones.iter().zip(vectors) {
        if aims(parent) && from.length().min(to.length()) > least {
            children[parent].push([from.normalize(), to.normalize()]);
        }
    }
    let mut turns: Vec<Quat> = Vec::with_capacity(children.len());
    for (joint, children) in target.joints.iter().zip(&children) {
        turns.push(fit(children, joint.parent.map_or(Quat::IDENTITY, |parent| turns[parent])));
    }
    turns
}

/// What turns the second of each pair of directions into the first. Where they leave the roll
/// open, it is that of `prior`.
fn fit(directions: &[[Vec3; 2]], prior: Quat) -> Quat {
    let products =
        directions.iter().map(|&[from, to]| Mat3::from_cols(from * to.x, from * to.y, from * to.z));
    let sum = products.sum::<Mat3>();
    let Some(&[_, first]) = directions.first() else { return prior };
    let parts = svd(sum.as_dmat3());
    let sizes = parts.scale.abs();
    let second = sizes.element_sum() - sizes.max_element() - sizes.min_element();
    if second > 0.01 * sizes.max_element() && parts.scale.x.min(parts.scale.y) > 0.0 {
        return Quat::from_mat3(&(parts.left * parts.right).as_mat3()).normalize();
    }
    // All lie along one line, some perhaps backward.
    let along =
        |side: usize| directions.iter().map(|it| it[side] * it[1].dot(first).signum()).sum();
    (swing(prior * along(1), along(0)) * prior).normalize()
}
