//! Turning, scaling, shifting and summing, and the refusal of impossible values.

use jointwise::glam::{DAffine3, DVec3, Mat3, Quat, Vec3};
use jointwise::physics::{MassProperties, Shape};
use jointwise_testkit::Random;

use crate::solids::{Truth, norm};

fn brick(sides: Vec3) -> MassProperties {
    MassProperties::from_shape(&Shape::cuboid(sides).unwrap(), 1000.0).unwrap()
}

#[test]
fn parts_that_are_scaled_turned_and_moved_sum_to_the_whole() {
    let mut random = Random::new(11);
    for _ in 0..100 {
        let mut part = || {
            let (sides, rotation) = (random.vector(0.1, 2.0), random.rotation());
            let offset = random.vector(-3.0, 3.0);
            let mirrored = brick(Vec3::ONE).scaled(sides * Vec3::new(1.0, -1.0, 1.0)).unwrap();
            let place =
                DAffine3::from_rotation_translation(rotation.as_dquat().normalize(), offset.into());
            let found = mirrored.rotated(rotation).unwrap().translated(offset).unwrap();
            (found, Truth::cuboid(sides.into()).placed(place))
        };
        let parts = [part(), part(), part()];
        let truth = parts[0].1.plus(parts[1].1).plus(parts[2].1);
        let whole = MassProperties::sum(&parts.map(|part| part.0)).unwrap();
        truth.assert_matches(&whole, 1e-6);
        let about = whole.inertia_about(Vec3::ONE).as_dmat3();
        assert!(norm(about - truth.about(DVec3::ONE)) < 1e-6 * norm(about));
    }
}

#[test]
fn a_rod_about_its_end_has_a_third_of_m_l_squared() {
    let rod = brick(Vec3::new(2.0, 1e-4, 1e-4)).with_mass(3.0).unwrap();
    assert!((rod.inertia_about(Vec3::X).z_axis.z - 4.0).abs() < 1e-6);
}

#[test]
fn the_diagonal_form_drops_the_products_and_keeps_the_rest() {
    let full = brick(Vec3::new(1.0, 2.0, 3.0)).rotated(Random::new(3).rotation()).unwrap();
    let [xx, xy, _, _, yy, _, _, _, zz] = full.inertia().to_cols_array();
    assert!(xy.abs() > 1.0);
    assert_eq!(full.diagonal().inertia(), Mat3::from_diagonal(Vec3::new(xx, yy, zz)));
    assert_eq!(full.diagonal().mass(), full.mass());
}

#[test]
fn impossible_values_are_clear_errors_at_any_size() {
    let text =
        |mass, inertia| MassProperties::new(mass, Vec3::ZERO, inertia).unwrap_err().to_string();
    assert_eq!(text(0.0, Mat3::IDENTITY), "the mass must be above 0, but is 0");
    assert_eq!(text(-2.0, Mat3::IDENTITY), "the mass must be above 0, but is -2");
    assert_eq!(text(f32::NAN, Mat3::IDENTITY), "the mass is not finite");
    assert_eq!(text(1.0, Mat3::NAN), "the inertia tensor is not finite");
    for size in [1e-12, 1.0, 1e12] {
        let tensor =
            |xy, yx, zz| Mat3::from_cols_array(&[1.0, yx, 0.0, xy, 1.0, 0.0, 0.0, 0.0, zz]) * size;
        assert!(text(1.0, tensor(0.1, 0.0, 1.0)).contains("not symmetric: xy"));
        for (product, zz) in [(0.0, -1.0), (0.0, 0.0), (2.0, 1.0), (1.0, 1.0)] {
            assert!(text(1.0, tensor(product, product, zz)).contains("not positive definite"));
        }
        assert!(MassProperties::new(1.0, Vec3::ZERO, tensor(0.5, 0.5, 1.0)).is_ok());
    }
    let unit = brick(Vec3::ONE);
    assert!(MassProperties::from_shape(&Shape::sphere(1.0).unwrap(), 0.0).is_err());
    assert!(MassProperties::sum(&[]).is_err());
    assert!(unit.scaled(Vec3::splat(1e20)).is_err() && unit.scaled(Vec3::X).is_err());
    assert!(unit.rotated(Quat::from_xyzw(0.0, 0.0, 0.0, 0.0)).is_err());
    assert!(unit.translated(Vec3::NAN).is_err());
}
