//! A finished bake, and the ways to get it out.

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use jointwise_assets::GltfBuilder;

use crate::error::Source;
use crate::player::Player;
use crate::problem::{Problem, Result};
use crate::progress::Meter;
use crate::{BakeReport, Error};

/// A scene played into one binary glTF, which has yet to be written.
pub struct Bake {
    gltf: GltfBuilder,
    report: BakeReport,
    warnings: Vec<Error>,
    source: Arc<Source>,
}

impl Bake {
    pub(crate) fn new(
        mut player: Player,
        source: &Arc<Source>,
        progress: &mut Meter<'_>,
    ) -> Result<Self> {
        let frames = player.frames()?;
        progress.expect(frames);
        let (mut gltf, extra_nodes) = super::bake(&mut player, progress)?;
        for input in &source.inputs {
            gltf.protect(input);
        }
        let report = BakeReport {
            frames,
            nodes: player.scene.node_count(),
            extra_nodes,
            ik: player.ik.report(&player.scene),
            bodies: player.drifts(),
            joints: player.joint_loads(),
            events: player.physics.events().iter().map(|it| it.report(&player.scene)).collect(),
        };
        let mut warnings = player.scene.take_warnings();
        warnings.extend(gltf.warnings().into_iter().map(Problem::from));
        Ok(Self { gltf, report, warnings: source.warnings(warnings), source: source.clone() })
    }

    /// What it holds, and how well its goals and bodies did.
    pub fn report(&self) -> &BakeReport {
        &self.report
    }

    /// What playing the scene and merging its models warned of.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Writes a `.glb` through a temporary file, so that an earlier file survives any failure.
    ///
    /// # Errors
    /// If `path` is one of the scene's inputs, the file would pass a limit, or the write fails.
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
