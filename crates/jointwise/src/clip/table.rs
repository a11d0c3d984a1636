//! A clip in the form that is sampled: a constant for each column, and rows of those that move.
//!
//! A row has a span for each group in which something moves, from the first such column to the last.
//! A span is a plane of words for each component. In a rounded one, a word holds two components of 16
//! bits, as steps from the middle of the column's range. The kernel loads a whole group's width
//! from each plane, and drops what lies outside the span.

use glam::{DVec4, Vec4};

use super::columns::{Columns, EXTRA, GROUP, Tile, set_column, tiles, tiles_mut};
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
    /// For each group.
    pub spans: Box<[Span]>,
    /// Whether every span is [whole](Form::Whole).
    pub is_dense: bool,
    /// The rows, with room for loads before and after them.
    words: Buffer,
    row_len: u32,
    /// Of the rows.
    times: Box<[f32]>,
    /// The clip is cut into as many equal parts as it has rows, and this is the row in which each
    /// starts. It is empty if the rows are evenly spaced.
    first_rows: Box<[u32]>,
    rows_per_second: f32,
}

#[derive(Debug, Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Span {
    /// A still column's value, or the middle of a rounded one's range. The extra number is what the
    /// words are multiplied by, and 0 in a still column.
    pub constants: Tile,
    /// Where the group's first column would be, in words from the start of the row's room.
    pub start: u32,
    /// One less than the words in a plane.
    pub last: u8,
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
        for column in &moving {
            let (tiles, place) = (tiles_mut(&mut constants), column.place);
            set_column(tiles, place, column.middle);
            tiles[place / GROUP][EXTRA][place % GROUP] = column.factor;
        }
        let still = |&constants| Span { constants, start: 0, last: 0, form: Form::Still };
        let mut spans = Box::from_iter(tiles(&constants).iter().map(still));
        let mut row_len = 0;
        // Full spans come first, where they can be aligned.
        let mut groups = Vec::from_iter(moving.chunk_by(|a, b| a.place / GROUP == b.place / GROUP));
        groups.sort_by_key(|group| group.len() < GROUP);
        for group in groups {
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
            spans[index] = Span { start, last: len as u8 - 1, form, ..spans[index] };
            row_len += planes * len;
        }
        let is_dense = spans.iter().all(|span| span.form == Form::Whole);
        if is_dense && row_len > 8 * GROUP {
            row_len = row_len.next_multiple_of(GROUP);
        }
        let room = if moving.is_empty() { 0 } else { GROUP + WINDOW };
        let mut words = Buffer::zeroed(times.len() * row_len + room);
        for column in &moving {
            let (span, within) = (&spans[column.place / GROUP], column.place % GROUP);
            for (row, &value) in column.values.iter().enumerate() {
                let start = row * row_len + span.start as usize + within;
                let planes =
                    words.words_mut()[start..].iter_mut().step_by(usize::from(span.last) + 1);
                match span.form {
                    Form::Rounded => planes.zip(column.round(value)).for_each(|(to, it)| *to = it),
                    _ => planes.zip(&value.to_array()[..column.len()]).for_each(|(to, it)| {
                        *to = it.to_bits();
                    }),
                }
            }
        }
        let rows_per_second = (times.len() - 1) as f32 / times[times.len() - 1];
        Self {
            is_dense,
            spans,
            words,
            row_len: row_len as u32,
            first_rows: first_rows(&times, rows_per_second),
            times: times.into(),
            rows_per_second,
        }
    }

    /// The words from the row at or before `time` on, how many of them lie before the next row, and
    /// how far `time` is toward that one.
    #[inline(always)]
    pub(super) fn locate(&self, time: f32) -> (&[u32], u32, f32) {
        let mut row = (time * self.rows_per_second) as u32 as usize;
        if let Some(&first) = self.first_rows.get(row) {
            row = first as usize;
            for _ in 0..2 {
                row += usize::from(self.times.get(row + 1).is_some_and(|&next| next <= time));
            }
        }
        let (row, onward, t) = match self.times.get(row..) {
            Some(&[start, end, ..]) if start <= time && time < end => {
                (row, self.row_len, (time - start) / (end - start))
            }
            _ => self.search(time),
        };
        (&self.words.words()[row * self.row_len as usize..], onward, t)
    }

    #[inline(never)]
    fn search(&self, time: f32) -> (usize, u32, f32) {
        let row = self.times.partition_point(|&start| start <= time).saturating_sub(1);
        match self.times[row..] {
            [start, end, ..] => (row, self.row_len, (time - start) / (end - start)),
            _ => (row, 0, 0.0),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let Self { spans, words, times, first_rows, .. } = self;
        size_of_val(&**spans) + words.bytes() + size_of_val(&**times) + size_of_val(&**first_rows)
    }
}

fn first_rows(times: &[f32], rows_per_second: f32) -> Box<[u32]> {
    let is_off = |(row, time): (usize, &f32)| (time * rows_per_second - row as f32).abs() > 0.02;
    if !times.iter().enumerate().any(is_off) {
        return Box::default();
    }
    let passed = |part: usize| times.partition_point(|&time| time * rows_per_second <= part as f32);
    (0..times.len()).map(|part| passed(part).saturating_sub(1) as u32).collect()
}

/// The channels whose rounding stays within `slack`. Roundings are independent, so their squares add.
fn roundable(moving: &[Moving], leverage: &Leverage, slack: f64) -> &'static [Channel] {
    use Channel::{Location, Rotation};
    let miss = |it: &Moving| leverage.distance(it.slot, it.channel, it.rounding_error());
    let misses = Vec::from_iter(moving.iter().map(|it| (it, miss(it))));
    let fits = |channels: &&[Channel]| {
        let rounded = misses.iter().filter(|(it, _)| channels.contains(&it.channel));
        leverage.worst_chain(rounded.map(|(it, miss)| (it.slot, miss * miss))).sqrt() <= slack
    };
    // A root that travels far has long steps. A scale stays exact, so that 0 hides a node.
    [&[Location, Rotation][..], &[Rotation]].into_iter().find(fits).unwrap_or_default()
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
