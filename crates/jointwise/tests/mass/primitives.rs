//! The shapes that are given by their sizes.

use std::f64::consts::PI;

use jointwise::glam::{Affine3A, DVec3, Mat3, Vec3};
use jointwise::physics::{Geometry, MassProperties, Shape};

use crate::solids::{SIZES, Truth};

/// Sums thin discs along y, with no closed form for the whole.
fn by_discs(half_height: f64, radius_at: impl Fn(f64) -> f64) -> Truth {
    let discs = 20_000;
    let thickness = 2.0 * half_height / f64::from(discs);
    let (mut volume, mut moments) = (0.0, DVec3::ZERO);
    for disc in 0..discs {
        let y = (f64::from(disc) + 0.5) * thickness - half_height;
        let square = radius_at(y).powi(2);
        let across = square / 4.0 + y * y;
        volume += PI * square * thickness;
        moments += DVec3::new(across, square / 2.0, across) * PI * square * thickness;
    }
    Truth::centred(volume, moments / volume)
}

fn cases(size: f64) -> [(Shape, Truth); 5] {
    let (radius, length) = (size, 3.0 * size);
    let capsule = |half: f64| {
        by_discs(half + radius, |y| (radius * radius - (y.abs() - half).max(0.0).powi(2)).sqrt())
    };
    let sides = DVec3::new(1.0, 2.0, 3.0) * size;
    [
        (Shape::cuboid(sides.as_vec3()), Truth::cuboid(sides)),
        (Shape::sphere(radius as f32), capsule(0.0)),
        (Shape::capsule(radius as f32, 0.0), capsule(0.0)),
        (Shape::capsule(radius as f32, length as f32), capsule(length / 2.0)),
        (Shape::cylinder(radius as f32, length as f32), by_discs(length / 2.0, |_| radius)),
    ]
    .map(|(shape, truth)| (shape.unwrap(), truth))
}

#[test]
fn primitives_match_their_integrals_from_a_millimetre_to_a_hundred_metres() {
    for (shape, truth) in SIZES.into_iter().flat_map(cases) {
        truth.assert_matches(&MassProperties::from_shape(&shape, 1000.0).unwrap(), 1e-6);
    }
}

#[test]
fn a_thin_rod_keeps_its_small_moment() {
    let rod = MassProperties::from_shape(&Shape::cylinder(0.001, 100.0).unwrap(), 1.0).unwrap();
    let turned = rod.rotated(jointwise_testkit::Random::new(1).rotation()).unwrap();
    assert!((turned.principal().0.x / (rod.mass() * 0.5e-6) - 1.0).abs() < 1e-5);
}

#[test]
fn facets_are_closed_face_outwards_and_fill_the_bounds() {
    for (shape, truth) in cases(0.5) {
        let (points, triangles) = shape.to_triangles();
        truth.assert_matches(&MassProperties::from_mesh(&points, &triangles, 1e3).unwrap(), 0.03);
        for face in &triangles {
            let [a, b, c] = face.map(|i| points[i as usize]);
            assert!((b - a).cross(c - a).dot(a) > 0.0);
        }
        let (low, high) = Shape::mesh(&points, &triangles).unwrap().bounds();
        assert!(
            low.abs_diff_eq(shape.bounds().0, 1e-6) && high.abs_diff_eq(shape.bounds().1, 1e-6)
        );
    }
}

#[test]
fn scaling_keeps_the_kind_where_it_can() {
    let scaled = |shape: Result<Shape, _>, by: [f32; 3]| shape.unwrap().scaled(by.into()).unwrap();
    assert_eq!(scaled(Shape::sphere(1.0), [-2.0, 2.0, 2.0]), Shape::sphere(2.0).unwrap());
    assert_eq!(scaled(Shape::capsule(1.0, 3.0), [2.0; 3]), Shape::capsule(2.0, 6.0).unwrap());
    let tall = scaled(Shape::cylinder(1.0, 1.0), [2.0, 5.0, 2.0]);
    assert_eq!(tall, Shape::cylinder(2.0, 5.0).unwrap());
    let slab = scaled(Shape::cuboid(Vec3::ONE), [1.0, -2.0, 3.0]);
    assert_eq!(slab.geometry(), Geometry::Cuboid { size: Vec3::new(1.0, 2.0, 3.0) });
    let egg = scaled(Shape::sphere(1.0), [1.0, 2.0, 1.0]);
    assert!(matches!(egg.geometry(), Geometry::Hull { .. }));
}

#[test]
fn a_sheared_shape_weighs_what_its_sheared_mass_does() {
    let shear = Mat3::from_cols_array(&[-2.0, 0.0, 0.0, 0.7, 1.0, 0.0, 0.1, 0.4, 3.0]);
    for ((shape, _), tolerance) in cases(0.5).into_iter().zip([1e-6, 0.03, 0.03, 0.03, 0.03]) {
        let found = MassProperties::from_shape(&shape.transformed(shear).unwrap(), 1e3).unwrap();
        let exact = MassProperties::from_shape(&shape, 1e3).unwrap();
        let exact = exact.transformed(Affine3A::from_mat3(shear)).unwrap();
        let inertia = exact.inertia().as_dmat3();
        let truth = Truth { mass: exact.mass().into(), center: DVec3::ZERO, inertia };
        truth.assert_matches(&found, tolerance);
    }
}

#[test]
fn bad_sizes_are_refused_by_name() {
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        for (result, name) in [
            (Shape::cuboid(Vec3::new(1.0, bad, 1.0)), "box's size"),
            (Shape::sphere(bad), "sphere's radius"),
            (Shape::capsule(1.0, bad), "capsule's length"),
            (Shape::cylinder(bad, 1.0), "cylinder's radius"),
        ] {
            assert!(result.unwrap_err().to_string().contains(name));
        }
    }
    assert!(Shape::cylinder(1.0, 0.0).is_err());
    assert!(Shape::sphere(1.0).unwrap().scaled(Vec3::new(1.0, 0.0, 1.0)).is_err());
}

#[cfg(feature = "serde")]
#[test]
fn saved_values_come_back_exactly_and_damaged_ones_are_refused() {
    let egg = Shape::sphere(0.3).unwrap().scaled(Vec3::new(1.0, 2.0, 3.0)).unwrap();
    let saved = (egg.clone(), MassProperties::from_shape(&egg, 7.0).unwrap());
    let text = serde_json::to_string(&saved).unwrap();
    assert_eq!(serde_json::from_str::<(Shape, MassProperties)>(&text).unwrap(), saved);
    assert!(serde_json::from_str::<Shape>(r#"{"sphere":{"radius":-1}}"#).is_err());
    let negative = r#"{"mass":-1,"center":[0,0,0],"inertia":[1,0,0,0,1,0,0,0,1]}"#;
    assert!(serde_json::from_str::<MassProperties>(negative).is_err());
}
