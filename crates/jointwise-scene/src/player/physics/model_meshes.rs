//! The meshes of a model that belong to each of its bodies.
//!
//! A rigid mesh belongs to the nearest body at or above its node. A skinned one belongs to the
//! nearest body above its whole skeleton, as no single joint moves it rigidly.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jointwise::glam::DAffine3;
use jointwise::physics::Shape;
use jointwise::{NodeId, Rig};
use jointwise_assets::{Mesh, MeshInstance, Model};

use crate::graph::{Crowd, Nodes, SceneGraph, merged};
use crate::mass::{rest_local, rest_worlds};
use crate::problem::Result;

/// A mesh, with the matrix that takes it to its body's space at rest.
type Piece = (Arc<Mesh>, DAffine3);

#[derive(Default)]
pub struct ModelMeshes {
    /// By crowd: the nodes that have a body in any copy.
    bodies: HashMap<usize, HashSet<NodeId>>,
    /// By crowd, once one of its bodies has asked.
    pieces: HashMap<usize, HashMap<NodeId, Vec<Piece>>>,
    /// By the address of a model's rig, so that a file is decoded once.
    decoded: HashMap<*const Rig, Vec<MeshInstance>>,
    /// Bodies with the same meshes in the same places share a shape.
    shapes: HashMap<Vec<(*const Mesh, [u64; 12])>, Arc<Shape>>,
}

impl ModelMeshes {
    /// Only `bodies` get meshes.
    pub fn new(bodies: &[Nodes]) -> Self {
        let mut meshes = Self::default();
        for nodes in bodies {
            meshes.bodies.entry(nodes.crowd).or_default().insert(nodes.id);
        }
        meshes
    }

    /// The meshes of the body on `nodes`, as one shape.
    pub fn shape(&mut self, nodes: &Nodes, scene: &SceneGraph) -> Result<Option<Arc<Shape>>> {
        let crowd = &scene.crowds()[nodes.crowd];
        let is_of_model = crowd.is_from_file(nodes.id) || crowd.top == Some(nodes.id);
        let found = crowd.model.as_ref().zip(self.bodies.get(&nodes.crowd));
        let Some((model, bodies)) = found.filter(|_| is_of_model) else { return Ok(None) };
        if !self.pieces.contains_key(&nodes.crowd) {
            let meshes = match self.decoded.entry(model.rig()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(entry) => entry.insert(decode(model)?),
            };
            let pieces = share_out(crowd, model, meshes, bodies)?;
            self.pieces.insert(nodes.crowd, pieces);
        }
        let Some(pieces) = self.pieces[&nodes.crowd].get(&nodes.id) else { return Ok(None) };
        let key =
            |(mesh, matrix): &Piece| (Arc::as_ptr(mesh), matrix.to_cols_array().map(f64::to_bits));
        let shape = match self.shapes.entry(pieces.iter().map(key).collect()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(entry) => {
                let placed = pieces.iter().map(|(mesh, matrix)| (&**mesh, *matrix));
                match merged(placed) {
                    Ok(shape) => entry.insert(Arc::new(shape)),
                    Err(problem) if problem.kind == crate::ErrorKind::Limit => return Err(problem),
                    // Triangles that all collapse are nothing to collide with.
                    Err(_) => return Ok(None),
                }
            }
        };
        Ok(Some(shape.clone()))
    }
}

/// The meshes at rest: a skinned one in model space, and any other in its node's.
fn decode(model: &Model) -> Result<Vec<MeshInstance>> {
    let mut meshes = model.all_meshes()?;
    let skinned = model
        .put_at_rest(meshes.iter().filter(|placed| placed.skin.is_some()).cloned().collect())?;
    for (own, at_rest) in meshes.iter_mut().filter(|placed| placed.skin.is_some()).zip(skinned) {
        own.mesh = at_rest.mesh;
    }
    let is_morphed = |placed: &&mut MeshInstance| !placed.mesh.morph_targets.is_empty();
    for placed in meshes.iter_mut().filter(is_morphed) {
        let mut positions = placed.mesh.positions.clone();
        let weights = model.morph_weights(placed.node, &[]);
        for (target, weight) in placed.mesh.morph_targets.iter().zip(weights) {
            for (position, &offset) in positions.iter_mut().zip(&target.positions) {
                *position += offset * weight;
            }
        }
        placed.mesh = Arc::new(Mesh::new(positions, placed.mesh.triangles.clone()));
    }
    Ok(meshes)
}

fn share_out(
    crowd: &Crowd,
    model: &Model,
    meshes: &[MeshInstance],
    bodies: &HashSet<NodeId>,
) -> Result<HashMap<NodeId, Vec<Piece>>> {
    let rig = model.rig();
    let top = crowd.top.filter(|top| bodies.contains(top)).map(|top| (top, DAffine3::IDENTITY));
    // By node index: the body that carries the node, and the node's matrix in that body's space.
    let mut carriers = vec![None; rig.len()];
    // What is hidden within a body is no part of it. A body that is hidden itself keeps its shape.
    let mut hidden = vec![false; rig.len()];
    for node in rig.nodes() {
        let is_under_hidden = rig.parent(node)?.is_some_and(|parent| hidden[parent.index()]);
        hidden[node.index()] =
            !bodies.contains(&node) && (is_under_hidden || !model.is_visible(node, &[]));
        let above = rig.parent(node)?.map_or(top, |parent| carriers[parent.index()]);
        let local = rest_local(rig, node)?;
        carriers[node.index()] = match bodies.contains(&node) {
            true => Some((node, DAffine3::IDENTITY)),
            false => above.map(|(body, matrix)| (body, matrix * local)),
        };
    }
    let worlds = rest_worlds(rig)?;
    let of_skin = |joints: &[NodeId]| {
        let joints: HashSet<_> = joints.iter().copied().collect();
        let parents = joints.iter().map(|&joint| rig.parent(joint).ok().flatten());
        let outside = parents.filter(|parent| parent.is_none_or(|it| !joints.contains(&it)));
        let mut owners = outside.map(|parent| {
            parent.map_or(top, |parent| carriers[parent.index()]).map(|(body, _)| body)
        });
        let first = owners.next()??;
        match worlds.get(first.index()).filter(|_| owners.all(|other| other == Some(first))) {
            Some(world) => Some((first, world.inverse())),
            None => top,
        }
    };
    let skins: Vec<_> = model.skins().iter().map(|skin| of_skin(&skin.joints)).collect();
    let mut pieces: HashMap<_, Vec<_>> = HashMap::new();
    for placed in meshes.iter().filter(|placed| !hidden[placed.node.index()]) {
        let rigid = carriers[placed.node.index()]
            .map(|(body, matrix)| (body, matrix * placed.offset.as_daffine3()));
        if let Some((body, matrix)) = placed.skin.map_or(rigid, |skin| skins[skin]) {
            pieces.entry(body).or_default().push((placed.mesh.clone(), matrix));
        }
    }
    Ok(pieces)
}
