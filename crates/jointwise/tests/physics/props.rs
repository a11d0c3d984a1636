//! Concave meshes of everyday kinds, and brute-force measures of a mesh.

use std::f32::consts::{PI, TAU};

use jointwise::glam::{Affine3A, DVec3, IVec3, Vec2, Vec3};
use jointwise::physics::Shape;

/// Every triangle has vertices of its own, as in an STL file.
#[derive(Clone, Default)]
pub struct Prop(pub Vec<[Vec3; 3]>);

impl Prop {
    pub fn of(shape: &Shape) -> Self {
        let (points, triangles) = shape.to_triangles();
        Self(triangles.iter().map(|corners| corners.map(|at| points[at as usize])).collect())
    }

    pub fn block(low: Vec3, high: Vec3) -> Self {
        Self::of(&Shape::cuboid(high - low).unwrap())
            .placed(Affine3A::from_translation((low + high) / 2.0))
    }

    /// A profile of radii and heights, turned about y. Anticlockwise is the right way out.
    pub fn lathe(profile: &[Vec2], steps: usize) -> Self {
        let at = |ring: Vec2, step: usize| {
            let (sin, cos) = (TAU * step as f32 / steps as f32).sin_cos();
            Vec3::new(ring.x * sin, ring.y, ring.x * cos)
        };
        let mut prop = Self::default();
        for (rings, step) in
            profile.windows(2).flat_map(|it| (0..steps).map(move |step| (it, step)))
        {
            prop.quad(
                [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(ring, on)| at(rings[ring], step + on)),
            );
        }
        prop
    }

    /// The one surface around the cells of a grid that are `filled`. `lines` part the cells.
    pub fn cells(lines: [&[f32]; 3], filled: impl Fn(IVec3) -> bool) -> Self {
        let counts = IVec3::from(lines.map(|along| along.len() as i32 - 1));
        let solid =
            |cell: IVec3| cell.min_element() >= 0 && cell.cmplt(counts).all() && filled(cell);
        let point = |at: IVec3| Vec3::from([0, 1, 2].map(|axis| lines[axis][at[axis] as usize]));
        let all = (0..counts.element_product())
            .map(|at| IVec3::new(at, at / counts.x, at / counts.x / counts.y) % counts);
        let mut prop = Self::default();
        for (cell, axis) in
            all.filter(|&it| solid(it)).flat_map(|it| [0, 1, 2].map(|axis| (it, axis)))
        {
            let [out, u, v] = [0, 1, 2].map(|turn| IVec3::AXES[(axis + turn) % 3]);
            if !solid(cell + out) {
                prop.quad([out, out + u, out + u + v, out + v].map(|step| point(cell + step)));
            }
            if !solid(cell - out) {
                prop.quad([IVec3::ZERO, v, u + v, u].map(|step| point(cell + step)));
            }
        }
        prop
    }

    fn quad(&mut self, [a, b, c, d]: [Vec3; 4]) {
        self.0.extend(
            [[a, b, c], [a, c, d]].into_iter().filter(|[a, b, c]| a != b && b != c && c != a),
        );
    }

    pub fn placed(self, place: Affine3A) -> Self {
        Self(self.0.iter().map(|corners| corners.map(|it| place.transform_point3(it))).collect())
    }

    pub fn plus(self, other: Self) -> Self {
        Self([self.0, other.0].concat())
    }

    pub fn inside_out(self) -> Self {
        Self(self.0.iter().map(|&[a, b, c]| [a, c, b]).collect())
    }

    pub fn shape(&self) -> Shape {
        let triangles: Vec<_> =
            (0..self.0.len() as u32).map(|at| [0, 1, 2].map(|i| 3 * at + i)).collect();
        Shape::mesh(self.0.as_flattened(), &triangles).unwrap()
    }

    fn seen_from(&self, point: Vec3) -> impl Iterator<Item = [DVec3; 3]> {
        self.0.iter().map(move |corners| corners.map(|it| it.as_dvec3() - point.as_dvec3()))
    }

    /// To the surface.
    pub fn distance(&self, point: Vec3) -> f32 {
        let to_triangle = |[a, b, c]: [DVec3; 3]| {
            let normal = (b - a).cross(c - a).normalize();
            let edges = [(a, b), (b, c), (c, a)];
            if edges.iter().all(|(from, to)| from.cross(*to).dot(normal) > 0.0) {
                return a.dot(normal).abs();
            }
            let nearest = |(from, to): (DVec3, DVec3)| {
                from.lerp(to, (from.dot(from - to) / from.distance_squared(to)).clamp(0.0, 1.0))
                    .length()
            };
            edges.map(nearest).into_iter().fold(f64::MAX, f64::min)
        };
        self.seen_from(point).map(to_triangle).fold(f64::MAX, f64::min) as f32
    }

    /// By the solid angle that the triangles fill.
    pub fn encloses(&self, point: Vec3) -> bool {
        let half_angles = self.seen_from(point).map(|corners| {
            let [a, b, c] = corners.map(DVec3::normalize_or_zero);
            a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
        });
        half_angles.sum::<f64>().abs() > f64::from(PI)
    }

    pub fn volume(&self) -> f32 {
        self.seen_from(self.0[0][0]).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum::<f64>() as f32
    }
}

/// Part of a circle, between two angles from +x.
pub fn arc(center: Vec2, radius: f32, [from, to]: [f32; 2], steps: usize) -> Vec<Vec2> {
    let at =
        |step| center + Vec2::from_angle(from + (to - from) * step as f32 / steps as f32) * radius;
    (0..=steps).map(at).collect()
}

pub fn profile(rings: &[[f32; 2]]) -> Vec<Vec2> {
    rings.iter().map(|&ring| ring.into()).collect()
}

pub fn ell() -> Prop {
    Prop::cells([&[0.0, 0.2, 1.0], &[0.0, 0.15, 0.8], &[0.0, 0.5]], |at| at.x == 0 || at.y == 0)
}

/// A U of any length along z.
pub fn channel(length: f32) -> Prop {
    Prop::cells([&[0.0, 0.02, 0.28, 0.3], &[0.0, 0.02, 0.2], &[0.0, length]], |at| {
        at.x != 1 || at.y == 0
    })
}

pub fn table() -> Prop {
    let lines: [&[f32]; 3] = [
        &[0.0, 0.05, 0.11, 1.39, 1.45, 1.5],
        &[0.0, 0.7, 0.74],
        &[0.0, 0.05, 0.11, 0.79, 0.85, 0.9],
    ];
    Prop::cells(lines, |at| at.y == 1 || (at.x % 2 == 1 && at.z % 2 == 1))
}

pub fn chair() -> Prop {
    let across = [0.0, 0.04, 0.41, 0.45];
    Prop::cells([&across, &[0.0, 0.42, 0.45, 0.7, 0.9], &across], |at| match at.y {
        0 => at.x != 1 && at.z != 1,
        1 => true,
        2 => at.x != 1 && at.z == 0,
        _ => at.z == 0,
    })
}

pub fn stairs(steps: usize) -> Prop {
    let lines = |size: f32| (0..=steps).map(|step| size * step as f32).collect::<Vec<_>>();
    Prop::cells([&lines(0.28), &lines(0.17), &[0.0, 1.2]], |at| at.y <= at.x)
}

/// With no lid, and a floor at y = 0.01.
pub fn open_box(height: f32) -> Prop {
    let across = [-0.3, -0.29, 0.29, 0.3];
    Prop::cells([&across, &[0.0, 0.01, height], &across], |at| at != IVec3::ONE)
}

/// With a floor at y = 0.004.
pub fn mug(steps: usize) -> Prop {
    let rings = [[0.0, 0.0], [0.04, 0.0], [0.045, 0.1], [0.042, 0.1], [0.037, 0.004], [0.0, 0.004]];
    Prop::lathe(&profile(&rings), steps)
}

pub fn pipe(length: f32, steps: usize) -> Prop {
    let rings = [[0.09, 0.0], [0.1, 0.0], [0.1, length], [0.09, length], [0.09, 0.0]];
    Prop::lathe(&profile(&rings), steps)
}

pub fn torus(steps: usize) -> Prop {
    Prop::lathe(&arc(Vec2::X, 0.3, [0.0, TAU], steps / 2), steps)
}

/// Half a sphere of radius 0.5 about the origin, with a wall of this thickness or none.
pub fn bowl(wall: f32, steps: usize) -> Prop {
    let mut rings = arc(Vec2::ZERO, 0.5, [-PI / 2.0, 0.0], steps / 4);
    if wall > 0.0 {
        rings.extend(arc(Vec2::ZERO, 0.5 - wall, [0.0, -PI / 2.0], steps / 4));
    }
    Prop::lathe(&rings, steps)
}
