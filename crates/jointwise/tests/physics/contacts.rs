//! Contacts against closed forms.

use jointwise::glam::{Quat, Vec3};
use jointwise::physics::{Body, BodyId, Pose, Shape, World};

use crate::common::*;
use crate::scenes::*;

/// A floor that falls by `slope` radians toward +x, with `body` on it at `height`.
fn on_slope(floor: Body, slope: f32, body: Body, height: f32, turn: Quat) -> (World, BodyId) {
    let tilt = Quat::from_rotation_z(-slope);
    let mut world = world_with(floor.with_rotation(tilt));
    let body = world
        .add(body.with_pose(Pose::new(tilt * Vec3::new(0.1, height, 0.3), tilt * turn)))
        .unwrap();
    (world, body)
}

fn speed(world: &World, body: BodyId) -> f32 {
    world.state(body).unwrap().velocity.length()
}

#[test]
fn a_ball_and_a_cylinder_roll_down_a_slope_at_their_rates() {
    on_every_level(|_| {
        let (slope, across) = (0.35, Quat::from_rotation_x(std::f32::consts::FRAC_PI_2));
        let roller = solid(Shape::cylinder(0.1, 0.3).unwrap());
        for floor in floors() {
            for (body, share) in [(ball(0.1), 5.0 / 7.0), (roller.clone(), 2.0 / 3.0)] {
                let (mut world, body) = on_slope(floor.clone(), slope, body, 0.1, across);
                run(&mut world, 3.0);
                assert_within(speed(&world, body), share * G * slope.sin() * 3.0, 0.01);
            }
        }
    });
}

#[test]
fn a_box_slides_as_far_as_friction_says() {
    on_every_level(|_| {
        for floor in floors() {
            for (start, friction, heading) in [(5.0, 0.5, 0.0), (3.0, 0.2, 0.6), (2.0, 0.8, 2.0)] {
                let along = Quat::from_rotation_y(heading) * Vec3::X;
                let mut world = world_with(floor.clone().with_friction(friction));
                let body = brick(Vec3::new(0.5, 0.2, 0.4))
                    .with_friction(friction)
                    .with_position(Vec3::Y * 0.1);
                let body = world.add(body.with_velocity(along * start)).unwrap();
                run(&mut world, 2.5);
                let slid = world.pose(body).unwrap().position.with_y(0.0);
                assert_within(slid.dot(along), start * start / (2.0 * friction * G), 0.03);
                assert!(slid.cross(along).length() < 0.01, "it veers to {slid}");
            }
        }
    });
}

#[test]
fn a_box_holds_on_a_slope_exactly_where_friction_says() {
    on_every_level(|_| {
        let flat = || brick(Vec3::new(0.5, 0.2, 0.4));
        for floor in floors() {
            let (mut world, body) =
                on_slope(floor.clone(), 0.48f32.atan(), flat(), 0.1, Quat::IDENTITY);
            world.set_sleeping(false);
            run(&mut world, 1.0);
            let start = world.pose(body).unwrap().position;
            run(&mut world, 3.0);
            assert!(world.pose(body).unwrap().position.distance(start) < 1e-4);

            let slope = 0.55f32.atan();
            let (mut world, body) = on_slope(floor, slope, flat(), 0.1, Quat::IDENTITY);
            run(&mut world, 3.0);
            assert_within(speed(&world, body), G * (slope.sin() - 0.5 * slope.cos()) * 3.0, 0.03);
        }
    });
}

#[test]
fn a_ball_rebounds_to_the_square_of_its_restitution() {
    on_every_level(|_| {
        // These strike at every moment of a step.
        let dull = (0..40).map(|index| (0.25, 0.8 + 0.002 * index as f32));
        for (restitution, height) in
            [(0.5, 1.0), (0.8, 2.03), (0.9, 0.31), (1.0, 1.52), (0.3, 5.0)].into_iter().chain(dull)
        {
            let mut world = world_with(slab(40.0).with_restitution(restitution));
            let body =
                ball(0.1).with_restitution(restitution).with_position(Vec3::Y * (height + 0.1));
            let body = world.add(body).unwrap();
            let (mut peak, mut rising) = (0f32, false);
            for _ in 0..240 {
                world.step();
                let state = world.state(body).unwrap();
                if rising && state.velocity.y < 0.0 {
                    break;
                }
                (peak, rising) = (state.center.y - 0.1, state.velocity.y > 0.0);
            }
            assert_within(peak, restitution * restitution * height, 0.04);
        }
    });
}

#[test]
fn equal_elastic_balls_swap_velocities() {
    let mut world = weightless();
    let first = world.add(ball(0.1).with_restitution(1.0).with_velocity(Vec3::X * 3.0)).unwrap();
    let second = world.add(ball(0.1).with_restitution(1.0).with_position(Vec3::X)).unwrap();
    run(&mut world, 1.0);
    assert!(speed(&world, first) < 1e-3);
    assert_within(speed(&world, second), 3.0, 1e-3);
}

#[test]
fn ten_crates_stand_for_twenty_seconds() {
    on_every_level(|level| {
        for (size, turn) in [(1.0, 0.0), (0.5, 0.3), (0.2, 0.0)] {
            let mut world = world_with(slab(40.0));
            world.set_sleeping(false);
            let place =
                |index: usize| Vec3::new(0.02 * (index % 2) as f32, index as f32 + 0.5, 0.0) * size;
            let add = |index| {
                let body = brick(Vec3::splat(size))
                    .with_rotation(Quat::from_rotation_y(turn * index as f32));
                world.add(body.with_position(place(index))).unwrap()
            };
            let top = (0..10).map(add).collect::<Vec<_>>()[9];
            for _ in 0..20 {
                run(&mut world, 1.0);
                let moved = world.pose(top).unwrap().position.distance(place(9));
                assert!(moved < 0.02, "{size} m crates on {level}: the top is {moved} m out");
            }
        }
    });
}

#[test]
fn every_kind_of_shape_rests_on_every_flat_kind() {
    let upright = [
        Shape::sphere(0.1).unwrap(),
        Shape::cuboid(Vec3::splat(0.2)).unwrap(),
        Shape::cylinder(0.15, 0.2).unwrap(),
        cube_hull(0.2),
        Shape::mesh(&cube_hull(0.2).to_triangles().0, &cube_hull(0.2).to_triangles().1).unwrap(),
    ];
    let lying = [Shape::capsule(0.1, 0.3).unwrap(), Shape::cylinder(0.1, 0.3).unwrap()];
    let tipped = Quat::from_rotation_z(std::f32::consts::FRAC_PI_2);
    let bodies =
        upright.map(solid).into_iter().chain(lying.map(|shape| solid(shape).with_rotation(tipped)));
    let pedestal = |shape| Body::fixed().with_shape(shape).with_position(Vec3::NEG_Y);
    let pedestals = [pedestal(cube_hull(2.0)), pedestal(Shape::cylinder(1.0, 2.0).unwrap())];
    for (index, body) in bodies.enumerate() {
        for (under, floor) in floors().into_iter().chain(pedestals.clone()).enumerate() {
            let mut world = world_with(floor);
            let body = world.add(body.clone().with_position(Vec3::new(0.03, 0.3, 0.01))).unwrap();
            run(&mut world, 2.0);
            let state = world.state(body).unwrap();
            let error = state.center - Vec3::new(0.03, 0.1, 0.01);
            assert!(
                error.y.abs() < 1e-3 && error.length() < 0.02 && state.asleep,
                "{index} on {under}: {state:?}"
            );
        }
    }
}

#[test]
fn seams_in_a_mesh_catch_nothing_that_slides() {
    for shape in [Shape::cuboid(Vec3::splat(0.3)), Shape::sphere(0.15), Shape::cylinder(0.2, 0.3)] {
        let mut world = world_with(terrain(20.0, 60, |_, _| 0.0).with_friction(0.0));
        let velocity = Vec3::new(4.0, 0.0, 1.3);
        let body = solid(shape.unwrap()).with_friction(0.0).with_position(Vec3::Y * 0.15);
        let body = world.add(body.with_velocity(velocity)).unwrap();
        run(&mut world, 2.0);
        let state = world.state(body).unwrap();
        assert!(state.velocity.distance(velocity) < 1e-2, "{state:?}");
    }
}

#[test]
fn flight_near_other_shapes_is_as_exact_as_flight_alone() {
    let flown = |floor: Option<Body>| {
        let mut world = weightless();
        let body = brick(Vec3::new(0.1, 0.2, 0.3)).with_position(Vec3::Y * 0.19);
        world
            .add(body.with_velocity(Vec3::X).with_angular_velocity(Vec3::new(9.0, 30.0, 4.0)))
            .unwrap();
        floor.map(|floor| world.add(floor).unwrap());
        run(&mut world, 3.0);
        bits(&world)[..13].to_vec()
    };
    assert_eq!(flown(Some(slab(40.0))), flown(None));
}

#[test]
fn a_top_on_the_floor_precesses_at_the_closed_form_rate() {
    // A disc on a spike, on ice: its centre stays put, and the floor's push turns its axis.
    let rim = (0..24)
        .map(|index| Quat::from_rotation_y(index as f32 * 15f32.to_radians()) * Vec3::X * 0.1);
    let points: Vec<_> = rim.chain([Vec3::NEG_Y * 0.08, Vec3::Y * 0.08]).collect();
    let (tilt, spin) = (Quat::from_rotation_z(0.2), 150.0);
    let mut world = world_with(slab(40.0).with_friction(0.0));
    let top = solid(Shape::convex_hull(&points).unwrap()).with_friction(0.0);
    let top = top.with_pose(Pose::new(Vec3::Y * 0.08 * 0.2f32.cos(), tilt));
    let top = world.add(top.with_angular_velocity(tilt * Vec3::Y * spin)).unwrap();
    let state = world.state(top).unwrap();
    let rate = state.mass * G * 0.08 / (state.inertia.y_axis.y * spin);
    run(&mut world, 1.5);
    let lean = world.state(top).unwrap().angular_momentum.normalize();
    assert_within(lean.z.atan2(-lean.x), rate * 1.5, 0.03);
    assert_within(lean.y.acos(), 0.2, 0.05);
}

#[test]
fn a_kinematic_body_pushes_and_carries() {
    let mut world = world_with(slab(40.0));
    let wall = Body::kinematic().with_shape(Shape::cuboid(Vec3::ONE).unwrap());
    let wall = world.add(wall.with_position(Vec3::Y * 0.5)).unwrap();
    let ahead = world.add(brick(Vec3::splat(0.4)).with_position(Vec3::new(1.0, 0.2, 0.0))).unwrap();
    let rider = world.add(brick(Vec3::splat(0.4)).with_position(Vec3::Y * 1.2)).unwrap();
    run(&mut world, 1.0);
    assert!(world.state(ahead).unwrap().asleep && world.state(rider).unwrap().asleep);
    world.move_to(wall, Pose::new(Vec3::new(2.0, 0.5, 0.0), Quat::IDENTITY)).unwrap();
    world.advance(4.0).unwrap();
    assert_within(world.pose(ahead).unwrap().position.x, 2.7, 0.005);
    assert_within(world.pose(rider).unwrap().position.x, 2.0 - 0.25 / G, 0.005);
}

#[test]
fn a_steady_force_moves_a_box_only_once_it_beats_friction() {
    for (share, acceleration) in [(0.45, 0.0), (0.7, 0.2 * G)] {
        let mut world = world_with(slab(40.0));
        let body = world.add(brick(Vec3::new(1.0, 0.2, 1.0)).with_position(Vec3::Y * 0.1)).unwrap();
        world.add_force(body, Vec3::X * 200.0 * G * share, Vec3::Y * 0.1).unwrap();
        run(&mut world, 2.0);
        assert!((speed(&world, body) - acceleration * 2.0).abs() < 0.02);
    }
}

#[test]
fn steps_of_changing_length_do_not_shake_a_stack() {
    let mut world = world_with(slab(40.0));
    world.set_sleeping(false);
    let add = |index| {
        world
            .add(brick(Vec3::splat(0.5)).with_position(Vec3::Y * (0.25 + 0.5 * index as f32)))
            .unwrap()
    };
    let top = (0..4).map(add).collect::<Vec<_>>()[3];
    run(&mut world, 1.0);
    for length in [1e-6, 0.016, 0.003, 1.0 / 60.0, 1e-4, 0.01].repeat(10) {
        world.set_timestep(length).unwrap();
        world.step();
        assert!(speed(&world, top) < 0.1, "{} m/s after {length} s", speed(&world, top));
    }
}

#[test]
fn a_ball_that_spins_on_the_spot_stops_unless_it_has_no_friction() {
    for (friction, left) in [(0.5, 0.0), (0.0, 5.0)] {
        let mut world = world_with(slab(40.0).with_friction(friction));
        let body = ball(0.1).with_friction(friction).with_position(Vec3::Y * 0.1);
        let body = world.add(body.with_angular_velocity(Vec3::Y * 5.0)).unwrap();
        run(&mut world, 3.0);
        assert!((world.state(body).unwrap().angular_velocity.y - left).abs() < 1e-2);
    }
}

#[test]
fn a_box_and_a_ball_come_to_rest_on_stairs_of_triangles() {
    let profile =
        (0..12).map(|at| Vec3::new(((at + 1) / 2) as f32 * 0.6, (at / 2) as f32 * -0.2, 0.0));
    let points: Vec<_> = profile.flat_map(|point| [point - Vec3::Z, point + Vec3::Z]).collect();
    let triangles: Vec<_> = (0..22).map(|at| [at, at + 1, at + 2]).collect();
    let stairs = Body::fixed().with_shape(Shape::mesh(&points, &triangles).unwrap());
    // The box overhangs an edge, and the ball sits in the corner under one.
    for (body, start) in [
        (brick(Vec3::splat(0.3)), Vec3::new(1.15, -0.05, 0.2)),
        (ball(0.1), Vec3::new(0.7, -0.1, 0.0)),
    ] {
        let mut world = world_with(stairs.clone());
        let body = world.add(body.with_position(start + Vec3::Y * 0.05)).unwrap();
        run(&mut world, 2.0);
        let state = world.state(body).unwrap();
        assert!(state.asleep && state.center.distance(start) < 3e-3, "{state:?}");
    }
}

#[test]
fn a_scene_behaves_the_same_at_any_size() {
    let settled = |size: f32| {
        let mut world = world_with(slab(20.0 * size));
        world.set_gravity(Vec3::NEG_Y * G * size).unwrap();
        let shapes = [
            Shape::cylinder(0.4 * size, 0.5 * size).unwrap(),
            cube_hull(0.5 * size),
            Shape::sphere(0.25 * size).unwrap(),
        ];
        for (index, shape) in shapes.into_iter().enumerate() {
            world
                .add(solid(shape).with_position(Vec3::Y * (0.3 + 0.6 * index as f32) * size))
                .unwrap();
        }
        run(&mut world, 1.0);
        world.pose(world.bodies().last().unwrap()).unwrap().position / size
    };
    for size in [1e-3, 1.0, 1e3] {
        let top = settled(size);
        assert!((top.y - 1.25).abs() < 3e-3 && top.length() < 1.26, "at {size} m: {top}");
    }
}
