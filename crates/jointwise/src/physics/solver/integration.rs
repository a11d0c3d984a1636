//! Velocity Verlet for solver bodies: half a substep of forces, a move, and the other half.

use super::solver_bodies::*;
use super::substep::Substep;
use crate::physics::tumble::{SECOND_ORDER, decay, tumble, turn_about};
use crate::simd::{Lanes, Mask, Mat3s, Vec3s};

/// Works out the inverse inertias that the step starts with.
#[inline(never)]
pub(super) fn prepare<F: Lanes>(solver_bodies: &mut [SolverBody]) {
    F::enter(
        #[inline(always)]
        || {
            for mut side in in_order::<F>(solver_bodies) {
                let axes = Mat3s::from_quats(side.pose::<F>().rotation);
                let own = axes.transpose_mul(side.velocities().angular);
                let inertia = side.read(INERTIA).0;
                write_pose(&mut side, Vec3s::zero(), axes, inertia, own);
            }
        },
    );
}

/// Notes the kinetic energies, as the step begins (`moment` 0) or ends (1).
#[inline(never)]
pub(super) fn note_energies<F: Lanes>(solver_bodies: &mut [SolverBody], moment: usize) {
    F::enter(
        #[inline(always)]
        || {
            for mut side in in_order::<F>(solver_bodies) {
                let (now, inertia) = (side.velocities::<F>(), side.read::<F>(INERTIA).0);
                let own = side.pose().rotation.conjugate().rotate(now.angular);
                let spin = Vec3s::new(own.x / (inertia.x + 1.0), own.y, own.z / (inertia.y + 1.0));
                let twice =
                    now.linear.length_squared() / now.inverse_mass + own.dot(spin) / inertia.z;
                side.set_energies(moment, twice * 0.5);
            }
        },
    );
}

/// Adds half a substep of gravity, loads and damping. With `repeat` it also adds what the
/// constraints gave in the last half, which is their warm start while nothing has moved.
#[inline(never)]
pub(super) fn integrate_velocities<F: Lanes>(
    solver_bodies: &mut [SolverBody],
    substep: &Substep,
    repeat: bool,
) {
    F::enter(
        #[inline(always)]
        || {
            for mut side in in_order::<F>(solver_bodies) {
                let (now, free) = (side.velocities::<F>(), side.free_velocities::<F>());
                let mut next = accelerate(&mut side, now, substep);
                if repeat {
                    next.linear += now.linear - free.linear;
                    next.angular += now.angular - free.angular;
                }
                side.set_velocities(next);
            }
        },
    );
}

/// Moves each body for a substep as if nothing held it, which keeps its angular momentum, and then
/// adds the second half of its forces.
#[inline(never)]
pub(super) fn integrate_positions<F: Lanes>(solver_bodies: &mut [SolverBody], substep: &Substep) {
    F::enter(
        #[inline(always)]
        || {
            let seconds = F::splat(substep.seconds);
            for mut side in in_order::<F>(solver_bodies) {
                let (now, pose) = (side.velocities::<F>(), side.pose::<F>());
                let inertia = side.read::<F>(INERTIA).0;
                let agility = Vec3s::new(inertia.x + 1.0, F::one(), inertia.y + 1.0);
                let own = pose.rotation.conjugate().rotate(now.angular);
                let mut spin = Vec3s::new(own.x / agility.x, own.y, own.z / agility.z);
                let turn = tumble(&SECOND_ORDER, &mut spin, [inertia.x, inertia.y], seconds);
                let rotation = (pose.rotation * (turn * turn_about(spin, seconds))).normalize();
                let (axes, own) = (Mat3s::from_quats(rotation), spin * agility);
                let shift = now.linear.mul_add(seconds, pose.shift);
                side.write(ROTATION, rotation.vector(), rotation.w);
                write_pose(&mut side, shift, axes, inertia, own);
                let moved = Velocities { angular: axes * own, ..now };
                let next = accelerate(&mut side, moved, substep);
                side.set_velocities(next);
            }
        },
    );
}

/// Gives `now` after half a substep with no constraints, and notes that as the free velocities.
#[inline(always)]
fn accelerate<F: Lanes>(side: &mut Side, now: Velocities<F>, substep: &Substep) -> Velocities<F> {
    let half = F::splat(substep.half);
    let (acceleration, linear_damping) = side.read::<F>(ACCELERATION);
    let (torque, angular_damping) = side.read::<F>(TORQUE);
    let mut free = now;
    if (linear_damping + angular_damping).gt(F::zero()).any() {
        free.linear = free.linear * decay(linear_damping * half);
        free.angular = free.angular * decay(angular_damping * half);
    }
    free.linear = acceleration.mul_add(half, free.linear);
    if torque.length_squared().gt(F::zero()).any() {
        let turning = side.pose::<F>().inverse_inertia * torque;
        let turning = Vec3s::select(now.inverse_mass.gt(F::zero()), turning, torque);
        free.angular = turning.mul_add(half, free.angular);
    }
    side.set_free_velocities(free);
    free
}

/// Writes the shift and what follows from the principal `axes`. The inverse inertia is
/// (1 + minor x xᵀ + major z zᵀ) / I₂. `own` is the angular velocity in those axes.
#[inline(always)]
fn write_pose<F: Lanes>(
    side: &mut Side,
    shift: Vec3s<F>,
    axes: Mat3s<F>,
    inertia: Vec3s<F>,
    own: Vec3s<F>,
) {
    let Mat3s { x, z, .. } = axes;
    let (minor, major) = (x * (inertia.x * inertia.z), z * (inertia.y * inertia.z));
    let diagonal = minor * x + major * z + Vec3s::new(inertia.z, inertia.z, inertia.z);
    let products = Vec3s::new(
        minor.x.mul_add(x.y, major.x * z.y),
        minor.x.mul_add(x.z, major.x * z.z),
        minor.y.mul_add(x.z, major.y * z.z),
    );
    // Euler's equations, with the moments as shares of I₂.
    let (least, most) = ((inertia.x + 1.0).recip(), (inertia.y + 1.0).recip());
    let gyroscopic = axes
        * Vec3s::new(
            (F::one() - most) * (inertia.x + 1.0) * own.y * own.z,
            (most - least) * own.z * own.x,
            (least - 1.0) * (inertia.y + 1.0) * own.x * own.y,
        );
    side.write(SHIFT, shift, gyroscopic.x);
    side.write(DIAGONAL, diagonal, gyroscopic.y);
    side.write(PRODUCTS, products, gyroscopic.z);
}
