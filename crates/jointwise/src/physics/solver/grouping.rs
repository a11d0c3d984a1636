//! Island batching: deals the islands out into groups, and cuts the large ones into regions.

use glam::Vec3A;

use super::graph_colouring::Edge;
use super::group::Group;
use super::islands::Islands;
use super::refinement::MOST_DOUBLINGS;
use super::reset;
use crate::physics::joint_record::WORLD;
use crate::physics::state::{Activity, Motion, State};

/// A group takes small islands until it has this many bodies.
const GROUP_BODIES: u32 = 256;
/// An island is cut until no leaf has more than this many.
const LEAF_BODIES: u32 = 512;

const NONE: u32 = u32::MAX;

/// Of a solver body or an edge, in a region of a group.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub group: u32,
    pub region: u32,
    pub index: u32,
}

const NOWHERE: Place = Place { group: NONE, region: 0, index: 0 };

#[derive(Default)]
pub(super) struct Grouping {
    /// Only the first `count` are in use.
    groups: Vec<Group>,
    count: usize,
    /// For each body, where it was last put. One that cannot move is in each leaf that meets it.
    places: Vec<Place>,
    /// For each manifold. Its group is past the last if its island is not being solved.
    pub manifolds: Vec<Place>,
    /// The bodies of the island that is being cut, each after its place along the cut's axis.
    bodies: Vec<(u32, u32)>,
}

impl Grouping {
    pub(super) fn groups(&self) -> &[Group] {
        &self.groups[..self.count]
    }

    pub(super) fn groups_mut(&mut self) -> &mut [Group] {
        &mut self.groups[..self.count]
    }

    /// Groups the islands that are to be solved, with their constraints, for lanes of `width`.
    pub(super) fn deal(&mut self, islands: &Islands, state: &State, width: usize) {
        self.deal_bodies(islands, state);
        for (source, record) in state.enabled_joints() {
            if let Some((place, solver_bodies)) = self.place(state, record.bodies) {
                let (source, variant) = (source as u32, record.freedom as u8);
                let region = &mut self.groups[place.group as usize].regions[place.region as usize];
                region.joints.push(Edge { source, solver_bodies, variant, turn: 0 });
            }
        }
        reset(&mut self.manifolds, state.manifolds.len(), NOWHERE);
        for (source, manifold) in state.manifolds.iter().enumerate() {
            if let Some((place, solver_bodies)) = self.place(state, manifold.bodies) {
                // What a sweep leaves unsolved must not go into a kinematic body, still less the floor.
                let turn = manifold.bodies.map(|body| match state.activity[body as usize] {
                    Activity::Idle => 2,
                    _ => u8::from(!state.motions[body as usize].is_dynamic()),
                });
                let region = &mut self.groups[place.group as usize].regions[place.region as usize];
                self.manifolds[source] = Place { index: region.contacts.len() as u32, ..place };
                region.contacts.push(Edge {
                    source: source as u32,
                    solver_bodies,
                    variant: manifold.count as u8 - 1 + if manifold.touching { 0 } else { 4 },
                    turn: turn[0].max(turn[1]),
                });
            }
        }
        for group in &mut self.groups[..self.count] {
            lay_out(group, &self.places, width);
        }
    }

    fn deal_bodies(&mut self, islands: &Islands, state: &State) {
        reset(&mut self.places, state.bodies.span(), NOWHERE);
        self.count = 0;
        // For each count of doublings, the group that is being filled, and how full it is.
        let mut open = [(NONE, GROUP_BODIES); MOST_DOUBLINGS as usize + 1];
        for (island, members) in islands.unsolved() {
            let (size, refinement) = (members.len() as u32, island.refinement);
            let cuts = if refinement.is_direct() {
                0
            } else {
                size.div_ceil(LEAF_BODIES).next_power_of_two().ilog2()
            };
            let mut own = (NONE, GROUP_BODIES);
            let is_alone = cuts > 0 || refinement.is_direct();
            let (group, filled) =
                if is_alone { &mut own } else { &mut open[usize::from(refinement.0)] };
            if *filled >= GROUP_BODIES {
                self.groups.resize_with(self.groups.len().max(self.count + 1), Group::default);
                self.groups[self.count].clear(refinement, cuts);
                (*group, *filled) = (self.count as u32, 0);
                self.count += 1;
            }
            *filled += size;
            self.bodies.clear();
            self.bodies.extend(members.iter().map(|&body| (0, body)));
            let leaves = &mut |region: u32, bodies: &[(u32, u32)]| {
                let leaf = &mut self.groups[*group as usize].regions[region as usize];
                for &(_, body) in bodies {
                    self.places[body as usize] =
                        Place { group: *group, region, index: leaf.dynamic_end };
                    leaf.bodies.push(body);
                    leaf.dynamic_end += 1;
                }
            };
            bisect(&mut self.bodies, &state.motions, 0, cuts, leaves);
        }
    }

    /// The region of a constraint and its solver bodies there, unless its island is not being
    /// solved. For a cut they are still its bodies, until `lay_out`.
    #[inline]
    fn place(&mut self, state: &State, bodies: [u32; 2]) -> Option<(Place, [u32; 2])> {
        let dynamic = |body: u32| body != WORLD && state.motions[body as usize].is_dynamic();
        let member = bodies.into_iter().find(|&body| dynamic(body))?;
        let home = self.places[member as usize];
        let group = self.groups.get_mut(home.group as usize)?;
        let apart = if dynamic(bodies[1]) {
            self.places[bodies[1] as usize].region ^ home.region
        } else {
            0
        };
        if apart != 0 {
            // The cut between two leaves lies just before the first leaf of its second side.
            let side = 1 << apart.ilog2();
            return Some((
                Place { region: home.region & !(2 * side - 1) | (side - 1), ..home },
                bodies,
            ));
        }
        let leaf = &mut group.regions[home.region as usize];
        let solver_body = |body: u32| {
            let Some(place) = self.places.get_mut(body as usize) else { return 0 };
            if (place.group, place.region) != (home.group, home.region) {
                // Leaves take turns at a floor, which each should still hold only once.
                if leaf.bodies.last() != Some(&body) {
                    leaf.bodies.push(body);
                }
                *place = Place { index: leaf.bodies.len() as u32 - 1, ..home };
            }
            place.index
        };
        Some((home, bodies.map(solver_body)))
    }
}

/// Halves `bodies` across their widest spread, `cuts` times over, and hands each part to `leaves`
/// with its region. Those start at `first`.
fn bisect(
    bodies: &mut [(u32, u32)],
    motions: &[Motion],
    first: u32,
    cuts: u32,
    leaves: &mut impl FnMut(u32, &[(u32, u32)]),
) {
    if cuts == 0 {
        bodies.sort_unstable_by_key(|body| body.1);
        return leaves(first, bodies);
    }
    let center = |body: &(u32, u32)| Vec3A::from(motions[body.1 as usize].center);
    let empty = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
    let (low, high) =
        bodies.iter().map(center).fold(empty, |(low, high), at| (low.min(at), high.max(at)));
    let axis = (high - low).max_position();
    // Coarse steps keep a body on its side of the cut while a stack trembles.
    let scale = 251.3 / (high - low)[axis];
    for body in &mut *bodies {
        body.0 = ((center(body) - low)[axis] * scale + 0.5) as u32;
    }
    bodies.select_nth_unstable(bodies.len() / 2);
    let (near, far) = bodies.split_at_mut(bodies.len() / 2);
    bisect(near, motions, first, cuts - 1, leaves);
    bisect(far, motions, first + (1 << cuts), cuts - 1, leaves);
}

/// Gives each region its solver bodies, in whole batches, and points the cuts' edges at them.
fn lay_out(group: &mut Group, places: &[Place], width: usize) {
    let (regions, mut end) = (&mut group.regions[..group.count], 0);
    for leaf in regions.iter_mut().step_by(2) {
        leaf.span = end..end + leaf.bodies.len().next_multiple_of(width);
        end = leaf.span.end;
    }
    group.solver_bodies.resize(end, Default::default());
    for index in (1..regions.len()).step_by(2) {
        let reach = (1 << index.trailing_ones()) - 1;
        let span = regions[index - reach].span.start..regions[index + reach].span.end;
        let mut cut = std::mem::take(&mut regions[index]);
        for edge in cut.joints.iter_mut().chain(&mut cut.contacts) {
            edge.solver_bodies = edge.solver_bodies.map(|body| {
                let Place { region, index, .. } = places[body as usize];
                (regions[region as usize].span.start - span.start) as u32 + index
            });
        }
        (cut.dynamic_end, cut.span) = (span.len() as u32, span);
        regions[index] = cut;
    }
}
