//! Scenes as plain data, so that both engines are given the same work.

use jointwise::glam::{Quat, Vec3};
use jointwise::physics::Pose;
use jointwise_testkit::Random;

pub const DENSITY: f32 = 1000.0;

#[derive(Default)]
pub struct Scene {
    pub gravity: Vec3,
    /// Whether there is a fixed box whose top is the plane y = 0.
    pub floor: bool,
    pub parts: Vec<Part>,
    pub ties: Vec<Tie>,
}

pub const FLOOR_SIZE: Vec3 = Vec3::new(200.0, 2.0, 200.0);

pub struct Part {
    pub form: Form,
    pub pose: Pose,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
}

#[derive(Clone, Copy)]
pub enum Form {
    /// A kilogram with no shape, and these moments about its own axes.
    Mass(Vec3),
    Cuboid(Vec3),
    Capsule {
        radius: f32,
        length: f32,
    },
}

/// A limited joint, given in the world as the parts first stand.
pub struct Tie {
    /// The parent and the child.
    pub parts: [usize; 2],
    pub anchor: Vec3,
    pub axis: Vec3,
    /// About the axis.
    pub range: [f32; 2],
    /// `None` for a hinge.
    pub swing: Option<f32>,
}

impl Scene {
    pub fn on_floor() -> Self {
        Self { gravity: Vec3::NEG_Y * 9.81, floor: true, ..Self::default() }
    }

    /// Ten thousand bricks, a metre apart, spinning at 1 to 30 rad/s.
    pub fn free_bodies(shaped: bool) -> Self {
        let mut random = Random::new(1);
        let part = |index: usize| {
            let size = random.vector(0.1, 0.4);
            let squares = size * size;
            let cell = [index % 22, index / 22 % 22, index / 484].map(|at| at as f32);
            Part {
                form: if shaped {
                    Form::Cuboid(size)
                } else {
                    Form::Mass((squares.element_sum() - squares) / 12.0)
                },
                pose: Pose::new(Vec3::from_array(cell), random.rotation()),
                velocity: Vec3::ZERO,
                angular_velocity: random.direction() * 30f32.powf(random.range(0.0, 1.0)),
            }
        };
        Self { parts: (0..10_000).map(part).collect(), ..Self::default() }
    }

    /// A wall of 210 boxes, twenty rows high. The last part is the top one.
    pub fn pyramid() -> Self {
        let mut scene = Self::on_floor();
        for row in 0..20 {
            for column in 0..20 - row {
                let x = (column as f32 + row as f32 / 2.0 - 9.5) * 1.05;
                scene.add_box(Vec3::new(x, row as f32 + 0.5, 0.0));
            }
        }
        scene
    }

    /// 2,870 boxes in twenty square layers, each box on four of the layer below.
    pub fn square_pyramid() -> Self {
        let mut scene = Self::on_floor();
        for layer in 0..20 {
            let side = 20 - layer;
            for cell in 0..side * side {
                let [x, z] = [cell % side, cell / side]
                    .map(|column| (column as f32 + layer as f32 / 2.0 - 9.5) * 1.05);
                scene.add_box(Vec3::new(x, layer as f32 + 0.5, z));
            }
        }
        scene
    }

    fn add_box(&mut self, position: Vec3) {
        self.parts.push(Part {
            form: Form::Cuboid(Vec3::ONE),
            pose: Pose::new(position, Quat::IDENTITY),
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
        });
    }

    /// The poses and velocities of a hundred figures, each tipped its own way and dropped from up
    /// to a metre.
    pub fn throws() -> Vec<(Pose, Vec3)> {
        let mut random = Random::new(2);
        let throw = |index: usize| {
            let place = Vec3::new(
                (index % 10) as f32 * 3.0,
                random.range(0.2, 1.0),
                (index / 10) as f32 * 3.0,
            );
            let turn = Quat::from_rotation_y(random.range(0.0, 6.0))
                * Quat::from_scaled_axis(random.vector(-0.5, 0.5));
            (Pose::new(place, turn), random.vector(-1.0, 1.0))
        };
        (0..100).map(throw).collect()
    }

    pub fn ragdolls() -> Self {
        let mut scene = Self::on_floor();
        for (pose, velocity) in Self::throws() {
            scene.add_ragdoll(pose, velocity);
        }
        scene
    }

    /// Eleven capsules, with six ball joints and four hinges.
    fn add_ragdoll(&mut self, pose: Pose, velocity: Vec3) {
        let mut add =
            |tie: Option<(usize, Option<f32>, Vec3)>, from: Vec3, to: Vec3, radius: f32| {
                let turn = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
                self.parts.push(Part {
                    form: Form::Capsule { radius, length: from.distance(to) - radius },
                    pose: pose * Pose::new((from + to) / 2.0, turn),
                    velocity,
                    angular_velocity: Vec3::ZERO,
                });
                self.ties.extend(tie.map(|(parent, swing, axis)| Tie {
                    parts: [parent, self.parts.len() - 1],
                    anchor: pose.transform_point(from),
                    axis: pose.rotation * axis,
                    range: if swing.is_some() { [-0.5, 0.5] } else { [0.0, 2.4] },
                    swing,
                }));
                self.parts.len() - 1
            };
        let up = |height| Vec3::Y * height;
        let hips = add(None, up(0.95), up(1.17), 0.12);
        let chest = add(Some((hips, Some(0.5), Vec3::Y)), up(1.17), up(1.48), 0.13);
        add(Some((chest, Some(0.7), Vec3::Y)), up(1.55), up(1.75), 0.1);
        for side in [1.0, -1.0] {
            let (arm, leg) =
                (|x: f32| Vec3::new(x * side, 1.42, 0.0), |y| Vec3::new(0.1 * side, y, 0.0));
            let upper = add(Some((chest, Some(1.4), Vec3::X)), arm(0.18), arm(0.48), 0.05);
            add(Some((upper, None, up(-side))), arm(0.48), arm(0.8), 0.04);
            let thigh = add(Some((hips, Some(1.1), Vec3::Y)), leg(0.92), leg(0.5), 0.075);
            add(Some((thigh, None, Vec3::X)), leg(0.5), leg(0.05), 0.055);
        }
    }

    /// The farthest that a part at `poses` is from where it started.
    pub fn drift(&self, poses: &[Pose]) -> f32 {
        let pairs = poses.iter().zip(&self.parts);
        pairs.map(|(now, part)| now.position.distance(part.pose.position)).fold(0.0, f32::max)
    }

    /// The widest gap between the two ends of a joint, with the parts at `poses`.
    pub fn stretch(&self, poses: &[Pose]) -> f32 {
        let gap = |tie: &Tie| {
            let end = |part: usize| {
                (poses[part] * self.parts[part].pose.inverse()).transform_point(tie.anchor)
            };
            end(tie.parts[0]).distance(end(tie.parts[1]))
        };
        self.ties.iter().map(gap).fold(0.0, f32::max)
    }
}
