//! What collision works out once for a hull, a mesh or a compound, and shares with every body that has it.

use std::sync::{Arc, OnceLock};

use glam::{Vec3, Vec3A, Vec4};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};

use crate::physics::collision::Compound;

#[derive(Default)]
pub(crate) struct Facets {
    pub hull: OnceLock<Arc<Hull>>,
    pub mesh: OnceLock<Arc<Mesh>>,
    pub compound: OnceLock<Arc<Compound>>,
}

/// A convex polyhedron, about a point well inside it.
pub(crate) struct Hull {
    /// That point, in the shape's frame.
    pub center: Vec3,
    pub points: Vec<Vec3A>,
    /// Their x, y and z, four at a time. The last repeats to fill its four.
    quads: Vec<[Vec4; 3]>,
    pub faces: Vec<Face>,
    pub inner_radius: f32,
    pub outer_radius: f32,
}

pub(crate) struct Face {
    pub normal: Vec3A,
    pub offset: f32,
    /// Anticlockwise from outside.
    pub corners: Vec<Vec3A>,
}

/// Triangles whose normals have at least this cosine are one face.
const FLAT: f32 = 1.0 - 2e-6;
const NONE: u32 = u32::MAX;

impl Hull {
    pub(crate) fn new(points: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let low = points.iter().fold(Vec3::MAX, |low, &point| low.min(point));
        let corners =
            |triangle: &[u32; 3]| triangle.map(|index| (points[index as usize] - low).as_dvec3());
        let (mut area, mut moment) = (0.0, glam::DVec3::ZERO);
        for [a, b, c] in triangles.iter().map(corners) {
            let weight = (b - a).cross(c - a).length();
            (area, moment) = (area + weight, moment + (a + b + c) * (weight / 3.0));
        }
        let center = low + (moment / area).as_vec3();
        let normals: Vec<_> = triangles.iter().map(|triangle| normal(points, triangle)).collect();
        let points: Vec<Vec3A> = points.iter().map(|&point| (point - center).into()).collect();
        let faces = flat_regions(triangles, &normals).into_iter().map(|(normal, corners)| {
            Face::new(normal, corners.into_iter().map(|index| points[index as usize]).collect())
        });
        let outer_radius = points.iter().map(|point| point.length()).fold(0.0, f32::max);
        let faces: Vec<_> = faces.collect();
        let inner_radius =
            faces.iter().map(|face| face.offset).fold(outer_radius, f32::min).max(0.0);
        let quad = |four: &[Vec3A], axis: usize| {
            Vec4::from_array([0, 1, 2, 3].map(|lane| four[lane.min(four.len() - 1)][axis]))
        };
        let quads = points.chunks(4).map(|four| [0, 1, 2].map(|axis| quad(four, axis))).collect();
        Self { center, faces, points, quads, inner_radius, outer_radius }
    }

    /// The corner that lies farthest along `direction`.
    #[inline]
    pub(crate) fn farthest(&self, direction: Vec3A) -> Vec3A {
        let (mut heights, mut corners) = (Vec4::MIN, [Vec4::ZERO; 3]);
        for quad in &self.quads {
            let height = quad[0] * direction.x + quad[1] * direction.y + quad[2] * direction.z;
            let is_higher = height.cmpgt(heights);
            heights = Vec4::select(is_higher, height, heights);
            corners = [0, 1, 2].map(|axis| Vec4::select(is_higher, quad[axis], corners[axis]));
        }
        let lane = heights.cmpeq(Vec4::splat(heights.max_element())).bitmask().trailing_zeros()
            as usize
            % 4;
        Vec3A::new(corners[0][lane], corners[1][lane], corners[2][lane])
    }
}

impl Face {
    fn new(normal: Vec3A, mut corners: Vec<Vec3A>) -> Self {
        let middle = corners.iter().sum::<Vec3A>() / corners.len() as f32;
        let along = normal.any_orthonormal_vector();
        let beside = normal.cross(along);
        let angle = |corner: &Vec3A| beside.dot(corner - middle).atan2(along.dot(corner - middle));
        corners.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        Self { normal, offset: normal.dot(middle), corners }
    }
}

/// The normal of each set of neighbouring triangles in one plane, and the corners on its rim.
fn flat_regions(triangles: &[[u32; 3]], normals: &[Vec3A]) -> Vec<(Vec3A, Vec<u32>)> {
    let neighbours = neighbours(triangles);
    let (mut regions, mut region_of) = (Vec::new(), vec![NONE; triangles.len()]);
    for (seed, &normal) in normals.iter().enumerate() {
        if region_of[seed] != NONE || normal == Vec3A::ZERO {
            continue;
        }
        region_of[seed] = seed as u32;
        let (mut open, mut rim) = (vec![seed], Vec::new());
        while let Some(triangle) = open.pop() {
            for (edge, &(other, _)) in neighbours[triangle].iter().enumerate() {
                match region_of.get_mut(other as usize) {
                    Some(region) if *region == seed as u32 => {}
                    Some(region @ &mut NONE) if normals[other as usize].dot(normal) > FLAT => {
                        *region = seed as u32;
                        open.push(other as usize);
                    }
                    _ => rim.push(triangles[triangle][edge]),
                }
            }
        }
        regions.push((normal, rim));
    }
    regions
}

/// Zero for a triangle without area.
fn normal(points: &[Vec3], triangle: &[u32; 3]) -> Vec3A {
    let [a, b, c] = triangle.map(|index| points[index as usize].as_dvec3());
    (b - a).cross(c - a).normalize_or_zero().as_vec3a()
}

/// Across each edge of each triangle, the other triangle and its far corner. Both are `NONE`
/// unless exactly two triangles meet there.
fn neighbours(triangles: &[[u32; 3]]) -> Vec<[(u32, u32); 3]> {
    let mut edges = Vec::with_capacity(triangles.len() * 3);
    for (index, triangle) in triangles.iter().enumerate() {
        for edge in 0..3 {
            let [from, to, far] = [0, 1, 2].map(|step| triangle[(edge + step) % 3]);
            edges.push(((from.min(to), from.max(to)), index as u32, edge as u8, far));
        }
    }
    edges.sort_unstable();
    let mut neighbours = vec![[(NONE, NONE); 3]; triangles.len()];
    for shared in edges.chunk_by(|a, b| a.0 == b.0) {
        if let [first, second] = *shared {
            neighbours[first.1 as usize][first.2 as usize] = (second.1, second.3);
            neighbours[second.1 as usize][second.2 as usize] = (first.1, first.3);
        }
    }
    neighbours
}

/// A triangle of a mesh. Edge `i` runs from corner `i` to the next.
pub(crate) struct Triangle {
    pub corners: [Vec3A; 3],
    /// Unit vectors along the edges.
    pub edges: [Vec3A; 3],
    /// Unit vectors from each edge into the triangle beyond it, or zero if there is none.
    pub wings: [Vec3A; 3],
    pub normal: Vec3A,
}

impl Triangle {
    /// With its corners measured from `origin`. `beyond` has the far corner of the neighbour across
    /// each edge.
    pub(crate) fn new(corners: [Vec3; 3], beyond: [Option<Vec3>; 3], origin: Vec3) -> Self {
        let normal = normal(&corners, &[0, 1, 2]);
        let corners = corners.map(Vec3A::from);
        let edges =
            [0, 1, 2].map(|edge| (corners[(edge + 1) % 3] - corners[edge]).normalize_or_zero());
        let wings = [0, 1, 2].map(|edge| {
            let away = beyond[edge].map_or(Vec3A::ZERO, |far| Vec3A::from(far) - corners[edge]);
            away.reject_from_normalized(edges[edge]).normalize_or_zero()
        });
        Self { corners: corners.map(|corner| corner - Vec3A::from(origin)), edges, wings, normal }
    }

    /// Whether it has neighbours all round, each nearly in its plane.
    pub(crate) fn is_smooth(&self) -> bool {
        self.wings.iter().all(|wing| *wing != Vec3A::ZERO && wing.dot(self.normal).abs() < 0.3)
    }

    /// Whether it has neighbours all round, none of which falls away on the side that `up` is on.
    pub(crate) fn is_sheltered(&self, up: Vec3A) -> bool {
        self.wings.iter().all(|wing| *wing != Vec3A::ZERO && wing.dot(up) > -1e-3)
    }
}

pub(crate) struct Mesh {
    points: Vec<Vec3>,
    /// Each triangle's corners, then the far corner of its neighbour across each edge.
    triangles: Vec<[[u32; 3]; 2]>,
    pub tree: Bvh,
}

impl Mesh {
    pub(crate) fn new(points: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let mut kept = triangles.to_vec();
        kept.retain(|triangle| normal(points, triangle) != Vec3A::ZERO);
        let bounds =
            |triangle: &[u32; 3]| Aabb::from_points(triangle.map(|at| points[at as usize]));
        let tree = Bvh::from_iter(BvhBuildStrategy::Binned, kept.iter().map(bounds).enumerate());
        let sides = kept.iter().zip(neighbours(&kept));
        let triangles = sides.map(|(&corners, across)| [corners, across.map(|(_, far)| far)]);
        Self { points: points.to_vec(), triangles: triangles.collect(), tree }
    }

    pub(crate) fn corners(&self, triangle: u32) -> [Vec3; 3] {
        self.triangles[triangle as usize][0].map(|index| self.points[index as usize])
    }

    /// With its corners measured from `origin`, in the mesh's axes.
    pub(crate) fn triangle(&self, index: u32, origin: Vec3) -> Triangle {
        let beyond =
            self.triangles[index as usize][1].map(|far| self.points.get(far as usize).copied());
        Triangle::new(self.corners(index), beyond, origin)
    }
}
