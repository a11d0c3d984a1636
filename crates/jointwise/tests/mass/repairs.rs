//! Meshes as CAD programs export them: with flipped triangles, cracks, small holes and overlaps.

use std::f64::consts::TAU;

use jointwise::Error;
use jointwise::glam::{DAffine3, DVec3};
use jointwise::physics::MassProperties;
use jointwise_testkit::Random;

use crate::meshes::{ell, shift};
use crate::solids::{Mesh, SIZES, Truth, turn};

/// A cube from -1 to 1, whose six faces are grids of so many squares a side.
fn gridded_cube(sides: [u32; 6]) -> Mesh {
    let mut mesh = Mesh::default();
    for (face, side) in sides.into_iter().enumerate() {
        let [normal, u, v] = [0, 1, 2].map(|step| DVec3::AXES[(face + step) % 3]);
        let sign = if face < 3 { 1.0 } else { -1.0 };
        let along = |step: u32| 2.0 * f64::from(step) / f64::from(side) - 1.0;
        for (row, column) in (0..side * side).map(|square| (square / side, square % side)) {
            let first = mesh.points.len() as u32;
            let corners = [(0, 0), (1, 0), (1, 1), (0, 1)];
            let point = |(i, j)| (normal + u * along(row + i)) * sign + v * along(column + j);
            mesh.points.extend(corners.map(point));
            mesh.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|face| face.map(|at| first + at)));
        }
    }
    mesh
}

fn cube() -> Truth {
    Truth::cuboid(DVec3::splat(2.0))
}

#[test]
fn flipped_and_repeated_triangles_change_nothing() {
    let mut random = Random::new(21);
    for _ in 0..40 {
        let (mut mesh, truth) = ell(1.0);
        for triangle in &mut mesh.triangles {
            if random.range(0.0, 1.0) < 0.5 {
                triangle.reverse();
            }
        }
        mesh.triangles.push(mesh.triangles[3]);
        truth.assert_matches(&mesh.weigh().unwrap(), 1e-6);
    }
}

#[test]
fn a_cavity_with_a_flipped_triangle_stays_a_cavity() {
    let mut cavity = Mesh::cuboid(DVec3::ONE).inside_out();
    cavity.triangles[0].reverse();
    let found = gridded_cube([1; 6]).plus(cavity).weigh().unwrap();
    cube().minus(Truth::cuboid(DVec3::ONE)).assert_matches(&found, 1e-6);
}

#[test]
fn cracks_at_t_junctions_are_no_holes() {
    let mut random = Random::new(22);
    for sides in [[1, 2, 1, 1, 1, 1], [1, 2, 3, 5, 7, 11], [4, 6, 9, 4, 1, 10]] {
        for size in SIZES {
            let place = turn(&mut random) * DAffine3::from_scale(DVec3::splat(size));
            let truth = Truth::cuboid(DVec3::splat(2.0 * size)).placed(turn(&mut random));
            truth.assert_matches(&gridded_cube(sides).placed(place).weigh().unwrap(), 1e-5);
        }
    }
}

#[test]
fn faces_that_miss_each_other_by_a_little_are_joined() {
    let (mut mesh, mut random) = (gridded_cube([1; 6]), Random::new(23));
    for point in &mut mesh.points {
        *point += DVec3::from([0; 3].map(|_| f64::from(random.range(-2e-4, 2e-4))));
    }
    cube().assert_matches(&mesh.weigh().unwrap(), 1e-3);
}

#[test]
fn small_holes_are_closed_and_large_ones_are_not() {
    let mut mesh = gridded_cube([20; 6]);
    // Triangles, and whole squares, in the middle of faces.
    for gone in [4_300, 2_620, 2_620, 1_211, 430] {
        mesh.triangles.remove(gone);
    }
    cube().assert_matches(&mesh.weigh().unwrap(), 1e-6);
    let mut mesh = gridded_cube([3; 6]);
    mesh.triangles.drain(8..10);
    assert!(matches!(mesh.weigh(), Err(Error::OpenMesh { edges: 4, .. })));
}

#[test]
fn a_pipe_without_its_ends_is_refused() {
    let corner = |step: u8| DVec3::X.rotate_z(TAU * f64::from(step) / 24.0).truncate().to_array();
    let mut mesh = Mesh::prism(&Vec::from_iter((0..24).map(corner)), 3.0);
    let points = mesh.points.clone();
    let is_flat = |face: &[u32; 3], axis: usize| {
        face.iter().all(|&at| points[at as usize][axis] == points[face[0] as usize][axis])
    };
    mesh.triangles.retain(|face| !is_flat(face, 2));
    assert!(matches!(mesh.weigh(), Err(Error::OpenMesh { edges: 48, .. })));
}

/// Boxes on a grid share faces, edges and corners in every way, and their union can be counted.
#[test]
fn boxes_that_overlap_weigh_as_the_cells_that_they_fill() {
    let mut random = Random::new(24);
    for round in 0..200 {
        let (mut mesh, mut cells) = (Mesh::default(), Vec::new());
        for _ in 0..2 + round % 6 {
            let mut whole =
                |low, high| DVec3::from([0; 3].map(|_| random.range(low, high).floor().into()));
            let (low, sides) = (whole(0.0, 3.0), whole(1.0, 4.0));
            mesh = mesh
                .plus(Mesh::cuboid(sides).placed(DAffine3::from_translation(low + sides / 2.0)));
            let all = (0..27).map(|n: u8| DVec3::from([n % 3, n / 3 % 3, n / 9].map(f64::from)));
            for cell in all.filter(|cell| cell.cmplt(sides).all()).map(|cell| low + cell + 0.5) {
                if !cells.contains(&cell) {
                    cells.push(cell);
                }
            }
        }
        let filled = cells.iter().map(|c| Truth::cuboid(DVec3::ONE).placed(shift(c.x, c.y, c.z)));
        let truth = filled.reduce(Truth::plus).unwrap();
        truth.assert_matches(&mesh.weigh().unwrap(), 1e-6);
        // Turned, shared faces are a rounding apart: of f64, and then of f32.
        let place = turn(&mut random);
        let (mesh, truth) = (mesh.placed(place), truth.placed(place));
        let exact = MassProperties::from_mesh(&mesh.points, &mesh.triangles, 1000.0).unwrap();
        truth.assert_matches(&exact, 1e-6);
        truth.assert_matches(&mesh.inside_out().weigh().unwrap(), 1e-5);
    }
}

#[test]
fn two_balls_lose_their_lens() {
    let ball = |x: f64| {
        let mut mesh = gridded_cube([32; 6]);
        mesh.points.iter_mut().for_each(|point| *point = point.normalize());
        mesh.placed(shift(x, 0.0, 0.0) * turn(&mut Random::new(x as u64)))
    };
    let one = ball(0.0).weigh().unwrap().mass();
    let both = ball(0.0).plus(ball(1.0)).weigh().unwrap();
    // Unit balls one radius apart share 5/16 of a ball.
    assert!((both.mass() / one - (2.0 - 5.0 / 16.0)).abs() < 1e-3, "{}", both.mass() / one);
    assert!((both.center().x - 0.5).abs() < 1e-4);
}

#[test]
fn a_pin_through_a_cavity_fills_it_there() {
    let (hollow, pin) = (DVec3::ONE, DVec3::new(3.0, 0.5, 0.5));
    let mesh = gridded_cube([2; 6]).plus(Mesh::cuboid(hollow).inside_out()).plus(Mesh::cuboid(pin));
    let stub = |x| Truth::cuboid(DVec3::splat(0.5)).placed(shift(x, 0.0, 0.0));
    let truth = (cube().minus(Truth::cuboid(hollow)).plus(Truth::cuboid(pin.with_x(1.0))))
        .plus(stub(1.25))
        .plus(stub(-1.25));
    truth.assert_matches(&mesh.weigh().unwrap(), 1e-6);
}

#[test]
fn a_two_sided_solid_counts_once_and_a_two_sided_sheet_not_at_all() {
    let mut random = Random::new(5);
    for other_diagonals in [false, true] {
        let (mut mesh, place) = (gridded_cube([2; 6]), turn(&mut random));
        let backs = mesh.triangles.chunks(2).flat_map(|square| {
            let ([a, b, c], d) = (square[0], square[1][2]);
            if other_diagonals { [[d, c, b], [d, b, a]] } else { [[c, b, a], [d, c, a]] }
        });
        mesh.triangles.extend(Vec::from_iter(backs));
        let mut tent = gridded_cube([1; 6]).placed(shift(0.0, 9.0, 0.0));
        tent.triangles.truncate(6);
        tent.triangles.extend(Vec::from_iter(tent.triangles.iter().map(|&[a, b, c]| [c, b, a])));
        let beside = Mesh::cuboid(DVec3::ONE).placed(shift(4.0, 0.0, 0.0));
        let truth = cube().plus(Truth::cuboid(DVec3::ONE).placed(shift(4.0, 0.0, 0.0)));
        let all = mesh.plus(beside).plus(tent).placed(place);
        truth.placed(place).assert_matches(&all.weigh().unwrap(), 1e-5);
    }
}

#[test]
fn an_inside_out_piece_in_a_cavity_is_solid() {
    let [hollow, pea] = [1.0, 0.5].map(DVec3::splat);
    let mesh = gridded_cube([1; 6])
        .plus(Mesh::cuboid(hollow).inside_out())
        .plus(Mesh::cuboid(pea).inside_out());
    let truth = cube().minus(Truth::cuboid(hollow)).plus(Truth::cuboid(pea));
    truth.assert_matches(&mesh.weigh().unwrap(), 1e-6);
}

/// A cube from -1 to 1 without the face at `z`.
fn cup(z: f64) -> Mesh {
    let mut mesh = gridded_cube([1; 6]);
    let points = mesh.points.clone();
    mesh.triangles.retain(|face| face.iter().any(|&at| points[at as usize].z != z));
    mesh
}

#[test]
fn a_crack_all_round_a_part_is_closed_unless_it_is_wide() {
    let halves = |gap: f64| cup(1.0).plus(cup(-1.0).placed(shift(0.0, 0.0, 2.0 + gap)));
    let truth = cube().plus(cube().placed(shift(0.0, 0.0, 2.01)));
    truth.assert_matches(&halves(0.01).weigh().unwrap(), 1e-6);
    assert!(matches!(halves(0.1).weigh(), Err(Error::OpenMesh { .. })));
}

#[test]
fn a_hole_that_another_solid_covers_leaves_no_doubt() {
    let (size, base) = (DVec3::new(4.0, 4.0, 1.0), shift(0.0, 0.0, -1.5));
    let standing =
        |z: f64| cup(-1.0).placed(shift(0.0, 0.0, z)).plus(Mesh::cuboid(size).placed(base));
    for sunk in [0.0, 0.5] {
        let peg =
            Truth::cuboid(DVec3::new(2.0, 2.0, 2.0 - sunk)).placed(shift(0.0, 0.0, -sunk / 2.0));
        peg.plus(Truth::cuboid(size).placed(base))
            .assert_matches(&standing(-sunk).weigh().unwrap(), 1e-6);
    }
    assert!(matches!(standing(0.5).weigh(), Err(Error::OpenMesh { .. })));
}
