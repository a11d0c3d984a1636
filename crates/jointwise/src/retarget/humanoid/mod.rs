//! Which joint of a skeleton is which part of a human body.

mod by_form;
mod by_names;
mod fingers;
mod limbs;

use std::iter::successors;

pub(super) use limbs::{Limb, Limbs};

use super::Skeleton;
use super::geometry::{direction, least, middle};
use super::names::{Meaning, Part};

/// No neck has more joints, with the head and its end.
const MOST_NECK_JOINTS: usize = 8;

#[derive(Debug, Clone)]
pub(super) struct Humanoid {
    pub limbs: Limbs,
    /// It carries the legs and the spine.
    pub hips: usize,
    /// Under the hips, where the legs have a joint to themselves.
    pub pelvis: Option<usize>,
    /// From above the hips up to the chest.
    pub spine: Vec<usize>,
    pub neck: Vec<usize>,
    pub head: Option<usize>,
    pub clavicles: [Option<usize>; 2],
    /// Just past the wrist, where a hand has two joints.
    pub palms: [Option<usize>; 2],
    pub fingers: [[Vec<usize>; 5]; 2],
    pub toes: [Option<usize>; 2],
}

pub(super) fn meanings(skeleton: &Skeleton) -> Vec<Meaning> {
    skeleton.joints.iter().map(|joint| Meaning::of(&joint.name)).collect()
}

impl Humanoid {
    /// By names where they make a body, and otherwise by form.
    pub(super) fn find(skeleton: &Skeleton) -> Option<Self> {
        let meanings = meanings(skeleton);
        let named = by_names::limbs(skeleton, &meanings).filter(|it| it.are_plausible(skeleton));
        let mut limbs = named.or_else(|| by_form::limbs(skeleton, &meanings))?;
        if limbs.is_quadruped(skeleton) {
            return None;
        }
        let pose = &skeleton.evidence()[0];
        let is_crossed = |limbs: &Limbs| {
            let across = |pose: &Vec<_>| direction(pose, limbs.arms[1][0], limbs.arms[0][0]);
            across(pose).dot(limbs.left(pose)) < 0.0
        };
        if named.is_none() && is_crossed(&limbs) {
            limbs.arms.reverse();
        }
        // Names decide the sides unless the body clearly says otherwise, as in a mirrored export.
        let toes = limbs.legs.map(|leg| toe(skeleton, &meanings, leg));
        let by_name = meanings[limbs.legs[0][0]].side.map_or(0.0, |side| 0.3 - 0.6 * side as f32);
        if limbs.handedness(skeleton, toes) + by_name < 0.0 {
            limbs.arms.reverse();
            limbs.legs.reverse();
        }
        // Any four legs of a crab have the form of limbs, but no trunk and head between them.
        let is_whole = |body: &Self| !body.spine.is_empty() && body.head.is_some();
        Self::with_limbs(skeleton, limbs).filter(|body| named.is_some() || is_whole(body))
    }

    /// The body that `limbs` belong to. They need not hang from it: some exports flatten a rig.
    pub(super) fn with_limbs(skeleton: &Skeleton, limbs: Limbs) -> Option<Self> {
        if !limbs.are_plausible(skeleton) {
            return None;
        }
        let meanings = meanings(skeleton);
        let (hips, chest, head) = trunk(skeleton, &meanings, &limbs)?;
        let mut spine = skeleton.between(hips, chest);
        spine.extend((chest != hips).then_some(chest));
        let [left, right] = limbs.thighs();
        let is_own = |&it: &usize| skeleton.is_above(hips, it) && !spine.contains(&it);
        let palms = limbs.arms.map(|[_, elbow, wrist]| {
            let is_near = |it| skeleton.distance(wrist, it) < 0.4 * skeleton.distance(elbow, wrist);
            let is_palm = |&it: &usize| meanings[it].is(Part::Hand) && is_near(it);
            skeleton
                .children(wrist)
                .find(|it| is_palm(it) && meanings[wrist].stem.contains("wrist"))
        });
        let fingers = |side: usize| {
            fingers::fingers(skeleton, &meanings, palms[side].unwrap_or(limbs.arms[side][2]))
        };
        Some(Self {
            limbs,
            hips,
            pelvis: skeleton.common_ancestor(left, right).filter(is_own),
            neck: head.map_or(Vec::new(), |head| skeleton.between(chest, head)),
            head,
            clavicles: limbs.arms.map(|arm| clavicle(skeleton, &meanings, chest, head, arm[0])),
            palms,
            fingers: [fingers(0), fingers(1)],
            toes: limbs.legs.map(|leg| toe(skeleton, &meanings, leg)),
            spine,
        })
    }

    pub(super) fn chest(&self) -> usize {
        self.spine.last().copied().unwrap_or(self.hips)
    }

    /// Each joint that has a part, but the hips, with the one that it follows in a body. Those
    /// that are followed come first.
    pub(super) fn bones(&self) -> Vec<(usize, usize)> {
        let mut bones = Vec::new();
        let mut chain = |top: usize, joints: &mut dyn Iterator<Item = usize>| {
            joints.fold(top, |parent, joint| {
                bones.push((joint, parent));
                joint
            })
        };
        let pelvis = chain(self.hips, &mut self.pelvis.into_iter());
        let chest = chain(self.hips, &mut self.spine.iter().copied());
        chain(chest, &mut self.neck.iter().copied().chain(self.head));
        for side in 0..2 {
            chain(pelvis, &mut self.limbs.legs[side].into_iter().chain(self.toes[side]));
            let arm = self.clavicles[side].into_iter().chain(self.limbs.arms[side]);
            let hand = chain(chest, &mut arm.chain(self.palms[side]));
            for finger in &self.fingers[side] {
                chain(hand, &mut finger.iter().copied());
            }
        }
        bones
    }
}

/// The hips, the chest and the head.
fn trunk(
    skeleton: &Skeleton,
    meanings: &[Meaning],
    limbs: &Limbs,
) -> Option<(usize, usize, Option<usize>)> {
    let (pose, length) = (&skeleton.evidence()[0], limbs.trunk(skeleton));
    let (waist, collar) = (middle(pose, limbs.thighs()), middle(pose, limbs.shoulders()));
    let is_in_limb = |joint| limbs.all().iter().any(|it| skeleton.subtree(it[0]).contains(&joint));
    let fork = skeleton.common_ancestor(limbs.arms[0][0], limbs.arms[1][0]);
    let is_high = |&joint: &usize| (skeleton.place(joint) - waist).dot(collar - waist) > 0.0;
    let named = skeleton.all().filter(|it| meanings[*it].is(Part::Head) && is_high(it));
    let named = named.filter(|&it| !is_in_limb(it)).min_by_key(|&it| {
        (!skeleton.joints[it].bears_skin, !fork.is_some_and(|fork| skeleton.is_above(fork, it)))
    });
    let head = named.or_else(|| head_by_form(skeleton, meanings, limbs, fork?));

    // From the top of the trunk down.
    let line = Vec::from_iter(skeleton.ancestry(head.or(fork)?).skip(usize::from(head.is_some())));
    let distance = |joint: usize, to: glam::Vec3| skeleton.place(joint).distance(to) / length;
    let carries =
        |joint: usize, tops: [usize; 2]| tops.iter().all(|&it| skeleton.is_above(joint, it));
    let below_neck = || line.iter().copied().filter(|&it| !meanings[it].is(Part::Neck));
    let chest = below_neck().find(|&it| carries(it, limbs.shoulders()));
    let chest = chest.filter(|&it| distance(it, collar) < 1.2);
    let chest =
        chest.or_else(|| least(below_neck(), |it| distance(it, waist.lerp(collar, 0.75))))?;
    let fork = skeleton.ancestry(chest).find(|&it| carries(it, limbs.thighs()));
    let hips = fork.filter(|&it| distance(it, waist) < 0.75);
    let mut hips = hips.or_else(|| least(skeleton.ancestry(chest), |it| distance(it, waist)))?;
    // A Biped's thighs hang from its first spine joint.
    if meanings[hips].is(Part::Spine) {
        hips =
            skeleton.joints[hips].parent.filter(|&it| meanings[it].is(Part::Hips)).unwrap_or(hips);
    }
    Some((hips, chest, head))
}

/// Along the branch that goes on from the chest, the first fork or else the last true joint.
fn head_by_form(
    skeleton: &Skeleton,
    meanings: &[Meaning],
    limbs: &Limbs,
    chest: usize,
) -> Option<usize> {
    let (pose, length) = (&skeleton.evidence()[0], limbs.trunk(skeleton));
    let (collar, up) = (middle(pose, limbs.shoulders()), limbs.spine(pose) / length);
    let counts = |joint: usize| {
        let is_limb = limbs.all().iter().any(|limb| skeleton.subtree(joint).contains(&limb[0]));
        skeleton.joints[joint].is_bone && !meanings[joint].is_helper && !is_limb
    };
    let children = |joint| skeleton.children(joint).filter(move |&child| counts(child));
    let height = |top: usize| {
        let offsets = skeleton.subtree(top).map(|joint| skeleton.place(joint) - collar);
        let heights = offsets.map(|it| it.dot(up) - 0.5 * it.reject_from_normalized(up).length());
        heights.fold(f32::MIN, f32::max)
    };
    let top = least(children(chest).filter(|&it| height(it) > -0.1 * length), |it| -height(it))?;
    let only_child =
        |&joint: &usize| children(joint).next().filter(|_| children(joint).count() == 1);
    let chain = Vec::from_iter(successors(Some(top), only_child).take(MOST_NECK_JOINTS));
    // A leaf bone at the top of the skull is far from the head, or stands upright on a neck that leans.
    match chain[..] {
        [.., neck, head, end] if skeleton.subtree(end).len() == 1 => {
            let is_far = skeleton.distance(head, end) > 1.2 * skeleton.distance(neck, head);
            let lean = |from, to| (skeleton.place(to) - skeleton.place(from)).angle_between(up);
            let is_end = is_far || lean(neck, head) - lean(head, end) > 0.25;
            Some(if is_end { head } else { end })
        }
        _ => chain.last().copied(),
    }
}

/// Of the joints between the trunk and the shoulder, the one with the longest bone.
fn clavicle(
    skeleton: &Skeleton,
    meanings: &[Meaning],
    chest: usize,
    head: Option<usize>,
    shoulder: usize,
) -> Option<usize> {
    if !skeleton.is_above(chest, shoulder) {
        let is_named = |it: &Meaning| it.is(Part::Clavicle) || it.is(Part::Shoulder);
        let beside = skeleton.all().filter(|&it| {
            is_named(&meanings[it])
                && meanings[it].side == meanings[shoulder].side
                && it != shoulder
        });
        return beside.min_by_key(|&it| !skeleton.joints[it].bears_skin);
    }
    let mut path = skeleton.between(chest, shoulder);
    path.retain(|&joint| !head.is_some_and(|head| skeleton.is_above(joint, head)));
    path.push(shoulder);
    let bones = path.array_windows().copied();
    least(bones, |[from, to]| -skeleton.distance(from, to)).map(|[from, _]| from)
}

fn toe(skeleton: &Skeleton, meanings: &[Meaning], [_, knee, ankle]: Limb) -> Option<usize> {
    let shin = skeleton.distance(knee, ankle);
    let under = || {
        let is_apart = move |&it: &usize| skeleton.distance(ankle, it) > 0.05 * shin;
        skeleton.subtree(ankle).skip(1).filter(is_apart)
    };
    let named = under().filter(|&it| meanings[it].is(Part::Toe));
    named.min_by_key(|&it| !skeleton.joints[it].is_bone).or_else(|| {
        let is_heel = |joint: usize| meanings[joint].stem.contains("heel");
        let children = under().filter(|&it| skeleton.joints[it].parent == Some(ankle));
        least(children.filter(|&it| !is_heel(it)), |it| -skeleton.distance(ankle, it))
    })
}
