//! A matrix in each lane. Matrices act on column vectors.

use std::ops::Mul;

use glam::{Affine3A, Mat3};

use super::lanes::Lanes;
use super::quats::Quats;
use super::vec3s::Vec3s;

/// The columns of a 3×3 matrix.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mat3s<F> {
    pub x: Vec3s<F>,
    pub y: Vec3s<F>,
    pub z: Vec3s<F>,
}

impl<F: Lanes> Mat3s<F> {
    #[inline(always)]
    pub(crate) fn splat(matrix: Mat3) -> Self {
        let Mat3 { x_axis, y_axis, z_axis } = matrix;
        Self { x: Vec3s::splat(x_axis), y: Vec3s::splat(y_axis), z: Vec3s::splat(z_axis) }
    }

    /// The first nine of `components`.
    #[inline(always)]
    pub(crate) fn load(components: &[F]) -> Self {
        Self {
            z: Vec3s::load(&components[6..]),
            y: Vec3s::load(&components[3..]),
            x: Vec3s::load(components),
        }
    }

    /// `rotation` must have unit length.
    #[inline(always)]
    pub(crate) fn from_quats(rotation: Quats<F>) -> Self {
        let Quats { x, y, z, w } = rotation;
        let (x2, y2, z2) = (x + x, y + y, z + z);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        let (not_xx, not_yy) = (x.neg_mul_add(x2, F::one()), y.neg_mul_add(y2, F::one()));
        Self {
            x: Vec3s::new(z.neg_mul_add(z2, not_yy), x.mul_add(y2, wz), x.mul_sub(z2, wy)),
            y: Vec3s::new(x.mul_sub(y2, wz), z.neg_mul_add(z2, not_xx), y.mul_add(z2, wx)),
            z: Vec3s::new(x.mul_add(z2, wy), y.mul_sub(z2, wx), y.neg_mul_add(y2, not_xx)),
        }
    }

    /// `self * vector + addend`.
    #[inline(always)]
    pub(crate) fn mul_add(self, vector: Vec3s<F>, addend: Vec3s<F>) -> Vec3s<F> {
        self.z.mul_add(vector.z, self.y.mul_add(vector.y, self.x.mul_add(vector.x, addend)))
    }

    /// The transpose times `vector`.
    #[inline(always)]
    pub(crate) fn transpose_mul(self, vector: Vec3s<F>) -> Vec3s<F> {
        Vec3s::new(self.x.dot(vector), self.y.dot(vector), self.z.dot(vector))
    }
}

impl<F: Lanes> Mul<Vec3s<F>> for Mat3s<F> {
    type Output = Vec3s<F>;
    #[inline(always)]
    fn mul(self, vector: Vec3s<F>) -> Vec3s<F> {
        self.z.mul_add(vector.z, self.y.mul_add(vector.y, self.x * vector.x))
    }
}

impl<F: Lanes> Mul for Mat3s<F> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self { x: self * other.x, y: self * other.y, z: self * other.z }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Affines<F> {
    pub linear: Mat3s<F>,
    pub translation: Vec3s<F>,
}

impl<F: Lanes> Affines<F> {
    #[inline(always)]
    pub(crate) fn splat(affine: &Affine3A) -> Self {
        Self {
            linear: Mat3s::splat(affine.matrix3.into()),
            translation: Vec3s::splat(affine.translation.into()),
        }
    }

    /// From the three top rows, one after the other.
    #[inline(always)]
    pub(crate) fn load(rows: &[F; 12]) -> Self {
        let linear =
            Mat3s { x: Self::column(rows, 0), y: Self::column(rows, 1), z: Self::column(rows, 2) };
        Self { linear, translation: Self::column(rows, 3) }
    }

    #[inline(always)]
    fn column(rows: &[F; 12], column: usize) -> Vec3s<F> {
        Vec3s::new(rows[column], rows[4 + column], rows[8 + column])
    }

    #[inline(always)]
    pub(crate) fn rows(self) -> [[F; 4]; 3] {
        let (Mat3s { x, y, z }, w) = (self.linear, self.translation);
        [[x.x, y.x, z.x, w.x], [x.y, y.y, z.y, w.y], [x.z, y.z, z.z, w.z]]
    }

    /// One row of `left · self`, from that row of `left`.
    #[inline(always)]
    pub(crate) fn after_row(self, [x, y, z, w]: [F; 4]) -> [F; 4] {
        let Vec3s { x: new_x, y: new_y, z: new_z } = self.linear.transpose_mul(Vec3s::new(x, y, z));
        let shift = self.translation;
        [new_x, new_y, new_z, z.mul_add(shift.z, y.mul_add(shift.y, x.mul_add(shift.x, w)))]
    }

    #[inline(always)]
    pub(crate) fn transform_point(self, point: Vec3s<F>) -> Vec3s<F> {
        self.linear.mul_add(point, self.translation)
    }
}

impl<F: Lanes> Mul for Affines<F> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self {
            linear: self.linear * other.linear,
            translation: self.transform_point(other.translation),
        }
    }
}

/// Location, unit rotation and scale, stored in that order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transforms<F> {
    pub location: Vec3s<F>,
    pub rotation: Quats<F>,
    pub scale: Vec3s<F>,
}

impl<F: Lanes> Transforms<F> {
    #[inline(always)]
    pub(crate) fn load(components: &[F; 10]) -> Self {
        Self {
            location: Vec3s::load(components),
            rotation: Quats::load(&components[3..]),
            scale: Vec3s::load(&components[7..]),
        }
    }

    #[inline(always)]
    pub(crate) fn to_affines(self) -> Affines<F> {
        let (turn, scale) = (Mat3s::from_quats(self.rotation), self.scale);
        Affines {
            linear: Mat3s { x: turn.x * scale.x, y: turn.y * scale.y, z: turn.z * scale.z },
            translation: self.location,
        }
    }
}
