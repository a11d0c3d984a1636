//! Writing generated meshes, cameras and lights.

use std::collections::HashMap;

use jointwise::glam::{Affine3A, Mat4, Vec3, Vec4};
use serde_json::{Value, json};

use super::assembly::{Assembly, Piece};
use super::materials::Materials;
use super::{Attached, GltfBuilder};
use crate::gltf::{Component, List, Shape};
use crate::{Alpha, Error, Mesh, Result};

const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// glTF's `mode` of a list of triangles, which is the default.
const TRIANGLES: usize = 4;

/// Where generated things lie in the file.
pub(super) struct Generated {
    pub first_mesh: usize,
    pub first_camera: usize,
    pub first_light: usize,
    /// By identity.
    materials: HashMap<usize, Vec<usize>>,
}

impl Generated {
    pub fn places(&self, owner: Attached) -> (List, Vec<usize>) {
        match owner {
            Attached::Camera(index) => (List::Cameras, vec![self.first_camera + index]),
            Attached::Light(index) => (List::Lights, vec![self.first_light + index]),
            Attached::Material(identity) => {
                (List::Materials, self.materials.get(&identity).cloned().unwrap_or_default())
            }
        }
    }
}

pub(super) fn check(parts: &[Mesh]) -> Result<()> {
    let first = parts.first().ok_or_else(|| Error::invalid("a mesh needs at least one part"))?;
    let kind = |part: &Mesh| (part.morph_targets.len(), part.joints.is_empty());
    for part in parts {
        let unlike =
            (kind(part) != kind(first)).then_some("has parts that morph or skin differently");
        if let Some(fault) = fault(part).or(unlike) {
            return Err(Error::invalid(format!("the mesh `{}` {fault}", part.name)));
        }
    }
    Ok(())
}

fn fault(mesh: &Mesh) -> Option<&'static str> {
    let Mesh { positions, normals, tangents, uvs, colors, triangles, material, .. } = mesh;
    let offsets =
        || mesh.morph_targets.iter().flat_map(|target| [&target.positions, &target.normals]);
    let lengths = [normals.len(), tangents.len(), uvs.len(), colors.len(), mesh.joints.len()];
    let mut lengths = lengths.into_iter().chain(offsets().map(Vec::len));
    let sets = mesh.influence_sets().flat_map(|(joints, weights)| [joints.len(), weights.len()]);
    let mut sets =
        sets.chain(mesh.more_uvs.iter().map(Vec::len)).chain(mesh.more_colors.iter().map(Vec::len));
    let cutoff = if let Alpha::Mask(cutoff) = material.alpha { cutoff } else { 0.0 };
    let factors = [material.metallic, material.roughness, cutoff];
    let weights = mesh.influence_sets().flat_map(|set| set.1.as_flattened());
    let fours = mesh.more_colors.iter().chain([colors, tangents]).flatten();
    let finite = offsets().chain([positions, normals]).flatten().all(|vector| vector.is_finite())
        && mesh.morph_targets.iter().all(|target| target.weight.is_finite())
        && mesh.more_uvs.iter().chain([uvs]).flatten().all(|uv| uv.is_finite())
        && fours.chain([&material.base_color]).all(|color| color.is_finite())
        && weights.chain(&factors).all(|number| number.is_finite());
    Some(match () {
        () if triangles.is_empty() && mesh.lines.is_empty() && mesh.points.is_empty() => {
            "has no triangle"
        }
        () if drawn(mesh)
            .iter()
            .flat_map(|it| it.1)
            .any(|&index| index as usize >= positions.len()) =>
        {
            "has an index past its vertices"
        }
        () if lengths.any(|n| n != 0 && n != positions.len())
            || sets.any(|n| n != positions.len())
            || mesh.joints.len() != mesh.weights.len() =>
        {
            "has lists of vertex data that differ in length"
        }
        () if !finite => "has a number that is not finite",
        () if material.texture.is_some() && uvs.is_empty() => {
            "has a texture, but no coordinates for it"
        }
        () => return None,
    })
}

/// The indices of each of glTF's modes.
fn drawn(mesh: &Mesh) -> [(usize, &[u32]); 3] {
    [(TRIANGLES, mesh.triangles.as_flattened()), (1, mesh.lines.as_flattened()), (0, &mesh.points)]
}

pub(super) fn add<'a>(file: &mut Assembly<'a>, builder: &'a GltfBuilder) -> Generated {
    let [first_mesh, first_camera, first_light] =
        [List::Meshes, List::Cameras, List::Lights].map(|list| file.count(list));
    let mut materials = Materials::default();
    for parts in &builder.meshes {
        let primitives: Value =
            parts.iter().flat_map(|part| primitives(file, part, &mut materials)).collect();
        let mut mesh = json!({"name": parts[0].name, "primitives": primitives});
        if !parts[0].morph_targets.is_empty() {
            let names = parts[0].morph_targets.iter().map(|target| target.name.as_str());
            mesh["extras"]["targetNames"] = names.collect();
            mesh["weights"] = parts[0].morph_targets.iter().map(|target| target.weight).collect();
        }
        file.push(List::Meshes, mesh);
    }
    for (list, elements) in [(List::Cameras, &builder.cameras), (List::Lights, &builder.lights)] {
        elements.iter().for_each(|element| _ = file.push(list, element));
    }
    Generated { first_mesh, first_camera, first_light, materials: materials.by_identity }
}

pub(super) fn add_matrices(file: &mut Assembly<'_>, matrices: &[Affine3A]) -> usize {
    let piece = floats(matrices.iter().flat_map(|&matrix| Mat4::from(matrix).to_cols_array()));
    let accessor = file.describe(piece, Component::F32, Shape::Mat4, json!({}));
    file.push(List::Accessors, accessor)
}

fn primitives<'a>(
    file: &mut Assembly<'a>,
    mesh: &'a Mesh,
    materials: &mut Materials<'a>,
) -> Vec<Value> {
    let attributes = attributes(file, mesh);
    let uv_sets = if mesh.uvs.is_empty() { 0 } else { 1 + mesh.more_uvs.len() };
    let mut shared =
        json!({"attributes": attributes, "material": materials.add(file, &mesh.material, uv_sets)});
    if !mesh.morph_targets.is_empty() {
        shared["targets"] = morph_targets(file, mesh);
    }
    let primitive = |(mode, indices): (usize, &[u32])| {
        let mut primitive = shared.clone();
        primitive["indices"] = add_indices(file, indices, mesh.positions.len()).into();
        if mode != TRIANGLES {
            primitive["mode"] = mode.into();
        }
        primitive
    };
    drawn(mesh).into_iter().filter(|it| !it.1.is_empty()).map(primitive).collect()
}

fn attributes<'a>(file: &mut Assembly<'a>, mesh: &'a Mesh) -> Value {
    let mut attributes = json!({"POSITION": add_positions(file, &mesh.positions)});
    let mut add = |name: String, piece: Piece<'a>, component, shape| {
        if piece.len() > 0 {
            attributes[name] = add_attribute(file, piece, component, shape).into();
        }
    };
    let normals = mesh.normals.iter().flat_map(|normal| normal.normalize_or(Vec3::Y).to_array());
    add("NORMAL".into(), floats(normals), Component::F32, Shape::Vec3);
    let tangents = mesh.tangents.iter().filter(|_| !mesh.normals.is_empty());
    let tangents = tangents
        .flat_map(|it| it.truncate().normalize_or(Vec3::X).extend(it.w.signum()).to_array());
    add("TANGENT".into(), floats(tangents), Component::F32, Shape::Vec4);
    for (set, uvs) in
        [&mesh.uvs].into_iter().chain(&mesh.more_uvs).take_while(|it| !it.is_empty()).enumerate()
    {
        add(
            format!("TEXCOORD_{set}"),
            floats(uvs.iter().flat_map(|uv| uv.to_array())),
            Component::F32,
            Shape::Vec2,
        );
    }
    for (set, colors) in [&mesh.colors]
        .into_iter()
        .chain(&mesh.more_colors)
        .take_while(|it| !it.is_empty())
        .enumerate()
    {
        let colors = colors.iter().flat_map(|color| color.clamp(Vec4::ZERO, Vec4::ONE).to_array());
        add(format!("COLOR_{set}"), floats(colors), Component::F32, Shape::Vec4);
    }
    // glTF wants each joint once, and weights that add up to 1.
    let mut tidy = Mesh::default();
    tidy.set_influences(mesh.joints.len(), |vertex, all| {
        all.extend(
            mesh.influence_sets()
                .flat_map(|(joints, weights)| joints[vertex].into_iter().zip(weights[vertex])),
        );
    });
    for (set, (joints, weights)) in tidy.influence_sets().enumerate() {
        let joints = joints.as_flattened().iter().flat_map(|joint| joint.to_le_bytes());
        add(format!("JOINTS_{set}"), Piece::Owned(joints.collect()), Component::U16, Shape::Vec4);
        add(
            format!("WEIGHTS_{set}"),
            floats(weights.as_flattened().iter().copied()),
            Component::F32,
            Shape::Vec4,
        );
    }
    attributes
}

fn morph_targets<'a>(file: &mut Assembly<'a>, mesh: &'a Mesh) -> Value {
    let add = |target: &'a crate::MorphTarget| {
        let positions = if target.positions.is_empty() {
            let (count, zero) = (mesh.positions.len(), [0; 3]);
            let component = Component::F32 as u32;
            let zeros = json!({"componentType": component, "count": count, "type": "VEC3", "min": zero, "max": zero});
            file.push(List::Accessors, zeros)
        } else {
            add_positions(file, &target.positions)
        };
        let mut element = json!({"POSITION": positions});
        if !target.normals.is_empty() && !mesh.normals.is_empty() {
            let piece = Piece::Vectors(&target.normals);
            element["NORMAL"] = add_attribute(file, piece, Component::F32, Shape::Vec3).into();
        }
        element
    };
    mesh.morph_targets.iter().map(add).collect()
}

fn floats(numbers: impl Iterator<Item = f32>) -> Piece<'static> {
    Piece::Owned(numbers.flat_map(f32::to_le_bytes).collect())
}

fn add_attribute<'a>(
    file: &mut Assembly<'a>,
    piece: Piece<'a>,
    component: Component,
    shape: Shape,
) -> usize {
    let accessor = file.describe(piece, component, shape, json!({"target": ARRAY_BUFFER}));
    file.push(List::Accessors, accessor)
}

fn add_positions<'a>(file: &mut Assembly<'a>, positions: &'a [Vec3]) -> usize {
    let view = json!({"target": ARRAY_BUFFER});
    let mut accessor = file.describe(Piece::Vectors(positions), Component::F32, Shape::Vec3, view);
    accessor["min"] = json!(positions.iter().copied().fold(Vec3::MAX, Vec3::min).to_array());
    accessor["max"] = json!(positions.iter().copied().fold(Vec3::MIN, Vec3::max).to_array());
    file.push(List::Accessors, accessor)
}

fn add_indices(file: &mut Assembly<'_>, indices: &[u32], vertices: usize) -> usize {
    // The greatest value of a type restarts a strip, so no index may have it.
    let component = if vertices < 1 << 16 { Component::U16 } else { Component::U32 };
    let bytes =
        indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(component.size()));
    let view = json!({"target": ELEMENT_ARRAY_BUFFER});
    let accessor = file.describe(Piece::Owned(bytes.collect()), component, Shape::Scalar, view);
    file.push(List::Accessors, accessor)
}
