//! Retargeting between two exports of one skeleton, aligned by orthogonal Procrustes analysis
//! (Kabsch, 1976).
//!
//! Two exports of one skeleton differ in units, in which way is up, and in the axes of each joint,
//! so the keys of one mean nothing in the other. [`convert`] pairs the joints by name. Where the
//! reference poses show that it is one skeleton, the keys are converted. Otherwise they are taken as
//! they are, as [`Clip::retarget`] takes them.

mod morphs;

use std::collections::{HashMap, HashSet};

use glam::{Affine3A, DMat3, DVec3, Mat3, Quat, Vec3, Vec4};

use crate::clip::{Channel, Interpolation, Track};
use crate::math::{decompose, invert_affine, svd};
use crate::{Clip, Error, NodeId, Poses, Rig, Transform};

/// How far one skeleton's joints may lie from the other's, as a share of its size.
const LIKENESS: f64 = 0.02;

/// A joint in a reference pose.
struct Joint {
    id: NodeId,
    basis: Transform,
    /// What the basis acts in.
    frame: Affine3A,
    world: Affine3A,
}

/// The joints of one name in the source and in the target.
struct Pair {
    from: Joint,
    to: Joint,
    /// No joint above it has a partner.
    is_top: bool,
}

/// A rig, in the reference poses by which it is compared with another.
#[derive(Debug, Clone)]
pub struct Skeleton {
    rest: Poses,
    bind: Option<Poses>,
    target_names: morphs::TargetNames,
}

impl Skeleton {
    /// `rig`, in its rest pose.
    pub fn new(rig: &Rig) -> Self {
        Self { rest: Poses::new(rig, 1), bind: None, target_names: HashMap::new() }
    }

    /// The same, with the names of the morph targets of the mesh at node `mesh`.
    #[must_use]
    pub fn with_morph_targets(mut self, mesh: NodeId, names: Vec<String>) -> Self {
        self.target_names.insert(mesh, names);
        self
    }

    /// The same, also in the pose in which the mesh of node `mesh` was bound to `joints`. That is
    /// tried where the rest poses do not fit: an FBX often rests in mid-stride. A bind pose that
    /// has a singular matrix is left out.
    ///
    /// # Errors
    /// If a node is not in the rig, or there is not one inverse bind matrix for each joint.
    pub fn with_bind_pose(
        self,
        mesh: NodeId,
        joints: &[NodeId],
        inverse_binds: &[Affine3A],
    ) -> Result<Self, Error> {
        let rig = self.rest.rig();
        Error::check_length("inverse bind matrices", joints.len(), inverse_binds.len())?;
        joints.iter().try_for_each(|&joint| rig.name(joint).map(drop))?;
        let mut bound = self.rest.clone();
        let mesh = bound.world(0, mesh)?;
        let binds: HashMap<_, _> = joints.iter().zip(inverse_binds).collect();
        let is_bound = rig.nodes().all(|id| {
            let Some(&&inverse) = binds.get(&id) else { return true };
            invert_affine(inverse).is_ok_and(|bind| bound.set_world(0, id, mesh * bind).is_ok())
        });
        Ok(Self { bind: is_bound.then_some(bound), ..self })
    }

    fn reference_poses(&self) -> impl Iterator<Item = &Poses> {
        std::iter::once(&self.rest).chain(&self.bind)
    }
}

/// `clip`, which is for `source`, for the nodes of the same names in `target`. Tracks for nodes that
/// `target` lacks are left out. Events and curves stay. Morph weights go by their targets' names where
/// both meshes [have them](Skeleton::with_morph_targets), and otherwise by their order.
///
/// The keys are converted if at least six joints pair up, not all in a line, and quarter turns and
/// one scale lay the source's on the target's to within 2% of its size. Bones then keep the
/// target's lengths.
///
/// # Errors
/// If two animated nodes of `source` have one name, or a reference pose overflows.
pub fn convert(clip: &Clip, source: &Skeleton, target: &Skeleton) -> Result<Clip, Error> {
    let mut pairs = HashMap::new();
    let mut change = None;
    'search: for to in target.reference_poses() {
        for from in source.reference_poses() {
            let ordered = pair_up(&mut from.clone(), &mut to.clone())?;
            change = change_of_space(&ordered);
            pairs = ordered.into_iter().map(|pair| (pair.from.id, pair)).collect();
            if change.is_some() {
                break 'search;
            }
        }
    }
    let converted = change.and_then(|change| {
        let tracks = clip.tracks().iter();
        let paired = tracks.filter_map(|track| Some((track, pairs.get(&track.node())?)));
        paired.map(|(track, pair)| pair.convert(track, change)).collect()
    });
    let partner = |id| Some(pairs.get(&id)?.to.id);
    let moved = match converted {
        Some(tracks) => clip.clone().with_tracks(tracks),
        None => clip.retarget(partner),
    };
    morphs::convert(moved?, clip.morphs(), [&source.target_names, &target.target_names], partner)
}

/// Parents first.
fn pair_up(from: &mut Poses, to: &mut Poses) -> Result<Vec<Pair>, Error> {
    let source = from.rig().clone();
    let mut pairs = Vec::new();
    // The nodes that have a partner, or lie under one that has.
    let mut covered = HashSet::new();
    for id in source.nodes() {
        let is_top = !source.parent(id)?.is_some_and(|parent| covered.contains(&parent));
        let partner = to.rig().find(source.name(id)?);
        if !is_top || partner.is_some() {
            covered.insert(id);
        }
        if let Some(partner) = partner {
            pairs.push(Pair { from: Joint::new(from, id)?, to: Joint::new(to, partner)?, is_top });
        }
    }
    Ok(pairs)
}

impl Joint {
    fn new(poses: &mut Poses, id: NodeId) -> Result<Self, Error> {
        let parent = poses.rig().parent(id)?.map(|parent| poses.world(0, parent)).transpose()?;
        let frame = parent.unwrap_or_default() * poses.parent_inverse(0, id)?;
        Ok(Self { id, basis: poses.basis(0, id)?, frame, world: poses.world(0, id)? })
    }
}

/// The quarter turns and the scale that lay the source's joints on the target's, if any do.
fn change_of_space(pairs: &[Pair]) -> Option<Mat3> {
    // A few joints would fit by chance.
    if pairs.len() < 6 {
        return None;
    }
    let centred = |side: fn(&Pair) -> &Joint| {
        let points = pairs.iter().map(move |pair| side(pair).world.translation.as_dvec3());
        let centre = points.clone().sum::<DVec3>() / pairs.len() as f64;
        points.map(|point| point - centre).collect::<Vec<_>>()
    };
    let (from, to) = (centred(|pair| &pair.from), centred(|pair| &pair.to));
    let products = from.iter().zip(&to).map(|(a, &b)| DMat3::from_cols(b * a.x, b * a.y, b * a.z));
    let parts = svd(products.sum());
    let turn = DMat3::from_cols_array(&(parts.left * parts.right).to_cols_array().map(f64::round));
    let size =
        |points: &[DVec3]| points.iter().map(|point| point.length_squared()).sum::<f64>().sqrt();
    let change = turn * (size(&to) / size(&from));
    let misses: Vec<_> = from.iter().zip(&to).map(|(&from, &to)| change * from - to).collect();
    // A straight chain would fit by chance.
    let is_telling = parts.scale.y > 1e-3 * parts.scale.x;
    let is_turn = turn * turn.transpose() == DMat3::IDENTITY;
    (is_telling && is_turn && size(&misses) <= LIKENESS * size(&to)).then(|| change.as_mat3())
}

impl Pair {
    /// `None` where a joint is mirrored or flat, which no change of axes mends.
    fn convert(&self, track: &Track, change: Mat3) -> Option<Track> {
        let (from, to, change) = (&self.from, &self.to, Affine3A::from_mat3(change));
        let frames = invert_affine(to.frame).ok()? * change * from.frame;
        let axes = invert_affine(change * from.world).ok()? * to.world;
        let turn = |matrix| {
            let Transform { rotation, scale, .. } = decompose(matrix).transform;
            (scale.min_element() > 0.0).then_some(rotation)
        };
        let (before, after) = (turn(frames)?, turn(axes)?);
        let (interpolation, times, values) =
            (track.interpolation(), track.times(), track.values().iter());
        let converted = match track.channel() {
            Channel::Location => {
                // Bones keep the target's lengths, but the top joint says where on the ground it is.
                let kept = to.basis.location - frames.transform_vector3(from.basis.location);
                let shift = if self.is_top { frames.translation.into() } else { kept };
                let values = values.enumerate().map(|(index, value)| {
                    let is_tangent = interpolation == Interpolation::Cubic && index % 3 != 1;
                    frames.transform_vector3(value.truncate())
                        + if is_tangent { Vec3::ZERO } else { shift }
                });
                Track::location(to.id, interpolation, times, &values.collect::<Vec<_>>())
            }
            Channel::Rotation => {
                let values = values.map(|&value| before * Quat::from_vec4(value) * after);
                Track::rotation(to.id, interpolation, times, &values.collect::<Vec<_>>())
            }
            Channel::Scale => {
                let along = |value: &Vec4, axis: Vec3| {
                    (after * axis).powf(2.0).dot(value.truncate() / from.basis.scale)
                };
                let values = values.map(|value| {
                    Vec3::from(Vec3::AXES.map(|axis| along(value, axis))) * to.basis.scale
                });
                Track::scale(to.id, interpolation, times, &values.collect::<Vec<_>>())
            }
        };
        converted.ok()
    }
}
