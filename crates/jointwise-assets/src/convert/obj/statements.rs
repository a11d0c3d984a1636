//! What the statements of an OBJ file say.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use jointwise::glam::{DVec3, DVec4, Vec2, Vec3};

use super::polygon;
use crate::convert::words::{Words, finite};
use crate::{Error, ErrorKind, Result, limits};

const READ: [&str; 12] = ["v", "vt", "vn", "f", "fo", "l", "p", "s", "o", "g", "usemtl", "mtllib"];

/// The other statements of the format: what serves free-form geometry, and ways of rendering.
const PASSED_OVER: &str = "vp mg cstype deg bmat step curv2 parm trim hole scrv sp \
    end con bevel c_interp d_interp lod maplib usemap shadow_obj trace_obj ctech stech call csh";

#[derive(Default)]
pub(super) struct Contents<'a> {
    pub points: Vec<DVec3>,
    /// As written, by point, as far as the last that has one.
    pub colors: Vec<Option<DVec4>>,
    /// With v upwards.
    pub uvs: Vec<Vec2>,
    /// `None` where the file gives no direction.
    pub normals: Vec<Option<Vec3>>,
    /// Each has a face, a line or a point.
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
    /// Where each face's corners end, and its smoothing group, which is 0 for none.
    ends: Vec<(u32, u32)>,
    pub lines: Vec<[Corner; 2]>,
    pub points: Vec<Corner>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Corner {
    pub point: u32,
    pub uv: Option<u32>,
    pub normal: Option<u32>,
}

impl Faces<'_> {
    fn add(&mut self, keyword: &str, corners: Vec<Corner>, smoothing: u32) -> Result<()> {
        match (keyword, corners.len()) {
            ("p" | "l", 0) => return Err(Error::invalid(format!("`{keyword}` needs a vertex"))),
            ("p", _) | ("l", 1) => self.points.extend(corners),
            ("l", _) => self.lines.extend(corners.windows(2).map(|pair| [pair[0], pair[1]])),
            (_, ..3) => return Err(Error::invalid("a face needs at least three corners")),
            (_, count) if count > polygon::CORNERS => {
                let message =
                    format!("{count} corners are more than the limit of {}", polygon::CORNERS);
                return Err(Error::new(ErrorKind::Limit, message));
            }
            _ => {
                self.corners.extend(corners);
                self.ends.push((self.corners.len() as u32, smoothing));
            }
        }
        Ok(())
    }

    /// Each face's corners and smoothing group.
    pub fn iter(&self) -> impl Iterator<Item = (&[Corner], u32)> {
        let starts = [0].into_iter().chain(self.ends.iter().map(|end| end.0));
        starts
            .zip(&self.ends)
            .map(|(start, &(end, group))| (&self.corners[start as usize..end as usize], group))
    }
}

/// Where the next face belongs.
#[derive(Default)]
struct Heading<'a> {
    object: Cow<'a, str>,
    group: Cow<'a, str>,
    material: Cow<'a, str>,
    smoothing: u32,
}

impl<'a> Heading<'a> {
    fn follow(&mut self, keyword: &str, rest: Words<'a>) {
        match keyword {
            "o" => self.object = rest.name(),
            "g" => self.group = rest.name(),
            "usemtl" => self.material = rest.name(),
            _ => {
                let group = rest.name();
                self.smoothing = group.parse().unwrap_or(group.eq_ignore_ascii_case("on").into());
            }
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
            "f" | "fo" | "l" | "p" if !is_counted => {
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
        let (mut current, mut unknown, mut free_form) = (None, None, None);
        for (keyword, written, mut rest) in statements(words) {
            match keyword {
                "v" => contents.add_point(rest)?,
                "vt" => contents.uvs.push(uv(rest)?),
                "vn" => {
                    let normal = DVec3::new(lax(&mut rest)?, lax(&mut rest)?, lax(&mut rest)?);
                    contents.normals.push(normal.try_normalize().map(|unit| unit.as_vec3()));
                }
                "f" | "fo" | "l" | "p" => {
                    let place = || contents.find_part(&heading, &mut objects, &mut parts);
                    let part = *current.get_or_insert_with(place);
                    let corners = contents.corners(rest, totals)?;
                    let faces = &mut contents.objects[part.0].parts[part.1];
                    faces
                        .add(keyword, corners, heading.smoothing)
                        .map_err(|error| rest.place(written, error))?;
                }
                "s" => heading.follow(keyword, rest),
                "o" | "g" | "usemtl" => {
                    heading.follow(keyword, rest);
                    current = None;
                }
                "mtllib" => contents.libraries.push(rest),
                _ if ["curv", "surf"].contains(&written) => _ = free_form.get_or_insert(written),
                _ if PASSED_OVER.split(' ').any(|known| known.eq_ignore_ascii_case(written)) => {}
                _ => _ = unknown.get_or_insert(written),
            }
        }
        let unknown = unknown.map(|word| {
            let error = Error::invalid(format!("`{word:.40}` is no statement"));
            words.place(word, error.with_nearest(word, &READ))
        });
        let free_form = free_form.map(|word| {
            words.place(
                word,
                Error::unsupported(
                    "free-form (NURBS) curves and surfaces are left out, as glTF has none",
                ),
            )
        });
        let mut faults = free_form.into_iter().chain(unknown);
        if contents.objects.is_empty() {
            let cause = faults.next().map(|fault| fault.about("the file has no face"));
            return Err(cause.unwrap_or_else(|| Error::invalid("the file has no face")));
        }
        warnings.extend(faults);
        Ok(contents)
    }

    /// `v x y z`, which a weight or an sRGB colour may follow.
    fn add_point(&mut self, mut line: Words<'_>) -> Result<()> {
        self.points.push(line.vector()?);
        if line.iter().count() >= 3 {
            self.colors.resize(self.points.len() - 1, None);
            self.colors.push(Some(
                line.vector()?.extend(line.peek().and_then(finite).unwrap_or(f64::NAN)),
            ));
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

    fn corners(&self, line: Words<'_>, totals: [usize; 3]) -> Result<Vec<Corner>> {
        let so_far = [self.points.len(), self.uvs.len(), self.normals.len()];
        let mut corners = Vec::new();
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
            corners.push(Corner { point, uv: next(1)?, normal: next(2)? });
        }
        Ok(corners)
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
