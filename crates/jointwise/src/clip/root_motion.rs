//! Root motion extraction: a clip's travel over the ground, taken apart from its pose.

use glam::{Affine3A, DQuat, DVec3, Quat, Vec3};

use super::climb::net_climb;
use super::curves::Clip;
use super::keys::KeySpan;
use super::layer::split_loops;
use super::lineage::Lineage;
use super::rigid_motion::RigidMotion;
use super::track::{Channel, Interpolation, Track};
use crate::Error;
use crate::math;
use crate::rig::{NodeId, Rig};

/// How far a clip carries its character, adding up from loop to loop.
///
/// The path follows one node over the ground, and spreads that node's net climb and net turn evenly
/// over the loop, so the bob of a stride stays in the pose. So does a fall or a crouch: hips climb
/// only as far as the lowest joint under them does. All matrices are rigid, in the rig's space:
/// multiply an instance's root matrix by them, on the right. There are two ways to go:
///
/// - play the clip as it is, under [`whole_loops`](Self::whole_loops);
/// - play [`in_place`](Self::in_place), and move the character by each frame's
///   [`delta`](Self::delta), which a game may blend, steer or stop at a wall.
#[derive(Debug, Clone)]
pub struct RootMotion {
    pub(super) in_place: Clip,
    pub(super) trajectory: Trajectory,
}

/// The path of one loop.
#[derive(Debug, Clone)]
pub(super) struct Trajectory {
    pub duration: f32,
    up: DVec3,
    /// Radians about `up` in one loop.
    pub turn: f64,
    /// Where the node starts, which the turn is about.
    pivot: DVec3,
    times: Vec<f32>,
    /// How far the pivot has moved at each of `times`.
    path: Vec<DVec3>,
}

impl RootMotion {
    /// The travel of `node` in `clip`, over ground whose normal is `up` in the rig's space.
    /// [`travelling_node`](Self::travelling_node) finds the node.
    ///
    /// # Errors
    /// If `node` is not in `rig`, `up` has no direction, or an ancestor is scaled to zero.
    pub fn new(rig: &Rig, clip: &Clip, node: NodeId, up: Vec3) -> Result<Self, Error> {
        let up = up.as_dvec3().try_normalize().ok_or(Error::invalid("`up`", "has no direction"))?;
        let lineage = Lineage::new(rig, clip, node)?;
        let (start, end) = (lineage.world(0.0)?, lineage.world(clip.duration())?);
        let change = math::decompose(end).transform.rotation
            * math::decompose(start).transform.rotation.conjugate();
        let change = if change.w < 0.0 { -change.as_dquat() } else { change.as_dquat() };
        let turn = 2.0 * change.xyz().dot(up).atan2(change.w);

        let pivot = start.translation.as_dvec3();
        let rise = (end.translation.as_dvec3() - pivot).dot(up);
        let climb = net_climb(&lineage, up, rise)?;
        let times = lineage.sample_times(turn.abs() > 1e-6);
        let mut path = Vec::with_capacity(times.len());
        for &time in &times {
            let moved = lineage.world(time)?.translation.as_dvec3() - pivot;
            path.push(moved.reject_from_normalized(up) + up * climb * share(time, clip.duration()));
        }
        let trajectory = Trajectory { duration: clip.duration(), up, turn, pivot, times, path };
        Ok(Self { in_place: trajectory.without_travel(&lineage)?, trajectory })
    }

    /// The node nearest to a root whose location ends elsewhere than it starts, or failing that,
    /// the first whose location `clip` has a track for.
    pub fn travelling_node(rig: &Rig, clip: &Clip) -> Option<NodeId> {
        let tracks = || rig.nodes().filter_map(|node| clip.track(node, Channel::Location));
        let travels = |track: &&Track| {
            let (start, end) = (track.value_at(0.0), track.value_at(clip.duration()));
            start.distance(end) > 1e-5 * start.length()
        };
        tracks().find(travels).or_else(|| tracks().next()).map(Track::node)
    }

    /// The clip with the travel taken out of the node. Under [`at`](Self::at), the node and all
    /// under it move as in the original.
    pub fn in_place(&self) -> &Clip {
        &self.in_place
    }

    /// The travel from time 0 to `time` (seconds), through any number of loops, forward or back.
    pub fn at(&self, time: f32) -> Affine3A {
        let path = &self.trajectory;
        let (loops, within) = split_loops(time.into(), path.duration);
        path.after_loops(loops).then(path.within_loop(within)).to_affine()
    }

    /// The travel from `from` to `to` (seconds), as the character sees it at `from`.
    pub fn delta(&self, from: f32, to: f32) -> Affine3A {
        self.trajectory.delta(from.into(), to.into()).to_affine()
    }

    /// The travel of the loops that are complete at `time` (seconds).
    pub fn whole_loops(&self, time: f32) -> Affine3A {
        let (loops, _) = split_loops(time.into(), self.trajectory.duration);
        self.trajectory.after_loops(loops).to_affine()
    }
}

impl Trajectory {
    /// The travel between two times of a clip that loops.
    pub(super) fn delta(&self, from: f64, to: f64) -> RigidMotion {
        let (loops_before, from) = split_loops(from, self.duration);
        let (loops, to) = split_loops(to, self.duration);
        let back = self.within_loop(from).inverse();
        back.then(self.after_loops(loops - loops_before)).then(self.within_loop(to))
    }

    /// The travel between two times of a clip that holds at its ends.
    pub(super) fn clamped_delta(&self, from: f64, to: f64) -> RigidMotion {
        let at = |time: f64| self.within_loop((time as f32).clamp(0.0, self.duration));
        at(from).inverse().then(at(to))
    }

    fn within_loop(&self, time: f32) -> RigidMotion {
        let span = KeySpan::find(&self.times, time.into());
        let moved = span.interpolate(Interpolation::Linear, |key| self.path[key]);
        self.about_pivot(self.turn * share(time, self.duration), moved)
    }

    /// The steps are the sides of a regular polygon; their sum is its chord.
    fn after_loops(&self, loops: f64) -> RigidMotion {
        let (step, half) = (self.path[self.path.len() - 1], self.turn / 2.0);
        let sides = if half.abs() < 1e-12 { loops } else { (loops * half).sin() / half.sin() };
        let ground = step.reject_from_normalized(self.up);
        let chord = DQuat::from_axis_angle(self.up, (loops - 1.0) * half) * ground * sides;
        self.about_pivot(loops * self.turn, chord + (step - ground) * loops)
    }

    fn about_pivot(&self, angle: f64, moved: DVec3) -> RigidMotion {
        let rotation = DQuat::from_axis_angle(self.up, angle);
        RigidMotion { rotation, translation: self.pivot + moved - rotation * self.pivot }
    }

    fn without_travel(&self, lineage: &Lineage<'_>) -> Result<Clip, Error> {
        let (clip, node) = (lineage.clip, lineage.node());
        let (mut locations, mut rotations) = (Vec::new(), Vec::<Quat>::new());
        for &time in &self.times {
            let (frame, basis) = (lineage.frame(time)?, lineage.basis(node, time)?);
            let undo_frame = math::invert_affine(frame).map_err(|_| {
                Error::invalid(
                    format!("the root motion of `{}`", clip.name()),
                    "has a singular parent",
                )
            })?;
            let undo_travel = undo_frame * self.within_loop(time).inverse().to_affine() * frame;
            locations.push(undo_travel.transform_point3(basis.location));
            rotations.push(math::decompose(undo_travel).transform.rotation * basis.rotation);
        }
        let mut new = vec![Track::location(node, Interpolation::Linear, &self.times, &locations)?];
        if self.turn.abs() > 1e-6 {
            new.push(Track::rotation(node, Interpolation::Linear, &self.times, &rotations)?);
        }
        let is_kept =
            |old: &&Track| old.node() != node || new.iter().all(|it| it.channel() != old.channel());
        let kept: Vec<Track> = clip.tracks().iter().filter(is_kept).cloned().collect();
        Clip::new(clip.name(), [kept, new].concat())?.with_duration(clip.duration())
    }
}

fn share(part: f32, whole: f32) -> f64 {
    if whole > 0.0 { f64::from(part) / f64::from(whole) } else { 0.0 }
}
