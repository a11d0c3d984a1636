//! Rows against Bevy 0.19, on the calling thread's processor time. Bevy finds the trees that moved
//! on a second thread, which is not counted against it.

mod characters;
mod frame;
mod scene;

use bevy_app::{App, TaskPoolOptions, TaskPoolPlugin};
use bevy_math::Affine3A;
use bevy_transform::TransformPlugin;
use bevy_transform::systems::StaticTransformOptimizations;
use harness::wanted;

fn main() {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    one_thread.build_global().unwrap();
    if wanted(frame::CORE_ROW) || wanted(frame::PLUGIN_ROW) {
        frame::compare();
    }
    for row in scene::ROWS.into_iter().filter(|row| wanted(row.name)) {
        row.compare();
    }
}

/// An app that propagates transforms and does nothing else.
fn bare_app(skip_still_trees: StaticTransformOptimizations) -> App {
    let mut app = App::new();
    let task_pool_options = TaskPoolOptions::with_num_threads(1);
    app.add_plugins((TaskPoolPlugin { task_pool_options }, TransformPlugin));
    app.insert_resource(skip_still_trees);
    app
}

#[track_caller]
fn assert_same(found: Affine3A, expected: Affine3A) {
    assert!(found.abs_diff_eq(expected, 2e-4), "{found} is not {expected}");
}
