//! A glTF's nodes, as a rig.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jointwise::glam::{Affine3A, DMat4, DQuat, Mat4, Quat, Vec3, Vec4};
use jointwise::{NodeId, Rig, Transform, math};

use super::json::At;
use super::{Document, List, VISIBILITY, references};
use crate::{Result, limits};

/// A `matrix` with less relative shear than this was only rounded.
const ROUNDING: f32 = 1e-5;

/// About what one node takes, with its name and its place in the rig.
const NODE_BYTES: u64 = 500;

pub(crate) struct Hierarchy {
    pub rig: Rig,
    /// In file order.
    pub nodes: Vec<Node>,
    /// In file order.
    pub ids: Vec<NodeId>,
    /// The file's index of each of the rig's nodes.
    order: Vec<usize>,
    /// The default scene, if the file has scenes.
    pub scene: Option<usize>,
}

pub(crate) struct Node {
    pub parent: Option<usize>,
    pub rest: Transform,
    /// The `matrix`, if `rest` cannot say it.
    pub sheared: Option<Box<Affine3A>>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    /// Whether the default scene holds it.
    pub shown: bool,
    /// Whether its tree has a node that is shown, or a joint of one.
    pub in_scene: bool,
    /// Its own flag of `KHR_node_visibility`, at rest.
    pub visible: bool,
    /// The weights of its morph targets at rest.
    weights: Option<Arc<[f32]>>,
}

impl Node {
    pub fn local(&self) -> DMat4 {
        if let Some(matrix) = &self.sheared {
            return Mat4::from(**matrix).as_dmat4();
        }
        let Transform { location, rotation, scale } = self.rest;
        let rotation = rotation.as_dquat().normalize();
        DMat4::from_scale_rotation_translation(scale.as_dvec3(), rotation, location.as_dvec3())
    }
}

impl Hierarchy {
    pub fn read(document: &Document) -> Result<Self> {
        let (mut nodes, names) = read_nodes(document)?;
        let order = parents_first(document, &nodes)?;
        let scene = mark_shown(document, &mut nodes, &order)?;
        mark_in_scene(document, &mut nodes, &order)?;
        let names = unique_names(names, "node");
        let mut rig = Rig::new();
        let mut ids = vec![None; nodes.len()];
        for &index in &order {
            let node = &nodes[index];
            let parent = node.parent.and_then(|parent| ids[parent]);
            let id = rig.add(&names[index], parent, node.rest)?;
            if let Some(matrix) = &node.sheared {
                rig.set_parent_inverse(id, **matrix)?;
            }
            ids[index] = Some(id);
        }
        Ok(Self { rig, nodes, ids: ids.into_iter().flatten().collect(), order, scene })
    }

    /// The file's index of `node`.
    pub fn index_of(&self, node: NodeId) -> Option<usize> {
        self.order.get(node.index()).copied()
    }

    pub fn parents_first(&self) -> impl Iterator<Item = (&NodeId, &Node)> {
        self.order.iter().map(|&index| (&self.ids[index], &self.nodes[index]))
    }

    pub fn rest_weights(&self, index: usize) -> &[f32] {
        self.nodes[index].weights.as_deref().unwrap_or_default()
    }
}

fn read_nodes(document: &Document) -> Result<(Vec<Node>, Vec<String>)> {
    let mesh_weights = document.items(List::Meshes).map(|mesh| default_weights(mesh?.at()));
    let mesh_weights: Vec<_> = mesh_weights.collect::<Result<_>>()?;
    limits::check_room("reading the nodes", NODE_BYTES * document.count(List::Nodes) as u64)?;
    let mut parents = vec![None; document.count(List::Nodes)];
    let (mut nodes, mut names) = (Vec::with_capacity(parents.len()), Vec::new());
    for (index, item) in document.items(List::Nodes).enumerate() {
        let item = item?;
        let at = item.at();
        references::check_element(document, List::Nodes, at)?;
        for child in at.list("children")? {
            if let Some(other) = parents[document.index(List::Nodes, child)?].replace(index) {
                return Err(
                    child.error(format!("node {} is already a child of node {other}", child.value))
                );
            }
        }
        names.push(at.name()?.to_owned());
        nodes.push(read_node(at, &mesh_weights)?);
    }
    nodes.iter_mut().zip(parents).for_each(|(node, parent)| node.parent = parent);
    Ok((nodes, names))
}

fn read_node(at: At<'_>, mesh_weights: &[Option<Arc<[f32]>>]) -> Result<Node> {
    let (rest, sheared) = match at.optional("matrix", read_matrix)? {
        Some(matrix) if matrix != Affine3A::IDENTITY => match math::decompose(matrix) {
            parts if parts.shear <= ROUNDING => (parts.transform, None),
            _ => (Transform::IDENTITY, Some(Box::new(matrix))),
        },
        _ => (read_transform(at)?, None),
    };
    let mesh = at.optional("mesh", At::whole)?;
    let weights = match mesh.and_then(|mesh| mesh_weights[mesh].as_ref()) {
        Some(of_mesh) => Some(read_weights(at, of_mesh.len())?.unwrap_or_else(|| of_mesh.clone())),
        None => None,
    };
    let skin = at.optional("skin", At::whole)?;
    let visible =
        at.extension(VISIBILITY).and_then(|it| it.get("visible")).map_or(Ok(true), At::flag)?;
    Ok(Node {
        parent: None,
        rest,
        sheared,
        mesh,
        skin,
        shown: false,
        in_scene: false,
        visible,
        weights,
    })
}

fn read_matrix(at: At<'_>) -> Result<Affine3A> {
    let matrix = Mat4::from_cols_array(&at.numbers()?);
    if matrix.row(3).abs_diff_eq(Vec4::W, ROUNDING) {
        return Ok(Affine3A::from_mat4(matrix));
    }
    Err(at.error("must have 0, 0, 0, 1 as its last row; it is written column by column"))
}

fn read_transform(at: At<'_>) -> Result<Transform> {
    let rotation = at.optional("rotation", |at| {
        unit(Quat::from_array(at.numbers()?))
            .ok_or_else(|| at.error("is zero, which is no rotation"))
    })?;
    Ok(Transform {
        location: at.optional("translation", At::numbers)?.map_or(Vec3::ZERO, Vec3::from),
        rotation: rotation.unwrap_or(Quat::IDENTITY),
        scale: at.optional("scale", At::numbers)?.map_or(Vec3::ONE, Vec3::from),
    })
}

/// `rotation` at length 1, with its own bits if it is that already.
pub(crate) fn unit(rotation: Quat) -> Option<Quat> {
    if (rotation.length_squared() - 1.0).abs() < 4.0 * f32::EPSILON {
        return Some(rotation);
    }
    Some(DQuat::from_vec4(Vec4::from(rotation).as_dvec4().try_normalize()?).as_quat())
}

fn default_weights(mesh: At<'_>) -> Result<Option<Arc<[f32]>>> {
    let mut count = 0;
    for primitive in mesh.list("primitives")? {
        count = count.max(primitive.list("targets")?.len());
    }
    if count == 0 {
        return Ok(None);
    }
    Ok(Some(read_weights(mesh, count)?.unwrap_or_else(|| vec![0.0; count].into())))
}

fn read_weights(owner: At<'_>, count: usize) -> Result<Option<Arc<[f32]>>> {
    owner.optional("weights", |at| match owner.list("weights")? {
        weights if weights.len() == count => weights.into_iter().map(At::number).collect(),
        _ => Err(at.error(format!("must have a number for each of the {count} morph targets"))),
    })
}

/// File order, except that a node's ancestors come before it.
fn parents_first(document: &Document, nodes: &[Node]) -> Result<Vec<usize>> {
    let mut order = Vec::with_capacity(nodes.len());
    let mut reached_from = vec![None; nodes.len()];
    for start in 0..nodes.len() {
        let known = order.len();
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| reached_from[index].is_none()) {
            reached_from[index] = Some(start);
            order.push(index);
            next = nodes[index].parent;
        }
        if let Some(index) = next.filter(|&index| reached_from[index] == Some(start)) {
            let item = document.item(List::Nodes, index)?;
            return Err(item.at().error("is its own ancestor: the nodes form a cycle"));
        }
        order[known..].reverse();
    }
    Ok(order)
}

/// Gives the default scene. If no scene has a node, every node is shown.
fn mark_shown(document: &Document, nodes: &mut [Node], order: &[usize]) -> Result<Option<usize>> {
    let root = document.root();
    let stated = root.at().optional("scene", |at| document.index(List::Scenes, at))?;
    let default = stated.or((document.count(List::Scenes) > 0).then_some(0));
    let mut all = true;
    for (index, scene) in document.items(List::Scenes).enumerate() {
        for root in scene?.at().list("nodes")? {
            nodes[document.index(List::Nodes, root)?].shown |= default == Some(index);
            all = false;
        }
    }
    for &index in order {
        nodes[index].shown |= all || nodes[index].parent.is_some_and(|parent| nodes[parent].shown);
    }
    Ok(default)
}

/// Exporters leave a skeleton out of the scene that shows its mesh, and it belongs there all the same.
fn mark_in_scene(document: &Document, nodes: &mut [Node], order: &[usize]) -> Result<()> {
    let skins: HashSet<_> =
        nodes.iter().filter(|node| node.shown).filter_map(|node| node.skin).collect();
    for skin in skins {
        for joint in document.item(List::Skins, skin)?.at().list("joints")? {
            nodes[document.index(List::Nodes, joint)?].in_scene = true;
        }
    }
    for &index in order.iter().rev() {
        nodes[index].in_scene |= nodes[index].shown;
        if let Some(parent) = nodes[index].parent {
            nodes[parent].in_scene |= nodes[index].in_scene;
        }
    }
    for &index in order {
        nodes[index].in_scene |= nodes[index].parent.is_some_and(|parent| nodes[parent].in_scene);
    }
    Ok(())
}

/// Calls an unnamed thing `<kind><index>`, and numbers repeats from `#2`. A name that the file
/// gives is never taken by one that is made up.
pub(super) fn unique_names(mut names: Vec<String>, kind: &str) -> Vec<String> {
    let mut given = HashSet::with_capacity(names.len());
    let needy = (0..names.len()).filter(|&i| names[i].is_empty() || !given.insert(&*names[i]));
    let needy: Vec<usize> = needy.collect();
    let mut repeats = HashMap::new();
    let mut made = HashSet::new();
    let mut make = |index: usize| {
        let unnamed = names[index].is_empty();
        let stem = if unnamed { format!("{kind}{index}") } else { names[index].clone() };
        let mut name = stem.clone();
        while given.contains(&*name) || !made.insert(name.clone()) {
            let repeat: &mut usize = repeats.entry(stem.clone()).or_insert(1);
            *repeat += 1;
            name = format!("{stem}#{repeat}");
        }
        (index, name)
    };
    let renamed: Vec<_> = needy.into_iter().map(&mut make).collect();
    renamed.into_iter().for_each(|(index, name)| names[index] = name);
    names
}
