//! From Bevy's clips, whose keys are hidden behind a curve, to Jointwise's.

use bevy_animation::animation_curves::{AnimatableProperty, AnimatedField};
use bevy_animation::{AnimationClip, AnimationTargetId, VariableCurve, animated_field};
use bevy_math::{Quat, Vec3};
use bevy_transform::components::Transform;
use jointwise::clip::{Channel, Interpolation};
use jointwise::glam::{self, Vec4};
use jointwise::{Clip, NodeId, Track};

use crate::{Reason, ToJointwise};

/// Keys a second that authoring tools use. The last serves where no grid reproduces a clip.
const RATES: [f64; 7] = [24.0, 25.0, 30.0, 48.0, 50.0, 60.0, 120.0];
/// A clip is also tried as any number of equal spans up to this.
const MOST_SPANS: usize = 256;
/// As a share of a track's largest value; for a rotation, half the angle in radians.
const TOLERANCE: f32 = 2e-5;
/// Where between two keys a curve is checked.
const PROBES: [f32; 3] = [0.47, 0.02, 0.98];
/// No coarser grid is tried, as a short movement could pass unseen between its probes.
const LEAST_RATE: f64 = 20.0;
const MAX_SECONDS: f32 = 3600.0;

/// The curve of one channel of one node.
struct Source<'a> {
    node: NodeId,
    channel: Channel,
    curve: &'a VariableCurve,
    /// About its largest value.
    size: f32,
}

/// Keys that are evenly spaced from 0, and one at the end.
#[derive(Clone, Copy)]
struct Grid {
    duration: f32,
    rate: f64,
}

pub(super) fn resample(
    clip: &AnimationClip,
    targets: impl Iterator<Item = (NodeId, AnimationTargetId)>,
) -> Result<Clip, Reason> {
    let duration = clip.duration();
    if !(0.0..=MAX_SECONDS).contains(&duration) {
        return Err(Reason::Invalid("a crowd's clips must last from 0 to 3600 seconds"));
    }
    let mut sources = Vec::from_iter(targets.flat_map(|(node, it)| sources(clip, node, it)));
    let grid = coarsest_grid(&mut sources, duration);
    let tracks = sources.iter().map(|source| source.track(grid));
    Ok(Clip::new("", tracks.collect::<Result<_, _>>()?)?.with_duration(duration)?)
}

fn coarsest_grid(sources: &mut [Source], duration: f32) -> Grid {
    let [.., finest] = RATES;
    let even = (1..=MOST_SPANS).map(|spans| spans as f64 / f64::from(duration));
    let mut rates =
        Vec::from_iter(even.chain(RATES).filter(|rate| (LEAST_RATE..finest).contains(rate)));
    rates.sort_by(f64::total_cmp);
    let found = rates.into_iter().map(|rate| Grid { duration, rate }).find(|&grid| {
        let misfit = sources.iter().position(|source| source.fit(grid).is_none());
        // It will most likely rule out the next grid too, so it is asked first.
        misfit.inspect(|&index| sources.swap(0, index)).is_none()
    });
    found.unwrap_or(Grid { duration, rate: finest })
}

fn sources(
    clip: &AnimationClip,
    node: NodeId,
    target: AnimationTargetId,
) -> impl Iterator<Item = Source<'_>> {
    let curves = clip.curves_for_target(target).map_or(&[][..], Vec::as_slice);
    let curve_of = |id| curves.iter().find(|curve| curve.0.evaluator_id() == id);
    let (location, rotation, scale) = (
        animated_field!(Transform::translation),
        animated_field!(Transform::rotation),
        animated_field!(Transform::scale),
    );
    let found = [
        (Channel::Location, curve_of(location.evaluator_id())),
        (Channel::Rotation, curve_of(rotation.evaluator_id())),
        (Channel::Scale, curve_of(scale.evaluator_id())),
    ];
    found.into_iter().filter_map(move |(channel, curve)| {
        let source = Source { node, channel, curve: curve?, size: 0.0 };
        let samples = (0..=16).map(|step| source.value(clip.duration() * step as f32 / 16.0));
        Some(Source { size: samples.map(Vec4::length).fold(0.0, f32::max), ..source })
    })
}

impl Grid {
    fn times(self) -> impl Iterator<Item = f32> {
        let before_the_end = (f64::from(self.duration) * self.rate - 1e-2).ceil() as usize;
        (0..before_the_end).map(move |key| (key as f64 / self.rate) as f32).chain([self.duration])
    }

    fn spans(self) -> impl Iterator<Item = (f32, f32)> {
        self.times().zip(self.times().skip(1))
    }
}

impl Source<'_> {
    /// NaN, which a track refuses, for a curve of the wrong type.
    fn value(&self, time: f32) -> Vec4 {
        let value = self.curve.0.sample_clamped(time);
        match (value.downcast_ref::<Vec3>(), value.downcast_ref::<Quat>()) {
            (Some(vector), _) => vector.to_jointwise().extend(0.0),
            (_, Some(rotation)) => rotation.to_jointwise().into(),
            _ => Vec4::NAN,
        }
    }

    /// How keys on `grid` give the curve back, if they do.
    fn fit(&self, grid: Grid) -> Option<Interpolation> {
        let line = |(from, to)| self.follows(from, to, [from, to].map(|time| self.value(time)));
        let step =
            |(from, to): (f32, f32)| self.follows(from, to, [self.value(from.midpoint(to)); 2]);
        if grid.spans().all(line) {
            return Some(Interpolation::Linear);
        }
        grid.spans().all(step).then_some(Interpolation::Step)
    }

    /// Whether the curve goes straight from one of `keys` to the other, between those times.
    fn follows(&self, from: f32, to: f32, keys: [Vec4; 2]) -> bool {
        PROBES.iter().all(|t| {
            let time = from + (to - from) * t;
            let truth = self.value(time);
            let guess = self.between(keys[0], keys[1], (time - from) / (to - from));
            let flipped = self.channel == Channel::Rotation && truth.dot(guess) < 0.0;
            truth.distance(if flipped { -guess } else { guess }) <= TOLERANCE * self.size
        })
    }

    fn between(&self, from: Vec4, to: Vec4, t: f32) -> Vec4 {
        match self.channel {
            Channel::Rotation => {
                glam::Quat::from_vec4(from).slerp(glam::Quat::from_vec4(to), t).into()
            }
            _ => from.lerp(to, t),
        }
    }

    fn track(&self, grid: Grid) -> Result<Track, jointwise::Error> {
        let (how, times) = (self.fit(grid).unwrap_or_default(), &Vec::from_iter(grid.times()));
        // Steps are read between the keys: at one, rounding decides which side is seen.
        let middles = grid.spans().map(|(from, to)| from.midpoint(to)).chain([grid.duration]);
        let read =
            |(&key, middle)| self.value(if how == Interpolation::Step { middle } else { key });
        let keys = Vec::from_iter(times.iter().zip(middles).map(read));
        let vectors = || Vec::from_iter(keys.iter().map(|key| key.truncate()));
        let rotations = || Vec::from_iter(keys.iter().copied().map(glam::Quat::from_vec4));
        match self.channel {
            Channel::Location => Track::location(self.node, how, times, &vectors()),
            Channel::Rotation => Track::rotation(self.node, how, times, &rotations()),
            Channel::Scale => Track::scale(self.node, how, times, &vectors()),
        }
    }
}
