//! A skinned biped, 1.8 units tall, with all the clutter of a real rig.

use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::physics::Ragdoll;
use jointwise::physics::ragdoll::{Fit, Part};
use jointwise::{NodeId, Poses, Rig, Transform};
use jointwise_testkit::Random;

pub struct Biped {
    pub rig: Rig,
    joints: Vec<NodeId>,
    binds: Vec<Affine3A>,
    pub positions: Vec<Vec3>,
    influences: Vec<[u16; 4]>,
    random: Random,
}

impl Biped {
    /// Each bone rests turned at random, so that nothing can rely on its axes.
    pub fn new(seed: u64) -> Self {
        let (rig, random) = (Rig::new(), Random::new(seed));
        let mut biped = Self {
            rig,
            joints: vec![],
            binds: vec![],
            positions: vec![],
            influences: vec![],
            random,
        };
        biped.bone("root", "", [0.0; 3], [0.0, 1.0, 0.0], 0.0);
        biped.bone("hips", "root", [0.0, 0.95, 0.0], [0.0, 1.15, 0.0], 0.14);
        biped.bone("chest", "hips", [0.0, 1.15, 0.0], [0.0, 1.5, 0.0], 0.15);
        biped.bone("neck", "chest", [0.0, 1.5, 0.0], [0.0, 1.55, 0.0], 0.05);
        biped.bone("head", "neck", [0.0, 1.55, 0.0], [0.0, 1.8, 0.0], 0.09);
        for (side, x) in [("l", 1.0), ("r", -1.0)] {
            let mut bone = |name: &str, parent: &str, from: [f32; 3], to: [f32; 3], radius| {
                let sided = format!("{parent}.{side}");
                let parent = if biped.rig.find(parent).is_some() { parent } else { &sided };
                let [from, to] = [from, to].map(|[across, y, z]| [across * x, y, z]);
                biped.bone(&format!("{name}.{side}"), parent, from, to, radius);
            };
            bone("arm", "chest", [0.2, 1.45, 0.0], [0.48, 1.45, -0.02], 0.05);
            bone("twist", "arm", [0.25, 1.45, 0.0], [0.46, 1.45, -0.02], 0.05);
            bone("forearm", "arm", [0.48, 1.45, -0.02], [0.72, 1.45, 0.0], 0.04);
            bone("hand", "forearm", [0.72, 1.45, 0.0], [0.81, 1.45, 0.0], 0.03);
            bone("finger", "hand", [0.81, 1.45, 0.0], [0.89, 1.45, 0.0], 0.01);
            bone("thigh", "hips", [0.1, 0.92, 0.0], [0.1, 0.5, 0.0], 0.07);
            bone("shin", "thigh", [0.1, 0.5, 0.0], [0.1, 0.06, 0.0], 0.05);
            // As some riggers have it, the foot hangs from its control and not from the leg.
            bone("footIK", "root", [0.1, 0.0, -0.05], [0.1, 0.0, 0.2], 0.0);
            bone("foot", "footIK", [0.1, 0.06, 0.0], [0.1, 0.04, 0.2], 0.04);
        }
        biped
    }

    fn bone(&mut self, name: &str, parent: &str, from: [f32; 3], to: [f32; 3], radius: f32) {
        let (from, to, parent) = (Vec3::from(from), Vec3::from(to), self.rig.find(parent));
        let world = Affine3A::from_rotation_translation(self.random.rotation(), from);
        let local = parent.map_or(world, |parent| self.binds[parent.index()] * world);
        let (_, rotation, location) = local.to_scale_rotation_translation();
        let rest = Transform { location, rotation, scale: Vec3::ONE };
        let along = (to - from).normalize();
        for step in (0..12).filter(|_| radius > 0.0) {
            let turn = Quat::from_axis_angle(along, (30.0 * step as f32).to_radians());
            let side = turn * along.any_orthonormal_vector() * radius;
            self.positions.extend([from + side, to + side]);
            self.influences.extend([[0, self.joints.len() as u16, 0, 0]; 2]);
        }
        self.joints.push(self.rig.add(name, parent, rest).unwrap());
        self.binds.push(world.inverse());
    }

    pub fn fit(&self) -> Fit<'_> {
        let weights = vec![[0.1, 0.9, 0.0, 0.0]; self.positions.len()];
        let fit = Ragdoll::fit(&self.rig);
        fit.with_skin(&self.joints, &self.binds, &self.positions, &self.influences, &weights)
            .unwrap()
    }

    pub fn node(&self, name: &str) -> NodeId {
        self.rig.find(name).unwrap()
    }

    pub fn part<'a>(&self, parts: &'a [Part], name: &str) -> &'a Part {
        parts.iter().find(|part| part.node == self.node(name)).unwrap()
    }

    /// Turns every joint of `instance` from rest at a steady rate of its own, up to 1 rad/s an axis.
    pub fn animate(&self, poses: &mut Poses, instance: usize, time: f32) {
        let mut random = Random::new(5);
        for node in self.rig.nodes().filter(|&node| !self.rig.name(node).unwrap().contains("IK")) {
            let rotation = self.rig.rest(node).unwrap().rotation;
            let rotation = rotation * Quat::from_scaled_axis(random.vector(-1.0, 1.0) * time);
            let basis = poses.basis(instance, node).unwrap();
            poses.set_basis(instance, node, Transform { rotation, ..basis }).unwrap();
        }
    }

    pub fn worlds(&self, poses: &mut Poses, instance: usize) -> Vec<Affine3A> {
        self.rig.nodes().map(|node| poses.world(instance, node).unwrap()).collect()
    }
}
