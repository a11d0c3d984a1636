//! Footstep prediction: when and where a foot will land, from how its last step went.

use glam::Vec2;

/// Slower than this many legs a second, a body does not walk, and a foot does not swing.
const WALKING: f32 = 0.12;
/// A swing starts and ends as the foot passes these shares of the body's speed.
const SWINGING: [f32; 2] = [0.85, 0.75];
/// Behind its hip, it is in the air from and until these lifts, in legs.
const AIRBORNE: [f32; 2] = [0.1, 0.05];
/// Where no landing is known, a foot looks this many seconds ahead.
const GLANCE: f32 = 0.12;
/// A swing that nobody has seen yet takes at least this many seconds.
const USUAL_SWING: f32 = 0.4;

/// What a step was like. Times are in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Stride {
    swing: Option<f32>,
    stance: Option<f32>,
    /// How far ahead of its hip the foot landed.
    lead: Option<f32>,
    /// How much further it went before it bore weight: negative for one that draws back.
    settling: Option<f32>,
}

/// Where one foot is in its cycle.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Gait {
    pub is_swinging: bool,
    /// Seconds since it lifted or landed.
    since: f32,
    /// Whether that was seen. If not, `since` is a guess.
    is_timed: bool,
    is_known: bool,
    /// How far behind its hip it lifted.
    trail: f32,
    /// How far it has gone on since it landed.
    settled: f32,
    last: Stride,
}

/// How a foot and its body move over the ground.
#[derive(Clone, Copy)]
pub(super) struct Motion {
    pub foot: Vec2,
    pub body: Vec2,
    /// The foot's place from its hip.
    pub offset: Vec2,
    /// Of the sole's lowest point over the clip's floor.
    pub lift: f32,
    pub leg: f32,
}

/// What lies ahead of one foot.
pub(super) struct Forecast {
    /// From the foot to where it lands.
    pub way: Vec2,
    /// From there to where it comes to rest.
    pub settling: Vec2,
    /// Seconds until it does, which are 0 if it is planted; until it next lifts; of a swing; and
    /// of a whole cycle.
    pub until_landing: f32,
    pub until_lift: f32,
    pub swing: f32,
    pub cycle: f32,
    /// Whether it keeps to a gait. If not, `way` only extends its motion.
    pub is_regular: bool,
}

impl Gait {
    /// Goes on by `seconds`. `shared` is the latest step of any of the character's feet.
    pub(super) fn advance(
        &mut self,
        motion: Motion,
        seconds: f32,
        shared: &mut Stride,
    ) -> Forecast {
        let Motion { foot, body, offset, lift, leg } = motion;
        let (speed, pace) = (foot.length(), body.length());
        let (heading, walks) = (body.normalize_or_zero(), pace > WALKING * leg);
        let threshold = SWINGING[usize::from(self.is_swinging)] * pace.max(2.0 * WALKING * leg);
        let ahead = offset.dot(heading);
        // A runner's foot leaves the ground well before it turns forward.
        let is_off = walks && ahead < 0.0 && lift > AIRBORNE[usize::from(self.is_swinging)] * leg;
        let swings = is_off || if walks { foot.dot(heading) } else { speed } > threshold;
        self.since += seconds;
        if !self.is_known {
            (self.is_swinging, self.trail) = (swings, 0.35 * leg);
        } else if swings != self.is_swinging {
            self.turn(ahead, leg, walks, shared);
        }
        let lead = self.last.lead.or(shared.lead).unwrap_or(self.trail + 0.1 * leg);
        let sweep = (lead + self.trail).max(0.1 * leg);
        let contact = sweep / pace.max(WALKING * leg);
        let swing = self.last.swing.or(shared.swing).unwrap_or((0.67 * contact).max(USUAL_SWING));
        let stance = self.last.stance.or(shared.stance).unwrap_or(contact);
        if !std::mem::replace(&mut self.is_known, true) {
            let share = ((ahead + self.trail) / sweep).clamp(0.0, 1.0);
            self.since = if swings { swing * share } else { stance * (1.0 - share) };
        }
        let mut forecast = Forecast {
            way: Vec2::ZERO,
            settling: heading * self.last.settling.or(shared.settling).unwrap_or(0.0),
            until_landing: 0.0,
            until_lift: if walks { stance - self.since } else { 0.0 },
            swing,
            cycle: swing + stance,
            is_regular: walks && self.since < 1.2 * if swings { swing } else { stance },
        };
        if !swings {
            if self.is_timed && self.since < 0.5 * stance {
                self.settled += foot.dot(heading) * seconds;
                self.last.settling = Some(self.settled.max(-0.4 * leg).min(0.2 * leg));
                shared.settling = self.last.settling;
            }
            return forecast;
        }
        let left = swing - self.since;
        if !walks || left < 0.0 {
            forecast.until_landing = if walks { (-left).min(GLANCE) } else { GLANCE };
            forecast.way = foot * forecast.until_landing;
        } else {
            // A foot that slows down goes no further than its speed would take it.
            let most = if left < 0.4 * swing { speed * left } else { f32::MAX };
            let distance = (lead - ahead + pace * left).max(0.25 * speed * left).min(most);
            (forecast.way, forecast.until_landing) = (heading * distance, left);
        }
        forecast.until_lift =
            forecast.until_landing + if forecast.is_regular { stance } else { 0.0 };
        forecast
    }

    /// The foot lifts or lands, `ahead` of its hip. A stumble or a long halt teaches nothing.
    fn turn(&mut self, ahead: f32, leg: f32, walks: bool, shared: &mut Stride) {
        let lasted = Some(self.since).filter(|it| self.is_timed && (0.06..2.5).contains(it));
        if !self.is_swinging {
            self.trail = (-ahead).clamp(0.1 * leg, 0.6 * leg);
            self.last.stance = lasted.or(self.last.stance);
            shared.stance = lasted.or(shared.stance);
        } else if walks && ahead > 0.0 {
            (self.last.swing, self.last.lead) = (lasted.or(self.last.swing), Some(ahead));
            (shared.swing, shared.lead) = (lasted.or(shared.swing), Some(ahead));
        }
        (self.is_swinging, self.is_timed) = (!self.is_swinging, walks);
        (self.since, self.settled) = (0.0, 0.0);
    }
}
