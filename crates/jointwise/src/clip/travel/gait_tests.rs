//! Sync markers, on feet whose contacts are known.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Quat, Vec3, vec3};

use super::{Alignment, align};
use crate::clip::{Clip, Interpolation, Track};
use crate::math::Transform;
use crate::rig::{NodeId, Rig};

struct Walker {
    rig: Rig,
    hips: NodeId,
    feet: [NodeId; 2],
    feet_hang: bool,
    /// From metres with y up to the armature's space.
    to_local: glam::Affine3A,
}

impl Walker {
    /// The feet hang from the hips, or stand beside them.
    fn new(armature: Transform, feet_hang: bool) -> Self {
        let (mut rig, to_local) =
            (Rig::new(), crate::math::invert_affine(armature.to_affine()).unwrap());
        let at = |place| Transform::from_location(to_local.transform_vector3(place));
        let root = rig.add("a", None, armature).unwrap();
        let hips = rig.add("b", Some(root), at(Vec3::Y)).unwrap();
        let (parent, y) = if feet_hang { (hips, -1.0) } else { (root, 0.0) };
        let feet = [0.1, -0.1].map(|x| rig.add("c", Some(parent), at(vec3(x, y, 0.0))).unwrap());
        Self { rig, hips, feet, feet_hang, to_local }
    }

    /// `strides` cycles of `period` seconds. The first foot lands `shift` cycles in, at the end of a
    /// swing of `swing`; the hips go `speed` times that in a cycle.
    fn clip(
        &self,
        period: f32,
        strides: u16,
        shift: f32,
        swing: Vec3,
        lift: f32,
        speed: f32,
    ) -> Clip {
        let cycles: Vec<f32> = (0..=40 * strides).map(|key| f32::from(key) / 40.0).collect();
        let times: Vec<f32> = cycles.iter().map(|cycle| cycle * period).collect();
        let track = |node, place: &dyn Fn(f32) -> Vec3| {
            let places: Vec<_> =
                cycles.iter().map(|&it| self.to_local.transform_vector3(place(it))).collect();
            Track::location(node, Interpolation::Linear, &times, &places).unwrap()
        };
        let hips = |cycle: f32| Vec3::Y + swing * speed * cycle;
        let mut tracks = vec![track(self.hips, &hips)];
        for (foot, x, delay) in [(self.feet[0], 0.1, 0.0), (self.feet[1], -0.1, 0.5)] {
            tracks.push(track(foot, &|cycle| {
                let (sine, cosine) = (TAU * (cycle - shift - delay)).sin_cos();
                let under_hips = vec3(x, lift * (-sine).max(0.0) - 1.0, 0.0) + swing * cosine / 2.0;
                if self.feet_hang { under_hips } else { under_hips + hips(cycle) }
            }));
        }
        Clip::new("", tracks).unwrap()
    }

    fn align(&self, clips: &[Clip]) -> Alignment {
        align(&self.rig, &clips.iter().collect::<Vec<_>>(), &[]).unwrap()
    }
}

fn walkers() -> impl Iterator<Item = Walker> {
    let exported = Transform {
        rotation: Quat::from_rotation_x(-FRAC_PI_2),
        scale: Vec3::splat(0.01),
        location: Vec3::ZERO,
    };
    let both = |armature| [true, false].map(|hang| Walker::new(armature, hang));
    [Transform::IDENTITY, exported].into_iter().flat_map(both)
}

#[track_caller]
fn assert_cycles(times: &Option<Vec<f32>>, period: f32, expected: &[f32]) {
    let cycles: Vec<f32> = times.iter().flatten().map(|time| time / period).collect();
    let is_near = cycles.iter().zip(expected).all(|(found, right)| (found - right).abs() < 0.035);
    assert!(cycles.len() == expected.len() && is_near, "{cycles:?}, not {expected:?}");
}

#[test]
fn contacts_are_found_whichever_way_the_feet_go() {
    let swings = [Vec3::Z * 0.6, Vec3::Z * -0.5, Vec3::X * 0.4, vec3(-0.3, 0.0, 0.3), Vec3::ZERO];
    for walker in walkers() {
        for (swing, speed) in swings.into_iter().flat_map(|it| [(it, 0.0), (it, 2.0)]) {
            let found = walker.align(&[
                walker.clip(1.0, 1, 0.2, Vec3::Z * 0.6, 0.1, speed),
                walker.clip(0.8, 1, 0.85, swing, 0.2, speed),
                walker.clip(0.5, 3, 0.6, swing, 0.1, speed),
            ]);
            assert_eq!(found.steps, 2);
            assert_cycles(&found.contacts[0], 1.0, &[0.2, 0.7]);
            assert_cycles(&found.contacts[1], 0.8, &[0.85, 1.35]);
            assert_cycles(&found.contacts[2], 0.5, &[0.6, 1.1, 1.6, 2.1, 2.6, 3.1]);
        }
    }
}

#[test]
fn feet_that_only_slide_land_at_the_front() {
    for walker in walkers() {
        let found = walker.align(&[0.1, 0.7].map(|it| walker.clip(1.0, 1, it, Vec3::Z, 0.0, 0.0)));
        assert_cycles(&found.contacts[0], 1.0, &[0.1, 0.6]);
        assert_cycles(&found.contacts[1], 1.0, &[0.7, 1.2]);
    }
}

#[test]
fn an_idle_keeps_its_own_clock_only_beside_a_gait() {
    for walker in walkers() {
        let idle = walker.clip(3.0, 1, 0.0, Vec3::Z * 0.004, 0.002, 0.0);
        let pose = Clip::new("", Vec::new()).unwrap();
        let walk = walker.clip(1.0, 1, 0.3, Vec3::Z * 0.6, 0.1, 0.0);
        let found = walker.align(&[idle.clone(), walk, pose.clone()]);
        assert_eq!(
            found.contacts.iter().map(Option::is_some).collect::<Vec<_>>(),
            [false, true, false]
        );
        let plain = Alignment { steps: 1, contacts: vec![Some(vec![0.0]); 2] };
        assert_eq!(walker.align(&[idle, pose]), plain);
    }
}

#[test]
fn a_limp_gets_even_marks_at_the_best_offset() {
    let walker = Walker::new(Transform::IDENTITY, true);
    let walk = |shift| walker.clip(1.0, 1, shift, Vec3::Z * 0.6, 0.1, 0.0);
    let limp = walk(0.7).retarget(|node| Some(node).filter(|&it| it != walker.feet[0])).unwrap();
    assert_cycles(&walker.align(&[limp, walk(0.1)]).contacts[0], 1.0, &[0.7, 1.2]);
}

#[test]
fn given_ankles_decide_which_foot_is_first() {
    let walker = Walker::new(Transform::IDENTITY, true);
    let walk = walker.clip(1.0, 1, 0.1, Vec3::Z * 0.6, 0.1, 0.0);
    let found = align(&walker.rig, &[&walk], &[walker.feet[1], walker.feet[0]]).unwrap();
    assert_cycles(&found.contacts[0], 1.0, &[0.6, 1.1]);
}
