//! The canonical frame, looking at things, and other tools' frames.

use jointwise::glam::{Affine3A, Vec3};
use jointwise::math::{FRONT, Frame, LEFT, UP, look_at};
use jointwise::{Error, Transform};
use jointwise_testkit::Random;

const FRAMES: [Frame; 5] =
    [Frame::Canonical, Frame::Blender, Frame::Unity, Frame::Unreal, Frame::Bevy];

#[test]
fn left_up_and_front_land_where_each_tool_has_them() {
    assert_eq!((LEFT, UP, FRONT), (Vec3::X, Vec3::Y, Vec3::Z));
    let point = 1.0 * LEFT + 2.0 * UP + 3.0 * FRONT;
    let expected = [
        [1.0, 2.0, 3.0],
        [1.0, -3.0, 2.0],
        [-1.0, 2.0, 3.0],
        [300.0, -100.0, 200.0],
        [-1.0, 2.0, -3.0],
    ];
    for (frame, expected) in FRAMES.into_iter().zip(expected) {
        let conversion = Frame::Canonical.to(frame);
        assert_eq!(conversion.point(point), expected.into());
        assert_eq!(frame.to(Frame::Canonical).point(expected.into()), point);
        assert_eq!(conversion.mirrors(), matches!(frame, Frame::Unity | Frame::Unreal));
    }
}

#[test]
fn converting_commutes_with_transforming_and_comes_back_exactly() {
    let mut random = Random::new(70);
    for (from, to) in FRAMES.into_iter().flat_map(|from| FRAMES.map(|to| (from, to))) {
        let (there, back) = (from.to(to), to.to(from));
        let (location, point) = (random.vector(-5.0, 5.0), random.vector(-5.0, 5.0));
        let transform =
            Transform { location, rotation: random.rotation(), scale: random.vector(-2.0, 2.0) };
        let sheared = transform.to_affine() * Affine3A::from_quat(random.rotation());
        let converted = [there.transform(transform).to_affine(), there.affine(sheared)];
        for (old, new) in [transform.to_affine(), sheared].into_iter().zip(converted) {
            let moved = back.point(new.transform_point3(there.point(point)));
            assert!(moved.distance(old.transform_point3(point)) < 1e-5, "{from:?} {to:?}");
        }
        let swept = there.spin(location).cross(there.direction(point));
        assert_eq!(swept, there.direction(location.cross(point)));
        let returned = back.transform(there.transform(transform));
        assert_eq!((returned.rotation, returned.scale), (transform.rotation, transform.scale));
        assert_eq!(back.affine(there.affine(sheared)).matrix3, sheared.matrix3);
        assert!(returned.location == location || from == Frame::Unreal || to == Frame::Unreal);
    }
}

#[test]
fn look_at_faces_the_target_and_stays_upright_at_any_size() {
    let mut random = Random::new(71);
    for size in [1e-30, 1.0, 1e30].repeat(500) {
        let (eye, front, up) = (random.vector(-1.0, 1.0), random.direction(), random.direction());
        let turn = look_at(eye * size, (eye + front) * size, up * size).unwrap();
        assert!((turn * FRONT).distance(front) < 1e-6);
        assert!((turn * LEFT).dot(up).abs() < 1e-6 && (turn * UP).dot(up) > 0.0);
    }
}

#[test]
fn look_at_copes_with_a_useless_up_and_refuses_no_direction() {
    let nearly = Vec3::new(3e-4, 0.0, 1.0);
    for front in [UP, -UP, FRONT, -FRONT, nearly, -nearly] {
        for up in [front, -front, Vec3::ZERO] {
            assert!((look_at(Vec3::ZERO, front, up).unwrap() * FRONT).distance(front) < 1e-6);
        }
    }
    assert!(matches!(look_at(Vec3::ONE, Vec3::ONE, UP), Err(Error::Invalid { .. })));
    assert!(matches!(look_at(Vec3::ONE, Vec3::NAN, UP), Err(Error::NotFinite { .. })));
}
