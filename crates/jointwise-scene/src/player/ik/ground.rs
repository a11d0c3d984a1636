//! Finds the ground under a foot, by casting a ray down at shapes.

use std::sync::Arc;

use jointwise::glam::{Affine3A, Vec3, Vec3Swizzles};
use jointwise::ik::Ground;
use jointwise::math::invert_affine;
use jointwise::physics::Shape;

use crate::file::Name;
use crate::graph::{Nodes, SceneGraph};
use crate::problem::Result;

/// A node to stand on.
#[derive(Clone)]
pub(super) struct Piece {
    pub nodes: Nodes,
    shape: Shape,
    bounds: (Vec3, Vec3),
}

impl Piece {
    pub(super) fn new(name: &Name, subject: &Nodes, scene: &SceneGraph) -> Result<Self> {
        let nodes = scene.resolve_for(name, subject)?;
        let unfit = |why: &str| name.problem(format!("`{}` cannot be ground: {why}", **name));
        let shape = scene.shape(nodes.first()).ok_or_else(|| {
            let help = "to stand on a model, use a `[[node]]` with `shape = { mesh = \"FILE\" }`";
            unfit("it has no `shape`").help(help)
        })?;
        // The first ray builds what later ones need, which may fail.
        shape.cast_ray(Vec3::ZERO, Vec3::Y, 0.0).map_err(|error| unfit(&error.to_string()))?;
        Ok(Self { nodes, shape: shape.clone(), bounds: shape.bounds() })
    }
}

/// A piece where it now stands.
struct Placed<'a> {
    shape: &'a Shape,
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
        scene: &mut SceneGraph,
    ) -> Result<Vec<Arc<Self>>> {
        if pieces.iter().all(|piece| piece.nodes.copies.len() == 1) {
            let shared = Arc::new(Self::new(pieces, copies.start, scene)?);
            return Ok(vec![shared; copies.len()]);
        }
        copies.map(|copy| Ok(Arc::new(Self::new(pieces, copy, scene)?))).collect()
    }

    fn new(pieces: &'a [Piece], copy: usize, scene: &mut SceneGraph) -> Result<Self> {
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
            let hit = self.shape.cast_ray(origin, down, f32::MAX).ok()??;
            Some((top - hit.distance / stretch, self.from_world.matrix3.transpose() * hit.normal))
        };
        let top = self.high.y.min(ceiling);
        cast(top).and_then(|hit| if hit.0 < top { Some(hit) } else { cast(self.high.y) })
    }
}
