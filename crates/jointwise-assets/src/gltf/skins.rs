//! A glTF's skins.

use jointwise::glam::{Affine3A, Mat4};

use super::json::At;
use super::{Document, Hierarchy, List, Shape};
use crate::{ModelSkin, Result, limits};

pub(crate) fn read_skins(document: &Document, hierarchy: &Hierarchy) -> Result<Vec<ModelSkin>> {
    let mut decoded = 0;
    for skin in document.items(List::Skins) {
        if let Some(binds) = skin?.at().get("inverseBindMatrices") {
            decoded += document.accessor(binds)?.decoded_size();
        }
    }
    limits::check_held("the skins unpack to", decoded, 3)?;
    document.items(List::Skins).map(|skin| read_skin(document, hierarchy, skin?.at())).collect()
}

fn read_skin(document: &Document, hierarchy: &Hierarchy, skin: At<'_>) -> Result<ModelSkin> {
    let joint = |at| Ok(hierarchy.ids[document.index(List::Nodes, at)?]);
    let joints: Vec<_> = skin.list("joints")?.into_iter().map(joint).collect::<Result<_>>()?;
    if joints.is_empty() {
        return Err(skin.error("has no `joints`"));
    }
    let inverse_binds = skin.optional("inverseBindMatrices", |at| {
        let numbers = document.floats(at, Shape::Mat4)?;
        let matrices = numbers.as_chunks::<16>().0;
        let matrices = matrices.get(..joints.len()).ok_or_else(|| {
            at.error(format!("has {} matrices for {} joints", matrices.len(), joints.len()))
        })?;
        Ok(matrices.iter().map(|m| Affine3A::from_mat4(Mat4::from_cols_array(m))).collect())
    })?;
    let inverse_binds = inverse_binds.unwrap_or_else(|| vec![Affine3A::IDENTITY; joints.len()]);
    Ok(ModelSkin { name: skin.name()?.to_owned(), joints, inverse_binds })
}
