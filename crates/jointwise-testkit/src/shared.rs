//! Reference data that lies beside the checkout, in `../shared`.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The path of `relative` in the reference data, or `None`, with a printed reason, if it is absent.
pub fn shared(relative: &str) -> Option<PathBuf> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2)?;
    let path = checkout.join("../shared").join(relative);
    if path.exists() {
        return Some(path);
    }
    // Written past the test runner's capture, which would hide the reason for a passing test.
    let _ = writeln!(std::io::stderr(), "skipped: ../shared/{relative} is absent");
    None
}

/// The conformance set `name`, such as `"inverses"`, or `None` if it is absent.
pub fn conformance(name: &str) -> Option<serde_json::Value> {
    let bytes = std::fs::read(shared(&format!("conformance/{name}.json"))?).expect("readable");
    Some(serde_json::from_slice(&bytes).expect("JSON"))
}
