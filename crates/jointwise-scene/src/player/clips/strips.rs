//! A crowd's strips, and which of them show at a time. One that has yet to start, or that later ones
//! have come to hide, costs nothing.

use std::collections::{BTreeMap, HashMap};

use jointwise::NodeId;
use jointwise::clip::Reference;

use super::strip::CrowdStrip;
use crate::player::intervals::Intervals;

/// A strip of which less than this share shows through is lost in rounding.
const HIDDEN: f32 = 1e-7;

pub struct Strips {
    /// By start.
    pub all: Vec<CrowdStrip>,
    /// The copies in the crowd.
    pub count: usize,
    /// For each, the time after which it has no effect.
    pub ends: Vec<f64>,
    lives: Intervals,
    /// By the one copy that they are for, or `None` for all: their lives, and their starts.
    of_copies: HashMap<Option<usize>, (Intervals, Vec<f64>)>,
}

impl Strips {
    /// `is_closed` tells whether a clip ends in its first pose.
    pub fn new(mut all: Vec<CrowdStrip>, count: usize, is_closed: impl Fn(usize) -> bool) -> Self {
        all.sort_by(|a, b| a.base.start.total_cmp(&b.base.start));
        let ends = ends(&all, count, is_closed);
        // What starts with the scene also shows before it.
        let life = |index: usize| {
            (
                index,
                Some(all[index].base.start).filter(|&start| start > 0.0).unwrap_or(f64::MIN),
                ends[index],
            )
        };
        let mut members: HashMap<_, Vec<_>> = HashMap::new();
        for (index, strip) in all.iter().enumerate() {
            members.entry(strip.only_copy(count)).or_default().push(index);
        }
        let of_copies = members.into_iter().map(|(copy, members)| {
            let starts = members.iter().map(|&index| all[index].base.start).collect();
            (copy, (Intervals::new(members.into_iter().map(life)), starts))
        });
        Self {
            of_copies: of_copies.collect(),
            lives: Intervals::new((0..all.len()).map(life)),
            ends,
            all,
            count,
        }
    }

    /// In any copy, from the bottom up.
    pub fn showing(&self, time: f64) -> Vec<&CrowdStrip> {
        self.above_last_cover(self.lives.at(time), time)
    }

    /// In `copy`, from the bottom up.
    pub fn showing_in(&self, copy: usize, time: f64) -> Vec<&CrowdStrip> {
        let mut places: Vec<_> = self.of_copy(copy).flat_map(|(lives, _)| lives.at(time)).collect();
        places.sort_unstable();
        self.above_last_cover(places, time)
    }

    /// The share that shows through the strips of `copy` from place `first` on: at `node`, or
    /// without one, through those that have no mask.
    pub fn share_under(&self, first: usize, copy: usize, node: Option<NodeId>, time: f64) -> f32 {
        let places = self.of_copy(copy).flat_map(|(lives, _)| lives.at(time));
        let above = places.filter(|&place| place >= first).map(|place| &self.all[place]);
        let hiding = above.filter(|strip| match node {
            Some(node) => strip.replaces(node),
            None => strip.additive.is_none() && strip.mask.is_none(),
        });
        hiding.map(|strip| 1.0 - strip.base.weight_at(time)).product()
    }

    /// When the first strip of `copy` starts that has not by `time`.
    pub fn next_start(&self, copy: usize, time: f64) -> Option<f64> {
        let next = |starts: &[f64]| {
            starts.get(starts.partition_point(|&start| start <= time.max(0.0))).copied()
        };
        self.of_copy(copy).filter_map(|(_, starts)| next(starts)).reduce(f64::min)
    }

    fn of_copy(&self, copy: usize) -> impl Iterator<Item = &(Intervals, Vec<f64>)> {
        [None, Some(copy)].into_iter().filter_map(|copy| self.of_copies.get(&copy))
    }

    fn above_last_cover(&self, places: Vec<usize>, time: f64) -> Vec<&CrowdStrip> {
        let first = places.iter().rposition(|&place| self.all[place].covers(self.count, time));
        places[first.unwrap_or(0)..].iter().map(|&place| &self.all[place]).collect()
    }
}

/// A strip that may still show.
struct Open {
    index: usize,
    /// The share of it that shows through the later strips so far, once they have `faded` in.
    share: f32,
    faded: f64,
}

/// For each of `strips`, the time after which it has no effect.
fn ends(strips: &[CrowdStrip], count: usize, is_closed: impl Fn(usize) -> bool) -> Vec<f64> {
    let mut ends = vec![f64::INFINITY; strips.len()];
    // By copy and mask.
    let mut open: BTreeMap<(Option<usize>, Option<NodeId>), Vec<Open>> = BTreeMap::new();
    for (index, strip) in strips.iter().enumerate() {
        let (base, copy) = (&strip.base, strip.only_copy(count));
        if base.weight == 0.0 {
            ends[index] = f64::NEG_INFINITY;
            continue;
        }
        if strip.additive == Some(Reference::Start)
            && !base.looping
            && base.speed != 0.0
            && is_closed(base.clip)
        {
            let way = f64::from(base.duration) + base.offset.abs();
            ends[index] = base.start + way / base.speed.abs();
        }
        let below = open
            .range_mut((copy, None)..)
            .take_while(|(key, _)| strip.additive.is_none() && (copy.is_none() || key.0 == copy));
        let mut emptied = Vec::new();
        for (&key, hidden) in
            below.filter(|(key, _)| key.1.map_or(strip.mask.is_none(), |root| strip.reaches(root)))
        {
            hidden.retain_mut(|it| {
                it.share *= 1.0 - base.weight;
                it.faded = it.faded.max(base.start + base.fade);
                if it.share < HIDDEN {
                    ends[it.index] = ends[it.index].min(it.faded);
                }
                it.share >= HIDDEN
            });
            emptied.extend(hidden.is_empty().then_some(key));
        }
        emptied.iter().for_each(|key| _ = open.remove(key));
        open.entry((copy, strip.mask_root())).or_default().push(Open {
            index,
            share: 1.0,
            faded: 0.0,
        });
    }
    ends
}
