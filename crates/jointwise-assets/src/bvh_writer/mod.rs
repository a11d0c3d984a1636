//! Writing Biovision's BVH.
//!
//! Its joints have no rest rotation and no scale. So an offset is the difference of two places in
//! the rest pose, and a rotation is that from the rest pose, both in the world's axes.

mod text;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jointwise::glam::{DAffine3, DQuat, DVec3};
use jointwise::math::{decompose, decompose_near};
use jointwise::{Clip, NodeId, Track, Transform};

use crate::gltf::List;
use crate::output::{OutputKind, write_whole};
use crate::{Error, Model, Result, limits};

/// What a [`Bvh`] writes.
pub const BVH: OutputKind = OutputKind { name: "BVH", extensions: &["bvh"], magic: b"HIERARCHY" };

/// As a share of the skeleton's size: a joint that strays less from its offset has no position channels.
const STILL: f64 = 1e-5;
/// The share of a frame by which a clip may outlast its last one.
const OFF_FRAME: f64 = 0.02;
/// About what a number takes, with its space.
const NUMBER_BYTES: u64 = 10;

/// One clip of a model as a BVH file, in which every joint is where the clip has it at each frame.
///
/// It has the joints of the skins and the nodes that the clip moves, with those between and under
/// them that hold no mesh. Lengths stay in the model's units.
#[derive(Debug)]
pub struct Bvh<'a> {
    model: &'a Model,
    /// By node, parents first.
    tracks: Vec<&'a [Track]>,
    /// Depth first.
    joints: Vec<Joint>,
    frames: usize,
    frame_time: f64,
    warnings: Vec<Error>,
}

#[derive(Debug)]
struct Joint {
    /// `None` for a root that is added above several trees.
    node: Option<NodeId>,
    name: String,
    parent: Option<usize>,
    depth: usize,
    /// In the world.
    rest: Transform,
    offset: DVec3,
    has_position: bool,
    /// If no joint is under it.
    end_site: Option<DVec3>,
}

impl<'a> Bvh<'a> {
    /// `clip`, which is for the rig of `model`, at `rate` frames a second. If it ends between two
    /// frames, the later one has its last pose.
    ///
    /// # Errors
    /// If the model has no node, the clip is for another rig, `rate` is not finite and above 0, a
    /// pose overflows, or a limit is passed.
    pub fn new(model: &'a Model, clip: &'a Clip, rate: f64) -> Result<Self> {
        Self::lay_out(model, clip, rate).map_err(|error| error.in_file(model.0.document.file()))
    }

    fn lay_out(model: &'a Model, clip: &'a Clip, rate: f64) -> Result<Self> {
        if !(rate > 0.0 && rate.is_finite()) {
            return Err(Error::invalid("the frame rate must be finite, and above 0"));
        }
        let mut tracks = vec![&[][..]; model.rig().len()];
        for own in clip.tracks().chunk_by(|a, b| a.node() == b.node()) {
            model.rig().name(own[0].node())?;
            tracks[own[0].node().index()] = own;
        }
        let frames = (f64::from(clip.duration()) * rate - OFF_FRAME).ceil() as u64;
        let frames = frames.saturating_add(1);
        limits::check_node_frames(model.rig().len().max(1), frames)?;
        let (frames, frame_time) = (frames as usize, rate.recip());
        let (joints, warnings) = Default::default();
        let mut bvh = Self { model, tracks, joints, frames, frame_time, warnings };
        bvh.choose_joints()?;
        limits::check_bytes(
            "the output would hold",
            3 * NUMBER_BYTES * (bvh.joints.len() * frames) as u64,
        )?;
        bvh.find_offsets()?;
        bvh.name_joints();
        Ok(bvh)
    }

    /// The names that had to change.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Writes the file whole or not at all, and never over one of `inputs` or of the model's files.
    ///
    /// # Errors
    /// As for [`GltfBuilder::save`](crate::GltfBuilder::save).
    pub fn save(&self, path: impl AsRef<Path>, inputs: &[PathBuf]) -> Result<()> {
        write_whole(path, BVH, &[inputs, self.model.sources()].concat(), |out| self.write(out))
    }

    fn choose_joints(&mut self) -> Result<()> {
        let (rig, hierarchy) = (self.model.rig(), &self.model.0.hierarchy);
        let nodes = Vec::from_iter(hierarchy.parents_first());
        let parent = |slot: usize| nodes[slot].1.parent.map(|index| hierarchy.ids[index].index());
        // How many of the nodes that it must have are at or under each.
        let mut held = Vec::from_iter(self.tracks.iter().map(|own| usize::from(!own.is_empty())));
        let skinning = self.model.skins().iter().flat_map(|skin| &skin.joints);
        skinning.for_each(|joint| held[joint.index()] = 1);
        if !held.contains(&1) {
            held.fill(1);
        }
        let all: usize = held.iter().sum();
        for slot in (0..nodes.len()).rev() {
            parent(slot).inspect(|&parent| held[parent] += held[slot]);
        }
        let mut pending = Vec::new();
        match held.iter().rposition(|&count| count == all) {
            Some(top) => pending.push((*nodes[top].0, None)),
            None if all == 0 => return Err(Error::invalid("the model has no node to write")),
            None => {
                self.joints.push(Joint::new(None, "Root", None, 0));
                let tops =
                    (0..nodes.len()).rev().filter(|&it| parent(it).is_none() && held[it] > 0);
                pending.extend(tops.map(|top| (*nodes[top].0, Some(0))));
            }
        }
        while let Some((node, parent)) = pending.pop() {
            let depth = parent.map_or(0, |parent: usize| self.joints[parent].depth + 1);
            let belongs = |it: &NodeId| held[it.index()] > 0 || nodes[it.index()].1.mesh.is_none();
            let mut children = Vec::from_iter(rig.children(node)?.filter(belongs));
            children.sort_unstable();
            pending
                .extend(children.into_iter().rev().map(|child| (child, Some(self.joints.len()))));
            self.joints.push(Joint::new(Some(node), rig.name(node)?, parent, depth));
        }
        Ok(())
    }

    fn find_offsets(&mut self) -> Result<()> {
        let worlds = self.model.rest_worlds();
        let world = |joint: &Joint| joint.node.map(|it| DAffine3::from_mat4(worlds[it.index()]));
        let homes = Vec::from_iter(self.joints.iter().map(|it| world(it).unwrap_or_default()));
        let size = homes.iter().map(|it| it.translation.distance(homes[0].translation));
        let size = size.fold(0.0, f64::max);
        for index in 0..self.joints.len() {
            let is_leaf = self.joints.get(index + 1).is_none_or(|next| next.parent != Some(index));
            let joint = &mut self.joints[index];
            let above = joint.parent.map_or(DVec3::ZERO, |parent| homes[parent].translation);
            joint.rest = decompose(homes[index].as_affine3a()).transform;
            joint.offset = homes[index].translation - above;
            if is_leaf {
                let stated = joint.node.and_then(|node| end_site(self.model, node));
                let onward = if joint.parent.is_some() { joint.offset / 2.0 } else { DVec3::ZERO };
                joint.end_site =
                    Some(stated.map_or(onward, |it| homes[index].transform_vector3(it)));
            }
        }
        let mut strays = vec![false; self.joints.len()];
        for frame in 0..self.frames {
            for ((strays, joint), (place, turn)) in
                strays.iter_mut().zip(&self.joints).zip(self.pose(frame))
            {
                if !place.as_vec3().is_finite() || !turn.is_finite() {
                    return Err(Error::invalid(format!(
                        "`{}` goes too far to be written",
                        joint.name
                    )));
                }
                *strays |= joint.parent.is_none() || place.distance(joint.offset) > STILL * size;
            }
        }
        // Some readers add a position to its joint's offset, and others put it in that one's place.
        // They agree if the offset is zero, which suits the root, and hips over a root on the ground.
        let is_own = self.model.0.stated.is_bvh;
        for (joint, strays) in self.joints.iter_mut().zip(strays) {
            let is_long = joint.offset.length() > 0.25 * size;
            let is_hips = is_long
                && joint.parent.is_some_and(|it| homes[it].translation.length() <= 0.01 * size);
            joint.has_position = strays;
            if strays
                && !is_own
                && (joint.parent.is_none() || (is_hips && joint.end_site.is_none()))
            {
                joint.offset = DVec3::ZERO;
            }
        }
        Ok(())
    }

    /// Most readers take a name for one word.
    fn name_joints(&mut self) {
        let is_apart =
            |letter: char| letter.is_whitespace() || letter.is_control() || "{}\"".contains(letter);
        let is_plain = |joint: &Joint| joint.node.is_some() && !joint.name.contains(is_apart);
        let plain = self.joints.iter().filter(|joint| is_plain(joint));
        let mut taken = HashSet::<String>::from_iter(plain.map(|joint| joint.name.clone()));
        for (index, joint) in self.joints.iter_mut().enumerate().filter(|it| !is_plain(it.1)) {
            let mut name = joint.name.replace(is_apart, "_");
            while !taken.insert(name.clone()) {
                name = format!("{name}_{index}");
            }
            if joint.node.is_some() && self.warnings.is_empty() {
                let message =
                    format!("a name in BVH is one word, so `{}` becomes `{name}`", joint.name);
                self.warnings.push(Error::invalid(message).in_file(self.model.0.document.file()));
            }
            joint.name = name;
        }
    }

    /// Each joint's place and rotation in its parent's frame.
    fn pose(&self, frame: usize) -> Vec<(DVec3, DQuat)> {
        let hierarchy = &self.model.0.hierarchy;
        let time = if frame + 1 == self.frames {
            f32::MAX
        } else {
            (frame as f64 * self.frame_time) as f32
        };
        let mut worlds: Vec<DAffine3> = Vec::with_capacity(self.tracks.len());
        for ((_, node), tracks) in hierarchy.parents_first().zip(&self.tracks) {
            let mut basis = node.rest;
            tracks.iter().for_each(|track| track.apply(time, &mut basis));
            let (scale, turn) = (basis.scale.as_dvec3(), basis.rotation.as_dquat().normalize());
            let own =
                DAffine3::from_scale_rotation_translation(scale, turn, basis.location.as_dvec3());
            let own = node.sheared.as_ref().map_or(own, |fixed| fixed.as_daffine3() * own);
            worlds.push(node.parent.map_or(own, |it| worlds[hierarchy.ids[it].index()] * own));
        }
        let placed = Vec::from_iter(self.joints.iter().map(|joint| {
            let world = joint.node.map_or(DAffine3::IDENTITY, |node| worlds[node.index()]);
            let turn =
                decompose_near(world.as_affine3a(), joint.rest).transform.rotation.as_dquat();
            (world.translation, (turn * joint.rest.rotation.as_dquat().conjugate()).normalize())
        }));
        let local = |(joint, &(place, turn)): (&Joint, &(DVec3, DQuat))| {
            let (origin, above) =
                joint.parent.map_or_else(Default::default, |parent| placed[parent]);
            (above.conjugate() * (place - origin), above.conjugate() * turn)
        };
        self.joints.iter().zip(&placed).map(local).collect()
    }
}

impl Joint {
    fn new(node: Option<NodeId>, name: &str, parent: Option<usize>, depth: usize) -> Self {
        let (name, rest, offset) = (name.to_owned(), Transform::IDENTITY, DVec3::ZERO);
        Self { node, name, parent, depth, rest, offset, has_position: false, end_site: None }
    }
}

/// That which the model's own BVH file gave the node.
fn end_site(model: &Model, node: NodeId) -> Option<DVec3> {
    let element = model.0.document.item(List::Nodes, model.file_index(node)?).ok()?.value;
    let offset: [f32; 3] = serde_json::from_value(element["extras"]["endSite"].clone()).ok()?;
    Some(offset.map(f64::from).into())
}
