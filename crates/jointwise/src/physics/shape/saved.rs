//! Saves a shape bit for bit, and checks it again on the way back in.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _, ser::Error as _};

use super::compound::{Parts, map_parts};
use super::{Form, Shape, hull};
use crate::Error;
use crate::physics::Pose;

impl Serialize for Shape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.form.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_saved(Form::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

fn from_saved(form: Form) -> Result<Shape, Error> {
    if let Form::Hull { points, .. } = &form {
        hull::convex_hull(points)?;
    }
    Shape::checked(form)
}

/// A shape that several parts share is stored once.
#[derive(Serialize, Deserialize)]
struct SavedParts<S> {
    shapes: Vec<S>,
    /// Each an index into `shapes`, and a pose.
    parts: Vec<(u32, Pose)>,
}

/// Stands for the parts of a compound within a compound. It is refused before it is read, so that
/// no file can nest deeply enough to overflow the stack.
enum Nested {}

impl<'de> Deserialize<'de> for Nested {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(D::Error::custom("a saved compound cannot hold another compound"))
    }
}

impl From<Form<Nested>> for Form {
    fn from(part: Form<Nested>) -> Self {
        match part {
            Form::Cuboid { size } => Self::Cuboid { size },
            Form::Sphere { radius } => Self::Sphere { radius },
            Form::Capsule { radius, length } => Self::Capsule { radius, length },
            Form::Cylinder { radius, length } => Self::Cylinder { radius, length },
            Form::Hull { points, triangles } => Self::Hull { points, triangles },
            Form::Mesh { points, triangles } => Self::Mesh { points, triangles },
            Form::HeightField { heights, columns, spacing } => {
                Self::HeightField { heights, columns, spacing }
            }
        }
    }
}

impl Serialize for Parts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut shapes = Vec::new();
        let parts = map_parts(&self.0, |shape| {
            shapes.push(shape.clone());
            Ok(shapes.len() as u32 - 1)
        });
        SavedParts { parts: parts.map_err(S::Error::custom)?, shapes }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = SavedParts::<Form<Nested>>::deserialize(deserializer)?;
        let shapes = saved.shapes.into_iter().map(|form| from_saved(form.into()));
        let shapes = shapes.collect::<Result<Vec<_>, _>>().map_err(D::Error::custom)?;
        let parts = saved.parts.into_iter().map(|(index, pose)| match shapes.get(index as usize) {
            Some(shape) => Ok((shape.clone(), pose)),
            None => Err(D::Error::custom(format!(
                "a saved compound uses shape {index}, but has only {}",
                shapes.len()
            ))),
        });
        parts.collect::<Result<_, _>>().map(Self)
    }
}
