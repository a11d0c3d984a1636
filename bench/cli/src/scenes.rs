//! Scenes of any size.

use std::path::{Path, PathBuf};

/// A row's name, and its scene at a multiple of its least size.
type Growing = (&'static str, fn(usize) -> String);

pub const GROWING: [Growing; 5] = [
    ("grow-nodes", |times| chain(5_000 * times)),
    ("grow-frames", |times| crowd(&figure(), "Walk", 8, 10.0 * times as f64)),
    ("grow-copies", |times| crowd(&figure(), "Walk", 80 * times, 1.0)),
    ("grow-events", |times| hand_overs(2_000 * times)),
    ("grow-goals", |times| limbs(200 * times)),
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
    let prop = |prop| {
        format!(
            "[[node]]\nname = 'p{prop}'\n[[event]]\ntime = 0.1\nop = 'parent'\nnode = 'p{prop}'\nparent = 'hand'\n"
        )
    };
    moving("hand") + &(0..props).map(prop).collect::<String>()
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

fn moving(name: &str) -> String {
    format!(
        "[[node]]\nname = '{name}'\n[[key]]\nnode = '{name}'\nlocation = [0, 0, 0]\n\
         [[key]]\nnode = '{name}'\ntime = 0.25\nlocation = [0, 1, 0]\n"
    )
}
