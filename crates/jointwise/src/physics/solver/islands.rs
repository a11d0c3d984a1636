//! Finds the sets of bodies that act on each other, and puts those that rest to sleep.

use glam::Vec3;

use crate::physics::Pose;
use crate::physics::link::WORLD;
use crate::physics::motion::{Activity, Motion};
use crate::physics::world::State;

/// How long, in seconds, all of an island must keep still.
const SLEEP_TIME: f32 = 0.5;
/// A body is still while it turns by less than this many radians from where it was, and moves by
/// less than twice this share of its radius of gyration.
const STILL: f32 = 0.005;
/// And by less than gravity times this many s², so that a large body does not sleep in mid-fall.
const STILL_FALL: f32 = 5e-4;

const NONE: u32 = u32::MAX;

/// Where a body has stayed, and for how many seconds.
#[derive(Debug, Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::physics) struct Rest {
    pose: Pose,
    pub seconds: f32,
}

impl Rest {
    fn update(&mut self, motion: &Motion, gravity: f32, seconds: f32) {
        let gyration = (motion.inverse_mass / motion.inverse_moment).sqrt();
        let reach = (2.0 * STILL * gyration).min(STILL_FALL * gravity);
        let moved = motion.center.distance_squared(self.pose.position) > reach * reach;
        let turned = (motion.rotation - self.pose.rotation).length_squared() > STILL * STILL / 4.0;
        if moved || turned {
            *self = Self { pose: motion.pose(), seconds: 0.0 };
        } else {
            self.seconds += seconds;
        }
    }
}

#[derive(Default)]
pub(super) struct Islands {
    /// For each body, another of its island with a lower index, itself, or `NONE` if it is alone.
    leaders: Vec<u32>,
    /// The dynamic bodies that have a joint or a manifold, in order.
    pub members: Vec<u32>,
    /// At each leader's index, how many bodies the island has.
    pub sizes: Vec<u32>,
    restless: Vec<bool>,
}

impl Islands {
    pub(super) fn find(&mut self, state: &mut State) {
        let span = state.bodies.span();
        reset(&mut self.leaders, span, NONE);
        reset(&mut self.sizes, span, 0);
        reset(&mut self.restless, span, !state.sleeping);
        for (_, link) in state.joints.iter() {
            self.join(&state.motions, link.bodies, link.drive.velocity != Vec3::ZERO);
        }
        for manifold in &state.manifolds {
            self.join(&state.motions, manifold.bodies, false);
        }
        self.list_members(state);
        self.settle(state);
    }

    /// The lowest index in the body's island.
    pub(super) fn leader(&self, member: u32) -> usize {
        self.leaders[member as usize] as usize
    }

    #[inline]
    fn join(&mut self, motions: &[Motion], [first, second]: [u32; 2], driven: bool) {
        let dynamic = |body: u32| body != WORLD && motions[body as usize].is_dynamic();
        let (member, other) = if dynamic(first) { (first, second) } else { (second, first) };
        if !dynamic(member) {
            return;
        }
        let root = self.root(member);
        let mut stirred = driven;
        if dynamic(other) {
            let other = self.root(other);
            self.leaders[root.max(other) as usize] = root.min(other);
        } else if other != WORLD {
            stirred |= motions[other as usize].is_moving();
        }
        self.restless[member as usize] |= stirred;
    }

    #[inline]
    fn root(&mut self, mut body: u32) -> u32 {
        let leaders = &mut self.leaders;
        leaders[body as usize] = leaders[body as usize].min(body);
        while leaders[body as usize] != body {
            leaders[body as usize] = leaders[leaders[body as usize] as usize];
            body = leaders[body as usize];
        }
        body
    }

    fn list_members(&mut self, state: &mut State) {
        let (gravity, seconds) = (state.gravity.length(), state.timestep as f32);
        self.members.clear();
        for body in 0..self.leaders.len() {
            if self.leaders[body] == NONE {
                // Nothing holds it any longer.
                if matches!(state.activity[body], Activity::Held | Activity::Asleep) {
                    state.activity[body] = Activity::Free;
                }
                continue;
            }
            // Leaders come before their followers, so this one's is already final.
            self.leaders[body] = self.leaders[self.leaders[body] as usize];
            let leader = self.leaders[body] as usize;
            self.members.push(body as u32);
            self.sizes[leader] += 1;
            if state.sleeping && state.activity[body] != Activity::Asleep {
                state.rests[body].update(&state.motions[body], gravity, seconds);
                self.restless[body] |= state.rests[body].seconds < SLEEP_TIME;
            }
            self.restless[leader] |= self.restless[body];
        }
    }

    /// Each island wakes or sleeps as one. Only those awake stay in `members`, and they count as
    /// free until a constraint acts on them.
    fn settle(&mut self, state: &mut State) {
        let Self { leaders, members, restless, .. } = self;
        members.retain(|&body| {
            let (body, awake) = (body as usize, restless[leaders[body as usize] as usize]);
            if awake {
                state.wake_if_asleep(body);
                state.activity[body] = Activity::Free;
            } else if state.activity[body] != Activity::Asleep {
                state.activity[body] = Activity::Asleep;
                state.motions[body].stop();
            }
            awake
        });
    }
}

pub(super) fn reset<T: Clone>(list: &mut Vec<T>, len: usize, value: T) {
    list.clear();
    list.resize(len, value);
}
