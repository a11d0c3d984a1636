//! Compounds and height fields: their geometry, stretching, mass and saved form.

use jointwise::glam::{Affine3A, Mat3, Quat, Vec2, Vec3};
use jointwise::physics::{Geometry, MassProperties, Pose, Shape};
use jointwise_testkit::Random;

use crate::props::*;

fn parts(shape: &Shape) -> &[(Shape, Pose)] {
    let Geometry::Compound { parts } = shape.geometry() else { panic!("{shape:?}") };
    parts
}

/// One of each solid kind, each turned and moved.
fn assortment(random: &mut Random) -> Shape {
    let shapes = [
        Shape::cuboid(Vec3::new(0.2, 0.5, 0.9)),
        Shape::sphere(0.3),
        Shape::capsule(0.2, 0.7),
        Shape::cylinder(0.4, 0.3),
        ell().shape().hull(),
        Ok(ell().shape()),
    ];
    let posed = shapes
        .map(|shape| (shape.unwrap(), Pose::new(random.vector(-1.0, 1.0), random.rotation())));
    Shape::compound(&posed).unwrap()
}

fn hills() -> Shape {
    Shape::height_field(&[1.0, 2.0, 3.0, 4.0, 5.0, -6.0], 3, Vec2::new(0.5, 4.0)).unwrap()
}

#[track_caller]
fn assert_same_mass(found: MassProperties, expected: MassProperties, share: f32) {
    let size = expected.principal().0.z;
    assert!((found.mass() / expected.mass() - 1.0).abs() < share, "{found:?}\n{expected:?}");
    assert!(found.center().distance(expected.center()) < share, "{found:?}\n{expected:?}");
    assert!(
        found.inertia().abs_diff_eq(expected.inertia(), share * size),
        "{found:?}\n{expected:?}"
    );
}

fn weigh(shape: &Shape) -> MassProperties {
    MassProperties::from_shape(shape, 1000.0).unwrap()
}

#[test]
fn a_compound_in_a_compound_gives_its_parts() {
    let mut random = Random::new(1);
    let (inner, pose) = (assortment(&mut random), Pose::new(Vec3::X, random.rotation()));
    let long = Pose { rotation: pose.rotation * 3.0, ..pose };
    let outer = Shape::compound(&[(inner.clone(), long), (hills(), Pose::IDENTITY)]).unwrap();
    assert_eq!(parts(&outer).len(), 7);
    for (found, expected) in outer.to_triangles().0.into_iter().zip(inner.to_triangles().0) {
        assert!(found.distance(pose.transform_point(expected)) < 1e-5);
    }
}

#[test]
fn a_compounds_bounds_and_hull_fit_its_surface() {
    let mut random = Random::new(2);
    for _ in 0..20 {
        let shape = assortment(&mut random);
        let singles =
            parts(&shape).iter().map(|part| Shape::compound(std::slice::from_ref(part)).unwrap());
        for shape in singles.chain([shape.clone()]) {
            let ((low, high), (inner_low, inner_high)) =
                (shape.bounds(), Prop::of(&shape).shape().bounds());
            let room =
                (inner_low - low).to_array().into_iter().chain((high - inner_high).to_array());
            assert!(room.clone().all(|room| (-1e-6..4e-3).contains(&room)), "{shape:?}");
            assert_eq!(shape.hull().unwrap().bounds(), (inner_low, inner_high));
        }
    }
}

#[test]
fn a_compound_weighs_what_its_parts_do() {
    let block = |low: Vec3, high: Vec3| {
        (Shape::cuboid(high - low).unwrap(), Pose::new((low + high) / 2.0, Quat::IDENTITY))
    };
    let arms = [
        block(Vec3::ZERO, Vec3::new(1.0, 0.15, 0.5)),
        block(Vec3::Y * 0.15, Vec3::new(0.2, 0.8, 0.5)),
    ];
    let pose = Pose::new(Vec3::new(3.0, -1.0, 2.0), Random::new(3).rotation());
    let shape = Shape::compound(&[(Shape::compound(&arms).unwrap(), pose)]).unwrap();
    assert_same_mass(weigh(&shape), weigh(&ell().placed(pose.to_affine()).shape()), 1e-5);

    let twice =
        Shape::compound(&[(shape.clone(), Pose::IDENTITY), (shape.clone(), Pose::IDENTITY)])
            .unwrap();
    assert_same_mass(weigh(&twice), weigh(&shape).with_mass(280.0).unwrap(), 1e-5);

    let open = Shape::compound(&[arms[0].clone(), (bowl(0.0, 8).shape(), pose)]).unwrap();
    let error = MassProperties::from_shape(&open, 1.0).unwrap_err().to_string();
    assert!(error.contains("shape 1 of the compound"), "{error}");
}

#[test]
fn a_stretched_compound_is_its_stretched_solid() {
    let mut random = Random::new(4);
    for case in 0..12 {
        let shape = assortment(&mut random);
        let scale = random.vector(0.5, 2.0) * if case % 2 == 0 { 1.0 } else { -1.0 };
        let matrix = Mat3::from_quat(random.rotation()) * Mat3::from_diagonal(scale);
        // Round parts become hulls, of up to 2% less volume.
        let expected = weigh(&shape).transformed(Affine3A::from_mat3(matrix)).unwrap();
        assert_same_mass(weigh(&shape.transformed(matrix).unwrap()), expected, 0.02);

        let alike = Mat3::from_quat(random.rotation()) * scale.x;
        let similar = shape.transformed(alike).unwrap();
        assert_same_mass(
            weigh(&similar),
            weigh(&shape).transformed(Affine3A::from_mat3(alike)).unwrap(),
            1e-4,
        );
        let kinds = [0, 3].map(|part| parts(&similar)[part].0.geometry());
        assert!(matches!(kinds, [Geometry::Cuboid { .. }, Geometry::Cylinder { .. }]));
    }
}

#[test]
fn a_height_field_is_laid_out_as_documented_and_stretches() {
    let field = hills();
    assert_eq!(field.bounds(), (Vec3::new(-0.5, -6.0, -2.0), Vec3::new(0.5, 5.0, 2.0)));
    let (points, triangles) = field.to_triangles();
    assert_eq!([points[1], points[5]], [Vec3::new(0.0, 2.0, -2.0), Vec3::new(0.5, -6.0, 2.0)]);
    assert_eq!(triangles, [[0, 3, 4], [0, 4, 1], [1, 4, 5], [1, 5, 2]]);
    for scale in [Vec3::new(2.0, 0.5, 4.0), Vec3::new(-2.0, 1.0, 1.0)] {
        let scaled = field.scaled(scale).unwrap();
        assert_eq!(matches!(scaled.geometry(), Geometry::HeightField { .. }), scale.x > 0.0);
        let expected = Prop::of(&field).shape().scaled(scale).unwrap();
        assert_eq!(Prop::of(&scaled).0, Prop::of(&expected).0);
    }
}

#[test]
fn a_compounds_meshes_are_cut_and_its_other_parts_kept() {
    let shape = assortment(&mut Random::new(5));
    let convex = shape.convex_parts().unwrap();
    assert_eq!(parts(&convex).len(), 7);
    assert_same_mass(weigh(&convex), weigh(&shape), 1e-5);
    assert_eq!(convex.convex_parts(), Ok(convex));
}

#[test]
fn bad_compounds_and_height_fields_are_refused_with_their_cause() {
    let ball = Shape::sphere(1.0).unwrap();
    let mut doubled = Ok(ball.clone());
    for _ in 0..60 {
        doubled = doubled
            .and_then(|it| Shape::compound(&[(it.clone(), Pose::IDENTITY), (it, Pose::IDENTITY)]));
    }
    for (result, cause) in [
        (Shape::compound(&[]), "at least one part"),
        (Shape::compound(&[(ball.clone(), Pose::new(Vec3::NAN, Quat::IDENTITY))]), "position"),
        (Shape::compound(&[(ball, Pose::new(Vec3::ZERO, Quat::from_array([0.0; 4])))]), "rotation"),
        (doubled, "parts in a compound"),
        (Shape::height_field(&[0.0; 4], 0, Vec2::ONE), "0 columns"),
        (Shape::height_field(&[0.0; 4], 4, Vec2::ONE), "whole rows"),
        (Shape::height_field(&[0.0; 7], 3, Vec2::ONE), "7 heights"),
        (Shape::height_field(&[0.0; 4], 2, Vec2::X), "spacing"),
        (Shape::height_field(&[0.0; 8], 4, Vec2::MAX), "size"),
        (Shape::height_field(&[0.0, 0.0, f32::NAN, 0.0], 2, Vec2::ONE), "row 1, column 0"),
        (hills().convex_parts(), "fixed or kinematic"),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(MassProperties::from_shape(&hills(), 1.0).unwrap_err().to_string().contains("no mass"));
}

#[cfg(feature = "serde")]
#[test]
fn compounds_and_height_fields_are_saved_whole_and_checked_when_read() {
    use serde_json::json;

    let mut random = Random::new(6);
    let shape =
        Shape::compound(&[(assortment(&mut random), Pose::IDENTITY), (hills(), Pose::IDENTITY)])
            .unwrap();
    let bytes = bincode::serialize(&shape).unwrap();
    assert_eq!(bincode::deserialize::<Shape>(&bytes).unwrap(), shape);
    let many = Shape::compound(&vec![(shape.clone(), Pose::IDENTITY); 100]).unwrap();
    assert_eq!(
        bincode::serialize(&many).unwrap().len(),
        bytes.len() + 99 * 7 * 32,
        "clones are stored once"
    );

    let saved = serde_json::to_value(&shape).unwrap();
    assert_eq!(serde_json::from_value::<Shape>(saved.clone()).unwrap(), shape);
    for (place, value, cause) in [
        ("/compound/shapes/0", saved.clone(), "another compound"),
        ("/compound/shapes/1/sphere/radius", json!(-1), "radius"),
        ("/compound/shapes/6/height_field/columns", json!(0), "columns"),
        ("/compound/parts/0/0", json!(7), "shape 7"),
        ("/compound/parts/0/1/rotation", json!([0, 0, 0, 2]), "rotation"),
        ("/compound/parts", json!([]), "at least one"),
    ] {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(place).unwrap() = value;
        let error = serde_json::from_value::<Shape>(damaged).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    // The start of a compound, a million times over.
    assert!(bincode::deserialize::<Shape>(&bytes[..12].repeat(1 << 20)).is_err());
}
