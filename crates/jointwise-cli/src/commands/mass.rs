//! `jointwise mass`.

use std::io::{self, Write};

use jointwise::Rig;
use jointwise::glam::{DAffine3, DVec3};
use jointwise::physics::MassProperties;
use jointwise_assets::Model;
use serde::Serialize;

use super::output::{print, print_json, tell};
use crate::args::Mass;
use crate::problem::{Problem, Result, Source};

#[derive(Serialize)]
struct Report {
    volume: f32,
    mass: f32,
    center: [f32; 3],
    /// About the centre.
    inertia: [[f32; 3]; 3],
    /// Ascending.
    moments: [f32; 3],
    axes: [f32; 4],
}

pub fn run(args: &Mass, source: &mut Source) -> Result<()> {
    source.path = args.input.file.display().to_string();
    if args.input.is_scene() {
        let problem = Problem::new("`mass` weighs a model, an .obj or an .stl, not a scene");
        return Err(problem.help("`inspect` shows the mass of each body in a scene"));
    }
    let model = args.input.files().open(&args.input.file)?;
    model.warnings().iter().for_each(|warning| tell(&source.warning(&Problem::new(warning), true)));
    let (mut points, triangles) = surface(&model)?;
    if triangles.is_empty() {
        return Err(Problem::new("there is no mesh to weigh"));
    }
    points.iter_mut().for_each(|point| *point *= args.scale);
    let density = args.density as f32;
    let solid = if args.hull {
        let used = triangles.iter().flatten().map(|&corner| points[corner as usize]);
        MassProperties::from_hull(&used.collect::<Vec<_>>(), density)?
    } else {
        MassProperties::from_mesh(&points, &triangles, density).map_err(with_advice)?
    };
    let (moments, axes) = solid.principal();
    let report = Report {
        volume: solid.mass() / density,
        mass: solid.mass(),
        center: solid.center().into(),
        inertia: solid.inertia().transpose().to_cols_array_2d(),
        moments: moments.into(),
        axes: axes.into(),
    };
    if args.json { print_json(&report) } else { print(|out| report.write(out)) }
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
fn rest_worlds(rig: &Rig) -> Result<Vec<DAffine3>> {
    let mut worlds = vec![DAffine3::IDENTITY; rig.len()];
    for node in rig.nodes() {
        let above = rig.parent(node)?.map_or(DAffine3::IDENTITY, |parent| worlds[parent.index()]);
        let rest = rig.rest(node)?;
        let (scale, rotation) = (rest.scale.into(), rest.rotation.as_dquat().normalize());
        let basis =
            DAffine3::from_scale_rotation_translation(scale, rotation, rest.location.into());
        worlds[node.index()] = above * rig.parent_inverse(node)?.as_daffine3() * basis;
    }
    Ok(worlds)
}

impl Report {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let [x, y, z] = &self.inertia;
        let lines: [(_, &[f32], _); 8] = [
            ("volume", &[self.volume], "m³"),
            ("mass", &[self.mass], "kg"),
            ("center", &self.center, "m"),
            ("inertia", x, "kg·m², about the centre"),
            ("", y, ""),
            ("", z, ""),
            ("moments", &self.moments, "kg·m², ascending"),
            ("axes", &self.axes, "quaternion x, y, z, w"),
        ];
        lines.into_iter().try_for_each(|(name, numbers, unit)| {
            let numbers: String =
                numbers.iter().map(|&number| format!("{:>13}", figure(number))).collect();
            writeln!(out, "{}", format!("{name:8}{numbers}  {unit}").trim_end())
        })
    }
}

/// Six significant digits, with an exponent only where a plain number would be long.
fn figure(number: f32) -> String {
    let rounded = format!("{number:.5e}").parse::<f32>().unwrap_or(number) + 0.0;
    let is_plain = rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs());
    if is_plain { format!("{rounded}") } else { format!("{rounded:e}") }
}
