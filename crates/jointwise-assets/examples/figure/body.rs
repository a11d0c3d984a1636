//! The shape of the figure: a person in a sweater and trousers. Sizes are metres, in joint frames.

use jointwise_assets::Mesh;

use crate::loft::{Loft, Ring};
use crate::skeleton::{ANKLE_HEIGHT, BALL, SIDES, Side, Skeleton};

pub fn meshes(skeleton: &Skeleton) -> Vec<Mesh> {
    let mut sweater = Loft::new(skeleton, "Sweater", [0.85, 0.27, 0.04]);
    let mut trousers = Loft::new(skeleton, "Trousers", [0.035, 0.075, 0.17]);
    let mut skin = Loft::new(skeleton, "Skin", [0.66, 0.4, 0.27]);
    let mut hair = Loft::new(skeleton, "Hair", [0.045, 0.025, 0.018]);
    let mut shoes = Loft::new(skeleton, "Shoes", [0.8, 0.8, 0.76]);
    torso(&mut sweater);
    pelvis(&mut trousers);
    head(&mut skin, &mut hair);
    for side in SIDES {
        sleeve(&mut sweater, side);
        hand(&mut skin, side);
        leg(&mut trousers, side);
        shoe(&mut shoes, side);
    }
    [sweater, trousers, skin, hair, shoes].map(Loft::finish).into()
}

/// A ring on the joint's own axis, or `forward` of it.
fn ring(joint: &str, y: f32, forward: f32, radii: [f32; 2]) -> Ring {
    Ring::new(joint, [0.0, y, forward], radii)
}

fn torso(loft: &mut Loft) {
    let rings = [
        ring("Chest", 0.268, -0.008, [0.058, 0.056]),
        ring("Chest", 0.245, -0.008, [0.085, 0.066]),
        ring("Chest", 0.215, -0.004, [0.16, 0.08]),
        ring("Chest", 0.16, 0.004, [0.175, 0.102]),
        ring("Chest", 0.08, 0.012, [0.162, 0.113]),
        ring("Chest", 0.0, 0.01, [0.149, 0.106]).shared("Spine", 0.4),
        ring("Spine", 0.08, 0.008, [0.137, 0.097]).shared("Chest", 0.15),
        ring("Spine", 0.0, 0.004, [0.141, 0.1]).shared("Hips", 0.45),
        ring("Hips", 0.035, 0.0, [0.157, 0.11]),
        ring("Hips", 0.015, 0.0, [0.154, 0.108]),
    ];
    loft.tube(16, 0.72, &rings);
}

fn pelvis(loft: &mut Loft) {
    let rings = [
        ring("Hips", 0.03, 0.0, [0.146, 0.1]),
        ring("Hips", -0.04, -0.006, [0.16, 0.108]),
        ring("Hips", -0.1, -0.006, [0.135, 0.094]),
        ring("Hips", -0.14, 0.0, [0.05, 0.05]),
    ];
    loft.tube(16, 0.75, &rings);
}

fn head(skin: &mut Loft, hair: &mut Loft) {
    let neck = [
        ring("Head", 0.04, -0.008, [0.047, 0.05]),
        ring("Neck", 0.05, -0.008, [0.045, 0.047]).shared("Head", 0.3),
        ring("Neck", -0.01, -0.008, [0.052, 0.052]).shared("Chest", 0.6),
    ];
    skin.tube(10, 1.0, &neck);
    let face = [
        ring("Head", 0.195, 0.008, [0.045, 0.055]),
        ring("Head", 0.16, 0.01, [0.075, 0.088]),
        ring("Head", 0.11, 0.01, [0.081, 0.095]),
        ring("Head", 0.06, 0.014, [0.076, 0.09]),
        ring("Head", 0.015, 0.024, [0.061, 0.075]),
        ring("Head", -0.012, 0.042, [0.04, 0.048]),
        ring("Head", -0.02, 0.055, [0.018, 0.022]),
    ];
    skin.tube(14, 0.92, &face);
    skin.blob("Head", [0.0, 0.076, 0.104], [0.014, 0.022, 0.017]);
    let cap = [
        ring("Head", 0.218, 0.006, [0.03, 0.036]).tilted(-3.0),
        ring("Head", 0.2, 0.005, [0.066, 0.08]).tilted(-8.0),
        ring("Head", 0.162, 0.004, [0.087, 0.106]).tilted(-17.0),
        ring("Head", 0.112, 0.004, [0.089, 0.119]).tilted(-28.0),
        ring("Head", 0.094, 0.002, [0.078, 0.11]).tilted(-33.0),
    ];
    hair.tube(14, 0.92, &cap);
    for side in SIDES {
        hair.blob("Head", [0.034 * side.x, 0.104, 0.097], [0.01, 0.012, 0.008]);
        skin.blob("Head", [0.081 * side.x, 0.084, 0.002], [0.01, 0.025, 0.017]);
    }
}

fn sleeve(loft: &mut Loft, side: Side) {
    let [shoulder, arm, forearm] = ["Shoulder", "Arm", "ForeArm"].map(|part| side.joint(part));
    let rings = [
        Ring::new(&arm, [-0.022 * side.x, 0.04, 0.0], [0.026, 0.028]).shared(&shoulder, 0.4),
        Ring::new(&arm, [-0.01 * side.x, 0.018, 0.0], [0.05, 0.052]).shared(&shoulder, 0.2),
        ring(&arm, -0.035, 0.0, [0.054, 0.058]),
        ring(&arm, -0.14, 0.0, [0.047, 0.051]),
        ring(&arm, -0.245, 0.0, [0.041, 0.043]).shared(&forearm, 0.1),
        ring(&forearm, 0.0, 0.0, [0.04, 0.043]).shared(&arm, 0.5).tilted(7.5),
        ring(&forearm, -0.05, 0.0, [0.041, 0.043]).shared(&arm, 0.1),
        ring(&forearm, -0.14, 0.0, [0.036, 0.038]),
        ring(&forearm, -0.235, 0.0, [0.028, 0.031]),
    ];
    loft.tube(10, 1.0, &rings);
}

/// A mitten, whose palm faces the thigh.
fn hand(loft: &mut Loft, side: Side) {
    let [forearm, hand] = ["ForeArm", "Hand"].map(|part| side.joint(part));
    let curled = |y: f32, curl: f32, radii| Ring::new(&hand, [-curl * side.x, y, 0.0], radii);
    let rings = [
        ring(&forearm, -0.22, 0.0, [0.021, 0.025]),
        curled(0.0, 0.0, [0.018, 0.025]).shared(&forearm, 0.5),
        curled(-0.04, 0.0, [0.019, 0.039]),
        curled(-0.095, 0.002, [0.016, 0.042]),
        curled(-0.145, 0.012, [0.012, 0.035]),
        curled(-0.17, 0.022, [0.006, 0.02]),
    ];
    loft.tube(8, 0.8, &rings);
    let thumb = [(-0.02, 0.016, 0.013), (-0.06, 0.046, 0.014), (-0.105, 0.06, 0.008)];
    let thumb = thumb.map(|(y, z, radius)| Ring::new(&hand, [-0.008 * side.x, y, z], [radius; 2]));
    loft.tube(6, 1.0, &thumb);
}

fn leg(loft: &mut Loft, side: Side) {
    let [thigh, shin] = ["UpLeg", "Leg"].map(|part| side.joint(part));
    let rings = [
        Ring::new(&thigh, [-0.015 * side.x, 0.06, 0.0], [0.05, 0.06]).shared("Hips", 0.7),
        ring(&thigh, 0.0, 0.0, [0.077, 0.09]).shared("Hips", 0.4),
        ring(&thigh, -0.09, 0.0, [0.084, 0.092]).shared("Hips", 0.05),
        ring(&thigh, -0.24, 0.002, [0.072, 0.078]),
        ring(&thigh, -0.37, 0.0, [0.058, 0.062]).shared(&shin, 0.1),
        ring(&shin, 0.0, 0.002, [0.055, 0.06]).shared(&thigh, 0.5).tilted(-5.0),
        ring(&shin, -0.06, -0.003, [0.054, 0.058]).shared(&thigh, 0.1),
        ring(&shin, -0.16, -0.008, [0.055, 0.061]),
        ring(&shin, -0.3, -0.002, [0.042, 0.046]),
        ring(&shin, -0.42, 0.0, [0.038, 0.042]),
    ];
    loft.tube(12, 1.0, &rings);
}

fn shoe(loft: &mut Loft, side: Side) {
    let [foot, toe] = ["Foot", "Toe"].map(|part| side.joint(part));
    // Upright rings, from heel to toe, that stand on the ground.
    let section = |joint: &str, joint_height: f32, z: f32, half_width: f32, height: f32| {
        let center = [0.0, height / 2.0 - joint_height, z];
        Ring::new(joint, center, [half_width, height / 2.0]).tilted(-90.0)
    };
    let ball_height = ANKLE_HEIGHT + BALL.y;
    let rings = [
        section(&foot, ANKLE_HEIGHT, -0.062, 0.024, 0.07),
        section(&foot, ANKLE_HEIGHT, -0.04, 0.04, 0.102),
        section(&foot, ANKLE_HEIGHT, 0.03, 0.043, 0.106),
        section(&foot, ANKLE_HEIGHT, 0.085, 0.047, 0.074),
        section(&toe, ball_height, 0.0, 0.049, 0.056).shared(&foot, 0.5),
        section(&toe, ball_height, 0.05, 0.042, 0.046),
        section(&toe, ball_height, 0.074, 0.024, 0.03),
    ];
    loft.tube(12, 0.6, &rings);
}
