//! The nodes of a scene, and their poses at one moment.
//!
//! Each model is a [`Crowd`], with one instance for each copy. Plain nodes share a crowd of one,
//! unless they are declared under a model, whose rig they then join. A parent in the same copy is
//! the rig's own; any other is a link: see [`links`].

mod build;
mod children;
mod labels;
pub mod links;
mod names;
mod nodes;
mod props;
mod shapes;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use jointwise::glam::{Affine3A, Vec3};
use jointwise::physics::Shape;
use jointwise::rig::Placement;
use jointwise::{Clip, NodeId, Poses, Transform};
use jointwise_assets::Model;

pub use labels::UniqueNames;
pub use nodes::{Node, Nodes};
pub use shapes::{Appearance, Shaped, Shapes, joined, merged};

use crate::character::LoadedCharacter;
use crate::problem::{Problem, Result};

/// The copies of one model, or the plain nodes.
#[derive(Clone)]
pub struct Crowd {
    /// The model's name in the scene.
    pub name: String,
    /// The model's own node ids are valid in this crowd.
    pub model: Option<Model>,
    /// If the model is a character's. That one's node ids are valid too.
    pub character: Option<Arc<LoadedCharacter>>,
    /// The model's nodes that are not always visible.
    pub hiding: BTreeSet<NodeId>,
    /// The node called `name`. Plain nodes have none, nor has a model that is opened alone.
    pub top: Option<NodeId>,
    /// By node index. Each copy has the same.
    shapes: BTreeMap<usize, Shaped>,
    poses: Poses,
    /// By node index.
    ids: Vec<NodeId>,
    /// The scene index of the first node of the first copy.
    first: usize,
    /// Where each copy stands on the grid, from the model's `location`.
    places: Vec<Vec3>,
    /// Something other than clips, keys and events has written a basis.
    disturbed: bool,
    /// This frame began by putting it back at rest.
    was_reset: bool,
    /// How many of its nodes are links.
    linked: usize,
    /// Measured when feet first need them.
    boxes: Arc<OnceLock<Vec<NodeBox>>>,
}

/// The least and the greatest corner of what a node carries, in its own space.
type NodeBox = (NodeId, [Vec3; 2]);

impl Crowd {
    /// What each node of the model carries of its meshes. Damaged meshes are told of where they are
    /// shown, and here count as none.
    pub fn boxes(&self) -> &[NodeBox] {
        match &self.character {
            Some(character) => &character.description.boxes,
            None => self.boxes.get_or_init(|| {
                self.model.as_ref().and_then(|model| model.boxes().ok()).unwrap_or_default()
            }),
        }
    }

    /// For the rig, the count and the bases. Parents and worlds are the [`SceneGraph`]'s to give.
    pub fn poses(&self) -> &Poses {
        &self.poses
    }

    /// The scene indices of its nodes.
    pub fn indices(&self) -> Range<usize> {
        self.first..self.first + self.ids.len() * self.poses.len()
    }

    /// Whether something other than clips, keys and events has written a basis in this frame.
    pub fn is_disturbed(&self) -> bool {
        self.disturbed
    }

    /// Whether this frame began by putting it back at rest.
    pub(crate) fn was_reset(&self) -> bool {
        self.was_reset
    }

    /// Whether `id` is one of the model file's nodes, rather than one that the scene declares.
    pub fn is_from_file(&self, id: NodeId) -> bool {
        self.model.as_ref().is_some_and(|model| id.index() < model.rig().len())
    }

    /// Whether `id` is one of those, or a socket of its character.
    pub fn is_built_in(&self, id: NodeId) -> bool {
        let is_own = |loaded: &LoadedCharacter| id.index() < loaded.character.rig().len();
        self.is_from_file(id) || self.character.as_deref().is_some_and(is_own)
    }

    /// Its model's clips, with what its character adds to them and after them.
    pub fn clips(&self) -> &[Clip] {
        match &self.character {
            Some(loaded) => &loaded.description.clips,
            None => self.model.as_ref().map_or(&[], Model::clips),
        }
    }
}

#[derive(Clone)]
pub struct SceneGraph {
    crowds: Vec<Crowd>,
    names: Arc<names::Names>,
    /// By scene index: what reports and bakes call each node.
    labels: Arc<[String]>,
    links: links::Links,
    warnings: Vec<Problem>,
}

impl SceneGraph {
    /// The models in file order, then the plain nodes.
    pub fn crowds(&self) -> &[Crowd] {
        &self.crowds
    }

    /// How many nodes there are, counting every copy.
    pub fn node_count(&self) -> usize {
        self.labels.len()
    }

    /// A dense index, below [`Self::node_count`], that never changes.
    pub fn index(&self, node: Node) -> usize {
        let crowd = &self.crowds[node.crowd];
        crowd.first + node.copy * crowd.ids.len() + node.id.index()
    }

    /// Every node, in the order of [`Self::index`].
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.crowds.iter().enumerate().flat_map(|(crowd, Crowd { poses, ids, .. })| {
            (0..poses.len())
                .flat_map(move |copy| ids.iter().map(move |&id| Node { crowd, copy, id }))
        })
    }

    /// Every node with its depth, each directly before those under it.
    pub fn tree(&self) -> Vec<(Node, usize)> {
        let mut children = vec![Vec::new(); self.node_count()];
        let mut pending = Vec::new();
        for node in self.nodes() {
            match self.parent(node) {
                Some(parent) => children[self.index(parent)].push(node),
                None => pending.push((node, 0)),
            }
        }
        pending.reverse();
        let mut tree = Vec::with_capacity(self.node_count());
        while let Some((node, depth)) = pending.pop() {
            tree.push((node, depth));
            pending
                .extend(children[self.index(node)].iter().rev().map(|&child| (child, depth + 1)));
        }
        tree
    }

    /// The node whose [`Self::index`] is `index`.
    pub fn node_at(&self, index: usize) -> Option<Node> {
        let crowd = self.crowds.partition_point(|crowd| crowd.indices().end <= index);
        let Crowd { ids, first, .. } = self.crowds.get(crowd)?;
        let place = index - first;
        Some(Node { crowd, copy: place / ids.len(), id: ids[place % ids.len()] })
    }

    /// By scene index.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// What reports and bakes call `node`. No two nodes have the same.
    pub fn label(&self, node: Node) -> &str {
        &self.labels[self.index(node)]
    }

    /// In the node's space.
    pub fn shape(&self, node: Node) -> Option<&Shape> {
        self.shaped(node).map(|shaped| &shaped.shape)
    }

    /// The shape with the meshes that show it.
    pub fn shaped(&self, node: Node) -> Option<&Shaped> {
        self.crowds[node.crowd].shapes.get(&node.id.index())
    }

    pub fn basis(&self, node: Node) -> Transform {
        self.crowds[node.crowd].poses.basis(node.copy, node.id).expect(LIVE)
    }

    /// Lasts for this frame: the next starts again from clips, keys and what events wrote.
    pub fn set_basis(&mut self, node: Node, basis: Transform) -> Result<()> {
        self.crowds[node.crowd].disturbed = true;
        Ok(self.animated(node.crowd).set_basis(node.copy, node.id, basis)?)
    }

    pub fn local(&self, node: Node) -> Result<Affine3A> {
        let local = self.parent_inverse(node) * self.basis(node).to_affine();
        local.is_finite().then_some(local).ok_or_else(|| self.overflow(node))
    }

    /// Never stale.
    pub fn world(&mut self, node: Node) -> Result<Affine3A> {
        self.follow_links_above(node)?;
        self.crowds[node.crowd].poses.world(node.copy, node.id).map_err(|_| self.overflow(node))
    }

    /// The matrix that the basis acts in: the parent's world matrix times the parent inverse.
    pub fn frame(&mut self, node: Node) -> Result<Affine3A> {
        let inverse = self.parent_inverse(node);
        self.parent(node).map_or(Ok(inverse), |parent| Ok(self.world(parent)? * inverse))
    }

    /// Its basis and parent inverse.
    pub fn placement(&self, node: Node) -> Placement {
        Placement { basis: self.basis(node), parent_inverse: self.parent_inverse(node) }
    }

    /// The basis lasts for this frame, and the parent inverse until it is set again.
    pub fn set_placement(&mut self, node: Node, placement: Placement) -> Result<()> {
        if placement.parent_inverse != self.parent_inverse(node) {
            let inverse = placement.parent_inverse;
            self.hang(node, links::Parentage { parent: self.parent(node), inverse })?;
        }
        self.set_basis(node, placement.basis)
    }

    /// Computes all world matrices in bulk: the quick way before reading many.
    pub fn update(&mut self) -> Result<()> {
        (0..self.crowds.len()).try_for_each(|crowd| {
            self.follow_links_of(crowd)?;
            self.crowds[crowd].poses.update();
            Ok(())
        })
    }

    /// A crowd's poses, whose world matrices are the scene's, to run a stage on all copies at once.
    /// What it writes lasts for this frame. It must leave parents alone, and a link's parent inverse.
    pub fn poses_mut(&mut self, crowd: usize) -> Result<&mut Poses> {
        self.follow_links_of(crowd)?;
        Ok(self.overwritten(crowd))
    }

    /// As [`Self::poses_mut`], for writing bases without reading a world.
    pub fn overwritten(&mut self, crowd: usize) -> &mut Poses {
        self.crowds[crowd].disturbed = true;
        self.animated(crowd)
    }

    /// A crowd's poses, for the stages that write the same bases in every frame and read no world.
    pub(crate) fn animated(&mut self, crowd: usize) -> &mut Poses {
        self.links.outdate();
        &mut self.crowds[crowd].poses
    }

    /// Puts crowds that a solver has written to back at rest, so that no frame inherits a solve.
    pub(crate) fn undo_solvers(&mut self) -> Result<()> {
        for crowd in 0..self.crowds.len() {
            self.crowds[crowd].was_reset = std::mem::take(&mut self.crowds[crowd].disturbed);
            if self.crowds[crowd].was_reset {
                self.animated(crowd).run(jointwise::rig::rest())?;
                self.spread(crowd)?;
            }
        }
        Ok(())
    }

    /// Where `node` stands while nothing moves it.
    pub(crate) fn rest(&self, node: Node) -> Transform {
        let rest = self.crowds[node.crowd].poses.rig().rest(node.id).expect(LIVE);
        Transform { location: rest.location + self.grid_place(node), ..rest }
    }

    /// What is added to a location that the scene gives to `node`, to keep a copy on its grid.
    pub fn grid_place(&self, node: Node) -> Vec3 {
        let crowd = &self.crowds[node.crowd];
        if crowd.top == Some(node.id) { crowd.places[node.copy] } else { Vec3::ZERO }
    }

    /// Moves the copies of a crowd from the model's `location` to their places on the grid.
    pub(crate) fn spread(&mut self, crowd: usize) -> Result<()> {
        let Some(top) = self.crowds[crowd].top else { return Ok(()) };
        let rest = self.crowds[crowd].poses.rig().rest(top)?;
        for copy in 0..self.crowds[crowd].poses.len() {
            let location = rest.location + self.crowds[crowd].places[copy];
            self.animated(crowd).set_basis(copy, top, Transform { location, ..rest })?;
        }
        Ok(())
    }

    /// Has `problem` shown as a warning.
    pub fn warn(&mut self, problem: Problem) {
        self.warnings.push(problem);
    }

    pub fn take_warnings(&mut self) -> Vec<Problem> {
        std::mem::take(&mut self.warnings)
    }

    pub(crate) fn overflow(&self, node: Node) -> Problem {
        Problem::new(format!(
            "the matrix of `{}` is too large for 32-bit numbers",
            self.label(node)
        ))
        .help("look at the scales and locations of it and its ancestors")
    }
}

const LIVE: &str = "a scene never removes a node or a copy";
