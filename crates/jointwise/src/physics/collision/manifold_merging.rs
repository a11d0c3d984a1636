//! Manifold merging (contact clustering): the contacts of a pair's triangles and parts that share a
//! normal become one manifold.

use std::ops::Range;

use glam::Vec3A;

use super::manifold_reduction::{ContactPoint, SAME_DEPTH, least_gap, reduce};

/// Patches whose normals have at least this cosine share a manifold.
const SAME_NORMAL: f32 = 0.9995;
/// A pair has at most this many normals, for its deepest patches. The rest join one that has at
/// least the second cosine.
const MOST_NORMALS: usize = 128;
const LIKE_NORMAL: f32 = 0.95;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Its pieces touch, or will in this step.
    Bearing,
    /// They are not expected to.
    Open,
    /// The points over a triangle of flat ground that the body is leaving as it comes down. They
    /// count only if another triangle in that plane bears it.
    Reserve,
}

/// The contact of one pair of pieces.
pub(super) struct Patch {
    normal: Vec3A,
    radii: [f32; 2],
    role: Role,
    /// Those of the first piece, if it is a triangle.
    corners: Option<[Vec3A; 3]>,
    gap: f32,
    points: Range<usize>,
    spares: Range<usize>,
    /// The index of the deepest patch of its manifold.
    leader: Option<usize>,
}

/// The plane of a triangle that holds the second body up in this step.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Floor {
    pub up: Vec3A,
    pub level: f32,
    /// What is within this of the plane is in it.
    pub skin: f32,
}

/// The points of one manifold.
pub(super) struct Merged<'a> {
    pub normal: Vec3A,
    pub radii: [f32; 2],
    pub points: &'a [ContactPoint],
    pub is_spare: bool,
}

#[derive(Default)]
pub(super) struct Patches {
    list: Vec<Patch>,
    points: Vec<ContactPoint>,
    spares: Vec<ContactPoint>,
    floors: Vec<Floor>,
    /// The normal and a point of each plane in which a triangle bears.
    planes: Vec<(Vec3A, Vec3A)>,
    leaders: Vec<usize>,
    merged: [Vec<ContactPoint>; 2],
}

impl Patch {
    #[inline]
    pub(super) fn new(
        normal: Vec3A,
        radii: [f32; 2],
        role: Role,
        corners: Option<[Vec3A; 3]>,
    ) -> Self {
        Self { normal, radii, role, corners, gap: 0.0, points: 0..0, spares: 0..0, leader: None }
    }

    fn lies_in(&self, &(normal, point): &(Vec3A, Vec3A), size: f32) -> bool {
        let is_level = |corner: &Vec3A| normal.dot(corner - point).abs() < SAME_DEPTH * size;
        self.normal.dot(normal) > SAME_NORMAL
            && self.corners.is_some_and(|all| all.iter().all(is_level))
    }

    /// The cosine between the normals, unless the two roll on different radii.
    fn likeness(&self, other: &Self) -> f32 {
        let same =
            |side: usize| (self.radii[side] - other.radii[side]).abs() <= 1e-4 * self.radii[side];
        if same(0) && same(1) { self.normal.dot(other.normal) } else { -1.0 }
    }
}

impl Floor {
    /// Whether the patch is of a triangle that hangs from the plane, and so cannot block the body.
    fn hides(&self, patch: &Patch) -> bool {
        let Some(corners) = patch.corners else { return false };
        let heights = Vec3A::from_array(corners.map(|corner| self.up.dot(corner) - self.level));
        let hangs = heights.max_element().abs() <= self.skin && heights.min_element() < -self.skin;
        hangs && patch.normal.dot(self.up) < 1.0 - 1e-6
    }
}

impl Patches {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.points.clear();
        self.spares.clear();
        self.floors.clear();
    }

    #[inline]
    pub(super) fn add(
        &mut self,
        patch: Patch,
        points: impl Iterator<Item = ContactPoint>,
        spares: impl Iterator<Item = ContactPoint>,
    ) {
        let (first_point, first_spare) = (self.points.len(), self.spares.len());
        self.points.extend(points);
        if self.points.len() > first_point {
            self.spares.extend(spares);
            self.list.push(Patch {
                gap: least_gap(&self.points[first_point..]),
                points: first_point..self.points.len(),
                spares: first_spare..self.spares.len(),
                ..patch
            });
        }
    }

    pub(super) fn add_floor(&mut self, floor: Floor) {
        if self.floors.len() < MOST_NORMALS && !self.floors.contains(&floor) {
            self.floors.push(floor);
        }
    }

    /// Gives each manifold to `add`. One that is spare follows the one that it belongs to.
    #[inline]
    pub(super) fn merge(&mut self, size: f32, has_parts: bool, mut add: impl FnMut(Merged)) {
        if let [Patch { normal, radii, role: Role::Bearing | Role::Open, .. }] = self.list[..]
            && self.floors.is_empty()
        {
            return emit(normal, radii, [&mut self.points, &mut self.spares], size, &mut add);
        }
        self.cluster(size);
        for &leader in &self.leaders {
            let [points, spares] = &mut self.merged;
            points.clear();
            spares.clear();
            let (Patch { radii, gap, .. }, mut normal) = (&self.list[leader], Vec3A::ZERO);
            for patch in self.list.iter().filter(|patch| patch.leader == Some(leader)) {
                points.extend_from_slice(&self.points[patch.points.clone()]);
                spares.extend_from_slice(&self.spares[patch.spares.clone()]);
                if patch.gap <= gap + 1e-4 * size {
                    normal += patch.normal;
                }
            }
            // The points of parts are in no one plane: high ones must not displace those that bear.
            if has_parts && points.len() > 4 {
                spares.extend(points.extract_if(.., |point| point.gap > gap + SAME_DEPTH * size));
            }
            emit(normal.normalize(), *radii, [points, spares], size, &mut add);
        }
    }

    /// Gives each patch its leader.
    fn cluster(&mut self, size: f32) {
        self.planes.clear();
        for patch in self.list.iter().filter(|patch| patch.role == Role::Bearing) {
            if self.planes.len() < MOST_NORMALS
                && !self.planes.iter().any(|it| patch.lies_in(it, size))
            {
                self.planes.extend(patch.corners.map(|corners| (patch.normal, corners[0])));
            }
        }
        self.list.retain(|patch| {
            patch.role != Role::Reserve
                || self.planes.iter().any(|plane| patch.lies_in(plane, size))
        });
        self.list.retain(|patch| !self.floors.iter().any(|floor| floor.hides(patch)));
        self.list.sort_unstable_by(|a, b| a.gap.total_cmp(&b.gap));
        self.leaders.clear();
        for index in 0..self.list.len() {
            let likeness =
                |&leader: &usize| (self.list[leader].likeness(&self.list[index]), leader);
            let nearest = self.leaders.iter().map(likeness).max_by(|a, b| a.0.total_cmp(&b.0));
            let is_full = self.leaders.len() == MOST_NORMALS;
            let least = if is_full { LIKE_NORMAL } else { SAME_NORMAL };
            self.list[index].leader = match nearest {
                Some((likeness, leader)) if likeness > least => Some(leader),
                _ if is_full => None,
                _ => {
                    self.leaders.push(index);
                    Some(index)
                }
            };
        }
    }
}

#[inline]
fn emit(
    normal: Vec3A,
    radii: [f32; 2],
    [points, spares]: [&mut Vec<ContactPoint>; 2],
    size: f32,
    add: &mut impl FnMut(Merged),
) {
    reduce(points, normal, size);
    add(Merged { normal, radii, points, is_spare: false });
    spares.retain(|spare| points.iter().all(|point| point.is_apart(spare, size)));
    reduce(spares, normal, size);
    if !spares.is_empty() {
        add(Merged { normal, radii, points: spares, is_spare: true });
    }
}
