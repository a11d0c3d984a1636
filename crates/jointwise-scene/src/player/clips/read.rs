//! From `[[model]]` and `[[play]]` tables to the strips of each crowd.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use jointwise::clip::{Mask, Reference, Strip};
use jointwise::crowd::RootMotionMode;
use jointwise::{Clip, NodeId};
use jointwise_assets::Model;

use super::Clips;
use super::stack::LayerStack;
use super::strip::CrowdStrip;
use crate::file::model::ModelTable;
use crate::file::play::PlayTable;
use crate::file::values::seconds;
use crate::file::{At, Name, SceneFile};
use crate::files::Files;
use crate::graph::{Crowd, SceneGraph};
use crate::model_clips::{ImportedClip, find_among, find_clip};
use crate::player::characters::root_motion_of;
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
    places: HashMap<(Option<Origin>, usize, bool), usize>,
    strips: Vec<CrowdStrip>,
    /// By root.
    masks: HashMap<NodeId, Arc<Mask>>,
    /// The place and duration of each clip that is from another file, by that file, the name as
    /// written, and whether it is additive.
    retargeted: HashMap<(Origin, Option<String>, bool), (usize, f32)>,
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
                let crowd = &scene.crowds()[crowd];
                let root_motion = root_motion_of(table, crowd.character.as_deref());
                LayerStack::new(crowd, draft.clips, draft.strips, root_motion).at(table.span)
            });
        Ok(Self { stacks: stacks.collect::<Result<_>>()?, solo: None, layers: Vec::new() })
    }

    pub fn solo(model: &Model, solo: Solo<'_>, scene: &SceneGraph) -> Result<Self> {
        let solo = match solo {
            Solo::Rest => None,
            Solo::First => (!model.clips().is_empty()).then_some(0),
            Solo::Named(name) => Some(find_clip(model, name)?),
        };
        let (mut draft, crowd) = (Draft::default(), &scene.crowds()[0]);
        let strips = Vec::from_iter(solo.map(|clip| draft.own_strip(crowd, clip, false, 0..1)));
        let stack = LayerStack::new(crowd, draft.clips, strips, RootMotionMode::Off)?;
        Ok(Self { stacks: vec![stack], solo, layers: Vec::new() })
    }
}

impl Draft {
    fn add_base(&mut self, table: &ModelTable, scene: &mut SceneGraph, crowd: usize) -> Result<()> {
        let of = &scene.crowds()[crowd];
        let Some(name) = &table.clip else {
            if let Some(looping) = table.looping.filter(|_| of.character.is_some()) {
                let problem = looping.problem("`loop` does nothing without a `clip`");
                scene.warn(problem.help("a character's states have a `loop` of their own"));
            }
            return Ok(());
        };
        let clip = find_among(of.clips(), name).at(name.span)?;
        let mut strip = self.own_strip(of, clip, false, 0..of.poses().len());
        let (looping, speed) = (table.looping.map(|it| *it), table.speed.map(|it| *it));
        set_clock(&mut strip.base, looping, speed, table.offset.map(|it| *it));
        strip.stagger = table.stagger.map_or(0.0, |it| *it);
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
        let (tops, additive) = (scene.resolve_model(&table.model)?, table.additive == Some(true));
        let mut strip = match (&table.file, &table.clip) {
            (Some(file), name) => {
                let (clip, duration) = self.import(table, file, name.as_ref(), scene, files)?;
                CrowdStrip::new(clip, duration, tops.copies.clone())
            }
            (None, Some(name)) => {
                let of = &scene.crowds()[tops.crowd];
                let clip = find_among(of.clips(), name).at(name.span)?;
                self.own_strip(of, clip, additive, tops.copies.clone())
            }
            (None, None) => return Err(table.problem("this table needs the key `clip`")),
        };
        if let (Some(map), None) = (&table.map, &table.file) {
            return Err(map.problem("`map` is for a clip from another `file`"));
        }
        strip.additive = self.reference(table, tops.crowd, scene, files)?;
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
        set_clock(base, table.looping, table.speed, table.offset);
        strip.stagger = model_table.stagger.map_or(0.0, |it| *it);
        strip.mask = mask.transpose()?;
        self.strips.push(strip);
        Ok(())
    }

    /// `None` unless the table is additive. A clip is looked for in its `file` first.
    fn reference(
        &mut self,
        table: &PlayTable,
        crowd: usize,
        scene: &mut SceneGraph,
        files: &mut Files,
    ) -> Result<Option<Reference>> {
        let additive = table.additive == Some(true);
        let Some(name) = &table.reference else { return Ok(additive.then_some(Reference::Start)) };
        if !additive {
            let problem = name.problem("`reference` is for an additive clip");
            return Err(problem.help("add `additive = true`"));
        }
        if name.value == "rest" {
            return Ok(Some(Reference::Rest));
        }
        let source = table.file.as_ref().map(|file| files.model(file)).transpose()?;
        let in_file = source.as_ref().map_or(&[][..], Model::clips);
        if let Some(file) = table.file.as_ref().filter(|_| find_among(in_file, name).is_ok()) {
            let (clip, _) = self.import(table, file, Some(name), scene, files)?;
            return Ok(Some(Reference::Clip(clip)));
        }
        let own = scene.crowds()[crowd].clips();
        match find_among(own, name) {
            Ok(index) => Ok(Some(Reference::Clip(self.place((None, index, true), &own[index])))),
            Err(_) if name.eq_ignore_ascii_case("rest") => Ok(Some(Reference::Rest)),
            Err(problem) => {
                let known = in_file.iter().chain(own).map(Clip::name).chain(["rest"]);
                Err(problem.suggest(name, known)).at(name.span)
            }
        }
    }

    fn own_strip(
        &mut self,
        crowd: &Crowd,
        index: usize,
        additive: bool,
        copies: std::ops::Range<usize>,
    ) -> CrowdStrip {
        let clip = &crowd.clips()[index];
        let place = self.place((None, index, additive), clip);
        CrowdStrip { own_clip: Some(index), ..CrowdStrip::new(place, clip.duration(), copies) }
    }

    fn place(&mut self, key: (Option<Origin>, usize, bool), clip: &Clip) -> usize {
        *self.places.entry(key).or_insert_with(|| {
            self.clips.push(clip.clone());
            self.clips.len() - 1
        })
    }

    /// The place and duration of the clip `name` of `file`, moved to the joints of the table's model.
    fn import(
        &mut self,
        table: &PlayTable,
        file: &At<String>,
        name: Option<&Name>,
        scene: &mut SceneGraph,
        files: &mut Files,
    ) -> Result<(usize, f32)> {
        let additive = table.additive == Some(true);
        let origin = (file.value.clone(), table.map.as_ref().map(|map| map.value.clone()));
        let key = (origin.clone(), name.map(|name| name.value.clone()), additive);
        if let Some(&known) = self.retargeted.get(&key) {
            return Ok(known);
        }
        let crowd = &scene.crowds()[scene.resolve_model(&table.model)?.crowd];
        let model = crowd.model.as_ref().expect("a `[[model]]` has one");
        let ImportedClip { index, clip, warning } =
            ImportedClip::new(file, name, table.map.as_ref(), model, &table.model, files)?;
        warning.into_iter().for_each(|warning| scene.warn(warning));
        let place = self.place((Some(origin), index, additive), &clip);
        self.retargeted.insert(key, (place, clip.duration()));
        Ok((place, clip.duration()))
    }
}

/// The paths of a clip's file and of its map.
type Origin = (String, Option<String>);

/// From a table's `loop`, `speed` and `offset`. A clip that plays once backwards starts at its end.
fn set_clock(strip: &mut Strip, looping: Option<bool>, speed: Option<f64>, offset: Option<f64>) {
    strip.speed = speed.unwrap_or(1.0);
    strip.looping = looping.unwrap_or(true);
    let from_end = strip.speed < 0.0 && !strip.looping;
    strip.offset = offset.unwrap_or(if from_end { strip.duration.into() } else { 0.0 });
}
