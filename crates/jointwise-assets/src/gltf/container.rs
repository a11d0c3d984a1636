//! The two wrappings of a glTF: plain JSON, and the chunks of a `.glb`.

use super::Bytes;
use crate::{Error, ErrorKind, Result, decode_text};

pub(crate) const JSON_CHUNK: u32 = u32::from_le_bytes(*b"JSON");
pub(crate) const BINARY_CHUNK: u32 = u32::from_le_bytes(*b"BIN\0");

pub(crate) struct Container {
    pub json: String,
    pub binary: Option<Bytes>,
    /// The JSON was made from another format, so its lines mean nothing to the user.
    pub converted: bool,
}

impl Container {
    pub fn text(bytes: Vec<u8>) -> Result<Self> {
        Ok(Self { json: decode_text(bytes)?, binary: None, converted: false })
    }

    pub fn binary(bytes: Vec<u8>) -> Result<Self> {
        let bytes = Bytes::from(bytes);
        let length = check_header(&bytes)?;
        let (mut json, mut binary) = (None, None);
        let mut start = 12;
        while let (Some(size), Some(kind)) = (word(&bytes, start), word(&bytes, start + 4)) {
            if start + 8 > length {
                break;
            }
            let chunk = bytes.slice(start + 8, size as usize).ok_or_else(|| {
                let left = bytes.len() - start - 8;
                Error::cut(format!(
                    "the chunk at byte {start} claims {size} bytes, but {left} follow"
                ))
            })?;
            match kind {
                JSON_CHUNK if json.is_none() => json = Some(chunk),
                BINARY_CHUNK if binary.is_none() => binary = Some(chunk),
                _ => {}
            }
            start += 8 + size as usize;
        }
        let json = json.ok_or_else(|| Error::invalid("the file has no JSON chunk"))?;
        let mut json = decode_text(json.to_vec())?;
        // Some exporters pad with zeros where spaces belong.
        json.truncate(json.trim_end_matches(['\0', ' ']).len());
        Ok(Self { json, binary, converted: false })
    }
}

/// The length that the header states.
fn check_header(bytes: &[u8]) -> Result<usize> {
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
    if length as usize > bytes.len() {
        return Err(Error::cut(format!(
            "its header claims {length} bytes, but it holds {}",
            bytes.len()
        )));
    }
    Ok(length as usize)
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}
