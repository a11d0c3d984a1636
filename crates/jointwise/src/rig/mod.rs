//! The transform hierarchy: a [`Rig`] is the tree, and [`Poses`] holds any number of instances.
//!
//! ```text
//! basis = T(location) R(rotation) S(scale)
//! local = parent_inverse · basis
//! world = parent's world · local        (for a root node: the instance's root matrix · local)
//! ```
//!
//! ```
//! use jointwise::glam::Vec3;
//! use jointwise::{Parenting, Poses, Rig, Transform};
//!
//! let mut rig = Rig::new();
//! let table = rig.add("table", None, Transform::from_location(Vec3::new(5.0, 0.0, 0.0)))?;
//! let cup = rig.add("cup", None, Transform::from_location(Vec3::Y))?;
//!
//! let mut scene = Poses::new(&rig, 1);
//! scene.set_parent(cup, table, Parenting::KeepWorld)?;
//! scene.set_basis(0, table, Transform::from_location(Vec3::new(7.0, 0.0, 0.0)))?;
//! assert_eq!(Vec3::from(scene.world(0, cup)?.translation), Vec3::new(2.0, 1.0, 0.0));
//! # Ok::<(), jointwise::Error>(())
//! ```

mod access;
mod attachment;
mod batch;
mod blender;
mod block;
mod instance;
mod lone;
mod nodes;
mod overrides;
mod parenting;
mod place;
mod placement;
mod poses;
mod propagate;
mod reparent;
mod rest;
mod schedule;
mod skin;
mod stage;
mod staleness;
mod stamp;
mod stored;
mod threads;
mod tree;

pub use attachment::Attachment;
pub(crate) use batch::Batch;
pub(crate) use block::{BASIS, LOCATION, ROTATION, SCALE, from_rows, to_rows};
pub(crate) use instance::InstanceRef;
pub use nodes::Rig;
pub use overrides::Override;
pub use place::place;
pub use placement::Placement;
pub use poses::Poses;
pub use reparent::{Child, Parent, Parenting, Reparenting, Unparenting, reparent};
pub use rest::{rest, rest_of};
pub use skin::Skin;
pub(crate) use stage::{Run, Scratch, take, take_mut};
pub use stage::{Stage, StageList};
pub(crate) use stamp::Stamp;
pub(crate) use stored::{StoredNode, StoredRig};
pub use threads::Threads;
pub use tree::NodeId;
