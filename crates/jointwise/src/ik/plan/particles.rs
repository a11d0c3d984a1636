//! A particle search (sequential Monte Carlo) over the solver's self-motions.
//!
//! Each particle is a character that is solved frame by frame. Some go as the solver would, and the
//! others wander in the null space. One that loses the goal is replaced by a copy of one that has
//! it, so the ancestors of a survivor are a continuous path that never loses it.

use super::cast::{Cast, Score, Script};
use crate::Error;
use crate::ik::memory::{Memories, Memory};
use crate::ik::sequence::Sequence;

/// A miss by less than this share of the reach is no loss.
const NEAR: f32 = 7e-4;
/// For each search in turn: its particles, and whether they start all over the joint space. The
/// first changes least, as its particles leave the solver's own path only as late as they must.
const SEARCHES: [(usize, bool); 3] = [(32, false), (64, true), (192, true)];
/// The seconds for which a particle keeps its posture, on average.
const PERSISTENCE: f32 = 1.0;

/// One way through the frames.
struct Path {
    /// Before each frame.
    memory: Vec<Memory>,
    /// In each frame, in reaches.
    misses: Vec<f32>,
}

/// What a path needs of one particle in one frame to be solved again.
#[derive(Clone, Copy, Default)]
struct Choice {
    /// The particle of the frame before that it goes on from.
    parent: u16,
    /// What it wanders toward, if it does.
    posture: Option<u16>,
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
    let (mut least, mut best) = (search.loss(&own.misses), None);
    for (particles, is_spread) in SEARCHES {
        if least == 0.0 {
            break;
        }
        let postures = search.run(particles, is_spread)?;
        let path = search.replay(&postures)?;
        least = search.loss(&best.as_ref().unwrap_or(&own).misses);
        let loss = search.loss(&path.misses);
        if loss < least * 0.5 {
            (least, best) = (loss, Some(path));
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

    /// The path of one character that wanders toward these postures, one for each frame.
    fn replay(&mut self, postures: &[Option<u16>]) -> Result<Path, Error> {
        let mut path = Path { memory: Vec::new(), misses: Vec::new() };
        let mut cast = Cast::new(self.script, 1)?;
        for (frame, &posture) in postures.iter().enumerate() {
            Memories::set_wandering(&mut cast.memory, posture);
            path.memory.extend(&cast.memory);
            path.misses.push(self.solve(&mut cast, frame)?[0].miss);
        }
        Ok(path)
    }

    /// The postures along the path that loses least, and of those wanders least.
    fn run(&mut self, count: usize, is_spread: bool) -> Result<Vec<Option<u16>>, Error> {
        let Script { rehearsal, solver, .. } = self.script;
        let (each, frames) = (solver.memory_len(), rehearsal.frames.len());
        let mut cast = Cast::new(self.script, count)?;
        let mut choices = Vec::from_iter((0..count).map(|particle| Choice {
            parent: particle as u16,
            posture: (is_spread && particle > 0).then(|| self.posture()),
        }));
        // Of each particle's path: its loss, and the frames in which it has wandered.
        let mut costs = vec![(0.0, 0); count];
        for frame in 0..frames {
            let now = choices[frame * count..].to_vec();
            for (choice, memory) in now.iter().zip(cast.memory.chunks_mut(each)) {
                Memories::set_wandering(memory, choice.posture);
            }
            let scores = self.solve(&mut cast, frame)?;
            for ((cost, choice), score) in costs.iter_mut().zip(&now).zip(scores) {
                cost.0 += self.excess(frame, score.miss);
                cost.1 += usize::from(choice.posture.is_some());
            }
            let next = self.resample(&now, &costs, rehearsal.frames[frame].elapsed, is_spread);
            let parents = Vec::from_iter(next.iter().map(|choice| usize::from(choice.parent)));
            cast.inherit(&parents);
            costs = parents.iter().map(|&parent| costs[parent]).collect();
            choices.extend(next);
        }
        let (mut postures, mut particle) = (vec![None; frames], cheapest(&costs));
        for frame in (0..frames).rev() {
            particle = choices[(frame + 1) * count + particle].parent.into();
            postures[frame] = choices[frame * count + particle].posture;
        }
        Ok(postures)
    }

    /// The next frame's particles. The first always goes on from the cheapest as the solver would,
    /// so that a path returns to the clip once it may.
    fn resample(
        &mut self,
        now: &[Choice],
        costs: &[(f32, usize)],
        elapsed: f32,
        is_spread: bool,
    ) -> Vec<Choice> {
        let best = cheapest(costs);
        let is_alive = |&particle: &usize| costs[particle].0 <= costs[best].0 * 2.0;
        let alive = Vec::from_iter((0..now.len()).filter(is_alive));
        let choose = |(particle, choice): (usize, &Choice)| {
            let is_due = self.random.share().abs() < elapsed / PERSISTENCE;
            let (parent, posture) = match particle {
                0 => (best, None),
                _ if !is_alive(&particle) => {
                    (alive[self.random.below(alive.len())], Some(self.posture()))
                }
                _ if is_due && !is_spread && particle % 2 == 0 => (best, Some(self.posture())),
                _ if is_due => (particle, (self.random.below(4) > 0).then(|| self.posture())),
                _ => (particle, choice.posture),
            };
            Choice { parent: parent as u16, posture }
        };
        now.iter().enumerate().map(choose).collect()
    }

    fn posture(&mut self) -> u16 {
        1 + self.random.below(4000) as u16
    }
}

fn cheapest(costs: &[(f32, usize)]) -> usize {
    let order = |&a: &usize, &b: &usize| {
        costs[a].0.total_cmp(&costs[b].0).then(costs[a].1.cmp(&costs[b].1))
    };
    (0..costs.len()).min_by(order).unwrap_or(0)
}
