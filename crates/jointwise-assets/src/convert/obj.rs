//! Wavefront OBJ. ufbx reads it; a pass beforehand finds faults, since ufbx cannot say their line.

use std::fmt::Write;

use jointwise::glam::DVec3;

use super::fbx;
use super::origin::origin_for;
use super::words::Words;
use crate::input::Folder;
use crate::{Error, GltfBuilder, Result, decode_text};

/// The statements that a face's corner points to, in the order of `1/2/3`, and how many numbers
/// each needs.
const VERTEX_DATA: [(&str, usize); 3] = [("v", 3), ("vt", 1), ("vn", 3)];

pub(super) fn read(text: &str, name: &str, folder: &mut Folder) -> Result<GltfBuilder> {
    let joined = text.replace("\\\r\n", "   ").replace("\\\n", "  ").replace("\\\r", "  ");
    let mut checked = Checked::of(&joined, DVec3::ZERO)?;
    let origin = origin_for(&checked.points);
    if origin != DVec3::ZERO {
        checked = Checked::of(&joined, origin)?;
    }
    if !checked.has_face {
        return Err(Error::invalid("the file has no face"));
    }
    let mut materials = String::new();
    for (line, library) in checked.libraries {
        match folder.find(library).and_then(|path| folder.read(path)).and_then(decode_text) {
            Ok(text) => materials.extend([&text, "\n"]),
            Err(error) => folder.warnings.push(line.place(library, error)),
        }
    }
    let options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Obj,
        obj_mtl_data: materials.as_bytes().into(),
        use_root_transform: origin != DVec3::ZERO,
        root_transform: ufbx::Transform {
            translation: ufbx::Vec3 { x: origin.x, y: origin.y, z: origin.z },
            rotation: ufbx::Quat { x: 0.0, y: 0.0, z: 0.0, w: 1.0 },
            scale: ufbx::Vec3 { x: 1.0, y: 1.0, z: 1.0 },
        },
        ..fbx::options(text.len())
    };
    let scene =
        ufbx::load_memory(checked.text.as_bytes(), options).map_err(|e| fbx::refusal(&e))?;
    fbx::convert(&scene, name, folder)
}

/// More material libraries than any exporter writes.
const LIBRARIES: usize = 64;

#[derive(Default)]
struct Checked<'a> {
    /// The statements that matter, plainly spelled.
    text: String,
    /// What the positions in `text` are measured from.
    origin: DVec3,
    points: Vec<DVec3>,
    counts: [i64; 3],
    libraries: Vec<(Words<'a>, &'a str)>,
    has_face: bool,
}

impl<'a> Checked<'a> {
    fn of(text: &'a str, origin: DVec3) -> Result<Self> {
        let mut checked = Self { origin, ..Self::default() };
        Words::new(text).lines().try_for_each(|line| checked.add_line(line))?;
        Ok(checked)
    }

    fn add_line(&mut self, mut line: Words<'a>) -> Result<()> {
        let Some(word) = line.peek() else { return Ok(()) };
        line.accept(word);
        let statement = word.to_ascii_lowercase();
        if let Some(kind) = VERTEX_DATA.iter().position(|(name, _)| *name == statement) {
            self.text.push_str(&statement);
            self.add_numbers(line, kind)?;
        } else if statement == "f" {
            self.add_face(line, word)?;
        } else if matches!(&*statement, "o" | "g" | "usemtl") {
            _ = write!(self.text, "{statement} {}", line.rest.trim().trim_end_matches('\\'));
        } else if statement == "mtllib" && self.libraries.len() < LIBRARIES {
            self.libraries.push((line, line.rest.trim()));
        }
        self.text.push('\n');
        Ok(())
    }

    fn add_numbers(&mut self, mut line: Words<'_>, kind: usize) -> Result<()> {
        let count = line.iter().count().max(VERTEX_DATA[kind].1);
        let mut left = count;
        if kind == 0 {
            let point = line.vector()? - self.origin;
            _ = write!(self.text, " {:e} {:e} {:e}", point.x, point.y, point.z);
            self.points.push(point);
            left -= 3;
        }
        for _ in 0..left {
            _ = write!(self.text, " {:e}", line.number()?);
        }
        // A texture coordinate may leave out its second number.
        self.text.push_str(if count == 1 { " 0" } else { "" });
        self.counts[kind] += 1;
        Ok(())
    }

    fn add_face(&mut self, line: Words<'_>, statement: &str) -> Result<()> {
        if line.iter().count() < 3 {
            return Err(
                line.place(statement, Error::invalid("a face needs at least three corners"))
            );
        }
        self.text.push('f');
        for corner in line.iter() {
            let indices = corner.splitn(3, '/').zip(self.counts).zip(VERTEX_DATA).enumerate();
            for (kind, ((index, count), (name, _))) in indices {
                let fits = |index: i64| index != 0 && (-count..=count).contains(&index);
                if !(index.parse().is_ok_and(fits) || kind > 0 && index.is_empty()) {
                    let message =
                        format!("`{index:.40}` is none of the {count} `{name}` lines so far");
                    return Err(line.place(index, Error::invalid(message)));
                }
            }
            _ = write!(self.text, " {}", corner.replace('+', ""));
        }
        self.has_face = true;
        Ok(())
    }
}
