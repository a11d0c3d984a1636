//! Wavefront OBJ: a node for each object or group, with a mesh part for each of its materials.

mod library;
mod polygon;
mod statements;

use std::cell::LazyCell;
use std::collections::HashMap;

use jointwise::Transform;
use jointwise::glam::{DVec3, Vec2, Vec3, Vec4};

use super::origin::origin_for;
use super::words::Words;
use crate::input::Folder;
use crate::{Error, GltfBuilder, Mesh, Result};
use library::Library;
use statements::{Contents, Corner, Faces};

/// What has no name of its own takes `stem`, the file's.
pub(super) fn read(text: &str, stem: &str, folder: &mut Folder) -> Result<GltfBuilder> {
    let contents = Contents::read(Words::new(text), &mut folder.warnings)?;
    if contents.objects.is_empty() {
        return Err(Error::invalid("the file has no face"));
    }
    let mut library = Library::read(&contents.libraries, stem, folder);
    let origin = origin_for(&contents.points);
    let mut builder = GltfBuilder::new();
    for object in &contents.objects {
        let name = if object.name.is_empty() { stem } else { &object.name };
        let part = |faces: &Faces<'_>| {
            let mut mesh = mesh(&contents, faces, origin);
            name.clone_into(&mut mesh.name);
            library.dress(&mut mesh, &faces.material);
            mesh
        };
        let mesh = builder.add_mesh(object.parts.iter().map(part).collect())?;
        let node = builder.add_node(name, None, Transform::from_location(origin.as_vec3()));
        builder.set_mesh(node, mesh);
    }
    Ok(builder)
}

/// Corners that agree in everything become one vertex. What only some have, the others are given.
fn mesh(contents: &Contents<'_>, faces: &Faces<'_>, origin: DVec3) -> Mesh {
    let color = |corner: &Corner| *contents.colors.get(corner.point as usize)?;
    let normal = |corner: &Corner| contents.normals[corner.normal? as usize];
    let has_colors = faces.corners.iter().any(|corner| color(corner).is_some());
    let has_normals = faces.corners.iter().any(|corner| normal(corner).is_some());
    let has_uvs = faces.corners.iter().any(|corner| corner.uv.is_some());
    let (mut mesh, mut known) = (Mesh::default(), HashMap::new());
    for (face, corners) in faces.iter().enumerate() {
        let point = |corner: &Corner| contents.points[corner.point as usize] - origin;
        let outline: Vec<DVec3> = corners.iter().map(point).collect();
        let flat = LazyCell::new(|| polygon::normal(&outline).map_or(Vec3::Y, |n| n.as_vec3()));
        let mut vertex = |place: usize| {
            let corner = &corners[place];
            let flat_in = (has_normals && normal(corner).is_none()).then_some(face);
            *known.entry((*corner, flat_in)).or_insert_with(|| {
                mesh.positions.push(outline[place].as_vec3());
                mesh.normals.extend(has_normals.then(|| normal(corner).unwrap_or_else(|| *flat)));
                let uv = || corner.uv.map_or(Vec2::ZERO, |uv| contents.uvs[uv as usize]);
                mesh.uvs.extend(has_uvs.then(uv));
                mesh.colors.extend(has_colors.then(|| color(corner).unwrap_or(Vec4::ONE)));
                mesh.positions.len() as u32 - 1
            })
        };
        let triangles = polygon::triangles(&outline).into_iter();
        mesh.triangles.extend(triangles.map(|triangle| triangle.map(&mut vertex)));
    }
    mesh
}
