//! Each character's axis-aligned bounding box: the union of its nodes' boxes, each transformed by
//! centre and extent (Arvo, "Transforming Axis-Aligned Bounding Boxes", Graphics Gems, 1990).
//!
//! A skinned vertex is a weighted mean of the places that its joints give it, so it lies in any box
//! that holds those.

use glam::{Affine3A, Vec3};

use super::build::quoted;
use super::members::Crowd;
use super::roster::CharacterId;
use crate::rig::{Batch, Run, Scratch};
use crate::simd::{Affines, Kernel, Lanes, Places, Records, Vec3s, floats_mut};
use crate::{Error, NodeId, Poses, Rig, Skin};

/// The bounds of a place that nobody has.
pub(super) const NOWHERE: [Vec3; 2] = [Vec3::ZERO; 2];
/// The largest coordinate of a box, so that its product with a root is finite.
const LARGEST_COORDINATE: f32 = 1e12;
/// Roughly the nanoseconds for one box of one batch.
const BOX_COST: usize = 8;

impl Crowd {
    /// Whether each frame also writes the characters' [`bounds`](Self::bounds). It is off at first.
    /// Switching it on does a [`write`](Self::write), so that they are there at once.
    pub fn keep_bounds(&mut self, keep: bool) {
        if keep != self.matrices.bounds.is_some() {
            self.matrices.bounds = keep.then(|| vec![NOWHERE; self.places()]);
            if keep {
                self.write();
            }
        }
    }

    /// The least and the greatest corner, in the world, of a box that holds the character's
    /// [`boxes`](super::CharacterDescription::boxes) in the pose that was last written. Without
    /// any, it holds the origins of the skins' joints, or without a skin those of all nodes.
    ///
    /// # Errors
    /// Without [`keep_bounds`](Self::keep_bounds).
    #[inline]
    pub fn bounds(&self, id: CharacterId) -> Result<[Vec3; 2], Error> {
        self.roster.seat(id)?;
        Ok(self.all_bounds()?[id.index()])
    }

    /// The bounds of all [places](Self::places). Those of a place that nobody has are zero.
    ///
    /// # Errors
    /// Without [`keep_bounds`](Self::keep_bounds).
    #[inline]
    pub fn all_bounds(&self) -> Result<&[[Vec3; 2]], Error> {
        let why = "are not kept; call `keep_bounds(true)` first";
        self.matrices.bounds.as_deref().ok_or_else(|| Error::invalid("the bounds", why))
    }
}

/// What a character's bounds must hold.
#[derive(Debug)]
pub(super) struct Boxes(Vec<NodeBox>);

/// In the space of its node.
#[derive(Debug)]
struct NodeBox {
    /// `None` is the root, which stands in for a rig without nodes.
    node: Option<NodeId>,
    centre: Vec3,
    half_size: Vec3,
    /// The node's matrix at rest, under an identity root.
    rest: Affine3A,
}

impl Boxes {
    pub(super) fn new(
        described: &[(NodeId, [Vec3; 2])],
        skins: &[Skin],
        rest: &mut Poses,
    ) -> Result<Self, Error> {
        let mut corners = described.to_vec();
        if corners.is_empty() {
            corners.extend(skins.iter().flat_map(Skin::joints).map(|&joint| (joint, NOWHERE)));
        }
        if corners.is_empty() {
            corners.extend(rest.rig().nodes().map(|node| (node, NOWHERE)));
        }
        // The order in which world matrices lie in memory.
        corners.sort_by_key(|(node, _)| node.slot());
        corners.dedup();
        let mut boxes = Vec::new();
        for (node, [min, max]) in corners {
            let name = rest.rig().name(node).map_err(|error| error.within("the boxes"))?;
            check_corners(min, max, || format!("the box of {}", quoted(name)))?;
            let (centre, half_size) = (min.midpoint(max), (max - min) / 2.0);
            boxes.push(NodeBox { node: Some(node), centre, half_size, rest: rest.world(0, node)? });
        }
        if boxes.is_empty() {
            let [centre, half_size] = NOWHERE;
            boxes.push(NodeBox { node: None, centre, half_size, rest: Affine3A::IDENTITY });
        }
        Ok(Self(boxes))
    }

    /// The bounds of a character that no frame has posed yet.
    pub(super) fn at_rest(&self, root: Affine3A) -> [Vec3; 2] {
        self.0.iter().fold([Vec3::INFINITY, Vec3::NEG_INFINITY], |[min, max], carried| {
            let world = root * carried.rest;
            let centre = world.transform_point3(carried.centre);
            let extent = world.matrix3.abs() * carried.half_size;
            [min.min(centre - extent), max.max(centre + extent)]
        })
    }

    /// A stage that writes each instance's bounds at its place in `out`.
    pub(super) fn write_at<'a>(
        &'a self,
        out: &'a mut [[Vec3; 2]],
        places: &'a Places,
    ) -> WriteBounds<'a> {
        let records = Records::new(floats_mut(out.as_flattened_mut()), 6, places);
        WriteBounds { boxes: &self.0, records }
    }
}

fn check_corners(min: Vec3, max: Vec3, what: impl FnOnce() -> String) -> Result<(), Error> {
    if !(min.is_finite() && max.is_finite()) {
        return Err(Error::not_finite(what()));
    }
    if min.cmpgt(max).any() {
        return Err(Error::invalid(
            what(),
            format!("has its minimum {min} past its maximum {max}"),
        ));
    }
    if min.abs().max(max.abs()).max_element() > LARGEST_COORDINATE {
        let why = format!("has a coordinate past the limit of {LARGEST_COORDINATE:e}");
        return Err(Error::invalid(what(), why));
    }
    Ok(())
}

pub(super) struct WriteBounds<'a> {
    boxes: &'a [NodeBox],
    records: Records<'a>,
}

impl Run for WriteBounds<'_> {
    fn check(&self, poses: &Poses) -> Result<(), Error> {
        Error::check_length("places", poses.len(), self.records.len())
    }

    fn take_next(&mut self, instances: usize) -> Self {
        Self { records: self.records.take_next(instances), ..*self }
    }

    fn run_next(&mut self, batch: &mut Batch<'_>, _: &mut Scratch) {
        batch.isa.run((self.take_next(batch.len), batch));
    }

    fn cost(&self, _: &Rig) -> usize {
        self.boxes.len() * BOX_COST
    }
}

impl Kernel for (WriteBounds<'_>, &mut Batch<'_>) {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (WriteBounds { boxes, mut records }, batch) = self;
        let (mut min, mut max) = ([F::splat(f32::INFINITY); 3], [F::splat(f32::NEG_INFINITY); 3]);
        for carried in boxes {
            let world: Affines<F> = match carried.node {
                Some(node) => batch.world(node),
                None => batch.root(),
            };
            let centre = world.transform_point(Vec3s::splat(carried.centre));
            let (rows, half_size) = (world.rows(), Vec3s::splat(carried.half_size));
            let centre = [centre.x, centre.y, centre.z];
            for axis in 0..3 {
                let [x, y, z, _] = rows[axis];
                let extent = Vec3s::new(x.abs(), y.abs(), z.abs()).dot(half_size);
                min[axis] = (centre[axis] - extent).min(min[axis]);
                max[axis] = (centre[axis] + extent).max(max[axis]);
            }
        }
        // Six floats, as two quads that overlap.
        let mut out = records.lanes();
        out.store(0, [min[0], min[1], min[2], max[0]]);
        out.store(2, [min[2], max[0], max[1], max[2]]);
    }
}
