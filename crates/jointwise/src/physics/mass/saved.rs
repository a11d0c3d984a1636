//! Mass properties through serde. What is read is checked.

use glam::{DMat3, DVec3};

use super::MassProperties;
use crate::Error;

#[derive(serde::Deserialize)]
pub(super) struct Saved {
    mass: f64,
    center: DVec3,
    inertia: DMat3,
}

impl TryFrom<Saved> for MassProperties {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self, Error> {
        Self::checked(saved.mass, saved.center, saved.inertia)
    }
}
