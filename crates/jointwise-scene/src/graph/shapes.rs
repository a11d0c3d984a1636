//! A `shape` or `shapes`, and the meshes that show it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use jointwise::glam::{DAffine3, DVec3, Quat, Vec2, Vec3};
use jointwise::physics::{Pose, Shape};
use jointwise_assets::{Mesh, Model};

use crate::file::node::{HeightFieldTable, ShapeTable};
use crate::file::transform::Turn;
use crate::file::{At, Numbers, Vector};
use crate::files::Files;
use crate::limits;
use crate::problem::{Locate, Result};

#[derive(Clone)]
pub struct Shaped {
    pub shape: Shape,
    /// Equal shapes share one.
    pub appearance: Arc<Appearance>,
}

/// How a shape is drawn. It is meshed only when something draws it.
pub enum Appearance {
    Plain(Shape),
    /// With the file's own normals and materials.
    Meshes(Vec<Mesh>),
    /// A compound, of which some part has such meshes.
    Parts(Vec<(Arc<Appearance>, Pose)>),
}

impl Appearance {
    pub fn meshes(&self) -> Vec<Mesh> {
        match self {
            Self::Plain(shape) => vec![plain_mesh(shape)],
            Self::Meshes(meshes) => meshes.clone(),
            Self::Parts(parts) => (parts.iter())
                .flat_map(|(part, pose)| part.meshes().into_iter().map(|mesh| moved(mesh, *pose)))
                .collect(),
        }
    }
}

fn moved(mut mesh: Mesh, pose: Pose) -> Mesh {
    for position in &mut mesh.positions {
        *position = pose.transform_point(*position);
    }
    for normal in &mut mesh.normals {
        *normal = pose.rotation * *normal;
    }
    for tangent in &mut mesh.tangents {
        *tangent = (pose.rotation * tangent.truncate()).extend(tangent.w);
    }
    mesh
}

/// The shapes made so far, by what was written.
#[derive(Default)]
pub struct Shapes(HashMap<String, Shaped>);

impl Shapes {
    /// What a table's `shape` or `shapes` gives, if anything.
    pub fn of_table(
        &mut self,
        shape: Option<&At<ShapeTable>>,
        shapes: Option<&At<Vec<At<ShapeTable>>>>,
        files: &mut Files,
    ) -> Result<Option<Shaped>> {
        let (tables, span) = match (shape, shapes) {
            (Some(_), Some(shapes)) => {
                let problem = shapes.problem("a table has a `shape` or `shapes`, not both");
                return Err(problem.help("move the `shape` into the list"));
            }
            (Some(shape), None) => (std::slice::from_ref(shape), shape.span),
            (None, Some(shapes)) if !shapes.is_empty() => (&shapes[..], shapes.span),
            _ => return Ok(None),
        };
        let parts = tables.iter().map(|table| Ok((self.centred(table, files)?, place(table))));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        if let [(only, pose)] = &parts[..]
            && *pose == Pose::IDENTITY
        {
            return Ok(Some(only.clone()));
        }
        let key = parts.iter().map(|(part, pose)| (Arc::as_ptr(&part.appearance), pose));
        let shaped = match self.0.entry(format!("{:?}", Vec::from_iter(key))) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(entry) => entry.insert(compound(&parts).at(span)?),
        };
        Ok(Some(shaped.clone()))
    }

    /// The shape without its `location` and `rotation`.
    fn centred(&mut self, table: &At<ShapeTable>, files: &mut Files) -> Result<Shaped> {
        let ShapeTable { cuboid, sphere, capsule, cylinder, mesh, height_field, .. } = &**table;
        let grid = height_field.as_ref().map(|field| {
            (Vec::from_iter(field.heights.iter().map(|row| &row.value)), field.size.value)
        });
        let written = format!("{:?}", (cuboid, sphere, capsule, cylinder, mesh.as_deref(), grid));
        if let Some(shaped) = self.0.get(&written) {
            return Ok(shaped.clone());
        }
        let shaped = match (*cuboid, *sphere, *capsule, *cylinder, mesh, height_field) {
            (Some(size), None, None, None, None, None) => Shape::cuboid(size.vec3()).map(plain),
            (None, Some(radius), None, None, None, None) => Shape::sphere(radius).map(plain),
            (None, None, Some(Numbers([radius, length])), None, None, None) => {
                Shape::capsule(radius, length).map(plain)
            }
            (None, None, None, Some(Numbers([radius, length])), None, None) => {
                Shape::cylinder(radius, length).map(plain)
            }
            (None, None, None, None, Some(file), None) => {
                Ok(of_model(&files.model(file)?).at(file.span)?)
            }
            (None, None, None, None, None, Some(field)) => Ok(plain(terrain(field)?)),
            _ => {
                let kinds = "`box`, `sphere`, `capsule`, `cylinder`, `mesh`, `height_field`";
                let problem = table.problem("a shape has exactly one kind");
                return Err(problem.help(format!("choose from {kinds}")));
            }
        };
        Ok(self.0.entry(written).or_insert(shaped.at(table.span)?).clone())
    }
}

fn plain(shape: Shape) -> Shaped {
    Shaped { appearance: Arc::new(Appearance::Plain(shape.clone())), shape }
}

fn place(table: &ShapeTable) -> Pose {
    let position = table.location.map_or(Vec3::ZERO, Vector::vec3);
    Pose::new(position, table.rotation.map_or(Quat::IDENTITY, Turn::to_quat))
}

fn compound(parts: &[(Shaped, Pose)]) -> Result<Shaped> {
    let shapes = parts.iter().map(|(part, pose)| (part.shape.clone(), *pose));
    let shape = Shape::compound(&Vec::from_iter(shapes))?;
    if parts.iter().all(|(part, _)| matches!(*part.appearance, Appearance::Plain(_))) {
        return Ok(plain(shape));
    }
    let parts = parts.iter().map(|(part, pose)| (part.appearance.clone(), *pose));
    Ok(Shaped { shape, appearance: Arc::new(Appearance::Parts(parts.collect())) })
}

fn terrain(HeightFieldTable { heights: rows, size }: &HeightFieldTable) -> Result<Shape> {
    let columns = rows.first().map_or(0, |row| row.len());
    if rows.len() < 2 || columns < 2 {
        return Err(rows.problem("`heights` needs at least two rows of two numbers"));
    }
    if let Some(row) = rows.iter().find(|row| row.len() != columns) {
        let problem = format!("this row has {} heights, but the first has {columns}", row.len());
        return Err(row.problem(problem));
    }
    if size.0.iter().any(|&side| side <= 0.0) {
        return Err(size.problem("`size` must be above 0"));
    }
    let spacing = Vec2::from(size.0) / Vec2::new(columns as f32 - 1.0, rows.len() as f32 - 1.0);
    let heights: Vec<_> = rows.iter().flat_map(|row| row.iter().copied()).collect();
    Shape::height_field(&heights, columns, spacing).at(rows.span)
}

fn of_model(model: &Model) -> Result<Shaped> {
    let meshes =
        model.meshes_at_rest()?.into_iter().map(|placed| Arc::unwrap_or_clone(placed.mesh));
    let meshes: Vec<_> = meshes.collect();
    let shape = merged(meshes.iter().map(|mesh| (mesh, DAffine3::IDENTITY)))?;
    Ok(Shaped { shape, appearance: Arc::new(Appearance::Meshes(meshes)) })
}

/// The meshes, each under its matrix, as one shape.
pub fn merged<'a>(meshes: impl Iterator<Item = (&'a Mesh, DAffine3)>) -> Result<Shape> {
    let meshes = meshes.map(|(mesh, matrix)| (&mesh.positions[..], &mesh.triangles[..], matrix));
    let (points, triangles) = joined(&Vec::from_iter(meshes), |point| point.as_vec3())?;
    Ok(Shape::mesh(&points, &triangles)?)
}

/// Points and triangles, with the matrix that places them.
type Placed<'a, P> = (&'a [P], &'a [[u32; 3]], DAffine3);

/// The points and triangles of all `meshes`, still facing outward. Each point is placed in f64,
/// and then made `stored`.
pub fn joined<P: Copy + Into<DVec3>>(
    meshes: &[Placed<'_, P>],
    stored: impl Fn(DVec3) -> P,
) -> Result<(Vec<P>, Vec<[u32; 3]>)> {
    limits::check_triangles(meshes.iter().map(|(_, faces, _)| faces.len()).sum())?;
    let (mut points, mut triangles) = (Vec::new(), Vec::new());
    for &(own, faces, matrix) in meshes {
        let (first, mirrors) = (points.len() as u32, matrix.matrix3.determinant() < 0.0);
        let wound = |&[a, b, c]: &[u32; 3]| if mirrors { [a, c, b] } else { [a, b, c] };
        triangles.extend(faces.iter().map(|face| wound(face).map(|at| first + at)));
        points.extend(own.iter().map(|&point| stored(matrix.transform_point3(point.into()))));
    }
    Ok((points, triangles))
}

/// Smooth where faces meet at a shallow angle, and sharp at edges.
fn plain_mesh(shape: &Shape) -> Mesh {
    const SMOOTH_COSINE: f32 = 0.75;
    let (points, triangles) = shape.to_triangles();
    let normal_of = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|corner| points[corner as usize].as_dvec3());
        (b - a).cross(c - a).normalize_or_zero().as_vec3()
    };
    let mut around = vec![Vec::new(); points.len()];
    for corners in &triangles {
        corners.iter().for_each(|&corner| around[corner as usize].push(normal_of(corners)));
    }
    let mut mesh = Mesh::default();
    let mut vertices = HashMap::new();
    for corners in &triangles {
        let face = normal_of(corners);
        let triangle = corners.map(|corner| {
            let alike =
                around[corner as usize].iter().filter(|other| other.dot(face) > SMOOTH_COSINE);
            let normal = alike.sum::<Vec3>().normalize_or(Vec3::Y);
            *vertices.entry((corner, normal.to_array().map(f32::to_bits))).or_insert_with(|| {
                mesh.positions.push(points[corner as usize]);
                mesh.normals.push(normal);
                mesh.positions.len() as u32 - 1
            })
        });
        mesh.triangles.push(triangle);
    }
    mesh
}
