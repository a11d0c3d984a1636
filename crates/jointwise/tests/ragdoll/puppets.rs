//! Taking over, following and handing back.

use jointwise::Poses;
use jointwise::glam::{Affine3A, Quat, Vec3};
use jointwise::physics::ragdoll::Puppet;
use jointwise::physics::{Pose, World};

use crate::biped::Biped;
use crate::levels::on_every_level;

const STEP: f32 = 1.0 / 60.0;

fn weightless() -> World {
    let mut world = World::new();
    world.set_gravity(Vec3::ZERO).unwrap();
    world
}

#[track_caller]
fn assert_near(found: &[Affine3A], expected: &[Affine3A], tolerance: f32) {
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.abs_diff_eq(*expected, tolerance), "{found} is not {expected}");
    }
}

/// Instance 1 of 3, which has been followed up to `time`.
fn followed(biped: &Biped, time: f32) -> (Poses, Puppet) {
    let (mut poses, mut puppet) =
        (Poses::new(&biped.rig, 3), biped.fit().build().unwrap().puppet(1));
    for back in [2.0, 1.0, 0.0] {
        biped.animate(&mut poses, 1, time - back * STEP);
        puppet.follow(&mut poses, STEP).unwrap();
    }
    (poses, puppet)
}

#[test]
fn a_still_pose_stays_still_however_far_it_is_from_rest() {
    on_every_level(|| {
        let roots =
            [Vec3::ONE, Vec3::splat(0.3), Vec3::new(-2.0, 2.0, 2.0), Vec3::new(1.2, 0.8, 1.0)];
        for (seed, (time, scale)) in [0.0, 0.5, 1.0, 2.0].into_iter().zip(roots).enumerate() {
            let biped = Biped::new(seed as u64);
            let (mut poses, mut world) = (Poses::new(&biped.rig, 1), weightless());
            poses.set_root(0, Affine3A::from_scale(scale)).unwrap();
            biped.animate(&mut poses, 0, time);
            let before = biped.worlds(&mut poses, 0);
            let mut puppet = biped.fit().build().unwrap().puppet(0);
            puppet.spawn(&mut poses, &mut world).unwrap();
            world.advance(1.0).unwrap();
            puppet.drive(&world, &mut poses).unwrap();
            assert_near(&biped.worlds(&mut poses, 0), &before, 2e-3);
        }
    });
}

#[test]
fn parts_start_with_the_velocity_of_the_animation() {
    on_every_level(|| {
        let biped = Biped::new(1);
        let (mut poses, mut puppet) = followed(&biped, 0.5);
        let parts = puppet.take_over(&mut poses).unwrap().to_vec();
        for part in parts {
            let [before, after] = [0.499, 0.501].map(|time| {
                biped.animate(&mut poses, 0, time);
                Pose::split(poses.world(0, part.node).unwrap()).unwrap().0
            });
            let center = |pose: Pose| pose.transform_point(part.mass.center());
            let spin = jointwise::math::log(after.rotation * before.rotation.conjugate()) / 0.002;
            assert!(part.velocity.distance((center(after) - center(before)) / 0.002) < 0.01);
            assert!(part.angular_velocity.distance(spin) < 0.01);
        }
    });
}

#[test]
fn another_engine_gets_muscles_that_rebuild_the_clip() {
    on_every_level(|| {
        let biped = Biped::new(2);
        let (mut poses, mut puppet) = followed(&biped, 0.2);
        puppet.take_over(&mut poses).unwrap();
        assert_eq!(puppet.muscles().count(), 0);
        puppet.set_strength(1.0).unwrap();
        biped.animate(&mut poses, 1, 0.7);
        puppet.follow(&mut poses, 0.5).unwrap();
        let animated =
            |poses: &mut Poses, node| Pose::split(poses.world(1, node).unwrap()).unwrap().0;
        let mut rotations = vec![animated(&mut poses, puppet.parts()[0].node).rotation];
        for (index, muscle) in puppet.muscles() {
            let part = &puppet.parts()[index];
            let socket = part.socket.unwrap();
            rotations.push(rotations[socket.parent] * socket.rest * muscle.rotation);
            assert!(
                rotations[index].dot(animated(&mut poses, part.node).rotation).abs() > 1.0 - 1e-5
            );
            assert!(muscle.stiffness > 0.0 && muscle.damping > 0.0 && muscle.max_torque > 0.0);
        }
        assert_eq!(rotations.len(), puppet.parts().len());
    });
}

#[test]
fn poses_from_another_engine_move_one_instance_and_stretch_no_bone() {
    on_every_level(|| {
        let biped = Biped::new(3);
        let (mut poses, mut puppet) = followed(&biped, 0.4);
        let (before, bystander) = (biped.worlds(&mut poses, 1), biped.worlds(&mut poses, 2));
        let shove = Pose::new(Vec3::new(3.0, -1.0, 0.0), Quat::from_rotation_x(1.0));
        let mut bodies: Vec<_> =
            puppet.take_over(&mut poses).unwrap().iter().map(|p| shove * p.pose).collect();
        bodies[1..].iter_mut().for_each(|body| body.position += 0.2);
        puppet.pose(&bodies, &mut poses).unwrap();
        let finger = biped.rig.nodes().position(|node| node == biped.node("finger.l")).unwrap();
        assert_near(
            &[biped.worlds(&mut poses, 1)[finger]],
            &[shove.to_affine() * before[finger]],
            1e-4,
        );
        assert_eq!(biped.worlds(&mut poses, 2), bystander);
        assert!(
            puppet.pose(&bodies[1..], &mut poses).is_err() && puppet.take_over(&mut poses).is_err()
        );
        puppet.hand_back(&mut poses).unwrap();
        assert_near(&biped.worlds(&mut poses, 1), &before, 1e-5);
    });
}

#[test]
fn blending_back_ends_on_the_clip_even_in_channels_that_it_does_not_animate() {
    on_every_level(|| {
        let biped = Biped::new(4);
        let ((mut poses, mut puppet), mut world) = (followed(&biped, 0.0), World::new());
        puppet.spawn(&mut poses, &mut world).unwrap();
        for frame in 1..=60 {
            biped.animate(&mut poses, 1, frame as f32 * STEP);
            puppet.follow(&mut poses, STEP).unwrap();
            puppet.set_blend((2.0 - frame as f32 / 30.0).min(1.0)).unwrap();
            world.step();
            puppet.drive(&world, &mut poses).unwrap();
        }
        biped.animate(&mut poses, 0, 1.0);
        assert_near(&biped.worlds(&mut poses, 1), &biped.worlds(&mut poses, 0), 1e-4);
        puppet.despawn(&mut poses, &mut world).unwrap();
        assert!(world.is_empty() && puppet.parts().is_empty());
        puppet.spawn(&mut poses, &mut world).unwrap();
    });
}

#[test]
fn a_pinned_puppet_flinches_and_recovers() {
    on_every_level(|| {
        let biped = Biped::new(5);
        let ((mut poses, mut puppet), mut world) = (followed(&biped, 0.0), World::new());
        let head = biped.node("head");
        puppet.set_pinned(true);
        puppet.set_strength(0.3).unwrap();
        puppet.spawn(&mut poses, &mut world).unwrap();
        let home = poses.world(1, head).unwrap().translation;
        world.apply_impulse(puppet.bodies()[1], Vec3::Z * 60.0, home.into()).unwrap();
        let gaps = (0..90).map(|_| {
            puppet.follow(&mut poses, STEP).and_then(|()| puppet.flex(&mut world)).unwrap();
            world.step();
            puppet.drive(&world, &mut poses).unwrap();
            poses.world(1, head).unwrap().translation.distance(home)
        });
        let gaps: Vec<_> = gaps.collect();
        assert!(gaps.iter().any(|&gap| gap > 0.02) && gaps[89] < 0.005, "{gaps:?}");
    });
}

#[test]
fn a_steady_frame_of_a_puppet_allocates_nothing() {
    on_every_level(|| {
        let biped = Biped::new(6);
        let ((mut poses, mut puppet), mut world) = (followed(&biped, 0.3), weightless());
        puppet.set_strength(0.5).unwrap();
        puppet.spawn(&mut poses, &mut world).unwrap();
        let mut frame = || {
            puppet.follow(&mut poses, STEP).and_then(|()| puppet.flex(&mut world)).unwrap();
            puppet.drive(&world, &mut poses).unwrap();
        };
        frame();
        assert_eq!(allocation_counter::measure(frame).count_total, 0);
    });
}

#[test]
fn bones_and_parts_agree_under_any_scale_and_after_a_change_of_parent() {
    let scales = [Vec3::ONE, Vec3::splat(0.01), Vec3::splat(-2.0), Vec3::new(-1.0, 1.3, 0.8)];
    let mut random = jointwise_testkit::Random::new(9);
    for round in 0..32 {
        let biped = Biped::new(round as u64);
        let (mut poses, mut puppet) = followed(&biped, 0.4);
        let [arm, chest, hips] = ["arm.l", "chest", "hips"].map(|name| biped.node(name));
        poses.set_root(1, Affine3A::from_scale(scales[round % 4])).unwrap();
        let basis =
            jointwise::Transform { scale: scales[round / 4 % 4], ..poses.basis(1, arm).unwrap() };
        poses.set_basis(1, arm, basis).unwrap();
        if round >= 16 {
            poses.set_parent_inverse(1, chest, Affine3A::from_rotation_x(0.3)).unwrap();
            poses
                .set_parent(biped.node("arm.r"), hips, jointwise::Parenting::KeepTransformNoInverse)
                .unwrap();
        }
        let split = |poses: &mut Poses, node| Pose::split(poses.world(1, node).unwrap()).unwrap();
        puppet.set_strength(1.0).unwrap();
        let parts = puppet.take_over(&mut poses).unwrap().to_vec();
        for (index, muscle) in puppet.muscles() {
            let socket = puppet.parts()[index].socket.unwrap();
            let rotation = parts[socket.parent].pose.rotation * socket.rest * muscle.rotation;
            assert!(rotation.dot(parts[index].pose.rotation).abs() > 1.0 - 1e-5, "{round} {index}");
        }

        let stretches = Vec::from_iter(parts.iter().map(|part| split(&mut poses, part.node).1));
        let mut bodies: Vec<Pose> = Vec::new();
        for part in &parts {
            let place = part.socket.map(|it| bodies[it.parent].transform_point(it.anchor));
            bodies.push(Pose::new(place.unwrap_or(Vec3::ZERO), random.rotation()));
        }
        puppet.pose(&bodies, &mut poses).unwrap();
        for ((part, body), stretch) in parts.iter().zip(bodies).zip(stretches) {
            let size = scales[round % 4].length() * 2.0;
            assert_near(
                &[poses.world(1, part.node).unwrap()],
                &[body.stretched(stretch)],
                1e-4 * size,
            );
        }
    }
}

#[cfg(feature = "contacts")]
#[test]
fn a_ray_for_the_terrain_passes_a_ragdoll_of_another_group() {
    use jointwise::physics::{Body, Shape};

    const TERRAIN: u32 = 1;
    let ((mut poses, mut puppet), mut world) = (followed(&Biped::new(7), 0.0), World::new());
    let floor = Body::fixed().with_shape(Shape::cuboid(Vec3::new(9.0, 1.0, 9.0)).unwrap());
    let floor = world.add(floor.with_position(Vec3::NEG_Y * 0.5).with_groups(TERRAIN, !0)).unwrap();
    let first_hit = |world: &World, groups: u32| {
        world.cast_ray(Vec3::Y * 5.0, Vec3::NEG_Y, 9.0, groups).unwrap().map(|hit| hit.body)
    };
    puppet.set_groups(2, !0);
    puppet.spawn(&mut poses, &mut world).unwrap();
    assert_eq!(first_hit(&world, TERRAIN), Some(floor));
    assert!(puppet.bodies().contains(&first_hit(&world, 2).unwrap()));

    puppet.set_groups(4, !TERRAIN);
    puppet.flex(&mut world).unwrap();
    assert_eq!(first_hit(&world, 2), None);
    world.advance(1.0).unwrap();
    assert!(world.pose(puppet.bodies()[0]).unwrap().position.y < -3.0);
}
