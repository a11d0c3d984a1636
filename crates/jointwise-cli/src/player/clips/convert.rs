//! Moves a clip from one file's nodes to those of the same names in another.
//!
//! Two exports of one skeleton differ in units, in which way is up, and in the axes of each joint,
//! so the keys of one mean nothing in the other. Where the rest poses show that it is one skeleton,
//! the keys are converted. Otherwise they are taken as they are.

use std::collections::HashMap;

use jointwise::clip::{Channel, Interpolation, Track};
use jointwise::glam::{Affine3A, DMat3, DVec3, Mat3, Quat, Vec3, Vec4};
use jointwise::math::{decompose, invert_affine, svd};
use jointwise::{Clip, NodeId, Poses, Transform};
use jointwise_assets::Model;

use crate::problem::Result;

/// How far one skeleton's joints may lie from the other's, as a share of its size.
const LIKENESS: f64 = 0.02;

/// A joint at rest.
struct Joint {
    id: NodeId,
    basis: Transform,
    /// What the basis acts in.
    frame: Affine3A,
    world: Affine3A,
}

/// The joints of one name in the lender and in the borrower.
struct Pair {
    from: Joint,
    to: Joint,
    /// No joint above it has a partner.
    is_top: bool,
}

/// `clip`, which is for `lender`, for the nodes of the same names in `borrower`.
pub fn convert(clip: &Clip, lender: &Model, borrower: &Model) -> Result<Clip> {
    let (mut from, mut to) = (stances(lender)?, stances(borrower)?);
    let (mut pairs, mut change) = (Vec::new(), None);
    for (lenders, borrowers) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
        if let (None, Some(from), Some(to)) = (change, from.get_mut(lenders), to.get_mut(borrowers))
        {
            pairs = pair_up(from, to)?;
            change = change_of_space(&pairs.iter().flatten().collect::<Vec<_>>());
        }
    }
    let pair_of = |id: NodeId| pairs[id.index()].as_ref();
    let converted = change.and_then(|change| {
        let tracks = clip.tracks().iter().filter_map(|track| Some((track, pair_of(track.node())?)));
        tracks.map(|(track, pair)| pair.convert(track, change)).collect()
    });
    Ok(match converted {
        Some(tracks) => Clip::new(clip.name(), tracks)?.with_duration(clip.duration())?,
        None => clip.retarget(|id| Some(pair_of(id)?.to.id))?,
    })
}

/// The model at rest and, if it has a skin, as that was bound: an FBX often rests in mid-stride.
fn stances(model: &Model) -> Result<Vec<Poses>> {
    let mut stances = vec![Poses::new(model.rig(), 1)];
    let skinned = model.meshes()?.into_iter().find_map(|mesh| Some((mesh.node, mesh.skin?)));
    if let Some((node, skin)) = skinned {
        let (mut bound, skin) = (stances[0].clone(), &model.skins()[skin]);
        let mesh = bound.world(0, node)?;
        let binds: HashMap<_, _> = skin.joints.iter().zip(&skin.inverse_binds).collect();
        let is_bound = model.rig().nodes().all(|id| {
            let Some(&&inverse) = binds.get(&id) else { return true };
            invert_affine(inverse).is_ok_and(|bind| bound.set_world(0, id, mesh * bind).is_ok())
        });
        stances.extend(is_bound.then_some(bound));
    }
    Ok(stances)
}

/// By the lender's node index.
fn pair_up(from: &mut Poses, to: &mut Poses) -> Result<Vec<Option<Pair>>> {
    let lender = from.rig().clone();
    let mut pairs: Vec<_> = lender.nodes().map(|_| None).collect();
    let mut is_held = vec![false; lender.len()];
    for id in lender.nodes() {
        let is_top = !lender.parent(id)?.is_some_and(|parent| is_held[parent.index()]);
        let partner = to.rig().find(lender.name(id)?);
        is_held[id.index()] = !is_top || partner.is_some();
        if let Some(partner) = partner {
            let (from, to) = (Joint::new(from, id)?, Joint::new(to, partner)?);
            pairs[id.index()] = Some(Pair { from, to, is_top });
        }
    }
    Ok(pairs)
}

impl Joint {
    fn new(poses: &mut Poses, id: NodeId) -> Result<Self> {
        let parent = poses.rig().parent(id)?.map(|parent| poses.world(0, parent)).transpose()?;
        let frame = parent.unwrap_or_default() * poses.parent_inverse(0, id)?;
        Ok(Self { id, basis: poses.basis(0, id)?, frame, world: poses.world(0, id)? })
    }
}

/// The quarter turns and the scale that lay the lender's joints on the borrower's, if any do.
fn change_of_space(pairs: &[&Pair]) -> Option<Mat3> {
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
    // A few joints, or a straight chain, would fit by chance.
    let is_telling = pairs.len() >= 6 && parts.scale.y > 1e-3 * parts.scale.x;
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
                // Bones keep the borrower's lengths, but the top joint says where on the ground it is.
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
