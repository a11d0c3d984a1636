//! A packed character as a model: its nodes, sockets, skins and clips, without meshes.

use std::collections::{HashMap, HashSet};

use jointwise::clip::{Channel, Interpolation};
use jointwise::crowd::CharacterDescription;
use jointwise::glam::{Affine3A, Quat};
use jointwise::{Clip, FileFault, NodeId, Rig, Transform};

use crate::{Error, GltfBuilder, Keys, NodeRef, Result};

/// With the clips, whose events and curves glTF has no place for.
pub(super) fn read(bytes: &[u8]) -> Result<(GltfBuilder, Vec<Clip>)> {
    let CharacterDescription { mut rig, clips, skins, sockets, .. } =
        CharacterDescription::from_bytes(bytes).map_err(explained)?;
    for socket in sockets {
        rig.add(&socket.name, rig.find(&socket.parent), socket.offset)?;
    }
    let mut builder = GltfBuilder::new();
    let nodes = add_nodes(&mut builder, &rig, &clips)?;
    let root_of = roots(&rig)?;
    for skin in &skins {
        let binds = skin.inverse_binds().iter().chain(std::iter::repeat(&Affine3A::IDENTITY));
        let mut seen = HashSet::new();
        let mut joints = Vec::from_iter(skin.joints().iter().zip(binds));
        joints.retain(|&(joint, _)| seen.insert(joint));
        // A glTF's skin has one root, and a node above them all would be one too many.
        joints.sort_by_key(|&(joint, _)| root_of[joint]);
        for tree in joints.chunk_by(|a, b| root_of[a.0] == root_of[b.0]) {
            builder.add_armature(tree.iter().map(|&(joint, &bind)| (nodes[joint], bind)));
        }
    }
    if let Some(first) = rig.nodes().next() {
        for clip in &clips {
            add_clip(&mut builder, clip, &nodes, (first, rig.rest(first)?))?;
        }
    }
    Ok((builder, clips))
}

fn explained(error: jointwise::Error) -> Error {
    match &error {
        jointwise::Error::BadFile { fault: FileFault::Newer, .. } => {
            Error::unsupported(error.to_string())
                .with_help("upgrade Jointwise, or pack the character again with this version")
        }
        jointwise::Error::BadFile { fault: FileFault::Foreign, .. } => {
            Error::from(error).with_help("`jointwise pack` makes one")
        }
        jointwise::Error::BadFile { .. } => {
            Error::from(error).with_help("fetch the file again, or pack the character again")
        }
        _ => error.into(),
    }
}

/// In the order of their indices, so that they keep their ids.
fn add_nodes(
    builder: &mut GltfBuilder,
    rig: &Rig,
    clips: &[Clip],
) -> Result<HashMap<NodeId, NodeRef>> {
    let mut ids = Vec::from_iter(rig.nodes());
    ids.sort_unstable();
    let mut nodes = HashMap::new();
    for &id in &ids {
        nodes.insert(id, builder.add_node(rig.name(id)?, None, rig.rest(id)?));
    }
    let moved: HashSet<_> = clips.iter().flat_map(Clip::tracks).map(|it| it.node()).collect();
    for id in rig.nodes() {
        let (mut parent, inverse) = (rig.parent(id)?.map(|it| nodes[&it]), rig.parent_inverse(id)?);
        if inverse != Affine3A::IDENTITY {
            // A glTF's node has either a matrix or channels.
            if moved.contains(&id) {
                let name = format!("{} (parent inverse)", rig.name(id)?);
                let extra = builder.add_node(name, parent, Transform::IDENTITY);
                builder.set_matrix(extra, inverse);
                parent = Some(extra);
            } else {
                builder.set_matrix(nodes[&id], inverse * rig.rest(id)?.to_affine());
            }
        }
        builder.set_parent(nodes[&id], parent);
    }
    Ok(nodes)
}

/// The top of each node's tree.
fn roots(rig: &Rig) -> Result<HashMap<NodeId, NodeId>> {
    let mut roots = HashMap::new();
    for node in rig.nodes() {
        let root = rig.parent(node)?.map_or(node, |parent| roots[&parent]);
        roots.insert(node, root);
    }
    Ok(roots)
}

/// A clip without tracks holds the `spare` node at rest, since an animation needs a channel.
fn add_clip(
    builder: &mut GltfBuilder,
    clip: &Clip,
    nodes: &HashMap<NodeId, NodeRef>,
    spare: (NodeId, Transform),
) -> Result<()> {
    let animation = builder.add_animation(clip.name());
    let mut shared = None;
    for track in clip.tracks() {
        let (mut times, mut values) = (track.times().to_vec(), track.values().to_vec());
        let mut how = track.interpolation();
        if how == Interpolation::Cubic && times.len() == 1 {
            (how, values) = (Interpolation::Linear, vec![values[1]]);
        }
        // An animation lasts until its last key.
        if how != Interpolation::Cubic && times[times.len() - 1] < clip.duration() {
            times.push(clip.duration());
            values.push(values[values.len() - 1]);
        }
        let vectors = || values.iter().map(|value| value.truncate()).collect();
        let keys = match track.channel() {
            Channel::Location => Keys::Location(vectors()),
            Channel::Rotation => {
                Keys::Rotation(values.iter().map(|&it| Quat::from_vec4(it)).collect())
            }
            Channel::Scale => Keys::Scale(vectors()),
        };
        let times = match shared.take().filter(|(before, _)| *before == times) {
            Some(same) => shared.insert(same).1,
            None => shared.insert((times.clone(), builder.add_times(times)?)).1,
        };
        builder.add_channel(animation, nodes[&track.node()], times, how, keys)?;
    }
    if clip.tracks().is_empty() {
        let times = builder.add_times(vec![clip.duration()])?;
        let keys = Keys::Location(vec![spare.1.location]);
        builder.add_channel(animation, nodes[&spare.0], times, Interpolation::Step, keys)?;
    }
    Ok(())
}

/// `clip`, as the glTF has it, with the duration, events and curves of the `packed` one.
pub(crate) fn with_cues(clip: Clip, packed: &Clip) -> Result<Clip> {
    let mut clip = clip.with_duration(packed.duration())?;
    for (name, time) in packed.events() {
        clip = clip.with_event(name, *time)?;
    }
    for (name, curve) in packed.curves() {
        clip = clip.with_curve(name, curve.clone())?;
    }
    Ok(clip)
}
