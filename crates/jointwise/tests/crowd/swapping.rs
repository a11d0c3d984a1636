//! Another character under a live crowd.

use jointwise::crowd::{
    CharacterDescription, Exposed, IkDescription, RootMotionMode, SocketDescription,
    StateDescription,
};
use jointwise::glam::{Vec3, vec3};
use jointwise::{Character, Goal, Transform};

use crate::animated::*;
use crate::figure::*;

fn walker() -> CharacterDescription {
    let mut figure =
        fighter([way(None, "move", &["speed > 0.1"], 0.5), way(None, "run", &["attack"], 0.5)]);
    figure.states.push(StateDescription::blend("move", "speed", &[("walk", 1.0), ("run", 3.0)]));
    figure.parameters.push(("tuned".into(), 1.0));
    figure.ik.push(IkDescription::two_bone("arm", "shoulder", "hand"));
    figure.root_motion = RootMotionMode::Move;
    add_event(&mut figure, 1, "step", 0.5);
    figure
}

#[test]
fn all_goes_on_by_name_whatever_has_moved_in_the_description() {
    on_every_level(|| {
        let mut hero = Hero::new(walker());
        hero.set("speed", 1.5);
        hero.crowd
            .set_goal(hero.id, effector(&hero.crowd, "arm"), Goal::at(vec3(0.3, 1.3, 0.4)))
            .unwrap();
        hero.run(0.2, 3);
        hero.crowd.play_once(hero.id, BASE, 0, 0.3).unwrap();
        hero.run(0.1, 3);
        let mut unchanged = hero.clone();

        let mut edited = walker();
        edited.clips.reverse();
        edited.states[1..].reverse();
        edited.parameters = vec![("tuned".into(), 2.0), ("speed".into(), 0.0)];
        edited.sockets.push(SocketDescription::new("grip", "hand", Transform::IDENTITY));
        edited.exposed = Exposed::All;
        edited.ik.insert(0, IkDescription::aim("gaze", "neck", "head"));
        let edited = Character::new(edited).unwrap();
        hero.crowd.set_character(&edited);
        assert_eq!(hero.crowd.parameter(hero.id, edited.parameter("tuned").unwrap()), Ok(2.0));
        assert_eq!(hero.crowd.world_matrices(hero.id).unwrap().len(), edited.rig().len());
        assert_near(hero.gauge("gauge"), unchanged.gauge("gauge"), 1e-6);

        for _ in 0..10 {
            let [ours, theirs] = [&mut hero, &mut unchanged].map(|it| it.run(0.1, 1));
            assert_events(
                &ours,
                &Vec::from_iter(theirs.iter().map(|it| (it.0.as_str(), it.1.time))),
            );
            for name in ["gauge", "hand"] {
                let [ours, theirs] = [&hero, &unchanged].map(|it| position(&it.crowd, it.id, name));
                assert_near(ours, theirs, 1e-4);
            }
        }
        assert_eq!(
            hero.crowd.last_transition(hero.id, BASE).unwrap().unwrap().reason,
            "speed > 0.1"
        );
    });
}

#[test]
fn a_layer_whose_state_is_gone_starts_in_its_first_where_it_stands() {
    let mut hero = Hero::new(walker());
    hero.set("speed", 3.0);
    hero.run(1.0, 1);
    let mut edited = fighter([]);
    edited.states.swap(0, 1);
    hero.crowd.set_character(&Character::new(edited).unwrap());
    assert_events(&hero.run(0.0, 1), &[("Entered walk", 1.0)]);
    assert_near(position(&hero.crowd, hero.id, "gauge"), Vec3::Y + Vec3::Z * 2.25, 1e-5);
}

#[test]
fn what_can_no_longer_finish_is_interrupted() {
    type Edit = fn(&mut CharacterDescription);
    let edits: [(Edit, &[(&str, f32)]); 4] = [
        (|_| {}, &[("Finished run", 1.0), ("Finished jab", 2.0)]),
        (|it| it.states[2].looping = true, &[("Interrupted run", 0.5), ("Finished jab", 2.0)]),
        (
            |it| it.states.truncate(2),
            &[("Interrupted run", 0.5), ("Entered idle", 0.5), ("Finished jab", 2.0)],
        ),
        (|it| it.clips.truncate(3), &[("Interrupted", 0.5), ("Finished run", 1.0)]),
    ];
    for (edit, expected) in edits {
        let mut figure = fighter([]);
        figure.clips.push(held(&figure, "jab", 2.0, Vec3::ONE));
        let mut hero = Hero::new(figure.clone());
        hero.go_to("run", 0.0);
        hero.crowd.play_once(hero.id, BASE, 3, 0.1).unwrap();
        hero.run(0.5, 1);
        edit(&mut figure);
        hero.crowd.set_character(&Character::new(figure).unwrap());
        assert_events(&hero.run(3.0, 1), expected);
    }
}
