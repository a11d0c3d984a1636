//! Resampling: which particles go on, and how each wanders.

use glam::Quat;

use crate::ik::memory::Wandering;
use crate::ik::sequence::Sequence;

/// Radians in a frame: 2°.
const STROLL: f32 = 0.035;
const JOG: f32 = 0.08;
/// A way that lasts may itself move through the null space at nearly the top speed.
const RUN: f32 = 0.2;
/// For one frame only. Two branches meet for an instant, as where a knee is straight, and a
/// refinement takes a slower particle back to its own.
const DART: f32 = 0.5;
/// The seconds for which a particle keeps its posture, on average.
const PERSISTENCE: f32 = 1.0;
/// A change of posture is a jerk, and costs as much as strolling for this many frames.
const SWERVE: f32 = 5.0;

/// What a path needs of one particle in one frame to be solved again.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    /// The particle of the frame before that it goes on from.
    pub parent: u16,
    pub wandering: Option<Wandering>,
}

/// Of a particle's whole path. The loss counts first.
#[derive(Clone, Copy, Default)]
struct Cost {
    loss: f32,
    /// In frames of strolling.
    effort: f32,
}

pub(super) struct Population {
    /// For the next frame. The first always goes on from the cheapest as the solver would, so that
    /// a path returns to the clip once it may.
    pub choices: Vec<Choice>,
    costs: Vec<Cost>,
    /// Whether it is to cover all poses that can be reached, or to keep near the cheapest path.
    is_spread: bool,
}

impl Population {
    pub(super) fn new(count: usize, is_spread: bool, random: &mut Sequence) -> Self {
        let choice = |particle| Choice {
            parent: particle as u16,
            wandering: (is_spread && particle > 0).then(|| set_out(random, STROLL)),
        };
        let choices = (0..count).map(choice).collect();
        Self { choices, costs: vec![Cost::default(); count], is_spread }
    }

    /// Adds a frame's `losses`, and gives the least of any path.
    pub(super) fn charge(&mut self, losses: impl Iterator<Item = f32>) -> f32 {
        for ((cost, choice), loss) in self.costs.iter_mut().zip(&self.choices).zip(losses) {
            cost.loss += loss;
            cost.effort += choice.wandering.map_or(0.0, |it| (it.pace / STROLL).powi(2));
        }
        self.costs.iter().map(|cost| cost.loss).fold(f32::MAX, f32::min)
    }

    /// Replaces the lost and the crowded by copies of the others. `rotations` are those of each
    /// joint of each particle.
    pub(super) fn resample(&mut self, rotations: &[Quat], elapsed: f32, random: &mut Sequence) {
        let (count, costs) = (self.costs.len(), &self.costs);
        let mut alive = Vec::from_iter(0..count);
        alive.sort_by(|&a, &b| {
            costs[a]
                .loss
                .total_cmp(&costs[b].loss)
                .then(costs[a].effort.total_cmp(&costs[b].effort))
        });
        let best = alive[0];
        alive
            .retain(|&particle| particle == best || costs[particle].loss <= costs[best].loss * 2.0);
        if self.is_spread {
            alive = loneliest_first(&alive, rotations, rotations.len() / count);
            alive.truncate(count * 2 / 3);
        }

        let mut next = vec![(best, None, 0.0)];
        for &particle in alive.iter().take(count - 1) {
            let is_due = random.share().abs() < elapsed / PERSISTENCE;
            let slowed =
                |it: Wandering| if it.pace > RUN { Wandering { pace: STROLL, ..it } } else { it };
            next.push(match self.choices[particle].wandering {
                _ if is_due && !self.is_spread && random.below(2) == 0 => {
                    (best, Some(set_out(random, STROLL)), SWERVE)
                }
                _ if is_due => {
                    (particle, (random.below(4) > 0).then(|| set_out(random, STROLL)), SWERVE)
                }
                // The first particle is that already.
                None if particle == best => continue,
                wandering => (particle, wandering.map(slowed), 0.0),
            });
        }
        next.resize_with(count, || {
            let parent = alive[random.below(alive.len()).min(random.below(alive.len()))];
            let pace =
                if self.is_spread { [STROLL, JOG, RUN, DART][random.below(4)] } else { STROLL };
            (parent, Some(set_out(random, pace)), SWERVE)
        });
        let inherit = |(parent, wandering, swerve): (usize, _, f32)| {
            let cost = Cost { effort: costs[parent].effort + swerve, ..costs[parent] };
            (Choice { parent: parent as u16, wandering }, cost)
        };
        (self.choices, self.costs) = next.into_iter().map(inherit).unzip();
    }
}

fn set_out(random: &mut Sequence, pace: f32) -> Wandering {
    Wandering { posture: 1 + random.below(4000) as u16, pace }
}

/// Orders `particles`, which come cheapest first, by the distance to the nearest cheaper one
/// (adaptive non-maximal suppression). So a branch that few are on outlasts a crowded one.
fn loneliest_first(particles: &[usize], rotations: &[Quat], joints: usize) -> Vec<usize> {
    let pose = |particle: usize| &rotations[particle * joints..][..joints];
    let mut rooms = Vec::with_capacity(particles.len());
    for (rank, &particle) in particles.iter().enumerate() {
        let mut room = f32::MAX;
        for &other in &particles[..rank] {
            let mut distance = 0.0;
            for (a, b) in pose(particle).iter().zip(pose(other)) {
                distance += 1.0 - a.dot(*b).abs();
                if distance >= room {
                    break;
                }
            }
            room = room.min(distance);
        }
        rooms.push((room, particle));
    }
    rooms.sort_by(|a, b| b.0.total_cmp(&a.0));
    rooms.into_iter().map(|(_, particle)| particle).collect()
}
