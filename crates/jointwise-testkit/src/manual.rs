//! Runs the Rust code in the manual as doctests.

#[doc = include_str!("../../../docs/conventions.md")]
struct Conventions;

#[doc = include_str!("../../../docs/inverses.md")]
struct Inverses;

#[doc = include_str!("../../../docs/formats.md")]
struct Formats;

#[doc = include_str!("../../../docs/mass.md")]
struct Mass;

#[doc = include_str!("../../../docs/ragdolls.md")]
struct Ragdolls;
