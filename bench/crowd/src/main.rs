//! Rows on the hierarchy and the whole frame.

mod animator;
mod frame;
mod game;
mod hierarchy;
mod mannequins;
mod plain;
mod retarget;
mod scaling;
mod stages;

use bench_crowd::Humanoid;
use harness::wanted;

const CHARACTERS: usize = 2000;

fn main() {
    let humanoid = Humanoid::default();
    if std::env::args().any(|argument| argument == scaling::TIME_THIS_BUILD) {
        return scaling::time_this_build(&humanoid);
    }
    if wanted("hierarchy") {
        hierarchy::crowd(&humanoid);
    }
    if wanted("frame") {
        frame::world_matrices(&humanoid);
    }
    if wanted("frame-skinned") {
        frame::skinning_matrices(&humanoid);
    }
    if wanted("lone-character") {
        hierarchy::lone_character(&humanoid);
    }
    stages::runtime(&humanoid);
    if mannequins::ROWS.into_iter().any(wanted) {
        mannequins::rows(&humanoid);
    }
    if animator::ROWS.into_iter().any(wanted) {
        animator::rows(&humanoid);
    }
    if wanted("retarget") {
        retarget::row(&humanoid);
    }
    if wanted("weight-zero") {
        stages::weight_zero(&humanoid);
    }
    if wanted("grow-spawns") {
        scaling::spawns(&humanoid);
    }
    if wanted("threads") {
        scaling::threads(&humanoid);
    }
    if wanted("default-target") {
        scaling::default_target();
    }
    if wanted("headline") {
        mannequins::bytes();
        scaling::headline(&humanoid);
    }
}
