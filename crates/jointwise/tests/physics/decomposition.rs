//! Convex parts of meshes, against brute-force distances and winding numbers.

use std::f32::consts::PI;

use jointwise::glam::{Affine3A, IVec3, Quat, Vec2, Vec3};
use jointwise::physics::{Geometry, Pose, Shape};
use jointwise_testkit::Random;

use crate::props::*;

fn parts_of(shape: &Shape) -> Vec<Prop> {
    let parts = shape.convex_parts().unwrap();
    let placed = match parts.geometry() {
        Geometry::Compound { parts } => parts.to_vec(),
        _ => vec![(parts.clone(), Pose::IDENTITY)],
    };
    assert!(placed.iter().all(|part| matches!(part.0.geometry(), Geometry::Hull { .. })));
    placed.iter().map(|(hull, pose)| Prop::of(hull).placed(pose.to_affine())).collect()
}

fn width(prop: &Prop) -> f32 {
    let (low, high) = prop.shape().bounds();
    let size = high - low;
    size.element_sum() - size.min_element() - size.max_element()
}

fn point_on(prop: &Prop, random: &mut Random) -> Vec3 {
    let [a, b, c] = prop.0[random.below(prop.0.len())];
    a.lerp(b, random.range(0.0, 1.0)).lerp(c, 1.0 - random.range(0.0, 1.0).sqrt())
}

/// How far `point` is above the faces of the nearest part.
fn outside(parts: &[Prop], point: Vec3) -> f32 {
    let height = |corners: &[Vec3; 3]| {
        let [a, b, c] = corners.map(|it| it.as_dvec3() - point.as_dvec3());
        -(b - a).cross(c - a).normalize().dot(a) as f32
    };
    parts
        .iter()
        .map(|part| part.0.iter().map(height).fold(f32::MIN, f32::max))
        .fold(f32::MAX, f32::min)
}

/// How far the parts reach into the air, and how far they fall short of the mesh, by sampling.
fn excess_and_lack(prop: &Prop, parts: &[Prop], closed: bool, samples: usize) -> [f32; 2] {
    let (mut random, mut excess, mut lack) = (Random::new(7), 0f32, 0f32);
    for sample in 0..samples {
        let part = &parts[sample % parts.len()];
        let (on_part, share) = (point_on(part, &mut random), random.range(-0.5, 0.5).max(0.0));
        let in_part = on_part.lerp(point_on(part, &mut random), share);
        let distance = prop.distance(in_part);
        if distance > excess && !(closed && prop.encloses(in_part)) {
            excess = distance;
        }
        let on_mesh = point_on(prop, &mut random);
        let between = on_mesh.lerp(point_on(prop, &mut random), share);
        let point = if closed && share > 0.0 && prop.encloses(between) { between } else { on_mesh };
        lack = lack.max(outside(parts, point));
    }
    [excess, lack]
}

/// As it is, and turned, moved and scaled. `tolerance` is a share of the width.
#[track_caller]
fn assert_faithful(name: &str, prop: &Prop, closed: bool, tolerance: f32, most_parts: usize) {
    let mut random = Random::new(prop.0.len() as u64);
    for scale in [1.0, 1e-3, 700.0] {
        let place = Affine3A::from_scale_rotation_translation(
            Vec3::splat(scale),
            random.rotation(),
            random.vector(-scale, scale),
        );
        let placed = if scale == 1.0 { prop.clone() } else { prop.clone().placed(place) };
        let parts = parts_of(&placed.shape());
        let [excess, lack] =
            excess_and_lack(&placed, &parts, closed, 400).map(|it| it / scale / width(prop));
        let found =
            format!("{name} at {scale}: {} parts, {excess} over, {lack} short", parts.len());
        assert!(excess <= tolerance && lack <= 2e-4 && parts.len() <= most_parts, "{found}");
    }
}

#[test]
fn a_convex_mesh_is_its_one_hull() {
    let ball = Prop::lathe(&arc(Vec2::ZERO, 1.0, [-PI / 2.0, PI / 2.0], 20), 40);
    let halves =
        Prop::block(Vec3::ZERO, Vec3::ONE).plus(Prop::block(Vec3::X, Vec3::new(2.0, 1.0, 1.0)));
    let foil = Prop::block(Vec3::ZERO, Vec3::new(1.0, 1e-3, 2.0));
    for prop in [ball.clone().inside_out(), ball, halves, foil] {
        let shape = prop.shape();
        assert_eq!(shape.convex_parts(), shape.hull());
    }
}

#[test]
fn shapes_of_flat_faces_are_cut_exactly_and_into_few_parts() {
    let props = [
        ("L", ell(), 2),
        ("U", channel(0.5), 3),
        ("long gutter", channel(12.0), 3),
        ("table", table(), 5),
        ("chair", chair(), 8),
        ("stairs", stairs(9), 9),
        ("box", open_box(0.4), 5),
        ("mug", mug(16), 17),
        ("pipe", pipe(0.5, 12), 12),
    ];
    for (name, prop, most_parts) in props {
        assert_faithful(name, &prop, true, 1e-3, most_parts);
        let volume: f32 = parts_of(&prop.shape()).iter().map(Prop::volume).sum();
        assert!((0.999..1.03).contains(&(volume / prop.volume())), "{name}: {volume}");
    }
}

#[test]
fn curved_shapes_keep_their_cavities() {
    let mut rock = Prop::lathe(&arc(Vec2::ZERO, 1.0, [-PI / 2.0, PI / 2.0], 16), 32);
    for point in rock.0.as_flattened_mut() {
        *point *= 1.0 + 0.15 * (point.x * 5.0).sin() * (point.y * 4.0 + 1.0).sin();
    }
    assert_faithful("torus", &torus(32), true, 0.01, 32);
    assert_faithful("mug", &mug(120), true, 0.01, 48);
    assert_faithful("long pipe", &pipe(8.0, 64), true, 0.01, 48);
    assert_faithful("bowl", &bowl(0.01, 32), true, 0.01, 256);
    assert_faithful("rock", &rock, true, 0.01, 100);
}

#[test]
fn sheets_have_two_sides_and_no_inside() {
    let tube = Prop::lathe(&profile(&[[0.1, 0.0], [0.1, 3.0]]), 20);
    let mut slit = tube.clone();
    slit.0.truncate(38);
    let tin = Prop::lathe(&profile(&[[0.0, 0.0], [0.2, 0.0], [0.2, 0.3]]), 16);
    assert_faithful("bowl", &bowl(0.0, 32), false, 0.01, 256);
    assert_faithful("tube", &tube, false, 1e-3, 20);
    assert_faithful("slit tube", &slit, false, 1e-3, 19);
    assert_faithful("tin", &tin, false, 1e-3, 17);
    assert_faithful("doubled tin", &tin.clone().plus(tin.inside_out()), false, 0.01, 40);
    assert_faithful(
        "washer",
        &Prop::lathe(&profile(&[[0.1, 0.0], [0.2, 0.0]]), 24),
        false,
        0.01,
        32,
    );
    assert_faithful("triangle", &Prop(vec![[Vec3::ZERO, Vec3::X, Vec3::Z]]), false, 1e-3, 1);
}

#[test]
fn solids_that_overlap_are_taken_one_by_one() {
    let mut random = Random::new(2);
    let bar = Prop::block(Vec3::new(-1.0, -0.1, -0.15), Vec3::new(1.0, 0.1, 0.15));
    let mut jack = Prop::default();
    for _ in 0..7 {
        jack = jack.plus(bar.clone().placed(Affine3A::from_rotation_translation(
            random.rotation(),
            random.vector(-0.1, 0.1),
        )));
    }
    assert_faithful("jack", &jack, true, 1e-4, 7);
    let handle = torus(24).placed(Affine3A::from_scale_rotation_translation(
        Vec3::splat(0.02),
        Quat::from_rotation_x(PI / 2.0),
        Vec3::new(0.066, 0.05, 0.0),
    ));
    assert_faithful("mug with a handle", &mug(16).plus(handle), true, 0.01, 40);
}

#[test]
fn a_sealed_cavity_stays_empty_and_a_solid_inside_another_adds_nothing() {
    let (outer, inner) =
        (Prop::block(-Vec3::ONE, Vec3::ONE), Prop::block(Vec3::splat(-0.7), Vec3::splat(0.8)));
    let safe = outer.clone().plus(inner.clone().inside_out());
    assert_faithful("safe", &safe, true, 1e-3, 6);
    assert_faithful("safe, inside out", &safe.inside_out(), true, 1e-3, 6);
    assert_faithful("nested", &outer.plus(inner), true, 1e-4, 1);
}

#[test]
fn flipped_triangles_cracks_and_pinholes_leave_a_solid_solid() {
    let mut flipped = table();
    flipped.0.iter_mut().step_by(5).for_each(|corners| corners.swap(0, 1));
    // A vertex on one side of an edge only: a T-junction. Then one that also opens a hole.
    let (mut cracked, mut holed) = (table(), table());
    let [a, b, c] = cracked.0.swap_remove(0);
    cracked.0.extend([[a, a.midpoint(b), c], [a.midpoint(b), b, c]]);
    holed.0[0] = [a.lerp(b, 0.01), b, c];
    for prop in [flipped, cracked, holed] {
        let parts = parts_of(&prop.shape());
        let [excess, lack] = excess_and_lack(&table(), &parts, true, 400);
        assert!(
            parts.len() == 5 && excess < 1e-3 && lack < 1e-3,
            "{} {excess} {lack}",
            parts.len()
        );
    }
}

#[test]
fn random_solids_of_cells_are_followed_closely() {
    for seed in 0..8 {
        let mut random = Random::new(seed);
        let lines = [0; 3].map(|_| [0.0, 1.0, 2.0, 3.0, 4.0].map(|at| at + random.range(0.0, 0.8)));
        let filled: Vec<bool> = (0..64).map(|_| random.chance(0.55)).collect();
        let prop = Prop::cells([&lines[0], &lines[1], &lines[2]], |at| {
            filled[at.dot(IVec3::new(1, 4, 16)) as usize]
        });
        assert_faithful(&format!("seed {seed}"), &prop, true, 0.01, 48);
    }
}

#[test]
fn any_triangles_give_a_bounded_count_of_parts_that_cover_them() {
    let mut random = Random::new(5);
    let tangle = Prop((0..600).map(|_| [0; 3].map(|_| random.vector(-1.0, 1.0))).collect());
    let needle = Prop(vec![[Vec3::ZERO, Vec3::X, Vec3::new(2.0, 1e-9, 0.0)]]);
    let far = chair().placed(Affine3A::from_translation(Vec3::splat(3000.0)));
    let mut crumpled = bowl(0.1, 32);
    for point in crumpled.0.as_flattened_mut() {
        *point += (*point * 40.0).map(f32::sin).cross(Vec3::ONE) * 0.2;
    }
    for prop in [tangle, needle, far, crumpled] {
        let parts = parts_of(&prop.shape());
        let lack = excess_and_lack(&prop, &parts, false, 200)[1];
        assert!(parts.len() <= 256 && lack < 1e-3, "{} parts, {lack} short", parts.len());
    }
    let line = Shape::mesh(&[Vec3::ZERO, Vec3::ONE, Vec3::splat(2.0)], &[[0, 1, 2]]).unwrap();
    assert!(line.convex_parts().unwrap().bounds().1.abs_diff_eq(Vec3::splat(2.0), 1e-4));
}

#[test]
fn a_mesh_gives_the_same_parts_each_time_and_at_any_power_of_two() {
    let parts_at = |scale: f32| {
        let prop = torus(24).plus(ell()).placed(Affine3A::from_scale(Vec3::splat(scale)));
        let parts = parts_of(&prop.shape());
        parts
            .iter()
            .flat_map(|part| part.0.as_flattened())
            .map(|&point| point / scale)
            .collect::<Vec<_>>()
    };
    let first = parts_at(1.0);
    assert!([1.0, 1.0 / 4096.0, 1024.0].into_iter().all(|scale| parts_at(scale) == first));
}

#[cfg(feature = "contacts")]
#[test]
fn a_ball_comes_to_rest_on_the_floor_of_a_vessel_that_stands_level() {
    use jointwise::physics::{Body, MassProperties, World};

    use crate::common::*;

    let tin = Prop::lathe(&profile(&[[0.0, 0.0], [0.2, 0.0], [0.2, 0.3]]), 20);
    for (prop, floor, radius) in
        [(mug(48), 0.004, 0.015), (open_box(0.4), 0.01, 0.1), (tin, 0.0, 0.05)]
    {
        let (mut world, shape) = (World::new(), prop.shape());
        let ground = Shape::cuboid(Vec3::new(9.0, 1.0, 9.0)).unwrap();
        world.add(Body::fixed().with_shape(ground).with_position(Vec3::NEG_Y * 0.5)).unwrap();
        let mass = MassProperties::from_shape(&shape.hull().unwrap(), 300.0).unwrap();
        let start = Vec3::new(radius / 2.0, shape.bounds().1.y + radius, 0.0);
        let vessel = world.add(Body::dynamic(mass).with_shape(shape)).unwrap();
        let ball = world.add(ball(radius).with_position(start)).unwrap();
        run(&mut world, 2.0);
        let (vessel, ball) = (world.pose(vessel).unwrap(), world.pose(ball).unwrap());
        assert!(
            vessel.position.length() < 1e-3 && vessel.rotation.xyz().length() < 1e-3,
            "{vessel:?}"
        );
        assert!(ball.position.distance(start.with_y(floor + radius)) < 1e-3, "{ball:?}");
    }
}
