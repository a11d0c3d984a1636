//! Root motion as an edit: taking a clip's travel out, or moving it onto one node.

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
/// rig's space, the figure moves as before.
///
/// # Errors
/// As for [`in_place`], or if `root` is not above the joint that travels, nor that joint itself.
#[doc(alias("root extraction"))]
pub fn move_travel(rig: &Rig, clip: &Clip, root: NodeId, up: Vec3) -> Result<Clip, Error> {
    let is_under = |node: NodeId, top: NodeId| {
        std::iter::successors(Some(node), |&it| rig.parent(it).ok().flatten()).any(|it| it == top)
    };
    let name = rig.name(root)?;
    let (in_place, Some(set)) = extract(rig, clip, up)? else { return Ok(clip.clone()) };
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
    // What travelled beside the figure, such as an IK target, gets its travel back.
    nodes.retain(|&node| !is_under(node, root) && !is_under(root, node));
    nodes.push(root);
    set.put_onto(rig, 0, &in_place, &nodes)
}

/// Whether `root`, which is under `top`, has all under it that `clip` moves there, but for lone
/// helpers. A spine does not, since the legs branch off above it.
fn stands_beside_helpers(rig: &Rig, clip: &Clip, root: NodeId, top: NodeId) -> bool {
    let has_tracks = |node| clip.tracks().binary_search_by_key(&node, |it| it.node()).is_ok();
    let moved = |node| rig.subtree(node).into_iter().flatten().filter(|&it| has_tracks(it)).count();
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
