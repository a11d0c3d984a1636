//! Two-bone IK for a batch: bend the middle joint to the target's distance, then turn the root.
//! Where a limit undoes that, an iterative fallback takes over.

use super::TwoBone;
use super::bend::{Bend, Bones};
use crate::ik::goal::{Goal, Goals, pad};
use crate::ik::iterate::{Effort, Mechanism, Reach};
use crate::ik::joint::set_rotation;
use crate::ik::report::{Misses, Report, Verdict};
use crate::ik::space::{Space, across, between_frames, unit};
use crate::ik::stage::Job;
use crate::ik::tip;
use crate::rig::{Batch, Scratch};
use crate::simd::{Kernel, Lanes, MAX_WIDTH, Mask, Quats, Vec3s, sin_cos};

pub(super) const FALLBACK_ITERATIONS: u32 = 40;

impl Kernel for (&TwoBone, &mut Job<'_, '_>) {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (limb, Job { batch, scratch, goals, reports, .. }) = self;
        let bare = limb.bare_lanes::<F>(batch);
        if !bare.any() {
            return limb.solve_all::<F>(batch, scratch, goals, reports);
        }
        let padded;
        let whole: &[Goal] = if goals.len() == F::WIDTH {
            goals
        } else {
            padded = pad(goals, 1);
            &padded
        };
        let direct = limb.solve_directly::<F>(batch, whole, bare);
        if direct.lanes.all() {
            limb.store_direct(batch, direct.rotations);
            direct.misses.report(direct.verdict, reports, 1);
            // Last, as a call would spill every vector that is still wanted.
            return batch.mark_dirty(limb.linkage.joints[0].node);
        }
        // Each lane gets the result of its own way, whatever way its neighbours take.
        limb.solve_all::<F>(batch, scratch, goals, reports);
        let mut rotations = direct.rotations;
        for (rotation, joint) in rotations.iter_mut().zip(&limb.linkage.joints) {
            *rotation = Quats::select(direct.lanes, *rotation, batch.basis(joint.node).rotation);
        }
        limb.store_direct(batch, rotations);
        batch.mark_dirty(limb.linkage.joints[0].node);
        let mut theirs = [Report::default(); MAX_WIDTH];
        direct.misses.report(direct.verdict, &mut theirs[..F::WIDTH], 1);
        for (lane, report) in reports.iter_mut().enumerate() {
            if direct.lanes.bits() >> lane & 1 == 1 {
                *report = theirs[lane];
            }
        }
    }
}

/// A solved limb, before limits on its root and before weight.
#[derive(Clone, Copy)]
pub(super) struct Solution<F: Lanes> {
    pub root: Quats<F>,
    pub bend: Bend<F>,
    /// Where the tip then is, in the solver's space.
    pub tip: Vec3s<F>,
    /// The lanes in which all of it is finite.
    pub valid: F::Mask,
}

impl TwoBone {
    #[inline(never)]
    fn solve_all<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        scratch: &mut Scratch,
        goals: &[Goal],
        reports: &mut [Report],
    ) {
        F::enter(
            #[inline(always)]
            || {
                self.solve_lanes::<F>(
                    batch,
                    scratch.0.lanes_mut(),
                    &Goals::gather(goals, 1),
                    reports,
                    1,
                )
            },
        );
    }

    /// Writes every `stride`th of `reports`.
    #[inline(never)]
    pub(in crate::ik) fn solve_lanes<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        scratch: &mut [F],
        goals: &Goals<F>,
        reports: &mut [Report],
        stride: usize,
    ) {
        F::enter(
            #[inline(always)]
            || {
                let joints = &self.linkage.joints;
                let (root, middle, tip) = (&joints[0], &joints[self.middle], &joints[self.tip()]);
                let space = Space::<F>::at(batch, root.node);
                let bones = Bones::load(self, batch);
                let solution = self.solution(&space, &bones, goals);

                // With nothing to blend or limit, the solution is the pose and says where the tip is.
                let unbound = tip.is_free() && !self.may_need_fallback();
                let plain = solution.valid & goals.weight.eq(F::one()) & !goals.has_rotation;
                let plain = plain & F::Mask::splat(unbound);
                let position = space.to_world.transform_point(solution.tip);
                let mut misses = Misses::at(position, goals);
                if plain.all() {
                    set_rotation(batch, root.node, solution.root);
                    set_rotation(batch, middle.node, middle.rotation(solution.bend.turn));
                } else {
                    self.finish(batch, scratch, goals, &solution, plain, &mut misses);
                }
                let reached = self.tolerance.met(&misses, &space, F::splat(self.reach));
                misses.report(Verdict::on(goals, solution.valid, reached), reports, stride);
            },
        );
    }

    #[inline(always)]
    pub(super) fn solution<F: Lanes>(
        &self,
        space: &Space<F>,
        bones: &Bones<F>,
        goals: &Goals<F>,
    ) -> Solution<F> {
        let unit_length = F::splat(self.reach.recip());
        let mut target = space.point(goals.target, unit_length);
        if self.linkage.joints[0].hinge().is_some() {
            target = self.onto_plane(bones, &target);
        }
        let wanted = target.length_squared();
        let mut toward = unit(target);
        let at_root = wanted.lt(F::splat(1e-14));
        if at_root.any() {
            let incoming = unit(bones.root_rotation.rotate(bones.knee));
            toward = Vec3s::select(at_root, incoming, toward);
        }

        let (mut normal, mut steered) = (Vec3s::zero(), goals.has_pole);
        if steered.any() {
            let pole = space.point(Vec3s::select(steered, goals.pole, goals.target), unit_length);
            normal = pole.cross(toward);
            steered = steered & normal.length_squared().gt(pole.length_squared() * 1e-10);
        }
        let joints = &self.linkage.joints;
        let mut lean = F::zero();
        if joints[0].hinge().is_some() {
            // The root cannot roll, so all that a pole can choose is the side that a hinge bends to.
            let axis = bones.upper * Vec3s::splat(joints[self.middle].axis());
            lean = F::select(steered, bones.root_rotation.rotate(axis).dot(normal), lean);
            steered = F::Mask::splat(false);
        }
        let bend = match joints[self.middle].hinge() {
            Some(range) => self.bend_hinge(range, bones, wanted, lean),
            None => self.bend_free(bones, wanted),
        };
        if !steered.all() {
            normal = Vec3s::select(steered, normal, carried_normal(bones, &bend.normal, &toward));
        }

        let length = bend.tip.length();
        let from = [bend.tip * length.recip(), side_of(bend.tip, bend.normal)];
        let root = between_frames(from, [toward, twisted(toward, normal, goals.twist)]);
        let root = root.scale(F::one().flip_sign(root.dot(bones.root_rotation)));
        let valid = space.valid & (root.w + bend.turn.z).is_finite();
        Solution { root, bend, tip: toward * (length * self.reach), valid }
    }

    /// Limits, weight and the tip's orientation, for the lanes that are not `plain`.
    #[inline(never)]
    fn finish<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        scratch: &mut [F],
        goals: &Goals<F>,
        solution: &Solution<F>,
        plain: F::Mask,
        misses: &mut Misses<F>,
    ) {
        F::enter(
            #[inline(always)]
            || {
                let joints = &self.linkage.joints;
                let (root, middle, tip) = (&joints[0], &joints[self.middle], &joints[self.tip()]);
                let incoming = [batch.basis(root.node).rotation, batch.basis(middle.node).rotation];
                let weight = F::select(solution.valid & !plain, goals.weight, F::zero());
                let mut turns = [root.read(solution.root), solution.bend.turn];
                if self.may_need_fallback() {
                    let mut mechanism = Mechanism::load(&self.linkage, batch, &mut &mut *scratch);
                    self.place(&mut mechanism, solution, weight.gt(F::zero()));
                    turns = [mechanism.links[0].turn, mechanism.links[self.middle].turn];
                }
                let solved = [solution.root, middle.rotation(turns[1])];
                for (index, joint) in [root, middle].into_iter().enumerate() {
                    let incoming = Quats::select(plain, solved[index], incoming[index]);
                    joint.blend_in(batch, &incoming, &turns[index], weight);
                }
                tip::orient(batch, tip, goals, weight);
                *misses = misses.or(plain, Misses::measure(batch, tip.node, goals));
            },
        );
    }

    /// Gives `mechanism` the solution, within the limits. Where one has moved the tip off, it finds
    /// the nearest legal turns that put it back, and the pole gives way. Gives that task.
    #[inline(always)]
    pub(super) fn place<F: Lanes>(
        &self,
        mechanism: &mut Mechanism<'_, F>,
        solution: &Solution<F>,
        wanted: F::Mask,
    ) -> Reach<F> {
        let (root, middle) = (&self.linkage.joints[0], &self.linkage.joints[self.middle]);
        let bend = solution.bend.turn;
        mechanism.links[0].turn = root.read(solution.root);
        mechanism.links[self.middle].turn =
            if middle.hinge().is_none() { middle.read(bend) } else { bend };
        mechanism.forward_kinematics();
        let mut task = Reach::to_point(solution.tip * mechanism.reach.recip());
        if let Some(range) = root.hinge() {
            self.hinged_fallback(range, mechanism, &mut task, wanted);
        } else if self.may_need_fallback() {
            mechanism.descend(&mut task, wanted, Effort::plain(FALLBACK_ITERATIONS));
        }
        task
    }
}

/// Where the knee points, in a limb that reaches along `toward` and is bent about `normal`.
#[inline(always)]
fn side_of<F: Lanes>(toward: Vec3s<F>, normal: Vec3s<F>) -> Vec3s<F> {
    let side = toward.cross(normal);
    let degenerate = side.length_squared().le(F::splat(1e-24));
    if degenerate.any() {
        return unit(Vec3s::select(degenerate, unit(toward).perpendicular(), side));
    }
    unit(side)
}

/// As [`side_of`], turned by `twist` about the unit vector `toward`.
#[inline(always)]
fn twisted<F: Lanes>(toward: Vec3s<F>, normal: Vec3s<F>, twist: F) -> Vec3s<F> {
    let (side, untwisted) = (side_of(toward, normal), twist.eq(F::zero()));
    if untwisted.all() {
        return side;
    }
    let (sin, cos) = sin_cos(twist);
    Vec3s::select(untwisted, side, toward.cross(side).mul_add(sin, side * cos))
}

/// The incoming pose's bend normal, carried by the smallest turn that points the limb `toward` its
/// target. For a target right behind the limb, that is the half turn about the normal itself.
#[inline(never)]
fn carried_normal<F: Lanes>(bones: &Bones<F>, normal: &Vec3s<F>, toward: &Vec3s<F>) -> Vec3s<F> {
    F::enter(
        #[inline(always)]
        || {
            let from = unit(bones.root_rotation.rotate(bones.tip()));
            let normal = across(bones.root_rotation.rotate(*normal), from);
            let sum = from + *toward;
            sum.mul_add(normal.dot(sum) * -2.0 / (sum.length_squared() + 1e-8), normal)
        },
    )
}
