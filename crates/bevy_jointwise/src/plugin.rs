//! The plugin, and the order of its systems.

use bevy_animation::AnimationClip;
use bevy_app::{AnimationSystems, App, Last, Plugin, PostStartup, PostUpdate};
use bevy_asset::AssetEvent;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::TransformSystems;
use bevy_transform::systems::{propagate_parent_transforms, sync_simple_transforms};

use crate::propagate::{propagate_past_bevy, propagate_when_enabled};
use crate::{
    Animator, AnimatorMessage, CharacterAsset, CrowdMember, CrowdPlayback, IkGoal, IkReport,
    JointLimit, ParentInverse, Refusal, Rest, SpringBones, SpringCollider,
};
use crate::{cloning, crowd, hierarchy, ik, refusal, rest, spring};

/// Runs everything in this crate. It needs Bevy's `TimePlugin` and `TransformPlugin`.
#[derive(Debug, Clone, Copy, Default)]
pub struct JointwisePlugin;

/// The stages of a frame, in their order. All are in `PostUpdate`.
#[derive(SystemSet, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum JointwiseSystems {
    /// Takes back what IK, ragdolls and springs wrote in the last frame, records [`Rest`](crate::Rest)s, and
    /// sorts animators and crowd members into batches. It runs before Bevy's `AnimationSystems`.
    Prepare,
    /// Plays the clips of crowd members, and runs animators with their root motion, messages and
    /// own IK. It and the next three run after `AnimationSystems`, and
    /// before `TransformSystems::Propagate`.
    Clips,
    /// Solves IK goals.
    Ik,
    /// Steps bodies, joints and ragdolls, and writes their messages.
    Physics,
    /// Swings [`SpringBones`]. An animator's own springs swing as its joints are placed, in the next.
    Springs,
    /// Writes `GlobalTransform`s under parent inverses and in crowds. It is the last part of
    /// `TransformSystems::Propagate`, so whatever runs after that sees them.
    Propagate,
}

/// How many batches the last frame had. Each is posed on SIMD lanes, so fewer is faster.
#[derive(Resource, Reflect, Debug, Clone, Copy, Default, PartialEq, Eq)]
#[reflect(Resource, Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Batches {
    /// One for each different skeleton and list of clips among crowd members, and one for each
    /// character among animators.
    pub crowds: usize,
    /// One for each different chain, with its solver, limits, order and depth in the hierarchy.
    pub ik: usize,
}

impl Plugin for JointwisePlugin {
    fn build(&self, app: &mut App) {
        use JointwiseSystems::{Clips, Ik, Physics, Prepare, Propagate, Springs};
        let posing = (Clips, Ik, Physics, Springs).chain().after(AnimationSystems).after(Prepare);
        let prepare = (
            hierarchy::undo_overrides,
            cloning::clear_marks,
            rest::place_copied_joints,
            rest::record_rests,
            crowd::notice_changed_clips
                .run_if(resource_exists::<Messages<AssetEvent<AnimationClip>>>),
            crowd::notice_changed_characters
                .run_if(resource_exists::<Messages<AssetEvent<CharacterAsset>>>),
            crowd::update_membership,
        );
        let last_in_propagation = || {
            let after_bevy =
                Propagate.after(propagate_parent_transforms).after(sync_simple_transforms);
            after_bevy.in_set(TransformSystems::Propagate)
        };
        app.register_type::<Animator>()
            .register_type::<AnimatorMessage>()
            .register_type::<crowd::Socket>()
            .register_type::<Batches>()
            .register_type::<CrowdMember>()
            .register_type::<CrowdPlayback>()
            .register_type::<IkGoal>()
            .register_type::<IkReport>()
            .register_type::<JointLimit>()
            .register_type::<ParentInverse>()
            .register_type::<Refusal>()
            .register_type::<Rest>()
            .register_type::<SpringBones>()
            .register_type::<SpringCollider>();
        app.add_message::<Refusal>()
            .add_message::<AnimatorMessage>()
            .init_resource::<Batches>()
            .init_resource::<crowd::Crowds>()
            .init_resource::<hierarchy::Overrides>()
            .add_plugins(crowd::watch_hierarchy)
            .add_observer(ik::reset_report)
            .add_observer(propagate_when_enabled)
            .configure_sets(PostUpdate, Prepare.before(AnimationSystems))
            .configure_sets(PostUpdate, posing.before(TransformSystems::Propagate))
            .configure_sets(PostUpdate, last_in_propagation())
            .configure_sets(PostStartup, last_in_propagation())
            .add_systems(PostStartup, propagate_past_bevy.in_set(Propagate))
            .add_systems(PostUpdate, prepare.chain().in_set(Prepare))
            .add_systems(
                PostUpdate,
                (crowd::play_clips, crowd::run_animators).chain().in_set(Clips),
            )
            .add_systems(PostUpdate, ik::solve_goals.in_set(Ik))
            .add_systems(PostUpdate, spring::swing_springs.in_set(Springs))
            .add_systems(
                PostUpdate,
                (crowd::place_joints, propagate_past_bevy).chain().in_set(Propagate),
            )
            .add_systems(Last, refusal::log_new_refusals);
        crowd::register_asset(app);
        #[cfg(feature = "physics")]
        app.add_plugins(crate::physics::plugin);
    }

    fn finish(&self, app: &mut App) {
        // For an app that added its `AssetPlugin` after this one.
        crowd::register_asset(app);
    }
}
