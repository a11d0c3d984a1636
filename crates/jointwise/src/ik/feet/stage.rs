//! The stage that places feet, and the checks of its input.

use glam::Vec3;

use super::{Feet, Ground, Stance, check_seconds};
use crate::Error;
use crate::ik::Report;
use crate::rig::{Batch, Poses, Rig, Run, Scratch, take_mut};

/// Finds the ground for an instance, one of its feet, and a point in the world near that foot.
type GroundProbe<'a> = &'a (dyn Fn(usize, usize, Vec3) -> Option<Ground> + Sync);

pub(in crate::ik) struct PlaceFeet<'a> {
    pub(super) feet: &'a Feet,
    pub(super) elapsed: f32,
    pub(super) ground: GroundProbe<'a>,
    /// The instance that the slices start with.
    pub(super) first: usize,
    pub(super) stances: &'a mut [Stance],
    pub(super) reports: &'a mut [Report],
}

impl<'a> PlaceFeet<'a> {
    pub(in crate::ik) fn new(
        feet: &'a Feet,
        elapsed: f32,
        ground: GroundProbe<'a>,
        stances: &'a mut [Stance],
        reports: &'a mut [Report],
    ) -> Self {
        Self { feet, elapsed, ground, first: 0, stances, reports }
    }
}

impl Run for PlaceFeet<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        self.feet.linkage.check(poses.rig())?;
        poses.rig().check_nodes(self.feet.floor.as_slice())?;
        self.feet.shifted().try_for_each(|node| poses.rig().check_nodes(&[node]))?;
        check_seconds("the elapsed time", self.elapsed)?;
        Error::check_length("stances", poses.len() * self.feet.legs.len(), self.stances.len())?;
        Error::check_length("reports", poses.len() * self.feet.legs.len(), self.reports.len())
    }

    fn take_next(&mut self, instances: usize) -> Self {
        let stances = take_mut(&mut self.stances, instances * self.feet.legs.len());
        let reports = take_mut(&mut self.reports, instances * self.feet.legs.len());
        let next = Self { stances, reports, ..*self };
        self.first += instances;
        next
    }

    fn run_next(&mut self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        batch.isa.run((self.take_next(batch.len), batch, scratch));
    }

    fn cost(&self, _: &Rig) -> usize {
        self.feet.cost()
    }

    fn scratch_lanes(&self) -> usize {
        self.feet.scratch_lanes()
    }
}
