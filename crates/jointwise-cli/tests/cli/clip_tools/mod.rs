//! `clip` and `retarget`. What they write is read by the testkit's own evaluator.

mod bvh;
mod keys;
mod mending;
mod motion;
mod outputs;
mod retarget;

use jointwise::glam::DVec3;
use jointwise_testkit::Gltf;
use serde_json::Value;

use crate::support::{Folder, baked, project};

const FIGURE: &str = "examples/models/figure.glb";

/// It also holds `figure.glb`.
fn folder() -> Folder {
    let folder = Folder::new();
    std::fs::copy(project(FIGURE), folder.path("figure.glb")).unwrap();
    folder
}

fn figure() -> Gltf {
    Gltf::open(project(FIGURE))
}

fn words(call: &str) -> Vec<&str> {
    call.split(' ').collect()
}

/// Has `call` write `NAME.glb`, and leaves a copy for the glTF validator.
#[track_caller]
fn written(folder: &Folder, name: &str, call: &str) -> (Gltf, Value) {
    let output = format!("{name}.glb");
    let report = folder.json(&words(&format!("{call} -o {output}")));
    std::fs::copy(folder.path(&output), baked(&format!("clip-{name}"))).unwrap();
    (Gltf::open(folder.path(&output)), report)
}

/// Asserts that `call` ends with `status`, says `cause`, and writes no `out.glb`.
#[track_caller]
fn assert_refused(folder: &Folder, call: &str, status: i32, cause: &str) {
    let error = folder.refusal(&words(&format!("{call} --json")), status);
    assert!(error.contains(cause), "no `{cause}` for `{call}` in:\n{error}");
    assert!(!folder.path("out.glb").exists());
}

fn names(list: &[Value]) -> Vec<&str> {
    list.iter().map(|item| item["name"].as_str().unwrap()).collect()
}

fn clip_names(gltf: &Gltf) -> Vec<&str> {
    names(gltf.list("animations"))
}

#[track_caller]
fn clip(gltf: &Gltf, name: &str) -> usize {
    clip_names(gltf).iter().position(|it| *it == name).unwrap()
}

/// Of each node.
fn places(gltf: &Gltf, clip: usize, time: f64) -> Vec<DVec3> {
    gltf.worlds(Some(clip), time).iter().map(|world| world.w_axis.truncate()).collect()
}

/// The greatest distance between points of the same index. NaN counts as the greatest.
fn apart(first: &[DVec3], second: &[DVec3]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a.distance(*b)).max_by(f64::total_cmp).unwrap()
}

/// `count` even steps over `seconds`, with both ends.
fn times(seconds: f64, count: u32) -> impl Iterator<Item = f64> {
    (0..=count).map(move |step| seconds * f64::from(step) / f64::from(count))
}
