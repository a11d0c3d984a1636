//! What a node holds besides a mesh: its visibility, a camera, a light, a matrix and extras.

use jointwise::Transform;
use jointwise::glam::{Affine3A, Mat4};
use serde_json::{Map, Value};

use super::assembly::{Assembly, member};
use super::generated::Generated;
use super::{GltfBuilder, NodeRef, Skin};
use crate::gltf::{LIGHTS, VISIBILITY};

#[derive(Debug, Clone, Default)]
pub(super) struct Attachments {
    visible: Option<bool>,
    camera: Option<usize>,
    light: Option<usize>,
    /// In place of the rest transform.
    matrix: Option<Affine3A>,
    extras: Map<String, Value>,
}

/// Something generated that a pointer can animate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "fbx"), allow(dead_code, reason = "only FBX has such things"))]
pub(crate) enum Attached {
    Camera(usize),
    Light(usize),
    /// Each material that has this identity.
    Material(usize),
}

impl GltfBuilder {
    /// Shows or hides `node` and all under it, in every animation that does not say otherwise.
    pub fn set_visible(&mut self, node: NodeRef, visible: bool) {
        self.attachments(node).visible = Some(visible);
    }

    /// Makes sure that `node` states its visibility, without which that cannot be animated.
    pub(super) fn state_visibility(&mut self, node: NodeRef) {
        let origin = self.nodes[node.0].origin;
        let visible = origin
            .is_none_or(|(copy, index)| self.copies[copy].model.0.hierarchy.nodes[index].visible);
        self.attachments(node).visible.get_or_insert(visible);
    }

    #[cfg(feature = "fbx")]
    pub(crate) fn set_camera(&mut self, node: NodeRef, camera: Value) -> Attached {
        self.attachments(node).camera = Some(self.cameras.len());
        self.cameras.push(camera);
        Attached::Camera(self.cameras.len() - 1)
    }

    #[cfg(feature = "fbx")]
    pub(crate) fn set_light(&mut self, node: NodeRef, light: Value) -> Attached {
        self.attachments(node).light = Some(self.lights.len());
        self.lights.push(light);
        Attached::Light(self.lights.len() - 1)
    }

    /// Has `node`, which nothing may animate, stand at `matrix`, with any shear.
    pub(crate) fn set_matrix(&mut self, node: NodeRef, matrix: Affine3A) {
        self.set_rest(node, Transform::IDENTITY);
        self.attachments(node).matrix = Some(matrix);
    }

    pub(crate) fn set_extra(&mut self, node: NodeRef, key: &str, value: Value) {
        self.attachments(node).extras.insert(key.into(), value);
    }

    /// Adds a skin that no mesh uses, which is how importers know `joints` for an armature. Each
    /// comes with its inverse bind matrix.
    pub(crate) fn add_armature(&mut self, joints: impl IntoIterator<Item = (NodeRef, Affine3A)>) {
        let usable = |bind: Affine3A| if bind.is_finite() { bind } else { Affine3A::IDENTITY };
        let (joints, inverse_binds) =
            joints.into_iter().map(|(joint, bind)| (joint, usable(bind))).unzip();
        self.skins.push(Skin { joints, inverse_binds });
    }

    fn attachments(&mut self, node: NodeRef) -> &mut Attachments {
        self.nodes[node.0].attachments.get_or_insert_default()
    }
}

impl Attachments {
    pub fn put(&self, element: &mut Value, file: &mut Assembly<'_>, generated: &Generated) {
        let mut extend = |name: &str, key: &str, value: Value| {
            file.use_extension(name);
            *["extensions", name, key].into_iter().fold(&mut *element, member) = value;
        };
        if let Some(visible) = self.visible {
            extend(VISIBILITY, "visible", visible.into());
        }
        if let Some(light) = self.light {
            extend(LIGHTS, "light", (generated.first_light + light).into());
        }
        if let Some(camera) = self.camera {
            element["camera"] = (generated.first_camera + camera).into();
        }
        if let Some(matrix) = self.matrix {
            element["matrix"] = Mat4::from(matrix).to_cols_array().as_slice().into();
        }
        if !self.extras.is_empty() {
            element["extras"] = self.extras.clone().into();
        }
    }
}
