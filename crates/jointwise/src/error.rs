//! The error that the core's fallible calls return.

use std::fmt;

/// Why a call was refused. A refused call changes nothing.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The node would become its own ancestor.
    #[non_exhaustive]
    Cycle {
        /// The node that was to get a parent.
        child: String,
        /// That parent, which is `child` or lies under it.
        parent: String,
    },
    /// The call has to undo a matrix that flattens space, as a scale of zero does.
    #[non_exhaustive]
    SingularParent {
        /// The node that was to be placed.
        child: String,
        /// The node whose world matrix has no inverse, or `None` for the instance's root matrix.
        parent: Option<String>,
    },
    /// An id names something that was removed, or that never was here.
    #[non_exhaustive]
    StaleId {
        /// What kind of thing it names, such as `node`.
        kind: &'static str,
    },
    /// An instance index is past the end of the crowd.
    #[non_exhaustive]
    NoSuchInstance {
        /// The index that was given.
        index: usize,
        /// How many instances there are.
        count: usize,
    },
    /// The instance that something was tied to has been removed, or moved to another index.
    #[non_exhaustive]
    InstanceLeft {
        /// The index that it had, and that another instance has now.
        index: usize,
    },
    /// A value is NaN or infinite, or a result would be.
    #[non_exhaustive]
    NotFinite {
        /// The value, with the node that it belongs to.
        what: String,
    },
    /// A slice has the wrong length.
    #[non_exhaustive]
    Length {
        /// What the slice holds.
        what: &'static str,
        /// The length that the call needs.
        expected: usize,
        /// The length that it has.
        found: usize,
    },
    /// A key's time is not later than the one before it.
    #[non_exhaustive]
    KeyOrder {
        /// The key's place in its track, from 0.
        index: usize,
        /// Its time, in seconds.
        time: f32,
    },
    /// A stated limit would be passed.
    #[non_exhaustive]
    TooMany {
        /// What is counted.
        what: &'static str,
        /// The most that there may be.
        limit: usize,
    },
    /// A step would pass the limit on contacts, and was not taken.
    #[non_exhaustive]
    TooManyContacts {
        /// What is counted.
        what: &'static str,
        /// The most that there may be in this world.
        limit: usize,
        /// Two bodies where the crowding is.
        bodies: [crate::physics::BodyId; 2],
        /// Whether those two start the step inside each other.
        inside: bool,
    },
    /// A mesh's holes leave its volume in doubt, so it has no mass. Its convex hull has one.
    #[non_exhaustive]
    OpenMesh {
        /// How many edges lack a matching neighbour.
        edges: usize,
        /// One end of such an edge.
        from: glam::Vec3,
        /// Its other end.
        to: glam::Vec3,
        /// Whether a triangle there is wound against its neighbour, rather than missing.
        flipped: bool,
    },
    /// A value is outside what the call accepts.
    #[non_exhaustive]
    Invalid {
        /// The value, with the node that it belongs to.
        what: String,
        /// What is wrong with it, as the rest of a sentence: `must be above 0`.
        why: String,
    },
    /// Retargeting finds no partners for some joints. A map can give them.
    #[non_exhaustive]
    Unmapped {
        /// Which joints, and why.
        why: String,
    },
    /// A part of a description cannot be built.
    #[non_exhaustive]
    InPart {
        /// The part, with its name.
        part: String,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// Bytes are not a packed character that this version can load.
    #[non_exhaustive]
    BadFile {
        /// What kind of trouble it is.
        fault: FileFault,
        /// The evidence.
        why: String,
    },
    /// Some entries of a bulk call were refused, and changed nothing. The others were carried out.
    #[non_exhaustive]
    Entries {
        /// Their indices in the call's slices, in order.
        refused: Vec<usize>,
        /// Why the first of them was.
        first: Box<Error>,
    },
}

/// What is wrong with a `.jwc` file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileFault {
    /// It is some other kind of file.
    Foreign,
    /// It ends before it should.
    Cut,
    /// It is not as it was written.
    Damaged,
    /// A later version of Jointwise wrote it.
    Newer,
}

impl Error {
    pub(crate) fn bad_file(fault: FileFault, why: impl fmt::Display) -> Self {
        Self::BadFile { fault, why: why.to_string() }
    }

    pub(crate) fn not_finite(what: impl Into<String>) -> Self {
        Self::NotFinite { what: what.into() }
    }

    pub(crate) fn invalid(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self::Invalid { what: what.into(), why: why.into() }
    }

    pub(crate) fn within(self, part: impl Into<String>) -> Self {
        Self::InPart { part: part.into(), cause: Box::new(self) }
    }

    pub(crate) fn check_length(
        what: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Length { what, expected, found }) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cycle { child, parent } if child == parent => {
                write!(out, "`{child}` cannot be its own parent")
            }
            Self::Cycle { child, parent } => {
                write!(out, "`{parent}` is a descendant of `{child}`, so it cannot be its parent")
            }
            Self::SingularParent { child, parent: Some(parent) } => write!(
                out,
                "`{child}` cannot be placed under `{parent}`, whose matrix is singular: \
                 it or an ancestor is scaled to zero"
            ),
            Self::SingularParent { child, parent: None } => {
                write!(out, "`{child}` cannot be placed: the matrix above it is singular")
            }
            Self::StaleId { kind } => {
                write!(out, "the {kind} id is stale: its {kind} was removed, or belongs elsewhere")
            }
            Self::NoSuchInstance { index, count } => {
                write!(out, "there is no instance {index} in a crowd of {count}")
            }
            Self::InstanceLeft { index } => {
                write!(out, "instance {index} was removed or moved, and another has its index now")
            }
            Self::NotFinite { what } => write!(out, "{what} is not finite"),
            Self::Length { what, expected, found } => {
                write!(out, "expected {expected} {what}, but found {found}")
            }
            Self::KeyOrder { index, time } => {
                write!(out, "key {index} at {time} s is not later than the key before it")
            }
            Self::TooMany { what, limit } => write!(out, "more than the limit of {limit} {what}"),
            Self::TooManyContacts { what, limit, inside: true, .. } => write!(
                out,
                "more than the limit of {limit} {what}, because bodies start inside each other; \
                 move them apart"
            ),
            Self::TooManyContacts { what, limit, .. } => write!(
                out,
                "more than the limit of {limit} {what}, because too much lies within a step's \
                 reach of one body; use simpler shapes, lower speeds or a shorter step"
            ),
            Self::OpenMesh { edges, from, to, flipped } => write!(
                out,
                "the mesh is open, which leaves its volume in doubt: it has a {} at the edge from \
                 {from} to {to} ({edges} unmatched edges in all); close it, or use its convex hull",
                if *flipped { "flipped triangle" } else { "hole" }
            ),
            Self::Invalid { what, why } => write!(out, "{what} {why}"),
            Self::Unmapped { why } => out.write_str(why),
            Self::InPart { part, cause } => write!(out, "in {part}: {cause}"),
            Self::BadFile { fault, why } => match fault {
                FileFault::Foreign => write!(out, "this is not a packed character (.jwc): {why}"),
                FileFault::Cut => write!(out, "the file is cut short: {why}"),
                FileFault::Damaged => write!(out, "the file is damaged: {why}"),
                FileFault::Newer => write!(out, "the file needs a newer Jointwise: {why}"),
            },
            Self::Entries { refused, first } => match refused[..] {
                [only] => write!(out, "entry {only} was refused: {first}"),
                [index, ..] => {
                    write!(
                        out,
                        "{} entries were refused, first entry {index}: {first}",
                        refused.len()
                    )
                }
                [] => write!(out, "{first}"),
            },
        }
    }
}

impl std::error::Error for Error {}
