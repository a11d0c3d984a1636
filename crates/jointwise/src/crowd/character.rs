//! [`Character`]: what all members of a crowd share, and finding its parts by name.

use std::ops::Range;
use std::sync::Arc;

use glam::Affine3A;

use super::description::RootMotionMode;
use super::ids::LayerId;
use super::machine::{Cues, Machine, Names, Number};
use crate::clip::{Mixer, ModelSpace, MorphSet, RootMotionSet};
use crate::ik::Solver;
use crate::{ClipSet, Error, NodeId, Rig, Skin};

/// A kind of character: its rig, packed clips, skins, layers, states and IK. It never changes, and a clone
/// shares it.
#[derive(Debug, Clone)]
pub struct Character(pub(super) Arc<Parts>);

/// Names an end effector of a [`Character`]: one tip of one of its solvers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct EffectorId {
    solver: u32,
    pub(super) tip: u32,
}

#[derive(Debug)]
pub(super) struct Parts {
    pub rig: Rig,
    pub clips: ClipSet,
    pub morphs: MorphSet,
    pub cues: Cues,
    pub machine: Machine,
    pub root_motion: Option<RootMotion>,
    pub sockets: Vec<NodeId>,
    /// The base layer is the first.
    pub layers: Vec<AnimationLayer>,
    pub layer_names: Names,
    pub curves_drive_layers: bool,
    pub solvers: Vec<NamedSolver>,
    pub springs: Option<super::springs::WeightedSprings>,
    /// Joints of which IK, a spring or a layer in model space writes a channel that no clip does. Each frame
    /// puts them back to rest.
    pub unanimated_joints: Vec<NodeId>,
    /// All skins as one.
    pub skin: Palette,
    pub skin_ranges: Vec<Range<usize>>,
    pub exposed: Palette,
    pub boxes: super::bounds::Boxes,
    pub levels: super::levels::Levels,
}

#[derive(Debug)]
pub(super) struct RootMotion {
    pub mode: RootMotionMode,
    /// Whether a clip that a call plays moves the root.
    pub by_default: bool,
    pub motions: RootMotionSet,
}

#[derive(Debug)]
pub(super) struct AnimationLayer {
    pub mixer: Mixer,
    pub model_space: Option<ModelSpace>,
    /// It multiplies the weight that the game sets.
    pub driver: Number,
    /// Its mask at the node that travels; 0 if it adds.
    pub root_weight: f32,
    pub first_weight: f32,
}

#[derive(Debug)]
pub(super) struct NamedSolver {
    pub name: String,
    pub solver: Solver,
    /// Its tips, among those of all solvers.
    pub effectors: Range<usize>,
    /// Its items of memory, among those of all solvers.
    pub memory: Range<usize>,
    /// For feet: each leg's length at rest, in the rig's space. Empty for other solvers.
    pub leg_lengths: Vec<f32>,
    pub target: Option<NodeId>,
    pub match_rotation: bool,
    pub pole: Option<NodeId>,
    pub weight: Number,
}

/// The matrices that are written for each character.
#[derive(Debug)]
pub(super) struct Palette {
    pub skin: Skin,
    /// At rest, under an identity root.
    pub rest: Vec<Affine3A>,
}

impl Character {
    /// How many [levels of detail](super::Crowd::set_lod) it has, with level 0.
    #[inline]
    pub fn lod_count(&self) -> usize {
        self.0.levels.all.len()
    }

    /// The skeleton, with the sockets.
    pub fn rig(&self) -> &Rig {
        &self.0.rig
    }

    /// The clips: their names, durations and count.
    pub fn clips(&self) -> &ClipSet {
        &self.0.clips
    }

    /// The node or socket called `name`; of several, the first.
    pub fn node(&self, name: &str) -> Option<NodeId> {
        self.0.rig.find(name)
    }

    /// The index of the first clip called `name`, for a [`Layer`](crate::Layer).
    pub fn clip(&self, name: &str) -> Option<usize> {
        self.0.clips.find(name)
    }

    /// The conditions of the description's transition of this index, in words.
    pub fn conditions(&self, transition: usize) -> Option<&str> {
        self.0.machine.transitions.get(transition).map(|it| it.text.as_str())
    }

    /// What becomes of the clips' travel. It is `Move` also where only some states ask for that,
    /// and `Off` where no clip travels.
    pub fn root_motion(&self) -> RootMotionMode {
        self.0.root_motion.as_ref().map_or(RootMotionMode::Off, |root| root.mode)
    }

    /// The node whose travel is the root motion.
    pub fn travelling_node(&self) -> Option<NodeId> {
        self.0.root_motion.as_ref().map(|root| root.motions.node())
    }

    /// The sockets, in the description's order.
    pub fn sockets(&self) -> &[NodeId] {
        &self.0.sockets
    }

    /// Which of a character's [morph weights](super::Crowd::morph_weights) belong to the mesh at `node`.
    pub fn morph_range(&self, node: NodeId) -> Range<usize> {
        self.0.morphs.range(node)
    }

    /// Whether any clip has keys for the morph weight of this index.
    pub fn animates_morph(&self, index: usize) -> bool {
        self.0.morphs.is_keyed(index)
    }

    /// The end effector of the solver called `name`; of several, the first.
    pub fn effector(&self, name: &str) -> Option<EffectorId> {
        self.effectors(name).next()
    }

    /// Every end effector of the solver called `name`, in the order of its tips.
    pub fn effectors(&self, name: &str) -> impl Iterator<Item = EffectorId> + use<> {
        let solvers = &self.0.solvers;
        let found = solvers.iter().position(|solver| solver.name == name);
        let (solver, tips) = found.map_or((0, 0), |at| (at as u32, solvers[at].effectors.len()));
        (0..tips as u32).map(move |tip| EffectorId { solver, tip })
    }

    /// The joints of all skins, in the order of a character's skinning matrices.
    pub fn skin_joints(&self) -> &[NodeId] {
        self.0.skin.skin.joints()
    }

    /// Which of those belong to each of the description's skins.
    pub fn skin_ranges(&self) -> &[Range<usize>] {
        &self.0.skin_ranges
    }

    /// The exposed nodes, in the order of a character's world matrices.
    pub fn exposed_nodes(&self) -> &[NodeId] {
        self.0.exposed.skin.joints()
    }
}

impl Parts {
    /// Whether steps are likely to have events.
    pub(super) fn has_events(&self) -> bool {
        self.cues.event_names.len() + self.machine.states.len() > 0
    }

    /// Of all solvers together.
    pub(super) fn memory_len(&self) -> usize {
        self.solvers.last().map_or(0, |solver| solver.memory.end)
    }

    #[inline]
    pub(super) fn effector_count(&self) -> usize {
        self.solvers.last().map_or(0, |solver| solver.effectors.end)
    }

    #[inline]
    pub(super) fn layer(&self, LayerId(index): LayerId) -> Result<&AnimationLayer, Error> {
        self.layers.get(index as usize).ok_or(Error::StaleId { kind: "layer" })
    }

    #[inline]
    pub(super) fn solver_of(&self, effector: EffectorId) -> Result<&NamedSolver, Error> {
        let solver = self.solvers.get(effector.solver as usize);
        solver
            .filter(|solver| (effector.tip as usize) < solver.effectors.len())
            .ok_or(Error::StaleId { kind: "effector" })
    }
}

impl NamedSolver {
    /// Whether its goals are other than the game sets them.
    #[inline]
    pub(super) fn is_driven(&self) -> bool {
        self.target.is_some() || self.pole.is_some() || self.weight != Number::Fixed(1.0)
    }

    #[inline]
    pub(super) fn places_feet(&self) -> bool {
        matches!(self.solver, Solver::Feet(_))
    }
}
