//! Forward kinematics for one instance, which has no neighbours to fill the lanes with.
//!
//! Neighbouring nodes take their place while bases become matrices, and the columns of a row while
//! each is multiplied by its parent. Every value goes through the same operations in the same order
//! as in [`Pass`], so it has the same bits.

use super::block::{AFFINE, BASIS, Block, LOCATION, ROTATION, SCALE, to_rows};
use super::nodes::Rig;
use super::propagate::Pass;
use super::tree::NodeId;
use crate::simd::{
    Kernel, Lanes, MAX_WIDTH, Mask, Quats, Transforms, Vec3s, lane_floats, lane_floats_mut,
    load_strided, store_strided,
};

/// Brings all of a block of width 1 up to date. It runs at the level's full width.
pub(super) struct PropagateLone<'a> {
    pub rig: &'a Rig,
    pub block: &'a mut Block,
}

impl Kernel for PropagateLone<'_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let mut pass = Pass::<F::Single>::new(self.rig, self.block);
        let slots = pass.parents.len();
        let mut matrices = [[0.0; AFFINE]; MAX_WIDTH];
        if F::Quad::WIDTH != 4 || slots <= F::WIDTH {
            (1..slots).for_each(|slot| pass.update_with_ancestors(slot));
            return self.block.stale.mark_clean();
        }
        for first in (1..slots).step_by(F::WIDTH) {
            if slots - first <= 2 {
                for slot in first..slots {
                    if pass.stale[slot] {
                        pass.update_world(slot);
                    }
                }
                break;
            }
            // The last run overlaps the one before.
            let first = first.min(slots - F::WIDTH);
            let run = first..first + F::WIDTH;
            let (mut any, mut is_plain) = (false, pass.own_inverses.len() <= first);
            let (stale, parents) = (&pass.stale[run.clone()], &pass.parents[run.clone()]);
            let inverses = &pass.shared_inverses[run.clone()];
            for at in 0..F::WIDTH {
                any |= stale[at];
                is_plain &=
                    stale[at] & (parents[at] < (first + at) as u32) & inverses[at].is_none();
            }
            if !any {
                continue;
            }
            let bases = lane_floats(pass.bases[run.clone()].as_flattened());
            local_matrices::<F>(bases, matrices.as_flattened_mut());
            if is_plain {
                place_plain::<F>(&mut pass, first, &matrices);
            } else {
                for (slot, local) in run.zip(&matrices) {
                    place::<F>(&mut pass, slot, local);
                }
            }
        }
        self.block.stale.mark_clean();
    }
}

/// The rows of `T R S` for as many bases as there are lanes.
#[inline(always)]
fn local_matrices<F: Lanes>(bases: &[f32], matrices: &mut [f32]) {
    let location = Vec3s::load(&load_strided::<F>(&bases[LOCATION..], BASIS));
    let rotation = Quats::load(&load_strided::<F>(&bases[ROTATION..], BASIS));
    let scale = Vec3s::load(&load_strided::<F>(&bases[SCALE - 1..], BASIS)[1..]);
    let [top, middle, bottom] = Transforms { location, rotation, scale }.to_affines().rows();
    store_strided(top, matrices, AFFINE, F::WIDTH);
    store_strided(middle, &mut matrices[4..], AFFINE, F::WIDTH);
    store_strided(bottom, &mut matrices[8..], AFFINE, F::WIDTH);
}

/// A run of stale nodes that come after their parents and have no parent inverses. Down a chain, the
/// parent's matrix stays in registers.
#[inline(always)]
fn place_plain<F: Lanes>(pass: &mut Pass<'_, F::Single>, first: usize, local: &[[f32; AFFINE]]) {
    let parents = &pass.parents[first..][..F::WIDTH];
    let worlds = &mut pass.worlds[..first + F::WIDTH];
    let mut world = [F::Quad::zero(); 3];
    for at in 0..F::WIDTH {
        let parent = parents[at] as usize;
        if at == 0 || parent + 1 != first + at {
            world = load_rows(lane_floats(&worlds[parent]));
        }
        world = product(world, load_rows(&local[at]));
        store_rows(world, lane_floats_mut(&mut worlds[first + at]));
    }
    pass.stale[first..][..F::WIDTH].fill(false);
}

#[inline(always)]
fn place<F: Lanes>(pass: &mut Pass<'_, F::Single>, slot: usize, local: &[f32; AFFINE]) {
    if !pass.stale[slot] {
        return;
    }
    let parent = pass.parents[slot] as usize;
    if pass.stale[parent] {
        pass.update_with_ancestors(parent);
    }
    let mut frame = load_rows::<F::Quad>(lane_floats(&pass.worlds[parent]));
    if let Some(Some(own)) = pass.own_inverses.get(slot) {
        frame = product(frame, load_rows(own));
    } else if let Some(shared) = &pass.shared_inverses[slot] {
        frame = product(frame, load_rows(&to_rows(shared)));
    }
    store_rows(product(frame, load_rows(local)), lane_floats_mut(&mut pass.worlds[slot]));
    pass.stale[slot] = false;
}

/// Writes the skinning matrices of a block of width 1, which is up to date. It runs at the level's
/// full width, which must be above 1.
pub(super) struct SkinLone<'a> {
    pub block: &'a Block,
    pub joints: &'a [NodeId],
    pub inverse_binds: &'a [[f32; AFFINE]],
    pub out: &'a mut [[f32; AFFINE]],
}

impl Kernel for SkinLone<'_> {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let worlds = self.block.worlds.as_chunks::<AFFINE>().0;
        for ((joint, inverse), out) in self.joints.iter().zip(self.inverse_binds).zip(self.out) {
            let (world, inverse) = (&worlds[joint.slot()], load_rows::<F::Quad>(inverse));
            for row in [0, 4, 8] {
                let [x, y, z] = [world[row], world[row + 1], world[row + 2]];
                let spread = [F::Quad::splat(x), F::Quad::splat(y), F::Quad::splat(z)];
                product_row(F::Quad::load(&world[row..]), spread, inverse).store(&mut out[row..]);
            }
        }
    }
}

#[inline(always)]
fn load_rows<Q: Lanes>(floats: &[f32]) -> [Q; 3] {
    [Q::load(floats), Q::load(&floats[4..]), Q::load(&floats[8..])]
}

#[inline(always)]
fn store_rows<Q: Lanes>(rows: [Q; 3], floats: &mut [f32]) {
    for (index, row) in rows.iter().enumerate() {
        row.store(&mut floats[4 * index..]);
    }
}

#[inline(always)]
fn product<Q: Lanes>(mut left: [Q; 3], right: [Q; 3]) -> [Q; 3] {
    for row in &mut left {
        let [x, y, z, _] = row.spread();
        *row = product_row(*row, [x, y, z], right);
    }
    left
}

/// `spread` has each of the first three of `left` four times.
#[inline(always)]
fn product_row<Q: Lanes>(left: Q, spread: [Q; 3], right: [Q; 3]) -> Q {
    // Adding −0 changes nothing, not even the sign of a zero.
    let is_last = Q::Mask::from_bits(0b1000);
    let sum = spread[0].mul_add(right[0], Q::select(is_last, left, Q::splat(-0.0)));
    spread[2].mul_add(right[2], spread[1].mul_add(right[1], sum))
}
