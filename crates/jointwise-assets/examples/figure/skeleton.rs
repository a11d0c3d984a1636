//! The joints, at rest: standing, 1.8 m tall, facing +z. Limb bones run along their own -y.

use jointwise::Transform;
use jointwise::glam::{Affine3A, Quat, Vec3, vec3};

/// The length of the thigh, and of the shin.
pub const LEG_BONE: f32 = 0.43;
pub const ANKLE_HEIGHT: f32 = 0.08;
/// The ball of the foot, from the ankle.
pub const BALL: Vec3 = vec3(0.0, -0.055, 0.13);
/// From the middle to a hip joint.
pub const HIP_WIDTH: f32 = 0.09;
/// Degrees at rest, so that a solver can tell which way each bends.
pub const KNEE_BEND: f32 = 10.0;
pub const ELBOW_BEND: f32 = 15.0;

pub const SIDES: [Side; 2] = [Side { name: "Left", x: 1.0 }, Side { name: "Right", x: -1.0 }];

#[derive(Clone, Copy)]
pub struct Side {
    name: &'static str,
    /// The sign of x on this side.
    pub x: f32,
}

impl Side {
    pub fn joint(self, part: &str) -> String {
        format!("{}{part}", self.name)
    }
}

#[derive(Clone)]
pub struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    pub basis: Transform,
}

/// Parents come first. A pose is a copy with other bases.
#[derive(Clone)]
pub struct Skeleton {
    pub joints: Vec<Joint>,
}

/// A turn about x, then z, then y, in degrees. Positive x leans a spine forward.
pub fn turn(x: f32, y: f32, z: f32) -> Quat {
    Quat::from_rotation_y(y.to_radians())
        * Quat::from_rotation_z(z.to_radians())
        * Quat::from_rotation_x(x.to_radians())
}

impl Skeleton {
    pub fn at_rest() -> Self {
        let mut skeleton = Self { joints: Vec::new() };
        let straight = Quat::IDENTITY;
        let spine =
            [("Hips", 0.98), ("Spine", 0.1), ("Chest", 0.17), ("Neck", 0.25), ("Head", 0.08)];
        skeleton.add_chain(None, spine.map(|(name, y)| (name.into(), Vec3::Y * y, straight)));
        let hip_joint = ANKLE_HEIGHT + 2.0 * LEG_BONE * (KNEE_BEND / 2.0).to_radians().cos();
        for side in SIDES {
            let arm = [
                ("Shoulder", vec3(0.04 * side.x, 0.2, 0.0), straight),
                ("Arm", vec3(0.15 * side.x, -0.01, 0.0), turn(0.0, 0.0, 8.0 * side.x)),
                ("ForeArm", Vec3::Y * -0.29, turn(-ELBOW_BEND, 0.0, 0.0)),
                ("Hand", Vec3::Y * -0.26, straight),
            ];
            let half_bend = turn(-KNEE_BEND / 2.0, 0.0, 0.0);
            let leg = [
                ("UpLeg", vec3(HIP_WIDTH * side.x, hip_joint - 0.98, 0.0), half_bend),
                ("Leg", Vec3::Y * -LEG_BONE, turn(KNEE_BEND, 0.0, 0.0)),
                ("Foot", Vec3::Y * -LEG_BONE, half_bend),
                ("Toe", BALL, straight),
            ];
            for (parent, limb) in [("Chest", arm), ("Hips", leg)] {
                let limb = limb.map(|(part, at, rotation)| (side.joint(part), at, rotation));
                skeleton.add_chain(Some(skeleton.index(parent)), limb);
            }
        }
        skeleton
    }

    fn add_chain<const N: usize>(
        &mut self,
        mut parent: Option<usize>,
        chain: [(String, Vec3, Quat); N],
    ) {
        for (name, location, rotation) in chain {
            let basis = Transform { location, rotation, scale: Vec3::ONE };
            self.joints.push(Joint { name, parent, basis });
            parent = Some(self.joints.len() - 1);
        }
    }

    pub fn index(&self, name: &str) -> usize {
        self.joints.iter().position(|joint| joint.name == name).expect("the figure has this joint")
    }

    pub fn basis(&mut self, name: &str) -> &mut Transform {
        let index = self.index(name);
        &mut self.joints[index].basis
    }

    pub fn world(&self, name: &str) -> Affine3A {
        std::iter::successors(Some(self.index(name)), |&joint| self.joints[joint].parent)
            .fold(Affine3A::IDENTITY, |below, joint| self.joints[joint].basis.to_affine() * below)
    }
}
