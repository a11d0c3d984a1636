//! From descriptions to [`Springs`]: which nodes swing, and where each bone ends.

use glam::{Affine3A, Vec3};

use super::description::{Collider, Spring};
use super::layout::{Chain, Link, Part, Shape, Springs, Tail};
use super::pendulums::Stretch;
use crate::{Error, NodeId, Rig};

/// What is known of one node.
#[derive(Clone, Default)]
struct Draft {
    /// The last spring that has it, and the last that has its whole subtree.
    owner: Option<usize>,
    subtree_owner: Option<usize>,
    /// How many generations lie under it.
    height: usize,
    /// If it swings, with the place of that at rest.
    tail: Option<(Tail, Vec3)>,
    /// Whether it is one of several children that its parent's bone ends between.
    is_prong: bool,
    /// Whether it is a prong or swings, or a node under it does.
    is_needed: bool,
    is_under_bone: bool,
}

impl Springs {
    /// The most pairs of a bone and a collider that it stays out of.
    pub const MAX_PAIRS: usize = 1_000_000;

    /// Of two `springs` that have the same node, the later counts.
    ///
    /// A bone ends at its child. Of several children it takes those with the most generations under
    /// them, and ends at their mean. Where those spread to all sides, as a skirt's strips do, the
    /// node is a hub that does not turn.
    ///
    /// # Errors
    /// If a node is not the rig's, a number is out of range, or [`Self::MAX_PAIRS`] is passed.
    pub fn new(rig: &Rig, springs: &[Spring], colliders: &[Collider]) -> Result<Self, Error> {
        for spring in springs {
            let name = rig.name(spring.root)?.escape_debug();
            let within = |error: Error| error.within(format!("the spring `{name}`"));
            spring.check(colliders.len()).map_err(within)?;
            rig.check_nodes(spring.center.as_slice()).map_err(within)?;
        }
        for (index, collider) in colliders.iter().enumerate() {
            let checked = collider.check().and(rig.check_nodes(collider.node.as_slice()));
            checked.map_err(|error| error.within(format!("collider {index}")))?;
        }
        let mut built = Self {
            settings: springs.to_vec(),
            chains: Vec::new(),
            parts: Vec::new(),
            links: Vec::new(),
            shapes: colliders.iter().map(shape).collect(),
            obstacles: colliders.iter().filter(|collider| collider.node.is_none()).count(),
            joints: Vec::new(),
            pairs: 0,
        };
        built.add_chains(rig, &drafts(rig, springs)?)?;
        for link in &built.links {
            let each = link.spring.map_or(0, |spring| springs[spring].colliders.len());
            built.pairs = built.pairs.saturating_add(each.saturating_mul(1 + link.prongs.len()));
        }
        if built.pairs > Self::MAX_PAIRS {
            let what = "pairs of a spring bone and a collider";
            return Err(Error::TooMany { what, limit: Self::MAX_PAIRS });
        }
        Ok(built)
    }

    /// Breadth first, from the tops of all chains at once.
    fn add_chains(&mut self, rig: &Rig, drafts: &[Draft]) -> Result<(), Error> {
        /// A node that is to become a part, with what lies above it.
        #[derive(Clone, Copy)]
        struct Queued {
            node: NodeId,
            chain: usize,
            parent: Option<usize>,
            /// The nearest bone.
            bone: Option<usize>,
            /// At rest, from the top of the chain: the way so far, and the parent's scale.
            way: f32,
            scale: f32,
        }
        let is_top = |node: &NodeId| {
            let draft = &drafts[node.slot()];
            draft.tail.is_some() && !draft.is_under_bone
        };
        let top =
            |(chain, node)| Queued { node, chain, parent: None, bone: None, way: 0.0, scale: 1.0 };
        let mut queue = Vec::from_iter(rig.nodes().filter(is_top).enumerate().map(top));
        let mut stretches = Vec::new();
        while let Some(&Queued { node, chain, parent, bone, mut way, mut scale }) =
            queue.get(self.parts.len())
        {
            let (draft, part) = (&drafts[node.slot()], self.parts.len());
            if parent.is_some() {
                let local = rest_local(rig, node)?;
                way += scale * local.translation.length();
                scale *= local.matrix3.determinant().abs().cbrt();
            }
            let is_at_tail = parent.is_none_or(|parent| {
                matches!(&self.parts[parent].bone, Some((_, Tail::Children(only))) if *only == [node])
            });
            let offset = (!is_at_tail && (draft.tail.is_some() || draft.is_prong)).then(|| {
                stretches.push(Stretch { start: way, length: 0.0 });
                self.add_link(chain, bone, part, None)
            });
            if let (Some(offset), Some(bone), true) = (offset, bone, draft.is_prong) {
                self.links[bone].prongs.push(offset);
            }
            let mut own = None;
            if let (Some((tail, at_rest)), Some(spring)) = (&draft.tail, draft.owner) {
                if parent.is_none() {
                    let center = self.settings[spring].center;
                    self.chains.push(Chain { center, reach: 1.0, links: Vec::new() });
                }
                let link = self.add_link(chain, offset.or(bone), part, Some(spring));
                own = Some((link, tail.clone()));
                self.joints.push(node);
                stretches.push(Stretch { start: way, length: scale * at_rest.length() });
            }
            let (bone, queued) = (own.as_ref().map(|own| own.0).or(bone), queue.len());
            let children = rig.children(node)?.filter(|child| drafts[child.slot()].is_needed);
            queue.extend(children.map(|node| Queued {
                node,
                chain,
                parent: Some(part),
                bone,
                way,
                scale,
            }));
            let (parent_node, has_children) = (rig.parent(node)?, queue.len() > queued);
            self.parts.push(Part { node, parent_node, parent, has_children, offset, bone: own });
        }
        self.fit_pendulums(&stretches);
        Ok(())
    }

    fn add_link(
        &mut self,
        chain: usize,
        parent: Option<usize>,
        part: usize,
        spring: Option<usize>,
    ) -> usize {
        self.chains[chain].links.push(self.links.len());
        let above = parent.map(|parent| &self.links[parent]);
        let is_relative = spring.is_some_and(|spring| self.settings[spring].relative);
        let leader =
            above.filter(|_| is_relative).and_then(|it| it.spring.and(parent).or(it.parent));
        let (lever, least_damping, prongs) = (1.0, 0.0, Vec::new());
        self.links.push(Link { chain, parent, part, spring, leader, lever, least_damping, prongs });
        self.links.len() - 1
    }
}

/// By slot.
fn drafts(rig: &Rig, springs: &[Spring]) -> Result<Vec<Draft>, Error> {
    let nodes = Vec::from_iter(rig.nodes());
    let slots = nodes.iter().map(|node| node.slot() + 1).max().unwrap_or(0);
    let mut drafts = vec![Draft::default(); slots];
    for (index, spring) in springs.iter().enumerate() {
        let draft = &mut drafts[spring.root.slot()];
        draft.owner = Some(index);
        if spring.tail.is_none() {
            draft.subtree_owner = Some(index);
        }
    }
    for &node in nodes.iter().rev() {
        if let Some(parent) = rig.parent(node)? {
            drafts[parent.slot()].height =
                drafts[parent.slot()].height.max(drafts[node.slot()].height + 1);
        }
    }
    for &node in &nodes {
        let at = node.slot();
        if let Some(parent) = rig.parent(node)? {
            let Draft { subtree_owner, is_under_bone, ref tail, .. } = drafts[parent.slot()];
            drafts[at].is_under_bone = is_under_bone || tail.is_some();
            drafts[at].subtree_owner = drafts[at].subtree_owner.max(subtree_owner);
            drafts[at].owner = drafts[at].owner.max(subtree_owner);
        }
        let Some(owner) = drafts[at].owner else { continue };
        let tail = match springs[owner].tail {
            Some(point) => tail_at(rig, node, point)?,
            None => tail_of_children(rig, node, &drafts)?,
        };
        if let Some((Tail::Children(children), _)) = &tail {
            for child in children {
                drafts[child.slot()].is_prong = children.len() > 1;
            }
        }
        drafts[at].tail = tail;
    }
    for &node in nodes.iter().rev() {
        let draft = &mut drafts[node.slot()];
        draft.is_needed |= draft.is_prong || draft.tail.is_some();
        if let (true, Some(parent)) = (draft.is_needed, rig.parent(node)?) {
            drafts[parent.slot()].is_needed = true;
        }
    }
    Ok(drafts)
}

fn rest_local(rig: &Rig, node: NodeId) -> Result<Affine3A, Error> {
    Ok(rig.parent_inverse(node)? * rig.rest(node)?.to_affine())
}

/// A child that rests at `point` is followed, which spares a rigid link.
fn tail_at(rig: &Rig, node: NodeId, point: Vec3) -> Result<Option<(Tail, Vec3)>, Error> {
    if point.length() == 0.0 {
        return Ok(None);
    }
    for child in rig.children(node)? {
        if point.distance(rest_local(rig, child)?.translation.into()) <= 1e-4 * point.length() {
            return Ok(Some((Tail::Children(vec![child]), point)));
        }
    }
    Ok(Some((Tail::Point(point), point)))
}

fn tail_of_children(
    rig: &Rig,
    node: NodeId,
    drafts: &[Draft],
) -> Result<Option<(Tail, Vec3)>, Error> {
    let is_longest = |child: &NodeId| drafts[child.slot()].height + 1 == drafts[node.slot()].height;
    let (mut children, mut sum, mut lengths) = (Vec::new(), Vec3::ZERO, 0.0);
    for child in rig.children(node)?.filter(is_longest) {
        let place = Vec3::from(rest_local(rig, child)?.translation);
        if place.length() > 0.0 {
            children.push(child);
            sum += place;
            lengths += place.length();
        }
    }
    let mean = sum / children.len() as f32;
    Ok((sum.length() > 0.5 * lengths).then_some((Tail::Children(children), mean)))
}

fn shape(&Collider { node, ends, radius }: &Collider) -> Shape {
    let axis = (ends[1] - ends[0]).try_normalize();
    let radii = match axis.map(|axis| axis.any_orthonormal_pair()) {
        Some((one, other)) => [one, other, Vec3::ZERO],
        None => Vec3::AXES,
    };
    Shape { node, ends, is_capsule: axis.is_some(), radii: radii.map(|it| it * radius) }
}
