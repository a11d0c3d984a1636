//! Continuous collision detection (CCD) by motion clamping, as in Box2D v3's `solver.c`: the last
//! guard against tunnelling.
//!
//! Contacts stop a body that was seen coming. One that is struck or squeezed during a step can
//! still get through, so the path that it took is swept afterwards, as each neighbour saw it. It is
//! put back where it struck, and keeps its velocity, which the next step's contact deals with.

use std::ops::ControlFlow;

use glam::{Quat, Vec3, Vec3A};

use super::broad_phase::Neighbours;
use super::collider::Collider;
use super::convex::Convex;
use super::fat_bounds::escape;
use super::pieces::{Placed, for_each_pair};
use super::sensors::separation;
use super::sweep::Sweep;
use super::{Collision, Ray};
use crate::physics::state::{Bounds, Motion, State};
use crate::physics::{BodyKind, Pose, threads};

/// Bodies in one thread's task.
const TASK: usize = 256;
/// A dynamic body is a wall to a limb if it is this many times as large. To brush past a smaller one
/// is not worth tearing a joint for.
const LIMB_WALL: f32 = 5.0;
/// Marks a body that went through nothing.
const CLEAR: u32 = u32::MAX;

/// Two colliders as they began the last step, and how they moved. Positions are measured from the
/// second's centre.
pub(super) struct PastStep<'a> {
    placed: [Placed<'a>; 2],
    around_first: Convex<'a>,
    pub sweep: Sweep,
    /// How much their turning may have closed a gap.
    pub turning: f32,
}

impl<'a> PastStep<'a> {
    pub(super) fn new(colliders: [&'a Collider; 2], motions: [&Motion; 2], size: f32) -> Self {
        let poses = motions.map(previous_pose);
        let origin = colliders[1].center_at(poses[1]);
        let placed = [0, 1].map(|side| colliders[side].placed_at(poses[side], origin));
        let [first, second] =
            motions.map(|motion| Vec3A::from(motion.center - motion.previous_center));
        let pivots = poses.map(|pose| Vec3A::from(pose.position) - origin);
        let turns = [0, 1].map(|side| colliders[side].felt_turn(past_turn(motions[side])));
        let shift = second - first;
        let near = pivots[0].distance(pivots[1]) + colliders[1].outer_radius + shift.length();
        let turning = turns[0].length().min(2.0) * colliders[0].lever.min(near)
            + turns[1].length().min(2.0) * colliders[1].lever;
        let tolerance = Sweep::tolerance(size, shift);
        let sweep = Sweep { shift, bend: Vec3A::ZERO, pivots, turns, tolerance };
        Self { placed, around_first: colliders[0].box_around(&placed[0]), sweep, turning }
    }

    /// Visits the pairs of pieces that may have met.
    pub(super) fn for_each_pair(
        &self,
        visit: impl FnMut(&Convex, &Convex) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        for_each_pair(self.placed, &self.around_first, self.turning, self.sweep.shift, visit)
    }
}

impl Collision {
    /// Puts each of the `suspects` that went into or through another body back on the near side.
    pub(super) fn stop_tunnelling(&mut self, state: &mut State) {
        let mut suspects = std::mem::take(&mut self.suspects);
        let neighbours = self.neighbours(&state.bodies);
        threads::for_each_chunk(&mut suspects, TASK, |_, bodies| {
            for body in bodies {
                if neighbours.clamped_pose(&state.motions, *body).is_none() {
                    *body = CLEAR;
                }
            }
        });
        // Each that is put back may clear a later one.
        for body in suspects.drain(..).filter(|&body| body != CLEAR) {
            if let Some(pose) = self.neighbours(&state.bodies).clamped_pose(&state.motions, body) {
                self.put_back(state, body as usize, pose);
            }
        }
        self.suspects = suspects;
    }

    fn put_back(&mut self, state: &mut State, body: usize, pose: Pose) {
        let (Some(collider), motion) = (&mut self.colliders[body], &mut state.motions[body]) else {
            return;
        };
        // The height that it regains comes out of its speed, and it spins as it did about its axes.
        let regained = state.gravity.dot(motion.center - pose.position).max(0.0);
        let square = motion.velocity.length_squared();
        if square > 0.0 {
            motion.velocity *= (1.0 - 2.0 * regained / square).max(0.0).sqrt();
        }
        if pose.rotation != motion.rotation {
            motion.spin = pose.rotation * motion.own_spin;
        }
        (motion.center, motion.rotation) = (pose.position, pose.rotation);
        collider.place(motion);
        let proxy = &mut state.pair_cache.proxies[body];
        proxy.travel = f32::MAX;
        if let Some(bounds) = escape(proxy, collider, motion) {
            self.refit_escaped(proxy, body as u32, bounds);
        }
    }
}

impl Neighbours<'_> {
    /// Where the body's principal frame belongs, unless that is where the step left it.
    fn clamped_pose(&self, motions: &[Motion], body: u32) -> Option<Pose> {
        let (collider, motion) = (self.collider(body), &motions[body as usize]);
        let path = collider.ball(motion).swept((motion.previous_center - motion.center).into());
        let (mut first, mut kinds) = (None::<(f32, u32, Pose)>, [false; 3]);
        // To put back a body that has joints tears them, so only its centre is guarded.
        let is_swept = !collider.is_jointed;
        for (other, obstacle) in self.of(body, path) {
            kinds[obstacle.kind as usize] |= self.is_wall(body, other);
            if is_swept
                && self.gives_way(body, other)
                && let Some((share, pose)) =
                    impact([obstacle, collider], [&motions[other as usize], motion])
                && first.is_none_or(|first| (share, other) < (first.0, first.1))
            {
                first = Some((share, other, pose));
            }
        }
        let mut pose = first.map(|first| first.2);
        // What is fixed comes last, and so has the last word. Within a kind, the largest has.
        for kind in [BodyKind::Dynamic, BodyKind::Kinematic, BodyKind::Fixed] {
            let mut least = 0.0;
            while (kinds[kind as usize] || pose.is_some())
                && let Some((stopped, radius)) =
                    self.stop_center(motions, body, pose.unwrap_or(motion.pose()), kind, least)
            {
                (pose, least) = (Some(stopped), radius);
            }
        }
        pose
    }

    /// Whether it is `body` that is put back if it went through `other`. Of two dynamic bodies that
    /// is the one that strayed farther from its course.
    fn gives_way(&self, body: u32, other: u32) -> bool {
        let (collider, obstacle) = (self.collider(body), self.collider(other));
        obstacle.kind != BodyKind::Dynamic || (collider.stray, body) > (obstacle.stray, other)
    }

    /// Whether `other` stops the centre of `body`.
    fn is_wall(&self, body: u32, other: u32) -> bool {
        let (collider, obstacle) = (self.collider(body), self.collider(other));
        let ratio = if collider.is_jointed { LIMB_WALL } else { 1.0 };
        obstacle.kind != BodyKind::Dynamic || obstacle.outer_radius > collider.outer_radius * ratio
    }

    /// The guard for a body that began the step deep in a surface: on the way to `end`, its centre
    /// must not cross a body of this `kind` whose outer radius is over `least`. Gives that radius too.
    fn stop_center(
        &self,
        motions: &[Motion],
        body: u32,
        end: Pose,
        kind: BodyKind,
        least: f32,
    ) -> Option<(Pose, f32)> {
        let collider = self.collider(body);
        let from = collider.inner_center_at(previous_pose(&motions[body as usize]));
        let to = collider.inner_center_at(end);
        let near = self.of(body, Bounds::around(from, Vec3A::ZERO).swept(to - from));
        let walls = near.filter(|&(other, it)| {
            it.kind == kind && it.outer_radius > least && self.is_wall(body, other)
        });
        let hits = walls.filter_map(|(other, obstacle)| {
            let motion = &motions[other as usize];
            let carried = motion.pose() * previous_pose(motion).inverse();
            let origin = if kind == BodyKind::Fixed {
                from
            } else {
                carried.transform_point(from.into()).into()
            };
            let ray = Ray {
                origin,
                direction: (to - origin).try_normalize()?,
                length: to.distance(origin),
            };
            self.near_side(body, obstacle, ray).map(|(share, center)| (share, other, center))
        });
        let (_, other, center) = hits.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))?;
        let pose = Pose::new(end.position + Vec3::from(center - to), end.rotation);
        Some((pose, self.collider(other).outer_radius))
    }

    /// If `obstacle` stops a centre that went along `path`: after what share of it, and where the
    /// centre belongs.
    fn near_side(&self, body: u32, obstacle: &Collider, path: Ray) -> Option<(f32, Vec3A)> {
        let (distance, normal) = obstacle.cast_ray(path).filter(|hit| hit.0 > 0.0)?;
        let (radius, cos) = (self.collider(body).inner_radius, -normal.dot(path.direction));
        let (end, depth) =
            (path.origin + path.direction * path.length, (path.length - distance) * cos);
        let is_joined = self.collider(body).is_jointed;
        // A contact brings back what has only dipped into a solid. To put it back at once would tear
        // its joints, or drive it into what a press squeezes it against.
        let may_dip =
            is_joined || obstacle.kind != BodyKind::Fixed && obstacle.inner_radius > radius;
        let is_inside = || obstacle.cast_ray(Ray { origin: end, length: 0.0, ..path }).is_some();
        if may_dip && depth < obstacle.inner_radius && is_inside() {
            return None;
        }
        let center = match is_joined {
            true => end + normal * (depth + 0.1 * radius),
            false if obstacle.kind == BodyKind::Kinematic => end + normal * (depth + radius),
            false => path.origin + path.direction * (distance - radius / cos).max(0.0),
        };
        Some((distance / path.length, center))
    }
}

/// If the second went deep into the first, the share of the step at which it struck, and the pose
/// that has it there against the first as that is now.
fn impact(colliders: [&Collider; 2], motions: [&Motion; 2]) -> Option<(f32, Pose)> {
    let size = colliders[1].size;
    // A body that tumbles after a blow must not swing the one that is put back around with it.
    let steadied = Motion { previous_rotation: motions[0].rotation, ..*motions[0] };
    let motions = if motions[0].is_dynamic() { [&steadied, motions[1]] } else { motions };
    let step = PastStep::new(colliders, motions, size);
    if step.sweep.shift.length() + step.turning < 0.5 * colliders[1].inner_radius {
        return None;
    }
    let (sweep, end) = (&step.sweep, step.sweep.at(1.0));
    let mut first = None::<(f32, Vec3A, Vec3A)>;
    _ = step.for_each_pair(|obstacle, piece| {
        // Its inner part clears the ground that it rests on, and the seams in that.
        let inner = piece.eroded();
        let height = |now: &super::sweep::Displacement, shape: &Convex, normal: Vec3A| {
            normal.dot(now.support(shape, -normal)) - shape.radius
        };
        if let Some(apart) = separation(obstacle, &inner, size)
            && let Some(hit) = sweep.time_of_impact([obstacle, &inner], apart, size)
            && first.is_none_or(|first| hit.share < first.0)
        {
            let now = sweep.at(hit.share);
            let plane =
                now[0].undo(now[1].support(&inner, -hit.normal) - hit.normal * inner.radius);
            let normal = end[0].rotation * (now[0].rotation.conjugate() * hit.normal);
            let depth = normal.dot(end[0].apply(plane)) - height(&end[1], &inner, normal);
            if depth > (0.25 * piece.inner_radius()).max(0.1 * size) {
                let sunk = height(&now[1], &inner, hit.normal) - height(&now[1], piece, hit.normal);
                first = Some((hit.share, hit.normal * sunk.min(piece.inner_radius()), normal));
            }
        }
        ControlFlow::Continue(())
    });
    let (share, lift, normal) = first?;
    let now = sweep.at(share);
    let mut center = end[0].apply(now[0].undo(sweep.pivots[1] + lift)) - sweep.pivots[1];
    if colliders[0].kind == BodyKind::Kinematic {
        // A bat catches up with a ball in every step, and the ball must still slide off it.
        center = normal * center.dot(normal);
    }
    let rotation = match sweep.turns == [Vec3A::ZERO; 2] {
        true => motions[1].rotation,
        false => {
            let turn = end[0].rotation * now[0].rotation.conjugate() * now[1].rotation;
            (turn * motions[1].previous_rotation).normalize()
        }
    };
    Some((share, Pose::new(motions[1].center + Vec3::from(center), rotation)))
}

fn previous_pose(motion: &Motion) -> Pose {
    Pose::new(motion.previous_center, motion.previous_rotation)
}

/// The last step's, as a scaled axis.
fn past_turn(motion: &Motion) -> Vec3A {
    if motion.rotation == motion.previous_rotation {
        return Vec3A::ZERO;
    }
    // A step keeps the quaternion's sign, so a turn of over half a circle is not cut short.
    let turn: Quat = motion.rotation * motion.previous_rotation.conjugate();
    (turn.xyz().normalize_or_zero() * (2.0 * turn.xyz().length().atan2(turn.w))).into()
}
