//! A change of unit and of up axis, in a model's data: every matrix is conjugated by it, so that no
//! node gains a scale or a turn.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use jointwise::clip::Channel;
use jointwise::glam::{Affine3A, Mat3, Mat4, Quat, Vec3, Vec3Swizzles, Vec4};
use jointwise::{Clip, Track, Transform};
use serde_json::{Value, json};

use super::{Draft, NewClip, too_large};
use crate::gltf::{LIGHTS, List, Shape, json, references};
use crate::{Error, Model, Result};

/// Numbers that are lengths, or lengths a second.
const LENGTHS: [(List, &str); 7] = [
    (List::Cameras, "*/znear"),
    (List::Cameras, "*/zfar"),
    (List::Cameras, "orthographic/xmag"),
    (List::Cameras, "orthographic/ymag"),
    (List::Lights, "range"),
    (List::Materials, "extensions/KHR_materials_volume/thicknessFactor"),
    (List::Materials, "extensions/KHR_materials_volume/attenuationDistance"),
];

/// The same in the root's extensions, or lists of such. VRM is always y up.
const VRM_LENGTHS: [(&str, &[&str]); 7] = [
    ("VRM/firstPerson", &["firstPersonBoneOffset/*"]),
    ("VRM/secondaryAnimation/boneGroups/*", &["hitRadius", "stiffiness", "gravityPower"]),
    ("VRM/secondaryAnimation/colliderGroups/*/colliders/*", &["offset/*", "radius"]),
    ("VRMC_vrm/lookAt", &["offsetFromHeadBone/*"]),
    ("VRMC_springBone/springs/*/joints/*", &["hitRadius", "stiffness", "gravityPower"]),
    ("VRMC_springBone/colliders/*/shape/*", &["offset/*", "tail/*", "radius"]),
    ("VRMC_springBone/colliders/*/extensions/*/shape/*", &["offset/*", "tail/*", "radius"]),
];

impl Model {
    /// The same model with every length times `scale` and, if `is_z_up`, turned so that its +z is +y
    /// and its -y is +z. Vertices, inverse bind matrices, rest poses and keys change; no node gains a
    /// scale or a turn.
    ///
    /// # Errors
    /// If `scale` is not finite and above 0, a length overflows, or vertex data is damaged.
    pub fn with_space(&self, scale: f32, is_z_up: bool) -> Result<Self> {
        if !(scale > 0.0 && scale.is_finite()) {
            return Err(Error::invalid("the scale must be finite, and above 0"));
        }
        let change = Change { scale, is_z_up };
        self.changed(|draft| {
            let clips = self.clips().iter().enumerate();
            let clips =
                clips.map(|(at, clip)| Ok(NewClip::new(change.clip(clip)?).made_of(at, 0.0)));
            draft.set_clips(&clips.collect::<Result<Vec<_>>>()?)?;
            draft.convert_vertices(change)?;
            draft.convert_nodes(change)?;
            draft.convert_binds(change)?;
            draft.convert_lengths(scale)
        })
    }
}

#[derive(Clone, Copy)]
struct Change {
    scale: f32,
    is_z_up: bool,
}

impl Change {
    fn direction(self, vector: Vec3) -> Vec3 {
        // Subtracting keeps a zero from turning into -0.
        if self.is_z_up { Vec3::new(vector.x, vector.z, 0.0 - vector.y) } else { vector }
    }

    fn point(self, point: Vec3) -> Vec3 {
        self.direction(point) * self.scale
    }

    /// A rotation, or a vertex's tangent with its sign.
    fn with_w(self, value: Vec4) -> Vec4 {
        self.direction(value.truncate()).extend(value.w)
    }

    fn axes(self, scale: Vec3) -> Vec3 {
        if self.is_z_up { scale.xzy() } else { scale }
    }

    fn matrix(self, matrix: Affine3A) -> Affine3A {
        let [x, y, z] = Vec3::AXES.map(|axis| self.direction(axis));
        let turn = Mat3::from_cols(x, y, z);
        let linear = turn * Mat3::from(matrix.matrix3) * turn.transpose();
        Affine3A::from_mat3_translation(linear, self.point(matrix.translation.into()))
    }

    fn clip(self, clip: &Clip) -> Result<Clip> {
        let track = |track: &Track| {
            let (node, how, times) = (track.node(), track.interpolation(), track.times());
            let vectors = |change: fn(Self, Vec3) -> Vec3| {
                Vec::from_iter(track.values().iter().map(|value| change(self, value.truncate())))
            };
            match track.channel() {
                Channel::Location => Track::location(node, how, times, &vectors(Self::point)),
                Channel::Scale => Track::scale(node, how, times, &vectors(Self::axes)),
                Channel::Rotation => {
                    let turned = track.values().iter().map(|&it| Quat::from_vec4(self.with_w(it)));
                    Track::rotation(node, how, times, &Vec::from_iter(turned))
                }
            }
        };
        let tracks = clip.tracks().iter().map(track).collect::<Result<_, _>>();
        Ok(clip.clone().with_tracks(tracks.map_err(|_| too_large())?)?)
    }
}

/// What an accessor of vertices or of instances holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Point,
    Direction,
    WithW,
    Axes,
}

const ATTRIBUTES: [(List, &str, Kind); 9] = [
    (List::Meshes, "primitives/*/attributes/POSITION", Kind::Point),
    (List::Meshes, "primitives/*/attributes/NORMAL", Kind::Direction),
    (List::Meshes, "primitives/*/attributes/TANGENT", Kind::WithW),
    (List::Meshes, "primitives/*/targets/*/POSITION", Kind::Point),
    (List::Meshes, "primitives/*/targets/*/NORMAL", Kind::Direction),
    (List::Meshes, "primitives/*/targets/*/TANGENT", Kind::Direction),
    (List::Nodes, "extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION", Kind::Point),
    (List::Nodes, "extensions/EXT_mesh_gpu_instancing/attributes/ROTATION", Kind::WithW),
    (List::Nodes, "extensions/EXT_mesh_gpu_instancing/attributes/SCALE", Kind::Axes),
];

impl Draft<'_> {
    fn convert_vertices(&mut self, change: Change) -> Result<()> {
        let (mut converted, mut size) = (HashMap::new(), 0);
        for (list, pattern, kind) in ATTRIBUTES {
            if kind != Kind::Point && !change.is_z_up {
                continue;
            }
            self.each(list, |draft, _, element| {
                for user in references::matches(element, pattern) {
                    let Some(old) = json::whole(user) else { continue };
                    if let Entry::Vacant(entry) = converted.entry((old, kind)) {
                        size += draft.model.0.document.accessors[old].decoded_size();
                        crate::limits::check_held("the vertices would take", size, 2)?;
                        let new =
                            draft.convert_accessor(old, kind, change, list == List::Meshes)?;
                        entry.insert(new);
                    }
                    *user = converted[&(old, kind)].into();
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn convert_accessor(
        &mut self,
        index: usize,
        kind: Kind,
        change: Change,
        is_attribute: bool,
    ) -> Result<usize> {
        let shape = if kind == Kind::WithW { Shape::Vec4 } else { Shape::Vec3 };
        let document = &self.model.0.document;
        let mut numbers = document.floats(document.index_item(index).at(), shape)?;
        // Quantized directions are only about of unit length, which floats must be.
        let was_rounded = document.accessors[index].normalized && is_attribute;
        for element in numbers.chunks_mut(shape.width()) {
            let mut vector = Vec3::from_slice(element);
            if was_rounded && kind != Kind::Point && (vector.length() - 1.0).abs() < 0.02 {
                vector = vector.normalize();
            }
            match kind {
                Kind::Point => change.point(vector),
                Kind::Direction | Kind::WithW => change.direction(vector),
                Kind::Axes => change.axes(vector),
            }
            .write_to_slice(element);
        }
        self.add_floats(&numbers, shape, is_attribute)
    }

    fn convert_nodes(&mut self, change: Change) -> Result<()> {
        self.each(List::Nodes, |draft, index, element| {
            let node = &draft.model.0.hierarchy.nodes[index];
            let Transform { location, rotation, scale } = node.rest;
            let (location, matrix) = (change.point(location), node.sheared.as_deref());
            let matrix = matrix.map(|&matrix| change.matrix(matrix));
            if !location.is_finite() || matrix.is_some_and(|matrix| !matrix.is_finite()) {
                return Err(too_large());
            }
            json::remove(element, &["matrix"]);
            element["translation"] = json!(location.to_array());
            element["rotation"] = json!(change.with_w(rotation.into()).to_array());
            element["scale"] = json!(change.axes(scale).to_array());
            if let Some(matrix) = matrix {
                element["matrix"] = json!(Mat4::from(matrix).to_cols_array());
            }
            if let Some(site) = element.pointer_mut("/extras/endSite")
                && let Ok(offset) = serde_json::from_value::<[f32; 3]>(site.clone())
            {
                *site = json!(change.point(offset.into()).to_array());
            }
            if change.is_z_up {
                draft.turn_optics(element);
            }
            Ok(())
        })
    }

    /// A camera or a light looks along its node's -z, so it moves to a child that has the old axes.
    fn turn_optics(&mut self, node: &mut Value) {
        let mut child = json!({});
        if let Some(camera) = node.get("camera") {
            child["camera"] = camera.clone();
        }
        if let Some(light) = node["extensions"].get(LIGHTS) {
            child["extensions"] = json!({LIGHTS: light});
        }
        if child == json!({}) {
            return;
        }
        let kind = if child.get("camera").is_some() { "camera" } else { "light" };
        child["name"] = format!("{} ({kind})", node["name"].as_str().unwrap_or_default()).into();
        child["rotation"] = json!(Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2).to_array());
        json::remove(node, &["camera"]);
        json::remove_extension(node, LIGHTS);
        let mut children = node["children"].as_array().cloned().unwrap_or_default();
        children.push(self.document.push(List::Nodes, child).into());
        node["children"] = children.into();
    }

    fn convert_binds(&mut self, change: Change) -> Result<()> {
        self.each(List::Skins, |draft, index, skin| {
            let binds = draft.model.skins()[index].inverse_binds.iter();
            skin["inverseBindMatrices"] =
                draft.add_binds(binds.map(|&it| change.matrix(it)))?.into();
            Ok(())
        })
    }

    fn convert_lengths(&mut self, scale: f32) -> Result<()> {
        let stretch = |owner: &mut Value, pattern: &str| {
            for value in references::matches(owner, pattern) {
                if let Some(length) = value.as_f64() {
                    *value = (length * f64::from(scale)).into();
                }
            }
        };
        for (list, pattern) in LENGTHS {
            self.each(list, |_, _, element| {
                stretch(element, pattern);
                Ok(())
            })?;
        }
        for (owners, keys) in VRM_LENGTHS {
            for key in keys {
                stretch(self.document.root_mut(), &format!("extensions/{owners}/{key}"));
            }
        }
        Ok(())
    }
}
