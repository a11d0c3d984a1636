//! Skins that lose joints: their vertices are bound to the nearest joints that stay.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use jointwise::glam::{Affine3A, Mat4};
use jointwise::math::invert_affine;
use serde_json::Value;

use super::Draft;
use crate::gltf::{Component, List, Shape, json, references};
use crate::{Error, Result};

impl Draft<'_> {
    pub(super) fn add_binds(&mut self, binds: impl Iterator<Item = Affine3A>) -> Result<usize> {
        let numbers = Vec::from_iter(binds.flat_map(|bind| Mat4::from(bind).to_cols_array()));
        self.add_floats(&numbers, Shape::Mat4, false)
    }

    /// Takes the nodes that `keeps` lacks out of the skins. Gives whether each skin stays.
    pub(super) fn rebind(&mut self, keeps: &[bool]) -> Result<Vec<bool>> {
        let model = self.model;
        let (nodes, worlds) = (&model.0.hierarchy.nodes, model.rest_worlds());
        // For each node: itself if it stays, and otherwise the nearest above it that does.
        let mut heirs = vec![None; nodes.len()];
        for (&id, node) in model.0.hierarchy.parents_first() {
            let own = model.file_index(id).filter(|&index| keeps[index]).map(|_| id);
            let above = node.parent.and_then(|parent| heirs[model.0.hierarchy.ids[parent].index()]);
            heirs[id.index()] = own.or(above);
        }
        let staying = || nodes.iter().zip(keeps).filter(|it| *it.1).map(|it| it.0);
        let deforming = HashSet::<usize>::from_iter(staying().filter_map(|node| node.skin));
        // By skin, if it changes: the new place of each of its joints.
        let mut places = vec![None; model.skins().len()];
        let mut stays = vec![true; places.len()];
        self.each(List::Skins, |draft, index, element| {
            let skin = &model.skins()[index];
            let old = || skin.joints.iter().copied().zip(skin.inverse_binds.iter().copied());
            let mut new = Vec::from_iter(old().filter(|it| heirs[it.0.index()] == Some(it.0)));
            if new.len() == skin.joints.len() {
                return Ok(());
            }
            let mut known: HashMap<_, _> = new.iter().zip(0..).map(|(it, at)| (it.0, at)).collect();
            let mut moved = Vec::new();
            for (joint, bind) in old().filter(|_| deforming.contains(&index)) {
                let Some(heir) = heirs[joint.index()] else {
                    let name = model.rig().name(joint)?;
                    let message = format!("without `{name}`, a mesh would have no joint to follow");
                    return Err(Error::invalid(message).with_help("remove that mesh's node too"));
                };
                moved.push(*known.entry(heir).or_insert_with(|| {
                    let world = |node: jointwise::NodeId| {
                        Affine3A::from_mat4(worlds[node.index()].as_mat4())
                    };
                    let undo = invert_affine(world(heir)).unwrap_or(Affine3A::IDENTITY);
                    new.push((heir, undo * world(joint) * bind));
                    new.len() as u32 - 1
                }));
            }
            stays[index] = !new.is_empty();
            if stays[index] {
                element["joints"] = new.iter().map(|it| model.file_index(it.0)).collect();
                element["inverseBindMatrices"] = draft.add_binds(new.iter().map(|it| it.1))?.into();
                places[index] = Some(moved);
            }
            Ok(())
        })?;

        // A mesh that several skins deform gets a copy for each.
        let mut users = HashMap::<usize, HashSet<_>>::new();
        for (mesh, skin) in staying().filter_map(|node| Some((node.mesh?, node.skin))) {
            users.entry(mesh).or_default().insert(skin);
        }
        let mut rebound = HashMap::new();
        self.each(List::Nodes, |draft, index, element| {
            let node = &nodes[index];
            let Some((mesh, skin)) = node.mesh.zip(node.skin).filter(|_| keeps[index]) else {
                return Ok(());
            };
            let Some(places) = &places[skin] else { return Ok(()) };
            if let Entry::Vacant(entry) = rebound.entry((mesh, skin)) {
                let mut changed = model.0.document.item(List::Meshes, mesh)?.value;
                for attributes in references::matches(&mut changed, "primitives/*/attributes") {
                    draft.rebind_vertices(attributes, places)?;
                }
                let mut place = mesh;
                match users[&mesh].len() {
                    1 => draft.document.replace(List::Meshes, mesh, changed),
                    _ => place = draft.document.push(List::Meshes, changed),
                }
                entry.insert(place);
            }
            element["mesh"] = rebound[&(mesh, skin)].into();
            Ok(())
        })?;
        Ok(stays)
    }

    /// Moves each influence to its joint's new place. Those that meet there are added up, since glTF
    /// allows a vertex each joint once.
    fn rebind_vertices(&mut self, attributes: &mut Value, places: &[u32]) -> Result<()> {
        let document = &self.model.0.document;
        let mut sets: Vec<(Vec<u32>, Vec<f32>)> = Vec::new();
        let accessor = |name: &str, set: usize| json::whole(&attributes[format!("{name}_{set}")]);
        while let Some((joints, weights)) =
            accessor("JOINTS", sets.len()).zip(accessor("WEIGHTS", sets.len()))
        {
            let joints = document.integers(document.index_item(joints).at(), Shape::Vec4)?;
            sets.push((joints, document.floats(document.index_item(weights).at(), Shape::Vec4)?));
        }
        let numbers = sets.iter().map(|set| set.0.len().min(set.1.len())).min().unwrap_or(0);
        let mut influences: Vec<(u32, f32)> = Vec::new();
        for start in (0..numbers).step_by(4) {
            influences.clear();
            for (joints, weights) in &sets {
                for at in (start..start + 4).filter(|&at| weights[at] > 0.0) {
                    let joint = places.get(joints[at] as usize).copied().unwrap_or(0);
                    match influences.iter_mut().find(|known| known.0 == joint) {
                        Some(known) => known.1 += weights[at],
                        None => influences.push((joint, weights[at])),
                    }
                }
            }
            let sum: f32 = influences.iter().map(|influence| influence.1).sum();
            for place in 0..4 * sets.len() {
                let (joint, weight) =
                    influences.get(place).map_or((0, 0.0), |it| (it.0, it.1 / sum));
                let (joints, weights) = &mut sets[place / 4];
                joints[start + place % 4] = joint;
                weights[start + place % 4] = weight;
            }
        }
        for (set, (joints, weights)) in sets.into_iter().enumerate() {
            let bytes = joints.iter().flat_map(|&joint| (joint as u16).to_le_bytes()).collect();
            let joints = self.describe(bytes, Component::U16, Shape::Vec4, true)?;
            attributes[format!("JOINTS_{set}")] =
                self.document.push(List::Accessors, joints).into();
            attributes[format!("WEIGHTS_{set}")] =
                self.add_floats(&weights, Shape::Vec4, true)?.into();
        }
        Ok(())
    }
}
