//! Reading one file.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::Path;

use crate::{Error, ErrorKind, OpenOptions, Result, limits, paths};

/// All of the file at `path`, from the resolver of `options`, or from the disk unless `refusal`
/// has something against its size.
///
/// # Errors
/// If the file cannot be read, is past a limit or is a Git LFS pointer.
pub fn read_file(
    path: &Path,
    options: &OpenOptions,
    refusal: impl FnOnce(u64) -> Option<String>,
) -> Result<Vec<u8>> {
    let screen =
        |_: &File, size| refusal(size).map_or(Ok(()), |why| Err(Error::new(ErrorKind::Limit, why)));
    let bytes = match &options.resolver {
        Some(files) => files.require(path),
        None => read_screened(path, screen),
    };
    bytes.map_err(|error| error.in_file(path))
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
    let path = &paths::as_stored(path);
    let metadata = fs::metadata(path).map_err(Error::unreadable)?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "a folder" } else { "a device or a pipe" };
        return Err(Error::new(ErrorKind::Io, format!("this is {what}, not a file")));
    }
    limits::check_bytes("the file holds", metadata.len())?;
    let mut file = File::open(path).map_err(Error::unreadable)?;
    screen(&file, metadata.len())?;
    file.rewind().map_err(Error::unreadable)?;
    limits::check_room("reading the file", metadata.len())?;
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
