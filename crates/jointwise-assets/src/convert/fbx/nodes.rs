//! FBX nodes as plain ones, whatever their way of inheriting scale.
//!
//! In two of FBX's three modes a child turns in its parent's frame without the parent's scale. So
//! the child undoes that scale: in its own where it is uniform, else in a node put above it.

use jointwise::Transform;
use jointwise::glam::{DQuat, DVec3, Vec3};
use ufbx::{InheritMode, Node, Scene};

use super::curves::Take;
use super::vector;
use crate::{GltfBuilder, NodeRef};

/// Scales that differ by less than this share are equal.
const ROUNDING: f64 = 1e-5;

pub(super) const SCALING: &str = "Lcl Scaling";

/// What an FBX node became. Lists of these go by ufbx's `typed_id`, which puts parents first.
#[derive(Clone, Copy, Default)]
pub(super) struct Plain {
    /// `None` for the scene's root, unless it holds, moves or deforms something.
    pub node: Option<NodeRef>,
    /// The node above it that undoes its parent's stretch.
    pub unscaler: Option<NodeRef>,
    /// The node that holds its mesh, camera or light: its own, unless those hide without its children.
    pub holder: Option<NodeRef>,
}

pub(super) fn id(node: &Node) -> usize {
    node.element.typed_id as usize
}

pub(super) fn add(builder: &mut GltfBuilder, scene: &Scene, takes: &[Take<'_>]) -> Vec<Plain> {
    let stretched = stretched(scene, takes);
    let mut all = vec![Plain::default(); scene.nodes.len()];
    for node in &scene.nodes {
        let name = match node.parent.as_ref().filter(|_| node.is_geometry_transform_helper) {
            Some(owner) => format!("{} (geometry)", owner.element.name),
            None => node.element.name.to_string(),
        };
        let is_split = undone_parent(node).is_some_and(|parent| stretched[id(parent)]);
        let [above, own] =
            plain_transforms(node, &node.local_transform, is_split, |n| vector(n.inherit_scale));
        let parent = node.parent.as_ref().and_then(|parent| all[id(parent)].node);
        let unscaler =
            is_split.then(|| builder.add_node(format!("{name} (unscale)"), parent, above));
        let is_bone = || {
            let mut bones = scene.skin_clusters.iter().flat_map(|cluster| &cluster.bone_node);
            bones.any(|bone| bone.is_root)
        };
        let is_needed =
            !node.is_root || node.mesh.is_some() || own != Transform::IDENTITY || is_bone();
        let plain = is_needed.then(|| builder.add_node(name, unscaler.or(parent), own));
        all[id(node)] = Plain { node: plain, unscaler, holder: plain };
    }
    all
}

/// The scales that `take` gives `node` at its keys. None if it leaves the scale alone.
pub(super) fn keyed_scales(take: &Take<'_>, node: &Node) -> impl Iterator<Item = DVec3> {
    let grid = take.curves(&node.element, &[SCALING]).map(|curves| take.grid(&curves));
    let scale = |(time, _)| vector(ufbx::evaluate_transform(&take.stack.anim, node, time).scale);
    grid.into_iter().flatten().map(scale)
}

/// The parent, if `node` does not inherit its scale plainly.
pub(super) fn undone_parent(node: &Node) -> Option<&Node> {
    node.parent.as_deref().filter(|_| node.inherit_mode != InheritMode::Normal)
}

/// The ancestor whose scale multiplies that of `node`, axis by axis.
pub(super) fn scale_source(node: &Node) -> Option<&Node> {
    undone_parent(node).and(node.inherit_scale_node.as_deref())
}

pub(super) fn differs(a: DVec3, b: DVec3) -> bool {
    !a.abs_diff_eq(b, ROUNDING * b.abs().max_element())
}

/// Whether each node's scale, with what it inherits axis by axis, is ever other than uniform.
fn stretched(scene: &Scene, takes: &[Take<'_>]) -> Vec<bool> {
    let uneven = |scale: DVec3| differs(scale, DVec3::splat(scale.x));
    let is_stretched = |node: &Node| {
        let is_undone = node.children.iter().any(|child| undone_parent(child).is_some());
        let mut keyed =
            takes.iter().filter(|_| is_undone).flat_map(|take| keyed_scales(take, node));
        uneven(vector(node.local_transform.scale)) || keyed.any(uneven)
    };
    let mut stretched: Vec<_> = scene.nodes.iter().map(|node| is_stretched(node)).collect();
    for node in &scene.nodes {
        stretched[id(node)] |= scale_source(node).is_some_and(|source| stretched[id(source)]);
    }
    stretched
}

/// The transforms of the unscaler and of the node itself. `full_scale` gives an ancestor's scale
/// with what it inherits axis by axis.
pub(super) fn plain_transforms(
    node: &Node,
    local: &ufbx::Transform,
    is_split: bool,
    full_scale: impl Fn(&Node) -> DVec3,
) -> [Transform; 2] {
    let ufbx::Quat { x, y, z, w } = local.rotation;
    let (location, rotation) =
        (vector(local.translation).as_vec3(), DQuat::from_xyzw(x, y, z, w).as_quat());
    let scale = vector(local.scale) * scale_source(node).map_or(DVec3::ONE, &full_scale);
    // Nothing undoes a scale of zero: the child collapses with its parent.
    let undo = undone_parent(node)
        .map_or(DVec3::ONE, &full_scale)
        .map(|s| if s.abs() < 1e-12 { 1.0 } else { 1.0 / s });
    if !is_split {
        return [
            Transform::IDENTITY,
            Transform { location, rotation, scale: (scale * undo).as_vec3() },
        ];
    }
    let above = Transform { location, scale: undo.as_vec3(), ..Transform::IDENTITY };
    [above, Transform { location: Vec3::ZERO, rotation, scale: scale.as_vec3() }]
}
