//! The files that a scene names. Each is opened once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jointwise_assets::{Model, OpenOptions};

use crate::file::At;
use crate::problem::{Locate, Problem, Result};

#[derive(Default)]
pub struct Files {
    /// The scene file's. Without one, nothing is read from disk.
    folder: Option<PathBuf>,
    options: OpenOptions,
    opened: HashMap<PathBuf, Model>,
    /// Every file that was read or looked for. None of them may be written to.
    pub inputs: Vec<PathBuf>,
    pub warnings: Vec<Problem>,
}

impl Files {
    /// For the scene or model at `path`.
    pub fn beside(path: &Path, options: OpenOptions) -> Self {
        let folder = path.parent().map(Path::to_owned);
        Self { folder, options, inputs: vec![path.to_owned()], ..Self::default() }
    }

    /// Knows these models by name, and never touches the disk.
    #[cfg(any(test, fuzzing))]
    pub fn in_memory<'a>(models: impl IntoIterator<Item = (&'a str, Model)>) -> Self {
        let opened = models.into_iter().map(|(name, model)| (name.into(), model)).collect();
        Self { opened, ..Self::default() }
    }

    /// The model at a path from the scene file.
    pub fn model(&mut self, file: &At<String>) -> Result<Model> {
        if file.trim().is_empty() {
            return Err(file.problem("the file name is empty"));
        }
        let folder = self.folder.as_deref().unwrap_or(Path::new(""));
        let mut path = folder.join(&file.value);
        if file.contains('\\') && !path.exists() {
            path = folder.join(file.replace('\\', "/"));
        }
        self.open(&path).at(file.span)
    }

    pub fn open(&mut self, path: &Path) -> Result<Model> {
        if let Some(model) = self.opened.get(path) {
            return Ok(model.clone());
        }
        if self.folder.is_none() {
            return Err(Problem::new(format!("there is no model `{}`", path.display())));
        }
        self.inputs.push(path.to_owned());
        let real = path.canonicalize().map_err(|cause| missing(path, &cause));
        let model = match real.as_ref().ok().and_then(|real| self.opened.get(real)) {
            Some(model) => model.clone(),
            None => {
                // A pipe has no real path, and opens all the same.
                let opened = Model::open_with(path, &self.options).map_err(Problem::from);
                let model = opened.map_err(|problem| real.clone().err().unwrap_or(problem))?;
                self.inputs.extend_from_slice(model.sources());
                self.warnings.extend(model.warnings().iter().cloned().map(Problem::from));
                model
            }
        };
        self.opened.extend(real.into_iter().chain([path.into()]).map(|path| (path, model.clone())));
        Ok(model)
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
    Problem::new(format!("cannot read `{}`: {cause}", path.display()))
        .suggest(&path.file_name().unwrap_or_default().to_string_lossy(), neighbours)
}
