//! Loading buffers and images, from the binary chunk, data URIs and files.

use std::collections::HashMap;
use std::ops::{Deref, Range};
use std::path::PathBuf;
use std::sync::Arc;

use data_url::DataUrl;
use percent_encoding::percent_decode_str;
use serde_json::json;

use super::extensions::MESHOPT;
use super::json::{self, At};
use super::{Document, List};
use crate::folder::{Folder, on_the_network};
use crate::{Error, ErrorKind, Image, Result, limits};

/// A shared slice of bytes.
#[derive(Clone, Default)]
pub(crate) struct Bytes {
    whole: Arc<Vec<u8>>,
    range: Range<usize>,
}

impl Bytes {
    pub fn slice(&self, start: usize, length: usize) -> Option<Self> {
        let end = start.checked_add(length).filter(|&end| end <= self.len())?;
        let range = self.range.start + start..self.range.start + end;
        Some(Self { whole: Arc::clone(&self.whole), range })
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), whole: Arc::new(bytes) }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.whole[self.range.clone()]
    }
}

#[derive(Clone)]
pub(crate) struct View {
    pub bytes: Bytes,
    pub stride: Option<usize>,
    /// Lossy compression may have moved the numbers past the bounds that accessors state.
    pub was_compressed: bool,
}

/// Fills the document's views, and gives each image that has a URI a view in its place.
pub(super) fn load(
    document: &mut Document,
    binary: Option<Bytes>,
    folder: &mut Folder,
) -> Result<()> {
    let mut loader = Loader { folder, files: HashMap::new(), total: 0, has_warned: false };
    // By buffer: how far its views reach.
    let mut needed = vec![None; document.count(List::Buffers)];
    let mut unpacked = 0;
    for view in document.items(List::Views) {
        let view = view?;
        let packed = compression(view.at());
        let range = packed.unwrap_or(view.at());
        let end = &mut needed[document.index(List::Buffers, range.require("buffer")?)?];
        let [start, length] =
            ["byteOffset", "byteLength"].map(|key| json::whole(&range.value[key]));
        *end = Some(start.unwrap_or(0).saturating_add(length.unwrap_or(0))).max(*end);
        unpacked += packed.map_or(Ok(0), |_| view.at().require("byteLength")?.whole())? as u64;
    }
    limits::check_held("the compressed views unpack to", unpacked, 1)?;
    let mut buffers = Vec::new();
    for (index, buffer) in document.items(List::Buffers).enumerate() {
        let (buffer, binary) = (buffer?, binary.as_ref().filter(|_| index == 0));
        // A buffer that only stands in for compressed views need not exist.
        let is_fallback = unpacked > 0 && needed[index].is_none();
        buffers.push(if is_fallback {
            Bytes::default()
        } else {
            loader.buffer(buffer.at(), binary, needed[index].unwrap_or(0))?
        });
    }
    let views = document.items(List::Views).map(|view| read_view(view?.at(), &buffers));
    document.views = views.collect::<Result<_>>()?;
    (0..document.count(List::Images)).try_for_each(|index| loader.embed_image(document, index))
}

/// The meshopt extension of `view`, if this build decodes it.
fn compression(view: At<'_>) -> Option<At<'_>> {
    MESHOPT.iter().find_map(|name| view.extension(name)).filter(|_| cfg!(feature = "meshopt"))
}

fn read_view(view: At<'_>, buffers: &[Bytes]) -> Result<View> {
    let stride = view.optional("byteStride", |at| match at.whole()? {
        stride @ 4..=252 if stride % 4 == 0 => Ok(stride),
        _ => Err(at.error("must be a multiple of 4, from 4 to 252")),
    })?;
    #[cfg(feature = "meshopt")]
    if let Some(packed) = compression(view) {
        return Ok(View {
            bytes: super::meshopt::decode(view, packed, &stretch(packed, buffers)?)?.into(),
            stride,
            was_compressed: true,
        });
    }
    Ok(View { bytes: stretch(view, buffers)?, stride, was_compressed: false })
}

/// The bytes that `buffer`, `byteOffset` and `byteLength` of `range` name.
fn stretch(range: At<'_>, buffers: &[Bytes]) -> Result<Bytes> {
    let buffer = &buffers[range.require("buffer")?.index("buffers", buffers.len())?];
    let start = range.optional("byteOffset", At::whole)?.unwrap_or(0);
    let length = range.require("byteLength")?.whole()?;
    buffer.slice(start, length).filter(|bytes| !bytes.is_empty()).ok_or_else(|| {
        let held = buffer.len();
        range.error(format!("claims {length} bytes from byte {start}, but its buffer holds {held}"))
    })
}

struct Loader<'a> {
    folder: &'a mut Folder,
    /// A file is read once, however often it is named.
    files: HashMap<PathBuf, Bytes>,
    total: u64,
    /// Of a buffer that is longer than it says. Finding a place reads the whole text.
    has_warned: bool,
}

impl Loader<'_> {
    /// Its views reach as far as `needed`.
    fn buffer(&mut self, buffer: At<'_>, binary: Option<&Bytes>, needed: usize) -> Result<Bytes> {
        let length = buffer.require("byteLength")?;
        let claimed = length.value.as_f64().unwrap_or(0.0) as u64;
        limits::check_bytes("the buffer claims", claimed).map_err(|error| length.place(error))?;
        let short = |name: &str, held: u64| {
            let evidence = format!("{claimed} bytes are claimed, but {name} holds {held}");
            length.place(Error::cut(evidence))
        };
        let (bytes, name) = match (buffer.get("uri"), binary) {
            (Some(uri), _) => {
                let text = uri.text()?;
                let name = if is_data(text) { "its data URI".into() } else { format!("`{text}`") };
                // A small file is read all the same, since it may be a Git LFS pointer.
                let path = if is_data(text) { None } else { self.find(text).ok() };
                let size = path.and_then(|path| self.folder.size(&path));
                if let Some(held) = size.filter(|size| (1 << 20..claimed).contains(size)) {
                    return Err(short(&name, held));
                }
                (self.fetch(text).map_err(|error| uri.place(error))?, name)
            }
            (None, Some(binary)) => (binary.clone(), "the binary chunk".into()),
            (None, None) => return Err(buffer.error("has no `uri`, and no binary chunk fills it")),
        };
        // UniVRM stated the length before it added its last views.
        if (length.whole()? + 1..=bytes.len()).contains(&needed) {
            let message =
                format!("is too short: views reach to byte {needed}, and {name} has those");
            if !std::mem::replace(&mut self.has_warned, true) {
                self.folder.warnings.push(length.error(message));
            }
            return Ok(bytes);
        }
        bytes.slice(0, length.whole()?).ok_or_else(|| short(&name, bytes.len() as u64))
    }

    fn embed_image(&mut self, document: &mut Document, index: usize) -> Result<()> {
        let item = document.item(List::Images, index)?;
        let Some(uri) = item.at().get("uri") else {
            return item.at().require("bufferView").map(drop);
        };
        let text = uri.text()?;
        let loaded = self.fetch(text).and_then(|bytes| match Image::mime_type_of(&bytes) {
            Some(mime_type) => Ok((bytes, mime_type)),
            None => Err(Error::invalid("this is not an image in a format that glTF allows")),
        });
        match loaded {
            Ok((bytes, mime_type)) => {
                let mut image = item.value;
                json::remove(&mut image, &["uri"]);
                image["mimeType"] = mime_type.into();
                image["bufferView"] = document.push(List::Views, json!({})).into();
                document.views.push(View { bytes, stride: None, was_compressed: false });
                document.replace(List::Images, index, image);
            }
            Err(error) if matches!(error.kind(), ErrorKind::Forbidden | ErrorKind::Limit) => {
                return Err(uri.place(error));
            }
            // Finding a place reads the whole text, so only the first loss gets one.
            Err(_) if document.lost_image.is_some() => {}
            Err(error) => {
                let error = uri.place(error);
                self.folder.warnings.push(error.clone());
                document.lost_image = Some(error);
            }
        }
        Ok(())
    }

    fn fetch(&mut self, uri: &str) -> Result<Bytes> {
        if is_data(uri) {
            return decode_data(uri).map(Bytes::from);
        }
        let path = self.find(uri)?;
        if let Some(bytes) = self.files.get(&path) {
            return Ok(bytes.clone());
        }
        self.total += self.folder.size(&path).unwrap_or(0);
        limits::check_bytes("the model's files hold", self.total)?;
        let bytes = Bytes::from(self.folder.read(path.clone())?);
        self.files.insert(path, bytes.clone());
        Ok(bytes)
    }

    fn find(&self, uri: &str) -> Result<PathBuf> {
        let name = local_name(uri)?;
        // Some exporters write a `%` in a file's name as it is.
        let decoded = percent_decode_str(name).decode_utf8_lossy();
        self.folder.find(&decoded).or_else(|error| match error.kind() {
            ErrorKind::Io => self.folder.find(name).map_err(|_| error),
            _ => Err(error),
        })
    }
}

fn is_data(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

/// The path in `uri`. A scheme of one letter is a Windows drive.
fn local_name(uri: &str) -> Result<&str> {
    let is_scheme = |word: &str| {
        word.len() > 1 && word.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    match uri.split_once(':').filter(|(scheme, _)| is_scheme(scheme)) {
        None => Ok(uri),
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") && rest.starts_with("///") => {
            Ok(&rest[2..])
        }
        Some(_) => Err(on_the_network(uri)),
    }
}

fn decode_data(uri: &str) -> Result<Vec<u8>> {
    let data = DataUrl::process(uri).map_err(|_| Error::invalid("has no `,`"))?;
    let decoded = data.decode_to_vec();
    Ok(decoded.map_err(|cause| Error::invalid(format!("the base64 is damaged: {cause}")))?.0)
}
