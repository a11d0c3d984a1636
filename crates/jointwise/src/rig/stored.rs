//! A rig in serialized form. Ids stay valid, and stale ones stale, across a save and a load.

use glam::Affine3A;
#[cfg(feature = "serde")]
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::nodes::{Rig, checked_basis};
use super::tree::{NodeId, TOP, Tree};
use crate::Error;
use crate::math::{Rotation, Transform};

#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(rename = "Rig"))]
pub(crate) struct StoredRig {
    /// Of every slot, vacant ones too.
    pub generations: Vec<u32>,
    /// Parents first.
    pub nodes: Vec<StoredNode>,
}

#[cfg_attr(feature = "serde", derive(Serialize, Deserialize), serde(rename = "Node"))]
pub(crate) struct StoredNode {
    pub id: NodeId,
    pub name: String,
    pub parent: Option<NodeId>,
    pub rest: Transform,
    pub rotation_mode: Option<Rotation>,
    pub parent_inverse: Option<Affine3A>,
}

#[cfg(feature = "serde")]
impl Serialize for Rig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredRig::new(self).serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> Deserialize<'de> for Rig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredRig::deserialize(deserializer)?.check().map_err(de::Error::custom)
    }
}

impl StoredRig {
    pub(crate) fn new(rig: &Rig) -> Self {
        let store = |id: NodeId| StoredNode {
            id,
            name: rig.names[id.slot()].to_string(),
            parent: rig.tree.id(rig.tree.parent(id.slot())),
            rest: rig.rests[id.slot()],
            rotation_mode: rig.rotations.get(&id.slot()).copied(),
            parent_inverse: rig.inverses[id.slot()].as_deref().copied(),
        };
        let generations = (1..rig.tree.slots()).map(|slot| rig.tree.generation(slot)).collect();
        Self { generations, nodes: rig.nodes().map(store).collect() }
    }

    pub(crate) fn check(self) -> Result<Rig, Error> {
        if self.generations.len() > Rig::MAX_NODES {
            return Err(Error::TooMany { what: "nodes", limit: Rig::MAX_NODES });
        }
        let mut rig = Rig::blank(Tree::with_generations(&self.generations));
        Error::check_length("nodes", rig.len(), self.nodes.len())?;
        let mut linked = vec![false; rig.tree.slots()];
        linked[TOP] = true;
        for node in self.nodes {
            let (slot, parent) = (rig.slot(node.id)?, rig.parent_slot(node.parent)?);
            if linked[slot] || !linked[parent] {
                let why = "must be listed once, and after its parent";
                return Err(Error::invalid(format!("`{}`", node.name), why));
            }
            linked[slot] = true;
            rig.tree.link(slot, parent);
            let rest = checked_basis(node.rest, &node.name)?;
            rig.names[slot] = node.name.into();
            rig.set_parent_inverse(node.id, node.parent_inverse.unwrap_or_default())?;
            if let Some(rotation) = node.rotation_mode {
                rig.set_rest_rotation(node.id, rotation)?;
            }
            rig.rests[slot] = rest;
        }
        Ok(rig)
    }
}
