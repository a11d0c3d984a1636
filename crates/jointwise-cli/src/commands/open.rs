//! From the `FILE` argument to a player.

use std::io::Read;
use std::path::Path;

use jointwise_assets::OpenOptions;

use super::output::{tell, wrong_call};
use crate::args::Input;
use crate::file::SceneFile;
use crate::limits;
use crate::player::{Player, Solo};
use crate::problem::{Result, Source};
use crate::scene::Files;

impl Input {
    /// What the input may read. Its `inputs` grow as files are opened, also if one then fails.
    pub fn files(&self) -> Files {
        Files::beside(&self.file, OpenOptions::new().allow_outside_files(self.allow_outside_files))
    }

    pub fn is_scene(&self) -> bool {
        let extension = self.file.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("toml") => true,
            Some("glb" | "gltf" | "fbx" | "bvh" | "obj" | "stl") => false,
            _ => starts_as_scene(&self.file),
        }
    }

    /// Opens a scene, or a model that plays `solo`. Problems then point into `source`.
    pub fn open(&self, solo: Solo<'_>, files: &mut Files, source: &mut Source) -> Result<Player> {
        let mut player = self.open_quietly(solo, files, source)?;
        show_warnings(&mut player, source);
        Ok(player)
    }

    /// As [`Self::open`], but leaves the warnings in the scene.
    pub fn open_quietly(
        &self,
        solo: Solo<'_>,
        files: &mut Files,
        source: &mut Source,
    ) -> Result<Player> {
        *source = Source { path: self.file.display().to_string(), text: String::new() };
        if self.is_scene() {
            if matches!(solo, Solo::Named(_)) {
                wrong_call("`--clip` is for a model; a scene names its clips in `[[model]]`");
            }
            source.text = jointwise_assets::read_text(&self.file)?;
            if !source.text.contains('\n') {
                source.text = source.text.replace('\r', "\n");
            }
            let file = SceneFile::parse(&source.text)?;
            if matches!(solo, Solo::First) {
                limits::check_length(&file, files)?;
            }
            Player::new(&file, files)
        } else {
            Player::of_model(files.open(&self.file)?, solo, files)
        }
    }
}

/// Prints the warnings that have come up since the last call, and returns them as plain text.
pub fn show_warnings(player: &mut Player, source: &Source) -> Vec<String> {
    const SHOWN: usize = 20;
    let warnings = player.scene.take_warnings();
    warnings.iter().take(SHOWN).for_each(|warning| tell(&source.warning(warning, true)));
    if warnings.len() > SHOWN {
        tell(&format!("and {} more warnings", warnings.len() - SHOWN));
    }
    warnings.iter().take(SHOWN).map(|warning| source.warning(warning, false)).collect()
}

/// For a name such as `scene.toml.txt`, which says nothing.
fn starts_as_scene(path: &Path) -> bool {
    let mut start = Vec::new();
    let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
    file.is_some_and(|file| file.take(4096).read_to_end(&mut start).is_ok())
        && (String::from_utf8_lossy(&start).replace(['\0', '\u{feff}', '\u{fffd}'], "").lines())
            .any(|line| {
                ["[[model]]", "[[node]]"].iter().any(|table| line.trim().starts_with(table))
            })
}
