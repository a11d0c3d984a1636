//! Damped least squares (Levenberg-Marquardt; Wampler, 1986), with joint limits by an active set.
//!
//! Each step minimises `|J δ - e|² + λ² Σ (δ - bias)² / mobility` inside the bounds that the limits
//! leave. The bias survives only in the null space of the Jacobian `J`, as the damping vanishes.
//!
//! The damping `λ²` is in proportion to the error, which is what stays large at a singularity or out
//! of reach, and which bounds the curvature that the Jacobian leaves out. No step is ever rejected:
//! each is a continuous function of the goal, and so then is the solution.

use super::mechanism::Mechanism;
use crate::ik::space::TINY;
use crate::simd::{Lanes, Mask};

/// `λ²` for each unit of error and of leverage. Half of it keeps a stretched chain from swaying.
const DAMPING: f32 = 0.12;
/// The damping scale starts at this, which is also its least value in the first steps.
const FIRST_DAMPING_SCALE: f32 = 0.1;
/// The most that one step turns a joint, in radians.
const LONGEST_STEP: f32 = 0.7;
/// The most solves for one step, while the active set changes.
const ACTIVE_SET_PASSES: usize = 6;
/// The null space is drawn back to the anchor during this many steps, less each time.
const NULL_SPACE_STEPS: f32 = 12.0;
/// An attempt that may be given up must cut its error by a tenth in this many steps.
const PATIENCE: u32 = 6;

/// How far a mechanism is from its goals.
#[derive(Clone, Copy)]
pub(in crate::ik) struct Residual<F: Lanes> {
    /// All errors in one number, in lengths of the reach.
    pub size: F,
    /// The same after error clamping: the part that one step tries to close.
    pub clamped: F,
    pub converged: F::Mask,
}

impl<F: Lanes> Residual<F> {
    /// Its size, or 0 where it has converged.
    #[inline(always)]
    pub(in crate::ik) fn miss(&self) -> F {
        F::select(self.converged, F::zero(), self.size)
    }
}

/// What a mechanism is to do.
pub(in crate::ik) trait Task<F: Lanes> {
    /// The least damping, for each unit of leverage, at which `f32` solves its steps.
    const DAMPING_FLOOR: f32;
    /// Whether it reads the links' spins.
    fn turns_tips(&self) -> bool;
    /// The residual. Forward kinematics must be up to date.
    fn measure(&mut self, mechanism: &Mechanism<'_, F>) -> Residual<F>;
    /// Fills in the `count` columns of the Jacobian.
    fn fill_jacobian(&mut self, mechanism: &mut Mechanism<'_, F>, count: usize);
    /// Fills in the unclamped steps of as many degrees of freedom.
    fn solve(&mut self, mechanism: &mut Mechanism<'_, F>, count: usize, damping: F);
}

#[derive(Clone, Copy)]
pub(in crate::ik) struct Effort {
    pub iterations: u32,
    /// Whether motion in the null space is drawn toward the anchors.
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
    /// Moves the `active` lanes toward doing `task`; forward kinematics must be up to date. A lane
    /// stops for reasons of its own only, so its result does not depend on its neighbours.
    #[inline(never)]
    pub(in crate::ik) fn descend<T: Task<F>>(
        &mut self,
        task: &mut T,
        active: F::Mask,
        effort: Effort,
    ) -> Residual<F> {
        F::enter(
            #[inline(always)]
            || {
                let (count, leverage) = self.free_all();
                if task.turns_tips() {
                    self.find_spins();
                }
                // Bold steps get past a singularity sooner, but make a stretched chain sway, so they
                // are only for the start, and for attempts that may jump anyway.
                let least_damping_scale = |iteration: u32| {
                    if effort.impatient {
                        0.01
                    } else {
                        (0.2 * iteration as f32 - 0.3).clamp(FIRST_DAMPING_SCALE, 0.8)
                    }
                };
                let (mut active, mut damping_scale) = (active, F::splat(FIRST_DAMPING_SCALE));
                let (mut iteration, mut milestone) = (0, F::splat(f32::MAX));
                loop {
                    let residual = task.measure(self);
                    active = active & !residual.converged;
                    if effort.impatient && iteration % PATIENCE == 0 {
                        active = active & residual.size.lt(milestone * 0.9);
                        milestone = residual.size;
                    }
                    if !active.any() || iteration == effort.iterations || count == 0 {
                        return residual;
                    }
                    self.find_freedoms(null_space_gain(effort, iteration, residual.clamped));
                    task.fill_jacobian(self, count);
                    let damping = (residual.clamped * damping_scale)
                        .mul_add(F::splat(DAMPING), F::splat(T::DAMPING_FLOOR));
                    self.find_steps(task, count, damping * leverage, active);
                    let (longest, repetition) = self.compare_steps(count);
                    self.take_steps((F::splat(LONGEST_STEP) / longest).min(F::one()), active);
                    self.forward_kinematics();
                    // Steps that repeat the last were too timid, and those that undo it too bold.
                    let change = (F::one() - repetition).clamp(F::splat(0.5), F::splat(2.0));
                    damping_scale = (damping_scale * change)
                        .clamp(F::splat(least_damping_scale(iteration)), F::splat(100.0));
                    active = active
                        & longest.gt(residual.clamped.mul_add(F::splat(5e-5), F::splat(5e-7)));
                    iteration += 1;
                }
            },
        )
    }

    /// Solves again until the active set stays as it is. That ends at the best step within bounds.
    #[inline(always)]
    fn find_steps(&mut self, task: &mut impl Task<F>, count: usize, damping: F, active: F::Mask) {
        for _ in 0..ACTIVE_SET_PASSES {
            task.solve(self, count, damping);
            if !self.any_at_bound && self.take_unclamped_steps(count) {
                break;
            }
            self.any_at_bound = true;
            let mut changed = F::Mask::splat(false);
            for dof in &mut self.dofs[..count] {
                changed = changed | dof.update_active_set();
            }
            if !(changed & active).any() {
                break;
            }
        }
    }

    /// The fast path, for an empty active set: whether every unclamped step is within its bounds.
    #[inline(always)]
    fn take_unclamped_steps(&mut self, count: usize) -> bool {
        let mut fits = F::Mask::splat(true);
        for dof in &mut self.dofs[..count] {
            dof.step = dof.unclamped_step;
            fits =
                fits & dof.bounds[0].le(dof.unclamped_step) & dof.unclamped_step.le(dof.bounds[1]);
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

/// The share of the way to its anchor that a joint drifts in one step. It fades with the error and
/// with time, so that it never keeps a tip from its goal.
#[inline(always)]
fn null_space_gain<F: Lanes>(effort: Effort, iteration: u32, error: F) -> F {
    let left =
        if effort.anchored { (1.0 - iteration as f32 / NULL_SPACE_STEPS).max(0.0) } else { 0.0 };
    (error * 2.0).min(F::splat(0.1)) * left
}
