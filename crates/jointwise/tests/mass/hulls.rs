//! Convex hulls of awkward clouds.

use jointwise::glam::{DVec3, Vec3};
use jointwise::physics::{MassProperties, Shape};
use jointwise_testkit::Random;

use crate::solids::{SIZES, Truth, turn};

#[test]
fn a_lattice_has_the_hull_of_its_box_at_any_size_and_in_any_orientation() {
    let mut random = Random::new(9);
    for size in SIZES {
        for sides in [DVec3::new(1.0, 2.0, 3.0) * size, DVec3::new(1.0, 0.05, 1.0) * size] {
            let cell = |i: i32| DVec3::from([i % 5, i / 5 % 5, i / 25].map(f64::from));
            let lattice: Vec<_> = (0..125).map(|i| (cell(i) / 4.0 - 0.5) * sides).collect();
            for _ in 0..10 {
                let place = turn(&mut random);
                let points: Vec<_> =
                    lattice.iter().map(|&point| place.transform_point3(point).as_vec3()).collect();
                let hull = Shape::convex_hull(&points).unwrap();
                let truth = Truth::cuboid(sides).placed(place);
                truth.assert_matches(&MassProperties::from_shape(&hull, 1000.0).unwrap(), 1e-5);
                truth.assert_matches(&MassProperties::from_hull(&points, 1000.0).unwrap(), 1e-5);
            }
        }
    }
}

#[test]
fn every_point_lies_under_every_face() {
    let mut random = Random::new(10);
    for round in 0..60 {
        let mut point = || match round % 3 {
            0 => random.direction(),
            1 => random.vector(-1.0, 1.0),
            _ => random.vector(-2.0, 2.0).round(),
        };
        let cloud: Vec<Vec3> = (0..20 + 5 * round).map(|_| point()).collect();
        let (points, triangles) = Shape::convex_hull(&cloud).unwrap().to_triangles();
        assert_eq!(triangles.len(), 2 * points.len() - 4, "Euler's formula");
        for face in triangles {
            let [a, b, c] = face.map(|i| points[i as usize].as_dvec3());
            let normal = (b - a).cross(c - a).normalize();
            assert!(cloud.iter().all(|point| (point.as_dvec3() - a).dot(normal) < 1e-7));
        }
    }
}

#[test]
fn flat_clouds_are_refused() {
    let square = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::X + Vec3::Y];
    for cloud in [&square[..], &square[..2], &[Vec3::ONE; 5], &[]] {
        assert!(Shape::convex_hull(cloud).unwrap_err().to_string().contains("no volume"));
    }
}
