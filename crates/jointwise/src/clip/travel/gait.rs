//! Sync markers from foot contacts, so that the cycles of a blend space share one phase.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::feet::{Foot, Swing, find_feet, foot_at, path, that_move};
use super::figure::Figure;
use super::root_motion_set::RootMotionSet;
use crate::Error;
use crate::clip::curves::Clip;
use crate::rig::{NodeId, Rig};

/// Samples a second, and the fewest of a clip.
const RATE: f32 = 120.0;
const FEWEST_SAMPLES: usize = 64;
/// Samples of a clip that tell whether a foot moves. A prime is in step with no gait.
const SURVEY: usize = 31;
/// Feet step if they move by this share of the hips' height; beside far longer steps, by the second.
const STEP: (f64, f64) = (0.02, 0.08);
/// A biped's second foot lands within this share of a cycle from its middle. Otherwise it gallops.
const ALTERNATING: f64 = 0.25;

/// When the same gait events happen in each of some clips.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Alignment {
    /// The contacts in one shared cycle: 2 if two feet alternate, and otherwise 1.
    pub steps: usize,
    /// By clip, in seconds: `steps` for each of its cycles. They rise from within the first loop, and
    /// span less than a loop. `None` for a clip whose feet stand still while another steps.
    pub contacts: Vec<Option<Vec<f32>>>,
}

impl Alignment {
    /// Whether it could be that of clips with these durations. Those under `shortest` are poses.
    pub(crate) fn fits(&self, durations: &[f32], shortest: f64) -> bool {
        let fits = |(contacts, &duration): (&Option<Vec<f32>>, &f32)| {
            let Some(times) = contacts.as_ref().filter(|_| f64::from(duration) >= shortest) else {
                return true;
            };
            let Some((first, &last)) = times.first().zip(times.last()) else { return false };
            times.len() % self.steps == 0
                && (0.0..duration).contains(first)
                && times.is_sorted_by(|a, b| a < b)
                && last < first + duration
        };
        (1..=2).contains(&self.steps)
            && self.contacts.len() == durations.len()
            && self.contacts.iter().zip(durations).all(fits)
    }
}

/// A clip whose feet step.
struct Gait {
    swings: Vec<Swing>,
    /// By foot, as shares of the loop; none for one that hardly moves.
    contacts: Vec<Vec<f64>>,
    cycles: usize,
}

/// Aligns `clips`, which may travel, by `ankles`, or by the feet that it finds if there are none.
/// Up is +y in the rig's space.
pub(crate) fn align(rig: &Rig, clips: &[&Clip], ankles: &[NodeId]) -> Result<Alignment, Error> {
    let gaits = gaits(rig, clips, ankles)?;
    let stepping = || gaits.iter().flatten();
    let Some(first) = stepping().find(|gait| gait.strides().is_some()).or(stepping().next()) else {
        return Ok(Alignment { steps: 1, contacts: vec![Some(vec![0.0]); clips.len()] });
    };
    let walker = stepping().find(|gait| gait.alternation().is_some());
    let (steps, leader) = walker.map_or((1, first), |walker| (2, walker));
    let lead = leader.alternation().or_else(|| leader.strides()).map_or(0.0, |marks| marks[0]);
    let contacts = gaits.iter().zip(clips).map(|(gait, clip)| {
        let gait = gait.as_ref()?;
        let marks = gait.alternation().unwrap_or_else(|| gait.following(leader, lead, steps));
        Some(seconds(&marks, clip.duration(), steps))
    });
    Ok(Alignment { steps, contacts: contacts.collect() })
}

/// By clip; `None` where the feet stand still.
fn gaits(rig: &Rig, clips: &[&Clip], ankles: &[NodeId]) -> Result<Vec<Option<Gait>>, Error> {
    let figure = Figure::new(rig, Vec3::Y, clips)?;
    let mut in_place: Vec<Clip> = clips.iter().map(|&clip| clip.clone()).collect();
    // Clips whose travel cannot be taken out are measured as they are.
    let motions = RootMotionSet::extract(rig, &mut in_place, Vec3::Y, |_| true).ok().flatten();
    let hips = figure.body();

    let heights: Vec<f64> = figure.joints.iter().map(|joint| joint.height).collect();
    let swings = |index: usize, feet: &[Foot], count: usize| {
        let clip = &in_place[index];
        let hips =
            hips.map_or(Ok(vec![DVec3::ZERO; count]), |it| path(&figure, clip, it, count))?;
        let travel =
            motions.as_ref().map(|it| it.stride(index, 0.0, clip.duration().into(), false));
        let way = travel.and_then(|it| it.translation.xz().try_normalize());
        // glTF's figures face +z.
        let way = way.unwrap_or(DVec2::new(0.1, 1.0));
        feet.iter()
            .map(|foot| Swing::new(&figure, clip, foot, &hips, way))
            .collect::<Result<Vec<_>, _>>()
    };
    let feet = if ankles.is_empty() {
        let feet = find_feet(&figure, hips, &heights);
        let mut reaches = vec![0.0_f64; feet.len()];
        for clip in 0..clips.len() {
            for (reach, swing) in reaches.iter_mut().zip(swings(clip, &feet, SURVEY)?) {
                *reach = reach.max(swing.reach);
            }
        }
        that_move(feet, &reaches)
    } else {
        ankles
            .iter()
            .map(|&ankle| Ok(foot_at(&figure, figure.find(ankle)?, &heights)))
            .collect::<Result<_, Error>>()?
    };
    let all = (0..clips.len()).map(|clip| swings(clip, &feet, samples(clips[clip])));
    let all = all.collect::<Result<Vec<_>, Error>>()?;

    let floor = feet.iter().flatten().map(|&joint| heights[joint]).fold(f64::INFINITY, f64::min);
    let size = hips.map_or(0.0, |hips| heights[hips] - floor).max(0.0);
    let longest = all.iter().map(|swings| reach(swings)).fold(0.0, f64::max);
    let least = (STEP.0 * size).max((STEP.1 * size).min(longest / 4.0)).max(1e-3 * longest);
    Ok(all.into_iter().map(|swings| (reach(&swings) > least).then(|| Gait::new(swings))).collect())
}

fn reach(swings: &[Swing]) -> f64 {
    swings.iter().map(|swing| swing.reach).fold(0.0, f64::max)
}

/// A long clip of few keys needs few.
fn samples(clip: &Clip) -> usize {
    let keys = clip.tracks().iter().map(|track| track.times().len()).max().unwrap_or(0);
    ((clip.duration() * RATE).ceil() as usize).min(32 * keys).max(FEWEST_SAMPLES)
}

impl Gait {
    fn new(swings: Vec<Swing>) -> Self {
        let longest = reach(&swings);
        let contacts_of =
            |it: &Swing| if it.reach > longest / 4.0 { it.contacts() } else { Vec::new() };
        let contacts: Vec<_> = swings.iter().map(contacts_of).collect();
        // Where feet disagree, the count that explains most of their motion holds.
        let power = |cycles| swings.iter().map(|it| it.harmonic(cycles).length()).sum::<f64>();
        let counts = contacts.iter().map(|contacts| contacts.len().max(1));
        let cycles = counts.max_by(|&a, &b| power(a).total_cmp(&power(b))).unwrap_or(1);
        Self { swings, contacts, cycles }
    }

    /// The first foot's contacts, if it lands once in each cycle.
    fn strides(&self) -> Option<Vec<f64>> {
        Some(self.contacts[0].clone()).filter(|contacts| contacts.len() == self.cycles)
    }

    /// The contacts of two feet that land in turn, from the first foot's first.
    fn alternation(&self) -> Option<Vec<f64>> {
        let [first, second] = &self.contacts[..] else { return None };
        if first.len() != self.cycles || second.len() != self.cycles {
            return None;
        }
        let at =
            |contacts: &[f64], it: usize| contacts[it % self.cycles] + (it / self.cycles) as f64;
        let skipped = usize::from(second[0] < first[0]);
        let cycle = |it: usize| {
            let (from, between, to) = (first[it], at(second, it + skipped), at(first, it + 1));
            (((between - from) / (to - from) - 0.5).abs() <= ALTERNATING).then_some([from, between])
        };
        Some((0..self.cycles).map(cycle).collect::<Option<Vec<_>>>()?.concat())
    }

    /// Marks at which its feet, taken together, are most like those of `leader` at the mark `lead`.
    fn following(&self, leader: &Self, lead: f64, steps: usize) -> Vec<f64> {
        let cycles = self.cycles as f64;
        // The peak of the cross-correlation of the two gaits' first harmonics.
        let products = self.swings.iter().zip(&leader.swings).map(|(own, other)| {
            own.harmonic(self.cycles).rotate(other.harmonic(leader.cycles) * DVec2::new(1.0, -1.0))
        });
        let offset = products.sum::<DVec2>().to_angle() / TAU + lead * leader.cycles as f64;
        let even = |count: usize| (0..count).map(move |it| it as f64 / count as f64);
        let Some(strides) = self.strides().filter(|_| steps == 1) else {
            return even(self.cycles * steps).map(|mark| mark + offset / cycles).collect();
        };
        // Its own contacts keep the cycles of a long take apart, however uneven they are.
        let phases = strides.iter().map(|mark| DVec2::from_angle(TAU * (offset - mark * cycles)));
        let shift = phases.sum::<DVec2>().to_angle() / TAU / cycles;
        let shift = if self.swings.len() > 1 { shift } else { 0.0 };
        strides.iter().map(|mark| mark + shift).collect()
    }
}

/// `marks` are rising shares of a loop. Those that rounding would merge give way to even ones.
fn seconds(marks: &[f64], duration: f32, steps: usize) -> Vec<f32> {
    // A mark that is just short of the loop's end is at its start.
    let loops = (marks[0] + 1e-6).floor();
    let time = |mark: f64| ((mark - loops).max(0.0) * f64::from(duration)) as f32;
    let times: Vec<f32> = marks.iter().map(|&mark| time(mark)).collect();
    let rise = times.is_sorted_by(|a, b| a < b) && times[times.len() - 1] < times[0] + duration;
    if rise && times[0] < duration {
        return times;
    }
    (0..steps).map(|step| duration * step as f32 / steps as f32).collect()
}

#[cfg(test)]
#[path = "gait_tests.rs"]
mod tests;
