//! Trees of spring bones that are alike, one to an instance.

use bevy_ecs::prelude::*;
use jointwise::glam::{Affine3A, Vec3};
use jointwise::spring::{Collider, Spring, SpringState, Springs};
use jointwise::{Error, NodeId, Poses, Rig, Transform};

/// All that trees must share to be swung together. Nodes go by their place in `joints`.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Layout {
    /// Parents first: each one's parent, and its place there at rest.
    pub joints: Vec<(Option<usize>, Vec3)>,
    pub springs: Vec<Spring<usize>>,
    /// None has a node.
    pub colliders: Vec<Collider>,
}

/// One tree in one frame.
#[derive(Default)]
pub(super) struct Tree {
    /// By joint. The first is its top.
    pub entities: Vec<Entity>,
    /// By spring.
    pub weights: Vec<f32>,
    /// By collider.
    pub obstacles: Vec<Affine3A>,
    pub has_jumped: bool,
    /// Lists of colliders to fill again, so that a steady frame allocates nothing.
    pub spare_lists: Vec<Vec<usize>>,
}

pub(super) struct Batch {
    pub layout: Layout,
    pub nodes: Vec<NodeId>,
    pub springs: Springs,
    pub poses: Poses,
    pub state: SpringState,
    /// By instance: its top, and whether this frame has found it here.
    pub members: Vec<(Entity, bool)>,
    /// Those of each instance's [`Tree`], one after another.
    pub entities: Vec<Entity>,
    pub weights: Vec<f32>,
    pub obstacles: Vec<Affine3A>,
}

impl Batch {
    /// With no members. `name` gives what an error calls a joint.
    pub fn new(layout: &Layout, name: impl Fn(usize) -> String) -> Result<Self, Error> {
        let (mut rig, mut nodes) = (Rig::new(), Vec::new());
        for (joint, &(parent, location)) in layout.joints.iter().enumerate() {
            let parent = parent.map(|parent| nodes[parent]);
            nodes.push(rig.add(&name(joint), parent, Transform::from_location(location))?);
        }
        let springs = layout.springs.iter().map(|it| it.resolved(|&joint| Ok(nodes[joint])));
        let springs = springs.collect::<Result<Vec<_>, Error>>()?;
        let (springs, poses) =
            (Springs::new(&rig, &springs, &layout.colliders)?, Poses::new(&rig, 0));
        let (members, entities, weights, obstacles) = Default::default();
        let (layout, state) = (layout.clone(), SpringState::new(&springs, &poses));
        Ok(Self { layout, nodes, springs, poses, state, members, entities, weights, obstacles })
    }

    /// Gives the new instance.
    pub fn join(&mut self, top: Entity) -> usize {
        self.members.push((top, false));
        self.state.resize(self.members.len());
        self.fit();
        self.members.len() - 1
    }

    /// The last instance takes its place.
    pub fn leave(&mut self, instance: usize) {
        fn fill<T: Copy>(items: &mut [T], each: usize, instance: usize) {
            items.copy_within(items.len() - each.., instance * each);
        }
        fill(&mut self.entities, self.nodes.len(), instance);
        fill(&mut self.weights, self.layout.springs.len(), instance);
        fill(&mut self.obstacles, self.layout.colliders.len(), instance);
        self.members.swap_remove(instance);
        self.state.swap_remove(instance).expect("each member is an instance");
        self.fit();
    }

    /// Takes this frame's input for `instance`.
    pub fn set(&mut self, instance: usize, tree: &Tree) {
        fn put<T: Copy>(items: &mut [T], own: &[T], instance: usize) {
            items[instance * own.len()..][..own.len()].copy_from_slice(own);
        }
        put(&mut self.entities, &tree.entities, instance);
        put(&mut self.weights, &tree.weights, instance);
        put(&mut self.obstacles, &tree.obstacles, instance);
        self.members[instance].1 = true;
        if tree.has_jumped {
            self.state.cut(instance).expect("each member is an instance");
        }
    }

    fn fit(&mut self) {
        let count = self.members.len();
        self.poses.resize(count);
        self.entities.resize(count * self.nodes.len(), Entity::PLACEHOLDER);
        self.weights.resize(count * self.layout.springs.len(), 0.0);
        self.obstacles.resize(count * self.layout.colliders.len(), Affine3A::IDENTITY);
    }
}
