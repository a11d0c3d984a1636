//! The text of a BVH file.

use std::f64::consts::{PI, TAU};
use std::io::{self, Write};

use jointwise::glam::{DQuat, DVec3, EulerRot};

use super::Bvh;

/// Lines are indented no further, or a long chain would take the square of its length.
const DEEPEST: usize = 32;

impl Bvh<'_> {
    /// Writes the file's text to `out`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let tabs = |depth: usize| "\t".repeat(depth.min(DEEPEST));
        writeln!(out, "HIERARCHY")?;
        for (index, joint) in self.joints.iter().enumerate() {
            let (outer, inner) = (tabs(joint.depth), tabs(joint.depth + 1));
            let kind = if index == 0 { "ROOT" } else { "JOINT" };
            let channels = if joint.has_position { "6 Xposition Yposition Zposition" } else { "3" };
            writeln!(out, "{outer}{kind} {}\n{outer}{{", joint.name)?;
            writeln!(out, "{inner}OFFSET {}", lengths(joint.offset))?;
            writeln!(out, "{inner}CHANNELS {channels} Zrotation Xrotation Yrotation")?;
            if let Some(end) = joint.end_site {
                let end = lengths(end);
                writeln!(out, "{inner}End Site\n{inner}{{\n{inner}\tOFFSET {end}\n{inner}}}")?;
            }
            let next = self.joints.get(index + 1).map_or(0, |next| next.depth);
            (next..=joint.depth).rev().try_for_each(|depth| writeln!(out, "{}}}", tabs(depth)))?;
        }
        writeln!(out, "MOTION\nFrames: {}\nFrame Time: {}", self.frames, self.frame_time as f32)?;
        let mut angles = vec![DVec3::ZERO; self.joints.len()];
        for frame in 0..self.frames {
            for (index, (place, turn)) in self.pose(frame).into_iter().enumerate() {
                out.write_all(if index == 0 { b"" } else { b" " })?;
                if self.joints[index].has_position {
                    write!(out, "{} ", lengths(place))?;
                }
                angles[index] = angles_near(turn, angles[index]);
                let [z, x, y] =
                    angles[index].to_array().map(|it| (it.to_degrees() * 1e5).round() / 1e5 + 0.0);
                write!(out, "{z} {x} {y}")?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

/// With the digits of a 32-bit number, and no exponent, which some readers lack.
fn lengths(vector: DVec3) -> String {
    let noise = 1e-7 * vector.length();
    let [x, y, z] = vector.to_array().map(|it| if it.abs() <= noise { 0.0 } else { it as f32 });
    format!("{x} {y} {z}")
}

/// The radians about z, x and y that give `turn` and are nearest to `last`, since readers may
/// interpolate the angles themselves.
fn angles_near(turn: DQuat, last: DVec3) -> DVec3 {
    let first = DVec3::from(turn.to_euler(EulerRot::ZXY));
    let [first, second] = [first, DVec3::new(first.x + PI, PI - first.y, first.z + PI)]
        .map(|angles| angles - TAU * ((angles - last) / TAU).round());
    if second.distance(last) < first.distance(last) { second } else { first }
}
