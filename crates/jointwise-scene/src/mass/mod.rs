//! The mass properties of a model's meshes.

mod assembly;
mod clusters;
mod report;

use std::collections::HashMap;

use jointwise::glam::{DAffine3, DVec3};
use jointwise::physics::{MassProperties, Shape};
use jointwise_assets::Model;

pub(crate) use assembly::{Assembly, rest_local, rest_worlds};
pub use report::{MassReport, PartReport};

use crate::graph::joined;
use crate::limits;
use crate::problem::{Problem, Result};
use assembly::Part;

/// How [`Scene::mass`](crate::Scene::mass) weighs a model.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct MassOptions {
    /// In kg/m³: by default 1000.
    pub density: f32,
    /// In kilograms, if it is known. It then takes the density's place.
    pub mass: Option<f32>,
    /// Every length is multiplied by this first: 0.001 for a file in millimetres.
    pub scale: f64,
    /// Whether to weigh the convex hull, which needs no closed mesh.
    pub hull: bool,
}

impl Default for MassOptions {
    fn default() -> Self {
        Self { density: 1000.0, mass: None, scale: 1.0, hull: false }
    }
}

pub(crate) fn weigh(model: &Model, options: &MassOptions) -> Result<MassReport> {
    let MassOptions { density, mass, scale, hull } = *options;
    for (name, value) in
        [("density", density.into()), ("scale", scale), ("mass", mass.unwrap_or(1.0).into())]
    {
        if !(value > 0.0 && value.is_finite()) {
            return Err(Problem::new(format!("the {name} must be above 0, not {value}")));
        }
    }
    let assembly = Assembly::of(model, scale)?;
    let size = assembly.size().ok_or_else(|| Problem::new("there is no mesh to weigh"))?;
    // All are weighed at a density of 1, so that a mass is a volume.
    let alone = assembly.solids.iter().map(|solid| {
        limits::check_triangles(solid.triangles.len())?;
        match hull {
            true => Ok(MassProperties::from_hull(&solid.points, 1.0)?),
            false => fill(&solid.points, &solid.triangles),
        }
    });
    let alone: Vec<Result<MassProperties>> = alone.collect();
    let placed = |part: &Part| {
        let solid = alone[part.solid].clone()?;
        Ok(if part.matrix == DAffine3::IDENTITY {
            solid
        } else {
            solid.transformed(part.matrix.as_affine3a())?
        })
    };
    let parts: Vec<Result<MassProperties>> = assembly.parts.iter().map(placed).collect();
    let whole = match (&parts[..], hull) {
        ([only], _) => only.clone()?,
        (_, true) => hull_of_all(&assembly)?,
        (_, false) => union(&assembly, &parts)?,
    };
    let density = mass.map_or(f64::from(density), |mass| f64::from(mass) / f64::from(whole.mass()));

    let (mut rows, mut places) = (Vec::<(_, Option<Vec<_>>)>::new(), HashMap::new());
    for (part, weighed) in assembly.parts.iter().zip(parts) {
        let place = *places.entry(part.node).or_insert(rows.len());
        if place == rows.len() {
            rows.push((part.node, Some(Vec::new())));
        }
        match (&mut rows[place].1, weighed) {
            (Some(all), Ok(weighed)) => all.push(weighed),
            (all, _) => *all = None,
        }
    }
    let figures = report::Figures { origin: assembly.origin, size, density };
    let row = |(node, solids): (_, Option<Vec<_>>)| {
        let solid = solids.and_then(|solids| MassProperties::sum(&solids).ok());
        Ok(figures.part(model.rig().name(node)?, solid))
    };
    figures.report(&whole, mass, rows.into_iter().map(row).collect::<Result<_>>()?)
}

fn fill(points: &[DVec3], triangles: &[[u32; 3]]) -> Result<MassProperties> {
    MassProperties::from_mesh(points, triangles, 1.0).map_err(|error| match error {
        jointwise::Error::OpenMesh { .. } => {
            Problem::new(error).help("`--hull` weighs the convex hull")
        }
        _ => error.into(),
    })
}

/// These parts as one mesh.
fn together(assembly: &Assembly, members: &[usize]) -> Result<MassProperties> {
    let placed = |&part: &usize| {
        let Part { solid, matrix, .. } = assembly.parts[part];
        (&assembly.solids[solid].points[..], &assembly.solids[solid].triangles[..], matrix)
    };
    let (points, triangles) = joined(&Vec::from_iter(members.iter().map(placed)), |point| point)?;
    fill(&points, &triangles)
}

/// Points are gathered in batches, of which only the hull is kept.
fn hull_of_all(assembly: &Assembly) -> Result<MassProperties> {
    const BATCH: usize = 1 << 20;
    let (mut points, mut kept) = (Vec::new(), 0);
    for part in &assembly.parts {
        points.extend(assembly.points(part));
        if points.len() > 2 * kept + BATCH {
            limits::check_triangles(points.len())?;
            // Points in one plane have no hull yet.
            if let Ok(hull) =
                Shape::convex_hull(&Vec::from_iter(points.iter().map(|it| it.as_vec3())))
            {
                points = hull.to_triangles().0.into_iter().map(DVec3::from).collect();
            }
            kept = points.len();
        }
    }
    Ok(MassProperties::from_hull(&points, 1.0)?)
}

/// Parts that stand apart count as they weigh `alone`. Those that may overlap, or close each
/// other, are weighed together.
fn union(assembly: &Assembly, alone: &[Result<MassProperties>]) -> Result<MassProperties> {
    let is_closed: Vec<bool> = alone.iter().map(Result::is_ok).collect();
    let (mut solids, mut open, mut refusal) = (Vec::new(), Vec::new(), None);
    for cluster in clusters::find(assembly, &is_closed)? {
        let weighed = if let [only] = cluster[..] {
            alone[only].clone()
        } else {
            together(assembly, &cluster)
        };
        match weighed {
            Ok(solid) => solids.push((solid, cluster)),
            Err(problem) if problem.kind == crate::ErrorKind::Limit => return Err(problem),
            Err(problem) => {
                refusal.get_or_insert(problem);
                open.extend(cluster);
            }
        }
    }
    if let Some(refusal) = refusal {
        // A label or a washer without a back is small beside the largest part.
        solids.sort_by(|a, b| a.0.mass().total_cmp(&b.0.mass()));
        open.extend(solids.pop().ok_or(refusal)?.1);
        solids.push((together(assembly, &open)?, open));
    }
    Ok(MassProperties::sum(&Vec::from_iter(solids.into_iter().map(|it| it.0)))?)
}
