//! Damped least-squares steps, within limits.
//!
//! Each step minimises `|J δ - e|² + λ² Σ (δ - bias)² / mobility` inside the room that the limits
//! leave. The damping `λ²` is in proportion to the error, which is what stays large at a
//! singularity or out of reach, and which bounds the curvature that the Jacobian leaves out. No step
//! is ever rejected: each is a continuous function of the goal, and so then is the solution.

use super::mechanism::Mechanism;
use crate::ik::space::TINY;
use crate::simd::{Lanes, Mask};

/// `λ²` for each unit of error and of leverage. Half of it keeps a stretched chain from swaying.
const DAMPING: f32 = 0.12;
/// The least share of that damping in the first four steps.
const FIRST_CAUTION: f32 = 0.1;
/// The most that one step turns a joint, in radians.
const LONGEST_STEP: f32 = 0.7;
/// The most solves for one step, while joints meet and leave their stops.
const PIN_PASSES: usize = 6;
/// Spare freedom is drawn back to the anchor during this many steps, less each time.
const PULLED_STEPS: f32 = 12.0;
/// An attempt that may be given up must cut its error by a tenth in this many steps.
const PATIENCE: u32 = 6;

/// How far a mechanism is from its goals.
#[derive(Clone, Copy)]
pub(in crate::ik) struct Gap<F: Lanes> {
    /// All errors in one number, in lengths of the reach.
    pub size: F,
    /// The same for the part of them that one step tries to close.
    pub pursued: F,
    pub closed: F::Mask,
}

/// What a mechanism is to do.
pub(in crate::ik) trait Task<F: Lanes> {
    /// The least damping, for each unit of leverage, at which `f32` solves its steps.
    const DAMPING_FLOOR: f32;
    /// Whether it reads the links' spins.
    fn turns_tips(&self) -> bool;
    /// Of a placed mechanism.
    fn measure(&mut self, mechanism: &Mechanism<'_, F>) -> Gap<F>;
    /// Fills in the `count` columns of the Jacobian.
    fn differentiate(&mut self, mechanism: &mut Mechanism<'_, F>, count: usize);
    /// Fills in the wishes of as many degrees of freedom.
    fn solve(&mut self, mechanism: &mut Mechanism<'_, F>, count: usize, damping: F);
}

#[derive(Clone, Copy)]
pub(in crate::ik) struct Effort {
    pub iterations: u32,
    /// Whether spare freedom is drawn toward the anchors.
    pub anchored: bool,
    /// Whether to give up where progress is slow, as another attempt will follow.
    pub impatient: bool,
}

impl Effort {
    pub(in crate::ik) fn plain(iterations: u32) -> Self {
        Self { iterations, anchored: false, impatient: false }
    }
}

impl<F: Lanes> Mechanism<'_, F> {
    /// Moves the `active` lanes of a placed mechanism toward doing `task`. A lane stops for reasons
    /// of its own only, so its result does not depend on its neighbours.
    #[inline(never)]
    pub(in crate::ik) fn descend<T: Task<F>>(
        &mut self,
        task: &mut T,
        active: F::Mask,
        effort: Effort,
    ) -> Gap<F> {
        F::enter(
            #[inline(always)]
            || {
                let (count, leverage) = self.free_all();
                if task.turns_tips() {
                    self.find_spins();
                }
                // Bold steps get past a singularity sooner, but make a stretched chain sway, so they
                // are only for the start, and for attempts that may jump anyway.
                let least_caution = |iteration: u32| {
                    if effort.impatient {
                        0.01
                    } else {
                        (0.2 * iteration as f32 - 0.3).clamp(FIRST_CAUTION, 0.8)
                    }
                };
                let (mut active, mut caution) = (active, F::splat(FIRST_CAUTION));
                let (mut iteration, mut milestone) = (0, F::splat(f32::MAX));
                loop {
                    let gap = task.measure(self);
                    active = active & !gap.closed;
                    if effort.impatient && iteration % PATIENCE == 0 {
                        active = active & gap.size.lt(milestone * 0.9);
                        milestone = gap.size;
                    }
                    if !active.any() || iteration == effort.iterations || count == 0 {
                        return gap;
                    }
                    self.find_freedoms(pull(effort, iteration, gap.pursued));
                    task.differentiate(self, count);
                    let damping = (gap.pursued * caution)
                        .mul_add(F::splat(DAMPING), F::splat(T::DAMPING_FLOOR));
                    self.find_steps(task, count, damping * leverage, active);
                    let (longest, repetition) = self.compare_steps(count);
                    self.take_steps((F::splat(LONGEST_STEP) / longest).min(F::one()), active);
                    self.place();
                    // Steps that repeat the last were too timid, and those that undo it too bold.
                    let change = (F::one() - repetition).clamp(F::splat(0.5), F::splat(2.0));
                    caution = (caution * change)
                        .clamp(F::splat(least_caution(iteration)), F::splat(100.0));
                    active =
                        active & longest.gt(gap.pursued.mul_add(F::splat(5e-5), F::splat(5e-7)));
                    iteration += 1;
                }
            },
        )
    }

    /// Solves again until no joint meets or leaves a stop. That ends at the one best step.
    #[inline(always)]
    fn find_steps(&mut self, task: &mut impl Task<F>, count: usize, damping: F, active: F::Mask) {
        for _ in 0..PIN_PASSES {
            task.solve(self, count, damping);
            if !self.any_held && self.take_wishes(count) {
                break;
            }
            self.any_held = true;
            let mut changed = F::Mask::splat(false);
            for dof in &mut self.dofs[..count] {
                changed = changed | dof.settle();
            }
            if !(changed & active).any() {
                break;
            }
        }
    }

    /// The short way, for when nothing is held: whether every wish has room as a step.
    #[inline(always)]
    fn take_wishes(&mut self, count: usize) -> bool {
        let mut fits = F::Mask::splat(true);
        for dof in &mut self.dofs[..count] {
            dof.step = dof.wish;
            fits = fits & dof.room[0].le(dof.wish) & dof.wish.le(dof.room[1]);
        }
        fits.all()
    }

    /// The longest step, and how much of the last steps these repeat.
    #[inline(always)]
    fn compare_steps(&mut self, count: usize) -> (F, F) {
        let (mut longest, mut shared, mut last) = (F::splat(TINY), F::zero(), F::splat(TINY));
        for dof in &mut self.dofs[..count] {
            longest = longest.max(dof.step.abs());
            shared = dof.step.mul_add(dof.last_step, shared);
            last = dof.last_step.mul_add(dof.last_step, last);
            dof.last_step = dof.step;
        }
        (longest, shared / last)
    }
}

/// It fades with the error and with time, so that it never keeps a tip from its goal.
#[inline(always)]
fn pull<F: Lanes>(effort: Effort, iteration: u32, error: F) -> F {
    let left = if effort.anchored { (1.0 - iteration as f32 / PULLED_STEPS).max(0.0) } else { 0.0 };
    (error * 2.0).min(F::splat(0.1)) * left
}
