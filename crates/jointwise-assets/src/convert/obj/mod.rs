//! Wavefront OBJ: a node for each object or group, with a mesh part for each of its materials.

mod colors;
mod library;
mod material;
mod mesh;
mod polygon;
mod statements;

use jointwise::Transform;

use super::origin::origin_for;
use super::words::Words;
use crate::folder::Folder;
use crate::{GltfBuilder, Result, limits};
use library::Library;
use statements::{Contents, Faces};

/// What has no name of its own takes `stem`, the file's.
pub(super) fn read(text: &str, stem: &str, folder: &mut Folder) -> Result<GltfBuilder> {
    let contents = Contents::read(Words::new(text), &mut folder.warnings)?;
    let parts = || contents.objects.iter().flat_map(|object| &object.parts);
    limits::check_room("reading the file", PART_BYTES * parts().count() as u64)?;
    let mut library = Library::read(&contents.libraries, stem, folder);
    let origin = origin_for(&contents.points);
    let colors = match contents.colors.is_empty() {
        true => colors::linear(&colors::polypaint(text)),
        false => colors::linear(&contents.colors),
    };
    let mut builder = GltfBuilder::new();
    for object in &contents.objects {
        let name = if object.name.is_empty() { stem } else { &object.name };
        let part = |faces: &Faces<'_>| {
            let mut mesh = mesh::mesh(&contents, &colors, faces, origin);
            name.clone_into(&mut mesh.name);
            mesh.material = library.material(&faces.material, !mesh.uvs.is_empty());
            mesh
        };
        let mesh = builder.add_mesh(object.parts.iter().map(part).collect())?;
        let node = builder.add_node(name, None, Transform::from_location(origin.as_vec3()));
        builder.set_mesh(node, mesh);
    }
    Ok(builder)
}

/// About what a part takes however few its faces, from here to the opened model.
const PART_BYTES: u64 = 3_000;
