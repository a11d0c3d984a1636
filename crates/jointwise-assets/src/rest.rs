//! Meshes as they stand at rest.

use std::sync::Arc;

use jointwise::glam::{Affine3A, DMat4, Mat4, Vec3};

use crate::{Error, Mesh, MeshInstance, Model, Result, limits};

impl Model {
    /// By slot.
    pub(crate) fn rest_worlds(&self) -> Vec<DMat4> {
        let hierarchy = &self.0.hierarchy;
        let mut worlds = vec![DMat4::IDENTITY; hierarchy.nodes.len()];
        for (&node, file_node) in hierarchy.parents_first() {
            let above = file_node.parent.map(|parent| worlds[hierarchy.ids[parent].index()]);
            worlds[node.index()] = above.unwrap_or(DMat4::IDENTITY) * file_node.local();
        }
        worlds
    }
}

/// Moves each of `instances` into the model's frame. Products are taken in `f64`, so that a mesh
/// far from the origin is rounded once only.
pub(crate) fn place(model: &Model, instances: Vec<MeshInstance>) -> Result<Vec<MeshInstance>> {
    let size = instances.iter().map(|instance| instance.mesh.size()).sum();
    limits::check_held("the placed meshes take", size, 2)?;
    let worlds = model.rest_worlds();
    let skins: Vec<Vec<DMat4>> = (model.skins().iter())
        .map(|skin| skin.joints.iter().zip(&skin.inverse_binds))
        .map(|pairs| {
            pairs.map(|(j, bind)| worlds[j.index()] * Mat4::from(*bind).as_dmat4()).collect()
        })
        .collect();
    let place_one = |MeshInstance { node, skin, offset, mesh }| {
        let mut mesh: Mesh = Arc::unwrap_or_clone(mesh);
        morph(&mut mesh, &model.morph_weights(node, &[]));
        let world = worlds[node.index()] * Mat4::from(offset).as_dmat4();
        transform(&mut mesh, world, skin.map(|skin: usize| skins[skin].as_slice()));
        if !mesh.positions.iter().all(|position| position.is_finite()) {
            return Err(Error::invalid(format!("the mesh `{}` is too large at rest", mesh.name)));
        }
        Ok(MeshInstance { node, skin: None, offset: Affine3A::IDENTITY, mesh: Arc::new(mesh) })
    };
    instances.into_iter().map(place_one).collect()
}

fn morph(mesh: &mut Mesh, weights: &[f32]) {
    for (target, &weight) in std::mem::take(&mut mesh.morph_targets).iter().zip(weights) {
        let add = |(value, offset): (&mut Vec3, &Vec3)| *value += *offset * weight;
        mesh.positions.iter_mut().zip(&target.positions).for_each(add);
        mesh.normals.iter_mut().zip(&target.normals).for_each(add);
    }
}

fn transform(mesh: &mut Mesh, world: DMat4, skin: Option<&[DMat4]>) {
    let influences = Mesh {
        joints: std::mem::take(&mut mesh.joints),
        weights: std::mem::take(&mut mesh.weights),
        all_influences: std::mem::take(&mut mesh.all_influences),
        ..Mesh::default()
    };
    let mut mirrored = 0;
    for (vertex, position) in mesh.positions.iter_mut().enumerate() {
        let matrix = skin.map_or(world, |skin| {
            influences
                .influences(vertex)
                .map(|(joint, weight)| skin[joint] * f64::from(weight))
                .sum()
        });
        *position = (matrix * position.as_dvec3().extend(1.0)).truncate().as_vec3();
        let [x, y, z] = [0, 1, 2].map(|axis| matrix.col(axis).truncate());
        let handedness = x.cross(y).dot(z).signum();
        mirrored += usize::from(handedness < 0.0);
        if let Some(normal) = mesh.normals.get_mut(vertex) {
            let n = normal.as_dvec3() * handedness;
            let turned = y.cross(z) * n.x + z.cross(x) * n.y + x.cross(y) * n.z;
            *normal = turned.try_normalize().map_or(Vec3::Y, |unit| unit.as_vec3());
        }
        if let Some(tangent) = mesh.tangents.get_mut(vertex) {
            let along = (matrix * tangent.as_dvec4().with_w(0.0)).truncate().as_vec3();
            *tangent = along.normalize_or(Vec3::X).extend(tangent.w * handedness as f32);
        }
    }
    if 2 * mirrored > mesh.positions.len() {
        mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
}
