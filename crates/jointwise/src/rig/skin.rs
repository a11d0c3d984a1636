//! World matrices out of the lanes, in the forms that a GPU takes.

use glam::{Affine3A, Mat4};

use super::batch::Batch;
use super::block::{AFFINE, BASIS, to_rows};
use super::lone::SkinLone;
use super::nodes::Rig;
use super::poses::Poses;
use super::propagate::Pass;
use super::stage::{Run, Scratch, Stage, take_mut};
use super::tree::NodeId;
use crate::Error;
use crate::simd::{
    Affines, Kernel, LaneRecords, Lanes, Places, Records, Strided, floats_mut, opaque,
    prefetch_span, store_strided,
};

/// Roughly the nanoseconds for one joint of one batch.
const JOINT_COST: usize = 30;

/// Which joints a mesh is bound to, and where they stood when it was bound.
///
/// It writes `world · inverse_bind` for every joint of every instance straight into the caller's
/// buffer: all joints of instance 0, then those of instance 1, and so on.
#[derive(Debug, Clone, PartialEq)]
pub struct Skin {
    joints: Vec<NodeId>,
    /// Empty for plain world matrices.
    inverse_binds: Vec<Affine3A>,
    /// The same by row, as a lone instance takes them.
    inverse_rows: Vec<[f32; AFFINE]>,
    /// Each joint's slot and its index in `joints`, by slot: mostly, parents come first so.
    in_slot_order: Vec<(u32, u32)>,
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
        Ok(Self::bound(joints, inverse_binds.to_vec()))
    }

    fn bound(joints: &[NodeId], inverse_binds: Vec<Affine3A>) -> Self {
        let inverse_rows = inverse_binds.iter().map(to_rows).collect();
        Self { inverse_binds, inverse_rows, ..Self::unbound(joints) }
    }

    /// Writes the plain world matrices of `nodes`.
    pub fn unbound(nodes: &[NodeId]) -> Self {
        let mut in_slot_order: Vec<_> =
            nodes.iter().map(|node| node.slot() as u32).zip(0..).collect();
        in_slot_order.sort_unstable();
        Self {
            joints: nodes.to_vec(),
            inverse_binds: Vec::new(),
            inverse_rows: Vec::new(),
            in_slot_order,
        }
    }

    /// The joints, in the order of their matrices.
    pub fn joints(&self) -> &[NodeId] {
        &self.joints
    }

    /// One for each joint, or none if it is [unbound](Self::unbound).
    pub fn inverse_binds(&self) -> &[Affine3A] {
        &self.inverse_binds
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

    /// As [`write`](Self::write), with each instance's matrices at its place in `out`.
    ///
    /// # Panics
    /// If `out` is too short for that.
    pub(crate) fn write_at<'a>(
        &'a self,
        out: &'a mut [[f32; 12]],
        places: &'a Places,
    ) -> impl Stage + 'a {
        let records = Records::new(floats_mut(out), self.joints.len() * AFFINE, places);
        ScatterSkin { skin: self, records }
    }

    /// One skin that writes the matrices of `skins`, one after another.
    pub(crate) fn concatenated(skins: &[Self]) -> Self {
        let joints: Vec<_> = skins.iter().flat_map(|skin| &skin.joints).copied().collect();
        let mut inverse_binds = Vec::new();
        for skin in skins {
            let end = inverse_binds.len() + skin.joints.len();
            inverse_binds.extend(&skin.inverse_binds);
            inverse_binds.resize(end, Affine3A::IDENTITY);
        }
        Self::bound(&joints, inverse_binds)
    }

    /// The common case. A joint goes out once the next has been computed: by then its matrix is
    /// ready, so its shuffles and stores fill the time in which the next one's products wait.
    #[inline(always)]
    fn write_rows<F: Lanes, const BOUND: bool>(
        &self,
        mut out: impl Destination<F>,
        mut pass: Pass<'_, F>,
        next_bases: &[f32],
    ) {
        // The nodes above a skeleton, which no clip has brought into the cache.
        prefetch_span(next_bases, BASIS * F::WIDTH, 2 * BASIS * F::WIDTH);
        let mut last = None;
        for &(slot, index) in &self.in_slot_order {
            let slot = slot as usize;
            prefetch_span(next_bases, slot * BASIS * F::WIDTH, BASIS * F::WIDTH);
            if pass.stale[slot] {
                pass.update_world(slot);
            }
            if let Some((slot, index)) = last.replace((slot, index)) {
                self.write_joint::<F, BOUND>(&mut out, &pass.worlds[slot], index as usize);
            }
        }
        if let Some((slot, index)) = last {
            self.write_joint::<F, BOUND>(&mut out, &pass.worlds[slot], index as usize);
        }
    }

    #[inline(always)]
    fn write_joint<F: Lanes, const BOUND: bool>(
        &self,
        out: &mut impl Destination<F>,
        world: &[F; AFFINE],
        index: usize,
    ) {
        let mut store = out.joint(index);
        let inverse_bind = BOUND.then(|| &self.inverse_binds[index]);
        for row in 0..3 {
            let mut values = world.as_chunks().0[row];
            if let Some(inverse_bind) = inverse_bind {
                // Loading it for each row costs less than keeping it, for which registers lack.
                values = Affines::splat(opaque(inverse_bind)).after_row(values);
            }
            store(row, values);
        }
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

    fn take_next(&mut self, instances: usize) -> Self {
        let floats = instances * self.stride();
        Self { out: take_mut(&mut self.out, floats), ..*self }
    }

    fn run_next(&mut self, batch: &mut Batch<'_>, _: &mut Scratch) {
        if batch.isa.width() == 1 && self.skin.joints.len() * 2 >= batch.rig.len() {
            batch.update_all_worlds();
            let (Skin { joints, inverse_rows, .. }, wide) = (self.skin, batch.isa.wide());
            if wide.width() > 1 && !inverse_rows.is_empty() && matches!(self.layout, Layout::Rows) {
                let out = self.take_next(1).out.as_chunks_mut().0;
                return wide.run(SkinLone {
                    block: batch.block,
                    joints,
                    inverse_binds: inverse_rows,
                    out,
                });
            }
        }
        batch.choose_world_memory();
        batch.isa.run((self.take_next(batch.len), batch));
    }

    fn cost(&self, _: &Rig) -> usize {
        self.skin.joints.len() * JOINT_COST
    }
}

impl Kernel for (WriteSkin<'_>, &mut Batch<'_>) {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (stage, batch) = self;
        let (pass, next_bases) = (Pass::<F>::new(batch.rig, batch.block), batch.next_bases);
        match (stage.layout, batch.len == F::WIDTH) {
            (Layout::Rows, true) => {
                let out = Strided::new(stage.out);
                match stage.skin.inverse_binds.is_empty() {
                    true => stage.skin.write_rows::<F, false>(out, pass, next_bases),
                    false => stage.skin.write_rows::<F, true>(out, pass, next_bases),
                }
            }
            _ => stage.write_any(pass, batch.len),
        }
    }
}

impl WriteSkin<'_> {
    #[inline(always)]
    fn write_any<F: Lanes>(self, mut pass: Pass<'_, F>, lanes: usize) {
        let stride = self.stride();
        for &(slot, index) in &self.skin.in_slot_order {
            let (slot, index) = (slot as usize, index as usize);
            if pass.stale[slot] {
                pass.update_with_ancestors(slot);
            }
            let mut matrix = Affines::load(&pass.worlds[slot]);
            if let Some(inverse_bind) = self.skin.inverse_binds.get(index) {
                matrix = matrix * Affines::splat(inverse_bind);
            }
            let ([x, y, z], out) = (matrix.rows(), &mut self.out[index * self.layout as usize..]);
            for quad in 0..self.layout as usize / 4 {
                let floats = match self.layout {
                    Layout::Rows => [x, y, z][quad],
                    Layout::Columns => [x[quad], y[quad], z[quad], F::splat(f32::from(quad == 3))],
                };
                store_strided(floats, &mut out[4 * quad..], stride, lanes);
            }
        }
    }
}

struct ScatterSkin<'a> {
    skin: &'a Skin,
    records: Records<'a>,
}

impl Run for ScatterSkin<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        poses.rig.check_nodes(&self.skin.joints)?;
        Error::check_length("places", poses.len(), self.records.len())
    }

    fn take_next(&mut self, instances: usize) -> Self {
        Self { records: self.records.take_next(instances), ..*self }
    }

    fn run_next(&mut self, batch: &mut Batch<'_>, scratch: &mut Scratch) {
        let mut own = self.take_next(batch.len);
        if let Some(out) = own.records.as_consecutive() {
            let mut stage = WriteSkin { skin: own.skin, layout: Layout::Rows, out };
            return stage.run_next(batch, scratch);
        }
        batch.choose_world_memory();
        batch.isa.run((own, &mut self.records, batch));
    }

    fn cost(&self, _: &Rig) -> usize {
        self.skin.joints.len() * JOINT_COST
    }
}

/// With the records of the instances that follow.
impl Kernel for (ScatterSkin<'_>, &mut Records<'_>, &mut Batch<'_>) {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (ScatterSkin { skin, mut records }, next, batch) = self;
        let (pass, next_bases) = (Pass::<F>::new(batch.rig, batch.block), batch.next_bases);
        let out = Scattered { own: records.lanes(), next: next.lanes() };
        match skin.inverse_binds.is_empty() {
            true => skin.write_rows::<F, false>(out, pass, next_bases),
            false => skin.write_rows::<F, true>(out, pass, next_bases),
        }
    }
}

/// Where a batch's matrices go.
trait Destination<F> {
    /// Stores the rows of one joint. It also starts to fetch a share of what the next batch writes.
    fn joint(&mut self, index: usize) -> impl FnMut(usize, [F; 4]);
}

impl<F: Lanes> Destination<F> for Strided<'_, F> {
    #[inline(always)]
    fn joint(&mut self, index: usize) -> impl FnMut(usize, [F; 4]) {
        self.quads::<3>(index * AFFINE)
    }
}

struct Scattered<'a, F> {
    own: LaneRecords<'a, F>,
    next: LaneRecords<'a, F>,
}

impl<F: Lanes> Destination<F> for Scattered<'_, F> {
    #[inline(always)]
    fn joint(&mut self, index: usize) -> impl FnMut(usize, [F; 4]) {
        self.next.prefetch(index * AFFINE);
        #[inline(always)]
        move |row, values| self.own.store(index * AFFINE + 4 * row, values)
    }
}
