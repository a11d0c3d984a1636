#![no_main]

use jointwise_assets::Model;
use jointwise_fuzz::use_model;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| use_model(Model::from_bytes("input.bvh", bytes)));
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, limit: usize, seed: u32| {
    jointwise_fuzz::mutate(bytes, size, limit, seed)
});
