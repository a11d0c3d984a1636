//! The files that a scene names. Each is opened once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jointwise_assets::plumbing::{as_stored, without_dots};
use jointwise_assets::{Model, OpenOptions};

use crate::file::At;
use crate::problem::{Locate, Problem, Result};
use crate::{ErrorKind, SceneOptions};

#[derive(Default)]
pub struct Files {
    /// The scene file's.
    folder: PathBuf,
    options: OpenOptions,
    /// Otherwise every file comes from a resolver, and the disk is not even asked for names.
    on_disk: bool,
    opened: HashMap<PathBuf, Model>,
    /// Every file on the disk that was read or looked for. None of them may be written to.
    pub inputs: Vec<PathBuf>,
    pub warnings: Vec<Problem>,
}

impl Files {
    /// For the scene or model at `path`.
    pub fn beside(path: &Path, options: &SceneOptions) -> Self {
        let on_disk = !options.has_resolver;
        Self {
            folder: path.parent().unwrap_or(Path::new("")).to_owned(),
            options: options.files.clone(),
            on_disk,
            opened: HashMap::new(),
            inputs: Vec::from_iter(on_disk.then(|| as_stored(path))),
            warnings: Vec::new(),
        }
    }

    /// The model at a path from the scene file.
    pub fn model(&mut self, file: &At<String>) -> Result<Model> {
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
        self.open(&path).at(file.span)
    }

    pub fn open(&mut self, path: &Path) -> Result<Model> {
        if let Some(model) = self.opened.get(path) {
            return Ok(model.clone());
        }
        let model = if self.on_disk { self.open_on_disk(path)? } else { self.read(path)? };
        self.opened.insert(path.to_owned(), model.clone());
        Ok(model)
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
