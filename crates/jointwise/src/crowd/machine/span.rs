//! The stretches of its clips that a voice passes as it moves on.

use super::cycle::{Member, SHORTEST};
use super::voice::{Source, Voice};

/// The stretch of one clip that a voice has just passed.
pub(super) struct Span<'a> {
    pub clip: usize,
    /// Within the voice.
    pub weight: f32,
    pub duration: f64,
    /// Within the clip.
    pub from: f64,
    /// Counting on over loops.
    pub to: f64,
    pub looping: bool,
    /// In a blend space: the clip, and the loop that `from` is in.
    pub member: Option<(&'a Member, f64)>,
}

impl Voice {
    /// Visits the stretch that each clip has passed, where an advance by `seconds` led to `after`.
    #[inline(always)]
    pub(super) fn spans<'a>(
        &self,
        after: &Self,
        source: &Source<'a>,
        seconds: f64,
        mut visit: impl FnMut(Span<'a>),
    ) {
        match *source {
            Source::Nothing => {}
            Source::Clip { clip, duration } => {
                let ((to, looping), from) = (self.time_after(duration, seconds), self.time());
                let clip = clip as usize;
                visit(Span { clip, weight: 1.0, duration, from, to, looping, member: None });
            }
            Source::Blend(ref blend) => {
                for &(member, weight) in blend.members() {
                    visit(self.span(after, member, weight));
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn span<'a>(&self, after: &Self, member: &'a Member, weight: f32) -> Span<'a> {
        let ((loops, from), (later, to)) = (self.time_of(member), after.time_of(member));
        let (clip, duration) = (member.clip as usize, member.duration);
        let (to, looping) = (to + (later - loops) * duration, self.looping && duration >= SHORTEST);
        Span { clip, weight, duration, from, to, looping, member: Some((member, loops)) }
    }

    /// The clip seconds after which, from here, the clip of `span` is at `time`.
    pub(super) fn seconds_until(&self, source: &Source<'_>, span: &Span<'_>, time: f64) -> f64 {
        match (source, span.member) {
            (Source::Blend(blend), Some((member, loops))) if member.is_synced() => {
                blend.clock(member.position_at(loops, time)) - blend.clock(self.position())
            }
            _ => time - span.from,
        }
    }
}
