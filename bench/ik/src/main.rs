//! Rows on inverse kinematics. Times are nanoseconds a solve.

mod dls;
mod two_bone;

use harness::wanted;

const PROBLEMS: usize = 2000;

fn main() {
    if wanted("two-bone") {
        two_bone::race_glam();
    }
    if wanted("dls") {
        dls::race_k();
    }
}
