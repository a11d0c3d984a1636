//! A particle search (sequential Monte Carlo) over the solver's self-motions.
//!
//! Each particle is a character that is solved frame by frame. Some go as the solver would, and the
//! others wander in the null space. One that loses the goal is replaced by a copy of one that has
//! it, so the ancestors of a survivor are a continuous path that never loses it. One in a crowd of
//! its like is replaced too, so that every branch keeps some until it ends.

use super::cast::{Cast, Score, Script};
use super::population::{Choice, Population};
use crate::Error;
use crate::ik::memory::{Memory, Wandering};
use crate::ik::sequence::Sequence;

/// A miss by less than this share of the reach is no loss.
const NEAR: f32 = 7e-4;
/// The restarts that look for a pose which meets a missed goal, and in which frames they do.
const PROBES: usize = 64;
const PROBE_EVERY: usize = 2;
/// A path is clearly better if it has less than this share of the loss.
const GAIN: f32 = 0.5;
/// For each search in turn: its particles, and whether they start all over the joint space. The
/// first changes least, as its particles leave the solver's own path only as late as they must.
const SEARCHES: [(usize, bool); 4] = [(32, false), (64, true), (192, true), (512, true)];

/// One way through the frames.
struct Path {
    /// Before each frame.
    memory: Vec<Memory>,
    /// In each frame, in reaches.
    misses: Vec<f32>,
}

struct Search<'a> {
    script: Script<'a>,
    /// For each frame: 0 if its goals are known to be within reach, and else the solver's own miss.
    floors: Vec<f32>,
    random: Sequence,
}

/// The memory before each frame of a path that is clearly better than the solver's own.
pub(super) fn best_path(script: Script<'_>) -> Result<Option<Vec<Memory>>, Error> {
    let frames = script.rehearsal.frames.len();
    if frames == 0 {
        return Ok(None);
    }
    let mut search = Search { script, floors: Vec::new(), random: Sequence(0) };
    let own = search.replay(&vec![None; frames])?;
    search.probe()?;
    let mut best = None;
    for (particles, is_spread) in SEARCHES {
        let least = search.loss(&best.as_ref().unwrap_or(&own).misses);
        if least == 0.0 {
            break;
        }
        let Some(steps) = search.run(particles, is_spread, least * GAIN)? else { continue };
        let path = search.replay(&steps)?;
        // The search has lowered some floors.
        if search.loss(&path.misses) < search.loss(&best.as_ref().unwrap_or(&own).misses) * GAIN {
            best = Some(path);
        }
    }
    Ok(best.map(|path| path.memory))
}

impl Search<'_> {
    /// How far `miss` is over what `frame` allows.
    fn excess(&self, frame: usize, miss: f32) -> f32 {
        (miss - self.floors[frame] * 1.1 - NEAR).max(0.0)
    }

    fn loss(&self, misses: &[f32]) -> f32 {
        misses.iter().enumerate().map(|(frame, &miss)| self.excess(frame, miss)).sum()
    }

    /// Solves one frame, and notes what that tells of its floor.
    fn solve(&mut self, cast: &mut Cast<'_>, frame: usize) -> Result<Vec<Score>, Error> {
        let scores = cast.solve(frame)?;
        if frame == self.floors.len() {
            self.floors.push(scores[0].miss);
        }
        if scores.iter().any(|score| score.is_detoured || score.miss <= NEAR) {
            self.floors[frame] = 0.0;
        }
        Ok(scores)
    }

    /// Finds goals that are within reach, though the solver's own few restarts have missed them.
    fn probe(&mut self) -> Result<(), Error> {
        let frames = (0..self.floors.len()).step_by(PROBE_EVERY);
        let missed = Vec::from_iter(frames.filter(|&frame| self.floors[frame] > NEAR));
        if missed.is_empty() {
            return Ok(());
        }
        let mut cast = Cast::new(self.script, PROBES)?;
        for frame in missed {
            cast.forget();
            cast.steer(&Population::new(PROBES, true, &mut self.random).choices);
            self.solve(&mut cast, frame)?;
        }
        Ok(())
    }

    /// The path of one character that wanders as `steps` say, one for each frame.
    fn replay(&mut self, steps: &[Option<Wandering>]) -> Result<Path, Error> {
        let mut path = Path { memory: Vec::new(), misses: Vec::new() };
        let mut cast = Cast::new(self.script, 1)?;
        for (frame, &step) in steps.iter().enumerate() {
            cast.steer(&[Choice { parent: 0, wandering: step }]);
            path.memory.extend(&cast.memory);
            path.misses.push(self.solve(&mut cast, frame)?[0].miss);
        }
        Ok(path)
    }

    /// The steps of the path that loses least, and of those wanders least. `None` as soon as all
    /// have lost more than `most`.
    fn run(
        &mut self,
        count: usize,
        is_spread: bool,
        most: f32,
    ) -> Result<Option<Vec<Option<Wandering>>>, Error> {
        let rehearsal = self.script.rehearsal;
        let frames = rehearsal.frames.len();
        let mut cast = Cast::new(self.script, count)?;
        let mut population = Population::new(count, is_spread, &mut self.random);
        let mut history: Vec<Vec<Choice>> = Vec::new();
        for frame in 0..frames {
            cast.steer(&population.choices);
            history.push(population.choices.clone());
            let scores = self.solve(&mut cast, frame)?;
            if population.charge(scores.iter().map(|it| self.excess(frame, it.miss))) > most {
                return Ok(None);
            }
            let elapsed = rehearsal.frames[frame].elapsed;
            population.resample(&cast.rotations()?, elapsed, &mut self.random);
            cast.inherit(&Vec::from_iter(population.choices.iter().map(|it| it.parent.into())));
        }
        let (mut steps, mut particle) = (vec![None; frames], population.choices[0].parent);
        for (step, choices) in steps.iter_mut().zip(history).rev() {
            Choice { parent: particle, wandering: *step } = choices[usize::from(particle)];
        }
        Ok(Some(steps))
    }
}
