//! The stored forms of root motion and gaits. They are exact, so that a packed character travels as
//! the unpacked one does, to the bit.

use glam::DVec3;

use super::limits::LARGEST;
use super::runs::{read_runs, write_runs};
use super::stored::{Reader, Stored, out_of_range, record};
use crate::clip::gait::Alignment;
use crate::clip::{Extraction, Progress, RigidMotion, RootMotionSet, Trajectory};
use crate::crowd::build::within;
use crate::{Clip, Error, Rig};

/// A character's ground has this normal.
const UP: DVec3 = DVec3::Y;
/// About the memory of one sample of a path, while it is read.
const SAMPLE_BYTES: usize = 144;

record!(Alignment { steps, contacts });
record!(Extraction { origin, nodes, stand });

impl Stored for RigidMotion {
    fn write(&self, out: &mut Vec<u8>) {
        Some(self.rotation).filter(|&it| it != Self::IDENTITY.rotation).write(out);
        Some(self.translation).filter(|&it| it != DVec3::ZERO).write(out);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        let rotation = input.get::<Option<_>>()?.unwrap_or(Self::IDENTITY.rotation);
        let translation = input.get::<Option<_>>()?.unwrap_or(DVec3::ZERO);
        let is_sound = rotation.is_normalized() && are_in_range(&translation.to_array());
        is_sound.then_some(Self { rotation, translation }).ok_or_else(|| out_of_range("an origin"))
    }
}

impl Stored for Trajectory {
    fn write(&self, out: &mut Vec<u8>) {
        let (pivot, times, samples) = self.samples();
        (pivot, times).write(out);
        for column in 0..4 {
            let numbers = samples.iter().map(|it| it.moved.extend(it.turn)[column]);
            write_runs(&Vec::from_iter(numbers), out);
        }
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        let (pivot, times): (DVec3, Vec<f32>) = input.get()?;
        input.budget.take(times.len(), SAMPLE_BYTES)?;
        let mut column = || read_runs::<f64>(input, times.len());
        let [x, y, z, turn] = [column()?, column()?, column()?, column()?];
        let is_sound = times.first() == Some(&0.0)
            && times.is_sorted()
            && times[times.len() - 1].is_finite()
            && [&x[..], &y, &z, &turn, &pivot.to_array()].into_iter().all(are_in_range);
        if !is_sound {
            return Err(out_of_range("its path"));
        }
        let sample = |at| Progress { turn: turn[at], moved: DVec3::new(x[at], y[at], z[at]) };
        Ok(Self::new(UP, pivot, &times, &Vec::from_iter((0..times.len()).map(sample))))
    }
}

fn are_in_range(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.abs() <= LARGEST)
}

/// Adds what it writes for each clip to `sizes`.
pub(super) fn write_motions(motions: &RootMotionSet, sizes: &mut [usize], out: &mut Vec<u8>) {
    motions.node.write(out);
    for (clip, size) in sizes.iter_mut().enumerate() {
        let start = out.len();
        motions.extractions[clip].write(out);
        motions.trajectories[clip].write(out);
        *size += out.len() - start;
    }
}

pub(super) fn read_motions(
    input: &mut Reader<'_>,
    rig: &Rig,
    clips: &[Clip],
) -> Result<RootMotionSet, Error> {
    let node = input.get()?;
    rig.check_nodes(&[node])?;
    let mut of_clip = |clip: &Clip| {
        let (extraction, path): (Extraction, Option<Trajectory>) = input.get()?;
        rig.check_nodes(&extraction.nodes)?;
        extraction.stand.iter().try_for_each(|(_, nodes)| rig.check_nodes(nodes))?;
        if path.as_ref().is_some_and(|path| path.duration() != f64::from(clip.duration())) {
            return Err(Error::invalid("its path", "has another duration"));
        }
        Ok((extraction, path))
    };
    let all = clips.iter().map(|clip| of_clip(clip).map_err(within("the clip", clip.name())));
    let (extractions, trajectories) = all.collect::<Result<_, _>>()?;
    Ok(RootMotionSet { node, up: UP, trajectories, extractions })
}
