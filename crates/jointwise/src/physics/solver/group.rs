//! The step of one group: small islands that together fill the lanes and stay in cache, or one
//! island that is cut into regions or solved directly.

use super::direct::{self, Direct};
use super::impacts::{MOST_ROUNDS, MOST_SWEEPS, Stage};
use super::refinement::Refinement;
use super::region::{Region, visit};
use super::solver_bodies::SolverBody;
use super::substep::{Half, Substep};
use crate::physics::state::State;
use crate::simd::{Isa, Kernel, Lanes};

/// The direct solver takes about as long as this many doublings.
const DIRECT_DOUBLINGS: u8 = 4;

#[derive(Default)]
pub(super) struct Group {
    /// Only the first `count` are in use.
    pub regions: Vec<Region>,
    pub count: usize,
    pub refinement: Refinement,
    /// The rung that its swinging arms call for, if it is solved directly.
    pub least: Refinement,
    pub solver_bodies: Vec<SolverBody>,
    direct: Direct,
}

impl Group {
    /// Empties it, and gives it the regions of `cuts` levels of cuts.
    pub(super) fn clear(&mut self, refinement: Refinement, cuts: u32) {
        (self.refinement, self.count) = (refinement, (2 << cuts) - 1);
        self.regions.resize_with(self.regions.len().max(self.count), Region::default);
        for (index, region) in self.regions[..self.count].iter_mut().enumerate() {
            region.clear(index % 2 == 0);
        }
    }

    pub(super) fn regions(&self) -> &[Region] {
        &self.regions[..self.count]
    }

    /// Each dynamic body, with its solver body.
    pub(super) fn members(&self) -> impl Iterator<Item = (u32, &SolverBody)> {
        self.regions().iter().step_by(2).flat_map(|leaf| {
            let solver_bodies = &self.solver_bodies[leaf.span.clone()];
            leaf.bodies.iter().copied().zip(solver_bodies).take(leaf.dynamic_end as usize).skip(1)
        })
    }

    /// Its bodies, each counted twice for each doubling of its substeps.
    pub(super) fn work(&self) -> usize {
        self.solver_bodies.len() << self.refinement.0.min(DIRECT_DOUBLINGS)
    }

    /// `again` says that this step was already tried on a lower rung.
    pub(super) fn solve(&mut self, isa: Isa, state: &State, again: bool) {
        self.least = Refinement::default();
        let mut direct_mass = None;
        if self.refinement.is_direct() {
            let mass = |(body, _): (u32, _)| state.motions[body as usize].inverse_mass.recip();
            direct_mass = Some(self.members().map(mass).sum());
            self.least = direct::least_rung(&self.regions[0], state);
            self.refinement = self.refinement.max(self.least);
        }
        let mut substep = Substep::new(state, self.refinement);
        substep.direct_mass = direct_mass;
        isa.run(Solve { group: self, state, substep: &substep, again });
    }

    /// Gives whether `up` answered true for any region. See [`visit`].
    fn pass(
        &mut self,
        down: impl Fn(&mut Region, &mut [SolverBody]) + Sync,
        up: impl Fn(&mut Region, &mut [SolverBody]) -> bool + Sync,
    ) -> bool {
        visit(&mut self.regions[..self.count], &mut self.solver_bodies, &down, &up)
    }

    /// A whole step. The lanes' instructions are entered again in each stage that it calls.
    #[inline(never)]
    fn step<F: Lanes>(&mut self, state: &State, substep: &Substep, again: bool) {
        let is_direct = substep.refinement.is_direct();
        let bouncy = self.pass(
            |region, bodies| region.load_bodies::<F>(state, bodies),
            |region, bodies| region.load_constraints::<F>(state, bodies, substep),
        );
        if is_direct {
            self.direct.prepare(&self.regions[0], &self.solver_bodies, state, substep);
        }
        for index in 0..substep.count {
            if bouncy {
                self.rebound::<F>(substep);
            }
            // While nothing has moved, each body's last impulse is the sum of the warm starts.
            let repeat = index > 0 && !is_direct;
            if bouncy || !repeat {
                self.pass(
                    |region, bodies| region.integrate_velocities::<F>(bodies, substep, repeat),
                    |region, bodies| {
                        if !repeat {
                            region.warm_start::<F>(bodies, substep, (index == 0).then_some(again));
                        }
                        false
                    },
                );
            }
            let left = substep.count - 1 - index;
            self.solve_half::<F>(substep, Half::First, |region, bodies| {
                region.integrate_positions::<F>(bodies, substep);
                region.follow::<F>(bodies, substep, substep.seconds * left as f32);
            });
            self.solve_half::<F>(substep, Half::Second, |region, bodies| {
                if left == 0 {
                    region.report::<F>(state, bodies, substep);
                } else if !bouncy && !is_direct {
                    region.integrate_velocities::<F>(bodies, substep, true);
                }
            });
        }
    }

    /// Solves the constraints, and `then` goes on with each region once its sides have.
    fn solve_half<F: Lanes>(
        &mut self,
        substep: &Substep,
        half: Half,
        then: impl Fn(&mut Region, &mut [SolverBody]) + Sync,
    ) {
        let is_direct = substep.refinement.is_direct();
        if is_direct {
            self.direct.solve::<F>(&mut self.regions[0], &mut self.solver_bodies, substep, half);
        }
        self.pass(
            |region, bodies| {
                if !is_direct {
                    region.sweep::<F>(bodies, substep, half);
                }
            },
            |region, bodies| {
                then(region, bodies);
                false
            },
        );
    }

    fn rebound<F: Lanes>(&mut self, substep: &Substep) {
        let mut run = |stage: Stage| {
            self.pass(
                |_, _| {},
                |region, bodies| {
                    let (.., batches, contacts) = region.constraints::<F>();
                    contacts.rebound(stage, batches, bodies, substep)
                },
            )
        };
        let mut rounds = 0;
        while rounds < MOST_ROUNDS && run(Stage::Find) {
            _ = (0..MOST_SWEEPS).all(|_| run(Stage::Reflect));
            rounds += 1;
        }
        if rounds > 0 {
            run(Stage::Keep);
        }
    }
}

struct Solve<'a> {
    group: &'a mut Group,
    state: &'a State,
    substep: &'a Substep,
    again: bool,
}

impl Kernel for Solve<'_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        self.group.step::<F>(self.state, self.substep, self.again);
    }
}
