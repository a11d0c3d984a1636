//! [`Clip`]: a name, a duration, tracks, and what goes with them: morph weights, events and curves.

use super::scalar_curve::Curve;
use super::track::{Channel, Track};
use crate::Error;
use crate::rig::NodeId;

/// An animation as exact curves. It starts at time 0. To play it, put it in a
/// [`ClipSet`](super::ClipSet).
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(into = "super::stored::StoredClip", try_from = "super::stored::StoredClip")
)]
pub struct Clip {
    name: String,
    duration: f32,
    /// Sorted by node and channel.
    tracks: Vec<Track>,
    /// Sorted by node, and then as they were added.
    morphs: Vec<MorphTrack>,
    events: Vec<(String, f32)>,
    curves: Vec<(String, Curve)>,
}

/// Keys for neighbouring morph targets of one mesh.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[doc(alias("blend shape", "shape key"))]
pub struct MorphTrack {
    /// The node that has the mesh.
    pub node: NodeId,
    /// The target that the first of the curve's numbers is for.
    pub first_target: usize,
    /// The weights.
    pub curve: Curve,
}

/// How far an event may lie past its clip's end, in seconds, as a rounded duration does.
const END_ROUNDING: f32 = 1e-3;

impl Clip {
    /// A clip that lasts until its last key.
    ///
    /// # Errors
    /// If two tracks are for the same channel of the same node.
    pub fn new(name: &str, mut tracks: Vec<Track>) -> Result<Self, Error> {
        tracks.sort_by_key(target);
        if let Some([twin, _]) = tracks.array_windows().find(|[a, b]| target(a) == target(b)) {
            let (channel, node) = (twin.channel(), twin.node().index());
            let why = format!("has two {channel:?} tracks for node {node}").to_lowercase();
            return Err(Error::invalid(format!("the clip `{name}`"), why));
        }
        let last_keys = tracks.iter().filter_map(|track| track.times().last().copied());
        let duration = last_keys.fold(0.0, f32::max);
        let (morphs, events, curves) = Default::default();
        Ok(Self { name: name.to_owned(), duration, tracks, morphs, events, curves })
    }

    /// The same clip under another name.
    #[must_use]
    pub fn with_name(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// The same clip with other tracks. Its duration, morph weights, events and curves stay.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn with_tracks(self, tracks: Vec<Track>) -> Result<Self, Error> {
        Ok(Self { tracks: Self::new(&self.name, tracks)?.tracks, ..self })
    }

    /// The same clip, with `curve` as the weights of the mesh at `node`, from `first_target` on. It
    /// lasts at least until the curve's last key. Of two curves for one target, the later counts.
    ///
    /// # Errors
    /// If the targets' numbers overflow.
    pub fn with_morphs(
        mut self,
        node: NodeId,
        first_target: usize,
        curve: Curve,
    ) -> Result<Self, Error> {
        if first_target.saturating_add(curve.width()) > u32::MAX as usize {
            return Err(Error::TooMany { what: "morph targets", limit: u32::MAX as usize });
        }
        self.duration = curve.times().iter().copied().fold(self.duration, f32::max);
        let place = self.morphs.partition_point(|track| track.node <= node);
        self.morphs.insert(place, MorphTrack { node, first_target, curve });
        Ok(self)
    }

    /// The same clip, with an event called `name` at `seconds`, such as a footstep.
    ///
    /// # Errors
    /// If that time is not within the clip.
    #[doc(alias("notify", "marker"))]
    pub fn with_event(mut self, name: &str, seconds: f32) -> Result<Self, Error> {
        if !(0.0..=self.duration + END_ROUNDING).contains(&seconds) {
            let why = format!("is at {seconds} s, in a clip of {} s", self.duration);
            return Err(Error::invalid(self.part("event", name), why));
        }
        self.events.push((name.to_owned(), seconds.min(self.duration)));
        Ok(self)
    }

    /// The same clip, with a number called `name` that changes over it and blends as it does.
    ///
    /// # Errors
    /// If `curve` has more than one number at a time, or the clip has a curve of that name.
    pub fn with_curve(mut self, name: &str, curve: Curve) -> Result<Self, Error> {
        if curve.width() != 1 {
            return Err(Error::invalid(self.part("curve", name), "must be a single number"));
        }
        let Err(place) = self.curves.binary_search_by(|(other, _)| other.as_str().cmp(name)) else {
            return Err(Error::invalid(self.part("curve", name), "is given twice"));
        };
        self.curves.insert(place, (name.to_owned(), curve));
        Ok(self)
    }

    /// The same clip, ending or looping after `seconds`. Events after that are left out.
    ///
    /// # Errors
    /// If `seconds` is negative or not finite.
    pub fn with_duration(mut self, seconds: f32) -> Result<Self, Error> {
        if !(0.0..f32::INFINITY).contains(&seconds) {
            let what = format!("the duration of `{}`", self.name);
            return Err(Error::invalid(what, "must be finite, and 0 or more"));
        }
        self.events.retain(|&(_, time)| time <= seconds);
        Ok(Self { duration: seconds, ..self })
    }

    /// The same curves on other nodes, such as those of the same name in another rig. Tracks for
    /// which `node_for` gives `None` are left out.
    ///
    /// # Errors
    /// If two nodes are mapped to one.
    pub fn retarget(
        &self,
        mut node_for: impl FnMut(NodeId) -> Option<NodeId>,
    ) -> Result<Self, Error> {
        let moved = self.tracks.iter().cloned().filter_map(|mut track| {
            track.node = node_for(track.node)?;
            Some(track)
        });
        let mut clip = self.clone().with_tracks(moved.collect())?;
        clip.morphs.retain_mut(|track| node_for(track.node).map(|to| track.node = to).is_some());
        clip.morphs.sort_by_key(|track| track.node);
        Ok(clip)
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// In seconds. It may be 0, for a still pose.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// Its tracks, sorted by node and channel.
    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// Its morph weights, sorted by node.
    pub fn morphs(&self) -> &[MorphTrack] {
        &self.morphs
    }

    /// The name and time of each event, as they were added.
    pub fn events(&self) -> &[(String, f32)] {
        &self.events
    }

    /// Its curves, sorted by name.
    pub fn curves(&self) -> &[(String, Curve)] {
        &self.curves
    }

    /// The same clip without morph weights, for other meshes to get them.
    #[must_use]
    pub fn without_morphs(self) -> Self {
        Self { morphs: Vec::new(), ..self }
    }

    fn part(&self, kind: &str, name: &str) -> String {
        format!("the {kind} `{}` of `{}`", name.escape_debug(), self.name.escape_debug())
    }

    pub(crate) fn track(&self, node: NodeId, channel: Channel) -> Option<&Track> {
        let index = self.tracks.binary_search_by_key(&(node, channel), target).ok()?;
        Some(&self.tracks[index])
    }
}

fn target(track: &Track) -> (NodeId, Channel) {
    (track.node(), track.channel())
}
