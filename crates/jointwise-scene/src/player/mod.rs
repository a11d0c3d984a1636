//! Moves a scene through time. A frame is [`Player::solve`], then the events of its time.

mod carried;
pub mod characters;
mod clip_events;
pub mod clips;
mod edits;
pub mod events;
pub mod ik;
mod intervals;
mod jump;
mod keys;
pub mod physics;
mod playhead;
mod simulated;
mod springs;
mod times;
mod track;

use std::collections::HashSet;
use std::sync::Arc;

use jointwise_assets::Model;

pub use clips::Solo;
pub use playhead::Playhead;

use crate::file::SceneFile;
use crate::files::Files;
use crate::graph::{Node, Nodes, SceneGraph};
use crate::limits;
use crate::problem::{Locate, Problem, Result, Span};
use characters::Characters;
use clips::Clips;
use edits::{Drivers, Edits};
use events::{Action, Event, Move};
use ik::Ik;
use keys::Keys;
use physics::Physics;
use springs::Springs;

/// Why the scene is being shown to a visitor of [`Player::play`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment<'a> {
    /// The time of some events or stepped keys, which have yet to act. Only these nodes, which they
    /// may move under their baked parents, are sure to be solved.
    BeforeJump(&'a [Node]),
    /// The same time and nodes, once they have.
    AfterJump(&'a [Node]),
    /// The frame of this number, after any events of its time.
    Frame(usize),
}

#[derive(Clone)]
pub struct Player {
    pub scene: SceneGraph,
    pub characters: Characters,
    pub clips: Clips,
    pub ik: Ik,
    pub physics: Physics,
    pub springs: Springs,
    keys: Arc<Keys>,
    edits: Edits,
    events: Arc<[Event]>,
    /// How many events have run.
    past_events: usize,
    /// By time: when a stepped key jumps, and whose it is.
    steps: Arc<[(f64, Nodes)]>,
    past_steps: usize,
    /// The nodes that an event may give another parent once the scene has started.
    movable: Arc<HashSet<Node>>,
    fps: f64,
    duration: f64,
    /// What to blame if the run is too long.
    length_span: Span,
    /// Told only when the scene is played to its end.
    late_start: Option<Problem>,
    time: f64,
}

impl Player {
    pub fn new(file: &SceneFile, files: &mut Files) -> Result<Self> {
        let fps = file.fps.map_or(Ok(60.0), |fps| fps.positive("fps"))?;
        let duration =
            file.duration.map(|duration| duration.not_negative("duration")).transpose()?;
        let mut scene = SceneGraph::new(file, files)?;
        let clips = Clips::new(file, &mut scene, files)?;
        let keys = Keys::new(&file.key, &scene)?;
        let events = events::schedule(&file.event, &scene)?;
        let characters = Characters::new(file, &scene, &clips)?;
        let end = clips
            .end()
            .max(keys.end())
            .max(characters.end())
            .max(events.last().map_or(0.0, |event| event.time));
        let moves = events.iter().filter(|event| matches!(event.action, Action::Move(_)));
        let moved = moves.map(|event| (event.nodes.crowd, event.nodes.id)).collect();
        let ik = Ik::new(file, &mut scene, &moved)?;
        let steps = keys.jumps();
        let step_times = Vec::from_iter(steps.iter().map(|step| step.0));
        let physics = Physics::new(file, &mut scene, files, &events, &step_times, ik.limits())?;
        let moves = events.iter().filter(|event| {
            event.time > 0.0
                && matches!(event.action, Action::Move(Move::Parent(..) | Move::Unparent(_)))
        });
        let movable = Arc::new(moves.flat_map(|event| event.nodes.iter()).collect());
        let end = end.max(physics.end());
        let springs = Springs::new(file, &mut scene, files)?;
        files.warnings.drain(..).for_each(|warning| scene.warn(warning));
        Ok(Self {
            scene,
            characters,
            clips,
            ik,
            physics,
            springs,
            steps: steps.into(),
            past_steps: 0,
            movable,
            keys: keys.into(),
            edits: Edits::default(),
            events: events.into(),
            past_events: 0,
            fps,
            duration: duration.unwrap_or(end),
            length_span: file.duration.or(file.fps).map_or_else(Span::default, |key| key.span),
            late_start: times::late_start(file, end),
            time: 0.0,
        })
    }

    /// A model alone, which plays one clip and holds at its ends.
    pub fn of_model(model: Model, solo: Solo<'_>) -> Result<Self> {
        let scene = SceneGraph::of_model(model.clone())?;
        let clips = Clips::solo(&model, solo, &scene)?;
        let empty = Self::new(&SceneFile::default(), &mut Files::default())?;
        Ok(Self { scene, duration: clips.end(), clips, ..empty })
    }

    /// Poses the scene at `time`, which never runs backwards. It is called at frames, at events and
    /// at the time that is inspected, so its steps are uneven.
    fn solve(&mut self, time: f64) -> Result<()> {
        self.time = time;
        self.swing(time)
    }

    /// The pose before physics, at any time between the last event and the next.
    fn animate(&mut self, time: f64) -> Result<()> {
        self.physics.undo_placement(&mut self.scene)?;
        self.scene.undo_solvers()?;
        self.characters.pose(&mut self.scene, time)?;
        self.clips.apply(&mut self.scene, &self.edits, time)?;
        self.keys.apply(&mut self.scene, time)?;
        self.characters.carry(&mut self.scene)?;
        let simulated = self.physics.recall(&mut self.scene, || self.ik.targets(time))?;
        self.ik.solve(&mut self.scene, time, &simulated)
    }

    /// Whether a pose depends on the frames before it, so that none may be skipped.
    pub fn has_memory(&self) -> bool {
        self.ik.has_memory()
    }

    fn run_event(&mut self, index: usize) -> Result<()> {
        let Self { scene, keys, characters, edits, physics, .. } = self;
        let Event { time, nodes, action, span, .. } = &self.events[index];
        let drivers = Drivers { keys, characters };
        match action {
            Action::Set(parts) => (edits.set(scene, drivers, nodes, *parts))
                .and_then(|()| physics.after_edit(scene, nodes, false, *time)),
            Action::Move(how) => (edits.make(scene, drivers, nodes, how))
                .and_then(|()| physics.after_edit(scene, nodes, true, *time)),
            &Action::Impulse { impulse, point } => {
                physics.strike(scene, nodes, impulse, point, *time)
            }
        }
        .at(*span)
    }

    /// Plays from the start to the last frame, and shows each moment to `visit`.
    pub fn play(
        &mut self,
        mut visit: impl FnMut(&mut Self, Moment<'_>) -> Result<()>,
    ) -> Result<()> {
        if let Some(warning) = self.late_start.take() {
            self.scene.warn(warning);
        }
        self.characters.log_events();
        let frames = self.frames()?;
        self.plan_ik();
        for frame in 0..frames {
            self.advance(frame as f64 / self.fps, &mut visit)?;
            self.ik.end_frame(self.time);
            self.ik.note_frame();
            visit(self, Moment::Frame(frame))?;
        }
        self.characters.complete_logs(self.duration.max(self.time))
    }

    /// Goes on to `frame`, which must be the next, and shows it to nobody.
    fn play_frame(&mut self, frame: usize) -> Result<()> {
        self.advance(frame as f64 / self.fps, &mut |_, _| Ok(()))?;
        self.ik.end_frame(self.time);
        Ok(())
    }

    /// Goes on to `time`, which may pass the duration, with no frames on the way.
    fn skip_to(&mut self, time: f64) -> Result<()> {
        let has_memory = self.has_memory() || self.ik.tracks();
        if !has_memory && self.physics.is_empty() && self.springs.is_empty() {
            self.past_steps = self.steps.len();
        }
        self.advance(time, &mut |_, _| Ok(()))
    }

    /// Goes on to `time`, stopping on the way wherever something jumps or is let go.
    fn advance(
        &mut self,
        time: f64,
        visit: &mut impl FnMut(&mut Self, Moment<'_>) -> Result<()>,
    ) -> Result<()> {
        while let Some(moment) = self.next_jump().filter(|&moment| moment <= time) {
            self.swing_toward_jump(moment)?;
            let mut jump = self.jump_at(moment);
            jump.needed.extend(self.physics.take_late_starts(moment));
            // Whether physics stops must not depend on which times are shown.
            let is_whole = if self.physics.is_empty() {
                moment == time
            } else {
                self.physics.stops_at(moment)
            };
            let focus = (!is_whole && self.springs.is_empty())
                .then(|| self.focus(std::mem::take(&mut jump.needed), moment))
                .flatten();
            let steps =
                self.steps[self.past_steps..].iter().take_while(|step| step.0 == moment).count();
            self.past_steps += steps;
            if !is_whole {
                self.prepare_for(moment, focus.is_none())?;
            }
            let solve = |player: &mut Self, time| match &focus {
                Some(focus) => player.solve_only(focus, time),
                None => player.solve(time),
            };
            solve(self, if steps > 0 { moment.next_down() } else { moment })?;
            let followers = focus
                .as_ref()
                .map(|focus| self.physics.followers(&focus.nodes, &mut self.scene))
                .transpose()?;
            self.ik.remember(&jump.waiting, &mut self.scene, moment)?;
            visit(self, Moment::BeforeJump(&jump.jumping))?;
            if steps > 0 {
                solve(self, moment)?;
            }
            let has_events = self.run_events()?;
            if has_events {
                self.springs.note_events();
            }
            match focus.as_ref().zip(followers) {
                Some((focus, followers)) => {
                    self.physics.settle_only(&focus.nodes, &followers, &mut self.scene, moment)?
                }
                None if has_events => self.physics.settle(&mut self.scene)?,
                None => {}
            }
            visit(self, Moment::AfterJump(&jump.jumping))?;
            if moment == time && focus.is_none() {
                return Ok(());
            }
        }
        self.solve(time)
    }

    /// Those of the present time. Tells whether there were any.
    fn run_events(&mut self) -> Result<bool> {
        let first = self.past_events;
        while self.next_event_time() == Some(self.time) {
            self.run_event(self.past_events)?;
            self.past_events += 1;
        }
        Ok(self.past_events > first)
    }

    fn next_jump(&self) -> Option<f64> {
        let step = self.steps.get(self.past_steps).map(|step| step.0);
        [self.next_event_time(), step, self.physics.next_late_start()]
            .into_iter()
            .flatten()
            .reduce(f64::min)
    }

    fn next_event_time(&self) -> Option<f64> {
        self.events.get(self.past_events).map(|event| event.time)
    }

    /// How many frames [`Self::play`] shows, frame 0 included, if that is within the limits.
    pub fn frames(&self) -> Result<usize> {
        let frames = limits::frame_count(self.duration, self.fps);
        limits::check_frames(frames, self.scene.node_count()).at(self.length_span)?;
        self.check_length(self.duration.max((frames - 1.0) / self.fps)).at(self.length_span)?;
        Ok(frames as usize)
    }

    /// Refuses a `time` that takes too many steps to reach.
    fn check_length(&self, time: f64) -> Result<()> {
        self.physics.check_length(time)?;
        self.springs.check_length(&self.scene, time)?;
        self.characters.check_length(time)
    }

    /// The nodes whose bases clips, keys and events may change. Characters, IK and physics may
    /// change others, and [disturb](crate::graph::Crowd::is_disturbed) their crowds.
    pub fn animated_nodes(&self) -> Vec<Nodes> {
        let edited = self.events.iter().map(|event| event.nodes.clone());
        self.clips.nodes().chain(self.keys.nodes()).chain(edited).collect()
    }

    /// The nodes that an event may give another parent once the scene has started.
    pub fn movable_nodes(&self) -> impl Iterator<Item = Node> {
        self.movable.iter().copied()
    }

    /// The time at which the scene stands.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// In seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    pub fn fps(&self) -> f64 {
        self.fps
    }

    /// Before it is played.
    pub fn set_fps(&mut self, fps: f64) {
        self.fps = fps;
        self.ik.drop_plans();
    }

    /// By time.
    pub fn events(&self) -> &[Event] {
        &self.events
    }
}
