//! What each `[[body]]` collides and is weighed as. Tables that say the same share the work.

use std::collections::HashMap;
use std::sync::Arc;

use jointwise::Error;
use jointwise::glam::Mat3;
use jointwise::physics::{MassProperties, Shape};

use super::description::is_same;
use super::model_meshes::ModelMeshes;
use crate::file::At;
use crate::file::physics::BodyTable;
use crate::files::Files;
use crate::graph::{Nodes, SceneGraph, Shapes};
use crate::problem::{Locate, Result};

/// A body's shape, in its node's space.
#[derive(Clone)]
pub struct Collider {
    pub shape: Arc<Shape>,
    /// At the table's density.
    pub mass: Result<MassProperties, Error>,
    /// Whether it is a model's meshes, which were made to be seen and may well be open.
    pub is_model: bool,
}

pub struct Colliders {
    shapes: Shapes,
    models: ModelMeshes,
    /// By the address of a shape's source, and whether its hull is meant.
    solids: HashMap<(*const (), bool), Arc<Shape>>,
    /// By the address of one of `solids`, and the bits of a density.
    masses: HashMap<(*const Shape, u32), Result<MassProperties, Error>>,
}

impl Colliders {
    pub fn new(models: ModelMeshes) -> Self {
        Self { shapes: Shapes::default(), models, solids: HashMap::new(), masses: HashMap::new() }
    }

    /// The table's own shape, or else its node's, or else its model's meshes.
    pub fn get(
        &mut self,
        table: &At<BodyTable>,
        nodes: &Nodes,
        density: f32,
        scene: &SceneGraph,
        files: &mut Files,
    ) -> Result<Option<Collider>> {
        let own = self.shapes.of_table(table.shape.as_ref(), table.shapes.as_ref(), files)?;
        if own.is_none() && table.shapes.is_some() {
            return Ok(None);
        }
        let (source, shape, is_model) = match own.as_ref().or(scene.shaped(nodes.first())) {
            Some(shaped) => (Arc::as_ptr(&shaped.appearance).cast(), shaped.shape.clone(), false),
            None => match self.models.shape(nodes, scene).at(table.node.span)? {
                Some(shape) => (Arc::as_ptr(&shape).cast(), Shape::clone(&shape), true),
                None => return Ok(None),
            },
        };
        let shape = match self.solid(source, &shape, table.hull == Some(true)) {
            // A flat model has no hull, and is no less convex for that.
            Err(_) if is_model => self.solid(source, &shape, false),
            solid => solid,
        };
        let shape = shape.at(table.span)?;
        Ok(Some(Collider { mass: self.weigh(&shape, density), shape, is_model }))
    }

    /// The mass of the collider's convex hull.
    pub fn weigh_hull(&mut self, of: &Collider, density: f32) -> Result<MassProperties, Error> {
        let hull = self.solid(Arc::as_ptr(&of.shape).cast(), &of.shape, true)?;
        self.weigh(&hull, density)
    }

    fn solid(&mut self, source: *const (), shape: &Shape, hull: bool) -> Result<Arc<Shape>, Error> {
        if let Some(known) = self.solids.get(&(source, hull)) {
            return Ok(known.clone());
        }
        let shape = Arc::new(if hull { shape.hull()? } else { shape.clone() });
        Ok(self.solids.entry((source, hull)).or_insert(shape).clone())
    }

    fn weigh(&mut self, shape: &Arc<Shape>, density: f32) -> Result<MassProperties, Error> {
        let known = self.masses.entry((Arc::as_ptr(shape), density.to_bits()));
        known.or_insert_with(|| MassProperties::from_shape(shape, density)).clone()
    }
}

/// The shape that was last scaled. The copies in a crowd mostly have one scale, and so share it.
#[derive(Clone, Default)]
pub struct LastShape(Option<(Shape, Mat3, Shape)>);

impl LastShape {
    pub fn transformed(&mut self, shape: &Shape, stretch: Mat3) -> Result<Shape> {
        Ok(match &self.0 {
            Some((of, before, made)) if is_same(*before, stretch, 1e-6) && of == shape => {
                made.clone()
            }
            _ => self.0.insert((shape.clone(), stretch, shape.transformed(stretch)?)).2.clone(),
        })
    }
}
