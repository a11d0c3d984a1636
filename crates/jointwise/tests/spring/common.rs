//! A chain on a moving root.

use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::rig::rest_of;
use jointwise::spring::{Collider, Spring, SpringState, Springs};
use jointwise::{NodeId, Poses, Rig, Transform};

/// A rig of `bones` that are each `bone`, and its nodes with the tip.
pub fn chain(bones: usize, bone: Vec3) -> (Rig, Vec<NodeId>) {
    let (mut rig, mut nodes) = (Rig::new(), Vec::new());
    for index in 0..=bones {
        let rest = Transform::from_location(if index == 0 { Vec3::ZERO } else { bone });
        nodes.push(rig.add(&format!("bone{index}"), nodes.last().copied(), rest).unwrap());
    }
    (rig, nodes)
}

/// One instance with its springs.
#[derive(Clone)]
pub struct Subject {
    pub nodes: Vec<NodeId>,
    pub springs: Springs,
    pub poses: Poses,
    pub state: SpringState,
    pub obstacles: Vec<Affine3A>,
}

impl Subject {
    pub fn new(rig: &Rig, springs: &[Spring], colliders: &[Collider]) -> Self {
        let (springs, poses) = (Springs::new(rig, springs, colliders).unwrap(), Poses::new(rig, 1));
        let obstacles = colliders.iter().filter(|it| it.node.is_none()).map(|_| Affine3A::IDENTITY);
        let state = SpringState::new(&springs, &poses);
        Self { nodes: rig.nodes().collect(), springs, poses, state, obstacles: obstacles.collect() }
    }

    pub fn chain(bones: usize, bone: Vec3, tune: impl FnOnce(&mut Spring)) -> Self {
        let (rig, nodes) = chain(bones, bone);
        let mut spring = Spring::new(nodes[0]);
        tune(&mut spring);
        Self::new(&rig, &[spring], &[])
    }

    /// Three bones of 0.1 m that hang down, with the default settings.
    pub fn braid() -> Self {
        Self::chain(3, Vec3::NEG_Y * 0.1, |_| {})
    }

    pub fn step(&mut self, root: Affine3A, seconds: f32) {
        self.poses.set_root(0, root).unwrap();
        let swing = self.springs.swing(&mut self.state, seconds).with_obstacles(&self.obstacles);
        self.poses.run((rest_of(self.springs.joints()), swing)).unwrap();
    }

    /// Follows `path` through `times`, of which the first starts it, and gives the tip at each.
    pub fn follow(&mut self, times: &[f64], path: impl Fn(f64) -> Affine3A) -> Vec<Vec3> {
        let mut last = times[0];
        let at = |&time: &f64| {
            self.step(path(time), (time - std::mem::replace(&mut last, time)) as f32);
            self.tip()
        };
        times.iter().map(at).collect()
    }

    pub fn place(&mut self, node: NodeId) -> Vec3 {
        self.poses.world(0, node).unwrap().translation.into()
    }

    pub fn tip(&mut self) -> Vec3 {
        self.place(self.nodes[self.nodes.len() - 1])
    }

    pub fn rotations(&self) -> Vec<Quat> {
        self.nodes.iter().map(|&node| self.poses.basis(0, node).unwrap().rotation).collect()
    }
}

pub fn frames(fps: f64, seconds: f64) -> Vec<f64> {
    (0..=(fps * seconds).round() as usize).map(|frame| frame as f64 / fps).collect()
}

pub fn along_x(x: f64) -> Affine3A {
    Affine3A::from_translation(Vec3::X * x as f32)
}

/// 1 m in half a second, at an even speed.
pub fn dash(time: f64) -> Affine3A {
    along_x((2.0 * time).min(1.0))
}

/// The largest angle between two lists of rotations, in radians. It is exact for small ones.
pub fn widest_angle(one: &[Quat], other: &[Quat]) -> f32 {
    let angles = one.iter().zip(other).map(|(a, b)| 2.0 * (a.inverse() * *b).xyz().length());
    angles.fold(0.0, |widest, angle| if angle > widest || angle.is_nan() { angle } else { widest })
}
