//! The bytes of one clip's tracks. This is stored data: a change needs a new version of the file.
//!
//! All of it passes through one range coder:
//!
//! | Part | Holds |
//! |---|---|
//! | Start | The numbers of tracks and of timelines |
//! | Timelines, if any | A frame rate; then for each, the number of its keys and their times |
//! | Each track | How many channels were skipped; whether it is at rest, still or moving |
//! | A still one | Its value |
//! | A moving one | Its timeline, interpolation and step; the keys that repeat; residuals; tangents |

use std::collections::HashMap;

use glam::Vec4;

use super::coded::{Coded, Keys, width};
use super::numbers::Sparse;
use super::range::{Bit, Coder, Reader, Writer};
use super::residuals::ResidualCoder;
use super::series::{Correction, Step};
use super::times::{TimeCoder, best_rate};
use crate::clip::{Channel, Interpolation, Track};
use crate::{Error, Rig};

const CHANNELS: [Channel; 3] = [Channel::Location, Channel::Rotation, Channel::Scale];

/// What a track holds besides its keys, with room for a list of tracks to grow.
const TRACK_BYTES: usize = 2 * size_of::<Track>() + 64;
/// What a value needs for a while, as a multiple of what it keeps.
const SCRATCH: usize = 3;

/// `tracks` are the sources of `coded`, sorted by node and channel.
pub(super) fn write(tracks: &[Track], coded: Vec<Coded>) -> Vec<u8> {
    let (mut timelines, mut by_bits) = (Vec::new(), HashMap::new());
    let mut timeline_of = vec![0; tracks.len()];
    for (at, track) in tracks.iter().enumerate() {
        if let Coded::Moving(_) = coded[at] {
            let bits = Vec::from_iter(track.times().iter().map(|time| time.to_bits()));
            timeline_of[at] = *by_bits.entry(bits).or_insert_with(|| {
                timelines.push(track.times());
                timelines.len() as u32 - 1
            });
        }
    }
    let (mut writer, mut models) = (Writer::new(), Models::default());
    let coder = &mut writer;
    models.counts.unsigned(coder, tracks.len() as u32);
    if models.counts.unsigned(coder, timelines.len() as u32) > 0 {
        let mut clock = TimeCoder::new(coder, best_rate(&timelines));
        for times in &timelines {
            models.counts.unsigned(coder, times.len() as u32);
            clock.code(coder, &mut times.to_vec());
        }
    }
    for ((track, coded), timeline) in tracks.iter().zip(coded).zip(timeline_of) {
        let channel = track.channel();
        models.target(coder, 3 * track.node().slot() as u32 + channel as u32);
        if let Coded::Moving(keys) = &mut models.form(coder, channel, coded) {
            models.timeline(coder, timeline);
            models.header(coder, channel, keys);
            models.keys(coder, channel, keys);
        }
    }
    writer.finish()
}

/// The tracks in `bytes`, for the rig that they were compressed for. A still one has one key, at 0.
/// What they hold is taken from `budget`, in bytes, before it is allocated.
///
/// # Errors
/// If the bytes are damaged, or would need more than `budget`.
pub(crate) fn expand(rig: &Rig, bytes: &[u8], budget: &mut usize) -> Result<Vec<Track>, Error> {
    let (mut reader, mut models) = (Reader::new(bytes), Models::default());
    let coder = &mut reader;
    let track_count = models.counts.unsigned(coder, 0) as usize;
    let timelines = read_timelines(coder, &mut models.counts, budget)?;
    let mut tracks = Vec::new();
    for _ in 0..track_count {
        take(budget, 1, TRACK_BYTES)?;
        let least = models.next_target;
        let target = models.target(coder, 0);
        let node = rig.node_at(target as usize / 3).filter(|_| target >= least);
        let node = node.ok_or_else(|| damaged("a track is for no node of the rig"))?;
        let channel = CHANNELS[target as usize % 3];
        let (mut coded, mut times) = (models.form(coder, channel, Coded::Rest), &[][..]);
        if let Coded::Moving(keys) = &mut coded {
            let timeline = timelines.get(models.timeline(coder, 0) as usize);
            times = timeline.ok_or_else(|| damaged("a track has no times"))?;
            models.header(coder, channel, keys);
            if keys.step.0.max(keys.tangent_step.0) > Step::LARGEST.0 {
                return Err(damaged("a step is out of range"));
            }
            let values = keys.interpolation.values_per_key() * size_of::<Vec4>();
            take(budget, times.len(), values + size_of::<f32>())?;
            take(&mut budget.clone(), times.len(), SCRATCH * values + size_of::<bool>())?;
            keys.repeats = vec![false; times.len()];
            models.keys(coder, channel, keys);
        }
        if coder.has_overrun() {
            return Err(damaged("they end too soon"));
        }
        let track = coded.to_track(node, channel, channel.of(rig.rest_at(node.slot())), times);
        tracks.push(track.map_err(|error| damaged(&error.to_string()))?);
    }
    if reader.is_finished() {
        Ok(tracks)
    } else {
        Err(damaged("they do not end where they should"))
    }
}

fn read_timelines(
    coder: &mut Reader<'_>,
    counts: &mut Sparse,
    budget: &mut usize,
) -> Result<Vec<Vec<f32>>, Error> {
    let mut timelines = Vec::new();
    let count = counts.unsigned(coder, 0);
    if count == 0 {
        return Ok(timelines);
    }
    let mut clock = TimeCoder::new(coder, 0.0);
    if !clock.has_valid_rate() {
        return Err(damaged("the frame rate is out of range"));
    }
    for _ in 0..count {
        let keys = counts.unsigned(coder, 0) as usize;
        if keys == 0 || !coder.could_hold(keys) {
            return Err(damaged("a track's number of keys is wrong"));
        }
        take(budget, 1, TRACK_BYTES)?;
        take(budget, keys, size_of::<f32>())?;
        let mut times = vec![0.0; keys];
        clock.code(coder, &mut times);
        crate::clip::keys::check_times(&times).map_err(|error| damaged(&error.to_string()))?;
        timelines.push(times);
    }
    Ok(timelines)
}

fn take(budget: &mut usize, count: usize, bytes_each: usize) -> Result<(), Error> {
    let left = count.checked_mul(bytes_each).and_then(|bytes| budget.checked_sub(bytes));
    *budget =
        left.ok_or(Error::TooMany { what: "bytes that are left for keys", limit: *budget })?;
    Ok(())
}

fn damaged(how: &str) -> Error {
    Error::invalid("the keys", format!("cannot be read: {how}"))
}

/// All that a stream has learnt. Arrays of three go by channel.
#[derive(Default)]
struct Models {
    counts: Sparse,
    /// The least `3 * slot + channel` that the next track can have.
    next_target: u32,
    skips: [Sparse; 3],
    /// Also by whether the track before did so.
    moves: [[Bit; 2]; 3],
    rests: [[Bit; 2]; 3],
    last_moved: bool,
    last_rested: bool,
    last_timeline: u32,
    timelines: Sparse,
    is_linear: Bit,
    is_cubic: Bit,
    last_steps: [Step; 3],
    steps: Sparse,
    tangent_steps: Sparse,
    any_repeat: Bit,
    /// By whether the key before repeated, and whether this key did in the last track with repeats.
    repeats: [[Bit; 2]; 2],
    last_repeats: Vec<bool>,
    residuals: ResidualCoder,
}

impl Models {
    fn target(&mut self, coder: &mut impl Coder, target: u32) -> u32 {
        let next = self.next_target;
        let skipped = self.skips[next as usize % 3].unsigned(coder, target.wrapping_sub(next));
        self.next_target = next.wrapping_add(skipped).wrapping_add(1);
        next.wrapping_add(skipped)
    }

    /// All of a track that does not move. A reader gets a moving one with no keys.
    fn form(&mut self, coder: &mut impl Coder, channel: Channel, coded: Coded) -> Coded {
        let model = &mut self.moves[channel as usize][usize::from(self.last_moved)];
        self.last_moved = coder.bit(model, matches!(coded, Coded::Moving(_)));
        if self.last_moved {
            return if let Coded::Moving(_) = coded {
                coded
            } else {
                Coded::Moving(Keys::default())
            };
        }
        let model = &mut self.rests[channel as usize][usize::from(self.last_rested)];
        self.last_rested = coder.bit(model, matches!(coded, Coded::Rest));
        if self.last_rested {
            return Coded::Rest;
        }
        let mut residuals = [if let Coded::Still(residual) = coded { residual } else { [0; 4] }];
        let exact = Correction::Exact;
        self.residuals.series(coder, width(channel, exact), exact, &mut residuals);
        Coded::Still(residuals[0])
    }

    fn timeline(&mut self, coder: &mut impl Coder, timeline: u32) -> u32 {
        let change = self.timelines.signed(coder, timeline.wrapping_sub(self.last_timeline) as i32);
        self.last_timeline = self.last_timeline.wrapping_add_signed(change);
        self.last_timeline
    }

    fn header(&mut self, coder: &mut impl Coder, channel: Channel, keys: &mut Keys) {
        let how = keys.interpolation;
        keys.interpolation = if coder.bit(&mut self.is_linear, how == Interpolation::Linear) {
            Interpolation::Linear
        } else if coder.bit(&mut self.is_cubic, how == Interpolation::Cubic) {
            Interpolation::Cubic
        } else {
            Interpolation::Step
        };
        let last = &mut self.last_steps[channel as usize];
        keys.step = step(&mut self.steps, coder, *last, keys.step);
        *last = keys.step;
        if keys.interpolation == Interpolation::Cubic {
            keys.tangent_step = step(&mut self.tangent_steps, coder, keys.step, keys.tangent_step);
        }
    }

    /// A reader's `keys.repeats` has its length already.
    fn keys(&mut self, coder: &mut impl Coder, channel: Channel, keys: &mut Keys) {
        if coder.bit(&mut self.any_repeat, keys.repeats.contains(&true)) {
            for key in 1..keys.repeats.len() {
                let models = &mut self.repeats[usize::from(keys.repeats[key - 1])];
                let model = &mut models[usize::from(self.last_repeats.get(key) == Some(&true))];
                keys.repeats[key] = coder.bit(model, keys.repeats[key]);
            }
            self.last_repeats.clone_from(&keys.repeats);
        }
        keys.residuals.resize(keys.repeats.iter().filter(|&&repeats| !repeats).count(), [0; 4]);
        let correction = keys.correction(channel);
        let width = width(channel, correction);
        self.residuals.series(coder, width, correction, &mut keys.residuals);
        if keys.interpolation == Interpolation::Cubic {
            keys.tangents.resize(keys.repeats.len(), [[0; 4]; 2]);
            self.residuals.tangents(coder, width, &mut keys.tangents);
        }
    }
}

fn step(model: &mut Sparse, coder: &mut impl Coder, near: Step, step: Step) -> Step {
    Step(near.0.wrapping_add_signed(model.signed(coder, step.0.wrapping_sub(near.0) as i32)))
}
