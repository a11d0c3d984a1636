//! Support mappings: the farthest point, and the flattest feature, of a convex shape in any
//! direction.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Mat3A, Vec3A};

use crate::physics::shape::facets::{Hull, Triangle};

#[derive(Clone, Copy)]
pub(super) struct Convex<'a> {
    pub core: Core<'a>,
    pub axes: Mat3A,
    pub center: Vec3A,
    /// The shape is all that lies within this of the core.
    pub radius: f32,
}

#[derive(Clone, Copy)]
pub(super) enum Core<'a> {
    /// Along y, with this half length: the core of a capsule, or with 0 of a sphere.
    Segment(f32),
    Cylinder {
        radius: f32,
        half_length: f32,
    },
    /// With these half sizes.
    Cuboid(Vec3A),
    Hull(&'a Hull),
    Triangle(&'a Triangle),
}

impl Convex<'_> {
    /// Higher for flatter cores.
    #[inline]
    pub(super) fn rank(&self) -> u8 {
        match self.core {
            Core::Segment(_) => 0,
            Core::Cylinder { .. } => 1,
            Core::Hull(_) => 2,
            Core::Cuboid(_) => 3,
            Core::Triangle(_) => 4,
        }
    }

    /// A ball of this radius about `center` lies inside.
    pub(super) fn inner_radius(&self) -> f32 {
        match self.core {
            Core::Segment(_) | Core::Triangle(_) => self.radius,
            Core::Cylinder { radius, half_length } => radius.min(half_length),
            Core::Cuboid(half) => half.min_element(),
            Core::Hull(hull) => hull.inner_radius,
        }
    }

    /// A shape that lies at least half the inner radius inside this one. It has only a support.
    pub(super) fn eroded(&self) -> Self {
        let depth = self.inner_radius() / 2.0;
        let core = match self.core {
            Core::Segment(_) | Core::Triangle(_) => return Self { radius: depth, ..*self },
            Core::Hull(_) => return Self { axes: self.axes * 0.5, ..*self },
            Core::Cuboid(half) => Core::Cuboid(half - depth),
            Core::Cylinder { radius, half_length } => {
                Core::Cylinder { radius: radius - depth, half_length: half_length - depth }
            }
        };
        Self { core, ..*self }
    }

    /// Visits the normal of each face, in the shape's axes, and its offset from `center`. The side
    /// of a cylinder counts as the face that looks at `toward`.
    #[inline]
    pub(super) fn for_each_face(&self, toward: Vec3A, mut visit: impl FnMut(Vec3A, f32)) {
        let mut both_ways = |normal: Vec3A, offsets: [f32; 2]| {
            visit(normal, offsets[0]);
            visit(-normal, offsets[1]);
        };
        match self.core {
            Core::Segment(_) => {}
            Core::Cuboid(half) => {
                (0..3).for_each(|axis| both_ways(Vec3A::AXES[axis], [half[axis]; 2]))
            }
            Core::Cylinder { radius, half_length } => {
                both_ways(Vec3A::Y, [half_length; 2]);
                visit(outward(self.to_local(toward - self.center)), radius);
            }
            Core::Hull(hull) => hull.faces.iter().for_each(|face| visit(face.normal, face.offset)),
            Core::Triangle(&Triangle { corners: [corner, ..], normal, .. }) => {
                both_ways(normal, [normal.dot(corner), -normal.dot(corner)]);
            }
        }
    }

    #[inline]
    pub(super) fn to_local(self, direction: Vec3A) -> Vec3A {
        self.axes.mul_transpose_vec3a(direction)
    }

    #[inline]
    pub(super) fn place(&self, local: Vec3A) -> Vec3A {
        self.center + self.axes * local
    }

    /// The point of the core that lies farthest along `direction`.
    #[inline]
    pub(super) fn support(&self, direction: Vec3A) -> Vec3A {
        if let Core::Segment(half) = self.core {
            let axis = self.axes.y_axis;
            return self.center + axis * half.copysign(axis.dot(direction));
        }
        let local = self.to_local(direction);
        self.place(match self.core {
            Core::Segment(half) => Vec3A::Y * half.copysign(local.y),
            Core::Cuboid(half) => half.copysign(local),
            Core::Cylinder { radius, half_length } => {
                (outward(local) * radius).with_y(half_length.copysign(local.y))
            }
            Core::Hull(hull) => hull.farthest(local),
            Core::Triangle(triangle) => farthest(&triangle.corners, local),
        })
    }

    /// Fills `corners` with the face, edge or point that best faces the unit vector `direction`.
    /// A face runs anticlockwise about its normal, which is returned.
    pub(super) fn feature(&self, direction: Vec3A, corners: &mut Vec<Vec3A>) -> Option<Vec3A> {
        let local = self.to_local(direction);
        corners.clear();
        let normal = match self.core {
            Core::Segment(half) => {
                corners.push(Vec3A::Y * half);
                corners.extend((half > 0.0).then_some(Vec3A::Y * -half));
                None
            }
            Core::Cuboid(half) => Some(cuboid_face(half, local, corners)),
            Core::Cylinder { radius, half_length } => {
                cylinder_part(radius, half_length, local, corners)
            }
            Core::Hull(hull) => Some(hull_face(hull, local, corners)),
            Core::Triangle(&Triangle { corners: [a, b, c], normal, .. }) => {
                let front = normal.dot(local) >= 0.0;
                corners.extend(if front { [a, b, c] } else { [a, c, b] });
                Some(if front { normal } else { -normal })
            }
        };
        corners.iter_mut().for_each(|corner| *corner = self.place(*corner));
        normal.map(|normal| self.axes * normal)
    }

    /// The radius of the ball that rolls as the shape does when it is touched along `normal`.
    #[inline]
    pub(super) fn rolling_radius(&self, normal: Vec3A) -> f32 {
        let Core::Cylinder { radius, .. } = self.core else { return self.radius };
        let tilt = self.axes.y_axis.dot(normal);
        if tilt.abs() < FRAC_1_SQRT_2 { radius / (1.0 - tilt * tilt).sqrt() } else { 0.0 }
    }
}

fn farthest(points: &[Vec3A], direction: Vec3A) -> Vec3A {
    let mut best = (f32::MIN, Vec3A::ZERO);
    for &point in points {
        if point.dot(direction) > best.0 {
            best = (point.dot(direction), point);
        }
    }
    best.1
}

/// The unit vector away from the y axis that is nearest to `direction`.
fn outward(direction: Vec3A) -> Vec3A {
    direction.with_y(0.0).normalize_or(Vec3A::X)
}

fn cuboid_face(half: Vec3A, direction: Vec3A, corners: &mut Vec<Vec3A>) -> Vec3A {
    let axis = direction.abs().max_position();
    let sign = 1f32.copysign(direction[axis]);
    let normal = Vec3A::AXES[axis] * sign;
    let (along, beside) = (Vec3A::AXES[(axis + 1) % 3] * sign, Vec3A::AXES[(axis + 2) % 3]);
    let steps = [along + beside, beside - along, -along - beside, along - beside];
    corners.extend(steps.map(|step| (normal + step) * half));
    normal
}

/// A line along the side, or an end as an octagon with a corner where the rim reaches farthest.
fn cylinder_part(
    radius: f32,
    half_length: f32,
    direction: Vec3A,
    corners: &mut Vec<Vec3A>,
) -> Option<Vec3A> {
    if direction.y.abs() < FRAC_1_SQRT_2 {
        let side = outward(direction) * radius;
        corners.extend([side.with_y(half_length), side.with_y(-half_length)]);
        return None;
    }
    let normal = Vec3A::Y * direction.y.signum();
    // On an end that lies flat, the corners must not wander as it rocks.
    let tilted = direction.with_y(0.0).length_squared() > 4e-4;
    let mut spoke = if tilted { outward(direction) } else { Vec3A::X } * radius;
    for _ in 0..8 {
        corners.push(normal * half_length + spoke);
        spoke = (spoke + normal.cross(spoke)) * FRAC_1_SQRT_2;
    }
    Some(normal)
}

/// Of the faces that meet at the farthest corner, the one that is squarest to `direction`.
fn hull_face(hull: &Hull, direction: Vec3A, corners: &mut Vec<Vec3A>) -> Vec3A {
    let (tip, slack) = (hull.farthest(direction), 5e-3 * hull.outer_radius);
    let mut best = (f32::MIN, &hull.faces[0]);
    for face in &hull.faces {
        let squareness = face.normal.dot(direction);
        if squareness > best.0 && face.normal.dot(tip) > face.offset - slack {
            best = (squareness, face);
        }
    }
    corners.extend_from_slice(&best.1.corners);
    best.1.normal
}
