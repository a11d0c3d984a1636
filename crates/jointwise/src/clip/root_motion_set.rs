//! Root motion blending: the travel of several layers, mixed by the weights that mix their poses.

use glam::{DQuat, DVec3, Vec3};

use super::Stride;
use super::curves::Clip;
use super::layer::Layer;
use super::rigid_motion::RigidMotion;
use super::root_motion::{RootMotion, Trajectory};
use crate::Error;
use crate::rig::{NodeId, Rig};

/// The root motion of every clip of a [`ClipSet`](super::ClipSet), for characters that blend clips.
/// It keeps each clip's path over the ground, and none of its keys.
///
/// ```
/// use jointwise::clip::{Interpolation, RootMotionSet};
/// use jointwise::glam::Vec3;
/// use jointwise::{Clip, ClipSet, Layer, Rig, Track, Transform};
///
/// let mut rig = Rig::new();
/// let hips = rig.add("hips", None, Transform::IDENTITY)?;
/// let gait = |name, metres: f32| {
///     let ends = [Vec3::ZERO, Vec3::Z * metres];
///     Clip::new(name, vec![Track::location(hips, Interpolation::Linear, &[0.0, 1.0], &ends)?])
/// };
/// let mut clips = [gait("Walk", 1.0)?, gait("Run", 3.0)?];
/// let motions = RootMotionSet::extract(&rig, &mut clips, Vec3::Y, |_| true)?.unwrap();
/// let in_place = ClipSet::new(&rig, &clips)?;
///
/// // Half a second, halfway through a fade from the walk to the run.
/// let walk = Layer::new(0, 0.75).looping();
/// let run = Layer::new(1, 0.0).looping().with_weight(0.5);
/// assert_eq!(motions.delta([(walk, 0.5), (run, 0.5)]).translation.z, 1.0);
/// # Ok::<(), jointwise::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct RootMotionSet {
    node: NodeId,
    up: DVec3,
    /// By clip; `None` for one that does not drive.
    trajectories: Vec<Option<Trajectory>>,
}

impl RootMotionSet {
    /// Takes the root motion out of each clip whose index `drives` accepts, so that it plays in
    /// place. All take it from one [`node`](Self::node): the one that gets farthest in one loop of
    /// any of them. `up` is the ground's normal in the rig's space.
    ///
    /// Gives `None`, and changes no clip, if none of those clips has a location track.
    ///
    /// # Errors
    /// As [`RootMotion::new`]. No clip is changed then.
    pub fn extract(
        rig: &Rig,
        clips: &mut [Clip],
        up: Vec3,
        drives: impl Fn(usize) -> bool,
    ) -> Result<Option<Self>, Error> {
        let driving = || clips.iter().enumerate().filter(|&(index, _)| drives(index));
        let Some(node) = farthest_node(rig, driving().map(|(_, clip)| clip), up)? else {
            return Ok(None);
        };
        let motions = driving()
            .map(|(index, clip)| Ok((index, RootMotion::new(rig, clip, node, up)?)))
            .collect::<Result<Vec<_>, Error>>()?;
        let mut trajectories = vec![None; clips.len()];
        for (index, motion) in motions {
            clips[index] = motion.in_place;
            trajectories[index] = Some(motion.trajectory);
        }
        Ok(Some(Self { node, up: up.as_dvec3().normalize(), trajectories }))
    }

    /// The node whose travel was taken out.
    pub fn node(&self) -> NodeId {
        self.node
    }

    /// The root motion of one step, as the character sees it at the step's start: multiply its
    /// root matrix by it, on the right. It does not allocate.
    ///
    /// Each item is a layer as it is at the step's start, and the seconds by which its time
    /// advances, forward or back. Each is blended over those before it by its weight, and the first
    /// over standing still. Leave out additive layers, and those whose mask hides the
    /// [`node`](Self::node).
    ///
    /// A layer that does not loop travels no further past its clip's ends. One whose clip does not
    /// drive or is not in the set, or whose times are not finite, stands still.
    pub fn delta(&self, steps: impl IntoIterator<Item = (Layer, f64)>) -> RigidMotion {
        let mut blended = Stride::default();
        for (layer, seconds) in steps {
            if layer.weight > 0.0 {
                let (from, weight) = (f64::from(layer.time), f64::from(layer.weight.min(1.0)));
                let stride = self.stride(layer.clip, from, from + seconds, layer.looping);
                blended = blended * (1.0 - weight) + stride * weight;
            }
        }
        self.motion(blended)
    }

    /// The step of `clip` between two times, which are not wrapped.
    pub(crate) fn stride(&self, clip: usize, from: f64, to: f64, looping: bool) -> Stride {
        let Some(Some(path)) = self.trajectories.get(clip) else { return Stride::default() };
        if !(to - from).is_finite() || path.duration == 0.0 {
            return Stride::default();
        }
        let held = |time: f64| if looping { time } else { time.clamp(0.0, path.duration.into()) };
        let step = if looping { path.delta(from, to) } else { path.clamped_delta(from, to) };
        let turn = path.turn * (held(to) - held(from)) / f64::from(path.duration);
        Stride {
            turn,
            translation: DQuat::from_axis_angle(self.up, -turn / 2.0) * step.translation,
        }
    }

    /// What a stride, or a blend of strides, does to the character.
    pub(crate) fn motion(&self, Stride { turn, translation }: Stride) -> RigidMotion {
        let half = DQuat::from_axis_angle(self.up, turn / 2.0);
        RigidMotion { rotation: half * half, translation: half * translation }
    }
}

/// The node that gets farthest in one loop of any of `clips`.
fn farthest_node<'a>(
    rig: &Rig,
    clips: impl Iterator<Item = &'a Clip>,
    up: Vec3,
) -> Result<Option<NodeId>, Error> {
    let mut farthest = None;
    let mut longest = -1.0;
    for clip in clips {
        let Some(node) = RootMotion::travelling_node(rig, clip) else { continue };
        let motion = RootMotion::new(rig, clip, node, up)?;
        let distance = motion.at(clip.duration()).translation.length();
        if distance > longest {
            farthest = Some(node);
            longest = distance;
        }
    }
    Ok(farthest)
}
