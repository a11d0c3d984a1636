//! Renaming, adding and removing a model's nodes.

use jointwise::NodeId;
use jointwise::glam::{Affine3A, DMat4};
use jointwise::math::invert_affine;
use serde_json::json;

use super::NewClip;
use crate::gltf::{List, json, references};
use crate::{Error, Model, Result};

impl Model {
    /// The same model, in which each of `names` is that of its node.
    ///
    /// # Errors
    /// If a node is not of the model's rig.
    pub fn with_names(&self, names: &[(NodeId, String)]) -> Result<Self> {
        self.changed(|draft| {
            for (node, name) in names {
                let index = self.index_of(*node)?;
                let mut element = draft.document.item(List::Nodes, index)?.value;
                element["name"] = name.as_str().into();
                draft.document.replace(List::Nodes, index, element);
            }
            Ok(())
        })
    }

    /// The same model with a new node called `name` between `child` and its parent. Nothing moves.
    /// It is a joint of each skin of which `child` is one.
    ///
    /// # Errors
    /// If `child` is not of the model's rig.
    pub fn with_node_above(&self, child: NodeId, name: &str) -> Result<Self> {
        self.changed(|draft| {
            let (index, new) = (self.index_of(child)?, draft.document.count(List::Nodes));
            for (list, pattern) in
                [(List::Nodes, "children/*"), (List::Scenes, "nodes/*"), (List::Skins, "skeleton")]
            {
                draft.each(list, |_, _, element| {
                    let users = references::matches(element, pattern).into_iter();
                    users
                        .filter(|it| json::whole(it) == Some(index))
                        .for_each(|it| *it = new.into());
                    Ok(())
                })?;
            }
            draft.document.push(List::Nodes, json!({"name": name, "children": [index]}));
            let above = self.rig().parent(child)?.map(|parent| self.rest_worlds()[parent.index()]);
            let above = Affine3A::from_mat4(above.unwrap_or(DMat4::IDENTITY).as_mat4());
            draft.each(List::Skins, |draft, place, element| {
                let skin = &self.skins()[place];
                if let Some(joints) = element["joints"].as_array_mut()
                    && skin.joints.contains(&child)
                {
                    joints.push(new.into());
                    let own = invert_affine(above).unwrap_or(Affine3A::IDENTITY);
                    let binds = skin.inverse_binds.iter().copied().chain([own]);
                    element["inverseBindMatrices"] = draft.add_binds(binds)?.into();
                }
                Ok(())
            })
        })
    }

    /// The same model without `nodes` and all under them, with their meshes and tracks. Vertices that
    /// such a joint moved follow the nearest joint above it that stays.
    ///
    /// # Errors
    /// If a node is not of the model's rig, or a mesh that stays would have no joint to follow.
    pub fn without_nodes(&self, nodes: &[NodeId]) -> Result<Self> {
        self.changed(|draft| {
            let hierarchy = &self.0.hierarchy;
            let mut keeps = vec![true; hierarchy.nodes.len()];
            for &node in nodes {
                keeps[self.index_of(node)?] = false;
            }
            for (&id, node) in hierarchy.parents_first() {
                keeps[self.index_of(id)?] &= node.parent.is_none_or(|parent| keeps[parent]);
            }
            let stays = |node| hierarchy.index_of(node).filter(|&index| keeps[index]).map(|_| node);
            let clips = self.clips().iter().enumerate();
            let clips =
                clips.map(|(at, it)| Ok(NewClip::new(it.retarget(stays)?).made_of(at, 0.0)));
            draft.set_clips(&clips.collect::<Result<Vec<_>>>()?)?;
            draft.drop_extensions(draft.unknown.indexing.clone())?;

            let was_used = draft.used(List::Meshes, &[List::Nodes])?;
            let skins = draft.rebind(&keeps)?;
            draft.retain(List::Skins, &skins)?;
            draft.retain(List::Nodes, &keeps)?;
            let mut meshes = draft.used(List::Meshes, &[List::Nodes])?;
            meshes.iter_mut().zip(was_used).for_each(|(keeps, was_used)| *keeps |= !was_used);
            draft.retain(List::Meshes, &meshes)
        })
    }

    fn index_of(&self, node: NodeId) -> Result<usize> {
        self.file_index(node).ok_or_else(|| Error::invalid("a node is not of the model's rig"))
    }
}
