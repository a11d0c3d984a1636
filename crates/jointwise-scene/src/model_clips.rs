//! A model's clips by name, and clips that another file brings in: for scenes and characters alike.

use std::collections::BTreeSet;

use jointwise::Clip;
use jointwise::clip::MorphTrack;
use jointwise::retarget::{self, Skeleton};
use jointwise_assets::Model;
use jointwise_assets::plumbing::spellings;

use crate::file::{At, Name};
use crate::files::Files;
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
    /// The clip `name` of `file`, or else its first, moved to the joints of `model` by their names.
    /// Messages call that model `owner`.
    pub fn new(
        file: &At<String>,
        name: Option<&Name>,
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
            None => 0,
        };
        let source = &source_model.clips()[index];
        let clip = retarget::convert(source, &skeleton(&source_model)?, &skeleton(model)?);
        let clip = clip.at(file.span)?;
        let moved = source.tracks().iter().map(|track| track.node());
        let moved = BTreeSet::from_iter(moved.chain(source.morphs().iter().map(|it| it.node)));
        let moved = moved.into_iter().filter_map(|node| source_model.rig().name(node).ok());
        let unmatched: Vec<_> = moved.filter(|name| model.rig().find(name).is_none()).collect();
        let warning = unmatched.first().map(|first| {
            let (count, clip_name) = (unmatched.len(), source.name());
            file.problem(format!(
                "`{owner}` lacks {count} of the nodes that `{clip_name}` moves, such as `{first}`"
            ))
        });
        let has_target =
            |track: &MorphTrack| track.first_target < model.morph_weights(track.node, &[]).len();
        let is_empty = clip.tracks().is_empty() && !clip.morphs().iter().any(has_target);
        match warning {
            None if is_empty && !source.morphs().is_empty() => {
                let problem = format!(
                    "`{owner}` has none of the morph targets that `{}` moves",
                    source.name()
                );
                Err(file
                    .problem(problem)
                    .help("they go by their names, where both files have them"))
            }
            Some(problem) if is_empty => {
                Err(problem.help("a clip from another file needs joints of the same names"))
            }
            warning => Ok(Self { index, clip, warning }),
        }
    }
}

/// With the names of its morph targets, and the bind pose of its first skinned mesh.
fn skeleton(model: &Model) -> Result<Skeleton> {
    let (mut skeleton, meshes) = (Skeleton::new(model.rig()), model.all_meshes()?);
    for instance in meshes.iter().filter(|instance| !instance.mesh.morph_targets.is_empty()) {
        let names = instance.mesh.morph_targets.iter().map(|target| target.name.clone());
        skeleton = skeleton.with_morph_targets(instance.node, names.collect());
    }
    let skinned = meshes.iter().find_map(|mesh| Some((mesh.node, mesh.skin?)));
    let Some((node, skin)) = skinned else { return Ok(skeleton) };
    let skin = &model.skins()[skin];
    Ok(skeleton.with_bind_pose(node, &skin.joints, &skin.inverse_binds)?)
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
