//! The sizes beyond which input is refused, before memory is set aside for it.
//!
//! ```
//! assert_eq!(jointwise_assets::limits::FILE_BYTES, 2 << 30);
//! ```

use crate::{Error, ErrorKind, Result};

/// The most nodes in a model or in a written file, at any depth.
pub const NODES: usize = 1_000_000;

/// The most bytes in a file that is read or written, and in what a model's data unpacks to.
pub const FILE_BYTES: u64 = 2 << 30;

/// The most nodes times frames in a bake, a BVH file or the takes of an FBX file.
pub const NODE_FRAMES: u64 = 100_000_000;

pub(crate) fn check_nodes(count: usize) -> Result<()> {
    check(count as u64, NODES as u64, || {
        format!("there are at least {count} nodes, more than the limit of {NODES}")
    })
}

pub(crate) fn check_node_frames(nodes: usize, frames: u64) -> Result<()> {
    let product = frames.saturating_mul(nodes as u64);
    check(product, NODE_FRAMES, || {
        format!("{product} node-frames are more than the limit of {NODE_FRAMES}")
    })
}

/// `what` reads on into the size: `the file holds`.
pub(crate) fn check_bytes(what: &str, bytes: u64) -> Result<()> {
    check(bytes, FILE_BYTES, || format!("{what} {bytes} bytes, more than the limit of 2 GiB"))
}

fn check(value: u64, limit: u64, message: impl FnOnce() -> String) -> Result<()> {
    if value <= limit { Ok(()) } else { Err(Error::new(ErrorKind::Limit, message())) }
}
