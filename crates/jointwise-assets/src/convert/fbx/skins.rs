//! Skins, with every weight, and the skeletons that have no mesh.

use std::collections::{BTreeMap, HashMap, HashSet};

use jointwise::glam::Affine3A;
use jointwise::math::invert_affine;

use super::affine;
use super::nodes::{Plain, id};
use crate::{Error, GltfBuilder, Mesh, NodeRef, Result};

/// A mesh's skin.
pub(super) struct Binding<'a> {
    skin: &'a ufbx::SkinDeformer,
    /// `None` is the mesh's own node, which vertices without a weight follow.
    pub joints: Vec<Option<NodeRef>>,
    pub inverse_binds: Vec<Affine3A>,
    /// The place in `joints` of each cluster.
    places: Vec<Option<u16>>,
}

impl<'a> Binding<'a> {
    pub fn of(mesh: &'a ufbx::Mesh, nodes: &[Plain]) -> Result<Option<Self>> {
        let Some(skin) = mesh.skin_deformers.first() else { return Ok(None) };
        if skin.clusters.len() >= usize::from(u16::MAX) {
            return Err(Error::invalid(format!(
                "the skin of `{}` has too many joints",
                mesh.element.name
            )));
        }
        let mut binding =
            Self { skin, joints: Vec::new(), inverse_binds: Vec::new(), places: Vec::new() };
        let mut known = HashMap::new();
        for cluster in &skin.clusters {
            let bone = cluster.bone_node.as_ref().and_then(|bone| nodes[id(bone)].node);
            let add = |bone| {
                *known
                    .entry(bone)
                    .or_insert_with(|| binding.add(Some(bone), affine(&cluster.geometry_to_bone)))
            };
            let place = bone.map(add);
            binding.places.push(place);
        }
        if (0..mesh.num_vertices).any(|vertex| binding.influences(vertex).next().is_none())
            || binding.joints.is_empty()
        {
            binding.add(None, Affine3A::IDENTITY);
        }
        Ok(Some(binding))
    }

    fn add(&mut self, joint: Option<NodeRef>, inverse_bind: Affine3A) -> u16 {
        self.joints.push(joint);
        self.inverse_binds.push(inverse_bind);
        self.joints.len() as u16 - 1
    }

    fn influences(&self, vertex: usize) -> impl Iterator<Item = (u16, f32)> {
        let range = self.skin.vertices.get(vertex).map_or(0..0, |it| {
            it.weight_begin as usize..it.weight_begin as usize + it.num_weights as usize
        });
        let weights = self.skin.weights.get(range).unwrap_or_default().iter();
        let weights = weights.filter_map(|it| {
            Some(((*self.places.get(it.cluster_index as usize)?)?, it.weight as f32))
        });
        weights.filter(|&(_, weight)| weight > 0.0)
    }

    /// The bytes that the weights of one vertex take.
    pub fn vertex_size(&self) -> u64 {
        24 * (1 + self.skin.max_weights_per_vertex.min(self.joints.len()).div_ceil(4) as u64)
    }

    /// `vertices` are the FBX vertex of each of the mesh's.
    pub fn skin(&self, mesh: &mut Mesh, vertices: &[usize]) {
        mesh.set_influences(vertices.len(), |vertex, all| {
            all.extend(self.influences(vertices[vertex]));
            if all.is_empty() {
                all.push((self.joints.len() as u16 - 1, 1.0));
            }
        });
    }
}

/// Gives each tree of bones that skins nothing, as in a file of motion alone, an armature.
pub(super) fn add_armatures(builder: &mut GltfBuilder, scene: &ufbx::Scene, nodes: &[Plain]) {
    let mut roots = vec![0; nodes.len()];
    for node in &scene.nodes {
        let parent = node.parent.as_ref().filter(|parent| nodes[id(parent)].node.is_some());
        roots[id(node)] = parent.map_or(id(node), |parent| roots[id(parent)]);
    }
    let skinning = scene.skin_clusters.iter().flat_map(|cluster| &cluster.bone_node);
    let skinning: HashSet<_> = skinning.map(|bone| roots[id(bone)]).collect();
    let mut trees: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for bone in scene
        .nodes
        .iter()
        .filter(|node| node.bone.is_some() && !skinning.contains(&roots[id(node)]))
    {
        let bind = invert_affine(affine(&bone.node_to_world)).unwrap_or(Affine3A::IDENTITY);
        if let Some(node) = nodes[id(bone)].node {
            trees.entry(roots[id(bone)]).or_default().push((node, bind));
        }
    }
    trees.into_values().for_each(|bones| builder.add_armature(bones));
}
