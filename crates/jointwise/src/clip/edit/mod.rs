//! Edits of a clip, each of which gives a new one: what `jointwise clip` does, without files.
//!
//! ```
//! use jointwise::clip::{Interpolation, edit};
//! use jointwise::glam::Vec3;
//! use jointwise::{Clip, Rig, Track, Transform};
//!
//! let mut rig = Rig::new();
//! let lift = rig.add("lift", None, Transform::IDENTITY)?;
//! let rise = Track::location(lift, Interpolation::Linear, &[0.0, 4.0], &[Vec3::ZERO, Vec3::Y])?;
//! let middle = edit::cut(&Clip::new("Rise", vec![rise])?, 1.0..3.0)?;
//!
//! let dense = edit::resample(&middle, 30.0)?;
//! assert_eq!(dense.tracks()[0].times().len(), 61);
//! assert_eq!(edit::reduce(&rig, &dense, 0.001)?.tracks()[0].times(), [0.0, 2.0]);
//! # Ok::<(), jointwise::Error>(())
//! ```

mod cut;
mod cycle;
mod frames;
mod mirror;
mod mirror_axes;
mod reduce;
mod root;
mod seam;

pub use cut::{cut, cut_curve};
pub use cycle::{Cycle, find_cycle};
pub use frames::{frame_rate, resample};
pub use mirror::mirror;
pub use reduce::reduce;
pub use root::{in_place, move_travel};
pub use seam::close_loop;

use super::{Clip, Curve, Track};
use crate::Error;

/// A clip of `duration` with `tracks`, and with what `edit` makes of the morph weights and the
/// curves of `clip`. The events of `clip` come `earlier` seconds sooner, if they are still within it.
fn rebuilt(
    clip: &Clip,
    tracks: Vec<Track>,
    (earlier, duration): (f32, f32),
    edit: impl Fn(&Curve) -> Result<Curve, Error>,
) -> Result<Clip, Error> {
    let mut new = Clip::new(clip.name(), tracks)?;
    for morph in clip.morphs() {
        new = new.with_morphs(morph.node, morph.first_target, edit(&morph.curve)?)?;
    }
    new = new.with_duration(duration)?;
    for (name, curve) in clip.curves() {
        new = new.with_curve(name, edit(curve)?)?;
    }
    for (name, time) in clip.events() {
        if (0.0..=duration).contains(&(time - earlier)) {
            new = new.with_event(name, time - earlier)?;
        }
    }
    Ok(new)
}
