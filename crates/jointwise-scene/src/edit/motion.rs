//! A motion's joints, mapped to a character's.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use jointwise::retarget::{self, Retargeter, Skeleton};
use jointwise::{Clip, NodeId};
use jointwise_assets::Model;
use jointwise_assets::plumbing::OutputKind;

use super::takes::Take;
use crate::ErrorKind;
use crate::error::Source;
use crate::files::Files;
use crate::joint_map::JointMap;
use crate::model_clips::skeleton;
use crate::problem::{Problem, Result};

const HEADING: &str = "# A map of joints for Jointwise";

pub const MAP: OutputKind =
    OutputKind { name: "a map of joints", extensions: &["toml"], magic: HEADING.as_bytes() };

/// Refuses a file at `path` that is no map. Scenes and characters end in `.toml` too.
pub fn check_is_map(path: &Path, files: &mut Files) -> Result<()> {
    let is_map = |it: Arc<Source>| it.text.starts_with(HEADING) || JointMap::parse(it).is_ok();
    if !path.is_file() || files.text(path).is_ok_and(is_map) {
        return Ok(());
    }
    let problem = format!("the output would overwrite a file that is not {}", MAP.name);
    Err(Problem::of_kind(ErrorKind::Forbidden, problem).help("choose another name for the map"))
}

/// What the motions are for.
pub struct Target {
    pub model: Model,
    skeleton: Skeleton,
    map: Option<JointMap>,
}

/// The character's joints by name, each with the motion's. An empty name says that one which would
/// be mapped is not.
pub type Pairs = Vec<(String, String)>;

pub struct Motion<'a> {
    target: &'a Target,
    source: Skeleton,
    /// `None` for morph weights alone, which need no joints.
    retargeter: Option<Retargeter>,
}

impl Target {
    pub fn new(model: Model, map: Option<JointMap>) -> Result<Self> {
        Ok(Self { skeleton: skeleton(&model)?, model, map })
    }

    /// Fills `pairs` also if they are too few, so that they can be written out and completed.
    pub fn motion(
        &self,
        model: &Model,
        takes: &[Take],
        pairs: &mut Option<Pairs>,
    ) -> Result<Motion<'_>> {
        let overrides = self.map.as_ref().map(|map| map.overrides(self.model.rig(), model.rig()));
        let (overrides, source) = (overrides.transpose()?.unwrap_or_default(), skeleton(model)?);
        if takes.iter().all(|take| take.clip.tracks().is_empty()) {
            return Ok(Motion { target: self, source, retargeter: None });
        }
        let retargeter = Retargeter::new(&source, &self.skeleton, &overrides);
        let guessed = retarget::guess(&source, &self.skeleton);
        let mut partners = HashMap::<NodeId, Option<NodeId>>::new();
        partners.extend(
            guessed.iter().map(|&(ours, theirs)| (ours, retargeter.is_err().then_some(theirs))),
        );
        partners.extend(overrides);
        let found = retargeter.iter().flat_map(Retargeter::pairs);
        partners.extend(found.map(|&(ours, theirs)| (ours, Some(theirs))));
        let pairs = pairs.insert(Vec::new());
        for node in self.model.rig().nodes() {
            let Some(partner) = partners.get(&node) else { continue };
            let theirs = partner.map_or(Ok(""), |partner| model.rig().name(partner))?;
            pairs.push((self.model.rig().name(node)?.into(), theirs.into()));
        }
        Ok(Motion { target: self, source, retargeter: Some(retargeter.map_err(with_advice)?) })
    }

    /// The text of a map file. The joints that `pairs` lacks are there as comments.
    pub fn map_text(&self, pairs: &Pairs, motion: &Path) -> String {
        let file = quoted(&motion.file_name().unwrap_or_default().to_string_lossy());
        let mut text = format!(
            "{HEADING}: \"character's joint\" = \"joint of the motion\", here {file}.\n\
             # \"\" leaves a joint unmapped. One that has no line is mapped automatically.\n"
        );
        let rig = self.model.rig();
        let partners =
            HashMap::<_, _>::from_iter(pairs.iter().map(|(ours, theirs)| (&**ours, theirs)));
        for name in rig.nodes().filter_map(|node| rig.name(node).ok()) {
            _ = match partners.get(name) {
                Some(theirs) => writeln!(text, "{} = {}", quoted(name), quoted(theirs)),
                None => writeln!(text, "# {} = \"\"", quoted(name)),
            };
        }
        text
    }
}

impl Motion<'_> {
    /// A warning, if `takes` of `model` move nodes that nothing of the character follows.
    pub fn warning(&self, model: &Model, takes: &[Take]) -> Option<Problem> {
        let retargeter = self.retargeter.as_ref()?;
        let lost = BTreeSet::from_iter(takes.iter().flat_map(|it| retargeter.left_out(&it.clip)));
        let (count, first) = (lost.len(), model.rig().name(*lost.first()?).ok()?);
        let problem =
            format!("the character lacks {count} of the nodes that move, such as `{first}`");
        Some(Problem::new(problem).help(ADVICE))
    }

    pub fn convert(&self, clip: &Clip) -> Result<Clip> {
        let converted = match &self.retargeter {
            Some(retargeter) => retargeter.convert(clip),
            None => retarget::convert(clip, &self.source, &self.target.skeleton),
        };
        let converted = converted.map_err(with_advice)?;
        let has_targets = |node| !self.target.model.morph_weights(node, &[]).is_empty();
        if converted.tracks().is_empty()
            && !converted.morphs().iter().any(|it| has_targets(it.node))
        {
            let problem = format!("the character has nothing that `{}` moves", clip.name());
            return Err(Problem::new(problem).help(ADVICE));
        }
        Ok(converted)
    }
}

const ADVICE: &str = "give a map with `--map FILE`, whose lines are `\"character's joint\" = \
    \"motion's joint\"`; `--write-map FILE` writes one to start from";

fn with_advice(error: jointwise::Error) -> Problem {
    match error {
        jointwise::Error::Unmapped { .. } => Problem::new(error).help(ADVICE),
        _ => error.into(),
    }
}

/// As a basic string of TOML.
fn quoted(name: &str) -> String {
    let escaped = name.chars().map(|letter| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if jointwise_assets::plumbing::is_obeyed(letter) || letter.is_control() => {
            format!("\\U{:08X}", u32::from(letter))
        }
        _ => letter.into(),
    });
    format!("\"{}\"", String::from_iter(escaped))
}
