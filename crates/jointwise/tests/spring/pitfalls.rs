//! The same motion at any frame rate and scale, and through a jump.

use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise_testkit::Random;

use crate::common::{Subject, along_x, dash, frames, widest_angle};
use crate::levels::on_every_level;

fn eased(time: f64) -> Affine3A {
    let share = (2.0 * time).min(1.0);
    along_x(share * share * (3.0 - 2.0 * share))
}

#[test]
fn tips_agree_within_2_mm_at_any_frame_rate() {
    on_every_level(|| {
        for (name, path) in [("even", dash as fn(f64) -> Affine3A), ("eased", eased)] {
            let finest = Subject::braid().follow(&frames(240.0, 2.0), path);
            assert!(finest[24].distance(path(0.1).transform_point3(Vec3::NEG_Y * 0.3)) > 0.03);
            for every in [8, 5, 4, 2] {
                let tips = Subject::braid().follow(&frames(240.0 / every as f64, 2.0), path);
                let pairs = tips.iter().zip(finest.iter().step_by(every));
                let worst = pairs.map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
                assert!(worst < 2e-3, "{name}, {} fps: {worst} m", 240 / every);
            }
        }
    });
}

#[test]
fn uneven_steps_give_the_same_motion() {
    let finest = Subject::braid().follow(&frames(1000.0, 2.0), dash);
    for seed in 0..20 {
        let mut random = Random::new(seed);
        // The corner of the path is among them, since no step can know of one within it.
        let chance = [0.01, 0.05, 0.3][seed as usize % 3];
        let ticks =
            Vec::from_iter((0..=2000).filter(|tick| tick % 500 == 0 || random.chance(chance)));
        let times = Vec::from_iter(ticks.iter().map(|&tick| tick as f64 / 1000.0));
        for (tip, tick) in Subject::braid().follow(&times, dash).into_iter().zip(ticks) {
            assert!(
                tip.distance(finest[tick]) < 2e-3,
                "{}, seed {seed}",
                tip.distance(finest[tick])
            );
        }
    }
}

#[test]
fn steps_of_no_time_and_of_almost_none_change_nothing() {
    let (mut plain, mut stuttering) = (Subject::braid(), Subject::braid());
    let expected = plain.follow(&frames(60.0, 1.0), dash);
    let after = |time: f64| [time, time, time + 1e-9, time + 2e-6, time + 1e-4];
    let times = Vec::from_iter(frames(60.0, 1.0).into_iter().flat_map(after));
    for (tip, expected) in stuttering.follow(&times, dash).into_iter().step_by(5).zip(expected) {
        assert!(tip.distance(expected) < 1e-3, "{tip}, not {expected}");
    }
}

#[test]
fn after_a_very_long_step_it_has_settled() {
    for seconds in [3.0, 100.0, 1e6, 1e30] {
        let mut subject = Subject::braid();
        subject.follow(&frames(60.0, 0.1), dash);
        subject.step(along_x(1.0), seconds);
        assert!(subject.tip().distance(Vec3::new(1.0, -0.3, 0.0)) < 1e-4, "{seconds} s");
    }
}

#[test]
fn a_teleport_leaves_the_local_pose_as_it_would_have_been() {
    let far = along_x(100.0);
    let turned = far
        * Affine3A::from_scale_rotation_translation(
            Vec3::splat(3.0),
            Quat::from_rotation_y(2.5),
            Vec3::Z,
        );
    on_every_level(|| {
        for (jump, how) in
            [far, turned].into_iter().flat_map(|it| [(it, "told"), (it, "at once"), (it, "untold")])
        {
            let (mut stayed, mut jumped) = (Subject::braid(), Subject::braid());
            for (frame, time) in frames(60.0, 1.5).into_iter().enumerate() {
                match (frame, how) {
                    (10, "told") => jumped.state.teleport(0, jump).unwrap(),
                    (10, "at once") => jumped.step(jump * dash(9.0 / 60.0), 0.0),
                    _ => {}
                }
                stayed.step(dash(time), 1.0 / 60.0);
                jumped.step(if frame < 10 { dash(time) } else { jump * dash(time) }, 1.0 / 60.0);
                let angle = widest_angle(&stayed.rotations(), &jumped.rotations());
                assert!(angle < 1e-3, "{how}: {angle} in frame {frame}");
            }
        }
    });
}

#[test]
fn a_chain_that_trails_in_the_air_stays_so_through_a_jump() {
    for (relative, is_told) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut stayed =
            Subject::chain(3, Vec3::NEG_Y * 0.1, |it| (it.drag, it.relative) = (10.0, relative));
        let mut jumped = stayed.clone();
        for (frame, time) in frames(60.0, 1.0).into_iter().enumerate() {
            if frame == 20 && is_told {
                jumped.state.cut(0).unwrap();
            }
            stayed.step(along_x(time), 1.0 / 60.0);
            jumped.step(along_x(time + if frame < 20 { 0.0 } else { 100.0 }), 1.0 / 60.0);
            let angle = widest_angle(&stayed.rotations(), &jumped.rotations());
            assert!(angle < 1e-3, "{angle} in frame {frame}");
        }
        assert!(stayed.tip().x < 0.95);
    }
}

#[test]
fn a_scaled_or_mirrored_chain_swings_by_the_same_angles_and_starts_at_rest() {
    let scales = [8.0, 0.2, 1e-3, 1e3].map(Vec3::splat);
    on_every_level(|| {
        for scale in scales.into_iter().chain([Vec3::new(-2.0, 2.0, 2.0)]) {
            let (mut plain, mut scaled) = (Subject::braid(), Subject::braid());
            for time in frames(60.0, 1.5) {
                plain.step(dash(time), 1.0 / 60.0);
                scaled.step(Affine3A::from_scale(scale) * dash(time), 1.0 / 60.0);
                assert!(widest_angle(&plain.rotations(), &scaled.rotations()) < 1e-4, "{scale}");
                assert!(
                    time > 0.0 || widest_angle(&scaled.rotations(), &[Quat::IDENTITY; 4]) < 1e-6
                );
            }
        }
    });
}

#[test]
fn a_long_chain_swings_about_as_wide_as_a_rod_at_most_and_comes_to_rest() {
    for (bones, damping, rate) in [(30, 0.5, 9.0), (30, 0.5, 6.0), (8, 0.1, 12.0), (4, 0.1, 11.0)] {
        let sway = |time: f64| 0.001 * (1.0 - (rate * time.min(std::f64::consts::TAU)).cos());
        let widest = |bones: usize| {
            let mut subject = Subject::chain(bones, Vec3::NEG_Y * 0.03, |it| it.damping = damping);
            let times = frames(60.0, 16.0);
            let tips = subject.follow(&times, |time| along_x(sway(time)));
            assert!(subject.tip().x.abs() < 1e-5);
            let trails = tips.iter().zip(times).map(|(tip, time)| tip.x - sway(time) as f32);
            trails.fold(0.0, |widest, trail| trail.abs().max(widest))
        };
        assert!(widest(bones) < 1.5 * widest(1) * bones as f32, "{bones} bones, {damping}");
    }
}

#[test]
fn a_chain_moves_alike_however_many_bones_it_has_and_ties_no_knot() {
    for (frequency, damping, gravity) in [(2.0, 0.5, 0.0), (2.0, 0.1, 0.0), (0.0, 0.3, 1.0)] {
        let tips = [8, 20, 100].map(|bones| {
            let mut subject = Subject::chain(bones, Vec3::NEG_Y * 0.5 / bones as f32, |it| {
                (it.frequency, it.damping, it.gravity) = (frequency, damping, gravity);
            });
            Vec::from_iter(frames(60.0, 3.0).into_iter().map(|time| {
                subject.step(dash(time), 1.0 / 60.0);
                let span = subject.tip().distance(dash(time).translation.into());
                assert!(span > 0.4, "{bones} bones span {span} m at {time} s and {frequency} Hz");
                subject.tip()
            }))
        });
        for (fewer, within) in [(&tips[0], 0.05), (&tips[1], 0.02)] {
            let worst = fewer.iter().zip(&tips[2]).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
            assert!(worst < within, "{worst} m at {frequency} Hz and {damping}");
        }
    }
}

#[test]
fn jolts_do_not_fold_a_short_bone_over() {
    on_every_level(|| {
        for (seed, damping) in (0..12).zip([0.5, 0.2].into_iter().cycle()) {
            let mut random = Random::new(seed);
            let mut ear = Subject::chain(1, Vec3::Y * 0.1, |it| it.damping = damping);
            let (mut place, mut velocity, mut widest) = (Vec3::ZERO, Vec3::ZERO, 0.0f32);
            for frame in 0..240 {
                if frame % 8 == 1 {
                    velocity = random.vector(-2.0, 2.0);
                }
                place += velocity / 60.0;
                ear.step(Affine3A::from_translation(place), 1.0 / 60.0);
                widest = widest.max((ear.tip() - place).angle_between(Vec3::Y).to_degrees());
            }
            assert!((60.0..100.0).contains(&widest), "{widest}° with seed {seed}");
        }
    });
}

#[test]
fn a_braid_that_is_turned_upside_down_soon_hangs_again() {
    let mut braid = Subject::chain(3, Vec3::NEG_Y * 0.1, |it| {
        (it.frequency, it.damping, it.gravity) = (0.5, 0.3, 1.0);
    });
    let roll = |time: f64| Affine3A::from_rotation_z(3.0 * (2.0 * time as f32).min(1.0));
    braid.follow(&frames(60.0, 1.5), roll);
    assert!(braid.tip().y < -0.29, "{}", braid.tip());
}
