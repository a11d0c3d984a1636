//! `jointwise inspect`.

use std::collections::HashMap;
use std::io::{self, Write};

use jointwise::glam::{Affine3A, Mat4, Vec3};
use jointwise::math::{EulerOrder, decompose};
use jointwise::{Rotation, Transform};
use serde::{Serialize, Serializer};

use super::open::show_warnings;
use super::output::{print, print_json};
use crate::args::Inspect;
use crate::player::physics::BodyReport;
use crate::player::{Player, Solo};
use crate::problem::{Problem, Result, Source, printable};
use crate::scene::Scene;

#[derive(Serialize)]
struct Report<'a> {
    nodes: Vec<NodeReport<'a>>,
    clips: Vec<ClipReport>,
}

#[derive(Serialize)]
struct NodeReport<'a> {
    name: &'a str,
    parent: Option<&'a str>,
    #[serde(skip)]
    depth: usize,
    #[serde(serialize_with = "basis_rows")]
    basis: Transform,
    #[serde(serialize_with = "rows")]
    parent_inverse: Affine3A,
    #[serde(serialize_with = "rows")]
    local: Affine3A,
    #[serde(serialize_with = "rows")]
    world: Affine3A,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<BodyReport>,
}

#[derive(Serialize)]
struct ClipReport {
    name: String,
    duration: f32,
}

pub fn run(args: &Inspect, source: &mut Source) -> Result<()> {
    let solo = args.clip.as_deref().map_or(Solo::Rest, Solo::Named);
    let mut player = args.input.open(solo, &mut args.input.files(), source)?;
    player.seek(args.at)?;
    if player.scene.node_count() == 0 {
        player.scene.warn(Problem::new("the scene has no node"));
    }
    show_warnings(&mut player, source);
    let report = Report::new(&mut player)?;
    if args.json { print_json(&report) } else { print(|out| report.write(out)) }
}

impl<'a> Report<'a> {
    /// Everything that can fail is done here, so that no output is cut short.
    fn new(player: &'a mut Player) -> Result<Self> {
        player.scene.update()?;
        let tree = player.scene.tree();
        let worlds = tree.iter().map(|&(node, _)| player.scene.world(node));
        let worlds = worlds.collect::<Result<Vec<_>>>()?;
        let states = player.bodies().into_iter().filter_map(|body| Some((body.node, body.state?)));
        let states: HashMap<_, _> = states.collect();
        let scene = &player.scene;
        let nodes = tree.into_iter().zip(worlds).map(|((node, depth), world)| {
            Ok(NodeReport {
                name: scene.label(node),
                parent: scene.parent(node).map(|parent| scene.label(parent)),
                depth,
                basis: scene.basis(node),
                parent_inverse: scene.parent_inverse(node),
                local: scene.local(node)?,
                world,
                body: states.get(&node).map(|&state| state.into()),
            })
        });
        Ok(Self { nodes: nodes.collect::<Result<_>>()?, clips: clips(scene) })
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let names: Vec<_> = self.nodes.iter().map(NodeReport::indented_name).collect();
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).clamp(4, 60);
        writeln!(out, "{:width$}  in the world", "node")?;
        for (node, name) in self.nodes.iter().zip(names) {
            write!(out, "{name:width$}  ")?;
            node.write(out)?;
        }
        let width = self.clips.iter().map(|clip| clip.name.chars().count()).max().unwrap_or(0);
        let width = width.clamp(4, 60);
        if !self.clips.is_empty() {
            writeln!(out, "\n{:width$}  seconds", "clip")?;
        }
        let mut clips = self.clips.iter();
        clips.try_for_each(|clip| {
            writeln!(out, "{:width$}  {:.3}", one_line(&clip.name), clip.duration)
        })
    }
}

impl NodeReport<'_> {
    fn indented_name(&self) -> String {
        // Or a long chain would print the square of its length.
        const DEEPEST: usize = 24;
        let indent = 2 * self.depth.min(DEEPEST);
        let depth = if self.depth > DEEPEST { format!("[{}] ", self.depth) } else { String::new() };
        format!("{:indent$}{depth}{}", "", one_line(self.name))
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let split = decompose(self.world);
        let Transform { location, rotation, scale } = split.transform;
        write!(out, "at {}", short(location, 4))?;
        let angles = Rotation::Quaternion(rotation).to_euler(EulerOrder::XYZ).map(f32::to_degrees);
        if angles.abs().max_element() >= 0.05 {
            write!(out, "  turned {}°", short(angles, 1))?;
        }
        if !scale.abs_diff_eq(Vec3::ONE, 5e-5) {
            write!(out, "  scaled {}", short(scale, 4))?;
        }
        if split.shear > 1e-4 {
            write!(out, "  sheared")?;
        }
        if self.parent_inverse != Affine3A::IDENTITY {
            write!(out, "  with a parent inverse")?;
        }
        if let Some(BodyReport { mass, velocity, angular_velocity, .. }) = self.body {
            let (velocity, spin) = (short(velocity.into(), 3), short(angular_velocity.into(), 1));
            write!(out, "  body of {mass:.3} kg at {velocity} m/s and {spin}°/s")?;
        }
        writeln!(out)
    }
}

/// The clips of every model, by their bare names where those are unique.
fn clips(scene: &Scene) -> Vec<ClipReport> {
    let models =
        scene.crowds().iter().filter_map(|crowd| Some((&crowd.name, crowd.model.as_ref()?)));
    let clips = models.flat_map(|(name, model)| model.clips().iter().map(move |clip| (name, clip)));
    let mut counts = HashMap::new();
    clips.clone().for_each(|(_, clip)| *counts.entry(clip.name()).or_insert(0) += 1);
    let report = clips.map(|(model, clip)| ClipReport {
        name: match counts[clip.name()] {
            1 => clip.name().to_owned(),
            _ => format!("{model}/{}", clip.name()),
        },
        duration: clip.duration(),
    });
    report.collect()
}

fn one_line(name: &str) -> String {
    printable(name).replace('\n', " ")
}

/// Rounded to `decimals`, without trailing zeros.
fn short(vector: Vec3, decimals: i32) -> String {
    let unit = 10f64.powi(decimals);
    // Adding zero turns -0 into 0.
    let [x, y, z] = vector.to_array().map(|part| (f64::from(part) * unit).round() / unit + 0.0);
    format!("({x}, {y}, {z})")
}

fn rows<S: Serializer>(matrix: &Affine3A, out: S) -> std::result::Result<S::Ok, S::Error> {
    Mat4::from(*matrix).transpose().to_cols_array_2d().serialize(out)
}

fn basis_rows<S: Serializer>(basis: &Transform, out: S) -> std::result::Result<S::Ok, S::Error> {
    rows(&basis.to_affine(), out)
}
