//! `jointwise pack`.

use std::io::{self, Write};
use std::time::Instant;

use jointwise::crowd::PackedClip;
use jointwise_assets::plumbing::printable;
use jointwise_scene::{OpenOptions, PackOptions};
use serde::Serialize;

use super::Result;
use super::output::{Console, counted, shown};
use crate::args::Pack;
use crate::progress;

/// The widest that the column of names gets. A longer name pushes its own row out.
const NAME_WIDTH: usize = 40;

#[derive(Serialize)]
struct Report<'a> {
    /// Of the whole file.
    bytes: usize,
    sampled_bytes: usize,
    tolerance: f32,
    /// Not `error`, by which a script knows a failure.
    worst_error: f32,
    /// Spent, from opening the input to the end of the write.
    seconds: f64,
    clips: Vec<ClipReport<'a>>,
}

#[derive(Serialize)]
struct ClipReport<'a> {
    name: &'a str,
    duration: f32,
    bytes: usize,
    sampled_bytes: usize,
    error: f32,
}

pub fn run(args: &Pack, console: &mut Console) -> Result<()> {
    let started = Instant::now();
    jointwise_scene::Pack::check_path(&args.output, std::slice::from_ref(&args.input.file))?;
    let files = OpenOptions::new().allow_outside_files(args.input.allow_outside_files);
    let mut options = PackOptions::new().files(files);
    if let Some(tolerance) = args.tolerance {
        options = options.tolerance(tolerance);
    }
    let pack =
        jointwise_scene::Pack::with_progress(&args.input.file, &options, progress::shared("clip"))?;
    console.warn(pack.warnings());
    pack.save(&args.output)?;
    let clips = pack.clips();
    let report = Report {
        bytes: pack.bytes().len(),
        sampled_bytes: clips.iter().map(|clip| clip.sampled_bytes).sum(),
        tolerance: pack.tolerance(),
        worst_error: clips.iter().map(|clip| clip.error).fold(0.0, f32::max),
        seconds: started.elapsed().as_secs_f64(),
        clips: clips.iter().map(ClipReport::new).collect(),
    };
    console.report(&report, |out| report.write(args, out))
}

impl<'a> ClipReport<'a> {
    fn new(clip: &'a PackedClip) -> Self {
        let &PackedClip { ref name, duration, bytes, sampled_bytes, error, .. } = clip;
        Self { name, duration, bytes, sampled_bytes, error }
    }
}

impl Report<'_> {
    fn write(&self, args: &Pack, out: &mut dyn Write) -> io::Result<()> {
        let Self { bytes, sampled_bytes, tolerance, worst_error, seconds, clips } = self;
        let (count, output) = (counted(clips.len(), "clip"), shown(&args.output));
        writeln!(out, "Packed {count} to {output} in {seconds:.2} s: {bytes} bytes")?;
        if clips.is_empty() {
            return Ok(());
        }
        let names = Vec::from_iter(clips.iter().map(|clip| printable(clip.name)));
        let width = names.iter().map(|name| name.chars().count()).fold(4, usize::max);
        let width = width.min(NAME_WIDTH);
        // Enough places for three digits of the tolerance.
        let places = (2.0 - tolerance.log10().floor()).clamp(0.0, 12.0) as usize;
        let mut row = |name: &str, cells: [&dyn std::fmt::Display; 4]| {
            let [seconds, stored, sampled, error] = cells.map(ToString::to_string);
            writeln!(out, "  {name:width$} {seconds:>8} {stored:>9} {sampled:>9} {error:>10}")
        };
        row("clip", [&"seconds", &"stored", &"sampled", &"error"])?;
        for (name, clip) in names.iter().zip(clips) {
            let (duration, error) = (format!("{:.2}", clip.duration), clip.error);
            row(name, [&duration, &clip.bytes, &clip.sampled_bytes, &format!("{error:.places$}")])?;
        }
        let duration = format!("{:.2}", clips.iter().map(|clip| clip.duration).sum::<f32>());
        let stored: usize = clips.iter().map(|clip| clip.bytes).sum();
        row("all", [&duration, &stored, sampled_bytes, &format!("{worst_error:.places$}")])?;
        writeln!(
            out,
            "Sizes are bytes. The tolerance is {tolerance:.places$}, in the model's units."
        )
    }
}
