//! Clips: exact curves, and playing them on a crowd in which each character has its own clip and
//! time.
//!
//! A [`Clip`] is a set of [`Track`]s, interpolated as glTF defines. A [`ClipSet`] packs clips for
//! one rig, and makes the stages that play them; a [`Layer`] says what one character plays.
//!
//! ```
//! use jointwise::clip::Interpolation;
//! use jointwise::glam::Vec3;
//! use jointwise::{Clip, ClipSet, Layer, Poses, Rig, Track, Transform};
//!
//! let mut rig = Rig::new();
//! let lift = rig.add("lift", None, Transform::IDENTITY)?;
//! let rise = Track::location(lift, Interpolation::Linear, &[0.0, 2.0], &[Vec3::ZERO, Vec3::Y])?;
//! let clips = ClipSet::new(&rig, &[Clip::new("Rise", vec![rise])?])?;
//!
//! let mut crowd = Poses::new(&rig, 2);
//! crowd.run(clips.play(&[Layer::new(0, 1.0), Layer::new(0, 2.5).looping()]))?;
//! assert_eq!(crowd.world(0, lift)?.translation.y, 0.5);
//! assert_eq!(crowd.world(1, lift)?.translation.y, 0.25);
//! # Ok::<(), jointwise::Error>(())
//! ```

mod blend_space;
mod blending;
mod columns;
pub(crate) mod compress;
mod curves;
mod delaunay;
mod dense;
mod deposit;
pub mod edit;
mod fader;
mod general_mean;
mod job;
mod keys;
mod layer;
mod leverage;
mod mask;
mod mean;
mod mixer;
mod model_space;
mod morphs;
mod overlay;
mod playback;
mod row_times;
mod sample;
mod scalar_curve;
mod set;
#[cfg(feature = "serde")]
mod stored;
mod strip;
mod table;
mod track;
mod travel;

pub(crate) use blend_space::{BlendSpace, MOST_POINTS};
pub(crate) use blending::Mix;
pub(crate) use columns::Subset;
pub use curves::{Clip, MorphTrack};
pub(crate) use fader::{Easing, Fade, Fader};
pub use keys::KeySpan;
pub(crate) use layer::checked_weight;
pub use layer::{Layer, Reference};
pub use mask::Mask;
pub(crate) use mixer::{MOST_SHARES, Mixer, Share, Shares};
pub(crate) use model_space::ModelSpace;
pub use morphs::MorphSet;
pub use overlay::Overlay;
pub use playback::Playback;
pub use scalar_curve::Curve;
pub use set::ClipSet;
pub use strip::Strip;
pub use track::{Channel, Interpolation, Track};
pub(crate) use travel::{Extraction, Progress, Stride, Trajectory, gait};
pub use travel::{RigidMotion, RootMotion, RootMotionSet};
