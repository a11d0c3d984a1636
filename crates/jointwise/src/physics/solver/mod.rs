//! The constraint solver: substeps of RATTLE (Andersen, 1983), each half of which is one sweep of
//! sequential impulses with soft constraints (Catto, "Solver2D", 2024), in lanes by graph colour.
//!
//! `group.rs` lists the stages of a step. An island that ends it too strained takes it again, with
//! more substeps or with the direct solver: see `refinement.rs`.

mod angular_constraint;
mod axial_constraint;
mod contact_constraint;
mod contact_loading;
mod contact_report;
mod contact_solving;
mod contacts;
mod direct;
mod energy;
mod friction;
mod graph_colouring;
mod group;
mod grouping;
mod impacts;
mod integration;
mod islands;
mod joint_constraint;
mod joint_parts;
mod joints;
mod matrices;
mod normal_block;
mod refinement;
mod region;
mod solver_bodies;
mod stacks;
mod strain;
mod substep;
mod ties;
mod verdict;

use super::state::{Activity, State};
use super::threads;
use crate::simd::{Isa, Lanes, Mask, Vec3s};
use group::Group;
use grouping::Grouping;
use islands::Islands;

/// Less work than this, in bodies at the base count of substeps, is not worth waking threads for.
const LEAST_SHARED_WORK: usize = 256;

/// Working memory. Nothing in it outlasts a step but its capacity.
#[derive(Default)]
pub(super) struct Solver {
    islands: Islands,
    grouping: Grouping,
}

impl Solver {
    /// Steps the bodies that joints and contacts act on, and marks those that they do not as free.
    pub(super) fn step(&mut self, isa: Isa, state: &mut State) {
        if state.joints.len() == 0 && state.manifolds.is_empty() {
            return state.activity.iter_mut().for_each(Activity::release);
        }
        self.islands.find(state);
        let mut tries = 0;
        while self.islands.unsolved().next().is_some() {
            self.grouping.deal(&self.islands, state, isa.width());
            let groups = self.grouping.groups_mut();
            let solve = |group: &mut Group| group.solve(isa, state, tries > 0);
            if groups.iter().map(Group::work).sum::<usize>() < LEAST_SHARED_WORK {
                groups.iter_mut().for_each(solve);
            } else if let [group] = groups {
                threads::beside(group.count > 1, || solve(group), || ());
            } else {
                threads::for_each(groups, solve);
            }
            verdict::conclude(&mut self.islands, &self.grouping, state, tries);
            tries += 1;
        }
    }
}

/// The part of `vector` that is at right angles to the unit vector `normal`.
#[inline(always)]
fn across<F: Lanes>(normal: Vec3s<F>, vector: Vec3s<F>) -> Vec3s<F> {
    normal.mul_add(-normal.dot(vector), vector)
}

#[inline(always)]
fn reciprocal_or_zero<F: Lanes>(value: F) -> F {
    F::select(value.gt(F::splat(f32::MIN_POSITIVE)), value.recip(), F::zero())
}

/// `vector`, cut down to the length `most` if it is longer.
#[inline(always)]
fn shorten<F: Lanes>(vector: Vec3s<F>, most: F) -> Vec3s<F> {
    let square = vector.length_squared();
    if square.lt(most * most).all() {
        return vector;
    }
    // At length 0 the share is infinite or NaN, and `min` gives 1 for both.
    vector * (most / square.sqrt()).min(F::one())
}

fn reset<T: Clone>(list: &mut Vec<T>, len: usize, value: T) {
    list.clear();
    list.resize(len, value);
}
