//! Runs the Rust code in the manual as doctests.
