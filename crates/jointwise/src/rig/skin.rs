//! World matrices out of the lanes, in the forms that a GPU takes.

use glam::{Affine3A, Mat4};

use super::batch::Batch;
use super::nodes::Rig;
use super::poses::Poses;
use super::stage::{Run, Scratch, Stage};
use super::tree::NodeId;
use crate::Error;
use crate::simd::{Affines, Kernel, Lanes, floats_mut, prefetch_span, store_strided};

/// Which joints a mesh is bound to, and where they stood when it was bound.
///
/// It writes `world · inverse_bind` for every joint of every instance straight into the caller's
/// buffer: all joints of instance 0, then those of instance 1, and so on.
#[derive(Debug, Clone, PartialEq)]
pub struct Skin {
    joints: Vec<NodeId>,
    /// Empty for plain world matrices.
    inverse_binds: Vec<Affine3A>,
}

impl Skin {
    /// A skin of `joints`, each with the matrix from the mesh's space to its own at binding.
    ///
    /// # Errors
    /// If the lengths differ, or a matrix is not finite.
    pub fn new(joints: &[NodeId], inverse_binds: &[Affine3A]) -> Result<Self, Error> {
        Error::check_length("inverse bind matrices", joints.len(), inverse_binds.len())?;
        if let Some(index) = inverse_binds.iter().position(|matrix| !matrix.is_finite()) {
            return Err(Error::not_finite(format!("inverse bind matrix {index}")));
        }
        Ok(Self { joints: joints.to_vec(), inverse_binds: inverse_binds.to_vec() })
    }

    /// Writes the plain world matrices of `nodes`.
    pub fn unbound(nodes: &[NodeId]) -> Self {
        Self { joints: nodes.to_vec(), inverse_binds: Vec::new() }
    }

    /// The joints, in the order of their matrices.
    pub fn joints(&self) -> &[NodeId] {
        &self.joints
    }

    /// A stage that writes each matrix as its three top rows, 48 bytes: `float3x4` with
    /// `row_major` in HLSL, or a `mat3x4` that is multiplied from the left in GLSL and WGSL.
    ///
    /// `out` holds one for each joint of each instance.
    pub fn write<'a>(&'a self, out: &'a mut [[f32; 12]]) -> impl Stage + 'a {
        WriteSkin { skin: self, layout: Layout::Rows, out: floats_mut(out) }
    }

    /// As [`write`](Self::write), with whole column-major 4×4 matrices of 64 bytes.
    pub fn write_mat4<'a>(&'a self, out: &'a mut [Mat4]) -> impl Stage + 'a {
        WriteSkin { skin: self, layout: Layout::Columns, out: floats_mut(out) }
    }
}

#[derive(Clone, Copy)]
enum Layout {
    Rows = 12,
    Columns = 16,
}

struct WriteSkin<'a> {
    skin: &'a Skin,
    layout: Layout,
    out: &'a mut [f32],
}

impl WriteSkin<'_> {
    /// The floats of one instance.
    fn stride(&self) -> usize {
        self.skin.joints.len() * self.layout as usize
    }
}

impl Run for WriteSkin<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        poses.rig.check_nodes(&self.skin.joints)?;
        let expected = self.skin.joints.len() * poses.len();
        Error::check_length("matrices", expected, self.out.len() / self.layout as usize)
    }

    fn split_at(self, instances: usize) -> (Self, Self) {
        let middle = instances * self.stride();
        let (first, rest) = self.out.split_at_mut(middle);
        (Self { out: first, ..self }, Self { out: rest, ..self })
    }

    fn run(self, batch: &mut Batch<'_>, _: &mut Scratch) {
        if self.skin.joints.len() * 2 >= batch.rig.len() {
            batch.settle_all();
        } else {
            self.skin.joints.iter().for_each(|joint| batch.settle(joint.slot()));
        }
        batch.isa.run((self, &*batch));
    }

    fn cost(&self, _: &Rig) -> usize {
        self.skin.joints.len() * 30
    }
}

impl Kernel for (WriteSkin<'_>, &Batch<'_>) {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (stride, (WriteSkin { skin, layout, out }, batch)) = (self.0.stride(), self);
        let worlds = batch.block.worlds.records::<F, 12>();
        for (index, joint) in skin.joints.iter().enumerate() {
            // The next batch's matrices follow this one's in the caller's buffer.
            let floats = layout as usize * F::WIDTH;
            prefetch_span(out, out.len() + index * floats, floats);
            let mut matrix = Affines::load(&worlds[joint.slot()]);
            if let Some(inverse_bind) = skin.inverse_binds.get(index) {
                matrix = matrix * Affines::splat(inverse_bind);
            }
            store_matrix(matrix, layout, &mut out[index * layout as usize..], stride, batch.len);
        }
    }
}

#[inline(always)]
fn store_matrix<F: Lanes>(
    matrix: Affines<F>,
    layout: Layout,
    out: &mut [f32],
    stride: usize,
    lanes: usize,
) {
    let (x, y, z, w) = (matrix.linear.x, matrix.linear.y, matrix.linear.z, matrix.translation);
    match layout {
        Layout::Rows => {
            let [top, middle, bottom] = matrix.rows();
            store_strided(top, out, stride, lanes);
            store_strided(middle, &mut out[4..], stride, lanes);
            store_strided(bottom, &mut out[8..], stride, lanes);
        }
        Layout::Columns => {
            store_strided([x.x, x.y, x.z, F::zero()], out, stride, lanes);
            store_strided([y.x, y.y, y.z, F::zero()], &mut out[4..], stride, lanes);
            store_strided([z.x, z.y, z.z, F::zero()], &mut out[8..], stride, lanes);
            store_strided([w.x, w.y, w.z, F::one()], &mut out[12..], stride, lanes);
        }
    }
}
