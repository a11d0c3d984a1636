//! Masks that fade, references, model space and morph weights.

use jointwise::clip::{Curve, Interpolation::Linear};
use jointwise::crowd::{
    Amount, CharacterDescription, LayerDescription, ReferencePose, StateDescription,
};
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::{Clip, Layer, Track};
use jointwise_testkit::Random;

use crate::animated::*;
use crate::figure::*;

/// Over a second, each joint turns from the first of its rotations to the second.
fn turning(figure: &CharacterDescription, name: &str, turns: &[(&str, [Quat; 2])]) -> Clip {
    let track = |(joint, ends): &(&str, [Quat; 2])| {
        Track::rotation(figure.rig.find(joint).unwrap(), Linear, &[0.0, 1.0], ends).unwrap()
    };
    Clip::new(name, turns.iter().map(track).collect()).unwrap()
}

fn pitch(degrees: f32) -> [Quat; 2] {
    [Quat::from_rotation_x(degrees.to_radians()); 2]
}

#[track_caller]
fn assert_pitch(hero: &Hero, joint: &str, degrees: f32) {
    let found = hero.crowd.basis(hero.id, node(&hero.crowd, joint)).unwrap().rotation;
    assert!(
        found.abs_diff_eq(pitch(degrees)[0], 2e-4),
        "{joint}: {}°",
        2.0 * found.x.asin().to_degrees()
    );
}

/// With the clips `under` and `over`, each as the only state of its layer.
fn layered(
    mut figure: CharacterDescription,
    clips: [Clip; 2],
    layer: LayerDescription,
) -> CharacterDescription {
    figure.clips = clips.into();
    figure.states = vec![
        StateDescription::clip("under", "under"),
        StateDescription::clip("over", "over").in_layer(&layer.name),
    ];
    figure.layers.push(layer);
    figure
}

#[test]
fn fading_to_a_smaller_mask_or_to_fewer_tracks_lets_the_rest_go_smoothly() {
    on_every_level(|| {
        for by_mask in [true, false] {
            let figure = bare();
            let whole = [("neck", pitch(40.0)), ("shoulder", pitch(30.0))];
            let clips = [
                turning(&figure, "under", &[("neck", pitch(10.0))]),
                turning(&figure, "over", &whole),
            ];
            let mut figure =
                layered(figure, clips, LayerDescription::new("upper").with_mask("chest", 1.0));
            figure.clips.push(turning(&figure, "arms", &whole[usize::from(!by_mask)..]));
            figure.states.push(StateDescription::clip("arms", "arms").in_layer("upper"));
            figure.states[2].mask.extend(by_mask.then(|| ("shoulder".into(), 1.0)));
            let mut hero = Hero::new(figure);
            hero.go_to("arms", 1.0);
            for (step, neck) in [(0.0, 40.0), (0.5, 25.0), (0.498, 10.0), (0.1, 10.0)] {
                hero.run(step, 1);
                assert_pitch(&hero, "neck", neck);
                assert_pitch(&hero, "shoulder", 30.0);
            }
        }
    });
}

#[test]
fn an_additive_layer_adds_its_difference_from_the_chosen_pose() {
    on_every_level(|| {
        let references = [
            (ReferencePose::Start, 10.0),
            (ReferencePose::Rest, 50.0),
            (ReferencePose::Clip("ready".into()), 35.0),
        ];
        for ((reference, degrees), model_space) in
            references.iter().flat_map(|it| [(it, false), (it, true)])
        {
            let figure = bare();
            let under =
                turning(&figure, "under", &[("neck", pitch(10.0)), ("shoulder", pitch(5.0))]);
            let clips = [under, turning(&figure, "over", &[("neck", pitch(40.0))])];
            let mut figure = layered(figure, clips, LayerDescription::new("lean").additive());
            figure.clips.push(turning(
                &figure,
                "ready",
                &[("neck", pitch(15.0)), ("shoulder", pitch(60.0))],
            ));
            (figure.layers[0].reference, figure.layers[0].model_space) =
                (reference.clone(), model_space);
            let mut hero = Hero::new(figure);
            hero.run(0.3, 1);
            assert_pitch(&hero, "neck", *degrees);
            assert_pitch(&hero, "shoulder", 5.0);
        }
    });
}

#[test]
fn in_model_space_a_joint_points_as_in_its_own_clip_whatever_the_hips_do() {
    on_every_level(|| {
        let mut random = Random::new(9);
        for round in 0..20 {
            let mut figure = bare();
            let [chest, neck] = ["chest", "neck"].map(|name| figure.rig.find(name).unwrap());
            let mut turn = || Quat::from_scaled_axis(random.vector(-0.6, 0.6));
            figure.rig.set_parent_inverse(chest, Affine3A::from_quat(turn())).unwrap();
            let clips = ["under", "over"].map(|name| {
                turning(
                    &figure,
                    name,
                    &["hips", "chest", "neck"].map(|joint| (joint, [turn(), turn()])),
                )
            });
            let (weight, is_additive) = ([1.0, 0.5][round % 2], round % 4 > 1);
            let mut layer = LayerDescription::new("upper").with_mask("chest", 1.0);
            (layer.model_space, layer.additive, layer.weight) =
                (true, is_additive, Amount::Fixed(weight));
            let figure = layered(figure, clips, layer);
            let facing = |hero: &Hero, joint| {
                Quat::from_affine3a(&hero.crowd.world(hero.id, joint).unwrap())
            };
            let [under, over, start] = [(0, 0.4), (1, 0.4), (1, 0.0)].map(|(clip, time)| {
                let mut alone =
                    Hero::new(CharacterDescription::new(figure.rig.clone(), figure.clips.clone()));
                alone.crowd.play(alone.id, BASE, Layer::new(clip, time)).unwrap();
                alone.run(0.0, 1);
                alone
            });
            let mut hero = Hero::new(figure);
            hero.run(0.4, 1);
            for joint in [chest, neck] {
                let [under, over, start] = [&under, &over, &start].map(|it| facing(it, joint));
                let goal = if is_additive { over * start.inverse() * under } else { over };
                assert!(facing(&hero, joint).dot(under.slerp(goal, weight)).abs() > 1.0 - 1e-6);
            }
            let knee = |hero: &Hero| position(&hero.crowd, hero.id, "left knee");
            assert_eq!(knee(&hero), knee(&under));
        }
    });
}

/// The hips turn by 1 radian under the layer, whose clip has `turns`.
fn over_turned_hips(turns: &[(&str, [Quat; 2])], mask: Option<&str>) -> CharacterDescription {
    let figure = bare();
    let under = turning(&figure, "under", &[("hips", [Quat::from_rotation_y(1.0); 2])]);
    let clips = [under, turning(&figure, "over", turns)];
    let mut layer = LayerDescription::new("upper");
    layer.mask.extend(mask.map(|node| (node.into(), 1.0)));
    layer.model_space = true;
    layered(figure, clips, layer)
}

#[track_caller]
fn assert_faces(hero: &Hero, joint: &str, expected: Quat) {
    let world = hero.crowd.world(hero.id, node(&hero.crowd, joint)).unwrap();
    let found = Quat::from_affine3a(&world);
    assert!(found.dot(expected).abs() > 1.0 - 1e-6, "{joint}: {found} is not {expected}");
}

#[test]
fn so_it_does_if_its_clip_has_no_keys_for_the_hips_or_only_its_state_masks_them() {
    on_every_level(|| {
        let (hips, bow) = (Quat::from_rotation_y(1.0), pitch(30.0));
        let lean = [Quat::from_rotation_z(0.4); 2];
        let keyless = over_turned_hips(&[("chest", bow)], Some("chest"));
        let mut masked = over_turned_hips(&[("hips", lean), ("chest", bow)], None);
        masked.states[1].mask.push(("chest".into(), 1.0));
        for (mut figure, chest) in [(keyless, bow[0]), (masked, lean[0] * bow[0])] {
            figure.states.push(StateDescription::new("none").in_layer("upper"));
            let mut hero = Hero::new(figure);
            hero.run(0.1, 1);
            assert_faces(&hero, "hips", hips);
            assert_faces(&hero, "chest", chest);
            assert_faces(&hero, "shoulder", chest);
            hero.go_to("none", 0.5);
            hero.run(0.25, 1);
            assert_faces(&hero, "chest", chest.slerp(hips, 0.5));
        }
    });
}

#[test]
fn in_model_space_a_joint_that_its_clip_leaves_out_rides_on_its_parent() {
    let mut hero = Hero::new(over_turned_hips(&[("neck", pitch(30.0))], Some("chest")));
    hero.run(0.1, 1);
    assert_faces(&hero, "chest", Quat::from_rotation_y(1.0));
    assert_faces(&hero, "neck", pitch(30.0)[0]);
}

#[test]
fn in_model_space_nothing_builds_up_in_a_joint_that_no_clip_turns() {
    let lean = [Quat::from_rotation_z(0.4); 2];
    for is_additive in [false, true] {
        let mut figure = over_turned_hips(&[("hips", lean)], Some("chest"));
        if is_additive {
            (figure.layers[0].additive, figure.layers[0].reference) = (true, ReferencePose::Rest);
        }
        let under = if is_additive { Quat::from_rotation_y(1.0) } else { Quat::IDENTITY };
        let mut hero = Hero::new(figure);
        for _ in 0..3 {
            hero.run(STEP, 1);
            assert_faces(&hero, "chest", lean[0] * under);
        }
    }
}

#[test]
fn morph_weights_blend_add_and_follow_the_mask_of_the_joint_that_carries_them() {
    let mut figure = fighter([]);
    let [face, head] = ["gauge", "head"].map(|name| figure.rig.find(name));
    let keyed = |clip: Clip, first, width, values: &[f32]| {
        clip.with_morphs(
            face.unwrap(),
            first,
            Curve::new(Linear, width, [0.0, 1.0], values).unwrap(),
        )
        .unwrap()
    };
    figure.morphs.push((face.unwrap(), vec![0.1, 0.2, 0.3]));
    figure.morph_joints = vec![head, None, head];
    figure.clips[1] = keyed(figure.clips[1].clone(), 0, 1, &[0.5, 0.5]);
    let talk = keyed(Clip::new("talk", Vec::new()).unwrap(), 1, 2, &[1.0, 1.0, 1.0, 0.0]);
    figure.clips.extend([talk, keyed(Clip::new("smile", Vec::new()).unwrap(), 0, 1, &[0.0, 1.0])]);
    figure.layers.push(LayerDescription::new("face").with_mask("head", 0.5));
    figure.layers.push(LayerDescription::new("mood").additive());
    figure.states.push(StateDescription::clip("talk", "talk").in_layer("face"));
    figure.states.push(StateDescription::clip("smile", "smile").in_layer("mood"));
    let mut hero = Hero::new(figure);
    assert_eq!(hero.crowd.morph_weights(hero.id).unwrap(), [0.1, 0.2, 0.3]);
    hero.go_to("walk", 0.5);
    hero.run(0.25, 1);
    let weights = hero.crowd.morph_weights(hero.id).unwrap();
    assert_near(Vec3::from_slice(weights), Vec3::new(0.3 + 0.25, 0.2, (0.3 + 0.75) / 2.0), 1e-6);
    assert_eq!(&hero.crowd.all_morph_weights()[3 * hero.id.index()..], weights);
    assert_near(hero.gauge("gauge"), Vec3::new(0.5, 0.5, 0.0), 1e-6);
}
