//! Scene queries: ray casts, shape casts and overlap tests, culled by the broad phase's tree and then
//! by the middle phase.
//!
//! What is found for a body does not depend on what was found before it, and ties go to the lower
//! index. So the shape of the tree, which a snapshot does not hold, has no effect on an answer.

use std::cell::Cell;
use std::ops::ControlFlow;

use glam::{Mat3A, Vec3A};
use parry3d::partitioning::BvhNode;

use super::collider::Collider;
use super::convex::Convex;
use super::form::Form;
use super::pieces::{Placed, Region, for_each_pair};
use super::shape_cast::{Impact, Probe};
use super::{Collision, Ray};
use crate::Error;
use crate::physics::body::Material;
use crate::physics::state::Bounds;
use crate::physics::{BodyKind, Pose, Shape};

/// Says by its index and material whether a body counts.
type Accepts<'a> = &'a dyn Fn(usize, &Material) -> bool;

/// In the world.
#[derive(Clone, Copy)]
pub(in crate::physics) struct Hit {
    pub body: usize,
    pub distance: f32,
    pub point: Vec3A,
    pub normal: Vec3A,
}

/// A shape at a pose in the world, as a dynamic body would collide.
pub(in crate::physics) struct QueryShape {
    form: Form,
    axes: Mat3A,
    /// The shape's, from which all positions are measured.
    origin: Vec3A,
    bounds: Bounds,
    /// What an f32 may be out by there, in metres.
    rounding: f32,
}

impl Collision {
    pub(in crate::physics) fn cast_ray(&self, ray: Ray, accepts: Accepts) -> Option<Hit> {
        self.first_hit(
            ray,
            Bounds::around(ray.origin, Vec3A::ZERO),
            accepts,
            |body, collider, length| {
                let (distance, normal) = collider.cast_ray(Ray { length, ..ray })?;
                Some(Hit { body, distance, point: ray.point_at(distance).into(), normal })
            },
        )
    }

    /// `path` is that of the shape's origin.
    pub(in crate::physics) fn cast_shape(
        &self,
        shape: &QueryShape,
        path: Ray,
        accepts: Accepts,
    ) -> Option<Hit> {
        self.first_hit(path, shape.bounds, accepts, |body, collider, length| {
            let Impact { distance, point, normal } = shape.cast(collider, path, length)?;
            let point = (shape.origin.as_dvec3() + point).as_vec3a();
            Some(Hit { body, distance: distance as f32, point, normal: normal.as_vec3a() })
        })
    }

    /// In the order of their indices.
    pub(in crate::physics) fn overlaps(&self, shape: &QueryShape, accepts: Accepts) -> Vec<usize> {
        let bounds = shape.bounds.grown(shape.rounding);
        let near = self.broad_phase.tree.leaves(|node| bounds.meets(node.mins(), node.maxs()));
        let mut bodies: Vec<usize> = near.map(|body| body as usize).collect();
        bodies.retain(|&body| {
            let collider = self.colliders[body].as_ref();
            collider.is_some_and(|it| accepts(body, &it.material) && shape.overlaps(it))
        });
        bodies.sort_unstable();
        bodies
    }

    /// The nearest of what `test` finds, within the length that it is given, for the bodies that
    /// `bounds` passes as it moves along `path`.
    fn first_hit(
        &self,
        path: Ray,
        bounds: Bounds,
        accepts: Accepts,
        test: impl Fn(usize, &Collider, f32) -> Option<Hit>,
    ) -> Option<Hit> {
        let (slabs, length) = (Slabs::new(bounds, path.direction), Cell::new(path.length));
        let mut best = None::<Hit>;
        let tree = &self.broad_phase.tree;
        for body in tree.leaves(|node| slabs.meets(node, length.get())) {
            let body = body as usize;
            if let Some(collider) = &self.colliders[body]
                && accepts(body, &collider.material)
                && let Some(hit) = test(body, collider, length.get())
                && best.is_none_or(|best| (hit.distance, body) < (best.distance, best.body))
            {
                best = Some(hit);
                // With room for a tie, whichever way the next test rounds.
                length.set(path.length.min(1.001 * hit.distance));
            }
        }
        best
    }
}

impl QueryShape {
    pub fn new(shape: &Shape, pose: Pose) -> Result<Self, Error> {
        let (form, axes) = (Form::new(shape, BodyKind::Dynamic)?, Mat3A::from_quat(pose.rotation));
        let (low, high) = shape.convex_parts()?.bounds();
        let (middle, half) = (Vec3A::from(low + high) / 2.0, Vec3A::from(high - low) / 2.0);
        let origin = Vec3A::from(pose.position);
        let bounds = Bounds::around(origin + axes * middle, axes.abs() * half);
        let rounding = 4.0 * f32::EPSILON * bounds.low.abs().max(bounds.high.abs()).max_element();
        Ok(Self { form, axes, origin, bounds, rounding })
    }

    pub fn point(origin: Vec3A) -> Self {
        let (form, bounds) =
            (Form::Round { radius: 0.0, half_length: 0.0 }, Bounds::around(origin, Vec3A::ZERO));
        let rounding = 4.0 * f32::EPSILON * origin.abs().max_element();
        Self { form, axes: Mat3A::IDENTITY, origin, bounds, rounding }
    }

    fn placed(&self) -> Placed<'_> {
        Placed { form: &self.form, axes: self.axes, center: self.axes * self.form.origin() }
    }

    fn overlaps(&self, collider: &Collider) -> bool {
        let target = collider.placed(self.origin);
        let test =
            |piece: &Convex, own: &Convex| match Probe::new(own, self.rounding).overlaps(piece) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            };
        for_each_pair(
            [target, self.placed()],
            &collider.box_around(&target),
            0.0,
            Vec3A::ZERO,
            test,
        )
        .is_break()
    }

    /// The first impact, if it is within `wanted`. The path is searched in stretches that double,
    /// so that a long cast over terrain tests only the triangles up to its hit.
    fn cast(&self, collider: &Collider, path: Ray, wanted: f32) -> Option<Impact> {
        let slabs = Slabs::new(self.bounds, path.direction);
        let [mut from, exit] = slabs.span(collider.bounds.low, collider.bounds.high, wanted)?;
        let target = collider.placed(self.origin);
        let around = collider.box_around(&target);
        let is_one_pair = target.convex().is_some() && self.placed().convex().is_some();
        let mut stretch = if is_one_pair { f32::MAX } else { self.bounds.girth().max(1e-6 * exit) };
        let mut best = None::<Impact>;
        loop {
            let to = exit.min(from + stretch);
            let (start, shift, margin) =
                (path.direction * from, path.direction * (to - from), 1e-6 * to + self.rounding);
            let behind = Convex { center: around.center - start, ..around };
            _ = self.placed().for_each_piece(
                Region { shape: &behind, margin, shift: -shift },
                &mut |own| {
                    let (probe, ahead) = (
                        Probe::new(own, self.rounding),
                        Convex { center: own.center + start, ..*own },
                    );
                    target.for_each_piece(Region { shape: &ahead, margin, shift }, &mut |piece| {
                        let wanted = best.map_or(wanted.into(), |best| best.distance);
                        let impact = probe.cast(
                            piece,
                            path.direction.as_dvec3(),
                            path.length.into(),
                            wanted,
                        );
                        if impact
                            .is_some_and(|new| best.is_none_or(|old| new.distance < old.distance))
                        {
                            best = impact;
                        }
                        ControlFlow::Continue(())
                    })
                },
            );
            if to >= exit || best.is_some_and(|best| best.distance <= to.into()) {
                return best;
            }
            (from, stretch) = (to, 2.0 * stretch.max(f32::MIN_POSITIVE));
        }
    }
}

/// The slab test (Kay and Kajiya 1986) for a box that moves along a line.
pub(super) struct Slabs {
    bounds: Bounds,
    inverse: Vec3A,
}

impl Slabs {
    #[inline]
    pub(super) fn new(bounds: Bounds, direction: Vec3A) -> Self {
        let rounding = 4.0 * f32::EPSILON * bounds.low.abs().max(bounds.high.abs()).max_element();
        // Kept finite, so that no product is NaN.
        Self {
            bounds: bounds.grown(rounding),
            inverse: direction.recip().clamp(Vec3A::MIN, Vec3A::MAX),
        }
    }

    #[inline]
    pub(super) fn meets(&self, node: &BvhNode, length: f32) -> bool {
        self.span(node.mins().into(), node.maxs().into(), length).is_some()
    }

    /// The distances, up to `length`, between which it meets a box. Rounding never makes a miss.
    #[inline]
    pub(super) fn span(&self, low: Vec3A, high: Vec3A, length: f32) -> Option<[f32; 2]> {
        let margin = Vec3A::splat(2e-5 * (high - low).max_element());
        let from = (low - self.bounds.high - margin) * self.inverse;
        let to = (high - self.bounds.low + margin) * self.inverse;
        let entry = from.min(to).max_element().max(0.0) * 0.999_999;
        let exit = from.max(to).min_element().min(length);
        (entry <= exit).then_some([entry, exit])
    }
}
