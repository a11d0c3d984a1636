//! Turns pairs that are near into manifolds, and does as little of that as it can: a pair that was
//! found apart is not looked at until it could have closed, and a manifold is kept while its bodies
//! have barely moved.

use glam::Vec3A;

use super::SKIN;
use super::collider::{Collider, Form};
use super::convex::{Convex, Core};
use super::meeting::Meeting;
use super::patch::Patch;
use super::touches::Touch;
use crate::physics::BodyKind;
use crate::physics::shape::facets::Mesh;
use crate::physics::state::{Bounds, Manifold, Motion, Pair, Point};

/// A manifold is kept until its bodies have moved by this share of the pair's size.
const KEPT_TRAVEL: f32 = 0.04;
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
    /// For a mesh: each distinct normal, and each touch and spare with the index of its normal.
    normals: Vec<Vec3A>,
    touches: Vec<(usize, Touch)>,
    spares: Vec<(usize, Touch)>,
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
        let mut meeting = Meeting {
            bodies: pair.bodies,
            colliders: [first, second],
            motions: scene.motions,
            size,
            shift,
            reach,
        };
        if (first.form.rank(), first.size) < (second.form.rank(), second.size) {
            meeting.bodies.reverse();
            meeting.colliders.reverse();
            meeting.shift = -shift;
        }
        let made = self.manifolds.len();
        (pair.clearance, pair.travel) = (self.collide(&meeting), 0.0);
        for manifold in self.manifolds[made..].iter_mut().filter(|new| !new.is_spare) {
            inherit(manifold, old);
        }
    }

    /// Adds the pair's manifolds, and gives a length that its gap is at least.
    #[inline]
    fn collide(&mut self, meeting: &Meeting) -> f32 {
        let [first, second] = meeting.colliders;
        let Some(shape) = second.convex(second.center) else { return 0.0 };
        if let Form::Mesh(mesh) = &first.form {
            self.collide_mesh(meeting, mesh, &shape);
            return 0.0;
        }
        let Some(other) = first.convex(second.center) else { return 0.0 };
        let (gap, ahead) = meeting.approach(&mut self.patch, other, &shape);
        if !self.patch.touches.is_empty() {
            let rolling = [&other, &shape].map(|side| side.rolling_radius(self.patch.normal));
            let depths = [rolling[0] - other.radius, rolling[1] - shape.radius];
            meeting.add_manifolds(&mut self.patch, rolling, depths, ahead, &mut self.manifolds);
        }
        gap
    }

    fn collide_mesh(&mut self, meeting: &Meeting, mesh: &Mesh, shape: &Convex) {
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
        self.spares.clear();
        for &index in &self.triangles {
            let triangle = mesh.triangle(index, origin.into());
            let other = Convex {
                core: Core::Triangle(&triangle),
                axes: first.axes,
                center: Vec3A::ZERO,
                radius: 0.0,
            };
            let (_, ahead) = meeting.approach(&mut self.patch, other, shape);
            let Patch { normal, touches, spares, .. } = &self.patch;
            if touches.is_empty() {
                continue;
            }
            let known = self.normals.iter().position(|known| known.dot(*normal) > SAME_NORMAL);
            let cluster = known.unwrap_or(self.normals.len());
            self.normals.extend(known.is_none().then_some(*normal));
            let earlier = |touch: &Touch| Touch { gap: touch.gap - normal.dot(ahead), ..*touch };
            self.touches.extend(touches.iter().map(|touch| (cluster, earlier(touch))));
            self.spares.extend(spares.iter().map(|spare| (cluster, earlier(spare))));
        }
        for (cluster, &normal) in self.normals.iter().enumerate() {
            let Patch { touches, spares, .. } = &mut self.patch;
            for (own, all) in [(touches, &self.touches), (spares, &self.spares)] {
                own.clear();
                own.extend(all.iter().filter(|touch| touch.0 == cluster).map(|touch| touch.1));
            }
            self.patch.normal = normal;
            let rolling = [0.0, shape.rolling_radius(normal)];
            let depths = [0.0, rolling[1] - shape.radius];
            meeting.add_manifolds(
                &mut self.patch,
                rolling,
                depths,
                Vec3A::ZERO,
                &mut self.manifolds,
            );
        }
    }
}

/// Hands each force of the most like of `old`, and of its spares, to the nearest new point, so that
/// the load that the pair carries is kept when its points change.
#[inline]
fn inherit(manifold: &mut Manifold, old: &[Manifold]) {
    let likeness = |old: &[Manifold]| old[0].normal.dot(manifold.normal);
    let with_spares = old.chunk_by(|_, next| next.is_spare);
    let best = with_spares.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let Some(old) = best.filter(|old| old[0].bodies == manifold.bodies && likeness(old) > 0.8)
    else {
        return;
    };
    manifold.touching = old.iter().any(|old| old.touching);
    let points = &mut manifold.points[..manifold.count as usize];
    for before in old.iter().flat_map(Manifold::points).filter(|point| point.force > 0.0) {
        let distance = |point: &&mut Point| point.second_core.distance_squared(before.second_core);
        if let Some(point) = points.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            point.force += before.force;
            point.friction += before.friction;
        }
    }
}
