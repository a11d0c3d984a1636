//! Primitives compressed with `KHR_draco_mesh_compression`, made plain.

use std::collections::BTreeMap;

use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute, PointIndex,
};
use serde_json::{Value, json};

use super::accessor::Accessor;
use super::buffers::View;
use super::extensions::DRACO;
use super::json::{self, At};
use super::{Component, Document, List, Shape};
use crate::{Result, limits};

/// An accessor with the data that it stood for.
struct Plain {
    accessor: Value,
    bytes: Vec<u8>,
    /// `None` for indices.
    stride: Option<usize>,
}

/// Gives the accessors of compressed primitives views of their own.
pub(super) fn decode(document: &mut Document) -> Result<()> {
    let (mut plain, mut size) = (BTreeMap::new(), 0);
    for index in 0..document.count(List::Meshes) {
        let item = document.item(List::Meshes, index)?;
        let mut bare_faces = Vec::new();
        for (place, primitive) in item.at().list("primitives")?.into_iter().enumerate() {
            if let Some(packed) = primitive.extension(DRACO) {
                let faces = decode_primitive(document, primitive, packed, &mut plain, &mut size)?;
                bare_faces.push((place, faces));
            }
        }
        if bare_faces.is_empty() {
            continue;
        }
        let mut mesh = item.value;
        for (place, faces) in bare_faces {
            let primitive = &mut mesh["primitives"][place];
            json::remove_extension(primitive, DRACO);
            // A strip comes out of the decoder as separate triangles.
            json::remove(primitive, &["mode"]);
            if let Some(faces) = faces {
                let accessor = document.push(List::Accessors, Value::Null);
                primitive["indices"] = accessor.into();
                plain.insert(accessor, faces);
            }
        }
        document.replace(List::Meshes, index, mesh);
    }
    plain.into_iter().for_each(|(index, plain)| store(document, index, plain));
    Ok(())
}

fn store(document: &mut Document, index: usize, Plain { mut accessor, bytes, stride }: Plain) {
    let view =
        stride.map_or(json!({"target": 34963}), |n| json!({"target": 34962, "byteStride": n}));
    json::remove(&mut accessor, &["byteOffset"]);
    accessor["bufferView"] = document.push(List::Views, view).into();
    document.views.push(View { bytes: bytes.into(), stride, was_compressed: true });
    document.replace(List::Accessors, index, accessor);
}

/// Adds to `plain` and to its `size`. Gives the indices if the primitive has no accessor for them.
fn decode_primitive(
    document: &Document,
    primitive: At<'_>,
    packed: At<'_>,
    plain: &mut BTreeMap<usize, Plain>,
    size: &mut u64,
) -> Result<Option<Plain>> {
    let source = &document.views[document.index(List::Views, packed.require("bufferView")?)?].bytes;
    let attributes = primitive.require("attributes")?;
    let claimed = |at: At<'_>| document.follow(List::Accessors, at)?.at().require("count")?.whole();
    // A mesh has no more points than corners, and a strip no more faces than indices.
    let corners =
        claimed(primitive.get("indices").map_or_else(|| attributes.require("POSITION"), Ok)?)?
            as u64;
    limits::check_held("the mesh claims", 4 * corners, 8)
        .map_err(|error| primitive.place(error))?;
    let limits = DecodeLimits::default().with_max_faces(corners).with_max_points(3 * corners);
    let mut mesh = Mesh::new();
    let decoded =
        MeshDecoder::new().decode(&mut DecoderBuffer::new(source).with_limits(limits), &mut mesh);
    decoded.map_err(|cause| packed.error(format!("the compressed mesh is damaged: {cause}")))?;
    // Encoders weld points and drop empty faces without always mending the counts, so only a claim
    // far beyond the corners is false.
    let most = 6 * mesh.num_faces();
    for at in attributes.inside().chain(primitive.get("indices")) {
        if claimed(at)? > most {
            let faces = mesh.num_faces();
            return Err(at.error(format!(
                "claims {} elements, but the compressed mesh has {faces} faces",
                claimed(at)?
            )));
        }
    }
    let ids = packed.require("attributes")?;
    *size += 12 * mesh.num_faces() as u64 + 16 * (mesh.num_points() * ids.inside().count()) as u64;
    limits::check_bytes("the meshes unpack to", *size)?;
    for name in ids.value.as_object().into_iter().flat_map(|ids| ids.keys()) {
        let (id, target) = (ids.require(name)?, attributes.require(name)?);
        let attribute = mesh.attribute_by_unique_id(id.whole()? as u32);
        let attribute =
            attribute.ok_or_else(|| id.error("the compressed mesh has no such attribute"))?;
        let accessor = document.follow(List::Accessors, target)?;
        let is_all_weights = name == "WEIGHTS_0" && attributes.get("WEIGHTS_1").is_none();
        plain.insert(
            target.whole()?,
            vertex_data(accessor.at(), attribute, mesh.num_points(), is_all_weights)?,
        );
    }
    let Some(indices) = primitive.get("indices") else { return Ok(Some(faces(&mesh, json!({})))) };
    plain.insert(indices.whole()?, faces(&mesh, document.follow(List::Accessors, indices)?.value));
    Ok(None)
}

fn faces(mesh: &Mesh, mut accessor: Value) -> Plain {
    let component = if mesh.num_points() < 1 << 16 { Component::U16 } else { Component::U32 };
    let corners = mesh.faces().iter().flatten();
    let bytes = corners
        .flat_map(|corner| corner.0.to_le_bytes().into_iter().take(component.size()))
        .collect();

    accessor["componentType"] = (component as u32).into();
    accessor["count"] = (3 * mesh.num_faces()).into();
    accessor["type"] = Shape::Scalar.name().into();
    Plain { accessor, bytes, stride: None }
}

fn vertex_data(
    at: At<'_>,
    attribute: &PointAttribute,
    count: usize,
    is_all_weights: bool,
) -> Result<Plain> {
    let Accessor { shape, component, .. } = Accessor::describe(at)?;
    let stored = match attribute.data_type() {
        DataType::Int8 => Some(Component::I8),
        DataType::Uint8 => Some(Component::U8),
        DataType::Int16 => Some(Component::I16),
        DataType::Uint16 => Some(Component::U16),
        DataType::Int32 | DataType::Uint32 => Some(Component::U32),
        DataType::Float32 => Some(Component::F32),
        _ => None,
    };
    let misfit = || at.error("does not fit the compressed mesh's attribute");
    let width = shape.width();
    let stored =
        stored.filter(|_| usize::from(attribute.num_components()) == width).ok_or_else(misfit)?;
    let stride = (width * component.size()).next_multiple_of(4);
    let (mut bytes, mut element) = (Vec::with_capacity(count * stride), vec![0.0; width]);

    for point in 0..count {
        let start = attribute.mapped_index(PointIndex(point as u32)).0 as usize
            * attribute.byte_stride() as usize;
        let source = attribute
            .buffer()
            .data()
            .get(start..start + width * stored.size())
            .ok_or_else(misfit)?;
        element
            .iter_mut()
            .zip(source.chunks(stored.size()))
            .for_each(|(n, bytes)| *n = stored.decode(bytes));
        let sum: f64 = element.iter().sum();
        if is_all_weights && component == Component::F32 && sum > 0.0 {
            // Quantising has left them short of 1.
            element.iter_mut().for_each(|weight| *weight = f64::from((*weight / sum) as f32));
        }
        for &number in &element {
            let bits = if component == Component::F32 {
                (number as f32).to_bits()
            } else {
                number as i64 as u32
            };
            bytes.extend_from_slice(&bits.to_le_bytes()[..component.size()]);
        }
        bytes.resize((point + 1) * stride, 0);
    }
    let mut accessor = at.value.clone();
    accessor["count"] = count.into();
    Ok(Plain { accessor, bytes, stride: Some(stride) })
}
