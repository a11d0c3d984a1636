//! An adaptive binary range coder (Martin, 1979), in integers only.
//!
//! Writing and reading share one trait, so that one function describes a part of the stream for both.

/// The range is topped up whenever it falls below this.
const LEAST_RANGE: u32 = 1 << 24;
/// Of 65,536. No decision is certain, so each one uses up some of the stream.
const LEAST_CHANCE: i32 = 256;
/// A model forgets what it saw about this many decisions ago.
const MEMORY: usize = 120;

/// How far a model moves toward its n-th decision, of 32,768: the Krichevsky-Trofimov estimate.
const RATES: [i32; MEMORY] = {
    let (mut rates, mut seen) = ([0; MEMORY], 0);
    while seen < MEMORY {
        rates[seen] = 32_768 / (seen as i32 + 3);
        seen += 1;
    }
    rates
};

/// What has been learnt about one kind of decision.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bit {
    /// That it is false, of 65,536.
    chance: u16,
    seen: u8,
}

impl Default for Bit {
    fn default() -> Self {
        Self { chance: 1 << 15, seen: 0 }
    }
}

impl Bit {
    /// The part of `range` that stands for false.
    #[inline(always)]
    fn split(self, range: u32) -> u32 {
        (range >> 16) * u32::from(self.chance)
    }

    #[inline(always)]
    fn learn(&mut self, value: bool) {
        let goal = if value { LEAST_CHANCE } else { 65_536 - LEAST_CHANCE };
        let chance = i32::from(self.chance);
        self.chance = (chance + (((goal - chance) * RATES[self.seen as usize]) >> 15)) as u16;
        self.seen += u8::from((self.seen as usize) < MEMORY - 1);
    }
}

/// A writer stores `value` and returns it. A reader ignores it, and returns what was stored.
pub(super) trait Coder {
    fn bit(&mut self, model: &mut Bit, value: bool) -> bool;

    /// The low `count` bits of `value`, at most 8, each as likely set as not.
    fn few_bits(&mut self, count: u32, value: u32) -> u32;

    /// Likewise, at most 32.
    #[inline(always)]
    fn bits(&mut self, mut count: u32, value: u32) -> u32 {
        let mut result = 0;
        while count > 0 {
            let part = count.min(8);
            count -= part;
            result |= self.few_bits(part, value >> count) << count;
        }
        result
    }
}

pub(super) struct Writer {
    bytes: Vec<u8>,
    low: u32,
    range: u32,
}

impl Writer {
    pub(super) fn new() -> Self {
        Self { bytes: Vec::new(), low: 0, range: u32::MAX }
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(self.low.to_be_bytes());
        self.bytes
    }

    #[inline(always)]
    fn narrow(&mut self, start: u32, range: u32) {
        let (low, carries) = self.low.overflowing_add(start);
        if carries {
            for byte in self.bytes.iter_mut().rev() {
                *byte = byte.wrapping_add(1);
                if *byte != 0 {
                    break;
                }
            }
        }
        self.low = low;
        self.range = range;
        while self.range < LEAST_RANGE {
            self.bytes.push((self.low >> 24) as u8);
            self.low <<= 8;
            self.range <<= 8;
        }
    }
}

impl Coder for Writer {
    #[inline(always)]
    fn bit(&mut self, model: &mut Bit, value: bool) -> bool {
        let split = model.split(self.range);
        if value {
            self.narrow(split, self.range - split)
        } else {
            self.narrow(0, split)
        }
        model.learn(value);
        value
    }

    #[inline(always)]
    fn few_bits(&mut self, count: u32, value: u32) -> u32 {
        let (value, range) = (value & ((1 << count) - 1), self.range >> count);
        self.narrow(value * range, range);
        value
    }
}

/// Reads zeros past the end of its bytes, and remembers that it did.
pub(super) struct Reader<'a> {
    bytes: &'a [u8],
    next: usize,
    /// From the start of the range. In a damaged stream it may lie past the end.
    offset: u32,
    range: u32,
}

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let mut reader = Self { bytes, next: 0, offset: 0, range: u32::MAX };
        for _ in 0..4 {
            reader.take_byte();
        }
        reader
    }

    pub(super) fn has_overrun(&self) -> bool {
        self.next > self.bytes.len()
    }

    /// Whether the bytes that are left are enough for `decisions`, at the least that one costs.
    pub(super) fn could_hold(&self, decisions: usize) -> bool {
        let bytes = (self.bytes.len() + 4).saturating_sub(self.next);
        decisions / (8 * 65_536 / LEAST_CHANCE as usize) < bytes
    }

    /// Whether it stands exactly where a writer finished.
    pub(super) fn is_finished(&self) -> bool {
        self.next == self.bytes.len() && self.offset == 0
    }

    #[inline(always)]
    fn take_byte(&mut self) {
        self.offset = self.offset << 8 | self.bytes.get(self.next).map_or(0, |&it| u32::from(it));
        self.next = self.next.saturating_add(1);
    }

    #[inline(always)]
    fn narrow(&mut self, start: u32, range: u32) {
        self.offset -= start;
        self.range = range;
        while self.range < LEAST_RANGE {
            self.take_byte();
            self.range <<= 8;
        }
    }
}

impl Coder for Reader<'_> {
    #[inline(always)]
    fn bit(&mut self, model: &mut Bit, _: bool) -> bool {
        let split = model.split(self.range);
        let value = self.offset >= split;
        if value {
            self.narrow(split, self.range - split)
        } else {
            self.narrow(0, split)
        }
        model.learn(value);
        value
    }

    #[inline(always)]
    fn few_bits(&mut self, count: u32, _: u32) -> u32 {
        let range = self.range >> count;
        let value = (self.offset / range).min((1 << count) - 1);
        self.narrow(value * range, range);
        value
    }
}
