//! A model's clips by name, and clips that another file brings in: for scenes and characters alike.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jointwise::clip::MorphTrack;
use jointwise::retarget::{self, Retargeter, Skeleton};
use jointwise::{Clip, NodeId};
use jointwise_assets::Model;
use jointwise_assets::plumbing::spellings;

use crate::file::{At, Name};
use crate::files::Files;
use crate::joint_map;
use crate::problem::{Locate, Problem, Result};

/// A clip from another file, moved to a model's joints.
pub struct ImportedClip {
    /// Its place in that file.
    pub index: usize,
    pub clip: Clip,
    /// Of the nodes that it moves there, but that the model lacks.
    pub warning: Option<Problem>,
}

impl ImportedClip {
    /// The clip `name` of `file`, or else its first motion, moved to the joints of `model`, as `map`
    /// says or else as they match. Messages call that model `owner`.
    pub fn new(
        file: &At<String>,
        name: Option<&Name>,
        map: Option<&At<String>>,
        model: &Model,
        owner: &str,
        files: &mut Files,
    ) -> Result<Self> {
        let source_model = files.model(file)?;
        let index = match name {
            Some(name) => find_clip(&source_model, name).at(name.span)?,
            None if source_model.clips().is_empty() => {
                return Err(file.problem("the file has no clip"));
            }
            None => motions(&source_model).first().copied().unwrap_or(0),
        };
        let source = &source_model.clips()[index];
        let map = map.map(|map| joint_map::read(map, files)).transpose()?;
        let overrides =
            map.map(|map| map.overrides(model.rig(), source_model.rig())).transpose()?;
        let (clip, warning) =
            import(source, &source_model, model, &overrides.unwrap_or_default(), owner, file)?;
        Ok(Self { index, clip, warning })
    }
}

/// `clip` of `source`, which is `file`, for `model`; with a warning if that lacks nodes that it moves.
pub fn import(
    clip: &Clip,
    source: &Model,
    model: &Model,
    overrides: &[(NodeId, Option<NodeId>)],
    owner: &str,
    file: &At<String>,
) -> Result<(Clip, Option<Problem>)> {
    let (from, to) = (skeleton(source)?, skeleton(model)?);
    let converted = match clip.tracks().is_empty() {
        true => retarget::convert(clip, &from, &to).map(|clip| (clip, Vec::new())),
        false => Retargeter::new(&from, &to, overrides)
            .and_then(|retargeter| Ok((retargeter.convert(clip)?, retargeter.left_out(clip)))),
    };
    let (converted, mut lost) = converted.map_err(|error| match error {
        jointwise::Error::Unmapped { .. } => file.problem(error).help(
            "add `map = \"FILE\"`, with lines of `\"character's joint\" = \"motion's joint\"`; \
             `jointwise retarget --write-map FILE` starts one",
        ),
        error => Problem { span: file.span, ..error.into() },
    })?;
    let is_missing =
        |node: &NodeId| source.rig().name(*node).is_ok_and(|it| model.rig().find(it).is_none());
    lost.extend(clip.morphs().iter().map(|track| track.node).filter(is_missing));
    lost.sort_unstable();
    lost.dedup();
    let has_target =
        |track: &MorphTrack| track.first_target < model.morph_weights(track.node, &[]).len();
    let is_empty = converted.tracks().is_empty() && !converted.morphs().iter().any(has_target);
    let (count, name) = (lost.len(), clip.name());
    let warning = lost.first().map(|&node| source.rig().name(node)).transpose()?.map(|first| {
        file.problem(format!(
            "`{owner}` lacks {count} of the nodes that `{name}` moves, such as `{first}`"
        ))
    });
    match warning {
        None if is_empty && !clip.morphs().is_empty() => {
            let problem = format!("`{owner}` has none of the morph targets that `{name}` moves");
            Err(file.problem(problem).help("they go by their names, where both files have them"))
        }
        Some(problem) if is_empty => {
            Err(problem.help("morph weights go to the mesh of the same name"))
        }
        warning => Ok((converted, warning)),
    }
}

/// With all that the model shows of it: its clips, its morph targets, the joints that bear its
/// skin, and the bind pose of the skin that has the most.
pub fn skeleton(model: &Model) -> Result<Skeleton> {
    let (mut skeleton, meshes) = (Skeleton::new(model.rig()), model.all_meshes()?);
    for instance in meshes.iter().filter(|instance| !instance.mesh.morph_targets.is_empty()) {
        let names = instance.mesh.morph_targets.iter().map(|target| target.name.clone());
        skeleton = skeleton.with_morph_targets(instance.node, names.collect());
    }
    let skinned = || meshes.iter().filter_map(|it| Some((it, &model.skins()[it.skin?])));
    let Some((largest, skin)) = skinned().min_by_key(|(_, skin)| Reverse(skin.joints.len())) else {
        return Ok(skeleton.with_clips(model.clips()));
    };
    let mut weighted = BTreeSet::new();
    for (instance, skin) in skinned() {
        let mut is_weighted = vec![false; skin.joints.len()];
        let influences =
            instance.mesh.joints.iter().flatten().zip(instance.mesh.weights.iter().flatten());
        for (&joint, _) in influences.filter(|(_, weight)| **weight > 0.0) {
            is_weighted.get_mut(usize::from(joint)).into_iter().for_each(|it| *it = true);
        }
        weighted
            .extend(skin.joints.iter().zip(is_weighted).filter_map(|(&it, is)| is.then_some(it)));
    }
    // Rigid parts ride on joints too.
    let rigid = meshes.iter().filter(|instance| instance.skin.is_none());
    weighted.extend(rigid.filter_map(|instance| model.rig().parent(instance.node).ok().flatten()));
    let skeleton =
        skeleton.with_weighted_joints(&Vec::from_iter(weighted))?.with_clips(model.clips());
    Ok(skeleton.with_bind_pose(largest.node, &skin.joints, &skin.inverse_binds)?)
}

/// The places of a motion's clips, without the empty takes that exporters leave beside them.
pub fn motions(model: &Model) -> Vec<usize> {
    let clips = model.clips();
    let is_keyed = |clip: &Clip| !clip.tracks().is_empty() || !clip.morphs().is_empty();
    let moves = |clip: &Clip| {
        let varies = |values: &[_]| values.iter().any(|value| *value != values[0]);
        !clip.morphs().is_empty() || clip.tracks().iter().any(|track| varies(track.values()))
    };
    let any_moves = clips.iter().any(moves);
    let is_filler = |at: usize| any_moves && says_nothing(model, at) && !moves(&clips[at]);
    (0..clips.len()).filter(|&at| is_keyed(&clips[at]) && !is_filler(at)).collect()
}

/// Whether the clip's name is one that an exporter gives to any. Blender puts those between bars.
pub fn says_nothing(model: &Model, index: usize) -> bool {
    let name = model.clips()[index].name().to_lowercase();
    let is_stock = |part: &str| {
        let stem =
            part.trim().trim_end_matches(|it: char| it.is_ascii_digit() || " ._".contains(it));
        ["mixamo.com", "take", "default take", "unreal take"].contains(&stem)
    };
    name == format!("clip{index}") || name.trim().is_empty() || name.split('|').any(is_stock)
}

pub fn find_clip(model: &Model, name: &str) -> Result<usize> {
    find_among(model.clips(), name)
}

pub fn find_among(clips: &[Clip], name: &str) -> Result<usize> {
    let place = |name: &String| clips.iter().position(|clip| clip.name() == name);
    spellings(name).iter().find_map(place).ok_or_else(|| no_clip(name, clips))
}

/// The error for a `name` that none of `clips` has.
pub fn no_clip(name: &str, clips: &[Clip]) -> Problem {
    Problem::new(format!("the model has no clip called `{name}`"))
        .help("it has no clips at all")
        .suggest(name, clips.iter().map(Clip::name))
}
