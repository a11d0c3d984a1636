//! From an OBJ's corners to indexed vertices.

use std::cell::LazyCell;
use std::collections::HashMap;

use jointwise::glam::{DVec3, Vec2, Vec3, Vec4};

use super::polygon;
use super::statements::{Contents, Corner, Faces};
use crate::Mesh;

/// Where a corner without a normal of its own gets one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shading {
    Own,
    /// From this face.
    Flat(usize),
    /// From the faces round its point in this smoothing group.
    Smooth(u32),
}

/// Corners that agree in everything become one vertex. What only some have, the others are given.
pub(super) fn mesh(
    contents: &Contents<'_>,
    colors: &[Option<Vec4>],
    faces: &Faces<'_>,
    origin: DVec3,
) -> Mesh {
    let all = || faces.corners.iter().chain(faces.lines.as_flattened()).chain(&faces.points);
    let point = |corner: &Corner| contents.points[corner.point as usize] - origin;
    let color = |corner: &Corner| *colors.get(corner.point as usize)?;
    let normal = |corner: &Corner| contents.normals[corner.normal? as usize];
    let smooth = smooth_normals(faces, point, |corner| normal(corner).is_none());
    let has_colors = all().any(|corner| color(corner).is_some());
    let has_normals = !smooth.is_empty() || all().any(|corner| normal(corner).is_some());
    let has_uvs = all().any(|corner| corner.uv.is_some());

    let (mut mesh, mut known) = (Mesh::default(), HashMap::new());
    let mut vertex = |corner: &Corner, shading: Shading, flat: &dyn Fn() -> Vec3| {
        let shading = if has_normals && normal(corner).is_none() { shading } else { Shading::Own };
        *known.entry((*corner, shading)).or_insert_with(|| {
            let made = || match shading {
                Shading::Smooth(group) => {
                    smooth.get(&(corner.point, group))?.try_normalize().map(|it| it.as_vec3())
                }
                _ => None,
            };
            mesh.positions.push(point(corner).as_vec3());
            mesh.normals
                .extend(has_normals.then(|| normal(corner).or_else(made).unwrap_or_else(flat)));
            let uv = corner.uv.map_or(Vec2::ZERO, |uv| contents.uvs[uv as usize]);
            mesh.uvs.extend(has_uvs.then_some(Vec2::new(uv.x, 1.0 - uv.y)));
            mesh.colors.extend(has_colors.then(|| color(corner).unwrap_or(Vec4::ONE)));
            mesh.positions.len() as u32 - 1
        })
    };
    let mut triangles = Vec::new();
    for (face, (corners, group)) in faces.iter().enumerate() {
        let outline: Vec<DVec3> = corners.iter().map(point).collect();
        let flat = LazyCell::new(|| polygon::normal(&outline).map_or(Vec3::Y, |n| n.as_vec3()));
        let shading = if group == 0 { Shading::Flat(face) } else { Shading::Smooth(group) };
        let cut = polygon::triangles(&outline).into_iter();
        triangles.extend(
            cut.map(|triangle| triangle.map(|place| vertex(&corners[place], shading, &|| *flat))),
        );
    }
    let mut loose = |corner: Corner| vertex(&corner, Shading::Own, &|| Vec3::Y);
    let lines = faces.lines.iter().map(|line| line.map(&mut loose)).collect();
    let points = faces.points.iter().copied().map(loose).collect();
    Mesh { triangles, lines, points, ..mesh }
}

/// By point and smoothing group: the normals of the faces round it, weighted by their angles there.
fn smooth_normals(
    faces: &Faces<'_>,
    point: impl Fn(&Corner) -> DVec3,
    lacks_normal: impl Fn(&Corner) -> bool,
) -> HashMap<(u32, u32), DVec3> {
    let mut sums = HashMap::new();
    for (corners, group) in
        faces.iter().filter(|face| face.1 != 0 && face.0.iter().any(&lacks_normal))
    {
        let outline: Vec<DVec3> = corners.iter().map(&point).collect();
        let Some(normal) = polygon::normal(&outline) else { continue };
        for (place, corner) in corners.iter().enumerate() {
            let edge = |step: usize| {
                (outline[(place + step) % outline.len()] - outline[place]).normalize_or_zero()
            };
            let angle = edge(1).dot(edge(outline.len() - 1)).clamp(-1.0, 1.0).acos();
            *sums.entry((corner.point, group)).or_default() += normal * angle;
        }
    }
    sums
}
