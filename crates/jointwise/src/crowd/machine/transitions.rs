//! Which transition is next and when it holds, and taking it.

use super::animator::{Animator, smooth};
use super::graph::Transition;
use super::layer::Slot;
use super::voice::Voice;

/// Times within these seconds are one instant.
pub(super) const INSTANT: f64 = 1e-9;
/// A layer enters at most this many states in one instant, and none of them twice.
const LONGEST_CHAIN: usize = 16;

impl Animator<'_> {
    /// Takes the transitions that hold now, and notes each layer's next. Gives how many it took.
    #[inline]
    pub(super) fn settle(&mut self) -> u64 {
        let mut taken = 0;
        for index in 0..self.layers.len() {
            let is_due = |due: Option<(u32, f64)>| due.is_some_and(|(_, wait)| wait <= INSTANT);
            if !is_due(self.layers[index].due) {
                self.layers[index].due = self.next_transition(index, &[]);
            }
            if is_due(self.layers[index].due) {
                taken += self.take_chain(index);
            }
        }
        if taken > 0 {
            for trigger in self.triggers.iter_mut().filter(|it| it.used_by.is_some()) {
                *trigger = Default::default();
            }
        }
        taken
    }

    #[inline(never)]
    fn take_chain(&mut self, index: usize) -> u64 {
        let (mut entered, mut count) = ([0; LONGEST_CHAIN], 0);
        while let Some((next, _)) = self.layers[index].due.filter(|&(_, wait)| wait <= INSTANT) {
            let transition = &self.parts.machine.transitions[next as usize];
            // Another layer may have used its trigger since it was noted.
            if self.allows(transition, index, 0.0) {
                self.take(index, next, transition);
                entered[count] = transition.to;
                count += 1;
            }
            self.layers[index].due = if count < LONGEST_CHAIN {
                self.next_transition(index, &entered[..count])
            } else {
                None
            };
        }
        count as u64
    }

    fn take(&mut self, index: usize, number: u32, transition: &Transition) {
        for &trigger in &transition.triggers {
            self.triggers[trigger as usize].used_by = Some(index as u32);
        }
        self.leave(index, Slot::State(self.layers[index].states.target()));
        let (from, voice) = (self.layers[index].current().state(), self.start(transition.to));
        let may_resume = voice.looping && from != voice.state();
        let resumes = |shown: &Voice| may_resume && shown.state() == voice.state();
        self.layers[index].states.fade_to(voice, smooth(1.0, transition.duration), resumes);
        self.note_entry(index, from, Some(number));
    }

    /// The transition that holds soonest while the parameters stay as they are; of several, the
    /// first. None leads at once to a state that was just `entered`.
    pub(super) fn next_transition(&self, index: usize, entered: &[u32]) -> Option<(u32, f64)> {
        let machine = &self.parts.machine;
        let current = self.layers[index].current().state()?;
        let mut soonest: Option<(u32, f64)> = None;
        let mut consider = |number: u32, transition: &Transition| {
            if !self.allows(transition, index, 0.0) {
                return;
            }
            let Some(wait) = self.wait(transition, index) else { return };
            let is_sooner = soonest.is_none_or(|(other, least)| {
                wait < least - INSTANT || (wait <= least + INSTANT && number < other)
            });
            let closes_ring = wait <= INSTANT && entered.contains(&transition.to);
            if is_sooner && !closes_ring && self.allows(transition, index, wait) {
                soonest = Some((number, wait));
            }
        };
        for &number in &machine.states[current as usize].exits {
            consider(number, &machine.transitions[number as usize]);
        }
        for &number in &machine.from_any[index] {
            let transition = &machine.transitions[number as usize];
            if transition.to != current {
                consider(number, transition);
            }
        }
        soonest
    }

    /// Whether its parameters and triggers hold, `ahead` seconds from now.
    #[inline]
    fn allows(&self, transition: &Transition, layer: usize, ahead: f64) -> bool {
        let is_set = |&at: &u32| {
            let trigger = self.triggers[at as usize];
            f64::from(trigger.seconds_left) > ahead && trigger.used_by != Some(layer as u32)
        };
        transition.triggers.iter().all(is_set)
            && (transition.comparisons.iter())
                .all(|&(at, comparison, value)| comparison.holds(self.numbers[at as usize], value))
    }

    /// The seconds until its conditions on the phase hold, if they ever do.
    fn wait(&self, transition: &Transition, index: usize) -> Option<f64> {
        if !transition.at_end && transition.phases.is_none() {
            return Some(0.0);
        }
        let (layer, voice) = (&self.layers[index], self.layers[index].current());
        let (source, speed) = (
            voice.source(self.parts, self.numbers),
            voice.speed(self.parts, self.numbers, layer.speed),
        );
        let (mut phase, [mut least, mut greatest]) =
            (voice.phase_in(&source), transition.phases.unwrap_or([0.0, 1.0]));
        if source.is_pose() {
            return (greatest == 1.0).then_some(0.0);
        }
        // Backward is forward in a mirror. A loop is then at its start, not its end, at phase 0.
        if speed < 0.0 {
            phase = if voice.looping && phase == 0.0 { 0.0 } else { 1.0 - phase };
            [least, greatest] = [1.0 - greatest, 1.0 - least];
        }
        if transition.at_end {
            least = 1.0;
        }
        let change = match phase {
            _ if least > greatest => return None,
            _ if phase < least => least - phase,
            _ if phase <= greatest => return Some(0.0),
            _ if voice.looping => 1.0 - phase + least,
            _ => return None,
        };
        (speed != 0.0)
            .then(|| (voice.seconds_for(&source, change.copysign(speed)) / speed).max(0.0))
    }
}
