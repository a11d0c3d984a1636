//! Builds a scene in each engine, at its default step and solver settings, with sleeping off.

use jointwise::Limit;
use jointwise::glam::{Mat3, Quat, Vec3};
use jointwise::physics::{Body, BodyId, Joint, MassProperties, Pose, Shape, World};
use rapier3d::prelude as rapier;

use crate::scene::{DENSITY, FLOOR_SIZE, Form, Part, Scene, Tie};

pub trait Engine {
    fn step(&mut self);
    /// In the order of the scene's parts.
    fn poses(&self) -> Vec<Pose>;
    /// Likewise.
    fn angular_velocities(&self) -> Vec<Vec3>;
}

pub struct Ours {
    world: World,
    parts: Vec<BodyId>,
}

/// With the scene's gravity and floor, and none of its parts.
pub fn empty_world(scene: &Scene) -> Result<World, jointwise::Error> {
    let mut world = World::new();
    world.set_gravity(scene.gravity)?;
    world.set_sleeping(false);
    if scene.floor {
        let floor = Body::fixed().with_shape(Shape::cuboid(FLOOR_SIZE)?);
        world.add(floor.with_position(Vec3::NEG_Y * FLOOR_SIZE.y / 2.0))?;
    }
    Ok(world)
}

impl Ours {
    pub fn new(scene: &Scene) -> Result<Self, jointwise::Error> {
        let mut world = empty_world(scene)?;
        let parts = scene.parts.iter().map(|part| world.add(Self::body(part)?));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        for &Tie { parts: [parent, child], anchor, axis, range, swing } in &scene.ties {
            let axis = scene.parts[child].pose.rotation.conjugate() * axis;
            let limit = match swing {
                Some(swing) => Limit::cone(axis, swing, range)?,
                None => Limit::hinge(axis, range[0], range[1])?,
            };
            world.add_joint(
                Joint::ball(parts[child], Some(parts[parent]), anchor).with_limit(limit),
            )?;
        }
        Ok(Self { world, parts })
    }

    fn body(part: &Part) -> Result<Body, jointwise::Error> {
        let solid = |shape| {
            MassProperties::from_shape(&shape, DENSITY)
                .map(|mass| Body::dynamic(mass).with_shape(shape))
        };
        let body = match part.form {
            Form::Mass(moments) => {
                Body::dynamic(MassProperties::new(1.0, Vec3::ZERO, Mat3::from_diagonal(moments))?)
            }
            Form::Cuboid(size) => solid(Shape::cuboid(size)?)?,
            // Capsules are limbs, which resist rolling as a fitted ragdoll's do.
            Form::Capsule { radius, length } => {
                solid(Shape::capsule(radius, length)?)?.with_rolling_resistance(0.05)
            }
        };
        Ok(body
            .with_pose(part.pose)
            .with_velocity(part.velocity)
            .with_angular_velocity(part.angular_velocity))
    }
}

impl Engine for Ours {
    fn step(&mut self) {
        self.world.step();
    }

    fn poses(&self) -> Vec<Pose> {
        self.parts.iter().flat_map(|&part| self.world.pose(part)).collect()
    }

    fn angular_velocities(&self) -> Vec<Vec3> {
        self.parts
            .iter()
            .flat_map(|&part| self.world.state(part))
            .map(|it| it.angular_velocity)
            .collect()
    }
}

pub struct Rapier {
    world: rapier::PhysicsWorld,
    parts: Vec<rapier::RigidBodyHandle>,
}

impl Rapier {
    pub fn new(scene: &Scene) -> Self {
        let mut world = rapier::PhysicsWorld::new();
        world.gravity = scene.gravity;
        if scene.floor {
            let floor = Self::cuboid(FLOOR_SIZE).translation(Vec3::NEG_Y * FLOOR_SIZE.y / 2.0);
            world.colliders.insert(floor);
        }
        let parts: Vec<_> = scene.parts.iter().map(|part| Self::add(&mut world, part)).collect();
        for tie in &scene.ties {
            let [parent, child] = tie.parts.map(|part| parts[part]);
            world.impulse_joints.insert(parent, child, Self::joint(scene, tie), true);
        }
        Self { world, parts }
    }

    fn cuboid(size: Vec3) -> rapier::ColliderBuilder {
        rapier::ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0)
    }

    fn add(world: &mut rapier::PhysicsWorld, part: &Part) -> rapier::RigidBodyHandle {
        let body = rapier::RigidBodyBuilder::dynamic()
            .pose(rapier::Pose::from_parts(part.pose.position, part.pose.rotation))
            .linvel(part.velocity)
            .angvel(part.angular_velocity)
            .gyroscopic_forces_enabled(true)
            .allow_fast_rotation(true)
            .can_sleep(false);
        let collider = match part.form {
            Form::Mass(moments) => {
                let mass = rapier::MassProperties::new(Vec3::ZERO, 1.0, moments);
                return world.bodies.insert(body.additional_mass_properties(mass));
            }
            Form::Cuboid(size) => Self::cuboid(size),
            Form::Capsule { radius, length } => {
                rapier::ColliderBuilder::capsule_y(length / 2.0, radius)
            }
        };
        let body = world.bodies.insert(body);
        world.colliders.insert_with_parent(collider.density(DENSITY), body, &mut world.bodies);
        body
    }

    /// A ball joint gets a limit on each axis. Rapier solves those in lanes, and a true cone not.
    fn joint(scene: &Scene, tie: &Tie) -> rapier::GenericJointBuilder {
        use rapier::{JointAxesMask, JointAxis};
        let frame = Pose::new(tie.anchor, Quat::from_rotation_arc(Vec3::X, tie.axis.normalize()));
        let [parent, child] = tie.parts.map(|part| scene.parts[part].pose.inverse() * frame);
        let joint = match tie.swing {
            Some(swing) => rapier::GenericJointBuilder::new(JointAxesMask::LOCKED_SPHERICAL_AXES)
                .limits(JointAxis::AngY, [-swing, swing])
                .limits(JointAxis::AngZ, [-swing, swing]),
            None => rapier::GenericJointBuilder::new(JointAxesMask::LOCKED_REVOLUTE_AXES),
        };
        joint
            .limits(JointAxis::AngX, tie.range)
            .local_frame1(rapier::Pose::from_parts(parent.position, parent.rotation))
            .local_frame2(rapier::Pose::from_parts(child.position, child.rotation))
            .contacts_enabled(false)
    }
}

impl Engine for Rapier {
    fn step(&mut self) {
        self.world.step();
    }

    fn poses(&self) -> Vec<Pose> {
        let poses = self.parts.iter().map(|&part| self.world.bodies[part].position());
        poses.map(|pose| Pose::new(pose.translation, pose.rotation)).collect()
    }

    fn angular_velocities(&self) -> Vec<Vec3> {
        self.parts.iter().map(|&part| self.world.bodies[part].angvel()).collect()
    }
}
