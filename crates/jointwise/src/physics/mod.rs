//! Rigid bodies: shapes, mass properties, and the world that moves them.
//!
//! ```
//! use jointwise::glam::Vec3;
//! use jointwise::physics::{MassProperties, Shape};
//!
//! let plank = Shape::cuboid(Vec3::new(2.0, 0.05, 0.2))?;
//! let oak = MassProperties::from_shape(&plank, 750.0)?;
//! assert!((oak.mass() - 15.0).abs() < 1e-5);
//! # Ok::<(), jointwise::Error>(())
//! ```

mod body;
mod checks;
#[cfg(feature = "contacts")]
mod collision;
mod flight;
mod joint;
mod joint_record;
mod mass;
mod motor;
mod nodes;
mod pose;
pub mod ragdoll;
mod shape;
mod slots;
mod solver;
mod state;
mod threads;
mod tumble;
mod world;

pub use body::{Body, BodyId, BodyKind, BodyState};
#[cfg(feature = "contacts")]
pub use collision::ShapeHit;
pub use joint::{Joint, JointId, JointState};
pub use mass::MassProperties;
pub use motor::Motor;
pub use nodes::trail::Trail;
pub use nodes::{MatrixBody, NodeBody};
pub use pose::Pose;
pub use ragdoll::Ragdoll;
pub use shape::{Geometry, Shape};
#[cfg(feature = "contacts")]
pub use state::{ContactEvent, SensorEvent};
#[cfg(feature = "contacts")]
pub use world::{Contact, Filter, RayHit};
pub use world::{Snapshot, World};
