//! A finished page, and the ways to get it out.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jointwise_assets::Model;
use jointwise_assets::plumbing::{check_output, write_whole};

use super::{PageData, html};
use crate::Error;
use crate::error::Source;
use crate::player::Player;
use crate::problem::Result;
use crate::progress::Meter;

/// The most warnings of opening, and of playing, that a page lists.
const LISTED_WARNINGS: usize = 20;

/// One HTML page that plays a scene or a model offline, and has yet to be written.
pub struct Page {
    pub(super) packed: Vec<u8>,
    pub(super) source: Arc<Source>,
    warnings: Vec<Error>,
}

impl Page {
    /// `model` is the one that `player` plays alone, if it does.
    pub(crate) fn new(
        mut player: Player,
        model: Option<&Model>,
        source: &Arc<Source>,
        earlier_warnings: &[Error],
        progress: &mut Meter<'_>,
    ) -> Result<Self> {
        let mut data = match model {
            Some(model) => PageData::of_model(model, &player, progress)?,
            None => PageData::of_scene(&mut player, progress)?,
        };
        let warnings = source.warnings(player.scene.take_warnings());
        let listed = [earlier_warnings, &warnings].map(|list| list.iter().take(LISTED_WARNINGS));
        let texts = listed.into_iter().flatten().map(Error::for_sharing);
        data.warnings = texts.collect();
        data.title = source.path.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Self { packed: data.pack()?, source: source.clone(), warnings })
    }

    /// What playing the scene warned of. The page lists these and those of opening it, with bare
    /// file names and none of the files' lines.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Tells before any work whether a page could be saved at `path`, given the scene's `inputs`.
    ///
    /// # Errors
    /// As for [`Bake::check_path`](crate::Bake::check_path).
    pub fn check_path(path: impl AsRef<Path>, inputs: &[PathBuf]) -> Result<(), Error> {
        check_output(path.as_ref(), html::PAGE, inputs)
            .map_err(|error| Arc::<Source>::default().error(error))
    }

    /// Writes it through a temporary file, so that an earlier file survives any failure.
    ///
    /// # Errors
    /// As for [`check_path`](Self::check_path), or if the write fails.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_whole(path, html::PAGE, &self.source.inputs, |out| {
            html::write(out, &self.packed, None)
        })
        .map_err(|error| self.source.error(error))
    }

    /// The same text, in memory.
    pub fn to_html(&self) -> String {
        let mut bytes = Vec::new();
        html::write(&mut bytes, &self.packed, None).expect("writing to memory does not fail");
        String::from_utf8(bytes).expect("only text was written")
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Page").field("of", &self.source.path).finish_non_exhaustive()
    }
}
