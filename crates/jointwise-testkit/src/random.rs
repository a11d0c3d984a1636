//! Seeded random inputs.

use glam::{Quat, Vec3, Vec4};

/// A small seeded generator (SplitMix64) that gives the same values on every platform.
#[derive(Debug, Clone)]
pub struct Random(u64);

impl Random {
    /// Starts the sequence of `seed`.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Sixty-four random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    /// An index below `count`.
    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }

    /// Uniform from `low` to `high`.
    pub fn range(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * ((self.bits() >> 40) as f32 / (1 << 24) as f32)
    }

    /// True with the given probability.
    pub fn chance(&mut self, probability: f32) -> bool {
        self.range(0.0, 1.0) < probability
    }

    /// Each component uniform from `low` to `high`.
    pub fn vector(&mut self, low: f32, high: f32) -> Vec3 {
        Vec3::new(self.range(low, high), self.range(low, high), self.range(low, high))
    }

    /// Uniform over unit vectors.
    pub fn direction(&mut self) -> Vec3 {
        self.rotation() * Vec3::X
    }

    /// Uniform over rotations.
    pub fn rotation(&mut self) -> Quat {
        loop {
            let point: Vec4 = self.vector(-1.0, 1.0).extend(self.range(-1.0, 1.0));
            if (0.01..=1.0).contains(&point.length_squared()) {
                return Quat::from_vec4(point.normalize());
            }
        }
    }
}
