//! Each node's mesh, with its materials, skin and blend shapes.

use std::collections::HashMap;

use super::curves::Take;
use super::materials::Materials;
use super::nodes::Plain;
use super::properties::Property;
use super::skins::Binding;
use super::{shapes, vertices};
use crate::folder::Folder;
use crate::{GltfBuilder, Mesh, MeshRef, Result, limits};

/// Gives the morph weights and materials that takes may animate.
pub(super) fn add<'a>(
    builder: &mut GltfBuilder,
    scene: &'a ufbx::Scene,
    takes: &[Take<'_>],
    nodes: &[Plain],
    folder: &mut Folder,
) -> Result<Vec<Property<'a>>> {
    let mut materials = Materials::new(scene, takes, folder);
    // Instances of a mesh share it, unless their materials differ.
    let mut added: HashMap<(u32, Vec<u32>), (MeshRef, Option<Binding<'_>>)> = HashMap::new();
    let (mut properties, mut size) = (Vec::new(), Size::default());
    for (holder, plain) in scene.nodes.iter().zip(nodes) {
        let (Some(mesh), Some(node)) = (holder.mesh.as_deref(), plain.holder) else { continue };
        if !mesh.material_parts.iter().any(is_drawn) {
            if !mesh.vertices.is_empty() {
                size.add(16 * mesh.vertices.len() as u64)?;
                let cloud = builder.add_mesh(vec![vertices::of_cloud(mesh)])?;
                builder.set_mesh(node, cloud);
            }
            continue;
        }
        let key =
            (mesh.element.typed_id, holder.materials.iter().map(|m| m.element.typed_id).collect());
        if !added.contains_key(&key) {
            let binding = Binding::of(mesh, nodes)?;
            let parts = parts(holder, mesh, binding.as_ref(), &mut materials, &mut size)?;
            added.insert(key.clone(), (builder.add_mesh(parts)?, binding));
        }
        let (reference, binding) = &added[&key];
        builder.set_mesh(node, *reference);
        if let Some(binding) = binding {
            let joints: Vec<_> = binding.joints.iter().map(|joint| joint.unwrap_or(node)).collect();
            builder.set_skin(node, &joints, &binding.inverse_binds)?;
        }
        let channels = shapes::channels(mesh);
        properties.extend((!channels.is_empty()).then(|| shapes::property(node, channels)));
    }
    for curve in &scene.line_curves {
        let line = Mesh { name: curve.element.name.to_string(), ..vertices::of_line(curve) };
        if !line.lines.is_empty() {
            let line = builder.add_mesh(vec![line])?;
            let holders = curve.element.instances.iter().filter(|holder| holder.mesh.is_none());
            holders
                .filter_map(|holder| nodes[super::nodes::id(holder)].holder)
                .for_each(|node| builder.set_mesh(node, line));
        }
    }
    properties.extend(materials.into_properties());
    Ok(properties)
}

fn is_drawn(part: &ufbx::MeshPart) -> bool {
    part.num_triangles + part.num_line_faces + part.num_point_faces > 0
}

/// The bytes of the meshes so far.
#[derive(Default)]
struct Size(u64);

impl Size {
    fn add(&mut self, bytes: u64) -> Result<()> {
        self.0 = self.0.saturating_add(bytes);
        limits::check_held("the meshes unpack to", self.0, 3)
    }
}

fn parts<'a>(
    holder: &'a ufbx::Node,
    mesh: &'a ufbx::Mesh,
    binding: Option<&Binding<'_>>,
    materials: &mut Materials<'a, '_>,
    size: &mut Size,
) -> Result<Vec<Mesh>> {
    let name = if mesh.element.name.is_empty() { &holder.element.name } else { &mesh.element.name };
    let channels = shapes::channels(mesh);
    let targets: u64 = channels.iter().map(|channel| channel.keyframes.len() as u64).sum();
    let sets = (mesh.uv_sets.len() + mesh.color_sets.len()) as u64;
    limits::check_room("reading a mesh", mesh.num_indices as u64 * (160 + 32 * sets))?;
    let read = |part: &ufbx::MeshPart| {
        let (mut drawn, vertices) = vertices::of_part(mesh, part);
        let each = 12 * targets + binding.map_or(0, Binding::vertex_size);
        size.add(drawn.size() + each * vertices.len() as u64 + 400 * targets)?;
        let index = part.index as usize;
        if let Some(material) = holder.materials.get(index).or(mesh.materials.get(index)) {
            drawn.material = materials.read(material, mesh);
        }
        if let Some(binding) = binding {
            binding.skin(&mut drawn, &vertices);
        }
        drawn.morph_targets =
            channels.iter().flat_map(|channel| shapes::targets(channel, &vertices)).collect();
        Ok(Mesh { name: name.to_string(), ..drawn })
    };
    mesh.material_parts.iter().filter(|part| is_drawn(part)).map(read).collect()
}
