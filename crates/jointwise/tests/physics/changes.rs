//! Groups, ignored pairs, shapes and masses that change while a world runs, and steps that it refuses.

use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::physics::{
    Body, BodyId, BodyKind, Joint, MassProperties, MatrixBody, Pose, Shape, World,
};

use crate::common::*;
use crate::scenes::*;

fn height(world: &World, body: BodyId) -> f32 {
    world.pose(body).unwrap().position.y
}

/// A block whose base is at the body's origin.
fn pillar(height: f32) -> (Shape, Pose) {
    let shape = Shape::cuboid(Vec3::new(1.0, height, 1.0)).unwrap();
    (shape, Pose::new(Vec3::Y * height / 2.0, Quat::IDENTITY))
}

/// A cup of 0.2 m asleep on a table 1 m high.
fn cup_on_table(kind: BodyKind) -> (World, BodyId, BodyId) {
    let (mut world, (shape, pose)) = (world_with(slab(40.0)), pillar(1.0));
    let table = world.add(Body::fixed().with_kind(kind).with_shape_at(shape, pose)).unwrap();
    let cup = world.add(brick(Vec3::splat(0.2)).with_position(Vec3::Y * 1.1)).unwrap();
    run(&mut world, 1.0);
    assert!(world.state(cup).unwrap().asleep);
    (world, table, cup)
}

#[test]
fn a_sleeper_falls_when_its_support_no_longer_collides_with_it() {
    let changes: [fn(&mut World, BodyId, BodyId); 3] = [
        |world, table, _| world.set_groups(table, 0, !0).unwrap(),
        |world, table, cup| {
            world.set_groups(table, 2, !0).unwrap();
            run(world, 1.0);
            world.set_groups(cup, 1, !2).unwrap();
            assert_eq!(world.groups(cup), Ok((1, !2)));
        },
        |world, table, cup| world.ignore_contacts(table, cup).unwrap(),
    ];
    for change in changes {
        let (mut world, table, cup) = cup_on_table(BodyKind::Fixed);
        change(&mut world, table, cup);
        run(&mut world, 2.0);
        assert_within(height(&world, cup), 0.1, 0.02);
    }
}

#[test]
fn sleepers_that_may_collide_again_are_parted() {
    for by_groups in [false, true] {
        let mut world = world_with(slab(40.0));
        let [left, right] = [-0.15, 0.15].map(|x| {
            world.add(brick(Vec3::splat(0.4)).with_position(Vec3::new(x, 0.2, 0.0))).unwrap()
        });
        if by_groups {
            [left, right].into_iter().for_each(|body| world.set_groups(body, 2, !2).unwrap());
        } else {
            (0..3).for_each(|_| world.ignore_contacts(left, right).unwrap());
        }
        run(&mut world, 1.0);
        let gap = |world: &World| {
            world.pose(right).unwrap().position.distance(world.pose(left).unwrap().position)
        };
        assert!(world.state(left).unwrap().asleep && gap(&world) < 0.301);
        if by_groups {
            world.set_groups(left, 1, !0).unwrap();
        } else {
            world.allow_contacts(right, left).unwrap();
        }
        run(&mut world, 2.0);
        assert!(gap(&world) > 0.395, "{}", gap(&world));
    }
}

#[test]
fn a_joint_and_a_caller_each_keep_their_own_exception() {
    // Whether the caller ignores, allows and removes the joint, in that order.
    for (calls, collides) in [
        ([false, true, false], false),
        ([true, true, false], false),
        ([true, false, true], false),
        ([true, true, true], true),
    ] {
        let mut world = weightless();
        let [first, second] =
            [0.0, 0.5].map(|x| world.add(ball(0.3).with_position(Vec3::X * x)).unwrap());
        let joint = world.add_joint(Joint::ball(second, Some(first), Vec3::X * 0.25)).unwrap();
        calls[0].then(|| world.ignore_contacts(first, second).unwrap());
        calls[1].then(|| world.allow_contacts(first, second).unwrap());
        calls[2].then(|| world.remove_joint(joint).unwrap());
        world.step();
        assert_eq!(world.contacts().count() > 0, collides, "{calls:?}");
    }
}

#[test]
fn a_new_shape_wakes_what_lay_on_the_old_and_a_bad_one_changes_nothing() {
    let (mut world, table, cup) = cup_on_table(BodyKind::Fixed);
    let (shape, pose) = pillar(0.4);
    let nowhere = Pose::new(Vec3::NAN, Quat::IDENTITY);
    assert!(world.set_shape(table, shape.clone(), nowhere).is_err());
    let error = world.grow_to(cup, shape.clone(), pose).unwrap_err().to_string();
    assert!(error.contains("must be kinematic or fixed"), "{error}");
    world.step();
    assert!(world.state(cup).unwrap().asleep);

    world.set_shape(table, shape, pose).unwrap();
    run(&mut world, 2.0);
    assert_within(height(&world, cup), 0.5, 0.005);
    world.set_shape(cup, Shape::sphere(0.05).unwrap(), Pose::IDENTITY).unwrap();
    run(&mut world, 1.0);
    assert_within(height(&world, cup), 0.45, 0.005);
}

#[test]
fn a_cup_rides_up_on_a_table_that_grows() {
    for kind in [BodyKind::Fixed, BodyKind::Kinematic] {
        let (mut world, table, cup) = cup_on_table(kind);
        for step in 1..=60 {
            let top = 1.0 + 1.5 * step as f32 / 60.0;
            // Only the last of several calls counts.
            for (shape, pose) in [pillar(9.0), pillar(top)] {
                world.grow_to(table, shape, pose).unwrap();
            }
            world.step();
            assert!((height(&world, cup) - 0.1 - top).abs() < 5e-3, "{kind:?} {step}");
        }
        assert_within(world.state(cup).unwrap().velocity.y, 1.5, 0.02);
        run(&mut world, 2.0);
        assert!(world.state(cup).unwrap().asleep);
    }
}

#[test]
fn growth_is_spread_over_the_steps_of_one_call() {
    let (mut world, table, cup) = cup_on_table(BodyKind::Kinematic);
    let (shape, pose) = pillar(1.5);
    world.grow_to(table, shape, pose).unwrap();
    assert_eq!(world.advance(0.5), Ok(30));
    assert_within(height(&world, cup), 1.6, 0.003);
    assert_within(world.state(cup).unwrap().velocity.y, 1.0, 0.02);
}

#[test]
fn a_followed_matrix_grows_its_body_which_is_let_go_at_that_size() {
    let (mut world, (shape, pose)) = (world_with(slab(40.0)), pillar(1.0));
    let mass =
        MassProperties::from_shape(&shape, 100.0).unwrap().translated(pose.position).unwrap();
    let body = Body::kinematic().with_mass(mass).with_shape_at(shape, pose);
    let mut table = MatrixBody::new(&mut world, Affine3A::IDENTITY, body).unwrap();
    let cup = world.add(brick(Vec3::splat(0.2)).with_position(Vec3::Y * 1.1)).unwrap();
    let tall = |top: f32| Affine3A::from_scale(Vec3::new(1.0, top, 1.0));
    for step in 1..=180 {
        let top = (1.0 + step as f32 / 120.0).min(2.0);
        table.follow(&mut world, tall(top), 1.0 / 60.0).unwrap();
        world.step();
        assert!(height(&world, cup) > top + 0.095, "{step}");
    }
    table.release(&mut world).unwrap();
    run(&mut world, 1.0);
    let state = world.state(table.body()).unwrap();
    assert!(state.center.distance(Vec3::Y) < 2e-3 && state.mass == 100.0, "{state:?}");
    assert_within(state.inertia.x_axis.x, 100.0 * 5.0 / 12.0, 1e-4);

    table.teleport(&mut world, tall(0.5)).unwrap();
    run(&mut world, 2.0);
    assert_within(height(&world, cup), 0.6, 0.01);
}

#[test]
fn a_body_with_a_new_mass_moves_as_one_that_was_made_with_it() {
    let shape = Shape::cuboid(Vec3::new(0.2, 0.5, 0.3)).unwrap();
    let old = MassProperties::from_shape(&shape, 500.0).unwrap();
    let new = old.rotated(Quat::from_rotation_x(0.7)).unwrap().with_mass(4.0).unwrap();
    let new = new.translated(Vec3::new(0.05, -0.2, 0.1)).unwrap();
    let [changed, made] = [old, new].map(|mass| {
        let mut world = World::new();
        let pose = Pose::new(Vec3::X, Quat::from_rotation_z(0.4));
        let body =
            world.add(Body::dynamic(mass).with_shape(shape.clone()).with_pose(pose)).unwrap();
        world.add_joint(Joint::hinge(body, None, Vec3::new(1.0, 0.3, 0.0), Vec3::ONE)).unwrap();
        world.add_force(body, Vec3::new(9.0, 0.0, -5.0), Vec3::new(1.1, -0.2, 0.1)).unwrap();
        if mass == old {
            world.set_mass(body, new).unwrap();
        }
        run(&mut world, 0.5);
        assert!(world.pose(body).unwrap().rotation.angle_between(pose.rotation) > 0.1);
        world.pose(body).unwrap().to_affine()
    });
    assert!(changed.abs_diff_eq(made, 1e-3), "{changed} {made}");
}

#[test]
fn a_refused_step_moves_nothing_and_the_world_goes_on_once_the_cause_is_gone() {
    let (mut world, table, _) = cup_on_table(BodyKind::Kinematic);
    world.move_to(table, Pose::new(Vec3::X * 0.01, Quat::IDENTITY)).unwrap();
    let mut calm = world.clone();
    let heap = (0..6000).map(|_| world.add(ball(0.5).with_position(Vec3::Y * 9.0)).unwrap());
    let heap = Vec::from_iter(heap);
    let (before, drawn) = ((bits(&world), world.time()), world.drawn_pose(table));

    let error = world.try_step().unwrap_err();
    assert!(error.to_string().contains("inside each other"), "{error}");
    assert_eq!(world.advance(0.1), Err(error.clone()));
    world.step();
    assert_eq!(world.refusal(), Some(&error));
    assert!((bits(&world), world.time()) == before && world.drawn_pose(table) == drawn);

    heap.into_iter().for_each(|body| world.remove(body).unwrap());
    assert_eq!((world.advance(0.1), world.refusal()), (calm.advance(0.1), None));
    assert_eq!(bits(&world), bits(&calm));
}
