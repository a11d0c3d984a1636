//! Shapes under linear maps.

use glam::{Mat3, Vec3};

use super::{Form, Shape};
use crate::Error;
use crate::physics::checks::determinant;

/// Axes count as square, and as equally long, to within this share of their length.
const SAME: f32 = 1e-5;

impl Shape {
    /// The shape stretched along its axes: see [`Shape::transformed`].
    ///
    /// # Errors
    /// If a factor is zero or not finite.
    pub fn scaled(&self, scale: Vec3) -> Result<Self, Error> {
        self.transformed(Mat3::from_diagonal(scale))
    }

    /// The shape under any linear map: stretched, mirrored, turned or sheared.
    ///
    /// It keeps its kind where the result is of that kind. Otherwise it becomes a hull: an exact
    /// one for a box, and one within 1% of the radius for a round shape.
    ///
    /// # Errors
    /// If the matrix is singular or not finite.
    pub fn transformed(&self, matrix: Mat3) -> Result<Self, Error> {
        if matrix == Mat3::IDENTITY {
            return Ok(self.clone());
        }
        let mirrors = determinant("a shape's scale", matrix)? < 0.0;
        if let Some(form) = self.stretched_in_kind(matrix) {
            return Self::checked(form);
        }
        let (mut points, mut triangles) = self.to_triangles();
        points.iter_mut().for_each(|point| *point = matrix * *point);
        if !matches!(self.0.form, Form::Mesh { .. }) {
            return Self::convex_hull(&points);
        }
        if mirrors {
            triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        Self::mesh(&points, &triangles)
    }

    fn stretched_in_kind(&self, matrix: Mat3) -> Option<Form> {
        let along = Vec3::new(matrix.x_axis.x, matrix.y_axis.y, matrix.z_axis.z);
        let across = matrix - Mat3::from_diagonal(along);
        let scale = along.abs();
        let square = (0..3).all(|i| across.col(i).abs().max_element() <= SAME * scale[i]);
        let round = (scale.x - scale.z).abs() <= SAME * scale.x;
        let uniform = round && (scale.x - scale.y).abs() <= SAME * scale.x;
        Some(match self.0.form {
            Form::Cuboid { size } if square => Form::Cuboid { size: size * scale },
            Form::Sphere { radius } if square && uniform => {
                Form::Sphere { radius: radius * scale.x }
            }
            Form::Capsule { radius, length } if square && uniform => {
                Form::Capsule { radius: radius * scale.x, length: length * scale.y }
            }
            Form::Cylinder { radius, length } if square && round => {
                Form::Cylinder { radius: radius * scale.x, length: length * scale.y }
            }
            _ => return None,
        })
    }
}
