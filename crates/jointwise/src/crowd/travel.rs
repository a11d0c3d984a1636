//! One character's root motion over a step, blended as its pose is.

use super::character::Parts;
use super::state::LayerState;
use crate::clip::{RigidMotion, RootMotionSet};

/// The travel in the next `seconds`. The step is cut wherever a fade changes its pace, and each piece
/// takes the shares of its middle, so that the distance does not depend on the frame rate.
pub(super) fn step_of(
    parts: &Parts,
    motions: &RootMotionSet,
    states: &[LayerState],
    seconds: f32,
) -> RigidMotion {
    let driving =
        || parts.layers.iter().zip(states).filter(|(layer, _)| layer.mixer.reference().is_none());
    let piece = |from: f32, to: f32| {
        motions.delta(driving().flat_map(|(layer, &LayerState { mut playback, speed, weight })| {
            playback.advance_apart(&parts.clips, from * speed, from.midpoint(to));
            let masked = layer.mixer.mask.as_ref().map_or(1.0, |mask| mask.weight(motions.node()));
            playback.blended(weight * masked).map(|clip| (clip, f64::from((to - from) * speed)))
        }))
    };
    let end_of_piece = |from: f32| {
        let breaks = driving().flat_map(|(_, state)| state.playback.fade_breaks());
        breaks.filter(|&at| at > from).fold(seconds, f32::min)
    };
    let mut reached = end_of_piece(0.0);
    let mut travel = piece(0.0, reached);
    while reached < seconds {
        let end = end_of_piece(reached);
        travel = travel.then(piece(reached, end));
        reached = end;
    }
    travel
}
