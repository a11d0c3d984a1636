//! `jointwise bake`.

use std::io::{self, Write};
use std::time::Instant;

use jointwise::SimdLevel;
use jointwise_assets::plumbing::printable;
use jointwise_scene::{BakeReport, BodyDrift, EventReport, GoalReport, JointLoad, SceneOptions};
use serde::Serialize;

use super::Result;
use super::output::{Console, counted, quoted_or_world, shown};
use crate::args::Bake;
use crate::progress;

/// The most misses that a report in words lists.
const LISTED_MISSES: usize = 10;

/// The most events that it lists.
const LISTED_EVENTS: usize = 20;

#[derive(Serialize)]
struct Report<'a> {
    frames: usize,
    /// Spent, from opening the input to the end of the write.
    seconds: f64,
    simd: &'static str,
    nodes: usize,
    extra_nodes: usize,
    ik: &'a [GoalReport],
    bodies: &'a [BodyDrift],
    joints: &'a [JointLoad],
    events: &'a [EventReport],
}

pub fn run(args: &Bake, console: &mut Console) -> Result<()> {
    let started = Instant::now();
    let check = |inputs: &[_]| jointwise_scene::Bake::check_path(&args.output, inputs);
    check(std::slice::from_ref(&args.input.file))?;
    let mut options = SceneOptions::new().for_baking(true);
    if let Some(fps) = args.fps {
        options = options.fps(fps);
    }
    let scene = args.input.open(options, args.clip.as_deref(), console)?;
    check(scene.inputs())?;
    let mut bake = scene.bake_with(progress::bar())?;
    if let Some(name) = &args.name {
        bake = bake.named(name);
    }
    console.warn(bake.warnings());
    bake.save(&args.output)?;
    let &BakeReport {
        frames, nodes, extra_nodes, ref ik, ref bodies, ref joints, ref events, ..
    } = bake.report();
    let (seconds, simd) = (started.elapsed().as_secs_f64(), SimdLevel::active().name());
    let report = Report { frames, seconds, simd, nodes, extra_nodes, ik, bodies, joints, events };
    let printed = console.report(&report, |out| report.write(args, out));
    // The process is about to end, which frees a large scene faster than dropping it would.
    std::mem::forget((scene, bake));
    printed
}

impl Report<'_> {
    fn write(&self, args: &Bake, out: &mut dyn Write) -> io::Result<()> {
        let Self { frames, seconds, simd, nodes, extra_nodes, .. } = self;
        let (frames, nodes) = (counted(*frames, "frame"), counted(*nodes, "node"));
        let output = shown(&args.output);
        writeln!(out, "Baked {frames} of {nodes} to {output} in {seconds:.2} s (SIMD: {simd})")?;
        if *extra_nodes > 0 {
            writeln!(out, "  {} for what glTF cannot say", counted(*extra_nodes, "extra node"))?;
        }
        write_goals(self.ik, out)?;
        if let Some(worst) = self.bodies.iter().max_by(|a, b| a.drift.total_cmp(&b.drift)) {
            let (drift, node) = (worst.drift, printable(&worst.node));
            writeln!(out, "  energy drifts by at most {drift:.1e} in free flight (`{node}`)")?;
        }
        write_loads(self.joints, out)?;
        write_events(self.events, out)
    }
}

/// The joints that held the most force, and the most torque.
fn write_loads(joints: &[JointLoad], out: &mut dyn Write) -> io::Result<()> {
    let force = joints.iter().map(|joint| (joint.peak_force, "N", joint));
    let torque = joints.iter().map(|joint| (joint.peak_torque, "N·m", joint));
    let most =
        [force.max_by(|a, b| a.0.total_cmp(&b.0)), torque.max_by(|a, b| a.0.total_cmp(&b.0))];
    for (load, unit, joint) in most.into_iter().flatten().filter(|most| most.0 >= 0.005) {
        let (node, other) = (printable(&joint.node), quoted_or_world(joint.other.as_deref()));
        writeln!(out, "  joints hold at most {load:.2} {unit} (`{node}` to {other})")?;
    }
    Ok(())
}

fn write_events(events: &[EventReport], out: &mut dyn Write) -> io::Result<()> {
    for EventReport { node, name, time, weight, other, clip, .. } in
        events.iter().take(LISTED_EVENTS)
    {
        let (node, other) = (printable(node), quoted_or_world(other.as_deref()));
        match (clip, name.as_str()) {
            (Some(clip), _) => {
                let (name, clip) = (printable(name), printable(clip));
                writeln!(
                    out,
                    "  {time:.3} s: `{name}` of `{node}`, from `{clip}` at weight {weight:.2}"
                )?
            }
            (None, "break") => {
                writeln!(out, "  {time:.3} s: the joint of `{node}` to {other} breaks")?
            }
            (None, verb) => writeln!(out, "  {time:.3} s: {other} {verb}s `{node}`")?,
        }
    }
    if events.len() > LISTED_EVENTS {
        let more = counted(events.len() - LISTED_EVENTS, "more event");
        writeln!(out, "  and {more}, which `--json` lists")?;
    }
    Ok(())
}

/// A line for all goals, and one for each of the worst that were missed.
fn write_goals(goals: &[GoalReport], out: &mut dyn Write) -> io::Result<()> {
    if goals.is_empty() {
        return Ok(());
    }
    let is_missed = |goal: &&GoalReport| !goal.reached && goal.error + goal.angle > 0.0;
    let mut missed: Vec<_> = goals.iter().filter(is_missed).collect();
    missed.sort_by(|a, b| b.error.total_cmp(&a.error));
    let reached = goals.iter().filter(|goal| goal.reached).count();
    writeln!(out, "  IK: {reached} of {} goals reached throughout", goals.len())?;
    for GoalReport { tip, solver, error, angle, .. } in missed.into_iter().take(LISTED_MISSES) {
        let tip = printable(tip);
        writeln!(out, "    `{tip}` ({solver}) missed by up to {error:.4} m and {angle:.2}°")?;
    }
    Ok(())
}
