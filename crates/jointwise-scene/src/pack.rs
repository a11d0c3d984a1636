//! Packing a character file or a model into a `.jwc`.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jointwise::crowd::{CharacterDescription, Packed, PackedClip};
use jointwise_assets::OpenOptions;
use jointwise_assets::plumbing::{OutputKind, check_output, check_room, has_resolver, write_whole};

use crate::Error;
use crate::character::{is_character_file, key_bytes};
use crate::error::Source;
use crate::files::Files;
use crate::open::{is_scene_file, is_scene_name};
use crate::problem::{Problem, Result};

const JWC: OutputKind =
    OutputKind { name: "a packed character", extensions: &["jwc"], magic: &Packed::MAGIC };

/// About how many times the memory of its keys packing takes.
const GROWTH: u64 = 6;

/// How [`Pack::new`] reads and packs.
#[derive(Debug, Clone, Default)]
pub struct PackOptions {
    files: OpenOptions,
    tolerance: Option<f32>,
}

impl PackOptions {
    /// Files come from the disk, and the tolerance is a small share of the model's size.
    pub fn new() -> Self {
        Self::default()
    }

    /// How far any joint may be from where the clips put it, in the model's units.
    #[must_use]
    pub fn tolerance(self, distance: f32) -> Self {
        Self { tolerance: Some(distance), ..self }
    }

    /// How files are opened. With a resolver, the file that is packed comes from that too.
    #[must_use]
    pub fn files(self, files: OpenOptions) -> Self {
        Self { files, ..self }
    }
}

/// A character file or a model, packed for run time.
///
/// ```
/// use jointwise::Character;
/// use jointwise_scene::{Pack, PackOptions};
///
/// let pack = Pack::new("../../examples/hero.character.toml", &PackOptions::new())?;
/// let hero = Character::from_bytes(pack.bytes())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Pack {
    packed: Packed,
    warnings: Vec<Error>,
    source: Arc<Source>,
}

impl Pack {
    /// Opens the file at `path`, and packs it.
    ///
    /// # Errors
    /// If it or a file that it names cannot be read, is not valid or passes a limit; if it is a
    /// scene, or packed already; or if the tolerance is not above 0.
    pub fn new(path: impl AsRef<Path>, options: &PackOptions) -> Result<Self, Error> {
        Self::with_progress(path, options, |_, _| {})
    }

    /// As [`new`](Self::new), telling `progress` how many clips are done and how many there are.
    /// The calls may come from several threads.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_progress(
        path: impl AsRef<Path>,
        options: &PackOptions,
        progress: impl Fn(usize, usize) + Sync,
    ) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut files = Files::beside(path, &options.files);
        let packed = describe(path, options, &mut files).and_then(|description| {
            let clips = &description.clips;
            check_room("packing the clips", GROWTH * clips.iter().map(key_bytes).sum::<u64>())?;
            progress(0, clips.len());
            Ok(description.pack_with(options.tolerance, &|done| progress(done, clips.len()))?)
        });
        let source = Arc::new(Source::new(path, String::new(), files.inputs));
        let packed = packed.map_err(|problem| source.error(problem))?;
        let tolerance = packed.tolerance;
        for PackedClip { name, error, .. } in packed.clips.iter().filter(|it| it.error > tolerance)
        {
            let miss = format!(
                "`{name}` plays up to {error:.1e} off, past the tolerance of {tolerance:.1e}"
            );
            let help =
                "its keys are kept exact, but 32-bit numbers are no finer so far from the origin";
            files.warnings.push(Problem::new(miss).help(help));
        }
        Ok(Self { packed, warnings: source.warnings(files.warnings), source })
    }

    /// The file, for [`Character::from_bytes`](jointwise::Character::from_bytes).
    pub fn bytes(&self) -> &[u8] {
        &self.packed.bytes
    }

    /// The distance that the clips were held to, in the model's units.
    pub fn tolerance(&self) -> f32 {
        self.packed.tolerance
    }

    /// Each clip's size and error.
    pub fn clips(&self) -> &[PackedClip] {
        &self.packed.clips
    }

    /// What was wrong or left out, yet did not stop it from being packed.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Tells before any work whether a file that is packed from `inputs` could be saved at `path`.
    ///
    /// # Errors
    /// As for [`Bake::check_path`](crate::Bake::check_path).
    pub fn check_path(path: impl AsRef<Path>, inputs: &[PathBuf]) -> Result<(), Error> {
        check_output(path.as_ref(), JWC, inputs)
            .map_err(|error| Arc::<Source>::default().error(error))
    }

    /// Writes a `.jwc` through a temporary file, so that an earlier file survives any failure.
    ///
    /// # Errors
    /// As for [`check_path`](Self::check_path), with every file that was read, or if the write fails.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_whole(path, JWC, &self.source.inputs, |out| out.write_all(self.bytes()))
            .map_err(|error| self.source.error(error))
    }
}

impl fmt::Debug for Pack {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Pack");
        fields.field("file", &self.source.path).field("bytes", &self.bytes().len());
        fields.finish_non_exhaustive()
    }
}

fn describe(path: &Path, options: &PackOptions, files: &mut Files) -> Result<CharacterDescription> {
    if is_character_file(path) {
        return Ok(files.open_character(path, None)?.description.clone());
    }
    let is_scene = match has_resolver(&options.files) {
        true => is_scene_name(path) == Some(true),
        false => is_scene_file(path) && path.exists(),
    };
    if is_scene {
        return Err(Problem::new("a scene cannot be packed").help(
            "pack a model, or a character file, whose name ends in `.character.toml`; \
             `jointwise bake` makes a model of a scene",
        ));
    }
    let model = files.open(path)?;
    if model.is_packed() {
        return Err(Problem::new("this character is packed already")
            .help("pack the file that it was made from, so that errors do not add up"));
    }
    Ok(model.describe()?)
}
