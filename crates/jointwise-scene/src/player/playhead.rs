//! Seeking in any order, with the result of playing from the start.

use super::Player;
use crate::limits;
use crate::problem::{Problem, Result};

/// A player only goes forward, so going back starts again from a copy of the unplayed one.
pub struct Playhead {
    /// Has been solved only where the result leaves no trace on later times, or at frames.
    played: Player,
    /// The time of `played`. `None` until it is first solved.
    reached: Option<f64>,
    /// The first frame that `played` has not had, in a scene that needs them all.
    next_frame: usize,
    /// A copy of `played` at a time between two frames, where feet would remember having been solved.
    preview: Option<Player>,
}

impl Playhead {
    /// `start` must be unplayed.
    pub fn new(start: &Player) -> Self {
        Self { played: start.clone(), reached: None, next_frame: 0, preview: None }
    }

    /// The scene at the time of the last seek.
    pub fn shown(&mut self) -> &mut Player {
        self.preview.as_mut().unwrap_or(&mut self.played)
    }

    /// Goes to `time`, and returns the warnings of the way there. An error may strike halfway
    /// through a frame, so it leaves no playhead.
    pub fn seek(mut self, start: &Player, time: f64) -> Result<(Self, Vec<Problem>)> {
        start.check_length(time)?;
        let time = if start.has_memory() { time.max(0.0) } else { time };
        if self
            .reached
            .is_some_and(|reached| reached > time || (reached < 0.0 && start.ik.tracks()))
        {
            self = Self::new(start);
        }
        self.preview = None;
        let mut warnings = Vec::new();
        // IK alone can do without the frames before, at a time that no bake could reach.
        let frames = limits::check_frames((time * start.fps).ceil(), start.scene.node_count());
        if start.has_memory() || (start.ik.tracks() && time >= 0.0 && frames.is_ok()) {
            frames?;
            self.play_frames_to(time)?;
            warnings = self.played.scene.take_warnings();
            if self.reached != Some(time) {
                self.preview.insert(self.played.clone()).skip_to(time)?;
            }
        } else if self.reached.replace(time) != Some(time) {
            self.played.skip_to(time)?;
        }
        warnings.extend(self.shown().scene.take_warnings());
        Ok((self, warnings))
    }

    fn play_frames_to(&mut self, time: f64) -> Result<()> {
        loop {
            let frame_time = self.next_frame as f64 / self.played.fps;
            if frame_time > time {
                return Ok(());
            }
            if self.next_frame == 0 {
                self.played.plan_ik();
            }
            self.played.play_frame(self.next_frame)?;
            self.reached = Some(frame_time);
            self.next_frame += 1;
        }
    }
}
