//! Turns pairs that are near into manifolds, and does as little of that as it can: a pair that was
//! found apart is not looked at until it could have closed, and a manifold is kept while its bodies
//! have barely moved.

use glam::Vec3A;

use super::SKIN;
use super::collider::{Collider, Form};
use super::convex::{Convex, Core};
use super::patch::{Patch, Touch, reduce};
use crate::physics::BodyKind;
use crate::physics::shape::facets::Mesh;
use crate::physics::state::{Bounds, Manifold, Motion, Pair, Point};

/// A manifold is kept until its bodies have moved by this share of the pair's size.
const KEPT_TRAVEL: f32 = 0.04;
/// A pair that closes by over this share of its size in a step is tested where it will meet.
const FAST: f32 = 0.5;
/// Triangles whose contact normals have at least this cosine share a manifold.
const SAME_NORMAL: f32 = 0.9995;

/// What every task reads.
pub(super) struct Scene<'a> {
    pub colliders: &'a [Option<Collider>],
    pub motions: &'a [Motion],
    /// The last step's, in the order of their pairs.
    pub manifolds: &'a [Manifold],
    /// How far gravity moves a body in one step.
    pub sag: f32,
}

/// One thread's share of the pairs.
#[derive(Default)]
pub(super) struct Task {
    pub manifolds: Vec<Manifold>,
    patch: Patch,
    triangles: Vec<u32>,
    /// For a mesh: each distinct normal, and each touch with the index of its normal.
    normals: Vec<Vec3A>,
    touches: Vec<(usize, Touch)>,
}

/// Two colliders in one step. Positions are measured from the second's centre.
struct Meeting<'a> {
    bodies: [u32; 2],
    colliders: [&'a Collider; 2],
    size: f32,
    /// How far the second is expected to move, as the first sees it.
    shift: Vec3A,
    /// How much a gap may close besides.
    reach: f32,
}

pub(super) fn key(manifold: &Manifold) -> [u32; 2] {
    let [first, second] = manifold.bodies;
    [first.min(second), first.max(second)]
}

impl Task {
    pub(super) fn run(&mut self, pairs: &mut [Pair], scene: &Scene) {
        self.manifolds.clear();
        let start = scene.manifolds.partition_point(|manifold| key(manifold) < pairs[0].bodies);
        let mut rest = &scene.manifolds[start..];
        for pair in pairs {
            rest = &rest[rest.iter().take_while(|old| key(old) < pair.bodies).count()..];
            let old = &rest[..rest.iter().take_while(|old| key(old) == pair.bodies).count()];
            self.update(pair, old, scene);
        }
    }

    #[inline]
    fn update(&mut self, pair: &mut Pair, old: &[Manifold], scene: &Scene) {
        let collider =
            |body: u32| scene.colliders[body as usize].as_ref().expect("pairs have shapes");
        let (first, second) = (collider(pair.bodies[0]), collider(pair.bodies[1]));
        let (a, b) = (&first.outlook, &second.outlook);
        if !a.active && !b.active {
            return self.manifolds.extend_from_slice(old);
        }
        pair.travel = (pair.travel + a.travel + b.travel).min(f32::MAX);
        let size = first.size.min(second.size);
        let (shift, sweep) = (b.shift - a.shift, a.sweep + b.sweep);
        let distance = shift.length();
        let unyielding = first.kind != BodyKind::Dynamic || second.kind != BodyKind::Dynamic;
        let jolt = if unyielding { a.jolt + b.jolt } else { 0.0 };
        let reach = SKIN * size + scene.sag + sweep + jolt;
        if pair.clearance - pair.travel > reach + distance {
            return;
        }
        if pair.travel + distance + sweep < KEPT_TRAVEL * size {
            return self.manifolds.extend_from_slice(old);
        }
        let mut meeting =
            Meeting { bodies: pair.bodies, colliders: [first, second], size, shift, reach };
        if (first.form.rank(), first.size) < (second.form.rank(), second.size) {
            meeting.bodies.reverse();
            meeting.colliders.reverse();
            meeting.shift = -shift;
        }
        let made = self.manifolds.len();
        (pair.clearance, pair.travel) = (self.collide(&meeting, scene), 0.0);
        for manifold in &mut self.manifolds[made..] {
            inherit(manifold, old);
        }
    }

    /// Adds the pair's manifolds, and gives a length that its gap is at least.
    #[inline]
    fn collide(&mut self, meeting: &Meeting, scene: &Scene) -> f32 {
        let [first, second] = meeting.colliders;
        let Some(shape) = second.convex(second.center) else { return 0.0 };
        if let Form::Mesh(mesh) = &first.form {
            self.collide_mesh(meeting, mesh, &shape, scene);
            return 0.0;
        }
        let Some(other) = first.convex(second.center) else { return 0.0 };
        let (gap, ahead) = meeting.approach(&mut self.patch, other, &shape);
        let Patch { normal, touches, .. } = &mut self.patch;
        if !touches.is_empty() {
            reduce(touches, *normal, meeting.size);
            let rolling = [other.rolling_radius(*normal), shape.rolling_radius(*normal)];
            let depths = [rolling[0] - other.radius, rolling[1] - shape.radius];
            self.manifolds.push(meeting.manifold(*normal, touches, rolling, depths, ahead, scene));
        }
        gap
    }

    fn collide_mesh(&mut self, meeting: &Meeting, mesh: &Mesh, shape: &Convex, scene: &Scene) {
        let first = meeting.colliders[0];
        let to_mesh = first.axes.transpose();
        let origin = to_mesh * (meeting.colliders[1].center - first.center);
        let reach = |sign: f32| {
            Vec3A::from_array(
                [0, 1, 2].map(|axis| (to_mesh * shape.support(first.axes.col(axis) * sign))[axis]),
            )
        };
        let bounds = Bounds { low: origin + reach(-1.0), high: origin + reach(1.0) };
        let bounds = bounds.grown(shape.radius + meeting.reach).swept(to_mesh * meeting.shift);
        self.triangles.clear();
        self.triangles.extend(mesh.tree.intersect_aabb(&bounds.aabb()));
        self.normals.clear();
        self.touches.clear();
        for &index in &self.triangles {
            let triangle = mesh.triangle(index, origin.into());
            let other = Convex {
                core: Core::Triangle(&triangle),
                axes: first.axes,
                center: Vec3A::ZERO,
                radius: 0.0,
            };
            let (_, ahead) = meeting.approach(&mut self.patch, other, shape);
            let Patch { normal, touches, .. } = &self.patch;
            if touches.is_empty() {
                continue;
            }
            let known = self.normals.iter().position(|known| known.dot(*normal) > SAME_NORMAL);
            let cluster = known.unwrap_or(self.normals.len());
            self.normals.extend(known.is_none().then_some(*normal));
            let earlier = |touch: &Touch| Touch { gap: touch.gap - normal.dot(ahead), ..*touch };
            self.touches.extend(touches.iter().map(|touch| (cluster, earlier(touch))));
        }
        for (cluster, &normal) in self.normals.iter().enumerate() {
            let touches = &mut self.patch.touches;
            touches.clear();
            touches.extend(
                self.touches.iter().filter(|touch| touch.0 == cluster).map(|touch| touch.1),
            );
            reduce(touches, normal, meeting.size);
            let rolling = [0.0, shape.rolling_radius(normal)];
            let depths = [0.0, rolling[1] - shape.radius];
            self.manifolds.push(meeting.manifold(
                normal,
                touches,
                rolling,
                depths,
                Vec3A::ZERO,
                scene,
            ));
        }
    }
}

impl Meeting<'_> {
    /// Leaves in `patch` the touches that may close in this step. Gives the gap now, and how far
    /// the second shape was moved on to find them.
    ///
    /// A fast shape is moved up to where it will strike. The normal that it has from afar would
    /// also stop it at the plane of an obstacle that it is going to miss.
    #[inline]
    fn approach(&self, patch: &mut Patch, mut first: Convex, second: &Convex) -> (f32, Vec3A) {
        const MOST_MOVES: usize = 6;
        let (start, distance) = (first.center, self.shift.length());
        let (mut share, mut first_gap) = (0.0, None);
        for moves in 0..=MOST_MOVES {
            first.center = start - self.shift * share;
            let gap = patch.find(&first, second, self.reach + distance * (1.0 - share), self.size);
            first_gap.get_or_insert(gap);
            let closing = -patch.normal.dot(self.shift);
            let left = closing.max(0.0) * (1.0 - share);
            if distance > FAST * self.size
                && gap > 0.05 * self.size
                && gap < left
                && moves < MOST_MOVES
            {
                share += (gap - 0.02 * self.size) / closing;
                continue;
            }
            let passed = moves > 0 && closing <= 0.0;
            let widest = self.reach + left + first.radius + second.radius;
            patch.touches.retain(|touch| touch.gap <= widest && !passed);
            break;
        }
        (first_gap.unwrap_or(0.0), self.shift * share)
    }

    /// `depths` say how far inside each core the centre of its rolling ball lies.
    #[inline]
    fn manifold(
        &self,
        normal: Vec3A,
        touches: &[Touch],
        radii: [f32; 2],
        depths: [f32; 2],
        ahead: Vec3A,
        scene: &Scene,
    ) -> Manifold {
        let [first, second] = self.colliders.map(|collider| collider.material);
        let [to_first, to_second] = self.bodies.map(|body| {
            let motion = &scene.motions[body as usize];
            (motion.rotation.conjugate(), self.colliders[1].center - Vec3A::from(motion.center))
        });
        let mut points = [Point::default(); 4];
        for (point, touch) in points.iter_mut().zip(touches) {
            let on_first = touch.point + ahead - normal * (touch.gap + depths[0]);
            point.first_core = (to_first.0 * (on_first + to_first.1)).into();
            point.second_core =
                (to_second.0 * (touch.point + normal * depths[1] + to_second.1)).into();
        }
        Manifold {
            normal: normal.into(),
            size: self.size,
            radii,
            friction: (first.friction + second.friction) / 2.0,
            restitution: (first.restitution + second.restitution) / 2.0,
            bodies: self.bodies,
            count: touches.len() as u32,
            touching: false,
            points,
        }
    }
}

/// Hands each force of the most like of `old` to the nearest new point, so that the load that the
/// pair carries is kept when its points change.
#[inline]
fn inherit(manifold: &mut Manifold, old: &[Manifold]) {
    let likeness = |old: &&Manifold| old.normal.dot(manifold.normal);
    let best = old.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let Some(old) = best.filter(|old| old.bodies == manifold.bodies && likeness(old) > 0.8) else {
        return;
    };
    manifold.touching = old.touching;
    let points = &mut manifold.points[..manifold.count as usize];
    for before in old.points().iter().filter(|point| point.force > 0.0) {
        let distance = |point: &&mut Point| point.second_core.distance_squared(before.second_core);
        if let Some(point) = points.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            point.force += before.force;
            point.friction += before.friction;
        }
    }
}
