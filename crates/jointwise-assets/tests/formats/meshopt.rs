//! Reading meshopt streams that the reference models lack.

use jointwise::glam::Vec3;
use serde_json::json;

use crate::support::{Draft, alone, bake, refused};

/// Three equal vertices in a stream of version 1, written by hand from the extension's text.
fn compressed() -> Draft {
    // With the exponential filter, a byte of exponent stands above three of mantissa.
    let vertex = [[3, 0, 0, 0xff], [1, 0, 0, 2], [0xff, 0xff, 0xff, 0]];
    // The header; control bytes which say that all differences are zero; padding; the first
    // vertex; and a mode for each four of its bytes.
    let stream = [&[0xa1][..], &[0xaa; 3], &[0; 9], vertex.as_flattened(), &[0; 3]].concat();
    let mut draft = Draft::triangle();
    draft.buffer = stream;
    let packed = json!({
        "buffer": 0, "byteLength": draft.buffer.len(), "count": 3, "byteStride": 12,
        "mode": "ATTRIBUTES", "filter": "EXPONENTIAL",
    });
    draft.json["bufferViews"][0]["extensions"]["KHR_meshopt_compression"] = packed;
    draft.json["extensionsRequired"] = json!(["KHR_meshopt_compression"]);
    draft
}

#[test]
fn a_filtered_stream_decodes_and_gets_exact_bounds() {
    let model = compressed().open().unwrap();
    assert_eq!(model.meshes().unwrap()[0].mesh.positions, [Vec3::new(1.5, 4.0, -1.0); 3]);
    assert_eq!(
        bake(&alone(&model), "filtered").json["accessors"][0]["max"],
        json!([1.5, 4.0, -1.0])
    );
}

#[test]
fn a_stream_that_claims_too_much_is_refused() {
    for (count, words) in [(100_000_000u64, "damaged"), (300_000_000, "2 GiB")] {
        let mut draft = compressed();
        draft.json["bufferViews"][0]["byteLength"] = (12 * count).into();
        draft.json["bufferViews"][0]["extensions"]["KHR_meshopt_compression"]["count"] =
            count.into();
        refused(draft.open(), words);
    }
}
