//! Saves a shape bit for bit, and checks it again on the way back in.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{Form, Shape, hull};

impl Serialize for Shape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.form.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let form = Form::deserialize(deserializer)?;
        if let Form::Hull { points, .. } = &form {
            hull::convex_hull(points).map_err(D::Error::custom)?;
        }
        Self::checked(form).map_err(D::Error::custom)
    }
}
