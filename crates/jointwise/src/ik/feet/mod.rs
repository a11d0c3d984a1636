//! Foot IK (foot placement) with pelvis adjustment: fits a clip to uneven ground.

mod gait;
mod ground;
mod kernel;
mod lean;
mod leg;
mod pelvis;
mod planner;
mod probing;
mod sole;
mod stage;
mod stance;
mod step;
mod survey;
mod watch;

use std::collections::{BTreeMap, HashSet};

use glam::Vec3;

pub use ground::Ground;
pub(super) use stage::PlaceFeet;
pub use stance::Stance;

use super::limit::{Limit, unit_axis};
use super::linkage::{Linkage, share};
use super::report::Report;
use super::stage::GoalSolver;
use super::two_bone::TwoBone;
use crate::Error;
use crate::rig::{NodeId, Poses, Rig, Stage};
use crate::simd::{Scalar, lanes_in};
use lean::Lean;
use sole::{Sole, Standing};

/// Fits a clip that was made for a flat floor to the real ground, for any number of legs.
///
/// Each foot stays as high over the ground as the clip has it over the floor, and its sole tilts
/// with the ground. Where that has edges, a swinging foot looks ahead to where it will land, lifts
/// over them, and lands on a tread. The pelvis goes down or up to where the lowest foot needs it,
/// and a body on three legs or more also leans with the slope. Up is +y.
///
/// ```
/// use jointwise::glam::Vec3;
/// use jointwise::ik::{Feet, Ground, Report, Stance};
/// use jointwise::{Poses, Rig, Transform};
///
/// let mut rig = Rig::new();
/// let mut add = |name, parent, x, y| rig.add(name, parent, Transform::from_location(Vec3::new(x, y, 0.0)));
/// let hips = add("hips", None, 0.0, 0.9)?;
/// let mut ankles = Vec::new();
/// for x in [0.1, -0.1] {
///     let thigh = add("thigh", Some(hips), x, 0.0)?;
///     let knee = add("knee", Some(thigh), 0.0, -0.45)?;
///     ankles.push(add("ankle", Some(knee), 0.0, -0.45)?);
/// }
/// let feet = Feet::new(&rig, hips, &ankles)?;
///
/// let kerb = |_instance, _foot, at: Vec3| Some(Ground::new(if at.x > 0.0 { 0.1 } else { -0.1 }, Vec3::Y));
/// let mut poses = Poses::new(&rig, 1);
/// let (mut stances, mut reports) = ([Stance::default(); 2], [Report::default(); 2]);
/// poses.run(feet.solve(1.0 / 60.0, &kerb, &mut stances, &mut reports))?;
///
/// assert!((reports[0].position().y - 0.1).abs() < 1e-5);
/// assert!((poses.world(0, hips)?.translation.y - 0.8).abs() < 1e-5);
/// # Ok::<(), jointwise::Error>(())
/// ```
#[doc(alias("foot IK", "foot placement"))]
#[derive(Debug, Clone, PartialEq)]
pub struct Feet {
    /// From the pelvis to every foot.
    linkage: Linkage,
    legs: Vec<TwoBone>,
    /// `None` for the instance's root matrix.
    floor: Option<NodeId>,
    floor_normal: Vec3,
    /// Those of the feet and the nodes under them.
    boxes: Vec<(NodeId, [Vec3; 2])>,
    soles: Vec<Sole>,
    /// 1 for a joint above the pelvis that goes with the ground, and -1 for a child that does not.
    riders: Vec<(NodeId, f32)>,
    lean: Lean,
    lock: f32,
    easing: f32,
}

impl Feet {
    /// Finds a leg for each of `tips`, the ankles: it starts at the first joint that serves that
    /// foot alone and whose bone points toward it.
    ///
    /// # Errors
    /// If an id is stale, there is no tip, or one has no two bones of its own under `pelvis`.
    pub fn new(rig: &Rig, pelvis: NodeId, tips: &[NodeId]) -> Result<Self, Error> {
        let linkage = Linkage::new(rig, pelvis, tips)?;
        let served = feet_served(&linkage);
        let leg = |&tip: &usize| {
            let [root, tip] =
                [hip_of(&linkage, &served, tip)?, tip].map(|at| linkage.joints[at].node);
            let mut leg = TwoBone::new(rig, root, tip)?;
            leg.is_leg = true;
            Ok::<_, Error>(leg)
        };
        let legs: Vec<_> = linkage.tips.iter().map(leg).collect::<Result<_, _>>()?;
        if legs.is_empty() {
            return Err(Error::invalid("a solver for feet", "needs at least one tip"));
        }
        let lean = match linkage.tips[..] {
            [_] => Lean::Share(0.0),
            [first, second] => {
                let hips = [hip_of(&linkage, &served, first)?, hip_of(&linkage, &served, second)?];
                let bones = linkage.upward(first).take_while(|&joint| joint != hips[0]);
                let leg: f64 = bones.map(|joint| linkage.bone(joint)).sum();
                Lean::of_biped((linkage.span(hips[0], hips[1]).length() / leg) as f32)
            }
            _ => Lean::Share(1.0),
        };
        let (floor, floor_normal, boxes, soles) = (None, Vec3::Y, Vec::new(), Vec::new());
        let (riders, lock, easing) = (Vec::new(), 0.0, 0.0);
        Self { linkage, legs, floor, floor_normal, boxes, soles, riders, lean, lock, easing }
            .measure(rig)
    }

    /// Measures the soles on the mesh. `boxes` holds the least and the greatest corner of what a
    /// node carries, in its own space; those of other nodes than feet and toes are passed over.
    /// Without any, a sole's size is guessed from the joints.
    ///
    /// # Errors
    /// If an id is stale, or a box of a foot is not finite.
    pub fn with_boxes(mut self, rig: &Rig, boxes: &[(NodeId, [Vec3; 2])]) -> Result<Self, Error> {
        let mut own = HashSet::new();
        for leg in &self.legs {
            own.extend(rig.subtree(leg.joints()[2])?);
        }
        self.boxes = boxes.iter().filter(|(node, _)| own.contains(node)).copied().collect();
        let bad = self.boxes.iter().find(|(_, [low, high])| !(low.is_finite() && high.is_finite()));
        match bad {
            Some(&(node, _)) => Err(Error::not_finite(format!("the box of `{}`", rig.name(node)?))),
            None => self.measure(rig),
        }
    }

    /// Each joint above the pelvis that `bears_skin` goes up and down with the ground of the highest
    /// foot, so that heels with some weight on a root joint do not stretch. No other node moves
    /// with it. The locations of such a joint and its children must be set again before each solve.
    ///
    /// # Errors
    /// If an id is stale.
    pub fn with_skinned(
        mut self,
        rig: &Rig,
        bears_skin: impl Fn(NodeId) -> bool,
    ) -> Result<Self, Error> {
        let mut ways = BTreeMap::<NodeId, f32>::new();
        let mut node = self.linkage.joints[0].node;
        while let Some(parent) = rig.parent(node)? {
            node = parent;
            if bears_skin(node) {
                *ways.entry(node).or_default() += 1.0;
                rig.children(node)?.for_each(|child| *ways.entry(child).or_default() -= 1.0);
            }
        }
        self.riders = ways.into_iter().filter(|&(_, way)| way != 0.0).collect();
        Ok(self)
    }

    /// The floor that the clip was made for is the plane through the origin of `node` with `normal`
    /// in its frame. The default is y = 0 under the instance's root matrix.
    ///
    /// # Errors
    /// If the id is stale or under the pelvis, or `normal` is zero or not finite.
    pub fn with_floor(self, rig: &Rig, node: NodeId, normal: Vec3) -> Result<Self, Error> {
        if rig.subtree(self.linkage.joints[0].node)?.any(|under| under == node) {
            return Err(Error::invalid(
                format!("the floor `{}`", rig.name(node)?),
                "moves with the pelvis",
            ));
        }
        Self { floor: Some(node), floor_normal: unit_axis("the floor's normal", normal)?, ..self }
            .measure(rig)
    }

    /// As [`TwoBone::with_limits`], for every leg.
    ///
    /// # Errors
    /// If a limit is not valid.
    pub fn with_limits(mut self, limits: &[(NodeId, Limit)]) -> Result<Self, Error> {
        self.linkage.set_limits(limits)?;
        self.with_legs(|leg| leg.with_limits(limits))
    }

    /// As [`TwoBone::with_soft`], for every leg.
    ///
    /// # Errors
    /// If `soft` is not from 0 to 1.
    pub fn with_soft(self, soft: f32) -> Result<Self, Error> {
        self.with_legs(|leg| leg.with_soft(soft))
    }

    /// As [`TwoBone::with_tolerance`], for every leg.
    ///
    /// # Errors
    /// If either is negative or not finite.
    pub fn with_tolerance(self, distance: f32, angle: f32) -> Result<Self, Error> {
        self.with_legs(|leg| leg.with_tolerance(distance, angle))
    }

    /// The share of the slope between the feet that the body leans by. The default is 1 for
    /// three legs or more. On two, only hips that are wide for their legs roll, as far as they must.
    ///
    /// # Errors
    /// If `lean` is not from 0 to 1.
    pub fn with_lean(self, lean: f32) -> Result<Self, Error> {
        Ok(Self { lean: Lean::Share(share("`lean`", lean)?), ..self })
    }

    /// Holds a planted foot where it landed while the clip slides it by up to `lock` of the leg's
    /// length, and lets go as it lifts. A foot is planted within 2% of that length of its height at
    /// rest. The default is 0.
    ///
    /// # Errors
    /// If `lock` is not from 0 to 1.
    pub fn with_lock(self, lock: f32) -> Result<Self, Error> {
        Ok(Self { lock: share("`lock`", lock)?, ..self })
    }

    /// Slows the pelvis on ground with edges by about `seconds` more than it is by itself. A foot
    /// that steps down may then wait for it. The default is 0.
    ///
    /// # Errors
    /// If `seconds` is negative or not finite.
    pub fn with_easing(self, seconds: f32) -> Result<Self, Error> {
        Ok(Self { easing: check_seconds("`easing`", seconds)?, ..self })
    }

    /// One for each foot, in order.
    pub fn legs(&self) -> &[TwoBone] {
        &self.legs
    }

    /// A stage that places the feet of every character, `elapsed` seconds after the last time.
    ///
    /// `ground(instance, foot, point)` gives the ground at a point in the world, which is about as
    /// high as that foot's last ground: the highest that is no roof, or `None`. It is called from
    /// any thread: under each foot, at one spot ahead, and near an edge at some dozens.
    /// `stances` and `reports` hold one for each foot of instance 0, then of instance 1, and so on.
    /// Ground that is not finite is a bad goal, for that character alone.
    pub fn solve<'a>(
        &'a self,
        elapsed: f32,
        ground: &'a (dyn Fn(usize, usize, Vec3) -> Option<Ground> + Sync),
        stances: &'a mut [Stance],
        reports: &'a mut [Report],
    ) -> impl Stage + 'a {
        PlaceFeet::new(self, elapsed, ground, stances, reports)
    }

    pub(super) fn linkage(&self) -> &Linkage {
        &self.linkage
    }

    /// The nodes besides the pelvis whose locations it may write.
    pub(crate) fn shifted(&self) -> impl Iterator<Item = NodeId> {
        self.riders.iter().map(|&(node, _)| node)
    }

    pub(super) fn cost(&self) -> usize {
        self.legs.len() * 700
    }

    pub(super) fn scratch_lanes(&self) -> usize {
        let legs = self.legs.iter().map(GoalSolver::scratch_lanes).max().unwrap_or(0);
        legs + self.legs.len() * lanes_in::<probing::Foot<Scalar>>()
    }

    fn with_legs(self, change: impl Fn(TwoBone) -> Result<TwoBone, Error>) -> Result<Self, Error> {
        Ok(Self { legs: self.legs.into_iter().map(change).collect::<Result<_, _>>()?, ..self })
    }

    fn measure(mut self, rig: &Rig) -> Result<Self, Error> {
        let mut rest = Poses::new(rig, 1);
        let floor = self.floor.map(|floor| rest.world(0, floor)).transpose()?.unwrap_or_default();
        // A floor that is scaled to zero at rest has no heights; feet then count as never lifted.
        let into_floor = crate::math::invert_affine(floor).unwrap_or(glam::Affine3A::ZERO);
        let mut standing =
            Standing { rest: &mut rest, into_floor, up: self.floor_normal, boxes: &self.boxes };
        let soles = self.legs.iter().map(|leg| standing.measure(leg.joints()));
        self.soles = soles.collect::<Result<_, _>>()?;
        Ok(self)
    }
}

/// How many tips are at or under each joint.
fn feet_served(linkage: &Linkage) -> Vec<usize> {
    let mut served = vec![0; linkage.joints.len()];
    linkage.tips.iter().flat_map(|&tip| linkage.upward(tip)).for_each(|joint| served[joint] += 1);
    served
}

/// Passes over bones that lead sideways, as a collar bone does.
fn hip_of(linkage: &Linkage, served: &[usize], tip: usize) -> Result<usize, Error> {
    let own: Vec<usize> = linkage.upward(tip).take_while(|&at| at > 0 && served[at] == 1).collect();
    let leads_down = |pair: &&[usize]| {
        let [bone, leg] = [pair[0], tip].map(|to| linkage.span(pair[1], to).normalize_or_zero());
        bone.dot(leg) > 0.4
    };
    let hip =
        own.get(1..).unwrap_or_default().windows(2).rev().find(leads_down).map(|pair| pair[1]);
    hip.or(own.get(2).copied()).ok_or_else(|| no_leg(linkage, tip))
}

fn no_leg(linkage: &Linkage, tip: usize) -> Error {
    let why = format!("needs two bones of its own under `{}`", linkage.name(0));
    Error::invalid(format!("the foot `{}`", linkage.name(tip)), why)
}

fn check_seconds(what: &str, seconds: f32) -> Result<f32, Error> {
    let valid = seconds.is_finite() && seconds >= 0.0;
    valid.then_some(seconds).ok_or_else(|| Error::invalid(what, "must be finite, and 0 or more"))
}
