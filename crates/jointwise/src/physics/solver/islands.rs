//! Simulation islands by union-find: the sets of bodies that act on each other, which sleep, wake
//! and choose their refinement together.

use glam::Vec3;

use super::energy::Balance;
use super::refinement::{Ladder, Refinement};
use super::reset;
use super::stacks::Stacks;
use super::strain::Strain;
use super::ties::Ties;
use crate::physics::joint_record::WORLD;
use crate::physics::state::{Activity, Motion, State};
use crate::physics::threads;

/// Fewer manifolds than this are not worth a second thread.
const SHARED_MANIFOLDS: usize = 2048;

const NONE: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct Island {
    /// Among the `members` of all islands.
    members: std::ops::Range<usize>,
    pub ties: Ties,
    /// The inverse of the least mass of its bodies, and the greatest mass.
    extremes: [f32; 2],
    /// The worst of its stacks, or 0 if it has none.
    pub buckling: f32,
    pub ladder: Ladder,
    pub refinement: Refinement,
    /// The rung that its swinging arms called for in the last try.
    pub least: Refinement,
    /// For how many steps a lower rung would have done.
    pub slack_steps: u8,
    /// Whether it is awake, and its step does not stand yet.
    pub is_unsolved: bool,
    /// These three are of the last try at its step.
    pub strain: Strain,
    pub balance: Balance,
    /// The greatest load of a joint, as a share of that which breaks it.
    pub overload: f32,
    /// Whether even the last try failed, so that it holds still for this step.
    pub is_jammed: bool,
}

#[derive(Default)]
pub(super) struct Islands {
    /// The union-find forest. For each body: a lower index of its island, its own, or `NONE`. Once
    /// the islands are listed, it is the index of the body's island instead.
    parents: Vec<u32>,
    /// For each body.
    ties: Vec<Ties>,
    stacks: Stacks,
    pub islands: Vec<Island>,
    /// The dynamic bodies that have a joint or a manifold, island by island.
    members: Vec<u32>,
}

impl Islands {
    pub(super) fn find(&mut self, state: &mut State) {
        let (mut stacks, up) =
            (std::mem::take(&mut self.stacks), -state.gravity.normalize_or_zero());
        let is_large = state.manifolds.len() > SHARED_MANIFOLDS;
        threads::beside(is_large, || self.join_all(state, up), || stacks.find(state, up));
        self.stacks = stacks;
        for &body in &state.loaded {
            let load = state.bodies[body as usize].load.unwrap_or_default();
            self.ties[body as usize].is_driven |=
                load.torque != Vec3::ZERO || load.levers != [Vec3::ZERO; 3];
        }
        self.list_islands(state);
        self.list_members();
        self.update_sleep(state);
        self.choose_refinements();
    }

    /// The island of a dynamic body that has a constraint.
    pub(super) fn of(&mut self, member: u32) -> &mut Island {
        &mut self.islands[self.parents[member as usize] as usize]
    }

    /// The island of whichever of two bodies is dynamic.
    #[inline]
    pub(super) fn index_of(&self, bodies: [u32; 2]) -> usize {
        let island = |body: u32| self.parents.get(body as usize).copied().unwrap_or(NONE);
        island(bodies[0]).min(island(bodies[1])) as usize
    }

    /// Each island that is still to be solved, with its bodies in order.
    pub(super) fn unsolved(&self) -> impl Iterator<Item = (&Island, &[u32])> {
        let unsolved = self.islands.iter().filter(|island| island.is_unsolved);
        unsolved.map(|island| (island, &self.members[island.members.clone()]))
    }

    fn join_all(&mut self, state: &State, up: Vec3) {
        reset(&mut self.parents, state.bodies.span(), NONE);
        reset(&mut self.ties, state.bodies.span(), Ties::default());
        for (_, record) in state.enabled_joints() {
            self.join(&state.motions, record.bodies, Ties::of_joint(record), true);
        }
        let mut last = [WORLD; 2];
        for manifold in &state.manifolds {
            let is_new = std::mem::replace(&mut last, manifold.bodies) != manifold.bodies;
            self.join(&state.motions, manifold.bodies, Ties::of_manifold(manifold, up), is_new);
        }
    }

    /// `is_new` says that no constraint just before this one had the same bodies.
    #[inline(always)]
    fn join(
        &mut self,
        motions: &[Motion],
        [first, second]: [u32; 2],
        mut ties: Ties,
        is_new: bool,
    ) {
        let dynamic = |body: u32| body != WORLD && motions[body as usize].is_dynamic();
        let (member, other) = if dynamic(first) { (first, second) } else { (second, first) };
        if !dynamic(member) {
            return;
        }
        let root = self.find_root(member);
        if dynamic(other) {
            self.ties[other as usize].add(ties);
            let other = self.find_root(other);
            self.parents[root.max(other) as usize] = root.min(other);
            if is_new && root == other {
                ties.close_loop();
            }
        } else {
            ties.anchor(other != WORLD && motions[other as usize].is_moving());
        }
        self.ties[member as usize].add(ties);
    }

    #[inline]
    fn find_root(&mut self, mut body: u32) -> u32 {
        let parents = &mut self.parents;
        parents[body as usize] = parents[body as usize].min(body);
        while parents[body as usize] != body {
            parents[body as usize] = parents[parents[body as usize] as usize];
            body = parents[body as usize];
        }
        body
    }

    /// Leaves each island's size in the end of its `members`.
    fn list_islands(&mut self, state: &mut State) {
        let (gravity, seconds) = (state.gravity, state.timestep as f32);
        self.islands.clear();
        for body in 0..self.parents.len() {
            self.parents[body] = match self.parents[body] {
                NONE => {
                    // Nothing holds it any longer.
                    state.activity[body].release();
                    continue;
                }
                root if root as usize == body => {
                    self.islands.push(Island::default());
                    self.islands.len() as u32 - 1
                }
                // Parents come before their children, so this one's island is already known.
                parent => self.parents[parent as usize],
            };
            let (island, ties) = (&mut self.islands[self.parents[body] as usize], self.ties[body]);
            let (motion, sleep) = (&state.motions[body], &mut state.sleep_states[body]);
            island.is_unsolved |= ties.is_stirred || !state.sleeping;
            if state.sleeping && state.activity[body] != Activity::Asleep {
                island.is_unsolved |=
                    !sleep.update(motion, ties.sleep_threshold(motion), gravity, seconds);
            }
            island.members.end += 1;
            island.ties.add(ties);
            island.extremes = [
                island.extremes[0].max(motion.inverse_mass),
                island.extremes[1].max(motion.inverse_mass.recip()),
            ];
            island.refinement = island.refinement.max(Refinement(sleep.refinement));
            island.slack_steps = island.slack_steps.max(sleep.slack_steps);
        }
    }

    fn list_members(&mut self) {
        let mut start = 0;
        for island in &mut self.islands {
            let size = island.members.end;
            island.ladder = Ladder::new(
                size as u32,
                island.ties.loops,
                island.ties.structure(),
                island.extremes[0] * island.extremes[1],
            );
            (island.members, start) = (start..start, start + size);
        }
        reset(&mut self.members, start, 0);
        for (body, &island) in self.parents.iter().enumerate() {
            if let Some(island) = self.islands.get_mut(island as usize) {
                self.members[island.members.end] = body as u32;
                island.members.end += 1;
            }
        }
    }

    fn choose_refinements(&mut self) {
        for (body, buckling) in self.stacks.buckling() {
            let island = &mut self.islands[self.parents[body as usize] as usize];
            island.buckling = island.buckling.max(buckling);
        }
        for island in &mut self.islands {
            island.refinement = island.ladder.rung(island.refinement, island.buckling);
        }
    }

    /// Each island wakes or sleeps as one. Bodies that are awake count as free until a constraint
    /// acts on them.
    fn update_sleep(&mut self, state: &mut State) {
        for island in &self.islands {
            for &body in &self.members[island.members.clone()] {
                let body = body as usize;
                if island.is_unsolved {
                    state.wake_if_asleep(body);
                    state.activity[body] = Activity::Free;
                } else if state.activity[body] != Activity::Asleep {
                    state.activity[body] = Activity::Asleep;
                    state.motions[body].stop();
                }
            }
        }
    }
}
