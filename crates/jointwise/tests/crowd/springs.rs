//! Spring bones in a crowd: its phases, teleports, levels of detail, swaps and files.

use jointwise::crowd::{
    Amount, Character, CharacterDescription, CharacterId, Crowd, Exposed, GroundPlane,
    IkDescription, LodDescription, SpringDescription,
};
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::spring::{Collider, Spring};
use jointwise::{Goal, Rig, Transform};

use crate::levels::on_every_level;

const FRAME: f32 = 1.0 / 60.0;

/// Three bones of 0.1 m under a head, on two legs.
fn braided() -> CharacterDescription {
    let mut rig = Rig::new();
    let hips = rig.add("hips", None, Transform::from_location(Vec3::Y)).unwrap();
    let mut chain = |names: &[&str], first: Vec3, step: Vec3| {
        names.iter().enumerate().fold(hips, |parent, (index, name)| {
            let rest = Transform::from_location(if index == 0 { first } else { step });
            rig.add(name, Some(parent), rest).unwrap()
        })
    };
    chain(&["head", "braid", "middle", "end", "tip"], Vec3::Y * 0.6, Vec3::NEG_Y * 0.1);
    chain(&["hip", "knee", "ankle"], Vec3::X * 0.1, Vec3::new(0.0, -0.45, 0.02));
    let mut description = CharacterDescription::new(rig, Vec::new());
    description.springs.push(SpringDescription::new(Spring::new("braid".into())));
    description.exposed = Exposed::All;
    description
}

fn lone(description: CharacterDescription) -> (Crowd, CharacterId) {
    let mut crowd = Crowd::new(&Character::new(description).unwrap());
    let id = crowd.spawn(Affine3A::IDENTITY).unwrap();
    (crowd, id)
}

/// 1 m in half a second.
fn dash(time: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::X * (2.0 * time).min(1.0))
}

/// From where the animation has it, in the character's own space.
fn swing(crowd: &Crowd, id: CharacterId) -> Vec3 {
    let tip = crowd.world(id, crowd.character().node("tip").unwrap()).unwrap();
    Vec3::from((crowd.root(id).unwrap().inverse() * tip).translation) - Vec3::Y * 1.2
}

fn step(crowd: &mut Crowd, id: CharacterId, frame: usize) -> Vec3 {
    crowd.set_root(id, dash(frame as f32 * FRAME)).unwrap();
    crowd.update(FRAME).unwrap();
    swing(crowd, id)
}

/// By frame, from 0.
fn plain_run() -> Vec<Vec3> {
    let (mut crowd, id) = lone(braided());
    [Vec3::ZERO].into_iter().chain((1..=120).map(|frame| step(&mut crowd, id, frame))).collect()
}

#[test]
fn the_swing_is_the_same_at_any_frame_rate_and_time_scale_from_the_spawn_on() {
    let expected = plain_run();
    assert!(expected[6].x < -0.03 && expected[120].length() < 1e-3);
    for (fps, time_scale) in [(30, 1.0), (240, 1.0), (120, 0.25)] {
        let (mut crowd, id) = lone(braided());
        crowd.set_time_scale(id, time_scale).unwrap();
        for frame in 1..=fps {
            crowd.set_root(id, dash(frame as f32 / fps as f32)).unwrap();
            crowd.update(1.0 / fps as f32 / time_scale).unwrap();
            if frame * 60 % fps == 0 {
                assert!(swing(&crowd, id).distance(expected[frame * 60 / fps]) < 2e-3, "{fps} fps");
            }
        }
    }
}

#[test]
fn a_teleport_is_calm_however_it_is_mixed_with_the_frames_own_step() {
    let expected = plain_run();
    let turn = Affine3A::from_rotation_translation(Quat::from_rotation_y(2.0), Vec3::Z * 0.2);
    for jump in [Affine3A::from_translation(Vec3::X * 100.0), turn] {
        for how in ["in place of it", "before it", "after it"] {
            let (mut crowd, id) = lone(braided());
            for (frame, expected) in expected.iter().enumerate().skip(1) {
                let [last, now] = [frame - 1, frame].map(|frame| dash(frame as f32 * FRAME));
                match (frame, how) {
                    (..7, _) => crowd.set_root(id, now),
                    (7, "in place of it") => crowd.teleport(id, jump * now),
                    (7, "before it") => {
                        crowd.teleport(id, jump * last).and(crowd.set_root(id, jump * now))
                    }
                    (7, _) => crowd.set_root(id, now).and(crowd.teleport(id, jump * now)),
                    _ => crowd.set_root(id, jump * now),
                }
                .unwrap();
                crowd.update(FRAME).unwrap();
                assert!(swing(&crowd, id).distance(*expected) < 1e-4, "{how}, frame {frame}");
            }
        }
    }
}

#[test]
fn the_phases_give_the_bits_of_an_update_and_swing_once() {
    let expected = plain_run();
    let (mut crowd, id) = lone(braided());
    for (frame, expected) in expected.iter().enumerate().skip(1).take(30) {
        crowd.animate(FRAME).unwrap();
        crowd.solve().unwrap();
        crowd.set_root(id, dash(frame as f32 * FRAME)).unwrap();
        if frame % 2 == 0 {
            crowd.swing();
            assert_eq!(swing(&crowd, id), *expected);
        }
        crowd.write();
        crowd.write();
        assert_eq!(swing(&crowd, id), *expected);
    }
}

#[test]
fn springs_follow_an_override_after_the_solve() {
    let (mut crowd, id) = lone(braided());
    let hips = crowd.character().node("hips").unwrap();
    for (frame, expected) in plain_run().into_iter().enumerate().take(40) {
        let way = Vec3::from(dash(frame as f32 * FRAME).translation);
        crowd.animate(FRAME).unwrap();
        crowd.solve().unwrap();
        crowd.override_basis(id, hips, Transform::from_location(Vec3::Y + way)).unwrap();
        crowd.write();
        assert!((swing(&crowd, id) - way).distance(expected) < 1e-5);
    }
}

#[test]
fn a_swing_goes_with_its_character_through_lanes_groups_clones_and_swaps() {
    on_every_level(|| {
        let (expected, mut description) = (plain_run(), braided());
        description.lods = vec![LodDescription::every(1)];
        let character = Character::new(description.clone()).unwrap();
        description.colliders.push(Collider::sphere("hips".to_owned(), Vec3::ZERO, 0.1));
        description.springs[0].spring.colliders.push(0);
        let edited = Character::new(description).unwrap();
        let mut crowd = Crowd::new(&character);
        let mut others = Vec::from_iter((0..21).map(|_| crowd.spawn(Affine3A::IDENTITY).unwrap()));
        let id = crowd.spawn(Affine3A::IDENTITY).unwrap();
        for (frame, expected) in expected.iter().enumerate().skip(1).take(60) {
            others.pop().inspect(|&other| crowd.despawn(other).unwrap());
            others.reverse();
            others.iter().for_each(|&other| crowd.set_lod(other, frame % 2).unwrap());
            crowd.set_lod(id, frame / 3 % 2).unwrap();
            crowd = crowd.clone();
            if frame == 36 {
                crowd.set_character(&edited);
            }
            let found = step(&mut crowd, id, frame);
            assert!(
                found == *expected || (frame >= 36 && found.distance(*expected) < 1e-5),
                "{frame}"
            );
        }
    });
}

#[test]
fn a_rarer_pose_shows_the_same_swing() {
    let (expected, mut description) = (plain_run(), braided());
    description.lods = vec![LodDescription::every(2)];
    description.lods[0].without.push("head".into());
    let (mut crowd, id) = lone(description);
    crowd.set_lod(id, 1).unwrap();
    for frame in 1..25 {
        let found = step(&mut crowd, id, frame);
        assert!(expected[frame - 1..=frame].iter().any(|it| found.distance(*it) < 1e-3), "{frame}");
    }
}

#[test]
fn springs_fade_out_and_in_with_the_level_and_by_a_parameter() {
    let mut description = braided();
    description.parameters.push(("loose".into(), 1.0));
    description.springs[0].weight = Amount::Named("loose".into());
    description.springs[0].spring.gravity = 1.0;
    description.lods = vec![LodDescription::every(1)];
    description.lods[0].springs = false;
    let (mut crowd, id) = lone(description);
    crowd.set_gravity(Vec3::X * 9.0).unwrap();
    assert!(crowd.set_gravity(Vec3::NAN).is_err());
    let stiffness = (2.0 * std::f32::consts::TAU).powi(2);
    let bones = [0.3, 0.25, 0.2].map(|pendulum| Vec3::new(9.0 / stiffness, -pendulum, 0.0));
    let blown = bones.into_iter().map(|bone| bone.normalize() * 0.1).sum::<Vec3>() + Vec3::Y * 0.3;
    let mut last = Vec3::ZERO;
    for (level, expected) in [(0, blown), (1, Vec3::ZERO), (0, blown)] {
        crowd.set_lod(id, level).unwrap();
        for _ in 0..180 {
            crowd.update(FRAME).unwrap();
            let now = swing(&crowd, id);
            assert!(now.distance(std::mem::replace(&mut last, now)) < 0.02);
        }
        assert!(last.distance(expected) < 1e-4, "{last} at level {level}");
    }
    crowd.set_parameter(id, crowd.character().parameter("loose").unwrap(), 0.0).unwrap();
    crowd.update(FRAME).unwrap();
    assert!(swing(&crowd, id).length() < 1e-6);
}

#[test]
fn a_goal_a_ground_or_a_place_that_is_not_finite_spoils_no_frame() {
    let mut description = braided();
    description.ik.push(IkDescription::feet("feet", "hips", &["ankle"]));
    description.ik.push(IkDescription::aim("look", "head", "head"));
    let [(mut spared, id), (mut tried, _)] = [description.clone(), description].map(lone);
    let [foot, look] = ["feet", "look"].map(|name| tried.character().effector(name).unwrap());
    for frame in 1..60 {
        if frame % 9 == 0 {
            tried.set_goal(id, look, Goal::at(Vec3::NAN)).ok();
            tried.set_ground(id, foot, Some(GroundPlane::new(Vec3::NAN, Vec3::Y))).ok();
            assert!(
                tried.set_root(id, Affine3A::NAN).is_err()
                    && tried.teleport(id, Affine3A::NAN).is_err()
            );
        }
        assert_eq!(step(&mut tried, id, frame), step(&mut spared, id, frame));
    }
    for root in [Affine3A::ZERO, Affine3A::from_scale(Vec3::splat(1e12)), Affine3A::IDENTITY] {
        tried.teleport(id, root).unwrap();
        tried.update(FRAME).unwrap();
        assert!(tried.world_matrices(id).unwrap().as_flattened().iter().all(|it| it.is_finite()));
    }
    tried.update(4.0).unwrap();
    assert!(swing(&tried, id).length() < 1e-4);
}

#[test]
fn a_packed_file_has_all_of_them_and_a_kept_one_still_opens() {
    let mut description = braided();
    description.colliders.push(Collider::capsule("hips".to_owned(), [Vec3::X, Vec3::Z], 0.1));
    let spring = &mut description.springs[0].spring;
    (spring.frequency, spring.damping, spring.gravity, spring.drag) = (1.5, 0.4, 0.3, 0.2);
    (spring.wind, spring.radius, spring.colliders) = (Vec3::Z, 0.01, vec![0]);
    let mut leaf = Spring::new("tip".to_owned());
    (leaf.tail, leaf.center, leaf.relative) = (Some(Vec3::X), Some("hips".into()), true);
    description.springs.push(SpringDescription::new(leaf));
    description.springs[1].weight = Amount::Fixed(0.75);
    description.lods = vec![LodDescription::every(1), LodDescription::every(2)];
    description.lods[1].springs = false;
    let bytes = description.pack(None).unwrap().bytes;
    for file in [&bytes[..], include_bytes!("../stored/jwc-1/springs.jwc")] {
        let read = CharacterDescription::from_bytes(file).unwrap();
        assert!(read.springs == description.springs && read.colliders == description.colliders);
        assert_eq!(read.lods, description.lods);
    }
    let ((mut built, id), mut loaded) =
        (lone(description), Crowd::new(&Character::from_bytes(&bytes).unwrap()));
    loaded.spawn(Affine3A::IDENTITY).unwrap();
    (1..20).for_each(|frame| assert_eq!(step(&mut loaded, id, frame), step(&mut built, id, frame)));
}

#[test]
fn a_fault_names_its_spring_and_a_steady_frame_allocates_nothing() {
    let refusal = |spoil: fn(&mut CharacterDescription)| {
        let mut description = braided();
        spoil(&mut description);
        Character::new(description).unwrap_err().to_string()
    };
    assert!(
        refusal(|it| it.springs[0].spring.root = "plait".into()).contains("the spring `plait`")
    );
    assert!(
        refusal(|it| it.springs[0].spring.damping = -1.0).contains("the spring `braid`: `damping`")
    );
    assert!(
        refusal(|it| it.colliders.push(Collider::sphere(None, Vec3::ZERO, 1.0)))
            .contains("needs a node")
    );

    let (mut crowd, id) = lone(braided());
    crowd.set_parallel(false);
    (0..20).for_each(|_| _ = crowd.spawn(Affine3A::IDENTITY));
    step(&mut crowd, id, 1);
    assert_eq!(allocation_counter::measure(|| _ = step(&mut crowd, id, 2)).count_total, 0);
}
