//! Forward kinematics on a clip's exact curves, for one node.

use glam::Affine3A;

use crate::Error;
use crate::clip::curves::Clip;
use crate::clip::track::{Channel, Interpolation, Track};
use crate::math::Transform;
use crate::rig::{NodeId, Rig};

/// A curved path is sampled this many times a second, and at most so often between two keys.
const SAMPLE_RATE: f32 = 120.0;
/// Keys that are at most these seconds apart sample a motion well enough by themselves.
pub(super) const DENSE: f32 = 1.0 / 20.0;

/// A node and its ancestors, as a clip moves them.
pub(super) struct Lineage<'a> {
    pub clip: &'a Clip,
    /// From the top down: the ancestors that move, and then the node.
    links: Vec<Link>,
}

struct Link {
    node: NodeId,
    /// All that lies between its basis and that of the link before.
    fixed: Affine3A,
    rest: Transform,
}

impl<'a> Lineage<'a> {
    pub(super) fn new(rig: &Rig, clip: &'a Clip, node: NodeId) -> Result<Self, Error> {
        let link = |node| -> Result<_, Error> {
            Ok(Link { node, fixed: rig.parent_inverse(node)?, rest: rig.rest(node)? })
        };
        let (mut links, mut top) = (Vec::new(), link(node)?);
        let mut next = rig.parent(node)?;
        while let Some(above) = next {
            let parent = link(above)?;
            if moves(clip, above) {
                links.push(std::mem::replace(&mut top, parent));
            } else {
                top.fixed = parent.matrix(clip, 0.0) * top.fixed;
            }
            next = rig.parent(above)?;
        }
        links.push(top);
        links.reverse();
        Ok(Self { clip, links })
    }

    fn own(&self) -> &Link {
        &self.links[self.links.len() - 1]
    }

    pub(super) fn node(&self) -> NodeId {
        self.own().node
    }

    pub(super) fn basis(&self, time: f32) -> Transform {
        basis(self.clip, self.node(), self.own().rest, time)
    }

    /// The space that the node's basis is in.
    pub(super) fn frame(&self, time: f32) -> Affine3A {
        let above = self.links[..self.links.len() - 1].iter();
        above.rfold(self.own().fixed, |frame, link| link.matrix(self.clip, time) * frame)
    }

    pub(super) fn world(&self, time: f32) -> Affine3A {
        self.frame(time) * self.basis(time).to_affine()
    }

    /// Times between which the node's path may be taken as straight. If `densely`, they are also
    /// near enough to each other to follow a turn.
    pub(super) fn sample_times(&self, densely: bool) -> Vec<f32> {
        let (duration, mut is_curved) = (self.clip.duration(), self.links.len() > 1);
        let mut keys = vec![0.0, duration];
        let all = self.links.iter().flat_map(|link| tracks(self.clip, link.node));
        for track in all.filter(|track| varies(track)) {
            keys.extend(track.times());
            if track.interpolation() == Interpolation::Step {
                keys.extend(track.times().iter().map(|time| time.next_down()));
            }
            is_curved |= track.interpolation() == Interpolation::Cubic;
        }
        keys.retain(|time| (0.0..=duration).contains(time));
        keys.sort_by(f32::total_cmp);
        let mut times = vec![0.0];
        for &[from, to] in keys.array_windows() {
            if is_curved || (densely && to - from > DENSE) {
                let pieces = ((to - from) * SAMPLE_RATE).round().min(SAMPLE_RATE);
                let inner =
                    (1..pieces as u8).map(|it| from + (to - from) * (f32::from(it) / pieces));
                times.extend(inner.filter(|&time| time < to));
            }
            times.push(to);
        }
        times.dedup();
        times
    }
}

impl Link {
    fn matrix(&self, clip: &Clip, time: f32) -> Affine3A {
        self.fixed * basis(clip, self.node, self.rest, time).to_affine()
    }
}

pub(super) fn tracks(clip: &Clip, node: NodeId) -> impl Iterator<Item = &Track> {
    let channels = [Channel::Location, Channel::Rotation, Channel::Scale];
    channels.into_iter().filter_map(move |channel| clip.track(node, channel))
}

pub(super) fn basis(clip: &Clip, node: NodeId, mut rest: Transform, time: f32) -> Transform {
    for track in tracks(clip, node) {
        track.apply(time, &mut rest);
    }
    rest
}

/// Whether the basis of `node` changes over `clip`.
pub(super) fn moves(clip: &Clip, node: NodeId) -> bool {
    tracks(clip, node).any(varies)
}

fn varies(track: &Track) -> bool {
    let first = track.control_points().next();
    track.control_points().any(|point| Some(point) != first)
}
