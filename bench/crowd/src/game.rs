//! A game's frame: two clips blended, both feet placed, the head aimed, skinning matrices written.

use bench_crowd::{CLIP_SECONDS, Humanoid, JOINTS};
use jointwise::glam::{Affine3A, Quat, Vec3, vec3};
use jointwise::ik::{Aim, Feet, Ground, Report, Stance};
use jointwise::{ClipSet, Goal, Layer, Poses, Skin};
use jointwise_testkit::Random;

const STEP: f32 = 1.0 / 60.0;
const SLOPE: f32 = 0.2;

pub struct Game {
    poses: Poses,
    clips: ClipSet,
    feet: Feet,
    head: Aim,
    skin: Skin,
    base: Vec<Layer>,
    over: Vec<Layer>,
    gazes: Vec<Goal>,
    stances: Vec<Stance>,
    foot_reports: Vec<Report>,
    head_reports: Vec<Report>,
    matrices: Vec<[f32; 12]>,
}

impl Game {
    pub fn new(humanoid: &Humanoid, count: usize) -> Self {
        let (rig, mut random) = (&humanoid.rig, Random::new(5));
        let (mut poses, mut gazes) = (Poses::new(rig, count), Vec::new());
        for instance in 0..count {
            let (x, z) = (random.range(-20.0, 20.0), random.range(-20.0, 20.0));
            let heading = Quat::from_rotation_y(random.range(-3.0, 3.0));
            let root = Affine3A::from_rotation_translation(heading, vec3(x, SLOPE * x, z));
            poses.set_root(instance, root).unwrap();
            gazes.push(Goal::at(
                root.transform_point3(vec3(0.0, 1.6, 4.0) + random.vector(-2.0, 2.0)),
            ));
        }
        let over = Humanoid::layers(count, 7).into_iter();
        let ankles = ["LeftFoot", "RightFoot"].map(|name| humanoid.joint(name));
        Self {
            poses,
            clips: ClipSet::new(rig, &humanoid.clips).unwrap(),
            feet: Feet::new(rig, humanoid.joint("Hips"), &ankles).unwrap(),
            head: Aim::new(rig, humanoid.joint("Neck"), humanoid.joint("Head"), Vec3::Z).unwrap(),
            skin: Skin::new(&humanoid.joints, &humanoid.inverse_binds()).unwrap(),
            base: Humanoid::layers(count, 6),
            over: over.map(|layer| layer.with_weight(random.range(0.1, 0.9))).collect(),
            gazes,
            stances: vec![Stance::default(); 2 * count],
            foot_reports: vec![Report::default(); 2 * count],
            head_reports: vec![Report::default(); count],
            matrices: vec![[0.0; 12]; count * JOINTS],
        }
    }

    pub fn on_one_thread(mut self) -> Self {
        self.poses.set_parallel(false);
        self
    }

    pub fn frame(&mut self) {
        for layer in self.base.iter_mut().chain(&mut self.over) {
            layer.time += if layer.time > CLIP_SECONDS { STEP - CLIP_SECONDS } else { STEP };
        }
        let normal = vec3(-SLOPE, 1.0, 0.0).normalize();
        let ground = |_, _, at: Vec3| Some(Ground::new(SLOPE * at.x, normal));
        let stages = (
            self.clips.play(&self.base),
            self.clips.blend(&self.over),
            self.feet.solve(STEP, &ground, &mut self.stances, &mut self.foot_reports),
            self.head.solve(&self.gazes, &mut self.head_reports),
            self.skin.write(&mut self.matrices),
        );
        self.poses.run(stages).unwrap();
    }

    /// Plays the first frame, checks that IK did its work, and returns a hash of the matrices.
    pub fn first_frame_hash(&mut self) -> u64 {
        self.frame();
        assert!(self.head_reports.iter().all(Report::reached));
        let placed = self.foot_reports.iter().filter(|report| report.distance() < 0.01).count();
        assert!(placed * 100 >= self.foot_reports.len() * 99, "only {placed} feet were placed");
        let bits = self.matrices.as_flattened().iter().map(|float| u64::from(float.to_bits()));
        bits.fold(0, |hash, bits| hash.wrapping_mul(0x100_0000_01B3) ^ bits)
    }
}
