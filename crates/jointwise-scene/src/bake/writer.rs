//! Writing a scene's recording. A model's nodes keep their rest pose, and have a channel for all
//! that ever differs from it. Any other node rests as it stands in the first frame.

use std::collections::HashMap;
use std::sync::Arc;

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise_assets::{AnimationRef, GltfBuilder, Keys, NodeRef, Placement, TimesRef};

use super::budget::Budget;
use super::carried::CarriedTrace;
use super::extra::ExtraNodes;
use super::factor::{Factors, factor, factor_still};
use super::record::Recording;
use super::series::Motion;
use super::trace::Trace;
use crate::graph::{Node, SceneGraph};
use crate::player::Player;
use crate::problem::Result;
use crate::progress::Meter;

/// Plays the scene from its start. Returns the file, and how many of its nodes are not the scene's.
pub fn bake(player: &mut Player, progress: &mut Meter<'_>) -> Result<(GltfBuilder, usize)> {
    let declared: Vec<_> = player.scene.nodes().map(|node| player.scene.parent(node)).collect();
    let Recording { times, traces, carried, tops, has_jumps, .. } =
        Recording::of(player, progress)?;
    let mut writer = Writer::new(player, times)?;
    writer.budget.spend(4 * player.carried_numbers(writer.times.len()) as usize)?;
    if !player.springs.is_empty() {
        writer.gltf.mark_springs_baked();
    }
    writer.add_shapes(&player.scene)?;
    let mut hiding = Vec::new();
    for (mut trace, declared) in traces.into_iter().zip(declared) {
        if !trace.visibility.is_empty() {
            hiding.push((
                writer.nodes[player.scene.index(trace.node)],
                std::mem::take(&mut trace.visibility),
            ));
        }
        let rest = rest(&player.scene, &trace, declared, &tops)?;
        writer.add_trace(&player.scene, trace, rest)?;
    }
    writer.add_holds()?;
    hiding.into_iter().try_for_each(|(node, changes)| writer.add_visibility(node, changes))?;
    carried.into_iter().try_for_each(|trace| writer.add_carried(trace))?;
    // Without jumps every moving channel has just the frames, which readers may count on.
    if has_jumps {
        writer.gltf.drop_holds(writer.animation);
    }
    Ok((writer.gltf, writer.extra.count))
}

/// The frame and the basis of a model's node at rest, under its baked parent. `declared` is its
/// parent before any event. `None` for any other node.
fn rest(
    scene: &SceneGraph,
    trace: &Trace,
    declared: Option<Node>,
    tops: &HashMap<Node, Affine3A>,
) -> Result<Option<(Affine3A, Transform)>> {
    let (node, crowd) = (trace.node, &scene.crowds()[trace.node.crowd]);
    let Some(model) = crowd.model.as_ref().filter(|_| crowd.is_from_file(node.id)) else {
        return Ok(None);
    };
    let rig = model.rig();
    let mut frame = rig.parent_inverse(node.id)?;
    if trace.parent != declared && trace.parent.is_some() {
        frame = trace.frame.at(0);
    } else if trace.parent != declared {
        for above in std::iter::successors(rig.parent(node.id)?, |&id| rig.parent(id).ok()?) {
            frame = rig.parent_inverse(above)? * rig.rest(above)?.to_affine() * frame;
        }
        let top = crowd.top.filter(|_| model.is_in_scene(node.id));
        frame = top.map_or(frame, |id| tops[&Node { id, ..node }] * frame);
    }
    Ok(Some((frame, rig.rest(node.id)?)))
}

/// A part of a node that never changes, and is not at rest.
enum Held {
    Location(Vec3),
    Rotation(Quat),
    Scale(Vec3),
}

impl Held {
    fn keys(self, count: usize) -> Keys {
        match self {
            Self::Location(value) => Keys::Location(vec![value; count]),
            Self::Rotation(value) => Keys::Rotation(vec![value; count]),
            Self::Scale(value) => Keys::Scale(vec![value; count]),
        }
    }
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
    extra: ExtraNodes,
    /// Some node, and its location at rest.
    standing: Option<(NodeRef, Vec3)>,
    has_channel: bool,
    held: Vec<(NodeRef, Held)>,
    budget: Budget,
}

impl Writer {
    /// Adds the scene's nodes, as yet in no particular place.
    fn new(player: &Player, times: Vec<f32>) -> Result<Self> {
        let (scene, mut gltf) = (&player.scene, GltfBuilder::new());
        let (mut nodes, mut placements) = (Vec::new(), Vec::<(_, _, Placement)>::new());
        for node in scene.nodes() {
            let crowd = &scene.crowds()[node.crowd];
            if let Some(model) = crowd.model.as_ref().filter(|_| node.id.index() == 0) {
                placements.push((node.crowd, node.copy, gltf.add_model(model, None)?));
            }
            nodes.push(match placements.last().filter(|_| crowd.is_from_file(node.id)) {
                Some((_, _, placement)) => placement.node(node.id),
                None => gltf.add_node("", None, Transform::IDENTITY),
            });
            gltf.set_name(nodes[nodes.len() - 1], scene.label(node));
        }
        let (animation, shared_times) =
            (gltf.add_animation("Bake"), gltf.add_times(times.clone())?);
        let (extra, standing, has_channel, budget) = Default::default();
        Ok(Self {
            gltf,
            animation,
            times,
            shared_times,
            nodes,
            placements,
            extra,
            standing,
            has_channel,
            held: Vec::new(),
            budget,
        })
    }

    fn add_shapes(&mut self, scene: &SceneGraph) -> Result<()> {
        let mut meshes = HashMap::new();
        for (node, &target) in scene.nodes().zip(&self.nodes) {
            let Some(shaped) = scene.shaped(node) else { continue };
            let mesh = match meshes.get(&Arc::as_ptr(&shaped.appearance)) {
                Some(&mesh) => mesh,
                None => self.gltf.add_mesh(shaped.appearance.meshes())?,
            };
            meshes.insert(Arc::as_ptr(&shaped.appearance), mesh);
            self.gltf.set_mesh(target, mesh);
        }
        Ok(())
    }

    fn add_trace(
        &mut self,
        scene: &SceneGraph,
        mut trace: Trace,
        rest: Option<(Affine3A, Transform)>,
    ) -> Result<()> {
        let merged = trace.merge_jumps(&self.times);
        let Trace { node, parent, frame, basis, .. } = trace;
        let Factors { outer, inner, own_times } =
            factor(&frame, basis, merged.as_ref().unwrap_or(&self.times))
                .ok_or_else(|| scene.overflow(node))?;
        let rest = rest.and_then(|(frame, basis)| factor_still(frame, basis));
        let (outer_rest, inner_rest) =
            rest.unwrap_or_else(|| (outer.as_ref().map(|outer| outer.at(0)), inner.at(0)));
        let times = match own_times.or(merged) {
            Some(times) => (times.len(), self.gltf.add_times(times)?),
            None => (self.times.len(), self.shared_times),
        };
        let mut parent = parent.map(|parent| self.nodes[scene.index(parent)]);
        if outer.is_some() || outer_rest.is_some() {
            let extra = self.extra.add(&mut self.gltf, scene, node);
            let outer = outer.unwrap_or_else(|| Motion::new(Transform::IDENTITY));
            self.add_motion(
                extra,
                parent.replace(extra),
                outer_rest.unwrap_or(Transform::IDENTITY),
                outer,
                times,
            )?;
        }
        self.add_motion(self.nodes[scene.index(node)], parent, inner_rest, inner, times)
    }

    /// A held part gets a key at each end. Where nothing moves, one channel still has every frame.
    fn add_holds(&mut self) -> Result<()> {
        if self.held.is_empty() && !self.has_channel {
            self.held
                .extend(self.standing.map(|(node, location)| (node, Held::Location(location))));
        }
        let mut ends = vec![self.times[0], self.times[self.times.len() - 1]];
        ends.dedup();
        let ends = (ends.len(), self.gltf.add_times(ends)?);
        for (node, held) in std::mem::take(&mut self.held) {
            let (count, times) =
                if self.has_channel { ends } else { (self.times.len(), self.shared_times) };
            self.add_keys(node, times, Some(held.keys(count)))?;
        }
        Ok(())
    }

    fn add_motion(
        &mut self,
        node: NodeRef,
        parent: Option<NodeRef>,
        rest: Transform,
        Motion { location, rotation, scale }: Motion,
        (count, times): (usize, TimesRef),
    ) -> Result<()> {
        self.budget
            .spend((location.key_size() + rotation.key_size() + scale.key_size()) * count)?;
        self.gltf.set_parent(node, parent);
        self.gltf.set_rest(node, rest);
        self.standing.get_or_insert((node, rest.location));
        let held = [
            location.held(rest.location).map(Held::Location),
            rotation.held(rest.rotation).map(Held::Rotation),
            scale.held(rest.scale).map(Held::Scale),
        ];
        self.held.extend(held.into_iter().flatten().map(|held| (node, held)));
        self.add_keys(node, times, location.into_keys().map(Keys::Location))?;
        self.add_keys(node, times, rotation.into_keys().map(Keys::Rotation))?;
        self.add_keys(node, times, scale.into_keys().map(Keys::Scale))
    }

    fn add_keys(&mut self, node: NodeRef, times: TimesRef, keys: Option<Keys>) -> Result<()> {
        let Some(keys) = keys else { return Ok(()) };
        self.has_channel = true;
        Ok(self.gltf.add_channel(self.animation, node, times, Interpolation::Linear, keys)?)
    }

    /// A node that is baked as a root no longer hides with what it hung from, so it says so itself.
    fn add_visibility(&mut self, node: NodeRef, changes: Vec<(f32, bool)>) -> Result<()> {
        let (times, keys): (Vec<_>, Vec<_>) = changes.into_iter().unzip();
        self.gltf.set_visible(node, keys[0]);
        let times = self.gltf.add_times(times)?;
        Ok(self.gltf.add_channel(
            self.animation,
            node,
            times,
            Interpolation::Step,
            Keys::Visible(keys),
        )?)
    }

    fn add_carried(&mut self, trace: CarriedTrace) -> Result<()> {
        let own = (trace.crowd, trace.copy);
        let Ok(place) = self.placements.binary_search_by_key(&own, |it| (it.0, it.1)) else {
            return Ok(());
        };
        trace.write(&mut self.gltf, self.animation, &self.placements[place].2, self.shared_times)
    }
}
