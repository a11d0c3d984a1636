//! The files that a scene or a character names. Each is opened once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jointwise_assets::plumbing::{as_stored, has_resolver, read_file, without_dots};
use jointwise_assets::{Model, OpenOptions};

use crate::character::{LoadedCharacter, is_character_file};
use crate::error::Source;
use crate::file::{At, text_of};
use crate::problem::{Locate, Problem, Result};
use crate::{ErrorKind, limits};

#[derive(Default)]
pub struct Files {
    /// Of the file that is being read.
    folder: PathBuf,
    options: OpenOptions,
    /// Otherwise every file comes from a resolver, and the disk is not even asked for names.
    on_disk: bool,
    opened: HashMap<PathBuf, Model>,
    characters: HashMap<PathBuf, Arc<LoadedCharacter>>,
    /// Every file on the disk that was read or looked for. None of them may be written to.
    pub inputs: Vec<PathBuf>,
    pub warnings: Vec<Problem>,
}

impl Files {
    /// For the scene, character or model at `path`.
    pub fn beside(path: &Path, options: &OpenOptions) -> Self {
        let on_disk = !has_resolver(options);
        Self {
            folder: folder_of(path),
            options: options.clone(),
            on_disk,
            inputs: Vec::from_iter(on_disk.then(|| as_stored(path))),
            ..Self::default()
        }
    }

    /// The model at a path from the file that is being read.
    pub fn model(&mut self, file: &At<String>) -> Result<Model> {
        let path = self.locate(file)?;
        if is_toml(&path) {
            let kind = if is_character_file(&path) { "a character" } else { "a scene" };
            return Err(file.problem(format!("`{}` is {kind} file, not a model", **file)).help(
                "name a .glb, .gltf, .fbx or .bvh file; a scene's `[[model]]` may also name \
                 a character file, whose name ends in `.character.toml`",
            ));
        }
        self.open(&path).at(file.span)
    }

    /// The character at a path from the scene file.
    pub fn character(&mut self, file: &At<String>) -> Result<Arc<LoadedCharacter>> {
        let (path, known) = (self.locate(file)?, self.warnings.len());
        let character = self.open_character(&path, None).at(file.span)?;
        self.warnings[known..].iter_mut().for_each(|warning| warning.span = file.span);
        Ok(character)
    }

    /// The model at that path, or that of the character there.
    pub fn model_of(&mut self, file: &At<String>) -> Result<Model> {
        match is_character_file(Path::new(&file.value)) {
            true => Ok(self.character(file)?.model.clone()),
            false => self.model(file),
        }
    }

    /// Asks a resolver for all of `files`, even if it lacks the first. A caller that fetches what
    /// is missing and tries again then needs few tries.
    pub fn ask_for<'a>(&mut self, files: impl IntoIterator<Item = &'a At<String>>) {
        let mut asked = HashSet::new();
        for file in files {
            if !self.on_disk && asked.insert(&file.value) {
                // An error is met again where the file is used.
                _ = self.model(file);
            }
        }
    }

    /// `bytes` are those of the file at `path`, if the caller has them. Its problems have their
    /// places in that file.
    pub fn open_character(
        &mut self,
        path: &Path,
        bytes: Option<Vec<u8>>,
    ) -> Result<Arc<LoadedCharacter>> {
        let (stored, key) = match self.on_disk {
            true => (as_stored(path), self.real_path(path)?),
            false => (path.to_owned(), without_dots(path)),
        };
        if let Some(character) = self.characters.get(&key) {
            return Ok(character.clone());
        }
        let read = || read_file(path, &self.options, limits::scene_refusal);
        let text = text_of(&bytes.map_or_else(read, Ok)?);
        let source = Arc::new(Source::new(path, text, Vec::new()));
        let outer = std::mem::replace(&mut self.folder, folder_of(&stored));
        let earlier = std::mem::take(&mut self.warnings);
        let character = LoadedCharacter::read(&source.text, self);
        self.folder = outer;
        let own = std::mem::replace(&mut self.warnings, earlier);
        self.warnings.extend(own.into_iter().map(|warning| warning.within(&source)));
        let character = Arc::new(character.map_err(|problem| problem.within(&source))?);
        self.characters.insert(key, character.clone());
        Ok(character)
    }

    /// A small text file, such as a map of joints.
    pub fn text(&mut self, path: &Path) -> Result<Arc<Source>> {
        if self.on_disk {
            self.real_path(path)?;
        }
        let bytes = read_file(path, &self.options, limits::scene_refusal)?;
        Ok(Arc::new(Source::new(path, text_of(&bytes), Vec::new())))
    }

    /// Where a path from the file that is being read leads.
    pub fn locate(&self, file: &At<String>) -> Result<PathBuf> {
        if file.trim().is_empty() {
            return Err(file.problem("the file name is empty"));
        }
        let mut path = self.folder.join(&file.value);
        if let Some(control) = file
            .chars()
            .find(|letter| letter.is_control())
            .filter(|_| !(self.on_disk && path.exists()))
        {
            let problem = format!(
                "a backslash in this path starts an escape, which gives U+{:04X}",
                u32::from(control)
            );
            return Err(file.problem(problem).help("write `/`, or put the path in single quotes"));
        }
        if file.contains('\\') && !(self.on_disk && path.exists()) {
            path = self.folder.join(file.replace('\\', "/"));
        }
        if !self.on_disk {
            // As the resolver is asked for it, so that one file is one model under any spelling.
            path = without_dots(&path);
        }
        Ok(path)
    }

    pub fn open(&mut self, path: &Path) -> Result<Model> {
        if let Some(model) = self.opened.get(path) {
            return Ok(model.clone());
        }
        let model = if self.on_disk { self.open_on_disk(path)? } else { self.read(path)? };
        self.opened.insert(path.to_owned(), model.clone());
        Ok(model)
    }

    /// Lets go of the models, where only what was read and warned of is still needed.
    pub fn forget_models(&mut self) {
        self.opened.clear();
    }

    /// The model that the caller has the bytes of.
    pub fn decode(&mut self, name: &Path, bytes: Vec<u8>) -> Result<Model> {
        Ok(self.note(Model::from_bytes_with(name, bytes, &self.options)?))
    }

    /// One file is one model, under whichever names.
    fn open_on_disk(&mut self, path: &Path) -> Result<Model> {
        let path = &as_stored(path);
        self.inputs.push(path.clone());
        let real = match path.canonicalize() {
            Ok(real) => real,
            Err(cause) => return self.read(path).map_err(|_| missing(path, &cause)),
        };
        let model = self.opened.get(&real).cloned().map_or_else(|| self.read(path), Ok)?;
        self.opened.insert(real, model.clone());
        Ok(model)
    }

    /// Of a character file. A link to it is another character, whose paths start beside the link.
    fn real_path(&mut self, path: &Path) -> Result<PathBuf> {
        let path = as_stored(path);
        self.inputs.push(path.clone());
        let folder =
            path.metadata().and_then(|_| Path::new(".").join(folder_of(&path)).canonicalize());
        let folder = folder.map_err(|cause| missing(&path, &cause))?;
        Ok(folder.join(path.file_name().unwrap_or_default()))
    }

    fn read(&mut self, path: &Path) -> Result<Model> {
        let model = Model::open_with(path, &self.options);
        let model = model.inspect_err(|error| self.inputs.extend_from_slice(error.inputs()))?;
        Ok(self.note(model))
    }

    fn note(&mut self, model: Model) -> Model {
        self.inputs.extend(model.sources().iter().chain(model.missing_files()).cloned());
        self.warnings.extend(model.warnings().iter().cloned().map(Problem::from));
        model
    }
}

fn folder_of(path: &Path) -> PathBuf {
    path.parent().unwrap_or(Path::new("")).to_owned()
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// Offers the nearest name among the files of that kind in the same folder.
fn missing(path: &Path, cause: &std::io::Error) -> Problem {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let kind = path.extension().unwrap_or_default();
    let mut neighbours: Vec<_> = (folder.read_dir().into_iter().flatten().flatten())
        .map(|entry| entry.path())
        .filter(|other| {
            other.extension().is_some_and(|other| other.eq_ignore_ascii_case(kind))
                || other.file_stem() == path.file_stem()
        })
        .filter_map(|other| Some(other.file_name()?.to_string_lossy().into_owned()))
        .collect();
    neighbours.sort_unstable();
    Problem::of_kind(ErrorKind::Io, format!("cannot read `{}`: {cause}", path.display()))
        .suggest(&path.file_name().unwrap_or_default().to_string_lossy(), neighbours)
}
