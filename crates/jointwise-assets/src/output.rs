//! Writing a file whole or not at all, and never over one of another kind.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::{Error, ErrorKind, Result};

/// What is written.
#[derive(Debug, Clone, Copy)]
pub struct OutputKind {
    /// What messages call it.
    pub name: &'static str,
    /// Those that it may have, the usual one first.
    pub extensions: &'static [&'static str],
    /// What every such file begins with.
    pub magic: &'static [u8],
}

/// What a builder writes.
pub const GLB: OutputKind =
    OutputKind { name: "binary glTF", extensions: &["glb", "vrm", "vrma"], magic: b"glTF" };

/// Extensions that promise a format, which a file of another would belie.
const FORMATS: &str = "glb gltf vrm vrma fbx bvh obj mtl stl ply dae abc usd usda usdc usdz blend \
    jwc toml json html htm png jpg jpeg";

/// As many links in a row as Linux follows.
const LINKS: usize = 40;

/// The temporary files that exist now.
static PARTIAL_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn partial_files() -> MutexGuard<'static, Vec<PathBuf>> {
    PARTIAL_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells before any work whether [`write_whole`] would refuse `path`.
///
/// # Errors
/// If it is `-`, a folder, read-only, one of `inputs` under any name, or named as or holding
/// another kind of file; or if its folder is missing or cannot be written.
pub fn check_output(path: &Path, kind: OutputKind, inputs: &[PathBuf]) -> Result<()> {
    let target = target(path, kind, inputs)?;
    if is_stream(&target) {
        return Ok(());
    }
    Partial::beside(&target).map(drop).map_err(|cause| unwritable(path, &cause))
}

/// Writes `path` through a temporary file beside it, which takes its name only when `write` has
/// succeeded and the bytes are on disk. A link is followed; a device or pipe is written directly.
///
/// # Errors
/// As for [`check_output`], or if the write fails. An earlier file at `path` is then untouched,
/// and no temporary file is left.
pub fn write_whole(
    path: impl AsRef<Path>,
    kind: OutputKind,
    inputs: &[PathBuf],
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    replace(&target(path, kind, inputs)?, write).map_err(|cause| unwritable(path, &cause))
}

/// Removes the temporary file of every save that is under way, and then calls `exit`, during which
/// no other save starts. It is for a program's handler of Ctrl-C, on a thread of its own. Earlier
/// files stay whole; if the program goes on, the saves that were under way fail.
pub fn abandon_saves(exit: impl FnOnce()) {
    let files = partial_files();
    for file in files.iter() {
        _ = fs::remove_file(file);
    }
    exit();
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    // Without the name of the temporary file, which `tempfile` adds.
    Error::io(
        "cannot write",
        &cause.raw_os_error().map_or(cause.kind().into(), io::Error::from_raw_os_error),
    )
    .in_file(path)
}

fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The file that `path` leads to, if it may be written.
fn target(path: &Path, kind: OutputKind, inputs: &[PathBuf]) -> Result<PathBuf> {
    if is_stream(path) {
        return Ok(path.to_owned());
    }
    let refuse = |kind, message: &str, help: &str| {
        Err(Error::new(kind, message).with_help(help).in_file(path))
    };
    let rename = &format!("choose a name that ends in `.{}`", kind.extensions[0]);
    if path == Path::new("-") {
        return refuse(ErrorKind::Invalid, "the output is a file, not standard output", rename);
    }
    let mut target = path.to_owned();
    for _ in 0..LINKS {
        let Ok(next) = fs::read_link(&target) else { break };
        target = target.with_file_name("").join(next);
    }
    if target.is_symlink() {
        return refuse(ErrorKind::Io, "cannot write: its links form a loop", "remove the link");
    }
    if target.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return refuse(ErrorKind::Io, "cannot write: this is a folder", "name a file in it");
    }
    let is_it = |input: &&PathBuf| {
        input.is_file() && same_file::is_same_file(input, &target).is_ok_and(|same| same)
    };
    if let Some(input) = inputs.iter().find(is_it) {
        let message = format!("the output would overwrite the input `{}`", input.display());
        return refuse(ErrorKind::Forbidden, &message, "choose another name for the output");
    }
    if let Some(message) = misnamed(path, &target, kind) {
        return refuse(ErrorKind::Forbidden, &message, rename);
    }
    if fs::metadata(&target).is_ok_and(|earlier| earlier.permissions().readonly())
        || target.exists() && File::options().append(true).open(&target).is_err()
    {
        let help = "make it writable, or choose another name";
        return refuse(ErrorKind::Io, "cannot write: the file is read-only", help);
    }
    match folder_of(&target) {
        folder if folder.is_dir() => Ok(target),
        folder => {
            let message = format!("cannot write: there is no folder `{}`", folder.display());
            refuse(ErrorKind::Io, &message, "make the folder first")
        }
    }
}

/// Why a file of this `kind` does not belong at `path`, which leads to `target`.
fn misnamed(path: &Path, target: &Path, kind: OutputKind) -> Option<String> {
    let extensions = [path, target]
        .map(|it| it.extension().unwrap_or_default().to_string_lossy().to_lowercase());
    let is_ours = |extension: &String| kind.extensions.contains(&extension.as_str());
    let is_foreign = |it: &&String| !is_ours(it) && FORMATS.split(' ').any(|format| format == *it);
    if let Some(other) = extensions.iter().find(is_foreign) {
        return Some(format!("the output is {}, and would not be a `.{other}` file", kind.name));
    }
    let mut start = Vec::new();
    File::open(target).ok()?.take(kind.magic.len() as u64).read_to_end(&mut start).ok()?;
    (!is_ours(&extensions[1]) && !kind.magic.starts_with(&start))
        .then(|| format!("the output would overwrite a file that is not {}", kind.name))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn replace(target: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if is_stream(target) {
        return fill(&File::options().write(true).open(target)?, write);
    }
    let (file, _listed) = Partial::beside(target)?;
    fill(file.as_file(), write)?;
    if let Ok(earlier) = fs::metadata(target) {
        // Some file systems have no permissions, which is no reason to lose the output.
        _ = file.as_file().set_permissions(earlier.permissions());
    }
    file.as_file().sync_all()?;
    file.persist(target).map(drop).map_err(|failure| failure.error)
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 18, file);
    write(&mut buffered)?;
    buffered.flush()
}

/// A temporary file's entry in the list that [`abandon_saves`] goes by.
struct Partial(PathBuf);

impl Partial {
    fn beside(target: &Path) -> io::Result<(NamedTempFile, Self)> {
        let mut files = partial_files();
        let mut names = tempfile::Builder::new();
        names.prefix(".jointwise-").suffix(".part");
        // Made as any file is, and not for its owner alone.
        let file = names.make_in(folder_of(target), |path| File::create_new(path))?;
        files.push(file.path().to_owned());
        let listed = Self(file.path().to_owned());
        Ok((file, listed))
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        let mut files = partial_files();
        // While the list is locked, so that a signal finds the file either listed or gone.
        _ = fs::remove_file(&self.0);
        files.retain(|file| *file != self.0);
    }
}
