//! Runs the Rust code in the manual as doctests.

#[doc = include_str!("../../../docs/conventions.md")]
struct Conventions;

#[doc = include_str!("../../../docs/inverses.md")]
struct Inverses;

#[doc = include_str!("../../../docs/formats.md")]
struct Formats;
