//! Foot IK for a batch: find the ankle targets, adjust the pelvis, then two-bone IK on each leg.

use glam::Vec3;

use super::leg::STRAIGHTEST;
use super::pelvis::HANDOVER;
use super::probing::{Carriage, Foot};
use super::{Feet, PlaceFeet};
use crate::ik::goal::Goals;
use crate::ik::space::{Space, TINY, at_unit_size, orientation, unit};
use crate::rig::{Batch, NodeId, Scratch};
use crate::simd::{Kernel, Lanes, Mask, Quats, Vec3s, carve};

/// On even ground, the pelvis follows a foot down at most this share of a leg below the highest.
const DEEPEST: f32 = 0.7;

/// The sine of half the least angle between thigh and shin: a knee bends by about 160°.
const TIGHTEST: f32 = 0.17;
/// An ankle also stays this share of a leg further from its hip than with the knee folded flat.
const UNFOLDED: f32 = 0.09;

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
        let mut uneven = 0;
        for (index, foot) in feet.iter_mut().enumerate() {
            foot.read(batch, solver.legs[index].joints());
            foot.height = (foot.ankle - floor.translation).dot(floor_normal);
            let rest = axis.dot(floor_normal) * solver.soles[index].rest_height;
            foot.lift = (foot.height - rest) / (foot.length + TINY);
            uneven |= place.probe_even(index, foot, batch.len);
            foot.stand_on_spot();
        }
        let mut carriage = Carriage { planned: F::zero(), rise: F::zero(), lean: [F::zero(); 2] };
        while uneven != 0 {
            let lane = uneven.trailing_zeros() as usize;
            let floor = [floor.translation.lane(lane), floor_normal.lane(lane)];
            place.plan(batch, lane, floor, feet, &mut carriage);
            uneven &= uneven - 1;
        }
        let mut good = F::Mask::splat(true);
        for (index, foot) in feet.iter_mut().enumerate() {
            place.note_targets(index, foot, batch.len);
            good = good & foot.weight.is_finite() & foot.target.is_finite();
        }
        if !solver.lean.is_none() {
            place.lean_on_even(feet, batch.len, &mut carriage);
        }
        let (pelvis, rise) = solver.move_pelvis(batch, feet, &carriage, good);
        if !solver.riders.is_empty() {
            solver.move_riders(batch, feet, rise, good);
        }
        // A pelvis joint may lie behind the hips, and a way out from there would add to the stride.
        let middle = match &*feet {
            [first, second] => (first.hip + second.hip) * F::splat(0.5),
            _ => pelvis,
        };
        for (index, (foot, leg)) in feet.iter_mut().zip(&solver.legs).enumerate() {
            foot.pass_hip(middle, rise);
            let goals = foot.goals(floor_normal, good);
            leg.solve_lanes(batch, scratch, &goals, &mut place.reports[index..], solver.legs.len());
        }
    }
}

impl<F: Lanes> Foot<F> {
    /// It starts without weight.
    #[inline(always)]
    fn read(&mut self, batch: &mut Batch<'_>, [hip, knee, foot]: [NodeId; 3]) {
        let world = batch.world::<F>(foot);
        let knee = batch.world::<F>(knee).translation;
        (self.hip, self.ankle) = (batch.world::<F>(hip).translation, world.translation);
        self.rotation = orientation(&world.linear);
        let (thigh, shin) = ((knee - self.hip).length(), (self.ankle - knee).length());
        (self.length, self.folded) = (thigh + shin, (thigh - shin).abs());
        (self.target, self.slope, self.weight) = (self.ankle, [F::zero(); 2], F::zero());
    }

    #[inline(always)]
    fn steepness_squared(&self) -> F {
        self.slope[0].mul_add(self.slope[0], self.slope[1] * self.slope[1])
    }

    #[inline(always)]
    fn stand_on_spot(&mut self) {
        // The height is kept along the normal, so that the sole, not the ankle, meets the slope.
        self.target.y += self.height * (self.steepness_squared() + 1.0).sqrt();
        self.target = (self.target - self.ankle).mul_add(self.weight.max(F::zero()), self.ankle);
    }

    #[inline(always)]
    fn has_ground(&self) -> F::Mask {
        self.weight.ge(F::zero())
    }

    #[inline(always)]
    fn goals(&self, floor_normal: Vec3s<F>, good: F::Mask) -> Goals<F> {
        let weight = F::select(good & self.has_ground(), self.weight, F::zero());
        let normal = unit(Vec3s::new(-self.slope[0], F::one(), -self.slope[1]));
        let tilt =
            Quats::arc(floor_normal, unit((normal - floor_normal).mul_add(weight, floor_normal)));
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

    /// Takes the target outward, past a hip that has gone up by `rise`, where the knee would
    /// otherwise fold flat. A fold that the clip has stays. Outward is away from `middle`.
    #[inline(always)]
    fn pass_hip(&mut self, middle: Vec3s<F>, rise: F) {
        let [folded, length] = [self.folded * self.folded, self.length * self.length];
        let unfolded = self.folded + self.length * UNFOLDED;
        let nearest_squared =
            folded.lerp(length, F::splat(TIGHTEST * TIGHTEST)).max(unfolded * unfolded);
        let mut now = self.target - self.leaned_hip;
        now.y -= rise;
        let is_near = now.length_squared().lt(nearest_squared * 4.0) & self.has_ground();
        if !is_near.any() {
            return;
        }
        let nearest = nearest_squared.sqrt();
        let outward = unit(Vec3s::new(self.hip.x - middle.x, F::zero(), self.hip.z - middle.z));
        let own = way_round(self.ankle - self.hip, outward, nearest);
        let aside = outward * (way_round(now, outward, nearest) - own).max(F::zero());
        let climb = self.slope[0].mul_add(aside.x, self.slope[1] * aside.z);
        let passing = self.target + Vec3s::new(aside.x, climb, aside.z);
        self.target = Vec3s::select(is_near, passing, self.target);
    }

    /// How far the pelvis rises for the leg to be as the clip has it, and the most for it to reach.
    #[inline(always)]
    fn headroom(&self) -> [F; 2] {
        let (was, now) = (self.hip - self.ankle, self.leaned_hip - self.target);
        let reach_squared =
            was.length_squared().max(self.length * self.length * (STRAIGHTEST * STRAIGHTEST));
        let aside = now.x.mul_add(now.x, now.z * now.z);
        [was.y - now.y, (reach_squared - aside).max(reach_squared * 0.25).sqrt() - now.y]
    }
}

/// Moves `node`, whose basis is in `space`, up in the world.
#[inline(always)]
fn raise<F: Lanes>(batch: &mut Batch<'_>, node: NodeId, space: &Space<F>, by: F, active: F::Mask) {
    let location = batch.basis::<F>(node).location;
    let moved = space.from_world.y.mul_add(by, location);
    let moved = Vec3s::select(active & moved.is_finite(), moved, location);
    moved.store(batch.location_mut::<F>(node));
    batch.mark_dirty(node);
}

/// How far `offset` goes along the unit vector `outward` to be `radius` long or more. It follows a
/// parabola round that ball, as the ball's own edge would fling the foot aside.
#[inline(always)]
fn way_round<F: Lanes>(offset: Vec3s<F>, outward: Vec3s<F>, radius: F) -> F {
    let (out, squared) = (offset.dot(outward), offset.length_squared());
    let parabola = radius - (squared - out * out) / (radius * 2.0 + TINY);
    (parabola - out).min(radius * 2.0 - squared.sqrt()).max(F::zero())
}

impl Feet {
    /// Gives where the clip had the pelvis, and how far it went up.
    #[inline(always)]
    fn move_pelvis<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        feet: &mut [Foot<F>],
        carriage: &Carriage<F>,
        good: F::Mask,
    ) -> (Vec3s<F>, F) {
        let pelvis = self.linkage.joints[0].node;
        let space = Space::<F>::at(batch, pelvis);
        let mut weight = carriage.planned;
        for foot in &*feet {
            weight = weight.max(foot.weight);
        }
        let active = good & space.valid & weight.gt(F::zero());
        if !self.lean.is_none() {
            let weight = F::select(active, (weight * 20.0).min(F::one()), F::zero());
            self.lean_pelvis(batch, &carriage.lean, &space, weight);
        }
        let (mut rise, mut least, mut most) =
            (F::splat(f32::MAX), F::splat(f32::MIN), F::splat(f32::MAX));
        for (foot, leg) in feet.iter_mut().zip(&self.legs) {
            foot.leaned_hip = batch.world::<F>(leg.joints()[0]).translation;
            let [own, reach] = foot.headroom();
            let own = own.min(reach);
            // A smooth minimum: a sharp one would snap a straight knee as the feet pass each other.
            let zone = foot.steepness_squared().sqrt() * foot.length * (foot.weight * HANDOVER);
            let overlap = (zone - (rise - own).abs()).max(F::zero());
            let lower = rise.min(own) - overlap * (overlap / (zone * 4.0 + TINY));
            rise = F::select(foot.has_ground(), lower, rise);
            least = F::select(foot.has_ground(), least.max(own - foot.length * DEEPEST), least);
            most = F::select(foot.weight.gt(F::zero()), most.min(reach), most);
        }
        let rise =
            F::select(carriage.planned.gt(F::zero()), carriage.rise.min(most), rise.max(least));
        raise(batch, pelvis, &space, rise, active);
        (space.to_world.translation, F::select(active, rise, F::zero()))
    }

    /// They go with the highest foot, so that skin which they share with a foot is never drawn into
    /// the ground. The pelvis went up by `rise`.
    #[inline(never)]
    fn move_riders<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        feet: &[Foot<F>],
        rise: F,
        good: F::Mask,
    ) {
        F::enter(
            #[inline(always)]
            || {
                let mut highest = rise;
                for foot in feet {
                    let own = highest.max(foot.target.y - foot.ankle.y);
                    highest = F::select(foot.has_ground(), own, highest);
                }
                // Less is rounding, as on the clip's own floor.
                let active = good & highest.abs().gt(feet[0].length * 1e-5);
                if active.any() {
                    for &(node, way) in &self.riders {
                        let space = Space::<F>::at(batch, node);
                        raise(batch, node, &space, highest * way, active & space.valid);
                    }
                }
            },
        );
    }

    /// Tilts the pelvis to the slope `lean`.
    #[inline(never)]
    fn lean_pelvis<F: Lanes>(
        &self,
        batch: &mut Batch<'_>,
        lean: &[F; 2],
        space: &Space<F>,
        weight: F,
    ) {
        F::enter(
            #[inline(always)]
            || {
                let from = space.from_world * Vec3s::splat(Vec3::Y);
                let to = space.from_world * Vec3s::new(-lean[0], F::one(), -lean[1]);
                let turn = Quats::arc(unit(at_unit_size(from)), unit(at_unit_size(to)));
                let pelvis = &self.linkage.joints[0];
                let incoming = batch.basis::<F>(pelvis.node).rotation;
                let weight = F::select(turn.w.is_finite(), weight, F::zero());
                let turned = pelvis.read((turn * incoming).normalize());
                pelvis.blend_in(batch, &incoming, &turned, weight);
            },
        );
    }
}
