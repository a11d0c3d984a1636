//! The arithmetic of layers, for one channel. Each result is exact at weights 0 and 1, so that it
//! does not matter whether a shortcut for the whole vector was taken.

use super::columns::Tile;
use super::layer::Reference;
use super::track::Channel;
use crate::rig::{LOCATION, ROTATION, SCALE};
use crate::simd::{Lanes, Quats};

/// How a layer goes into the pose under it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Mix {
    /// It blends from the rest pose.
    Replace,
    Blend,
    Add(Reference),
}

/// Shares that add up to within this of 1 hide all that lies under them.
pub(super) const WHOLE: f32 = 1.0 - 1e-6;

impl Channel {
    /// Where it starts among the components of a basis.
    #[inline(always)]
    pub(super) fn start(self) -> usize {
        match self {
            Self::Location => LOCATION,
            Self::Rotation => ROTATION,
            Self::Scale => SCALE,
        }
    }
}

/// `total` as a weight: 1 if it is that but for rounding.
#[inline(always)]
pub(super) fn saturated<F: Lanes>(total: F) -> F {
    F::select(total.ge(F::splat(WHOLE)), F::one(), total)
}

/// The first `N` components of the columns from `at` on.
#[inline(always)]
pub(super) fn load_part<F: Lanes, const N: usize>(tile: &Tile, at: usize) -> [F; N] {
    let mut components = [F::zero(); N];
    for index in 0..N {
        components[index] = F::load(&tile[index][at..]);
    }
    components
}

#[inline(always)]
pub(super) fn store_part<F: Lanes, const N: usize>(components: [F; N], tile: &mut Tile, at: usize) {
    for index in 0..N {
        components[index].store(&mut tile[index][at..]);
    }
}

/// Moves `old` toward `new`; a rotation along the shorter arc. A vector's fourth component is spare.
#[inline(always)]
pub(super) fn blend<F: Lanes>(channel: Channel, mut old: [F; 4], new: [F; 4], weight: F) -> [F; 4] {
    if channel == Channel::Rotation {
        let (old, new) = (Quats::load(&old), Quats::load(&new));
        let mixed = Quats::select(weight.eq(F::one()), new, old.nlerp(new, weight));
        return Quats::select(weight.eq(F::zero()), old, mixed).to_array();
    }
    for axis in 0..3 {
        old[axis] = blend_axis(old[axis], new[axis], weight);
    }
    old
}

/// Likewise for one component of a vector.
#[inline(always)]
pub(super) fn blend_axis<F: Lanes>(old: F, new: F, weight: F) -> F {
    let mixed = F::select(weight.eq(F::one()), new, old.lerp(new, weight));
    F::select(weight.eq(F::zero()), old, mixed)
}

/// What [`add`] takes to get from `from` to `to`.
#[inline(always)]
pub(super) fn difference<F: Lanes>(channel: Channel, from: [F; 4], mut to: [F; 4]) -> [F; 4] {
    if channel == Channel::Rotation {
        return (Quats::load(&from).conjugate() * Quats::load(&to)).to_array();
    }
    for axis in 0..3 {
        to[axis] -= from[axis];
        if channel == Channel::Scale {
            let relative = to[axis] / from[axis];
            to[axis] = F::select(relative.is_finite(), relative, F::zero());
        }
    }
    to
}

/// A location adds, a scale multiplies, and a rotation composes in the node's own frame.
#[inline(always)]
pub(super) fn add<F: Lanes>(
    channel: Channel,
    mut old: [F; 4],
    change: [F; 4],
    weight: F,
) -> [F; 4] {
    if channel == Channel::Rotation {
        let (old, change) =
            (Quats::load(&old), Quats::identity().nlerp(Quats::load(&change), weight));
        return Quats::select(weight.eq(F::zero()), old, (old * change).normalize()).to_array();
    }
    for axis in 0..3 {
        let step = if channel == Channel::Scale { change[axis] * old[axis] } else { change[axis] };
        old[axis] = F::select(weight.eq(F::zero()), old[axis], step.mul_add(weight, old[axis]));
    }
    old
}

/// One channel of `basis`, which holds at least a basis's components.
#[inline(always)]
pub(super) fn load_channel<F: Lanes>(basis: &[F], channel: Channel) -> [F; 4] {
    let start = channel.start();
    [basis[start], basis[start + 1], basis[start + 2], basis[ROTATION + 3]]
}

#[inline(always)]
pub(super) fn store_channel<F: Lanes>(value: [F; 4], basis: &mut [F], channel: Channel) {
    let start = channel.start();
    [basis[start], basis[start + 1], basis[start + 2]] = [value[0], value[1], value[2]];
    if channel == Channel::Rotation {
        basis[ROTATION + 3] = value[3];
    }
}
