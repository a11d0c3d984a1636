#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| jointwise_fuzz::use_model("input.stl", bytes));
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, limit: usize, seed: u32| {
    jointwise_fuzz::mutate(bytes, size, limit, seed)
});
