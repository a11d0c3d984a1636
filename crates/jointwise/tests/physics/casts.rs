//! Shape casts, overlap tests and filters, against closed forms and brute force.

use jointwise::glam::{DMat3, DVec3, Quat, Vec2, Vec3};
use jointwise::physics::{Body, BodyId, BodyKind, Filter, Pose, RayHit, Shape, World};
use jointwise_testkit::Random;

use crate::common::*;
use crate::props::*;

fn at(position: Vec3) -> Pose {
    Pose::new(position, Quat::IDENTITY)
}

fn cube(side: f32) -> Shape {
    Shape::cuboid(Vec3::splat(side)).unwrap()
}

fn sphere(radius: f32) -> Shape {
    Shape::sphere(radius).unwrap()
}

fn world_of(shape: &Shape, pose: Pose) -> World {
    let mut world = World::new();
    world.add(Body::fixed().with_shape(shape.clone()).with_pose(pose)).unwrap();
    world
}

/// About 1 across. Kinds 0 to 2 are solids, and the others are or hold surfaces.
fn polyhedron(kind: usize, random: &mut Random) -> Shape {
    let mut parts = |kinds: &[usize]| {
        let part = |&kind: &usize| {
            (polyhedron(kind, random), Pose::new(random.vector(-0.5, 0.5), random.rotation()))
        };
        Shape::compound(&kinds.iter().map(part).collect::<Vec<_>>())
    };
    match kind {
        2 => parts(&[0, 1, 0]),
        5 => parts(&[0, 3, 4]),
        0 => Shape::cuboid(random.vector(0.1, 1.0)),
        1 => Shape::convex_hull(&[0; 9].map(|_| random.vector(-0.3, 0.7))),
        3 => Ok(ell().shape()),
        _ => {
            Shape::height_field(&[0; 30].map(|_| random.range(-0.2, 0.2)), 6, Vec2::new(0.25, 0.35))
        }
    }
    .unwrap()
}

/// The `x`, if `a x + b y + c z = target` with y and z in the unit triangle or square.
fn solve([a, b, c]: [DVec3; 3], target: DVec3, most_sum: f64) -> Option<f64> {
    let matrix = DMat3::from_cols(a, b, c);
    let [x, y, z] = (matrix.try_inverse()? * target).to_array();
    (x >= 0.0 && y.min(z) >= 0.0 && y.max(z) <= 1.0 && y + z <= most_sum).then_some(x)
}

fn ray_at(origin: DVec3, direction: DVec3, [a, b, c]: [DVec3; 3]) -> Option<f64> {
    solve([direction, a - b, a - c], a - origin, 1.0)
}

fn triangles(prop: &Prop) -> impl Iterator<Item = [DVec3; 3]> + Clone {
    prop.0.iter().map(|corners| corners.map(|corner| corner.as_dvec3()))
}

/// Two surfaces first meet corner to face, or edge to edge.
fn first_touch(moving: &Prop, direction: Vec3, still: &Prop) -> Option<f32> {
    let (direction, mut times) = (direction.as_dvec3(), Vec::new());
    for (own, other) in triangles(moving).flat_map(|own| triangles(still).map(move |it| (own, it)))
    {
        for i in 0..3 {
            times.extend([ray_at(own[i], direction, other), ray_at(other[i], -direction, own)]);
            let edges =
                |j: usize| [direction, own[(i + 1) % 3] - own[i], other[j] - other[(j + 1) % 3]];
            times.extend((0..3).map(|j| solve(edges(j), other[j] - own[i], 2.0)));
        }
    }
    times.into_iter().flatten().min_by(f64::total_cmp).map(|time| time as f32)
}

/// A shape of the kind at some size, with its pose and its triangles there.
fn placed(kind: usize, position: Vec3, scale: f32, random: &mut Random) -> (Shape, Pose, Prop) {
    let shape = polyhedron(kind, random).scaled(Vec3::splat(scale)).unwrap();
    let pose = Pose::new(position * scale, random.rotation());
    let prop = Prop::of(&shape).placed(pose.to_affine());
    (shape, pose, prop)
}

#[test]
fn polyhedra_stop_where_brute_force_says_against_every_form() {
    let (mut random, mut hits) = (Random::new(1), 0);
    for case in 0..360 {
        let (scale, from) = ([1e-3, 1.0, 300.0][case / 24 % 3], random.direction() * 6.0);
        let (target, target_pose, still) =
            placed(case % 6, random.vector(-0.3, 0.3), scale, &mut random);
        let (shape, pose, moving) = placed(case / 6 % 4, from, scale, &mut random);
        let direction = (random.vector(-1.0, 1.0) - from).normalize();
        let world = world_of(&target, target_pose);
        let cast = |most| world.cast_shape(&shape, pose, direction * 3.0, most, !0).unwrap();
        let (hit, truth) = (cast(f32::INFINITY), first_touch(&moving, direction, &still));
        assert_eq!(hit.is_some(), truth.is_some(), "case {case}");
        let Some((hit, truth)) = hit.zip(truth) else { continue };
        hits += 1;
        assert!((hit.distance - truth).abs() < 1e-4 * scale, "case {case}: {hit:?}, not {truth}");
        let off = still.distance(hit.point).max(moving.distance(hit.point - direction * truth));
        assert!(off < 1e-4 * scale && hit.normal.is_normalized(), "case {case}: {hit:?}");
        // A start that is nearer along the normal shortens the way as a plane would.
        let nudge = hit.normal * 1e-3 * scale;
        let nearer = moving.placed(at(-nudge).to_affine());
        let saved = truth - first_touch(&nearer, direction, &still).unwrap_or(0.0);
        let expected = 1e-3 * scale / -hit.normal.dot(direction);
        assert!(expected > 5e-3 * scale || (saved / expected - 1.0).abs() < 0.2, "case {case}");
        assert_eq!((cast(truth * 0.999), cast(truth * 1.03)), (None, Some(hit)), "case {case}");

        let overlaps = |way: f32| {
            let moved = at(direction * hit.distance - hit.normal * way * scale) * pose;
            !world.overlaps(&shape, moved, !0).unwrap().is_empty()
        };
        assert!(!overlaps(0.0) && overlaps(1e-3), "case {case}");
    }
    assert!((150..330).contains(&hits), "{hits}");
}

#[test]
fn balls_and_rays_stop_where_brute_force_says_against_every_form() {
    let mut random = Random::new(2);
    for case in 0..600 {
        let (target, pose, still) = placed(case % 6, random.vector(-0.3, 0.3), 1.0, &mut random);
        let (world, from, radius) =
            (world_of(&target, pose), random.direction() * 5.0, random.range(0.01, 0.4));
        let direction = (random.vector(-0.6, 0.6) - from).normalize();

        let ray = world.cast_ray(from, direction, 99.0, !0).unwrap().map(|hit| hit.distance);
        let crossings =
            triangles(&still).filter_map(|it| ray_at(from.into(), direction.into(), it));
        let truth = crossings.min_by(f64::total_cmp).unwrap_or(-1.0) as f32;
        assert!((ray.unwrap_or(-1.0) - truth).abs() < 1e-4, "case {case}: {ray:?}, not {truth}");

        // Sphere tracing.
        let (mut gone, mut gap) = (0.0, 1.0);
        while gone < 9.0 && gap > 2e-6 {
            gap = still.distance(from + direction * gone) - radius;
            gone += gap;
        }
        let hit = world.cast_shape(&sphere(radius), at(from), direction, 9.0, !0).unwrap();
        assert_eq!(hit.is_some(), gone < 9.0, "case {case}");
        if let Some(hit) = hit {
            let center = from + direction * hit.distance;
            assert!((hit.distance - gone).abs() < 2e-4, "case {case}: {hit:?}, not {gone}");
            assert!(center.distance(hit.point + hit.normal * radius) < 1e-5, "case {case}");
            assert!(still.distance(hit.point) < 1e-5, "case {case}");
        }
    }
}

#[test]
fn round_shapes_meet_as_closed_forms_say() {
    let lying = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let rounds = |radius| {
        [
            sphere(radius),
            Shape::capsule(radius, 2.0).unwrap(),
            Shape::cylinder(radius, 2.0).unwrap(),
        ]
    };
    let mut random = Random::new(3);
    for (target, shape) in rounds(0.3).iter().flat_map(|a| rounds(0.2).map(|b| (a.clone(), b))) {
        // Both lie along z, so they meet as circles do: at (0.3, 0.4) from each other.
        let frame = Pose::new(random.vector(-9.0, 9.0), random.rotation());
        let world = world_of(&target, frame * Pose::new(Vec3::ZERO, lying));
        let start = frame * Pose::new(Vec3::new(0.3, 5.0, 0.0), lying);
        let hit = world
            .cast_shape(&shape, start, frame.rotation * Vec3::NEG_Y, 9.0, !0)
            .unwrap()
            .unwrap();
        let normal = Vec3::new(0.6, 0.8, 0.0);
        let point = frame.inverse().transform_point(hit.point).with_z(0.0);
        assert!((hit.distance - 4.6).abs() < 1e-5, "{hit:?}");
        assert!(
            hit.normal.distance(frame.rotation * normal) < 1e-3
                && point.distance(normal * 0.3) < 1e-3
        );
    }
    // A tilted cylinder lands on its rim, on a floor that is a million times its size.
    let floor = world_of(&Shape::cuboid(Vec3::new(2e4, 2.0, 2e4)).unwrap(), at(Vec3::NEG_Y));
    let (coin, tilted) =
        (Shape::cylinder(0.01, 0.002).unwrap(), Pose::new(Vec3::ONE, Quat::from_rotation_z(0.5)));
    let hit = floor.cast_shape(&coin, tilted, Vec3::NEG_Y, 9.0, !0).unwrap().unwrap();
    assert!(
        (1.0 - hit.distance - 0.01 * 0.5f32.sin() - 0.001 * 0.5f32.cos()).abs() < 1e-6,
        "{hit:?}"
    );
    assert!(hit.normal.distance(Vec3::Y) < 1e-5 && hit.point.y.abs() < 1e-6, "{hit:?}");
}

#[test]
fn a_shape_slides_along_what_it_touches_but_not_what_it_is_in() {
    let field = Shape::height_field(&[0.0; 441], 21, Vec2::splat(0.5)).unwrap();
    let tiles = (-5..5).map(|x| {
        (Shape::cuboid(Vec3::new(1.0, 1.0, 10.0)).unwrap(), at(Vec3::new(x as f32, -0.5, 0.0)))
    });
    let floors =
        [Prop::of(&field).shape(), Shape::compound(&tiles.collect::<Vec<_>>()).unwrap(), field];
    let hull = Prop::of(&cube(1.0)).shape().hull().unwrap();
    let shapes = [
        cube(1.0),
        hull,
        sphere(0.5),
        Shape::capsule(0.2, 0.6).unwrap(),
        Shape::cylinder(0.3, 1.0).unwrap(),
    ];
    let mut random = Random::new(4);
    for (floor, shape) in floors.iter().flat_map(|floor| shapes.iter().map(move |it| (floor, it))) {
        let frame = Pose::new(random.vector(-50.0, 50.0), random.rotation());
        let world = world_of(floor, frame);
        let cast = |height: f32, direction: Vec3| {
            let start = frame * at(Vec3::new(-3.1, height, 0.2));
            world.cast_shape(shape, start, frame.rotation * direction, 6.0, !0).unwrap()
        };
        assert_eq!((cast(0.5, Vec3::X), cast(0.5, Vec3::Y)), (None, None));
        for (height, distance) in [(0.5, 0.0), (0.8, 0.5)] {
            let hit = cast(height, Vec3::new(0.8, -0.6, 0.0)).unwrap();
            assert!((hit.distance - distance).abs() < 1e-4, "{hit:?}");
            assert!(hit.normal.distance(frame.rotation * Vec3::Y) < 1e-3, "{hit:?}");
        }
        let stuck = cast(0.45, Vec3::X).unwrap();
        let point = frame.inverse().transform_point(stuck.point);
        assert!(
            stuck.distance == 0.0 && stuck.normal.distance(frame.rotation * Vec3::NEG_X) < 1e-6
        );
        assert!((-0.0501..1e-4).contains(&point.y) && (point.x + 3.1).abs() < 0.501, "{point}");
    }
}

#[test]
fn a_dynamic_mesh_answers_as_its_convex_parts_do() {
    let mut world = World::new();
    let tray = world.add(solid(open_box(0.4).shape())).unwrap();
    let in_wall = Vec3::new(0.295, 0.2, 0.0);
    for kind in [BodyKind::Dynamic, BodyKind::Kinematic, BodyKind::Dynamic] {
        world.set_kind(tray, kind).unwrap();
        let ray = world.cast_ray(Vec3::Y, Vec3::NEG_Y, 9.0, !0).unwrap().unwrap();
        let ball =
            world.cast_shape(&sphere(0.1), at(Vec3::Y), Vec3::NEG_Y, 9.0, !0).unwrap().unwrap();
        assert!((ray.distance - 0.99).abs() < 1e-5 && (ball.distance - 0.89).abs() < 1e-5);
        assert_eq!(world.overlaps(&cube(0.3), at(Vec3::Y * 0.2), !0).unwrap(), []);
        assert_eq!(world.bodies_at(Vec3::Y * 0.2, !0).unwrap(), []);
        assert_eq!(world.bodies_at(in_wall, !0).unwrap() == [tray], kind == BodyKind::Dynamic);
    }
    // Cuts run through the axis, and no ray slips down between the parts.
    for steps in [16, 24, 32, 40] {
        let (mut world, prop) = (World::new(), bowl(0.05, steps));
        world.add(solid(prop.shape())).unwrap();
        for origin in (-8..=8).flat_map(|x| [Vec3::X, Vec3::Z].map(|it| it * x as f32 / 20.0)) {
            let hit = world.cast_ray(origin, Vec3::NEG_Y, 9.0, !0).unwrap().unwrap();
            assert!(hit.point.length() < 0.4501 && prop.distance(hit.point) < 0.01, "{hit:?}");
        }
    }
}

#[test]
fn points_are_in_the_solids_that_hold_them() {
    let mut random = Random::new(5);
    for case in 0..60 {
        let (shape, pose, prop) = placed(case % 3, random.vector(-9.0, 9.0), 1.0, &mut random);
        let world = world_of(&shape, pose);
        for point in [0; 40].map(|_| pose.position + random.vector(-0.5, 0.5)) {
            assert_eq!(
                world.bodies_at(point, !0).unwrap().len(),
                usize::from(prop.encloses(point))
            );
        }
    }
    for shape in [
        sphere(1.0),
        Shape::capsule(1.0, 1.0).unwrap(),
        Shape::cylinder(1.0, 1.0).unwrap(),
        cube(2.0),
    ] {
        let world = world_of(&shape, Pose::IDENTITY);
        let counts =
            [0.0, 0.5, 0.999, 1.001].map(|x| world.bodies_at(Vec3::X * x, !0).unwrap().len());
        assert_eq!(counts, [1, 1, 1, 0]);
    }
}

/// What each kind of query finds first along the x axis. They have to agree.
#[track_caller]
fn first_along_x(world: &World, filter: Filter) -> Option<BodyId> {
    let (start, body) = (Vec3::NEG_X * 9.0, |hit: Option<RayHit>| hit.map(|hit| hit.body));
    let by_ray = body(world.cast_ray(start, Vec3::X, 99.0, filter).unwrap());
    assert_eq!(
        body(world.cast_shape(&sphere(0.01), at(start), Vec3::X, 99.0, filter).unwrap()),
        by_ray
    );
    let bar = Shape::cuboid(Vec3::new(99.0, 0.02, 0.02)).unwrap();
    assert_eq!(world.overlaps(&bar, Pose::IDENTITY, filter).unwrap().first().copied(), by_ray);
    by_ray
}

#[test]
fn a_filter_chooses_by_groups_bodies_sensors_and_a_predicate() {
    let mut world = World::new();
    let bodies = [
        ball(0.3).with_sensor(),
        ball(0.3).with_groups(1, 0),
        ball(0.3).with_groups(2, 0),
        ball(0.3),
    ];
    let mut places = (0..).map(|x| Vec3::X * x as f32);
    let [sensor, one, two, any] =
        bodies.map(|body| world.add(body.with_position(places.next().unwrap())).unwrap());
    let (all, first) = (Filter::new(), |filter: Filter| first_along_x(&world, filter));
    assert_eq!([first(all), first(all.with_sensors())], [Some(one), Some(sensor)]);
    assert_eq!([2, 4, 0].map(|groups| first(groups.into())), [Some(two), Some(any), None]);
    assert_eq!(first(all.skipping(&[two, one])), Some(any));
    assert_eq!(first(all.with_predicate(&|body| body != one)), Some(two));
    assert_eq!(
        first(all.with_groups(2).skipping(&[two]).with_predicate(&|body| body != any)),
        None
    );

    world.remove(one).unwrap();
    let heir = world.add(ball(0.3).with_position(Vec3::X)).unwrap();
    assert_eq!(
        first_along_x(&world, all.skipping(&[one])),
        Some(heir),
        "an old id skips no new body"
    );
}

#[test]
fn queries_see_each_change_at_once() {
    let mut world = weightless();
    let seen = |world: &World| first_along_x(world, 1.into());
    assert_eq!(seen(&world), None);
    let body = world.add(ball(0.3)).unwrap();
    assert_eq!(seen(&world), Some(body));
    world.step();
    let snapshot = world.save();
    world.set_pose(body, at(Vec3::Y * 3.0)).unwrap();
    assert_eq!(seen(&world), None);
    world.set_shape(body, cube(7.0), Pose::IDENTITY).unwrap();
    assert_eq!(seen(&world), Some(body));
    world.set_groups(body, 2, !0).unwrap();
    assert_eq!(seen(&world), None);
    world.restore(&snapshot);
    assert_eq!(seen(&world), Some(body));
    for enabled in [false, true] {
        world.set_enabled(body, enabled).unwrap();
        assert_eq!(seen(&world).is_some(), enabled);
    }
}

#[test]
fn a_crowded_world_answers_as_its_bodies_do_alone_whatever_its_tree() {
    let (mut random, mut world) = (Random::new(6), weightless());
    let mut shapes = Vec::new();
    for index in 0..60 {
        let (shape, pose, _) = placed(index % 6, random.vector(-3.0, 3.0), 1.0, &mut random);
        let body = Body::kinematic()
            .with_shape(shape.clone())
            .with_pose(pose)
            .with_velocity(random.vector(-3.0, 3.0));
        // Twins, so that every hit is a tie.
        shapes.extend([0; 2].map(|_| (world.add(body.clone()).unwrap(), shape.clone())));
    }
    run(&mut world, 0.3);
    let alone: Vec<_> =
        shapes.iter().map(|(id, shape)| (*id, world_of(shape, world.pose(*id).unwrap()))).collect();
    let rebuilt = world.clone();
    for case in 0..90 {
        let (shape, pose, _) = placed(case % 3, random.vector(-8.0, 8.0), 0.5, &mut random);
        let direction = random.direction();
        let ask = |world: &World| {
            let ray = world.cast_ray(pose.position, direction, 20.0, !0).unwrap();
            let cast = world.cast_shape(&shape, pose, direction, 20.0, !0).unwrap();
            ([ray, cast], world.overlaps(&shape, pose, !0).unwrap())
        };
        let (hits, overlaps) = ask(&world);
        assert_eq!((hits, overlaps.clone()), ask(&rebuilt));
        let each: Vec<_> = alone.iter().map(|(id, world)| (*id, ask(world))).collect();
        let overlapped = each.iter().filter(|(_, answer)| !answer.1.is_empty());
        assert_eq!(overlaps, overlapped.map(|entry| entry.0).collect::<Vec<_>>());
        for (kind, hit) in hits.into_iter().enumerate() {
            let all = each.iter().filter_map(|(id, answer)| Some((*id, answer.0[kind]?.distance)));
            let first = all.min_by(|a, b| a.1.total_cmp(&b.1));
            assert_eq!(hit.map(|hit| hit.body), first.map(|first| first.0), "case {case}");
        }
    }
}

#[test]
fn rays_along_a_height_fields_lines_and_through_its_points_hit() {
    let mut random = Random::new(7);
    let heights: Vec<f32> = (0..40 * 30).map(|_| random.range(0.0, 0.05)).collect();
    let field = Shape::height_field(&heights, 40, Vec2::new(0.3, 0.7)).unwrap();
    let (points, triangles) = field.to_triangles();
    let mesh = Shape::mesh(&points, &triangles).unwrap();
    let slants =
        [Vec3::ZERO, Vec3::X, Vec3::NEG_Z, Vec3::new(0.3, 0.0, 0.7), Vec3::new(-0.3, 0.0, 0.7)];
    for (index, &point) in points.iter().enumerate() {
        let is_inner = (1..39).contains(&(index % 40)) && (1..29).contains(&(index / 40));
        for slant in &slants[..if is_inner { 5 } else { 1 }] {
            let away = *slant + if index % 2 == 0 { Vec3::Y } else { Vec3::NEG_Y };
            let hit = field.cast_ray(point + away * 2.0, -away, f32::INFINITY).unwrap().unwrap();
            assert!(hit.point.distance(point) < 1e-5 && hit.normal.dot(away) > 0.0, "{hit:?}");
        }
        let (origin, low) =
            (point + Vec3::Y * 0.02, random.direction() * Vec3::new(1.0, 0.01, 1.0));
        let [walked, searched] = [&field, &mesh].map(|it| it.cast_ray(origin, low, 9.0).unwrap());
        assert_eq!(walked, searched);
    }
}

#[test]
fn a_long_cast_over_wide_terrain_stops_at_its_first_hit() {
    let heights: Vec<f32> = (0..1 << 20).map(|at| (at % 1024 % 2) as f32).collect();
    let world = world_of(&Shape::height_field(&heights, 1024, Vec2::ONE).unwrap(), Pose::IDENTITY);
    // Were all that lies along these paths tested, that would be 30 million triangles.
    for row in 0..1000 {
        let start = at(Vec3::new(-520.0, 0.5, row as f32 - 500.0));
        let hit = world.cast_shape(
            &Shape::cuboid(Vec3::new(1.0, 1.0, 15.0)).unwrap(),
            start,
            Vec3::X,
            f32::INFINITY,
            !0,
        );
        assert!((hit.unwrap().unwrap().distance - 8.0).abs() < 0.01);
    }
}

#[test]
fn bad_queries_are_refused_with_their_cause() {
    let (world, ball) = (world_of(&cube(1.0), Pose::IDENTITY), sphere(1.0));
    let field = Shape::height_field(&[0.0; 4], 2, Vec2::ONE).unwrap();
    let flat = Pose::new(Vec3::ZERO, Quat::from_array([0.0; 4]));
    for (shape, pose, cause) in [
        (&ball, at(Vec3::NAN), "position"),
        (&ball, flat, "rotation"),
        (&field, Pose::IDENTITY, "height field"),
        (&sphere(1e30), Pose::IDENTITY, "extent"),
    ] {
        assert!(world.overlaps(shape, pose, !0).unwrap_err().to_string().contains(cause));
        assert!(
            world
                .cast_shape(shape, pose, Vec3::X, 1.0, !0)
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
    }
    for (direction, length, cause) in
        [(Vec3::ZERO, 1.0, "direction"), (Vec3::X, -1.0, "length"), (Vec3::X, f32::NAN, "length")]
    {
        let error = world.cast_shape(&ball, Pose::IDENTITY, direction, length, !0).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert!(world.bodies_at(Vec3::INFINITY, !0).is_err());
    // At the limits there is an answer.
    for (radius, from) in [(1e-30, 5.0), (1e-3, 1e9), (1e8, 1e9)] {
        let hit =
            world.cast_shape(&sphere(radius), at(Vec3::X * from), Vec3::NEG_X, f32::INFINITY, !0);
        assert_within(hit.unwrap().unwrap().distance, from - radius - 0.5, 1e-6);
    }
}
