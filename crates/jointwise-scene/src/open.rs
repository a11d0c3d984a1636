//! From a file, which may be a scene, a character or a model, to an unplayed player.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use jointwise_assets::Model;
use jointwise_assets::plumbing::{as_stored, decode_text, read_file};

use crate::character::is_character_file;
use crate::error::Source;
use crate::file::model::ModelTable;
use crate::file::{At, Format, SceneFile, text_of};
use crate::files::Files;
use crate::player::{Player, Solo};
use crate::problem::{Problem, Result};
use crate::{Error, SceneOptions, limits};

/// How many bytes tell a scene from a model, where the name does not.
const OPENING: usize = 4096;

pub struct Opened {
    pub player: Player,
    /// If the file is a model.
    pub model: Option<Model>,
    pub source: Arc<Source>,
}

/// `bytes` are those of the file at `path`, if the caller has them.
pub fn open(path: &Path, bytes: Option<Vec<u8>>, options: &SceneOptions) -> Result<Opened, Error> {
    let files = Files::beside(path, &options.files);
    let mut reader = Reader { path, options, files, text: String::new() };
    let opened = reader.read(bytes);
    let Reader { text, files, .. } = reader;
    let source = Arc::new(Source::new(path, text, files.inputs));
    let (player, model) = opened.map_err(|problem| source.error(problem))?;
    Ok(Opened { player, model, source })
}

/// Holds what an error needs, too.
struct Reader<'a> {
    path: &'a Path,
    options: &'a SceneOptions,
    files: Files,
    text: String,
}

impl Reader<'_> {
    fn read(&mut self, mut bytes: Option<Vec<u8>>) -> Result<(Player, Option<Model>)> {
        if let Some(fps) = self.options.fps.filter(|fps| !(*fps > 0.0 && fps.is_finite())) {
            return Err(Problem::new(format!(
                "the frame rate must be above 0 and finite, but is {fps}"
            )));
        }
        if bytes.is_none() && self.options.has_resolver {
            bytes = Some(read_file(self.path, &self.options.files, |_| None)?);
        }
        if is_character_file(self.path) {
            return Ok((self.read_character(bytes)?, None));
        }
        let is_scene = match &bytes {
            Some(bytes) => is_scene_name(self.path).unwrap_or_else(|| starts_as_scene(bytes)),
            None => is_scene_file(self.path),
        };
        if is_scene {
            let read = || read_file(self.path, &self.options.files, limits::scene_refusal);
            return Ok((self.read_scene(&bytes.map_or_else(read, Ok)?)?, None));
        }
        let model = match bytes {
            Some(bytes) => self.files.decode(self.path, bytes),
            None => self.files.open(self.path),
        }?;
        let mut player = Player::of_model(model.clone(), self.options.solo())?;
        self.options.fps.inspect(|&fps| player.set_fps(fps));
        for warning in self.files.warnings.drain(..) {
            player.scene.warn(warning);
        }
        Ok((player, Some(model)))
    }

    fn read_scene(&mut self, bytes: &[u8]) -> Result<Player> {
        if let Solo::Named(clip) = self.options.solo() {
            let problem = format!("the clip `{clip}` is asked of a scene, not of a model");
            return Err(Problem::new(problem).help("a scene names its clips in `[[model]]`"));
        }
        self.text = text_of(bytes);
        let (mut file, garbled) = SceneFile::parse(&self.text)?;
        self.files.warnings.extend(garbled);
        file.fps = self.fps().or(file.fps);
        if self.options.for_baking {
            limits::check_length(&file, &mut self.files)?;
        }
        Player::new(&file, &mut self.files)
    }

    /// As a scene with that one model.
    fn read_character(&mut self, bytes: Option<Vec<u8>>) -> Result<Player> {
        if let Solo::Named(clip) = self.options.solo() {
            let problem = format!("the clip `{clip}` is asked of a character, not of a model");
            return Err(Problem::new(problem).help("a character plays the clips of its states"));
        }
        self.files.open_character(self.path, bytes)?;
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let file = At { value: name.into_owned(), ..At::default() };
        let model = At { value: ModelTable { file, ..ModelTable::default() }, ..At::default() };
        let file = SceneFile { model: vec![model], fps: self.fps(), ..SceneFile::default() };
        Player::new(&file, &mut self.files)
    }

    /// That of the options, which has no place in the file.
    fn fps(&self) -> Option<At<f64>> {
        self.options.fps.map(|value| At { value, ..At::default() })
    }
}

pub fn is_scene_file(path: &Path) -> bool {
    is_scene_name(path).unwrap_or_else(|| {
        let (path, mut start) = (as_stored(path), Vec::new());
        // Opening a pipe would wait for its writer.
        let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
        file.is_some_and(|file| file.take(OPENING as u64).read_to_end(&mut start).is_ok())
            && starts_as_scene(&start)
    })
}

/// `None` for a name such as `scene.toml.txt`, which says nothing.
pub fn is_scene_name(path: &Path) -> Option<bool> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "toml" => Some(true),
        "glb" | "gltf" | "fbx" | "bvh" | "obj" | "stl" | "jwc" => Some(false),
        _ => None,
    }
}

fn starts_as_scene(bytes: &[u8]) -> bool {
    let start = decode_text(&bytes[..bytes.len().min(OPENING)]);
    let is_table = |line: &str| ["[[model]]", "[[node]]"].iter().any(|it| line.starts_with(it));
    start.lines().map(str::trim).any(is_table)
}
