//! Warnings of what an FBX file has and glTF cannot hold.

use std::collections::HashSet;

use ufbx::{Element, ElementType, LightType, Scene, SkinningMethod, SubdivisionDisplayMode};

use super::affine;
use super::curves::{Curve, Take, curves, sources};
use super::properties::Property;
use super::takes::TRANSFORM;
use super::visibility::VISIBILITY;
use crate::Error;

/// One for each kind of thing, which names the first.
pub(super) fn warnings(scene: &Scene, takes: &[Take<'_>], carried: &[Property<'_>]) -> Vec<Error> {
    let meshes = |has: fn(&ufbx::Mesh) -> bool| {
        names(scene.meshes.iter().filter(|mesh| has(mesh)).map(|mesh| &mesh.element))
    };
    let surfaces = scene.nurbs_surfaces.iter().map(|it| &it.element);
    let nurbs = surfaces
        .chain(scene.nurbs_curves.iter().map(|it| &it.element))
        .chain(scene.nurbs_trim_surfaces.iter().map(|it| &it.element));
    let wide_lights = scene
        .lights
        .iter()
        .filter(|light| matches!(light.type_, LightType::Area | LightType::Volume));
    let aiming = scene.nodes.iter().filter(|node| {
        (node.camera.is_some() || node.light.is_some())
            && node.element.connections_dst.iter().any(|it| it.dst_prop == "LookAtProperty")
    });
    // Only Maya moves a skinned mesh with its node as well.
    let is_mayas = super::is_mayas(scene);
    let moved_skins = scene
        .nodes
        .iter()
        .filter(|node| is_mayas && has_moved_skin(node, takes))
        .map(|node| &node.element);
    let kinds = [
        ("NURBS curves and surfaces are left out", names(nurbs), "convert them to polygons"),
        (
            "procedural geometry is left out",
            names(scene.procedural_geometries.iter().map(|it| &it.element)),
            "convert it to polygons",
        ),
        (
            "dual-quaternion skinning becomes linear",
            meshes(has_dual_quaternions),
            "joints that twist far will pinch",
        ),
        (
            "skins after a mesh's first are left out",
            meshes(|mesh| mesh.skin_deformers.len() > 1),
            "merge them",
        ),
        (
            "skinned meshes that have moved since they were bound follow their joints alone",
            names(moved_skins),
            "bind them where they stand",
        ),
        (
            "vertex caches are left out",
            meshes(|mesh| !mesh.cache_deformers.is_empty()),
            "export blend shapes",
        ),
        (
            "subdivision surfaces stay as their cages",
            meshes(is_subdivided),
            "apply the subdivision",
        ),
        (
            "area and volume lights become point lights",
            names(wide_lights.map(|it| &it.element)),
            "light the scene again",
        ),
        (
            "constraints are left out",
            names(scene.constraints.iter().map(|it| &it.element)),
            "bake their motion into keys",
        ),
        (
            "the targets of cameras and lights are left out",
            names(aiming.map(|it| &it.element)),
            "they face as their own rotation says",
        ),
        (
            "audio is left out",
            names(scene.audio_clips.iter().map(|it| &it.element)),
            "keep its files",
        ),
        (
            "the animation of some properties is left out",
            lost_animation(scene, takes, carried),
            "only their values at rest stay",
        ),
    ];
    let warning = |(what, names, help): (&str, Vec<String>, &str)| {
        let more =
            if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
        Some(Error::unsupported(format!("{what}: `{}`{more}", names.first()?)).with_help(help))
    };
    kinds.into_iter().filter_map(warning).collect()
}

/// What users call it: most things have their node's name, and none of their own.
fn name(element: &Element) -> &str {
    let owner = element.instances.first().map(|node| {
        node.parent.as_ref().filter(|_| node.is_geometry_transform_helper).unwrap_or(node)
    });
    &owner.map_or(element, |node| &node.element).name
}

fn names<'a>(elements: impl Iterator<Item = &'a Element>) -> Vec<String> {
    elements.map(|element| name(element).to_owned()).collect()
}

fn has_dual_quaternions(mesh: &ufbx::Mesh) -> bool {
    mesh.skin_deformers.iter().any(|skin| match skin.skinning_method {
        SkinningMethod::DualQuaternion => true,
        SkinningMethod::BlendedDqLinear => skin.dq_weights.iter().any(|&weight| weight > 0.0),
        _ => false,
    })
}

fn has_moved_skin(node: &ufbx::Node, takes: &[Take<'_>]) -> bool {
    let skin = node.mesh.as_ref().and_then(|mesh| mesh.skin_deformers.first());
    let Some(cluster) = skin.and_then(|skin| skin.clusters.first()) else { return false };
    let (bound, now) = (
        affine(&cluster.bind_to_world) * affine(&cluster.geometry_to_bone),
        affine(&node.geometry_to_world),
    );
    let moves = |take: &Take<'_>| {
        take.curves(&node.element, &TRANSFORM).is_some_and(|all| all.iter().any(Curve::changes))
    };
    !bound.abs_diff_eq(now, 1e-3 * now.matrix3.x_axis.length().max(now.translation.length()))
        || takes.iter().any(moves)
}

fn is_subdivided(mesh: &ufbx::Mesh) -> bool {
    mesh.subdivision_display_mode != SubdivisionDisplayMode::Disabled
        && mesh.subdivision_display_mode != SubdivisionDisplayMode::Hull
        && mesh.subdivision_preview_levels.max(mesh.subdivision_render_levels) > 0
}

/// The properties whose curves change, and that nothing in the glTF follows.
fn lost_animation(scene: &Scene, takes: &[Take<'_>], carried: &[Property<'_>]) -> Vec<String> {
    let nodes = scene
        .nodes
        .iter()
        .flat_map(|node| [(&node.element, &TRANSFORM[..]), (&node.element, VISIBILITY)]);
    let layers = scene.anim_layers.iter().map(|layer| (&layer.element, &["Weight"][..]));
    let inputs = nodes
        .chain(layers)
        .chain(carried.iter().flat_map(|property| property.inputs.iter().copied()));
    let changing = takes
        .iter()
        .flat_map(Take::properties)
        .filter(|it| curves(it).any(|curve| curve.min_value != curve.max_value));
    let mut changing: Vec<_> = changing.collect();
    let animated: HashSet<_> = changing.iter().map(|it| it.element.element_id).collect();
    let read = inputs
        .flat_map(|(element, names)| names.iter().flat_map(move |name| sources(element, name)));
    let mut known: HashSet<_> = read
        .map(|(element, name)| (element.element_id, name))
        .filter(|it| animated.contains(&it.0))
        .collect();
    // Blender writes a shape's curve twice: for its channel, and as a property of the mesh.
    let shapes: HashSet<_> = scene.blend_channels.iter().map(|it| &*it.element.name).collect();
    changing.retain(|it| it.element.type_ != ElementType::Mesh || !shapes.contains(&*it.prop_name));
    changing.retain(|&it| known.insert((it.element.element_id, &it.prop_name)));
    changing.iter().map(|it| format!("{}.{}", name(&it.element), it.prop_name)).collect()
}
