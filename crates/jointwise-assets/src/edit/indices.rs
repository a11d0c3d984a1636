//! Taking elements out of a document's lists, and moving every index that points past them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Draft;
use crate::Result;
use crate::gltf::{ANIMATION_POINTER, Accessor, List, json, references};

/// What an index of a removed element becomes, until its owner is mended.
const GONE: usize = u32::MAX as usize;

/// The indices that a merge rewrites by other means, and that `references` therefore lacks.
const STRUCTURE: [(List, &str, List); 5] = [
    (List::Nodes, "children/*", List::Nodes),
    (List::Scenes, "nodes/*", List::Nodes),
    (List::Animations, "channels/*/target/node", List::Nodes),
    (List::Animations, "samplers/*/input", List::Accessors),
    (List::Animations, "samplers/*/output", List::Accessors),
];

/// VRM's lists whose items go with their `node`, and the indices into each.
const OF_VRM: [(&str, &str); 2] = [
    ("VRMC_springBone/colliders", "VRMC_springBone/colliderGroups/*/colliders/*"),
    (
        "VRM/secondaryAnimation/colliderGroups",
        "VRM/secondaryAnimation/boneGroups/*/colliderGroups/*",
    ),
];

impl Draft<'_> {
    /// Keeps the elements of `list` that `keeps` says. What points at another is left out.
    pub(super) fn retain(&mut self, list: List, keeps: &[bool]) -> Result<()> {
        if !keeps.contains(&false) {
            return Ok(());
        }
        let places = places(keeps);
        let moved = |of: List, index: usize| match of == list {
            true => places.get(index).copied().unwrap_or(GONE),
            false => index,
        };
        self.document.retain(list, keeps);
        for owner in List::ALL {
            self.each(owner, |_, _, element| {
                let mut has_lost = false;
                remap(owner, element, |of, index| {
                    has_lost |= moved(of, index) == GONE;
                    moved(of, index)
                });
                if has_lost {
                    mend(owner, element);
                }
                Ok(())
            })?;
        }
        if let Some(extensions) = self.document.root_mut().get_mut("extensions") {
            references::remap_root(extensions, |of, index| Some(moved(of, index)));
            mend_vrm(extensions);
        }
        Ok(())
    }

    /// For each element of `list`, whether one of `owners` points at it.
    pub(super) fn used(&self, list: List, owners: &[List]) -> Result<Vec<bool>> {
        let mut used = vec![false; self.document.count(list)];
        for &owner in owners {
            for item in self.document.items(owner) {
                remap(owner, &mut item?.value, |of, index| {
                    if let Some(used) = used.get_mut(index).filter(|_| of == list) {
                        *used = true;
                    }
                    index
                });
            }
        }
        Ok(used)
    }

    /// Leaves out the accessors and views that nothing uses, so that fewer keys make a smaller file.
    pub(super) fn drop_unused_data(&mut self) -> Result<()> {
        let owners = [List::Animations, List::Meshes, List::Nodes, List::Skins];
        let used = self.used(List::Accessors, &owners)?;
        self.close_gaps(&used)?;
        self.retain(List::Accessors, &used)?;
        let used = self.used(List::Views, &[List::Accessors, List::Images])?;
        self.retain(List::Views, &used)
    }

    /// Where only some accessors of a view are `used`, they get a new one without the others' bytes.
    fn close_gaps(&mut self, used: &[bool]) -> Result<()> {
        // By view: whether it loses an accessor, and each that stays with the range of its bytes.
        let mut views = BTreeMap::<usize, (bool, Vec<_>)>::new();
        for (index, item) in self.document.items(List::Accessors).enumerate() {
            let item = item?;
            let Some(view) = json::whole(&item.value["bufferView"]) else { continue };
            let (accessor, entry) =
                (Accessor::describe(item.at())?, views.entry(view).or_default());
            let start = json::whole(&item.value["byteOffset"]).unwrap_or(0);
            entry.0 |= !used[index];
            let bytes = start..start + accessor.count * accessor.element_size();
            entry.1.extend(used[index].then_some((index, bytes)));
        }
        for (view, (loses, staying)) in views {
            let old = self.document.views[view].clone();
            let size: usize = staying.iter().map(|(_, bytes)| bytes.len()).sum();
            if !loses || old.stride.is_some() || size == 0 || size >= old.bytes.len() {
                continue;
            }
            let (place, mut bytes) = (self.document.count(List::Views), Vec::with_capacity(size));
            for (index, range) in staying {
                let mut accessor = self.document.item(List::Accessors, index)?.value;
                bytes.resize(bytes.len().next_multiple_of(4), 0);
                accessor["bufferView"] = place.into();
                accessor["byteOffset"] = bytes.len().into();
                bytes.extend_from_slice(&old.bytes[range]);
                self.document.replace(List::Accessors, index, accessor);
            }
            self.add_view(self.document.item(List::Views, view)?.value, bytes);
            self.document.views[place].was_compressed = old.was_compressed;
        }
        Ok(())
    }
}

/// The new index of each element.
fn places(keeps: &[bool]) -> Vec<usize> {
    let mut next = 0..;
    keeps.iter().map(|&keeps| keeps.then(|| next.next()).flatten().unwrap_or(GONE)).collect()
}

/// As [`references::remap`], for every index that an element has.
fn remap(list: List, element: &mut Value, mut moved: impl FnMut(List, usize) -> usize) {
    references::remap(list, element, &mut moved);
    for (_, pattern, target) in STRUCTURE.into_iter().filter(|entry| entry.0 == list) {
        for value in references::matches(element, pattern) {
            if let Some(index) = json::whole(value) {
                *value = moved(target, index).into();
            }
        }
    }
    let pointers = format!("channels/*/target/extensions/{ANIMATION_POINTER}/pointer");
    for pointer in references::matches(element, &pointers) {
        if let Some((target, index, rest)) = pointer.as_str().and_then(List::of_pointer) {
            *pointer = format!("/{}/{}{rest}", target.path(), moved(target, index)).into();
        }
    }
}

fn is_gone(index: &Value) -> bool {
    json::whole(index) == Some(GONE)
}

/// Leaves out what points at removed elements.
fn mend(list: List, element: &mut Value) {
    if let (List::Animations, Some(Value::Array(channels))) = (list, element.get_mut("channels")) {
        channels.retain(|channel| {
            let pointer = channel["target"]["extensions"][ANIMATION_POINTER]["pointer"].as_str();
            let aimed_at = pointer.and_then(List::of_pointer).map(|(_, index, _)| index);
            !is_gone(&channel["target"]["node"]) && aimed_at != Some(GONE)
        });
    }
    for (name, pattern) in [("VRMC_node_constraint", "constraint/*/source"), ("MSFT_lod", "ids/*")]
    {
        let indices = references::matches(element, &format!("extensions/{name}/{pattern}"));
        if indices.into_iter().any(|index| is_gone(index)) {
            json::remove_extension(element, name);
        }
    }
    prune(element);
}

fn mend_vrm(extensions: &mut Value) {
    for (path, users) in OF_VRM {
        let items = extensions.pointer(&format!("/{path}")).and_then(Value::as_array);
        let keeps = items.into_iter().flatten().map(|item| !is_gone(&item["node"]));
        let places = places(&Vec::from_iter(keeps));
        for user in references::matches(extensions, users) {
            if let Some(&place) = json::whole(user).and_then(|index| places.get(index)) {
                *user = place.into();
            }
        }
    }
    let all = extensions.as_object_mut().into_iter().flatten();
    all.filter(|(name, _)| name.starts_with("VRM")).for_each(|(_, extension)| prune(extension));
    if let Some(Value::Array(springs)) = extensions.pointer_mut("/VRMC_springBone/springs") {
        springs
            .retain(|spring| spring["joints"].as_array().is_none_or(|joints| !joints.is_empty()));
    }
}

/// Removes each index that is gone, and each item or member whose `node` or `mesh` is.
fn prune(element: &mut Value) {
    let stays = |it: &Value| !(is_gone(it) || is_gone(&it["node"]) || is_gone(&it["mesh"]));
    let mut pending = vec![element];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => {
                items.retain(stays);
                pending.extend(items);
            }
            Value::Object(members) => {
                members.retain(|key, member| key == "extras" || stays(member));
                pending.extend(members.iter_mut().filter(|it| it.0 != "extras").map(|it| it.1));
            }
            _ => {}
        }
    }
}
