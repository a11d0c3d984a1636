//! Finds the ground under a foot, by casting a ray down at shapes.

use std::collections::HashMap;
use std::sync::Arc;

use jointwise::glam::{Affine3A, Vec3, Vec3Swizzles};
use jointwise::ik::Ground;
use jointwise::math::invert_affine;
use jointwise::physics::{Geometry, Shape};
use parry3d::query::Ray;
use parry3d::shape::SharedShape;

use crate::file::Name;
use crate::problem::Result;
use crate::scene::{Nodes, Scene};

/// A node to stand on.
#[derive(Clone)]
pub(super) struct Piece {
    nodes: Nodes,
    shape: SharedShape,
    bounds: (Vec3, Vec3),
}

/// Makes the shape of each node once, however many tables name it.
#[derive(Default)]
pub(super) struct Pieces(HashMap<Nodes, Piece>);

impl Pieces {
    pub(super) fn get(&mut self, name: &Name, subject: &Nodes, scene: &Scene) -> Result<Piece> {
        let nodes = scene.resolve_for(name, subject)?;
        if let Some(piece) = self.0.get(&nodes) {
            return Ok(piece.clone());
        }
        let unfit = |why| name.problem(format!("`{}` cannot be ground: {why}", **name));
        let shape = scene.shape(nodes.first()).ok_or_else(|| {
            let help = "to stand on a model, use a `[[node]]` with `shape = { mesh = \"FILE\" }`";
            unfit("it has no `shape`").help(help)
        })?;
        let bounds = shape.bounds();
        let shape = for_rays(shape).ok_or_else(|| unfit("its mesh has no surface"))?;
        Ok(self.0.entry(nodes.clone()).or_insert(Piece { nodes, shape, bounds }).clone())
    }
}

fn for_rays(shape: &Shape) -> Option<SharedShape> {
    Some(match shape.geometry() {
        Geometry::Cuboid { size, .. } => {
            SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0)
        }
        Geometry::Sphere { radius, .. } => SharedShape::ball(radius),
        Geometry::Capsule { radius, length, .. } => SharedShape::capsule_y(length / 2.0, radius),
        Geometry::Cylinder { radius, length, .. } => SharedShape::cylinder(length / 2.0, radius),
        _ => {
            let (points, triangles) = shape.to_triangles();
            SharedShape::trimesh(points, triangles).ok()?
        }
    })
}

/// A piece where it now stands.
struct Placed<'a> {
    shape: &'a SharedShape,
    from_world: Affine3A,
    /// The corners of a box around it, in the world.
    low: Vec3,
    high: Vec3,
}

/// The ground of one copy, at one moment.
pub(super) struct Terrain<'a>(Vec<Placed<'a>>);

impl<'a> Terrain<'a> {
    /// One for each of `copies`, which is the same one where they share all pieces.
    pub(super) fn of_each(
        pieces: &'a [Piece],
        copies: std::ops::Range<usize>,
        scene: &mut Scene,
    ) -> Result<Vec<Arc<Self>>> {
        if pieces.iter().all(|piece| piece.nodes.copies.len() == 1) {
            let shared = Arc::new(Self::new(pieces, copies.start, scene)?);
            return Ok(vec![shared; copies.len()]);
        }
        copies.map(|copy| Ok(Arc::new(Self::new(pieces, copy, scene)?))).collect()
    }

    fn new(pieces: &'a [Piece], copy: usize, scene: &mut Scene) -> Result<Self> {
        let mut placed = Vec::new();
        for Piece { nodes, shape, bounds: (low, high) } in pieces {
            let world = scene.world(nodes.for_copy(copy))?;
            let Ok(from_world) = invert_affine(world) else { continue };
            let centre = world.transform_point3(low.midpoint(*high));
            let half = world.matrix3.abs() * ((*high - *low) * 0.5);
            let half = half + half.max_element() * 1e-3;
            placed.push(Placed { shape, from_world, low: centre - half, high: centre + half });
        }
        Ok(Self(placed))
    }

    /// The highest surface within `headroom` above `foot`, or else the highest of all.
    pub(super) fn under(&self, foot: Vec3, headroom: f32) -> Option<Ground> {
        let highest_below = |ceiling: f32| {
            let hits = self.0.iter().filter_map(|piece| piece.hit(foot, ceiling));
            hits.max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let (height, normal) =
            highest_below(foot.y + headroom).or_else(|| highest_below(f32::MAX))?;
        Some(Ground::new(height, normal))
    }
}

impl Placed<'_> {
    /// The height and normal of its top, from `ceiling` down. If that is inside it, from above it.
    fn hit(&self, foot: Vec3, ceiling: f32) -> Option<(f32, Vec3)> {
        if foot.xz().clamp(self.low.xz(), self.high.xz()) != foot.xz() {
            return None;
        }
        let cast = |top: f32| {
            let origin = self.from_world.transform_point3(foot.with_y(top));
            let (down, stretch) = (-Vec3::from(self.from_world.y_axis)).normalize_and_length();
            let hit = self.shape.cast_local_ray_and_get_normal(
                &Ray::new(origin, down),
                f32::MAX,
                true,
            )?;
            Some((
                top - hit.time_of_impact / stretch,
                self.from_world.matrix3.transpose() * hit.normal,
            ))
        };
        let top = self.high.y.min(ceiling);
        cast(top).and_then(|hit| if hit.0 < top { Some(hit) } else { cast(self.high.y) })
    }
}
