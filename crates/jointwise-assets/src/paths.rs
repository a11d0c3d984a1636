//! The spellings of a path.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// `path` with no `.`, and with `..` only at the start of a relative one.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match (component, plain.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = plain.pop(),
            _ => plain.push(component),
        }
    }
    plain
}

/// `path` as the disk spells it. A part that is not there is looked for as macOS would: in any
/// letter case and Unicode form. Unless just one file fits, `path` is given back.
pub fn as_stored(path: &Path) -> PathBuf {
    let fold = |name: &OsStr| name.to_string_lossy().nfc().collect::<String>().to_lowercase();
    let step = |folder: PathBuf, part: &OsStr| {
        if folder.join(part).symlink_metadata().is_ok() {
            return Some(folder.join(part));
        }
        let (wanted, entries) = (fold(part), fs::read_dir(Path::new(".").join(&folder)).ok()?);
        let mut fits = entries.flatten().map(|it| it.file_name()).filter(|it| fold(it) == wanted);
        Some(folder.join(fits.next().filter(|_| fits.next().is_none())?))
    };
    let found = (!path.exists()).then(|| path.iter().try_fold(PathBuf::new(), step));
    found.flatten().unwrap_or_else(|| path.to_owned())
}

/// `name` as it is, then composed and decomposed: `é` is one character or two.
pub fn spellings(name: &str) -> [String; 3] {
    [name.to_owned(), name.nfc().collect(), name.nfd().collect()]
}
