//! A finished bake, and the ways to get it out.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jointwise_assets::plumbing::{GLB, check_output};
use jointwise_assets::{GltfBuilder, Model};

use super::{alone, writer};
use crate::error::Source;
use crate::player::Player;
use crate::problem::{Problem, Result};
use crate::progress::Meter;
use crate::{BakeReport, Error, limits};

/// A scene played into one binary glTF, which has yet to be written.
pub struct Bake {
    gltf: GltfBuilder,
    report: BakeReport,
    warnings: Vec<Error>,
    source: Arc<Source>,
}

impl Bake {
    /// `model` is the one that `player` plays alone, if it is to keep its own keys.
    pub(crate) fn new(
        mut player: Player,
        model: Option<&Model>,
        source: &Arc<Source>,
        progress: &mut Meter<'_>,
    ) -> Result<Self> {
        if player.scene.node_count() == 0 {
            return Err(Problem::new("there is nothing to bake: the scene has no node"));
        }
        let frames = limits::frame_count(player.duration(), player.fps()) as usize;
        let (mut gltf, extra_nodes) = match model {
            Some(model) => alone::bake(model, player.clips.solo_clip(), &player.scene)?,
            None => {
                progress.expect(player.frames()?);
                writer::bake(&mut player, progress)?
            }
        };
        if let Some(clip) = player.clips.solo_clip().filter(|_| model.is_none()) {
            gltf.rename_first_animation(player.scene.crowds()[0].clips()[clip].name());
        }
        for input in &source.inputs {
            gltf.protect(input);
        }
        let of_clips = player.clip_events()?.into_iter().map(|it| it.report(&player.scene));
        let of_physics = player.physics.events().iter().map(|it| it.report(&player.scene));
        let mut events = Vec::from_iter(of_clips.chain(of_physics));
        events.sort_by(|a, b| a.time.total_cmp(&b.time));
        let report = BakeReport {
            frames,
            nodes: player.scene.node_count(),
            extra_nodes,
            ik: player.ik.report(&player.scene),
            bodies: player.drifts(),
            joints: player.joint_loads(),
            events,
        };
        let mut warnings = player.scene.take_warnings();
        warnings.extend(gltf.warnings().into_iter().map(Problem::from));
        Ok(Self { gltf, report, warnings: source.warnings(warnings), source: source.clone() })
    }

    /// The same, with `name` for the file's first animation. That is otherwise `Bake`, or for a
    /// model the name of its clip.
    #[must_use]
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.gltf.rename_first_animation(name);
        self
    }

    /// What it holds, and how well its goals and bodies did.
    pub fn report(&self) -> &BakeReport {
        &self.report
    }

    /// What playing the scene and merging its models warned of.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Tells before any work whether a bake could be saved at `path`, given the scene's `inputs`.
    ///
    /// # Errors
    /// If it is `-`, a folder, read-only, one of `inputs`, or named as or holding another kind of
    /// file; or if its folder is missing or cannot be written.
    pub fn check_path(path: impl AsRef<Path>, inputs: &[PathBuf]) -> Result<(), Error> {
        check_output(path.as_ref(), GLB, inputs)
            .map_err(|error| Arc::<Source>::default().error(error))
    }

    /// Writes a `.glb` through a temporary file, so that an earlier file survives any failure.
    ///
    /// # Errors
    /// As for [`check_path`](Self::check_path), or if the file would pass a limit or the write fails.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.gltf.save(path).map_err(|error| self.source.error(error))
    }

    /// Writes the same bytes to `out`, in many small pieces.
    ///
    /// # Errors
    /// If the file would pass a limit, or `out` fails.
    pub fn write_to(&self, out: impl Write) -> Result<(), Error> {
        self.gltf.write_to(out).map_err(|error| self.source.error(error))
    }

    /// The same bytes, in memory.
    ///
    /// # Errors
    /// If the file would pass a limit.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.gltf.to_bytes().map_err(|error| self.source.error(error))
    }
}

impl fmt::Debug for Bake {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Bake").field("report", &self.report).finish_non_exhaustive()
    }
}
