//! A model's size: the longest side of the box round its largest moving part, at rest.
//!
//! A part is an animated node with all that is under it. So neither scenery nor the distance between
//! two figures loosens the default tolerance.

use glam::{DAffine3, DVec3};

use super::skeleton::{Basis, Skeleton, stretch};
use super::tolerance::HIDDEN;
use crate::clip::{Channel, Clip, Track};

/// A track whose values differ by less than this share of their length stands still.
const TREMBLE: f64 = 1e-4;
/// A model that is one bare point counts as this share of its travel, and at most 1.
const TRAVEL_SHARE: f64 = 1.0 / 16.0;

/// The least and the greatest corner.
type Corners = [DVec3; 2];

const EMPTY: Corners = [DVec3::INFINITY, DVec3::NEG_INFINITY];

/// Above 0. `shown` is the rest pose with nothing hidden, and `boxes` go by joint.
pub(super) fn model_size(
    skeleton: &Skeleton,
    shown: &[Basis],
    clips: &[Clip],
    boxes: &[(usize, Corners)],
) -> f64 {
    let (mut at_rest, mut when_shown) = (Vec::new(), Vec::new());
    skeleton.place(&skeleton.rest_pose(), &mut at_rest);
    skeleton.place(shown, &mut when_shown);
    let tracks = || clips.iter().flat_map(Clip::tracks);
    // Exporters also key what stands still. That counts only if nothing with a size moves.
    for counts in [moves, |_: &Track| true] {
        let mut is_part = vec![false; skeleton.joints.len()];
        for track in tracks().filter(|track| counts(track)) {
            is_part[skeleton.joint_of(track)] = true;
        }
        for (index, joint) in skeleton.joints.iter().enumerate() {
            is_part[index] |= joint.parent.is_some_and(|parent| is_part[parent]);
        }
        // A part that one clip blows up does not make the model larger, unless it dwarfs the rest.
        let largest = |worlds| largest_part(skeleton, &is_part, worlds, boxes);
        let size = largest(&at_rest).max(largest(&when_shown) / HIDDEN);
        if size > 0.0 && size.is_finite() {
            return size;
        }
    }
    let mut travel = 0.0;
    for track in tracks().filter(|track| track.channel() == Channel::Location) {
        let parent = skeleton.joints[skeleton.joint_of(track)].parent;
        let scale = parent.map_or(1.0, |parent| stretch(&when_shown[parent].matrix3));
        let start = track.value_at(0.0);
        travel = track.control_points().map(|it| scale * it.distance(start)).fold(travel, f64::max);
    }
    if travel > 0.0 { (travel * TRAVEL_SHARE).min(1.0) } else { 1.0 }
}

/// The longest side of the box round the origins of `worlds`.
pub(super) fn spread<'a>(worlds: impl Iterator<Item = &'a DAffine3>) -> f64 {
    longest_side(worlds.map(|world| [world.translation; 2]).fold(EMPTY, joined))
}

fn moves(track: &Track) -> bool {
    let mut points = track.control_points();
    points
        .next()
        .is_some_and(|first| points.any(|it| it.distance(first) > TREMBLE * first.length()))
}

fn largest_part(
    skeleton: &Skeleton,
    is_part: &[bool],
    worlds: &[DAffine3],
    boxes: &[(usize, Corners)],
) -> f64 {
    let mut bounds: Vec<_> = worlds.iter().map(|world| [world.translation; 2]).collect();
    for &(joint, [low, high]) in boxes {
        let middle = worlds[joint].transform_point3((low + high) / 2.0);
        let half = worlds[joint].matrix3.abs() * ((high - low) / 2.0);
        bounds[joint] = joined(bounds[joint], [middle - half, middle + half]);
    }
    let mut largest = 0.0;
    for (index, joint) in skeleton.joints.iter().enumerate().rev().filter(|it| is_part[it.0]) {
        largest = longest_side(bounds[index]).max(largest);
        if let Some(parent) = joint.parent {
            bounds[parent] = joined(bounds[parent], bounds[index]);
        }
    }
    // Parts that are bare points, as markers are, count together.
    let parts = worlds.iter().zip(is_part).filter_map(|(world, is_part)| is_part.then_some(world));
    if largest > 0.0 { largest } else { spread(parts) }
}

fn joined(a: Corners, b: Corners) -> Corners {
    [a[0].min(b[0]), a[1].max(b[1])]
}

fn longest_side([low, high]: Corners) -> f64 {
    (high - low).max_element().max(0.0)
}
