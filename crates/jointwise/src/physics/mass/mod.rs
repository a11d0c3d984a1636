//! Mass, centre of mass and inertia.

mod doubt;
mod holes;
mod integrals;
mod overlap;
#[cfg(feature = "serde")]
mod saved;
mod two_sided;
mod winding;

use glam::{Affine3A, DMat3, DQuat, DVec3, Mat3, Quat, Vec3};

use super::checks::{check_positive, determinant};
use super::shape::compound::map_parts;
use super::shape::surface::Surface;
use super::shape::{Geometry, Shape, hull};
use crate::Error;
use integrals::{capsule, cylinder, outer};

/// How a solid's mass is spread: its mass (kg), centre (m) and inertia tensor (kg·m²).
///
/// The centre and tensor are in the solid's own frame, and the tensor is about the centre. A
/// value is always valid: the mass is above zero and the tensor symmetric and positive definite.
/// It is worked out and kept in f64, so that a chain of turns, shifts and sums loses nothing.
///
/// ```
/// use jointwise::glam::{Quat, Vec3};
/// use jointwise::physics::{MassProperties, Shape};
///
/// let bar = MassProperties::from_shape(&Shape::cylinder(0.01, 0.2)?, 7800.0)?;
/// let across = bar.rotated(Quat::from_rotation_z(90f32.to_radians()))?;
/// let handle = MassProperties::sum(&[bar, across.translated(Vec3::Y * 0.11)?])?;
/// assert!((handle.center().y - 0.055).abs() < 1e-6);
/// # Ok::<(), jointwise::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "saved::Saved"))]
pub struct MassProperties {
    mass: f64,
    center: DVec3,
    inertia: DMat3,
}

/// Mirror entries of a tensor may differ by this share of the moments on their row and column.
const ASYMMETRY: f64 = 1e-5;

/// A moment under this share of the largest is what rounding leaves of zero.
const LEAST_MOMENT: f64 = 1e-14;

impl MassProperties {
    /// From known values. `inertia` is about `center`; off its diagonal stand -∫xy dm and so on.
    ///
    /// For the three-element form, pass [`Mat3::from_diagonal`].
    ///
    /// # Errors
    /// If a value is not finite, the mass is not above zero, or the tensor is not symmetric and
    /// positive definite.
    pub fn new(mass: f32, center: Vec3, inertia: Mat3) -> Result<Self, Error> {
        check_positive("the mass", mass)?;
        Self::checked(mass.into(), center.into(), inertia.as_dmat3())
    }

    /// Of a shape filled at `density` (kg/m³).
    ///
    /// A compound is the sum of its parts, each whole: where they overlap, both count.
    ///
    /// # Errors
    /// If the density is not above zero, for a height field, and for a mesh as [`MassProperties::from_mesh`].
    pub fn from_shape(shape: &Shape, density: f32) -> Result<Self, Error> {
        let (volume, squares) = match shape.geometry() {
            Geometry::Cuboid { size } => {
                let size = size.as_dvec3();
                (size.element_product(), size * size * (size.element_product() / 12.0))
            }
            Geometry::Sphere { radius } => capsule(radius.into(), 0.0),
            Geometry::Capsule { radius, length } => capsule(radius.into(), length.into()),
            Geometry::Cylinder { radius, length } => cylinder(radius.into(), length.into()),
            Geometry::Hull { points, triangles } => {
                let surface = Surface::welded(points, triangles)?;
                return Self::filled(integrals::convex(&surface)?, density);
            }
            Geometry::Mesh { points, triangles } => {
                return Self::from_mesh(points, triangles, density);
            }
            Geometry::Compound { parts } => {
                check_positive("the density", density)?;
                let placed = map_parts(parts, |part| Self::from_shape(part, density))?
                    .into_iter()
                    .map(|(part, pose)| part.rotated(pose.rotation)?.translated(pose.position));
                return Self::sum(&placed.collect::<Result<Vec<_>, _>>()?);
            }
            Geometry::HeightField { .. } => {
                return Err(Error::invalid("a height field", "has no inside, and so no mass"));
            }
        };
        Self::filled((volume, DVec3::ZERO, DMat3::from_diagonal(squares)), density)
    }

    /// Of the solid inside a mesh, convex or not, filled at `density` (kg/m³).
    ///
    /// Points are `Vec3` or `DVec3`. Split vertices are welded, flipped triangles are turned and
    /// small holes are closed. The mesh may be inside out or in several pieces. A piece inside
    /// another and wound against it is a cavity; space that solid pieces share counts once.
    ///
    /// # Errors
    /// [`Error::OpenMesh`], with the place, if its holes leave over 0.5% of its volume in doubt.
    /// Also if it encloses nothing, a point is not finite, an index is past the points, or the density is
    /// not above zero.
    pub fn from_mesh<P: Copy + Into<DVec3>>(
        points: &[P],
        triangles: &[[u32; 3]],
        density: f32,
    ) -> Result<Self, Error> {
        Self::filled(integrals::enclosed(Surface::welded(points, triangles)?)?, density)
    }

    /// Of the convex hull of `points` (`Vec3` or `DVec3`), filled at `density` (kg/m³).
    ///
    /// # Errors
    /// If a point is not finite, all lie in one plane, or the density is not above zero.
    pub fn from_hull<P: Copy + Into<DVec3>>(points: &[P], density: f32) -> Result<Self, Error> {
        Self::filled(integrals::convex(&hull::convex_hull(points)?)?, density)
    }

    /// Of `parts` fixed together. All are given in one frame.
    ///
    /// # Errors
    /// If there are none, or the result is beyond an f32.
    pub fn sum(parts: &[Self]) -> Result<Self, Error> {
        if parts.is_empty() {
            return Err(Error::invalid("a sum of parts", "needs at least one"));
        }
        let mass: f64 = parts.iter().map(|part| part.mass).sum();
        let center = parts.iter().map(|part| part.center * (part.mass / mass)).sum();
        Self::checked(mass, center, parts.iter().map(|part| part.about(center)).sum())
    }

    /// The mass, in kilograms.
    pub fn mass(&self) -> f32 {
        self.mass as f32
    }

    /// The centre of mass.
    pub fn center(&self) -> Vec3 {
        self.center.as_vec3()
    }

    /// The full tensor about the centre of mass.
    pub fn inertia(&self) -> Mat3 {
        self.inertia.as_mat3()
    }

    /// The tensor about another point: the parallel-axis shift.
    pub fn inertia_about(&self, point: Vec3) -> Mat3 {
        self.about(point.into()).as_mat3()
    }

    /// The principal moments, ascending, and the rotation that takes x, y and z to their axes.
    ///
    /// Where moments are equal any axes in their plane serve, and those returned still rebuild
    /// the tensor.
    pub fn principal(&self) -> (Vec3, Quat) {
        let (moments, axes) = self.principal_f64();
        (moments.as_vec3(), axes.as_quat())
    }

    pub(crate) fn principal_f64(&self) -> (DVec3, DQuat) {
        let eigen = crate::math::symmetric_eigen(self.inertia);
        (eigen.values, DQuat::from_mat3(&eigen.axes).normalize())
    }

    /// With the products of inertia dropped: the three-element form.
    ///
    /// A lopsided body then spins steadily about its own x, y and z, where a real one would wobble.
    #[must_use]
    pub fn diagonal(&self) -> Self {
        Self { inertia: DMat3::from_diagonal(diagonal(self.inertia)), ..*self }
    }

    /// The same solid at whatever density gives it `mass`.
    ///
    /// # Errors
    /// Unless the mass is above zero, and the result within an f32.
    pub fn with_mass(&self, mass: f32) -> Result<Self, Error> {
        check_positive("the mass", mass)?;
        Self::checked(mass.into(), self.center, self.inertia * (f64::from(mass) / self.mass))
    }

    /// Moved by `offset`.
    ///
    /// # Errors
    /// If the offset is not finite.
    pub fn translated(&self, offset: Vec3) -> Result<Self, Error> {
        Self::checked(self.mass, self.center + offset.as_dvec3(), self.inertia)
    }

    /// Turned about the origin.
    ///
    /// # Errors
    /// If the quaternion is zero or not finite.
    pub fn rotated(&self, rotation: Quat) -> Result<Self, Error> {
        let rotation = rotation.as_dquat();
        if !rotation.length_recip().is_normal() {
            return Err(Error::invalid("the rotation", "must be finite and not zero"));
        }
        let turn = DMat3::from_quat(rotation * rotation.length_recip());
        let inertia = symmetric(turn * self.inertia * turn.transpose());
        Self::checked(self.mass, turn * self.center, inertia)
    }

    /// Stretched from the origin, at the same density. A negative factor mirrors.
    ///
    /// # Errors
    /// If a factor is zero or not finite.
    pub fn scaled(&self, scale: Vec3) -> Result<Self, Error> {
        self.transformed(Affine3A::from_scale(scale))
    }

    /// Under any affine map, shear included, at the same density.
    ///
    /// # Errors
    /// If the matrix is singular or not finite, or if it stretches a tensor that no real solid
    /// has (one moment above the sum of the others) until it is no longer positive definite.
    pub fn transformed(&self, matrix: Affine3A) -> Result<Self, Error> {
        let linear = Mat3::from(matrix.matrix3);
        let growth = determinant("the solid's scale", linear)?.abs();
        let linear = linear.as_dmat3();
        let squares = DMat3::IDENTITY * (diagonal(self.inertia).element_sum() / 2.0) - self.inertia;
        let squares = symmetric(linear * squares * linear.transpose()) * growth;
        let center = linear * self.center + matrix.translation.as_dvec3();
        Self::checked(self.mass * growth, center, tensor(squares))
    }

    fn about(&self, point: DVec3) -> DMat3 {
        self.inertia + tensor(outer(self.center - point)) * self.mass
    }

    /// From a volume, its centre, and ∫r rᵀ dV about that centre.
    fn filled((volume, center, squares): (f64, DVec3, DMat3), density: f32) -> Result<Self, Error> {
        check_positive("the density", density)?;
        let density = f64::from(density);
        Self::checked(volume * density, center, tensor(squares) * density)
    }

    fn checked(mass: f64, center: DVec3, inertia: DMat3) -> Result<Self, Error> {
        if !center.as_vec3().is_finite() {
            return Err(Error::not_finite("the centre of mass"));
        }
        if !inertia.is_finite() {
            return Err(Error::not_finite("the inertia tensor"));
        }
        check_symmetric(inertia)?;
        let properties = Self { mass, center, inertia: symmetric(inertia) };
        let (moments, _) = properties.principal_f64();
        if moments.x <= LEAST_MOMENT * moments.z.abs() {
            let why = format!(
                "is not positive definite: its principal moments are {}, and all must be above 0",
                moments.as_vec3()
            );
            return Err(Error::invalid("the inertia tensor", why));
        }
        for (what, value) in [("mass", mass), ("inertia", moments.x), ("inertia", moments.z)] {
            if value < 0.0 || !(value as f32).is_normal() {
                let why = format!("of {value:.3e} is outside what a 32-bit float can simulate");
                return Err(Error::invalid(format!("the {what}"), why));
            }
        }
        Ok(properties)
    }
}

fn check_symmetric(inertia: DMat3) -> Result<(), Error> {
    let moments = diagonal(inertia).abs();
    for (row, column) in [(0, 1), (0, 2), (1, 2)] {
        let (upper, lower) = (inertia.col(column)[row], inertia.col(row)[column]);
        if (upper - lower).abs() > ASYMMETRY * (moments[row] + moments[column]) {
            let [a, b] = [row, column].map(|axis| ["x", "y", "z"][axis]);
            let (upper, lower) = (upper as f32, lower as f32);
            let why = format!("is not symmetric: {a}{b} is {upper}, but {b}{a} is {lower}");
            return Err(Error::invalid("the inertia tensor", why));
        }
    }
    Ok(())
}

/// The inertia tensor from ∫r rᵀ. Each moment is a plain sum, so that a thin rod's is exact.
fn tensor(squares: DMat3) -> DMat3 {
    let own = diagonal(squares);
    let moments = DVec3::new(own.y + own.z, own.x + own.z, own.x + own.y);
    DMat3::from_diagonal(own) - squares + DMat3::from_diagonal(moments)
}

fn diagonal(matrix: DMat3) -> DVec3 {
    DVec3::new(matrix.x_axis.x, matrix.y_axis.y, matrix.z_axis.z)
}

fn symmetric(matrix: DMat3) -> DMat3 {
    (matrix + matrix.transpose()) * 0.5
}
