//! What is refused, and what heals.

use jointwise::glam::{Affine3A, Vec3};
use jointwise::spring::{Collider, Spring, SpringState, Springs};
use jointwise::{Error, Poses, Unparenting};

use crate::common::{Subject, chain, dash, frames};
use crate::levels::on_every_level;

#[test]
fn settings_out_of_range_are_refused_by_name() {
    let (rig, nodes) = chain(2, Vec3::X);
    let refusal = |spoil: fn(&mut Spring)| {
        let mut spring = Spring::new(nodes[1]);
        spoil(&mut spring);
        Springs::new(&rig, &[spring], &[]).unwrap_err().to_string()
    };
    assert_eq!(
        refusal(|it| it.frequency = -1.0),
        "in the spring `bone1`: `frequency` is -1.0, and must be from 0 to 1e9"
    );
    assert!(refusal(|it| it.damping = f32::NAN).contains("`damping`"));
    assert!(refusal(|it| it.gravity = f32::INFINITY).contains("`gravity`"));
    assert!(refusal(|it| it.wind = Vec3::NAN).contains("`wind`"));
    assert!(refusal(|it| it.colliders = vec![0]).contains("collider 0 is not in the list"));
    assert!(Springs::new(&rig, &[], &[Collider::sphere(nodes[0], Vec3::ZERO, -1.0)]).is_err());

    let (rig, nodes) = chain(1001, Vec3::X);
    let mut spring = Spring::new(nodes[0]);
    spring.colliders = vec![0; 1000];
    let crowded = Springs::new(&rig, &[spring], &[Collider::sphere(None, Vec3::ZERO, 1.0)]);
    assert!(matches!(crowded, Err(Error::TooMany { .. })));
}

#[test]
fn a_swing_refuses_input_that_does_not_fit() {
    let Subject { springs, mut poses, mut state, nodes, .. } = Subject::braid();
    for seconds in [-1.0, f32::NAN, f32::INFINITY] {
        assert!(poses.run(springs.swing(&mut state, seconds)).is_err());
    }
    assert!(poses.run(springs.swing(&mut state, 0.1).with_gravity(Vec3::NAN)).is_err());
    assert!(poses.run(springs.swing(&mut state, 0.1).with_weights(&[1.0; 2])).is_err());
    assert!(poses.run(springs.swing(&mut state, 0.1).with_weights(&[f32::NAN])).is_err());
    assert!(
        poses.run(springs.swing(&mut state, 0.1).with_obstacles(&[Affine3A::IDENTITY])).is_err()
    );
    let mut of_two = SpringState::new(&springs, &Poses::new(poses.rig(), 2));
    assert!(poses.run(springs.swing(&mut of_two, 0.1)).is_err());
    let mut foreign = Subject::chain(5, Vec3::X, |_| {}).state;
    assert!(poses.run(springs.swing(&mut foreign, 0.1)).is_err());
    assert!(state.teleport(1, Affine3A::IDENTITY).is_err() && state.swap_remove(1).is_err());
    poses.unparent(nodes[3], Unparenting::Clear).unwrap();
    let error = poses.run(springs.swing(&mut state, 0.1)).unwrap_err();
    assert!(error.to_string().contains("has come apart"), "{error}");
}

#[test]
fn a_flat_or_overflowing_frame_spoils_no_later_one() {
    let roots = [Vec3::ZERO, Vec3::new(1.0, 0.0, 1.0), Vec3::splat(3e38), Vec3::splat(1e-25)];
    let roots =
        roots.map(Affine3A::from_scale).into_iter().chain([Affine3A::from_translation(Vec3::MAX)]);
    for bad in roots {
        on_every_level(|| {
            let mut subject = Subject::braid();
            subject.follow(&frames(60.0, 0.1), dash);
            for root in [bad, bad].into_iter().chain([dash(1.0); 240]) {
                subject.step(root, 1.0 / 60.0);
                assert!(subject.rotations().iter().all(|it| it.is_normalized()), "{bad}");
            }
            assert!(subject.tip().distance(Vec3::new(1.0, -0.3, 0.0)) < 1e-4, "{bad}");
            let times = frames(60.0, 0.5);
            let again = subject.follow(&times, |time| dash(1.0) * dash(time));
            for (tip, expected) in again.into_iter().zip(Subject::braid().follow(&times, dash)) {
                assert!(tip.distance(expected + Vec3::X) < 1e-3, "{bad}");
            }
        });
    }
}

#[test]
fn an_obstacle_that_is_not_finite_touches_nothing() {
    let (rig, nodes) = chain(3, Vec3::NEG_Y * 0.1);
    let mut spring = Spring::new(nodes[0]);
    spring.colliders = vec![0];
    let mut subject = Subject::new(&rig, &[spring], &[Collider::sphere(None, Vec3::ZERO, 0.1)]);
    subject.obstacles[0] = Affine3A::NAN;
    let times = frames(60.0, 1.0);
    assert_eq!(subject.follow(&times, dash), Subject::braid().follow(&times, dash));
}
