//! A Jointwise ragdoll, simulated by Rapier.
//!
//! A figure waves for a second. Rapier then gets its parts and muscles as plain data, and hands
//! the poses back. The muscles weaken, and it falls.
//!
//! `cargo run --release --manifest-path bench/Cargo.toml -p bench-physics --example rapier_ragdoll`

use std::error::Error;

use jointwise::glam::{Quat, Vec3};
use jointwise::physics::ragdoll::{Muscle, Part, Puppet, Socket};
use jointwise::physics::{self, Geometry, Ragdoll};
use jointwise::{Limit, Poses, Rig, Transform};
use rapier3d::prelude::*;

type Outcome<T> = Result<T, Box<dyn Error>>;

const STEP: f32 = 1.0 / 60.0;
const ANGLES: [JointAxis; 3] = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];

/// One character in Rapier: a body for each part, and a joint for each after the first.
#[derive(Default)]
struct Handles {
    bodies: Vec<RigidBodyHandle>,
    joints: Vec<ImpulseJointHandle>,
}

fn main() -> Outcome<()> {
    let rig = skeleton()?;
    let arm = rig.find("left arm").ok_or("no arm")?;
    let ragdoll = Ragdoll::fit(&rig).with_mass(75.0).build()?;
    let (mut poses, mut puppet) = (Poses::new(&rig, 1), ragdoll.puppet(0));

    let mut world = PhysicsWorld::new();
    world.integration_parameters.num_solver_iterations = 8;
    let floor = ColliderBuilder::cuboid(20.0, 0.5, 20.0).translation(Vec3::Y * -0.5);
    world.insert_collider(floor, None);

    let (mut handles, mut height) = (Handles::default(), 0.0);
    for frame in 0..=300 {
        let time = frame as f32 * STEP;
        let rotation = Quat::from_rotation_z(0.6 * (5.0 * time).sin());
        poses.set_basis(0, arm, Transform { rotation, ..rig.rest(arm)? })?;
        puppet.set_strength((2.0 - time).clamp(0.0, 1.0))?;
        puppet.follow(&mut poses, STEP)?;
        flex(&mut world, &handles, &puppet)?;
        world.step();
        if frame == 60 {
            handles = spawn(&mut world, puppet.take_over(&mut poses)?)?;
        }
        let placed = handles.bodies.iter().map(|&body| world.bodies[body].position());
        let placed: Vec<_> =
            placed.map(|at| physics::Pose::new(at.translation, at.rotation)).collect();
        puppet.pose(&placed, &mut poses)?;

        height = poses.world(0, ragdoll.parts()[0].node)?.translation.y;
        if frame == 80 {
            let error = poses.basis(0, arm)?.rotation.angle_between(rotation).to_degrees();
            println!("Rapier's motors hold the arm within {error:.1}° of the wave");
        }
        if frame % 30 == 0 {
            println!("{time:.1} s: hips at {height:.3} m");
        }
    }
    if (0.0..0.4).contains(&height) { Ok(()) } else { Err("it is not lying on the floor".into()) }
}

/// A bare skeleton. With a model, give its skin to the fit as well.
fn skeleton() -> Outcome<Rig> {
    let mut rig = Rig::new();
    let mut add =
        |name: &str, parent, offset: Vec3| rig.add(name, parent, Transform::from_location(offset));
    let hips = add("hips", None, Vec3::Y)?;
    let chest = add("chest", Some(hips), Vec3::Y * 0.25)?;
    let head = add("head", Some(chest), Vec3::Y * 0.3)?;
    add("crown", Some(head), Vec3::Y * 0.25)?;
    let arm = [
        ("arm", [0.2, 0.2, 0.0]),
        ("elbow", [0.28, 0.0, -0.02]),
        ("wrist", [0.26, 0.0, 0.02]),
        ("finger", [0.17, 0.0, 0.0]),
    ];
    let leg = [
        ("thigh", [0.1, -0.06, 0.0]),
        ("knee", [0.0, -0.43, 0.03]),
        ("ankle", [0.0, -0.43, -0.03]),
        ("toe", [0.0, -0.02, 0.2]),
    ];
    for (side, mirror) in [("left", Vec3::ONE), ("right", Vec3::new(-1.0, 1.0, 1.0))] {
        for (mut parent, limb) in [(chest, arm), (hips, leg)] {
            for (name, offset) in limb {
                parent = add(&format!("{side} {name}"), Some(parent), mirror * Vec3::from(offset))?;
            }
        }
    }
    Ok(rig)
}

fn spawn(world: &mut PhysicsWorld, parts: &[Part]) -> Outcome<Handles> {
    let mut handles = Handles::default();
    for part in parts {
        let (moments, axes) = part.mass.principal();
        let (center, mass) = (part.mass.center(), part.mass.mass());
        let body = RigidBodyBuilder::dynamic()
            .pose(Pose::from_parts(part.pose.position, part.pose.rotation))
            .linvel(part.velocity)
            .angvel(part.angular_velocity)
            .additional_mass_properties(MassProperties::with_principal_inertia_frame(
                center, mass, moments, axes,
            ));
        let (body, _) = world.insert(body, collider(part)?);
        if let Some(socket) = &part.socket {
            let parent = handles.bodies[socket.parent];
            handles.joints.push(world.insert_impulse_joint(parent, body, joint(socket)?));
        }
        // A joint that locks nothing is Rapier's shortest way to keep a pair from colliding.
        for &other in &part.ignores {
            let apart = GenericJointBuilder::new(JointAxesMask::empty()).contacts_enabled(false);
            world.insert_impulse_joint(handles.bodies[other], body, apart);
        }
        handles.bodies.push(body);
    }
    Ok(handles)
}

fn collider(part: &Part) -> Outcome<ColliderBuilder> {
    let collider = match part.shape.geometry() {
        Geometry::Capsule { radius, length } => ColliderBuilder::capsule_y(length / 2.0, radius),
        Geometry::Cuboid { size } => {
            ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0)
        }
        _ => ColliderBuilder::convex_hull(&part.shape.to_triangles().0).ok_or("a flat shape")?,
    };
    let place = Pose::from_parts(part.shape_pose.position, part.shape_pose.rotation);
    Ok(collider.position(place).density(0.0).friction(part.friction))
}

/// Rapier's joints turn about x, so their frames take x to the limit's axis.
fn axes(socket: &Socket) -> Quat {
    Quat::from_rotation_arc(Vec3::X, socket.limit.axis())
}

/// With friction for its motors.
fn joint(socket: &Socket) -> Outcome<GenericJoint> {
    let mut joint = match socket.limit {
        Limit::Hinge { min, max, .. } => {
            GenericJointBuilder::new(JointAxesMask::LOCKED_REVOLUTE_AXES)
                .limits(ANGLES[0], [min, max])
        }
        Limit::Cone { swing, twist, .. } => {
            GenericJointBuilder::new(JointAxesMask::LOCKED_SPHERICAL_AXES)
                .limits(ANGLES[0], twist)
                .limits(ANGLES[1], [-swing, swing])
                .limits(ANGLES[2], [-swing, swing])
        }
        _ => return Err("an unknown kind of limit".into()),
    };
    for axis in ANGLES {
        joint = joint.motor_velocity(axis, 0.0, 1e3).motor_max_force(axis, socket.friction);
    }
    Ok(joint
        .local_frame1(Pose::from_parts(socket.anchor, socket.rest * axes(socket)))
        .local_frame2(Pose::from_parts(Vec3::ZERO, axes(socket)))
        .build())
}

/// Gives each joint its socket as it is now, and its muscle if it has one.
fn flex(world: &mut PhysicsWorld, handles: &Handles, puppet: &Puppet) -> Outcome<()> {
    let mut muscles = puppet.muscles().map(|(_, muscle)| muscle);
    let sockets = puppet.parts().iter().filter_map(|part| part.socket);
    for (socket, &handle) in sockets.zip(&handles.joints) {
        let mut data = joint(&socket)?;
        if let Some(muscle) = muscles.next() {
            set_motors(&mut data, muscle, axes(&socket));
        }
        world.impulse_joints.get_mut(handle, false).ok_or("a lost joint")?.data = data;
    }
    Ok(())
}

fn set_motors(joint: &mut GenericJoint, muscle: Muscle, axes: Quat) {
    let turn = axes.conjugate() * muscle.rotation * axes;
    let angles = (turn.xyz() * turn.w.signum()).map(|sine| 2.0 * sine.clamp(-1.0, 1.0).asin());
    let rates = axes.conjugate() * muscle.angular_velocity;
    for (i, axis) in ANGLES.into_iter().enumerate() {
        joint.set_motor_model(axis, MotorModel::ForceBased);
        joint.set_motor(axis, angles[i], rates[i], muscle.stiffness, muscle.damping);
        joint.set_motor_max_force(axis, muscle.max_torque);
    }
}
