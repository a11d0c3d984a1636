//! What is refused, in which words, and that it changes nothing.

use jointwise::clip::Playback;
use jointwise::crowd::{
    CharacterDescription, Exposed, GroundPlane, HeightField, IkDescription, LayerDescription,
    RootMotionMode, SocketDescription, Terrain,
};
use jointwise::glam::{Affine3A, Vec2, Vec3};
use jointwise::{Character, Crowd, Error, Goal, Layer, Rig, Transform};
use jointwise_testkit::Random;

use crate::figure::*;

const NAN: f32 = f32::NAN;

#[track_caller]
pub fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[track_caller]
fn assert_same_future(crowd: &mut Crowd, twin: &mut Crowd) {
    for _ in 0..3 {
        crowd.update(STEP).unwrap();
        twin.update(STEP).unwrap();
        assert!(
            bits(crowd.all_skin_matrices().unwrap()) == bits(twin.all_skin_matrices().unwrap())
        );
    }
}

#[test]
fn a_refused_call_names_its_cause_and_changes_nothing() {
    let mut crowd = on_a_slope(full());
    let [gone, _, id] = [1, 2, 3].map(|seed| spawn_busy(&mut crowd, seed));
    crowd.despawn(gone).unwrap();
    spawn_busy(&mut crowd, 4);
    crowd.update(STEP).unwrap();
    let mut twin = crowd.clone();
    let (arm, foot, hand) = (effector(&crowd, "arm"), feet(&crowd)[1], node(&crowd, "hand"));
    let (here, level) = (at(0.0, 0.0, 0.0), GroundPlane::new(Vec3::ZERO, Vec3::Y));

    for result in [
        crowd.despawn(gone),
        crowd.set_root(gone, here),
        crowd.teleport(gone, here),
        crowd.play(gone, BASE, IDLE),
        crowd.fade_to(gone, BASE, IDLE, 0.1),
        crowd.set_speed(gone, BASE, 0.0),
        crowd.set_weight(gone, BASE, 0.0),
        crowd.set_goal(gone, arm, Goal::NONE),
        crowd.set_ground(gone, foot, None),
        crowd.set_foot_weight(gone, foot, 0.0),
        crowd.override_basis(gone, hand, Transform::IDENTITY),
        crowd.override_parent_inverse(gone, hand, here),
        crowd.root(gone).map(drop),
        crowd.travel(gone).map(drop),
        crowd.state(gone, BASE).map(drop),
        crowd.speed(gone, BASE).map(drop),
        crowd.weight(gone, BASE).map(drop),
        crowd.goal(gone, arm).map(drop),
        crowd.report(gone, arm).map(drop),
        crowd.basis(gone, hand).map(drop),
        crowd.world(gone, hand).map(drop),
        crowd.skin_matrices(gone).map(drop),
        crowd.world_matrices(gone).map(drop),
    ] {
        assert_says(result, "the character id is stale");
    }

    assert_says(crowd.spawn(Affine3A::NAN), "root matrix of the new character is not finite");
    assert_says(crowd.spawn_each(&[here, Affine3A::NAN]), "root matrix of entry 1 is not finite");
    assert_says(crowd.set_root(id, at(0.0, NAN, 0.0)), "root matrix of character 2v1 is not");
    assert_says(crowd.teleport(id, at(0.0, 0.0, -1e30)), "past the limit of 1e12");
    assert_says(
        crowd.play(id, BASE, Layer::new(3, 0.0)),
        "`base` of character 2v1 is 3, in a set of 3",
    );
    assert_says(crowd.play(id, BASE, Layer::new(0, NAN)), "the time of the layer");
    assert_says(crowd.fade_to(id, BASE, IDLE.with_weight(1.01), 0.1), "between 0 and 1");
    assert_says(crowd.fade_to(id, BASE, IDLE, NAN), "the fade of the layer");
    assert_says(crowd.fade_to(id, BASE, IDLE, -1.0), "the fade of the layer");
    assert_says(crowd.set_speed(id, BASE, NAN), "the speed of the layer");
    assert_says(crowd.set_weight(id, BASE, NAN), "the weight of the layer");
    assert_says(crowd.set_goal(id, arm, Goal::at(Vec3::X).with_pole(Vec3::NAN)), "`arm`");
    // That alone has an effect: it leaves the arm to the clips.
    assert!(!crowd.goal(id, arm).unwrap().target().is_finite());
    crowd.set_goal(id, arm, twin.goal(id, arm).unwrap()).unwrap();
    assert_says(crowd.set_goal(id, foot, Goal::NONE), "tip 1 of `feet` in character 2v1 is a foot");
    assert_says(crowd.set_ground(id, arm, Some(level)), "is no foot");
    assert_says(crowd.set_foot_weight(id, foot, NAN), "between 0 and 1");
    assert_says(
        crowd.set_terrain(Terrain::Plane(GroundPlane::new(Vec3::ZERO, Vec3::Z))),
        "points up",
    );
    assert_says(crowd.override_basis(id, hand, Transform::from_location(Vec3::NAN)), "`hand`");
    assert_says(crowd.override_parent_inverse(id, hand, Affine3A::NAN), "`hand`");
    let huge = Transform { scale: Vec3::splat(1e20), ..Transform::IDENTITY };
    assert_says(crowd.override_basis(id, hand, huge), "basis of `hand` in character");
    assert_says(crowd.override_parent_inverse(id, hand, huge.to_affine()), "past the limit");
    assert_says(crowd.goal(id, foot), "is a foot");
    assert_says(crowd.set_speeds(&[id], BASE, &[0.0, 0.0]), "expected 1 speeds, but found 2");
    assert_says(
        crowd.update_into(STEP, &mut [[0.0; 12]; 50]),
        "expected 51 matrices, but found 50",
    );
    assert_says(crowd.write_into(&mut [[0.0; 12]; 52]), "expected 51 matrices");
    assert_says(crowd.solve(), "needs an `animate`");
    for seconds in [NAN, -STEP, f32::INFINITY] {
        assert_says(crowd.update(seconds), "the time step");
    }
    for late in [Layer::new(9, 0.0), Layer::new(2, NAN), RUN.with_weight(NAN)] {
        let mut playback = Playback::new(IDLE);
        playback.fade_to(WALK, 1.0);
        playback.advance(crowd.character().clips(), 0.5);
        playback.fade_to(late, 1.0);
        assert_says(crowd.set_playback(id, BASE, playback), "of the layer `base`");
    }
    assert_eq!(crowd.all_skin_matrices(), twin.all_skin_matrices());
    assert_same_future(&mut crowd, &mut twin);
}

#[cfg(feature = "serde")]
#[test]
fn a_stored_fade_without_time_left_is_refused() {
    let mut crowd = crowd_of(bare());
    let id = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    let mut playback = Playback::new(IDLE);
    playback.fade_to(WALK, 1.0);
    playback.advance(crowd.character().clips(), 0.5);
    playback.fade_to(RUN, 1.0);
    for (field, seconds) in [("/seconds", 0.0), ("/elapsed", 2.0), ("/waiting/2", -1.0)] {
        let mut stored = serde_json::to_value(playback).unwrap();
        *stored["fader"].pointer_mut(field).unwrap() = seconds.into();
        let received = serde_json::from_value(stored).unwrap();
        assert_says(crowd.set_playback(id, BASE, received), "the fade of the layer `base`");
    }
}

#[test]
fn a_part_that_the_character_lacks_is_refused() {
    let (other, mut crowd) = (crowd_of(full()), crowd_of(bare()));
    let id = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    assert_says(crowd.play(id, other.character().layer("upper").unwrap(), IDLE), "layer id");
    assert_says(crowd.set_goal(id, effector(&other, "arm"), Goal::NONE), "effector id");
    assert_says(crowd.world(id, node(&other, "grip")), "node id");
}

#[test]
fn a_bad_entry_stops_no_other() {
    let mut crowd = crowd_of(full());
    let ids = [1, 2, 3, 4].map(|seed| spawn_busy(&mut crowd, seed));
    crowd.despawn(ids[2]).unwrap();
    let mut twin = crowd.clone();
    let roots = [at(1.0, 0.0, 0.0), Affine3A::NAN, at(3.0, 0.0, 0.0), at(4.0, 0.0, 0.0)];
    let error = crowd.set_roots(&ids, &roots).unwrap_err();
    assert!(matches!(&error, Error::Entries { refused, .. } if refused == &[1, 2]));
    assert_says(Err::<(), _>(error), "2 entries were refused, first entry 1: the root matrix of");
    [0, 3].into_iter().for_each(|index| twin.set_root(ids[index], roots[index]).unwrap());
    assert_same_future(&mut crowd, &mut twin);
}

#[test]
fn rounding_in_a_weight_is_forgiven() {
    let mut crowd = crowd_of(bare());
    let id = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    for (weight, share) in [(1.0 - 0.6 - 0.4, 0.0), (1.0_f32.next_up(), 1.0)] {
        crowd.play(id, BASE, IDLE.with_weight(weight)).unwrap();
        crowd.set_weight(id, BASE, weight).unwrap();
        crowd.update(STEP).unwrap();
        assert_eq!(position(&crowd, id, "gauge").x, share);
    }
}

#[test]
fn extreme_values_that_are_accepted_give_finite_matrices() {
    let mut figure = full();
    figure.root_motion = RootMotionMode::Move;
    on_every_level(|| {
        let (mut crowd, mut random) = (on_a_slope(figure.clone()), Random::new(9));
        let ids: Vec<_> = (0..40).map(|seed| spawn_busy(&mut crowd, seed)).collect();
        for seconds in [0.0, 1e-40, STEP, 1e6, STEP, 0.0, 1e6, STEP] {
            for &id in &ids {
                let mut pick = |values: &[f32]| values[random.below(values.len())];
                let scale = Affine3A::from_scale(Vec3::splat(pick(&[0.0, 1e-20, -1.0, 1.0, 1e12])));
                crowd.set_root(id, at(pick(&[0.0, 1e12]), 0.0, 0.0) * scale).unwrap();
                crowd.set_speed(id, BASE, pick(&[-1e6, 0.0, 1e6])).unwrap();
                let mut clip = Layer::new(2, pick(&[0.0, f32::MIN, f32::MAX]));
                clip.looping = pick(&[0.0, 1.0]) > 0.0;
                crowd.fade_to(id, BASE, clip, pick(&[1e-44, 0.1, f32::MAX])).unwrap();
                let far = Vec3::splat(pick(&[0.0, 1e12, f32::MAX]));
                crowd.set_goal(id, effector(&crowd, "arm"), Goal::at(far)).unwrap();
                crowd.set_goal(id, effector(&crowd, "gaze"), Goal::at(far)).unwrap();
                let ground = GroundPlane::new(far.min(Vec3::splat(1e12)), Vec3::ONE);
                crowd.set_ground(id, feet(&crowd)[0], Some(ground)).unwrap();
            }
            crowd.update(seconds).unwrap();
            for &id in &ids {
                let floats = crowd.skin_matrices(id).unwrap().as_flattened();
                assert!(floats.iter().all(|it| it.is_finite()), "{:?}", crowd.root(id));
            }
        }
    });
}

#[test]
fn a_bad_description_says_which_part_is_wrong() {
    let built = |change: &dyn Fn(&mut CharacterDescription)| {
        let mut figure = full();
        change(&mut figure);
        Character::new(figure).map(drop)
    };
    let socket = |name, parent| SocketDescription::new(name, parent, Transform::IDENTITY);
    assert_says(
        built(&|it| it.ik.push(IkDescription::aim("eyes", "neck", "Head\n"))),
        "in the solver `eyes`: `Head\\n` is not the name of any node",
    );
    assert_says(
        built(&|it| it.ik.push(IkDescription::two_bone("leg", "neck", "left ankle"))),
        "in the solver `leg`: ",
    );
    assert_says(
        built(&|it| _ = it.rig.add("neck", None, Transform::IDENTITY).unwrap()),
        "in the solver `gaze`: `neck` is the name of several nodes",
    );
    assert_says(built(&|it| it.ik.push(it.ik[0].clone())), "`arm` is the name of several solvers");
    assert_says(built(&|it| it.layers.push(LayerDescription::new("base"))), "several layers");
    assert_says(built(&|it| it.layers[0].mask[0].1 = 2.0), "in the layer `upper`: a mask's weight");
    assert_says(
        built(&|it| it.layers[1].weight = jointwise::crowd::Amount::Fixed(NAN)),
        "in the layer `breath`: the weight",
    );
    assert_says(built(&|it| it.sockets.push(socket("head", "neck"))), "name of another node");
    assert_says(built(&|it| it.sockets.push(socket("hat", "top"))), "in the socket `hat`: `top`");
    assert_says(built(&|it| it.exposed = Exposed::Named(vec!["x".into()])), "exposed nodes: `x`");
    assert_says(built(&|it| it.rig = Rig::new()), "in the clip `idle`: the node id is stale");
}

#[test]
fn a_bad_height_field_is_refused() {
    let field = |spacing, columns, heights| HeightField::new(Vec3::ZERO, spacing, columns, heights);
    assert_says(field(Vec2::ONE, 2, &[0.0; 5]), "5 heights in 2 columns");
    assert_says(field(Vec2::ONE, 0, &[]), "0 heights in 0 columns");
    assert_says(field(Vec2::ONE, 4, &[0.0; 4]), "at least 2 by 2");
    assert_says(field(Vec2::X, 2, &[0.0; 4]), "spacing must be above 0");
    assert_says(field(Vec2::ONE, 2, &[0.0, 0.0, NAN, 0.0]), "row 1, column 0 is not finite");
}
