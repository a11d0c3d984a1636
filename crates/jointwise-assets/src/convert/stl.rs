//! STL, binary and ASCII. Facet normals are ignored: the order of the vertices says the same.

use jointwise::Transform;
use jointwise::glam::{DVec3, Vec3, Vec4};

use super::origin::origin_for;
use super::surface::linear_from_srgb;
use super::words::Words;
use crate::format::{STL_FACET, STL_HEADER, claimed_stl_size};
use crate::{Error, GltfBuilder, Mesh, Result, decode_text, text};

pub(super) fn read(bytes: &[u8], name: &str, warnings: &mut Vec<Error>) -> Result<GltfBuilder> {
    let mut colors = Vec::new();
    let (origin, corners) = if is_text(bytes, bytes.len() as u64) {
        let corners = read_text(&decode_text(bytes))?;
        let origin = origin_for(&corners);
        (origin.as_vec3(), corners.iter().map(|corner| (corner - origin).as_vec3()).collect())
    } else {
        let facets = facets(bytes, warnings)?;
        colors = read_colors(&bytes[..STL_HEADER as usize], &facets);
        (Vec3::ZERO, read_corners(&facets)?)
    };
    if corners.is_empty() {
        return Err(Error::invalid("the file has no triangle"));
    }
    let triangles = (0..corners.len() as u32 / 3).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect();
    let mut builder = GltfBuilder::new();
    let mesh = builder.add_mesh(vec![Mesh {
        name: name.to_owned(),
        colors,
        ..Mesh::new(corners, triangles)
    }])?;
    let node = builder.add_node(name, None, Transform::from_location(origin));
    builder.set_mesh(node, mesh);
    Ok(builder)
}

/// Whether a file of `size` that begins with `bytes` is text. The header of a binary one may begin
/// with `solid` too, so that word alone does not tell.
pub(super) fn is_text(bytes: &[u8], size: u64) -> bool {
    let opening = text::opening(bytes).to_ascii_lowercase();
    claimed_stl_size(bytes) != Some(size)
        && (opening.starts_with("solid") || opening.contains("facet"))
        && !opening.trim_end_matches('\0').contains('\0')
}

/// The facets of a binary file of `size` that begins with `bytes`: those to read, and those that
/// there is room for.
pub(super) fn count_facets(bytes: &[u8], size: u64) -> Result<(u64, u64)> {
    let claim = claimed_stl_size(bytes).ok_or_else(|| Error::cut("it ends inside its header"))?;
    let [count, held] = [claim, size].map(|size| (size - STL_HEADER) / STL_FACET);
    if count > held {
        let claim = format!("it claims {count} triangles, in {claim} bytes");
        return Err(Error::cut(format!("{claim}, but holds {size}")));
    }
    // A program that writes to a stream cannot go back to fill in the count.
    let is_uncounted = count == 0 && size == STL_HEADER + STL_FACET * held;
    Ok((if is_uncounted { held } else { count }, held))
}

/// A normal, three corners and an attribute word.
type Facet = [u8; STL_FACET as usize];

fn attribute(facet: &Facet) -> u16 {
    u16::from_le_bytes([facet[48], facet[49]])
}

fn facets<'a>(bytes: &'a [u8], warnings: &mut Vec<Error>) -> Result<Vec<&'a Facet>> {
    let (count, held) = count_facets(bytes, bytes.len() as u64)?;
    let body = &bytes[STL_HEADER as usize..];
    if body.len() as u64 > count * STL_FACET
        && let Some(facets) = facets_with_payloads(body, count)
    {
        return Ok(facets);
    }
    if held > count {
        let message = format!("it claims {count} triangles, but holds {held}");
        warnings.push(Error::invalid(format!("{message}; the rest are left out")));
    }
    Ok(body.as_chunks().0.iter().take(count as usize).collect())
}

/// By the format, the attribute word counts bytes that follow its facet. Most programs put a colour
/// or rubbish there, so it is believed only if all of those bytes are in the file.
fn facets_with_payloads(mut body: &[u8], count: u64) -> Option<Vec<&Facet>> {
    let mut facets = Vec::new();
    for _ in 0..count {
        let (facet, rest) = body.split_first_chunk()?;
        body = rest.get(usize::from(attribute(facet))..)?;
        facets.push(facet);
    }
    (body.len() < STL_FACET as usize && facets.iter().any(|facet| attribute(facet) > 0))
        .then_some(facets)
}

/// By corner, if the facets have colours of five bits a channel. Materialise says `COLOR=` in the
/// header, has red lowest, and sets the top bit for none. VisCAM has blue lowest, and sets it for one.
fn read_colors(header: &[u8], facets: &[&Facet]) -> Vec<Vec4> {
    let stated = header.windows(9).find_map(|bytes| bytes.strip_prefix(b"COLOR="));
    let overall = stated.map(|rgb| DVec3::new(rgb[0].into(), rgb[1].into(), rgb[2].into()) / 255.0);
    let own = |facet: &Facet| {
        let (word, shifts) =
            (attribute(facet), if stated.is_some() { [0, 5, 10] } else { [10, 5, 0] });
        ((word >> 15 == 0) == stated.is_some())
            .then(|| DVec3::from(shifts.map(|by| f64::from(word >> by & 31) / 31.0)))
    };
    // Programs that know nothing of colours copy a header, and leave every word at 0.
    if facets.iter().all(|facet| attribute(facet) == 0 || own(facet).or(overall).is_none()) {
        return Vec::new();
    }
    let color = |facet: &&Facet| {
        [linear_from_srgb(own(facet).or(overall).unwrap_or(DVec3::ONE)).extend(1.0); 3]
    };
    facets.iter().flat_map(color).collect()
}

fn read_corners(facets: &[&Facet]) -> Result<Vec<Vec3>> {
    let corner =
        |bytes: &[u8]| Vec3::from([0, 1, 2].map(|n| f32::from_le_bytes(bytes.as_chunks().0[n])));
    let corners: Vec<Vec3> =
        facets.iter().flat_map(|facet| facet[12..48].chunks(12).map(corner)).collect();
    match corners.iter().position(|corner| !corner.is_finite()) {
        Some(bad) => {
            Err(Error::invalid(format!("triangle {} has a corner that is not finite", bad / 3 + 1)))
        }
        None => Ok(corners),
    }
}

fn read_text(text: &str) -> Result<Vec<DVec3>> {
    let (mut words, mut corners) = (Words::new(text), Vec::new());
    while let Some(word) = words.peek() {
        // The name may follow without a space.
        if word.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("solid")) {
            words.require("`solid`")?;
        } else {
            words.keyword(&["solid"])?;
        }
        words.rest_of_line(&[]);
        // Some programs give a solid a `color`, and part `endsolid` into two words.
        loop {
            match words.keyword(&["facet", "color", "endsolid", "end"])? {
                0 => read_facet(&mut words, &mut corners)?,
                1 => _ = words.rest_of_line(&[]),
                _ => break,
            }
        }
        words.rest_of_line(&[]);
    }
    Ok(corners)
}

fn read_facet(words: &mut Words<'_>, corners: &mut Vec<DVec3>) -> Result<()> {
    if words.accept("normal") {
        // Not parsed: exporters write `nan`, or nothing, for a triangle without area.
        for _ in 0..3 {
            if words.peek().is_some_and(|word| !word.starts_with(['o', 'O'])) {
                words.require("a number")?;
            }
        }
    }
    phrase(words, ["outerloop", "outer", "loop"])?;
    for _ in 0..3 {
        words.keyword(&["vertex"])?;
        corners.push(words.vector()?);
    }
    phrase(words, ["endloop", "end", "loop"])?;
    phrase(words, ["endfacet", "end", "facet"])
}

/// Two words, with or without a space between them.
fn phrase(words: &mut Words<'_>, [joined, first, second]: [&str; 3]) -> Result<()> {
    match words.keyword(&[joined, first])? {
        0 => Ok(()),
        _ => words.keyword(&[second]).map(drop),
    }
}
