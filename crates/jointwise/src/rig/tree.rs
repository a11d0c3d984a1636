//! Which node is under which, by slot. A slot never moves, so no edit shifts any pose data.

use std::num::NonZeroU32;

/// The slot above all root nodes. It is nobody's child, so in a link it also means "none".
pub(super) const TOP: usize = 0;

/// Names a node of a [`Rig`](super::Rig), and of every copy of that rig.
///
/// It stays valid through every edit until its node is removed; from then on it is reported as
/// stale, and never names another node.
#[doc(alias("joint", "bone"))]
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct NodeId {
    slot: NonZeroU32,
    generation: u32,
}

impl NodeId {
    /// For a stored form that must name a node where none is meant.
    #[cfg(feature = "serde")]
    pub(crate) const FIRST: Self = Self { slot: NonZeroU32::MIN, generation: 0 };

    /// A small number for the caller's own tables. Nodes count up from 0 as they are added, and a
    /// removed node's index is used again.
    pub fn index(self) -> usize {
        self.slot() - 1
    }

    /// The id that a file names. A rig may or may not have it.
    pub(crate) fn from_stored(index: u32, generation: u32) -> Option<Self> {
        Some(Self { slot: NonZeroU32::MIN.checked_add(index)?, generation })
    }

    pub(crate) fn generation(self) -> u32 {
        self.generation
    }

    #[inline(always)]
    pub(crate) fn slot(self) -> usize {
        self.slot.get() as usize
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Family {
    first_child: u32,
    last_child: u32,
    next: u32,
    previous: u32,
}

#[derive(Debug, Clone)]
pub(super) struct Tree {
    /// Apart from the other links, because a pass over the scene reads nothing else.
    parents: Vec<u32>,
    families: Vec<Family>,
    /// Odd while the slot holds a node.
    generations: Vec<u32>,
    vacant: Vec<u32>,
}

impl Default for Tree {
    fn default() -> Self {
        Self::with_generations(&[])
    }
}

impl Tree {
    /// A tree of one slot for each generation, whose nodes are not linked yet.
    pub(super) fn with_generations(generations: &[u32]) -> Self {
        let slots = generations.len() + 1;
        let generations: Vec<u32> = [0].iter().chain(generations).copied().collect();
        Self {
            parents: vec![0; slots],
            families: vec![Family::default(); slots],
            vacant: (1..slots as u32).filter(|&slot| generations[slot as usize] & 1 == 0).collect(),
            generations,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.slots() - 1 - self.vacant.len()
    }

    /// Vacant slots and [`TOP`] count too.
    #[inline(always)]
    pub(super) fn slots(&self) -> usize {
        self.parents.len()
    }

    #[inline(always)]
    pub(super) fn parents(&self) -> &[u32] {
        &self.parents
    }

    #[inline(always)]
    pub(super) fn parent(&self, slot: usize) -> usize {
        self.parents[slot] as usize
    }

    pub(super) fn generation(&self, slot: usize) -> u32 {
        self.generations[slot]
    }

    #[inline]
    pub(super) fn contains(&self, node: NodeId) -> bool {
        self.generations.get(node.slot()) == Some(&node.generation) && node.generation & 1 == 1
    }

    /// `None` for [`TOP`].
    pub(super) fn id(&self, slot: usize) -> Option<NodeId> {
        Some(NodeId { slot: NonZeroU32::new(slot as u32)?, generation: self.generations[slot] })
    }

    pub(super) fn insert(&mut self, parent: usize) -> NodeId {
        let slot = self.vacant.pop().map_or(self.slots(), |slot| slot as usize);
        if slot == self.slots() {
            self.parents.push(0);
            self.families.push(Family::default());
            self.generations.push(0);
        }
        self.generations[slot] = self.generations[slot].wrapping_add(1);
        self.link(slot, parent);
        self.id(slot).expect("the top slot is never vacant")
    }

    /// Vacates `top` and all under it, and returns their slots.
    pub(super) fn remove(&mut self, top: usize) -> Vec<usize> {
        let removed: Vec<usize> = self.subtree(top).collect();
        self.unlink(top);
        for &slot in &removed {
            self.parents[slot] = 0;
            self.families[slot] = Family::default();
            self.generations[slot] = self.generations[slot].wrapping_add(1);
            self.vacant.push(slot as u32);
        }
        removed
    }

    pub(super) fn move_under(&mut self, slot: usize, parent: usize) {
        if self.parent(slot) != parent {
            self.unlink(slot);
            self.link(slot, parent);
        }
    }

    pub(super) fn link(&mut self, slot: usize, parent: usize) {
        let previous = std::mem::replace(&mut self.families[parent].last_child, slot as u32);
        match previous {
            0 => self.families[parent].first_child = slot as u32,
            _ => self.families[previous as usize].next = slot as u32,
        }
        (self.families[slot].previous, self.families[slot].next) = (previous, 0);
        self.parents[slot] = parent as u32;
    }

    fn unlink(&mut self, slot: usize) {
        let (parent, Family { next, previous, .. }) = (self.parent(slot), self.families[slot]);
        match previous {
            0 => self.families[parent].first_child = next,
            _ => self.families[previous as usize].next = next,
        }
        match next {
            0 => self.families[parent].last_child = previous,
            _ => self.families[next as usize].previous = previous,
        }
    }

    pub(super) fn children(&self, slot: usize) -> impl Iterator<Item = usize> {
        let linked = |link: u32| (link != 0).then_some(link as usize);
        std::iter::successors(linked(self.families[slot].first_child), move |&child| {
            linked(self.families[child].next)
        })
    }

    /// `top` and all under it, depth first.
    pub(super) fn subtree(&self, top: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(top), move |&slot| self.step(top, slot, true))
    }

    /// The slot after `slot` in a depth-first walk under `top`, past its children unless `descend`.
    #[inline]
    pub(super) fn step(&self, top: usize, mut slot: usize, descend: bool) -> Option<usize> {
        if descend && self.families[slot].first_child != 0 {
            return Some(self.families[slot].first_child as usize);
        }
        while slot != top {
            match self.families[slot].next {
                0 => slot = self.parent(slot),
                next => return Some(next as usize),
            }
        }
        None
    }

    /// Whether `slot` is `top` or lies under it.
    pub(super) fn is_within(&self, slot: usize, top: usize) -> bool {
        // The climb cannot be longer than the subtree is large. Stopping with the shorter of the
        // two keeps the building of a long chain linear, from either end.
        let climb = std::iter::successors(Some(slot), |&at| (at != TOP).then(|| self.parent(at)));
        climb.zip(self.subtree(top)).any(|(ancestor, _)| ancestor == top)
    }
}
