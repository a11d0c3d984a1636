//! A whole frame of a crowd: it allocates nothing, and threads do not change its bits.

use jointwise::clip::Interpolation;
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::ik::{Report, TwoBone};
use jointwise::{
    Clip, ClipSet, Goal, Layer, NodeId, Poses, Rig, SimdLevel, Skin, Track, Transform,
};
use jointwise_testkit::Random;

struct Crowd {
    poses: Poses,
    joints: Vec<NodeId>,
    clips: ClipSet,
    limb: TwoBone,
    skin: Skin,
    layers: [Vec<Layer>; 2],
    goals: Vec<Goal>,
    reports: Vec<Report>,
    matrices: Vec<[f32; 12]>,
}

impl Crowd {
    fn new(count: usize) -> Self {
        let (mut random, mut rig, mut joints) = (Random::new(61), Rig::new(), Vec::new());
        for _ in 0..20 {
            joints.push(
                rig.add("bone", joints.last().copied(), Transform::from_location(Vec3::Y)).unwrap(),
            );
        }
        let mut sway = |&joint: &NodeId| {
            let turns = [(); 3].map(|()| Quat::from_scaled_axis(random.vector(-0.5, 0.5)));
            Track::rotation(joint, Interpolation::Linear, &[0.0, 0.4, 1.0], &turns).unwrap()
        };
        let clips =
            [(); 2].map(|()| Clip::new("sway", joints.iter().map(&mut sway).collect()).unwrap());
        let mut layer = || {
            Layer::new(random.below(2), random.range(0.0, 1.0)).with_weight(random.range(0.0, 1.0))
        };
        Self {
            poses: Poses::new(&rig, count),
            clips: ClipSet::new(&rig, &clips).unwrap(),
            limb: TwoBone::new(&rig, joints[0], joints[2]).unwrap(),
            skin: Skin::new(&joints, &[Affine3A::from_translation(Vec3::X); 20]).unwrap(),
            layers: [(); 2].map(|()| (0..count).map(|_| layer().looping()).collect()),
            goals: (0..count).map(|_| Goal::at(random.vector(-1.0, 2.0))).collect(),
            reports: vec![Report::default(); count],
            matrices: vec![[0.0; 12]; 20 * count],
            joints,
        }
    }

    fn frame(&mut self) {
        self.layers.iter_mut().flatten().for_each(|layer| layer.time += 0.07);
        self.poses.set_root(0, Affine3A::from_rotation_y(self.layers[0][0].time)).unwrap();
        let stages = (
            self.clips.play(&self.layers[0]),
            self.clips.blend(&self.layers[1]),
            self.clips.additive(&self.layers[1]),
            self.limb.solve(&self.goals, &mut self.reports),
            self.skin.write(&mut self.matrices),
        );
        self.poses.run(stages).unwrap();
        self.poses.world(0, self.joints[19]).unwrap();
        self.poses.update();
    }
}

#[cfg(feature = "parallel")]
fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

#[test]
fn a_steady_frame_allocates_nothing() {
    for (level, count) in
        SimdLevel::available().flat_map(|level| [1, 19, 611].map(|count| (level, count)))
    {
        let mut crowd = level.scope(|| Crowd::new(count));
        // The counter sees one thread, so every task has to run on it.
        crowd.poses.set_parallel(false);
        crowd.frame();
        let allocations = allocation_counter::measure(|| (0..5).for_each(|_| crowd.frame()));
        assert_eq!(allocations.count_total, 0, "{count} characters on {level}");
    }
}

#[cfg(feature = "parallel")]
#[test]
fn handing_out_tasks_allocates_nothing_either() {
    let mut crowd = Crowd::new(611);
    pool(2).install(|| {
        crowd.frame();
        assert_eq!(
            allocation_counter::measure(|| (0..20).for_each(|_| crowd.frame())).count_total,
            0
        );
    });
}

#[cfg(feature = "parallel")]
#[test]
fn one_thread_and_several_give_the_same_bits() {
    for level in SimdLevel::available() {
        let bits_on = |threads| {
            let mut crowd = level.scope(|| Crowd::new(611));
            pool(threads).install(|| (0..2).for_each(|_| crowd.frame()));
            crowd.matrices.as_flattened().iter().map(|float| float.to_bits()).collect::<Vec<_>>()
        };
        let alone = bits_on(1);
        assert!(bits_on(2) == alone && bits_on(7) == alone, "on {level}");
    }
}
