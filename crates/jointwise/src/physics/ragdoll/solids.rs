//! The capsule, box or hull that fits a bone's flesh, and which of them start inside each other.

use glam::{IVec3, Mat3, Quat, Vec3};

use super::Part;
use super::bones::{Bone, Skeleton};
use crate::Error;
use crate::physics::{Geometry, MassProperties, Pose, Shape};

/// No part is thinner than this share of the character's size.
const THINNEST: f32 = 0.025;

/// Flesh may stand out of a capsule by this share of its radius before a box fits it better.
const BULGE: f32 = 0.25;

/// A box with its longest side along y.
struct Block {
    pose: Pose,
    half: Vec3,
}

/// A shape for `bone`, whose body is at `frame`, with the shape's pose in that frame.
pub(super) fn fit(bone: &Bone, frame: Pose, skeleton: &Skeleton) -> Result<(Shape, Pose), Error> {
    let (to_frame, size) = (frame.inverse(), skeleton.size);
    let points = bone.flesh.iter().chain(&bone.ends).chain([&bone.origin]);
    let points: Vec<_> = points.map(|&point| to_frame.transform_point(point)).collect();
    let line = bone
        .tip
        .map_or_else(|| super::bones::centroid(&points), |tip| to_frame.transform_point(tip));
    let along_bone = Quat::from_rotation_arc(Vec3::Y, line.normalize_or(Vec3::Y));
    let rolls =
        (0..6).map(|step| along_bone * Quat::from_rotation_y((15.0 * step as f32).to_radians()));
    let blocks = rolls.chain([Quat::IDENTITY, to_frame.rotation]);
    let blocks = blocks.map(|axes| Block::around(&points, axes, THINNEST * size / 2.0));
    // A later block must be clearly smaller, so that rounding does not choose among equal ones.
    let volume = |block: &Block| block.half.element_product();
    let smaller = |best, next| if volume(&next) < 0.97 * volume(&best) { next } else { best };
    let Block { pose, half } = blocks.reduce(smaller).expect("there are eight");

    // The corners of a box would start in the floor as the foot rolls, and be thrown out of it.
    if let Some(hull) = skeleton.is_foot(bone).then(|| inner_hull(&points, pose, half)).flatten() {
        return Ok((hull, pose));
    }

    let radius = (half.x + half.z) / 2.0;
    let is_round = half.x.max(half.z) < 1.5 * half.x.min(half.z);
    // A limb's caps sit on its joints, so that the limb stays whole as it bends.
    let is_limb = bone.ends.len() == 1 && half.y > 1.5 * radius;
    let spine = if is_limb { half.y - radius / 2.0 } else { half.y - radius };
    let is_inside = |&point: &Vec3| {
        let point = pose.inverse().transform_point(point);
        point.distance(Vec3::Y * point.y.clamp(-spine, spine)) <= (1.0 + BULGE) * radius
    };
    if is_round && (is_limb || points.iter().all(is_inside)) {
        Ok((Shape::capsule(radius, 2.0 * spine)?, pose))
    } else {
        Ok((Shape::cuboid(2.0 * half)?, pose))
    }
}

/// The hull of the farthest of `points` towards the faces, edges and corners of their block, in its
/// frame, unless that is little more than a sheet.
fn inner_hull(points: &[Vec3], block: Pose, half: Vec3) -> Option<Shape> {
    let points: Vec<_> =
        points.iter().map(|&point| block.inverse().transform_point(point)).collect();
    let ways =
        (0..27).map(|i| IVec3::new(i % 3, i / 3 % 3, i / 9) - 1).filter(|&way| way != IVec3::ZERO);
    let farthest =
        |way: Vec3| points.iter().copied().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)));
    let corners: Vec<_> = ways.filter_map(|way| farthest(way.as_vec3() / half)).collect();
    let hull = Shape::convex_hull(&corners).ok()?;
    let volume = MassProperties::from_shape(&hull, 1.0).ok()?.mass();
    (volume > 0.1 * (2.0 * half).element_product()).then_some(hull)
}

impl Block {
    fn around(points: &[Vec3], axes: Quat, least_half: f32) -> Self {
        let inverse = Mat3::from_quat(axes).transpose();
        let empty = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        let turned = points.iter().map(|&point| inverse * point);
        let (low, high) = turned.fold(empty, |(low, high), p| (low.min(p), high.max(p)));
        let half = ((high - low) / 2.0).max(Vec3::splat(least_half));
        let upright = Quat::from_rotation_arc(Vec3::Y, Vec3::AXES[half.max_position()]);
        let mut sides = half;
        (sides.y, sides[half.max_position()]) = (half.max_element(), half.y);
        Self { pose: Pose::new(axes * (low + high) / 2.0, axes * upright), half: sides }
    }
}

/// Adds to each part's `ignores` its parent, and the earlier parts that it overlaps when each is at
/// `pose_of` its place. Pushing those apart would be a pop.
pub(super) fn ignore_overlaps(parts: &mut [Part], pose_of: impl Fn(usize, &Part) -> Pose) {
    for index in 0..parts.len() {
        let (earlier, rest) = parts.split_at_mut(index);
        let part = &mut rest[0];
        let own = Rounded::of(part, pose_of(index, part));
        part.ignores.reserve(index - part.ignores.len());
        for (other, earlier) in earlier.iter().enumerate() {
            let is_parent = part.socket.is_some_and(|socket| socket.parent == other);
            if !part.ignores.contains(&other)
                && (is_parent || own.overlaps(&Rounded::of(earlier, pose_of(other, earlier))))
            {
                part.ignores.push(other);
            }
        }
    }
}

/// A shape as a box with a rounded rim, which a capsule or a sphere is exactly.
struct Rounded {
    pose: Pose,
    half: Vec3,
    rim: f32,
}

impl Rounded {
    fn of(part: &Part, pose: Pose) -> Self {
        let (low, high) = part.shape.bounds();
        let rim = match part.shape.geometry() {
            Geometry::Capsule { radius, .. } | Geometry::Sphere { radius } => radius,
            _ => 0.0,
        };
        let pose = pose * part.shape_pose * Pose::new((low + high) / 2.0, Quat::IDENTITY);
        Self { pose, half: ((high - low) / 2.0 - rim).max(Vec3::ZERO), rim }
    }

    fn nearest_to(&self, point: Vec3) -> Vec3 {
        let point = self.pose.inverse().transform_point(point);
        self.pose.transform_point(point.max(-self.half).min(self.half))
    }

    /// Projecting a point on each box in turn converges on their nearest points.
    fn overlaps(&self, other: &Self) -> bool {
        let (own_size, other_size) = (self.half.length(), other.half.length());
        let margin = 0.04 * (own_size + self.rim).min(other_size + other.rim);
        let reach = self.rim + other.rim + margin;
        if self.pose.position.distance(other.pose.position) > own_size + other_size + reach {
            return false;
        }
        let there =
            (0..16).fold(other.pose.position, |at, _| other.nearest_to(self.nearest_to(at)));
        self.nearest_to(there).distance(there) <= reach
    }
}

/// The even scale that changes volumes as `stretch` does. It is negative for a mirror.
pub(super) fn scale_of(stretch: Mat3) -> f32 {
    stretch.as_dmat3().determinant().cbrt() as f32
}
