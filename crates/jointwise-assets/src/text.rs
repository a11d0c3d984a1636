//! Bytes as text.

use std::borrow::Cow;

/// How many bytes of a file tell its format.
pub(crate) const OPENING: usize = 16_384;

/// Why a name has U+FFFD in it, and what to do.
pub const NOT_UTF8: &str = "the file was saved in another encoding than UTF-8: save it as UTF-8";

/// UTF-8, or the UTF-16 that a byte-order mark announces. What does not decode becomes U+FFFD.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether some of `name` did not decode.
pub fn is_garbled(name: &str) -> bool {
    name.contains(char::REPLACEMENT_CHARACTER)
}

/// The start of `bytes` as text, to tell formats apart.
pub(crate) fn opening(bytes: &[u8]) -> String {
    decode_text(&bytes[..bytes.len().min(OPENING)]).trim_start().to_owned()
}

/// Where `part`, a slice of `text`, begins in it.
pub(crate) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}
