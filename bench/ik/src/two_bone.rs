//! Limbs with poles: from a parent's world matrix, three bases and a goal in the world, to two
//! rotations, the point reached and its distance from the target.

use std::hint::black_box;

use harness::{Row, race};
use jointwise::glam::{Affine3A, Quat, Vec3, Vec3A};
use jointwise::ik::{Report, TwoBone};
use jointwise::{Goal, Poses, Rig, Transform};
use jointwise_testkit::Random;

use crate::PROBLEMS;

struct Limb {
    parent: Affine3A,
    locations: [Vec3A; 3],
    scales: [Vec3A; 2],
    rotations: [Quat; 2],
    target: Vec3A,
    pole: Vec3A,
    reached: Vec3A,
    distance: f32,
}

impl Limb {
    /// Our own closed form, with no trigonometry, and with no care for straight limbs or bad goals.
    #[inline]
    fn solve(&mut self) {
        let origin = self.parent.transform_point3a(self.locations[0]);
        let from_world = self.parent.matrix3.inverse();
        let (target, pole) =
            (from_world * (self.target - origin), from_world * (self.pole - origin));
        let upper = self.locations[1] * self.scales[0];
        let lower = self.rotations[1] * (self.locations[2] * self.scales[1]) * self.scales[0];
        let (upper_squared, lower_squared) = (upper.length_squared(), lower.length_squared());
        let (sum, product) =
            (upper_squared + lower_squared, (upper_squared * lower_squared).sqrt());
        let (normal, wanted) = (upper.cross(lower), target.length_squared());
        let area = normal.length();
        let cos = ((wanted - sum) * 0.5).max(-product).min(product);
        let sin = ((product - cos) * (product + cos)).sqrt();
        let half = (normal * (upper.dot(lower) - cos)).extend((sin + area) * area);
        self.rotations[1] = (Quat::from_vec4(half) * self.rotations[1]).normalize();

        let (lengths, wanted_normal) = (((cos + cos + sum) * wanted).sqrt(), pole.cross(target));
        let rolled =
            nearest_taking(self.rotations[0], normal, wanted_normal, area * wanted_normal.length());
        let tip = normal.cross(upper) * sin + upper * ((upper_squared + cos) * area);
        self.rotations[0] =
            nearest_taking(rolled, tip, target, lengths * upper_squared * area).normalize();
        self.reached = origin + (self.target - origin) * (lengths / wanted);
        self.distance = self.reached.distance(self.target);
    }
}

/// Of the rotations that take `from` to `to`, whose lengths multiply to `lengths`, the nearest.
#[inline]
fn nearest_taking(rotation: Quat, from: Vec3A, to: Vec3A, lengths: f32) -> Quat {
    let pure = |vector: Vec3A| Quat::from_vec4(vector.extend(0.0));
    rotation * lengths - pure(to) * rotation * pure(from)
}

pub fn race_glam() {
    let (mut rig, mut random) = (Rig::new(), Random::new(1));
    let locations = [Vec3::new(0.1, 0.9, 0.0), Vec3::Y * -0.45, Vec3::Y * -0.42];
    let mut parent = None;
    let joints = locations.map(|location| {
        *parent.insert(rig.add("", parent, Transform::from_location(location)).unwrap())
    });
    let leg = TwoBone::new(&rig, joints[0], joints[2]).unwrap();
    let mut poses = Poses::new(&rig, PROBLEMS);
    poses.set_parallel(false);

    let (mut limbs, mut goals) = (Vec::new(), Vec::new());
    for index in 0..PROBLEMS {
        let parent =
            Affine3A::from_rotation_translation(random.rotation(), random.vector(-5.0, 5.0));
        let rotations = [random.rotation(), Quat::from_rotation_x(random.range(0.2, 1.5))];
        poses.set_root(index, parent).unwrap();
        for (joint, rotation) in rotations.into_iter().enumerate() {
            let basis = Transform { rotation, ..Transform::from_location(locations[joint]) };
            poses.set_basis(index, joints[joint], basis).unwrap();
        }
        let hip = parent.transform_point3(locations[0]);
        let (target, pole) =
            (hip + random.direction() * random.range(0.3, 0.85), hip + random.direction());
        goals.push(Goal::at(target).with_pole(pole));
        let (locations, scales) = (locations.map(Vec3A::from), [Vec3A::ONE; 2]);
        let (target, pole, reached, distance) = (target.into(), pole.into(), Vec3A::ZERO, 0.0);
        limbs.push(Limb { parent, locations, scales, rotations, target, pole, reached, distance });
    }

    // With a pole, solving over the last result is the same work as solving over the clip.
    let mut reports = vec![Report::default(); PROBLEMS];
    let [peer, ours] =
        race([&mut || black_box(&mut limbs).iter_mut().for_each(Limb::solve), &mut || {
            poses.run(leg.solve(black_box(&goals), &mut reports)).unwrap();
        }]);
    for (index, limb) in limbs.iter().enumerate() {
        assert!(reports[index].reached() && limb.distance < 1e-4);
        let knee = limb
            .parent
            .transform_point3a(limb.locations[0] + limb.rotations[0] * limb.locations[1]);
        assert!(poses.world(index, joints[1]).unwrap().translation.distance(knee) < 1e-3);
        assert!(poses.world(index, joints[2]).unwrap().translation.distance(limb.target) < 1e-4);
    }
    Row::report("two-bone", "scalar glam", peer / PROBLEMS as f64, ours / PROBLEMS as f64);
}
