//! Which section of a `.jwc` holds what. A new field of the description gets a section of its own,
//! which is written only if the field is used: files without it then still open in earlier versions.

use super::analysis::{read_motions, write_motions};
use super::clips::{read_clip, write_clip};
use super::container::{FileWriter, Sections, Tag};
use super::limits::{reserve_assembly, reserve_travel};
use super::stored::{Reader, Stored, out_of_range};
use crate::crowd::analysis::Analysis;
use crate::crowd::build::with_sockets;
use crate::crowd::{CharacterDescription, Exposed, RootMotionMode};
use crate::{Error, Rig};

const RIG: Tag = b"NODE";
const SOCKETS: Tag = b"SOCK";
const CLIPS: Tag = b"CLIP";
const SKINS: Tag = b"SKIN";
const BOXES: Tag = b"BOXS";
const MORPHS: Tag = b"MRPH";
const MORPH_JOINTS: Tag = b"MRPJ";
const LAYERS: Tag = b"LAYR";
const PARAMETERS: Tag = b"PARM";
const TRIGGERS: Tag = b"TRIG";
const STATES: Tag = b"STAT";
const TRANSITIONS: Tag = b"TRAN";
const SOLVERS: Tag = b"SOLV";
const LIMITS: Tag = b"LIMT";
const LODS: Tag = b"LODS";
const SPRINGS: Tag = b"SPRG";
const COLLIDERS: Tag = b"SPRC";
const LODS_WITHOUT_SPRINGS: Tag = b"SPRL";
const EXPOSED: Tag = b"EXPO";
const ROOT_MOTION: Tag = b"ROOT";
const PATHS: Tag = b"PATH";
const GAITS: Tag = b"GAIT";
const PADDING: Tag = b"FILL";

const ALL: [Tag; 23] = [
    RIG,
    SOCKETS,
    CLIPS,
    SKINS,
    BOXES,
    MORPHS,
    MORPH_JOINTS,
    LAYERS,
    PARAMETERS,
    TRIGGERS,
    STATES,
    TRANSITIONS,
    SOLVERS,
    LIMITS,
    LODS,
    SPRINGS,
    COLLIDERS,
    LODS_WITHOUT_SPRINGS,
    EXPOSED,
    ROOT_MOTION,
    PATHS,
    GAITS,
    PADDING,
];

/// All that a file holds.
pub(super) struct Contents {
    /// With its clips in place.
    pub description: CharacterDescription,
    pub analysis: Analysis,
    /// For [`ClipSet::rounded`](crate::ClipSet::rounded).
    pub slack: f32,
}

impl Contents {
    /// The file, and the bytes of each clip in it. `tracks` are those of each clip, compressed.
    pub(super) fn write(
        &self,
        tracks: &[&[u8]],
        padding: usize,
    ) -> Result<(Vec<u8>, Vec<usize>), Error> {
        let CharacterDescription {
            rig,
            clips,
            skins,
            morphs,
            morph_joints,
            sockets,
            layers,
            parameters,
            triggers,
            states,
            transitions,
            ik,
            limits,
            exposed,
            root_motion,
            boxes,
            lods,
            springs,
            colliders,
        } = &self.description;
        let Analysis { motions, gaits } = &self.analysis;
        let (mut file, mut sizes) = (FileWriter::default(), Vec::new());
        file.section(RIG, |out| rig.write(out));
        file.list(SOCKETS, sockets);
        file.section(CLIPS, |out| {
            (self.slack, clips.len()).write(out);
            for (clip, tracks) in clips.iter().zip(tracks) {
                let start = out.len();
                write_clip(clip, tracks, out);
                sizes.push(out.len() - start);
            }
        });
        file.list(SKINS, skins);
        file.list(BOXES, boxes);
        file.list(MORPHS, morphs);
        file.list(MORPH_JOINTS, morph_joints);
        file.list(LAYERS, layers);
        file.list(PARAMETERS, parameters);
        file.list(TRIGGERS, triggers);
        file.list(STATES, states);
        file.list(TRANSITIONS, transitions);
        file.list(SOLVERS, ik);
        file.list(LIMITS, limits);
        file.list(LODS, lods);
        file.list(SPRINGS, springs);
        file.list(COLLIDERS, colliders);
        let stiff = (0..lods.len()).filter(|&level| !lods[level].springs);
        file.list(LODS_WITHOUT_SPRINGS, &Vec::from_iter(stiff));
        if *exposed != Exposed::Named(Vec::new()) {
            file.section(EXPOSED, |out| exposed.write(out));
        }
        if *root_motion != RootMotionMode::Off {
            file.section(ROOT_MOTION, |out| root_motion.write(out));
        }
        if let Some(motions) = motions {
            file.section(PATHS, |out| write_motions(motions, &mut sizes, out));
        }
        file.list(GAITS, &Vec::from_iter(gaits.clone()));
        if padding > 0 {
            file.section(PADDING, |out| out.resize(padding, 0));
        }
        Ok((file.finish()?, sizes))
    }

    pub(super) fn read(bytes: &[u8]) -> Result<Self, Error> {
        let mut file = Sections::new(bytes, &ALL)?;
        let mut description = CharacterDescription::new(file.required(RIG, Rig::read)?, Vec::new());
        description.sockets = file.list(SOCKETS)?;
        let (rig, _) = with_sockets(&description)?;
        let (slack, clips) = file.required(CLIPS, |input: &mut Reader<'_>| {
            let slack = Some(input.get()?).filter(|slack| (0.0..=f32::MAX).contains(slack));
            let slack = slack.ok_or_else(|| out_of_range("the tolerance"))?;
            Ok((slack, input.list(|input| read_clip(input, &rig))?))
        })?;
        let analysis = Analysis {
            motions: file.read(PATHS, |input| read_motions(input, &description.rig, &clips))?,
            gaits: file.list(GAITS)?.into_iter().collect(),
        };
        let mut description = CharacterDescription {
            rig: description.rig,
            sockets: description.sockets,
            clips,
            skins: file.list(SKINS)?,
            boxes: file.list(BOXES)?,
            morphs: file.list(MORPHS)?,
            morph_joints: file.list(MORPH_JOINTS)?,
            layers: file.list(LAYERS)?,
            parameters: file.list(PARAMETERS)?,
            triggers: file.list(TRIGGERS)?,
            states: file.list(STATES)?,
            transitions: file.list(TRANSITIONS)?,
            ik: file.list(SOLVERS)?,
            limits: file.list(LIMITS)?,
            lods: file.list(LODS)?,
            springs: file.list(SPRINGS)?,
            colliders: file.list(COLLIDERS)?,
            exposed: file.read(EXPOSED, Exposed::read)?.unwrap_or(description.exposed),
            root_motion: file.read(ROOT_MOTION, RootMotionMode::read)?.unwrap_or_default(),
        };
        for level in file.list::<usize>(LODS_WITHOUT_SPRINGS)? {
            let lod = description.lods.get_mut(level);
            lod.ok_or_else(|| out_of_range("a level of detail"))?.springs = false;
        }
        reserve_assembly(&description, &mut file.budget)?;
        if let Some(motions) = &analysis.motions {
            for clip in description.clips.iter().enumerate() {
                reserve_travel(&description.rig, motions, clip, &mut file.budget)?;
            }
        }
        Ok(Self { description, analysis, slack })
    }
}
