//! Writing nodes and skins.

use std::collections::HashSet;

use jointwise::Transform;
use jointwise::glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use super::animation::Aim;
use super::assembly::Assembly;
use super::generated::{self, Generated};
use super::merge::Offsets;
use super::{GltfBuilder, Node, NodeRef, scenes};
use crate::gltf::{self, List, Target, json};
use crate::{Error, Mesh, Result, limits};

/// The builder's nodes as the file will have them. Indices are the builder's unless said otherwise.
pub(super) struct Tree<'a> {
    builder: &'a GltfBuilder,
    /// The file's index of each node: the models' nodes come first.
    places: Vec<usize>,
    children: Vec<Vec<usize>>,
    roots: Vec<usize>,
    root_of: Vec<usize>,
    /// Each node's number in a depth-first walk, and one past its last descendant's.
    spans: Vec<(usize, usize)>,
    /// Whether the default scene holds the tree of this root.
    in_scene: Vec<bool>,
    /// A skin's joints lie under several roots, which glTF forbids: one node goes above them all.
    needs_top: bool,
}

impl<'a> Tree<'a> {
    pub fn new(builder: &'a GltfBuilder) -> Result<Self> {
        let nodes = &builder.nodes;
        limits::check_nodes(nodes.len())?;
        let mut next = [0, nodes.iter().filter(|node| node.origin.is_some()).count()];
        let place = |node: &Node| {
            let next = &mut next[usize::from(node.origin.is_none())];
            std::mem::replace(next, *next + 1)
        };
        let mut tree = Self {
            builder,
            places: nodes.iter().map(place).collect(),
            children: vec![Vec::new(); nodes.len()],
            roots: Vec::new(),
            root_of: vec![usize::MAX; nodes.len()],
            spans: vec![(0, 0); nodes.len()],
            in_scene: vec![false; nodes.len()],
            needs_top: false,
        };
        for (index, node) in nodes.iter().enumerate() {
            node.parent.map_or(&mut tree.roots, |parent| &mut tree.children[parent.0]).push(index);
        }
        tree.walk()?;
        Ok(tree)
    }

    fn walk(&mut self) -> Result<()> {
        let nodes = &self.builder.nodes;
        let mut order = Vec::with_capacity(nodes.len());
        let (mut pending, mut has_model) = (self.roots.clone(), vec![false; nodes.len()]);
        while let Some(node) = pending.pop() {
            let root = nodes[node].parent.map_or(node, |parent| self.root_of[parent.0]);
            self.root_of[node] = root;
            let origin = self.origin(node);
            self.in_scene[root] |=
                origin.is_some_and(|it| it.in_scene) || nodes[node].mesh.is_some();
            has_model[root] |= origin.is_some();
            self.spans[node] = (order.len(), order.len() + 1);
            order.push(node);
            pending.extend(&self.children[node]);
        }
        for &root in &self.roots {
            self.in_scene[root] |= !has_model[root];
        }
        for &node in order.iter().rev() {
            if let Some(NodeRef(parent)) = nodes[node].parent {
                self.spans[parent].1 = self.spans[parent].1.max(self.spans[node].1);
            }
        }
        match self.root_of.iter().position(|&root| root == usize::MAX) {
            Some(node) => {
                Err(Error::invalid(format!("`{}` lies under a cycle of parents", nodes[node].name)))
            }
            None => Ok(()),
        }
    }

    /// The file's index of `node`. A model without nodes asks for one past the end.
    pub fn place(&self, node: usize) -> usize {
        self.places.get(node).copied().unwrap_or_default()
    }

    fn origin(&self, node: usize) -> Option<&'a gltf::Node> {
        let (copy, index) = self.builder.nodes[node].origin?;
        Some(&self.builder.copies[copy].model.0.hierarchy.nodes[index])
    }

    /// Whether `node` was outside its model's default scene, and is now inside the file's. It then
    /// goes without its mesh, camera and light.
    pub fn is_hidden(&self, node: usize) -> bool {
        self.origin(node).is_some_and(|origin| !origin.shown) && self.in_scene[self.root_of[node]]
    }

    pub fn add_to(
        &mut self,
        file: &mut Assembly<'_>,
        offsets: &[Offsets<'_>],
        generated: &Generated,
    ) -> Result<()> {
        let first_skin = self.add_skins(file, offsets)?;
        let channels = self.builder.animations.iter().flat_map(|animation| &animation.channels);
        let moved = |aim: &Aim| match aim {
            Aim::Node(Target::Transform(node, _)) => Some(*node),
            _ => None,
        };
        let sheared =
            |node: &usize| self.origin(*node).is_some_and(|origin| origin.sheared.is_some());
        let animated: HashSet<_> =
            channels.filter_map(|channel| moved(&channel.aim)).filter(sheared).collect();
        let all = self.builder.nodes.iter().enumerate();
        let (of_models, plain): (Vec<_>, Vec<_>) = all.partition(|(_, node)| node.origin.is_some());
        for (index, node) in of_models.into_iter().chain(plain) {
            let mut element = self.inherited(index, offsets)?;
            match self.origin(index).and_then(|origin| origin.sheared.as_deref()) {
                Some(matrix) if !node.rest_is_set && !animated.contains(&index) => {
                    element["matrix"] = json!(Mat4::from(*matrix).to_cols_array());
                }
                _ => put_rest(&mut element, node)?,
            }
            if !self.children[index].is_empty() {
                element["children"] = self.placed(self.children[index].iter().copied());
            }
            self.put_generated(&mut element, node, generated.first_mesh, first_skin)?;
            if let Some(attachments) = &node.attachments {
                attachments.put(&mut element, file, generated);
            }
            file.push(List::Nodes, element);
        }
        let shown = self.roots.iter().filter(|&&root| self.in_scene[root]);
        let mut roots: Vec<_> = shown.map(|&root| self.places[root]).collect();
        let top = self
            .needs_top
            .then(|| file.push(List::Nodes, json!({"name": "(root)", "children": roots})));
        roots = top.map_or(roots, |top| vec![top]);
        let root_of = |node: usize| {
            let root = self.root_of[node];
            top.filter(|_| self.in_scene[root]).unwrap_or(self.places[root])
        };
        scenes::add(file, self.builder, offsets, roots, root_of)
    }

    fn placed(&self, nodes: impl Iterator<Item = usize>) -> Value {
        nodes.map(|node| self.places[node]).collect()
    }

    /// The node's name, and what its model says of it besides its place in the tree.
    fn inherited(&self, index: usize, offsets: &[Offsets<'_>]) -> Result<Value> {
        let node = &self.builder.nodes[index];
        let mut element = json!({});
        if let Some((copy, index)) = node.origin {
            let document = &self.builder.copies[copy].model.0.document;
            element = offsets[copy].element(document, List::Nodes, index)?;
            json::remove(&mut element, &["children", "matrix", "translation", "rotation", "scale"]);
        }
        if self.is_hidden(index) || node.mesh.is_some() {
            json::remove(&mut element, &["mesh", "skin", "weights"]);
            json::remove_extension(&mut element, "EXT_mesh_gpu_instancing");
        }
        if self.is_hidden(index) {
            json::remove(&mut element, &["camera"]);
            json::remove_extension(&mut element, gltf::LIGHTS);
        }
        if !node.name.is_empty() {
            element["name"] = node.name.as_str().into();
        }
        Ok(element)
    }

    fn put_generated(
        &self,
        element: &mut Value,
        node: &Node,
        first_mesh: usize,
        first_skin: usize,
    ) -> Result<()> {
        let parts = node.mesh.map_or(&[][..], |mesh| &self.builder.meshes[mesh.0]);
        if let Some(mesh) = node.mesh {
            element["mesh"] = (first_mesh + mesh.0).into();
        }
        if let Some(skin) = node.skin {
            let needed = parts.iter().map(Mesh::joints_needed).max().unwrap_or(0);
            if needed == 0 || needed > self.builder.skins[skin].joints.len() {
                return Err(Error::invalid(format!(
                    "the skin of `{}` does not fit its mesh",
                    node.name
                )));
            }
            element["skin"] = (first_skin + skin).into();
        }
        Ok(())
    }

    /// Gives the file's index of the first generated skin.
    fn add_skins(&mut self, file: &mut Assembly<'_>, offsets: &[Offsets<'_>]) -> Result<usize> {
        for (copy, offsets) in self.builder.copies.iter().zip(offsets) {
            for (index, skin) in copy.model.skins().iter().enumerate() {
                let mut element = offsets.element(&copy.model.0.document, List::Skins, index)?;
                let joints: Vec<_> = skin.joints.iter().map(|&joint| copy.node(joint)).collect();
                self.note_joints(&joints);
                if let Some(place) = json::whole(&element["skeleton"].take()) {
                    let (start, end) =
                        self.spans[copy.first_node + place - offsets.moved(List::Nodes, 0)];
                    if joints.iter().all(|joint| (start..end).contains(&self.spans[joint.0].0)) {
                        element["skeleton"] = place.into();
                    }
                }
                if element["skeleton"].is_null() {
                    json::remove(&mut element, &["skeleton"]);
                }
                file.push(List::Skins, element);
            }
        }
        let first = file.count(List::Skins);
        for skin in &self.builder.skins {
            self.note_joints(&skin.joints);
            let joints = self.placed(skin.joints.iter().map(|joint| joint.0));
            let binds = generated::add_matrices(file, &skin.inverse_binds);
            file.push(List::Skins, json!({"joints": joints, "inverseBindMatrices": binds}));
        }
        Ok(first)
    }

    fn note_joints(&mut self, joints: &[NodeRef]) {
        let root = |joint: &NodeRef| self.root_of[joint.0];
        if joints.iter().any(|joint| root(joint) != root(&joints[0])) {
            self.needs_top = true;
            joints.iter().for_each(|joint| self.in_scene[self.root_of[joint.0]] = true);
        }
    }
}

fn put_rest(element: &mut Value, node: &Node) -> Result<()> {
    let Transform { location, rotation, scale } = node.rest;
    let rotation = gltf::unit(rotation).filter(|_| node.rest.is_finite()).ok_or_else(|| {
        Error::invalid(format!(
            "the rest of `{}` is not finite, or its rotation is zero",
            node.name
        ))
    })?;
    if location != Vec3::ZERO {
        element["translation"] = json!(location.to_array());
    }
    if rotation != Quat::IDENTITY {
        element["rotation"] = json!(rotation.to_array().map(|part| part.clamp(-1.0, 1.0)));
    }
    if scale != Vec3::ONE {
        element["scale"] = json!(scale.to_array());
    }
    Ok(())
}
