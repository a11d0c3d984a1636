//! STL, binary and ASCII. Facet normals are ignored: the order of the vertices says the same.

use jointwise::Transform;
use jointwise::glam::{DVec3, Vec3};

use super::origin::origin_for;
use super::words::Words;
use crate::{Error, GltfBuilder, Mesh, Result, decode_text, text};

const HEADER: usize = 84;
const FACET: usize = 50;

pub(super) fn read(bytes: Vec<u8>, name: &str) -> Result<GltfBuilder> {
    // A binary header may begin with `solid` too, so that word alone does not tell.
    let opening = text::opening(&bytes).to_ascii_lowercase();
    let is_text = opening.starts_with("solid") && !opening.trim_end_matches('\0').contains('\0');
    let exact = claimed_size(&bytes) == Some(bytes.len() as u64);
    let (origin, corners) = if is_text && !exact {
        let corners = read_text(&decode_text(bytes)?)?;
        let origin = origin_for(&corners);
        (origin.as_vec3(), corners.iter().map(|corner| (corner - origin).as_vec3()).collect())
    } else {
        (Vec3::ZERO, read_binary(&bytes)?)
    };
    if corners.is_empty() {
        return Err(Error::invalid("the file has no triangle"));
    }
    let triangles = (0..corners.len() as u32 / 3).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect();
    let mut builder = GltfBuilder::new();
    let mesh =
        builder.add_mesh(vec![Mesh { name: name.to_owned(), ..Mesh::new(corners, triangles) }])?;
    let node = builder.add_node(name, None, Transform::from_location(origin));
    builder.set_mesh(node, mesh);
    Ok(builder)
}

/// How long the file is, if it is a binary STL.
pub(crate) fn claimed_size(bytes: &[u8]) -> Option<u64> {
    let count = u32::from_le_bytes(*bytes.get(HEADER - 4..)?.first_chunk()?);
    Some(HEADER as u64 + FACET as u64 * u64::from(count))
}

fn read_binary(bytes: &[u8]) -> Result<Vec<Vec3>> {
    let held = bytes.len();
    let size = claimed_size(bytes).ok_or_else(|| Error::cut("it ends inside its header"))?;
    if size > held as u64 {
        let count = (size - HEADER as u64) / FACET as u64;
        return Err(Error::cut(format!(
            "it claims {count} triangles, in {size} bytes, but holds {held}"
        )));
    }
    let corner =
        |bytes: &[u8]| Vec3::from([0, 1, 2].map(|n| f32::from_le_bytes(bytes.as_chunks().0[n])));
    let facets = bytes[HEADER..size as usize].chunks(FACET);
    let corners: Vec<Vec3> =
        facets.flat_map(|facet| facet[12..48].chunks(12).map(corner)).collect();
    match corners.iter().position(|corner| !corner.is_finite()) {
        Some(bad) => {
            Err(Error::invalid(format!("triangle {} has a corner that is not finite", bad / 3)))
        }
        None => Ok(corners),
    }
}

fn read_text(text: &str) -> Result<Vec<DVec3>> {
    let (mut words, mut corners) = (Words::new(text), Vec::new());
    while words.peek().is_some() {
        words.keyword(&["solid"])?;
        words.rest_of_line(&[]);
        while words.keyword(&["facet", "endsolid", "end"])? == 0 {
            read_facet(&mut words, &mut corners)?;
        }
        words.rest_of_line(&[]);
    }
    Ok(corners)
}

fn read_facet(words: &mut Words<'_>, corners: &mut Vec<DVec3>) -> Result<()> {
    if words.accept("normal") {
        // Not parsed: exporters write `nan` for a triangle without area.
        (0..3).try_for_each(|_| words.require("a number").map(drop))?;
    }
    words.keyword(&["outer"])?;
    words.keyword(&["loop"])?;
    for _ in 0..3 {
        words.keyword(&["vertex"])?;
        corners.push(words.vector()?);
    }
    words.keyword(&["endloop"])?;
    words.keyword(&["endfacet"]).map(drop)
}
