//! Whether a map leaves a limb out.

use super::Skeleton;
use super::humanoid::Humanoid;
use super::map::{Map, Override};
use crate::Error;

/// A source with fewer joints than this is a part of a body or a prop, and owes no limbs.
const BODY: usize = 10;

impl Map {
    /// Refuses a map by names that leaves a limb out, unless `overrides` say that it may.
    pub(super) fn check(
        &self,
        source: &Skeleton,
        target: &Skeleton,
        overrides: &[Override],
    ) -> Result<(), Error> {
        let mut is_followed = vec![false; source.joints.len()];
        self.pairs().for_each(|(_, partner)| is_followed[partner] = true);
        let mut is_settled = Vec::from_iter(self.partners.iter().map(Option::is_some));
        overrides.iter().for_each(|&(joint, _)| is_settled[joint] = true);
        let bones = |it: &Skeleton| Vec::from_iter(it.all().filter(|&at| it.joints[at].is_bone));
        let loose = |body: &Humanoid, is_paired: &[bool]| {
            Vec::from_iter(body.limbs.all().into_iter().flatten().filter(|&it| !is_paired[it]))
        };
        let is_body = |it: &Skeleton| bones(it).len() >= BODY;
        let refuse = |why: String| Err(Error::Unmapped { why });
        match &self.bodies {
            [Some(_), Some(_)] => return Ok(()),
            [None, Some(to)] if is_body(source) && !loose(to, &is_settled).is_empty() => {
                return refuse(format!(
                    "the motion is no humanoid with two arms and two legs, so nothing in it moves \
                     the character's {}; its joints are {}",
                    target.listed(&loose(to, &is_settled)),
                    source.listed(&bones(source)),
                ));
            }
            [Some(from), None] if overrides.is_empty() && is_body(target) => {
                if let joints @ [_, ..] = &loose(from, &is_followed)[..] {
                    return refuse(format!(
                        "the character is no humanoid with two arms and two legs, so nothing in it \
                         follows the motion's {}; its joints are {}",
                        source.listed(joints),
                        target.listed(&bones(target)),
                    ));
                }
            }
            _ => {}
        }
        let (idle, unused) =
            (loose_chains(target, &is_settled), loose_chains(source, &is_followed));
        let is_empty = self.pairs().next().is_none();
        if is_empty || (overrides.is_empty() && !idle.is_empty() && !unused.is_empty()) {
            let [idle, unused] = [(idle, target), (unused, source)]
                .map(|(chains, it)| it.listed(&if is_empty { bones(it) } else { chains }));
            return refuse(format!(
                "the character's {idle} and the motion's {unused} have no partners: skeletons that \
                 are not both humanoids need joints of the same names"
            ));
        }
        Ok(())
    }
}

/// The bones without a partner that are, or hang from, a chain of three such.
fn loose_chains(skeleton: &Skeleton, is_paired: &[bool]) -> Vec<usize> {
    let mut carries = is_paired.to_vec();
    for joint in skeleton.all().rev() {
        if let Some(parent) = skeleton.joints[joint].parent {
            carries[parent] |= carries[joint];
        }
    }
    let is_loose = |&joint: &usize| !carries[joint] && skeleton.joints[joint].is_bone;
    let chain = |joint| Vec::from_iter(skeleton.ancestry(joint).take(3).take_while(is_loose));
    let mut joints = Vec::from_iter(skeleton.all().map(chain).filter(|it| it.len() == 3).flatten());
    joints.sort_unstable();
    joints.dedup();
    joints
}
