//! What a solver keeps of one character from frame to frame, for a warm start.

use super::linkage::Linkage;
use crate::Error;
use crate::rig::take_mut;
use crate::simd::{Lanes, Mask, Quats, prefetch_following};

/// A part of what a [`Solver`](super::Solver) remembers of one character's last frame. Each has
/// [`memory_len`](super::Solver::memory_len) of them. The default remembers nothing: start from
/// that, and go back to it after a teleport.
#[doc(alias("warm start", "temporal coherence"))]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Memory([f32; 4]);

/// Where each thing is among one character's [`Memory`].
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// The [`State`], and the tracker's speed, attempts and seconds of easing.
    Header,
    /// How far the solver had moved the root.
    Travel,
    /// The way to the pole, and the twist. No solver has both that and travel.
    Pole,
    /// By tip.
    GoalPoint(usize),
    GoalRotation(usize),
    /// By joint: the solution at full weight, the incoming pose, and the pose that it heads for.
    Solved(usize),
    Incoming(usize),
    Guide(usize),
    /// That of a [`Wandering`], which has no guide.
    Pace,
}

impl Slot {
    #[inline(always)]
    fn index(self, tips: usize) -> usize {
        let joints = 2 + 2 * tips;
        match self {
            Self::Header => 0,
            Self::Travel | Self::Pole => 1,
            Self::GoalPoint(tip) => 2 + 2 * tip,
            Self::GoalRotation(tip) => 3 + 2 * tip,
            Self::Solved(joint) => joints + 3 * joint,
            Self::Incoming(joint) => joints + 3 * joint + 1,
            Self::Guide(joint) => joints + 3 * joint + 2,
            Self::Pace => joints + 2,
        }
    }
}

/// A drift in the null space.
#[derive(Clone, Copy)]
pub(super) struct Wandering {
    /// The number of the seeded pose that it heads for.
    pub posture: u16,
    /// Radians in a sixtieth of a second.
    pub pace: f32,
}

/// What the rest of a memory holds. A positive state has a last frame.
#[derive(Clone, Copy)]
pub(super) enum State {
    /// It is to wander, from nothing.
    SettingOut = -1,
    Empty = 0,
    Known = 1,
    /// It has a guide too.
    Guided = 2,
    /// It is guided, and off a goal that another pose meets.
    Detoured = 3,
    /// It wanders toward the posture whose number stands in place of the attempts.
    Wandering = 4,
    /// It is guided, and turns faster than the top speed to keep up with its goal.
    Hurried = 5,
}

impl State {
    const fn number(self) -> f32 {
        self as i8 as f32
    }

    #[inline(always)]
    pub(super) fn code<F: Lanes>(self) -> F {
        F::splat(self.number())
    }
}

/// One solver's memory of some characters.
pub(super) struct Memories<'a> {
    /// Seconds since it was written.
    pub(super) elapsed: f32,
    items: &'a mut [Memory],
    /// Each character has `each` of the items, and the solver's begin at its `first`.
    first: usize,
    each: usize,
    tips: usize,
}

impl<'a> Memories<'a> {
    pub(super) fn len_for(linkage: &Linkage) -> usize {
        2 + 2 * linkage.tips.len() + 3 * linkage.joints.len()
    }

    pub(super) fn new(
        linkage: &Linkage,
        elapsed: f32,
        items: &'a mut [Memory],
        [first, each]: [usize; 2],
    ) -> Self {
        Self { elapsed, items, first, each, tips: linkage.tips.len() }
    }

    pub(super) fn check(&self, instances: usize) -> Result<(), Error> {
        if !(self.elapsed.is_finite() && self.elapsed >= 0.0) {
            return Err(Error::invalid("the elapsed time", "must be finite, and 0 or more"));
        }
        Error::check_length("items of memory", instances * self.each, self.items.len())
    }

    #[inline]
    pub(super) fn take_next(&mut self, instances: usize) -> Self {
        Self { items: take_mut(&mut self.items, instances * self.each), ..*self }
    }

    #[inline]
    pub(super) fn prefetch_following(&self) {
        prefetch_following(self.items);
    }

    #[inline(always)]
    fn index(&self, slot: Slot) -> usize {
        self.first + slot.index(self.tips)
    }

    /// Lanes that have no character get anything.
    #[inline(always)]
    pub(super) fn read<F: Lanes>(&self, slot: Slot) -> Quats<F> {
        let (items, each) = (&self.items[self.index(slot)..], self.each);
        let last = items.len().checked_sub(1).expect("a batch has a character");
        Quats::load(&F::gather(
            #[inline(always)]
            |lane| items[(lane * each).min(last)].0,
        ))
    }

    #[inline(always)]
    pub(super) fn write<F: Lanes>(&mut self, slot: Slot, value: Quats<F>, lanes: F::Mask) {
        let (first, each, bits) = (self.index(slot), self.each, lanes.bits());
        let items = &mut self.items[first..];
        F::scatter(
            value.to_array(),
            #[inline(always)]
            |lane, quad| {
                if let Some(item) = items.get_mut(lane * each).filter(|_| bits >> lane & 1 == 1) {
                    item.0 = quad;
                }
            },
        );
    }
}

/// What a plan does with the memory of one character.
impl Memories<'_> {
    pub(super) fn is_detoured(memory: &[Memory]) -> bool {
        memory[0].0[0] == State::Detoured.number() || Self::is_hurried(memory)
    }

    pub(super) fn is_hurried(memory: &[Memory]) -> bool {
        memory[0].0[0] == State::Hurried.number()
    }

    /// Has it wander in the next solve, or go as it would.
    pub(super) fn set_wandering(memory: &mut [Memory], tips: usize, wandering: Option<Wandering>) {
        let Some(Memory([state, _, attempts, _])) = memory.first_mut() else { return };
        let wanders = *state < 0.0 || *state == State::Wandering.number();
        let states = match wandering {
            Some(_) => [State::SettingOut, State::Wandering],
            None if wanders => [State::Empty, State::Known],
            None => return,
        };
        *state = states[usize::from(*state > 0.0)].number();
        *attempts = wandering.map_or(0.0, |it| it.posture.into());
        if let Some(Wandering { pace, .. }) = wandering {
            memory[Slot::Pace.index(tips)].0[0] = pace;
        }
    }

    /// Whether both have no last frame, or nearly the same.
    pub(super) fn are_alike(a: &[Memory], b: &[Memory], tips: usize) -> bool {
        let is_near = |(a, b): (&Memory, &Memory)| {
            glam::Vec4::from(a.0).abs_diff_eq(glam::Vec4::from(b.0), 0.02)
        };
        a.len() == b.len()
            && match [a, b].map(|memory| memory[0].0[0] > 0.0) {
                [true, true] => a.iter().zip(b).skip(2 + 2 * tips).step_by(3).all(is_near),
                [a, b] => a == b,
            }
    }
}
