//! A crowd's solvers go on from the last frame.

use jointwise::crowd::{
    CharacterDescription, IkDescription, LodDescription, RootMotionMode, SocketDescription,
};
use jointwise::glam::{Quat, Vec3, vec3};
use jointwise::ik::{Outcome, SolverKind};
use jointwise::{CharacterId, Crowd, Goal, Transform};

use crate::figure::*;

fn with_arm(kind: SolverKind) -> CharacterDescription {
    let mut figure = bare();
    figure.ik.push(IkDescription::new("arm", kind, "shoulder", &["hand"]));
    figure.ik[0].solver.travel = Some(0.0);
    figure.lods.push(LodDescription::every(1));
    figure
}

/// It passes right behind the arm in frame 60, where a solve from the clip alone flips.
fn circling(frame: usize) -> Goal {
    let turn = Quat::from_rotation_z(frame as f32 * 3f32.to_radians());
    Goal::at(vec3(0.2, 1.4, 0.0) + turn * vec3(0.45, 0.0, 0.02))
}

fn arm_of(crowd: &Crowd, id: CharacterId) -> [Quat; 2] {
    ["shoulder", "elbow"].map(|name| crowd.basis(id, node(crowd, name)).unwrap().rotation)
}

fn step(crowd: &mut Crowd, id: CharacterId, goal: Goal) -> [Quat; 2] {
    crowd.set_goal(id, effector(crowd, "arm"), goal).unwrap();
    crowd.update(STEP).unwrap();
    arm_of(crowd, id)
}

fn alone(kind: SolverKind) -> (Crowd, CharacterId) {
    let mut crowd = crowd_of(with_arm(kind));
    let id = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    (crowd, id)
}

#[test]
fn memory_goes_with_a_character_between_lanes_and_levels() {
    on_every_level(|| {
        for kind in [SolverKind::TwoBone, SolverKind::Dls, SolverKind::FullBody] {
            let ((mut lone, twin), mut crowd) = (alone(kind), crowd_of(with_arm(kind)));
            let mut others = crowd.spawn_each(&[at(0.0, 0.0, 0.0); 20]).unwrap();
            let (id, mut last) = (crowd.spawn(at(0.0, 0.0, 0.0)).unwrap(), None);
            for frame in 0..90 {
                if (55..70).contains(&frame) {
                    crowd.despawn(others.remove(0)).unwrap();
                    crowd.set_lod(id, frame / 2 % 2).unwrap();
                }
                let arm = step(&mut crowd, id, circling(frame));
                assert_eq!(arm, step(&mut lone, twin, circling(frame)), "{kind:?} {frame}");
                assert_near(position(&crowd, id, "hand"), circling(frame).target(), 5e-3);
                for (now, before) in arm.into_iter().zip(last.replace(arm).unwrap_or(arm)) {
                    assert!(now.angle_between(before).to_degrees() < 15.0, "{kind:?} {frame}");
                }
            }
        }
    });
}

#[test]
fn a_teleport_and_a_spawn_start_afresh() {
    let (mut fresh, new) = alone(SolverKind::TwoBone);
    let cold = step(&mut fresh, new, circling(62));
    let (mut crowd, id) = alone(SolverKind::TwoBone);
    (0..62).for_each(|frame| _ = step(&mut crowd, id, circling(frame)));
    let [mut going_on, mut teleported] = [crowd.clone(), crowd.clone()];
    assert!(step(&mut going_on, id, circling(62))[0].angle_between(cold[0]) > 0.5);
    teleported.teleport(id, at(0.0, 0.0, 0.0)).unwrap();
    assert_eq!(step(&mut teleported, id, circling(62)), cold);
    crowd.despawn(id).unwrap();
    let next = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    assert_eq!(step(&mut crowd, next, circling(62)), cold);
}

#[test]
fn a_bad_goal_leaves_one_character_on_its_clip_and_spoils_no_later_frame() {
    let (mut crowd, id) = alone(SolverKind::Dls);
    let (clip, arm) = (arm_of(&crowd, id), effector(&crowd, "arm"));
    (0..62).for_each(|frame| _ = step(&mut crowd, id, circling(frame)));
    let mut twin = crowd.clone();
    assert!(crowd.set_goal(id, arm, Goal::at(Vec3::NAN)).is_err());
    crowd.update(STEP).unwrap();
    assert_eq!(arm_of(&crowd, id), clip);
    assert_eq!(crowd.report(id, arm).unwrap().outcome(), Outcome::BadGoal);
    for frame in 62..90 {
        assert_eq!(step(&mut crowd, id, circling(frame)), step(&mut twin, id, circling(frame)));
    }
}

#[test]
fn a_hand_stays_on_the_grip_of_what_the_running_character_aims() {
    let mut figure = bare();
    figure.root_motion = RootMotionMode::Move;
    let grip = Transform::from_location(vec3(0.1, -0.2, 0.35));
    figure.sockets.push(SocketDescription::new("grip", "neck", grip));
    figure.ik.push(IkDescription::aim("rifle", "chest", "neck"));
    figure.ik.push(IkDescription::two_bone("arm", "shoulder", "hand"));
    figure.ik[1].target = Some("grip".into());
    let mut crowd = crowd_of(figure);
    let id = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    crowd.play(id, BASE, RUN).unwrap();
    crowd.set_speed(id, BASE, 4.0 / 3.0).unwrap();
    crowd.set_goal(id, effector(&crowd, "rifle"), Goal::at(vec3(3.0, 2.0, 6.0))).unwrap();
    for _ in 0..120 {
        crowd.update(STEP).unwrap();
        assert_near(position(&crowd, id, "hand"), position(&crowd, id, "grip"), 1e-4);
    }
    assert!(position(&crowd, id, "hips").z > 7.9);
}
