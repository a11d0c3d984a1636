//! SplitMix64 (Steele, Lea and Flood, 2014): seeded numbers that are the same on every machine.

pub(super) struct Sequence(pub u64);

impl Sequence {
    /// 24 bits.
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB) >> 40
    }

    /// From -1 to 1.
    pub(super) fn share(&mut self) -> f32 {
        self.next() as f32 / (1 << 23) as f32 - 1.0
    }

    pub(super) fn below(&mut self, count: usize) -> usize {
        self.next() as usize % count
    }
}
