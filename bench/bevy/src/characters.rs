//! The humanoid as Bevy's entities and clips.

use std::time::Duration;

use bench_crowd::{CLIP_SECONDS, Humanoid};
use bevy_animation::prelude::*;
use bevy_animation::{AnimatedBy, AnimationTargetId, animated_field};
use bevy_app::App;
use bevy_asset::{AssetPlugin, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_jointwise::{CrowdMember, CrowdPlayback, JointwisePlugin, ToBevy};
use bevy_math::curve::{Interval, SampleAutoCurve};
use bevy_math::{Affine3A, Quat};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use bevy_transform::systems::StaticTransformOptimizations;
use jointwise::clip::Channel;
use jointwise::{Clip, Layer, NodeId};

pub const FRAME_SECONDS: f32 = 1.0 / 60.0;

/// An app with a crowd in it.
pub struct Characters {
    pub app: App,
    roots: Vec<Entity>,
    joints: Vec<Vec<Entity>>,
}

impl Characters {
    /// Bevy at its best: a graph for each clip, so that no joint visits an idle node; evenly spaced
    /// keys, so that none is searched for; and no looking for still trees, as there are none.
    pub fn animated_by_bevy(humanoid: &Humanoid, layers: &[Layer]) -> Self {
        let (mut crowd, clips) = Self::spawn(humanoid, layers.len());
        let world = crowd.app.world_mut();
        let graphs = Vec::from_iter(clips.into_iter().map(|clip| {
            let (graph, node) = AnimationGraph::from_clip(clip);
            (world.resource_mut::<Assets<AnimationGraph>>().add(graph), node)
        }));
        for (&root, layer) in crowd.roots.iter().zip(layers) {
            let (mut player, (graph, node)) = (AnimationPlayer::default(), &graphs[layer.clip]);
            player.play(*node).repeat().seek_to(layer.time);
            world.entity_mut(root).insert((player, AnimationGraphHandle(graph.clone())));
        }
        crowd.warmed_up()
    }

    pub fn animated_by_the_plugin(humanoid: &Humanoid, layers: &[Layer]) -> Self {
        let (mut crowd, clips) = Self::spawn(humanoid, layers.len());
        let member = CrowdMember::new(clips);
        let world = crowd.app.add_plugins(JointwisePlugin).world_mut();
        for (&root, &layer) in crowd.roots.iter().zip(layers) {
            world.entity_mut(root).insert((member.clone(), CrowdPlayback::new(layer)));
        }
        crowd.warmed_up()
    }

    /// How far `character` is into its clip.
    pub fn time(&self, character: usize) -> f32 {
        let root = self.app.world().entity(self.roots[character]);
        match root.get::<AnimationPlayer>() {
            Some(player) => player.playing_animations().next().unwrap().1.seek_time(),
            None => root.get::<CrowdPlayback>().unwrap().base().time,
        }
    }

    pub fn worlds(&self, character: usize) -> impl Iterator<Item = Affine3A> {
        let global = |&joint| self.app.world().get::<GlobalTransform>(joint).unwrap().affine();
        self.joints[character].iter().map(global)
    }

    fn spawn(humanoid: &Humanoid, count: usize) -> (Self, Vec<Handle<AnimationClip>>) {
        let mut app = crate::bare_app(StaticTransformOptimizations::Disabled);
        app.add_plugins((TimePlugin, AssetPlugin::default(), AnimationPlugin));
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(
            FRAME_SECONDS,
        )));
        let world = app.world_mut();
        let mut assets = world.resource_mut::<Assets<AnimationClip>>();
        let clips = humanoid.clips.iter().map(|clip| assets.add(to_bevy(humanoid, clip))).collect();
        let roots = Vec::from_iter((0..count).map(|_| world.spawn(Transform::IDENTITY).id()));
        let joints = roots.iter().map(|&root| spawn_joints(world, humanoid, root)).collect();
        (Self { app, roots, joints }, clips)
    }

    fn warmed_up(mut self) -> Self {
        (0..3).for_each(|_| self.app.update());
        self
    }
}

fn spawn_joints(world: &mut World, humanoid: &Humanoid, root: Entity) -> Vec<Entity> {
    let mut entities = Vec::new();
    for (&joint, parent) in humanoid.joints.iter().zip(&humanoid.parents) {
        let parent = ChildOf(parent.map_or(root, |parent| entities[parent]));
        let rest = humanoid.rig.rest(joint).unwrap().to_bevy();
        entities.push(world.spawn((rest, parent, target(humanoid, joint), AnimatedBy(root))).id());
    }
    entities
}

fn target(humanoid: &Humanoid, joint: NodeId) -> AnimationTargetId {
    AnimationTargetId::from_iter([humanoid.rig.name(joint).unwrap()])
}

fn to_bevy(humanoid: &Humanoid, clip: &Clip) -> AnimationClip {
    let (mut converted, span) =
        (AnimationClip::default(), Interval::new(0.0, CLIP_SECONDS).unwrap());
    for track in clip.tracks() {
        let keys = track.values().iter();
        let vectors = SampleAutoCurve::new(span, keys.clone().map(|key| key.truncate().to_bevy()));
        let rotations =
            SampleAutoCurve::new(span, keys.map(|key| Quat::from_array(key.to_array())));
        let (vectors, rotations) = (vectors.unwrap(), rotations.unwrap());
        let curve = match track.channel() {
            Channel::Location => VariableCurve::new(AnimatableCurve::new(
                animated_field!(Transform::translation),
                vectors,
            )),
            Channel::Rotation => VariableCurve::new(AnimatableCurve::new(
                animated_field!(Transform::rotation),
                rotations,
            )),
            Channel::Scale => {
                VariableCurve::new(AnimatableCurve::new(animated_field!(Transform::scale), vectors))
            }
        };
        converted.add_variable_curve_to_target(target(humanoid, track.node()), curve);
    }
    converted
}
