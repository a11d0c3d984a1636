//! Leaving out the keys of a channel that stands still.

use std::collections::HashMap;

use jointwise::clip::Interpolation;

use super::animation::Values;
use super::{AnimationRef, GltfBuilder, TimesRef};

/// Times of its own cost a channel about as much as this many keys.
const LEAST_SAVED: usize = 32;

impl GltfBuilder {
    /// Leaves out the keys that equal both their neighbours, in each channel of `animation` that
    /// mostly stands still. No value changes at any time. The first channel keeps all its keys, so
    /// that the animation still has its frames.
    pub fn drop_holds(&mut self, animation: AnimationRef) {
        let mut known: HashMap<Vec<u32>, TimesRef> = HashMap::new();
        for channel in self.animations[animation.0].channels.iter_mut().skip(1) {
            let times = &self.times[channel.times.0];
            let kept = match &mut channel.values {
                _ if channel.interpolation == Interpolation::Cubic => None,
                Values::Vectors(values) => thin(values, times),
                Values::Rotations(values) => thin(values, times),
                Values::Numbers(values, _) => thin(values, times),
                Values::Flags(values) => thin(values, times),
            };
            let Some(kept) = kept else { continue };
            channel.times = *known
                .entry(kept.iter().map(|time| time.to_bits()).collect())
                .or_insert_with(|| {
                    self.times.push(kept);
                    TimesRef(self.times.len() - 1)
                });
        }
    }
}

/// Gives the times that are left, if at least half of the keys could go.
fn thin<T: Copy + PartialEq>(values: &mut Vec<T>, times: &[f32]) -> Option<Vec<f32>> {
    let (count, width) = (times.len(), values.len() / times.len());
    let key = |index: usize| &values[index * width..][..width];
    let is_held = |index: usize| {
        (1..count - 1).contains(&index)
            && key(index - 1) == key(index)
            && key(index) == key(index + 1)
    };
    // Most channels move throughout, which a few of their keys show.
    if !(0..count).step_by(LEAST_SAVED / 2).any(is_held) {
        return None;
    }
    let kept: Vec<usize> = (0..count).filter(|&index| !is_held(index)).collect();
    if count - kept.len() < LEAST_SAVED.max(count / 2) {
        return None;
    }
    *values = kept.iter().flat_map(|&index| key(index)).copied().collect();
    Some(kept.into_iter().map(|index| times[index]).collect())
}
