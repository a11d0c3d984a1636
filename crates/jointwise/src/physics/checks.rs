//! What physics asks of the numbers that it is given.

use glam::{Mat3, Quat, Vec3};

use crate::Error;

/// No position, speed or acceleration may pass this, so that their products stay within an f32.
pub(super) const LARGEST: f32 = 1e9;

pub(super) fn check_vector(what: &str, vector: Vec3) -> Result<(), Error> {
    if !vector.is_finite() {
        Err(Error::not_finite(what))
    } else if vector.abs().max_element() > LARGEST {
        Err(Error::invalid(what, format!("is {vector}, past the limit of {LARGEST:e}")))
    } else {
        Ok(())
    }
}

pub(super) fn check_range(what: &str, value: f32, low: f32, high: f32) -> Result<(), Error> {
    if !value.is_finite() {
        Err(Error::not_finite(what))
    } else if value < low {
        Err(Error::invalid(what, format!("must be at least {low}, but is {value}")))
    } else if value > high {
        Err(Error::invalid(what, format!("must be at most {high}, but is {value}")))
    } else {
        Ok(())
    }
}

/// Refuses a size, mass or density that is not a finite number above zero.
pub(super) fn check_positive(what: &str, value: f32) -> Result<(), Error> {
    if !value.is_finite() {
        Err(Error::not_finite(what))
    } else if value <= 0.0 {
        Err(Error::invalid(what, format!("must be above 0, but is {value}")))
    } else {
        Ok(())
    }
}

/// The rotation, at unit length.
pub(super) fn check_rotation(what: &str, rotation: Quat) -> Result<Quat, Error> {
    if !rotation.is_finite() {
        Err(Error::not_finite(what))
    } else if rotation.as_dquat().length_squared() == 0.0 {
        Err(Error::invalid(what, "is a quaternion of length 0"))
    } else {
        Ok(rotation.as_dquat().normalize().as_quat())
    }
}

/// The direction, at unit length.
pub(super) fn check_direction(what: &str, direction: Vec3) -> Result<Vec3, Error> {
    if !direction.is_finite() {
        return Err(Error::not_finite(what));
    }
    let unit = direction.as_dvec3().try_normalize();
    unit.map(|unit| unit.as_vec3()).ok_or_else(|| Error::invalid(what, "has length 0"))
}

pub(super) fn check_timestep(seconds: f64) -> Result<(), Error> {
    if (1e-6..=1.0).contains(&seconds) {
        return Ok(());
    }
    Err(Error::invalid("the timestep", format!("must be from 1e-6 to 1 s, but is {seconds}")))
}

pub(super) fn check_substeps(substeps: usize) -> Result<(), Error> {
    if (1..=256).contains(&substeps) {
        return Ok(());
    }
    Err(Error::invalid("the substep count", format!("must be from 1 to 256, but is {substeps}")))
}

/// The determinant of a matrix that is to act on a solid.
pub(super) fn determinant(what: &str, matrix: Mat3) -> Result<f64, Error> {
    if !matrix.is_finite() {
        return Err(Error::not_finite(what));
    }
    let matrix = matrix.as_dmat3();
    let largest = matrix.x_axis.length() * matrix.y_axis.length() * matrix.z_axis.length();
    if matrix.determinant().abs() <= 1e-7 * largest {
        return Err(Error::invalid(what, "flattens it: no axis may be scaled to 0"));
    }
    Ok(matrix.determinant())
}
