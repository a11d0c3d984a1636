//! A whole run of `clip` or `retarget`: many inputs, on all cores.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use jointwise_assets::OpenOptions;
use jointwise_assets::plumbing::check_output;
use rayon::prelude::*;

use super::motion::{MAP, Target, check_is_map};
use super::outputs::{Protected, list_inputs, make_folder, name_outputs};
use super::run::{Run, about};
use super::{ClipFormat, ClipOptions, Steps, mend};
use crate::files::Files;
use crate::joint_map::JointMap;
use crate::problem::Problem;
use crate::{ClipReport, Error};

/// Edits the clips of models, or retargets motions to a character, and writes the results.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ClipJob {
    /// Models or motions, and folders of such.
    pub inputs: Vec<PathBuf>,
    /// A `.glb` or a `.bvh`; or a folder, which gets a file for each input.
    pub output: PathBuf,
    /// What the files in a folder are written as. By default that is binary glTF.
    pub format: Option<ClipFormat>,
    /// What is done to each input.
    pub options: ClipOptions,
    /// The model that the inputs' clips are retargeted to and added to.
    pub character: Option<PathBuf>,
    /// A map file, which overrides the automatic map.
    pub map: Option<PathBuf>,
    /// Where to write the first motion's map. That is done also if it has too few joints.
    pub write_map: Option<PathBuf>,
    /// Lets a model name buffers and textures outside its own folder.
    pub allow_outside_files: bool,
}

/// What a [`ClipJob`] did.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ClipJobReport {
    /// One for each file that was to be read, in order.
    pub inputs: Vec<InputReport>,
    /// What was wrong or left out, yet stopped nothing.
    pub warnings: Vec<Error>,
}

/// What became of one input.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct InputReport {
    /// The file that was read.
    pub input: PathBuf,
    /// The file that has its clips, or the folder with a BVH file for each.
    pub output: PathBuf,
    /// Those clips, as they are called there.
    pub clips: Vec<ClipReport>,
    /// For a motion: each joint of the character that follows one of its joints, with that.
    pub map: Vec<(String, String)>,
    /// Why it has no output, which only a job that writes a folder survives.
    pub error: Option<Error>,
}

impl ClipJob {
    /// Writes each of `inputs` as it is.
    pub fn new(inputs: impl IntoIterator<Item: Into<PathBuf>>, output: impl Into<PathBuf>) -> Self {
        let (inputs, output) = (inputs.into_iter().map(Into::into).collect(), output.into());
        let (format, options, character, map, write_map, allow_outside_files) = Default::default();
        Self { inputs, output, format, options, character, map, write_map, allow_outside_files }
    }

    /// Does it. `progress` hears, from any thread, how many inputs are done and how many there are;
    /// of a lone input, how many clips. Each file is written whole or not at all, and never over an
    /// input.
    ///
    /// # Errors
    /// If the options conflict, the character or the map is bad, or an output cannot be written. Also
    /// if an input is bad, unless the output is a folder: [`InputReport::error`] then says so.
    pub fn run(&self, progress: impl Fn(usize, usize) + Sync) -> Result<ClipJobReport, Error> {
        let of_output = |problem| about(&self.output).error(problem);
        self.options.conflict().map_or(Ok(()), |it| Err(of_output(Problem::new(it))))?;
        let inputs = list_inputs(&self.inputs, self.character.as_deref())?;
        let single = ClipFormat::of(&self.output, self.format).map_err(of_output)?;
        if inputs.is_empty() || single.is_some() && inputs.len() > 1 && self.character.is_none() {
            let problem = Problem::new(format!("one file cannot hold {} models", inputs.len()));
            return Err(of_output(problem.help("name a folder as the output, such as `out/`")));
        }
        let protected = Protected::new(inputs.iter().chain(&self.character).chain(&self.map));
        let file = single.map(|format| (&self.output, format.kind()));
        for (path, kind) in file.into_iter().chain(self.write_map.iter().map(|path| (path, MAP))) {
            // It may be meant for the folder that is yet to be made.
            if single.is_some() || path.parent() != Some(&self.output) {
                check_output(path, kind, &protected.at(path)).map_err(|it| of_output(it.into()))?;
            }
        }
        if let Some(path) = &self.write_map {
            check_is_map(path, &mut self.files(path)).map_err(|it| about(path).error(it))?;
        }

        let mut report = ClipJobReport::default();
        let target =
            self.character.as_deref().map(|it| self.open_target(it, &mut report)).transpose()?;
        let mut warnings = Vec::new();
        let steps = target.as_ref().map(|it| Steps::new(&it.model, &self.options, &mut warnings));
        let character = about(self.character.as_ref().unwrap_or(&self.output));
        let steps = steps.transpose().map_err(|problem| character.error(problem))?;
        report.warnings.extend(character.warnings(warnings));
        if single.is_none() {
            make_folder(&self.output).map_err(of_output)?;
        }

        let done = AtomicUsize::new(0);
        let count = |all: usize| progress(done.fetch_add(1, Ordering::Relaxed) + 1, all);
        let count_clip = |clips: usize| _ = (inputs.len() == 1).then(|| count(clips));
        let merges = single.is_some() && inputs.len() > 1;
        let target = target.as_ref().zip(steps);
        let run = Run { job: self, target, protected, merges, count_clip: &count_clip };
        let format = single.or(self.format).unwrap_or(ClipFormat::Glb);
        let stem = |input: &PathBuf| input.file_stem().unwrap_or("clip".as_ref()).to_owned();
        let outputs = match single {
            Some(_) => vec![self.output.clone(); inputs.len()],
            None => name_outputs(inputs.iter().map(stem), &self.output, format),
        };
        progress(0, inputs.len());
        let one = |(input, output): (&PathBuf, &PathBuf)| {
            let outcome = run.one(input, output, format);
            _ = (inputs.len() > 1).then(|| count(inputs.len()));
            outcome
        };
        let (mut works, reports): (Vec<_>, Vec<_>) =
            inputs.par_iter().zip(&outputs).map(one).unzip();
        report.inputs = reports;
        run.write_map(&works, &mut report)?;
        if single.is_some() {
            report.inputs.iter().find_map(|input| input.error.clone()).map_or(Ok(()), Err)?;
        }
        if merges {
            run.merge(&mut works, format, &mut report).map_err(of_output)?;
        }
        for work in works {
            report.warnings.extend(about(&work.input).warnings(work.files.warnings));
        }
        Ok(report)
    }

    pub(super) fn files(&self, path: &Path) -> Files {
        Files::beside(path, &OpenOptions::new().allow_outside_files(self.allow_outside_files))
    }

    fn open_target(&self, path: &Path, report: &mut ClipJobReport) -> Result<Target, Error> {
        let mut files = self.files(path);
        let mut open = || {
            let model = mend::with_root(files.open(path)?, &self.options, &mut files.warnings)?;
            let map = self.map.as_ref().map(|map| files.text(map).and_then(JointMap::parse));
            Target::new(model, map.transpose()?)
        };
        let target = open().map_err(|problem| about(path).error(problem))?;
        report.warnings.extend(about(path).warnings(files.warnings));
        Ok(target)
    }
}
