//! From the `FILE` argument to a scene.

use clap::CommandFactory;
use clap::error::ErrorKind;
use jointwise_scene::{Scene, SceneOptions};

use super::Result;
use super::output::Console;
use crate::args::{Cli, Input};

impl Input {
    /// Opens a scene, or a model that plays `clip`, and shows its warnings.
    pub fn open(
        &self,
        options: SceneOptions,
        clip: Option<&str>,
        console: &mut Console,
    ) -> Result<Scene> {
        let mut options = options.allow_outside_files(self.allow_outside_files);
        if let Some(clip) = clip {
            if Scene::is_scene_file(&self.file) {
                let message = "`--clip` is for a model; a scene names its clips in `[[model]]`, and a character in its states";
                console.wrong_call(&Cli::command().error(ErrorKind::ArgumentConflict, message));
            }
            options = options.clip(clip);
        }
        let scene = Scene::open_with(&self.file, &options)?;
        console.warn(scene.warnings());
        Ok(scene)
    }
}
