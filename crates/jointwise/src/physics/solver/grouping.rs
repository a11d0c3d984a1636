//! Island batching: deals whole islands out into the groups that threads solve.

use super::graph_colouring::Edge;
use super::group::Group;
use super::islands::Islands;
use super::{MOST_REFINEMENT, reset};
use crate::physics::joint_record::WORLD;
use crate::physics::state::State;

/// A group takes islands until it has this many bodies.
const GROUP_BODIES: u32 = 256;

const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Grouping {
    groups: Vec<Group>,
    /// For each body, the last group that it was put in, and its solver body there.
    places: Vec<(u32, u32)>,
}

impl Grouping {
    /// Groups the members of `islands`, with their constraints. A group has one refinement.
    pub(super) fn deal(&mut self, islands: &Islands, state: &State) -> &mut [Group] {
        let count = self.deal_bodies(islands, state.bodies.span());
        for (source, record) in state.enabled_joints().filter(|(_, r)| !r.freedom.is_linear()) {
            if let Some((group, solver_bodies)) = self.place(state, record.bodies) {
                group.joints.push(Edge {
                    source: source as u32,
                    solver_bodies,
                    variant: record.freedom as u32,
                });
            }
        }
        for (source, manifold) in state.manifolds.iter().enumerate() {
            if let Some((group, solver_bodies)) = self.place(state, manifold.bodies) {
                let unyielding = solver_bodies[0].max(solver_bodies[1]) >= group.dynamic_end;
                let edge =
                    Edge { source: source as u32, solver_bodies, variant: manifold.count - 1 };
                group.contacts[usize::from(unyielding)].push(edge);
            }
        }
        &mut self.groups[..count]
    }

    /// Gives the number of groups.
    fn deal_bodies(&mut self, islands: &Islands, span: usize) -> usize {
        reset(&mut self.places, span, (NONE, 0));
        let mut count = 0;
        // For each refinement, the group that is being filled, and how full it is.
        let mut open = [(NONE, GROUP_BODIES); MOST_REFINEMENT as usize + 1];
        for &body in &islands.members {
            let root = islands.root_of(body);
            if root == body as usize {
                let island = islands.island(body);
                let (index, filled) = &mut open[usize::from(island.refinement)];
                if *filled >= GROUP_BODIES {
                    self.groups.resize_with(self.groups.len().max(count + 1), Group::default);
                    self.groups[count].clear(island.refinement);
                    (*index, *filled, count) = (count as u32, 0, count + 1);
                }
                *filled += island.size;
                self.places[root].0 = *index;
            }
            let index = self.places[root].0;
            let group = &mut self.groups[index as usize];
            self.places[body as usize] = (index, group.bodies.len() as u32);
            group.bodies.push(body);
            group.dynamic_end = group.bodies.len() as u32;
        }
        count
    }

    /// The group of a constraint and its solver bodies there, unless its island is not being
    /// solved.
    #[inline]
    fn place(&mut self, state: &State, bodies: [u32; 2]) -> Option<(&mut Group, [u32; 2])> {
        let dynamic = |body: u32| body != WORLD && state.motions[body as usize].is_dynamic();
        let member = if dynamic(bodies[1]) {
            bodies[1]
        } else {
            Some(bodies[0]).filter(|&body| dynamic(body))?
        };
        let index = self.places[member as usize].0;
        let group = self.groups.get_mut(index as usize)?;
        let mut solver_body = |body: u32| {
            let Some(place) = self.places.get_mut(body as usize) else { return 0 };
            if place.0 != index {
                // Groups take turns at a floor, which each should still hold only once.
                if group.bodies.last() != Some(&body) {
                    group.bodies.push(body);
                }
                *place = (index, group.bodies.len() as u32 - 1);
            }
            place.1
        };
        let solver_bodies = [solver_body(bodies[0]), solver_body(bodies[1])];
        Some((group, solver_bodies))
    }
}
