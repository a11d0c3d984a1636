//! Where a glTF holds indices: to check them on reading, and to move them when files merge.

use serde_json::Value;

use super::json::{self, At};
use super::{Document, List};
use crate::Result;

/// The indices in an element of each list, and the list that each points into. `*` is every item
/// or member.
const REFERENCES: [(List, &str, List); 25] = {
    use List::*;
    [
        (Accessors, "bufferView", Views),
        (Accessors, "sparse/indices/bufferView", Views),
        (Accessors, "sparse/values/bufferView", Views),
        (Images, "bufferView", Views),
        (Materials, "extensions/MSFT_lod/ids/*", Materials),
        (Meshes, "primitives/*/attributes/*", Accessors),
        (Meshes, "primitives/*/indices", Accessors),
        (Meshes, "primitives/*/targets/*/*", Accessors),
        (Meshes, "primitives/*/material", Materials),
        (Meshes, "primitives/*/extensions/KHR_materials_variants/mappings/*/material", Materials),
        (Meshes, "primitives/*/extensions/KHR_materials_variants/mappings/*/variants/*", Variants),
        (Meshes, "primitives/*/extensions/CESIUM_primitive_outline/indices", Accessors),
        (Nodes, "mesh", Meshes),
        (Nodes, "skin", Skins),
        (Nodes, "camera", Cameras),
        (Nodes, "extensions/KHR_lights_punctual/light", Lights),
        (Nodes, "extensions/EXT_mesh_gpu_instancing/attributes/*", Accessors),
        (Nodes, "extensions/MSFT_lod/ids/*", Nodes),
        (Nodes, "extensions/VRMC_node_constraint/constraint/*/source", Nodes),
        (Skins, "inverseBindMatrices", Accessors),
        (Skins, "joints/*", Nodes),
        (Skins, "skeleton", Nodes),
        (Textures, "sampler", Samplers),
        (Textures, "source", Images),
        (Textures, "extensions/*/source", Images),
    ]
};

/// The indices in the root's extensions, but for those that count an extension's own lists.
const OF_ROOT: [(&str, List); 21] = {
    use List::*;
    [
        ("VRM/meta/texture", Textures),
        ("VRM/humanoid/humanBones/*/node", Nodes),
        ("VRM/firstPerson/firstPersonBone", Nodes),
        ("VRM/firstPerson/meshAnnotations/*/mesh", Meshes),
        ("VRM/blendShapeMaster/blendShapeGroups/*/binds/*/mesh", Meshes),
        ("VRM/secondaryAnimation/boneGroups/*/center", Nodes),
        ("VRM/secondaryAnimation/boneGroups/*/bones/*", Nodes),
        ("VRM/secondaryAnimation/colliderGroups/*/node", Nodes),
        ("VRM/materialProperties/*/textureProperties/*", Textures),
        ("VRMC_vrm/meta/thumbnailImage", Images),
        ("VRMC_vrm/humanoid/humanBones/*/node", Nodes),
        ("VRMC_vrm/firstPerson/meshAnnotations/*/node", Nodes),
        ("VRMC_vrm/expressions/*/*/morphTargetBinds/*/node", Nodes),
        ("VRMC_vrm/expressions/*/*/materialColorBinds/*/material", Materials),
        ("VRMC_vrm/expressions/*/*/textureTransformBinds/*/material", Materials),
        ("VRMC_vrm_animation/humanoid/humanBones/*/node", Nodes),
        ("VRMC_vrm_animation/expressions/*/*/node", Nodes),
        ("VRMC_vrm_animation/lookAt/node", Nodes),
        ("VRMC_springBone/colliders/*/node", Nodes),
        ("VRMC_springBone/springs/*/joints/*/node", Nodes),
        ("VRMC_springBone/springs/*/center", Nodes),
    ]
};

/// Any object may carry metadata.
const PACKET: (&str, List) = ("extensions/KHR_xmp_json_ld/packet", List::Packets);

fn references(list: List) -> impl Iterator<Item = (&'static str, List)> {
    let own = REFERENCES.iter().filter(move |(owner, ..)| *owner == list);
    own.map(|&(_, pattern, target)| (pattern, target)).chain([PACKET])
}

/// Checks the lists that are passed on unread, so that no bad index reaches a written file.
pub(super) fn check(document: &Document) -> Result<()> {
    use List::*;
    for list in [Cameras, Images, Materials, Meshes, Samplers, Skins, Textures, Lights] {
        for item in document.items(list) {
            check_element(document, list, item?.at())?;
        }
    }
    Ok(())
}

pub(super) fn check_element(document: &Document, list: List, element: At<'_>) -> Result<()> {
    for (pattern, target) in references(list) {
        let mut steps = pattern.split('/');
        let Some(first) = steps.next().and_then(|key| element.get(key)) else { continue };
        let found = steps.fold(vec![first], |level, step| match step {
            "*" => level.into_iter().flat_map(At::inside).collect(),
            key => level.into_iter().filter_map(|at| at.get(key)).collect(),
        });
        found.into_iter().try_for_each(|at| document.index(target, at).map(drop))?;
    }
    if list == List::Materials {
        let mut bad = None;
        for_each_texture(&mut element.value.clone(), |used| {
            let index = &used["index"];
            if json::whole(index).is_none_or(|index| index >= document.count(List::Textures)) {
                bad = Some(index.clone());
            }
        });
        bad.map_or(Ok(()), |index| Err(element.error(format!("there is no texture {index}"))))?;
    }
    Ok(())
}

/// Replaces each index in `element` of `list` by what `moved` gives for it and its list.
pub(crate) fn remap(list: List, element: &mut Value, mut moved: impl FnMut(List, usize) -> usize) {
    let mut shift = |target: List, value: &mut Value| {
        if let Some(index) = json::whole(value) {
            *value = moved(target, index).into();
        }
    };
    for (pattern, target) in references(list) {
        matches(element, pattern).into_iter().for_each(|value| shift(target, value));
    }
    if list == List::Materials {
        for_each_texture(element, |used| shift(List::Textures, &mut used["index"]));
    }
}

/// As [`remap`], in a root's `extensions`. These were not checked, so `moved` may find no such
/// element. It then becomes -1, which is VRM's word for none.
pub(crate) fn remap_root(extensions: &mut Value, moved: impl Fn(List, usize) -> Option<usize>) {
    for (pattern, target) in OF_ROOT {
        for value in matches(extensions, pattern) {
            if let Some(index) = json::whole(value) {
                *value = moved(target, index).map_or(Value::from(-1), Value::from);
            }
        }
    }
}

/// Removes each member of `element` of `list` whose index `is_absent`.
pub(super) fn remove_where(list: List, element: &mut Value, is_absent: impl Fn(&Value) -> bool) {
    for (pattern, _) in references(list) {
        let (owners, last) = pattern.rsplit_once('/').unwrap_or(("", pattern));
        for members in matches(element, owners).into_iter().filter_map(Value::as_object_mut) {
            members.retain(|key, index| !((last == "*" || key == last) && is_absent(index)));
        }
    }
}

/// What the steps of `pattern` lead to.
pub(crate) fn matches<'a>(element: &'a mut Value, pattern: &str) -> Vec<&'a mut Value> {
    let mut steps = pattern.split('/').filter(|step| !step.is_empty()).peekable();
    // Most elements have few of their list's indices, and this spares those an allocation.
    if steps.peek().is_some_and(|&first| first != "*" && element.get(first).is_none()) {
        return Vec::new();
    }
    steps.fold(vec![element], |level, step| match step {
        "*" => level.into_iter().flat_map(inside).collect(),
        key => level.into_iter().filter_map(|value| value.get_mut(key)).collect(),
    })
}

fn inside(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    }
}

/// Material extensions all name their textures as the core does: `"…Texture": {"index": 0}`.
pub(crate) fn for_each_texture(material: &mut Value, mut visit: impl FnMut(&mut Value)) {
    let mut pending = vec![material];
    while let Some(value) = pending.pop() {
        for (key, member) in value.as_object_mut().into_iter().flatten() {
            if key.ends_with("Texture") {
                Some(member).filter(|used| used.get("index").is_some()).map(&mut visit);
            } else if key != "extras" {
                pending.push(member);
            }
        }
    }
}
