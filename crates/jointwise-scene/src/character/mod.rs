//! The character file, `NAME.character.toml`: a model with its animator, sockets and IK.
//!
//! `tables` is what was written. `load` turns that into a description, with a module for each kind
//! of table. Those check every name themselves, so that an error has its line and a suggestion.

mod clip_edits;
mod clips;
mod ik;
mod layers;
mod limits;
mod load;
mod lods;
mod names;
mod nodes;
mod scope;
mod springs;
mod states;
mod tables;
mod transitions;
mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use jointwise::crowd::{Character, CharacterDescription};
use jointwise_assets::plumbing::has_resolver;
use jointwise_assets::{Model, OpenOptions};

pub use limits::key_bytes;
pub use load::LoadedCharacter;
pub use tables::CharacterTables;

use crate::Error;
use crate::error::Source;
use crate::files::Files;
use crate::open::is_scene_name;
use crate::problem::Problem;

/// A character file, read and checked, with the model that it names.
///
/// ```
/// use jointwise::crowd::Crowd;
/// use jointwise_scene::CharacterFile;
///
/// let hero = CharacterFile::open("../../examples/hero.character.toml")?;
/// let crowd = Crowd::new(hero.character());
/// let meshes = hero.model().meshes()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct CharacterFile {
    loaded: Arc<LoadedCharacter>,
    source: Arc<Source>,
    warnings: Vec<Error>,
}

impl CharacterFile {
    /// Opens a character file, and the files that it names.
    ///
    /// # Errors
    /// If one of them cannot be read, is not valid, or passes a limit.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &OpenOptions::new())
    }

    /// As [`open`](Self::open), with options. With a [resolver](OpenOptions::resolver), the file at
    /// `path` comes from that too.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self, Error> {
        Self::read(path.as_ref(), None, options)
    }

    /// Reads the contents of a file called `name`, and never touches the disk. The files that it
    /// names come from the [resolver](OpenOptions::resolver); without one they are missing.
    ///
    /// The resolver is asked for all of them, even if it lacks one. So a loader that cannot block
    /// notes the paths that it lacks, fetches them, and calls again.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_bytes_with(
        name: impl AsRef<Path>,
        bytes: impl Into<Vec<u8>>,
        options: &OpenOptions,
    ) -> Result<Self, Error> {
        let mut options = options.clone();
        if !has_resolver(&options) {
            options = options.resolver(|_| Err(io::ErrorKind::NotFound.into()));
        }
        Self::read(name.as_ref(), Some(bytes.into()), &options)
    }

    fn read(path: &Path, bytes: Option<Vec<u8>>, options: &OpenOptions) -> Result<Self, Error> {
        let mut files = Files::beside(path, options);
        let loaded = match is_scene_name(path) {
            _ if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("jwc")) => {
                Err(Problem::new("this is a packed character, not a character file")
                    .help("give its bytes to `Character::from_bytes`"))
            }
            Some(false) => Err(Problem::new("this is a model, not a character file")
                .help("name it in a `.character.toml` file as `model`, or call `Model::describe`")),
            _ => files.open_character(path, bytes),
        };
        let source = Arc::new(Source::new(path, String::new(), files.inputs));
        let loaded = loaded.map_err(|problem| source.error(problem))?;
        Ok(Self { loaded, warnings: source.warnings(files.warnings), source })
    }

    /// What a [`Crowd`](jointwise::crowd::Crowd) is made of.
    pub fn character(&self) -> &Character {
        &self.loaded.character
    }

    /// What the character was built from. Change a clone of it to make a variant in code.
    pub fn description(&self) -> &CharacterDescription {
        &self.loaded.description
    }

    /// For its meshes. Its node ids are valid in the character.
    pub fn model(&self) -> &Model {
        &self.loaded.model
    }

    /// The file's `model`, joined to the file's own folder.
    pub fn model_path(&self) -> &Path {
        &self.loaded.model_path
    }

    /// The files on the disk that it was read from, its own first, and those that it looked for in
    /// vain. Empty with a resolver.
    pub fn sources(&self) -> &[PathBuf] {
        &self.source.inputs
    }

    /// What was wrong or left out, yet did not stop it from opening.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }
}

impl fmt::Debug for CharacterFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("CharacterFile").field("file", &self.source.path).finish_non_exhaustive()
    }
}

/// Whether the file's name ends in `.character.toml`.
pub fn is_character_file(path: &Path) -> bool {
    name_of(path).is_some()
}

/// `hero` for `hero.character.toml`, and `None` for any other kind of file.
pub fn name_of(path: &Path) -> Option<String> {
    let stem = Path::new(path.file_stem()?);
    let kind = stem.extension().unwrap_or(stem.as_os_str());
    let is_character =
        path.extension()?.eq_ignore_ascii_case("toml") && kind.eq_ignore_ascii_case("character");
    is_character.then(|| Some(stem.file_stem()?.to_string_lossy().into_owned()))?
}
