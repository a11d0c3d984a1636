//! Which nodes an animated property belongs to, so that a clip's mask can reach it.

use std::collections::{BTreeSet, HashMap};

use jointwise::NodeId;

use super::{Document, Hierarchy, List, Target, references};
use crate::Result;

type Element = (List, usize);

/// For each texture, material, mesh, camera and light: what uses it.
#[derive(Default)]
pub(crate) struct Owners(HashMap<Element, Vec<Element>>);

impl Owners {
    pub fn read(document: &Document) -> Result<Self> {
        let mut users = HashMap::<_, Vec<_>>::new();
        for list in [List::Textures, List::Materials, List::Meshes, List::Nodes] {
            for (index, item) in document.items(list).enumerate() {
                references::remap(list, &mut item?.value, |used_list, used| {
                    if !matches!(used_list, List::Nodes | List::Accessors) {
                        users.entry((used_list, used)).or_default().push((list, index));
                    }
                    used
                });
            }
        }
        Ok(Self(users))
    }

    /// The target's own node, or those that show what it points into.
    pub fn of(&self, target: &Target, hierarchy: &Hierarchy) -> Vec<NodeId> {
        let first = match target {
            Target::Pointer(pointer) => List::of_pointer(pointer).map(|it| (it.0, it.1)),
            _ => target.node().map(|node| (List::Nodes, node)),
        };
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(first));
        while let Some(element) = pending.pop() {
            if found.insert(element) {
                pending.extend(self.0.get(&element).into_iter().flatten());
            }
        }
        let nodes = found.into_iter().filter(|element| element.0 == List::Nodes);
        nodes.map(|(_, index)| hierarchy.ids[index]).collect()
    }
}
