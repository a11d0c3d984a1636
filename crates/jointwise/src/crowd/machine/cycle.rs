//! Marker-based synchronisation: the clips of a blend space share one position, which counts steps.
//! Each clip maps it to its own time through its foot contacts, and the step takes the weighted mean
//! of the clips' seconds. So a clip that plays alone keeps its own timing.

use std::hint::select_unpredictable;

use glam::Vec2;

use super::compile::Context;
use super::description::StateDescription;
use crate::Error;
use crate::clip::{BlendSpace, gait};

/// A clip that is shorter, in seconds, is a pose.
pub(super) const SHORTEST: f64 = 1e-6;
/// No advance takes more steps, so that a position stays far within the integers of an `f64`.
pub(super) const MOST_STEPS: f64 = 1e9;
/// Clips that step lead over an idle from this weight in all. Under it, their steps hardly show.
const LEAST_STEPPING: f32 = 0.1;

#[derive(Debug)]
pub(in crate::crowd) struct Blend {
    space: BlendSpace,
    by: [u32; 2],
    members: Vec<Member>,
    /// In one cycle.
    pub steps: f64,
}

#[derive(Debug)]
pub(super) struct Member {
    pub clip: u32,
    /// Its place in the blend space.
    pub index: u16,
    pub duration: f64,
    /// The times of its contacts, and then the first again, a loop later. Empty for a pose or an
    /// idle, which keeps its own clock and does not slow the others down.
    contacts: Box<[f64]>,
}

/// A blend space at the present values of its parameters.
pub(super) struct Blending<'a> {
    members: [(&'a Member, f32); 3],
    count: usize,
    /// With those that have no weight.
    pub all: &'a [Member],
    pub steps: f64,
}

impl Blend {
    pub(super) fn new(
        state: &StateDescription,
        clips: &[u32],
        by: &[u32],
        context: &Context<'_>,
    ) -> Result<Self, Error> {
        let space = BlendSpace::new(&state.at, by.len())?;
        let own = Vec::from_iter(clips.iter().map(|&it| &context.description.clips[it as usize]));
        let gait::Alignment { steps, contacts } = match state.looping {
            true => {
                let durations = Vec::from_iter(own.iter().map(|clip| clip.duration()));
                let found = context.gaits.get(clips).filter(|it| it.fits(&durations, SHORTEST));
                found.cloned().ok_or_else(|| Error::invalid("the steps", "do not fit the clips"))?
            }
            false => gait::Alignment { steps: 1, contacts: vec![Some(vec![0.0]); own.len()] },
        };
        let members = clips.iter().zip(own).zip(contacts).zip(0..);
        let members = members.map(|(((&clip, own), contacts), index)| {
            let duration = f64::from(own.duration());
            let times = contacts.filter(|_| duration >= SHORTEST).unwrap_or_default();
            let again = times.first().map(|&first| f64::from(first) + duration);
            Member {
                clip,
                index,
                duration,
                contacts: times.into_iter().map(f64::from).chain(again).collect(),
            }
        });
        let by = [by[0], by[by.len() - 1]];
        Ok(Self { space, by, members: members.collect(), steps: steps as f64 })
    }

    #[inline(always)]
    pub(super) fn at(&self, parameters: &[f32]) -> Blending<'_> {
        let [x, y] = self.by;
        let weights = self.space.weights(Vec2::new(parameters[x as usize], parameters[y as usize]));
        let member = |at: usize| (&self.members[weights[at].0 as usize], weights[at].1);
        let count = 1 + usize::from(weights[1].1 > 0.0) + usize::from(weights[2].1 > 0.0);
        Blending {
            members: [member(0), member(1), member(2)],
            count,
            all: &self.members,
            steps: self.steps,
        }
    }
}

impl Member {
    #[inline]
    pub(super) fn is_synced(&self) -> bool {
        !self.contacts.is_empty()
    }

    /// The whole loops at `position`, and the seconds from there, which may pass the duration.
    #[inline(always)]
    pub(super) fn time_at(&self, position: f64) -> (f64, f64) {
        let step = floor(position);
        let (loops, from, to) = self.step(step);
        (loops as f64, from + (position - step as f64) * (to - from))
    }

    /// The position at which its time is `seconds` past the start of loop number `loops`.
    pub(super) fn position_at(&self, loops: f64, seconds: f64) -> f64 {
        let more = floor((seconds - self.contacts[0]) / self.duration) as f64;
        let (seconds, count) = (seconds - more * self.duration, self.contacts.len() - 1);
        let at = self.contacts[1..count].partition_point(|&contact| contact <= seconds);
        let (from, to) = (self.contacts[at], self.contacts[at + 1]);
        (loops + more) * count as f64 + at as f64 + (seconds - from) / (to - from)
    }

    #[inline(always)]
    pub(super) fn step_seconds(&self, step: i64) -> f64 {
        let (_, from, to) = self.step(step);
        to - from
    }

    /// The loop that a step is in, and the times there at which it starts and ends.
    #[inline(always)]
    fn step(&self, step: i64) -> (i64, f64, f64) {
        // Nearly every cycle has two steps, and a division is slow.
        if self.contacts.len() == 3 {
            let at = (step & 1) as usize;
            return (step >> 1, self.contacts[at], self.contacts[at + 1]);
        }
        let count = self.contacts.len() as i64 - 1;
        let at = step.rem_euclid(count) as usize;
        (step.div_euclid(count), self.contacts[at], self.contacts[at + 1])
    }
}

impl<'a> Blending<'a> {
    #[inline]
    pub(super) fn members(&self) -> &[(&'a Member, f32)] {
        &self.members[..self.count]
    }

    /// Of equals, the first. One that steps goes before an idle, unless the steps hardly show.
    #[inline(always)]
    pub(super) fn strongest(&self) -> &'a Member {
        let stepping = self.members.map(|(member, weight)| weight * f32::from(member.is_synced()));
        let steps = stepping.iter().sum::<f32>() >= LEAST_STEPPING;
        let [a, b, c] = if steps { stepping } else { self.members.map(|it| it.1) };
        let [(first, _), (second, _), (third, _)] = self.members;
        let (best, rank) = select_unpredictable(b > a, (second, b), (first, a));
        select_unpredictable(c > rank, third, best)
    }

    /// The position at which the strongest clip is at its time 0.
    pub(super) fn start(&self) -> f64 {
        let strongest = self.strongest();
        if strongest.is_synced() { strongest.position_at(0.0, 0.0) } else { 0.0 }
    }

    /// The seconds of an average step; 0 if all clips are poses.
    pub(super) fn mean_step(&self) -> f64 {
        self.mean(1.0, |member| member.duration / (member.contacts.len() - 1) as f64)
    }

    /// The seconds that it takes from position 0 to `position`, but for a constant.
    pub(super) fn clock(&self, position: f64) -> f64 {
        self.mean(position, |member| {
            let (loops, seconds) = member.time_at(position);
            loops * member.duration + seconds
        })
    }

    /// During that step. It is not finite if all clips are poses.
    #[inline(always)]
    pub(super) fn steps_per_second(&self, step: i64) -> f64 {
        let (sum, total) = self.weigh(1.0, |member| member.step_seconds(step));
        total / sum
    }

    /// Where it is, `seconds` after `position`.
    #[inline(always)]
    pub(super) fn after(&self, position: f64, seconds: f64) -> f64 {
        let step = floor(position);
        let next = position + seconds * self.steps_per_second(step);
        if (step as f64..step as f64 + 1.0).contains(&next) {
            return next;
        }
        self.after_contacts(position, seconds)
    }

    #[inline(never)]
    fn after_contacts(&self, position: f64, seconds: f64) -> f64 {
        let mean_step = self.mean_step();
        if mean_step < SHORTEST * SHORTEST {
            return position;
        }
        let steps = (seconds / mean_step).clamp(-MOST_STEPS, MOST_STEPS);
        let goal = self.clock(position) + steps * mean_step;
        // The mean leads to within a loop of the goal.
        let mut step = floor(position + steps) as f64;
        while self.clock(step) > goal {
            step -= 1.0;
        }
        while self.clock(step + 1.0) <= goal {
            step += 1.0;
        }
        step + (goal - self.clock(step)) / (self.clock(step + 1.0) - self.clock(step))
    }

    /// The weighted mean over the clips that share the position. With none, it is the seconds of
    /// `steps` steps of the others.
    fn mean(&self, steps: f64, seconds_of: impl Fn(&Member) -> f64) -> f64 {
        let (sum, total) = self.weigh(steps, seconds_of);
        sum / total
    }

    /// That mean, as a fraction.
    #[inline(always)]
    fn weigh(&self, steps: f64, seconds_of: impl Fn(&Member) -> f64) -> (f64, f64) {
        let (mut sum, mut total, mut unsynced) = (0.0, 0.0, 0.0);
        for &(member, weight) in self.members() {
            if member.is_synced() {
                sum += f64::from(weight) * seconds_of(member);
                total += f64::from(weight);
            } else {
                unsynced += f64::from(weight) * member.duration;
            }
        }
        if total > 0.0 { (sum, total) } else { (unsynced * steps, self.steps) }
    }
}

/// Without the call that `f64::floor` is on a baseline x86-64.
#[inline(always)]
pub(super) fn floor(value: f64) -> i64 {
    let toward_zero = value.max(-4e18) as i64;
    toward_zero - i64::from(toward_zero as f64 > value)
}
