//! What the statements of an OBJ file say.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use jointwise::glam::{DVec3, Vec2, Vec3, Vec4};

use super::polygon;
use crate::convert::words::{Words, finite};
use crate::{Error, ErrorKind, Result, limits};

const READ: [&str; 9] = ["v", "vt", "vn", "f", "fo", "o", "g", "usemtl", "mtllib"];

/// The other statements of the format: points, lines, free-form geometry and ways of rendering.
const PASSED_OVER: &str = "s p l vp mg cstype deg bmat step curv curv2 surf parm trim hole scrv sp \
    end con bevel c_interp d_interp lod maplib usemap shadow_obj trace_obj ctech stech call csh";

#[derive(Default)]
pub(super) struct Contents<'a> {
    pub points: Vec<DVec3>,
    /// Linear, by point, as far as the last that has one.
    pub colors: Vec<Option<Vec4>>,
    /// With v upwards.
    pub uvs: Vec<Vec2>,
    /// `None` where the file gives no direction.
    pub normals: Vec<Option<Vec3>>,
    /// Each has a face.
    pub objects: Vec<Object<'a>>,
    /// What follows each `mtllib`.
    pub libraries: Vec<Words<'a>>,
}

pub(super) struct Object<'a> {
    pub name: Cow<'a, str>,
    pub parts: Vec<Faces<'a>>,
}

/// The faces of one object that have one material.
#[derive(Default)]
pub(super) struct Faces<'a> {
    pub material: Cow<'a, str>,
    pub corners: Vec<Corner>,
    /// Where each face's corners end.
    ends: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Corner {
    pub point: u32,
    pub uv: Option<u32>,
    pub normal: Option<u32>,
}

impl Faces<'_> {
    pub fn iter(&self) -> impl Iterator<Item = &[Corner]> {
        let starts = [&0].into_iter().chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.corners[start as usize..end as usize])
    }
}

/// Where the next face belongs.
#[derive(Default)]
struct Heading<'a> {
    object: Cow<'a, str>,
    group: Cow<'a, str>,
    material: Cow<'a, str>,
}

impl<'a> Heading<'a> {
    fn follow(&mut self, keyword: &str, rest: Words<'a>) {
        match keyword {
            "o" => self.object = rest.name(),
            "g" => self.group = rest.name(),
            "usemtl" => self.material = rest.name(),
            _ => {}
        }
    }

    /// Groups within an object do not split it.
    fn node_name(&self) -> &Cow<'a, str> {
        if self.object.is_empty() { &self.group } else { &self.object }
    }
}

/// Each statement's keyword, as [`READ`] spells it or else as written, and what follows it.
fn statements(words: Words<'_>) -> impl Iterator<Item = (&str, &str, Words<'_>)> {
    words.statements().map(|(written, rest)| {
        let known = READ.into_iter().find(|keyword| keyword.eq_ignore_ascii_case(written));
        (known.unwrap_or(written), written, rest)
    })
}

/// Counts the `v`, `vt` and `vn` lines, since a face may come before them, and the nodes.
fn count(words: Words<'_>) -> Result<[usize; 3]> {
    let (mut totals, mut heading, mut names) = ([0; 3], Heading::default(), HashSet::new());
    let mut is_counted = false;
    for (keyword, written, rest) in statements(words) {
        match keyword {
            "v" => totals[0] += 1,
            "vt" => totals[1] += 1,
            "vn" => totals[2] += 1,
            "o" | "g" => {
                heading.follow(keyword, rest);
                is_counted = false;
            }
            "f" | "fo" if !is_counted => {
                names.insert(heading.node_name().clone());
                limits::check_nodes(names.len()).map_err(|error| rest.place(written, error))?;
                is_counted = true;
            }
            _ => {}
        }
    }
    Ok(totals)
}

impl<'a> Contents<'a> {
    pub fn read(words: Words<'a>, warnings: &mut Vec<Error>) -> Result<Self> {
        let totals = count(words)?;
        let (mut contents, mut heading) = (Self::default(), Heading::default());
        let (mut objects, mut parts) = (HashMap::new(), HashMap::new());
        let (mut current, mut unknown) = (None, None);
        for (keyword, written, mut rest) in statements(words) {
            match keyword {
                "v" => contents.add_point(rest)?,
                "vt" => contents.uvs.push(uv(rest)?),
                "vn" => {
                    let normal = DVec3::new(lax(&mut rest)?, lax(&mut rest)?, lax(&mut rest)?);
                    contents.normals.push(normal.try_normalize().map(|unit| unit.as_vec3()));
                }
                "f" | "fo" => {
                    let place = || contents.find_part(&heading, &mut objects, &mut parts);
                    let part = *current.get_or_insert_with(place);
                    contents.add_face(part, written, rest, totals)?;
                }
                "o" | "g" | "usemtl" => {
                    heading.follow(keyword, rest);
                    current = None;
                }
                "mtllib" => contents.libraries.push(rest),
                _ if PASSED_OVER.split(' ').any(|known| known.eq_ignore_ascii_case(written)) => {}
                _ => _ = unknown.get_or_insert(written),
            }
        }
        warnings.extend(unknown.map(|word| {
            let error = Error::invalid(format!("`{word:.40}` is no statement, and is passed over"));
            words.place(word, error.with_nearest(word, &READ))
        }));
        Ok(contents)
    }

    /// `v x y z`, which a weight or an sRGB colour may follow.
    fn add_point(&mut self, mut line: Words<'_>) -> Result<()> {
        self.points.push(line.vector()?);
        if line.iter().count() >= 3 {
            let written = line.vector()?;
            // Some scanners count a colour to 255.
            let encoded = if written.max_element() > 1.5 { written / 255.0 } else { written };
            let linear =
                |c: f64| if c < 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
            self.colors.resize(self.points.len() - 1, None);
            let color = encoded.clamp(DVec3::ZERO, DVec3::ONE).map(linear);
            self.colors.push(Some(color.as_vec3().extend(1.0)));
        }
        Ok(())
    }

    /// A name that comes again continues its object, as a sculptor's groups do face by face.
    fn find_part(
        &mut self,
        heading: &Heading<'a>,
        objects: &mut HashMap<Cow<'a, str>, usize>,
        parts: &mut HashMap<(usize, Cow<'a, str>), usize>,
    ) -> (usize, usize) {
        let object = *objects.entry(heading.node_name().clone()).or_insert_with_key(|name| {
            self.objects.push(Object { name: name.clone(), parts: Vec::new() });
            self.objects.len() - 1
        });
        let own = &mut self.objects[object].parts;
        let part = *parts.entry((object, heading.material.clone())).or_insert_with(|| {
            own.push(Faces { material: heading.material.clone(), ..Faces::default() });
            own.len() - 1
        });
        (object, part)
    }

    fn add_face(
        &mut self,
        (object, part): (usize, usize),
        keyword: &str,
        line: Words<'_>,
        totals: [usize; 3],
    ) -> Result<()> {
        let count = line.iter().count();
        if count < 3 {
            return Err(line.place(keyword, Error::invalid("a face needs at least three corners")));
        }
        if count > polygon::CORNERS {
            let message =
                format!("{count} corners are more than the limit of {}", polygon::CORNERS);
            return Err(line.place(keyword, Error::new(ErrorKind::Limit, message)));
        }
        let so_far = [self.points.len(), self.uvs.len(), self.normals.len()];
        let faces = &mut self.objects[object].parts[part];
        for corner in line.iter() {
            let mut indices = corner.splitn(3, '/');
            let mut next = |kind: usize| match indices.next() {
                // Exporters write 0 for no data, or an index into data that they left out.
                Some(word) if kind == 0 || !matches!(word, "" | "0") && totals[kind] > 0 => {
                    index(word, READ[kind], so_far[kind], totals[kind])
                        .map(Some)
                        .map_err(|error| line.place(word, error))
                }
                _ => Ok(None),
            };
            let point = next(0)?.expect("a split has a first part");
            faces.corners.push(Corner { point, uv: next(1)?, normal: next(2)? });
        }
        faces.ends.push(faces.corners.len() as u32);
        Ok(())
    }
}

/// An index counts the file's `keyword` lines from 1, or back from the last so far.
fn index(word: &str, keyword: &str, so_far: usize, total: usize) -> Result<u32> {
    let (index, count) = match word.parse::<isize>() {
        Ok(back @ ..0) => (so_far.checked_add_signed(back), so_far),
        Ok(number) => ((number as usize).checked_sub(1), total),
        Err(_) => (None, total),
    };
    let none = || Error::invalid(format!("`{word:.40}` is none of the {count} `{keyword}` lines"));
    index.filter(|&index| index < count).map(|index| index as u32).ok_or_else(none)
}

fn uv(mut line: Words<'_>) -> Result<Vec2> {
    let u = lax(&mut line)?;
    let v = if line.peek().is_some() { lax(&mut line)? } else { 0.0 };
    let uv = Vec2::new(u as f32, v as f32);
    Ok(if uv.is_finite() { uv } else { Vec2::ZERO })
}

/// A number, or NaN as C libraries print it, which exporters write for a face without area.
fn lax(line: &mut Words<'_>) -> Result<f64> {
    let word = line.require("a number")?;
    let is_nan = || ["nan", "inf", "#ind"].iter().any(|mark| word.to_lowercase().contains(mark));
    finite(word).map_or_else(|| if is_nan() { Ok(f64::NAN) } else { line.parse(word) }, Ok)
}
