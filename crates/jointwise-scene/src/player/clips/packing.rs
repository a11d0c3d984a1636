//! From a crowd's clips and strips to a stack that is ready to play.

use jointwise::clip::{Curve, Interpolation, Track};
use jointwise::crowd::RootMotionMode;
use jointwise::{Clip, ClipSet, Rig, Transform};

use super::morphs::Morphs;
use super::root_motion::RootMotion;
use super::stack::{AnimatedChannel, LayerStack};
use super::strip::CrowdStrip;
use super::strips::Strips;
use crate::graph::Crowd;
use crate::player::characters::clips_of_states;
use crate::problem::Result;

impl LayerStack {
    /// `None` for a plain model that plays nothing.
    pub fn new(
        crowd: &Crowd,
        mut clips: Vec<Clip>,
        strips: Vec<CrowdStrip>,
        mode: RootMotionMode,
    ) -> Result<Option<Self>> {
        let character = crowd.character.as_deref();
        if strips.is_empty() && character.is_none() {
            return Ok(None);
        }
        let closed = Vec::from_iter(clips.iter().map(is_closed));
        let strips = Strips::new(strips, crowd.poses().len(), |clip| closed[clip]);
        let root_motion = match mode {
            RootMotionMode::Off => None,
            _ => RootMotion::take_from(&mut clips, &strips, crowd)?,
        };
        let root_motion = root_motion.filter(|_| mode == RootMotionMode::Move);
        let of_states = character.map(|loaded| {
            Vec::from_iter(clips_of_states(loaded).into_iter().map(|clip| &crowd.clips()[clip]))
        });
        let morphs = Morphs::new(crowd, &strips, &clips, of_states.as_deref().unwrap_or_default())?;
        let channels = clips.iter().map(|clip| channels_of(&[clip])).collect();
        // A set leaves alone what none of its clips moves, but a strip has to hide all of a character.
        clips.extend(character.map(|loaded| rest_pose(loaded.character.rig())).transpose()?);
        Ok(Some(Self {
            set: ClipSet::new(crowd.poses().rig(), &clips)?.into(),
            channels,
            of_states: of_states.map(|clips| channels_of(&clips).into()),
            strips: strips.into(),
            morphs: morphs.into(),
            root_motion,
            single: None,
        }))
    }
}

fn channels_of(clips: &[&Clip]) -> Vec<AnimatedChannel> {
    let tracks = clips.iter().flat_map(|clip| clip.tracks());
    let mut channels = Vec::from_iter(tracks.map(AnimatedChannel::new));
    channels.sort_by_key(AnimatedChannel::target);
    channels.dedup_by_key(|channel| channel.target());
    channels
}

/// With a track for every channel of every node.
fn rest_pose(rig: &Rig) -> Result<Clip> {
    let mut tracks = Vec::new();
    for node in rig.nodes() {
        let Transform { location, rotation, scale } = rig.rest(node)?;
        tracks.push(Track::location(node, Interpolation::Linear, &[0.0], &[location])?);
        tracks.push(Track::rotation(node, Interpolation::Linear, &[0.0], &[rotation])?);
        tracks.push(Track::scale(node, Interpolation::Linear, &[0.0], &[scale])?);
    }
    Ok(Clip::new("rest", tracks)?)
}

/// Whether `clip` ends in its first pose, but for rounding.
fn is_closed(clip: &Clip) -> bool {
    let returns = |track: &Track| {
        let [first, last] = [0.0, clip.duration()].map(|time| {
            let mut basis = Transform::IDENTITY;
            track.apply(time, &mut basis);
            basis.to_affine()
        });
        first.abs_diff_eq(last, 1e-6 * first.translation.length().max(1.0))
    };
    let weights_return = |curve: &Curve| {
        let mut ends = curve.sample(0.0).zip(curve.sample(clip.duration()));
        ends.all(|(first, last)| (first - last).abs() <= 1e-6)
    };
    clip.tracks().iter().all(returns)
        && clip.morphs().iter().all(|track| weights_return(&track.curve))
}
