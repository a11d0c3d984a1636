//! The two wrappings of a glTF: plain JSON, and the chunks of a `.glb`.

use std::ops::Range;

use super::Bytes;
use crate::{Error, ErrorKind, Result, decode_text, limits};

pub(crate) const JSON_CHUNK: u32 = u32::from_le_bytes(*b"JSON");
pub(crate) const BINARY_CHUNK: u32 = u32::from_le_bytes(*b"BIN\0");

/// About how many times its size a document's text takes once it is read. Much of a `.gltf` is
/// base64, which takes less.
const JSON_GROWTH: u64 = 8;

pub(crate) struct Container {
    pub json: String,
    pub binary: Option<Bytes>,
    /// The JSON was made from another format, so its lines mean nothing to the user.
    pub converted: bool,
}

impl Container {
    pub fn text(bytes: &[u8]) -> Result<Self> {
        limits::check_room("reading the file", JSON_GROWTH * bytes.len() as u64 / 2)?;
        Ok(Self { json: decode_text(bytes).into_owned(), binary: None, converted: false })
    }

    pub fn binary(bytes: Vec<u8>) -> Result<Self> {
        let bytes = Bytes::from(bytes);
        let length = check_header(&bytes, bytes.len() as u64)?;
        let (mut json, mut binary) = (None, None);
        let mut start = 12;
        while let (Some(size), Some(kind)) = (word(&bytes, start), word(&bytes, start + 4)) {
            if start + 8 > length {
                break;
            }
            let chunk = bytes.slice(start + 8, size as usize);
            let chunk = chunk.ok_or_else(|| cut_chunk(start, size, bytes.len() as u64))?;
            match kind {
                JSON_CHUNK if json.is_none() => json = Some(chunk),
                BINARY_CHUNK if binary.is_none() => binary = Some(chunk),
                _ => {}
            }
            start += 8 + size as usize;
        }
        let json = json.ok_or_else(|| Error::invalid("the file has no JSON chunk"))?;
        limits::check_room("reading the file", JSON_GROWTH * json.len() as u64)?;
        let mut json = decode_text(&json).into_owned();
        // Some exporters pad with zeros where spaces belong.
        json.truncate(json.trim_end_matches(['\0', ' ']).len());
        Ok(Self { json, binary, converted: false })
    }

    /// Where the JSON lies in a `.glb` of `size` that begins with `bytes`.
    pub fn first_chunk(bytes: &[u8], size: u64) -> Result<Range<u64>> {
        check_header(bytes, size)?;
        let length = word(bytes, 12).unwrap_or(0);
        let end = 20 + u64::from(length);
        if end <= size { Ok(20..end) } else { Err(cut_chunk(12, length, size)) }
    }
}

fn cut_chunk(start: usize, length: u32, size: u64) -> Error {
    let left = size.saturating_sub(start as u64 + 8);
    Error::cut(format!("the chunk at byte {start} claims {length} bytes, but {left} follow"))
}

/// The length that the header states, in a file of `size` that begins with `bytes`.
fn check_header(bytes: &[u8], size: u64) -> Result<usize> {
    if !b"glTF".starts_with(&bytes[..bytes.len().min(4)]) {
        return Err(Error::invalid("this is not a binary glTF: it does not begin with `glTF`"));
    }
    let (Some(version), Some(length)) = (word(bytes, 4), word(bytes, 8)) else {
        return Err(Error::cut(format!("it ends at byte {}, inside its header", bytes.len())));
    };
    if version != 2 {
        let message = format!("this is glTF version {version}, and only 2 can be read");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    if u64::from(length) > size {
        return Err(Error::cut(format!("its header claims {length} bytes, but it holds {size}")));
    }
    Ok(length as usize)
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}
