//! A clip in the form that is sampled: a constant for each column, and rows of those that move.
//!
//! A row has a span for each group in which something moves, from the first such column to the last.
//! A span is a plane of words for each component. In a rounded one, a word holds two components of 16
//! bits, as steps from the middle of the column's range. The kernel loads a whole group's width
//! from each plane, and drops what lies outside the span.

use glam::{DVec4, Vec4};

use super::columns::{Columns, EXTRA, GROUP, set_column, tiles, tiles_mut};
use super::leverage::Leverage;
use super::track::{Channel, Track};
use crate::simd::Buffer;

/// The words that a load from a span may reach, from its start.
pub(super) const WINDOW: usize = 4 * GROUP;
/// The most steps from the middle of a range. It leaves one for the high half to make up for the low.
const MOST_STEPS: f64 = 32766.0;
/// What a step counts in a word.
const STEP: f64 = 65536.0;

#[derive(Debug, Clone)]
pub(super) struct Table {
    times: Box<[f32]>,
    rows_per_second: f32,
    row_len: usize,
    /// For each group.
    pub spans: Box<[Span]>,
    /// A tile for each group: a still column's value, or the middle of a rounded one's range. The
    /// extra number is what the words are multiplied by, and 0 in a still column.
    pub constants: Buffer,
    /// The rows, with room for loads before and after them.
    words: Box<[u32]>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    /// Where the group's first column would be, in words from the start of the row's room.
    pub start: u32,
    /// The words in a plane.
    pub len: u8,
    pub form: Form,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Form {
    Still,
    Rounded,
    Exact,
    /// Exact, and every column moves.
    Whole,
}

/// Two neighbouring rows, and how far a time is from the one to the other.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub from: &'a [u32],
    pub to: &'a [u32],
    pub t: f32,
}

/// A column that moves, with its value in each row.
struct Moving {
    place: usize,
    slot: usize,
    channel: Channel,
    values: Vec<Vec4>,
    middle: Vec4,
    factor: f32,
}

impl Table {
    /// Each track comes with its column's place, and `moving` is sorted by that. With `slack`, rows
    /// are rounded as far as that moves no joint by more than its distance.
    pub(super) fn new(
        columns: &Columns,
        [still, moving]: [&[(usize, &Track)]; 2],
        times: Vec<f32>,
        slack: Option<(&Leverage, f64)>,
    ) -> Self {
        let mut constants = columns.rest.clone();
        for &(place, track) in still {
            set_column(tiles_mut(&mut constants), place, track.value_at(0.0).as_vec4());
        }
        let moving = Vec::from_iter(moving.iter().map(|it| Moving::new(it.0, it.1, &times)));
        let rounded =
            slack.map_or(&[][..], |(leverage, slack)| roundable(&moving, leverage, slack));
        let mut spans = vec![Span { start: 0, len: 0, form: Form::Still }; columns.groups.len()];
        let mut row_len = 0;
        for group in moving.chunk_by(|a, b| a.place / GROUP == b.place / GROUP) {
            let (first, index) = (&group[0], group[0].place / GROUP);
            let len = group[group.len() - 1].place - first.place + 1;
            let (form, planes) = match rounded.contains(&first.channel) {
                true => (Form::Rounded, 2),
                false if group.len() < columns.groups[index].len.into() => {
                    (Form::Exact, first.len())
                }
                false => (Form::Whole, first.len()),
            };
            let start = (GROUP + row_len - first.place % GROUP) as u32;
            spans[index] = Span { start, len: len as u8, form };
            row_len += planes * len;
        }
        let room = if moving.is_empty() { 0 } else { GROUP + WINDOW };
        let mut words = vec![0; times.len() * row_len + room];
        for column in &moving {
            let (span, within) = (spans[column.place / GROUP], column.place % GROUP);
            set_column(tiles_mut(&mut constants), column.place, column.middle);
            tiles_mut(&mut constants)[column.place / GROUP][EXTRA][within] = column.factor;
            for (row, &value) in column.values.iter().enumerate() {
                let start = row * row_len + span.start as usize + within;
                let planes = words[start..].iter_mut().step_by(span.len.into());
                match span.form {
                    Form::Rounded => planes.zip(column.round(value)).for_each(|(to, it)| *to = it),
                    _ => planes.zip(&value.to_array()[..column.len()]).for_each(|(to, it)| {
                        *to = it.to_bits();
                    }),
                }
            }
        }
        Self {
            rows_per_second: (times.len() - 1) as f32 / times[times.len() - 1],
            times: times.into(),
            row_len,
            spans: spans.into(),
            constants,
            words: words.into(),
        }
    }

    /// `time` is within the clip.
    #[inline(always)]
    pub(super) fn locate(&self, time: f32) -> Cursor<'_> {
        // Most clips have evenly spaced keys.
        let guess = (time * self.rows_per_second) as u32 as usize;
        let (row, next, t) = match self.times.get(guess..) {
            Some(&[start, end, ..]) if start <= time && time < end => {
                (guess, guess + 1, (time - start) / (end - start))
            }
            _ => self.search(time),
        };
        Cursor {
            from: &self.words[row * self.row_len..],
            to: &self.words[next * self.row_len..],
            t,
        }
    }

    #[inline(never)]
    fn search(&self, time: f32) -> (usize, usize, f32) {
        let row = self.times.partition_point(|&start| start <= time).saturating_sub(1);
        match self.times[row..] {
            [start, end, ..] => (row, row + 1, (time - start) / (end - start)),
            _ => (row, row, 0.0),
        }
    }

    #[inline(always)]
    pub(super) fn constant_tiles(&self) -> &[super::columns::Tile] {
        tiles(&self.constants)
    }

    pub(super) fn bytes(&self) -> usize {
        let rows = size_of_val(&*self.times) + size_of_val(&*self.words);
        rows + size_of_val(&*self.spans) + self.constants.bytes()
    }
}

/// The channels whose rounding stays within `slack`. Roundings are independent, so their squares add.
fn roundable(moving: &[Moving], leverage: &Leverage, slack: f64) -> &'static [Channel] {
    use Channel::{Location, Rotation, Scale};
    let miss = |it: &Moving| leverage.distance(it.slot, it.channel, it.rounding_error());
    let misses = Vec::from_iter(moving.iter().map(|it| (it, miss(it))));
    let fits = |channels: &&[Channel]| {
        let rounded = misses.iter().filter(|(it, _)| channels.contains(&it.channel));
        leverage.worst_chain(rounded.map(|(it, miss)| (it.slot, miss * miss))).sqrt() <= slack
    };
    // A root that travels far has long steps.
    [&[Location, Rotation, Scale][..], &[Rotation]].into_iter().find(fits).unwrap_or_default()
}

impl Moving {
    fn new(place: usize, track: &Track, times: &[f32]) -> Self {
        let (channel, mut values) = (track.channel(), Vec::<Vec4>::with_capacity(times.len()));
        for (row, &time) in times.iter().enumerate() {
            let is_before_step = times.get(row + 1) == Some(&time);
            let value =
                if is_before_step { track.value_before(time) } else { track.value_at(time) };
            let value = value.as_vec4();
            // Neighbours share a sign, so that the kernel need not choose the shorter arc.
            let is_opposite = values.last().is_some_and(|before| before.dot(value) < 0.0);
            values.push(if channel == Channel::Rotation && is_opposite { -value } else { value });
        }
        let low = values.iter().fold(Vec4::MAX, |low, &it| low.min(it)).as_dvec4();
        let high = values.iter().fold(Vec4::MIN, |high, &it| high.max(it)).as_dvec4();
        let middle = low.midpoint(high).as_vec4();
        let half = (high - middle.as_dvec4()).max(middle.as_dvec4() - low).max_element();
        let factor = ((half / MOST_STEPS / STEP) as f32).max(f32::MIN_POSITIVE);
        Self { place, slot: track.node().slot(), channel, values, middle, factor }
    }

    /// Its components.
    fn len(&self) -> usize {
        if self.channel == Channel::Rotation { 4 } else { 3 }
    }

    /// The words that [`Lanes::halves`](crate::simd::Lanes::halves) turns into `value`.
    fn round(&self, value: Vec4) -> [u32; 2] {
        let steps = (value.as_dvec4() - self.middle.as_dvec4()) / f64::from(self.factor) / STEP;
        let word = |high: f64, low: f64| {
            let low = low.round() as i16 as u16;
            // The high half is read with the low one still under it.
            let high = (high - f64::from(low) / STEP).round() as i16 as u16;
            u32::from(high) << 16 | u32::from(low)
        };
        [word(steps.x, steps.y), word(steps.z, steps.w)]
    }

    /// The longest way from a value to its rounding.
    fn rounding_error(&self) -> f64 {
        let error = |&value: &Vec4| {
            let [first, second] = self.round(value);
            let words = [first, first << 16, second, second << 16].map(|it| f64::from(it as i32));
            let rounded = DVec4::from(words) * f64::from(self.factor) + self.middle.as_dvec4();
            rounded.distance(value.as_dvec4())
        };
        self.values.iter().map(error).fold(0.0, f64::max)
    }
}
