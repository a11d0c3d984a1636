//! A crowd's spring bones: building them, what each character keeps, and swinging one block.

use glam::{Affine3A, Vec3};

use super::build::{NodeNames, within};
use super::character::Parts;
use super::description::CharacterDescription;
use super::detail::{FADE, LEAST_STEP};
use super::machine::{Inputs, Machine, Names, Number};
use super::members::Crowd;
use super::posing::Posing;
use crate::rig::{Batch, Scratch, take_mut};
use crate::simd::{Buffer, MAX_WIDTH};
use crate::spring::{SpringState, Springs, Step, check_gravity};
use crate::{Error, Rig, math};

#[derive(Debug)]
pub(super) struct WeightedSprings {
    pub springs: Springs,
    /// By spring.
    weights: Vec<Number>,
}

impl WeightedSprings {
    /// `None` if nothing swings.
    pub(super) fn new(
        description: &CharacterDescription,
        (rig, names): (&Rig, &NodeNames),
        machine: &Machine,
        curves: &Names,
    ) -> Result<Option<Self>, Error> {
        if description.springs.is_empty() {
            return Ok(None);
        }
        let (mut springs, mut weights, mut colliders) = (Vec::new(), Vec::new(), Vec::new());
        for it in &description.springs {
            let in_spring = || within("the spring", &it.spring.root);
            springs.push(it.spring.resolved(|name| names.find(name)).map_err(in_spring())?);
            weights.push(machine.weight(&it.weight, curves).map_err(in_spring())?);
        }
        for (index, collider) in description.colliders.iter().enumerate() {
            let collider =
                collider.resolved(|name| names.find(name)).and_then(|it| match it.node {
                    Some(_) => Ok(it),
                    None => Err(Error::invalid("a character's collider", "needs a node")),
                });
            colliders.push(collider.map_err(|error| error.within(format!("collider {index}")))?);
        }
        let springs = Springs::new(rig, &springs, &colliders)?;
        Ok((!springs.joints().is_empty()).then_some(Self { springs, weights }))
    }
}

/// What the springs of a group carry from frame to frame.
#[derive(Debug, Clone)]
pub(super) struct Swings {
    state: SpringState,
    /// By lane.
    bearers: Vec<Bearer>,
}

/// What a character's springs know of it, as of their last swing.
#[derive(Debug, Clone, Copy)]
struct Bearer {
    clock: f64,
    /// Of its root.
    place: Vec3,
    velocity: Vec3,
    is_new: bool,
    has_jumped: bool,
    /// From 0 to 1, evenly in time, as levels of detail switch them off and on.
    shown: f32,
}

pub(super) struct SwingRange<'a> {
    blocks: &'a mut [Buffer],
    bearers: &'a mut [Bearer],
}

impl Swings {
    /// For a character that has springs, and blocks of `width`.
    pub(super) fn new(parts: &Parts, width: usize) -> Option<Self> {
        let state = SpringState::empty(&parts.springs.as_ref()?.springs, width);
        Some(Self { state, bearers: Vec::new() })
    }

    pub(super) fn push(&mut self, root: &Affine3A) {
        let (place, velocity) = (root.translation.into(), Vec3::ZERO);
        let bearer =
            Bearer { clock: 0.0, place, velocity, is_new: true, has_jumped: false, shown: 1.0 };
        self.bearers.push(bearer);
        self.state.resize(self.bearers.len());
    }

    /// Adds a lane that is just as `lane` of `other` is.
    pub(super) fn push_copy(&mut self, other: &Self, lane: usize) {
        self.push(&Affine3A::IDENTITY);
        self.take_over(Some(other), lane, 0.0);
    }

    /// Makes the last lane as `lane` of `other` is. Without one, it starts at `clock`.
    pub(super) fn take_over(&mut self, other: Option<&Self>, lane: usize, clock: f64) {
        let last = self.bearers.len() - 1;
        self.bearers[last].clock = clock;
        if let Some(other) = other {
            self.bearers[last] = other.bearers[lane];
            self.state.copy_from(last, &other.state, lane).expect("it is of the same character");
        }
    }

    pub(super) fn swap_remove(&mut self, lane: usize) {
        self.bearers.swap_remove(lane);
        self.state.swap_remove(lane).expect("each lane is an instance");
    }

    /// The same for the `new` character, by the names of the nodes.
    pub(super) fn swapped(&self, old: &Parts, new: &Parts) -> Option<Self> {
        let [from, to] = [&old.springs.as_ref()?.springs, &new.springs.as_ref()?.springs];
        let renamed = |node| new.rig.find(old.rig.name(node).ok()?);
        let state = self.state.carried_over(from, to, renamed).expect("it is the old one's");
        Some(Self { state, bearers: self.bearers.clone() })
    }

    /// For a root that jumps `from` one matrix `to` another.
    pub(super) fn teleport(&mut self, lane: usize, from: Affine3A, to: Affine3A) {
        let (bearer, back) = (&mut self.bearers[lane], math::invert_affine(from));
        let jump = to * back.unwrap_or(Affine3A::NAN);
        self.state.teleport(lane, jump).expect("each lane is an instance");
        let carried = |vector| Some(jump.transform_vector3(vector)).filter(|it| it.is_finite());
        let way = carried(Vec3::from(from.translation) - bearer.place).unwrap_or_default();
        bearer.place = Vec3::from(to.translation) - way;
        bearer.velocity = carried(bearer.velocity).unwrap_or_default();
        bearer.has_jumped = true;
    }

    pub(super) fn whole(&mut self) -> SwingRange<'_> {
        SwingRange { blocks: &mut self.state.blocks, bearers: &mut self.bearers }
    }
}

impl SwingRange<'_> {
    #[inline]
    pub(super) fn take_next(&mut self, blocks: usize, lanes: usize) -> Self {
        Self {
            blocks: take_mut(&mut self.blocks, blocks),
            bearers: take_mut(&mut self.bearers, lanes),
        }
    }
}

impl Bearer {
    /// Notes that the root is at `place`, `seconds` later. Gives the way that it has gone unseen by
    /// the springs: before their first swing, or hidden in a jump.
    fn arrive(&mut self, place: Vec3, seconds: f32) -> Vec3 {
        let mut way = place - std::mem::replace(&mut self.place, place);
        let mut unseen = if std::mem::take(&mut self.is_new) { way } else { Vec3::ZERO };
        if seconds > 0.0 {
            // A jump that stands in for a frame's step hides that step. It was likely as the last.
            if std::mem::take(&mut self.has_jumped) && way == Vec3::ZERO {
                way = self.velocity * seconds;
                unseen = way;
            }
            self.velocity = Some(way / seconds).filter(|it| it.is_finite()).unwrap_or_default();
        }
        unseen
    }
}

impl Posing<'_> {
    /// Each character by its own clock, so that time scales and levels of detail need no care.
    #[inline(never)]
    pub(super) fn swing(&mut self, gravity: Vec3, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        let (parts, state) = (self.parts, &mut self.state);
        let (
            Some(WeightedSprings { springs, weights }),
            Some(SwingRange { blocks: [block], bearers }),
        ) = (&parts.springs, &mut state.swings)
        else {
            return;
        };
        let fade = if parts.levels.all[self.phases.level].springs { FADE } else { -FADE };
        let (mut seconds, mut shares) = ([0.0; MAX_WIDTH], [0.0; MAX_WIDTH]);
        let mut unseen = [Vec3::ZERO; MAX_WIDTH];
        for (lane, bearer) in bearers.iter_mut().enumerate() {
            let clock = state.members[lane].clock;
            seconds[lane] = (clock - std::mem::replace(&mut bearer.clock, clock)) as f32;
            unseen[lane] = bearer.arrive(state.roots[lane].translation.into(), seconds[lane]);
            let shown = (bearer.shown + seconds[lane].max(LEAST_STEP) / fade).clamp(0.0, 1.0);
            if std::mem::replace(&mut bearer.shown, shown) == 0.0 && shown > 0.0 {
                block[lane..].iter_mut().step_by(batch.isa.width()).for_each(|it| *it = 0.0);
            }
            shares[lane] = shown * shown * (3.0 - 2.0 * shown);
        }
        if shares == [0.0; MAX_WIDTH] {
            return;
        }
        let weigh = |spring: usize, lanes: &mut [f32]| {
            lanes.copy_from_slice(&shares[..lanes.len()]);
            if weights[spring] != Number::Fixed(1.0) {
                for (lane, weight) in lanes.iter_mut().enumerate() {
                    *weight *=
                        Inputs { parts, numbers: state.numbers.of(lane) }.weight(weights[spring]);
                }
            }
        };
        let step = Step { seconds, unseen: Some(&unseen), gravity, weigh: &weigh, obstacles: &[] };
        springs.step(&step, block, batch, scratch);
    }
}

impl Crowd {
    /// What [springs](super::CharacterDescription::springs) take their share of, in m/s². At first it
    /// is [`spring::GRAVITY`](crate::spring::GRAVITY).
    ///
    /// # Errors
    /// If it is not finite, or past 1e9.
    pub fn set_gravity(&mut self, gravity: Vec3) -> Result<(), Error> {
        check_gravity(gravity).map(|()| self.gravity = gravity)
    }
}
