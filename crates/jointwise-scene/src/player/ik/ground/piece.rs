//! One node to stand on, and rays cast down at its shape.

use jointwise::glam::{Affine3A, DVec3, Vec3, Vec3Swizzles};
use jointwise::ik::Ground;
use jointwise::math::invert_affine;
use jointwise::physics::{Geometry, Shape};

use crate::file::Name;
use crate::graph::{Nodes, SceneGraph};
use crate::problem::Result;

/// A mesh is taken to have no inside at a point with more surfaces than this above or below.
const MOST_LAYERS: usize = 32;

/// A node to stand on.
#[derive(Clone)]
pub(in crate::player::ik) struct Piece {
    pub nodes: Nodes,
    shape: Shape,
    bounds: (Vec3, Vec3),
    /// Whether it is a mesh that has an inside, of which its rays know nothing.
    is_closed_mesh: bool,
}

/// A piece where it now stands.
pub(super) struct Placed<'a> {
    piece: &'a Piece,
    from_world: Affine3A,
    /// From a point in its own frame to that point's velocity in the world.
    motion: Affine3A,
    /// The corners of a box around it, in the world.
    low: Vec3,
    high: Vec3,
}

impl Piece {
    pub(in crate::player::ik) fn new(
        name: &Name,
        subject: &Nodes,
        scene: &SceneGraph,
    ) -> Result<Self> {
        let nodes = scene.resolve_for(name, subject)?;
        let unfit = |why: &str| name.problem(format!("`{}` cannot be ground: {why}", **name));
        let shape = scene.shape(nodes.first()).ok_or_else(|| {
            let help = "to stand on a model, use a `[[node]]` with `shape = { mesh = \"FILE\" }`";
            unfit("it has no `shape`").help(help)
        })?;
        // The first ray builds what later ones need, which may fail.
        shape.cast_ray(Vec3::ZERO, Vec3::Y, 0.0).map_err(|error| unfit(&error.to_string()))?;
        let is_closed_mesh = is_closed_mesh(shape);
        Ok(Self { nodes, shape: shape.clone(), bounds: shape.bounds(), is_closed_mesh })
    }

    /// At `world`, where `last` is its matrix of so many seconds ago. A flat one is no ground.
    pub(super) fn place(
        &self,
        world: Affine3A,
        last: Option<(Affine3A, f32)>,
    ) -> Option<Placed<'_>> {
        let (from_world, (low, high)) = (invert_affine(world).ok()?, self.bounds);
        let centre = world.transform_point3(low.midpoint(high));
        let half = world.matrix3.abs() * ((high - low) * 0.5);
        let half = half + half.max_element() * 1e-3;
        let motion = last.map_or(Affine3A::ZERO, |(was, seconds)| Affine3A {
            matrix3: (world.matrix3 - was.matrix3) / seconds,
            translation: (world.translation - was.translation) / seconds,
        });
        Some(Placed { piece: self, from_world, motion, low: centre - half, high: centre + half })
    }
}

/// The areas of a closed surface's faces cancel, taken as vectors.
fn is_closed_mesh(shape: &Shape) -> bool {
    let Geometry::Mesh { points, triangles } = shape.geometry() else { return false };
    let (mut sum, mut size) = (DVec3::ZERO, 0.0);
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| points[corner as usize].as_dvec3());
        let area = (b - a).cross(c - a);
        (sum, size) = (sum + area, size + area.length());
    }
    sum.length() < 1e-6 * size
}

impl Placed<'_> {
    /// Whether its bounds come within `radius` of `foot`, along x and z.
    pub(super) fn is_near(&self, foot: Vec3, radius: f32) -> bool {
        foot.xz().clamp(self.low.xz(), self.high.xz()).distance_squared(foot.xz()) < radius * radius
    }

    pub(super) fn is_box(&self) -> bool {
        matches!(self.piece.shape.geometry(), Geometry::Cuboid { .. })
    }

    /// Its top at `foot` from `ceiling` down, and the height of that. From inside, the top above.
    pub(super) fn hit(&self, foot: Vec3, ceiling: f32) -> Option<(f32, Ground)> {
        if foot.xz().clamp(self.low.xz(), self.high.xz()) != foot.xz() || ceiling < self.low.y {
            return None;
        }
        let start = foot.with_y(self.high.y.min(ceiling));
        let (mut height, mut normal) = self.cast(start, -1.0)?;
        if height >= start.y {
            (height, normal) = self.cast(foot.with_y(self.high.y), -1.0)?;
        } else if self.piece.is_closed_mesh && start.y < self.high.y && self.encloses(start) {
            (height, normal) = self.cast(start, 1.0)?;
        }
        let velocity =
            self.motion.transform_point3(self.from_world.transform_point3(foot.with_y(height)));
        Some((height, Ground::new(height, normal).with_velocity(velocity)))
    }

    /// The height and the normal of the first surface from `start`, up for a `way` of 1 or down for -1.
    fn cast(&self, start: Vec3, way: f32) -> Option<(f32, Vec3)> {
        let (along, stretch) = (Vec3::from(self.from_world.y_axis) * way).normalize_and_length();
        let origin = self.from_world.transform_point3(start);
        let hit = self.piece.shape.cast_ray(origin, along, f32::MAX).ok()??;
        Some((
            start.y + way * hit.distance / stretch,
            self.from_world.matrix3.transpose() * hit.normal,
        ))
    }

    /// By the crossing number, which must be odd both up and down: faces that touch count as one.
    fn encloses(&self, point: Vec3) -> bool {
        let gap = 1e-4 * (self.high.y - self.low.y) + 1e-6 * point.y.abs();
        [1.0, -1.0].into_iter().all(|way| {
            let next = |&from: &Vec3| Some(from.with_y(self.cast(from, way)?.0 + way * gap));
            std::iter::successors(next(&point), next).take(MOST_LAYERS).count() % 2 == 1
        })
    }
}
