//! The stated limits of a character file: on the tables that cost far more than their text.

use jointwise::Clip;
use jointwise_assets::limits::FILE_BYTES;
use jointwise_assets::plumbing::check_room;

use super::tables::CharacterTables;
use crate::problem::{Locate, Problem, Result, Span};

const ADDED_CLIPS: usize = 10_000;
const SOLVERS: usize = 1_000;
/// In one `when`. Each state of `from` gets a copy of them.
const CONDITIONS: usize = 64;
/// A mask has a weight for every node.
const MASK_WEIGHTS: usize = 100_000_000;

/// For a file whose model has `model_nodes`.
pub fn check_tables(file: &CharacterTables, model_nodes: usize) -> Result<()> {
    let mut added = file
        .clip
        .iter()
        .filter(|table| table.file.is_some() || table.clip.is_some() || table.edits());
    refuse(
        added.nth(ADDED_CLIPS).map(|table| table.span),
        "10,000 clips that it brings in or copies",
    )?;
    refuse(file.ik.get(SOLVERS).map(|table| table.span), "1,000 `[[ik]]` tables")?;
    let mut whens = file.transition.iter().filter_map(|table| table.when.as_ref());
    let longest = whens.find(|when| when.items.len() > CONDITIONS);
    refuse(longest.map(|when| when.span), "64 conditions in one `when`")?;
    let nodes = (model_nodes + file.node.len()).max(1);
    let masks = file.layer.iter().map(|layer| &layer.mask);
    let masks = Vec::from_iter(masks.chain(file.state.iter().map(|state| &state.mask)).flatten());
    refuse(masks.get(MASK_WEIGHTS / nodes).map(|mask| mask.span), "100,000,000 masks times nodes")?;
    Ok(check_room("the character's masks", (size_of::<f32>() * masks.len() * nodes) as u64)?)
}

fn refuse(past: Option<Span>, limit: &str) -> Result<()> {
    let problem = || Problem::limit(format!("the file passes the limit of {limit}"));
    past.map_or(Ok(()), |span| Err(problem()).at(span))
}

pub fn key_bytes(clip: &Clip) -> u64 {
    let tracks = clip.tracks().iter();
    tracks.map(|track| (size_of_val(track.times()) + size_of_val(track.values())) as u64).sum()
}

/// For the keys of all clips that the file brings in or copies.
pub fn check_keys(bytes: u64) -> Result<()> {
    if bytes > FILE_BYTES {
        return Err(Problem::limit("the clips that the file adds pass the limit of 2 GiB of keys"));
    }
    // They are held here, in a copy that the character is built from, and packed.
    Ok(check_room("the character's clips", 3 * bytes)?)
}
