//! A few copies of a character, on a core crowd that takes fixed time steps.
//!
//! The steps depend on the scene alone. A time between two is shown by stepping a copy of the crowd
//! there, so that looking never changes what happens.

use std::ops::Range;
use std::sync::Arc;

use jointwise::crowd::{CharacterId, Crowd, EventId, EventKind, GroundPlane, StateId};
use jointwise::glam::{Affine3A, Quat, Vec3};

use super::cues::Cues;
use super::plan::Plan;
use super::shown::Shown;
use crate::limits;
use crate::problem::{Problem, Result};

/// Steps a second. Frames at 24, 30, 60 and 120 a second fall on steps.
pub const RATE: f64 = 120.0;

/// The copies in a group: the lanes of the widest block. So a trigger for one copy, or an event that
/// needs its pose, costs the same in a crowd of any size.
pub const GROUP: usize = 16;

#[derive(Clone)]
pub struct Group {
    plan: Arc<Plan>,
    members: Arc<Members>,
    run: Run,
    /// A copy of the run, posed at some time.
    shown: Option<(f64, Crowd)>,
    /// Of the run alone. Only a bake and a page keep one.
    pub log: Option<Vec<Entry>>,
    /// Whether that has changes of state, as well as the events of clips.
    logs_states: bool,
}

struct Members {
    first_copy: usize,
    ids: Vec<CharacterId>,
    /// Those for one copy, with its place in `ids`, and where they need a step to end.
    cues: Vec<(usize, Cues)>,
    stops: Vec<f64>,
}

#[derive(Clone)]
struct Run {
    crowd: Crowd,
    /// In the scene. The cues of this time have yet to act.
    time: f64,
    /// The regular steps that have ended.
    ticks: u64,
    /// The sum of the crowd's steps. Each is rounded to 32 bits, and the next makes up for that.
    clock: f64,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub time: f64,
    pub copy: usize,
    pub what: Happening,
}

#[derive(Clone, Copy)]
pub enum Happening {
    Event {
        event: EventId,
        clip: usize,
        weight: f32,
        /// Whether its state loops.
        looping: bool,
    },
    /// A layer's first state has no transition.
    Entered { state: StateId, transition: Option<usize> },
}

impl Group {
    /// `cues` and `head_start` give a copy's own cues, and the seconds that its clocks start at.
    pub fn new(
        plan: &Arc<Plan>,
        copies: Range<usize>,
        mut cues: impl FnMut(usize) -> Option<Cues>,
        head_start: impl Fn(usize) -> f64,
    ) -> Result<Self> {
        let mut crowd = Crowd::new(&plan.kind.character);
        crowd.set_parallel(false);
        let ids =
            copies.clone().map(|_| crowd.spawn(Affine3A::IDENTITY)).collect::<Result<_, _>>()?;
        let own = copies.clone().enumerate().filter_map(|(place, copy)| Some((place, cues(copy)?)));
        let cues = Vec::from_iter(own);
        let stops = Cues::stops(cues.iter().map(|(_, cues)| cues));
        let members = Members { first_copy: copies.start, ids, cues, stops };
        members.set_parameters(plan, &mut crowd, 0.0)?;
        for (&id, copy) in members.ids.iter().zip(copies) {
            crowd.skip(id, head_start(copy) as f32)?;
        }
        let run = Run { crowd, time: 0.0, ticks: 0, clock: 0.0 };
        Ok(Self {
            plan: plan.clone(),
            members: members.into(),
            run,
            shown: None,
            log: None,
            logs_states: false,
        })
    }

    /// Each copy, with its id.
    pub fn members(&self) -> impl Iterator<Item = (usize, CharacterId)> {
        (self.members.first_copy..).zip(self.members.ids.iter().copied())
    }

    /// One of its copies, once it has been shown.
    pub fn shown(&self, copy: usize) -> Option<Shown<'_>> {
        let id = self.members.ids[copy - self.members.first_copy];
        Some(Shown { plan: &self.plan, crowd: &self.shown.as_ref()?.1, id })
    }

    /// The steps that a run to `time` takes, of all its copies.
    pub fn steps_to(&self, time: f64) -> f64 {
        let stops = |stops: &[f64]| stops.partition_point(|&stop| stop <= time) as f64;
        let steps = time * RATE + stops(&self.plan.stops) + stops(&self.members.stops);
        steps * self.members.ids.len() as f64
    }

    /// To be called before the first step.
    pub fn log_events(&mut self) {
        self.log.get_or_insert_default();
    }

    /// Likewise, for changes of state too.
    pub fn log_states(&mut self) {
        let mut log = Vec::new();
        for (copy, id) in self.members() {
            let layers = self.plan.kind.character.layers();
            let states = layers.filter_map(|layer| self.run.crowd.state(id, layer).ok()?);
            let first = |state| Happening::Entered { state, transition: None };
            log.extend(states.map(|state| Entry { time: 0.0, copy, what: first(state) }));
        }
        self.log = Some(log);
        self.logs_states = true;
    }

    /// Poses the copies at `time`, after the cues of that time. Before 0 they stand as at 0.
    pub fn show(&mut self, time: f64) -> Result<()> {
        let time = time.max(0.0);
        if self.shown.as_ref().is_some_and(|shown| shown.0 == time) {
            return Ok(());
        }
        // A step that ends at `time` is left open, since physics looks just before a time that it
        // has seen.
        while self.next_stop() < time {
            self.step()?;
        }
        self.shown = None;
        let (Self { plan, members, .. }, mut run) = (&*self, self.run.clone());
        if time > run.time {
            run.take_step(plan, members, self.next_stop(), time)?;
        }
        let mut crowd = run.crowd;
        members.set_parameters(plan, &mut crowd, time)?;
        members.trigger(plan, &mut crowd, time)?;
        crowd.animate(0.0)?;
        members.solve(plan, &mut crowd)?;
        self.shown = Some((time, crowd));
        Ok(())
    }

    /// Takes every step that begins by `time`, for its log. No earlier time can then be shown.
    pub fn complete_log(&mut self, time: f64) -> Result<()> {
        while self.run.time <= time {
            self.step()?;
        }
        Ok(())
    }

    fn next_stop(&self) -> f64 {
        let now = self.run.time;
        let next = |stops: &[f64]| stops.get(stops.partition_point(|&stop| stop <= now)).copied();
        let stops = next(&self.plan.stops).into_iter().chain(next(&self.members.stops));
        stops.fold((self.run.ticks + 1) as f64 / RATE, f64::min)
    }

    fn step(&mut self) -> Result<()> {
        let (start, end) = (self.run.time, self.next_stop());
        let Self { plan, members, run, log, logs_states, .. } = self;
        run.take_step(plan, members, end, end)?;
        if plan.kind.has_memory {
            members.solve(plan, &mut run.crowd)?;
        }
        let Some(log) = log else { return Ok(()) };
        if run.crowd.skipped_events() > 0 {
            let problem = format!("a character has too many events in one step, at {start:.3} s");
            return Err(Problem::limit(problem).help("lower its `speed`, or that of its state"));
        }
        for event in run.crowd.events() {
            let what = match (event.kind, event.clip, event.state) {
                (EventKind::Marker(id), Some(clip), Some(state)) => {
                    let looping = plan.kind.description().states[state.index()].looping;
                    Happening::Event { event: id, clip, weight: event.weight, looping }
                }
                (EventKind::Entered, _, Some(state))
                    if *logs_states && event.transition.is_some() =>
                {
                    Happening::Entered { state, transition: event.transition }
                }
                _ => continue,
            };
            let copy = members.first_copy + event.character.index();
            log.push(Entry { time: start + plan.scene_seconds(event.time), copy, what });
            limits::check_events(log.len())?;
        }
        Ok(())
    }
}

impl Run {
    /// Goes to `time` within the step that lasts until `end`. All of a step has the parameters of
    /// its middle (the midpoint rule).
    fn take_step(&mut self, plan: &Plan, members: &Members, end: f64, time: f64) -> Result<()> {
        let (crowd, middle) = (&mut self.crowd, self.time.midpoint(end).min(end.next_down()));
        if self.time == 0.0 && plan.kind.has_memory {
            // IK goes on from the pose that is shown at time 0.
            members.set_parameters(plan, crowd, 0.0)?;
            crowd.animate(0.0)?;
            members.solve(plan, crowd)?;
        }
        members.set_parameters(plan, crowd, middle)?;
        members.trigger(plan, crowd, self.time)?;
        let hidden = members.hidden_travel(plan, crowd, middle)?;
        let seconds = (time * plan.speed - self.clock).max(0.0) as f32;
        if plan.kind.has_memory { crowd.animate(seconds) } else { crowd.advance(seconds) }?;
        for (id, root, share) in hidden {
            let (_, turn, shift) = crowd.travel(id)?.to_scale_rotation_translation();
            let (_, heading, _) = root.to_scale_rotation_translation();
            let heading = (heading * Quat::IDENTITY.slerp(turn, share)).normalize();
            let place = root.transform_point3(shift * share);
            crowd.set_root(id, Affine3A::from_rotation_translation(heading, place))?;
        }
        (self.time, self.clock) = (time, self.clock + f64::from(seconds));
        self.ticks += u64::from(time == (self.ticks + 1) as f64 / RATE);
        Ok(())
    }
}

impl Members {
    /// Those for all copies come first, so that a copy's own override them.
    fn cues<'a>(&'a self, plan: &'a Plan) -> impl Iterator<Item = (&'a Cues, &'a [CharacterId])> {
        let own = self.cues.iter().map(|(place, cues)| (cues, &self.ids[*place..=*place]));
        std::iter::once((&plan.cues, &self.ids[..])).chain(own)
    }

    fn set_parameters(&self, plan: &Plan, crowd: &mut Crowd, time: f64) -> Result<()> {
        self.cues(plan).try_for_each(|(cues, ids)| cues.set_parameters(crowd, ids, time))
    }

    fn trigger(&self, plan: &Plan, crowd: &mut Crowd, time: f64) -> Result<()> {
        self.cues(plan).try_for_each(|(cues, ids)| cues.trigger(crowd, ids, time))
    }

    /// Those whose travel a strip hides at `time`, each with its root and the share that is left.
    fn hidden_travel(
        &self,
        plan: &Plan,
        crowd: &Crowd,
        time: f64,
    ) -> Result<Vec<(CharacterId, Affine3A, f32)>> {
        let mut hidden = Vec::new();
        let node = plan.kind.character.travelling_node();
        if node.is_none() || !plan.is_carried || plan.strips.all.is_empty() {
            return Ok(hidden);
        }
        for (copy, &id) in (self.first_copy..).zip(&self.ids) {
            let share = plan.strips.share_under(0, copy, node, time);
            if share < 1.0 {
                hidden.push((id, crowd.root(id)?, share));
            }
        }
        Ok(hidden)
    }

    /// Runs the character's own IK. Its feet stand on level ground at the height of its root.
    fn solve(&self, plan: &Plan, crowd: &mut Crowd) -> Result<()> {
        for (&id, &foot) in
            self.ids.iter().flat_map(|id| plan.kind.feet.iter().map(move |it| (id, it)))
        {
            let ground = GroundPlane::new(crowd.root(id)?.translation.into(), Vec3::Y);
            crowd.set_ground(id, foot, Some(ground))?;
        }
        Ok(crowd.solve()?)
    }
}
