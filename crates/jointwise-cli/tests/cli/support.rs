//! A folder to work in, and readers for what the command prints.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::{DMat4, DVec3, Quat, Vec3};
use jointwise_assets::{GltfBuilder, Keys};
use jointwise_testkit::Gltf;
use serde_json::Value;
use tempfile::TempDir;

/// A temporary folder that holds `puppet.glb`: see [`puppet`].
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("puppet.glb", puppet());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.run_with(&[], args)
    }

    pub fn run_with(&self, environment: &[(&str, &str)], args: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jointwise"));
        command
            .current_dir(self.0.path())
            .envs(environment.iter().copied())
            .args(args)
            .output()
            .unwrap()
    }

    /// The page `name` with its data unpacked, or nothing while there is none.
    pub fn page(&self, name: &str) -> String {
        let html = std::fs::read_to_string(self.path(name)).unwrap_or_default();
        let packed =
            html.split(r#"<script id="data""#).nth(1).and_then(|it| it.split(['>', '<']).nth(1));
        let packed = BASE64_STANDARD.decode(packed.unwrap_or_default()).unwrap();
        let data = miniz_oxide::inflate::decompress_to_vec_zlib(&packed).unwrap_or_default();
        format!("{html}{}", String::from_utf8_lossy(&data))
    }

    /// Leaves a call running.
    pub fn start(&self, args: &[&str]) -> Running {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jointwise"));
        command.current_dir(self.0.path()).args(args).stdout(Stdio::null()).stderr(Stdio::null());
        Running(command.spawn().unwrap())
    }

    /// Runs a call that must succeed, with `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let output = self.run(&[args, &["--json"]].concat());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).expect("one JSON document")
    }

    /// Runs a call that must end with `status` and print only its error, and returns its error.
    #[track_caller]
    pub fn refusal(&self, args: &[&str], status: i32) -> String {
        let output = self.run(args);
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{error}");
        if args.contains(&"--json") {
            let report: Value = serde_json::from_slice(&output.stdout).expect("one JSON document");
            assert!(report["error"]["message"].is_string(), "{report}");
        } else {
            assert!(output.stdout.is_empty());
        }
        error
    }

    #[track_caller]
    pub fn inspect(&self, scene: &str, time: f64) -> Tree {
        self.write("scene.toml", scene);
        self.inspect_file("scene.toml", time)
    }

    #[track_caller]
    pub fn inspect_file(&self, file: &str, time: f64) -> Tree {
        Tree(self.json(&["inspect", file, "--at", &time.to_string()]))
    }

    /// What opening `scene` warns of.
    #[track_caller]
    pub fn warnings(&self, scene: &str) -> String {
        self.inspect(scene, 0.0);
        String::from_utf8(self.run(&["inspect", "scene.toml"]).stderr).unwrap()
    }

    /// Bakes `scene`, and leaves the file under `name` for the glTF validator.
    #[track_caller]
    pub fn bake(&self, name: &str, scene: &str) -> (Gltf, Value) {
        self.write("scene.toml", scene);
        self.bake_file(name, &["scene.toml"])
    }

    #[track_caller]
    pub fn bake_file(&self, name: &str, args: &[&str]) -> (Gltf, Value) {
        // Tests that run at once may share a name, so each reads a file of its own.
        let own = baked(&format!("{name}{}", self.0.path().file_name().unwrap().display()));
        let report = self.json(&[&["bake", "-o", own.to_str().unwrap()], args].concat());
        let gltf = Gltf::open(&own);
        std::fs::rename(own, baked(name)).unwrap();
        (gltf, report)
    }
}

/// A call that ends with the test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Where the validator looks.
pub fn baked(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("baked");
    std::fs::create_dir_all(&folder).unwrap();
    folder.join(format!("cli-{name}.glb"))
}

/// A path in the checkout.
pub fn project(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

/// The tree of `scene` at `time`.
#[track_caller]
pub fn inspect(scene: &str, time: f64) -> Tree {
    Folder::new().inspect(scene, time)
}

/// Asserts that baking `scene` fails with status 1, writes nothing, and says each of `words`.
#[track_caller]
pub fn assert_refused(scene: &str, words: &[&str]) {
    let folder = Folder::new();
    folder.write("scene.toml", scene);
    let error = folder.refusal(&["bake", "scene.toml", "-o", "out.glb", "--json"], 1);
    words.iter().for_each(|word| assert!(error.contains(word), "no `{word}` in:\n{error}"));
    assert!(!folder.path("out.glb").exists());
}

/// What `inspect --json` printed.
pub struct Tree(pub Value);

impl Tree {
    pub fn nodes(&self) -> &[Value] {
        self.0["nodes"].as_array().unwrap()
    }

    pub fn names(&self) -> Vec<&str> {
        self.nodes().iter().map(|node| node["name"].as_str().unwrap()).collect()
    }

    #[track_caller]
    pub fn node(&self, name: &str) -> &Value {
        let found = self.nodes().iter().find(|node| node["name"] == name);
        found.unwrap_or_else(|| panic!("no `{name}` among {:?}", self.names()))
    }

    #[track_caller]
    pub fn world(&self, name: &str) -> DMat4 {
        matrix(&self.node(name)["world"])
    }

    #[track_caller]
    pub fn position(&self, name: &str) -> DVec3 {
        self.world(name).w_axis.truncate()
    }

    #[track_caller]
    pub fn assert_at(&self, name: &str, expected: [f64; 3]) {
        let found = self.position(name);
        assert!(
            found.abs_diff_eq(expected.into(), 1e-4),
            "`{name}` is at {found}, not {expected:?}"
        );
    }

    #[track_caller]
    pub fn mass(&self, name: &str) -> f64 {
        self.node(name)["body"]["mass"].as_f64().unwrap()
    }

    /// Asserts that `gltf` has every node's world matrix at `time`.
    #[track_caller]
    pub fn assert_baked(&self, gltf: &Gltf, time: f64, tolerance: f64) {
        let worlds = gltf.worlds(gltf.json.get("animations").map(|_| 0), time);
        for node in self.nodes() {
            let name = node["name"].as_str().unwrap();
            let error = difference(worlds[gltf.node(name)], matrix(&node["world"]));
            assert!(error <= tolerance, "`{name}` is off by {error} at {time} s");
        }
    }
}

/// From a list of rows.
pub fn matrix(rows: &Value) -> DMat4 {
    DMat4::from_cols_array_2d(&serde_json::from_value(rows.clone()).unwrap()).transpose()
}

/// The largest difference, as a share of the largest entry of `expected`. NaN counts as infinite.
pub fn difference(found: DMat4, expected: DMat4) -> f64 {
    let largest =
        |matrix: DMat4| matrix.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
    if found.is_finite() { largest(found - expected) / largest(expected) } else { f64::INFINITY }
}

/// `hips` at the origin, with `arm` at (0, 1, 0) and `tail` at (0, 0, -1) under it, and `hand` at
/// (1, 0, 0) under `arm`. All keys are linear.
///
/// | Clip | Seconds | Does |
/// |---|---|---|
/// | Walk | 1 | `hips` from the origin to (0, 0, 1) |
/// | Run | 0.5 | `hips` from the origin to (0, 0, 2) |
/// | Lift | 2 | `arm` turns 90° about z; `tail` goes from (0, 0, -1) to (0, 2, -1) |
/// | Veer | 1 | as Walk, while `hips` turns 90° about y |
pub fn puppet() -> Vec<u8> {
    let mut gltf = GltfBuilder::new();
    let hips = gltf.add_node("hips", None, Transform::IDENTITY);
    let arm = gltf.add_node("arm", Some(hips), Transform::from_location(Vec3::Y));
    gltf.add_node("hand", Some(arm), Transform::from_location(Vec3::X));
    let tail = gltf.add_node("tail", Some(hips), Transform::from_location(-Vec3::Z));
    let go = |to| Keys::Location(vec![Vec3::ZERO, to]);
    let turn = |axis| {
        Keys::Rotation(vec![Quat::IDENTITY, Quat::from_axis_angle(axis, 90f32.to_radians())])
    };
    let raise = Keys::Location(vec![-Vec3::Z, Vec3::new(0.0, 2.0, -1.0)]);
    for (name, seconds, tracks) in [
        ("Walk", 1.0, vec![(hips, go(Vec3::Z))]),
        ("Run", 0.5, vec![(hips, go(2.0 * Vec3::Z))]),
        ("Lift", 2.0, vec![(arm, turn(Vec3::Z)), (tail, raise)]),
        ("Veer", 1.0, vec![(hips, go(Vec3::Z)), (hips, turn(Vec3::Y))]),
    ] {
        let (clip, times) = (gltf.add_animation(name), gltf.add_times(vec![0.0, seconds]).unwrap());
        for (node, keys) in tracks {
            gltf.add_channel(clip, node, times, Interpolation::Linear, keys).unwrap();
        }
    }
    gltf.to_bytes().unwrap()
}
