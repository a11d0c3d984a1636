//! Whole runs of `jointwise bake`, each in its own process.
//!
//! A `grow-` row sets the processor time of ten small runs against that of a run of ten times the
//! size, so 0.83 means twelve times the cost. Peak memory and the file's bytes go to standard error,
//! and are held to twelve times too.

mod scenes;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use cpu_time::ProcessTime;
use harness::{Row, race_on_wall_clock, wanted};
use jointwise_testkit::{Gltf, find_reference_model};

/// Set for this program when it is to be the command itself.
const AS_COMMAND: &str = "BENCH_AS_JOINTWISE";

/// How often each size of a growing scene is baked.
const TURNS: usize = 9;

fn main() -> ExitCode {
    if std::env::var_os(AS_COMMAND).is_some() {
        let status = jointwise_cli::run();
        let spent = ProcessTime::now().as_duration().as_nanos();
        eprintln!("{} {spent}", peak_kilobytes().unwrap_or(0));
        return status;
    }
    // Beside the build, since the system's temporary folder may be in memory.
    let program = std::env::current_exe().expect("a program has a path");
    let folder = tempfile::tempdir_in(program.parent().expect("and a folder")).expect("writable");
    if wanted("bake-crowd") {
        bake_crowd(folder.path());
    }
    for (name, scene) in scenes::GROWING.into_iter().filter(|(name, _)| wanted(name)) {
        grow(folder.path(), name, scene);
    }
    ExitCode::SUCCESS
}

/// Only Linux tells.
fn peak_kilobytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

struct Bake {
    scene: PathBuf,
    output: PathBuf,
    peak_megabytes: f64,
    /// Of all threads, in the quickest run so far.
    processor_ns: f64,
}

impl Bake {
    fn new(folder: &Path, name: &str, text: &str) -> Self {
        let scene = folder.join(name).with_extension("toml");
        fs::write(&scene, text).expect("writable");
        Self {
            output: scene.with_extension("glb"),
            scene,
            peak_megabytes: 0.0,
            processor_ns: f64::MAX,
        }
    }

    fn run(&mut self) {
        let mut command = Command::new(std::env::current_exe().expect("a program has a path"));
        command.env(AS_COMMAND, "1").arg("bake").arg(&self.scene).arg("-o").arg(&self.output);
        let output = command.output().expect("the program starts");
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{said}");
        let mut numbers =
            said.split_whitespace().map(|word| word.parse::<f64>().expect("no warning"));
        self.peak_megabytes = numbers.next().expect("the peak") / 1024.0;
        self.processor_ns = self.processor_ns.min(numbers.next().expect("the time"));
    }
}

fn bake_crowd(folder: &Path) {
    let (model, clip) = match find_reference_model("Knight.glb") {
        Some(knight) => (knight, "Walking_A"),
        None => (scenes::figure(), "Walk"),
    };
    let mut bake = Bake::new(folder, "crowd", &scenes::crowd(&model, clip, 100, 10.0));
    bake.run();
    let bytes = fs::read(&bake.output).expect("it was written");
    assert_eq!(Gltf::from_bytes(&bytes).key_times(0).len(), 601);
    let [writing, baking] = race_on_wall_clock([&mut || write(folder, &bytes), &mut || bake.run()]);
    let (size, peak) = (bytes.len() as f64 / f64::from(1 << 20), bake.peak_megabytes);
    eprintln!("bake-crowd: 100 copies for 10 s make {size:.0} MiB, in {peak:.0} MiB of memory");
    Row::report("bake-crowd", "writing the same bytes", writing, baking);
}

/// As the command does: to a new file, onto the disk, and then over the old one.
fn write(folder: &Path, bytes: &[u8]) {
    let mut file = File::create(folder.join("part")).expect("writable");
    file.write_all(bytes).and_then(|()| file.sync_all()).expect("writable");
    fs::rename(folder.join("part"), folder.join("whole")).expect("writable");
}

fn grow(folder: &Path, name: &str, scene: fn(usize) -> String) {
    let mut small = Bake::new(folder, "small", &scene(1));
    let mut large = Bake::new(folder, "large", &scene(10));
    for _ in 0..TURNS {
        small.run();
        large.run();
    }
    let (before, after) = (small.peak_megabytes, large.peak_megabytes);
    eprintln!("{name}: peak memory goes from {before:.0} to {after:.0} MiB");
    assert!(after <= 12.0 * before, "{name}: memory grows faster than the work");
    let [before, after] =
        [&small, &large].map(|bake| fs::metadata(&bake.output).expect("it was written").len());
    eprintln!("{name}: the file goes from {before} to {after} bytes");
    assert!(after <= 12 * before, "{name}: the file grows faster than the work");
    Row::report(
        name,
        "ten runs of a tenth the size",
        10.0 * small.processor_ns,
        large.processor_ns,
    );
}
