//! From `[[model]]` and `[[play]]` tables to the strips of each crowd.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use jointwise::clip::Mask;
use jointwise::{Clip, ClipSet, NodeId, Transform};
use jointwise_assets::Model;

use super::Clips;
use super::root_motion::RootMotion;
use super::stack::{AnimatedChannel, LayerStack};
use super::strip::CrowdStrip;
use super::strips::Strips;
use crate::file::model::ModelTable;
use crate::file::play::PlayTable;
use crate::file::values::seconds;
use crate::file::{At, SceneFile};
use crate::files::Files;
use crate::graph::SceneGraph;
use crate::model_clips::{ImportedClip, find_clip};
use crate::problem::{Locate, Result};

/// What a model plays when it is opened alone.
#[derive(Debug, Clone, Copy)]
pub enum Solo<'a> {
    Rest,
    /// Its first clip, if it has one.
    First,
    Named(&'a str),
}

/// A layer stack whose clips are not yet packed.
#[derive(Default)]
struct Draft {
    clips: Vec<Clip>,
    /// Each clip's place, by the other file that it is from, its place there, and whether it is
    /// additive: root motion changes the clip, unless it is.
    places: HashMap<(Option<String>, usize, bool), usize>,
    strips: Vec<CrowdStrip>,
    /// By root.
    masks: HashMap<NodeId, Arc<Mask>>,
    /// The place and duration of each clip that is from another file, by that file, the name as
    /// written, and whether it is additive.
    retargeted: HashMap<(String, Option<String>, bool), (usize, f32)>,
}

impl Clips {
    pub fn new(file: &SceneFile, scene: &mut SceneGraph, files: &mut Files) -> Result<Self> {
        let mut drafts: Vec<_> = file.model.iter().map(|_| Draft::default()).collect();
        for (crowd, table) in file.model.iter().enumerate() {
            drafts[crowd].add_base(table, scene, crowd)?;
        }
        for table in &file.play {
            let crowd = scene.resolve_model(&table.model)?.crowd;
            drafts[crowd].add_play(table, &file.model[crowd], scene, files)?;
        }
        let stacks =
            drafts.into_iter().zip(&file.model).enumerate().map(|(crowd, (draft, table))| {
                let has_root_motion = table.root_motion.is_some_and(|wanted| wanted.value);
                draft.finish(scene, crowd, has_root_motion).at(table.span)
            });
        Ok(Self { stacks: stacks.collect::<Result<_>>()?, solo: None, layers: Vec::new() })
    }

    pub fn solo(model: &Model, solo: Solo<'_>, scene: &SceneGraph) -> Result<Self> {
        let solo = match solo {
            Solo::Rest => None,
            Solo::First => (!model.clips().is_empty()).then_some(0),
            Solo::Named(name) => Some(find_clip(model, name)?),
        };
        let mut draft = Draft::default();
        let strip = solo.map(|clip| draft.own_strip(model, clip, false, 0..1));
        draft.strips.extend(strip);
        Ok(Self { stacks: vec![draft.finish(scene, 0, false)?], solo, layers: Vec::new() })
    }
}

impl Draft {
    fn add_base(&mut self, table: &ModelTable, scene: &SceneGraph, crowd: usize) -> Result<()> {
        let of = &scene.crowds()[crowd];
        let (Some(name), Some(model)) = (&table.clip, &of.model) else { return Ok(()) };
        let clip = find_clip(model, name).at(name.span)?;
        let mut strip = self.own_strip(model, clip, false, 0..of.poses().len());
        strip.base.offset = table.offset.unwrap_or(0.0);
        strip.base.speed = table.speed.unwrap_or(1.0);
        strip.base.looping = true;
        strip.stagger = table.stagger.unwrap_or(0.0);
        self.strips.push(strip);
        Ok(())
    }

    fn add_play(
        &mut self,
        table: &At<PlayTable>,
        model_table: &ModelTable,
        scene: &mut SceneGraph,
        files: &mut Files,
    ) -> Result<()> {
        let tops = scene.resolve_model(&table.model)?;
        let (model, additive) = (files.model(&model_table.file)?, table.additive == Some(true));
        let mut strip = match (&table.file, &table.clip) {
            (Some(file), _) => {
                let key = (file.value.clone(), table.clip.as_deref().cloned(), additive);
                let known = self.retargeted.get(&key).copied();
                let (clip, duration) =
                    known.map_or_else(|| self.retarget(table, file, &model, scene, files), Ok)?;
                self.retargeted.insert(key, (clip, duration));
                CrowdStrip::new(clip, duration, tops.copies.clone())
            }
            (None, Some(name)) => {
                let clip = find_clip(&model, name).at(name.span)?;
                self.own_strip(&model, clip, additive, tops.copies.clone())
            }
            (None, None) => return Err(table.problem("this table needs the key `clip`")),
        };
        let mask = table.mask.as_ref().map(|name| -> Result<_> {
            let (rig, root) =
                (scene.crowds()[tops.crowd].poses().rig(), scene.resolve_within(name, &tops)?);
            if let Entry::Vacant(entry) = self.masks.entry(root) {
                entry.insert(Mask::subtree(rig, root)?.into());
            }
            Ok((root, self.masks[&root].clone()))
        });
        let base = &mut strip.base;
        base.start = seconds(table.time, "time")?;
        base.fade = seconds(table.fade, "fade")?;
        base.weight = table.weight.map_or(Ok(1.0), |weight| weight.share("weight"))?;
        base.speed = table.speed.unwrap_or(1.0);
        base.looping = table.looping.unwrap_or(true);
        let from_end = base.speed < 0.0 && !base.looping;
        base.offset = table.offset.unwrap_or(if from_end { base.duration.into() } else { 0.0 });
        strip.stagger = model_table.stagger.unwrap_or(0.0);
        strip.additive = additive;
        strip.mask = mask.transpose()?;
        self.strips.push(strip);
        Ok(())
    }

    fn own_strip(
        &mut self,
        model: &Model,
        index: usize,
        additive: bool,
        copies: std::ops::Range<usize>,
    ) -> CrowdStrip {
        let clip = &model.clips()[index];
        let place = self.place((None, index, additive), clip);
        CrowdStrip { own_clip: Some(index), ..CrowdStrip::new(place, clip.duration(), copies) }
    }

    fn place(&mut self, key: (Option<String>, usize, bool), clip: &Clip) -> usize {
        *self.places.entry(key).or_insert_with(|| {
            self.clips.push(clip.clone());
            self.clips.len() - 1
        })
    }

    /// The place and duration of a clip from `file`, moved to the joints of `model` by their names.
    fn retarget(
        &mut self,
        table: &PlayTable,
        file: &At<String>,
        model: &Model,
        scene: &mut SceneGraph,
        files: &mut Files,
    ) -> Result<(usize, f32)> {
        let ImportedClip { index, clip, warning } =
            ImportedClip::new(file, table.clip.as_ref(), model, &table.model, files)?;
        if let Some(warning) = warning {
            scene.warn(warning);
        }
        let key = (Some(file.value.clone()), index, table.additive == Some(true));
        Ok((self.place(key, &clip), clip.duration()))
    }

    fn finish(
        mut self,
        scene: &SceneGraph,
        crowd: usize,
        has_root_motion: bool,
    ) -> Result<Option<LayerStack>> {
        if self.strips.is_empty() {
            return Ok(None);
        }
        let (crowd, closed) =
            (&scene.crowds()[crowd], Vec::from_iter(self.clips.iter().map(is_closed)));
        let strips = Strips::new(self.strips, crowd.poses().len(), |clip| closed[clip]);
        let root_motion =
            has_root_motion.then(|| RootMotion::take_from(&mut self.clips, &strips, crowd));
        let set = ClipSet::new(crowd.poses().rig(), &self.clips)?.into();
        let root_motion = root_motion.transpose()?.flatten();
        let channels_of = |clip: &Clip| clip.tracks().iter().map(AnimatedChannel::new).collect();
        let channels = self.clips.iter().map(channels_of).collect();
        Ok(Some(LayerStack { set, channels, strips: strips.into(), root_motion, single: None }))
    }
}

/// Whether `clip` ends in its first pose, but for rounding.
fn is_closed(clip: &Clip) -> bool {
    clip.tracks().iter().all(|track| {
        let [first, last] = [0.0, clip.duration()].map(|time| {
            let mut basis = Transform::IDENTITY;
            track.apply(time, &mut basis);
            basis.to_affine()
        });
        first.abs_diff_eq(last, 1e-6 * first.translation.length().max(1.0))
    })
}
