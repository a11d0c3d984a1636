//! Buffer views compressed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use meshoptimizer_rs::{Limits, Workspace, codec};

use super::json::At;
use crate::{Result, limits};

/// The bytes of `view`, whose extension is `packed`, from the compressed `source`.
pub(super) fn decode(view: At<'_>, packed: At<'_>, source: &[u8]) -> Result<Vec<u8>> {
    let (count, stride) =
        (packed.require("count")?.whole()?, packed.require("byteStride")?.whole()?);
    let length = view.require("byteLength")?;
    if count.checked_mul(stride) != Some(length.whole()?) || count == 0 {
        return Err(
            length.error(format!("must be {count} elements of {stride} bytes, and above 0"))
        );
    }
    let mode = packed.require("mode")?.one_of(&["ATTRIBUTES", "TRIANGLES", "INDICES"])?;
    let filters = ["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"];
    let filter = packed.optional("filter", |at| at.one_of(&filters))?.unwrap_or(0);
    if mode != 0 && filter != 0 {
        return Err(packed.error("has a `filter`, which only the mode ATTRIBUTES may have"));
    }
    let work =
        &mut Workspace::new(Limits { max_bytes: limits::FILE_BYTES as usize, ..Limits::default() });
    // The decoders check that the stream can hold `count` elements before they allocate.
    let decoded = match mode {
        0 => codec::decode_vertex_buffer(count, stride, source, work),
        1 => codec::decode_index_buffer(count, stride, source, work),
        _ => codec::decode_index_sequence(count, stride, source, work),
    };
    let filtered = decoded.and_then(|mut bytes| {
        match filter {
            0 => {}
            1 => codec::decode_filter_oct(&mut bytes, count, stride, work)?,
            2 => codec::decode_filter_quat(&mut bytes, count, stride, work)?,
            3 => codec::decode_filter_exp(&mut bytes, count, stride, work)?,
            _ => codec::decode_filter_color(&mut bytes, count, stride, work)?,
        }
        Ok(bytes)
    });
    filtered.map_err(|cause| packed.error(format!("the compressed data is damaged: {cause}")))
}
