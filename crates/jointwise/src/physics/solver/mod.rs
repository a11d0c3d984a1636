//! The constraint solver: soft constraints, substepped, in lanes by graph colour.
//!
//! Each substep applies forces, solves once with springs that close the errors, moves the bodies,
//! and solves again rigidly, so that the springs leave no speed behind. `group.rs` lists the stages.

mod colours;
mod contacts;
mod group;
mod islands;
mod joints;
mod movers;
mod turning;

use std::f32::consts::TAU;

use super::link::WORLD;
use super::motion::Activity;
use super::threads;
use super::world::State;
use crate::simd::{Isa, Lanes, Vec3s};
use colours::Edge;
use group::Group;
pub(super) use islands::Rest;
use islands::{Islands, reset};

/// A group takes islands until it has this many bodies.
const GROUP_BODIES: u32 = 256;

/// Springs stiffen as the step shortens, down to this many seconds.
const SHORTEST_STIFF_STEP: f64 = 1.0 / 60.0;

/// A spring and damper, integrated implicitly over a substep.
#[derive(Clone, Copy)]
struct Softness {
    /// The share of an error that it tries to close in a second.
    rate: f32,
    /// The share that it gives of the impulse that this would take.
    scale: f32,
}

impl Softness {
    const RIGID: Self = Self { rate: 0.0, scale: 1.0 };

    /// For a spring that makes `cycles` in a substep of `seconds`.
    fn new(cycles: f32, damping_ratio: f32, seconds: f32) -> Self {
        let turn = TAU * cycles;
        let stiffness = turn * (2.0 * damping_ratio + turn);
        Self {
            rate: turn / (2.0 * damping_ratio + turn) / seconds,
            scale: stiffness / (1.0 + stiffness),
        }
    }
}

/// What all the substeps of a step share.
struct Substep {
    count: usize,
    seconds: f32,
    /// Substeps in a second.
    frequency: f32,
    /// The seconds in the whole step.
    step: f32,
    /// Its size, in m/s².
    gravity: f32,
    contact: Softness,
    joint: Softness,
}

pub(super) fn tune(name: &str, default: f32) -> f32 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}

impl Substep {
    fn new(state: &State) -> Self {
        let seconds = (state.timestep / state.substeps as f64) as f32;
        // A step that is cut short keeps the springs of a whole one, so that it gives no jolt.
        let pace = (state.timestep / SHORTEST_STIFF_STEP).min(1.0) as f32;
        Self {
            count: state.substeps,
            seconds,
            frequency: seconds.recip(),
            step: state.timestep as f32,
            gravity: state.gravity.length(),
            contact: Softness::new(pace * tune("CC", 0.25), tune("CD", 5.0), seconds),
            joint: Softness::new(pace * tune("JC", 0.5), tune("JD", 2.0), seconds),
        }
    }
}

/// Working memory. Nothing in it outlasts a step but its capacity.
#[derive(Default)]
pub(super) struct Solver {
    islands: Islands,
    groups: Vec<Group>,
    /// For each body, the last group that it was put in, and its mover there.
    places: Vec<(u32, u32)>,
}

impl Solver {
    /// Steps the bodies that joints and contacts act on, and marks those that they do not as free.
    pub(super) fn step(&mut self, isa: Isa, state: &mut State) {
        if state.joints.len() == 0 && state.manifolds.is_empty() {
            return release(&mut state.activity);
        }
        self.islands.find(state);
        let count = self.group_bodies(state.bodies.span());
        self.group_constraints(state);
        let (substep, groups) = (Substep::new(state), &mut self.groups[..count]);
        threads::for_each(groups, |group| group.solve(isa, state, &substep));
        groups.iter_mut().for_each(|group| group.store(isa, state));
    }

    /// Gives the number of groups.
    fn group_bodies(&mut self, span: usize) -> usize {
        reset(&mut self.places, span, (u32::MAX, 0));
        let (mut count, mut filled) = (0, GROUP_BODIES);
        for &body in &self.islands.members {
            let leader = self.islands.leader(body);
            if leader == body as usize {
                if filled >= GROUP_BODIES {
                    (count, filled) = (count + 1, 0);
                    self.groups.resize_with(self.groups.len().max(count), Group::default);
                    self.groups[count - 1].clear();
                }
                filled += self.islands.sizes[leader];
                self.places[leader].0 = count as u32 - 1;
            }
            let index = self.places[leader].0;
            let group = &mut self.groups[index as usize];
            self.places[body as usize] = (index, group.bodies.len() as u32);
            group.bodies.push(body);
            group.dynamic_end = group.bodies.len() as u32;
        }
        count
    }

    fn group_constraints(&mut self, state: &State) {
        for (source, link) in state.joints.iter() {
            if let Some((group, movers)) = self.place(state, link.bodies) {
                group.joints.push(Edge {
                    source: source as u32,
                    movers,
                    variant: link.freedom as u32,
                });
            }
        }
        for (source, manifold) in state.manifolds.iter().enumerate() {
            if let Some((group, movers)) = self.place(state, manifold.bodies) {
                let unyielding = movers[0].max(movers[1]) >= group.dynamic_end;
                let edge = Edge { source: source as u32, movers, variant: manifold.count - 1 };
                group.contacts[usize::from(unyielding)].push(edge);
            }
        }
    }

    /// The group of a constraint and its movers there, unless nothing of it can move.
    #[inline]
    fn place(&mut self, state: &State, bodies: [u32; 2]) -> Option<(&mut Group, [u32; 2])> {
        let dynamic = |body: u32| body != WORLD && state.motions[body as usize].is_dynamic();
        let member = bodies.into_iter().find(|&body| dynamic(body))?;
        let index = self.places[member as usize].0;
        let group = self.groups.get_mut(index as usize)?;
        let movers = bodies.map(|body| {
            let Some(place) = self.places.get_mut(body as usize) else { return 0 };
            if place.0 != index {
                *place = (index, group.bodies.len() as u32);
                group.bodies.push(body);
            }
            place.1
        });
        Some((group, movers))
    }
}

fn release(activity: &mut [Activity]) {
    for activity in activity {
        *activity = if *activity == Activity::Idle { Activity::Idle } else { Activity::Free };
    }
}

#[inline(always)]
fn reciprocal_or_zero<F: Lanes>(value: F) -> F {
    F::select(value.gt(F::splat(f32::MIN_POSITIVE)), value.recip(), F::zero())
}

/// `vector`, cut down to the length `most` if it is longer.
#[inline(always)]
fn shorten<F: Lanes>(vector: Vec3s<F>, most: F) -> Vec3s<F> {
    // At length 0 the share is infinite or NaN, and `min` gives 1 for both.
    vector * (most / vector.length()).min(F::one())
}
