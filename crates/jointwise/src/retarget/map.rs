//! Which joint of the source each joint of the target follows.

use std::collections::HashMap;

use super::Skeleton;
use super::geometry::{least, middle};
use super::humanoid::{Humanoid, Limbs, meanings};
use super::names::{Part, without_namespace};

#[derive(Debug, Clone)]
pub(super) struct Map {
    /// By joint of the target.
    pub partners: Vec<Option<usize>>,
    /// For a joint of a spine or a neck: all of the source's that it spans, with their shares.
    pub blends: HashMap<usize, Vec<(usize, f32)>>,
    /// The source's and the target's.
    pub bodies: [Option<Humanoid>; 2],
}

/// A joint of the target, and the source's that the user has it follow.
pub(super) type Override = (usize, Option<usize>);

impl Map {
    pub(super) fn new(source: &Skeleton, target: &Skeleton, overrides: &[Override]) -> Self {
        let first = Self::of([source, target].map(Humanoid::find), source, target, overrides);
        // Names and overrides may show the limbs of a body that was not found, or was misread.
        let carried = |limbs: &Limbs, to: &dyn Fn(usize) -> Option<usize>| {
            let limb = |[a, b, c]: [usize; 3]| Some([to(a)?, to(b)?, to(c)?]);
            let [arms, legs] = [limbs.arms, limbs.legs].map(|[a, b]| Some([limb(a)?, limb(b)?]));
            Some(Limbs { arms: arms?, legs: legs? })
        };
        let forward = |body: &Humanoid| carried(&body.limbs, &|joint| first.partners[joint]);
        let backward = |body: &Humanoid| {
            let given = |joint| overrides.iter().find(|it| it.1 == Some(joint)).map(|it| it.0);
            let found = |joint| first.partners.iter().position(|&it| it == Some(joint));
            let limbs = carried(&body.limbs, &|joint| given(joint).or_else(|| found(joint)))?;
            Humanoid::with_limbs(target, limbs)
        };
        let bodies = match &first.bodies {
            [Some(from), Some(to)] if forward(to) == Some(from.limbs) => None,
            [from, to] => {
                let new_to = || Some([from.clone()?, backward(from.as_ref()?)?]);
                let new_from =
                    |to: &Humanoid| Some([Humanoid::with_limbs(source, forward(to)?)?, to.clone()]);
                let is_same =
                    |[_, new]: &[Humanoid; 2]| to.as_ref().is_some_and(|it| it.limbs == new.limbs);
                new_to().filter(|it| !is_same(it)).or_else(|| new_from(to.as_ref()?))
            }
        };
        match bodies {
            Some(bodies) => Self::of(bodies.map(Some), source, target, overrides),
            None => first,
        }
    }

    fn of(
        bodies: [Option<Humanoid>; 2],
        source: &Skeleton,
        target: &Skeleton,
        overrides: &[Override],
    ) -> Self {
        let (partners, blends) = (vec![None; target.joints.len()], HashMap::new());
        let mut map = Self { partners, blends, bodies: bodies.clone() };
        let named = by_name(source, target);
        match &bodies {
            [Some(from), Some(to)] => {
                map.pair_bodies([source, target], from, to);
                map.pair_others([source, target], from, to, &named);
            }
            _ => map.partners = named,
        }
        for &(joint, partner) in overrides {
            if std::mem::replace(&mut map.partners[joint], partner) != partner {
                map.blends.remove(&joint);
            }
        }
        map
    }

    /// Each joint of the target that has a partner, with that. Parents come first.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.partners.iter().enumerate().filter_map(|(joint, partner)| Some((joint, (*partner)?)))
    }

    fn pair_bodies(&mut self, skeletons: [&Skeleton; 2], from: &Humanoid, to: &Humanoid) {
        let mut pair = |joint: Option<usize>, partner: Option<usize>| {
            joint.into_iter().for_each(|joint| self.partners[joint] = partner);
        };
        // Where only the source has two joints for a part, the second has the whole rotation.
        let split = |first: usize, second: Option<usize>, is_split: bool| {
            Some(if is_split { first } else { second.unwrap_or(first) })
        };
        pair(Some(to.hips), split(from.hips, from.pelvis, to.pelvis.is_some()));
        pair(to.pelvis, from.pelvis.or(Some(from.hips)));
        pair(to.head, from.head);
        let limbs =
            to.limbs.all().into_iter().flatten().zip(from.limbs.all().into_iter().flatten());
        limbs.for_each(|(joint, partner)| pair(Some(joint), Some(partner)));
        for side in 0..2 {
            let hand = split(from.limbs.arms[side][2], from.palms[side], to.palms[side].is_some());
            pair(Some(to.limbs.arms[side][2]), hand);
            pair(to.palms[side], from.palms[side]);
            pair(to.clavicles[side], from.clavicles[side]);
            pair(to.toes[side], from.toes[side]);
            let fingers = to.fingers[side].iter().zip(&from.fingers[side]);
            for (&joint, &partner) in fingers.flat_map(|(own, other)| own.iter().zip(other)) {
                pair(Some(joint), Some(partner));
            }
        }
        pair(to.spine.last().copied(), Some(from.chest()));

        let [from_spine, to_spine] =
            [(from, skeletons[0]), (to, skeletons[1])].map(|(body, it)| {
                let top = middle(&it.evidence()[0], body.limbs.shoulders());
                let top =
                    body.neck.first().or(body.head.as_ref()).map_or(top, |&neck| it.place(neck));
                spans(it, &[&[body.hips][..], &body.spine].concat(), top)
            });
        let inner = to_spine.get(1..to_spine.len() - 1).unwrap_or_default();
        self.spread(&from_spine, inner, from_spine.len() == to_spine.len(), 1);
        if let (Some(head), Some(own)) = (from.head, to.head) {
            let neck = spans(skeletons[0], &from.neck, skeletons[0].place(head));
            let own = spans(skeletons[1], &to.neck, skeletons[1].place(own));
            self.spread(&neck, &own, neck.len() == own.len(), 0);
        }
    }

    /// Each bone of `to` takes the mean of the bones of `from` that lie along it. In chains of as
    /// many joints it takes its own counterpart, which is `first` places further on.
    fn spread(&mut self, from: &[Span], to: &[Span], are_alike: bool, first: usize) {
        for (index, &(joint, start, end)) in to.iter().enumerate() {
            if are_alike {
                self.partners[joint] = Some(from[index + first].0);
                continue;
            }
            let overlap = |&(it, from, to): &Span| {
                (it, (to.min(end + 1e-3) - from.max(start)) / (end + 1e-3 - start))
            };
            let shares = Vec::from_iter(from.iter().map(overlap).filter(|it| it.1 > 0.04));
            self.partners[joint] = least(shares.iter().copied(), |it| -it.1).map(|it| it.0);
            if shares.len() > 1 {
                self.blends.insert(joint, shares);
            }
        }
    }

    /// Roots, and tails, jaws and props of one name that hang from partners.
    fn pair_others(
        &mut self,
        [source, target]: [&Skeleton; 2],
        from: &Humanoid,
        to: &Humanoid,
        named: &[Option<usize>],
    ) {
        let root = |skeleton: &Skeleton, body: &Humanoid| {
            let meanings = meanings(skeleton);
            skeleton.ancestry(body.hips).skip(1).find(|&it| meanings[it].is(Part::Root))
        };
        let roots = root(target, to).zip(root(source, from));
        roots.into_iter().for_each(|(joint, partner)| self.partners[joint] = Some(partner));
        // What carries a part of the body is that body's to move.
        let carriers = |skeleton: &Skeleton, body: &Humanoid| {
            let mut carries = vec![false; skeleton.joints.len()];
            for (joint, _) in body.bones() {
                skeleton.ancestry(joint).for_each(|above| carries[above] = true);
            }
            carries
        };
        let (from_carries, to_carries) = (carriers(source, from), carriers(target, to));
        for (joint, &partner) in named.iter().enumerate() {
            let Some(partner) = partner.filter(|_| self.partners[joint].is_none()) else {
                continue;
            };
            let parents = (target.joints[joint].parent, source.joints[partner].parent);
            let hangs_alike = match parents {
                (Some(own), Some(other)) => self.partners[own].or(named[own]) == Some(other),
                (own, other) => own == other,
            };
            let are_roots = target.is_above(joint, to.hips) && source.is_above(partner, from.hips);
            let is_taken = roots.is_some_and(|roots| roots.1 == partner);
            if (are_roots && !is_taken)
                || (hangs_alike && !to_carries[joint] && !from_carries[partner])
            {
                self.partners[joint] = Some(partner);
            }
        }
    }
}

/// A joint, and where its bone starts and ends as shares of its chain's length.
type Span = (usize, f32, f32);

fn spans(skeleton: &Skeleton, chain: &[usize], top: glam::Vec3) -> Vec<Span> {
    let points = Vec::from_iter(chain.iter().map(|&joint| skeleton.place(joint)).chain([top]));
    let lengths = points.array_windows().map(|[from, to]| from.distance(*to));
    let total = lengths.clone().sum::<f32>().max(f32::MIN_POSITIVE);
    let spans = chain.iter().zip(lengths).scan(0.0, |end, (&joint, length)| {
        let start = std::mem::replace(end, *end + length / total);
        Some((joint, start, *end))
    });
    spans.collect()
}

/// For each joint of `target`, the source's of its name, or else of that name in another namespace.
pub(super) fn by_name(source: &Skeleton, target: &Skeleton) -> Vec<Option<usize>> {
    let mut partners = vec![None; target.joints.len()];
    let mut is_taken = vec![false; source.joints.len()];
    let spellings: [fn(&str) -> &str; 2] = [|name| name, without_namespace];
    for spelling in spellings {
        // Joints that share a name pair up in their order.
        let mut free = HashMap::<&str, Vec<usize>>::new();
        for joint in source.all().rev().filter(|&joint| !is_taken[joint]) {
            free.entry(spelling(&source.joints[joint].name)).or_default().push(joint);
        }
        for (joint, partner) in target.joints.iter().zip(&mut partners).filter(|it| it.1.is_none())
        {
            *partner = free.get_mut(spelling(&joint.name)).and_then(Vec::pop);
            partner.iter().for_each(|&taken| is_taken[taken] = true);
        }
    }
    partners
}
