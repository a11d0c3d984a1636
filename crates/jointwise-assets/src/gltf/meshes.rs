//! Decoding a glTF's meshes.

use std::collections::BTreeMap;
use std::sync::Arc;

use jointwise::glam::{Vec2, Vec3, Vec4};

use super::json::At;
use super::material::{Images, Look};
use super::{Document, Hierarchy, List, Shape};
use crate::mesh::strongest_four;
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
    let count: u64 = holders.iter().map(|(_, mesh)| decoded[mesh].len() as u64).sum();
    limits::check_bytes("the list of meshes takes", count * size_of::<MeshInstance>() as u64)?;
    let mut instances = Vec::new();
    for (index, mesh) in holders {
        for (mesh, needed) in &decoded[&mesh] {
            let skin = hierarchy.nodes[index].skin.filter(|_| *needed > 0);
            if let Some(held) = skin.map(|skin| skins[skin].joints.len()).filter(|n| n < needed) {
                let message =
                    format!("its mesh uses joint {}, but its skin has {held}", needed - 1);
                return Err(document.item(List::Nodes, index)?.at().error(message));
            }
            instances.push(MeshInstance { node: hierarchy.ids[index], skin, mesh: mesh.clone() });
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
    limits::check_bytes("the meshes unpack to", size)?;
    let mut images = Images::new();
    for (&index, primitives) in &mut decoded {
        let item = document.item(List::Meshes, index)?;
        for primitive in item.at().list("primitives")? {
            if let Some(mesh) = decode(document, item.at(), primitive, &mut images)? {
                let joints = mesh.joints.as_flattened().iter().map(|&joint| usize::from(joint) + 1);
                let needed = joints.max().unwrap_or(0);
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
    images: &mut Images,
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
    let Look { material, uv_set, uv_transform } = Look::of(document, primitive, images)?;
    let uvs: Vec<Vec2> = attribute(document, attributes, &format!("TEXCOORD_{uv_set}"))?;
    let normals: Vec<Vec3> = attribute(document, attributes, "NORMAL")?;
    let (joints, weights) = influences(document, attributes, count)?;
    Ok(Some(Mesh {
        name: owner.name()?.to_owned(),
        positions: document.vectors::<_, 3>(position)?,
        normals: normals.into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect(),
        uvs: uvs.into_iter().map(|uv| uv_transform.transform_point2(uv)).collect(),
        colors: attributes.optional("COLOR_0", |at| colors(document, at))?.unwrap_or_default(),
        joints,
        weights,
        triangles: triangles(document, primitive, mode, count)?,
        morph_targets: morph_targets(document, owner, primitive)?,
        material,
    }))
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

type Influences = (Vec<[u16; 4]>, Vec<[f32; 4]>);

fn influences(document: &Document, attributes: At<'_>, count: usize) -> Result<Influences> {
    let mut sets = Vec::new();
    while let Some(joints) = attributes.get(&format!("JOINTS_{}", sets.len())) {
        let weights = attributes.require(&format!("WEIGHTS_{}", sets.len()))?;
        sets.push((
            document.integers(joints, Shape::Vec4)?,
            document.floats(weights, Shape::Vec4)?,
        ));
    }
    let mut all = Vec::new();
    let of_vertex = |vertex: usize| {
        all.clear();
        for (joints, weights) in &sets {
            let pair = |n: usize| (u16::try_from(joints[n]).unwrap_or(u16::MAX), weights[n]);
            all.extend((4 * vertex..4 * vertex + 4).map(pair));
        }
        strongest_four(&mut all)
    };
    Ok((0..if sets.is_empty() { 0 } else { count }).map(of_vertex).unzip())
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
