//! Foot IK for a batch: find the ankle targets, adjust the pelvis, then two-bone IK on each leg.

use glam::Vec3;

use super::stance::Tread;
use super::{Feet, PlaceFeet};
use crate::ik::goal::Goals;
use crate::ik::space::{Space, TINY, at_most, at_unit_size, orientation, unit};
use crate::rig::{Batch, NodeId, Scratch};
use crate::simd::{Kernel, Lanes, MAX_WIDTH, Mask, Quats, Vec3s, bundle, carve};

/// The pelvis follows a foot down at most this share of a leg below the highest foot.
const DEEPEST: f32 = 0.7;
/// It keeps each leg within this share of its length, unless the clip has it straighter.
const STRAIGHTEST: f32 = 0.999;

bundle! {
    /// One foot, in the world.
    pub(super) struct Foot<F> {
        /// Where the clip has the hip and the foot, and how it has the foot turned.
        pub hip: Vec3s<F>,
        pub ankle: Vec3s<F>,
        pub rotation: Quats<F>,
        /// Of the leg's two bones.
        pub length: F,
        pub target: Vec3s<F>,
        pub normal: Vec3s<F>,
        /// How far below the target the pelvis takes the foot to be.
        pub sag: F,
        /// Negative where the foot has no ground.
        pub weight: F,
    }
}

/// What the ground says of one foot of one character.
struct Footing {
    /// On the ground.
    spot: Vec3,
    normal: Vec3,
    sag: f32,
    /// Negative where there is no ground, and NaN for a bad goal.
    weight: f32,
}

impl Kernel for (PlaceFeet<'_>, &mut Batch<'_>, &mut Scratch) {
    type Output = ();

    #[inline(always)]
    fn run<F: Lanes>(self) {
        let (mut place, batch, scratch) = self;
        let (solver, mut scratch) = (place.feet, scratch.0.lanes_mut::<F>());
        let feet: &mut [Foot<F>] = carve(&mut scratch, solver.legs.len());
        let floor = match solver.floor {
            Some(floor) => batch.world::<F>(floor),
            None => batch.root::<F>(),
        };
        let axis = floor.linear * Vec3s::splat(solver.floor_normal);
        let floor_normal = unit(at_unit_size(axis));
        let mut good = F::Mask::splat(true);
        for (index, foot) in feet.iter_mut().enumerate() {
            foot.read(batch, solver.legs[index].joints());
            let height = (foot.ankle - floor.translation).dot(floor_normal);
            let lift = (height - axis.dot(floor_normal) * solver.rest_heights[index])
                / (foot.length + TINY);
            place.find_target(index, foot, [height, lift], batch.len);
            good = good & foot.weight.is_finite() & foot.target.is_finite();
        }
        solver.move_pelvis(batch, feet, good);
        for (index, (foot, leg)) in feet.iter().zip(&solver.legs).enumerate() {
            let goals = foot.goals(floor_normal, good);
            leg.solve_lanes(batch, scratch, &goals, &mut place.reports[index..], feet.len());
        }
    }
}

impl PlaceFeet<'_> {
    #[inline(always)]
    fn find_target<F: Lanes>(
        &mut self,
        index: usize,
        foot: &mut Foot<F>,
        [height, lift]: [F; 2],
        lanes: usize,
    ) {
        let (mut asked, mut found) = ([[0.0; MAX_WIDTH]; 5], [[0.0; MAX_WIDTH]; 8]);
        let Vec3s { x, y, z } = foot.ankle;
        for (values, row) in [x, y, z, lift, foot.length].into_iter().zip(&mut asked) {
            values.store(row);
        }
        for (values, row) in [x, y, z, F::zero(), F::one()].into_iter().zip(&mut found) {
            values.store(row);
        }
        self.probe_lanes(index, lanes, &asked, &mut found);
        let mut spot = Vec3s::new(F::load(&found[0]), F::load(&found[1]), F::load(&found[2]));
        let normal = Vec3s::new(F::load(&found[3]), F::load(&found[4]), F::load(&found[5]));
        let (sag, weight) = (F::load(&found[6]), F::load(&found[7]));
        // The height is kept along the normal, so that the sole, not the ankle, meets the slope.
        spot.y += height / normal.y;
        foot.target = (spot - foot.ankle).mul_add(weight.max(F::zero()), foot.ankle);
        (foot.normal, foot.sag, foot.weight) = (normal, sag * weight, weight);
        for (lane, stance) in
            self.stances[index..].iter_mut().step_by(self.feet.legs.len()).enumerate()
        {
            stance.set_target(foot.target.lane(lane));
        }
    }

    /// One row for each argument of [`probe`](Self::probe), and for each number of its result.
    #[inline(never)]
    fn probe_lanes(
        &mut self,
        index: usize,
        lanes: usize,
        asked: &[[f32; MAX_WIDTH]; 5],
        found: &mut [[f32; MAX_WIDTH]; 8],
    ) {
        for lane in 0..lanes.min(MAX_WIDTH) {
            let [x, y, z, lift, length] = asked.each_ref().map(|row| row[lane]);
            let Footing { spot, normal, sag, weight } =
                self.probe(lane, index, Vec3::new(x, y, z), [lift, length]);
            let values = [spot.x, spot.y, spot.z, normal.x, normal.y, normal.z, sag, weight];
            found.iter_mut().zip(values).for_each(|(row, value)| row[lane] = value);
        }
    }

    #[inline(always)]
    fn probe(
        &mut self,
        lane: usize,
        index: usize,
        foot: Vec3,
        [lift, length]: [f32; 2],
    ) -> Footing {
        let (feet, nowhere) =
            (self.feet, |weight| Footing { spot: foot, normal: Vec3::Y, sag: 0.0, weight });
        let stance = &mut self.stances[lane * feet.legs.len() + index];
        if !(stance.weight() > 0.0 && foot.is_finite()) {
            stance.forget();
            return nowhere(stance.weight());
        }
        stance.ride(self.elapsed);
        let spot = if feet.lock > 0.0 { stance.hold(foot, lift, feet.lock * length) } else { foot };
        let found = (self.ground)(self.first + lane, index, spot);
        let Some(ground) = found.filter(|ground| ground.is_finite()) else {
            stance.forget();
            return nowhere(if found.is_some() { f32::NAN } else { -1.0 });
        };
        stance.stand_on(&ground);
        let mut tread = ground.tread();
        if feet.easing > 0.0 {
            let kept = (-3.0 * self.elapsed / feet.easing).exp();
            tread = stance.ease(spot, tread, [lift, length * self.elapsed], kept);
        }
        let Tread { height, normal, sag } = tread;
        Footing { spot: spot.with_y(height), normal, sag, weight: stance.weight() }
    }
}

impl<F: Lanes> Foot<F> {
    #[inline(always)]
    fn read(&mut self, batch: &mut Batch<'_>, [hip, knee, foot]: [NodeId; 3]) {
        let world = batch.world::<F>(foot);
        let knee = batch.world::<F>(knee).translation;
        (self.hip, self.ankle) = (batch.world::<F>(hip).translation, world.translation);
        self.rotation = orientation(&world.linear);
        self.length = (knee - self.hip).length() + (self.ankle - knee).length();
    }

    #[inline(always)]
    fn has_ground(&self) -> F::Mask {
        self.weight.ge(F::zero())
    }

    #[inline(always)]
    fn goals(&self, floor_normal: Vec3s<F>, good: F::Mask) -> Goals<F> {
        let weight = F::select(good & self.has_ground(), self.weight, F::zero());
        let tilt = Quats::arc(
            floor_normal,
            unit((self.normal - floor_normal).mul_add(weight, floor_normal)),
        );
        Goals {
            target: self.target,
            // The target carries the weight. Here it only eases in the limits on the clip's pose.
            weight: (weight * 20.0).min(F::one()),
            pole: Vec3s::zero(),
            twist: F::zero(),
            rotation: tilt * self.rotation,
            good,
            has_pole: F::Mask::splat(false),
            has_rotation: weight.gt(F::zero()),
        }
    }

    /// The most that the pelvis may rise, with the hip now at `hip`: no more than the foot does, and
    /// not so far that the leg cannot reach.
    #[inline(always)]
    fn headroom(&self, hip: Vec3s<F>) -> F {
        let (was, now) = (self.hip - self.ankle, hip - self.target);
        let reach_squared =
            was.length_squared().max(self.length * self.length * (STRAIGHTEST * STRAIGHTEST));
        let aside = now.x.mul_add(now.x, now.z * now.z);
        was.y.min((reach_squared - aside).max(reach_squared * 0.25).sqrt()) - now.y - self.sag
    }
}

impl Feet {
    #[inline(always)]
    fn move_pelvis<F: Lanes>(&self, batch: &mut Batch<'_>, feet: &[Foot<F>], good: F::Mask) {
        let pelvis = self.linkage.joints[0].node;
        let space = Space::<F>::at(batch, pelvis);
        let mut weight = F::zero();
        for foot in feet {
            weight = weight.max(foot.weight);
        }
        let active = good & space.valid & weight.gt(F::zero());
        if self.lean > 0.0 {
            self.lean_with_slope(
                batch,
                feet,
                &space,
                F::select(active, (weight * 20.0).min(F::one()), F::zero()),
            );
        }
        let (mut rise, mut least) = (F::splat(f32::MAX), F::splat(f32::MIN));
        for (foot, leg) in feet.iter().zip(&self.legs) {
            let headroom = foot.headroom(batch.world::<F>(leg.joints()[0]).translation);
            rise = F::select(foot.has_ground(), rise.min(headroom), rise);
            least =
                F::select(foot.has_ground(), least.max(headroom - foot.length * DEEPEST), least);
        }
        let location = batch.basis::<F>(pelvis).location;
        let moved = space.from_world.y.mul_add(rise.max(least), location);
        let moved = Vec3s::select(active & moved.is_finite(), moved, location);
        moved.store(batch.location_mut::<F>(pelvis));
        batch.mark_dirty(pelvis);
    }

    /// Tilts the pelvis by the slope of the feet's rises over the hips. A long body takes all of the
    /// slope along it, and little of that across.
    #[inline(never)]
    fn lean_with_slope<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        feet: &[Foot<F>],
        space: &Space<F>,
        weight: F,
    ) {
        F::enter(
            #[inline(always)]
            || {
                let (zero, up) = (F::zero(), Vec3s::splat(Vec3::Y));
                let (mut middle, mut count) = (Vec3s::zero(), F::splat(TINY));
                for foot in feet {
                    middle +=
                        Vec3s::select(foot.has_ground(), foot.hip - feet[0].hip, Vec3s::zero());
                    count += F::select(foot.has_ground(), F::one(), zero);
                }
                let (middle, mut slope, mut spread) =
                    (middle * count.recip(), Vec3s::zero(), F::splat(TINY));
                for foot in feet {
                    let aside = Vec3s { y: zero, ..foot.hip - feet[0].hip - middle };
                    let aside = Vec3s::select(foot.has_ground(), aside, Vec3s::zero());
                    slope = aside.mul_add(foot.target.y - foot.ankle.y, slope);
                    spread +=
                        (foot.length * foot.length).mul_add(F::splat(0.01), aside.length_squared());
                }
                let leaning = up - at_most(slope * spread.recip(), F::one()) * F::splat(self.lean);
                let (from, to) = (space.from_world * up, space.from_world * leaning);
                let turn = Quats::arc(unit(at_unit_size(from)), unit(at_unit_size(to)));
                let pelvis = &self.linkage.joints[0];
                let incoming = batch.basis::<F>(pelvis.node).rotation;
                let weight = F::select(turn.w.is_finite(), weight, zero);
                pelvis.blend_in(
                    batch,
                    &incoming,
                    &pelvis.read((turn * incoming).normalize()),
                    weight,
                );
            },
        );
    }
}
