//! Turns a frame times a basis into what glTF has: one location, rotation and scale, or two.
//!
//! With the frame's linear part split by SVD as `U Σ V`, and the basis as `T R S`, the product is
//! `(T' U Σ) (V R S)`. So one extra node carries any shear, mirror or zero scale, and while the
//! frame is constant the split is exact between keys too.

use jointwise::Transform;
use jointwise::glam::{Affine3A, DMat3, DQuat, Vec3};
use jointwise::math::{Svd, decompose_near, svd_near};

use super::series::{Motion, Series};

/// Less shear than this, in radians, is rounding.
const NO_SHEAR: f32 = 1e-5;
/// The shortest step between keys, as a share of that between samples.
const FINEST_STEP: f64 = 1.0 / 64.0;

pub struct Factors {
    /// For an extra node above the node, if it needs one.
    pub outer: Option<Motion>,
    pub inner: Motion,
    /// Where the factors need more keys than there are samples.
    pub own_times: Option<Vec<f32>>,
}

/// `None` if the product overflows.
pub fn factor(frame: &Series<Affine3A>, basis: Motion, times: &[f32]) -> Option<Factors> {
    let single = |inner| Factors { outer: None, inner, own_times: None };
    if frame.is_constant() && frame.at(0) == Affine3A::IDENTITY {
        return Some(single(basis));
    }
    let times = if frame.is_constant() && basis.is_constant() { &times[..1] } else { times };
    let is_finite = |index| (frame.at(index) * basis.at(index).to_affine()).is_finite();
    (0..times.len()).all(is_finite).then(|| {
        without_shear(frame, &basis, times.len())
            .map_or_else(|| split(frame, &basis, times), single)
    })
}

/// The same for a node that stands still: the transform of the extra node, if it needs one, and its own.
pub fn factor_still(frame: Affine3A, basis: Transform) -> Option<(Option<Transform>, Transform)> {
    let Factors { outer, inner, .. } = factor(&Series::new(frame), Motion::new(basis), &[0.0])?;
    Some((outer.map(|outer| outer.at(0)), inner.at(0)))
}

/// The product as one motion, if it is never sheared.
fn without_shear(frame: &Series<Affine3A>, basis: &Motion, count: usize) -> Option<Motion> {
    let mut previous = Transform::IDENTITY;
    let mut motion = None;
    for index in 0..count {
        // The basis's scale stays out of the decomposition, so that it may pass through zero.
        let Transform { location, rotation, scale } = basis.at(index);
        let rigid = Affine3A::from_rotation_translation(rotation, location);
        let found = decompose_near(frame.at(index) * rigid, previous);
        if found.shear > NO_SHEAR {
            return None;
        }
        previous = found.transform;
        let whole = Transform { scale: previous.scale * scale, ..previous };
        motion.get_or_insert_with(|| Motion::new(whole)).push(whole, index, count);
    }
    motion
}

/// The product at one time, before it is split.
#[derive(Clone, Copy)]
struct Sample {
    location: Vec3,
    frame: DMat3,
    rotation: DQuat,
    scale: Vec3,
}

impl Sample {
    fn new(frame: Affine3A, basis: Transform) -> Self {
        Self {
            location: frame.transform_point3(basis.location),
            frame: frame.as_daffine3().matrix3,
            rotation: basis.rotation.as_dquat().normalize(),
            scale: basis.scale,
        }
    }

    fn towards(self, end: Self, share: f64) -> Self {
        if share == 1.0 {
            return end;
        }
        Self {
            location: self.location.lerp(end.location, share as f32),
            frame: self.frame + (end.frame - self.frame) * share,
            rotation: self.rotation.slerp(end.rotation, share),
            scale: self.scale.lerp(end.scale, share as f32),
        }
    }

    fn turned_frame(self) -> DMat3 {
        self.frame * DMat3::from_quat(self.rotation)
    }

    /// What any smooth way of getting to `end` may be off by halfway: the square of the step.
    fn tolerance(self, end: Self) -> f64 {
        let size = largest(self.frame).max(largest(end.frame)).max(f64::MIN_POSITIVE);
        let step =
            largest(end.frame - self.frame) / size + self.rotation.angle_between(end.rotation);
        size * (step * step / 4.0 + 2e-5)
    }
}

/// A sample, split.
#[derive(Clone, Copy)]
struct Key {
    svd: Svd,
    outer: Transform,
    inner: Transform,
}

impl Key {
    fn new(sample: Sample, near: &Svd) -> Self {
        let svd = svd_near(sample.frame, near);
        let quat = |rotation: DQuat| rotation.normalize().as_quat();
        let outer = Transform {
            location: sample.location,
            rotation: quat(DQuat::from_mat3(&svd.left)),
            scale: svd.scale.as_vec3(),
        };
        let rotation = quat(DQuat::from_mat3(&svd.right) * sample.rotation);
        Self {
            svd,
            outer,
            inner: Transform { location: Vec3::ZERO, rotation, scale: sample.scale },
        }
    }

    /// What a glTF reader shows halfway to `end`, leaving out the basis's scale.
    fn halfway(&self, end: &Self) -> DMat3 {
        let turn = |from: Transform, to: Transform| {
            DMat3::from_quat(from.rotation.as_dquat().slerp(to.rotation.as_dquat(), 0.5))
        };
        let stretch = DMat3::from_diagonal((self.svd.scale + end.svd.scale) / 2.0);
        turn(self.outer, end.outer) * stretch * turn(self.inner, end.inner)
    }
}

/// Where two singular values pass close to each other, their axes swing round within one frame
/// though the matrix hardly moves. Steps are halved there until the factors follow the matrix.
fn split(frame: &Series<Affine3A>, basis: &Motion, times: &[f32]) -> Factors {
    let sample = |index| Sample::new(frame.at(index), basis.at(index));
    let mut key = Key::new(sample(0), &Svd::IDENTITY);
    let (mut outer, mut inner) = (Motion::new(key.outer), Motion::new(key.inner));
    let mut own_times = vec![times[0]];
    for (index, span) in times.windows(2).enumerate() {
        let (start, end) = (sample(index), sample(index + 1));
        let (first, last) = (f64::from(span[0]), f64::from(span[1]));
        let share_at = |time: f32| (f64::from(time) - first) / (last - first);
        let tolerance = start.tolerance(end);
        let (mut reached, mut goals) = (span[0], vec![span[1]]);
        while let Some(&goal) = goals.last() {
            let next = Key::new(start.towards(end, share_at(goal)), &key.svd);
            let middle = reached.midpoint(goal);
            let truth = start.towards(end, share_at(reached).midpoint(share_at(goal)));
            if largest(key.halfway(&next) - truth.turned_frame()) > tolerance
                && share_at(goal) - share_at(reached) > 1.5 * FINEST_STEP
                && (reached < middle && middle < goal)
            {
                goals.push(middle);
                continue;
            }
            outer.push(next.outer, own_times.len(), times.len());
            inner.push(next.inner, own_times.len(), times.len());
            own_times.push(goal);
            (key, reached) = (next, goal);
            goals.pop();
        }
    }
    Factors {
        outer: Some(outer),
        inner,
        own_times: Some(own_times).filter(|own| own.len() > times.len()),
    }
}

fn largest(matrix: DMat3) -> f64 {
    matrix.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max)
}
