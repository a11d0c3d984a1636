//! Rows on the hierarchy and the whole frame. Times are nanoseconds a joint.

mod frame;
mod hierarchy;
mod plain;

use bench_crowd::Humanoid;
use harness::wanted;

const CHARACTERS: usize = 2000;

fn main() {
    let humanoid = Humanoid::default();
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
}
