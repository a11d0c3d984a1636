//! Writing scenes: a default one for all that is shown, and each model's others.

use serde_json::{Value, json};

use super::GltfBuilder;
use super::assembly::Assembly;
use super::merge::Offsets;
use crate::Result;
use crate::gltf::{List, json};

/// `roots` are those of the default scene, and `root_of` gives that of a builder's node. Both are
/// the file's indices.
pub(super) fn add(
    file: &mut Assembly<'_>,
    builder: &GltfBuilder,
    offsets: &[Offsets<'_>],
    mut roots: Vec<usize>,
    root_of: impl Fn(usize) -> usize,
) -> Result<()> {
    let mut copies_of = vec![Vec::new(); builder.models.len()];
    for copy in &builder.copies {
        copies_of[copy.source].push(copy);
    }
    let mut default = None;
    for copies in copies_of {
        let (model, offsets) = (&*copies[0].model.0, &offsets[copies[0].copy]);
        for index in 0..model.document.count(List::Scenes) {
            let scene = offsets.element(&model.document, List::Scenes, index)?;
            if Some(index) != model.hierarchy.scene {
                let listed =
                    scene["nodes"].as_array().into_iter().flatten().filter_map(json::whole);
                let of_copies = |node: usize| copies.iter().map(move |copy| copy.first_node + node);
                let mut tops: Vec<_> = listed.flat_map(of_copies).map(&root_of).collect();
                tops.sort_unstable();
                tops.dedup();
                file.push(List::Scenes, with_nodes(scene, tops));
            } else if copies[0].copy == 0 {
                default =
                    Some(file.push(List::Scenes, with_nodes(scene, std::mem::take(&mut roots))));
            }
        }
    }
    let default = default.unwrap_or_else(|| file.push(List::Scenes, with_nodes(json!({}), roots)));
    file.root.insert("scene".into(), default.into());
    Ok(())
}

/// glTF forbids an empty list.
fn with_nodes(mut scene: Value, nodes: Vec<usize>) -> Value {
    json::remove(&mut scene, &["nodes"]);
    if !nodes.is_empty() {
        scene["nodes"] = nodes.into();
    }
    scene
}
