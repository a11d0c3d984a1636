//! The contact constraint, with speculative contacts: the algebra of one manifold in each lane.
//!
//! With the normal n from body a to body b and arms r from their centres, a point opens at the rate
//! n·(v_b - v_a) + (r_b × n)·ω_b - (r_a × n)·ω_a. A unit impulse at point j changes that rate at
//! point i by 1/m_a + 1/m_b + Σ (r_i × n)·I⁻¹(r_j × n). A point with a gap is a speculative contact:
//! it may close by that much in a substep and no more, which stops a fast body at the surface.

use std::ops::Range;

use super::friction::{Patch, Rolling, Surfaces};
use super::solver_bodies::{SolverPose, Velocities};
use super::{across, reciprocal_or_zero};
use crate::simd::{Lanes, Mat3s, Vec3s};

/// Four points hold only three freedoms. This share is added to each one's own coupling, so that
/// they share their load evenly.
const CUSHION: f32 = 1e-3;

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
    /// 1, or 0 if a body has a joint. The masses of the pair alone then say little of a blow.
    pub looseness: F,
    pub friction: F,
    /// The pressure that the direct solver bounds friction by.
    pub lagged_pressure: F,
    pub patch: Patch<F>,
    /// Whether any lane has a round surface. Only those resist turning.
    pub is_round: bool,
    pub rolling: Rolling<F>,
    pub restitution: F,
    /// The slowest that rebounds, in m/s.
    pub least_impact: F,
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
    /// Above 0 once it has changed a move. The second half may have taken all that impulse back.
    pub steered: F,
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
            row.arms = [axes[0] * row.cores[0], axes[1] * row.cores[1]];
            row.levers = [row.arms[0].cross(normal), row.arms[1].cross(normal)];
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
