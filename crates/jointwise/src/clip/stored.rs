//! Tracks and clips in serialized form. Loading checks them as their constructors do.

use glam::Vec4;
use serde::{Deserialize, Serialize};

use super::curves::Clip;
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

#[derive(Deserialize)]
#[serde(rename = "Clip")]
pub(super) struct StoredClip {
    name: String,
    duration: f32,
    tracks: Vec<Track>,
}

impl TryFrom<StoredClip> for Clip {
    type Error = Error;

    fn try_from(clip: StoredClip) -> Result<Self, Error> {
        Self::new(&clip.name, clip.tracks)?.with_duration(clip.duration)
    }
}
