//! The layout of a `.glb`: its JSON as text, and its binary chunk as borrowed pieces.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use jointwise::glam::{Quat, Vec3};
use serde_json::{Map, Value, json};

use super::root::list_name;
use crate::gltf::{BINARY_CHUNK, Component, JSON_CHUNK, List, Shape};
use crate::{Result, limits};

/// Bytes of the binary chunk, in the form in which the builder holds them.
pub(super) enum Piece<'a> {
    Bytes(&'a [u8]),
    Owned(Vec<u8>),
    Floats(&'a [f32]),
    Vectors(&'a [Vec3]),
    Rotations(&'a [Quat]),
}

impl Piece<'_> {
    pub fn len(&self) -> u64 {
        (match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Owned(bytes) => bytes.len(),
            Self::Floats(floats) => 4 * floats.len(),
            Self::Vectors(vectors) => 12 * vectors.len(),
            Self::Rotations(rotations) => 16 * rotations.len(),
        }) as u64
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Bytes(bytes) => out.write_all(bytes),
            Self::Owned(bytes) => out.write_all(bytes),
            Self::Floats(floats) => write_floats(out, floats, |&float| [float]),
            Self::Vectors(vectors) => write_floats(out, vectors, Vec3::to_array),
            Self::Rotations(rotations) => write_floats(out, rotations, |q| q.to_array()),
        }?;
        out.write_all(&[0; 3][..(self.len().next_multiple_of(4) - self.len()) as usize])
    }
}

fn write_floats<T, const N: usize>(
    out: &mut dyn Write,
    items: &[T],
    floats: impl Fn(&T) -> [f32; N],
) -> io::Result<()> {
    let mut block = [[[0; 4]; N]; 64];
    items.chunks(block.len()).try_for_each(|items| {
        for (bytes, item) in block.iter_mut().zip(items) {
            *bytes = floats(item).map(f32::to_le_bytes);
        }
        out.write_all(block[..items.len()].as_flattened().as_flattened())
    })
}

/// The elements of a JSON list, as text: parsed values would take twenty times the memory.
#[derive(Default)]
pub(super) struct Elements {
    pub text: String,
    pub count: usize,
}

impl Elements {
    pub fn push(&mut self, element: impl Display) -> usize {
        let comma = if self.count == 0 { "" } else { "," };
        write!(self.text, "{comma}{element}").expect("a string takes any text");
        self.count += 1;
        self.count - 1
    }
}

#[derive(Default)]
pub(super) struct Assembly<'a> {
    lists: [Elements; List::ALL.len()],
    /// The root without its lists.
    pub root: Map<String, Value>,
    pieces: Vec<Piece<'a>>,
    binary_length: u64,
    json: Vec<String>,
    checked_size: u64,
}

impl<'a> Assembly<'a> {
    pub fn count(&self, list: List) -> usize {
        self.lists[list as usize].count
    }

    pub fn push(&mut self, list: List, element: impl Display) -> usize {
        self.lists[list as usize].push(element)
    }

    /// What `list` holds so far.
    pub fn parsed(&self, list: List) -> Vec<Value> {
        serde_json::from_str(&format!("[{}]", self.lists[list as usize].text)).unwrap_or_default()
    }

    /// Names an extension in `extensionsUsed`.
    pub fn use_extension(&mut self, name: &str) {
        list_name(&mut self.root, "extensionsUsed", name);
    }

    /// Refuses JSON that copies have grown past the limit of a file, or of memory.
    pub fn check_size(&mut self) -> Result<()> {
        let size: u64 = self.lists.iter().map(|list| list.text.len() as u64).sum();
        if size > self.checked_size + (16 << 20) {
            self.checked_size = size;
            limits::check_held("the output would hold", size, 2)?;
        }
        Ok(())
    }

    /// Where the next piece will begin.
    pub fn binary_length(&self) -> u64 {
        self.binary_length
    }

    /// Appends to the binary chunk, and gives the piece's offset.
    pub fn append(&mut self, piece: Piece<'a>) -> u64 {
        let offset = self.binary_length;
        self.binary_length += piece.len().next_multiple_of(4);
        self.pieces.push(piece);
        offset
    }

    /// Adds `piece` as a buffer view, with the other members of `view`.
    pub fn add_view(&mut self, mut view: Value, piece: Piece<'a>) -> usize {
        view["buffer"] = 0.into();
        view["byteLength"] = piece.len().into();
        view["byteOffset"] = self.append(piece).into();
        self.push(List::Views, view)
    }

    /// Adds `piece` as `view`, and gives an accessor of all of it.
    pub fn describe(
        &mut self,
        piece: Piece<'a>,
        component: Component,
        shape: Shape,
        view: Value,
    ) -> Value {
        let count = piece.len() / (component.size() * shape.width()) as u64;
        let view = self.add_view(view, piece);
        json!({"bufferView": view, "componentType": component as u32, "count": count, "type": shape.name()})
    }

    /// Joins the JSON. Nothing may be added afterwards.
    pub fn finish(&mut self) -> Result<()> {
        let mut root = Value::Object(std::mem::take(&mut self.root));
        let mut buffer = root.as_object_mut().and_then(|root| root.shift_remove("buffers"));
        if self.binary_length > 0 {
            let buffer = buffer.get_or_insert_with(|| json!({}));
            buffer["byteLength"] = self.binary_length.into();
            self.push(List::Buffers, buffer);
        }
        let mut plain = Vec::new();
        for (list, elements) in List::ALL.into_iter().zip(std::mem::take(&mut self.lists)) {
            match list.is_in_extension() {
                _ if elements.count == 0 => {}
                true => {
                    let place = list.path().split('/').fold(&mut root, member);
                    let parsed = serde_json::from_str(&format!("[{}]", elements.text));
                    *place = parsed.map_err(|cause| crate::Error::invalid(cause.to_string()))?;
                }
                false => {
                    plain.extend([format!(",\"{}\":[", list.path()), elements.text, "]".into()])
                }
            }
        }
        let mut opening = root.to_string();
        opening.pop();
        self.json = [opening].into_iter().chain(plain).collect();
        let length = self.json_length() + 1;
        self.json.push("}   "[..=(length.next_multiple_of(4) - length) as usize].to_owned());
        limits::check_bytes("the output would hold", self.len())
    }

    fn json_length(&self) -> u64 {
        self.json.iter().map(|part| part.len() as u64).sum()
    }

    /// The size of the whole file.
    pub fn len(&self) -> u64 {
        20 + self.json_length() + if self.binary_length > 0 { 8 + self.binary_length } else { 0 }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(b"glTF")?;
        let header = [2, self.len() as u32, self.json_length() as u32, JSON_CHUNK];
        out.write_all(header.map(u32::to_le_bytes).as_flattened())?;
        self.json.iter().try_for_each(|part| out.write_all(part.as_bytes()))?;
        if self.binary_length > 0 {
            let header = [self.binary_length as u32, BINARY_CHUNK];
            out.write_all(header.map(u32::to_le_bytes).as_flattened())?;
        }
        self.pieces.iter().try_for_each(|piece| piece.write(out))
    }
}

/// The member `key` of `owner`, which is made an object if it is none.
pub(super) fn member<'a>(owner: &'a mut Value, key: &str) -> &'a mut Value {
    if !owner.is_object() {
        *owner = json!({});
    }
    &mut owner[key]
}
