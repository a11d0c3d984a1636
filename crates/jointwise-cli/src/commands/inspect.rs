//! `jointwise inspect`.

use std::io::{self, Write};

use jointwise::glam::{Affine3A, Vec3};
use jointwise::math::{EulerOrder, decompose};
use jointwise::{Rotation, Transform};
use jointwise_assets::plumbing::printable;
use jointwise_scene::{
    BodyReport, Error, ErrorKind, FileReport, Inspection, JointReport, NodeReport, SceneOptions,
};

use super::Result;
use super::output::{Console, quoted_or_world};
use crate::args::Inspect;

pub fn run(args: &Inspect, console: &mut Console) -> Result<()> {
    let mut scene =
        args.input.open(SceneOptions::new().at_rest(), args.clip.as_deref(), console)?;
    let shown = scene.warnings().len();
    scene.seek(args.at)?;
    console.warn(&scene.warnings()[shown..]);
    if scene.node_names().is_empty() {
        console.warn(&[Error::new(ErrorKind::Invalid, &args.input.file, "the scene has no node")]);
    }
    let report = scene.inspect()?;
    console.report(&report, |out| write(&report, out))
}

fn write(report: &Inspection, out: &mut dyn Write) -> io::Result<()> {
    let names: Vec<_> = report.nodes.iter().map(indented_name).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).clamp(4, 60);
    writeln!(out, "{:width$}  in the world", "node")?;
    for (node, name) in report.nodes.iter().zip(names) {
        write!(out, "{name:width$}  ")?;
        write_node(node, out)?;
    }
    if !report.joints.is_empty() {
        writeln!(out, "\njoints")?;
    }
    report.joints.iter().try_for_each(|joint| write_joint(joint, out))?;
    let width = report.clips.iter().map(|clip| clip.name.chars().count()).max().unwrap_or(0);
    let width = width.clamp(4, 60);
    if !report.clips.is_empty() {
        writeln!(out, "\n{:width$}  seconds", "clip")?;
    }
    for clip in &report.clips {
        writeln!(out, "{:width$}  {:.3}", printable(&clip.name), clip.duration)?;
    }
    report.file.iter().try_for_each(|file| write_file(file, out))?;
    super::characters::write(report, out)
}

fn write_file(
    &FileReport { fps, unit, size, .. }: &FileReport,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out)?;
    if let Some(fps) = fps {
        writeln!(out, "frame rate  {fps} fps")?;
    }
    let names =
        [(0.01, "centimetres"), (0.001, "millimetres"), (0.0254, "inches"), (0.3048, "feet")];
    match (unit, names.iter().find(|name| Some(name.0) == unit)) {
        (None, _) => writeln!(out, "unit        not stated"),
        (Some(1.0), _) => writeln!(out, "unit        metres"),
        (_, Some((_, name))) => writeln!(out, "unit        {name}, shown in metres"),
        (Some(unit), None) => writeln!(out, "unit        {unit} m, shown in metres"),
    }?;
    // Four digits of the longest side.
    let decimals = (3.0 - Vec3::from(size).max_element().log10().floor()).clamp(0.0, 12.0) as i32;
    let [x, y, z] = size.map(|side| rounded(side, decimals));
    writeln!(out, "size        {x} × {y} × {z}{}", if unit.is_some() { " m" } else { "" })
}

fn indented_name(node: &NodeReport) -> String {
    // Or a long chain would print the square of its length.
    const DEEPEST: usize = 24;
    let indent = 2 * node.depth.min(DEEPEST);
    let depth = if node.depth > DEEPEST { format!("[{}] ", node.depth) } else { String::new() };
    format!("{:indent$}{depth}{}", "", printable(&node.name))
}

fn write_node(node: &NodeReport, out: &mut dyn Write) -> io::Result<()> {
    let split = decompose(node.world);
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
    if node.parent_inverse != Affine3A::IDENTITY {
        write!(out, "  with a parent inverse")?;
    }
    if !node.morph_weights.is_empty() {
        let weights = node.morph_weights.iter().map(|&weight| rounded(weight, 4).to_string());
        write!(out, "  morph weights {}", Vec::from_iter(weights).join(", "))?;
    }
    if let Some(BodyReport { mass, velocity, angular_velocity, .. }) = node.body {
        let (velocity, spin) = (short(velocity.into(), 3), short(angular_velocity.into(), 1));
        write!(out, "  body of {mass:.3} kg at {velocity} m/s and {spin}°/s")?;
    }
    writeln!(out)
}

fn write_joint(joint: &JointReport, out: &mut dyn Write) -> io::Result<()> {
    let (node, other) = (printable(&joint.node), quoted_or_world(joint.other.as_deref()));
    write!(out, "{} of `{node}` to {other}  ", joint.kind)?;
    if joint.broken {
        return writeln!(out, "broken");
    }
    let (force, torque) = (short(joint.force.into(), 2), short(joint.torque.into(), 2));
    write!(out, "holds {force} N and {torque} N·m")?;
    if joint.travel != 0.0 {
        write!(out, " at {:.4} m", joint.travel)?;
    }
    writeln!(out)
}

fn short(vector: Vec3, decimals: i32) -> String {
    let [x, y, z] = vector.to_array().map(|part| rounded(part, decimals));
    format!("({x}, {y}, {z})")
}

/// To `decimals`. It prints without trailing zeros.
pub fn rounded(number: f32, decimals: i32) -> f64 {
    let unit = 10f64.powi(decimals);
    // Adding zero turns -0 into 0.
    (f64::from(number) * unit).round() / unit + 0.0
}
