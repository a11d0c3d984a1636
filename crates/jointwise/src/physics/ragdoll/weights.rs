//! The parts' masses, and the strength that each joint needs for what hangs from it.

use glam::{Mat3, Quat, Vec3};

use super::{Muscle, Part};
use crate::Error;
use crate::physics::{MassProperties, Pose, Shape};

/// Flesh is about as dense as water, but the shapes overlap and have corners that it does not fill.
const DENSITY: f32 = 750.0;

/// No part is lighter than a neighbour by more than this factor: joints hold best among equals.
const MOST_RATIO: f32 = 6.0;

/// A foot takes the whole body's weight as it lands, and a light one then makes the solver take
/// many more substeps. Each has at least this share of the mass, or its part of that for four.
const FOOT_SHARE: f32 = 0.025;

/// A foot's moments are raised toward half of its leg's greatest, up to this many times its own.
const FOOT_MOMENTS: f32 = 4.0;

/// Joints are sized for Earth, whatever the world's gravity.
const GRAVITY: f32 = 9.81;

/// At full strength a joint swings what it carries at this rate (rad/s)…
const STIFFEST: f32 = 50.0;

/// …and can lift it this many times over, held out level.
const STRONGEST: f32 = 30.0;

/// What a joint carries, at rest.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Load {
    /// The mean moment of inertia about the joint of the lighter side of the ragdoll.
    pub moment: f32,
    /// The torque that holds that side out level.
    pub torque: f32,
    /// The mean moment that the two parts at the joint alone put up against a torque.
    pub pair_moment: f32,
}

impl Load {
    /// For a character `size` times as large, and as heavy as before.
    pub fn scaled(self, size: f32) -> Self {
        let Self { moment, torque, pair_moment } = self;
        Self {
            moment: moment * size * size,
            torque: torque * size,
            pair_moment: pair_moment * size * size,
        }
    }

    /// Stiffness goes with the square of the strength, so that its whole range is of use.
    pub fn muscle(self, strength: f32, rotation: Quat, angular_velocity: Vec3) -> Muscle {
        let rate = STIFFEST * strength;
        Muscle {
            rotation,
            angular_velocity,
            stiffness: self.moment * rate * rate,
            damping: 2.0 * self.moment * rate,
            max_torque: STRONGEST * self.torque * strength * strength,
        }
    }
}

/// A shape's mass as flesh, in its part's frame. A thin limb is given more inertia about its
/// length than it has, or the lightest touch would set it spinning.
pub(super) fn of_flesh(shape: &Shape, pose: Pose) -> Result<MassProperties, Error> {
    let solid = MassProperties::from_shape(shape, DENSITY)?;
    let solid = with_least_moment(solid, solid.principal().0.z / 3.0)?;
    solid.rotated(pose.rotation)?.translated(pose.position)
}

fn with_least_moment(solid: MassProperties, least: f32) -> Result<MassProperties, Error> {
    let (moments, axes) = solid.principal();
    let inertia = Mat3::from_diagonal(moments.max(Vec3::splat(least)));
    MassProperties::new(solid.mass(), Vec3::ZERO, inertia)?
        .rotated(axes)?
        .translated(solid.center())
}

/// Keeps each of the `feet` from being spun round its ankle by a landing.
pub(super) fn steady_feet(parts: &mut [Part], feet: &[bool]) -> Result<(), Error> {
    for index in (0..parts.len()).filter(|&index| feet[index]) {
        let Some(socket) = parts[index].socket else { continue };
        let [own, leg] = [index, socket.parent].map(|part| parts[part].mass.principal().0.z);
        parts[index].mass =
            with_least_moment(parts[index].mass, (leg / 2.0).min(FOOT_MOMENTS * own))?;
    }
    Ok(())
}

/// Evens out neighbours and `feet`, then scales to `total` with the `given` masses as they are.
pub(super) fn share(
    parts: &mut [Part],
    given: &[Option<f32>],
    feet: &[bool],
    total: Option<f32>,
) -> Result<(), Error> {
    let mut masses: Vec<f32> = parts.iter().map(|part| part.mass.mass()).collect();
    let natural: f32 =
        masses.iter().zip(given).filter(|pair| pair.1.is_none()).map(|pair| pair.0).sum();
    let count = feet.iter().filter(|&&is_foot| is_foot).count();
    let least = masses.iter().sum::<f32>() * FOOT_SHARE * 4.0 / count.max(4) as f32;
    for (mass, _) in masses.iter_mut().zip(feet).filter(|pair| *pair.1) {
        *mass = mass.max(least);
    }
    // Up the tree and then down it reaches every part from every other.
    for index in (0..parts.len()).rev().chain(0..parts.len()) {
        if let Some(socket) = parts[index].socket {
            let least = masses[index].max(masses[socket.parent]) / MOST_RATIO;
            [index, socket.parent].into_iter().for_each(|i| masses[i] = masses[i].max(least));
        }
    }
    let fixed: f32 = given.iter().flatten().sum();
    let free: f32 =
        masses.iter().zip(given).filter(|pair| pair.1.is_none()).map(|pair| pair.0).sum();
    let left = total.map_or(natural, |total| total - fixed);
    if free > 0.0 && left <= 0.0 {
        let why = format!("must be above the {fixed} kg that its parts were given");
        return Err(Error::invalid("the ragdoll's mass", why));
    }
    for ((part, mass), given) in parts.iter_mut().zip(masses).zip(given) {
        part.mass = part.mass.with_mass(given.unwrap_or(mass / free * left))?;
    }
    Ok(())
}

/// Sets each socket's load, and its friction to `grip` of the torque that the load needs.
pub(super) fn load_sockets(parts: &mut [Part], grip: f32) {
    let mean_moment = |part: &Part| {
        let inertia = part.mass.inertia();
        (inertia.x_axis.x + inertia.y_axis.y + inertia.z_axis.z) / 3.0
    };
    for index in 0..parts.len() {
        let Some(mut socket) = parts[index].socket else { continue };
        let mut sides = [Load::default(); 2];
        let mut hangs = vec![false; parts.len()];
        for (other, part) in parts.iter().enumerate() {
            hangs[other] = other == index || part.socket.is_some_and(|s| hangs[s.parent]);
            let (mass, center) = (part.mass.mass(), part.pose.transform_point(part.mass.center()));
            let square =
                center.distance_squared(parts[index].pose.position) + mean_moment(part) / mass;
            let side = &mut sides[usize::from(hangs[other])];
            side.moment += mass * square;
            side.torque += mass * GRAVITY * square.sqrt();
        }
        let [own, parents] = [index, socket.parent].map(|i| mean_moment(&parts[i]));
        let lighter = if sides[0].moment < sides[1].moment { sides[0] } else { sides[1] };
        socket.load = Load { pair_moment: 1.0 / (1.0 / own + 1.0 / parents), ..lighter };
        socket.friction = grip * lighter.torque;
        parts[index].socket = Some(socket);
    }
}
