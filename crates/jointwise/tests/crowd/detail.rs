//! Levels of detail, against the same characters at level 0.

use jointwise::crowd::{
    CharacterDescription, GroundPlane, IkDescription, LodDescription, RootMotionMode, Terrain,
};
use jointwise::glam::{Quat, Vec3, vec3};
use jointwise::{Character, CharacterId, Crowd, Goal, Transform};
use jointwise_testkit::Random;

use crate::animated::add_event;
use crate::figure::*;

const EVERY: [usize; 5] = [1, 2, 4, 1, 3];

/// Level 2 is without the chest and IK, and so is level 3 in every update. Level 4 keeps its IK.
fn with_levels(mut figure: CharacterDescription) -> CharacterDescription {
    figure.lods = EVERY[1..].iter().map(|&every| LodDescription::every(every as u32)).collect();
    for (index, level) in figure.lods.iter_mut().enumerate().skip(1) {
        (level.without, level.ik) = (vec!["chest".into()], index == 3);
    }
    figure
}

fn busy(mode: RootMotionMode, count: u64) -> (Crowd, Vec<CharacterId>) {
    let mut figure = with_levels(full());
    figure.root_motion = mode;
    (0..3).for_each(|clip| add_event(&mut figure, clip, "step", 0.3));
    let mut crowd = on_a_slope(figure);
    let ids = (0..count).map(|seed| spawn_busy(&mut crowd, seed)).collect();
    (crowd, ids)
}

fn chest(crowd: &Crowd, id: CharacterId) -> Quat {
    crowd.basis(id, node(crowd, "chest")).unwrap().rotation
}

#[test]
fn events_and_roots_are_the_same_bits_whatever_the_levels_do() {
    on_every_level(|| {
        let (mut crowd, mut ids) = busy(RootMotionMode::Move, 40);
        let (mut whole, mut random, mut told) = (crowd.clone(), Random::new(1), 0);
        for frame in 0..150 {
            for _ in 0..3 {
                crowd.set_lod(ids[1 + random.below(39)], random.below(5)).unwrap();
            }
            if frame % 10 == 0 {
                let at = 1 + random.below(39);
                [ids[at], _] = [&mut crowd, &mut whole].map(|crowd| {
                    crowd.despawn(ids[at]).unwrap();
                    spawn_busy(crowd, frame)
                });
            }
            crowd.update(STEP).unwrap();
            whole.update(STEP).unwrap();
            assert_eq!(crowd.events(), whole.events());
            told += crowd.events().len();
            assert!(ids.iter().all(|&id| crowd.root(id) == whole.root(id)));
            let [own, other] = [&crowd, &whole].map(|it| bits(it.skin_matrices(ids[0]).unwrap()));
            assert_eq!(own, other, "one at level 0 does not notice the others");
        }
        assert!(told > 50);
    });
}

#[test]
fn matrices_follow_the_root_in_every_update_wherever_they_are_written() {
    for (mode, way) in [RootMotionMode::Move, RootMotionMode::Off]
        .into_iter()
        .flat_map(|it| (0..4).map(move |way| (it, way)))
    {
        let ((mut crowd, ids), mut random) = (busy(mode, 30), Random::new(2));
        crowd.keep_previous_matrices(way == 3);
        let (hips, joints) = (node(&crowd, "hips"), crowd.character().skin_joints().len());
        let mut last = Vec::new();
        for frame in 0..40 {
            crowd.set_lod(ids[random.below(30)], random.below(5)).unwrap();
            crowd.set_root(ids[random.below(30)], at(frame as f32, 0.0, 0.0)).unwrap();
            let mut out = vec![[f32::NAN; 12]; 30 * joints];
            match way {
                1 if frame % 7 > 3 => crowd.update_into(STEP, &mut out).unwrap(),
                2 => {
                    crowd.animate(STEP).unwrap();
                    crowd.solve().unwrap();
                    crowd.write();
                }
                _ => crowd.update(STEP).unwrap(),
            }
            let out = crowd.all_skin_matrices().map_or(out, <[_]>::to_vec);
            for &id in &ids {
                let (rows, world) = (out[id.index() * joints], crowd.world(id, hips).unwrap());
                let expected = (world * inverse_bind(0)).translation.into();
                assert_near(vec3(rows[3], rows[7], rows[11]), expected, 1e-4);
            }
            if way == 3 && frame > 0 {
                assert_eq!(crowd.all_previous_skin_matrices().unwrap(), last);
            }
            last = out;
        }
    }
}

#[test]
fn poses_are_exact_when_they_come_and_are_spread_over_the_updates() {
    let mut crowd = crowd_of(with_levels(bare()));
    let ids = crowd.spawn_each(&[at(0.0, 0.0, 0.0); 384]).unwrap();
    crowd.play_each(&ids, BASE, &[WALK; 384]).unwrap();
    for level in [2, 1, 4, 0] {
        crowd.set_lods(&ids, &[level; 384]).unwrap();
        crowd.play_each(&ids, BASE, &[WALK; 384]).unwrap();
        for frame in 1..=12 {
            crowd.update(STEP).unwrap();
            let is_posed =
                |&&id: &&_| (position(&crowd, id, "hips").z - frame as f32 * STEP).abs() < 1e-5;
            let posed = ids.iter().filter(is_posed).count();
            // Shares are even to within the widest block.
            assert!(
                frame < 5 || posed.abs_diff(384 / EVERY[level]) <= 16,
                "{posed} at level {level}"
            );
            assert!(frame > 1 || level != 2 || posed == 384, "a new character is posed at once");
        }
    }
}

#[test]
fn one_that_changes_its_level_in_every_update_still_gets_its_poses() {
    let mut crowd = crowd_of(with_levels(bare()));
    let (ids, mut random) = (crowd.spawn_each(&[at(0.0, 0.0, 0.0); 100]).unwrap(), Random::new(4));
    crowd.play_each(&ids, BASE, &[WALK; 100]).unwrap();
    for frame in 1..55 {
        ids.iter().for_each(|&id| crowd.set_lod(id, [1, 2, 4][random.below(3)]).unwrap());
        crowd.update(STEP).unwrap();
        let oldest = (frame as f32 - 3.01) * STEP;
        assert!(ids.iter().all(|&id| position(&crowd, id, "hips").z > oldest));
    }
}

#[test]
fn a_change_of_level_does_not_pop_and_ends_as_if_there_had_been_none() {
    on_every_level(|| {
        let mut figure = with_levels(full());
        (figure.ik[1].solver.lock, figure.ik[1].solver.easing) = (0.0, 0.0);
        let mut crowd = on_a_slope(figure);
        let ids = crowd.spawn_each(&[at(2.0, 0.0, 0.0); 2]).unwrap();
        crowd.play_each(&ids, BASE, &[IDLE; 2]).unwrap();
        for &id in &ids {
            crowd.set_goal(id, effector(&crowd, "arm"), Goal::at(vec3(2.2, 1.5, 0.5))).unwrap();
        }
        let marks =
            |crowd: &Crowd, id| ["hand", "head", "left ankle"].map(|it| position(crowd, id, it));
        (0..28).for_each(|_| crowd.update(STEP).unwrap());
        let (hero, held) = (ids[0], chest(&crowd, ids[0]));
        for (level, frames) in [(3, 92), (0, 10), (3, 5), (0, 40)] {
            crowd.set_lod(hero, level).unwrap();
            for _ in 0..frames {
                let before = marks(&crowd, hero);
                crowd.update(STEP).unwrap();
                for (before, after) in before.into_iter().zip(marks(&crowd, hero)) {
                    assert!(before.distance(after) < 0.06, "from {before} to {after}");
                }
            }
            if frames > 90 {
                assert_eq!(chest(&crowd, hero), held);
                assert!(held.angle_between(chest(&crowd, ids[1])) > 0.15);
                assert!(marks(&crowd, hero)[0].distance(marks(&crowd, ids[1])[0]) > 0.5);
                assert_near(marks(&crowd, hero)[2], vec3(2.1, ANKLE_HEIGHT, 0.0), 1e-5);
            }
        }
        let [own, other] = [hero, ids[1]].map(|id| bits(crowd.skin_matrices(id).unwrap()));
        assert_eq!(own, other);
    });
}

#[test]
fn ik_goes_on_in_a_subtree_that_stands_still() {
    let mut crowd = crowd_of(with_levels(full()));
    let (hero, arm) = (crowd.spawn(at(0.0, 0.0, 0.0)).unwrap(), effector(&crowd, "arm"));
    crowd.play(hero, BASE, IDLE).unwrap();
    crowd.set_lod(hero, 4).unwrap();
    crowd.set_goal(hero, arm, Goal::at(vec3(0.2, 1.3, 0.4)).with_weight(0.5)).unwrap();
    crowd.update(STEP).unwrap();
    let halfway = position(&crowd, hero, "hand");
    (0..30).for_each(|_| crowd.update(STEP).unwrap());
    assert_eq!(position(&crowd, hero, "hand"), halfway);
    crowd.set_goal(hero, arm, Goal::at(vec3(0.2, 1.3, 0.4))).unwrap();
    (0..3).for_each(|_| crowd.update(STEP).unwrap());
    assert_near(position(&crowd, hero, "hand"), vec3(0.2, 1.3, 0.4), 1e-4);
}

#[test]
fn ik_that_fades_does_not_build_on_its_own_result() {
    let mut figure = with_levels(bare());
    figure.ik.push(IkDescription::aim("gaze", "chest", "chest"));
    let mut crowd = crowd_of(figure);
    let hero = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    crowd.play(hero, BASE, IDLE).unwrap();
    crowd.set_speed(hero, BASE, 0.0).unwrap();
    let goal = Goal::at(vec3(5.0, 1.3, 1.0)).with_weight(0.5);
    crowd.set_goal(hero, effector(&crowd, "gaze"), goal).unwrap();
    crowd.update(STEP).unwrap();
    let turn = |crowd: &Crowd| chest(crowd, hero).angle_between(Quat::IDENTITY);
    let whole = turn(&crowd);
    assert!(whole > 0.3);
    for (level, at_last) in [(3, 0.0), (0, whole)] {
        crowd.set_lod(hero, level).unwrap();
        for _ in 0..40 {
            let before = turn(&crowd);
            crowd.update(STEP).unwrap();
            let after = turn(&crowd);
            assert!((after - before).abs() < 0.06 * whole, "from {before} to {after}");
        }
        assert!((turn(&crowd) - at_last).abs() < 2e-3);
    }
}

#[test]
fn feet_forget_the_ground_that_they_had_before_a_level_without_ik() {
    let mut crowd = crowd_of(with_levels(full()));
    let hero = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    let put_on_floor = |crowd: &mut Crowd, height: f32| {
        crowd.set_root(hero, at(height, height, 0.0)).unwrap();
        let floor = GroundPlane::new(Vec3::Y * height, Vec3::Y);
        crowd.set_terrain(Terrain::Plane(floor)).unwrap();
    };
    put_on_floor(&mut crowd, 0.0);
    crowd.set_lod(hero, 3).unwrap();
    (0..40).for_each(|_| crowd.update(STEP).unwrap());
    for stair in 1..=100 {
        put_on_floor(&mut crowd, stair as f32 / 10.0);
        crowd.update(STEP).unwrap();
    }
    let marks = |crowd: &Crowd| ["hips", "left ankle"].map(|it| position(crowd, hero, it));
    let standing = marks(&crowd);
    crowd.set_lod(hero, 0).unwrap();
    for _ in 0..40 {
        crowd.update(STEP).unwrap();
        marks(&crowd).into_iter().zip(standing).for_each(|(now, was)| assert_near(now, was, 1e-3));
    }
}

#[test]
fn an_override_of_a_still_node_is_gone_after_one_frame() {
    // No clip moves the hand, and each moves the gauge.
    for (name, own) in [("hand", vec3(0.3, 0.0, 0.05)), ("chest gauge", Vec3::X)] {
        for [before, after] in [[2, 2], [0, 2], [3, 0]] {
            let mut crowd = crowd_of(with_levels(bare()));
            let (hero, node) = (crowd.spawn(at(0.0, 0.0, 0.0)).unwrap(), node(&crowd, name));
            crowd.play(hero, BASE, IDLE).unwrap();
            crowd.set_lod(hero, before).unwrap();
            (0..6).for_each(|_| crowd.update(STEP).unwrap());
            crowd.override_basis(hero, node, Transform::from_location(Vec3::Y)).unwrap();
            crowd.set_lod(hero, after).unwrap();
            for _ in 0..40 {
                crowd.update(STEP).unwrap();
                assert_near(crowd.basis(hero, node).unwrap().location, own, 1e-6);
            }
        }
    }
}

#[test]
fn an_override_lasts_one_frame_and_leaves_the_others_alone() {
    let mut crowd = crowd_of(with_levels(bare()));
    let ids = crowd.spawn_each(&[at(0.0, 0.0, 0.0); 2]).unwrap();
    crowd.play_each(&ids, BASE, &[WALK; 2]).unwrap();
    crowd.set_lods(&ids, &[2, 2]).unwrap();
    (0..6).for_each(|_| crowd.update(0.1).unwrap());
    let (held, [gauge, top]) =
        (chest(&crowd, ids[1]), ["gauge", "chest"].map(|it| node(&crowd, it)));
    assert!(held != Quat::IDENTITY);
    for _ in 0..8 {
        crowd.override_basis(ids[0], gauge, Transform::from_location(Vec3::NEG_X)).unwrap();
        crowd.override_basis(ids[0], top, Transform::IDENTITY).unwrap();
        crowd.update(STEP).unwrap();
        assert_eq!(position(&crowd, ids[0], "gauge"), Vec3::Y);
        assert_eq!((chest(&crowd, ids[1]), crowd.lod(ids[0])), (held, Ok(2)));
    }
    crowd.update(STEP).unwrap();
    let held = chest(&crowd, ids[0]);
    (0..8).for_each(|_| crowd.update(STEP).unwrap());
    assert_eq!(chest(&crowd, ids[0]), held);
}

#[test]
fn levels_outlast_a_swap_and_a_steady_update_allocates_nothing() {
    let (mut crowd, ids) = busy(RootMotionMode::Move, 50);
    crowd.set_parallel(false);
    crowd.set_lods(&ids, &Vec::from_iter((0..50).map(|index| index % 5))).unwrap();
    (0..14).for_each(|_| crowd.update(STEP).unwrap());
    let frames = || (0..40).for_each(|_| crowd.update(STEP).unwrap());
    assert_eq!(allocation_counter::measure(frames).count_total, 0);

    let roots = Vec::from_iter(ids.iter().map(|&id| crowd.root(id)));
    let mut figure = with_levels(full());
    figure.lods.truncate(2);
    crowd.set_character(&Character::new(figure).unwrap());
    crowd.update(0.0).unwrap();
    for (index, &id) in ids.iter().enumerate() {
        assert_eq!((crowd.lod(id), &crowd.root(id)), (Ok((index % 5).min(2)), &roots[index]));
    }
}

#[test]
fn a_swap_brings_no_ik_back_unless_the_level_is_gone() {
    let mut crowd = crowd_of(with_levels(full()));
    let (hero, goal) = (crowd.spawn(at(0.0, 0.0, 0.0)).unwrap(), vec3(0.2, 1.3, 0.4));
    crowd.set_goal(hero, effector(&crowd, "arm"), Goal::at(goal)).unwrap();
    crowd.set_lod(hero, 3).unwrap();
    (0..40).for_each(|_| crowd.update(STEP).unwrap());
    for (figure, hand) in [(with_levels(full()), position(&crowd, hero, "hand")), (full(), goal)] {
        crowd.set_character(&Character::new(figure).unwrap());
        crowd.update(STEP).unwrap();
        assert_near(position(&crowd, hero, "hand"), hand, 1e-4);
    }
}

#[test]
fn a_level_that_cannot_be_is_refused() {
    let refusal = |change: fn(&mut Vec<LodDescription>)| {
        let mut figure = with_levels(bare());
        change(&mut figure.lods);
        Character::new(figure).unwrap_err().to_string()
    };
    assert!(refusal(|lods| lods[1].every = 0).contains("level of detail 2"));
    assert!(refusal(|lods| lods[0].every = 65).contains("from 1 to 64"));
    assert!(refusal(|lods| lods[0].without.push("tail".into())).contains("`tail`"));
    assert!(refusal(|lods| lods.extend(lods.clone())).contains("levels of detail"));
    let (mut crowd, ids) = busy(RootMotionMode::Off, 1);
    assert!(crowd.set_lod(ids[0], 5).unwrap_err().to_string().contains("from 0 to 4"));
    assert_eq!(crowd.lod(ids[0]), Ok(0));
}
