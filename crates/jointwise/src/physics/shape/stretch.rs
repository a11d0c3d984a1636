//! Shapes under linear maps.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DMat3, DQuat, Mat3, Vec2, Vec3};

use super::compound::in_part;
use super::{Form, Shape};
use crate::Error;
use crate::physics::Pose;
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
    /// one for a box, and one within 1% of the radius for a round shape. A height field that is
    /// turned, sheared or mirrored becomes a mesh. A compound's parts each follow these rules.
    ///
    /// # Errors
    /// If the matrix is singular or not finite.
    pub fn transformed(&self, matrix: Mat3) -> Result<Self, Error> {
        if matrix == Mat3::IDENTITY {
            return Ok(self.clone());
        }
        let mirrors = determinant("a shape's scale", matrix)? < 0.0;
        if let Form::Compound(parts) = &self.0.form {
            return transformed_parts(&parts.0, matrix);
        }
        if let Some(form) = self.stretched_in_kind(matrix) {
            return Self::checked(form);
        }
        let (mut points, mut triangles) = self.to_triangles();
        points.iter_mut().for_each(|point| *point = matrix * *point);
        if self.is_convex() {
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
            Form::HeightField { ref heights, columns, spacing } if square && along == scale => {
                let heights = heights.iter().map(|height| height * scale.y).collect();
                Form::HeightField {
                    heights,
                    columns,
                    spacing: spacing * Vec2::new(scale.x, scale.z),
                }
            }
            _ => return None,
        })
    }
}

/// Splits the map, as each part sees it, into a rotation for its pose and the rest for its shape
/// (QR, by Gram-Schmidt). The rest is a plain scale wherever the part's axes stay square.
fn transformed_parts(parts: &[(Shape, Pose)], matrix: Mat3) -> Result<Shape, Error> {
    let uniform = matrix.x_axis.x > 0.0 && matrix == Mat3::IDENTITY * matrix.x_axis.x;
    let mut made = HashMap::new();
    let mut results = Vec::with_capacity(parts.len());
    for (index, (shape, pose)) in parts.iter().enumerate() {
        let (rotation, rest) = if uniform {
            (pose.rotation, matrix)
        } else {
            let seen = matrix.as_dmat3() * DMat3::from_quat(pose.rotation.as_dquat().normalize());
            let y = seen.y_axis.normalize();
            let x = seen.x_axis.reject_from_normalized(y).normalize();
            let axes = DMat3::from_cols(x, y, x.cross(y));
            (DQuat::from_mat3(&axes).as_quat(), (axes.transpose() * seen).as_mat3())
        };
        // Parts that shared a shape still do, if they are stretched alike.
        let key = (Arc::as_ptr(&shape.0), rest.to_cols_array().map(f32::to_bits));
        let shape = made.entry(key).or_insert_with(|| shape.transformed(rest));
        let shape = shape.clone().map_err(in_part(index))?;
        results.push((shape, Pose::new(matrix * pose.position, rotation)));
    }
    Shape::compound(&results)
}
