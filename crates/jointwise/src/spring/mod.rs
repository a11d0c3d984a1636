//! Spring bones: hair, tails and strips of cloth that swing behind the animation.
//!
//! Each bone is a spherical pendulum that hangs from the bone above it, with a damped spring toward
//! the direction that the animation gives it. [`Springs`] is what all characters of a kind share,
//! and a [`SpringState`] has what each remembers. Only rotations change.
//!
//! ```
//! use jointwise::glam::{Affine3A, Vec3};
//! use jointwise::spring::{Spring, SpringState, Springs};
//! use jointwise::{Poses, Rig, Transform, rig};
//!
//! let mut rig = Rig::new();
//! let braid = rig.add("braid", None, Transform::IDENTITY)?;
//! let tip = rig.add("tip", Some(braid), Transform::from_location(Vec3::NEG_Y * 0.3))?;
//! let springs = Springs::new(&rig, &[Spring::new(braid)], &[])?;
//!
//! let mut poses = Poses::new(&rig, 1);
//! let mut state = SpringState::new(&springs, &poses);
//! for frame in 0..6 {
//!     poses.set_root(0, Affine3A::from_translation(Vec3::X * 0.02 * frame as f32))?;
//!     poses.run((rig::rest_of(springs.joints()), springs.swing(&mut state, 1.0 / 60.0)))?;
//! }
//! // The tip trails behind.
//! assert!(poses.world(0, tip)?.translation.x < 0.07);
//! # Ok::<(), jointwise::Error>(())
//! ```

mod anchor;
mod build;
mod collide;
mod description;
mod integrate;
mod kernel;
mod layout;
mod measure;
mod pendulums;
mod prepare;
mod stage;
mod state;

pub(crate) use description::check_gravity;
pub use description::{Collider, Spring};
pub(crate) use kernel::Step;
pub use layout::Springs;
pub use stage::Swing;
pub use state::SpringState;

/// What springs fall by unless they are told otherwise, in m/s².
pub const GRAVITY: glam::Vec3 = glam::Vec3::new(0.0, -9.81, 0.0);
