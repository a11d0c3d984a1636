//! Which nodes are hidden, and when.
//!
//! In glTF a hidden node hides all under it. In FBX a child may opt out, and Blender's all do. A
//! node with such a child stays visible, and what it hides is hidden piece by piece.

use std::collections::HashSet;
use std::rc::Rc;

use jointwise::Transform;
use ufbx::{Node, Scene};

use super::curves::{Take, curves};
use super::is_blenders;
use super::nodes::{Plain, id};
use super::properties::{Moment, Property, Target, read};
use crate::{GltfBuilder, NodeRef};

pub(super) const VISIBILITY: &[&str] = &["Visibility"];

/// The most ancestors whose visibility one node has to follow for them.
const FOLLOWED: usize = 64;

/// What decides whether one FBX node is visible.
#[derive(Clone, Copy)]
struct Switch<'a> {
    node: &'a Node,
    /// By its display layer, or as a lower level of detail.
    is_always_off: bool,
    at_rest: bool,
}

/// Hides what is hidden at rest, and gives what takes may change.
pub(super) fn add<'a>(
    builder: &mut GltfBuilder,
    scene: &'a Scene,
    takes: &[Take<'_>],
    nodes: &mut [Plain],
) -> Vec<Property<'a>> {
    let inherits = |node: &Node| {
        let opts_out =
            read(&node.element, "Visibility Inheritance", None).is_some_and(|it| it.x == 0.0);
        node.is_geometry_transform_helper || !is_blenders(scene) && !opts_out
    };
    let mut shelters = vec![false; nodes.len()];
    for node in scene.nodes.iter().collect::<Vec<_>>().into_iter().rev() {
        if let Some(parent) = &node.parent {
            shelters[id(parent)] |= shelters[id(node)] || !inherits(node);
        }
    }
    let (switches, mut properties) = (switches(scene, takes), Vec::new());
    // What each node leaves for its children to follow.
    let mut handed_down: Vec<Rc<[Switch<'a>]>> = vec![Rc::default(); nodes.len()];
    for node in &scene.nodes {
        let above = node
            .parent
            .as_ref()
            .filter(|_| inherits(node))
            .map_or(&[][..], |parent| &handed_down[id(parent)]);
        let own: Rc<[_]> = switches[id(node)].iter().chain(above).copied().take(FOLLOWED).collect();
        let plain = &mut nodes[id(node)];
        let Some(mut hidden) = plain.node.filter(|_| !own.is_empty()) else { continue };
        if shelters[id(node)] {
            handed_down[id(node)] = own.clone();
            if node.mesh.is_none() && node.light.is_none() {
                continue;
            }
            hidden = builder.add_node(
                format!("{} (geometry)", node.element.name),
                Some(hidden),
                Transform::IDENTITY,
            );
            plain.holder = Some(hidden);
        }
        properties.push(hide(builder, hidden, own));
    }
    properties
}

/// By node, for those that are ever hidden.
fn switches<'a>(scene: &'a Scene, takes: &[Take<'_>]) -> Vec<Option<Switch<'a>>> {
    let layers =
        scene.display_layers.iter().filter(|layer| !layer.visible).flat_map(|layer| &layer.nodes);
    let groups = scene.lod_groups.iter().flat_map(|group| &group.element.instances);
    let levels = groups.flat_map(|group| {
        group.children.iter().filter(|child| !child.is_geometry_transform_helper).skip(1)
    });
    let off: HashSet<usize> = layers.map(id).chain(levels.map(|node| id(node))).collect();
    let keyed = takes
        .iter()
        .flat_map(Take::properties)
        .filter(|property| property.prop_name == VISIBILITY[0]);
    let blinks = |property: &&ufbx::AnimProp| {
        curves(property).next().map_or(property.anim_value.default_value.x, |curve| curve.min_value)
            < 0.5
    };
    let blinking: HashSet<u32> =
        keyed.filter(blinks).map(|property| property.element.element_id).collect();
    let switch = |node: &'a Node| {
        let is_always_off = off.contains(&id(node));
        // 3ds Max's oldest files state visibility only in their take.
        let first = takes.first().filter(|_| scene.metadata.version < 6000);
        let at_rest = is_on(node, first.map(|take| (&*take.stack.anim, take.range.0)));
        (is_always_off || !at_rest || blinking.contains(&node.element.element_id))
            .then_some(Switch { node, is_always_off, at_rest })
    };
    scene.nodes.iter().map(|node| switch(node)).collect()
}

fn is_on(node: &Node, moment: Moment<'_>) -> bool {
    read(&node.element, VISIBILITY[0], moment).is_none_or(|value| value.x > 0.0)
}

fn hide<'a>(builder: &mut GltfBuilder, node: NodeRef, switches: Rc<[Switch<'a>]>) -> Property<'a> {
    builder.set_visible(node, switches.iter().all(|it| it.at_rest && !it.is_always_off));
    Property {
        target: Target::Visible(node),
        inputs: switches.iter().map(|it| (&it.node.element, VISIBILITY)).collect(),
        value: Box::new(move |anim, time| {
            vec![
                switches
                    .iter()
                    .all(|it| !it.is_always_off && is_on(it.node, Some((anim, time))))
                    .into(),
            ]
        }),
    }
}
