//! The scene at one time, as data. Serialized, it is what `jointwise inspect --json` prints.

mod characters;
mod file;

use std::collections::HashMap;

use jointwise::Transform;
use jointwise::glam::{Affine3A, Mat4};
use jointwise::physics::BodyState;
use jointwise_assets::Model;
use serde::{Serialize, Serializer};

pub use characters::{
    AnimatorReport, CharacterReport, LayerReport, PlayingReport, StateReport, TransitionReport,
};
pub use file::FileReport;

use crate::graph::{Node, SceneGraph};
use crate::player::Player;
use crate::player::physics::JointView;
use crate::problem::Result;

/// What [`Scene::inspect`](crate::Scene::inspect) gives. Matrices serialize as four rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// Depth first: each node comes directly before those under it.
    pub nodes: Vec<NodeReport>,
    /// Of every model.
    pub clips: Vec<ClipReport>,
    /// If what was opened is a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<FileReport>,
    /// Every `[[joint]]` of every copy, in file order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub joints: Vec<JointReport>,
    /// Of every model that is a character.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub animators: Vec<AnimatorReport>,
    /// Every copy of those.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub characters: Vec<CharacterReport>,
}

/// One node of one copy.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeReport {
    /// As a bake has it.
    pub name: String,
    /// Its parent's name.
    pub parent: Option<String>,
    /// How many nodes are above it.
    #[serde(skip)]
    pub depth: usize,
    /// Its location, rotation and scale.
    #[serde(serialize_with = "basis_rows")]
    pub basis: Transform,
    /// The matrix between its parent's world matrix and its basis.
    #[serde(serialize_with = "rows")]
    pub parent_inverse: Affine3A,
    /// The parent inverse times the basis.
    #[serde(serialize_with = "rows")]
    pub local: Affine3A,
    /// Its parent's world matrix times `local`.
    #[serde(serialize_with = "rows")]
    pub world: Affine3A,
    /// If it has a body, or is a part of a ragdoll that has taken over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<BodyReport>,
    /// One for each morph target of its mesh.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub morph_weights: Vec<f32>,
}

/// A rigid body. Its vectors are in world space.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BodyReport {
    /// In kilograms.
    pub mass: f32,
    /// About the centre of mass, in the body's own axes (kg·m²), by rows.
    pub inertia: [[f32; 3]; 3],
    /// Of the centre of mass, in m/s.
    pub velocity: [f32; 3],
    /// In degrees a second.
    pub angular_velocity: [f32; 3],
    /// About the centre of mass, in kg·m²/s.
    pub angular_momentum: [f32; 3],
    /// Kinetic, in joules.
    pub energy: f32,
    /// The centre of mass.
    pub center: [f32; 3],
}

/// A joint. One that is broken, or lacks a body at this time, holds nothing.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JointReport {
    /// As the scene file spells it.
    pub kind: String,
    /// The name of its first body.
    pub node: String,
    /// That of its second, or `None` for the world.
    pub other: Option<String>,
    /// What it put on the first body in the last step, in newtons along the world's axes.
    pub force: [f32; 3],
    /// Likewise, in N·m about that body's anchor.
    pub torque: [f32; 3],
    /// How far a slider has moved, or how long a distance joint is, in metres.
    pub travel: f32,
    /// Whether it has broken.
    pub broken: bool,
}

/// A clip of a model.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClipReport {
    /// Its own name, or `model/name` where several models have that.
    pub name: String,
    /// In seconds.
    pub duration: f32,
}

impl Inspection {
    pub(crate) fn new(player: &mut Player) -> Result<Self> {
        let states = player.bodies().into_iter().filter_map(|body| Some((body.node, body.state?)));
        let states: HashMap<_, _> = states.collect();
        let joints = player.physics.joints().map(|view| joint(&view, &player.scene)).collect();
        let (animators, characters) = (characters::animators(player), characters::all(player));
        let mut weights = morph_weights(player);
        let scene = &mut player.scene;
        scene.update()?;
        let nodes = scene.tree().into_iter().map(|(node, depth)| {
            Ok(NodeReport {
                world: scene.world(node)?,
                name: scene.label(node).to_owned(),
                parent: scene.parent(node).map(|parent| scene.label(parent).to_owned()),
                depth,
                basis: scene.basis(node),
                parent_inverse: scene.parent_inverse(node),
                local: scene.local(node)?,
                body: states.get(&node).map(body),
                morph_weights: weights.remove(&node).unwrap_or_default(),
            })
        });
        let nodes = nodes.collect::<Result<_>>()?;
        Ok(Self { nodes, clips: clips(scene), file: None, joints, animators, characters })
    }
}

fn morph_weights(player: &Player) -> HashMap<Node, Vec<f32>> {
    let mut all = HashMap::new();
    for (crowd, of) in player.scene.crowds().iter().enumerate() {
        let meshes = of.model.as_ref().map(Model::morphs).unwrap_or_default();
        for copy in (0..of.poses().len()).filter(|_| !meshes.is_empty()) {
            let weights = player.morph_weights(crowd, copy);
            all.extend(meshes.iter().map(|&(id, _)| (Node { crowd, copy, id }, weights.of(id))));
        }
    }
    all
}

fn body(state: &BodyState) -> BodyReport {
    BodyReport {
        mass: state.mass,
        inertia: state.inertia.transpose().to_cols_array_2d(),
        velocity: state.velocity.into(),
        angular_velocity: state.angular_velocity.map(f32::to_degrees).into(),
        angular_momentum: state.angular_momentum.into(),
        energy: state.energy,
        center: state.center.into(),
    }
}

fn joint(view: &JointView, scene: &SceneGraph) -> JointReport {
    JointReport {
        kind: view.description.kind.to_string(),
        node: scene.label(view.child).to_owned(),
        other: view.parent.map(|node| scene.label(node).to_owned()),
        force: view.state.map_or([0.0; 3], |state| state.force.into()),
        torque: view.state.map_or([0.0; 3], |state| state.torque.into()),
        travel: view.state.map_or(0.0, |state| state.travel),
        broken: view.broken,
    }
}

fn clips(scene: &SceneGraph) -> Vec<ClipReport> {
    let crowds = scene.crowds().iter();
    let clips = crowds.flat_map(|crowd| crowd.clips().iter().map(|clip| (&crowd.name, clip)));
    let mut counts = HashMap::new();
    clips.clone().for_each(|(_, clip)| *counts.entry(clip.name()).or_insert(0) += 1);
    let report = clips.map(|(model, clip)| ClipReport {
        name: match counts[clip.name()] {
            1 => clip.name().to_owned(),
            _ => format!("{model}/{}", clip.name()),
        },
        duration: clip.duration(),
    });
    report.collect()
}

fn rows<S: Serializer>(matrix: &Affine3A, out: S) -> Result<S::Ok, S::Error> {
    Mat4::from(*matrix).transpose().to_cols_array_2d().serialize(out)
}

fn basis_rows<S: Serializer>(basis: &Transform, out: S) -> Result<S::Ok, S::Error> {
    rows(&basis.to_affine(), out)
}
