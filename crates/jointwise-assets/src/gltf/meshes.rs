//! Decoding a glTF's meshes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jointwise::glam::{Affine3A, Vec2, Vec3, Vec4};

use super::json::At;
use super::material::Looks;
use super::{Document, Hierarchy, List, Shape, instancing};
use crate::{Mesh, MeshInstance, ModelSkin, MorphTarget, Result, limits};

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

/// A decoded primitive, with how many joints its skin must have.
type Decoded = (Arc<Mesh>, usize);

pub(crate) fn read_meshes(
    document: &Document,
    hierarchy: &Hierarchy,
    skins: &[ModelSkin],
) -> Result<Vec<MeshInstance>> {
    let shown = hierarchy.nodes.iter().enumerate().filter(|(_, node)| node.shown);
    let holders: Vec<_> = shown.filter_map(|(index, node)| Some((index, node.mesh?))).collect();
    let decoded = decode_used(document, holders.iter().map(|&(_, mesh)| mesh))?;
    let mut repeated = HashMap::new();
    for node in document.items_with(List::Nodes, instancing::INSTANCING) {
        let node = node?;
        repeated.insert(node.element.map_or(0, |it| it.1), instancing::count(document, node.at())?);
    }
    let entries = |(index, mesh): &(usize, usize)| {
        decoded[mesh].len().max(1) as u64 * *repeated.get(index).unwrap_or(&1) as u64
    };
    let size = holders
        .iter()
        .map(entries)
        .fold(0, u64::saturating_add)
        .saturating_mul(size_of::<MeshInstance>() as u64);
    limits::check_held("the list of meshes takes", size, 4)?;
    let mut instances = Vec::new();
    for (index, mesh) in holders {
        let offsets = match repeated.contains_key(&index) {
            true => instancing::offsets(document, document.item(List::Nodes, index)?.at())?,
            false => vec![Affine3A::IDENTITY],
        };
        for (mesh, needed) in &decoded[&mesh] {
            let skin = hierarchy.nodes[index].skin.filter(|_| *needed > 0);
            if let Some(held) = skin.map(|skin| skins[skin].joints.len()).filter(|n| n < needed) {
                let message =
                    format!("its mesh uses joint {}, but its skin has {held}", needed - 1);
                return Err(document.item(List::Nodes, index)?.at().error(message));
            }
            let node = hierarchy.ids[index];
            instances.extend(offsets.iter().map(|&offset| MeshInstance {
                node,
                skin,
                offset,
                mesh: mesh.clone(),
            }));
        }
    }
    Ok(instances)
}

fn decode_used(
    document: &Document,
    used: impl Iterator<Item = usize>,
) -> Result<BTreeMap<usize, Vec<Decoded>>> {
    let mut decoded: BTreeMap<_, _> = used.map(|mesh| (mesh, Vec::new())).collect();
    let mut size = 0;
    for &index in decoded.keys() {
        for primitive in document.item(List::Meshes, index)?.at().list("primitives")? {
            for at in vertex_data(primitive)?.into_iter().chain(primitive.get("indices")) {
                size += document.accessor(at)?.decoded_size();
            }
        }
    }
    limits::check_held("the meshes unpack to", size, 3)?;
    let mut looks = Looks::default();
    for (&index, primitives) in &mut decoded {
        let item = document.item(List::Meshes, index)?;
        for primitive in item.at().list("primitives")? {
            if let Some(mesh) = decode(document, item.at(), primitive, &mut looks)? {
                let needed = mesh.joints_needed();
                primitives.push((Arc::new(mesh), needed));
            }
        }
    }
    Ok(decoded)
}

/// The accessors of the attributes and the morph targets.
fn vertex_data(primitive: At<'_>) -> Result<Vec<At<'_>>> {
    let sets = [primitive.require("attributes")?].into_iter().chain(primitive.list("targets")?);
    Ok(sets.flat_map(At::inside).collect())
}

fn decode(
    document: &Document,
    owner: At<'_>,
    primitive: At<'_>,
    looks: &mut Looks,
) -> Result<Option<Mesh>> {
    let attributes = primitive.require("attributes")?;
    let mode = primitive.optional("mode", |at| at.index("mode", FAN + 1))?.unwrap_or(TRIANGLES);
    let Some(position) = attributes.get("POSITION").filter(|_| mode >= TRIANGLES) else {
        return Ok(None);
    };
    let count = document.accessor(position)?.count;
    for at in vertex_data(primitive)? {
        let found = document.accessor(at)?.count;
        if found != count {
            return Err(at.error(format!("has {found} elements, but there are {count} positions")));
        }
    }
    let look = looks.of(document, primitive)?;
    let mut uv_sets = uv_sets(document, attributes)?;
    let uvs = match look.base_mapping {
        Some((set, transform)) => {
            let own = uv_sets.get(set).into_iter().flatten();
            own.map(|&uv| transform.transform_point2(uv)).collect()
        }
        None if uv_sets.is_empty() => Vec::new(),
        None => uv_sets.remove(0),
    };
    let mut color_sets = numbered(attributes, "COLOR", |at| colors(document, at))?.into_iter();
    let normals: Vec<Vec3> = attribute(document, attributes, "NORMAL")?;
    let mut mesh = Mesh {
        name: owner.name()?.to_owned(),
        positions: document.vectors::<_, 3>(position)?,
        normals: normals.into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect(),
        tangents: attribute(document, attributes, "TANGENT")?,
        more_uvs: if uvs.is_empty() { Vec::new() } else { uv_sets },
        uvs,
        colors: color_sets.next().unwrap_or_default(),
        more_colors: color_sets.collect(),
        triangles: triangles(document, primitive, mode, count)?,
        morph_targets: morph_targets(document, owner, primitive)?,
        material: look.material,
        ..Mesh::default()
    };
    read_influences(document, attributes, &mut mesh)?;
    Ok(Some(mesh))
}

/// The attributes `NAME_0`, `NAME_1` and so on.
fn numbered<'a, T>(
    attributes: At<'a>,
    name: &str,
    read: impl FnMut(At<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    (0..).map_while(|set| attributes.get(&format!("{name}_{set}"))).map(read).collect()
}

/// Materials name these by number, so zeros stand for those that a file skips.
fn uv_sets(document: &Document, attributes: At<'_>) -> Result<Vec<Vec<Vec2>>> {
    const LONGEST_GAP: usize = 4;
    let (mut sets, mut number) = (Vec::new(), 0);
    while number <= sets.len() + LONGEST_GAP {
        if let Some(at) = attributes.get(&format!("TEXCOORD_{number}")) {
            let set = document.vectors::<Vec2, 2>(at)?;
            sets.resize(number, vec![Vec2::ZERO; set.len()]);
            sets.push(set);
        }
        number += 1;
    }
    Ok(sets)
}

fn attribute<T: From<[f32; N]> + AsRef<[f32; N]>, const N: usize>(
    document: &Document,
    attributes: At<'_>,
    name: &str,
) -> Result<Vec<T>> {
    Ok(attributes.optional(name, |at| document.vectors(at))?.unwrap_or_default())
}

fn colors(document: &Document, at: At<'_>) -> Result<Vec<Vec4>> {
    if document.accessor(at)?.shape == Shape::Vec4 {
        return document.vectors::<_, 4>(at);
    }
    Ok(document.vectors::<Vec3, 3>(at)?.into_iter().map(|color| color.extend(1.0)).collect())
}

fn read_influences(document: &Document, attributes: At<'_>, mesh: &mut Mesh) -> Result<()> {
    let mut sets = Vec::new();
    for (set, joints) in numbered(attributes, "JOINTS", Ok)?.into_iter().enumerate() {
        let weights = attributes.require(&format!("WEIGHTS_{set}"))?;
        sets.push((
            document.integers(joints, Shape::Vec4)?,
            document.floats(weights, Shape::Vec4)?,
        ));
    }
    let count = if sets.is_empty() { 0 } else { mesh.positions.len() };
    mesh.set_influences(count, |vertex, all| {
        for (joints, weights) in &sets {
            let pair = |n: usize| (u16::try_from(joints[n]).unwrap_or(u16::MAX), weights[n]);
            all.extend((4 * vertex..4 * vertex + 4).map(pair));
        }
    });
    Ok(())
}

fn triangles(
    document: &Document,
    primitive: At<'_>,
    mode: usize,
    count: usize,
) -> Result<Vec<[u32; 3]>> {
    let indices = primitive.optional("indices", |at| {
        let indices = document.integers(at, Shape::Scalar)?;
        match indices.iter().find(|&&index| index as usize >= count) {
            Some(index) => Err(at.error(format!("index {index} is past the {count} vertices"))),
            None => Ok(indices),
        }
    })?;
    let indices = indices.unwrap_or_else(|| (0..count as u32).collect());
    if mode == TRIANGLES && !indices.len().is_multiple_of(3) {
        return Err(primitive.error(format!(
            "has {} corners, which make no whole number of triangles",
            indices.len()
        )));
    }
    let windows = indices.windows(3);
    Ok(match mode {
        STRIP => windows.enumerate().map(|(n, w)| [w[0], w[1 + n % 2], w[2 - n % 2]]).collect(),
        FAN => windows.map(|w| [w[1], w[2], indices[0]]).collect(),
        _ => indices.as_chunks().0.to_vec(),
    })
}

fn morph_targets(document: &Document, mesh: At<'_>, primitive: At<'_>) -> Result<Vec<MorphTarget>> {
    let names = &mesh.value["extras"]["targetNames"];
    let read = |(index, target): (usize, At<'_>)| {
        Ok(MorphTarget {
            name: names[index].as_str().unwrap_or_default().to_owned(),
            weight: mesh.value["weights"][index].as_f64().unwrap_or(0.0) as f32,
            positions: attribute(document, target, "POSITION")?,
            normals: attribute(document, target, "NORMAL")?,
        })
    };
    primitive.list("targets")?.into_iter().enumerate().map(read).collect()
}
