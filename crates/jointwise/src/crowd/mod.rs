//! The runtime: a [`Character`] is what a kind of character shares, and a [`Crowd`] owns all that
//! changes about any number of them. One update takes them through states, clips, layers, root motion,
//! IK and springs to skinning matrices, on SIMD lanes and all threads.
//!
//! ```
//! use jointwise::clip::Interpolation;
//! use jointwise::crowd::{Character, CharacterDescription, Crowd, LayerId};
//! use jointwise::glam::{Affine3A, Vec3};
//! use jointwise::{Clip, Layer, Rig, Track, Transform};
//!
//! let mut rig = Rig::new();
//! let lift = rig.add("lift", None, Transform::IDENTITY)?;
//! let rise = Track::location(lift, Interpolation::Linear, &[0.0, 2.0], &[Vec3::ZERO, Vec3::Y])?;
//! let clips = vec![Clip::new("Rise", vec![rise])?];
//! let character = Character::new(CharacterDescription::new(rig, clips))?;
//!
//! let mut crowd = Crowd::new(&character);
//! let hero = crowd.spawn(Affine3A::from_translation(Vec3::X))?;
//! crowd.play(hero, LayerId::BASE, Layer::new(0, 0.0))?;
//! crowd.update(0.5)?;
//! assert_eq!(Vec3::from(crowd.world(hero, lift)?.translation), Vec3::new(1.0, 0.25, 0.0));
//! # Ok::<(), jointwise::Error>(())
//! ```

mod analysis;
mod bounds;
mod build;
mod build_ik;
mod bulk;
mod character;
mod column;
mod description;
mod detail;
mod effectors;
mod events;
mod frame;
mod ground;
mod group;
mod height_field;
mod ids;
mod inspection;
mod layers;
mod levels;
mod limits;
mod machine;
mod members;
mod morph_weights;
mod nodes;
mod output;
mod packed;
mod posing;
mod previous;
mod ragdoll;
mod roster;
mod solving;
mod springs;
mod state;
mod states;
mod swap;
mod thaw;
mod travel;

pub use character::{Character, EffectorId};
pub use description::{
    Amount, CharacterDescription, Exposed, IkDescription, LayerDescription, LodDescription,
    ReferencePose, RootMotionMode, SocketDescription, SpringDescription,
};
pub use events::{Event, EventKind};
pub use ground::{GroundPlane, Terrain};
pub use height_field::HeightField;
pub use ids::{CurveId, EventId, LayerId, ParameterId, StateId, TriggerId};
pub use inspection::{LastTransition, Playing};
pub use machine::{Comparison, Condition, StateDescription, TransitionDescription};
pub use members::Crowd;
pub use packed::{Packed, PackedClip};
pub use ragdoll::{RagdollControl, RagdollDriver};
pub use roster::CharacterId;
