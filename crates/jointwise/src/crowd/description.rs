//! What a character is made from: plain data, in which nodes go by name.

use glam::Vec3;

use super::machine::{StateDescription, TransitionDescription};
use crate::ik::{Limit, SolverDescription, SolverKind};
use crate::spring::{Collider, Spring};
use crate::{Clip, NodeId, Rig, Skin, Transform};

/// All that [`Character::new`](super::Character::new) needs. Start from [`new`](Self::new), or from
/// a model file, and fill in the fields.
///
/// A name must belong to exactly one node, or to a socket.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CharacterDescription {
    /// The skeleton.
    pub rig: Rig,
    /// Clips for that rig. A [`Layer`](crate::Layer) names each by its index here.
    pub clips: Vec<Clip>,
    /// Their matrices are written one skin after another.
    pub skins: Vec<Skin>,
    /// The nodes whose meshes have morph targets, each with its weights at rest.
    pub morphs: Vec<(NodeId, Vec<f32>)>,
    /// For each of those weights in turn, the joint that carries its part of a skinned mesh. A
    /// layer's mask lets a weight pass with that joint, or with the mesh's node.
    pub morph_joints: Vec<Option<NodeId>>,
    /// Nodes to add under joints.
    pub sockets: Vec<SocketDescription>,
    /// Over the base layer, in order.
    pub layers: Vec<LayerDescription>,
    /// Numbers that the game sets, with their first values.
    pub parameters: Vec<(String, f32)>,
    /// Signals that the game gives. Each holds until a transition uses it, for at most 0.15 s.
    pub triggers: Vec<String>,
    /// A layer starts in its first.
    pub states: Vec<StateDescription>,
    /// Of those that hold, the first is taken.
    pub transitions: Vec<TransitionDescription>,
    /// Solved in order, after the clips.
    pub ik: Vec<IkDescription>,
    /// Joint limits, which every solver keeps to.
    pub limits: Vec<(String, Limit)>,
    /// They swing after IK. Of two that have the same node, the later counts.
    pub springs: Vec<SpringDescription>,
    /// What springs stay out of. Each is on a node or a socket.
    pub colliders: Vec<Collider<String>>,
    /// The nodes whose world matrices every frame writes to an array.
    pub exposed: Exposed,
    /// What becomes of the clips' travel.
    pub root_motion: RootMotionMode,
    /// For [`Crowd::bounds`](super::Crowd::bounds): the least and the greatest corner, in a node's
    /// own space, of what it carries. A joint carries every vertex that it has any weight in.
    pub boxes: Vec<(NodeId, [Vec3; 2])>,
    /// Up to 7 levels of detail, numbered from 1. Level 0 is the whole character.
    pub lods: Vec<LodDescription>,
}

impl CharacterDescription {
    /// A skeleton with its clips, and nothing else.
    pub fn new(rig: Rig, clips: Vec<Clip>) -> Self {
        Self {
            rig,
            clips,
            skins: Vec::new(),
            morphs: Vec::new(),
            morph_joints: Vec::new(),
            boxes: Vec::new(),
            lods: Vec::new(),
            sockets: Vec::new(),
            layers: Vec::new(),
            parameters: Vec::new(),
            triggers: Vec::new(),
            states: Vec::new(),
            transitions: Vec::new(),
            ik: Vec::new(),
            limits: Vec::new(),
            springs: Vec::new(),
            colliders: Vec::new(),
            exposed: Exposed::Named(Vec::new()),
            root_motion: RootMotionMode::Off,
        }
    }
}

/// Which nodes [`Crowd::world_matrices`](super::Crowd::world_matrices) has, in which order.
/// [`Crowd::world`](super::Crowd::world) gives any other.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exposed {
    /// These.
    Named(Vec<String>),
    /// Every node and socket, in the order of their [indices](crate::NodeId::index).
    All,
}

/// What becomes of the clips' travel over the ground, whose normal is +y in the rig's space.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum RootMotionMode {
    /// Clips play as they are: one that travels leaves the root behind, and jumps back as it loops.
    #[default]
    Off,
    /// Clips play in place, and their travel moves the character's root.
    Move,
    /// Clips play in place. The game reads [`Crowd::travel`](super::Crowd::travel), and decides.
    Report,
}

/// A place on a joint for a prop, a camera or an effect. It becomes a node like any other.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SocketDescription {
    /// One that no node has.
    pub name: String,
    /// A node, or an earlier socket.
    pub parent: String,
    /// In the parent's space.
    pub offset: Transform,
}

impl SocketDescription {
    /// A socket called `name`, at `offset` in the space of `parent`.
    pub fn new(name: &str, parent: &str, offset: Transform) -> Self {
        Self { name: name.into(), parent: parent.into(), offset }
    }
}

/// A weight or a speed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Amount {
    /// This number.
    Fixed(f32),
    /// The parameter of this name or, for a weight, the curve. A weight stays within 0 to 1.
    Named(String),
}

/// The pose that counts as no change in an additive layer.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum ReferencePose {
    /// The first pose of the clip that the layer plays.
    #[default]
    Start,
    /// The rest pose.
    Rest,
    /// The first pose of the clip of this name.
    Clip(String),
}

/// An animation layer: in each character it plays clips of its own over the layers before it, which
/// show wherever those clips have no track.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LayerDescription {
    /// For [`Character::layer`](super::Character::layer).
    pub name: String,
    /// Subtrees, each with a weight from 0 to 1; a later one overrides an earlier one. The layer
    /// moves nothing else. If there is none, it moves everything.
    pub mask: Vec<(String, f32)>,
    /// Whether it adds how its clips differ from `reference`, and does not blend toward them.
    pub additive: bool,
    /// For an additive layer.
    pub reference: ReferencePose,
    /// Whether its joints take their orientation relative to the character, and not to their
    /// parents. An upper body then points as in its clip, however the hips under it turn.
    pub model_space: bool,
    /// A number is the weight that it has in a new character.
    pub weight: Amount,
}

impl LayerDescription {
    /// A layer that blends the whole pose toward its clip.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            mask: Vec::new(),
            additive: false,
            reference: ReferencePose::Start,
            model_space: false,
            weight: Amount::Fixed(1.0),
        }
    }

    /// The same, with `node` and all under it added to the mask at `weight`.
    #[must_use]
    pub fn with_mask(mut self, node: &str, weight: f32) -> Self {
        self.mask.push((node.into(), weight));
        self
    }

    /// The same, additive.
    #[must_use]
    pub fn additive(self) -> Self {
        Self { additive: true, ..self }
    }
}

/// A solver, with the name by which a game finds its end effectors.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct IkDescription {
    /// For [`Character::effector`](super::Character::effector).
    pub name: String,
    /// The kind, the joints and the options. An aim whose axis is zero points with the side of its
    /// tip that faces the rig's front, +z, at rest. Its up axis is then, unless it has one, the side
    /// that faces +y.
    pub solver: SolverDescription<String>,
    /// One of the character's own nodes, such as a grip, which every tip goes to in place of the
    /// game's goal.
    pub target: Option<String>,
    /// Whether a tip also takes the orientation of `target`.
    pub match_rotation: bool,
    /// One of the character's own nodes, as the pole of every goal.
    pub pole: Option<String>,
    /// It multiplies the weight of each goal or foot.
    pub weight: Amount,
}

impl IkDescription {
    /// A solver of any kind from `root` to `tips`, with every option at its default.
    pub fn new(name: &str, kind: SolverKind, root: &str, tips: &[&str]) -> Self {
        let tips = tips.iter().map(|&tip| tip.into()).collect();
        let mut solver = SolverDescription::new(kind, root.into(), tips);
        solver.axis = Vec3::ZERO;
        let weight = Amount::Fixed(1.0);
        Self { name: name.into(), solver, target: None, match_rotation: false, pole: None, weight }
    }

    /// An arm or a leg.
    pub fn two_bone(name: &str, root: &str, tip: &str) -> Self {
        Self::new(name, SolverKind::TwoBone, root, &[tip])
    }

    /// The joints from `root` to `tip` turn the tip's front to the goal.
    pub fn aim(name: &str, root: &str, tip: &str) -> Self {
        Self::new(name, SolverKind::Aim, root, &[tip])
    }

    /// Feet that follow the ground.
    pub fn feet(name: &str, pelvis: &str, ankles: &[&str]) -> Self {
        Self::new(name, SolverKind::Feet, pelvis, ankles)
    }
}

/// Hair, a tail or a strip of cloth.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SpringDescription {
    /// Its nodes and settings.
    pub spring: Spring<String>,
    /// How much of the swing shows.
    pub weight: Amount,
}

impl SpringDescription {
    /// At full weight.
    pub fn new(spring: Spring<String>) -> Self {
        Self { spring, weight: Amount::Fixed(1.0) }
    }
}

/// A level of detail: what a character that is far away does without.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LodDescription {
    /// It gets a new pose in one of this many updates, from 1 to 64.
    pub every: u32,
    /// The top nodes of subtrees that stop moving. The joints of solvers and springs go on.
    pub without: Vec<String>,
    /// Whether its solvers run.
    pub ik: bool,
    /// Whether its springs swing.
    pub springs: bool,
}

impl LodDescription {
    /// The most that a character has, besides level 0.
    pub const MOST_LEVELS: usize = 7;
    /// The highest [`every`](field@Self::every).
    pub const MOST_UPDATES: u32 = 64;

    /// A whole pose, with IK and springs, in one of every so many `updates`.
    pub fn every(updates: u32) -> Self {
        Self { every: updates, without: Vec::new(), ik: true, springs: true }
    }
}
