//! The example character as entities, laid out as Bevy's glTF loader does it.

use std::sync::LazyLock;

use bevy_animation::gltf_curves::{CubicKeyframeCurve, CubicRotationCurve};
use bevy_animation::prelude::*;
use bevy_animation::{AnimatedBy, AnimationTargetId, animated_field};
use bevy_app::App;
use bevy_asset::{Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_jointwise::ToBevy;
use bevy_math::{Affine3A, DMat4, Quat, Vec4};
use bevy_transform::prelude::*;
use jointwise::clip::{Channel, Interpolation};
use jointwise::{NodeId, Track};
use jointwise_assets::Model;
use jointwise_testkit::Gltf;

use crate::common::{Inspect, assert_same};

pub const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/models/figure.glb");
pub static MODEL: LazyLock<Model> = LazyLock::new(|| Model::open(PATH).unwrap());
static TRUTH: LazyLock<Gltf> = LazyLock::new(|| Gltf::open(PATH));

pub struct Figure {
    /// The entity that would spawn the scene.
    pub root: Entity,
    /// By `NodeId::index`.
    pub nodes: Vec<Entity>,
}

impl Figure {
    pub fn spawn(app: &mut App, place: Transform) -> Self {
        let root = app.spawn(place);
        Self::spawn_under(app, root)
    }

    pub fn spawn_under(app: &mut App, root: Entity) -> Self {
        let (rig, scene) = (MODEL.rig(), app.spawn((Transform::IDENTITY, ChildOf(root))));
        let figure = Self { root, nodes: rig.nodes().map(|_| app.spawn(())).collect() };
        for node in rig.nodes() {
            let parent = rig.parent(node).unwrap().map_or(scene, |it| figure.nodes[it.index()]);
            let name = Name::new(rig.name(node).unwrap().to_owned());
            let entity = figure.nodes[node.index()];
            app.insert(entity, (name, rig.rest(node).unwrap().to_bevy(), ChildOf(parent)));
            if joints().contains(&node) {
                app.insert(entity, (target(node), AnimatedBy(figure.joint("Hips"))));
            }
        }
        figure
    }

    /// The figure that was cloned or loaded under `root`.
    pub fn find_under(app: &App, root: Entity) -> Self {
        let mut nodes = vec![root; MODEL.rig().len()];
        for node in MODEL.rig().nodes() {
            nodes[node.index()] = app.descendant(root, MODEL.rig().name(node).unwrap());
        }
        Self { root, nodes }
    }

    pub fn joint(&self, name: &str) -> Entity {
        self.nodes[MODEL.rig().find(name).expect(name).index()]
    }

    /// Has Bevy's own player loop a clip.
    pub fn play(&self, app: &mut App, clip: &Handle<AnimationClip>) {
        let (graph, node) = AnimationGraph::from_clip(clip.clone());
        let graph = app.world_mut().resource_mut::<Assets<AnimationGraph>>().add(graph);
        let mut player = AnimationPlayer::default();
        player.play(node).repeat();
        app.insert(self.joint("Hips"), (player, AnimationGraphHandle(graph)));
    }

    /// How far Bevy's player is into its clip.
    pub fn time(&self, app: &App) -> f32 {
        let player = app.world().get::<AnimationPlayer>(self.joint("Hips")).unwrap();
        player.playing_animations().next().unwrap().1.seek_time()
    }

    /// Checks every joint against the independent reading of the file.
    #[track_caller]
    pub fn assert_plays(&self, app: &App, clip: usize, time: f32) {
        for &joint in joints() {
            let name = MODEL.rig().name(joint).unwrap();
            let expected = app.global(self.root) * true_world(name, clip, time);
            assert_same(app.global(self.joint(name)), expected);
        }
    }
}

pub fn joints() -> &'static [NodeId] {
    &MODEL.skins()[0].joints
}

pub fn true_world(joint: &str, clip: usize, time: f32) -> Affine3A {
    let world = TRUTH.worlds(Some(clip), time.into())[TRUTH.node(joint)];
    Affine3A::from_mat4(DMat4::from_cols_array(&world.to_cols_array()).as_mat4())
}

pub fn clip_index(name: &str) -> usize {
    MODEL.clips().iter().position(|clip| clip.name() == name).expect(name)
}

pub fn load_clips(app: &mut App) -> Vec<Handle<AnimationClip>> {
    let mut assets = app.world_mut().resource_mut::<Assets<AnimationClip>>();
    (0..MODEL.clips().len()).map(|index| assets.add(bevy_clip(index))).collect()
}

pub fn bevy_clip(index: usize) -> AnimationClip {
    let mut clip = AnimationClip::default();
    for track in MODEL.clips()[index].tracks() {
        clip.add_variable_curve_to_target(target(track.node()), curve(track));
    }
    clip
}

fn target(node: NodeId) -> AnimationTargetId {
    let rig = MODEL.rig();
    let upward = Vec::from_iter(std::iter::successors(Some(node), |&it| rig.parent(it).unwrap()));
    upward.into_iter().rev().map(|it| rig.name(it).unwrap()).collect()
}

fn curve(track: &Track) -> VariableCurve {
    macro_rules! on {
        ($field:ident, $curve:expr) => {
            VariableCurve::new(AnimatableCurve::new(
                animated_field!(Transform::$field),
                $curve.unwrap(),
            ))
        };
    }
    let times = track.times().iter().copied();
    let quads = track.values().iter().map(|key| Vec4::from_array(key.to_array()));
    let (vectors, turns) = (quads.clone().map(Vec4::truncate), quads.clone().map(Quat::from_vec4));
    match (track.channel(), track.interpolation()) {
        (Channel::Location, Interpolation::Linear) => {
            on!(translation, AnimatableKeyframeCurve::new(times.zip(vectors)))
        }
        (Channel::Rotation, Interpolation::Linear) => {
            on!(rotation, AnimatableKeyframeCurve::new(times.zip(turns)))
        }
        (Channel::Location, Interpolation::Cubic) => {
            on!(translation, CubicKeyframeCurve::new(times, vectors))
        }
        (Channel::Rotation, Interpolation::Cubic) => {
            on!(rotation, CubicRotationCurve::new(times, quads))
        }
        other => panic!("the figure has no track like {other:?}"),
    }
}
