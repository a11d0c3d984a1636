//! Simulation islands by union-find: the sets of bodies that act on each other, which sleep, wake
//! and choose their refinement together.

use glam::Vec3;

use super::energy::Balance;
use super::refinement::{Ladder, Refinement};
use super::reset;
use super::strain::{LEVEL, Strain, Structure, buckling};
use super::substep::{Half, Substep};
use crate::physics::joint_record::{JointRecord, UNLIMITED, WORLD};
use crate::physics::state::{Activity, Manifold, Motion, SleepThreshold, State};
use crate::simd::{Lanes, Scalar};

const NONE: u32 = u32::MAX;

/// What the constraints of a body, or of a whole island, say of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Ties {
    /// The pairs of bodies that it could lose and stay in one piece.
    loops: u32,
    /// Those that joints alone close, and the joints to bodies that cannot give way.
    joint_loops: u32,
    pins: u32,
    /// Its joints, those of them that are ball joints with limits, and the size of the largest.
    joints: u32,
    limbs: u32,
    joint_size: f32,
    /// The least size of the contacts by which it stands on, or under, another dynamic body.
    pub layer: Option<f32>,
    /// Whether a motor or a kinematic body keeps it awake.
    is_stirred: bool,
    /// Whether something but gravity and steady forces may give it energy.
    pub is_driven: bool,
    /// Whether it is tied to, or near, a body that cannot give way.
    pub is_anchored: bool,
    /// Whether one of its constraints has no friction against some motion.
    may_coast: bool,
    sockets: Sockets,
}

/// What a body's ball joints do to it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Sockets {
    #[default]
    None,
    Loose,
    Braked,
    Driven,
}

impl Ties {
    #[inline]
    fn add(&mut self, other: Self) {
        self.loops += other.loops;
        self.joint_loops += other.joint_loops;
        self.pins += other.pins;
        self.layer = self.layer.into_iter().chain(other.layer).reduce(f32::min);
        self.joints += other.joints;
        self.limbs += other.limbs;
        self.joint_size = self.joint_size.max(other.joint_size);
        self.is_stirred |= other.is_stirred;
        self.is_driven |= other.is_driven;
        self.is_anchored |= other.is_anchored;
        self.may_coast |= other.may_coast;
        self.sockets = self.sockets.max(other.sockets);
    }

    fn of_joint(record: &JointRecord) -> Self {
        let is_driven = record.drive.max_force > 0.0;
        let sockets = match record.is_socket {
            false => Sockets::None,
            _ if is_driven => Sockets::Driven,
            _ if record.friction > 0.0 => Sockets::Braked,
            _ => Sockets::Loose,
        };
        Self {
            joints: 1,
            limbs: u32::from(record.is_socket && record.twist[1].min(record.swing) < UNLIMITED),
            joint_size: record.size,
            is_stirred: record.drive.velocity != Vec3::ZERO,
            is_driven,
            may_coast: record.friction == 0.0,
            sockets,
            ..Self::default()
        }
    }

    #[inline]
    fn of_manifold(manifold: &Manifold, up: Vec3) -> Self {
        let is_level = manifold.count > 2 && manifold.normal.dot(up).abs() > LEVEL;
        let layer = is_level.then_some(manifold.size);
        let grows = manifold.growth != 0.0;
        let may_coast = manifold.radii != [0.0; 2] || manifold.friction == 0.0;
        Self { is_stirred: grows, is_driven: grows, may_coast, layer, ..Self::default() }
    }

    fn structure(&self) -> Structure {
        match self {
            Self { joints: 0, .. } => Structure::Heap,
            _ if self.limbs * 3 > self.joints => Structure::Limbs { size: self.joint_size },
            Self { joint_loops: 0, pins: 0 | 1, .. } => Structure::Machine,
            _ => Structure::Linkage,
        }
    }

    fn sleep_threshold(&self) -> SleepThreshold {
        match self.sockets {
            Sockets::Braked => SleepThreshold::BRAKED,
            _ if self.may_coast => SleepThreshold::COASTING,
            _ => SleepThreshold::STRICT,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Island {
    /// Among the `members` of all islands.
    members: std::ops::Range<usize>,
    pub ties: Ties,
    pub ladder: Ladder,
    pub refinement: Refinement,
    /// Whether it is awake, and its step does not stand yet.
    pub is_unsolved: bool,
    /// These three are of the last try at its step.
    pub strain: Strain,
    pub balance: Balance,
    /// The greatest load of a joint, as a share of that which breaks it.
    pub overload: f32,
}

#[derive(Default)]
pub(super) struct Islands {
    /// The union-find forest. For each body: a lower index of its island, its own, or `NONE`. Once
    /// the islands are listed, it is the index of the body's island instead.
    parents: Vec<u32>,
    /// For each body.
    ties: Vec<Ties>,
    pub islands: Vec<Island>,
    /// The dynamic bodies that have a joint or a manifold, island by island.
    members: Vec<u32>,
}

impl Islands {
    pub(super) fn find(&mut self, state: &mut State) {
        let span = state.bodies.span();
        reset(&mut self.parents, span, NONE);
        reset(&mut self.ties, span, Ties::default());
        for (_, record) in state.enabled_joints() {
            self.join(&state.motions, record.bodies, Ties::of_joint(record), true);
        }
        let (mut last, up) = ([WORLD; 2], -state.gravity.normalize_or_zero());
        for manifold in &state.manifolds {
            let is_new = std::mem::replace(&mut last, manifold.bodies) != manifold.bodies;
            self.join(&state.motions, manifold.bodies, Ties::of_manifold(manifold, up), is_new);
        }
        for &body in &state.loaded {
            let load = state.bodies[body as usize].load.unwrap_or_default();
            self.ties[body as usize].is_driven |=
                load.torque != Vec3::ZERO || load.levers != [Vec3::ZERO; 3];
        }
        self.list_islands(state);
        self.list_members();
        self.update_sleep(state);
        self.choose_refinements(state, up);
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

    /// `is_new` says that no constraint just before this one had the same bodies.
    #[inline]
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
        let (root, joints) = (self.find_root(member), ties.joints);
        if dynamic(other) {
            self.ties[other as usize].add(ties);
            let other = self.find_root(other);
            self.parents[root.max(other) as usize] = root.min(other);
            ties.loops = u32::from(is_new && root == other);
            ties.joint_loops = ties.loops * joints;
        } else {
            let moves = other != WORLD && motions[other as usize].is_moving();
            (ties.is_anchored, ties.pins, ties.layer) = (true, joints, None);
            ties.is_stirred |= moves;
            ties.is_driven |= moves;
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
                    !sleep.update(motion, ties.sleep_threshold(), gravity, seconds);
            }
            island.members.end += 1;
            island.ties.add(ties);
            island.refinement = island.refinement.max(Refinement(sleep.refinement));
        }
    }

    fn list_members(&mut self) {
        let mut start = 0;
        for island in &mut self.islands {
            let size = island.members.end;
            island.ladder = Ladder::new(size as u32, island.ties.loops, island.ties.structure());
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

    /// A stack starts on the rung that its height calls for. If it sank first and were stiffened
    /// then, it would spring up.
    fn choose_refinements(&mut self, state: &State, up: Vec3) {
        let substep = Substep::new(state, Refinement::default(), 0);
        let sag = 2.0 * substep.weight * substep.half * substep.contact(Half::First).compliance();
        for island in self.islands.iter_mut().filter(|island| island.is_unsolved) {
            let members =
                island.ties.layer.map_or(&[][..], |_| &self.members[island.members.clone()]);
            let layers = members.iter().filter_map(|&body| {
                let height = state.motions[body as usize].center.dot(up);
                self.ties[body as usize].layer.map(|size| (height, size))
            });
            let top = layers.clone().map(|layer| layer.0).fold(f32::MIN, f32::max);
            let worst = layers.map(|(height, size)| {
                let count = ((top - height) / (2.0 * size)).min(members.len() as f32);
                let [sag, count, size] = [sag * count, count, size].map(Scalar::splat);
                buckling(sag, count, size).lane(0)
            });
            island.refinement = island.ladder.rung(island.refinement, worst.fold(0.0, f32::max));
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
