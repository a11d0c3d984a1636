//! Regions, by nested dissection (George, 1973): a large island is cut in two, and each part again.
//!
//! A leaf holds some bodies and the constraints among them. A region above holds the constraints
//! that cross its cut. A sweep takes those first, and then the two sides, which share no body and
//! so can go to two threads. The cuts do not depend on the number of threads.

use std::any::Any;

use glam::Vec3;

use super::contact_report::ContactOutcome;
use super::contacts::Contacts;
use super::graph_colouring::{Batch, Colouring, Edge};
use super::integration;
use super::joints::{JointOutcome, Joints};
use super::solver_bodies::SolverBody;
use super::substep::{Half, Substep};
use crate::physics::joint_record::WORLD;
use crate::physics::state::{Activity, Motion, State};
use crate::physics::threads;
use crate::simd::Lanes;

/// The most angular acceleration that is spread over a step, in rad/s². The most linear is gravity.
const GENTLE_TURNING: f32 = 10.0;

/// Regions are held in order: those of one side, the cut, and those of the other side.
#[derive(Default)]
pub(super) struct Region {
    /// For a leaf, the body of each solver body: the world, then the dynamic ones, then the others
    /// that they meet.
    pub bodies: Vec<u32>,
    /// Where the dynamic ones end. A cut's edges have no others.
    pub dynamic_end: u32,
    /// Its solver bodies among those of its group. Its edges count from the first.
    pub span: std::ops::Range<usize>,
    pub joints: Vec<Edge>,
    pub contacts: Vec<Edge>,
    /// For each of those edges.
    pub joint_outcomes: Vec<JointOutcome>,
    pub contact_outcomes: Vec<ContactOutcome>,
    colouring: Colouring,
    joint_batches: Vec<Batch>,
    contact_batches: Vec<Batch>,
    /// The joints and contacts of the world's lane type, which has no name outside a kernel.
    constraints: Option<Box<dyn Any + Send + Sync>>,
}

/// Runs two passes over the regions in one fork. `down` takes each cut before its sides, and `up`
/// after them. Gives whether `up` answered true for any.
pub(super) fn visit(
    regions: &mut [Region],
    bodies: &mut [SolverBody],
    down: &(dyn Fn(&mut Region, &mut [SolverBody]) + Sync),
    up: &(dyn Fn(&mut Region, &mut [SolverBody]) -> bool + Sync),
) -> bool {
    let (first, rest) = regions.split_at_mut(regions.len() / 2);
    let (cut, second) = rest.split_first_mut().expect("a group has a region");
    down(cut, bodies);
    let mut answer = false;
    if !first.is_empty() {
        let (near, far) = bodies.split_at_mut(first[first.len() / 2].span.len());
        let sides = threads::join(|| visit(first, near, down, up), || visit(second, far, down, up));
        answer = sides.0 | sides.1;
    }
    answer | up(cut, bodies)
}

impl Region {
    pub(super) fn clear(&mut self, is_leaf: bool) {
        self.bodies.clear();
        self.bodies.extend(is_leaf.then_some(WORLD));
        self.dynamic_end = 1;
        self.joints.clear();
        self.contacts.clear();
    }

    /// Those of `bodies` that it moves: all for a leaf, and none for a cut.
    fn own<'a>(&self, bodies: &'a mut [SolverBody]) -> &'a mut [SolverBody] {
        if self.bodies.is_empty() { &mut [] } else { bodies }
    }

    pub(super) fn constraints<F: Lanes>(
        &mut self,
    ) -> (&[Batch], &mut Joints<F>, &[Batch], &mut Contacts<F>) {
        let (joints, contacts) = downcast(&mut self.constraints);
        (&self.joint_batches, joints, &self.contact_batches, contacts)
    }

    /// Packs its edges into batches, and copies its bodies in.
    pub(super) fn load_bodies<F: Lanes>(&mut self, state: &State, bodies: &mut [SolverBody]) {
        let dynamic = 1..self.dynamic_end;
        self.colouring.pack(&self.joints, dynamic.clone(), F::WIDTH, &mut self.joint_batches);
        self.colouring.pack(&self.contacts, dynamic, F::WIDTH, &mut self.contact_batches);
        let bodies = self.own(bodies);
        let sources = self.bodies.iter().copied().chain(std::iter::repeat(WORLD));
        for (solver_body, body) in bodies.iter_mut().zip(sources) {
            *solver_body = load_body(state, body);
        }
        integration::prepare::<F>(bodies);
        integration::note_energies::<F>(bodies, 0);
    }

    /// Gives whether any contact may rebound.
    pub(super) fn load_constraints<F: Lanes>(
        &mut self,
        state: &State,
        bodies: &mut [SolverBody],
        substep: &Substep,
    ) -> bool {
        let (joints, contacts) = downcast::<F>(&mut self.constraints);
        joints.load(&self.joint_batches, &self.joints, &state.joints, bodies, substep);
        contacts.prepare(&self.contact_batches, &self.contacts, &state.manifolds, bodies, substep)
    }

    pub(super) fn integrate_velocities<F: Lanes>(
        &self,
        bodies: &mut [SolverBody],
        substep: &Substep,
        repeat: bool,
    ) {
        integration::integrate_velocities::<F>(self.own(bodies), substep, repeat);
    }

    pub(super) fn integrate_positions<F: Lanes>(
        &self,
        bodies: &mut [SolverBody],
        substep: &Substep,
    ) {
        integration::integrate_positions::<F>(self.own(bodies), substep);
    }

    /// Starts a substep. The first of a step has whether that is taken `again`.
    pub(super) fn warm_start<F: Lanes>(
        &mut self,
        bodies: &mut [SolverBody],
        substep: &Substep,
        again: Option<bool>,
    ) {
        let (joint_batches, joints, contact_batches, contacts) = self.constraints::<F>();
        joints.warm_start(joint_batches, bodies, substep, again.map(|_| 0.0));
        contacts.warm_start(contact_batches, bodies);
        if let Some(again) = again {
            joints.note_first_errors(substep, again);
        }
    }

    /// Measures the constraints after the move, with `left` seconds of the step to go, and starts the
    /// second half.
    pub(super) fn follow<F: Lanes>(
        &mut self,
        bodies: &mut [SolverBody],
        substep: &Substep,
        left: f32,
    ) {
        let (joint_batches, joints, contact_batches, contacts) = self.constraints::<F>();
        joints.warm_start(joint_batches, bodies, substep, Some(substep.seconds));
        contacts.follow(contact_batches, bodies, substep, left);
    }

    pub(super) fn sweep<F: Lanes>(
        &mut self,
        bodies: &mut [SolverBody],
        substep: &Substep,
        half: Half,
    ) {
        let (joint_batches, joints, contact_batches, contacts) = self.constraints::<F>();
        joints.solve(joint_batches, bodies, substep, half);
        contacts.solve(contact_batches, bodies, substep, half);
    }

    /// What a sweep does besides solving.
    pub(super) fn end_half<F: Lanes>(&mut self, half: Half) {
        let (joints, contacts) = downcast::<F>(&mut self.constraints);
        F::enter(
            #[inline(always)]
            || {
                for joint in &mut joints.0 {
                    joint.end_half(half);
                }
                for constraint in contacts.constraints.iter_mut().filter(|_| half == Half::Second) {
                    constraint.end_substep(&mut contacts.rows[constraint.rows.clone()]);
                }
            },
        );
    }

    pub(super) fn report<F: Lanes>(
        &mut self,
        state: &State,
        bodies: &mut [SolverBody],
        substep: &Substep,
    ) {
        integration::note_energies::<F>(self.own(bodies), 1);
        let (joints, contacts) = downcast::<F>(&mut self.constraints);
        self.joint_outcomes.resize(self.joints.len(), Default::default());
        self.contact_outcomes.resize(self.contacts.len(), Default::default());
        let (batches, outcomes) = (&self.joint_batches, &mut self.joint_outcomes);
        joints.report(batches, &self.joints, &state.joints, bodies, substep, outcomes);
        contacts.report(&self.contact_batches, bodies, substep, &mut self.contact_outcomes);
    }
}

fn downcast<F: Lanes>(
    kept: &mut Option<Box<dyn Any + Send + Sync>>,
) -> &mut (Joints<F>, Contacts<F>) {
    let kept =
        kept.get_or_insert_with(|| Box::new((Joints::<F>(Vec::new()), Contacts::<F>::new())));
    kept.downcast_mut().expect("a world keeps one lane type")
}

/// A kinematic body's velocities change once a step, and a load on it would slip at each change. So
/// where the changes are gentle they are spread over the step, about the same mean. Gives the
/// motion that the step starts with, and the accelerations.
fn ramp(motion: &Motion, state: &State) -> (Motion, [Vec3; 2]) {
    let (seconds, mut start) = (state.timestep as f32, *motion);
    if !motion.is_moving() {
        return (start, [Vec3::ZERO; 2]);
    }
    let turn = motion.rotation * motion.previous_rotation.conjugate();
    let before =
        [motion.center - motion.previous_center, turn.to_scaled_axis()].map(|step| step / seconds);
    let gentle = |now: Vec3, before: Vec3, rounding: f32, most: f32| {
        let change = now - before;
        let is_gentle = (rounding / seconds..most * seconds).contains(&change.length());
        if is_gentle && before != Vec3::ZERO { change / seconds } else { Vec3::ZERO }
    };
    let rounding = motion.center.length() * 2.0 * f32::EPSILON;
    let linear = gentle(motion.velocity, before[0], rounding, state.gravity.length());
    let angular = gentle(motion.spin, before[1], 8.0 * f32::EPSILON, GENTLE_TURNING);
    start.velocity -= linear * (seconds / 2.0);
    start.spin -= angular * (seconds / 2.0);
    (start, [linear, angular])
}

#[inline(always)]
fn load_body(state: &State, body: u32) -> SolverBody {
    let Some(motion) = state.motions.get(body as usize) else {
        return SolverBody::new(&Motion::default(), Vec3::ZERO, Vec3::ZERO, false);
    };
    if !motion.is_dynamic() {
        let (start, [linear, angular]) = ramp(motion, state);
        let mut solver_body = SolverBody::new(&start, linear, angular, false);
        solver_body.is_kinematic = state.activity[body as usize] != Activity::Idle;
        return solver_body;
    }
    let load =
        if state.loaded.is_empty() { None } else { state.bodies[body as usize].load.as_ref() };
    let (force, torque) =
        load.map_or_else(Default::default, |load| (load.force, load.torque(motion.rotation)));
    let jointed = state.is_jointed(body as usize);
    SolverBody::new(motion, state.gravity + force * motion.inverse_mass, torque, jointed)
}
