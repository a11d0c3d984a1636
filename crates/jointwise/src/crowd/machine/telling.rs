//! The events of a voice as it moves on: the markers that it passes, and its end.

use std::ops::Range;

use super::animator::Animator;
use super::cues::Passed;
use super::cycle::{Blending, Member, floor};
use super::layer::Slot;
use super::span::Span;
use super::transitions::INSTANT;
use super::voice::{Source, Voice};
use crate::crowd::events::{Event, EventKind};
use crate::crowd::ids::EventId;

const ALWAYS: Range<f64> = f64::NEG_INFINITY..f64::INFINITY;

/// Whose markers are passed, over a piece of `seconds`.
pub(super) struct Teller<'a> {
    index: usize,
    slot: Slot,
    /// At the piece's start.
    before: &'a Voice,
    source: &'a Source<'a>,
    seconds: f64,
    lead: Option<Lead<'a>>,
}

impl<'a> Teller<'a> {
    #[inline]
    pub(super) fn new(
        index: usize,
        slot: Slot,
        before: &'a Voice,
        after: &Voice,
        source: &'a Source<'a>,
        seconds: f64,
    ) -> Self {
        let lead = match source {
            Source::Blend(blend) => Some(Lead::new(blend, before, after)),
            _ => None,
        };
        Self { index, slot, before, source, seconds, lead }
    }

    /// The clip that leads at the piece's start, if that has no weight.
    #[inline]
    pub(super) fn hidden_leader(&self) -> Option<&'a Member> {
        let (Source::Blend(blend), Some(Lead { first, .. })) = (self.source, &self.lead) else {
            return None;
        };
        blend.members().iter().all(|it| it.0.index != first.index).then_some(first)
    }

    /// At the piece's end.
    #[inline]
    pub(super) fn leader(&self) -> u16 {
        let last = |lead: &Lead<'_>| lead.handover.map_or(lead.first, |it| it.0).index;
        self.lead.as_ref().map_or(self.before.leader, last)
    }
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
    #[inline]
    pub(super) fn tell_markers(&mut self, teller: &Teller<'_>, span: &Span<'_>) {
        if let Some(passed) = self.parts.cues.passed(span) {
            self.tell(teller, span, &passed);
        }
    }

    /// Tells of a voice that comes to its end within the piece.
    #[inline(never)]
    pub(super) fn watch_end(&mut self, index: usize, slot: Slot, seconds: f64) {
        let before = *self.layers[index].voice(slot);
        let (parts, source) = (self.parts, before.source(self.parts, self.numbers));
        if source.is_pose() {
            let teller = Teller::new(index, slot, &before, &before, &source, 0.0);
            before.spans(&before, &source, 0.0, |span| {
                self.tell(&teller, &span, &parts.cues.all(span.clip))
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
        let voice = *self.layers[index].voice(slot);
        if voice.is_open {
            let source = voice.source(self.parts, self.numbers);
            let teller = Teller::new(index, slot, &voice, &voice, &source, 0.0);
            let rest = f64::MAX.copysign(self.layers[index].speed.into());
            voice.spans(&voice, &source, rest, |span| self.tell_markers(&teller, &span));
            self.close(index, slot, EventKind::Finished, 0.0);
        }
        self.log.time = start;
        self.layers[index].plays_once = false;
    }

    #[inline(never)]
    fn tell(&mut self, teller: &Teller<'_>, span: &Span<'_>, passed: &Passed<'_>) {
        let &Teller { index, slot, before, source, seconds, ref lead } = teller;
        let (layer, inputs) = (&self.layers[index], self.inputs());
        if inputs.weight_before_curves(index, layer) == 0.0 || layer.is_silent(slot) {
            return;
        }
        let weight = inputs.layer_weight(index, layer) * span.weight;
        let speed = before.speed(self.parts, self.numbers, layer.speed);
        let leads = lead.as_ref().map_or(ALWAYS, |lead| lead.times(span));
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
