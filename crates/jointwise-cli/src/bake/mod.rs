//! From a player to a glTF that has every node's name and, at every frame, its world matrix.

mod factor;
mod record;
mod series;

use std::collections::HashMap;
use std::sync::Arc;

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise_assets::{AnimationRef, GltfBuilder, Keys, NodeRef, Placement, TimesRef};

use crate::player::Player;
use crate::problem::{Problem, Result};
use crate::scene::{Node, Scene, UniqueNames};
use factor::{Factors, factor};
use record::{Recording, Trace};
use series::Motion;

pub struct Baked {
    pub gltf: GltfBuilder,
    /// Nodes that are not the scene's, but carry what glTF cannot say.
    pub extra_nodes: usize,
}

/// Plays the scene from its start. `on_frame` hears each frame's number.
pub fn bake(player: &mut Player, on_frame: impl FnMut(usize)) -> Result<Baked> {
    if player.scene.node_count() == 0 {
        return Err(Problem::new("there is nothing to bake: the scene has no node"));
    }
    let Recording { times, scene_times, traces, .. } = Recording::of(player, on_frame)?;
    let mut writer = Writer::new(player, times)?;
    writer.add_shapes(&player.scene)?;
    let common_root = splits_a_skin(&player.scene, &traces).then(|| writer.add_extra("scene"));
    // A reader may count the frames on the first channel, and an animation needs one.
    let pacemaker = traces.iter().all(|trace| trace.basis.is_constant()).then(|| traces[0].node);
    for trace in traces {
        let is_pacemaker = pacemaker == Some(trace.node);
        writer.add_trace(&player.scene, trace, common_root, is_pacemaker)?;
    }
    writer.add_clips(player, &scene_times)?;
    Ok(Baked { gltf: writer.gltf, extra_nodes: writer.extra_nodes })
}

struct Writer {
    gltf: GltfBuilder,
    animation: AnimationRef,
    times: Vec<f32>,
    shared_times: TimesRef,
    /// By scene index.
    nodes: Vec<NodeRef>,
    /// The crowd and copy of each.
    placements: Vec<(usize, usize, Placement)>,
    names: UniqueNames,
    /// A model alone keeps its rest pose, from which its other clips play.
    keeps_rest: bool,
    extra_nodes: usize,
}

impl Writer {
    /// Adds the scene's nodes, as yet in no particular place.
    fn new(player: &Player, times: Vec<f32>) -> Result<Self> {
        let (scene, mut gltf) = (&player.scene, GltfBuilder::new());
        let (mut nodes, mut placements) = (Vec::new(), Vec::<(_, _, Placement)>::new());
        let mut names = UniqueNames::default();
        for node in scene.nodes() {
            let (crowd, name) = (&scene.crowds()[node.crowd], names.claim(scene.label(node)));
            if let Some(model) = crowd.model.as_ref().filter(|_| node.id.index() == 0) {
                placements.push((node.crowd, node.copy, gltf.add_model(model, None)?));
            }
            nodes.push(match placements.last().filter(|_| crowd.is_from_file(node.id)) {
                Some((_, _, placement)) => placement.node(node.id),
                None => gltf.add_node("", None, Transform::IDENTITY),
            });
            gltf.set_name(nodes[nodes.len() - 1], &name);
        }
        let solo = player.clips.solo_clip().zip(scene.crowds()[0].model.as_ref());
        let animation =
            gltf.add_animation(solo.map_or("Bake", |(clip, model)| model.clips()[clip].name()));
        let shared_times = gltf.add_times(times.clone())?;
        let keeps_rest =
            scene.crowds().iter().any(|crowd| crowd.model.is_some() && crowd.top.is_none());
        Ok(Self {
            gltf,
            animation,
            times,
            shared_times,
            nodes,
            placements,
            names,
            keeps_rest,
            extra_nodes: 0,
        })
    }

    fn add_shapes(&mut self, scene: &Scene) -> Result<()> {
        let mut meshes = HashMap::new();
        for (node, &target) in scene.nodes().zip(&self.nodes) {
            let Some(shaped) = scene.shaped(node) else { continue };
            let mesh = match meshes.get(&Arc::as_ptr(&shaped.look)) {
                Some(&mesh) => mesh,
                None => self.gltf.add_mesh(shaped.look.meshes())?,
            };
            meshes.insert(Arc::as_ptr(&shaped.look), mesh);
            self.gltf.set_mesh(target, mesh);
        }
        Ok(())
    }

    fn add_extra(&mut self, name: &str) -> NodeRef {
        self.extra_nodes += 1;
        self.gltf.add_node(&self.names.claim(name), None, Transform::IDENTITY)
    }

    fn add_trace(
        &mut self,
        scene: &Scene,
        Trace { node, parent, frame, basis }: Trace,
        common_root: Option<NodeRef>,
        is_pacemaker: bool,
    ) -> Result<()> {
        let Factors { outer, inner, own_times } =
            factor(&frame, basis, &self.times).ok_or_else(|| scene.overflow(node))?;
        let times = match own_times {
            Some(times) => (times.len(), self.gltf.add_times(times)?),
            None => (self.times.len(), self.shared_times),
        };
        let mut parent = parent.map(|parent| self.nodes[scene.index(parent)]).or(common_root);
        if let Some(outer) = outer {
            let extra = self.add_extra(&format!("{}.frame", scene.label(node)));
            self.add_motion(extra, parent, outer.at(0), outer, times)?;
            parent = Some(extra);
        }
        let rig = scene.crowds()[node.crowd].poses().rig();
        let is_plain = rig.parent_inverse(node.id)? == Default::default();
        let rest = if self.keeps_rest && is_plain { rig.rest(node.id)? } else { inner.at(0) };
        let target = self.nodes[scene.index(node)];
        if is_pacemaker && inner.location.is_still_at(rest.location) {
            self.add_keys(target, times.1, Some(Keys::Location(vec![rest.location; times.0])))?;
        }
        self.add_motion(target, parent, rest, inner, times)
    }

    fn add_motion(
        &mut self,
        node: NodeRef,
        parent: Option<NodeRef>,
        rest: Transform,
        Motion { location, rotation, scale }: Motion,
        (count, times): (usize, TimesRef),
    ) -> Result<()> {
        self.gltf.set_parent(node, parent);
        self.gltf.set_rest(node, rest);
        self.add_keys(node, times, location.into_keys(rest.location, count).map(Keys::Location))?;
        self.add_keys(node, times, rotation.into_keys(rest.rotation, count).map(Keys::Rotation))?;
        self.add_keys(node, times, scale.into_keys(rest.scale, count).map(Keys::Scale))
    }

    fn add_keys(&mut self, node: NodeRef, times: TimesRef, keys: Option<Keys>) -> Result<()> {
        let Some(keys) = keys else { return Ok(()) };
        Ok(self.gltf.add_channel(self.animation, node, times, Interpolation::Linear, keys)?)
    }

    /// Adds what clips animate besides nodes, such as morph weights, and a lone model's other clips.
    fn add_clips(&mut self, player: &Player, scene_times: &[f64]) -> Result<()> {
        for (crowd, copy, placement) in &self.placements {
            let playing = |key: usize| player.clips.playing(*crowd, *copy, scene_times[key]);
            self.gltf.carry_channels(self.animation, placement, self.shared_times, playing)?;
            if let Some(model) =
                player.scene.crowds()[*crowd].model.as_ref().filter(|_| self.keeps_rest)
            {
                let is_other = |&clip: &usize| Some(clip) != player.clips.solo_clip();
                let others: Vec<_> = (0..model.clips().len()).filter(is_other).collect();
                self.gltf.keep_clips(placement, &others)?;
            }
        }
        Ok(())
    }
}

/// Whether the joints of some skin end up under different roots, which glTF forbids.
fn splits_a_skin(scene: &Scene, traces: &[Trace]) -> bool {
    let mut roots = vec![None; traces.len()];
    let mut root_of = |node: Node| {
        let (mut path, mut at) = (Vec::new(), scene.index(node));
        while let (None, Some(parent)) = (roots[at], traces[at].parent) {
            path.push(std::mem::replace(&mut at, scene.index(parent)));
        }
        let root = roots[at].unwrap_or(at);
        path.into_iter().for_each(|index| roots[index] = Some(root));
        root
    };
    scene.crowds().iter().enumerate().any(|(crowd, of)| {
        let skins = of.model.iter().flat_map(|model| model.skins());
        skins.flat_map(|skin| (0..of.poses().len()).map(move |copy| (skin, copy))).any(
            |(skin, copy)| {
                let mut roots = skin.joints.iter().map(|&id| root_of(Node { crowd, copy, id }));
                roots.next().is_some_and(|first| roots.any(|root| root != first))
            },
        )
    })
}
