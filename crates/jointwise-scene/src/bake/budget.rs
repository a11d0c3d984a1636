//! Holding a bake to the limit of a file, and to the memory that there is.

use jointwise_assets::plumbing::check_room;

use crate::limits;
use crate::problem::Result;

/// The system is asked for this much more than is wanted, and again when that is used up.
const AHEAD: u64 = 64 << 20;

#[derive(Default)]
pub struct Budget {
    bytes: u64,
    /// How far the system has been asked.
    assured: u64,
}

impl Budget {
    /// To be called before `bytes` of keys are set aside.
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes as u64);
        limits::check_baked_bytes(self.bytes)?;
        if self.bytes > self.assured.max(AHEAD) {
            check_room("the bake", bytes as u64 + 2 * AHEAD)?;
            self.assured = self.bytes + AHEAD;
        }
        Ok(())
    }
}
