//! `jointwise clip` and `jointwise retarget`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::CommandFactory;
use clap::error::ErrorKind;
use jointwise_assets::plumbing::printable;
use jointwise_scene::{
    ClipFormat, ClipJob, ClipJobReport, ClipOptions, ClipReport, InputReport, Severity,
};
use serde::Serialize;
use serde_json::{Map, Value};

use super::Result;
use super::json::Message;
use super::output::{Console, counted, shown, tell};
use crate::args::Cli;
use crate::args::clips::{Clip, Edits, Format, Retarget, Up};
use crate::progress;

/// The most clips of one file that the plain report lists.
const LISTED: usize = 100;

#[derive(Serialize)]
struct Report<'a> {
    /// That of the first input that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Message>,
    clips: Vec<&'a ClipReport>,
    /// By motion, as its path was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    map: Option<Map<String, Value>>,
    files: Vec<FileReport<'a>>,
}

#[derive(Serialize)]
struct FileReport<'a> {
    input: String,
    output: Option<String>,
    clips: &'a [ClipReport],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Message>,
}

pub fn edit(args: &Clip, console: &mut Console) -> Result<ExitCode> {
    run(&job(&args.models, &args.edits), console)
}

pub fn retarget(args: &Retarget, console: &mut Console) -> Result<ExitCode> {
    let mut job = job(&args.motions, &args.edits);
    job.character = Some(args.character.clone());
    job.map.clone_from(&args.map);
    job.write_map.clone_from(&args.write_map);
    run(&job, console)
}

fn job(inputs: &[PathBuf], edits: &Edits) -> ClipJob {
    let mut options = ClipOptions::default();
    options.clips.clone_from(&edits.clip);
    options.name.clone_from(&edits.name);
    options.ranges.clone_from(&edits.range);
    options.looping = edits.looping;
    options.in_place = edits.in_place;
    options.root.clone_from(&edits.root);
    options.lock_feet = edits.lock_feet;
    options.mirror = edits.mirror;
    options.fps = edits.fps;
    options.reduce = edits.reduce;
    options.scale = edits.scale.map(|scale| scale as f32);
    options.z_up = matches!(edits.up, Some(Up::Z));
    options.strip_prefix = edits.strip_prefix;
    options.remove.clone_from(&edits.remove);
    let mut job = ClipJob::new(inputs, &edits.output);
    job.options = options;
    job.allow_outside_files = edits.allow_outside_files;
    job.format = edits.format.map(|format| match format {
        Format::Glb => ClipFormat::Glb,
        Format::Bvh => ClipFormat::Bvh,
    });
    job
}

fn run(job: &ClipJob, console: &mut Console) -> Result<ExitCode> {
    if let Some(conflict) = job.options.conflict() {
        console.wrong_call(&Cli::command().error(ErrorKind::ArgumentConflict, conflict));
    }
    let done = job.run(progress::shared("done"))?;
    console.warn(&done.warnings);
    let errors = Vec::from_iter(done.inputs.iter().filter_map(|input| input.error.as_ref()));
    for input in &done.inputs {
        let Some(error) = &input.error else { continue };
        tell(&error.render(Severity::Error, true));
        if error.file() != input.input {
            tell(&format!("  so {} is left out", shown(&input.input)));
        }
    }
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let map_of = |input: &InputReport| {
        let pairs = input.map.iter().map(|(ours, theirs)| (ours.clone(), theirs.as_str().into()));
        (text(&input.input), Value::Object(pairs.collect()))
    };
    let files = done.inputs.iter().map(|input| FileReport {
        input: text(&input.input),
        output: input.error.is_none().then(|| text(&input.output)),
        clips: &input.clips,
        error: input.error.as_ref().map(Message::from),
    });
    let report = Report {
        error: errors.first().map(|&error| error.into()),
        clips: done.inputs.iter().flat_map(|input| &input.clips).collect(),
        map: job.character.as_ref().map(|_| done.inputs.iter().map(map_of).collect()),
        files: files.collect(),
    };
    console.report(&report, |out| write(&done, out))?;
    if errors.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    tell(&format!("{} of {} failed", errors.len(), counted(done.inputs.len(), "input")));
    Ok(ExitCode::FAILURE)
}

fn write(done: &ClipJobReport, out: &mut dyn Write) -> io::Result<()> {
    let written = Vec::from_iter(done.inputs.iter().filter(|input| input.error.is_none()));
    for inputs in written.chunk_by(|a, b| a.output == b.output) {
        let clips =
            inputs.iter().flat_map(|input| input.clips.iter().map(move |clip| (input, clip)));
        let count = clips.clone().count();
        writeln!(out, "Wrote {} to {}", counted(count, "clip"), shown(&inputs[0].output))?;
        let listed = Vec::from_iter(clips.take(LISTED).map(|it| (it, printable(&it.1.name))));
        let width = listed.iter().map(|it| it.1.chars().count()).max().unwrap_or(0).min(40);
        for ((input, clip), name) in listed {
            write!(out, "  {name:width$} {:8.3} s", clip.duration)?;
            if !input.map.is_empty() {
                write!(
                    out,
                    "  {} from {}",
                    counted(input.map.len(), "joint"),
                    shown(&input.input)
                )?;
            }
            writeln!(out)?;
        }
        if count > LISTED {
            writeln!(out, "  and {} more", count - LISTED)?;
        }
    }
    Ok(())
}
