//! The nodes that a bake adds for what glTF cannot say.

use jointwise::Transform;
use jointwise_assets::{GltfBuilder, NodeRef};

use crate::graph::{Node, SceneGraph, UniqueNames};

#[derive(Default)]
pub struct ExtraNodes {
    /// Filled once one needs a name.
    names: Option<UniqueNames>,
    pub count: usize,
}

impl ExtraNodes {
    /// One that is to stand above `node`.
    pub fn add(&mut self, gltf: &mut GltfBuilder, scene: &SceneGraph, node: Node) -> NodeRef {
        let names = self.names.get_or_insert_with(|| {
            let mut names = UniqueNames::default();
            scene.labels().iter().for_each(|label| _ = names.claim(label));
            names
        });
        self.count += 1;
        gltf.add_node(
            names.claim(&format!("{}.frame", scene.label(node))),
            None,
            Transform::IDENTITY,
        )
    }
}
