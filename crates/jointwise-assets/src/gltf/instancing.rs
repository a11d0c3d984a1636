//! `EXT_mesh_gpu_instancing`: one node that shows its mesh in many places.

use jointwise::glam::{Affine3A, Quat, Vec3, Vec4};

use super::json::At;
use super::{Document, unit};
use crate::Result;

pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";

fn attributes(node: At<'_>) -> Option<At<'_>> {
    node.extension(INSTANCING)?.get("attributes").filter(|it| it.inside().next().is_some())
}

/// How many times `node` shows its mesh.
pub(super) fn count(document: &Document, node: At<'_>) -> Result<usize> {
    let mut count = None;
    for at in attributes(node).into_iter().flat_map(At::inside) {
        let found = document.accessor(at)?.count;
        if *count.get_or_insert(found) != found {
            return Err(at.error(format!("has {found} elements, unlike the other attributes")));
        }
    }
    Ok(count.unwrap_or(1))
}

/// From the mesh's frame to that of `node`, for each time.
pub(super) fn offsets(document: &Document, node: At<'_>) -> Result<Vec<Affine3A>> {
    let Some(attributes) = attributes(node) else { return Ok(vec![Affine3A::IDENTITY]) };
    let vectors = |key| attributes.optional(key, |at| document.vectors::<Vec3, 3>(at));
    let (locations, scales) = (vectors("TRANSLATION")?, vectors("SCALE")?);
    let rotations = attributes.optional("ROTATION", |at| document.vectors::<Vec4, 4>(at))?;
    let offset = |index: usize| {
        let rotation = rotations.as_ref().and_then(|all| unit(Quat::from_vec4(all[index])));
        Affine3A::from_scale_rotation_translation(
            scales.as_ref().map_or(Vec3::ONE, |all| all[index]),
            rotation.unwrap_or(Quat::IDENTITY),
            locations.as_ref().map_or(Vec3::ZERO, |all| all[index]),
        )
    };
    Ok((0..count(document, node)?).map(offset).collect())
}
