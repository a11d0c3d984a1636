//! [`Coded`]: one track as the integers that are stored, and the way back to its keys.

use glam::{DVec4, Vec4};

use super::series::{self, Correction, Residual, Step};
use crate::clip::{Channel, Interpolation, Track};
use crate::{Error, NodeId};

#[derive(Debug, Clone)]
pub(super) enum Coded {
    /// The rig's rest value.
    Rest,
    /// One value, by an exact residual from the rest value.
    Still(Residual),
    Moving(Keys),
}

#[derive(Debug, Clone, Default)]
pub(super) struct Keys {
    pub interpolation: Interpolation,
    pub step: Step,
    /// For each key, whether it has the value of the one before.
    pub repeats: Vec<bool>,
    /// For each key that does not.
    pub residuals: Vec<Residual>,
    pub tangent_step: Step,
    /// For each key of a cubic: the in-tangent less the [slope](Keys::slope), and the out-tangent
    /// less the in-tangent.
    pub tangents: Vec<[Residual; 2]>,
}

impl Coded {
    /// `times` are those of a moving track.
    pub(super) fn to_track(
        &self,
        node: NodeId,
        channel: Channel,
        rest: Vec4,
        times: &[f32],
    ) -> Result<Track, Error> {
        let value = match self {
            Self::Rest => rest,
            Self::Still(residual) => Correction::Exact.apply(rest.as_dvec4(), *residual),
            Self::Moving(keys) => {
                let (count, correction) = (keys.residuals.len(), keys.correction(channel));
                let distinct =
                    series::decode(count, rest, correction, |at, _, _| keys.residuals[at]);
                let values = keys.with_tangents(times, keys.with_repeats(distinct));
                return Track::new(node, channel, keys.interpolation, times, values.into());
            }
        };
        Track::new(node, channel, Interpolation::Linear, &[0.0], [value].into())
    }
}

impl Keys {
    /// A spline depends on the length and the sign of its quaternions, so those are no mere turns.
    pub(super) fn correction(&self, channel: Channel) -> Correction {
        match (self.step, channel, self.interpolation) {
            (Step::EXACT, ..) => Correction::Exact,
            (step, Channel::Rotation, Interpolation::Step | Interpolation::Linear) => {
                Correction::Turn(step.size())
            }
            (step, ..) => Correction::Add(step.size()),
        }
    }

    /// A value for each key.
    pub(super) fn with_repeats(&self, distinct: Vec<Vec4>) -> Vec<Vec4> {
        if distinct.len() == self.repeats.len() {
            return distinct;
        }
        let mut passed = 0;
        let value = |&repeats: &bool| {
            passed += usize::from(!repeats);
            distinct[passed - 1]
        };
        self.repeats.iter().map(value).collect()
    }

    /// The values as a track holds them.
    pub(super) fn with_tangents(&self, times: &[f32], values: Vec<Vec4>) -> Vec<Vec4> {
        if self.interpolation != Interpolation::Cubic {
            return values;
        }
        let mut all = Vec::with_capacity(3 * values.len());
        for (key, &[arriving, leaving]) in self.tangents.iter().enumerate() {
            let arriving = sum(self.slope(times, &values, key), arriving);
            all.extend([self.tangent(arriving), values[key], self.tangent(sum(arriving, leaving))]);
        }
        all
    }

    /// From the key before `key` to the one after it, in [whole steps](Self::tangent_steps).
    pub(super) fn slope(&self, times: &[f32], values: &[Vec4], key: usize) -> Residual {
        let (from, to) = (key.saturating_sub(1), (key + 1).min(times.len() - 1));
        let seconds = f64::from(times[to]) - f64::from(times[from]);
        if seconds <= 0.0 {
            return [0; 4];
        }
        self.tangent_steps(((values[to].as_dvec4() - values[from].as_dvec4()) / seconds).as_vec4())
    }

    /// Tangents lie on a grid, so that flat ones stay flat and equal ones equal.
    pub(super) fn tangent_steps(&self, tangent: Vec4) -> Residual {
        self.tangent_correction().residual(DVec4::ZERO, tangent)
    }

    fn tangent(&self, steps: Residual) -> Vec4 {
        self.tangent_correction().apply(DVec4::ZERO, steps)
    }

    fn tangent_correction(&self) -> Correction {
        match self.tangent_step {
            Step::EXACT => Correction::Exact,
            step => Correction::Add(step.size()),
        }
    }
}

/// How many components of a residual are stored. The others are 0.
pub(super) fn width(channel: Channel, correction: Correction) -> usize {
    if channel == Channel::Rotation && !matches!(correction, Correction::Turn(_)) { 4 } else { 3 }
}

fn sum(a: Residual, b: Residual) -> Residual {
    [0, 1, 2, 3].map(|at| a[at].wrapping_add(b[at]))
}

pub(super) fn difference(a: Residual, b: Residual) -> Residual {
    [0, 1, 2, 3].map(|at| a[at].wrapping_sub(b[at]))
}
