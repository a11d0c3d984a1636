//! The work of a [`ClipJob`] on each of its inputs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jointwise_assets::plumbing::{check_output, write_whole};
use jointwise_assets::{Model, NewClip};
use rayon::prelude::*;

use super::motion::{MAP, Pairs, Target};
use super::outputs::{Output, Protected, file_name, make_folder, name_outputs};
use super::takes::{self, Take};
use super::{ClipFormat, ClipJob, ClipJobReport, InputReport, Steps, mend};
use crate::error::Source;
use crate::files::Files;
use crate::problem::{Problem, Result};
use crate::{ClipReport, Error, ErrorKind, model_clips};

/// What all inputs share.
pub struct Run<'a> {
    pub job: &'a ClipJob,
    /// With the steps for its clips.
    pub target: Option<(&'a Target, Steps<'a>)>,
    pub protected: Protected,
    /// Whether all inputs go into one file, and are several.
    pub merges: bool,
    /// Hears of each clip that is done and of how many its input has.
    pub count_clip: &'a (dyn Fn(usize) + Sync),
}

/// One input on its way.
pub struct Work {
    pub input: PathBuf,
    pub files: Files,
    clips: Vec<NewClip>,
    /// Those of `--clip` that it has.
    found: Vec<String>,
    stated_rate: Option<f64>,
    /// If it got as far as being mapped.
    pairs: Option<Pairs>,
}

pub fn about(path: &Path) -> Arc<Source> {
    Arc::new(Source::new(path, String::new(), Vec::new()))
}

impl Run<'_> {
    /// Its clips stay in the work only if they are yet to be merged.
    pub fn one(&self, input: &Path, output: &Path, format: ClipFormat) -> (Work, InputReport) {
        let (clips, found, stated_rate, pairs) = Default::default();
        let files = self.job.files(input);
        let mut work = Work { input: input.into(), files, clips, found, stated_rate, pairs };
        let checked = check_output(output, format.kind(), &self.protected.at(output));
        let mut output = output.to_owned();
        let written = checked.map_err(Problem::from).and_then(|()| {
            let model = self.edit(&mut work)?;
            let folder = output.with_extension("");
            // An input called `...bvh` gives no folder's name.
            let has_room = output != self.job.output && folder.file_name() == output.file_stem();
            if self.merges {
                Ok(())
            } else if format == ClipFormat::Bvh && work.clips.len() > 1 && has_room {
                output = folder;
                self.write_apart(&model, &mut work, &output)
            } else {
                self.write(&model, std::slice::from_mut(&mut work), &output, format)
            }
        });
        let error = written.err().map(|problem| about(input).error(problem));
        let map = work.pairs.iter().flatten().filter(|pair| !pair.1.is_empty()).cloned().collect();
        let clips = if error.is_none() { work.reports() } else { Vec::new() };
        if !self.merges {
            work.clips = Vec::new();
        }
        work.files.forget_models();
        (work, InputReport { input: input.into(), output, clips, map, error })
    }

    /// Gives the model that the work's clips are then for.
    fn edit(&self, work: &mut Work) -> Result<Model> {
        let (options, opened) = (&self.job.options, work.files.open(&work.input)?);
        let warnings = &mut work.files.warnings;
        let mut model = mend::mended(opened, options, warnings)?;
        if self.target.is_none() {
            model = mend::with_root(model, options, warnings)?;
        }
        work.stated_rate = model.stated_frame_rate();
        let has = |name: &&String| model_clips::find_clip(&model, name).is_ok();
        work.found = options.clips.iter().filter(has).cloned().collect();
        let places = match &self.target {
            _ if !options.clips.is_empty() => takes::named(&model, &options.clips, !self.merges)?,
            None if !options.names_one() => Vec::from_iter(0..model.clips().len()),
            _ => model_clips::motions(&model),
        };
        if places.is_empty()
            && options.clips.is_empty()
            && (self.target.is_some() || options.needs_clips())
        {
            return Err(Problem::new("the file has no clip"));
        }
        let name_of = |index: usize| match self.target {
            Some(_) => takes::motion_name(&model, index, &work.input),
            None => model.clips()[index].name().to_owned(),
        };
        let takes = takes::take(&model, &places, name_of, options, warnings)?;
        let Some((target, steps)) = &self.target else {
            let steps = Steps::new(&model, options, warnings)?;
            work.clips = self.each(&takes, warnings, |take, warnings| {
                let (clip, start) = steps.apply(&take.clip, warnings)?;
                Ok(NewClip::new(clip).made_of(take.index, take.start + start))
            })?;
            return Ok(model);
        };
        let motion = target.motion(&model, &takes, &mut work.pairs)?;
        warnings.extend(motion.warning(&model, &takes));
        work.clips = self.each(&takes, warnings, |take, warnings| {
            Ok(NewClip::new(steps.apply(&motion.convert(&take.clip)?, warnings)?.0))
        })?;
        Ok(target.model.clone())
    }

    /// On all cores. Of several errors, the first counts.
    fn each(
        &self,
        takes: &[Take],
        warnings: &mut Vec<Problem>,
        edit: impl Fn(&Take, &mut Vec<Problem>) -> Result<NewClip> + Sync,
    ) -> Result<Vec<NewClip>> {
        let counted = |take| {
            let mut warnings = Vec::new();
            (edit(take, &mut warnings).inspect(|_| (self.count_clip)(takes.len())), warnings)
        };
        let (clips, noted): (Vec<_>, Vec<_>) = takes.par_iter().map(counted).unzip();
        warnings.extend(noted.into_iter().flatten());
        clips.into_iter().collect()
    }

    /// Writes each clip of `work` to a BVH file of its name in `folder`.
    fn write_apart(&self, model: &Model, work: &mut Work, folder: &Path) -> Result<()> {
        make_folder(folder)?;
        let stems = work.clips.iter().map(|new| file_name(new.clip().name()));
        let paths = name_outputs(stems, folder, ClipFormat::Bvh);
        let mut warnings = Vec::new();
        for (clip, path) in work.clips.chunks(1).zip(&paths) {
            let inputs = [work.files.inputs.clone(), self.protected.at(path)].concat();
            let output =
                Output { path, format: ClipFormat::Bvh, inputs, fps: self.job.options.fps };
            // They are about the skeleton, and so the same for every clip.
            warnings.clear();
            output.write(model, (clip, false), work.stated_rate, &mut warnings)?;
        }
        work.files.warnings.extend(warnings);
        Ok(())
    }

    /// Writes the clips of `works` to one file, after giving each a name that is free there.
    fn write(
        &self,
        model: &Model,
        works: &mut [Work],
        path: &Path,
        format: ClipFormat,
    ) -> Result<()> {
        let keeps = self.target.is_some() && format == ClipFormat::Glb;
        if keeps {
            let mut taken =
                HashSet::from_iter(model.clips().iter().map(|clip| clip.name().to_owned()));
            for new in works.iter_mut().flat_map(|work| &mut work.clips) {
                let name = takes::free_name(new.clip().name(), &mut taken);
                *new = NewClip::new(new.clip().clone().with_name(&name));
            }
        }
        let clips = Vec::from_iter(works.iter().flat_map(|work| &work.clips).cloned());
        let read = works.iter().flat_map(|work| &work.files.inputs).cloned();
        let inputs = read.chain(self.protected.at(path)).collect();
        let Some(work) = works.iter_mut().find(|work| !work.clips.is_empty() || clips.is_empty())
        else {
            return Ok(());
        };
        let output = Output { path, format, inputs, fps: self.job.options.fps };
        output.write(model, (&clips, keeps), work.stated_rate, &mut work.files.warnings)
    }

    pub fn merge(
        &self,
        works: &mut [Work],
        format: ClipFormat,
        report: &mut ClipJobReport,
    ) -> Result<()> {
        let (options, Some((target, _))) = (&self.job.options, &self.target) else { return Ok(()) };
        let is_missing = |name: &&String| works.iter().all(|work| !work.found.contains(name));
        if let Some(name) = options.clips.iter().find(is_missing) {
            return Err(Problem::new(format!("no motion has a clip called `{name}`")));
        }
        let clips = Vec::from_iter(works.iter().flat_map(|work| &work.clips));
        if options.name.is_some() && clips.len() > 1 {
            let problem =
                Problem::new(format!("a name is for one clip, but there are {}", clips.len()));
            return Err(problem.help("give one motion, or name a folder as the output"));
        }
        self.write(&target.model, works, &self.job.output, format)?;
        report.inputs.iter_mut().zip(works).for_each(|(input, work)| input.clips = work.reports());
        Ok(())
    }

    /// That of the first motion that got as far as having one.
    pub fn write_map(&self, works: &[Work], report: &mut ClipJobReport) -> Result<(), Error> {
        let (Some(path), Some((target, _))) = (&self.job.write_map, &self.target) else {
            return Ok(());
        };
        let mut mapped = works.iter().filter_map(|work| Some((&work.input, work.pairs.as_ref()?)));
        let Some((first, pairs)) = mapped.next() else { return Ok(()) };
        if let Some((other, _)) = mapped.find(|other| other.1 != pairs) {
            let (first, other) = (first.display(), other.display());
            let problem = format!("this is the map for `{first}`; that for `{other}` differs");
            report.warnings.push(Error::new(ErrorKind::Invalid, path, problem));
        }
        let text = target.map_text(pairs, first);
        write_whole(path, MAP, &self.protected.at(path), |out| out.write_all(text.as_bytes()))
            .map_err(|error| about(path).error(error))
    }
}

impl Work {
    fn reports(&self) -> Vec<ClipReport> {
        let clips = self.clips.iter().map(NewClip::clip);
        clips
            .map(|clip| ClipReport { name: clip.name().into(), duration: clip.duration() })
            .collect()
    }
}
