//! `[[node]]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::transform::{Scale, Turn};
use super::{At, Name, Numbers, Vector};

/// A plain node.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Node")]
pub struct NodeTable {
    pub name: Name,
    /// A plain parent, with no parent inverse. Under a crowd, each copy gets such a node.
    pub parent: Option<Name>,
    /// Metres, in the parent's frame.
    pub location: Option<Vector>,
    pub rotation: Option<Turn>,
    /// Three factors, or one. Default 1.
    pub scale: Option<Scale>,
    pub shape: Option<At<ShapeTable>>,
    /// Several shapes as one, in place of `shape`.
    pub shapes: Option<At<Vec<At<ShapeTable>>>>,
}

/// One kind of shape, and its place on the node. It becomes a mesh in a bake, and a body's collider.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a shape such as `{ box = [1, 1, 1] }`")]
#[schemars(rename = "Shape", extend("minProperties" = 1))]
pub struct ShapeTable {
    /// Full sizes along x, y and z.
    #[serde(rename = "box")]
    pub cuboid: Option<Vector>,
    /// The radius.
    pub sphere: Option<f32>,
    /// The radius, and the length along y without the caps.
    pub capsule: Option<Numbers<2>>,
    /// The radius, and the length along y.
    pub cylinder: Option<Numbers<2>>,
    /// A model, .obj or .stl file, relative to the scene file.
    pub mesh: Option<At<String>>,
    /// Terrain, for a fixed or kinematic body.
    pub height_field: Option<HeightFieldTable>,
    /// Of its centre, in the node's space. Default [0, 0, 0].
    pub location: Option<Vector>,
    pub rotation: Option<Turn>,
}

/// Heights over an even grid, which is centred in x and z.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with `heights` and `size`")]
#[schemars(rename = "HeightField")]
pub struct HeightFieldTable {
    /// Rows of equal length. A row runs along +x, and the rows follow along +z.
    pub heights: At<Vec<At<Vec<f32>>>>,
    /// The full sizes along x and z.
    pub size: At<Numbers<2>>,
}
