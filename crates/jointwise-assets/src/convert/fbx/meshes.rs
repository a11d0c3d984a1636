//! Polygons to indexed triangles, with their skins and blend shapes.

use std::collections::HashMap;

use jointwise::glam::{Affine3A, DAffine3, DVec4, Vec2};

use super::materials::{Materials, base_texture};
use super::nodes::{Plain, id};
use super::{shapes, vector};
use crate::input::Folder;
use crate::mesh::strongest_four;
use crate::{Error, GltfBuilder, Mesh, MeshRef, NodeRef, Result, limits};

/// A node whose mesh has morph targets, with their blend channels.
pub(super) type Morphing<'a> = (NodeRef, Vec<&'a ufbx::BlendChannel>);

pub(super) fn add<'a>(
    builder: &mut GltfBuilder,
    scene: &'a ufbx::Scene,
    nodes: &[Plain],
    folder: &mut Folder,
) -> Result<Vec<Morphing<'a>>> {
    let mut materials = Materials::new(folder);
    // Instances of a mesh share it, unless their materials differ.
    let mut added: HashMap<(u32, Vec<u32>), (MeshRef, Option<Binding>)> = HashMap::new();
    let (mut morphing, mut size) = (Vec::new(), 0);
    for (holder, node) in scene.nodes.iter().zip(nodes) {
        let (Some(mesh), Some(node)) = (holder.mesh.as_deref(), node.node) else { continue };
        if mesh.num_triangles == 0 {
            continue;
        }
        let channels = shapes::channels(mesh);
        let key =
            (mesh.element.typed_id, holder.materials.iter().map(|m| m.element.typed_id).collect());
        if !added.contains_key(&key) {
            let targets: u64 = channels.iter().map(|channel| channel.keyframes.len() as u64).sum();
            size += (12 * mesh.num_vertices as u64).saturating_mul(1 + targets);
            limits::check_bytes("the meshes unpack to", size)?;
            let binding = Binding::of(mesh, nodes)?;
            let parts = parts(holder, mesh, binding.as_ref(), &mut materials);
            added.insert(key.clone(), (builder.add_mesh(parts)?, binding));
        }
        let (reference, binding) = &added[&key];
        builder.set_mesh(node, *reference);
        if let Some(binding) = binding {
            let joints: Vec<_> = binding.joints.iter().map(|joint| joint.unwrap_or(node)).collect();
            builder.set_skin(node, &joints, &binding.inverse_binds)?;
        }
        morphing.extend((!channels.is_empty()).then_some((node, channels)));
    }
    Ok(morphing)
}

/// A mesh's skin.
struct Binding {
    /// `None` is the mesh's own node, which vertices without a weight follow.
    joints: Vec<Option<NodeRef>>,
    inverse_binds: Vec<Affine3A>,
    /// By the mesh's vertex.
    influences: Vec<([u16; 4], [f32; 4])>,
}

impl Binding {
    fn of(mesh: &ufbx::Mesh, nodes: &[Plain]) -> Result<Option<Self>> {
        let Some(skin) = mesh.skin_deformers.first() else { return Ok(None) };
        if skin.clusters.len() >= usize::from(u16::MAX) {
            return Err(Error::invalid(format!(
                "the skin of `{}` has too many joints",
                mesh.element.name
            )));
        }
        let mut binding =
            Self { joints: Vec::new(), inverse_binds: Vec::new(), influences: Vec::new() };
        let mut places = HashMap::new();
        let mut place = |joint: Option<NodeRef>, bind: Affine3A| {
            *places.entry(joint).or_insert_with(|| {
                binding.joints.push(joint);
                binding.inverse_binds.push(bind);
                binding.joints.len() as u16 - 1
            })
        };
        let of_cluster = |cluster: &ufbx::Ref<ufbx::SkinCluster>| {
            let bone = nodes[id(cluster.bone_node.as_ref()?)].node?;
            Some(place(Some(bone), affine(&cluster.geometry_to_bone)))
        };
        let clusters: Vec<Option<u16>> = skin.clusters.iter().map(of_cluster).collect();
        for vertex in 0..mesh.num_vertices {
            let range =
                skin.vertices.get(vertex).map_or((0, 0), |v| (v.weight_begin, v.num_weights));
            let weights = skin.weights.iter().skip(range.0 as usize).take(range.1 as usize);
            let weighs = |w: &ufbx::SkinWeight| {
                Some(((*clusters.get(w.cluster_index as usize)?)?, w.weight as f32))
            };
            let mut all: Vec<_> =
                weights.filter_map(weighs).filter(|(_, weight)| *weight > 0.0).collect();
            if all.is_empty() {
                all.push((place(None, Affine3A::IDENTITY), 1.0));
            }
            binding.influences.push(strongest_four(&mut all));
        }
        Ok(Some(binding))
    }
}

fn affine(m: &ufbx::Matrix) -> Affine3A {
    let columns =
        [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    DAffine3::from_cols_array(&columns).as_affine3a()
}

fn parts(
    holder: &ufbx::Node,
    mesh: &ufbx::Mesh,
    binding: Option<&Binding>,
    materials: &mut Materials<'_>,
) -> Vec<Mesh> {
    let name = if mesh.element.name.is_empty() { &holder.element.name } else { &mesh.element.name };
    let read = |part: &ufbx::MeshPart| {
        let index = part.index as usize;
        let material =
            holder.materials.get(index).or(mesh.materials.get(index)).map(|material| &**material);
        let (mut triangles, vertices) = triangulate(mesh, part, material.and_then(base_texture));
        if let Some(material) = material {
            triangles.material = materials.read(material, !triangles.uvs.is_empty());
        }
        if let Some(binding) = binding {
            (triangles.joints, triangles.weights) =
                vertices.iter().map(|&v| binding.influences[v]).unzip();
        }
        triangles.morph_targets = shapes::channels(mesh)
            .into_iter()
            .flat_map(|c| shapes::targets(c, &vertices))
            .collect();
        Mesh { name: name.to_string(), ..triangles }
    };
    mesh.material_parts.iter().filter(|part| part.num_triangles > 0).map(read).collect()
}

/// Corners that agree in everything become one vertex. Also gives the FBX vertex of each.
fn triangulate(
    mesh: &ufbx::Mesh,
    part: &ufbx::MeshPart,
    texture: Option<&ufbx::Texture>,
) -> (Mesh, Vec<usize>) {
    let named_set =
        texture.and_then(|texture| mesh.uv_sets.iter().find(|set| *set.name == *texture.uv_set));
    let uvs = named_set.map_or(&mesh.vertex_uv, |set| &set.vertex_uv);
    let to_texture = texture
        .filter(|t| t.has_uv_transform)
        .map_or(Affine3A::IDENTITY, |t| affine(&t.uv_to_texture));
    let (mut out, mut vertices, mut known) = (Mesh::default(), Vec::new(), HashMap::new());
    let mut add_corner = |corner: u32| {
        let corner = corner as usize;
        let vertex = mesh.vertex_indices[corner] as usize;
        let normal =
            mesh.vertex_normal.exists.then(|| vector(mesh.vertex_normal[corner]).as_vec3());
        let uv = uvs.exists.then(|| {
            let uv = Vec2::new(uvs[corner].x as f32, uvs[corner].y as f32);
            let uv = to_texture.transform_point3(uv.extend(0.0));
            Vec2::new(uv.x, 1.0 - uv.y)
        });
        let color = mesh.vertex_color.exists.then(|| {
            let ufbx::Vec4 { x, y, z, w } = mesh.vertex_color[corner];
            DVec4::new(x, y, z, w).as_vec4()
        });
        let key = (
            vertex,
            normal.map(|normal| normal.to_array().map(f32::to_bits)),
            uv.map(|uv| uv.to_array().map(f32::to_bits)),
            color.map(|color| color.to_array().map(f32::to_bits)),
        );
        *known.entry(key).or_insert_with(|| {
            vertices.push(vertex);
            out.positions.push(vector(mesh.vertices[vertex]).as_vec3());
            out.normals.extend(normal.map(|normal| normal.normalize_or_zero()));
            out.uvs.extend(uv.map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO }));
            out.colors.extend(color);
            vertices.len() as u32 - 1
        })
    };
    let (mut corners, mut triangles) = (vec![0; 3 * mesh.max_face_triangles], Vec::new());
    for &face in &part.face_indices {
        let count = ufbx::triangulate_face(&mut corners, mesh, mesh.faces[face as usize]) as usize;
        triangles.extend(
            corners.as_chunks::<3>().0[..count].iter().map(|three| three.map(&mut add_corner)),
        );
    }
    (Mesh { triangles, ..out }, vertices)
}
