//! Scenes of any size.

use std::path::{Path, PathBuf};

/// A row's name, and its scene at a multiple of its least size.
type Growing = (&'static str, fn(usize) -> String);

pub const GROWING: [Growing; 10] = [
    ("grow-nodes", |times| chain(5_000 * times)),
    ("grow-frames", |times| crowd(&figure(), "Walk", 8, 10.0 * times as f64)),
    ("grow-copies", |times| crowd(&figure(), "Walk", 80 * times, 1.0)),
    ("grow-events", |times| hand_overs(2_000 * times)),
    ("grow-goals", |times| limbs(200 * times)),
    ("grow-timed-events", |times| timed(120 * times, &swinging_hand(), pick_up)),
    ("grow-timed-releases", |times| timed(120 * times, "", release)),
    ("grow-timed-blows", |times| timed(120 * times, "", blow)),
    ("grow-timed-overlays", |times| timed(120 * times, &walker(), overlay)),
    ("grow-timed-goals", |times| timed(120 * times, &walker(), reach)),
];

pub fn figure() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/models/figure.glb")
}

pub fn crowd(model: &Path, clip: &str, count: usize, seconds: f64) -> String {
    format!(
        "duration = {seconds}\n[[model]]\nfile = {model:?}\nclip = '{clip}'\ncount = {count}\nstagger = 0.013"
    )
}

/// Each node under the one before, with the first moving.
fn chain(nodes: usize) -> String {
    let link = |node| {
        format!("[[node]]\nname = 'n{}'\nparent = 'n{node}'\nlocation = [0, 1, 0]\n", node + 1)
    };
    moving("n0") + &(0..nodes).map(link).collect::<String>()
}

/// Props that a moving node picks up.
fn hand_overs(props: usize) -> String {
    moving("hand") + &(0..props).map(|prop| pick_up(prop, 0.1)).collect::<String>()
}

/// Limbs that each reach for one moving target.
fn limbs(goals: usize) -> String {
    let limb = |limb| {
        format!(
            "[[node]]\nname = 'a{limb}'\nlocation = [1, 0, 0]\n\
             [[node]]\nname = 'b{limb}'\nparent = 'a{limb}'\nlocation = [0, 1, 0.1]\n\
             [[node]]\nname = 'c{limb}'\nparent = 'b{limb}'\nlocation = [0, 1, -0.1]\n\
             [[ik]]\nsolver = 'two_bone'\nroot = 'a{limb}'\ntip = 'c{limb}'\ntarget = 'goal'\n"
        )
    };
    moving("goal") + &(0..goals).map(limb).collect::<String>()
}

/// Ten seconds in which `count` things happen, each at a time of its own between two frames.
fn timed(count: usize, stage: &str, thing: fn(usize, f64) -> String) -> String {
    let things = (0..count).map(|index| thing(index, 9.5 * (index as f64 + 0.37) / count as f64));
    format!("duration = 10\n{stage}{}", things.collect::<String>())
}

fn swinging_hand() -> String {
    moving("hand").replace("0.25", "10")
}

fn walker() -> String {
    format!("[[model]]\nname = 'a'\nfile = {:?}\nclip = 'Walk'\n", figure())
}

fn pick_up(prop: usize, time: f64) -> String {
    format!(
        "[[node]]\nname = 'p{prop}'\n[[event]]\ntime = {time}\nop = 'parent'\nnode = 'p{prop}'\nparent = 'hand'\n"
    )
}

/// A ball with room to itself, which is let go at `time`.
fn release(ball: usize, time: f64) -> String {
    format!(
        "[[node]]\nname = 'b{ball}'\nlocation = [{ball}, 0, 0]\nshape = {{ sphere = 0.1 }}\n\
         [[body]]\nnode = 'b{ball}'\ntime = {time}\n"
    )
}

fn blow(ball: usize, time: f64) -> String {
    release(ball, 0.0)
        + &format!(
            "[[event]]\ntime = {time}\nop = 'impulse'\nnode = 'b{ball}'\nimpulse = [0, 0, 1]\n"
        )
}

fn overlay(index: usize, time: f64) -> String {
    let mask = ["LeftArm", "RightArm", "Head"][index % 3];
    format!("[[play]]\nmodel = 'a'\nclip = 'Wave'\nmask = '{mask}'\ntime = {time}\nfade = 0.05\n")
}

fn reach(index: usize, time: f64) -> String {
    let (tip, end) = (["LeftHand", "RightHand"][index % 2], time + 0.05);
    format!("[[ik]]\ntip = '{tip}'\ntarget = [0, 1.2, 0.25]\nstart = {time}\nend = {end}\n")
}

fn moving(name: &str) -> String {
    format!(
        "[[node]]\nname = '{name}'\n[[key]]\nnode = '{name}'\nlocation = [0, 0, 0]\n\
         [[key]]\nnode = '{name}'\ntime = 0.25\nlocation = [0, 1, 0]\n"
    )
}
