//! Closed meshes, and the refusal of open ones.

use std::f64::consts::{PI, TAU};

use jointwise::Error;
use jointwise::glam::{DAffine3, DMat3, DVec3, Vec3};
use jointwise::physics::MassProperties;
use jointwise_testkit::Random;

use crate::solids::{Mesh, SIZES, Truth, turn};

pub fn shift(x: f64, y: f64, z: f64) -> DAffine3 {
    DAffine3::from_translation(DVec3::new(x, y, z))
}

/// A concave L, whose products of inertia are not zero.
pub fn ell(size: f64) -> (Mesh, Truth) {
    let outline = [[0.0, 0.0], [3.0, 0.0], [3.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0]];
    let part = |width: f64, y: f64| {
        let place = shift(width * size / 2.0, y * size, 0.0);
        Truth::cuboid(DVec3::new(width, 1.0, 1.0) * size).placed(place)
    };
    let mesh = Mesh::prism(&outline.map(|corner| corner.map(|x| x * size)), size);
    (mesh, part(3.0, 0.5).plus(part(1.0, 1.5)))
}

#[test]
fn meshes_are_right_at_any_size_in_any_orientation_and_inside_out() {
    let mut random = Random::new(6);
    let ratios = [[1.0, 2.0, 3.0], [2.0, 2.0, 1.0], [1.0; 3], [1.0, 1.01, 2.0], [1.0, 1.0001, 2.0]];
    for size in SIZES {
        let boxes = ratios.map(|ratio| DVec3::from(ratio) * size);
        let boxes = boxes.map(|sides| (Mesh::cuboid(sides), Truth::cuboid(sides)));
        for (mesh, truth) in boxes.into_iter().chain([ell(size)]) {
            for _ in 0..20 {
                let place = turn(&mut random);
                let mesh = mesh.clone().placed(place);
                truth.placed(place).assert_matches(&mesh.weigh().unwrap(), 1e-6);
                truth.placed(place).assert_matches(&mesh.inside_out().weigh().unwrap(), 1e-6);
            }
        }
    }
}

#[test]
fn nearly_equal_moments_keep_their_axes() {
    let mut random = Random::new(7);
    for _ in 0..50 {
        let place = turn(&mut random);
        let mesh = Mesh::cuboid(DVec3::new(2.0, 1.0001, 1.0)).placed(place);
        let found = MassProperties::from_mesh(&mesh.points, &mesh.triangles, 1.0).unwrap();
        let axes = DMat3::from_quat(found.principal().1.as_dquat());
        assert!((0..3).all(|i| axes.col(i).cross(place.matrix3.col(i)).length() < 1e-6));
    }
}

#[test]
fn distance_from_the_origin_costs_nothing_beyond_the_inputs_precision() {
    let (mesh, truth) = ell(0.25);
    // These corners are exact in f32.
    let far = shift(10_000.0, -20_000.0, 5_000.0);
    truth.placed(far).assert_matches(&mesh.clone().placed(far).weigh().unwrap(), 1e-6);
    let far = shift(3e6, 1e6, -2e6) * turn(&mut Random::new(8));
    let mesh = mesh.placed(far);
    let found = MassProperties::from_mesh(&mesh.points, &mesh.triangles, 1000.0).unwrap();
    truth.placed(far).assert_matches(&found, 1e-5);
}

#[test]
fn a_tetrahedron_has_each_product_in_its_place() {
    let points = [Vec3::ZERO, Vec3::X, Vec3::Y * 2.0, Vec3::Z * 3.0];
    let faces = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
    let inertia = [0.4875, 0.025, 0.0375, 0.025, 0.375, 0.075, 0.0375, 0.075, 0.1875];
    let center = DVec3::new(0.25, 0.5, 0.75);
    let truth = Truth { mass: 1.0, center, inertia: DMat3::from_cols_array(&inertia) };
    truth.assert_matches(&MassProperties::from_mesh(&points, &faces, 1.0).unwrap(), 1e-6);
    truth.assert_matches(&MassProperties::from_hull(&points, 1.0).unwrap(), 1e-6);
}

#[test]
fn a_pyramids_centre_is_a_quarter_up_and_not_the_mean_of_its_vertices() {
    let points = [Vec3::X, Vec3::Z, -Vec3::X, -Vec3::Z, Vec3::Y];
    let faces = [[0, 1, 2], [0, 2, 3], [1, 0, 4], [2, 1, 4], [3, 2, 4], [0, 3, 4]];
    let found = MassProperties::from_mesh(&points, &faces, 1.0).unwrap();
    assert!(found.center().abs_diff_eq(Vec3::Y * 0.25, 1e-7));
}

#[test]
fn a_cavity_is_taken_out_and_a_stray_inside_out_piece_is_added() {
    let (outer, inner) = (DVec3::splat(4.0), DVec3::new(1.0, 2.0, 0.5));
    let piece = |place| Mesh::cuboid(inner).placed(place).inside_out();
    let (within, apart) = (shift(0.5, 0.0, 1.0), shift(9.0, 1.0, 0.0));
    let mesh = Mesh::cuboid(outer).plus(piece(within)).plus(piece(apart));
    let truth = Truth::cuboid(outer)
        .minus(Truth::cuboid(inner).placed(within))
        .plus(Truth::cuboid(inner).placed(apart));
    truth.assert_matches(&mesh.weigh().unwrap(), 1e-6);
    truth.assert_matches(&mesh.inside_out().weigh().unwrap(), 1e-6);
}

#[test]
fn a_piece_in_the_crook_of_another_is_no_cavity() {
    let ((mesh, truth), place, sides) = (ell(1.0), shift(2.0, 1.5, 0.0), DVec3::splat(0.5));
    let mesh = mesh.plus(Mesh::cuboid(sides).placed(place).inside_out());
    truth.plus(Truth::cuboid(sides).placed(place)).assert_matches(&mesh.weigh().unwrap(), 1e-6);
}

#[test]
fn the_seam_and_poles_of_a_uv_sphere_are_welded() {
    let mut mesh = Mesh::default();
    for (ring, step) in (0..=64).flat_map(|ring| (0..=64).map(move |step| (ring, step))) {
        let (up, around) = (PI as f32 * ring as f32 / 64.0, TAU as f32 * step as f32 / 64.0);
        let point = Vec3::new(up.sin() * around.cos(), up.cos(), up.sin() * around.sin());
        mesh.points.push(point.into());
        let i = ring * 65 + step;
        if ring < 64 && step < 64 {
            mesh.triangles.extend([[i, i + 1, i + 66], [i, i + 66, i + 65]]);
        }
    }
    Truth::centred(4.0 / 3.0 * PI, DVec3::splat(0.4)).assert_matches(&mesh.weigh().unwrap(), 0.005);
}

#[test]
fn an_open_mesh_says_so_says_where_and_offers_the_hull() {
    for size in SIZES {
        let mut mesh = Mesh::cuboid(DVec3::splat(2.0 * size));
        mesh.triangles.drain(..2);
        let error = mesh.weigh().unwrap_err();
        let Error::OpenMesh { edges: 4, from, to, flipped: false, .. } = error else {
            panic!("{error}")
        };
        assert_eq!([from.y, to.y], [-size as f32; 2]);
        let text = error.to_string();
        assert!(
            ["open", "hole", "convex hull", &from.to_string()].iter().all(|s| text.contains(s))
        );
    }
}

#[test]
fn broken_meshes_are_refused() {
    let points = [Vec3::ZERO, Vec3::X, Vec3::new(0.3, 1.0, 0.7)];
    let text = |points: &[Vec3], faces: &[[u32; 3]]| {
        MassProperties::from_mesh(points, faces, 1.0).unwrap_err().to_string()
    };
    assert!(text(&points, &[[0, 1, 2], [2, 1, 0]]).contains("no volume"));
    assert!(text(&points, &[[0, 1, 7]]).contains("vertex 7"));
    assert!(text(&points, &[]).contains("no triangle"));
    assert!(text(&points, &[[1, 1, 2]]).contains("no triangle"));
    assert!(text(&[Vec3::X, Vec3::NAN, Vec3::Y], &[[0, 1, 2]]).contains("vertex 1 is not finite"));
}
