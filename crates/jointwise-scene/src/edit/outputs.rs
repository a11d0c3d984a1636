//! Which files a job reads and writes, and writing one.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use jointwise::Clip;
use jointwise::clip::edit;
use jointwise_assets::plumbing::{BVH, GLB, OutputKind, as_stored};
use jointwise_assets::{Bvh, Model, NewClip};

use super::mend::noted;
use super::takes::one_of;
use crate::problem::{Problem, Result};
use crate::{Error, ErrorKind};

/// The extensions of the files that are taken from a folder.
const MODELS: [&str; 6] = ["glb", "gltf", "fbx", "bvh", "vrm", "vrma"];
/// Frames a second of a BVH whose source has no rate, or one too low to follow its curves.
const DEFAULT_RATE: f64 = 30.0;
const LEAST_RATE: f64 = 20.0;

/// What an output is written as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClipFormat {
    /// Binary glTF: the whole model.
    Glb,
    /// The skeleton and one clip.
    Bvh,
}

impl ClipFormat {
    pub(super) fn kind(self) -> OutputKind {
        match self {
            Self::Glb => GLB,
            Self::Bvh => BVH,
        }
    }

    /// That of the file at `path`, or `None` if it is a folder or is to be one. `asked` is for a
    /// name that does not say.
    pub(super) fn of(path: &Path, asked: Option<Self>) -> Result<Option<Self>> {
        let has_slash = path.to_string_lossy().ends_with(std::path::is_separator);
        let is_other = path == Path::new("-") || path.exists() && !path.is_file();
        let extension = path.extension().map(|it| it.to_string_lossy().to_lowercase());
        let is_named = |format: &Self| {
            extension.as_deref().is_some_and(|it| format.kind().extensions.contains(&it))
        };
        match [Self::Glb, Self::Bvh].into_iter().find(is_named) {
            _ if path.is_dir() || has_slash => Ok(None),
            Some(named) if asked.is_some_and(|asked| asked != named) => {
                Err(Problem::new("the output's name says another format than was asked for"))
            }
            Some(named) => Ok(Some(named)),
            None if is_other => Ok(Some(asked.unwrap_or(Self::Glb))),
            None if extension.is_none() && !path.exists() => Ok(None),
            None => Err(Problem::of_kind(
                ErrorKind::Forbidden,
                "the output is not a .glb, a .bvh or a folder",
            )
            .help("end its name in `.glb` or `.bvh`, or that of a new folder in `/`")),
        }
    }
}

/// The files that `paths` are or, if folders, hold, without `character` among the latter.
pub fn list_inputs(paths: &[PathBuf], character: Option<&Path>) -> Result<Vec<PathBuf>, Error> {
    let real = |path: &Path| as_stored(path).canonicalize().unwrap_or_else(|_| path.to_owned());
    let (mut files, character) = (Vec::new(), character.map(real));
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let unreadable =
            |cause| Error::new(ErrorKind::Io, path, format!("cannot read the folder: {cause}"));
        let entries = path.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let mut found =
            Vec::from_iter(entries.map_err(unreadable)?.iter().map(|entry| entry.path()));
        found.retain(|file| {
            let extension = file.extension().unwrap_or_default();
            // macOS leaves `._walk.fbx` beside `walk.fbx`.
            let is_hidden =
                file.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
            let is_model = MODELS.iter().any(|known| extension.eq_ignore_ascii_case(known));
            is_model && !is_hidden && !file.is_dir() && Some(real(file)) != character
        });
        if found.is_empty() {
            return Err(Error::new(ErrorKind::Invalid, path, "the folder has no model to take")
                .with_help(
                    "its .glb, .gltf, .fbx, .bvh and .vrm files are taken, but not its folders",
                ));
        }
        found.sort();
        files.extend(found);
    }
    Ok(files)
}

pub fn make_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).map_err(|cause| {
        let problem = format!("cannot make the folder `{}`: {cause}", path.display());
        Problem::of_kind(ErrorKind::Io, problem)
    })
}

/// A clip's `name`, with only what every file system takes.
pub fn file_name(name: &str) -> OsString {
    let plain = |it: char| if it.is_alphanumeric() || " -.#".contains(it) { it } else { '_' };
    let name = String::from_iter(name.chars().map(plain).take(60));
    Some(name.trim_matches([' ', '.'])).filter(|it| !it.is_empty()).unwrap_or("clip").into()
}

/// A file in `folder` for each of `stems`. Where those repeat, also in another letter case, the
/// later ones get `-2`, `-3`.
pub fn name_outputs(
    stems: impl Iterator<Item = OsString> + Clone,
    folder: &Path,
    format: ClipFormat,
) -> Vec<PathBuf> {
    let folded = |name: &OsStr| {
        let [_, composed, _] = jointwise_assets::plumbing::spellings(&name.to_string_lossy());
        composed.to_lowercase()
    };
    let own = HashSet::<_>::from_iter(stems.clone().map(|stem| folded(&stem)));
    let mut counts = HashMap::new();
    let output = |mut name: OsString| {
        let key = folded(&name);
        let count = counts.entry(key.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            while own.contains(&format!("{key}-{count}")) {
                *count += 1;
            }
            name.push(format!("-{count}"));
        }
        name.push(format!(".{}", format.kind().extensions[0]));
        folder.join(name)
    };
    stems.map(output).collect()
}

/// The files that no output may replace, by where they really are. Asking the disk about each of
/// them for each output would take quadratic time.
pub struct Protected(HashMap<PathBuf, PathBuf>);

impl Protected {
    pub fn new<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let real = |file: &PathBuf| Some((as_stored(file).canonicalize().ok()?, as_stored(file)));
        Self(files.into_iter().filter_map(real).collect())
    }

    /// The one that `output` is, if any.
    pub fn at(&self, output: &Path) -> Vec<PathBuf> {
        Vec::from_iter(output.canonicalize().ok().and_then(|real| self.0.get(&real).cloned()))
    }
}

/// One file to write.
pub struct Output<'a> {
    pub path: &'a Path,
    pub format: ClipFormat,
    pub inputs: Vec<PathBuf>,
    /// Frames a second, if they were asked for.
    pub fps: Option<f64>,
}

impl Output<'_> {
    /// Writes `model` with `clips`, behind its own if it `keeps` those. A BVH has only the one of
    /// `clips`, at the frame rate that its source has `stated`.
    pub fn write(
        &self,
        model: &Model,
        (clips, keeps): (&[NewClip], bool),
        stated: Option<f64>,
        warnings: &mut Vec<Problem>,
    ) -> Result<()> {
        if self.format == ClipFormat::Bvh {
            let rest = Clip::new("", Vec::new())?;
            let clip = match clips {
                [] => &rest,
                [only] => only.clip(),
                _ => {
                    let names = clips.iter().map(|it| it.clip().name());
                    return Err(one_of(names, "a BVH file holds one clip").help(
                        "choose one with `--clip`, or write each with `-o FOLDER --format bvh`",
                    ));
                }
            };
            let bvh = Bvh::new(model, clip, self.fps.unwrap_or_else(|| rate_for(clip, stated)))?;
            warnings.extend(bvh.warnings().iter().cloned().map(Problem::from));
            return Ok(bvh.save(self.path, &self.inputs)?);
        }
        let own = model.clips().iter().enumerate().filter(|_| keeps);
        let own = own.map(|(index, clip)| NewClip::new(clip.clone()).made_of(index, 0.0));
        let all = Vec::from_iter(own.chain(clips.iter().cloned()));
        let mut builder = noted(model.with_clips(&all)?, warnings).to_builder()?;
        self.inputs.iter().for_each(|input| builder.protect(input));
        warnings.extend(builder.warnings().into_iter().map(Problem::from));
        Ok(builder.save(self.path)?)
    }
}

/// About the clip's own rate, such that its end is a frame.
fn rate_for(clip: &Clip, stated: Option<f64>) -> f64 {
    let shown = edit::frame_rate(clip).map(|rate| rate * (LEAST_RATE / rate).ceil());
    let (rate, duration) = (stated.or(shown).unwrap_or(DEFAULT_RATE), f64::from(clip.duration()));
    let frames = duration * rate;
    if (frames - frames.round()).abs() < 0.02 { rate } else { frames.ceil() / duration }
}
