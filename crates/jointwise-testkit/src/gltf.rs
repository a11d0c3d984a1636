//! A plain reader and `f64` evaluator of uncompressed glTF, written from the specification alone.

use std::path::Path;

use glam::{DMat4, DQuat, DVec3, DVec4};
use serde_json::Value;

/// A valid, uncompressed `.glb` or `.gltf`. Anything else panics.
#[derive(Debug, Clone)]
pub struct Gltf {
    /// The whole document.
    pub json: Value,
    buffers: Vec<Vec<u8>>,
    parents: Vec<Option<usize>>,
    animations: Vec<Vec<Channel>>,
}

#[derive(Debug, Clone)]
struct Channel {
    /// What it animates, as a JSON pointer: `/nodes/3/rotation`.
    pointer: String,
    interpolation: String,
    times: Vec<f64>,
    numbers: Vec<f64>,
}

fn index(value: &Value) -> Option<usize> {
    value.as_f64().map(|number| number as usize)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn numbers(value: &Value) -> Option<Vec<f64>> {
    value.as_array().map(|items| items.iter().filter_map(Value::as_f64).collect())
}

impl Gltf {
    /// Reads the file and its buffers.
    pub fn open(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let bytes = std::fs::read(path).unwrap_or_else(|e| panic!("{}: {e}", path.display()));
        Self::read(&bytes, path.parent().expect("a folder"))
    }

    /// Reads a self-contained file from memory.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::read(bytes, Path::new(""))
    }

    fn read(bytes: &[u8], folder: &Path) -> Self {
        let (text, binary) = match bytes.starts_with(b"glTF") {
            true => bytes[20..].split_at(decode(&bytes[12..], 5125) as usize),
            false => (bytes, &[][..]),
        };
        let json: Value = serde_json::from_slice(text).expect("JSON");
        let load = |buffer: &Value| match buffer["uri"].as_str() {
            None => binary[8..].to_vec(),
            Some(uri) => match uri.split_once(";base64,") {
                Some((_, data)) => base64(data),
                None => std::fs::read(folder.join(uri)).expect("a buffer"),
            },
        };
        let buffers = items(&json["buffers"]).iter().map(load).collect();
        let mut parents = vec![None; items(&json["nodes"]).len()];
        for (parent, node) in items(&json["nodes"]).iter().enumerate() {
            for child in items(&node["children"]).iter().filter_map(index) {
                parents[child] = Some(parent);
            }
        }
        let mut gltf = Self { json, buffers, parents, animations: Vec::new() };
        gltf.animations = gltf.list("animations").iter().map(|a| gltf.channels(a)).collect();
        gltf
    }

    fn channels(&self, animation: &Value) -> Vec<Channel> {
        let read = |channel: &Value| {
            let sampler = &animation["samplers"][index(&channel["sampler"]).expect("a sampler")];
            let target = &channel["target"];
            let pointer = target["extensions"]["KHR_animation_pointer"]["pointer"].as_str();
            let path = target["path"].as_str().expect("a path");
            Channel {
                pointer: pointer.map_or(format!("/nodes/{}/{path}", target["node"]), str::to_owned),
                interpolation: sampler["interpolation"].as_str().unwrap_or("LINEAR").to_owned(),
                times: self.accessor(&sampler["input"]),
                numbers: self.accessor(&sampler["output"]),
            }
        };
        items(&animation["channels"]).iter().map(read).collect()
    }

    /// The elements of a list of the root, such as `nodes`; none if it is absent.
    pub fn list(&self, name: &str) -> &[Value] {
        items(&self.json[name])
    }

    /// The index of the first node called `name`. Panics if there is none.
    pub fn node(&self, name: &str) -> usize {
        let found = self.list("nodes").iter().position(|node| node["name"] == name);
        found.unwrap_or_else(|| panic!("no node is called `{name}`"))
    }

    /// The parent of `node`.
    pub fn parent(&self, node: usize) -> Option<usize> {
        self.parents[node]
    }

    /// Every time at which `animation` has a key, rising.
    pub fn key_times(&self, animation: usize) -> Vec<f64> {
        let channels = self.animations[animation].iter();
        let mut times: Vec<f64> = channels.flat_map(|channel| channel.times.clone()).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    /// The time of the last key of `animation`.
    pub fn duration(&self, animation: usize) -> f64 {
        self.key_times(animation).last().copied().unwrap_or(0.0)
    }

    /// The value at `time` of what `pointer` names, such as `/nodes/0/weights`, if it is animated.
    pub fn animated(&self, animation: usize, pointer: &str, time: f64) -> Option<Vec<f64>> {
        let channel = self.animations[animation].iter().find(|channel| channel.pointer == pointer);
        channel.map(|channel| channel.sample(time))
    }

    /// Each node's matrix in its parent's frame, at `time` in `animation`, or else at rest.
    pub fn locals(&self, animation: Option<usize>, time: f64) -> Vec<DMat4> {
        let channels = animation.map_or(&[][..], |animation| &self.animations[animation]);
        let channels: std::collections::HashMap<_, _> =
            channels.iter().map(|c| (&c.pointer, c)).collect();
        let local = |(index, node): (usize, &Value)| {
            if let Some(matrix) = numbers(&node["matrix"]) {
                return DMat4::from_cols_slice(&matrix);
            }
            let value = |path: &str| match channels.get(&format!("/nodes/{index}/{path}")) {
                Some(channel) => Some(channel.sample(time)),
                None => numbers(&node[path]),
            };
            DMat4::from_scale_rotation_translation(
                value("scale").map_or(DVec3::ONE, |v| DVec3::from_slice(&v)),
                value("rotation").map_or(DQuat::IDENTITY, |q| DQuat::from_slice(&q).normalize()),
                value("translation").map_or(DVec3::ZERO, |v| DVec3::from_slice(&v)),
            )
        };
        self.list("nodes").iter().enumerate().map(local).collect()
    }

    /// Each node's world matrix at `time` in `animation`, which holds at its ends, or else at rest.
    pub fn worlds(&self, animation: Option<usize>, time: f64) -> Vec<DMat4> {
        let locals = self.locals(animation, time);
        let mut worlds = locals.clone();
        let mut pending: Vec<_> =
            (0..locals.len()).filter(|&n| self.parents[n].is_none()).collect();
        while let Some(node) = pending.pop() {
            for child in items(&self.json["nodes"][node]["children"]).iter().filter_map(index) {
                worlds[child] = worlds[node] * locals[child];
                pending.push(child);
            }
        }
        worlds
    }

    /// Every vertex of every node's mesh in the world, skinned but not morphed, in file order.
    pub fn vertices(&self, animation: Option<usize>, time: f64) -> Vec<DVec3> {
        let worlds = self.worlds(animation, time);
        let mut vertices = Vec::new();
        for (node, world) in self.list("nodes").iter().zip(&worlds) {
            let Some(mesh) = index(&node["mesh"]) else { continue };
            let skin = index(&node["skin"]).map(|skin| self.skin_matrices(skin, &worlds));
            for primitive in items(&self.json["meshes"][mesh]["primitives"]) {
                let read = |name: &str| self.accessor(&primitive["attributes"][name]);
                let sets = |name: &str| {
                    let set = |set| primitive["attributes"].get(format!("{name}_{set}"));
                    Vec::from_iter((0..).map_while(set).map(|accessor| self.accessor(accessor)))
                };
                let bound = skin.as_ref().map(|skin| (skin, sets("JOINTS"), sets("WEIGHTS")));
                for (vertex, position) in read("POSITION").chunks(3).enumerate() {
                    let matrix = bound.as_ref().map_or(*world, |(skin, joints, weights)| {
                        let shares = joints.iter().zip(weights).flat_map(|(joints, weights)| {
                            (4 * vertex..4 * vertex + 4).map(|n| (joints[n] as usize, weights[n]))
                        });
                        shares.map(|(joint, weight)| skin[joint] * weight).sum()
                    });
                    vertices.push((matrix * DVec3::from_slice(position).extend(1.0)).truncate());
                }
            }
        }
        vertices
    }

    fn skin_matrices(&self, skin: usize, worlds: &[DMat4]) -> Vec<DMat4> {
        let skin = &self.json["skins"][skin];
        let binds = skin.get("inverseBindMatrices").map(|accessor| self.accessor(accessor));
        let bind = |n: usize| {
            binds.as_ref().map_or(DMat4::IDENTITY, |b| DMat4::from_cols_slice(&b[16 * n..]))
        };
        let joints = items(&skin["joints"]).iter().filter_map(index);
        joints.enumerate().map(|(n, joint)| worlds[joint] * bind(n)).collect()
    }

    /// The bytes of the buffer view whose index is `view`.
    pub fn view(&self, view: &Value) -> &[u8] {
        let view = &self.json["bufferViews"][index(view).expect("a view")];
        let buffer = &self.buffers[index(&view["buffer"]).expect("a buffer")];
        &buffer[index(&view["byteOffset"]).unwrap_or(0)..]
            [..index(&view["byteLength"]).expect("a length")]
    }

    /// Every number of the accessor whose index is `accessor`.
    pub fn accessor(&self, accessor: &Value) -> Vec<f64> {
        let accessor = &self.json["accessors"][index(accessor).expect("an accessor")];
        let width = match accessor["type"].as_str().expect("a type") {
            "SCALAR" => 1,
            "MAT4" => 16,
            vector => vector.strip_prefix("VEC").and_then(|n| n.parse().ok()).expect("a vector"),
        };
        let component = index(&accessor["componentType"]).expect("a component type");
        let count = index(&accessor["count"]).expect("a count");
        let mut all = match accessor.get("bufferView") {
            Some(_) => self.elements(accessor, count, width, component),
            None => vec![0.0; count * width],
        };
        if let Some(sparse) = accessor.get("sparse") {
            let count = index(&sparse["count"]).expect("a count");
            let index_type = index(&sparse["indices"]["componentType"]).expect("a component type");
            let values = self.elements(&sparse["values"], count, width, component);
            let places = self.elements(&sparse["indices"], count, 1, index_type);
            for (place, value) in places.into_iter().zip(values.chunks(width)) {
                all[place as usize * width..][..width].copy_from_slice(value);
            }
        }
        if accessor["normalized"] == true {
            let full = [127.0, 255.0, 32767.0, 65535.0][component - 5120];
            all.iter_mut().for_each(|number| *number = (*number / full).max(-1.0));
        }
        all
    }

    fn elements(&self, owner: &Value, count: usize, width: usize, component: usize) -> Vec<f64> {
        let size = [1, 1, 2, 2, 4, 4, 4][component - 5120];
        let bytes = &self.view(&owner["bufferView"])[index(&owner["byteOffset"]).unwrap_or(0)..];
        let view = &self.json["bufferViews"][index(&owner["bufferView"]).expect("a view")];
        let stride = index(&view["byteStride"]).unwrap_or(width * size);
        let number = |n: usize| decode(&bytes[n / width * stride + n % width * size..], component);
        (0..count * width).map(number).collect()
    }
}

impl Channel {
    fn sample(&self, time: f64) -> Vec<f64> {
        let cubic = self.interpolation == "CUBICSPLINE";
        let width = self.numbers.len() / self.times.len() / if cubic { 3 } else { 1 };
        let element = |n: usize| &self.numbers[n * width..][..width];
        let value = |key: usize| element(if cubic { 3 * key + 1 } else { key });
        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() || self.interpolation == "STEP" {
            return value(next.saturating_sub(1)).to_vec();
        }
        let span = self.times[next] - self.times[next - 1];
        let t = (time - self.times[next - 1]) / span;
        let (a, b) = (value(next - 1), value(next));
        if cubic {
            let (out, into) = (element(3 * next - 1), element(3 * next));
            let hermite = |n: usize| {
                (2.0 * t.powi(3) - 3.0 * t * t + 1.0) * a[n]
                    + span * (t.powi(3) - 2.0 * t * t + t) * out[n]
                    + (-2.0 * t.powi(3) + 3.0 * t * t) * b[n]
                    + span * (t.powi(3) - t * t) * into[n]
            };
            return (0..width).map(hermite).collect();
        }
        if self.pointer.starts_with("/nodes/") && self.pointer.ends_with("/rotation") {
            return slerp(DVec4::from_slice(a).normalize(), DVec4::from_slice(b).normalize(), t)
                .to_array()
                .to_vec();
        }
        a.iter().zip(b).map(|(a, b)| a + (b - a) * t).collect()
    }
}

fn slerp(a: DVec4, b: DVec4, t: f64) -> DVec4 {
    let b = if a.dot(b) < 0.0 { -b } else { b };
    let angle = 2.0 * (a - b).length().atan2((a + b).length());
    if angle < 1e-9 {
        return a;
    }
    (a * ((1.0 - t) * angle).sin() + b * (t * angle).sin()) / angle.sin()
}

fn decode(bytes: &[u8], component: usize) -> f64 {
    match component {
        5120 => (bytes[0] as i8).into(),
        5121 => bytes[0].into(),
        5122 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
        5123 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
        5125 => u32::from_le_bytes(*bytes.first_chunk().expect("four bytes")).into(),
        _ => f32::from_le_bytes(*bytes.first_chunk().expect("four bytes")).into(),
    }
}

fn base64(text: &str) -> Vec<u8> {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits: Vec<usize> = text.chars().filter_map(|digit| DIGITS.find(digit)).collect();
    let bytes = |four: &[usize]| {
        let bits = four.iter().fold(0, |bits, digit| bits << 6 | digit) << (6 * (4 - four.len()));
        (bits as u32).to_be_bytes()[1..four.len()].to_vec()
    };
    digits.chunks(4).flat_map(bytes).collect()
}
