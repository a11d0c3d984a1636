//! Four-legged bodies of unlike build.

use jointwise::glam::{Quat, Vec3, vec3};

use crate::body::{Body, Export, Pose, SIDES, assert_near, at, frames};

/// Its legs are `height` high and bend by `bend`, and its back rises by `arch`. In metres.
fn animal(height: f32, bend: f32, arch: f32) -> Body {
    let mut body = Body(Vec::new());
    let back = [("Hips", 0.0, -0.3), ("Back", arch, 0.0), ("Chest", 0.0, 0.3), ("Skull", 0.2, 0.5)];
    body.chain("", back.map(|(name, y, z)| (name.into(), vec3(0.0, height + y, z))).into_iter());
    for (side, out) in SIDES {
        for (top, end, z) in [("Hips", "Hind", -0.3), ("Chest", "Fore", 0.3)] {
            let joints = [(height, z), (height / 2.0, z + bend), (0.0, z)].into_iter().zip(1..);
            let joint = |((y, z), it)| (format!("{side}{end}{it}"), vec3(out * 0.1, y, z));
            body.chain(top, joints.map(joint));
        }
    }
    body
}

#[test]
fn an_animal_keeps_its_back_and_its_paws_step_as_the_sources() {
    let (source, target) = (animal(0.4, 0.1, 0.0), animal(0.6, 0.25, 0.15));
    let motion = |time: f32| {
        let raised = [("LeftFore1", -0.9), ("LeftFore2", 1.0)];
        let turns = raised.map(|(name, angle)| (name.into(), Quat::from_rotation_x(angle * time)));
        Pose { travel: Vec3::Z * time, turns: turns.into() }
    };
    let poses = Export::plain(target.clone()).copying(&Export::plain(source.clone()), motion);
    for (time, found) in frames().zip(poses) {
        let led = source.worlds(&motion(time));
        for joint in ["Back", "Chest", "LeftFore3", "RightFore3", "LeftHind3", "RightHind3"] {
            let wanted = target.place(joint) + 1.5 * (at(&led, joint) - source.place(joint));
            assert_near(at(&found, joint), wanted, 1e-3, joint);
        }
    }
}
