//! Simulation islands by union-find: the sets of bodies that act on each other, which sleep, wake
//! and choose their substeps together.

use glam::Vec3;

use super::{MOST_REFINEMENT, reset};
use crate::physics::joint_record::{JointRecord, WORLD};
use crate::physics::state::{Activity, Motion, SleepState, SleepThreshold, State};

/// How long, in seconds, all of an island must keep still.
const SLEEP_TIME: f32 = 0.5;
/// Under this strain an island goes back to half as many substeps.
const SLACK: f32 = 0.12;
/// Up to this ratio of masses it does so at once. Past it, it waits a step for each two of the
/// ratio: a heavy body that bounces on a light one gains energy each time that the spring changes.
const EVEN_MASSES: f32 = 12.0;
const LONGEST_WAIT: f32 = 60.0;
/// An island's substeps are doubled at most until they come to this many bodies' worth, so that
/// one hard knock does not slow a whole heap.
const REFINED_BODIES: u32 = 1024;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub(super) struct Island {
    pub size: u32,
    pub refinement: u8,
    awake: bool,
    /// The worst error of a joint or a contact after solving, as a share of what it is allowed.
    strain: f32,
    /// The greatest mass of its bodies, and the inverse of the least.
    mass: f32,
    inverse_mass: f32,
}

/// What a body's ball joints do to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sockets {
    None,
    Loose,
    Braked,
    Driven,
}

impl Island {
    /// Whether its step is to be taken again.
    pub(super) fn is_overstrained(&self) -> bool {
        self.strain > 1.0 && self.refinement < self.most_refinement()
    }

    fn most_refinement(&self) -> u8 {
        ((REFINED_BODIES / self.size).max(2).ilog2() as u8).min(MOST_REFINEMENT)
    }

    /// Under a load, strain falls fourfold with each doubling, and under a blow twofold.
    fn next_refinement(&self) -> u8 {
        let wanted = match self.strain {
            strain if strain > 2.0 => self.refinement + 2,
            strain if strain > 1.0 => self.refinement + 1,
            strain if strain < SLACK => self.refinement.saturating_sub(1),
            _ => self.refinement,
        };
        wanted.min(self.most_refinement())
    }

    /// Sets the refinement that one of its bodies asks for next.
    fn refine(&self, sleep: &mut SleepState) {
        let next = self.next_refinement();
        let wait = ((self.mass * self.inverse_mass - EVEN_MASSES) / 2.0).min(LONGEST_WAIT);
        (sleep.refinement, sleep.slack_steps) =
            if next < self.refinement && sleep.slack_steps < wait as u8 {
                (self.refinement, sleep.slack_steps + 1)
            } else {
                (next, 0)
            };
    }
}

#[derive(Default)]
pub(super) struct Islands {
    /// The union-find forest. For each body: a lower index of its island, its own, or `NONE`.
    parents: Vec<u32>,
    /// The dynamic bodies that have a joint or a manifold, in order.
    pub members: Vec<u32>,
    /// Each at its root's index.
    islands: Vec<Island>,
    /// For each body.
    sockets: Vec<Sockets>,
}

impl Islands {
    pub(super) fn find(&mut self, state: &mut State) {
        let span = state.bodies.span();
        reset(&mut self.parents, span, NONE);
        reset(&mut self.islands, span, Island { awake: !state.sleeping, ..Island::default() });
        reset(&mut self.sockets, span, Sockets::None);
        for (_, record) in state.enabled_joints() {
            self.note_socket(record);
            self.join(&state.motions, record.bodies, record.drive.velocity != Vec3::ZERO);
        }
        for manifold in &state.manifolds {
            self.join(&state.motions, manifold.bodies, false);
        }
        self.list_members(state);
        self.update_sleep(state);
    }

    /// The lowest index in the body's island.
    pub(super) fn root_of(&self, member: u32) -> usize {
        self.parents[member as usize] as usize
    }

    pub(super) fn island(&self, member: u32) -> &Island {
        &self.islands[self.root_of(member)]
    }

    pub(super) fn add_strain(&mut self, member: u32, strain: f32) {
        let island = &mut self.islands[self.parents[member as usize] as usize];
        island.strain = island.strain.max(strain);
    }

    /// Sets each body's refinement for next time, and leaves in `members` those to solve again.
    pub(super) fn keep_overstrained(&mut self, state: &mut State) {
        let Self { parents, members, islands, .. } = self;
        members.retain(|&body| {
            let island = &islands[parents[body as usize] as usize];
            island.refine(&mut state.sleep_states[body as usize]);
            island.is_overstrained()
        });
        for &body in &*members {
            let island = &mut islands[body as usize];
            (island.refinement, island.strain) =
                (state.sleep_states[body as usize].refinement, 0.0);
        }
    }

    #[inline]
    fn note_socket(&mut self, record: &JointRecord) {
        let kind = match record {
            JointRecord { is_socket: false, .. } => return,
            _ if record.drive.max_force > 0.0 => Sockets::Driven,
            _ if record.friction > 0.0 => Sockets::Braked,
            _ => Sockets::Loose,
        };
        for body in record.bodies {
            if let Some(sockets) = self.sockets.get_mut(body as usize) {
                *sockets = kind.max(*sockets);
            }
        }
    }

    #[inline]
    fn join(&mut self, motions: &[Motion], [first, second]: [u32; 2], driven: bool) {
        let dynamic = |body: u32| body != WORLD && motions[body as usize].is_dynamic();
        let (member, other) = if dynamic(first) { (first, second) } else { (second, first) };
        if !dynamic(member) {
            return;
        }
        let root = self.find_root(member);
        let mut stirred = driven;
        if dynamic(other) {
            let other = self.find_root(other);
            self.parents[root.max(other) as usize] = root.min(other);
        } else if other != WORLD {
            stirred |= motions[other as usize].is_moving();
        }
        self.islands[member as usize].awake |= stirred;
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

    fn list_members(&mut self, state: &mut State) {
        let (gravity, seconds) = (state.gravity.length(), state.timestep as f32);
        self.members.clear();
        for body in 0..self.parents.len() {
            if self.parents[body] == NONE {
                // Nothing holds it any longer.
                if matches!(state.activity[body], Activity::Constrained | Activity::Asleep) {
                    state.activity[body] = Activity::Free;
                }
                continue;
            }
            // Parents come before their children, so this one's is already final.
            self.parents[body] = self.parents[self.parents[body] as usize];
            let root = self.parents[body] as usize;
            self.members.push(body as u32);
            let mut awake = self.islands[body].awake;
            let (motion, sleep) = (&state.motions[body], &mut state.sleep_states[body]);
            if state.sleeping && state.activity[body] != Activity::Asleep {
                let braked = self.sockets[body] == Sockets::Braked;
                let threshold =
                    if braked { SleepThreshold::BRAKED } else { SleepThreshold::STRICT };
                sleep.update(motion, threshold, gravity, seconds);
                awake |= sleep.seconds < SLEEP_TIME;
            }
            let island = &mut self.islands[root];
            island.size += 1;
            island.mass = island.mass.max(motion.inverse_mass.recip());
            island.inverse_mass = island.inverse_mass.max(motion.inverse_mass);
            island.awake |= awake;
            island.refinement = island.refinement.max(sleep.refinement.min(MOST_REFINEMENT));
        }
    }

    /// Each island wakes or sleeps as one. Only those awake stay in `members`, and they count as
    /// free until a constraint acts on them.
    fn update_sleep(&mut self, state: &mut State) {
        let Self { parents, members, islands, .. } = self;
        members.retain(|&body| {
            let (body, awake) = (body as usize, islands[parents[body as usize] as usize].awake);
            if awake {
                state.wake_if_asleep(body);
                let island = &mut islands[body];
                if island.size > 0 {
                    island.refinement = island.refinement.min(island.most_refinement());
                }
                state.activity[body] = Activity::Free;
            } else if state.activity[body] != Activity::Asleep {
                state.activity[body] = Activity::Asleep;
                state.motions[body].stop();
            }
            awake
        });
    }
}
