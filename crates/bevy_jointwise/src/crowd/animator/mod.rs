//! The component that runs a character's states, events, root motion and IK.
//!
//! The crowd holds the clocks and fades. The component holds what the game has asked for, and a
//! report of the last frame, so that it can be used before anything has loaded, cloned and saved.

mod asset;
mod binding;
mod calls;
mod frame;
mod goal;
mod ground;
#[cfg(feature = "character-files")]
mod loader;
mod membership;
mod message;
mod packed;
mod status;

use bevy_asset::Handle;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;

use crate::cloning::clone_in_tree;
pub use asset::CharacterAsset;
pub(crate) use asset::register_asset;
pub(crate) use binding::Socket;
use calls::Call;
pub(crate) use frame::run_animators;
pub use goal::AnimatorGoal;
use goal::NamedGoal;
pub use ground::AnimatorGround;
pub(crate) use membership::notice_changed_characters;
pub(super) use membership::{admit, swap_characters};
pub use message::{AnimatorEvent, AnimatorMessage};
use status::Running;
pub use status::{Animators, LayerState};

/// Runs a [character](CharacterAsset) on the model under this entity, in place of an
/// `AnimationPlayer`.
///
/// Put it on the entity that spawns the glTF scene, or on one above that. It waits for the scene and
/// the character to load, and keeps the calls that are made meanwhile. Without a scene it runs all
/// the same, as on a server. Animators of one character are posed together, one to a SIMD lane.
///
/// Calls take effect in [`JointwiseSystems::Clips`](crate::JointwiseSystems::Clips). One with a
/// name that the character lacks, or a value out of range, gives a [`Refusal`](crate::Refusal)
/// there, and is dropped. Events come as [`AnimatorMessage`]s.
///
/// As with a [`CrowdMember`](crate::CrowdMember), the model's nodes have a `GlobalTransform` but
/// **no `Transform`** while it is there, and its clocks stand while this entity is `Disabled`.
#[derive(Component, Reflect, Debug, Clone)]
#[reflect(Component, Debug, Clone)]
#[component(clone_behavior = Custom(clone_in_tree::<Self>))]
#[require(Transform)]
pub struct Animator {
    /// Seconds of animation, fades included, in a second of `Time`: from 0, which pauses, to 1e6.
    pub speed: f32,
    /// Its level of detail: 0 is the whole character, and 1 its file's first `[[lod]]`.
    pub lod: usize,
    character: Handle<CharacterAsset>,
    /// Those that the game has set.
    parameters: Vec<(String, f32)>,
    #[entities]
    goals: Vec<NamedGoal>,
    /// Since the last frame in which it ran.
    #[entities]
    calls: Vec<Call>,
    /// Whether the entity's next place is no step from its last.
    jumped: bool,
    layers: Vec<LayerState>,
    #[reflect(ignore)]
    status: Running,
}

impl Animator {
    /// An animator whose layers start in their first states.
    pub fn new(character: Handle<CharacterAsset>) -> Self {
        let (parameters, goals, calls, layers, status) = Default::default();
        Self {
            speed: 1.0,
            lod: 0,
            character,
            parameters,
            goals,
            calls,
            jumped: false,
            layers,
            status,
        }
    }

    /// What it runs. To run another, insert a new animator.
    pub fn character(&self) -> &Handle<CharacterAsset> {
        &self.character
    }

    /// Sets a parameter, until it is set again.
    pub fn set_parameter(&mut self, name: &str, value: f32) {
        match self.parameters.iter_mut().find(|(it, _)| it == name) {
            Some((_, present)) => *present = value,
            None => self.parameters.push((name.into(), value)),
        }
    }

    /// Sets a trigger, which holds until a transition uses it, for at most 0.15 s of animation.
    pub fn trigger(&mut self, name: &str) {
        self.call(Call::Trigger(name.into()));
    }

    /// Fades the layer of `state` to it within `seconds`, whatever the transitions say.
    pub fn go_to(&mut self, state: &str, seconds: f32) {
        self.call(Call::GoTo { state: state.into(), seconds });
    }

    /// Plays `clip` once over `layer`, fading in and out within `fade` seconds. The lowest layer is
    /// called `base`. A message says when the clip has finished, or was interrupted.
    pub fn play_once(&mut self, layer: &str, clip: &str, fade: f32) {
        self.call(Call::PlayOnce { layer: layer.into(), clip: clip.into(), fade });
    }

    /// Interrupts what [`play_once`](Self::play_once) plays over `layer`.
    pub fn stop_once(&mut self, layer: &str, fade: f32) {
        self.call(Call::StopOnce { layer: layer.into(), fade });
    }

    /// Moves its clocks on by `seconds`, with no events and no travel, to put a crowd out of step.
    pub fn skip(&mut self, seconds: f32) {
        self.calls.push(Call::Skip(seconds));
    }

    /// Says that this frame's change of the entity's `Transform` is a jump, and no step: the feet
    /// forget their ground, and springs go on as they were.
    pub fn teleport(&mut self) {
        self.jumped = true;
    }

    /// Makes `prop` a child of the socket or joint called `node`. Its `Transform` stays, as its
    /// offset from there.
    pub fn attach(&mut self, prop: Entity, node: &str) {
        self.call(Call::Attach { prop, node: node.into() });
    }

    /// Gives the character's solver of that name a goal, until it gets another. A target that is an
    /// entity is followed.
    pub fn set_goal(&mut self, solver: &str, goal: impl Into<AnimatorGoal>) {
        self.put_goal(solver, goal.into(), false);
    }

    /// As [`set_goal`](Self::set_goal), for a solver of feet: they stand on the plane through the
    /// target that faces along its y axis. A point gives level ground.
    pub fn set_ground(&mut self, solver: &str, ground: impl Into<AnimatorGoal>) {
        self.put_goal(solver, ground.into(), true);
    }

    /// Takes the goals or the ground of `solver` away, which leaves its joints to the clips.
    pub fn clear_goal(&mut self, solver: &str) {
        self.goals.retain(|it| it.solver != solver);
        self.call(Call::LetGo(solver.into()));
    }

    /// Only the last of equal calls counts, so those of every frame do not pile up during a load.
    fn call(&mut self, call: Call) {
        self.calls.retain(|earlier| *earlier != call);
        self.calls.push(call);
    }

    fn put_goal(&mut self, solver: &str, goal: AnimatorGoal, is_ground: bool) {
        if goal.tip.is_none() {
            self.goals.retain(|it| it.solver != solver || it.goal.tip.is_none());
        }
        match self.goals.iter_mut().find(|it| it.solver == solver && it.goal.tip == goal.tip) {
            Some(present) => (present.goal, present.is_ground) = (goal, is_ground),
            None => self.goals.push(NamedGoal { solver: solver.into(), goal, is_ground }),
        }
    }
}
