//! Cameras. FBX's look along +x and glTF's along -z, so each gets a node of its own that turns it.

use jointwise::Transform;
use jointwise::glam::{DMat3, DQuat, DVec3};
use serde_json::json;
use ufbx::{ApertureMode, Camera, Node, ProjectionMode, Scene};

use super::nodes::Plain;
use super::properties::{Moment, Property, Target, read};
use super::{is_blenders, mirrored};
use crate::{GltfBuilder, NodeRef};

const LENS: &[&str] = &["FocalLength", "FieldOfView", "FieldOfViewX", "FieldOfViewY"];

/// A node under `parent` whose -z is `forward` and whose y is `up`, both as the file has them.
pub(super) fn add_facing(
    builder: &mut GltfBuilder,
    scene: &Scene,
    name: String,
    parent: NodeRef,
    [forward, up]: [DVec3; 2],
) -> NodeRef {
    let (back, up) = (-mirrored(scene, forward), mirrored(scene, up));
    let rotation = DQuat::from_mat3(&DMat3::from_cols(up.cross(back), up, back)).as_quat();
    builder.add_node(name, Some(parent), Transform { rotation, ..Transform::IDENTITY })
}

pub(super) fn add<'a>(
    builder: &mut GltfBuilder,
    scene: &Scene,
    source: &'a Node,
    plain: &Plain,
) -> Option<Property<'a>> {
    let (camera, parent) = (source.camera.as_deref()?, plain.node?);
    let name = &*source.element.name;
    let node = add_facing(builder, scene, format!("{name} (camera)"), parent, [DVec3::X, DVec3::Y]);
    // Where transforms take the change of unit, these lengths have not had it.
    let unit = scene.metadata.root_scale;
    let near = positive(camera.near_plane * unit).unwrap_or(0.01);
    let far = positive(camera.far_plane * unit)
        .filter(|&far| far > near)
        .unwrap_or((1e5 * near).min(f32::MAX));
    if camera.projection_mode == ProjectionMode::Orthographic {
        // Blender leaves this one in metres, whatever the file's unit.
        let unit = if is_blenders(scene) { 1.0 } else { unit };
        let [xmag, ymag] = [camera.orthographic_size.x, camera.orthographic_size.y]
            .map(|size| positive(size * unit / 2.0).unwrap_or(1.0));
        let lens = json!({"xmag": xmag, "ymag": ymag, "znear": near, "zfar": far});
        builder
            .set_camera(node, json!({"name": name, "type": "orthographic", "orthographic": lens}));
        return None;
    }
    let mut lens = json!({"yfov": field_of_view(camera, None), "znear": near, "zfar": far});
    if let Some(ratio) = positive(camera.field_of_view_tan.x / camera.field_of_view_tan.y) {
        lens["aspectRatio"] = ratio.into();
    }
    let owner =
        builder.set_camera(node, json!({"name": name, "type": "perspective", "perspective": lens}));
    Some(Property {
        target: Target::Pointer(owner, "perspective/yfov"),
        inputs: vec![(&camera.element, LENS)],
        value: Box::new(move |anim, time| vec![field_of_view(camera, Some((anim, time)))]),
    })
}

pub(super) fn positive(number: f64) -> Option<f32> {
    Some(number as f32).filter(|number| number.is_normal() && *number > 0.0)
}

/// From bottom to top, in radians. A zoom scales the picture at rest.
fn field_of_view(camera: &Camera, moment: Moment<'_>) -> f32 {
    let extent = |moment| {
        let tangent =
            |name| read(&camera.element, name, moment).map(|it| (it.x.to_radians() / 2.0).tan());
        match camera.aperture_mode {
            ApertureMode::FocalLength => {
                read(&camera.element, "FocalLength", moment).map(|it| 1.0 / it.x)
            }
            ApertureMode::HorizontalAndVertical => tangent("FieldOfViewY"),
            _ => tangent("FieldOfView"),
        }
    };
    let zoom = extent(moment).zip(extent(None)).and_then(|(now, rest)| positive(now / rest));
    let tangent = camera.field_of_view_tan.y * f64::from(zoom.unwrap_or(1.0));
    positive(2.0 * tangent.atan()).unwrap_or(0.7).min(3.1)
}
