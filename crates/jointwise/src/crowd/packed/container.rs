//! The envelope of a `.jwc`: a header with a checksum, and tagged sections. The manual's page on
//! packing states it, and no version changes it.

use super::stored::{Budget, Reader, Stored};
use crate::{Error, FileFault};

/// As PNG's, it shows a transfer that changed line endings or dropped the top bit.
pub(super) const MAGIC: [u8; 8] = *b"\x89JWC\r\n\x1a\n";
/// It rises when a section's layout changes. A new section needs no new version.
const VERSION: u32 = 1;
/// The magic, and then the version, the file's length and the checksum of all that follows.
const HEADER: usize = MAGIC.len() + 12;

pub(super) type Tag = &'static [u8; 4];

/// A file that is being written.
#[derive(Default)]
pub(super) struct FileWriter(Vec<u8>);

impl FileWriter {
    pub(super) fn section(&mut self, tag: Tag, write: impl FnOnce(&mut Vec<u8>)) {
        let mut content = Vec::new();
        write(&mut content);
        self.0.extend(tag);
        self.0.extend((content.len() as u32).to_le_bytes());
        self.0.extend(content);
    }

    /// An empty list gets no section.
    pub(super) fn list<T: Stored>(&mut self, tag: Tag, items: &Vec<T>) {
        if !items.is_empty() {
            self.section(tag, |out| items.write(out));
        }
    }

    pub(super) fn finish(self) -> Result<Vec<u8>, Error> {
        let too_long = Error::TooMany { what: "bytes in a file", limit: i32::MAX as usize };
        let length = i32::try_from(HEADER + self.0.len()).map_err(|_| too_long)?;
        let fields = [VERSION, length as u32, crc32(&self.0)].map(u32::to_le_bytes);
        Ok([&MAGIC, fields.as_flattened(), &self.0].concat())
    }
}

/// The sections of a whole file that have not been read yet.
pub(super) struct Sections<'a> {
    unread: Vec<(Tag, &'a [u8])>,
    pub budget: Budget,
}

impl<'a> Sections<'a> {
    /// `known` are the tags that this version reads.
    pub(super) fn new(file: &'a [u8], known: &[Tag]) -> Result<Self, Error> {
        let (mut rest, mut unread) = (body(file)?, Vec::new());
        while !rest.is_empty() {
            let (tag, content) =
                next_section(&mut rest).ok_or_else(|| damaged("a section runs past its end"))?;
            let Some(&tag) = known.iter().find(|known| **known == tag) else {
                let why = format!("it has a section `{}`, unknown to this one", tag.escape_ascii());
                return Err(Error::bad_file(FileFault::Newer, why));
            };
            if unread.iter().any(|&(other, _)| other == tag) {
                return Err(damaged(format!("it has two sections `{}`", tag.escape_ascii())));
            }
            unread.push((tag, content));
        }
        Ok(Self { unread, budget: Budget::for_file(file.len()) })
    }

    /// `None` if the file has no such section. `read` must take all of it.
    pub(super) fn read<T>(
        &mut self,
        tag: Tag,
        read: impl FnOnce(&mut Reader<'_>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let Some(at) = self.unread.iter().position(|&(own, _)| own == tag) else { return Ok(None) };
        let mut input = Reader { bytes: self.unread.swap_remove(at).1, budget: &mut self.budget };
        let value = read(&mut input).and_then(|value| match input.bytes {
            [] => Ok(Some(value)),
            _ => Err(Error::invalid("the data", "ends before the section does")),
        });
        value.map_err(|error| error.within(format!("the section `{}`", tag.escape_ascii())))
    }

    pub(super) fn required<T>(
        &mut self,
        tag: Tag,
        read: impl FnOnce(&mut Reader<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let missing = || damaged(format!("it has no section `{}`", tag.escape_ascii()));
        self.read(tag, read)?.ok_or_else(missing)
    }

    pub(super) fn list<T: Stored>(&mut self, tag: Tag) -> Result<Vec<T>, Error> {
        Ok(self.read(tag, Vec::read)?.unwrap_or_default())
    }
}

pub(super) fn damaged(why: impl std::fmt::Display) -> Error {
    Error::bad_file(FileFault::Damaged, why)
}

/// All that follows the header, once that has vouched for it.
fn body(file: &[u8]) -> Result<&[u8], Error> {
    let held = file.len();
    if file.is_empty() || !(file.starts_with(&MAGIC) || MAGIC.starts_with(file)) {
        return Err(unrecognised(file));
    }
    let Some((header, body)) = file.split_at_checked(HEADER) else {
        return Err(Error::bad_file(FileFault::Cut, format!("it holds only {held} bytes")));
    };
    let fields = header[MAGIC.len()..].as_chunks().0;
    let [version, length, checksum] = [0, 1, 2].map(|at| u32::from_le_bytes(fields[at]));
    if version > VERSION {
        let why = format!("it is of version {version}, and this one reads up to {VERSION}");
        return Err(Error::bad_file(FileFault::Newer, why));
    }
    let lengths = || format!("it holds {held} bytes, but should hold {length}");
    match (crc32(body) == checksum, held.cmp(&(length as usize))) {
        _ if version == 0 => Err(damaged("its version is 0")),
        (true, std::cmp::Ordering::Equal) => Ok(body),
        (false, std::cmp::Ordering::Equal) => Err(damaged("its checksum does not match")),
        (false, std::cmp::Ordering::Less) => Err(Error::bad_file(FileFault::Cut, lengths())),
        _ => Err(damaged(lengths())),
    }
}

fn unrecognised(file: &[u8]) -> Error {
    let why = match file {
        [] => "it is empty",
        _ if file.len() > 3 && file[..file.len().min(8)].windows(3).any(|it| it == b"JWC") => {
            return damaged("its first bytes are changed, as by a transfer that took it for text");
        }
        _ if file.starts_with(b"glTF") => "it is a glTF model, which `jointwise pack` can pack",
        _ if file.starts_with(b"version https://git-lfs") => "it is a Git LFS pointer",
        _ => "it does not begin as one",
    };
    Error::bad_file(FileFault::Foreign, why)
}

fn next_section<'a>(rest: &mut &'a [u8]) -> Option<(&'a [u8; 4], &'a [u8])> {
    let tag = rest.split_off(..4)?.first_chunk()?;
    let length = u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?);
    Some((tag, rest.split_off(..length as usize)?))
}

/// The CRC-32 of zlib and PNG, eight bytes at a time (slicing-by-8).
fn crc32(bytes: &[u8]) -> u32 {
    let (words, rest) = bytes.as_chunks();
    let crc = words.iter().fold(!0, |crc: u32, &word| {
        let word = (u64::from_le_bytes(word) ^ u64::from(crc)).to_le_bytes();
        (0..8).fold(0, |sum, at| sum ^ CRC_TABLES[7 - at][usize::from(word[at])])
    });
    !rest.iter().fold(crc, |crc, &byte| CRC_TABLES[0][usize::from(crc as u8 ^ byte)] ^ (crc >> 8))
}

/// Table `n` is for a byte that `n` more follow.
static CRC_TABLES: [[u32; 256]; 8] = {
    let mut tables = [[0; 256]; 8];
    let mut byte = 0;
    while byte < 256 {
        let (mut crc, mut bit) = (byte as u32, 0);
        while bit < 64 {
            crc = (crc >> 1) ^ ((crc & 1) * 0xEDB8_8320);
            tables[bit / 8][byte] = crc;
            bit += 1;
        }
        byte += 1;
    }
    tables
};
