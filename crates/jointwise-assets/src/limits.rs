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

pub(crate) mod room {
    use crate::{Error, ErrorKind, Result};

    /// Less than this is not worth asking about.
    const SMALL: u64 = 32 << 20;

    /// Refuses work for which the system would not give `bytes` more of memory, as under
    /// `ulimit -v`. Without this the process would abort. `what` reads on: `the bake`.
    ///
    /// # Errors
    /// If the memory is not to be had.
    pub fn check_room(what: &str, bytes: u64) -> Result<()> {
        // The pages are never touched, so asking costs no more than a system call.
        let mut probe = Vec::<u8>::new();
        let wanted = usize::try_from(bytes).unwrap_or(usize::MAX);
        if bytes < SMALL || std::hint::black_box(&mut probe).try_reserve_exact(wanted).is_ok() {
            return Ok(());
        }
        let gigabytes = bytes as f64 / f64::from(1 << 30);
        let message =
            format!("{what} needs about {gigabytes:.2} GiB of memory, past this process's limit");
        Err(Error::new(ErrorKind::Limit, message))
    }
}

pub(crate) use room::check_room;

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

/// As [`check_bytes`], for data of which the work will hold so many `copies` at once.
pub(crate) fn check_held(what: &str, bytes: u64, copies: u64) -> Result<()> {
    check_bytes(what, bytes)?;
    check_room(&format!("{what} {bytes} bytes, so the work"), bytes.saturating_mul(copies))
}

/// `what` reads on into the size: `the file holds`.
pub(crate) fn check_bytes(what: &str, bytes: u64) -> Result<()> {
    check(bytes, FILE_BYTES, || format!("{what} {bytes} bytes, more than the limit of 2 GiB"))
}

fn check(value: u64, limit: u64, message: impl FnOnce() -> String) -> Result<()> {
    if value <= limit { Ok(()) } else { Err(Error::new(ErrorKind::Limit, message())) }
}
