//! The `.jwc` file: a whole character as bytes, with its clips compressed and already analysed.
//!
//! `container` is the envelope, `stored` the form of a value, and `sections` says what goes where.

mod analysis;
mod clips;
mod container;
mod description;
mod limits;
mod runs;
mod sections;
mod stored;

use super::analysis::Analysis;
use super::build::{with_sockets, within};
use super::{Character, CharacterDescription};
use crate::clip::compress::{Tolerance, compress};
use crate::{ClipSet, Error};
use sections::Contents;
use stored::Budget;

const LEAST_PADDING: usize = 16 << 10;

/// A character as the bytes of a `.jwc` file, with what packing did to each clip.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Packed {
    /// For [`Character::from_bytes`].
    pub bytes: Vec<u8>,
    /// The distance that the clips were held to, in the rig's units.
    pub tolerance: f32,
    /// In the description's order.
    pub clips: Vec<PackedClip>,
}

/// One clip of a [`Packed`] character.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PackedClip {
    /// Its name.
    pub name: String,
    /// In seconds.
    pub duration: f32,
    /// What it takes in the file, with its morph weights, events, curves and travel.
    pub bytes: usize,
    /// What its joints' keys take in a loaded character: [`ClipSet::clip_bytes`].
    pub sampled_bytes: usize,
    /// The farthest that any joint's shell is from where the source has it, in the rig's units.
    /// It passes the tolerance only if that is the default, and finer than 32 bits can play this clip.
    pub error: f32,
}

impl Packed {
    /// What every such file begins with.
    pub const MAGIC: [u8; 8] = container::MAGIC;
}

impl CharacterDescription {
    /// Packs the whole character for [`Character::from_bytes`]. Every joint and socket stays within
    /// `tolerance` of where the clips put it, in the rig's units; `None` is a small share of the
    /// model's size. All else is exact, and the same description gives the same bytes.
    ///
    /// ```
    /// use jointwise::clip::Interpolation;
    /// use jointwise::crowd::{Character, CharacterDescription};
    /// use jointwise::glam::Vec3;
    /// use jointwise::{Clip, Rig, Track, Transform};
    ///
    /// let mut rig = Rig::new();
    /// let lift = rig.add("lift", None, Transform::IDENTITY)?;
    /// let rise = Track::location(lift, Interpolation::Linear, &[0.0, 2.0], &[Vec3::ZERO, Vec3::Y])?;
    /// let description = CharacterDescription::new(rig, vec![Clip::new("Rise", vec![rise])?]);
    ///
    /// let packed = description.pack(Some(0.001))?;
    /// assert!(packed.clips[0].error <= 0.001);
    /// assert_eq!(Character::from_bytes(&packed.bytes)?.node("lift"), Some(lift));
    /// # Ok::<(), jointwise::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Character::new`], or if `tolerance` is not above 0, or the file would pass a limit.
    pub fn pack(&self, tolerance: Option<f32>) -> Result<Packed, Error> {
        self.pack_with(tolerance, &|_| {})
    }

    /// As [`pack`](Self::pack), telling `progress` how many clips are done, from any thread.
    ///
    /// # Errors
    /// As for [`pack`](Self::pack).
    pub fn pack_with(
        &self,
        tolerance: Option<f32>,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Packed, Error> {
        let mut description = self.clone();
        let analysis = Analysis::new(&mut description)?;
        // What is wrong with the description is told before the long work.
        Character::assemble(&description, analysis.clone(), ClipSet::new)?;
        let Self { rig: bare, clips, boxes, .. } = &description;
        let (rig, _) = with_sockets(&description)?;
        limits::check_ranges(&description, &rig)?;
        // A socket is held to the distance too, but a camera's must not make the model seem larger.
        let tolerance =
            Tolerance::new(bare, clips, boxes, tolerance)?.for_rig(&rig, clips, boxes)?;
        let compression = compress(&rig, clips, &tolerance, progress)?;

        let tracks = Vec::from_iter(compression.clips.iter().map(|clip| &clip.bytes[..]));
        let contents = Contents { description, analysis, slack: compression.slack };
        // No file leaves here that would not load. A reader allows it memory in proportion to its
        // size, so one that has shrunk a thousandfold is padded.
        let mut padding = 0;
        let (bytes, sizes, loaded) = loop {
            let (bytes, sizes) = contents.write(&tracks, padding)?;
            match Character::from_bytes(&bytes) {
                Err(error) if error == Budget::EXCEEDED => {
                    padding += bytes.len().max(LEAST_PADDING)
                }
                loaded => break (bytes, sizes, loaded?),
            }
        };
        let report = |(index, clip): (usize, &crate::Clip)| PackedClip {
            name: clip.name().into(),
            duration: clip.duration(),
            bytes: sizes[index],
            sampled_bytes: loaded.clips().clip_bytes(index).unwrap_or(0),
            error: compression.clips[index].error,
        };
        let clips = self.clips.iter().enumerate().map(report).collect();
        Ok(Packed { bytes, tolerance: tolerance.distance(), clips })
    }

    /// The description that a `.jwc` was packed from, with its clips as they were compressed. Those
    /// that were put in place travel again. To play the file, take [`Character::from_bytes`].
    ///
    /// # Errors
    /// As for [`Character::from_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let unpack = || {
            let Contents { mut description, analysis, slack } = Contents::read(bytes)?;
            assemble(&description, analysis.clone(), slack)?;
            let (Some(motions), rig) = (analysis.motions, &description.rig) else {
                return Ok(description);
            };
            for (index, clip) in description.clips.iter_mut().enumerate() {
                let travelling = motions.put_back(rig, index, clip);
                *clip = travelling.map_err(within("the clip", clip.name()))?;
            }
            Ok(description)
        };
        unpack().map_err(blame_file)
    }
}

impl Character {
    /// Loads a `.jwc`, as `jointwise pack` and [`CharacterDescription::pack`] write it. Nodes keep the
    /// ids, and clips the places, that they had in the description.
    ///
    /// # Errors
    /// [`Error::BadFile`] if the bytes are cut short, damaged, of a later version or of another kind
    /// of file. [`Error::TooMany`] if they ask for far more memory than their size warrants.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let loaded =
            Contents::read(bytes).and_then(|it| assemble(&it.description, it.analysis, it.slack));
        loaded.map_err(blame_file)
    }
}

fn assemble(
    description: &CharacterDescription,
    analysis: Analysis,
    slack: f32,
) -> Result<Character, Error> {
    Character::assemble(description, analysis, |rig, clips| {
        limits::check_ranges(description, rig)?;
        ClipSet::rounded(rig, clips, slack)
    })
}

/// Packing checks the description, so a file whose description is refused is not as it was written.
fn blame_file(error: Error) -> Error {
    let mut cause = &error;
    while let Error::InPart { cause: inner, .. } = cause {
        cause = inner;
    }
    match cause {
        Error::BadFile { .. } | Error::TooMany { .. } => cause.clone(),
        _ => container::damaged(&error),
    }
}
