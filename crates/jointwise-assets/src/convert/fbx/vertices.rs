//! Polygons to indexed triangles, lines and points.

use std::collections::HashMap;

use jointwise::glam::{DVec3, Vec2, Vec3, Vec4};

use super::vector;
use crate::Mesh;
use crate::convert::surface::linear_from_srgb;

/// Corners that agree in everything become one vertex.
struct Vertices<'a> {
    mesh: &'a ufbx::Mesh,
    uv_sets: Vec<&'a ufbx::VertexVec2>,
    color_sets: Vec<&'a ufbx::VertexVec4>,
    has_tangents: bool,
    out: Mesh,
    /// The FBX vertex of each.
    sources: Vec<usize>,
    /// By FBX vertex and the bits of all else.
    known: HashMap<Vec<u32>, u32>,
}

/// The sets of texture coordinates that `mesh` has, in the order of the glTF's.
pub(super) fn uv_sets(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::UvSet> {
    mesh.uv_sets.iter().filter(|set| set.vertex_uv.exists)
}

/// The faces of `part`, with the FBX vertex of each of their vertices.
pub(super) fn of_part(mesh: &ufbx::Mesh, part: &ufbx::MeshPart) -> (Mesh, Vec<usize>) {
    let uv_sets: Vec<_> = uv_sets(mesh).map(|set| &set.vertex_uv).collect();
    let color_sets: Vec<_> =
        mesh.color_sets.iter().map(|set| &set.vertex_color).filter(|set| set.exists).collect();
    let out = Mesh {
        more_uvs: vec![Vec::new(); uv_sets.len()],
        more_colors: vec![Vec::new(); color_sets.len()],
        ..Mesh::default()
    };
    let has_tangents = mesh.vertex_tangent.exists
        && mesh.vertex_bitangent.exists
        && mesh.vertex_normal.exists
        && !uv_sets.is_empty();
    let mut vertices = Vertices {
        mesh,
        uv_sets,
        color_sets,
        has_tangents,
        out,
        sources: Vec::new(),
        known: HashMap::new(),
    };
    let mut corners = vec![0; 3 * mesh.max_face_triangles];
    for face in part.face_indices.iter().map(|&face| mesh.faces[face as usize]) {
        match face.num_indices {
            0 => {}
            1 => {
                let point = vertices.add(face.index_begin);
                vertices.out.points.push(point);
            }
            2 => {
                let line = [0, 1].map(|end| vertices.add(face.index_begin + end));
                vertices.out.lines.push(line);
            }
            _ => {
                let count = ufbx::triangulate_face(&mut corners, mesh, face) as usize;
                for three in &corners.as_chunks::<3>().0[..count] {
                    let triangle = three.map(|corner| vertices.add(corner));
                    vertices.out.triangles.push(triangle);
                }
            }
        }
    }
    let Vertices { mut out, sources, .. } = vertices;
    if !out.more_uvs.is_empty() {
        out.uvs = out.more_uvs.remove(0);
    }
    if !out.more_colors.is_empty() {
        out.colors = out.more_colors.remove(0);
    }
    (out, sources)
}

/// The segments of a line, in its colour.
pub(super) fn of_line(curve: &ufbx::LineCurve) -> Mesh {
    let positions: Vec<_> =
        curve.control_points.iter().map(|&point| vector(point).as_vec3()).collect();
    let mut mesh = Mesh::new(positions, Vec::new());
    for segment in &curve.segments {
        let points = curve
            .point_indices
            .iter()
            .skip(segment.index_begin as usize)
            .take(segment.num_indices as usize);
        let points: Vec<u32> =
            points.copied().filter(|&point| (point as usize) < mesh.positions.len()).collect();
        mesh.lines.extend(points.windows(2).map(|pair| [pair[0], pair[1]]));
    }
    mesh.material.base_color = finite(vector(curve.color).as_vec3()).extend(1.0);
    mesh
}

/// A mesh that has no faces, as its points.
pub(super) fn of_cloud(mesh: &ufbx::Mesh) -> Mesh {
    let positions = mesh.vertices.iter().map(|&point| vector(point).as_vec3()).collect();
    let points = (0..mesh.vertices.len() as u32).collect();
    Mesh { name: mesh.element.name.to_string(), points, ..Mesh::new(positions, Vec::new()) }
}

fn finite(vector: Vec3) -> Vec3 {
    if vector.is_finite() { vector } else { Vec3::ZERO }
}

impl Vertices<'_> {
    fn add(&mut self, corner: u32) -> u32 {
        let (mesh, corner) = (self.mesh, corner as usize);
        let vertex = mesh.vertex_indices[corner];
        let direction = |of: &ufbx::VertexVec3| vector(of[corner]).as_vec3().normalize_or_zero();
        let normal = mesh.vertex_normal.exists.then(|| direction(&mesh.vertex_normal));
        let tangent = normal.filter(|_| self.has_tangents).map(|normal| {
            let along = direction(&mesh.vertex_tangent);
            along.extend(normal.cross(along).dot(direction(&mesh.vertex_bitangent)).signum())
        });
        let uvs = self.uv_sets.iter().map(|set| {
            finite(Vec3::new(set[corner].x as f32, 1.0 - set[corner].y as f32, 0.0)).truncate()
        });
        let colors = self.color_sets.iter().map(|set| {
            let ufbx::Vec4 { x, y, z, w } = set[corner];
            finite(linear_from_srgb(DVec3::new(x, y, z))).extend(if w < 1.0 {
                w.max(0.0) as f32
            } else {
                1.0
            })
        });
        let numbers = (normal
            .iter()
            .flat_map(Vec3::to_array)
            .chain(uvs.clone().flat_map(|uv: Vec2| uv.to_array())))
        .chain(tangent.into_iter().chain(colors.clone()).flat_map(|four: Vec4| four.to_array()));
        *self.known.entry(numbers.map(f32::to_bits).chain([vertex]).collect()).or_insert_with(
            || {
                self.sources.push(vertex as usize);
                self.out.positions.push(vector(mesh.vertices[vertex as usize]).as_vec3());
                self.out.normals.extend(normal);
                self.out.tangents.extend(tangent);
                self.out.more_uvs.iter_mut().zip(uvs).for_each(|(set, uv)| set.push(uv));
                self.out
                    .more_colors
                    .iter_mut()
                    .zip(colors)
                    .for_each(|(set, color)| set.push(color));
                self.sources.len() as u32 - 1
            },
        )
    }
}
