//! The times of keys, bit for bit: a frame at the clip's rate, and how far a time is off that frame.

use super::numbers::Sparse;
use super::range::Coder;

/// In frames a second.
const USUAL_RATES: [f32; 8] = [30.0, 24.0, 25.0, 60.0, 50.0, 120.0, 100.0, 1000.0];

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct TimeCoder {
    rate: f32,
    gaps: Sparse,
    misses: Sparse,
}

impl TimeCoder {
    /// Stores or reads the rate.
    pub(super) fn new(coder: &mut impl Coder, rate: f32) -> Self {
        Self { rate: f32::from_bits(coder.bits(32, rate.to_bits())), ..Self::default() }
    }

    /// The times that it reads are not checked.
    pub(super) fn code(&mut self, coder: &mut impl Coder, times: &mut [f32]) {
        let mut frame = u32::MAX;
        for time in times {
            let next = frame.wrapping_add(1);
            let skipped = nearest_frame(*time, self.rate).wrapping_sub(next);
            frame = next.wrapping_add_signed(self.gaps.signed(coder, skipped as i32));
            let on_frame = frame_bits(frame, self.rate);
            let miss = self.misses.signed(coder, time.to_bits().wrapping_sub(on_frame) as i32);
            *time = f32::from_bits(on_frame.wrapping_add_signed(miss));
        }
    }

    pub(super) fn has_valid_rate(&self) -> bool {
        self.rate.is_normal() && self.rate > 0.0
    }
}

/// The frame rate at which `timelines` take about the fewest bits.
pub(super) fn best_rate(timelines: &[&[f32]]) -> f32 {
    let longest = timelines.iter().max_by_key(|times| times.len()).copied().unwrap_or_default();
    let own = match longest {
        [first, .., last] => {
            let gaps = longest.array_windows().map(|[a, b]| f64::from(b - a));
            let (least, span) = (gaps.fold(f64::MAX, f64::min), f64::from(last - first));
            [(longest.len() - 1) as f64, (span / least).round()]
                .map(|frames| (frames / span) as f32)
        }
        _ => [0.0; 2],
    };
    let cost = |&rate: &f32| -> u64 {
        let mut bits = 0;
        for times in timelines {
            let mut before = 0;
            for &time in *times {
                let frame = nearest_frame(time, rate);
                let miss = time.to_bits().abs_diff(frame_bits(frame, rate));
                let lengths = [miss, frame.abs_diff(before)].map(super::numbers::bit_length);
                bits += u64::from(lengths[0] + lengths[1]);
                before = frame;
            }
        }
        bits
    };
    let rates = USUAL_RATES.into_iter().chain(own).filter(|rate| rate.is_normal());
    rates.min_by_key(cost).unwrap_or(USUAL_RATES[0])
}

fn nearest_frame(time: f32, rate: f32) -> u32 {
    (f64::from(time) * f64::from(rate) + 0.5) as u32
}

fn frame_bits(frame: u32, rate: f32) -> u32 {
    ((f64::from(frame) / f64::from(rate)) as f32).to_bits()
}
