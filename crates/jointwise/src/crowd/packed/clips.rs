//! A clip in a `.jwc`: its joints' tracks compressed, and its morph weights, events and curves exact.

use super::runs::{read_runs, write_runs};
use super::stored::{Budget, Reader, Stored, choice, out_of_range, write_blob, write_list};
use crate::clip::compress::expand;
use crate::clip::{Curve, Interpolation};
use crate::crowd::build::within;
use crate::{Clip, Error, NodeId, Rig};

/// About the memory that a curve's number takes in a character, besides its keys.
const COLUMN_BYTES: usize = 128;

choice!(Interpolation { 0 => Step, 1 => Linear, 2 => Cubic });

/// `tracks` are the clip's, compressed.
pub(super) fn write_clip(clip: &Clip, tracks: &[u8], out: &mut Vec<u8>) {
    write_blob(clip.name().as_bytes(), out);
    clip.duration().write(out);
    write_blob(tracks, out);
    write_list(clip.events(), out);
    let mut times = &[][..];
    clip.morphs().len().write(out);
    for track in clip.morphs() {
        (track.node, track.first_target).write(out);
        write_curve(&track.curve, &mut times, out);
    }
    clip.curves().len().write(out);
    for (name, curve) in clip.curves() {
        name.write(out);
        write_curve(curve, &mut times, out);
    }
}

pub(super) fn read_clip(input: &mut Reader<'_>, rig: &Rig) -> Result<Clip, Error> {
    let name: String = input.get()?;
    read_named(input, rig, &name).map_err(within("the clip", &name))
}

fn read_named(input: &mut Reader<'_>, rig: &Rig, name: &str) -> Result<Clip, Error> {
    let duration = input.get()?;
    let mut clip = match expand(rig, input.blob()?, &mut input.budget.0) {
        Err(Error::TooMany { .. }) => return Err(Budget::EXCEEDED),
        tracks => Clip::new(name, tracks?)?,
    };
    let events: Vec<(String, f32)> = input.get()?;
    let mut times = Vec::new();
    let morphs: Vec<((NodeId, usize), _)> =
        input.list(|input| Ok((input.get()?, read_curve(input, &mut times)?)))?;
    let curves: Vec<(String, _)> =
        input.list(|input| Ok((input.get()?, read_curve(input, &mut times)?)))?;
    // In any other order, adding them would take quadratic time.
    if !(morphs.is_sorted_by_key(|it| it.0.0) && curves.is_sorted_by(|a, b| a.0 < b.0)) {
        return Err(Error::invalid("the curves", "are out of order"));
    }
    for ((node, first_target), curve) in morphs {
        clip = clip.with_morphs(node, first_target, curve)?;
    }
    clip = clip.with_duration(duration)?;
    for (name, time) in events {
        clip = clip.with_event(&name, time)?;
    }
    curves.into_iter().try_fold(clip, |clip, (name, curve)| clip.with_curve(&name, curve))
}

/// `times` are those of the curve before. The same again are written as none.
fn write_curve<'a>(curve: &'a Curve, times: &mut &'a [f32], out: &mut Vec<u8>) {
    (curve.interpolation(), curve.width()).write(out);
    write_list(if curve.times() == *times { &[] } else { curve.times() }, out);
    *times = curve.times();
    let columns = curve.values().len() / times.len();
    for first in 0..columns {
        let column = curve.values()[first..].iter().step_by(columns);
        write_runs(&Vec::from_iter(column.copied()), out);
    }
}

fn read_curve(input: &mut Reader<'_>, times: &mut Vec<f32>) -> Result<Curve, Error> {
    let (interpolation, width): (_, usize) = input.get()?;
    let own: Vec<f32> = input.get()?;
    if !own.is_empty() {
        *times = own;
    }
    let columns = width.saturating_mul(if interpolation == Interpolation::Cubic { 3 } else { 1 });
    if columns > input.bytes.len() {
        return Err(out_of_range("the width of a curve"));
    }
    input.budget.take(columns + 2, size_of_val(&times[..]) + COLUMN_BYTES)?;
    let mut values = vec![0.0; columns * times.len()];
    for first in 0..columns {
        for (key, value) in read_runs(input, times.len())?.into_iter().enumerate() {
            values[key * columns + first] = value;
        }
    }
    Curve::new(interpolation, width, times.clone(), values)
}
