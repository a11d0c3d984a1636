//! From lanes to the caller's ground and back. On even ground a foot takes one probe, and the lanes
//! do the rest; any other character goes to the planner.

use std::cell::{Cell, RefCell};

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

use super::PlaceFeet;
use super::ground::Relief;
use super::lean::Footing;
use super::leg::Leg;
use super::planner::Planner;
use super::watch::Watch;
use crate::rig::Batch;
use crate::simd::{Lanes, Quats, Vec3s, bundle};

bundle! {
    /// One foot, in the world.
    pub(super) struct Foot<F> {
        /// Where the clip has the hip and the foot, and how it has the foot turned.
        pub hip: Vec3s<F>,
        pub ankle: Vec3s<F>,
        pub rotation: Quats<F>,
        /// Where the hip is once the pelvis has leaned.
        pub leaned_hip: Vec3s<F>,
        /// Of the ankle over the clip's floor, and in legs over where it is at rest.
        pub height: F,
        pub lift: F,
        /// The sum and the difference of the leg's two bones.
        pub length: F,
        pub folded: F,
        /// A spot of even ground, until that is made the ankle's target.
        pub target: Vec3s<F>,
        /// The ground's rise along x and z.
        pub slope: [F; 2],
        /// Negative where the foot has no ground, and NaN for a bad goal.
        pub weight: F,
    }
}

/// Where the pelvis goes.
#[derive(Clone, Copy)]
pub(super) struct Carriage<F> {
    /// The planner's weight; 0 on even ground, where the lanes find the rise.
    pub planned: F,
    pub rise: F,
    /// As a slope along x and z.
    pub lean: [F; 2],
}

impl<F: Lanes> Foot<F> {
    #[inline(always)]
    fn set(&mut self, lane: usize, target: Vec3, slope: Vec2, weight: f32) {
        self.target.x.set_lane(lane, target.x);
        self.target.y.set_lane(lane, target.y);
        self.target.z.set_lane(lane, target.z);
        self.slope[0].set_lane(lane, slope.x);
        self.slope[1].set_lane(lane, slope.y);
        self.weight.set_lane(lane, weight);
    }

    #[inline(always)]
    fn turn(&mut self, lane: usize, by: Quat) {
        let Quats { x, y, z, w } = &mut self.rotation;
        let turned = by * Quat::from_xyzw(x.lane(lane), y.lane(lane), z.lane(lane), w.lane(lane));
        for (part, value) in [x, y, z, w].into_iter().zip(turned.to_array()) {
            part.set_lane(lane, value);
        }
    }

    #[inline(always)]
    fn leg(&self, lane: usize) -> Leg {
        Leg {
            hip: self.hip.lane(lane),
            ankle: self.ankle.lane(lane),
            height: self.height.lane(lane),
            lift: self.lift.lane(lane),
            length: self.length.lane(lane),
            folded: self.folded.lane(lane),
        }
    }
}

impl PlaceFeet<'_> {
    /// Finds the ground of `foot`, the one at `index`. Gives the lanes, as bits, where it is uneven.
    #[inline(never)]
    pub(super) fn probe_even<F: Lanes>(
        &mut self,
        index: usize,
        foot: &mut Foot<F>,
        lanes: usize,
    ) -> u32 {
        let (count, lock, mut uneven) = (self.feet.legs.len(), self.feet.lock, 0);
        for lane in 0..lanes.min(F::WIDTH) {
            let (stance, ankle) = (&mut self.stances[lane * count + index], foot.ankle.lane(lane));
            let weight = stance.weight();
            let floor = ankle.with_y(ankle.y - foot.height.lane(lane));
            if !(weight > 0.0 && floor.is_finite()) {
                stance.forget();
                foot.weight.set_lane(lane, weight);
                continue;
            }
            let probe = |point| (self.ground)(self.first + lane, index, point);
            let last = match &stance.step {
                Some(step) => step.ground,
                None if stance.is_watching => stance.watch.spot.y,
                None => floor.y,
            };
            let Some(ground) = probe(floor.with_y(last + stance.ground_velocity.y * self.elapsed))
            else {
                stance.is_watching = false;
                uneven |= 1 << lane;
                continue;
            };
            if !ground.is_finite() || (ground.relief == Relief::Nowhere && stance.step.is_none()) {
                // What it knew of steps stays, so that it goes on from there in the next frame.
                if stance.step.is_some() {
                    stance.missed += self.elapsed;
                }
                foot.weight.set_lane(lane, if ground.is_finite() { -1.0 } else { f32::NAN });
                continue;
            }
            if ground.relief != Relief::Even || stance.step.is_some() {
                let last = stance.is_watching.then_some(&stance.watch);
                stance.watch = Watch::after(last, &foot.leg(lane), &ground, self.elapsed, probe);
                stance.is_watching = ground.relief != Relief::Nowhere;
                uneven |= u32::from(stance.step.is_some() || stance.watch.wary > 0.0) << lane;
                if stance.step.is_some() {
                    continue;
                }
            } else {
                stance.is_watching = false;
            }
            let (slope, mut spot) = (ground.slope(), ankle.with_y(ground.height));
            if lock > 0.0 {
                let (lift, most) = (foot.lift.lane(lane), lock * foot.length.lane(lane));
                stance.ground_velocity = ground.velocity;
                let slip = stance.hold(ankle, lift, most, self.elapsed);
                spot += Vec3::new(slip.x, slope.dot(slip), slip.y);
            }
            foot.set(lane, spot, slope, weight);
        }
        uneven
    }

    /// Plans one character, over a clip's `floor` that is given as a point and a normal.
    #[inline(never)]
    pub(super) fn plan<F: Lanes>(
        &mut self,
        batch: &mut Batch<'_>,
        lane: usize,
        floor: [Vec3; 2],
        feet: &mut [Foot<F>],
        carriage: &mut Carriage<F>,
    ) {
        let stances = &mut self.stances[lane * feet.len()..][..feet.len()];
        let is_bad = Cell::new(false);
        if feet.iter().any(|foot| foot.weight.lane(lane).is_nan()) {
            return;
        }
        let missed =
            stances.iter_mut().map(|it| std::mem::take(&mut it.missed)).fold(0.0, f32::max);
        let shared = RefCell::new(&mut *feet);
        let plan = Planner {
            feet: self.feet,
            seconds: self.elapsed + missed,
            probe: &|foot, point| (self.ground)(self.first + lane, foot, point),
            leg: &|foot| shared.borrow()[foot].leg(lane),
            turn: &|foot, by| shared.borrow_mut()[foot].turn(lane, by),
            floor,
            stances,
            is_bad: &is_bad,
        }
        .plan(batch, lane);
        for (foot, stance) in feet.iter_mut().zip(stances) {
            let (ankle, weight) = (foot.ankle.lane(lane), stance.weight());
            match &stance.step {
                _ if is_bad.get() => foot.set(lane, ankle, Vec2::ZERO, f32::NAN),
                Some(step) if step.is_idle => foot.set(lane, ankle, Vec2::ZERO, -1.0),
                Some(step) => foot.set(lane, stance.target, step.slope, weight),
                None => foot.set(lane, ankle, Vec2::ZERO, 0.0),
            }
            if plan.is_even {
                stance.step = None;
            }
        }
        carriage.planned.set_lane(lane, plan.weight);
        carriage.rise.set_lane(lane, plan.rise);
        carriage.set_lean(lane, plan.lean);
    }

    #[inline(always)]
    pub(super) fn note_targets<F: Lanes>(
        &mut self,
        index: usize,
        foot: &mut Foot<F>,
        lanes: usize,
    ) {
        for lane in 0..lanes.min(F::WIDTH) {
            let stance = &mut self.stances[lane * self.feet.legs.len() + index];
            stance.target = foot.target.lane(lane);
            if stance.is_refused {
                stance.is_refused = false;
                foot.weight.set_lane(lane, f32::NAN);
            }
        }
    }

    /// For the characters on even ground, once their feet have targets.
    #[inline(never)]
    pub(super) fn lean_on_even<F: Lanes>(
        &self,
        feet: &[Foot<F>],
        lanes: usize,
        carriage: &mut Carriage<F>,
    ) {
        for lane in 0..lanes.min(F::WIDTH) {
            if carriage.planned.lane(lane) == 0.0 {
                let standing = feet.iter().filter(|foot| foot.weight.lane(lane) >= 0.0);
                let footings = standing.map(|foot| Footing {
                    hip: foot.hip.lane(lane).xz(),
                    rise: foot.target.y.lane(lane) - foot.ankle.y.lane(lane),
                    slope: Vec2::new(foot.slope[0].lane(lane), foot.slope[1].lane(lane))
                        * foot.weight.lane(lane),
                    length: foot.length.lane(lane),
                });
                carriage.set_lean(lane, self.feet.lean.slope(footings));
            }
        }
    }
}

impl<F: Lanes> Carriage<F> {
    #[inline(always)]
    fn set_lean(&mut self, lane: usize, lean: Vec2) {
        self.lean[0].set_lane(lane, lean.x);
        self.lean[1].set_lane(lane, lean.y);
    }
}
