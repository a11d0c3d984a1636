//! Reading a model's file, and the files that it names.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Component, Path, PathBuf};

use crate::{Error, ErrorKind, Result, limits};

/// How [`Model::open_with`](crate::Model::open_with) reads a file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OpenOptions {
    outside_files: bool,
}

impl OpenOptions {
    /// The options of [`Model::open`](crate::Model::open).
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the model name buffers and textures outside its own folder. That is off by default,
    /// since a bake would embed whichever local file the model's author chose. The network is
    /// never used.
    #[must_use]
    pub fn allow_outside_files(mut self, allow: bool) -> Self {
        self.outside_files = allow;
        self
    }
}

/// All of the file at `path`. The error does not name it.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    read_screened(path, |_, _| Ok(()))
}

/// As [`read`], unless `screen` refuses the open file, whose size it is told.
pub(crate) fn read_screened(
    path: &Path,
    screen: impl FnOnce(&File, u64) -> Result<()>,
) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path).map_err(Error::unreadable)?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "a folder" } else { "a device or a pipe" };
        return Err(Error::new(ErrorKind::Io, format!("this is {what}, not a file")));
    }
    limits::check_bytes("the file holds", metadata.len())?;
    let mut file = File::open(path).map_err(Error::unreadable)?;
    screen(&file, metadata.len())?;
    file.rewind().map_err(Error::unreadable)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len()).read_to_end(&mut bytes).map_err(Error::unreadable)?;
    refuse_lfs_pointer(&bytes)?;
    Ok(bytes)
}

pub(crate) fn refuse_lfs_pointer(bytes: &[u8]) -> Result<()> {
    if !bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
        return Ok(());
    }
    Err(Error::invalid("this is a Git LFS pointer, not the file that it stands for")
        .with_help("run `git lfs pull` in its repository"))
}

/// The folder of a model: the only way to the files that the model names.
pub(crate) struct Folder {
    /// `None` for a model that came from memory.
    path: Option<PathBuf>,
    outside_files: bool,
    /// The files read so far, the model's own first.
    pub sources: Vec<PathBuf>,
    /// Trouble that did not stop the model from opening.
    pub warnings: Vec<Error>,
}

impl Folder {
    pub fn of(model: &Path, options: &OpenOptions) -> Self {
        let parent = model.parent().filter(|parent| !parent.as_os_str().is_empty());
        Self {
            path: Some(parent.unwrap_or(Path::new(".")).to_owned()),
            outside_files: options.outside_files,
            sources: vec![model.to_owned()],
            warnings: Vec::new(),
        }
    }

    pub fn none() -> Self {
        Self { path: None, outside_files: false, sources: Vec::new(), warnings: Vec::new() }
    }

    /// The real path of the file `name`, which may be written with backslashes.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        let name = name.replace('\\', "/");
        if name.starts_with("//") {
            return Err(on_the_network(&name));
        }
        let missing = || {
            Error::new(ErrorKind::Io, format!("the file `{name}` is missing"))
                .with_help("a model needs the files that were exported with it, beside it")
        };
        let folder = self.path.as_ref().and_then(|path| path.canonicalize().ok());
        let folder = folder.ok_or_else(missing)?;
        let has_drive = name.as_bytes().get(1) == Some(&b':');
        // The spelling is judged first, so that the answer does not tell what exists outside.
        let spelled = without_dots(&folder.join(&name));
        self.check_inside(&name, spelled.starts_with(&folder) && !has_drive)?;
        let real = spelled.canonicalize().ok().or_else(|| in_any_case(&folder, &spelled));
        let real = real.ok_or_else(missing)?;
        self.check_inside(&name, real.starts_with(&folder))?;
        Ok(real)
    }

    /// As [`find`](Self::find), or else by the bare name, beside the model or in `textures`:
    /// exporters write paths of the artist's machine.
    pub fn find_nearby(&self, name: &str) -> Result<PathBuf> {
        let bare = name.rsplit(['/', '\\']).next().unwrap_or_default();
        self.find(name).or_else(|error| {
            let beside = [bare.to_owned(), format!("textures/{bare}")];
            beside.iter().find_map(|name| self.find(name).ok()).ok_or(error)
        })
    }

    /// Reads a path that [`find`](Self::find) gave.
    pub fn read(&mut self, path: PathBuf) -> Result<Vec<u8>> {
        let name = path.file_name().unwrap_or_default().display();
        let bytes = read(&path).map_err(|error| error.about(&format!("`{name}`")))?;
        self.sources.push(path);
        Ok(bytes)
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

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}

/// Finds `path` under `folder` as Windows and macOS would, if only one file fits.
fn in_any_case(folder: &Path, path: &Path) -> Option<PathBuf> {
    let mut found = folder.to_owned();
    for part in path.strip_prefix(folder).ok()? {
        let wanted = part.to_string_lossy().to_lowercase();
        let entries = fs::read_dir(&found).ok()?.flatten();
        let mut fits = entries.filter(|e| e.file_name().to_string_lossy().to_lowercase() == wanted);
        found = fits.next().filter(|_| fits.next().is_none())?.path();
    }
    found.canonicalize().ok()
}
