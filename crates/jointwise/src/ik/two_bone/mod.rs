//! Analytic two-bone IK with a pole vector, for arms and legs.

mod bend;
mod direct;
mod hinged;
mod kernel;
mod refine;
mod sweep;
mod tracking;

use super::bend_axis::{BendAxis, DOUBTFUL};
use super::goal::Goal;
use super::iterate::Mechanism;
use super::joint::{Freedom, Range};
use super::limit::Limit;
use super::linkage::{Linkage, share};
use super::report::Report;
use super::stage::{GoalSolver, Job, Solve};
use super::tolerance::Tolerance;
use crate::Error;
use crate::rig::{NodeId, Rig, Stage};
use crate::simd::Scalar;

/// An arm or a leg: a root that turns freely, a middle joint that bends, and a tip.
///
/// The middle joint bends about its own axis alone, and the root rolls to make that so. The axis
/// is that of its hinge [`Limit`], or else the one that the incoming pose bends about, or else, for
/// a straight limb, the one that it bends about at rest. Other joints in between, such as twist
/// bones, keep their rotations.
///
/// It uses all of a [`Goal`]: target, weight, pole, twist and rotation.
#[derive(Debug, Clone, PartialEq)]
pub struct TwoBone {
    linkage: Linkage,
    middle: usize,
    /// Whether the caller chose `middle`.
    fixed_middle: bool,
    bend_axis: BendAxis,
    /// Whether it is a leg of [`Feet`](super::Feet).
    pub(super) is_leg: bool,
    /// The length of both bones at rest, in the space of the root's basis.
    reach: f32,
    soft: f32,
    tolerance: Tolerance,
}

impl TwoBone {
    /// The limb from `root` down to `tip`. Of several joints between them, the one that bends is a
    /// hinge if there is one, and else the most bent and most central one.
    ///
    /// # Errors
    /// If an id is stale, if `tip` is not at least two joints under `root`, or if a bone has no
    /// length at rest.
    pub fn new(rig: &Rig, root: NodeId, tip: NodeId) -> Result<Self, Error> {
        let linkage = Linkage::new(rig, root, &[tip])?;
        if linkage.joints.len() < 3 {
            let limb = format!("the limb from `{}` to `{}`", rig.name(root)?, rig.name(tip)?);
            return Err(Error::invalid(limb, "needs a joint in between, to make two bones"));
        }
        let bend_axis = linkage.bend_axis(0, 1, 2);
        let tolerance = Tolerance::default();
        Self {
            linkage,
            middle: 1,
            fixed_middle: false,
            bend_axis,
            is_leg: false,
            reach: 0.0,
            soft: 0.0,
            tolerance,
        }
        .fit()
    }

    /// Makes `middle` the joint that bends.
    ///
    /// # Errors
    /// If it is not between the root and the tip, or leaves a bone with no length.
    pub fn with_middle(mut self, middle: NodeId) -> Result<Self, Error> {
        (self.middle, self.fixed_middle) = (self.linkage.index_of(middle)?, true);
        self.fit()
    }

    /// Keeps the root, the middle joint and the tip within their limits. Limits on other nodes are
    /// passed over, so one table can serve all solvers of a rig.
    ///
    /// # Errors
    /// If a limit is not valid.
    pub fn with_limits(mut self, limits: &[(NodeId, Limit)]) -> Result<Self, Error> {
        self.linkage.set_limits(limits)?;
        self.fit()
    }

    /// Eases into full stretch over the last `soft` share of the reach.
    /// The tip falls a little short of targets there. The default is 0.
    ///
    /// # Errors
    /// If `soft` is not from 0 to 1.
    pub fn with_soft(self, soft: f32) -> Result<Self, Error> {
        Ok(Self { soft: share("`soft`", soft)?, ..self })
    }

    /// A goal counts as reached within `distance`, in the world's units, and `angle`, in radians.
    /// The default is 1e-4 of the limb's length, and 1e-4 radians.
    ///
    /// # Errors
    /// If either is negative or not finite.
    pub fn with_tolerance(self, distance: f32, angle: f32) -> Result<Self, Error> {
        Ok(Self { tolerance: Tolerance::new(distance, angle)?, ..self })
    }

    /// The root, the joint that bends, and the tip.
    pub fn joints(&self) -> [NodeId; 3] {
        [0, self.middle, self.tip()].map(|index| self.linkage.joints[index].node)
    }

    /// A stage that solves the limb of each character for its goal, and writes its report.
    pub fn solve<'a>(&'a self, goals: &'a [Goal], reports: &'a mut [Report]) -> impl Stage + 'a {
        Solve::new(self, goals, reports)
    }

    fn tip(&self) -> usize {
        self.linkage.joints.len() - 1
    }

    /// Whether a limit can undo the closed form: one on the root, or a cone on the middle joint.
    fn may_need_fallback(&self) -> bool {
        let joints = &self.linkage.joints;
        !joints[0].is_free() || matches!(joints[self.middle].freedom, Freedom::Cone { .. })
    }

    /// Whether limits can end the way that it is bent, while another way still reaches.
    pub(super) fn can_be_trapped(&self) -> bool {
        let sides = self.bend_axis.sides;
        self.may_need_fallback() || sides.other_range >= DOUBTFUL && !sides.is_even
    }

    fn bones(&self, middle: usize) -> [f64; 2] {
        [self.linkage.span(0, middle).length(), self.linkage.span(middle, self.tip()).length()]
    }

    /// Higher for a joint that is more likely to be the knee.
    fn merit(&self, middle: usize) -> f64 {
        let ([upper, lower], joint) = (self.bones(middle), &self.linkage.joints[middle]);
        let slack = upper + lower - self.linkage.span(0, self.tip()).length();
        let bone = self.linkage.bend_axis(0, middle, self.tip()).bones[1];
        let bends = |range: Range| range.max > range.min && joint.axis().dot(bone).abs() < 0.9;
        let favour = joint.hinge().map_or(1.0, |range| if bends(range) { 100.0 } else { 0.01 });
        upper.min(lower) * favour * (1.0 + 4.0 * slack / (upper + lower).max(f64::MIN_POSITIVE))
    }

    /// Works out what follows from the joints and their limits.
    fn fit(mut self) -> Result<Self, Error> {
        if !self.fixed_middle {
            let best = (1..self.tip()).max_by(|&a, &b| self.merit(a).total_cmp(&self.merit(b)));
            self.middle = best.unwrap_or(1);
        }
        let [upper, lower] = self.bones(self.middle);
        if upper.min(lower) <= 1e-6 * upper.max(lower) {
            let [root, middle, tip] = [0, self.middle, self.tip()].map(|at| self.linkage.name(at));
            let limb = format!("the limb of `{root}`, `{middle}` and `{tip}`");
            return Err(Error::invalid(limb, "has a bone with no length"));
        }
        self.reach = (upper + lower) as f32;
        self.bend_axis = self.linkage.bend_axis(0, self.middle, self.tip());
        for (index, joint) in self.linkage.joints.iter_mut().enumerate() {
            joint.mobility = if index == 0 || index == self.middle { 1.0 } else { 0.0 };
        }
        Ok(self)
    }
}

impl GoalSolver for TwoBone {
    fn linkage(&self) -> &Linkage {
        &self.linkage
    }

    fn cost(&self) -> usize {
        150
    }

    fn scratch_lanes(&self) -> usize {
        Mechanism::<Scalar>::lanes(&self.linkage)
    }

    fn solve_batch(&self, job: &mut Job<'_, '_>) {
        match job.memories {
            Some(_) => job.batch.isa.run(tracking::Tracking(self, job)),
            None => job.batch.isa.run((self, job)),
        }
    }
}
