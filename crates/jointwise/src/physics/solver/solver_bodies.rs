//! Solver bodies: the copies of bodies that constraints gather and scatter during the substeps, as
//! in Box2D v3's `solver.c`.

use glam::{Quat, Vec3};

use super::graph_colouring::Batch;
use super::strain::Strain;
use crate::physics::state::Motion;
use crate::simd::{Lanes, MAX_WIDTH, Mat3s, Quats, Vec3s};

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct SolverBody {
    /// Each is a vector in the world's axes, and one more number.
    quads: [[f32; 4]; 12],
    /// The worst of its constraints.
    pub strain: Strain,
    /// Of a dynamic body: kinetic, in joules, when the step began and when it ended.
    pub energies: [f32; 2],
    /// How many of its manifolds have taken a hard blow.
    pub blows: u32,
    /// Whether a constraint has acted on it.
    pub is_held: bool,
    /// Whether it is being eased out of an overlap, or into a limit.
    pub is_eased: bool,
    pub is_kinematic: bool,
}

/// With the inverse mass.
pub(super) const VELOCITY: usize = 0;
pub(super) const ANGULAR_VELOCITY: usize = 1;
/// How far the centre has moved in this step. Kept apart from `START`, for its small digits.
pub(super) const SHIFT: usize = 2;
pub(super) const ROTATION: usize = 3;
/// The inverse inertia: xx, yy, zz, then xy, xz, yz. The fourth numbers of `SHIFT` and of these two
/// are the gyroscopic acceleration.
pub(super) const DIAGONAL: usize = 4;
pub(super) const PRODUCTS: usize = 5;
/// With 1, or 0 if it has a joint, which moving it alone would tear.
pub(super) const START: usize = 6;
/// The two skews, the inverse moment and the rolling resistance, as in `Motion`.
pub(super) const INERTIA: usize = 7;
/// With the linear damping.
pub(super) const ACCELERATION: usize = 8;
/// With the angular damping. For a kinematic body it is the angular acceleration.
pub(super) const TORQUE: usize = 9;
/// The velocities before the constraints acted in this half of the substep.
pub(super) const FREE_VELOCITY: usize = 10;
pub(super) const FREE_ANGULAR_VELOCITY: usize = 11;

impl SolverBody {
    #[inline(always)]
    pub(super) fn new(motion: &Motion, acceleration: Vec3, torque: Vec3, jointed: bool) -> Self {
        let mut quads = [[0.0; 4]; 12];
        quads[VELOCITY] = motion.velocity.extend(motion.inverse_mass).into();
        quads[ANGULAR_VELOCITY] = motion.angular_velocity().extend(0.0).into();
        quads[ROTATION] = motion.rotation.into();
        quads[START] = motion.center.extend(if jointed { 0.0 } else { 1.0 }).into();
        quads[INERTIA] = [
            motion.minor_skew,
            motion.major_skew,
            motion.inverse_moment,
            motion.rolling_resistance,
        ];
        quads[ACCELERATION] = acceleration.extend(motion.linear_damping).into();
        quads[TORQUE] = torque.extend(motion.angular_damping).into();
        quads[FREE_VELOCITY] = quads[VELOCITY];
        quads[FREE_ANGULAR_VELOCITY] = quads[ANGULAR_VELOCITY];
        Self { quads, ..Self::default() }
    }

    #[inline]
    pub(super) fn vector(&self, quad: usize) -> Vec3 {
        Vec3::from_slice(&self.quads[quad])
    }

    #[inline]
    pub(super) fn set_vector(&mut self, quad: usize, vector: Vec3) {
        vector.write_to_slice(&mut self.quads[quad]);
    }

    #[inline]
    pub(super) fn inverse_mass(&self) -> f32 {
        self.quads[VELOCITY][3]
    }

    #[inline]
    pub(super) fn rotation(&self) -> Quat {
        Quat::from_array(self.quads[ROTATION])
    }

    /// About its principal axes.
    #[inline]
    pub(super) fn inverse_moments(&self) -> Vec3 {
        let [minor, major, inverse_moment, _] = self.quads[INERTIA];
        Vec3::new(1.0 + minor, 1.0, 1.0 + major) * inverse_moment
    }

    #[inline]
    pub(super) fn is_finite(&self) -> bool {
        (self.vector(VELOCITY) + self.vector(ANGULAR_VELOCITY) + self.vector(SHIFT)).is_finite()
    }

    /// Ends the step of the body that this was made from.
    #[inline]
    pub(super) fn store(&self, motion: &mut Motion) {
        (motion.previous_center, motion.previous_rotation) = (motion.center, motion.rotation);
        motion.center += self.vector(SHIFT);
        motion.rotation = self.rotation();
        motion.velocity = self.vector(VELOCITY);
        let own = motion.rotation.conjugate() * self.vector(ANGULAR_VELOCITY);
        motion.own_spin = own / motion.agility();
        motion.spin = motion.rotation * motion.own_spin;
    }
}

/// A vector and a number from each lane's own memory.
#[inline(always)]
pub(super) fn gather<F: Lanes>(quad_of_lane: impl Fn(usize) -> [f32; 4]) -> (Vec3s<F>, F) {
    let [x, y, z, number] = F::gather(quad_of_lane);
    (Vec3s::new(x, y, z), number)
}

/// One solver body in each lane.
pub(super) struct Side<'a> {
    solver_bodies: &'a mut [SolverBody],
    indices: &'a [u32; MAX_WIDTH],
}

impl Side<'_> {
    #[inline(always)]
    pub(super) fn read<F: Lanes>(&self, quad: usize) -> (Vec3s<F>, F) {
        gather(
            #[inline(always)]
            |lane| self.solver_bodies[self.indices[lane] as usize].quads[quad],
        )
    }

    #[inline(always)]
    pub(super) fn write<F: Lanes>(&mut self, quad: usize, vector: Vec3s<F>, number: F) {
        F::scatter(
            [vector.x, vector.y, vector.z, number],
            #[inline(always)]
            |lane, value| self.solver_bodies[self.indices[lane] as usize].quads[quad] = value,
        );
    }

    #[inline(always)]
    pub(super) fn set_energies<F: Lanes>(&mut self, moment: usize, energies: F) {
        for lane in 0..F::WIDTH {
            self.solver_bodies[self.indices[lane] as usize].energies[moment] = energies.lane(lane);
        }
    }

    #[inline(always)]
    pub(super) fn pose<F: Lanes>(&self) -> SolverPose<F> {
        let (vector, w) = self.read(ROTATION);
        let (shift, diagonal, products) =
            (self.read(SHIFT), self.read(DIAGONAL), self.read(PRODUCTS));
        SolverPose {
            shift: shift.0,
            rotation: Quats::from_parts(vector, w),
            inverse_inertia: symmetric(diagonal.0, products.0),
            gyroscopic: Vec3s::new(shift.1, diagonal.1, products.1),
        }
    }

    #[inline(always)]
    pub(super) fn velocities<F: Lanes>(&self) -> Velocities<F> {
        let (linear, inverse_mass) = self.read(VELOCITY);
        Velocities { linear, angular: self.read(ANGULAR_VELOCITY).0, inverse_mass }
    }

    #[inline(always)]
    pub(super) fn free_velocities<F: Lanes>(&self) -> Velocities<F> {
        let (linear, inverse_mass) = self.read(FREE_VELOCITY);
        Velocities { linear, angular: self.read(FREE_ANGULAR_VELOCITY).0, inverse_mass }
    }

    #[inline(always)]
    pub(super) fn set_free_velocities<F: Lanes>(&mut self, velocities: Velocities<F>) {
        self.write(FREE_VELOCITY, velocities.linear, velocities.inverse_mass);
        self.write(FREE_ANGULAR_VELOCITY, velocities.angular, F::zero());
    }

    #[inline(always)]
    pub(super) fn set_velocities<F: Lanes>(&mut self, velocities: Velocities<F>) {
        self.write(VELOCITY, velocities.linear, velocities.inverse_mass);
        self.write(ANGULAR_VELOCITY, velocities.angular, F::zero());
    }
}

impl Batch {
    #[inline(always)]
    pub(super) fn side<'a>(&'a self, solver_bodies: &'a mut [SolverBody], side: usize) -> Side<'a> {
        Side { solver_bodies, indices: &self.solver_bodies[side] }
    }

    /// From the first centre of mass to the second, when the step began.
    #[inline(always)]
    pub(super) fn start_offset<F: Lanes>(&self, solver_bodies: &mut [SolverBody]) -> Vec3s<F> {
        self.side(solver_bodies, 1).read(START).0 - self.side(solver_bodies, 0).read(START).0
    }

    /// The coefficient of each side.
    #[inline(always)]
    pub(super) fn rolling_resistances<F: Lanes>(&self, solver_bodies: &mut [SolverBody]) -> [F; 2] {
        [self.side(solver_bodies, 0).read(INERTIA).1, self.side(solver_bodies, 1).read(INERTIA).1]
    }

    /// From gravity and forces.
    #[inline(always)]
    pub(super) fn accelerations<F: Lanes>(
        &self,
        solver_bodies: &mut [SolverBody],
    ) -> [Vec3s<F>; 2] {
        [
            self.side(solver_bodies, 0).read(ACCELERATION).0,
            self.side(solver_bodies, 1).read(ACCELERATION).0,
        ]
    }

    #[inline(always)]
    pub(super) fn poses<F: Lanes>(&self, solver_bodies: &mut [SolverBody]) -> [SolverPose<F>; 2] {
        [self.side(solver_bodies, 0).pose(), self.side(solver_bodies, 1).pose()]
    }

    #[inline(always)]
    pub(super) fn velocities<F: Lanes>(
        &self,
        solver_bodies: &mut [SolverBody],
    ) -> [Velocities<F>; 2] {
        [self.side(solver_bodies, 0).velocities(), self.side(solver_bodies, 1).velocities()]
    }

    /// As they were before the constraints acted in this half of the substep.
    #[inline(always)]
    pub(super) fn free_velocities<F: Lanes>(
        &self,
        solver_bodies: &mut [SolverBody],
    ) -> [Velocities<F>; 2] {
        [
            self.side(solver_bodies, 0).free_velocities(),
            self.side(solver_bodies, 1).free_velocities(),
        ]
    }

    /// Lanes may share a solver body that cannot move: each writes back what it read.
    #[inline(always)]
    pub(super) fn set_velocities<F: Lanes>(
        &self,
        solver_bodies: &mut [SolverBody],
        bodies: [Velocities<F>; 2],
    ) {
        self.side(solver_bodies, 0).set_velocities(bodies[0]);
        self.side(solver_bodies, 1).set_velocities(bodies[1]);
    }
}

/// Where a solver body is in this substep, with its inverse inertia in the world's axes.
#[derive(Clone, Copy)]
pub(super) struct SolverPose<F> {
    pub shift: Vec3s<F>,
    pub rotation: Quats<F>,
    pub inverse_inertia: Mat3s<F>,
    /// The angular acceleration that it has with no torque on it.
    pub gyroscopic: Vec3s<F>,
}

#[derive(Clone, Copy)]
pub(super) struct Velocities<F> {
    pub linear: Vec3s<F>,
    pub angular: Vec3s<F>,
    pub inverse_mass: F,
}

impl<F: Lanes> Velocities<F> {
    /// Of the point at `arm` from the centre of mass.
    #[inline(always)]
    pub(super) fn at(&self, arm: Vec3s<F>) -> Vec3s<F> {
        self.linear + self.angular.cross(arm)
    }

    #[inline(always)]
    pub(super) fn apply_impulse(
        &mut self,
        inverse_inertia: &Mat3s<F>,
        impulse: Vec3s<F>,
        turn: Vec3s<F>,
    ) {
        self.linear = impulse.mul_add(self.inverse_mass, self.linear);
        self.angular = inverse_inertia.mul_add(turn, self.angular);
    }
}

#[inline(always)]
fn symmetric<F: Lanes>(diagonal: Vec3s<F>, products: Vec3s<F>) -> Mat3s<F> {
    Mat3s {
        x: Vec3s::new(diagonal.x, products.x, products.y),
        y: Vec3s::new(products.x, diagonal.y, products.z),
        z: Vec3s::new(products.y, products.z, diagonal.z),
    }
}

/// Every solver body, a batch at a time. Their count is a multiple of the width.
#[inline(always)]
pub(super) fn in_order<F: Lanes>(bodies: &mut [SolverBody]) -> impl Iterator<Item = Side<'_>> {
    const IN_ORDER: [u32; MAX_WIDTH] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    bodies
        .chunks_exact_mut(F::WIDTH)
        .map(|solver_bodies| Side { solver_bodies, indices: &IN_ORDER })
}
