//! Refusing a large file by its header and its counts, before it is read into memory.
//!
//! The readers check the same, and can name the line. So a doubtful case passes here.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Read, Seek};
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::pieces::for_each_piece;
use super::stl;
use crate::format::Format;
use crate::gltf::Container;
use crate::{Error, Result, limits, text};

/// A smaller file is read whole in no time.
const LARGE: u64 = 8 << 20;

pub(crate) fn screen(name: &Path, file: &File, size: u64) -> Result<()> {
    if size < LARGE {
        return Ok(());
    }
    let (mut file, mut head) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    file.by_ref().take(text::OPENING as u64).read_to_end(&mut head).map_err(Error::unreadable)?;
    file.rewind().map_err(Error::unreadable)?;
    match Format::of(name, &head, size, &mut Vec::new())? {
        Format::Glb => {
            let json = Container::first_chunk(&head, size)?;
            file.seek_relative(json.start as i64).map_err(Error::unreadable)?;
            count_gltf(file.take(json.end - json.start))
        }
        Format::Gltf => count_gltf(file),
        Format::Bvh => count_bvh(file, size),
        Format::Obj => count_obj(file),
        Format::Stl if !stl::is_text(&head, size) => stl::count_facets(&head, size).map(drop),
        #[cfg(feature = "fbx")]
        Format::Fbx => super::fbx::screen(&head, file, size),
        _ => Ok(()),
    }
}

/// Counts the root's list `nodes`. Any other fault is the reader's to name.
fn count_gltf(json: impl BufRead) -> Result<()> {
    #[derive(Deserialize)]
    struct Root {
        #[serde(default)]
        nodes: Vec<IgnoredAny>,
    }
    let root = Root::deserialize(&mut serde_json::Deserializer::from_reader(json));
    root.map_or(Ok(()), |root| limits::check_nodes(root.nodes.len()))
}

/// Counts joints and channels, and holds `Frames` against the limit and the file's `size`.
fn count_bvh(mut file: impl BufRead, size: u64) -> Result<()> {
    let (mut joints, mut channels) = (0, 0u64);
    for_each_piece(&mut file, b'\n', |line| {
        let is_gap = |byte: &u8| byte.is_ascii_whitespace() || *byte == b':';
        let mut words = line.split(is_gap).filter(|word| !word.is_empty());
        let first = words.next().unwrap_or_default();
        let is = |keyword: &str| first.eq_ignore_ascii_case(keyword.as_bytes());
        let mut count = || str::from_utf8(words.next()?).ok()?.parse::<u64>().ok();
        if is("JOINT") || is("ROOT") {
            joints += 1;
            limits::check_nodes(joints)?;
        } else if is("CHANNELS") {
            channels = channels.saturating_add(count().unwrap_or(0));
        } else if is("Frames") {
            let frames = count().unwrap_or(0);
            limits::check_node_frames(joints, frames)?;
            // A value takes a digit and a space.
            if frames.saturating_mul(channels) > size / 2 {
                let claim = format!("it claims {frames} frames of {channels} values");
                return Err(Error::cut(format!("{claim}, but holds {size} bytes")));
            }
            return Ok(Break(()));
        }
        Ok(Continue(()))
    })
}

/// Counts the different names that faces come under.
fn count_obj(mut file: impl BufRead) -> Result<()> {
    let (hasher, mut names) = (RandomState::new(), HashSet::new());
    let (mut name, mut has_objects) = (None, false);
    for_each_piece(&mut file, b'\n', |line| {
        match line {
            [kind @ (b'o' | b'g'), b' ', rest @ ..] if *kind == b'o' || !has_objects => {
                name = Some(hasher.hash_one(rest.trim_ascii()));
                has_objects = *kind == b'o';
            }
            [b'f', b' ', ..] => names.extend(name.take()),
            _ => {}
        }
        limits::check_nodes(names.len()).map(Continue)
    })
}
