//! The files that a model names.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use crate::input::read;
use crate::options::Resolver;
use crate::paths::{as_stored, without_dots};
use crate::text::{NOT_UTF8, is_garbled};
use crate::{Error, ErrorKind, OpenOptions, Result};

/// The folder of a model: the only way to the files that the model names.
pub(crate) struct Folder {
    path: PathBuf,
    /// `None` for the disk.
    resolver: Option<Resolver>,
    /// What the resolver gave when a file was looked for, until it is read.
    resolved: RefCell<HashMap<PathBuf, Vec<u8>>>,
    outside_files: bool,
    /// The files read so far, the model's own first.
    pub sources: Vec<PathBuf>,
    /// Where files on the disk were looked for in vain.
    missing: RefCell<BTreeSet<PathBuf>>,
    /// Trouble that did not stop the model from opening.
    pub warnings: Vec<Error>,
}

impl Folder {
    pub fn of(model: &Path, options: &OpenOptions) -> Self {
        Self {
            path: model.parent().unwrap_or(Path::new("")).to_owned(),
            resolver: options.resolver.clone(),
            resolved: RefCell::default(),
            outside_files: options.outside_files,
            sources: vec![if options.resolver.is_some() {
                model.to_owned()
            } else {
                as_stored(model)
            }],
            missing: RefCell::default(),
            warnings: Vec::new(),
        }
    }

    /// Whether [`sources`](Self::sources) are files on the disk.
    pub fn is_on_disk(&self) -> bool {
        self.resolver.is_none()
    }

    pub fn missing(&self) -> Vec<PathBuf> {
        self.missing.borrow().iter().cloned().collect()
    }

    /// The real path of the file `name`, which may be written with backslashes.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        let name = name.replace('\\', "/");
        if name.starts_with("//") {
            return Err(on_the_network(&name));
        }
        let found = match &self.resolver {
            Some(resolver) => self.find_through(resolver, &name)?,
            None => self.find_on_disk(&name)?,
        };
        found.ok_or_else(|| {
            let usual = "a model needs the files that were exported with it, beside it";
            Error::new(ErrorKind::Io, format!("the file `{name}` is missing"))
                .with_help(if is_garbled(&name) { NOT_UTF8 } else { usual })
        })
    }

    fn find_on_disk(&self, name: &str) -> Result<Option<PathBuf>> {
        let folder = as_stored(&Path::new(".").join(&self.path));
        let Ok(folder) = folder.canonicalize() else { return Ok(None) };
        // The spelling is judged first, so that the answer does not tell what exists outside.
        let spelled = self.spell(&folder, name)?;
        let real = as_stored(&spelled).canonicalize().ok();
        match &real {
            Some(real) => self.check_inside(name, real.starts_with(&folder))?,
            None => _ = self.missing.borrow_mut().insert(spelled),
        }
        Ok(real)
    }

    fn find_through(&self, resolver: &Resolver, name: &str) -> Result<Option<PathBuf>> {
        let path = self.spell(&without_dots(&self.path), name)?;
        if !self.sources.contains(&path) && !self.resolved.borrow().contains_key(&path) {
            let bytes = resolver.read(&path).map_err(|error| error.about(&format!("`{name}`")))?;
            let Some(bytes) = bytes else { return Ok(None) };
            self.resolved.borrow_mut().insert(path.clone(), bytes);
        }
        Ok(Some(path))
    }

    /// `name` from `folder`, by its spelling alone.
    fn spell(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        let path = without_dots(&folder.join(name));
        let is_plain = |part| matches!(part, Component::Normal(_));
        let is_below = path.strip_prefix(folder).is_ok_and(|rest| rest.components().all(is_plain));
        let has_drive = name.as_bytes().get(1) == Some(&b':');
        self.check_inside(name, is_below && !has_drive)?;
        Ok(path)
    }

    /// As [`find`](Self::find), or else by the bare name: beside the model, in `textures`, or in
    /// its last folder. Exporters write paths of the artist's machine.
    pub fn find_nearby(&self, name: &str) -> Result<PathBuf> {
        let mut parts = name.rsplit(['/', '\\']);
        let (bare, last) = (parts.next().unwrap_or_default(), parts.next().unwrap_or("."));
        self.find(name).or_else(|error| {
            let beside = [bare.to_owned(), format!("textures/{bare}"), format!("{last}/{bare}")];
            beside.iter().find_map(|name| self.find(name).ok()).ok_or(error)
        })
    }

    /// Reads a path that [`find`](Self::find) gave.
    pub fn read(&mut self, path: PathBuf) -> Result<Vec<u8>> {
        let name = path.file_name().unwrap_or_default().display();
        let bytes = match &self.resolver {
            Some(resolver) => {
                self.resolved.get_mut().remove(&path).map_or_else(|| resolver.require(&path), Ok)
            }
            None => read(&path),
        };
        let bytes = bytes.map_err(|error| error.about(&format!("`{name}`")));
        self.sources.push(path);
        bytes
    }

    /// The bytes in a file that [`find`](Self::find) gave, and that has yet to be read.
    pub fn size(&self, path: &Path) -> Option<u64> {
        match self.resolver {
            Some(_) => self.resolved.borrow().get(path).map(|bytes| bytes.len() as u64),
            None => path.metadata().ok().map(|metadata| metadata.len()),
        }
    }

    fn check_inside(&self, name: &str, inside: bool) -> Result<()> {
        if inside || self.outside_files {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Forbidden, format!("`{name}` lies outside the model's folder"))
            .with_help("move it there, or pass --allow-outside-files if you trust the model"))
    }
}

pub(crate) fn on_the_network(address: &str) -> Error {
    Error::new(
        ErrorKind::Forbidden,
        format!("`{address}` is not a local file; the network is never used"),
    )
    .with_help("put the file beside the model, and name it by a relative path")
}
