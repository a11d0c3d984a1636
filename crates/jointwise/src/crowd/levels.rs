//! A character's levels of detail, as they run.

use std::collections::BTreeMap;

use super::build::NodeNames;
use super::character::NamedSolver;
use super::description::LodDescription;
use crate::clip::Subset;
use crate::{ClipSet, Error, NodeId, Rig};

const MOST_LEVELS: usize = LodDescription::MOST_LEVELS;
const _: () = assert!(MOST_LEVELS < u8::BITS as usize);
pub(super) const MOST_UPDATES: usize = LodDescription::MOST_UPDATES as usize;

#[derive(Debug)]
pub(super) struct Levels {
    /// The first is the whole character.
    pub all: Vec<Level>,
    /// Each node that stops moving at some level, in order, with a bit for each such level.
    pub stilled: Vec<(NodeId, u8)>,
}

#[derive(Debug)]
pub(super) struct Level {
    pub every: u64,
    pub ik: bool,
    pub springs: bool,
    /// What is sampled, unless that is all.
    pub moving: Option<Subset>,
}

impl Levels {
    /// `from_rest` are the joints that each pose first puts at rest, which therefore cannot be held.
    pub(super) fn new(
        descriptions: &[LodDescription],
        names: &NodeNames,
        rig: &Rig,
        solvers: &[NamedSolver],
        swung: &[NodeId],
        from_rest: &[NodeId],
    ) -> Result<Self, Error> {
        if descriptions.len() > MOST_LEVELS {
            return Err(Error::TooMany { what: "levels of detail", limit: MOST_LEVELS });
        }
        let mut all = vec![Level { every: 1, ik: true, springs: true, moving: None }];
        let mut stilled = BTreeMap::<NodeId, u8>::new();
        for &LodDescription { every, ref without, ik, springs } in descriptions {
            let bit = 1 << all.len();
            let within = |error: Error| error.within(format!("level of detail {}", all.len()));
            if !(1..=MOST_UPDATES).contains(&(every as usize)) {
                let why = format!("is {every}, and must be from 1 to {MOST_UPDATES}");
                return Err(within(Error::invalid("`every`", why)));
            }
            for name in without {
                let top = names.find(name).map_err(within)?;
                if stilled.get(&top).is_none_or(|levels| levels & bit == 0) {
                    rig.subtree(top)?.for_each(|node| *stilled.entry(node).or_default() |= bit);
                }
            }
            // IK and springs start from the clips' pose, and would otherwise build on their own last
            // result. They also run at a level without them, for as long as they fade out.
            let solved = solvers.iter().flat_map(|it| it.solver.joints());
            for node in solved.chain(from_rest.iter().chain(swung).copied()) {
                stilled.entry(node).and_modify(|levels| *levels &= !bit);
            }
            all.push(Level { every: every.into(), ik, springs, moving: None });
        }
        Ok(Self { all, stilled: stilled.into_iter().filter(|it| it.1 != 0).collect() })
    }

    /// The same, once the clips are packed.
    pub(super) fn sampling(mut self, clips: &ClipSet) -> Self {
        for level in 1..self.all.len() {
            let stills_any = self.thaws(level, 0);
            self.all[level].moving =
                stills_any.then(|| clips.subset(|node| self.stills(level, node)));
        }
        self
    }

    /// Whether `node` stops moving at `level`.
    pub(super) fn stills(&self, level: usize, node: NodeId) -> bool {
        let found = self.stilled.binary_search_by_key(&node, |it| it.0);
        found.is_ok_and(|at| self.stilled[at].1 >> level & 1 == 1)
    }

    /// Whether a node that stands still at the level `from` moves at `to`.
    pub(super) fn thaws(&self, from: usize, to: usize) -> bool {
        self.stilled.iter().any(|(_, levels)| levels >> from & !(levels >> to) & 1 == 1)
    }
}
