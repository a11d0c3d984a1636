//! A crowd of mannequins, whose fitted ragdolls are thrown as the hand-built ones are.

use std::path::{Path, PathBuf};

use jointwise::crowd::{RagdollControl, RagdollDriver};
use jointwise::glam::Affine3A;
use jointwise::physics::{Ragdoll, World};
use jointwise::{Error, Poses};
use jointwise_assets::Model;

use crate::engines::empty_world;
use crate::scene::Scene;

const STEP: f32 = 1.0 / 60.0;

/// The mannequin, or where that is absent the examples' figure.
pub fn model() -> Model {
    let path = jointwise_testkit::find_reference_model("../characters/mannequin.glb");
    let path = path.unwrap_or_else(|| -> PathBuf {
        eprintln!("../shared/characters/mannequin.glb is absent: the examples' figure stands in");
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/models/figure.glb")
    });
    Model::open(path).expect("the model opens")
}

pub fn fit(model: &Model) -> Result<Ragdoll, Error> {
    let mut fit = Ragdoll::fit(model.rig());
    for placed in model.meshes().expect("the meshes can be read") {
        let Some(skin) = placed.skin.map(|skin| &model.skins()[skin]) else { continue };
        let (joints, binds, mesh) = (&skin.joints, &skin.inverse_binds, &placed.mesh);
        fit = fit.with_skin(joints, binds, &mesh.positions, &mesh.joints, &mesh.weights)?;
    }
    fit.build()
}

pub struct Mannequins {
    pub world: World,
    poses: Poses,
    drivers: Vec<RagdollDriver>,
}

impl Mannequins {
    pub fn new(model: &Model, ragdoll: &Ragdoll) -> Result<Self, Error> {
        let (mut world, throws) = (empty_world(&Scene::on_floor())?, Scene::throws());
        let (mut poses, mut drivers) = (Poses::new(model.rig(), throws.len()), Vec::new());
        for (instance, (pose, velocity)) in throws.into_iter().enumerate() {
            let mut driver = RagdollDriver::new(ragdoll.puppet(instance));
            for shift in [velocity * -STEP, velocity * 0.0] {
                poses.set_root(instance, Affine3A::from_translation(shift) * pose.to_affine())?;
                driver.before_step(RagdollControl::new(false), &mut poses, &mut world, STEP)?;
            }
            driver.after_step(RagdollControl::new(true), &mut poses, &mut world)?;
            drivers.push(driver);
        }
        Ok(Self { world, poses, drivers })
    }

    /// All that a game does for them in a frame, down to the joints' world matrices.
    pub fn frame(&mut self) -> Result<(), Error> {
        let Self { world, poses, drivers } = self;
        let limp = RagdollControl::new(true);
        drivers.iter_mut().try_for_each(|driver| driver.before_step(limp, poses, world, STEP))?;
        world.try_step()?;
        drivers.iter_mut().try_for_each(|driver| driver.after_step(limp, poses, world))?;
        poses.update();
        Ok(())
    }

    /// The heights of the lowest and the highest bone that has a body, and the farthest that a bone
    /// is from its body, which is what its joints have come apart by.
    pub fn measure(&mut self) -> Result<[f32; 3], Error> {
        let [mut lowest, mut highest, mut farthest] = [f32::MAX, f32::MIN, 0.0];
        for (instance, puppet) in self.drivers.iter().map(RagdollDriver::puppet).enumerate() {
            for (part, &body) in puppet.parts().iter().zip(puppet.bodies()) {
                let bone = self.poses.world(instance, part.node)?.translation;
                assert!(bone.is_finite());
                lowest = lowest.min(bone.y);
                highest = highest.max(bone.y);
                farthest = farthest.max(bone.distance(self.world.pose(body)?.position.into()));
            }
        }
        Ok([lowest, highest, farthest])
    }
}
