//! The storage of as many instances as there are lanes: by slot, then component, then lane.

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};

use super::nodes::Rig;
use super::staleness::Staleness;
use super::stamp::Stamped;
use super::tree::TOP;
use crate::math::Transform;
use crate::simd::Buffer;

/// Where each part starts among the components of a basis.
pub(crate) const LOCATION: usize = 0;
pub(crate) const ROTATION: usize = 3;
pub(crate) const SCALE: usize = 7;
pub(crate) const BASIS: usize = 10;
/// The components of an affine matrix, by row.
pub(super) const AFFINE: usize = 12;

#[derive(Debug, Clone)]
pub(super) struct Block {
    pub width: usize,
    /// Whoever sets a location or a scale clears `stamped`.
    pub bases: Buffer,
    pub stamped: Option<Stamped>,
    /// At [`TOP`], the root matrices.
    pub worlds: Buffer,
    /// By slot, for nodes whose parent inverse differs among instances. Mostly empty.
    pub own_inverses: Vec<Option<Buffer>>,
    /// The memory of those that are shared again, for a host that sets them anew in every frame.
    spare_inverses: Vec<Buffer>,
    pub stale: Staleness,
    /// Room for the stale ancestors of a node.
    pub path: Vec<u32>,
}

impl Block {
    pub(super) fn at_rest(rig: &Rig, width: usize) -> Self {
        let mut block = Self {
            width,
            bases: Buffer::default(),
            stamped: None,
            worlds: Buffer::default(),
            own_inverses: Vec::new(),
            spare_inverses: Vec::new(),
            stale: Staleness::default(),
            path: Vec::new(),
        };
        block.grow(rig.tree.slots());
        fill(&mut block.worlds, width, TOP, to_rows(&Affine3A::IDENTITY));
        block.rest_all(rig);
        block
    }

    pub(super) fn rest_all(&mut self, rig: &Rig) {
        for (slot, rest) in rig.rests.iter().enumerate() {
            self.fill_basis(slot, rest);
        }
        self.stale.mark_all();
    }

    pub(super) fn grow(&mut self, slots: usize) {
        self.bases.resize(slots * BASIS * self.width);
        self.worlds.resize(slots * AFFINE * self.width);
        self.stale.resize(slots);
    }

    #[inline]
    pub(super) fn basis(&self, lane: usize, slot: usize) -> Transform {
        let parts: [f32; BASIS] = read(&self.bases, self.width, lane, slot);
        Transform {
            location: Vec3::from_slice(&parts[LOCATION..]),
            rotation: Quat::from_slice(&parts[ROTATION..]),
            scale: Vec3::from_slice(&parts[SCALE..]),
        }
    }

    #[inline]
    pub(super) fn set_basis(&mut self, lane: usize, slot: usize, basis: &Transform) {
        self.stamped = None;
        write(&mut self.bases, self.width, lane, slot, components(basis));
    }

    pub(super) fn fill_basis(&mut self, slot: usize, basis: &Transform) {
        self.stamped = None;
        fill(&mut self.bases, self.width, slot, components(basis));
    }

    /// As last computed.
    #[inline]
    pub(super) fn world(&self, lane: usize, slot: usize) -> Affine3A {
        from_rows(read(&self.worlds, self.width, lane, slot))
    }

    #[inline]
    pub(super) fn set_root(&mut self, lane: usize, root: &Affine3A) {
        write(&mut self.worlds, self.width, lane, TOP, to_rows(root));
        if !self.stale.total {
            self.stale.mark_all();
        }
    }

    #[inline(always)]
    pub(super) fn own_inverse(&self, slot: usize) -> Option<&Buffer> {
        self.own_inverses.get(slot)?.as_ref()
    }

    pub(super) fn parent_inverse(&self, rig: &Rig, lane: usize, slot: usize) -> Option<Affine3A> {
        match self.own_inverse(slot) {
            Some(own) => Some(from_rows(read(own, self.width, lane, 0))),
            None => rig.inverses[slot].as_deref().copied(),
        }
    }

    /// Gives each lane its own copy of the rig's parent inverse, unless it has one.
    pub(super) fn unshare_inverse(&mut self, rig: &Rig, slot: usize) -> &mut Buffer {
        if self.own_inverses.len() <= slot {
            self.own_inverses.resize(slot + 1, None);
            // Room for all, so that sharing them again allocates nothing.
            self.spare_inverses.reserve(slot + 1);
        }
        self.own_inverses[slot].get_or_insert_with(|| {
            let shared = rig.inverses[slot].as_deref().copied().unwrap_or_default();
            let spare = self.spare_inverses.pop();
            let mut own = spare.unwrap_or_else(|| Buffer::zeroed(AFFINE * self.width));
            fill(&mut own, self.width, 0, to_rows(&shared));
            own
        })
    }

    pub(super) fn set_own_inverse(&mut self, rig: &Rig, lane: usize, slot: usize, to: &Affine3A) {
        let width = self.width;
        write(self.unshare_inverse(rig, slot), width, lane, 0, to_rows(to));
    }

    /// Puts one lane as it is in a new block.
    pub(super) fn rest_lane(&mut self, rig: &Rig, lane: usize) {
        for (slot, rest) in rig.rests.iter().enumerate() {
            self.set_basis(lane, slot, rest);
        }
        for (own, shared) in self.own_inverses.iter_mut().zip(&rig.inverses) {
            if let Some(own) = own {
                let shared = shared.as_deref().copied().unwrap_or_default();
                write(own, self.width, lane, 0, to_rows(&shared));
            }
        }
        self.set_root(lane, &Affine3A::IDENTITY);
    }

    /// Gives every lane the rig's parent inverse again.
    pub(super) fn share_inverse(&mut self, slot: usize) {
        if let Some(own) = self.own_inverses.get_mut(slot).and_then(Option::take) {
            self.spare_inverses.push(own);
        }
    }
}

#[inline]
fn components(basis: &Transform) -> [f32; BASIS] {
    let mut parts = [0.0; BASIS];
    basis.location.write_to_slice(&mut parts[LOCATION..]);
    basis.rotation.write_to_slice(&mut parts[ROTATION..]);
    basis.scale.write_to_slice(&mut parts[SCALE..]);
    parts
}

#[inline]
pub(crate) fn to_rows(affine: &Affine3A) -> [f32; AFFINE] {
    let rows = Mat4::from(*affine).transpose().to_cols_array();
    *rows.first_chunk().expect("a 4×4 matrix has three rows")
}

#[inline]
pub(crate) fn from_rows(rows: [f32; AFFINE]) -> Affine3A {
    let row = |index: usize| Vec4::from_slice(&rows[4 * index..]);
    Affine3A::from_mat4(Mat4::from_cols(row(0), row(1), row(2), Vec4::W).transpose())
}

#[inline]
fn read<const N: usize>(floats: &[f32], width: usize, lane: usize, slot: usize) -> [f32; N] {
    if width == 1 {
        return floats.as_chunks().0[slot];
    }
    let record = &floats[slot * N * width..][..N * width];
    std::array::from_fn(|component| record[component * width + lane])
}

#[inline]
fn write<const N: usize>(floats: &mut [f32], width: usize, lane: usize, slot: usize, to: [f32; N]) {
    if width == 1 {
        floats.as_chunks_mut().0[slot] = to;
        return;
    }
    let record = &mut floats[slot * N * width..][..N * width];
    for (component, value) in to.into_iter().enumerate() {
        record[component * width + lane] = value;
    }
}

fn fill<const N: usize>(floats: &mut [f32], width: usize, slot: usize, to: [f32; N]) {
    #[inline(always)]
    fn each<const N: usize>(floats: &mut [f32], width: usize, to: [f32; N]) {
        for (index, value) in to.into_iter().enumerate() {
            floats[index * width..][..width].fill(value);
        }
    }
    let floats = &mut floats[slot * N * width..][..N * width];
    // With a width that is known, each component is one store and not a loop.
    match width {
        4 => each(floats, 4, to),
        8 => each(floats, 8, to),
        16 => each(floats, 16, to),
        _ => each(floats, width, to),
    }
}
