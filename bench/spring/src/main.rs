//! The row on spring bones: from a root matrix and the animated bases to the rotations of 20 joints,
//! which stay out of two spheres and two capsules. Times are nanoseconds a joint.

mod plain;

use std::f32::consts::TAU;
use std::hint::black_box;

use harness::{Row, race, wanted};
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::rig::{place, rest_of};
use jointwise::spring::{Collider, Spring, SpringState, Springs};
use jointwise::{NodeId, Poses, Rig, Transform};

const CHARACTERS: usize = 2000;
const BRAIDS: usize = 4;
const BONES: usize = 5;
const STEP: f32 = 1.0 / 60.0;
/// After so many frames, each character is where it began.
const CYCLE: usize = 48;

const FREQUENCY: f32 = 2.0;
const DAMPING: f32 = 0.5;
const GRAVITY: f32 = 0.5;
const RADIUS: f32 = 0.015;

/// A chest and a head on it, from which braids hang over the neck, the back and the shoulders.
struct Figure {
    rig: Rig,
    body: [NodeId; 2],
    /// Each with its tip.
    braids: [[NodeId; BONES + 1]; BRAIDS],
    /// With the place of its node in `body`.
    colliders: [(usize, Collider); 4],
}

fn figure() -> Figure {
    let mut rig = Rig::new();
    let mut add = |parent, at| rig.add("", parent, Transform::from_location(at)).unwrap();
    let chest = add(None, Vec3::Y * 1.3);
    let head = add(Some(chest), Vec3::Y * 0.3);
    let braids = [-1.1f32, -0.4, 0.4, 1.1].map(|angle| {
        let outward = Vec3::new(angle.sin(), 0.0, -angle.cos());
        let (mut parent, mut at) = (head, outward * 0.13);
        std::array::from_fn(|_| {
            parent = add(Some(parent), at);
            at = outward * 0.012 - Vec3::Y * 0.08;
            parent
        })
    });
    let colliders = [
        (1, Collider::sphere(head, Vec3::ZERO, 0.1)),
        (0, Collider::sphere(chest, Vec3::Y * -0.05, 0.13)),
        (0, Collider::capsule(chest, [Vec3::Y * 0.1, Vec3::Y * 0.25], 0.05)),
        (0, Collider::capsule(chest, [-0.15, 0.15].map(|x| Vec3::new(x, 0.08, 0.0)), 0.06)),
    ];
    Figure { rig, body: [chest, head], braids, colliders }
}

/// Each character bobs, sways and turns, out of step with its neighbours.
fn roots(frame: usize) -> Vec<Affine3A> {
    let root = |index: usize| {
        let phase = TAU * (frame as f32 / CYCLE as f32 + index as f32 * 0.618);
        let home = Vec3::new((index % 45) as f32 - 22.0, 0.0, (index / 45) as f32 - 22.0);
        let sway = Vec3::new(0.03 * phase.sin(), 0.02 * (2.0 * phase).sin(), 0.05 * phase.cos());
        let turn = Quat::from_rotation_y(index as f32 + 0.3 * phase.sin());
        Affine3A::from_rotation_translation(turn, home + sway)
    };
    (0..CHARACTERS).map(root).collect()
}

fn main() {
    if !wanted("springs") {
        return;
    }
    let figure = figure();
    let settings = figure.braids.map(|braid| {
        let mut spring = Spring::new(braid[0]);
        (spring.frequency, spring.damping, spring.gravity) = (FREQUENCY, DAMPING, GRAVITY);
        (spring.radius, spring.colliders) = (RADIUS, vec![0, 1, 2, 3]);
        spring
    });
    let colliders = figure.colliders.clone().map(|(_, collider)| collider);
    let springs = Springs::new(&figure.rig, &settings, &colliders).unwrap();
    let frames = Vec::from_iter((0..CYCLE).map(roots));

    let mut poses = Poses::new(&figure.rig, CHARACTERS);
    poses.set_parallel(false);
    let mut state = SpringState::new(&springs, &poses);
    let mut ours = |poses: &mut Poses, frame: usize, seconds: f32| {
        let swing = springs.swing(&mut state, seconds);
        let roots = black_box(&frames[frame % CYCLE]);
        poses.run((rest_of(springs.joints()), place(roots), swing)).unwrap();
    };
    let mut characters = Vec::from_iter(frames[0].iter().map(|it| plain::Hair::new(&figure, it)));
    let peer = |characters: &mut [plain::Hair], frame: usize| {
        let shared = plain::Shared::new(&figure, black_box(STEP));
        for (hair, root) in characters.iter_mut().zip(black_box(&frames[frame % CYCLE])) {
            hair.swing(&shared, root);
        }
    };

    ours(&mut poses, 0, 0.0);
    let (mut worst, mut contacts) = (0.0f32, 0);
    for frame in 1..=2 * CYCLE {
        ours(&mut poses, frame, STEP);
        peer(&mut characters, frame);
        for (index, hair) in characters.iter().enumerate().step_by(7) {
            contacts += usize::from(hair.has_touched);
            for (braid, nodes) in figure.braids.iter().enumerate() {
                let tip = poses.world(index, nodes[BONES]).unwrap().translation;
                worst = worst.max(tip.distance(hair.tip(braid, &frames[frame % CYCLE][index])));
            }
        }
    }
    let touching = contacts as f64 / (2 * CYCLE * CHARACTERS.div_ceil(7)) as f64;
    eprintln!(
        "springs: tips agree within {worst:.1e} m; {:.0}% touch a collider",
        100.0 * touching
    );
    assert!(worst < 2e-3 && touching > 0.2);

    let (mut our_frames, mut peer_frames) = (1.., 1..);
    let [peer, ours] =
        race([&mut || peer(black_box(&mut characters), peer_frames.next().unwrap()), &mut || {
            ours(&mut poses, our_frames.next().unwrap(), STEP);
        }]);
    let joints = (CHARACTERS * BRAIDS * BONES) as f64;
    Row::report("springs", "the same sums in plain glam", peer / joints, ours / joints);
}
