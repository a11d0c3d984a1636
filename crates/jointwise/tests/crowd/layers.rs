//! Fades, layers and masks. A gauge's location is the shares of idle, walk and run in the pose.

use jointwise::crowd::LayerDescription;
use jointwise::glam::{Quat, Vec3, vec3};
use jointwise::{CharacterId, Crowd, Layer};
use jointwise_testkit::Random;

use crate::figure::*;

fn shares(crowd: &Crowd, id: CharacterId, gauge: &str) -> Vec3 {
    crowd.basis(id, node(crowd, gauge)).unwrap().location
}

fn idler(mut crowd: Crowd) -> (Crowd, CharacterId) {
    let id = crowd.spawn_each(&[at(0.0, 0.0, 0.0); 2]).unwrap()[1];
    crowd.play(id, BASE, IDLE).unwrap();
    crowd.update(0.0).unwrap();
    (crowd, id)
}

#[test]
fn a_fade_is_even_and_takes_its_seconds_at_any_speed() {
    on_every_level(|| {
        for speed in [1.0, 0.0, -2.0] {
            let (mut crowd, id) = idler(crowd_of(bare()));
            crowd.set_speed(id, BASE, speed).unwrap();
            crowd.fade_to(id, BASE, WALK, 0.2).unwrap();
            for frame in 1..=12 {
                crowd.update(STEP).unwrap();
                let walk = frame as f32 / 12.0;
                assert_near(shares(&crowd, id, "gauge"), vec3(1.0 - walk, walk, 0.0), 1e-5);
            }
            let [only] = Vec::from_iter(crowd.playing(id).unwrap())[..] else { panic!() };
            assert_eq!((only.clip, only.weight), (Some(1), 1.0));
            assert!((only.time - (0.2 * speed).rem_euclid(1.0)).abs() < 1e-5);
        }
    });
}

#[test]
fn however_fades_are_interrupted_the_pose_never_jumps_and_the_last_arrives_on_time() {
    let mut random = Random::new(3);
    for _ in 0..200 {
        let (mut crowd, id) = idler(crowd_of(bare()));
        let mut last = Vec3::X;
        let mut run = |crowd: &mut Crowd, frames: usize| {
            for _ in 0..frames {
                crowd.update(STEP).unwrap();
                let now = shares(crowd, id, "gauge");
                // An even fade of 0.25 s moves a share by a fifteenth in a frame.
                assert!((now - last).abs().max_element() < 2.0 / 15.0, "from {last} to {now}");
                assert!(now.min_element() > -1e-6 && now.element_sum() < 1.0 + 1e-5, "{now}");
                last = now;
            }
        };
        let mut clip = IDLE;
        for _ in 0..8 {
            run(&mut crowd, random.below(12));
            clip = Layer::new(random.below(3), [0.0, 0.5][random.below(2)]);
            clip = clip.with_weight([1.0, 1.0, 0.5, 0.0][random.below(4)]);
            clip.looping = random.chance(0.7);
            crowd.fade_to(id, BASE, clip, 0.25).unwrap();
        }
        run(&mut crowd, 15);
        assert_near(shares(&crowd, id, "gauge"), Vec3::AXES[clip.clip] * clip.weight, 1e-6);
    }
}

#[test]
fn asking_in_every_frame_is_asking_once() {
    for clip in [WALK, Layer::new(1, 0.0), Layer::new(1, 0.3).looping(), IDLE] {
        let (mut once, id) = idler(crowd_of(bare()));
        let mut always = once.clone();
        once.fade_to(id, BASE, clip, 0.2).unwrap();
        for _ in 0..40 {
            always.fade_to(id, BASE, clip, 0.2).unwrap();
            always.update(STEP).unwrap();
            once.update(STEP).unwrap();
            assert_eq!(position(&always, id, "head"), position(&once, id, "head"));
        }
        assert_eq!(shares(&always, id, "gauge"), Vec3::AXES[clip.clip]);
    }
}

#[test]
fn nor_does_a_clip_start_again_when_a_frame_takes_several_steps() {
    for steps in [&[STEP / 2.0; 2][..], &[STEP; 5], &[0.0, 0.0, STEP], &[0.2]] {
        let (mut crowd, id) = idler(crowd_of(bare()));
        for _ in 0..70 {
            crowd.fade_to(id, BASE, Layer::new(1, 0.0), 0.05).unwrap();
            steps.iter().for_each(|&seconds| crowd.update(seconds).unwrap());
        }
        assert_eq!(position(&crowd, id, "hips").z, 1.0, "{steps:?}");
    }
}

#[test]
fn asking_again_with_less_time_shortens_the_fade() {
    for (slow, weight) in [(10.0, 1.0), (10.0, 0.9), (1e9, 0.0), (f32::MAX, 0.0)] {
        for is_queued in [false, true] {
            let (mut crowd, id) = idler(crowd_of(bare()));
            if is_queued {
                crowd.fade_to(id, BASE, WALK, 1.0).unwrap();
                crowd.update(0.5).unwrap();
            }
            crowd.fade_to(id, BASE, RUN, slow).unwrap();
            let mut last = shares(&crowd, id, "gauge");
            for _ in 0..15 {
                crowd.fade_to(id, BASE, RUN.with_weight(weight), 0.25).unwrap();
                crowd.update(STEP).unwrap();
                let now = shares(&crowd, id, "gauge");
                assert_near(now, last, 2.0 / 15.0);
                last = now;
            }
            assert_near(last, Vec3::Z * weight, 1e-6);
        }
    }
}

#[test]
fn a_weight_that_changes_in_every_frame_does_not_put_the_arrival_off() {
    let (mut crowd, id) = idler(crowd_of(bare()));
    for frame in 0..14 {
        crowd.fade_to(id, BASE, WALK.with_weight(0.8 + 0.01 * frame as f32), 0.2).unwrap();
        crowd.update(STEP).unwrap();
    }
    assert_eq!(shares(&crowd, id, "gauge").x, 0.0);
}

#[test]
fn a_clip_that_does_not_loop_starts_again_when_it_is_asked_for_anew() {
    let (mut crowd, id) = idler(crowd_of(bare()));
    for _ in 0..2 {
        crowd.fade_to(id, BASE, Layer::new(1, 0.0), 0.1).unwrap();
        (0..3).for_each(|_| crowd.update(0.25).unwrap());
        assert_eq!(position(&crowd, id, "hips").z, 0.75);
    }
}

#[test]
fn turning_back_takes_up_the_clip_that_was_leaving() {
    let (mut crowd, id) = idler(crowd_of(bare()));
    crowd.fade_to(id, BASE, WALK, 0.5).unwrap();
    crowd.update(0.375).unwrap();
    crowd.fade_to(id, BASE, IDLE, 0.5).unwrap();
    crowd.update(0.25).unwrap();
    assert_near(shares(&crowd, id, "gauge"), vec3(0.625, 0.375, 0.0), 1e-6);
    assert_eq!(crowd.playing(id).unwrap().next().unwrap().time, 0.625);
}

#[test]
fn a_clip_that_held_at_its_end_plays_back_at_once() {
    let (mut crowd, id) = idler(crowd_of(bare()));
    crowd.play(id, BASE, Layer::new(1, 0.0)).unwrap();
    for (speed, seconds, z) in
        [(1.0, 5.0, 1.0), (-1.0, 0.25, 0.75), (-1.0, 5.0, 0.0), (1.0, 0.5, 0.5)]
    {
        crowd.set_speed(id, BASE, speed).unwrap();
        crowd.update(seconds).unwrap();
        assert_eq!(position(&crowd, id, "hips").z, z);
    }
}

#[test]
fn a_layers_clips_get_their_shares_times_its_weight_and_its_mask() {
    on_every_level(|| {
        let mut figure = bare();
        figure.layers.push(LayerDescription::new("upper").with_mask("chest", 0.5));
        let (mut crowd, id) = idler(crowd_of(figure));
        let upper = crowd.character().layer("upper").unwrap();
        crowd.set_weight(id, upper, 0.8).unwrap();
        let mut expect = |clip, seconds, walk: f32, run: f32| {
            crowd.fade_to(id, upper, clip, 1.0).unwrap();
            crowd.update(seconds).unwrap();
            let (walk, run) = (0.4 * walk, 0.4 * run);
            assert_near(shares(&crowd, id, "chest gauge"), vec3(1.0 - walk - run, walk, run), 1e-6);
            assert_eq!(shares(&crowd, id, "gauge"), Vec3::X);
        };
        expect(WALK, 0.25, 0.25, 0.0);
        expect(WALK, 0.75, 1.0, 0.0);
        expect(RUN, 0.25, 0.75, 0.25);
        expect(RUN.with_weight(0.0), 0.5, 0.375, 0.125);
        expect(RUN.with_weight(0.0), 0.5, 0.0, 0.0);
    });
}

#[test]
fn an_additive_layer_adds_both_clips_of_its_fade() {
    on_every_level(|| {
        let (mut crowd, id) = idler(crowd_of(full()));
        let breath = crowd.character().layer("breath").unwrap();
        crowd.play(id, breath, WALK).unwrap();
        crowd.fade_to(id, breath, RUN, 2.0).unwrap();
        crowd.update(0.5).unwrap();
        assert!((position(&crowd, id, "hips").z - (0.75 * 0.5 + 0.25 * 1.5)).abs() < 1e-6);
        let sway = Quat::from_rotation_x(0.2 + 0.75 * 0.3 + 0.25 * 0.4);
        assert!(crowd.basis(id, node(&crowd, "chest")).unwrap().rotation.abs_diff_eq(sway, 2e-4));
    });
}

#[cfg(feature = "serde")]
#[test]
fn a_stored_playback_goes_on_where_it_was() {
    use jointwise::clip::Playback;
    let (mut crowd, id) = idler(crowd_of(bare()));
    let layer = |clip| serde_json::json!({"clip": clip, "time": 0.5, "weight": 1, "looping": true});
    let fade = serde_json::json!({"to": layer(1), "seconds": 2, "progress": 0.25});
    // As version 0.1.0 wrote them.
    for (fade, expected) in [(None, Vec3::X), (Some(fade), Vec3::Y * 0.5 + Vec3::X * 0.5)] {
        let stored = serde_json::json!({"base": layer(0), "fade": fade});
        let mut playback: Playback = serde_json::from_value(stored).unwrap();
        crowd.set_playback(id, BASE, playback).unwrap();
        crowd.update(0.5).unwrap();
        assert_near(shares(&crowd, id, "gauge"), expected, 1e-6);

        playback.fade_to(RUN, 1.0);
        let bytes = bincode::serialize(&playback).unwrap();
        assert_eq!(bincode::deserialize::<Playback>(&bytes).unwrap(), playback);
    }
}
