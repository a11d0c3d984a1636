//! One foot on ground with edges: it swings over them to a foothold, and never enters a step.
//!
//! The clip's floor is moved for each foot. Its `level` goes from one foothold to the next along the
//! lowest line that clears the ground between, as a taut string would.

mod contact;
mod swing;

use glam::{FloatExt, Vec2, Vec3, Vec3Swizzles};

use super::gait::{Forecast, Gait, Motion};
use super::leg::{Knee, Leg};
use super::pelvis::{INSTANT, Outlook, Pelvis, SETTLED, approach};
use super::sole::Footprint;
use super::survey::{Foothold, Survey};

/// Seconds in which a swinging foot takes up a new rate of climb, and any foot a new tilt.
const AGILITY: f32 = 0.03;
/// Seconds in which a sole that the clip has in its floor comes out.
const UNSINKING: f32 = 0.2;
/// A foot rises at no more than this share of the clip's top speed, and in all goes at twice that.
const BRISKNESS: f32 = 0.85;
/// It shifts at no more than this share of the speed at which it rises.
const SHIFTING: f32 = 0.4;
/// A shift takes it no further than this share of its leg from under the hip.
const SPREAD: f32 = 0.75;
/// Between these heights over the pelvis's level, in legs, it gives up most of the clip's lift.
const HIGH: [f32; 2] = [0.1, 0.4];
const FLATTEST: f32 = 0.8;

/// What a foot remembers. Places are x and z in the world, and ride with the ground.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[repr(C)]
pub(super) struct Step {
    /// What a probe found at its place. Any change there is the ground's own motion. It comes first
    /// so that an `Option` of a step has its tag in the stance's first cache line.
    pub benchmark: Option<f32>,
    /// Where the clip had the footprint, and its velocity over the ground.
    pub centre: Vec2,
    velocity: Vec2,
    /// Where it had the ankle, with y over its floor.
    ankle: Vec3,
    /// From there to where the foot is put.
    pub shift: Vec2,
    /// The plane that stands in for the clip's floor: its height at that place, and its slope.
    pub level: f32,
    pub slope: Vec2,
    /// How fast that rises, besides what its slope gives.
    rate: f32,
    /// The height of the last ground that it was over, from which probes start.
    pub ground: f32,
    /// The share of the clip's own lift and raised heel that is taken out.
    pub flattening: f32,
    /// Likewise for the depth to which the clip has the sole in its floor.
    pub unsinking: f32,
    gait: Gait,
    pub knee: Knee,
    /// With where the clip was expected to land when it was chosen.
    foothold: Option<(Foothold, Vec2)>,
    /// Where it last lifted, and the way from there to its foothold.
    lifted_from: Vec3,
    stride: Vec3,
    /// What the pelvis is to know. `None` without ground.
    pub outlook: Option<Outlook>,
    /// Whether it has none, and its leg is back as the clip has it.
    pub is_idle: bool,
}

/// One frame of one foot.
pub(super) struct Frame<'a> {
    pub survey: Survey<'a>,
    pub print: Footprint,
    pub leg: Leg,
    pub seconds: f32,
}

impl Step {
    /// A foot that is first seen near ground at the height `ground`, or else stays at that height.
    pub(super) fn new(Frame { survey, print, leg, .. }: &Frame<'_>, ground: f32) -> Self {
        let mut step = Self {
            centre: print.centre,
            ankle: leg.ankle.with_y(leg.height),
            level: ground,
            ground,
            ..Self::default()
        };
        let way = print.front.normalize_or_zero();
        if let Some(found) = survey.foothold(print, print.centre, ground, way, false) {
            (step.level, step.slope) = (found.level, found.slope);
            step.shift = found.place - print.centre;
            step.foothold = Some((found, print.centre));
            step.outlook = Some(Outlook::default());
        }
        step.lifted_from = step.spot();
        step.benchmark = survey.any(step.place(), ground).map(|found| found.height);
        step
    }

    pub(super) fn place(&self) -> Vec2 {
        self.centre + self.shift
    }

    fn spot(&self) -> Vec3 {
        self.place().extend(self.level).xzy()
    }

    /// Moves all that it remembers along with its ground.
    pub(super) fn ride(&mut self, by: Vec3) {
        self.centre += by.xz();
        self.ankle += by.with_y(0.0);
        self.lifted_from += by;
        let heights = [&mut self.level, &mut self.ground];
        for height in heights.into_iter().chain(&mut self.benchmark) {
            *height += by.y;
        }
        if let Some((foothold, expected)) = &mut self.foothold {
            foothold.place += by.xz();
            foothold.level += by.y;
            *expected += by.xz();
        }
    }

    pub(super) fn advance(&mut self, frame: &Frame<'_>, pelvis: &mut Pelvis) {
        let Frame { print, leg, seconds, .. } = *frame;
        let (before, moved) = (*self, print.centre - self.centre);
        self.velocity += (moved - self.velocity * seconds) / seconds.max(INSTANT);
        (self.centre, self.ankle) = (print.centre, leg.ankle.with_y(leg.height));
        let own_speed = self.ankle.distance(before.ankle) / seconds.max(INSTANT);
        pelvis.swiftest = pelvis.swiftest.max(own_speed);
        if pelvis.age < INSTANT {
            return self.keep_out(frame, &before, 0.0);
        }
        let motion = Motion {
            foot: self.velocity,
            body: pelvis.velocity,
            offset: print.centre - leg.hip.xz(),
            lift: print.lifts[0].min(print.lifts[1]),
            leg: leg.length,
        };
        let forecast = self.gait.advance(motion, seconds, &mut pelvis.stride);
        let swiftest = pelvis.swiftest.max(1.5 * pelvis.velocity.length()).max(0.8 * leg.length);
        let speed = BRISKNESS * swiftest;
        let most = speed * seconds;
        let goal = if self.gait.is_swinging {
            if !before.gait.is_swinging {
                (self.foothold, self.lifted_from) = (None, self.spot());
            }
            let landing = self.swing(frame, &forecast, moved.length(), speed);
            self.stride = landing.map_or(Vec3::ZERO, |landing| landing - self.lifted_from);
            landing.map(|landing| landing.y)
        } else {
            self.stand(frame, &before, most)
        };
        if goal.is_none() {
            // Over a drop, the leg hangs from the pelvis as the clip has it.
            self.level = pelvis.level.max(self.level - most).min(self.level + most);
            self.shift = self.shift.move_towards(Vec2::ZERO, 0.2 * most);
            self.slope = self.slope.move_towards(Vec2::ZERO, most / leg.length);
            self.rate = 0.0;
        }
        let swing_top = goal.filter(|_| self.gait.is_swinging).map(|goal| goal.max(self.level));
        self.flatten(frame, swing_top.map_or(0.0, |top| top - pelvis.level), most);
        let spread = (leg.ankle - leg.hip).xz();
        let reached =
            (spread + self.shift).clamp_length_max(spread.length().max(SPREAD * leg.length));
        self.shift = self.shift.move_towards(reached - spread, SHIFTING * most);
        self.curb(frame, &before, 2.0 * most);
        self.keep_out(&Frame { print: print.flattened(self.flattening), ..*frame }, &before, most);
        self.outlook = goal.map(|goal| self.outlook_to(goal, &forecast, frame, pelvis.velocity));
    }

    /// On a step that is `high` over the pelvis's level, the clip's lift would fold the leg flat. A
    /// slope leaves it be.
    fn flatten(&mut self, Frame { print, leg, seconds, .. }: &Frame<'_>, high: f32, most: f32) {
        let share = ((high / leg.length - HIGH[0]) / (HIGH[1] - HIGH[0])).clamp(0.0, 1.0);
        let wanted = share * FLATTEST * (1.0 - 10.0 * self.slope.length()).max(0.0);
        let most =
            0.3 * most / print.flatten(1.0, leg.ankle).distance(leg.ankle).max(0.1 * leg.length);
        let change = (wanted - self.flattening) * approach(*seconds, 2.0 * AGILITY);
        self.flattening += change.max(-most).min(most);
    }

    /// For a foot that heads for the level `goal`, under a body with `velocity`.
    fn outlook_to(
        &self,
        goal: f32,
        forecast: &Forecast,
        Frame { survey, leg, .. }: &Frame<'_>,
        velocity: Vec2,
    ) -> Outlook {
        let Forecast { until_landing, until_lift, swing, cycle, is_regular, .. } = *forecast;
        let climb = self.stride.y;
        let is_descending = is_regular && !self.gait.is_swinging && climb < 0.0;
        let next = is_descending.then(|| {
            let found =
                survey.near(self.place() + velocity * cycle, self.level + climb, survey.leg);
            let rise = found.map_or(0.0, |it| (it.height - self.level).max(climb));
            (rise, until_lift.max(0.0) + swing)
        });
        // A runner's bent knee has room to spare, so the pelvis need not wait for the foot to lift.
        let spare = if is_regular { (swing - 0.5 * cycle).max(0.0) } else { 0.0 };
        let crossing = self.stride.xz().length() / velocity.length().max(survey.leg * 0.5);
        let landing = self.foothold.filter(|(it, _)| self.gait.is_swinging && it.is_chosen);
        let stoop = landing.map_or(0.0, |(foothold, _)| {
            let spread = (leg.ankle - leg.hip).xz() + forecast.way - velocity * until_landing;
            leg.stoop(spread, foothold.place - self.centre - forecast.way)
        });
        Outlook {
            rise: goal - self.level,
            stoop,
            climb,
            ascent: climb / cycle.max(crossing),
            until_landing,
            until_lift: until_lift - spare,
            // A walker's foot is over its tread well before it lands. A runner's is not, and the
            // other foot has yet to reach a lower one.
            until_folding: until_landing * (0.6 + 4.0 * spare / cycle).min(1.3),
            next,
            is_regular,
        }
    }

    /// Takes back as much of this frame's change as keeps the ankle from going further than `most`.
    fn curb(&mut self, Frame { leg, print, .. }: &Frame<'_>, before: &Self, most: f32) {
        let level = before.level + self.slope.dot(self.centre - before.centre);
        let held = Self { level, shift: before.shift, flattening: before.flattening, ..*self };
        let change = self.target(leg, print, Vec2::ZERO) - held.target(leg, print, Vec2::ZERO);
        let own = self.ankle - before.ankle;
        if (own + change).length() > most && own.length() < most {
            let (way, length) = change.normalize_and_length();
            let room = (most * most - own.reject_from_normalized(way).length_squared()).sqrt();
            let share = ((room - own.dot(way)) / length).min(1.0);
            self.level = held.level.lerp(self.level, share);
            self.shift = held.shift.lerp(self.shift, share);
            self.flattening = held.flattening.lerp(self.flattening, share);
        }
    }

    pub(super) fn unsink(&mut self, pelvis: &Pelvis, seconds: f32) {
        let step = if pelvis.age == 0.0 { 1.0 } else { seconds / UNSINKING };
        self.unsinking =
            (self.unsinking + if pelvis.has_met_steps { step } else { -step }).clamp(0.0, 1.0);
    }

    /// Whether it is where even ground would have it, on a `leg` of that length.
    pub(super) fn is_plain(&self, leg: f32) -> bool {
        let off = self.shift.length() + self.benchmark.map_or(leg, |it| (it - self.level).abs());
        self.unsinking == 0.0 && off / leg + 0.2 * self.flattening < SETTLED
    }

    /// Once the pelvis has moved from the level `was`: a foot without ground goes with it.
    pub(super) fn hang_from(&mut self, pelvis: &Pelvis, was: f32) {
        let is_back = (self.level, self.shift, self.slope) == (was, Vec2::ZERO, Vec2::ZERO);
        self.is_idle = self.outlook.is_none() && (self.is_idle || is_back || pelvis.age == 0.0);
        if self.is_idle {
            (self.level, self.ground) = (pelvis.level, pelvis.level);
        }
    }

    /// Where the ankle goes, if the lock has it off the clip's place by `slip`.
    pub(super) fn target(&self, leg: &Leg, print: &Footprint, slip: Vec2) -> Vec3 {
        let moved = print.flatten(self.flattening, leg.ankle);
        let ankle = moved.xz() + slip;
        // The height is kept along the normal, so that the sole, not the ankle, meets the slope.
        let height = (leg.height + moved.y - leg.ankle.y + print.sink * self.unsinking)
            * (1.0 + self.slope.length_squared()).sqrt();
        let y = self.level + self.slope.dot(ankle - self.centre) + height;
        Vec3::new(ankle.x + self.shift.x, y, ankle.y + self.shift.y)
    }
}
