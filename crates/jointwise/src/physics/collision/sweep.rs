//! The time of impact of two convex shapes that move and turn, by advancing to where a separating
//! axis fails (Catto, "Continuous Collision", GDC 2013).

use glam::{Mat3A, Quat, Vec3A};

use super::convex::Convex;
use super::separating_axes;

/// A turn is looked at after every so many radians, and at most this many times.
const SAMPLE_TURN: f32 = 0.25;
const MOST_SAMPLES: f32 = 32.0;
/// A graze halves its distance to the nearest point with each new axis.
const MOST_AXES: usize = 24;
const MOST_ROOT_STEPS: usize = 12;

/// How two bodies move over a step, in a frame that travels with the second's centre of mass.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    /// After a share s of the step, the second has moved by `shift` s + `bend` s² from the first.
    pub shift: Vec3A,
    pub bend: Vec3A,
    /// The centres of mass at the start, and the turns about them as scaled axes.
    pub pivots: [Vec3A; 2],
    pub turns: [Vec3A; 2],
    /// Shapes that are no farther apart than this, in metres, touch.
    pub tolerance: f32,
}

/// Takes a body from where it starts to where it is later in the step.
#[derive(Clone, Copy)]
pub(super) struct Displacement {
    pub rotation: Quat,
    translation: Vec3A,
}

/// A plane between two shapes at one moment.
#[derive(Clone, Copy)]
pub(super) struct Separation {
    /// Of the step.
    pub share: f32,
    /// From the first shape to the second.
    pub normal: Vec3A,
    /// Between their surfaces.
    pub gap: f32,
}

impl Displacement {
    pub(super) const NONE: Self = Self { rotation: Quat::IDENTITY, translation: Vec3A::ZERO };

    #[inline]
    pub(super) fn apply(&self, point: Vec3A) -> Vec3A {
        self.rotation * point + self.translation
    }

    #[inline]
    pub(super) fn undo(&self, point: Vec3A) -> Vec3A {
        self.rotation.conjugate() * (point - self.translation)
    }

    pub(super) fn moved<'a>(&self, shape: &Convex<'a>) -> Convex<'a> {
        let axes = Mat3A::from_quat(self.rotation) * shape.axes;
        Convex { axes, center: self.apply(shape.center), ..*shape }
    }

    /// Of the core of `shape`, once it is displaced.
    #[inline]
    pub(super) fn support(&self, shape: &Convex, direction: Vec3A) -> Vec3A {
        self.apply(shape.support(self.rotation.conjugate() * direction))
    }
}

impl Sweep {
    /// For a pair of this `size`, whose second moves by `shift`.
    pub(super) fn tolerance(size: f32, shift: Vec3A) -> f32 {
        2e-4 * size + 1e-6 * shift.length()
    }

    #[inline]
    pub(super) fn travel(&self, share: f32) -> Vec3A {
        (self.shift + self.bend * share) * share
    }

    /// The most that the path alone closes a gap along `normal` in the whole step.
    #[inline]
    pub(super) fn closing(&self, normal: Vec3A) -> f32 {
        (-normal.dot(self.shift)).max(0.0) + (-normal.dot(self.bend)).max(0.0)
    }

    #[inline]
    pub(super) fn at(&self, share: f32) -> [Displacement; 2] {
        let turned = |side: usize, shift: Vec3A| {
            let (pivot, turn) = (self.pivots[side], self.turns[side] * share);
            if turn == Vec3A::ZERO {
                return Displacement { translation: shift, ..Displacement::NONE };
            }
            let rotation = Quat::from_scaled_axis(turn.into());
            Displacement { rotation, translation: shift + (pivot - rotation * pivot) }
        };
        [turned(0, -self.travel(share)), turned(1, Vec3A::ZERO)]
    }

    /// Shares after `from`, up to 1, that are close enough for no turn to hide between them.
    pub(super) fn samples(&self, from: f32) -> impl Iterator<Item = f32> + use<> {
        let turn = (self.turns[0].length() + self.turns[1].length()) * (1.0 - from);
        let count = ((turn / SAMPLE_TURN).min(MOST_SAMPLES - 1.0) as u32) + 1;
        (0..count).rev().map(move |left| 1.0 - (1.0 - from) * left as f32 / count as f32)
    }

    /// When two shapes that start `apart` first touch, with the last normal between them.
    pub(super) fn time_of_impact(
        &self,
        shapes: [&Convex; 2],
        mut apart: Separation,
        size: f32,
    ) -> Option<Separation> {
        for _ in 0..MOST_AXES {
            apart = self.advance(shapes, apart)?;
            let [first, second] = self.at(apart.share);
            let (first, second) = (first.moved(shapes[0]), second.moved(shapes[1]));
            match separating_axes::apart(&first, &second, apart.normal, size) {
                Some((normal, gap)) if gap > self.tolerance => {
                    apart = Separation { normal, gap, ..apart };
                }
                _ => break,
            }
        }
        Some(apart)
    }

    /// The first moment at which the plane no longer parts the shapes, whether it turns with the
    /// first, with the second or with neither.
    fn advance(&self, [first, second]: [&Convex; 2], apart: Separation) -> Option<Separation> {
        let start = self.at(apart.share);
        let normals = start.map(|side| side.rotation.conjugate() * apart.normal);
        // The first may be huge, so its plane is placed by the gap, not by a far corner.
        let height = |now: &[Displacement; 2]| {
            normals[0].dot(now[0].undo(now[1].support(second, now[0].rotation * -normals[0])))
        };
        let level = height(&start) - apart.gap;
        let turning = self.turns.map(|turn| turn != Vec3A::ZERO);
        let gap_at = |share: f32| {
            let now = self.at(share);
            let along = |normal: Vec3A| {
                normal.dot(now[1].support(second, -normal) - now[0].support(first, normal))
                    - (first.radius + second.radius)
            };
            let mut gap = height(&now) - level;
            if gap <= self.tolerance && turning[0] {
                gap = gap.max(along(apart.normal));
            }
            if gap <= self.tolerance && turning[1] {
                gap = gap.max(along(now[1].rotation * normals[1]));
            }
            gap
        };
        let mut before = (apart.share, apart.gap);
        for share in self.samples(apart.share) {
            let gap = gap_at(share);
            if gap < 0.0 {
                let share = root(before, (share, gap), self.tolerance / 2.0, gap_at);
                let normal = self.at(share)[0].rotation * normals[0];
                return Some(Separation { share, normal, gap: 0.0 });
            }
            before = (share, gap);
        }
        None
    }
}

/// Where `value` is within `tolerance` of 0, between a place with a positive value and one with a
/// negative. False position alternates with bisection.
fn root(
    mut above: (f32, f32),
    mut below: (f32, f32),
    tolerance: f32,
    value: impl Fn(f32) -> f32,
) -> f32 {
    for step in 0..MOST_ROOT_STEPS {
        let weight = if step % 3 == 2 { 0.5 } else { above.1 / (above.1 - below.1) };
        let place = above.0 + (below.0 - above.0) * weight;
        match value(place) {
            value if value.abs() <= tolerance => return place,
            value if value > 0.0 => above = (place, value),
            value => below = (place, value),
        }
    }
    above.0
}
