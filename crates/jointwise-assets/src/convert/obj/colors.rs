//! The colours of an OBJ's vertices.

use jointwise::glam::{DVec4, Vec4};

use crate::convert::surface::linear_from_srgb;

/// Light can be brighter than white, but a file that counts to 1 never has this much.
pub(super) const BRIGHTEST: f64 = 16.0;

/// What stands for white among `numbers`: scanners count to 255, and others to 1. The whole file
/// decides, since `1 1 1` is nearly black in one and white in the other.
fn full_scale(numbers: impl Iterator<Item = f64>) -> f64 {
    let (most, are_whole) =
        numbers.fold((0.0, true), |(most, whole), it| (it.max(most), whole && it.fract() == 0.0));
    if most > BRIGHTEST || most > 1.0 && are_whole { 255.0 } else { 1.0 }
}

/// By point, from sRGB as written. An alpha that was not written is NaN.
pub(super) fn linear(written: &[Option<DVec4>]) -> Vec<Option<Vec4>> {
    let all = || written.iter().flatten();
    let white = full_scale(all().flat_map(|color| color.truncate().to_array()));
    let opaque = full_scale(all().map(|color| color.w).filter(|alpha| !alpha.is_nan()));
    let linear = |color: DVec4| {
        linear_from_srgb(color.truncate() / white).extend((color.w / opaque).min(1.0) as f32)
    };
    written.iter().map(|color| color.map(linear)).collect()
}

/// By point, from ZBrush's comments, in which each has eight hex digits: a mask, red, green and blue.
pub(super) fn polypaint(text: &str) -> Vec<Option<DVec4>> {
    let lines = text.split("#MRGB ").skip(1).filter_map(|rest| rest.split_whitespace().next());
    let color = |digits: &[u8]| {
        let [_, red, green, blue] =
            u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?.to_be_bytes();
        Some(DVec4::new(red.into(), green.into(), blue.into(), 255.0) / 255.0)
    };
    lines.flat_map(|line| line.as_bytes().chunks_exact(8)).map(color).collect()
}
