//! Tracks, clips and playbacks in serialized form. Loading checks the first two as their
//! constructors do.

use glam::Vec4;
use serde::{Deserialize, Serialize};

use super::curves::Clip;
use super::fader::{Easing, Fade, Fader};
use super::layer::Layer;
use super::playback::Playback;
use super::scalar_curve::Curve;
use super::track::{Channel, Interpolation, Track};
use crate::Error;
use crate::rig::NodeId;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Track")]
pub(super) struct StoredTrack {
    node: NodeId,
    channel: Channel,
    interpolation: Interpolation,
    times: Vec<f32>,
    values: Vec<Vec4>,
}

impl From<Track> for StoredTrack {
    fn from(track: Track) -> Self {
        Self {
            node: track.node(),
            channel: track.channel(),
            interpolation: track.interpolation(),
            times: track.times().to_vec(),
            values: track.values().to_vec(),
        }
    }
}

impl TryFrom<StoredTrack> for Track {
    type Error = Error;

    fn try_from(track: StoredTrack) -> Result<Self, Error> {
        Self::new(track.node, track.channel, track.interpolation, &track.times, track.values.into())
    }
}

/// The form has no version, and a format such as bincode cannot tell that a field is missing. So it
/// keeps its three fields, and morph weights, events and curves are further kinds of track.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Clip")]
pub(super) struct StoredClip {
    name: String,
    duration: f32,
    tracks: Vec<StoredKeys>,
}

/// A [`StoredTrack`], or keys of another kind.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Track")]
struct StoredKeys {
    /// Of no meaning for an event or a curve.
    node: NodeId,
    channel: StoredChannel,
    interpolation: Interpolation,
    times: Vec<f32>,
    values: Vec<Vec4>,
}

/// Begins as [`Channel`] does.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Channel")]
enum StoredChannel {
    Location,
    Rotation,
    Scale,
    Morphs { first_target: u32, width: u32, values: Vec<f32> },
    Curve { name: String, values: Vec<f32> },
    Event { name: String, time: f32 },
}

impl From<Clip> for StoredClip {
    fn from(clip: Clip) -> Self {
        let tracks = clip.tracks().iter().cloned().map(|track| {
            let StoredTrack { node, channel, interpolation, times, values } = track.into();
            let channel = match channel {
                Channel::Location => StoredChannel::Location,
                Channel::Rotation => StoredChannel::Rotation,
                Channel::Scale => StoredChannel::Scale,
            };
            StoredKeys { node, channel, interpolation, times, values }
        });
        let morphs = clip.morphs().iter().map(|track| {
            let (first_target, width) = (track.first_target as u32, track.curve.width() as u32);
            let values = track.curve.values().to_vec();
            let channel = StoredChannel::Morphs { first_target, width, values };
            StoredKeys::new(track.node, channel, Some(&track.curve))
        });
        let curves = clip.curves().iter().map(|(name, curve)| {
            let channel =
                StoredChannel::Curve { name: name.clone(), values: curve.values().into() };
            StoredKeys::new(NodeId::FIRST, channel, Some(curve))
        });
        let events = clip.events().iter().cloned().map(|(name, time)| {
            StoredKeys::new(NodeId::FIRST, StoredChannel::Event { name, time }, None)
        });
        let tracks = tracks.chain(morphs).chain(curves).chain(events).collect();
        Self { name: clip.name().into(), duration: clip.duration(), tracks }
    }
}

impl StoredKeys {
    fn new(node: NodeId, channel: StoredChannel, curve: Option<&Curve>) -> Self {
        let interpolation = curve.map(Curve::interpolation).unwrap_or_default();
        let times = curve.map_or(Vec::new(), |curve| curve.times().to_vec());
        Self { node, channel, interpolation, times, values: Vec::new() }
    }
}

impl TryFrom<StoredClip> for Clip {
    type Error = Error;

    fn try_from(stored: StoredClip) -> Result<Self, Error> {
        let mut clip = Self::new(&stored.name, Vec::new())?.with_duration(stored.duration)?;
        let mut tracks = Vec::new();
        for StoredKeys { node, channel, interpolation, times, values } in stored.tracks {
            let mut add_track = |channel| {
                Track::new(node, channel, interpolation, &times, values[..].into())
                    .map(|track| tracks.push(track))
            };
            match channel {
                StoredChannel::Location => add_track(Channel::Location)?,
                StoredChannel::Rotation => add_track(Channel::Rotation)?,
                StoredChannel::Scale => add_track(Channel::Scale)?,
                StoredChannel::Morphs { first_target, width, values } => {
                    let curve = Curve::new(interpolation, width as usize, times, values)?;
                    clip = clip.with_morphs(node, first_target as usize, curve)?;
                }
                StoredChannel::Curve { name, values } => {
                    clip = clip.with_curve(&name, Curve::new(interpolation, 1, times, values)?)?;
                }
                StoredChannel::Event { name, time } => clip = clip.with_event(&name, time)?,
            }
        }
        clip.with_tracks(tracks)?.with_duration(stored.duration)
    }
}

/// Without a `fader`, it is `base` and any `fade` from that.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Playback")]
pub(super) struct StoredPlayback {
    base: Layer,
    fade: Option<StoredFade>,
    #[serde(default)]
    fader: Option<Fader<Layer, 2>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Fade")]
struct StoredFade {
    to: Layer,
    seconds: f32,
    /// From 0 to 1.
    progress: f32,
}

impl From<Playback> for StoredPlayback {
    fn from(playback: Playback) -> Self {
        Self { base: *playback.0.item(0), fade: None, fader: Some(playback.0) }
    }
}

impl From<StoredPlayback> for Playback {
    fn from(StoredPlayback { base, fade, fader }: StoredPlayback) -> Self {
        Self(fader.unwrap_or_else(|| {
            let mut fader = Fader::new(base, base.weight);
            if let Some(StoredFade { to, seconds, progress }) = fade {
                let fade = Fade { weight: to.weight, seconds, easing: Easing::Even };
                fader.fade_to(to, fade, |_| false);
                fader.advance(seconds * progress);
            }
            fader
        }))
    }
}
