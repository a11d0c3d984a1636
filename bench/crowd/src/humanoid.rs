//! A 65-joint humanoid, with clips in which every part of every joint moves.

use std::f32::consts::TAU;

use jointwise::clip::Interpolation::Linear;
use jointwise::glam::{Affine3A, Quat, Vec3, vec3};
use jointwise::{Clip, Layer, NodeId, Poses, Rig, Track, Transform, math};
use jointwise_testkit::Random;

pub const JOINTS: usize = 65;
pub const CLIPS: usize = 8;
pub const CLIP_SECONDS: f32 = 2.0;
const KEYS: usize = 61;

pub struct Humanoid {
    pub rig: Rig,
    /// Parents first; a joint's place here is its `NodeId::index`.
    pub joints: Vec<NodeId>,
    pub parents: Vec<Option<usize>>,
    pub clips: Vec<Clip>,
}

impl Default for Humanoid {
    fn default() -> Self {
        let rig = skeleton();
        let mut joints: Vec<NodeId> = rig.nodes().collect();
        joints.sort();
        assert_eq!(joints.len(), JOINTS);
        let parents = joints.iter().map(|&it| rig.parent(it).unwrap().map(NodeId::index)).collect();
        let mut random = Random::new(1);
        let clips = (0..CLIPS).map(|index| clip(&rig, index, &mut random)).collect();
        Self { rig, joints, parents, clips }
    }
}

impl Humanoid {
    pub fn joint(&self, name: &str) -> NodeId {
        self.rig.find(name).expect(name)
    }

    pub fn inverse_binds(&self) -> Vec<Affine3A> {
        let mut rest = Poses::new(&self.rig, 1);
        let unbind = |&joint| math::invert_affine(rest.world(0, joint).unwrap()).unwrap();
        self.joints.iter().map(unbind).collect()
    }

    /// Each character has its own clip and time.
    pub fn layers(count: usize, seed: u64) -> Vec<Layer> {
        let mut random = Random::new(seed);
        let mut layer =
            || Layer::new(random.below(CLIPS), random.range(0.0, CLIP_SECONDS)).looping();
        (0..count).map(|_| layer()).collect()
    }

    /// Every joint's basis, from the exact curves.
    pub fn exact_bases(&self, layer: Layer) -> Vec<Transform> {
        let mut bases = vec![Transform::IDENTITY; JOINTS];
        for track in self.clips[layer.clip].tracks() {
            track.apply(layer.time.rem_euclid(CLIP_SECONDS), &mut bases[track.node().index()]);
        }
        bases
    }

    /// Every joint's world matrix, from the exact curves.
    pub fn exact_worlds(&self, layer: Layer) -> Vec<Affine3A> {
        let mut worlds: Vec<Affine3A> = Vec::new();
        for (basis, parent) in self.exact_bases(layer).iter().zip(&self.parents) {
            worlds.push(parent.map_or(Affine3A::IDENTITY, |it| worlds[it]) * basis.to_affine());
        }
        worlds
    }
}

fn skeleton() -> Rig {
    let mut rig = Rig::new();
    let mut chain = |mut parent: Option<NodeId>, prefix: &str, bones: &[(&str, Vec3)]| {
        let mut added = Vec::new();
        for &(name, offset) in bones {
            let rest = Transform::from_location(offset);
            parent = Some(rig.add(&format!("{prefix}{name}"), parent, rest).unwrap());
            added.push(parent);
        }
        added
    };
    let up = Vec3::Y * 0.12;
    let names = ["Spine", "Spine1", "Spine2", "Neck", "Head", "HeadTop"];
    let hips = chain(None, "", &[("Hips", Vec3::Y * 0.95)])[0];
    let chest = chain(hips, "", &names.map(|name| (name, up)))[2];
    for (side, out) in [("Left", Vec3::X), ("Right", Vec3::NEG_X)] {
        let arm = [
            ("Shoulder", out * 0.06 + up),
            ("Arm", out * 0.12),
            ("ForeArm", out * 0.28),
            ("Hand", out * 0.26),
        ];
        let hand = chain(chest, side, &arm)[3];
        for (finger, name) in ["Thumb", "Index", "Middle", "Ring", "Pinky"].into_iter().enumerate()
        {
            let (knuckle, bone) =
                (out * 0.08 + Vec3::Z * (0.04 - 0.02 * finger as f32), out * 0.03);
            chain(
                hand,
                &format!("{side}{name}"),
                &[("1", knuckle), ("2", bone), ("3", bone), ("4", bone)],
            );
        }
        let leg = [
            ("UpLeg", out * 0.1),
            ("Leg", vec3(0.0, -0.44, 0.08)),
            ("Foot", vec3(0.0, -0.43, -0.08)),
            ("Toe", vec3(0.0, -0.08, 0.12)),
            ("ToeEnd", Vec3::Z * 0.06),
        ];
        chain(hips, side, &leg);
    }
    rig
}

/// The worst case for sampling: real clips hold most locations and scales still.
fn clip(rig: &Rig, index: usize, random: &mut Random) -> Clip {
    let times: Vec<f32> =
        (0..KEYS).map(|key| CLIP_SECONDS * key as f32 / (KEYS - 1) as f32).collect();
    let mut wave = |size: f32| -> Vec<Vec3> {
        let (along, across) = (random.vector(-size, size), random.vector(-size, size));
        let phases = times.iter().map(|time| TAU * time / CLIP_SECONDS);
        phases.map(|phase| along * phase.sin() + across * (2.0 * phase).cos()).collect()
    };
    let mut tracks = Vec::new();
    for joint in rig.nodes() {
        let rest = rig.rest(joint).unwrap().location;
        let locations: Vec<_> = wave(0.005).into_iter().map(|offset| rest + offset).collect();
        let rotations: Vec<_> = wave(0.25).into_iter().map(Quat::from_scaled_axis).collect();
        let scales: Vec<_> = wave(0.005).into_iter().map(|change| change + 1.0).collect();
        tracks.push(Track::location(joint, Linear, &times, &locations).unwrap());
        tracks.push(Track::rotation(joint, Linear, &times, &rotations).unwrap());
        tracks.push(Track::scale(joint, Linear, &times, &scales).unwrap());
    }
    Clip::new(&format!("clip{index}"), tracks).unwrap()
}
