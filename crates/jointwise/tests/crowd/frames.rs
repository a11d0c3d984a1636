//! A frame's results: against `f64`, against the stages, and phase by phase.

use jointwise::crowd::{CharacterDescription, Exposed, IkDescription};
use jointwise::glam::{DAffine3, Quat, Vec3, vec3};
use jointwise::ik::{Memory, Outcome, Report, Solver, Targets, TwoBone};
use jointwise::{CharacterId, ClipSet, Crowd, Goal, Layer, NodeId, Poses, Rig, Skin, Transform};

use crate::figure::*;

fn exact_world(crowd: &Crowd, id: CharacterId, node: NodeId) -> DAffine3 {
    let above = match crowd.character().rig().parent(node).unwrap() {
        Some(parent) => exact_world(crowd, id, parent),
        None => crowd.root(id).unwrap().as_daffine3(),
    };
    let Transform { location, rotation, scale } = crowd.basis(id, node).unwrap();
    above
        * DAffine3::from_scale_rotation_translation(
            scale.into(),
            rotation.as_dquat(),
            location.into(),
        )
}

#[track_caller]
fn assert_rows(rows: &[f32; 12], expected: DAffine3) {
    let columns = expected.to_cols_array_2d();
    for (index, &found) in rows.iter().enumerate() {
        assert!((f64::from(found) - columns[index % 4][index / 4]).abs() < 1e-5, "{rows:?}");
    }
}

#[track_caller]
fn assert_matrices_follow_bases(crowd: &Crowd) {
    let character = crowd.character();
    assert_eq!(character.skin_ranges(), [0..15, 15..17]);
    for id in crowd.ids() {
        let skin = crowd.skin_matrices(id).unwrap();
        assert_eq!(skin.len(), 17);
        for (index, (rows, &joint)) in skin.iter().zip(character.skin_joints()).enumerate() {
            let bind = if index < 15 { inverse_bind(index) } else { Default::default() };
            assert_rows(rows, exact_world(crowd, id, joint) * bind.as_daffine3());
        }
        for (index, name) in ["grip", "head"].into_iter().enumerate() {
            let exact = exact_world(crowd, id, node(crowd, name));
            assert_rows(&crowd.world_matrices(id).unwrap()[index], exact);
            let world = crowd.world(id, node(crowd, name)).unwrap();
            assert!(world.as_daffine3().abs_diff_eq(exact, 1e-5));
        }
    }
}

#[test]
fn matrices_are_the_products_of_the_bases_from_the_spawn_on() {
    on_every_level(|| {
        for count in [1, 2, 37, 700] {
            let mut crowd = on_a_slope(full());
            let ids: Vec<_> = (0..count).map(|seed| spawn_busy(&mut crowd, seed)).collect();
            assert_matrices_follow_bases(&crowd);
            crowd.update(0.1).unwrap();
            assert_matrices_follow_bases(&crowd);
            ids.iter().skip(1).step_by(3).for_each(|&id| crowd.despawn(id).unwrap());
            assert_matrices_follow_bases(&crowd);
            crowd.update(0.1).unwrap();
            assert_matrices_follow_bases(&crowd);
        }
    });
}

#[test]
fn an_update_gives_the_bits_of_the_stages() {
    on_every_level(|| {
        let mut figure = bare();
        let (rig, joints) = (figure.rig.clone(), figure.rig.nodes().collect::<Vec<_>>());
        let clips = ClipSet::new(&rig, &figure.clips).unwrap();
        let skin = Skin::new(&joints, &[inverse_bind(1); 15]).unwrap();
        figure.skins.push(skin.clone());
        figure.ik.push(IkDescription::two_bone("arm", "shoulder", "hand"));
        let mut crowd = crowd_of(figure);

        let roots: Vec<_> = (0..21).map(|index| at(0.01 * index as f32, 0.0, 0.0)).collect();
        let layers = |time: f32| -> Vec<_> {
            (0..21).map(|index| Layer::new(index % 3, time + index as f32 / 64.0)).collect()
        };
        let goals = [Goal::at(vec3(0.5, 1.2, 0.4)); 21];
        let ids = crowd.spawn_each(&roots).unwrap();
        crowd.play_each(&ids, BASE, &layers(0.0)).unwrap();
        crowd.set_goals(&ids, effector(&crowd, "arm"), &goals).unwrap();
        crowd.update(0.25).unwrap();

        let arm = TwoBone::new(&rig, node(&crowd, "shoulder"), node(&crowd, "hand")).unwrap();
        let arm = Solver::TwoBone(arm);
        let memory = &mut vec![Memory::default(); 21 * arm.memory_len()];
        let (mut reports, mut matrices) = ([Report::default(); 21], vec![[0.0; 12]; 21 * 15]);
        let layers = layers(0.25);
        let stages = (
            jointwise::rig::place(&roots),
            clips.play(&layers),
            arm.solve(Targets::Moving { goals: &goals, elapsed: 0.25, memory }, &mut reports),
            skin.write(&mut matrices),
        );
        Poses::new(&rig, 21).run(stages).unwrap();
        assert_eq!(bits(crowd.all_skin_matrices().unwrap()), bits(&matrices));
        assert!(reports.iter().any(Report::reached));
        for (&id, report) in ids.iter().zip(reports) {
            assert_eq!(crowd.report(id, effector(&crowd, "arm")), Ok(report));
        }
    });
}

#[test]
fn the_phases_give_the_bits_of_an_update_and_so_does_the_callers_buffer() {
    on_every_level(|| {
        for count in [1, 45, 700] {
            let mut fused = on_a_slope(full());
            let ids: Vec<_> = (0..=count).map(|seed| spawn_busy(&mut fused, seed)).collect();
            fused.despawn(ids[0]).unwrap();
            let (mut stepped, mut mapped) = (fused.clone(), fused.clone());
            for _ in 0..4 {
                let mut out = vec![[f32::NAN; 12]; mapped.places() * 17];
                fused.update(STEP).unwrap();
                mapped.update_into(STEP, &mut out).unwrap();
                stepped.animate(STEP).unwrap();
                stepped.solve().unwrap();
                stepped.write();
                let expected = bits(fused.all_skin_matrices().unwrap());
                assert!(bits(stepped.all_skin_matrices().unwrap()) == expected);
                assert!(bits(&out) == expected);
                assert!(bits(mapped.all_world_matrices()) == bits(fused.all_world_matrices()));
            }
            assert!(mapped.skin_matrices(ids[1]).is_err(), "its own would be old");
            mapped.write();
            assert_eq!(mapped.all_skin_matrices(), fused.all_skin_matrices());
        }
    });
}

#[test]
fn ik_starts_from_the_clips_in_every_update() {
    on_every_level(|| {
        let mut crowd = crowd_of(full());
        let (hero, arm) = (crowd.spawn(at(0.0, 0.0, 0.0)).unwrap(), effector(&crowd, "arm"));
        let at_rest = position(&crowd, hero, "hand");
        crowd.set_goal(hero, arm, Goal::at(vec3(0.3, 1.2, 0.3)).with_weight(0.5)).unwrap();
        crowd.update(STEP).unwrap();
        let halfway = position(&crowd, hero, "hand");
        assert!(halfway.distance(at_rest) > 0.1);
        (0..10).for_each(|_| crowd.update(STEP).unwrap());
        assert_eq!(position(&crowd, hero, "hand"), halfway);

        crowd.set_goal(hero, arm, Goal::NONE).unwrap();
        crowd.update(STEP).unwrap();
        assert_eq!(position(&crowd, hero, "hand"), at_rest);
        assert_eq!(crowd.report(hero, arm).unwrap().outcome(), Outcome::Idle);
    });
}

#[test]
fn an_aim_turns_what_faces_front_at_rest() {
    let mut crowd = crowd_of(full());
    let (hero, target) = (crowd.spawn(at(1.0, 0.0, 0.0)).unwrap(), vec3(4.0, 2.5, 3.0));
    crowd.set_goal(hero, effector(&crowd, "gaze"), Goal::at(target)).unwrap();
    crowd.update(STEP).unwrap();
    let head = crowd.world(hero, node(&crowd, "head")).unwrap();
    let front = head.transform_vector3(Quat::from_rotation_y(-1.0) * Vec3::Z);
    assert_near(front, (target - Vec3::from(head.translation)).normalize(), 1e-3);
}

#[test]
fn an_aim_rolls_what_faces_up_at_rest() {
    let mut figure = full();
    let head = figure.rig.find("head").unwrap();
    let rotation = Quat::from_rotation_z(2.0) * Quat::from_rotation_x(0.7);
    figure.rig.set_rest(head, Transform { rotation, ..figure.rig.rest(head).unwrap() }).unwrap();
    figure.ik[2].solver.up = Vec3::Y;
    let mut crowd = crowd_of(figure);
    let (hero, ahead) = (crowd.spawn(at(0.0, 0.0, 0.0)).unwrap(), Goal::at(vec3(3.0, 1.6, 3.0)));
    for (goal, up) in [(ahead, Vec3::Y), (ahead.with_pole(Vec3::NEG_Y * 1e4), Vec3::NEG_Y)] {
        crowd.set_goal(hero, effector(&crowd, "gaze"), goal).unwrap();
        crowd.update(STEP).unwrap();
        let crown =
            crowd.world(hero, head).unwrap().transform_vector3(rotation.inverse() * Vec3::Y);
        assert_near(crown, up, 0.05);
    }
}

#[test]
fn a_host_steps_in_between_the_phases() {
    on_every_level(|| {
        let mut crowd = crowd_of(full());
        let [other, hero] = [(); 2].map(|()| crowd.spawn(at(0.0, 0.0, 0.0)).unwrap());
        let (hand, arm) = (node(&crowd, "hand"), effector(&crowd, "arm"));
        let at_rest = position(&crowd, hero, "grip");
        let written = |crowd: &Crowd, id| {
            let rows = crowd.world_matrices(id).unwrap()[0];
            vec3(rows[3], rows[7], rows[11])
        };

        crowd.animate(STEP).unwrap();
        crowd.set_root(hero, at(5.0, 0.0, 0.0)).unwrap();
        let target = position(&crowd, hero, "shoulder") + vec3(0.2, 0.0, 0.3);
        crowd.set_goal(hero, arm, Goal::at(target)).unwrap();
        crowd.solve().unwrap();
        assert_near(position(&crowd, hero, "hand"), target, 1e-4);

        crowd.set_root(hero, at(5.0, 1.0, 0.0)).unwrap();
        crowd.override_basis(hero, hand, Transform::IDENTITY).unwrap();
        crowd.override_parent_inverse(hero, hand, at(-1.0, 0.0, 0.0)).unwrap();
        crowd.write();
        assert_near(written(&crowd, hero), position(&crowd, hero, "elbow"), 1e-5);
        assert_near(written(&crowd, other), at_rest, 1e-5);

        crowd.set_goal(hero, arm, Goal::NONE).unwrap();
        crowd.update(STEP).unwrap();
        assert_near(written(&crowd, hero), at_rest + vec3(5.0, 1.0, 0.0), 1e-5);
    });
}

#[test]
fn a_character_needs_no_clip_skin_or_node() {
    let mut rig = Rig::new();
    for nodes in 0..2 {
        let mut description = CharacterDescription::new(rig.clone(), Vec::new());
        description.exposed = Exposed::All;
        let mut crowd = crowd_of(description);
        crowd.update(STEP).unwrap();
        let id = crowd.spawn(at(1.0, 0.0, 0.0)).unwrap();
        crowd.update(STEP).unwrap();
        assert!(crowd.skin_matrices(id).unwrap().is_empty());
        let xs: Vec<_> = crowd.world_matrices(id).unwrap().iter().map(|rows| rows[3]).collect();
        assert_eq!(xs, vec![3.0; nodes]);
        rig.add("crate", None, Transform::from_location(Vec3::X * 2.0)).unwrap();
    }
}
