//! Pelvis adjustment on ground with edges. The pelvis comes down in time for the next landing, and
//! goes up no sooner than the lower foot lifts, so it takes stairs at nearly their own rate.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

use super::gait::Stride;
use super::leg::Leg;

/// Seconds over which the body's velocity is averaged, against the sway of a gait.
const STEADYING: f32 = 0.2;
/// Seconds in which the pelvis takes up a new rate of climb, and a new lean.
const AGILITY: f32 = 0.05;
const LEANING: f32 = 0.12;
/// It heads for no height sooner than in this many seconds, up and down.
const SOONEST: [f32; 2] = [0.2, 0.1];
/// With the clip's own bob, it goes at most this many times as fast as the feet gain height.
const BRISKNESS: f32 = 2.0;
/// Going down, the rate of the stairs is the feet's mean and this many times the steepest's excess.
const FIRST_STEP: f32 = 1.25;
/// On stairs it crouches by the first share of a step's climb, up to the second of a leg.
const CROUCH: [f32; 2] = [0.1, 0.04];
/// It makes way for a leg that is within this share of its length of folding flat.
const ROOM: f32 = 0.25;
/// Going down at under the first, in legs a second, it counts the second share of a flat fold as room.
const TUCK: [f32; 2] = [5.0, 0.75];
/// On an even slope of 1, it passes from one foot to the next over this share of a leg.
pub(super) const HANDOVER: f32 = 0.6;
/// A plan is given up once it makes less difference than this share of a leg.
pub(super) const SETTLED: f32 = 0.002;
/// Fewer seconds than this tell nothing of a speed.
pub(super) const INSTANT: f32 = 2e-3;

/// What the body remembers. Places are x and z in the world, and ride with the ground.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Pelvis {
    /// Where the clip had it, and its velocity over the ground.
    pub place: Vec2,
    pub velocity: Vec2,
    /// How high the clip has it over its floor, and how fast that changes.
    height: f32,
    bob: f32,
    /// The height of the clip's floor, and the height that this is moved to.
    pub floor: f32,
    pub level: f32,
    rate: f32,
    /// As a slope.
    pub lean: Vec2,
    /// Seconds since it was first seen, and since a foot last had ground.
    pub age: f32,
    pub adrift: f32,
    /// The top speed of the clip's feet, of late.
    pub swiftest: f32,
    pub stride: Stride,
    /// From then on a sole stays out of the ground even where the clip has it in the floor.
    pub has_met_steps: bool,
}

/// Where a foot stands or will stand, and when. Times are in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Outlook {
    /// Over its present level.
    pub rise: f32,
    /// How much more the pelvis must come down for the leg to reach a foothold that is further out.
    pub stoop: f32,
    /// How much height its last step gained, and how fast over the whole cycle.
    pub climb: f32,
    pub ascent: f32,
    /// 0 while it is planted.
    pub until_landing: f32,
    pub until_lift: f32,
    /// Until its leg needs room to fold over the foothold.
    pub until_folding: f32,
    /// While it stands on the way down: the rise to its next foothold, and the time until it lands.
    pub next: Option<(f32, f32)>,
    /// Whether it keeps to a gait.
    pub is_regular: bool,
}

/// What one foot allows the pelvis. Heights are for its `level`.
pub(super) struct Claim {
    /// At which the leg is as the clip has it.
    pub level: f32,
    /// At which it is folded, and stretched.
    pub range: [f32; 2],
    pub outlook: Outlook,
    /// Of its leg, and the steepness of its ground.
    pub length: f32,
    pub steepness: f32,
    /// From hip to ankle, with the knee folded flat.
    pub folded: f32,
}

impl Claim {
    /// The highest level for when the foot stands.
    fn ceiling(&self) -> f32 {
        let Outlook { rise, stoop, climb, until_landing, is_regular, .. } = self.outlook;
        // A knee that is straight as the weight comes onto it would snap.
        let crouch = (CROUCH[0] * climb.abs()).min(CROUCH[1] * self.length);
        let now = if until_landing == 0.0 { self.level.min(self.range[1]) } else { self.level };
        now + rise - if is_regular { crouch + stoop } else { 0.0 }
    }
}

/// Where the lanes have it on even ground: at a smooth minimum of the feet's levels.
pub(super) fn even_level(claims: impl Iterator<Item = Claim>) -> f32 {
    claims.fold(f32::MAX, |level, claim| {
        let (own, zone) =
            (claim.level.min(claim.range[1]), HANDOVER * claim.steepness * claim.length);
        let overlap = (zone - (level - own).abs()).max(0.0);
        level.min(own) - overlap * (overlap / (4.0 * zone + 1e-30))
    })
}

fn least(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(f32::MAX, f32::min)
}

fn greatest(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(f32::MIN, f32::max)
}

/// The share of a gap that closes in `seconds`, with the time constant `lag`.
pub(super) fn approach(seconds: f32, lag: f32) -> f32 {
    1.0 - (-seconds / lag).exp()
}

impl Pelvis {
    pub(super) fn new(place: Vec3, floor: f32) -> Self {
        Self { place: place.xz(), height: place.y - floor, floor, level: floor, ..Self::default() }
    }

    /// The clip now has it at `place`, after `seconds`.
    pub(super) fn track(&mut self, place: Vec3, seconds: f32) {
        let (place, height) = (place.xz(), place.y - self.floor);
        self.bob += (height - self.height - self.bob * seconds) / seconds.max(INSTANT);
        self.age = (self.age + seconds).min(1.0);
        let window = self.age.min(STEADYING).max(seconds).max(INSTANT);
        self.velocity += (place - self.place - self.velocity * seconds) / window;
        self.swiftest *= 1.0 - approach(seconds, 4.0);
        (self.place, self.height) = (place, height);
    }

    /// `leg` carried along x and z as the lean carries its hip, and the level at which that hip is
    /// as high as the clip has it.
    pub(super) fn leaning(&self, leg: Leg) -> (Leg, f32) {
        if self.lean == Vec2::ZERO {
            return (leg, self.floor);
        }
        let up = Vec3::new(-self.lean.x, 1.0, -self.lean.y).normalize();
        let arm = leg.hip - Vec3::new(self.place.x, self.floor + self.height, self.place.y);
        let moved = Quat::from_rotation_arc(Vec3::Y, up) * arm - arm;
        let aside = moved.with_y(0.0);
        (Leg { hip: leg.hip + aside, ankle: leg.ankle + aside, ..leg }, self.floor - moved.y)
    }

    pub(super) fn lean_toward(&mut self, lean: Vec2, seconds: f32) {
        let share = if self.age > 0.0 { approach(seconds, LEANING) } else { 1.0 };
        self.lean = self.lean.lerp(lean, share);
    }

    /// Moves on toward what the feet claim, more slowly by `easing` seconds.
    pub(super) fn advance(
        &mut self,
        claims: impl Iterator<Item = Claim> + Clone,
        seconds: f32,
        easing: f32,
    ) {
        let lowest = greatest(claims.clone().map(|it| it.range[0]));
        if self.age == 0.0 {
            self.level = even_level(claims).max(lowest);
            return;
        }
        let lag = AGILITY + easing / 3.0;
        self.rate +=
            (self.wanted_rate(claims.clone(), lag, seconds) - self.rate) * approach(seconds, lag);

        let (speed, count) = (self.velocity.length(), claims.clone().count() as f32);
        let stairs = claims.clone().map(|it| it.outlook.ascent.abs()).sum::<f32>() / count;
        let gap = least(claims.clone().map(|it| it.ceiling())) - self.level;
        // A body that stands has no stairs to keep pace with.
        let hurry = greatest(claims.clone().map(|it| 3.0 - 7.5 * speed / it.length)).max(0.75);
        let brisk = BRISKNESS * stairs.max(hurry * gap.abs());
        // Where the clip's own bob goes the same way, the pelvis leaves the climb to that.
        // On the first step down, only one foot knows of the stairs, and has come partly over the flat.
        let steepest = greatest(claims.clone().map(|it| -it.outlook.ascent)).max(stairs);
        let descent = brisk.max(BRISKNESS * (stairs + FIRST_STEP * (steepest - stairs)));
        let [down, up] = [(-descent - self.bob).min(0.0), (brisk - self.bob).max(0.0)];
        self.rate = self.rate.max(down).min(up);

        // On a slope a foot draws the pelvis down with it. At a step it waits for the pelvis.
        let pace = speed.max(0.3 * self.swiftest);
        let highest = least(claims.filter_map(|it| {
            let slack = if it.outlook.is_regular { 0.0 } else { 0.3 * it.length };
            let drawn = slack + 3.0 * it.steepness * pace;
            (drawn > 0.0).then(|| it.range[1].max(self.level + (self.rate - drawn) * seconds))
        }));
        let lowest = lowest.min(self.level + up * seconds);
        self.level = (self.level + self.rate * seconds).min(highest).max(lowest);
    }

    /// The steadiest rate of climb that keeps it under each foot's ceiling while that foot stands.
    /// It takes `lag` seconds to follow.
    fn wanted_rate(
        &self,
        claims: impl Iterator<Item = Claim> + Clone,
        lag: f32,
        seconds: f32,
    ) -> f32 {
        let [up, down] = SOONEST.map(|soonest| (soonest * lag / AGILITY).max(seconds));
        let top = greatest(claims.clone().map(|it| it.ceiling())) - self.level;
        let steady = greatest(claims.clone().map(|it| it.outlook.ascent)).max(0.9 * self.rate);
        let (mut rate, mut push, mut onward) = (top.max(0.0) / up, f32::MIN, Some(f32::MAX));
        let is_descending = claims.clone().map(|it| it.outlook.climb).sum::<f32>() < 0.0;
        for claim in claims {
            let Outlook { rise, ascent, until_landing, until_lift, next, is_regular, .. } =
                claim.outlook;
            let (gap, left) = (claim.ceiling() - self.level, until_lift - lag);
            if gap < 0.0 {
                rate = rate.min(gap / (until_landing - 2.0 * lag).max(down));
            } else {
                // Once the foot lifts, the pelvis may go on at the rate of the stairs.
                let after = if is_regular { (up - left).clamp(0.0, 2.0 * up) } else { 0.0 };
                let timely = (gap + ascent.max(0.0) * after) / left.max(up);
                rate = rate.min(timely.max(steady.min(gap / up)));
            }
            // Between two steps down, while all feet stand, it keeps going.
            onward = onward
                .zip(next)
                .map(|(rate, (rise, until))| rate.min((gap + rise) / until.max(up)));
            // A short leg needs room to fold before its foot is up, whatever the lower foot says.
            // One with unlike bones would so keep the lower foot from its tread, and passes the hip.
            let tucks = is_descending && self.velocity.length() < TUCK[0] * claim.length;
            let spare = ROOM * claim.length - if tucks { TUCK[1] * claim.folded } else { 0.0 };
            let room = (claim.range[0] + spare.max(0.0)).min(claim.level) - self.level;
            push = push.max(room / down);
            if rise > 0.0 {
                push = push.max((room + rise) / claim.outlook.until_folding.max(down));
            }
        }
        rate.min(onward.unwrap_or(f32::MAX)).max(push)
    }

    /// With no ground, it goes back to the clip's floor: as a fall at first, and then gently.
    pub(super) fn drift(&mut self, leg: f32, seconds: f32) {
        let most = 10.0 * leg * self.adrift;
        self.rate = ((self.floor - self.level) / seconds.max(0.1)).clamp(-most, most);
        self.level += self.rate * seconds;
    }
}
