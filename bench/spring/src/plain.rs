//! Our own integrator for one character at a time, in glam's four-wide types. It knows that all
//! chains are plain and alike, and has no care for forks, weights, stiff springs, jumps or bad numbers.

use std::f32::consts::TAU;

use jointwise::glam::{Affine3A, Mat3A, Quat, Vec3A, Vec4};
use jointwise::spring::GRAVITY as FALL;

use crate::{BONES, BRAIDS, DAMPING, FREQUENCY, Figure, GRAVITY, RADIUS};

/// What all characters have in common in one frame.
pub struct Shared {
    colliders: [(usize, [Vec3A; 2], f32); 4],
    seconds: f32,
    substeps: usize,
    substep: f32,
    /// The seconds for which forces act at each end of a substep.
    kick: f32,
    stiffness: f32,
    gravity: Vec3A,
    gravity_length: f32,
}

impl Shared {
    pub fn new(figure: &Figure, seconds: f32) -> Self {
        let substeps = (seconds * 100.0).ceil();
        let (substep, stiffness) = (seconds / substeps, (TAU * FREQUENCY).powi(2));
        let colliders = figure.colliders.each_ref();
        Self {
            colliders: colliders.map(|(node, it)| (*node, it.ends.map(Vec3A::from), it.radius)),
            seconds,
            substeps: substeps as usize,
            substep,
            kick: 0.5 * substep / (1.0 + stiffness * substep * substep / 12.0),
            stiffness,
            gravity: (FALL * GRAVITY).into(),
            gravity_length: (FALL * GRAVITY).length(),
        }
    }
}

#[derive(Clone, Copy)]
struct Basis {
    location: Vec3A,
    rotation: Quat,
    scale: Vec3A,
}

impl Basis {
    #[inline]
    fn axes(&self, rotation: Quat) -> Mat3A {
        let turn = Mat3A::from_quat(rotation);
        let Self { scale, .. } = self;
        Mat3A::from_cols(turn.x_axis * scale.x, turn.y_axis * scale.y, turn.z_axis * scale.z)
    }

    #[inline]
    fn affine(&self) -> Affine3A {
        Affine3A { matrix3: self.axes(self.rotation), translation: self.location }
    }
}

#[derive(Clone, Copy, Default)]
struct Anchor {
    place: Vec3A,
    mean_velocity: Vec3A,
    velocity: Vec3A,
    acceleration: Vec3A,
}

#[derive(Clone, Copy, Default)]
struct Bone {
    animated: Vec3A,
    direction: Vec3A,
    velocity: Vec3A,
}

/// One bone in one frame.
#[derive(Clone, Copy, Default)]
struct Tuned {
    way: Vec3A,
    push: Vec3A,
    length: f32,
    radius: f32,
    lever: f32,
    natural: f32,
    gain: f32,
    half_friction: f32,
}

/// All four colliders, one to a component, so that one test serves them all.
struct Capsules {
    start: [Vec4; 3],
    axis: [Vec4; 3],
    per_axis: [Vec4; 3],
    radius: Vec4,
}

impl Capsules {
    #[inline]
    fn new(ends: [[Vec3A; 2]; 4], radius: Vec4) -> Self {
        let side = |side: usize| [0, 1, 2].map(|at| Vec4::from(ends.map(|it| it[side][at])));
        let (start, end) = (side(0), side(1));
        let axis = [0, 1, 2].map(|at| end[at] - start[at]);
        let per_squared = (dots(axis, axis) + 1e-30).recip();
        Self { start, axis, per_axis: axis.map(|it| it * per_squared), radius }
    }

    /// The ways from their axes to `point`.
    #[inline]
    fn ways_to(&self, point: Vec3A) -> [Vec4; 3] {
        let away = [0, 1, 2].map(|at| point[at] - self.start[at]);
        let along = dots(away, self.per_axis).clamp(Vec4::ZERO, Vec4::ONE);
        [0, 1, 2].map(|at| away[at] - self.axis[at] * along)
    }
}

#[inline]
fn dots(a: [Vec4; 3], b: [Vec4; 3]) -> Vec4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub struct Hair {
    body: [Basis; 2],
    bases: [[Basis; BONES + 1]; BRAIDS],
    anchors: [Anchor; BRAIDS],
    bones: [[Bone; BONES]; BRAIDS],
    /// From the first anchor.
    collider_ends: [[Vec3A; 2]; 4],
    rotations: [[Quat; BONES]; BRAIDS],
    /// In the last frame.
    pub has_touched: bool,
}

impl Hair {
    pub fn new(figure: &Figure, root: &Affine3A) -> Self {
        let basis = |node| {
            let rest = figure.rig.rest(node).unwrap();
            Basis {
                location: rest.location.into(),
                rotation: rest.rotation,
                scale: rest.scale.into(),
            }
        };
        let (body, bases) = (figure.body.map(basis), figure.braids.map(|braid| braid.map(basis)));
        let chest = *root * body[0].affine();
        let worlds = [chest, chest * body[1].affine()];
        let anchors = bases.map(|braid| Anchor {
            place: worlds[1].transform_point3a(braid[0].location),
            ..Anchor::default()
        });
        let bones = bases.map(|braid| {
            std::array::from_fn(|bone| {
                let animated = worlds[1].matrix3 * braid[bone + 1].location;
                Bone { animated, direction: animated.normalize(), velocity: Vec3A::ZERO }
            })
        });
        let collider_ends = figure.colliders.each_ref().map(|(node, collider)| {
            collider.ends.map(|end| worlds[*node].transform_point3a(end.into()) - anchors[0].place)
        });
        let rotations = [[Quat::IDENTITY; BONES]; BRAIDS];
        Self { body, bases, anchors, bones, collider_ends, rotations, has_touched: false }
    }

    pub fn tip(&self, braid: usize, root: &Affine3A) -> Vec3A {
        let mut world = *root * self.body[0].affine() * self.body[1].affine();
        for (basis, &rotation) in self.bases[braid].iter().zip(&self.rotations[braid]) {
            world *= Basis { rotation, ..*basis }.affine();
        }
        world.transform_point3a(self.bases[braid][BONES].location)
    }

    pub fn swing(&mut self, shared: &Shared, root: &Affine3A) {
        let chest = *root * self.body[0].affine();
        let worlds = [chest, chest * self.body[1].affine()];
        let origin_before = self.anchors[0].place;
        let mut tuned = [[Tuned::default(); BONES]; BRAIDS];
        let mut starts = [[Vec3A::ZERO; 2]; BRAIDS];
        for braid in 0..BRAIDS {
            let before = self.anchors[braid].place - origin_before;
            self.prepare(shared, braid, &worlds[1], &mut tuned[braid]);
            starts[braid] = [before, self.anchors[braid].place - self.anchors[0].place];
        }
        let (ends_before, mut radii) = (self.collider_ends, Vec4::ZERO);
        for (index, (node, ends, radius)) in shared.colliders.iter().enumerate() {
            let place = |end| worlds[*node].transform_point3a(end) - self.anchors[0].place;
            self.collider_ends[index] = ends.map(place);
            radii[index] = radius * largest_scale(&worlds[*node].matrix3);
        }
        self.has_touched = false;
        for substep in 0..shared.substeps {
            let done = [substep, substep + 1].map(|it| it as f32 / shared.substeps as f32);
            let ends = |index: usize| {
                [0, 1].map(|side| {
                    ends_before[index][side].lerp(self.collider_ends[index][side], done[1])
                })
            };
            let capsules = Capsules::new([0, 1, 2, 3].map(ends), radii);
            // Side by side, so that no bone waits for the one before it.
            let mut ends = starts.map(|[from, to]| [from.lerp(to, done[1]), Vec3A::ZERO]);
            for bone in 0..BONES {
                for braid in 0..BRAIDS {
                    let (state, tuned) = (&mut self.bones[braid][bone], &tuned[braid][bone]);
                    self.has_touched |=
                        state.step(shared, tuned, done, &capsules, &mut ends[braid]);
                }
            }
        }
        let mut above = [worlds[1].matrix3; BRAIDS];
        for bone in 0..BONES {
            for (braid, above) in above.iter_mut().enumerate() {
                let (basis, child) = (&self.bases[braid][bone], &self.bases[braid][bone + 1]);
                let direction = self.bones[braid][bone].direction;
                let rotation = pointing(basis, child.location, above, direction);
                self.rotations[braid][bone] = rotation;
                if bone + 1 < BONES {
                    *above *= basis.axes(rotation);
                }
            }
        }
    }

    #[inline]
    fn prepare(
        &mut self,
        shared: &Shared,
        braid: usize,
        head: &Affine3A,
        tuned: &mut [Tuned; BONES],
    ) {
        let (bases, last, per_second) =
            (&self.bases[braid], self.anchors[braid], 1.0 / shared.seconds);
        let place = head.transform_point3a(bases[0].location);
        let mean_velocity = (place - last.place) * per_second;
        let measured = (mean_velocity - last.mean_velocity) * per_second;
        let share = measured.dot(last.acceleration) / (measured.length_squared() + 1e-30);
        let acceleration = measured * share.clamp(0.0, 1.0);
        let gained = acceleration * (0.5 * shared.seconds);
        let impulse = mean_velocity - gained - last.velocity;
        self.anchors[braid] = Anchor {
            place,
            mean_velocity,
            velocity: mean_velocity + gained,
            acceleration: measured,
        };
        let force = (shared.gravity - acceleration) * shared.kick;
        let (mut axes, mut animated_velocity) = (head.matrix3, Vec3A::ZERO);
        for (index, (bone, tuned)) in self.bones[braid].iter_mut().zip(tuned).enumerate() {
            axes *= bases[index].axes(bases[index].rotation);
            let animated = axes * bases[index + 1].location;
            let (way, length) = (animated - bone.animated, animated.length());
            let velocity = bone.velocity - impulse;
            *bone = Bone { animated, direction: bone.direction.normalize(), velocity };
            animated_velocity += way * per_second;
            let lever = BONES as f32 - 0.5 * index as f32;
            let of_bob = animated_velocity + way * (per_second * (lever - 1.0));
            let natural = (shared.stiffness + shared.gravity_length / (length * lever)).sqrt();
            let half_friction = natural * shared.substep * DAMPING;
            *tuned = Tuned {
                way,
                push: force + of_bob * half_friction,
                length,
                radius: RADIUS * largest_scale(&axes),
                lever,
                natural,
                gain: shared.substep / (length * lever * (1.0 + half_friction)),
                half_friction,
            };
        }
    }
}

impl Bone {
    /// `joint` is the place and the velocity of its start, and becomes those of its end. Tells whether
    /// it has touched a collider.
    #[inline]
    fn step(
        &mut self,
        shared: &Shared,
        tuned: &Tuned,
        done: [f32; 2],
        capsules: &Capsules,
        joint: &mut [Vec3A; 2],
    ) -> bool {
        let ([start, start_velocity], pull) =
            (*joint, shared.kick * shared.stiffness * tuned.lever);
        let animated = done.map(|done| self.animated - tuned.way * (1.0 - done));
        let [from, to] = animated.map(|it| it * pull);
        let turn = self.velocity + from + tuned.push - start_velocity * (1.0 + tuned.half_friction);
        let mut turn = (turn * tuned.gain).reject_from_normalized(self.direction);
        if self.direction.dot(animated[0]) < 0.5 * tuned.length {
            turn = braked(shared, tuned, animated, self.direction, turn);
        }
        let free = self.direction * (1.0 - turn.length_squared()).sqrt() + turn;
        let mut direction = free;
        let (mut end, mut has_touched) = (start + direction * tuned.length, false);
        let clearance = capsules.radius + tuned.radius;
        // The colliders push in turn, round and round.
        let mut next = 0;
        for _ in 0..4 {
            let away = capsules.ways_to(end);
            let hits = dots(away, away).cmplt(clearance * clearance * 0.9999).bitmask();
            if hits == 0 {
                break;
            }
            let index = (next + ((hits * 17) >> next).trailing_zeros() as usize) % 4;
            let center = end - Vec3A::from(away.map(|it| it[index])) - start;
            direction = turn_out(direction, tuned.length, center, clearance[index]);
            (end, has_touched, next) = (start + direction * tuned.length, true, index + 1);
        }
        let speed = tuned.length / shared.substep;
        let velocity = start_velocity + (direction - self.direction) * speed;
        let of_bob = velocity + (free - self.direction) * (speed * (tuned.lever - 1.0));
        self.direction = direction;
        self.velocity = of_bob * (1.0 - tuned.half_friction) + to + tuned.push;
        *joint = [end, velocity];
        has_touched
    }
}

#[cold]
fn braked(
    shared: &Shared,
    tuned: &Tuned,
    animated: [Vec3A; 2],
    direction: Vec3A,
    turn: Vec3A,
) -> Vec3A {
    let [from, to] = animated.map(Vec3A::normalize);
    let (cos, back) = (direction.dot(from), from.reject_from_normalized(direction));
    let widening = (direction.dot(from - to) - turn.dot(from)).max(0.0);
    let share = shared.stiffness / (tuned.natural * tuned.natural);
    let friction = (0.5 - cos).max(0.0) * share * share * shared.substep * 60.0 * TAU * FREQUENCY;
    turn + back * (widening * friction / ((friction + 1.0) * (back.length_squared() + 1e-3)))
}

fn turn_out(direction: Vec3A, length: f32, center: Vec3A, clearance: f32) -> Vec3A {
    let (squared, per_distance) = (center.length_squared(), center.length_recip());
    let cos = (length * length + squared - clearance * clearance) * per_distance / (2.0 * length);
    let (axis, cos) = (center * per_distance, cos.clamp(-1.0, 1.0));
    let side = direction.reject_from_normalized(axis);
    axis * cos + side * ((1.0 - cos * cos) / side.length_squared()).sqrt()
}

#[inline]
fn largest_scale(axes: &Mat3A) -> f32 {
    let squares = axes.transpose();
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = squares;
    (x * x + y * y + z * z).max_element().sqrt()
}

/// The rotation nearest to that of `basis` which points `tail` in `direction`.
#[inline]
fn pointing(basis: &Basis, tail: Vec3A, above: &Mat3A, direction: Vec3A) -> Quat {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = *above;
    let (across, aside) = (y.cross(z), x.cross(direction));
    let to = Vec3A::new(across.dot(direction), aside.dot(z), -aside.dot(y));
    let (from, to) = (tail * basis.scale, to * 1f32.copysign(x.dot(across)));
    let lengths = (from.length_squared() * to.length_squared()).sqrt();
    let pure = |vector: Vec3A| Quat::from_vec4(vector.extend(0.0));
    (basis.rotation * lengths - pure(to) * basis.rotation * pure(from)).normalize()
}
