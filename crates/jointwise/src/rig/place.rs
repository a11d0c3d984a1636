//! A stage that sets every instance's root matrix, which leads from model space to the world.

use glam::Affine3A;

use super::batch::Batch;
use super::block::AFFINE;
use super::nodes::Rig;
use super::poses::Poses;
use super::stage::{Run, Scratch, Stage, take};
use super::tree::TOP;
use crate::Error;
use crate::simd::{Kernel, Lanes};

/// A stage that sets the root matrix of each instance, as [`Poses::set_root`] does for one.
pub fn place(roots: &[Affine3A]) -> impl Stage + '_ {
    Place { roots }
}

struct Place<'a> {
    roots: &'a [Affine3A],
}

impl Run for Place<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        Error::check_length("root matrices", poses.len(), self.roots.len())?;
        // Zero times a value is zero only if that is finite; this way there is no branch.
        let zeros = |root: &Affine3A| {
            let (matrix, shift) = (root.matrix3 * 0.0, root.translation * 0.0);
            (matrix.x_axis + matrix.y_axis) + (matrix.z_axis + shift)
        };
        if self.roots.iter().map(zeros).sum::<glam::Vec3A>().is_finite() {
            return Ok(());
        }
        let instance = self.roots.iter().take_while(|root| root.is_finite()).count();
        Err(Error::not_finite(format!("the root matrix of instance {instance}")))
    }

    fn take_next(&mut self, instances: usize) -> Self {
        Self { roots: take(&mut self.roots, instances) }
    }

    fn run_next(&mut self, batch: &mut Batch<'_>, _: &mut Scratch) {
        batch.forget_worlds();
        batch.isa.run((self.take_next(batch.len), batch));
    }

    fn cost(&self, _: &Rig) -> usize {
        20
    }
}

impl Kernel for (Place<'_>, &mut Batch<'_>) {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (Place { roots }, batch) = self;
        let rows: &mut [F; AFFINE] = &mut batch.block.worlds.records_mut()[TOP];
        for column in 0..4 {
            let [x, y, z, _] = F::gather(
                #[inline(always)]
                |lane| {
                    let Affine3A { matrix3, translation } = &roots[lane.min(roots.len() - 1)];
                    let columns = [&matrix3.x_axis, &matrix3.y_axis, &matrix3.z_axis, translation];
                    columns[column].extend(0.0).to_array()
                },
            );
            (rows[column], rows[4 + column], rows[8 + column]) = (x, y, z);
        }
    }
}
