//! The stated limits. Input beyond one is refused before any work is done on it.

use jointwise_assets::limits::{FILE_BYTES, NODE_FRAMES, NODES};

use crate::problem::{Problem, Result};

/// Beyond this, glTF's 32-bit times cannot tell one frame from the next.
const FRAMES: u64 = 1 << 23;

const SHRINK: &str = "shorten the time, or lower `fps` or `count`";

pub fn check_nodes(nodes: usize) -> Result<()> {
    if nodes > NODES {
        return Err(Problem::new("the scene passes the limit of 1,000,000 nodes")
            .help("every copy in a crowd counts, with all its nodes"));
    }
    Ok(())
}

/// For a bake, and for any other run that has to step through its frames.
pub fn check_frames(frames: f64, nodes: usize) -> Result<()> {
    let count = if frames < 1e15 { format!("{frames}") } else { format!("{frames:.1e}") };
    let problem = if frames * nodes.max(1) as f64 > NODE_FRAMES as f64 {
        format!("{nodes} nodes for {count} frames pass the limit of 100,000,000 node-frames")
    } else if frames > FRAMES as f64 {
        format!("{count} frames pass the limit of 8,388,608, which 32-bit times can tell apart")
    } else {
        return Ok(());
    };
    Err(Problem::new(problem).help(SHRINK))
}

pub fn check_baked_bytes(bytes: u64) -> Result<()> {
    if bytes > FILE_BYTES {
        return Err(Problem::new("the baked file would pass the limit of 2 GiB").help(SHRINK));
    }
    Ok(())
}
