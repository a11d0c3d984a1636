//! The contact constraint, with speculative contacts: the algebra of one manifold in each lane.
//!
//! With the normal n from body a to body b and arms r from their centres, a point opens at the rate
//! n·(v_b - v_a) + (r_b × n)·ω_b - (r_a × n)·ω_a. A unit impulse at point j changes that rate at
//! point i by 1/m_a + 1/m_b + Σ (r_i × n)·I⁻¹(r_j × n). A point with a gap is a speculative contact:
//! it may close by that much in a substep and no more, which stops a fast body at the surface.

use std::ops::Range;

use super::friction::{Patch, Rolling, Surfaces};
use super::solver_bodies::{SolverPose, Velocities};
use super::substep::{Half, Substep};
use super::{across, normal_block, reciprocal_or_zero};
use crate::simd::{Lanes, Mask, Mat3s, Vec3s};

/// Four points hold only three freedoms. This share is added to each one's own coupling, so that
/// they share their load evenly.
const CUSHION: f32 = 1e-3;
/// The pressure has shifted when its points have changed by this share of their sum. Friction is
/// then moved to its new centre, and solved in turn with them up to `BLOW_ROUNDS` times.
const SHIFTED: f32 = 0.3;
const BLOW_ROUNDS: usize = 6;
/// Those rounds end when friction changes by less than this share of the pressure.
const SETTLED: f32 = 0.01;

/// A manifold in each lane.
pub(super) struct ContactConstraint<F> {
    pub surfaces: Surfaces<F>,
    /// A unit vector across the normal.
    pub tangent: Vec3s<F>,
    /// The gap between the centres along the normal when the step began, less the radii.
    pub start_gap: F,
    /// How much that had grown when the points were last measured.
    pub travel: F,
    /// How fast a growing shape closes the gap, in m/s.
    pub growth: F,
    pub inverse_mass: F,
    /// 1, or a little more where there are several points.
    pub cushion: F,
    pub friction: F,
    pub patch: Patch<F>,
    /// Whether any lane has a round surface. Only those resist turning.
    pub is_round: bool,
    pub rolling: Rolling<F>,
    pub restitution: F,
    /// Whether any lane has rebounded in this substep.
    pub is_struck: bool,
    /// Whether any does in this round of rebounds, and how many seconds into the substep.
    pub is_striking: bool,
    pub moment: F,
    /// Whether no lane has had an impulse yet: most speculative contacts never do.
    pub is_idle: bool,
    pub size: F,
    pub depenetration_speed: F,
    /// How fast gravity and loads close the gap, in m/s².
    pub pull: F,
    /// The impulse along the normal that the step began with, and that this substep did.
    pub first_load: F,
    pub last_load: F,
    /// One, two or four.
    pub rows: Range<usize>,
}

/// A point of each of those manifolds.
#[derive(Clone, Copy)]
pub(super) struct Row<F> {
    /// 1, or 0 where the manifold has too few.
    pub presence: F,
    pub cores: [Vec3s<F>; 2],
    /// From each centre of mass to the core point, in the world's axes, and r × n.
    pub arms: [Vec3s<F>; 2],
    pub levers: [Vec3s<F>; 2],
    /// With the rows up to this one.
    pub coupling: [F; 4],
    pub separation: F,
    pub first_separation: F,
    /// Overlap that the spring does not push against yet. Without this, a body that starts in the
    /// floor, or a spring that more substeps have stiffened, would throw things.
    pub allowed_penetration: F,
    /// In this half of the substep, and in the half before if this is the second. The second may
    /// take back what the first gave.
    pub impulse: F,
    pub earlier: F,
    /// The impulse of a rebound in this substep, and the speed that it left.
    pub blow: F,
    pub rebound: F,
    /// In this round of rebounds: the speed that it strikes at, or 0, and its impulse.
    pub closing: F,
    pub round_impulse: F,
    /// Over the step so far.
    pub total_impulse: F,
}

/// What a point is to do in one half of a substep.
#[derive(Clone, Copy)]
pub(super) struct Aim<F: Lanes> {
    pub allowed: F::Mask,
    /// The least rate at which it opens.
    pub speed: F,
    /// The share of its impulse that a soft constraint forgets.
    pub leak: F,
}

/// Runs `$work` with `$rows` as an array, of its own length.
macro_rules! with_rows {
    ($rows:ident = $slice:expr => $work:expr) => {
        match $slice {
            slice @ [_] => {
                let $rows: &mut [_; 1] = slice.try_into().expect("one row");
                $work
            }
            slice @ [_, _] => {
                let $rows: &mut [_; 2] = slice.try_into().expect("two rows");
                $work
            }
            slice => {
                let $rows: &mut [_; 4] = slice.try_into().expect("four rows");
                $work
            }
        }
    };
}
pub(super) use with_rows;

impl<F: Lanes> Row<F> {
    #[inline(always)]
    pub(super) fn speed(&self, opening: F, [first, second]: &[Velocities<F>; 2]) -> F {
        opening + (self.levers[1].dot(second.angular) - self.levers[0].dot(first.angular))
    }

    /// Over the substep so far.
    #[inline(always)]
    pub(super) fn pressure(&self) -> F {
        self.impulse + self.earlier + self.blow
    }
}

#[inline(always)]
pub(super) fn couplings<F: Lanes, const N: usize>(rows: &[Row<F>; N]) -> [[F; N]; N] {
    let mut matrix = [[F::zero(); N]; N];
    for row in 0..N {
        for column in 0..N {
            matrix[row][column] = rows[row.max(column)].coupling[row.min(column)];
        }
    }
    matrix
}

impl<F: Lanes> ContactConstraint<F> {
    /// Works out the arms and separations, with `left` seconds of the step to go.
    #[inline(always)]
    pub(super) fn measure<const N: usize>(
        &mut self,
        rows: &mut [Row<F>; N],
        poses: &[SolverPose<F>; 2],
        left: f32,
    ) {
        let normal = self.surfaces.normal;
        let axes = [Mat3s::from_quats(poses[0].rotation), Mat3s::from_quats(poses[1].rotation)];
        self.surfaces.inverse_inertias = [poses[0].inverse_inertia, poses[1].inverse_inertia];
        self.travel = normal.dot(poses[1].shift - poses[0].shift);
        let gap = self.growth.mul_add(F::splat(left), self.start_gap + self.travel);
        for row in rows {
            for side in 0..2 {
                row.arms[side] = axes[side] * row.cores[side];
                row.levers[side] = row.arms[side].cross(normal);
            }
            row.separation = gap + normal.dot(row.arms[1] - row.arms[0]);
        }
    }

    /// Works out the couplings of the `chosen` lanes. They change only as the bodies turn.
    #[inline(always)]
    pub(super) fn weigh<const N: usize>(&self, rows: &mut [Row<F>; N], chosen: F::Mask) {
        let [first, second] = self.surfaces.inverse_inertias;
        for point in 0..N {
            let responses = [first * rows[point].levers[0], second * rows[point].levers[1]];
            for other in 0..point + 1 {
                let levers = rows[other].levers;
                let turning = levers[0].dot(responses[0]) + levers[1].dot(responses[1]);
                let coupling = turning + self.inverse_mass;
                let coupling = if other == point { coupling * self.cushion } else { coupling };
                let kept = &mut rows[point].coupling[other];
                *kept = F::select(chosen, coupling, *kept);
            }
        }
    }

    /// Works out the effective mass of the friction of the `chosen` lanes.
    #[inline(always)]
    pub(super) fn weigh_patch(&mut self, chosen: F::Mask) {
        let mass = self.patch.least_mass(&self.surfaces, self.tangent, self.inverse_mass);
        self.patch.effective_mass = F::select(chosen, mass, self.patch.effective_mass);
    }

    /// The patch under the pressure that the rows have now.
    #[inline(always)]
    pub(super) fn placed_patch<const N: usize>(&self, rows: &[Row<F>; N]) -> Patch<F> {
        let (Surfaces { normal, radii, .. }, mut patch) = (&self.surfaces, self.patch);
        (patch.arms, patch.radius) = (rows[0].arms, F::zero());
        if N > 1 {
            let (shares, mut square) = (shares(rows), F::zero());
            for side in 0..2 {
                for point in 1..N {
                    let step = rows[point].arms[side] - rows[0].arms[side];
                    patch.arms[side] = step.mul_add(shares[point], patch.arms[side]);
                }
            }
            for point in 0..N {
                let spoke = rows[point].arms[1] - patch.arms[1];
                square = spoke.length_squared().mul_add(shares[point], square);
            }
            patch.radius = square.sqrt();
        }
        patch.arms =
            [normal.mul_add(radii[0], patch.arms[0]), normal.mul_add(-radii[1], patch.arms[1])];
        patch
    }

    /// Moves the friction of the `chosen` lanes to the centre of pressure.
    #[inline(always)]
    pub(super) fn move_patch<const N: usize>(
        &mut self,
        rows: &[Row<F>; N],
        bodies: &mut [Velocities<F>; 2],
        chosen: F::Mask,
    ) {
        let (normal, placed) = (self.surfaces.normal, self.placed_patch(rows));
        let before = self.patch.wrench(normal, self.patch.impulse).1;
        let patch = &mut self.patch;
        for side in 0..2 {
            patch.arms[side] = Vec3s::select(chosen, placed.arms[side], patch.arms[side]);
        }
        patch.radius = F::select(chosen, placed.radius, patch.radius);
        let after = patch.wrench(normal, patch.impulse).1;
        self.surfaces.apply(bodies, Vec3s::zero(), [after[0] - before[0], after[1] - before[1]]);
        self.weigh_patch(chosen);
    }

    /// Applies the last half's impulses again, as a first guess.
    #[inline(always)]
    pub(super) fn warm_start<const N: usize>(
        &self,
        rows: &[Row<F>; N],
        bodies: &mut [Velocities<F>; 2],
    ) {
        let (mut force, mut turns) = self.patch.wrench(self.surfaces.normal, self.patch.impulse);
        for row in rows {
            force = self.surfaces.normal.mul_add(row.impulse, force);
            turns[0] = row.levers[0].mul_add(row.impulse, turns[0]);
            turns[1] = row.levers[1].mul_add(row.impulse, turns[1]);
        }
        let rolling = self.rolling.impulse;
        self.surfaces.apply(bodies, force, [turns[0] + rolling, turns[1] + rolling]);
    }

    #[inline(always)]
    pub(super) fn push<const N: usize>(
        &self,
        rows: &[Row<F>; N],
        bodies: &mut [Velocities<F>; 2],
        impulses: &[F; N],
    ) {
        let (mut sum, mut turns) = (F::zero(), [Vec3s::zero(); 2]);
        for point in 0..N {
            sum += impulses[point];
            turns[0] = rows[point].levers[0].mul_add(impulses[point], turns[0]);
            turns[1] = rows[point].levers[1].mul_add(impulses[point], turns[1]);
        }
        self.surfaces.apply(bodies, self.surfaces.normal * sum, turns);
    }

    /// What each point is to do, and the bias of the sliding, if the bodies turn as in `bodies`.
    #[inline(always)]
    pub(super) fn aims<const N: usize>(
        &self,
        rows: &[Row<F>; N],
        bodies: &[Velocities<F>; 2],
        substep: &Substep,
        half: Half,
    ) -> ([Aim<F>; N], Vec3s<F>) {
        let (Surfaces { normal, radii, .. }, zero) = (&self.surfaces, F::zero());
        let mut aims = [Aim { allowed: F::Mask::splat(false), speed: zero, leak: zero }; N];
        let mut bias = Vec3s::zero();
        if half == Half::First {
            // A point curves toward its axis by ω × (ω × r). Along the normal that is r·curve.
            let mut curves = [Vec3s::zero(); 2];
            for (side, sign) in [(0, -1.0), (1, 1.0)] {
                let angular = bodies[side].angular;
                let bend = substep.bend(angular) * sign;
                let (bent, square) = (angular * bend, angular.length_squared() * -bend);
                let core = normal.mul_add(radii[side] * sign, self.patch.arms[side]);
                curves[side] = normal.mul_add(square, bent * normal.dot(angular));
                bias = core.mul_add(square, bent.mul_add(core.dot(angular), bias));
            }
            let softness = substep.contact(half);
            for (aim, row) in aims.iter_mut().zip(rows) {
                let open = row.separation.gt(zero);
                let push =
                    (row.separation + row.allowed_penetration).min(zero) * -softness.bias_rate;
                let curve = curves[0].dot(row.arms[0]) + curves[1].dot(row.arms[1]);
                aim.allowed = row.presence.gt(zero);
                aim.speed = F::select(open, row.separation * -substep.frequency, push) - curve;
                aim.speed += self.growth;
                aim.leak = F::select(open, zero, F::splat(1.0 - softness.mass_scale));
            }
        } else {
            for (aim, row) in aims.iter_mut().zip(rows) {
                // A point that has not touched must keep its speed, for its rebound.
                aim.allowed =
                    row.presence.gt(zero) & (row.earlier.gt(zero) | row.separation.le(zero));
                aim.speed =
                    row.separation.max(zero).mul_add(F::splat(-substep.frequency), self.growth);
            }
        }
        if self.is_struck {
            let elapsed = if half == Half::First { substep.half } else { substep.seconds };
            for (aim, row) in aims.iter_mut().zip(rows) {
                let speed = row.rebound - self.pull.max(zero) * elapsed;
                aim.speed = F::select(row.blow.gt(zero), speed, aim.speed);
            }
        }
        (aims, bias)
    }

    /// One sweep's share. Gives whether it may have changed a velocity.
    #[inline(always)]
    pub(super) fn solve<const N: usize>(
        &mut self,
        rows: &mut [Row<F>; N],
        bodies: &mut [Velocities<F>; 2],
        substep: &Substep,
        half: Half,
    ) -> bool {
        let (mut aims, bias) = self.aims(rows, bodies, substep, half);
        if self.is_idle {
            let opening = self.surfaces.normal.dot(bodies[1].linear - bodies[0].linear);
            for (row, aim) in rows.iter().zip(&aims) {
                self.is_idle &= !(aim.allowed & row.speed(opening, bodies).lt(aim.speed)).any();
            }
            if self.is_idle {
                return false;
            }
        }
        let mut chosen = F::Mask::splat(true);
        let mut pressure = F::zero();
        for round in 0..BLOW_ROUNDS {
            let moved;
            (moved, pressure) = self.solve_normal(rows, bodies, &mut aims, chosen, round == 0);
            let shifted = self.has_shifted(moved, pressure);
            if N > 1 && shifted.any() {
                self.move_patch(rows, bodies, shifted);
            }
            let most = pressure * self.friction;
            let change = self.patch.solve(&self.surfaces, bodies, bias, most, chosen);
            let least = pressure * SETTLED;
            chosen = if round == 0 { shifted } else { chosen }
                & change.length_squared().gt(least * least);
            if N == 1 || !chosen.any() {
                break;
            }
        }
        if self.is_round {
            self.rolling.solve(&self.surfaces, bodies, pressure);
        }
        true
    }

    /// Whether a manifold of several points has had its impulses changed by as much as `moved`.
    #[inline(always)]
    pub(super) fn has_shifted(&self, moved: F, pressure: F) -> F::Mask {
        moved.gt(pressure * SHIFTED) & pressure.gt(F::zero()) & self.cushion.gt(F::one())
    }

    /// Pushes, and over the substep never pulls, so that each point meets its aim. Gives the size
    /// of the changes, and the pressure.
    #[inline(always)]
    fn solve_normal<const N: usize>(
        &self,
        rows: &mut [Row<F>; N],
        bodies: &mut [Velocities<F>; 2],
        aims: &mut [Aim<F>; N],
        chosen: F::Mask,
        is_first: bool,
    ) -> (F, F) {
        let (zero, coupling) = (F::zero(), couplings(rows));
        let opening = self.surfaces.normal.dot(bodies[1].linear - bodies[0].linear);
        let (mut sums, mut free) = ([zero; N], [zero; N]);
        let (mut allowed, mut pushing) = ([chosen; N], [chosen; N]);
        for point in 0..N {
            sums[point] = rows[point].impulse + rows[point].earlier;
        }
        for point in 0..N {
            if is_first {
                for other in 0..N {
                    let leaked = aims[other].leak * sums[other].max(zero);
                    aims[point].speed =
                        coupling[point][other].neg_mul_add(leaked, aims[point].speed);
                }
            }
            free[point] = rows[point].speed(opening, bodies) - aims[point].speed;
            allowed[point] = aims[point].allowed & chosen;
            pushing[point] = allowed[point] & sums[point].gt(zero);
            for other in 0..N {
                free[point] = coupling[point][other].neg_mul_add(sums[other], free[point]);
            }
        }
        let mut changes = normal_block::solve(&coupling, &free, &allowed, pushing);
        let (mut moved, mut pressure) = (zero, zero);
        for point in 0..N {
            changes[point] = F::select(chosen, changes[point] - sums[point], zero);
            rows[point].impulse += changes[point];
            moved += changes[point].abs();
            pressure += rows[point].pressure();
        }
        self.push(rows, bodies, &changes);
        (moved, pressure.max(zero))
    }

    /// The friction of each point, on the second body. Together they are that of the patch.
    #[inline(always)]
    pub(super) fn point_frictions<const N: usize>(&self, rows: &[Row<F>; N]) -> [Vec3s<F>; N] {
        let (normal, patch) = (self.surfaces.normal, self.placed_patch(rows));
        let twist = normal * (normal.dot(patch.impulse) * reciprocal_or_zero(patch.radius));
        let (shares, mut frictions) = (shares(rows), [across(normal, patch.impulse); N]);
        for point in 0..N {
            let spoke = rows[point].arms[1] - patch.arms[1];
            frictions[point] = twist.cross_add(spoke, frictions[point]) * shares[point];
        }
        frictions
    }

    /// The reverse of [`Self::point_frictions`].
    #[inline(always)]
    pub(super) fn set_frictions<const N: usize>(
        &mut self,
        rows: &[Row<F>; N],
        frictions: &[Vec3s<F>; N],
    ) {
        let (normal, mut force, mut twist) = (self.surfaces.normal, Vec3s::zero(), F::zero());
        for point in 0..N {
            force += frictions[point];
            twist += normal.dot((rows[point].arms[1] - self.patch.arms[1]).cross(frictions[point]));
        }
        // A patch that is nearly a point would turn a tiny twist into a huge force.
        let radius = self.patch.radius;
        let twist = F::select(radius.gt(self.size * 1e-2), twist / radius, F::zero());
        self.patch.impulse = normal.mul_add(twist, across(normal, force));
    }

    /// For [`Self::cushion`].
    #[inline(always)]
    pub(super) fn cushion_for(counts: F) -> F {
        F::select(counts.gt(F::one()), F::splat(1.0 + CUSHION), F::one())
    }
}

/// Each point's share of the pressure. With none, the first point has it all.
#[inline(always)]
fn shares<F: Lanes, const N: usize>(rows: &[Row<F>; N]) -> [F; N] {
    let (mut shares, mut sum) = ([F::zero(); N], F::zero());
    for point in 0..N {
        shares[point] = rows[point].pressure().max(F::zero());
        sum += shares[point];
    }
    let scale = reciprocal_or_zero(sum);
    for share in &mut shares {
        *share *= scale;
    }
    shares
}
