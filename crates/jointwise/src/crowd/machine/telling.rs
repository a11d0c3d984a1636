//! The events of a voice as it moves on: the markers that it passes, and its end.

use std::ops::Range;

use super::animator::Animator;
use super::cues::Passed;
use super::cycle::{Blending, Member, floor};
use super::layer::Slot;
use super::transitions::INSTANT;
use super::voice::{Source, Span, Voice};
use crate::crowd::events::{Event, EventKind};
use crate::crowd::ids::EventId;

const ALWAYS: Range<f64> = f64::NEG_INFINITY..f64::INFINITY;

/// Whose markers were passed, over a piece of `seconds`.
#[derive(Clone, Copy)]
struct Telling<'a> {
    index: usize,
    slot: Slot,
    /// At the piece's start.
    before: &'a Voice,
    source: &'a Source<'a>,
    seconds: f64,
}

/// Which clip of a blend space leads over a piece. Footsteps of blended clips lie a little apart, so
/// a change between two of them would lose or double one. The lead passes to the strongest halfway
/// between contacts, and not at all in a blend that does not loop.
struct Lead<'a> {
    first: &'a Member,
    /// Who takes over, and at which position.
    handover: Option<(&'a Member, f64)>,
}

impl<'a> Lead<'a> {
    fn new(blend: &Blending<'a>, before: &Voice, after: &Voice) -> Self {
        let strongest = blend.strongest();
        let keeps =
            |it: &&Member| it.index != strongest.index && it.is_synced() && strongest.is_synced();
        let Some(first) = blend.all.get(usize::from(before.leader)).filter(keeps) else {
            return Self { first: strongest, handover: None };
        };
        let [from, to] = [before, after].map(|voice| floor(voice.position() + 0.5));
        let halfway = from as f64 + if from < to { 0.5 } else { -0.5 };
        Self { first, handover: (from != to && before.looping).then_some((strongest, halfway)) }
    }

    /// The times, on the scale of `span`, at which its markers lead.
    fn times(&self, span: &Span<'_>) -> Range<f64> {
        let Some((member, loops)) = span.member else { return ALWAYS };
        let is_first = member.index == self.first.index;
        match self.handover {
            Some((next, position)) if is_first || member.index == next.index => {
                let (later, time) = member.time_at(position);
                let time = time + (later - loops) * span.duration;
                if is_first == (span.to > span.from) {
                    ALWAYS.start..time
                } else {
                    time..ALWAYS.end
                }
            }
            _ if is_first => ALWAYS,
            _ => 0.0..0.0,
        }
    }
}

impl Animator<'_> {
    /// For a voice that is about to move on by `played` clip seconds, in a piece of `seconds`.
    #[inline(never)]
    pub(super) fn tell_markers(&mut self, index: usize, slot: Slot, played: f64, seconds: f64) {
        let (parts, before) = (self.parts, *self.layers[index].voice(slot));
        let source = before.source(parts, self.numbers);
        let after = before.advanced(&source, played);
        let (mut lead, mut hidden) = (None, None);
        if let Source::Blend(blend) = &source {
            let &mut Lead { first, handover } = lead.insert(Lead::new(blend, &before, &after));
            self.layers[index].voice_mut(slot).leader = handover.map_or(first, |it| it.0).index;
            hidden = blend.members().iter().all(|it| it.0.index != first.index).then_some(first);
        }
        let telling = Telling { index, slot, before: &before, source: &source, seconds };
        let mut tell = |span: Span<'_>| {
            if let Some(passed) = parts.cues.passed(&span) {
                let leads = lead.as_ref().map_or(ALWAYS, |lead| lead.times(&span));
                self.tell(telling, &span, &passed, leads);
            }
        };
        before.spans(&after, &source, played, &mut tell);
        if let Some(member) = hidden {
            tell(before.span(&after, member, 0.0));
        }
    }

    /// Tells of a voice that comes to its end within the piece.
    #[inline(never)]
    pub(super) fn watch_end(&mut self, index: usize, slot: Slot, seconds: f64) {
        let before = *self.layers[index].voice(slot);
        let (parts, source) = (self.parts, before.source(self.parts, self.numbers));
        if source.is_pose() {
            let telling = Telling { index, slot, before: &before, source: &source, seconds: 0.0 };
            let lead = match &source {
                Source::Blend(blend) => Some(Lead::new(blend, &before, &before)),
                _ => None,
            };
            before.spans(&before, &source, 0.0, |span| {
                let leads = lead.as_ref().map_or(ALWAYS, |lead| lead.times(&span));
                self.tell(telling, &span, &parts.cues.all(span.clip), leads);
            });
            return self.close(index, slot, EventKind::Finished, 0.0);
        }
        let speed = before.speed(parts, self.numbers, self.layers[index].speed);
        let change = if speed < 0.0 { 0.0 } else { 1.0 } - before.phase_in(&source);
        let wait = if change == 0.0 { 0.0 } else { before.seconds_for(&source, change) / speed };
        if wait <= seconds + INSTANT {
            self.close(index, slot, EventKind::Finished, wait.min(seconds));
        }
    }

    /// Once a clip that plays once has faded out, `ahead` seconds from now. Rounding or a change of
    /// speed may have left a little of it, whose events are not lost.
    pub(super) fn end_once(&mut self, index: usize, ahead: f64) {
        let (slot, start) = (Slot::Once(0), self.log.time);
        self.log.time += ahead;
        if self.layers[index].voice(slot).is_open {
            let rest = f64::MAX.copysign(self.layers[index].speed.into());
            self.tell_markers(index, slot, rest, 0.0);
            self.close(index, slot, EventKind::Finished, 0.0);
        }
        self.log.time = start;
        self.layers[index].plays_once = false;
    }

    fn tell(
        &mut self,
        telling: Telling<'_>,
        span: &Span<'_>,
        passed: &Passed<'_>,
        leads: Range<f64>,
    ) {
        let Telling { index, slot, before, source, seconds } = telling;
        let (layer, inputs) = (&self.layers[index], self.inputs());
        if inputs.weight_before_curves(index, layer) == 0.0 || layer.is_silent(slot) {
            return;
        }
        let weight = inputs.layer_weight(index, layer) * span.weight;
        let speed = before.speed(self.parts, self.numbers, layer.speed);
        let told = passed.count().min(self.log.room);
        self.log.all.skipped = self.log.all.skipped.saturating_add(passed.count() - told);
        for (marker, time) in (0..told).map(|nth| passed.nth(nth)) {
            // A clip without weight is only here while it keeps the lead.
            let leads = leads.contains(&time);
            if span.weight == 0.0 && !leads {
                continue;
            }
            let ahead = (before.seconds_until(source, span, time) / speed).max(0.0).min(seconds);
            let share = |slot| layer.even_share(slot, ahead as f32);
            let strongest = || layer.slots().max_by(|&a, &b| share(a).total_cmp(&share(b)));
            self.log.push(Event {
                clip: Some(span.clip),
                time: (self.log.time + ahead) as f32,
                weight: weight * share(slot),
                leads: leads && (layer.is_steady() || strongest() == Some(slot)),
                ..self.log.event(EventKind::Marker(EventId(marker.name)), index, before)
            });
        }
    }
}
