//! `jointwise bake`.

use std::io::{self, Write};
use std::time::Instant;

use jointwise::SimdLevel;
use serde::Serialize;

use super::open::show_warnings;
use super::output::{print, print_json, tell};
use crate::args::Bake;
use crate::player::Solo;
use crate::player::ik::{self, GoalReport};
use crate::player::physics::BodyDrift;
use crate::problem::{Problem, Result, Source};
use crate::progress::Progress;

#[derive(Serialize)]
struct Report {
    /// Counting frame 0.
    frames: usize,
    /// Spent, from opening the input to the end of the write.
    seconds: f64,
    simd: &'static str,
    nodes: usize,
    /// Those that carry shear or a parent inverse.
    extra_nodes: usize,
    ik: Vec<GoalReport>,
    bodies: Vec<BodyDrift>,
}

pub fn run(args: &Bake, source: &mut Source) -> Result<()> {
    let started = Instant::now();
    let mut files = args.input.files();
    let solo = args.clip.as_deref().map_or(Solo::First, Solo::Named);
    let mut player = args.input.open(solo, &mut files, source)?;
    let frames = player.frames()?;
    let mut progress = Progress::new(frames);
    let mut baked = crate::bake::bake(&mut player, |frame| progress.reach(frame))?;
    drop(progress);
    show_warnings(&mut player, source);
    files.inputs.iter().for_each(|input| baked.gltf.protect(input));
    baked.gltf.save(&args.output)?;
    for warning in baked.gltf.warnings() {
        tell(&source.warning(&Problem::from(warning), true));
    }
    if args.output.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("glb")) {
        let warning = format!("`{}` holds binary glTF, whatever its name", args.output.display());
        tell(&source.warning(&Problem::new(warning).help("call it `.glb`"), true));
    }
    let report = Report {
        frames,
        seconds: started.elapsed().as_secs_f64(),
        simd: SimdLevel::active().name(),
        nodes: player.scene.node_count(),
        extra_nodes: baked.extra_nodes,
        ik: player.ik.report(&player.scene),
        bodies: player.drifts(),
    };
    // The process is about to end, which frees a large scene faster than dropping it would.
    std::mem::forget((player, baked));
    if args.json { print_json(&report) } else { print(|out| report.write(args, out)) }
}

impl Report {
    fn write(&self, args: &Bake, out: &mut dyn Write) -> io::Result<()> {
        let Self { frames, seconds, simd, nodes, extra_nodes, .. } = self;
        let (frames, nodes) = (counted(*frames, "frame"), counted(*nodes, "node"));
        let output = args.output.display();
        writeln!(out, "Baked {frames} of {nodes} to {output} in {seconds:.2} s (SIMD: {simd})")?;
        if *extra_nodes > 0 {
            writeln!(out, "  {} for what glTF cannot say", counted(*extra_nodes, "extra node"))?;
        }
        ik::write_summary(&self.ik, out)?;
        if let Some(worst) = self.bodies.iter().max_by(|a, b| a.drift.total_cmp(&b.drift)) {
            let (drift, node) = (worst.drift, crate::problem::printable(&worst.node));
            writeln!(out, "  energy drifts by at most {drift:.1e} in free flight (`{node}`)")?;
        }
        Ok(())
    }
}

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
