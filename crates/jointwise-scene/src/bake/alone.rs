//! The bake of a model alone: its file again, with every clip's own keys.

use std::collections::HashSet;

use jointwise::Transform;
use jointwise::glam::Affine3A;
use jointwise_assets::{GltfBuilder, Model};

use super::extra::ExtraNodes;
use super::factor::factor_still;
use crate::graph::{Node, SceneGraph};
use crate::problem::Result;

/// `scene` has only `model`, whose clip `first` goes in front.
pub fn bake(
    model: &Model,
    first: Option<usize>,
    scene: &SceneGraph,
) -> Result<(GltfBuilder, usize)> {
    let (mut gltf, mut extra, rig) = (GltfBuilder::new(), ExtraNodes::default(), model.rig());
    let placement = gltf.add_model(model, None)?;
    let others = (0..model.clips().len()).filter(|&clip| Some(clip) != first);
    gltf.keep_clips(&placement, &Vec::from_iter(first.into_iter().chain(others)))?;
    let tracks = || model.clips().iter().flat_map(|clip| clip.tracks());
    let sheared =
        |&id: &_| rig.parent_inverse(id).is_ok_and(|inverse| inverse != Affine3A::IDENTITY);
    let animated: HashSet<_> = tracks().map(|track| track.node()).filter(sheared).collect();
    // glTF forbids the shear that such a node's `matrix` had.
    for id in rig.nodes().filter(sheared) {
        let node = Node { crowd: 0, copy: 0, id };
        let factors = factor_still(rig.parent_inverse(id)?, Transform::IDENTITY);
        let (outer, inner) = factors.ok_or_else(|| scene.overflow(node))?;
        // Keys would replace a factor that the node itself held.
        let (above, own) =
            if animated.contains(&id) { (Some(inner), rig.rest(id)?) } else { (None, inner) };
        let mut parent = rig.parent(id)?.map(|parent| placement.node(parent));
        for rest in outer.into_iter().chain(above) {
            let frame = extra.add(&mut gltf, scene, node);
            gltf.set_parent(frame, parent.replace(frame));
            gltf.set_rest(frame, rest);
        }
        gltf.set_parent(placement.node(id), parent);
        gltf.set_rest(placement.node(id), own);
    }
    Ok((gltf, extra.count))
}
