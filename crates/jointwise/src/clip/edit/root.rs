//! Root motion as an edit: taking a clip's travel out, or moving it onto one node.

use std::collections::HashSet;

use glam::Vec3;

use crate::clip::{Clip, RootMotionSet};
use crate::{Error, NodeId, Rig};

/// `clip` without its travel and turn over the ground: it plays where `rig` rests, and faces the
/// same way. The bob and sway of a stride stay. `up` is the ground's normal in the rig's space.
///
/// # Errors
/// As [`RootMotion::new`](crate::clip::RootMotion::new).
pub fn in_place(rig: &Rig, clip: &Clip, up: Vec3) -> Result<Clip, Error> {
    Ok(extract(rig, clip, up)?.0)
}

/// `clip` with that travel and turn on `root`, under which the figure then plays in place. In the
/// rig's space, the figure moves as before, and so do keyed nodes beside it, such as IK targets.
///
/// # Errors
/// As for [`in_place`], or if `root` is not above the joint that travels, nor that joint itself.
#[doc(alias("root extraction"))]
pub fn move_travel(rig: &Rig, clip: &Clip, root: NodeId, up: Vec3) -> Result<Clip, Error> {
    let is_under = |node: NodeId, top: NodeId| {
        std::iter::successors(Some(node), |&it| rig.parent(it).ok().flatten()).any(|it| it == top)
    };
    let name = rig.name(root)?;
    let (mut in_place, Some(set)) = extract(rig, clip, up)? else { return Ok(clip.clone()) };
    let extraction = &set.extractions[0];
    let mut nodes = extraction.nodes.clone();
    nodes.extend(extraction.stand.iter().flat_map(|stand| &stand.1));
    if nodes.is_empty() {
        nodes.push(set.node());
    }
    // A joint that lies under the one that travelled must still carry the whole figure.
    let carried = |node| rig.subtree(node).map_or(0, Iterator::count);
    let main = nodes.iter().copied().max_by_key(|&node| carried(node)).unwrap_or(root);
    let is_lower_root = is_under(root, main) && stands_beside_helpers(rig, clip, root, main);
    if !is_under(main, root) && !is_lower_root {
        let why = format!("is not above `{}`, which travels", rig.name(main)?.escape_debug());
        return Err(Error::invalid(format!("the root `{}`", name.escape_debug()), why));
    }
    let stands = |node| extraction.stand.iter().flat_map(|it| &it.1).any(|&it| is_under(node, it));
    let (standing, free): (Vec<_>, Vec<_>) =
        bystanders(rig, clip, root, &extraction.nodes)?.into_iter().partition(|&it| stands(it));
    in_place = set.take_from(rig, 0, &in_place, &standing, true)?;
    in_place = set.take_from(rig, 0, &in_place, &free, false)?;
    // What travelled beside the figure, such as an IK target, gets its travel back.
    nodes.retain(|&node| !is_under(node, root) && !is_under(root, node));
    nodes.push(root);
    set.put_onto(rig, 0, &in_place, &nodes)
}

/// The tops of the subtrees under `root` that `clip` has keys in, and that are apart from all `travellers`.
fn bystanders(
    rig: &Rig,
    clip: &Clip,
    root: NodeId,
    travellers: &[NodeId],
) -> Result<Vec<NodeId>, Error> {
    let mut above = HashSet::new();
    for &traveller in travellers {
        let mut node = traveller;
        while let Some(parent) = rig.parent(node)?.filter(|&parent| above.insert(parent)) {
            node = parent;
        }
    }
    let travellers = HashSet::<_>::from_iter(travellers);
    let (mut found, mut open) = (Vec::new(), Vec::from_iter(above.contains(&root).then_some(root)));
    while let Some(node) = open.pop() {
        for child in rig.children(node)?.filter(|child| !travellers.contains(child)) {
            if above.contains(&child) {
                open.push(child);
            } else if rig.subtree(child)?.any(|it| has_tracks(clip, it)) {
                found.push(child);
            }
        }
    }
    Ok(found)
}

fn has_tracks(clip: &Clip, node: NodeId) -> bool {
    clip.tracks().binary_search_by_key(&node, |it| it.node()).is_ok()
}

/// Whether `root`, which is under `top`, has all under it that `clip` moves there, but for lone
/// helpers. A spine does not, since the legs branch off above it.
fn stands_beside_helpers(rig: &Rig, clip: &Clip, root: NodeId, top: NodeId) -> bool {
    let moved =
        |node| rig.subtree(node).into_iter().flatten().filter(|&it| has_tracks(clip, it)).count();
    10 * (moved(root) + 1) >= 9 * moved(top)
}

pub(super) fn extract(
    rig: &Rig,
    clip: &Clip,
    up: Vec3,
) -> Result<(Clip, Option<RootMotionSet>), Error> {
    let mut clips = [clip.clone()];
    let set = RootMotionSet::extract(rig, &mut clips, up, |_| true)?;
    let [in_place] = clips;
    Ok((in_place, set))
}
