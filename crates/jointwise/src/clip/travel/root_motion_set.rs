//! Root motion blending: the travel of several layers, mixed by the weights that mix their poses.

use glam::{DVec3, Vec3};

use super::carriers::Carriers;
use super::figure::Figure;
use super::in_place::{carried, travelling};
use super::rigid_motion::RigidMotion;
use super::stride::Stride;
use super::trajectory::{Progress, Trajectory};
use crate::Error;
use crate::clip::curves::Clip;
use crate::clip::layer::Layer;
use crate::rig::{NodeId, Rig};

/// The root motion of every clip of a [`ClipSet`](crate::clip::ClipSet), for characters that blend clips.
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
    pub(crate) node: NodeId,
    pub(crate) up: DVec3,
    /// By clip; `None` for one that does not drive, or stays where it is.
    pub(crate) trajectories: Vec<Option<Trajectory>>,
    /// By clip.
    pub(crate) extractions: Vec<Extraction>,
}

/// What was done to a clip to put it in place.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Extraction {
    pub origin: RigidMotion,
    /// The nodes that the origin and the travel were taken out of.
    pub nodes: Vec<NodeId>,
    /// The first part of `origin`, if that was taken out of other nodes: a root that stands still.
    pub stand: Option<(RigidMotion, Vec<NodeId>)>,
}

impl RootMotionSet {
    /// Takes the root motion out of each clip whose index `drives` accepts, so that it plays in
    /// place: where the rig rests, and facing the same way, wherever it was made. Each clip may have
    /// its travel on a root joint or on the hips. `up` is the ground's normal in the rig's space.
    ///
    /// Gives `None`, and changes no clip, if none of those clips has a track for such a joint.
    ///
    /// # Errors
    /// As [`RootMotion::new`](super::RootMotion::new). No clip is changed then.
    pub fn extract(
        rig: &Rig,
        clips: &mut [Clip],
        up: Vec3,
        drives: impl Fn(usize) -> bool,
    ) -> Result<Option<Self>, Error> {
        let indices: Vec<usize> = (0..clips.len()).filter(|&index| drives(index)).collect();
        let driving: Vec<&Clip> = indices.iter().map(|&index| &clips[index]).collect();
        let figure = Figure::new(rig, up, &driving)?;
        let Some(carriers) = Carriers::new(&figure, &driving)? else { return Ok(None) };
        let parted =
            driving.iter().map(|clip| carriers.part(clip)).collect::<Result<Vec<_>, _>>()?;

        let changed = parted.iter().flat_map(|parted| {
            parted.stand.iter().flat_map(|stand| &stand.1).chain(&parted.joints).copied()
        });
        let top = changed.reduce(|top, joint| figure.common_ancestor(top, joint).unwrap_or(top));
        let mut set = Self {
            node: figure.joints[top.unwrap_or(carriers.last())].node,
            up: figure.up,
            trajectories: vec![None; clips.len()],
            extractions: vec![Extraction::default(); clips.len()],
        };
        let nodes = |joints: Vec<usize>| joints.iter().map(|&it| figure.joints[it].node).collect();
        for (index, parted) in indices.into_iter().zip(parted) {
            clips[index] = parted.in_place;
            set.extractions[index] = Extraction {
                origin: parted.origin,
                nodes: nodes(parted.joints),
                stand: parted.stand.map(|(origin, joints)| (origin, nodes(joints))),
            };
            set.trajectories[index] = Some(parted.trajectory).filter(|path| !path.is_still());
        }
        Ok(Some(set))
    }

    /// The node whose travel was taken out. If there are several, it is the lowest that holds them
    /// all.
    pub fn node(&self) -> NodeId {
        self.node
    }

    /// Where `clip` started its character before it was put in place. A character that starts there,
    /// and moves by each [`delta`](Self::delta), goes exactly as the original clip does.
    pub fn origin(&self, clip: usize) -> RigidMotion {
        self.extractions.get(clip).map_or(RigidMotion::IDENTITY, |it| it.origin)
    }

    /// Undoes [`extract`](Self::extract) for clip number `index`, which is `in_place`.
    pub(crate) fn put_back(&self, rig: &Rig, index: usize, in_place: &Clip) -> Result<Clip, Error> {
        let Extraction { origin, nodes, stand } = &self.extractions[index];
        let still = Trajectory::new(self.up, DVec3::ZERO, &[0.0], &[Progress::default()]);
        let path = self.trajectories[index].as_ref().unwrap_or(&still);
        let Some((first, roots)) = stand else {
            return travelling(rig, in_place, nodes, *origin, path);
        };
        let clip = travelling(rig, in_place, nodes, first.inverse().then(*origin), path)?;
        travelling(rig, &clip, roots, *first, &still)
    }

    /// As [`put_back`](Self::put_back), onto `nodes` in place of those that the travel came from.
    pub(crate) fn put_onto(
        &self,
        rig: &Rig,
        index: usize,
        in_place: &Clip,
        nodes: &[NodeId],
    ) -> Result<Clip, Error> {
        let still = Trajectory::new(self.up, DVec3::ZERO, &[0.0], &[Progress::default()]);
        let path = self.trajectories[index].as_ref().unwrap_or(&still);
        travelling(rig, in_place, nodes, self.origin(index), path)
    }

    /// Takes that travel out of `nodes` too, which [`extract`](Self::extract) left where they were.
    /// `under_stand` says that they hang on a root that it took the first part of the origin out of.
    pub(crate) fn take_from(
        &self,
        rig: &Rig,
        index: usize,
        in_place: &Clip,
        nodes: &[NodeId],
        under_stand: bool,
    ) -> Result<Clip, Error> {
        let Extraction { origin, stand, .. } = &self.extractions[index];
        let first = stand.as_ref().filter(|_| under_stand).map(|stand| stand.0);
        let origin = first.map_or(*origin, |first| first.inverse().then(*origin));
        let still = Trajectory::new(self.up, DVec3::ZERO, &[0.0], &[Progress::default()]);
        let path = self.trajectories[index].as_ref().unwrap_or(&still);
        carried(rig, in_place, nodes, origin, path, &path.samples().1, RigidMotion::inverse)
    }

    /// What one whole loop of clip number `index` does to its figure, in the rig's space.
    pub(crate) fn whole_loop(&self, index: usize) -> RigidMotion {
        let Some(path) = &self.trajectories[index] else { return RigidMotion::IDENTITY };
        let origin = self.origin(index);
        origin.then(path.at(path.duration())).then(origin.inverse())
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

    /// The step of `clip` between two times, which are not wrapped. It is quickest if both are
    /// within the first loop.
    #[inline(always)]
    pub(crate) fn stride(&self, clip: usize, from: f64, to: f64, looping: bool) -> Stride {
        match self.trajectories.get(clip) {
            Some(Some(path)) if (to - from).is_finite() => path.stride(from, to, looping),
            _ => Stride::default(),
        }
    }

    /// What a stride, or a blend of strides, does to the character.
    #[inline]
    pub(crate) fn motion(&self, stride: Stride) -> RigidMotion {
        stride.motion(self.up)
    }
}
