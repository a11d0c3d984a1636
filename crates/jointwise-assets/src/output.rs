//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, ErrorKind, Result};

/// The temporary files that exist now.
static PARTIAL_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn partial_files() -> MutexGuard<'static, Vec<PathBuf>> {
    PARTIAL_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes `path` through a temporary file beside it, which takes its name only when `write` has
/// succeeded and the bytes are on disk. A link is followed; a device or pipe is written directly.
///
/// # Errors
/// If `path` is one of `inputs`, under any name, or the write fails. An earlier file at `path` is
/// then untouched, and no temporary file is left.
pub fn write_whole(
    path: impl AsRef<Path>,
    inputs: &[PathBuf],
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if let Some(input) = inputs.iter().find(|input| is_same_file(input, &target)) {
        let message = format!("the output would overwrite the input `{}`", input.display());
        let error = Error::new(ErrorKind::Forbidden, message).in_file(path);
        return Err(error.with_help("choose another name for the output"));
    }
    replace(&target, write).map_err(|cause| Error::io("cannot write", &cause).in_file(path))
}

/// Makes Ctrl-C and `SIGTERM` remove the temporary files of [`write_whole`] before they end the
/// process, and a file size limit fail the write. It takes over those signals, so it is for a
/// program to call, once. It does nothing outside Unix, where an interrupted write leaves the
/// earlier file whole and a `.part` file beside it.
pub fn clean_up_on_interrupt() {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])
        else {
            return;
        };
        std::thread::spawn(move || {
            for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
                // Held to the end, so that no other thread starts a file meanwhile.
                let files = partial_files();
                files.iter().for_each(|file| _ = fs::remove_file(file));
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
}

fn is_same_file(input: &Path, target: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(a), Ok(b)) = (fs::metadata(input), fs::metadata(target)) {
        use std::os::unix::fs::MetadataExt;
        return (a.dev(), a.ino()) == (b.dev(), b.ino());
    }
    input.canonicalize().is_ok_and(|input| input == target)
}

fn replace(target: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let earlier = fs::metadata(target).ok();
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return fill(&File::options().write(true).open(target)?, write);
    }
    let (partial, file) = Partial::beside(target)?;
    fill(&file, write)?;
    if let Some(earlier) = earlier {
        // Some file systems have no permissions, which is no reason to lose the output.
        _ = file.set_permissions(earlier.permissions());
    }
    file.sync_all()?;
    drop(file);
    fs::rename(&partial.0, target)
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 18, file);
    write(&mut buffered)?;
    buffered.flush()
}

/// A temporary file, which is removed if it is still there when this is dropped.
struct Partial(PathBuf);

impl Partial {
    fn beside(target: &Path) -> io::Result<(Self, File)> {
        let mut files = partial_files();
        let mut attempt = 0;
        loop {
            let path =
                target.with_file_name(format!(".jointwise-{}-{attempt}.part", std::process::id()));
            if !files.contains(&path) {
                match File::create_new(&path) {
                    Ok(file) => {
                        files.push(path.clone());
                        return Ok((Self(path), file));
                    }
                    Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => {
                        return Err(cause);
                    }
                    Err(_) => {}
                }
            }
            attempt += 1;
        }
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        let mut files = partial_files();
        _ = fs::remove_file(&self.0);
        files.retain(|file| *file != self.0);
    }
}
