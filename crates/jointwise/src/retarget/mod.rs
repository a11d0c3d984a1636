//! Retargeting: a clip of one skeleton, for another.
//!
//! Humanoids pair up by their form and their names together, in any rest pose, joint axes, unit,
//! up axis and facing. Bones keep their lengths, the hips scale with the legs, feet stay planted
//! and hands that meet still meet. Other skeletons pair up by equal names, or by a given map.
//!
//! ```
//! use jointwise::retarget::{Retargeter, Skeleton};
//! # fn example(capture: &jointwise::Rig, hero: &jointwise::Rig, clips: &[jointwise::Clip])
//! # -> Result<(), jointwise::Error> {
//! let source = Skeleton::new(capture).with_clips(clips);
//! let retargeter = Retargeter::new(&source, &Skeleton::new(hero), &[])?;
//! let dance = retargeter.convert(&clips[0])?;
//! # Ok(()) }
//! ```

mod align;
mod animals;
mod body;
mod contacts;
mod coverage;
mod floor;
mod frames;
mod geometry;
mod hands;
mod humanoid;
mod keys;
mod landmarks;
mod limb;
mod lock;
mod map;
mod mirror;
mod morphs;
mod names;
mod paws;
mod pelvis;
mod planting;
mod poser;
mod sampling;
mod signal;
mod skeleton;
mod soles;
mod stance;
mod t_pose;
mod transfer;
mod twist;
mod writer;

use std::collections::{HashMap, HashSet};

pub use lock::lock_feet;
pub use mirror::{Mirror, mirror_pairs};
pub use names::without_namespace;
pub use skeleton::Skeleton;
pub use stance::up_axis;

use self::keys::KeyConversion;
use self::map::Map;
use self::transfer::Transfer;
use crate::{Clip, Error, NodeId, Track};

/// Converts clips from one skeleton to another.
#[derive(Debug, Clone)]
pub struct Retargeter {
    source: Skeleton,
    target: Skeleton,
    pairs: Vec<(NodeId, NodeId)>,
    /// Where the two are exports of one skeleton.
    keys: Option<KeyConversion>,
    /// `None` for loose objects, which share no bone.
    transfer: Option<Transfer>,
}

impl Retargeter {
    /// Maps the joints of `target` to those of `source`. Each of `overrides` is a joint of the
    /// target, with the source's that it must follow, or `None` if it is to follow none.
    ///
    /// # Errors
    /// [`Error::Unmapped`] if a limb finds no partner; and if a node is not in its skeleton.
    pub fn new(
        source: &Skeleton,
        target: &Skeleton,
        overrides: &[(NodeId, Option<NodeId>)],
    ) -> Result<Self, Error> {
        let indices = overrides.iter().map(|&(node, partner)| {
            Ok((target.index(node)?, partner.map(|it| source.index(it)).transpose()?))
        });
        let overrides = indices.collect::<Result<Vec<_>, Error>>()?;
        let map = Map::new(source, target, &overrides);
        let bones = align::shared_bones(source, target, &map);
        let transfer = Transfer::new(source, target, &map, &bones);
        let bodies = transfer.as_ref().and_then(|transfer| transfer.bodies.as_ref());
        // Rest poses that fit say nothing of a capture's floor, or of which way up it moves.
        let agrees = |keys: &KeyConversion| {
            bodies.is_none_or(|bodies| {
                let [from, to] = bodies.stances.each_ref().map(|stance| stance.to_body);
                (to * keys.change * from.inverse()).abs_diff_eq(glam::Affine3A::IDENTITY, 0.005)
            })
        };
        let keys = KeyConversion::new(source, target, &map, &bones).filter(agrees);
        // A part of the very same skeleton is a clip for that part.
        if keys.is_none() || bones.len() < 5 {
            map.check(source, target, &overrides)?;
        }
        let pairs = nodes(source, target, &map);
        Ok(Self { source: source.clone(), target: target.clone(), pairs, keys, transfer })
    }

    /// Each joint of the target that follows one of the source, with that. Parents come first.
    pub fn pairs(&self) -> &[(NodeId, NodeId)] {
        &self.pairs
    }

    /// The nodes that `clip` has keys for, but that nothing follows. Between humanoids there are
    /// none: a twist bone or a finger that the target lacks is no loss.
    pub fn left_out(&self, clip: &Clip) -> Vec<NodeId> {
        if self.transfer.as_ref().is_some_and(|transfer| transfer.bodies.is_some()) {
            return Vec::new();
        }
        let followed = HashSet::<_>::from_iter(self.pairs.iter().map(|&(_, from)| from));
        let mut nodes = Vec::from_iter(clip.tracks().iter().map(|track| track.node()));
        nodes.sort_unstable();
        nodes.dedup();
        nodes.retain(|node| !followed.contains(node));
        nodes
    }

    /// `clip`, which is for the source, for the target. Its duration, events and curves stay.
    /// Morph weights go to the meshes of the same names: by their targets' names where both meshes
    /// [have them](Skeleton::with_morph_targets), and otherwise by their order.
    ///
    /// # Errors
    /// [`Error::Unmapped`] if nothing follows what the clip moves; and if the result would have
    /// too many keys or overflow, or the clip collapses a humanoid's legs.
    pub fn convert(&self, clip: &Clip) -> Result<Clip, Error> {
        let (source, target) = (&self.source, &self.target);
        let lost = self.left_out(clip);
        let is_lost = |track: &Track| lost.binary_search(&track.node()).is_ok();
        if !lost.is_empty() && clip.morphs().is_empty() && clip.tracks().iter().all(is_lost) {
            let lost = Vec::from_iter(lost.iter().filter_map(|&node| source.index(node).ok()));
            let why = format!(
                "`{}` moves only {}, which nothing follows: skeletons that are not both humanoids need joints of the same names",
                clip.name(),
                source.listed(&lost)
            );
            return Err(Error::Unmapped { why });
        }
        let by_keys = self.keys.as_ref().map(|keys| keys.convert(source, clip)).transpose()?;
        let moved = match (by_keys.flatten(), &self.transfer) {
            _ if clip.tracks().is_empty() => clip.clone(),
            (Some(tracks), _) => clip.clone().with_tracks(tracks)?,
            (None, Some(transfer)) => {
                clip.clone().with_tracks(transfer.convert(source, target, clip)?)?
            }
            (None, None) => {
                let followers =
                    HashMap::<_, _>::from_iter(self.pairs.iter().map(|&(to, from)| (from, to)));
                clip.retarget(|node| followers.get(&node).copied())?
            }
        };
        with_morphs(moved, clip, source, target, &self.pairs)
    }
}

/// The pairs that a [`Retargeter`] finds by itself, even where they are too few for one.
pub fn guess(source: &Skeleton, target: &Skeleton) -> Vec<(NodeId, NodeId)> {
    nodes(source, target, &Map::new(source, target, &[]))
}

/// `clip`, which is for `source`, for `target`: a [`Retargeter`] for one clip, with no map.
///
/// # Errors
/// As [`Retargeter::new`] and [`Retargeter::convert`]. A clip of morph weights alone needs no joints.
pub fn convert(clip: &Clip, source: &Skeleton, target: &Skeleton) -> Result<Clip, Error> {
    if clip.tracks().is_empty() {
        return with_morphs(clip.clone(), clip, source, target, &[]);
    }
    Retargeter::new(&source.seen_in(clip), target, &[])?.convert(clip)
}

fn nodes(source: &Skeleton, target: &Skeleton, map: &Map) -> Vec<(NodeId, NodeId)> {
    map.pairs().map(|(to, from)| (target.joints[to].node, source.joints[from].node)).collect()
}

/// `moved`, with the morph weights of `clip`. A mesh goes by `pairs`, or else by its name.
fn with_morphs(
    moved: Clip,
    clip: &Clip,
    source: &Skeleton,
    target: &Skeleton,
    pairs: &[(NodeId, NodeId)],
) -> Result<Clip, Error> {
    if clip.morphs().is_empty() {
        return Ok(moved);
    }
    let named = map::by_name(source, target).into_iter().zip(&target.joints);
    let named = named.filter_map(|(from, to)| Some((source.joints[from?].node, to.node)));
    let meshes =
        HashMap::<_, _>::from_iter(named.chain(pairs.iter().map(|&(to, from)| (from, to))));
    let names = [&source.target_names, &target.target_names];
    morphs::convert(moved, clip.morphs(), names, |node| meshes.get(&node).copied())
}
