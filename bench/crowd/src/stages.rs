//! What the runtime costs: a game's frame through `Crowd`, against the same stages fused by hand.

use bench_crowd::{CLIP_SECONDS, Humanoid, JOINTS};
use harness::{Row, race, wanted};
use jointwise::glam::{Vec3, vec3};
use jointwise::ik::{Aim, Feet, Ground, Report, Stance};
use jointwise::{ClipSet, Layer, Poses, Skin};

use crate::game::{Cast, Game, SLOPE, STEP, character};

/// Its characters stand still, so it sets their roots once.
struct ByHand {
    poses: Poses,
    clips: ClipSet,
    feet: Feet,
    head: Aim,
    skin: Skin,
    cast: Cast,
    stances: Vec<Stance>,
    foot_reports: Vec<Report>,
    head_reports: Vec<Report>,
    matrices: Vec<[f32; 12]>,
}

impl ByHand {
    fn new(humanoid: &Humanoid, count: usize) -> Self {
        let (rig, cast) = (&humanoid.rig, Cast::new(count));
        let mut poses = Poses::new(rig, count);
        poses.set_parallel(false);
        poses.run(jointwise::rig::place(&cast.roots)).unwrap();
        let ankles = ["LeftFoot", "RightFoot"].map(|name| humanoid.joint(name));
        Self {
            poses,
            clips: ClipSet::new(rig, &humanoid.clips).unwrap(),
            feet: Feet::new(rig, humanoid.joint("Hips"), &ankles).unwrap(),
            head: Aim::new(rig, humanoid.joint("Neck"), humanoid.joint("Head"), Vec3::Z).unwrap(),
            skin: Skin::new(&humanoid.joints, &humanoid.inverse_binds()).unwrap(),
            cast,
            stances: vec![Stance::default(); 2 * count],
            foot_reports: vec![Report::default(); 2 * count],
            head_reports: vec![Report::default(); count],
            matrices: vec![[0.0; 12]; count * JOINTS],
        }
    }

    fn frame(&mut self) {
        for layer in self.cast.base.iter_mut().chain(&mut self.cast.over) {
            layer.time += if layer.time > CLIP_SECONDS { STEP - CLIP_SECONDS } else { STEP };
        }
        let normal = vec3(-SLOPE, 1.0, 0.0).normalize();
        let ground = |_, _, at: Vec3| Some(Ground::new(SLOPE * at.x, normal).even());
        let stages = (
            self.clips.play(&self.cast.base),
            self.clips.blend(&self.cast.over),
            self.feet.solve(STEP, &ground, &mut self.stances, &mut self.foot_reports),
            self.head.solve(&self.cast.gazes, &mut self.head_reports),
            self.skin.write(&mut self.matrices),
        );
        self.poses.run(stages).unwrap();
    }
}

pub fn runtime(humanoid: &Humanoid) {
    let character = character(humanoid);
    let rows = [
        ("runtime", 2000, false),
        ("runtime-small", 100, false),
        ("runtime-large", 20_000, false),
        ("runtime-churned", 2000, true),
    ];
    for (name, count, is_churned) in rows.into_iter().filter(|row| wanted(row.0)) {
        let mut by_hand = ByHand::new(humanoid, count);
        let mut game = Game::new(&character, count).on_one_thread();
        if is_churned {
            game.replace_everyone();
        }
        by_hand.frame();
        game.first_frame_hash();
        let ours = game.crowd.all_skin_matrices().unwrap().as_flattened();
        assert_eq!(ours.len(), by_hand.matrices.as_flattened().len());
        // The ground's height is rounded differently, which a nearly straight leg magnifies.
        let mut pairs = ours.iter().zip(by_hand.matrices.as_flattened());
        assert!(pairs.all(|(ours, theirs)| (ours - theirs).abs() < 2e-3), "the frames differ");
        let [peer, ours] = race([&mut || by_hand.frame(), &mut || game.frame()]);
        Row::report(name, "the stages, fused by hand", peer / count as f64, ours / count as f64);
    }
}

pub fn weight_zero(humanoid: &Humanoid) {
    const COUNT: usize = 2000;
    let clips = ClipSet::new(&humanoid.rig, &humanoid.clips).unwrap();
    let full = Humanoid::layers(COUNT, 6);
    let silent: Vec<Layer> = full.iter().map(|layer| layer.with_weight(0.0)).collect();
    let [mut playing, mut resting] = [(); 2].map(|()| Poses::new(&humanoid.rig, COUNT));
    playing.set_parallel(false);
    resting.set_parallel(false);
    resting.run(clips.play(&full)).unwrap();
    let [peer, ours] = race([&mut || playing.run(clips.play(&full)).unwrap(), &mut || {
        resting.run(clips.play(&silent)).unwrap()
    }]);
    for &joint in &humanoid.joints {
        assert_eq!(resting.basis(COUNT - 1, joint), humanoid.rig.rest(joint));
    }
    Row::report("weight-zero", "ourselves at weight 1", peer / COUNT as f64, ours / COUNT as f64);
}
