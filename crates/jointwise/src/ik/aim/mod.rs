//! Aim (look-at) IK: shortest-arc rotations, shared along a chain, point an axis at a target.

mod kernel;
mod sight;

use glam::Vec3;

use super::goal::Goal;
use super::iterate::Mechanism;
use super::limit::{Limit, unit_axis};
use super::linkage::Linkage;
use super::report::Report;
use super::stage::{GoalSolver, Job, Solve};
use crate::Error;
use crate::rig::{NodeId, Rig, Stage};
use crate::simd::{Scalar, Vec3s, lanes_in};

/// Turns an axis of the tip toward a target: a head, eyes, a turret.
///
/// The joints from the root to the tip share the turn equally, unless some are stiff. What one
/// cannot take within its limit, the others do. The root may be the tip.
///
/// It uses a [`Goal`]'s target, weight and pole. With a pole, or [`with_up`](Self::with_up), it
/// also rolls the tip upright; with neither, it makes the smallest turn.
#[doc(alias("look at"))]
#[derive(Debug, Clone, PartialEq)]
pub struct Aim {
    linkage: Linkage,
    axis: Vec3,
    /// In the tip's own frame.
    up_axis: Vec3,
    /// In the world, or zero.
    up: Vec3,
    /// Radians.
    tolerance: f32,
    /// Seconds.
    easing: f32,
}

impl Aim {
    /// Aims `axis`, which is in the frame of `tip`, from the tip's origin.
    ///
    /// # Errors
    /// If an id is stale, `tip` is neither `root` nor under it, or `axis` is zero or not finite.
    pub fn new(rig: &Rig, root: NodeId, tip: NodeId, axis: Vec3) -> Result<Self, Error> {
        let axis = unit_axis("the axis to aim", axis)?;
        let up_axis = if axis.y.abs() < 0.9 { Vec3::Y } else { Vec3::Z };
        let linkage = Linkage::new(rig, root, &[tip])?;
        Ok(Self { linkage, axis, up_axis, up: Vec3::ZERO, tolerance: 1e-4, easing: 0.0 })
    }

    /// Rolls the tip so that `axis`, in its own frame, leans toward a goal's pole or, for a goal
    /// with none, toward `up` in the world. A zero `up` asks for no roll there.
    ///
    /// The default axis is y, or z if y is the one that is aimed.
    ///
    /// # Errors
    /// If either is not finite, or `axis` lies along the one that is aimed.
    pub fn with_up(self, axis: Vec3, up: Vec3) -> Result<Self, Error> {
        let up_axis = unit_axis("the up axis", axis)?;
        if up_axis.cross(self.axis).length() < 1e-3 {
            return Err(Error::invalid("the up axis", "must not lie along the axis that is aimed"));
        }
        let up = if up == Vec3::ZERO { up } else { unit_axis("the up direction", up)? };
        Ok(Self { up_axis, up, ..self })
    }

    /// Keeps the joints within their limits. Limits on other nodes are passed over.
    ///
    /// # Errors
    /// If a limit is not valid.
    pub fn with_limits(mut self, limits: &[(NodeId, Limit)]) -> Result<Self, Error> {
        self.linkage.set_limits(limits)?;
        Ok(self)
    }

    /// Makes the share of `joint` `1 - stiffness` times that of others.
    ///
    /// # Errors
    /// If it is not in the chain, or `stiffness` is not from 0 to 1.
    pub fn with_stiffness(mut self, joint: NodeId, stiffness: f32) -> Result<Self, Error> {
        self.linkage.set_stiffness(joint, stiffness)?;
        Ok(self)
    }

    /// A goal counts as reached within `angle` radians. The default is 1e-4.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_tolerance(self, angle: f32) -> Result<Self, Error> {
        super::tolerance::Tolerance::new(0.0, angle)?;
        Ok(Self { tolerance: angle, ..self })
    }

    /// Spreads a sudden change, as to another target, over `seconds`. Smooth motion gets no lag. It
    /// needs the memory of [`Targets::Moving`](super::Targets::Moving). The default is 0.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_easing(self, seconds: f32) -> Result<Self, Error> {
        if !(seconds.is_finite() && seconds >= 0.0) {
            return Err(Error::invalid("`easing`", "must be finite, and 0 or more"));
        }
        Ok(Self { easing: seconds, ..self })
    }

    /// The axis that is aimed, of length 1, and the one that is up, both in the tip's frame.
    pub fn axes(&self) -> [Vec3; 2] {
        [self.axis, self.up_axis]
    }

    /// Whether a hinge can leave it in a local minimum. A head on cones is not searched for one, as
    /// it would roll over to gain a few degrees.
    fn has_hinge(&self) -> bool {
        self.linkage.joints.iter().any(|joint| joint.hinge().is_some() && joint.mobility > 0.0)
    }

    /// Whether it can be trapped, and would follow a plan.
    pub(super) fn gains_from_plan(&self) -> bool {
        self.has_hinge() && self.easing == 0.0
    }

    /// A stage that aims each character at its goal, and writes its report.
    pub fn solve<'a>(&'a self, goals: &'a [Goal], reports: &'a mut [Report]) -> impl Stage + 'a {
        Solve::new(self, goals, reports)
    }
}

impl GoalSolver for Aim {
    fn linkage(&self) -> &Linkage {
        &self.linkage
    }

    fn cost(&self) -> usize {
        self.linkage.joints.len() * 250
    }

    fn scratch_lanes(&self) -> usize {
        let axes = self.linkage.joints.len() * lanes_in::<[Vec3s<Scalar>; 2]>();
        Mechanism::<Scalar>::lanes(&self.linkage) + axes
    }

    fn solve_batch(&self, job: &mut Job<'_, '_>) {
        job.batch.isa.run((self, job));
    }
}
