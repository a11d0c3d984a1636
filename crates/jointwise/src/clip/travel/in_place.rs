//! Root motion extraction, second half: a clip with its travel taken out of the nodes that had it.

use glam::{Quat, Vec3};

use super::figure::{Figure, position};
use super::lineage::Lineage;
use super::rigid_motion::RigidMotion;
use super::trajectory::Trajectory;
use crate::clip::curves::Clip;
use crate::clip::track::{Channel, Interpolation, Track};
use crate::rig::{NodeId, Rig};
use crate::{Error, math};

/// Keys that differ by less than this share of their size differ by rounding.
const ROUNDING: f32 = 1e-6;

/// `clip`, in which each of `joints` moves as before once it is put at `origin` and carried along
/// `trajectory`.
pub(super) fn in_place(
    figure: &Figure<'_>,
    clip: &Clip,
    joints: &[usize],
    origin: RigidMotion,
    trajectory: &Trajectory,
    times: &[f32],
) -> Result<Clip, Error> {
    let nodes = Vec::from_iter(joints.iter().map(|&joint| figure.joints[joint].node));
    carried(figure.rig, clip, &nodes, origin, trajectory, times, RigidMotion::inverse)
}

/// Undoes [`in_place`]: `clip`, in which `nodes` start at `origin` and go along `trajectory`.
pub(super) fn travelling(
    rig: &Rig,
    clip: &Clip,
    nodes: &[NodeId],
    origin: RigidMotion,
    trajectory: &Trajectory,
) -> Result<Clip, Error> {
    carried(rig, clip, nodes, origin, trajectory, &trajectory.samples().1, |travel| travel)
}

/// `clip`, with `nodes` moved in the rig's space by what `motion` makes of the travel so far.
pub(super) fn carried(
    rig: &Rig,
    clip: &Clip,
    nodes: &[NodeId],
    origin: RigidMotion,
    trajectory: &Trajectory,
    times: &[f32],
    motion: fn(RigidMotion) -> RigidMotion,
) -> Result<Clip, Error> {
    let mut tracks = Vec::new();
    for &node in nodes {
        let lineage = Lineage::new(rig, clip, node)?;
        let mut keys = lineage.sample_times(trajectory.turns());
        if !trajectory.is_steady() {
            keys.extend(times);
            keys.sort_by(f32::total_cmp);
            keys.dedup();
        }
        let turns = trajectory.turns() || origin.rotation != RigidMotion::IDENTITY.rotation;
        let motion = |time: f32| motion(origin.then(trajectory.at(time.into())));
        tracks.extend(moved_tracks(&lineage, &keys, motion, turns)?);
    }
    let mut replaced: Vec<_> = tracks.iter().map(|new| (new.node(), new.channel())).collect();
    replaced.sort_unstable();
    let is_kept = |old: &&Track| replaced.binary_search(&(old.node(), old.channel())).is_err();
    tracks.extend(clip.tracks().iter().filter(is_kept).cloned());
    clip.clone().with_tracks(tracks)
}

fn moved_tracks(
    lineage: &Lineage<'_>,
    times: &[f32],
    motion: impl Fn(f32) -> RigidMotion,
    turns: bool,
) -> Result<Vec<Track>, Error> {
    let (mut locations, mut rotations) = (Vec::<Vec3>::new(), Vec::<Quat>::new());
    let mut reach = 0.0_f32;
    for &time in times {
        let (frame, basis) = (lineage.frame(time), lineage.basis(time));
        let undo_frame = math::invert_affine(frame).map_err(|_| {
            let what = format!("the root motion of `{}`", lineage.clip.name());
            Error::invalid(what, "has a singular parent")
        })?;
        let motion = motion(time);
        let world = frame.as_daffine3().transform_point3(basis.location.as_dvec3());
        let place = motion.rotation * world + motion.translation;
        locations.push(undo_frame.as_daffine3().transform_point3(place).as_vec3());
        let turn = math::decompose(undo_frame * motion.to_affine() * frame).transform.rotation;
        rotations.push(turn * basis.rotation);
        reach = reach.max(basis.location.length());
    }
    // What no longer moves needs one key, and so no rows in a clip set.
    let keys = |is_constant| if is_constant { 1 } else { times.len() };
    let (node, how) = (lineage.node(), Interpolation::Linear);
    let count = keys(locations.iter().all(|at| at.distance(locations[0]) <= ROUNDING * reach));
    let mut tracks = vec![Track::location(node, how, &times[..count], &locations[..count])?];
    if turns {
        let is_first =
            |it: &Quat| [*it, -*it].iter().any(|it| it.abs_diff_eq(rotations[0], ROUNDING));
        let count = keys(rotations.iter().all(is_first));
        tracks.push(Track::rotation(node, how, &times[..count], &rotations[..count])?);
    }
    Ok(tracks)
}

/// `carrier`, and the joints beside it that `clip` takes along by `travel`, such as IK targets.
pub(super) fn fellow_travellers(
    figure: &Figure<'_>,
    clip: &Clip,
    carrier: usize,
    travel: RigidMotion,
) -> Vec<usize> {
    let end = figure.pose(clip, clip.duration());
    let goes_along = |joint: usize| {
        let (home, reached) = (figure.joints[joint].home, position(end[joint]));
        let carried = travel.rotation * home + travel.translation;
        clip.track(figure.joints[joint].node, Channel::Location).is_some()
            && !figure.subtree(joint).contains(&carrier)
            && 2.0 * reached.distance(carried) < reached.distance(home)
    };
    let mut joints = Vec::new();
    let mut open = figure.subtree(figure.ancestry(carrier).last().unwrap_or(carrier));
    while let Some(joint) = open.next() {
        if joint == carrier || goes_along(joint) {
            joints.push(joint);
            open.start = figure.subtree(joint).end;
        }
    }
    joints
}
