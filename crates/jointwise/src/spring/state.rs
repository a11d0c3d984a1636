//! What springs carry from step to step: plain floats, by block, then value, then lane.
//!
//! An instance has a header, then all its points, then all its vectors. Zeros stand for a start.

use std::collections::HashMap;

use glam::{Affine3A, Vec3};

use super::layout::Springs;
use crate::simd::{Buffer, Lanes, Mat3s, Scalar, Vec3s, bundle, carve, lanes_in};
use crate::{Error, NodeId, Poses};

bundle! {
    pub(super) struct Header<F> {
        /// 1 once the points are those of the last step.
        pub is_known: F,
        /// Of the last step that took any time.
        pub seconds: F,
    }
}

bundle! {
    /// In the world.
    pub(super) struct ChainPoints<F> {
        /// Where its top node is.
        pub anchor: Vec3s<F>,
        /// Where its centre is, or else the anchor.
        pub origin: Vec3s<F>,
    }
}

bundle! {
    pub(super) struct ChainVectors<F> {
        /// The animated axes of its centre, or else of its top node.
        pub axes: Mat3s<F>,
        /// The anchor's, over the last step and at the end of it.
        pub mean_velocity: Vec3s<F>,
        pub velocity: Vec3s<F>,
        /// The anchor's, between the last two steps.
        pub acceleration: Vec3s<F>,
    }
}

bundle! {
    /// Along the world's axes.
    pub(super) struct LinkVectors<F> {
        /// From its start to its end, as the animation had it.
        pub animated: Vec3s<F>,
        /// The same as it has swung; for a bone, at length 1.
        pub direction: Vec3s<F>,
        /// Of its pendulum's bob, relative to the anchor.
        pub velocity: Vec3s<F>,
    }
}

const HEADER: usize = lanes_in::<Header<Scalar>>();
const IS_KNOWN: usize = std::mem::offset_of!(Header<Scalar>, is_known) / size_of::<Scalar>();
const CHAIN_POINTS: usize = lanes_in::<ChainPoints<Scalar>>();
const SHAPE_POINTS: usize = 6;
const CHAIN_VECTORS: usize = lanes_in::<ChainVectors<Scalar>>();
const LINK_VECTORS: usize = lanes_in::<LinkVectors<Scalar>>();

/// The state of one block.
pub(super) struct Memory<'a, F> {
    pub header: &'a mut Header<F>,
    pub chain_points: &'a mut [ChainPoints<F>],
    pub shape_ends: &'a mut [[Vec3s<F>; 2]],
    pub chains: &'a mut [ChainVectors<F>],
    pub links: &'a mut [LinkVectors<F>],
}

impl<'a, F: Lanes> Memory<'a, F> {
    #[inline(always)]
    pub(super) fn new(springs: &Springs, block: &'a mut Buffer) -> Self {
        let lanes = &mut block.lanes_mut::<F>();
        Self {
            header: &mut carve(lanes, 1)[0],
            chain_points: carve(lanes, springs.chains.len()),
            shape_ends: carve(lanes, springs.shapes.len()),
            chains: carve(lanes, springs.chains.len()),
            links: carve(lanes, springs.links.len()),
        }
    }
}

/// How the springs of each instance of some [`Poses`] stand and move. A clone goes on exactly as the
/// original does.
#[derive(Debug, Clone)]
pub struct SpringState {
    /// As those of the poses.
    pub(crate) blocks: Vec<Buffer>,
    sizes: Sizes,
    len: usize,
    /// The instances in a block, unless there is only one.
    full_width: usize,
}

/// Where an instance's vectors start, where those of its links do, and where all end.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Sizes {
    vectors: usize,
    links: usize,
    all: usize,
}

impl Sizes {
    fn of(Springs { chains, shapes, links, .. }: &Springs) -> Self {
        let vectors = HEADER + chains.len() * CHAIN_POINTS + shapes.len() * SHAPE_POINTS;
        let first_link = vectors + chains.len() * CHAIN_VECTORS;
        Self { vectors, links: first_link, all: first_link + links.len() * LINK_VECTORS }
    }
}

impl SpringState {
    /// For every instance of `poses`. Each starts at rest, in the pose of its first swing.
    pub fn new(springs: &Springs, poses: &Poses) -> Self {
        let mut state = Self::empty(springs, poses.block_width());
        state.resize(poses.len());
        state
    }

    pub(crate) fn empty(springs: &Springs, full_width: usize) -> Self {
        Self { blocks: Vec::new(), sizes: Sizes::of(springs), len: 0, full_width }
    }

    /// Drops instances from the end or adds new ones, as [`Poses::resize`] does.
    pub fn resize(&mut self, count: usize) {
        let kept = self.len.min(count);
        let changes_width = (self.len == 1) != (count == 1);
        let first = (changes_width && kept == 1).then(|| Vec::from_iter(self.values(0)));
        if changes_width {
            self.blocks.clear();
        }
        self.len = count;
        let (width, floats) = (self.width(), self.sizes.all * self.width());
        let reused = kept..count.min(self.blocks.len() * width);
        self.blocks.resize_with(count.div_ceil(width), || Buffer::zeroed(floats));
        reused.for_each(|instance| self.clear(instance));
        if let Some(first) = first {
            self.values_mut(0).zip(first).for_each(|(to, from)| *to = from);
        }
    }

    /// Removes `instance`, as [`Poses::swap_remove`] does: the last one takes its index.
    pub fn swap_remove(&mut self, instance: usize) -> Result<(), Error> {
        self.check_instance(instance)?;
        for index in 0..self.sizes.all {
            *self.value(instance, index) = *self.value(self.len - 1, index);
        }
        self.resize(self.len - 1);
        Ok(())
    }

    /// Has `instance` start anew: at rest, in the pose of its next swing.
    pub fn reset(&mut self, instance: usize) -> Result<(), Error> {
        self.check_instance(instance).map(|()| self.clear(instance))
    }

    /// Says that all that changes in the pose of `instance` until its next swing is a jump. Its
    /// springs go along with that, and take it to have kept its speed.
    pub fn cut(&mut self, instance: usize) -> Result<(), Error> {
        self.check_instance(instance).map(|()| *self.value(instance, IS_KNOWN) = 0.0)
    }

    /// Says that `instance` has jumped, so that its springs go on as if it had not. `jump` is its new
    /// root matrix times the inverse of the old. One that is not finite [resets](Self::reset) it.
    pub fn teleport(&mut self, instance: usize, jump: Affine3A) -> Result<(), Error> {
        self.check_instance(instance)?;
        if !jump.is_finite() {
            return self.reset(instance);
        }
        for first in (HEADER..self.sizes.all).step_by(3) {
            let old = Vec3::from([0, 1, 2].map(|axis| *self.value(instance, first + axis)));
            let new = match first < self.sizes.vectors {
                true => jump.transform_point3(old),
                false => jump.transform_vector3(old),
            };
            (0..3).for_each(|axis| *self.value(instance, first + axis) = new[axis]);
        }
        Ok(())
    }

    /// The state for `new` springs in place of the `old` ones that it is for, as after an edit of the
    /// tree. Each bone goes on as it was, if `renamed` gives its node's id among the new ones.
    ///
    /// # Errors
    /// If it is not a state of `old`.
    pub fn carried_over(
        &self,
        old: &Springs,
        new: &Springs,
        renamed: impl Fn(NodeId) -> Option<NodeId>,
    ) -> Result<Self, Error> {
        self.check_sizes(Sizes::of(old))?;
        let mut state = Self::empty(new, self.full_width);
        state.resize(self.len);
        let key = |springs: &Springs, link: usize| {
            (springs.parts[springs.links[link].part].node, springs.links[link].spring.is_some())
        };
        let places = HashMap::<_, _>::from_iter((0..new.links.len()).map(|it| (key(new, it), it)));
        let (sizes, width) = ([self.sizes, state.sizes], self.width());
        let mut copy = |starts: [usize; 2], [from, to]: [usize; 2], count: usize| {
            let [from, to] =
                [starts[0] + from * count, starts[1] + to * count].map(|it| it * width);
            for (target, source) in state.blocks.iter_mut().zip(&self.blocks) {
                target[to..][..count * width].copy_from_slice(&source[from..][..count * width]);
            }
        };
        for from in 0..old.links.len() {
            let (node, is_bone) = key(old, from);
            let Some(&to) = renamed(node).and_then(|it| places.get(&(it, is_bone))) else {
                continue;
            };
            copy(sizes.map(|it| it.links), [from, to], LINK_VECTORS);
            if from < old.chains.len() && to < new.chains.len() {
                copy(sizes.map(|it| it.vectors), [from, to], CHAIN_VECTORS);
            }
        }
        Ok(state)
    }

    /// Makes `instance` just as `source` of `other` is, whose springs may differ in their settings.
    ///
    /// # Errors
    /// If they have other numbers of bones or colliders.
    pub fn copy_from(&mut self, instance: usize, other: &Self, source: usize) -> Result<(), Error> {
        self.check_instance(instance).and(other.check_instance(source))?;
        self.check_sizes(other.sizes)?;
        self.values_mut(instance).zip(other.values(source)).for_each(|(to, from)| *to = from);
        Ok(())
    }

    pub(super) fn check(&self, springs: &Springs, poses: &Poses) -> Result<(), Error> {
        self.check_sizes(Sizes::of(springs))?;
        if self.full_width != poses.block_width() {
            return Err(Error::invalid("the springs' state", "is for another SIMD level"));
        }
        Error::check_length("instances in the springs' state", poses.len(), self.len)
    }

    fn check_sizes(&self, sizes: Sizes) -> Result<(), Error> {
        match self.sizes == sizes {
            true => Ok(()),
            false => Err(Error::invalid("the springs' state", "is for other springs")),
        }
    }

    fn check_instance(&self, index: usize) -> Result<(), Error> {
        if index < self.len {
            Ok(())
        } else {
            Err(Error::NoSuchInstance { index, count: self.len })
        }
    }

    pub(super) fn width(&self) -> usize {
        if self.len == 1 { 1 } else { self.full_width }
    }

    fn clear(&mut self, instance: usize) {
        self.values_mut(instance).for_each(|value| *value = 0.0);
    }

    fn value(&mut self, instance: usize, index: usize) -> &mut f32 {
        let width = self.width();
        &mut self.blocks[instance / width][index * width + instance % width]
    }

    fn values(&self, instance: usize) -> impl Iterator<Item = f32> {
        let width = self.width();
        self.blocks[instance / width][instance % width..].iter().step_by(width).copied()
    }

    fn values_mut(&mut self, instance: usize) -> impl Iterator<Item = &mut f32> {
        let width = self.width();
        self.blocks[instance / width][instance % width..].iter_mut().step_by(width)
    }
}
