//! How long the pendulum of each bone is, and how much damping it needs.
//!
//! A bone does not pull back on the one above it. If each swung as a pendulum of its own length, the
//! top one would take all of a jolt, and a chain of short bones would tie itself in knots. So each
//! swings as a longer pendulum, which stands for the load that it carries. The chain then moves alike
//! however many bones it is cut into.

use super::layout::Springs;

/// Keeps a bone of almost no length from overflowing.
const LONGEST_LEVER: f32 = 1e6;

/// Where a link lies along its chain, at rest.
pub(super) struct Stretch {
    pub start: f32,
    pub length: f32,
}

impl Springs {
    /// `stretches` are by link.
    pub(super) fn fit_pendulums(&mut self, stretches: &[Stretch]) {
        let mut ends = Vec::from_iter(stretches.iter().map(|it| it.start + it.length));
        for (index, link) in self.links.iter().enumerate().rev() {
            if let Some(parent) = link.parent {
                ends[parent] = ends[parent].max(ends[index]);
            }
        }
        for (index, chain) in self.chains.iter_mut().enumerate() {
            chain.reach = (ends[index] / stretches[index].length).max(1.0);
        }
        let mut depths = vec![0.0; self.links.len()];
        for (index, link) in self.links.iter_mut().enumerate() {
            let above = link.parent.map_or(0.0, |parent| depths[parent]);
            depths[index] = above;
            let Some(spring) = link.spring else { continue };
            if !self.settings[spring].relative {
                // The mean of the whole branch and of what hangs here, so that its end is the livelier.
                let Stretch { start, length } = stretches[index];
                let lever = (ends[index] - 0.5 * start) / length;
                link.lever = if lever > 1.0 { lever.min(LONGEST_LEVER) } else { 1.0 };
            }
            link.least_damping = least_damping(above);
            depths[index] += link.lever.recip();
        }
    }
}

/// At resonance, a bone with a lever of 1 multiplies the swing of the one above it by
/// `1 / (2 ζ √(1 - ζ²))`, so a long chain would whip itself up. This ζ keeps the factor to
/// `(depth + 1) / depth`, where each bone above counts as one over its lever.
fn least_damping(depth: f32) -> f32 {
    let share = depth / (depth + 1.0);
    (0.5 - 0.5 * (1.0 - share * share).sqrt()).sqrt()
}
