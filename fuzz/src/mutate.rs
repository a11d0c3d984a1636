//! Changes that keep a text well-formed, so that inputs get past the first check.

use jointwise_testkit::Random;

const NUMBERS: [&str; 20] = [
    "0",
    "1",
    "2",
    "3",
    "4",
    "5",
    "-1",
    "0.5",
    "1e-7",
    "1e-30",
    "1e-44",
    "1e9",
    "1e20",
    "3e38",
    "-3e38",
    "180",
    "255",
    "65536",
    "4294967295",
    "5121",
];

/// Changes the first `size` of `bytes`, and gives the new size, at most `limit`.
pub fn mutate(bytes: &mut [u8], size: usize, limit: usize, seed: u32) -> usize {
    let mut random = Random::new(seed.into());
    let changed = std::str::from_utf8(&bytes[..size]).ok().and_then(|text| match random.below(8) {
        0..3 => replace_number(text, &mut random),
        3 => swap_word(text, &mut random),
        4 => move_line(text, &mut random),
        _ => None,
    });
    match changed.filter(|text| text.len() <= limit) {
        Some(text) => {
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(bytes, size, limit),
    }
}

fn pick<'a>(parts: impl Iterator<Item = &'a str>, random: &mut Random) -> Option<&'a str> {
    let parts: Vec<_> = parts.collect();
    parts.get(random.below(parts.len().max(1))).copied()
}

/// `text` with `new` in place of `part`, a slice of it.
fn splice(text: &str, part: &str, new: &str) -> String {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    [&text[..start], new, &text[start + part.len()..]].concat()
}

fn replace_number(text: &str, random: &mut Random) -> Option<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"+-.".contains(c));
    let number = pick(words.filter(|word| word.parse::<f64>().is_ok()), random)?;
    Some(splice(text, number, NUMBERS[random.below(NUMBERS.len())]))
}

/// Puts one quoted word in the place of another.
fn swap_word(text: &str, random: &mut Random) -> Option<String> {
    let quoted = || text.split('"').skip(1).step_by(2);
    Some(splice(text, pick(quoted(), random)?, pick(quoted(), random)?))
}

/// Removes a line, or repeats another before it.
fn move_line(text: &str, random: &mut Random) -> Option<String> {
    let [line, other] = [(); 2].map(|()| pick(text.split_inclusive('\n'), random));
    Some(if random.chance(0.5) {
        splice(text, line?, "")
    } else {
        splice(text, &line?[..0], other?)
    })
}
