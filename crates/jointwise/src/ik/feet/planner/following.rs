//! From one frame's plan to the next: it rides with the ground, or starts anew.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::Planner;
use crate::ik::feet::leg::Leg;
use crate::ik::feet::pelvis::Pelvis;
use crate::ik::feet::stance::Stance;

/// A body that goes further in a frame than the first, in legs, and the second, in legs a second,
/// was teleported.
const TELEPORT: [f32; 2] = [1.0, 40.0];
/// A body that is carried this many legs off its ground, up or down, looks for other ground.
const CARRIED_OFF: f32 = 1.3;
/// So does one that has had ground only above it for this many seconds.
const BURIED: f32 = 0.5;

impl Planner<'_> {
    /// Moves what is remembered along with the ground. Gives the pelvis unless all starts anew.
    pub(super) fn follow(&mut self, place: Vec3) -> Option<Pelvis> {
        let first = self.stances.iter().position(|it| it.step.is_some())?;
        let (mut pelvis, leg) = (self.stances[first].pelvis, (self.leg)(first).length);
        let (seconds, floor) = (self.seconds, self.floor[0].y);
        let (mut velocity, mut count, mut changes) = (Vec3::ZERO, 0.0, [f32::MAX, f32::MIN]);
        let mut is_buried = pelvis.adrift > BURIED;
        for index in first..self.stances.len() {
            let Stance { step: Some(mut step), ground_velocity, .. } = self.stances[index] else {
                continue;
            };
            let probe = |velocity: Vec3| {
                let by = velocity * seconds;
                self.survey(index, leg, |it| it.any(step.place() + by.xz(), step.ground + by.y))
            };
            let mut found = probe(ground_velocity);
            is_buried &= found.is_some_and(|it| it.height > step.ground);
            let own = found.filter(|_| step.outlook.is_some()).map(|it| it.velocity);
            if let Some(own) = own.filter(|&own| own != ground_velocity) {
                found = probe(own);
            }
            let stance = &mut self.stances[index];
            stance.ground_velocity = own.unwrap_or(ground_velocity);
            step.ride(stance.ground_velocity * seconds);
            stance.step = Some(step);
            if step.outlook.is_some() {
                (velocity, count) = (velocity + stance.ground_velocity, count + 1.0);
                let change = found.zip(step.benchmark).map_or(0.0, |(now, was)| now.height - was);
                changes = [changes[0].min(change), changes[1].max(change)];
            }
        }
        // What all feet see alike is a lift that gave no velocity, and no step.
        let lift = if count > 0.0 { changes[0].max(changes[1].min(0.0)) } else { 0.0 };
        let (offset, moved) = (pelvis.level - pelvis.floor, floor - pelvis.floor);
        let by = match count > 0.0 {
            true => velocity * (seconds / count) + Vec3::Y * lift,
            false => Vec3::Y * moved,
        };
        for step in self.stances.iter_mut().filter_map(|it| it.step.as_mut()) {
            step.ride(Vec3::Y * if step.outlook.is_some() { lift } else { by.y });
        }
        pelvis.place += by.xz();
        (pelvis.level, pelvis.floor) = (pelvis.level + by.y, floor);
        let jump = (place.xz() - pelvis.place).extend(moved - by.y).length();
        let leaves = |by: f32| -by * offset.signum() > 0.05 * leg * seconds + 1e-4 * leg;
        let is_carried_off =
            offset.abs() > CARRIED_OFF * leg && leaves(moved) && leaves(moved - by.y);
        let is_near = jump <= leg * (TELEPORT[0] + TELEPORT[1] * seconds.min(0.25));
        if !is_near || is_carried_off || is_buried {
            self.stances.iter_mut().for_each(|stance| stance.step = None);
            return None;
        }
        pelvis.track(place, seconds);
        Some(pelvis)
    }

    /// A place and the height of its ground, from which a foot that joins in finds its own.
    pub(super) fn any_step(&self) -> Option<(Vec2, f32)> {
        self.stances.iter().find_map(|it| it.step.map(|step| (step.place(), step.ground)))
    }

    /// Likewise for a character that is first seen: the ground nearest to the clip's floor, or to
    /// its last if it `has_come` over even ground.
    pub(super) fn start(&mut self, has_come: bool) -> Option<(Vec2, f32)> {
        let mut nearest = (f32::INFINITY, None);
        for index in (0..self.stances.len()).rev() {
            let Leg { ankle, height, length, .. } = (self.leg)(index);
            let Stance { is_watching, watch, .. } = self.stances[index];
            let floor =
                if is_watching && has_come { watch.spot.y - watch.jump } else { ankle.y - height };
            let found = (self.stances[index].weight() > 0.0)
                .then(|| self.survey(index, length, |it| it.any(ankle.xz(), floor)));
            let Some(found) = found.flatten() else { continue };
            self.stances[index].ground_velocity = found.velocity;
            if (found.height - floor).abs() < nearest.0 {
                nearest = ((found.height - floor).abs(), Some((ankle.xz(), found.height)));
            }
        }
        nearest.1
    }

    /// A foot whose ground has just dropped away starts from where it was. What all feet see alike
    /// is a lift.
    pub(super) fn take_over(&mut self) {
        let jump = |it: &Stance| if it.is_watching { it.watch.jump } else { 0.0 };
        let lift = self.stances.iter().map(jump).fold(f32::MIN, f32::max).min(0.0);
        for stance in self.stances.iter_mut() {
            let drop = (lift - jump(stance)).max(0.0);
            if let Some(step) = &mut stance.step {
                step.level += drop;
                stance.target.y += drop;
            }
        }
    }
}
