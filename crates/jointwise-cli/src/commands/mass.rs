//! `jointwise mass`.

use std::io::{self, Write};
use std::path::Path;

use jointwise_assets::plumbing::printable;
use jointwise_scene::{Error, ErrorKind, MassOptions, MassReport, Scene, SceneOptions};

use super::Result;
use super::output::Console;
use crate::args::{Mass, RobotFormat};

pub fn run(args: &Mass, console: &mut Console) -> Result<()> {
    if Scene::is_scene_file(&args.input.file) {
        let message = "`mass` weighs a model, an .obj or an .stl, not a scene or a character";
        let error = Error::new(ErrorKind::Invalid, &args.input.file, message);
        return Err(error.with_help("`inspect` shows the mass of each body in a scene"));
    }
    let mut options = MassOptions::default();
    options.density = args.density as f32;
    options.mass = args.mass.map(|mass| mass as f32);
    options.scale = args.scale.unwrap_or(1.0);
    options.hull = args.hull;
    let report = args.input.open(SceneOptions::new().at_rest(), None, console)?.mass(&options)?;
    if args.scale.is_none() {
        console.warn(doubt_unit(&args.input.file, report.size).as_slice());
    }
    console.report(&report, |out| match args.format {
        Some(format) => write_inertial(&report, format, out),
        None => write_whole(&report, out).and_then(|()| write_parts(&report, out)),
    })
}

/// A warning if a part of this `size` was more likely drawn in millimetres.
fn doubt_unit(file: &Path, size: [f32; 3]) -> Option<Error> {
    let has_no_unit = file
        .extension()
        .is_some_and(|it| ["stl", "obj"].iter().any(|kind| it.eq_ignore_ascii_case(kind)));
    let longest = size.into_iter().fold(0.0, f32::max);
    (longest > if has_no_unit { 5.0 } else { 100.0 }).then(|| {
        let message = format!("read in metres, it is {} m", size.map(figure).join(" by "));
        let help =
            "if it was drawn in millimetres, pass `--scale 0.001`; if in metres, `--scale 1`";
        Error::new(ErrorKind::Invalid, file, message).with_help(help)
    })
}

fn write_whole(report: &MassReport, out: &mut dyn Write) -> io::Result<()> {
    let [x, y, z] = &report.inertia;
    let lines: [(_, &[f32], _); 9] = [
        ("size", &report.size, "m"),
        ("volume", &[report.volume], "m³"),
        ("mass", &[report.mass], "kg"),
        ("center", &report.center, "m"),
        ("inertia", x, "kg·m², about the centre"),
        ("", y, ""),
        ("", z, ""),
        ("moments", &report.moments, "kg·m², ascending"),
        ("axes", &report.axes, "quaternion x, y, z, w"),
    ];
    lines.into_iter().try_for_each(|(name, numbers, unit)| {
        let numbers: String =
            numbers.iter().map(|&number| format!("{:>13}", figure(number))).collect();
        writeln!(out, "{}", format!("{name:8}{numbers}  {unit}").trim_end())
    })
}

fn write_parts(report: &MassReport, out: &mut dyn Write) -> io::Result<()> {
    let names: Vec<_> = report.parts.iter().map(|part| printable(&part.name)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).clamp(8, 60);
    writeln!(out, "\n{:width$}{:>13}{:>13}{:>13}", "part", "m³", "kg", "center")?;
    for (part, name) in report.parts.iter().zip(names) {
        let numbers =
            part.volume.into_iter().chain(part.mass).chain(part.center.into_iter().flatten());
        let numbers: String = numbers.map(|number| format!("{:>13}", figure(number))).collect();
        writeln!(
            out,
            "{name:width$}{}",
            if numbers.is_empty() { "  too open to weigh by itself" } else { &numbers }
        )?;
    }
    let shared = report.parts.iter().filter_map(|part| part.volume).map(f64::from).sum::<f64>()
        - f64::from(report.volume);
    if shared > 1e-4 * f64::from(report.volume) {
        writeln!(
            out,
            "The parts overlap, so the whole is {} m³ less than their sum.",
            figure(format!("{shared:.3e}").parse().unwrap_or(0.0))
        )?;
    }
    Ok(())
}

/// Both formats take the tensor's own entries, about the centre and along the file's axes.
fn write_inertial(report: &MassReport, format: RobotFormat, out: &mut dyn Write) -> io::Result<()> {
    let (mass, center) = (figure(report.mass), report.center.map(figure).join(" "));
    let [[xx, xy, xz], [_, yy, yz], [_, _, zz]] = report.inertia.map(|row| row.map(figure));
    match format {
        RobotFormat::Urdf => {
            writeln!(out, "<inertial>")?;
            writeln!(out, r#"  <origin xyz="{center}" rpy="0 0 0"/>"#)?;
            writeln!(out, r#"  <mass value="{mass}"/>"#)?;
            writeln!(
                out,
                r#"  <inertia ixx="{xx}" ixy="{xy}" ixz="{xz}" iyy="{yy}" iyz="{yz}" izz="{zz}"/>"#
            )?;
            writeln!(out, "</inertial>")
        }
        RobotFormat::Mjcf => {
            writeln!(
                out,
                r#"<inertial pos="{center}" mass="{mass}" fullinertia="{xx} {yy} {zz} {xy} {xz} {yz}"/>"#
            )
        }
    }
}

/// Six significant digits, with an exponent only where a plain number would be long.
fn figure(number: f32) -> String {
    let rounded = format!("{number:.5e}").parse::<f32>().unwrap_or(number) + 0.0;
    let is_plain = rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs());
    if is_plain { format!("{rounded}") } else { format!("{rounded:e}") }
}
