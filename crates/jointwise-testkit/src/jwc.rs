//! The envelope of a `.jwc`, from the manual's account of it: to change a file and keep it whole.

use crate::Random;

/// A tag and its content.
pub type Section = ([u8; 4], Vec<u8>);

const HEADER: usize = 20;

/// Numbers that find the edges of a reader.
const EXTREMES: [f64; 10] =
    [0.0, -1.0, 1e-44, 1e-30, 1e-7, 1e5, 9e11, 3e38, f64::INFINITY, f64::NAN];

/// The CRC-32 of zlib, a bit at a time.
pub fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ if crc & 1 == 1 { 0xEDB8_8320 } else { 0 };
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))
}

/// The sections of `file`. One that runs past its end stops there.
pub fn sections(file: &[u8]) -> Vec<Section> {
    let (mut rest, mut sections) = (file.get(HEADER..).unwrap_or_default(), Vec::new());
    while let [a, b, c, d, e, f, g, h, ref after @ ..] = *rest {
        let length = u32::from_le_bytes([e, f, g, h]) as usize;
        let content;
        (content, rest) = after.split_at(length.min(after.len()));
        sections.push(([a, b, c, d], content.to_vec()));
    }
    sections
}

/// A file of version 1, with the right lengths and checksum.
pub fn join(sections: &[Section]) -> Vec<u8> {
    let framed = |(tag, content): &Section| {
        [&tag[..], &(content.len() as u32).to_le_bytes(), content].concat()
    };
    let body = Vec::from_iter(sections.iter().flat_map(framed));
    let fields = [1, (HEADER + body.len()) as u32, crc32(&body)].map(u32::to_le_bytes);
    [b"\x89JWC\r\n\x1a\n", fields.as_flattened(), &body].concat()
}

/// `file` with one or two changes inside its sections, and its envelope made right again.
pub fn damaged(file: &[u8], random: &mut Random) -> Vec<u8> {
    let mut sections = sections(file);
    sections.retain(|(_, content)| !content.is_empty());
    for _ in 0..=random.below(2) {
        // Half of the changes go by size, so that the clips get their share.
        let index = match random.chance(0.5) {
            true => Some(random.below(sections.len().max(1))),
            false => (0..sections.len()).max_by_key(|&at| random.below(sections[at].1.len() + 1)),
        };
        let Some((_, content)) = index.and_then(|index| sections.get_mut(index)) else { break };
        let at = random.below(content.len());
        let extreme = EXTREMES[random.below(EXTREMES.len())];
        let new = match random.below(6) {
            0 => vec![content[at] ^ 1 << random.below(8)],
            1 => vec![random.bits() as u8],
            2 => vec![random.below(4) as u8],
            3 => extreme.to_le_bytes().into(),
            _ => (extreme as f32).to_le_bytes().into(),
        };
        let end = content.len().min(at + new.len());
        content.splice(at..end, new);
    }
    join(&sections)
}
