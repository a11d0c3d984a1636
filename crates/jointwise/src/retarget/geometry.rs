//! Small constructions on rotations and directions.

use glam::{Affine3A, Mat3, Mat3A, Quat, Vec3, Vec3A};

pub(super) fn place(pose: &[Affine3A], joint: usize) -> Vec3 {
    pose[joint].translation.into()
}

pub(super) fn middle(pose: &[Affine3A], [first, second]: [usize; 2]) -> Vec3 {
    place(pose, first).midpoint(place(pose, second))
}

/// Of unit length, or zero.
pub(super) fn direction(pose: &[Affine3A], from: usize, to: usize) -> Vec3 {
    (place(pose, to) - place(pose, from)).normalize_or_zero()
}

/// The rotation of `matrix`, or of its negative if it mirrors.
pub(super) fn rotation_of(matrix: &Affine3A) -> Quat {
    let Mat3A { x_axis, y_axis, z_axis } = matrix.matrix3;
    let x = x_axis.normalize_or(Vec3A::X);
    let z = x.cross(y_axis).try_normalize().unwrap_or_else(|| x.any_orthonormal_vector());
    let sign = if z.dot(z_axis) < 0.0 { -1.0 } else { 1.0 };
    Quat::from_mat3a(&Mat3A::from_cols(x * sign, z.cross(x) * sign, z))
}

/// The least rotation that turns one direction into another. None, if either is zero.
pub(super) fn swing(from: Vec3, to: Vec3) -> Quat {
    let (Some(from), Some(to)) = (from.try_normalize(), to.try_normalize()) else {
        return Quat::IDENTITY;
    };
    // The half-way form keeps angles that `from_rotation_arc` rounds to none.
    match from.dot(to) {
        cosine if cosine < -0.9999 => Quat::from_rotation_arc(from, to),
        cosine => Quat::from_vec4(from.cross(to).extend(1.0 + cosine)).normalize(),
    }
}

/// The rotation that turns `from[0]` into `to[0]`, and `from[1]` as near to `to[1]` as it can.
pub(super) fn aim(from: [Vec3; 2], to: [Vec3; 2]) -> Quat {
    let (first, axis) = (swing(from[0], to[0]), to[0].normalize_or_zero());
    Quat::from_scaled_axis(axis * roll(axis, first * from[1], to[1])) * first
}

/// The angle from `from` to `to` about the unit `axis`, in radians.
pub(super) fn roll(axis: Vec3, from: Vec3, to: Vec3) -> f32 {
    let (from, to) = (from.reject_from_normalized(axis), to.reject_from_normalized(axis));
    from.cross(to).dot(axis).atan2(from.dot(to))
}

/// The weighted mean of rotations that lie near each other.
pub(super) fn mean(rotations: impl Iterator<Item = (Quat, f32)>) -> Quat {
    let sum = rotations.fold(glam::Vec4::ZERO, |sum, (rotation, weight)| {
        let rotation = glam::Vec4::from(rotation);
        sum + rotation * weight.copysign(sum.dot(rotation))
    });
    sum.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}

/// The signed coordinate axis that is nearest to `direction`.
pub(super) fn nearest_axis(direction: Vec3) -> Vec3 {
    let index = direction.abs().max_position();
    Vec3::AXES[index] * direction[index].signum()
}

/// The 24 rotations that turn axes into axes, the identity first.
pub(super) fn quarter_turns() -> impl Iterator<Item = Mat3> {
    let axes = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
    let pairs = axes.into_iter().flat_map(move |x| axes.map(|y| (x, y)));
    pairs.filter(|(x, y)| x.dot(*y) == 0.0).map(|(x, y)| Mat3::from_cols(x, y, x.cross(y)))
}

/// The quarter turn that is within `degrees` of `rotation`, or else `rotation`.
pub(super) fn snapped(rotation: Quat, degrees: f32) -> Quat {
    let mut turns = quarter_turns().map(|turn| Quat::from_mat3(&turn));
    turns.find(|turn| turn.angle_between(rotation) < degrees.to_radians()).unwrap_or(rotation)
}

/// From 1 at `near` or less, smoothly to 0 at `far`.
pub(super) fn falloff(near: f32, far: f32, value: f32) -> f32 {
    let share = ((far - value) / (far - near)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// The item with the least `cost`, the first of equals.
pub(super) fn least<T: Copy>(
    items: impl IntoIterator<Item = T>,
    cost: impl Fn(T) -> f32,
) -> Option<T> {
    let costed = items.into_iter().map(|item| (item, cost(item))).filter(|it| it.1.is_finite());
    costed.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(item, _)| item)
}
