//! Small files made by hand, and ways to look at models.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use jointwise::glam::{Affine3A, DMat4, Mat4, Vec3};
use jointwise::{ClipSet, Layer, Poses};
use jointwise_assets::{Error, GltfBuilder, Model};
use jointwise_testkit::Gltf;
use serde_json::{Value, json};

/// One white pixel.
pub const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";

pub fn png() -> Vec<u8> {
    BASE64_STANDARD.decode(PNG).unwrap()
}

/// A glTF being written by hand.
#[derive(Clone)]
pub struct Draft {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Draft {
    pub fn new(mut json: Value) -> Self {
        json["asset"]["version"] = "2.0".into();
        Self { json, buffer: Vec::new() }
    }

    /// A node `tri` with one triangle, whose positions are accessor 0.
    pub fn triangle() -> Self {
        let mut draft = Self::new(json!({
            "scenes": [{"nodes": [0]}],
            "nodes": [{"name": "tri", "mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        }));
        draft.floats("VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
        draft
    }

    pub fn push(&mut self, list: &str, element: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        items.push(element);
        self.json[list] = items.clone().into();
        items.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn floats(&mut self, shape: &str, numbers: &[f32]) -> usize {
        let width = shape.strip_prefix("VEC").map_or(1, |n| n.parse().unwrap());
        let view = self.view(&numbers.iter().flat_map(|n| n.to_le_bytes()).collect::<Vec<_>>());
        let bound = |pick: fn(f32, f32) -> f32| -> Value {
            (0..width)
                .map(|lane| numbers[lane..].iter().copied().step_by(width).reduce(pick))
                .collect()
        };
        let mut accessor = json!({"bufferView": view, "componentType": 5126, "count": numbers.len() / width, "type": shape});
        if numbers.iter().all(|number| number.is_finite()) {
            (accessor["min"], accessor["max"]) = (bound(f32::min), bound(f32::max));
        }
        self.push("accessors", accessor)
    }

    /// Adds an animation of one channel.
    pub fn animate(
        &mut self,
        target: Value,
        interpolation: &str,
        times: &[f32],
        shape: &str,
        values: &[f32],
    ) {
        let (input, output) = (self.floats("SCALAR", times), self.floats(shape, values));
        let sampler = json!({"input": input, "output": output, "interpolation": interpolation});
        self.push(
            "animations",
            json!({"channels": [{"sampler": 0, "target": target}], "samplers": [sampler]}),
        );
    }

    pub fn text_with(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        if !self.buffer.is_empty() {
            json["buffers"] = json!([{"byteLength": self.buffer.len(), "uri": uri}]);
        }
        serde_json::to_string_pretty(&json).unwrap()
    }

    pub fn text(&self) -> String {
        self.text_with(&format!(
            "data:application/octet-stream;base64,{}",
            BASE64_STANDARD.encode(&self.buffer)
        ))
    }

    pub fn open(&self) -> Result<Model, Error> {
        Model::from_bytes("draft.gltf", self.text())
    }
}

/// Saves where the Khronos validator will look, and reads the file back independently.
pub fn bake(builder: &GltfBuilder, name: &str) -> Gltf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("baked");
    std::fs::create_dir_all(&folder).unwrap();
    let path = folder.join(format!("assets-{}.glb", name.replace('/', "-")));
    builder.save(&path).unwrap();
    Gltf::open(path)
}

/// The model with all its clips.
pub fn alone(model: &Model) -> GltfBuilder {
    let mut builder = GltfBuilder::new();
    let placement = builder.add_model(model, None).unwrap();
    builder.keep_clips(&placement, &Vec::from_iter(0..model.clips().len())).unwrap();
    builder
}

/// One instance for each of `times` in `clip`.
pub fn posed(model: &Model, clip: usize, times: &[f32]) -> Poses {
    let clips = ClipSet::new(model.rig(), &model.clips()[clip..=clip]).unwrap();
    let mut poses = Poses::new(model.rig(), times.len());
    let layers: Vec<_> = times.iter().map(|&time| Layer::new(0, time)).collect();
    poses.run(clips.play(&layers)).unwrap();
    poses
}

/// The world matrix of `name` at `time` in the first clip, or else at rest.
pub fn world(model: &Model, name: &str, time: Option<f32>) -> Affine3A {
    let mut poses =
        time.map_or_else(|| Poses::new(model.rig(), 1), |time| posed(model, 0, &[time]));
    poses.world(0, model.rig().find(name).unwrap_or_else(|| panic!("no node `{name}`"))).unwrap()
}

pub fn names(model: &Model) -> Vec<&str> {
    model.rig().nodes().map(|node| model.rig().name(node).unwrap()).collect()
}

pub fn widen(matrix: Affine3A) -> DMat4 {
    Mat4::from(matrix).as_dmat4()
}

#[track_caller]
pub fn assert_near(found: impl Into<Vec3>, expected: [f32; 3]) {
    let found = found.into();
    assert!(found.abs_diff_eq(expected.into(), 2e-4), "{found} is not {expected:?}");
}

/// The error of `result`, whose text must hold `words`.
#[track_caller]
pub fn refused<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) -> Error {
    let error = result.expect_err(words);
    assert!(error.to_string().contains(words), "`{words}` is not in: {error}");
    error
}

/// `text` in each form in which editors save it.
pub fn as_people_save_it(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    vec![
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.replace('\n', " \t\n\n").into(),
        text.replace("  ", "\t").into(),
        format!("\n\n{}", text.trim_end()).into(),
    ]
}

pub fn triangles(model: &Model) -> Vec<[Vec3; 3]> {
    let meshes = model.meshes_at_rest().unwrap().into_iter().map(|instance| instance.mesh);
    meshes
        .flat_map(|mesh| {
            mesh.triangles.clone().into_iter().map(move |t| t.map(|n| mesh.positions[n as usize]))
        })
        .collect()
}

pub fn volume(name: &str, bytes: Vec<u8>) -> f32 {
    triangles(&Model::from_bytes(name, bytes).unwrap())
        .iter()
        .map(|[a, b, c]| a.cross(*b).dot(*c))
        .sum::<f32>()
        / 6.0
}

/// Opens `a.obj` among `files`.
pub fn open_among(files: &[(&str, &[u8])]) -> Model {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    Model::open(folder.path().join("a.obj")).unwrap()
}

/// The target of a channel of `KHR_animation_pointer`.
pub fn pointer(to: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": to}}})
}
