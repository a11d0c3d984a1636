//! From a model to the description of a character.

use std::collections::HashMap;

use jointwise::crowd::{CharacterDescription, Exposed, SpringDescription};
use jointwise::glam::Vec3;
use jointwise::{NodeId, Skin};

use crate::{MeshInstance, Model, Result, boxes};

impl Model {
    /// Describes the model as a character: its rig, clips, skins, morph targets and springs, and the boxes
    /// that bound its meshes. Add states, layers, sockets and IK to that, and make a
    /// [`Character`](jointwise::Character) of it.
    ///
    /// A model in which no mesh has a skin exposes the world matrices of all its nodes.
    ///
    /// # Errors
    /// As for [`meshes`](Self::meshes), which it decodes to measure them.
    pub fn describe(&self) -> Result<CharacterDescription> {
        let mut description = CharacterDescription::new(self.rig().clone(), self.clips().to_vec());
        for skin in self.skins() {
            let skin = Skin::new(&skin.joints, &skin.inverse_binds);
            description.skins.push(skin.expect("skins are checked when a model is opened"));
        }
        if self.0.hierarchy.nodes.iter().all(|node| node.skin.is_none()) {
            description.exposed = Exposed::All;
        }
        let name = |&node: &NodeId| self.rig().name(node).map(str::to_owned);
        for spring in &self.springs().springs {
            description.springs.push(SpringDescription::new(spring.resolved(name)?));
        }
        for collider in &self.springs().colliders {
            description.colliders.push(collider.resolved(name)?);
        }
        let meshes = self.all_meshes()?;
        description.morphs = self.morphs();
        description.morph_joints = self.carriers(&meshes);
        description.boxes = boxes::of_nodes(self, &meshes, &description.morphs)
            .map_err(|error| error.in_file(self.0.document.file()))?;
        Ok(description)
    }

    /// The least and the greatest corner of what each node carries of the meshes, in its own space.
    /// [`Feet::with_boxes`](jointwise::ik::Feet::with_boxes) measures soles on them.
    ///
    /// # Errors
    /// As for [`meshes`](Self::meshes), which it decodes.
    pub fn boxes(&self) -> Result<Vec<(NodeId, [Vec3; 2])>> {
        boxes::of_nodes(self, &self.all_meshes()?, &self.morphs())
            .map_err(|error| error.in_file(self.0.document.file()))
    }

    /// The nodes whose meshes have morph targets, each with its weights at rest.
    pub fn morphs(&self) -> Vec<(NodeId, Vec<f32>)> {
        let hierarchy = &self.0.hierarchy;
        let weights =
            hierarchy.ids.iter().enumerate().map(|(at, &id)| (id, hierarchy.rest_weights(at)));
        weights.filter(|(_, rest)| !rest.is_empty()).map(|(id, rest)| (id, rest.to_vec())).collect()
    }

    /// For each weight of [`morphs`](Self::morphs) in turn, the joint whose vertices that target
    /// moves most: the head, for a smile. A mesh without a skin has none.
    ///
    /// # Errors
    /// As for [`meshes`](Self::meshes), which it decodes if a skinned one has morph targets.
    pub fn morph_joints(&self) -> Result<Vec<Option<NodeId>>> {
        let hierarchy = &self.0.hierarchy;
        let needs_meshes = (hierarchy.nodes.iter().enumerate())
            .any(|(at, node)| node.skin.is_some() && !hierarchy.rest_weights(at).is_empty());
        Ok(self.carriers(&if needs_meshes { self.all_meshes()? } else { Vec::new() }))
    }

    fn carriers(&self, meshes: &[MeshInstance]) -> Vec<Option<NodeId>> {
        let mut skinned = HashMap::<_, Vec<_>>::new();
        for instance in meshes.iter().filter(|instance| instance.skin.is_some()) {
            skinned.entry(instance.node).or_default().push(instance);
        }
        let of_node = |(node, weights): (NodeId, Vec<f32>)| {
            let own = skinned.get(&node);
            (0..weights.len()).map(move |target| self.carrier(own?, target))
        };
        self.morphs().into_iter().flat_map(of_node).collect()
    }

    /// The joint whose vertices morph `target` of one node's skinned `meshes` moves most.
    fn carrier(&self, meshes: &[&MeshInstance], target: usize) -> Option<NodeId> {
        let joints = &self.skins()[meshes.first()?.skin?].joints;
        let mut moved = vec![0.0; joints.len()];
        for mesh in meshes.iter().map(|instance| &instance.mesh) {
            let offsets = mesh.morph_targets.get(target).map_or(&[][..], |it| &it.positions);
            for (vertex, offset) in offsets.iter().enumerate() {
                for (joint, weight) in mesh.influences(vertex) {
                    moved[joint] += f64::from(weight) * offset.as_dvec3().length();
                }
            }
        }
        let most = joints.iter().zip(moved).max_by(|a, b| a.1.total_cmp(&b.1))?;
        (most.1 > 0.0).then_some(*most.0)
    }
}
