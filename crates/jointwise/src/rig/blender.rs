//! How Blender takes a matrix apart. Under shear neither is the nearest fit, so nothing but the
//! parenting modes that must agree with Blender uses them.

use glam::{Affine3A, DMat3, DQuat, Mat3A, Vec3};

use crate::math::{self, Transform};

/// Column lengths as the scale, all three negative for a mirror, and the rotation read straight off
/// the unit columns, skewed as they may be.
pub(super) fn split(matrix: Affine3A) -> Transform {
    let linear = matrix.matrix3.as_dmat3();
    let mut scale = [linear.x_axis, linear.y_axis, linear.z_axis].map(|axis| axis.length());
    if scale.contains(&0.0) {
        // A column of zeros has no direction to read a rotation from.
        return math::decompose(matrix).transform;
    }
    if linear.determinant() < 0.0 {
        scale = scale.map(|length| -length);
    }
    let unit = |column: usize| linear.col(column) / scale[column];
    Transform {
        location: matrix.translation.into(),
        rotation: quat_of_columns(DMat3::from_cols(unit(0), unit(1), unit(2)))
            .normalize()
            .as_quat(),
        scale: Vec3::from_array(scale.map(|length| length as f32)),
    }
}

fn quat_of_columns(matrix: DMat3) -> DQuat {
    let [[m00, m10, m20], [m01, m11, m21], [m02, m12, m22]] = matrix.to_cols_array_2d();
    DQuat::from_array(if m22 < 0.0 && m00 > m11 {
        [1.0 + m00 - m11 - m22, m01 + m10, m02 + m20, m21 - m12]
    } else if m22 < 0.0 {
        [m01 + m10, 1.0 - m00 + m11 - m22, m12 + m21, m02 - m20]
    } else if m00 < -m11 {
        [m02 + m20, m12 + m21, 1.0 - m00 - m11 + m22, m10 - m01]
    } else {
        [m21 - m12, m02 - m20, m10 - m01, 1.0 + m00 + m11 + m22]
    })
}

/// `matrix`, which is not singular, without scale or shear. The translation, any mirroring and the
/// direction of x stay; y and z are turned apart by equal angles until they are square.
pub(super) fn rigid(matrix: Affine3A) -> Affine3A {
    let linear = matrix.matrix3.as_dmat3();
    let x = linear.x_axis.normalize();
    let y = linear.y_axis.reject_from_normalized(x).normalize();
    let z = linear.z_axis.reject_from_normalized(x).normalize();
    let (between, across) = ((y + z).normalize(), (y - z).normalize());
    let square =
        DMat3::from_cols(x, (between + across).normalize(), (between - across).normalize());
    Affine3A { matrix3: Mat3A::from(square.as_mat3()), translation: matrix.translation }
}
