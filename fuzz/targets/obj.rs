#![no_main]

use std::path::Path;

use jointwise_assets::{Error, Model};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| jointwise_fuzz::use_model(open(bytes)));
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, limit: usize, seed: u32| {
    jointwise_fuzz::mutate(bytes, size, limit, seed)
});

/// The input is its own material library too, so it has to be on disk.
fn open(bytes: &[u8]) -> Result<Model, Error> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("artifacts/obj-input");
    let [model, library] =
        ["obj", "mtl"].map(|kind| folder.join(format!("{}.{kind}", std::process::id())));
    std::fs::create_dir_all(folder).expect("a scratch folder");
    for path in [&model, &library] {
        std::fs::write(path, bytes).expect("a scratch file");
    }
    let opened = Model::open(&model);
    [model, library].iter().for_each(|path| _ = std::fs::remove_file(path));
    opened
}
