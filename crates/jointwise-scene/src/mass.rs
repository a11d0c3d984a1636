//! The mass properties of a model's meshes.

use jointwise::glam::{DAffine3, DVec3};
use jointwise::physics::MassProperties;
use jointwise::{NodeId, Rig};
use jointwise_assets::Model;
use serde::Serialize;

use crate::problem::{Problem, Result};

/// How [`Scene::mass`](crate::Scene::mass) weighs a model.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct MassOptions {
    /// In kg/m³: by default 1000.
    pub density: f32,
    /// Every length is multiplied by this first: 0.001 for a file in millimetres.
    pub scale: f64,
    /// Whether to weigh the convex hull, which needs no closed mesh.
    pub hull: bool,
}

impl Default for MassOptions {
    fn default() -> Self {
        Self { density: 1000.0, scale: 1.0, hull: false }
    }
}

/// A model as one uniform solid. Serialized, it is what `jointwise mass --json` prints.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MassReport {
    /// In m³.
    pub volume: f32,
    /// In kilograms.
    pub mass: f32,
    /// The centre of mass, in model space.
    pub center: [f32; 3],
    /// The inertia tensor about the centre (kg·m²), by rows.
    pub inertia: [[f32; 3]; 3],
    /// The principal moments, ascending.
    pub moments: [f32; 3],
    /// The rotation of the principal axes, as a quaternion: x, y, z, w.
    pub axes: [f32; 4],
}

pub(crate) fn weigh(model: &Model, options: &MassOptions) -> Result<MassReport> {
    let MassOptions { density, scale, hull } = *options;
    for (name, value) in [("density", density.into()), ("scale", scale)] {
        if !(value > 0.0 && value.is_finite()) {
            return Err(Problem::new(format!("the {name} must be above 0, not {value}")));
        }
    }
    let (mut points, triangles) = surface(model)?;
    if triangles.is_empty() {
        return Err(Problem::new("there is no mesh to weigh"));
    }
    for point in &mut points {
        *point *= scale;
    }
    let solid = if hull {
        let used = triangles.iter().flatten().map(|&corner| points[corner as usize]);
        MassProperties::from_hull(&used.collect::<Vec<_>>(), density)?
    } else {
        MassProperties::from_mesh(&points, &triangles, density).map_err(with_advice)?
    };
    let (moments, axes) = solid.principal();
    Ok(MassReport {
        volume: solid.mass() / density,
        mass: solid.mass(),
        center: solid.center().into(),
        inertia: solid.inertia().transpose().to_cols_array_2d(),
        moments: moments.into(),
        axes: axes.into(),
    })
}

fn with_advice(error: jointwise::Error) -> Problem {
    match error {
        jointwise::Error::OpenMesh { .. } => {
            Problem::new(error).help("`--hull` weighs the convex hull")
        }
        _ => error.into(),
    }
}

/// All the meshes at rest, as one. A rigid mesh is placed here in f64, so that one whose node is
/// far from the origin keeps all its digits.
fn surface(model: &Model) -> Result<(Vec<DVec3>, Vec<[u32; 3]>)> {
    let worlds = rest_worlds(model.rig())?;
    let (mut points, mut triangles) = (Vec::new(), Vec::new());
    for (own, placed) in model.meshes()?.iter().zip(model.meshes_at_rest()?) {
        let first = points.len() as u32;
        triangles
            .extend(placed.mesh.triangles.iter().map(|face| face.map(|corner| first + corner)));
        if own.skin.is_none() && own.mesh.morph_targets.is_empty() {
            let world = worlds[own.node.index()];
            points.extend(own.mesh.positions.iter().map(|p| world.transform_point3(p.as_dvec3())));
        } else {
            points.extend(placed.mesh.positions.iter().map(|point| point.as_dvec3()));
        }
    }
    Ok((points, triangles))
}

/// By node index.
pub(crate) fn rest_worlds(rig: &Rig) -> Result<Vec<DAffine3>> {
    let mut worlds = vec![DAffine3::IDENTITY; rig.len()];
    for node in rig.nodes() {
        let above = rig.parent(node)?.map_or(DAffine3::IDENTITY, |parent| worlds[parent.index()]);
        worlds[node.index()] = above * rest_local(rig, node)?;
    }
    Ok(worlds)
}

/// From a node's space to its parent's, at rest.
pub(crate) fn rest_local(rig: &Rig, node: NodeId) -> Result<DAffine3> {
    let rest = rig.rest(node)?;
    let (scale, rotation) = (rest.scale.into(), rest.rotation.as_dquat().normalize());
    let basis = DAffine3::from_scale_rotation_translation(scale, rotation, rest.location.into());
    Ok(rig.parent_inverse(node)?.as_daffine3() * basis)
}
