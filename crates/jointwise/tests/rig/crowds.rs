//! Many instances: their matrices, their bits, and coming and going.

use jointwise::glam::{Affine3A, Mat4};
use jointwise::rig::Attachment;
use jointwise::{Error, Poses, Skin, rig};
use jointwise_testkit::Random;

use crate::reference::*;

fn from_rows(rows: &[f32; 12]) -> Mat4 {
    Mat4::from_cols_slice(&[&rows[..], &[0.0, 0.0, 0.0, 1.0]].concat()).transpose()
}

#[test]
fn worlds_are_the_products_up_the_tree() {
    on_every_level(|| {
        for count in CROWD_SIZES {
            let mut random = Random::new(count as u64);
            let (rig, _) = random_rig(&mut random, 45);
            let mut read_lazily = random_crowd(&mut random, &rig, count);
            let mut updated = read_lazily.clone();
            updated.update();
            assert_worlds_are_true(&mut updated);
            assert_eq!(state(&mut read_lazily, count - 1), state(&mut updated, count - 1));
        }
    });
}

#[test]
fn skins_write_world_times_inverse_bind_in_both_layouts() {
    on_every_level(|| {
        for count in CROWD_SIZES.into_iter().chain([301]) {
            let mut random = Random::new(7);
            let (rig, nodes) = random_rig(&mut random, 30);
            let joints: Vec<_> = (0..21).map(|_| nodes[random.below(30)]).collect();
            let binds: Vec<_> = joints.iter().map(|_| random_affine(&mut random)).collect();
            let (skin, unbound) = (Skin::new(&joints, &binds).unwrap(), Skin::unbound(&joints));
            let mut poses = random_crowd(&mut random, &rig, count);
            let (mut rows, mut worlds) = (vec![[0.0; 12]; 21 * count], vec![[0.0; 12]; 21 * count]);
            let mut columns = vec![Mat4::ZERO; 21 * count];
            poses.run((skin.write(&mut rows), skin.write_mat4(&mut columns))).unwrap();
            poses.run(unbound.write(&mut worlds)).unwrap();
            for index in 0..21 * count {
                let (instance, joint) = (index / 21, index % 21);
                let expected =
                    true_world(&poses, instance, joints[joint]) * binds[joint].as_daffine3();
                assert_near(Affine3A::from_mat4(columns[index]), expected, 1e-5);
                assert_eq!(from_rows(&rows[index]), columns[index]);
                assert_eq!(
                    from_rows(&worlds[index]),
                    poses.world(instance, joints[joint]).unwrap().into()
                );
            }
        }
    });
}

#[test]
fn a_character_has_the_same_bits_alone_and_anywhere_in_a_crowd() {
    on_every_level(|| {
        let mut random = Random::new(11);
        let (rig, nodes) = random_rig(&mut random, 70);
        let (mut crowd, skin) = (random_crowd(&mut random, &rig, 37), Skin::unbound(&nodes));
        let mut together = vec![[0.0; 12]; 70 * 37];
        crowd.run(skin.write(&mut together)).unwrap();
        for (instance, together) in together.chunks(70).enumerate() {
            let mut alone = Poses::new(&crowd.to_rig(instance).unwrap(), 1);
            alone.set_root(0, crowd.root(instance).unwrap()).unwrap();
            let mut matrices = vec![[0.0; 12]; 70];
            alone.run(skin.write(&mut matrices)).unwrap();
            let bits = |it: &[[f32; 12]]| {
                it.as_flattened().iter().map(|it| it.to_bits()).collect::<Vec<_>>()
            };
            assert_eq!(bits(&matrices), bits(together));
        }
    });
}

#[test]
fn placing_sets_every_root_wherever_it_stands_among_the_stages() {
    on_every_level(|| {
        for count in CROWD_SIZES.into_iter().chain([301]) {
            let mut random = Random::new(13);
            let (rig, nodes) = random_rig(&mut random, 30);
            let (mut poses, skin) = (random_crowd(&mut random, &rig, count), Skin::unbound(&nodes));
            let roots: Vec<_> = (0..count).map(|_| random_affine(&mut random)).collect();
            let (mut before, mut after) =
                (vec![[0.0; 12]; 30 * count], vec![[0.0; 12]; 30 * count]);
            poses
                .run((skin.write(&mut before), rig::place(&roots), skin.write(&mut after)))
                .unwrap();
            for (instance, &root) in roots.iter().enumerate() {
                assert_eq!(poses.root(instance).unwrap(), root);
                let written = Affine3A::from_mat4(from_rows(&after[30 * instance + 29]));
                assert_near(written, true_world(&poses, instance, nodes[29]), 1e-5);
            }
            assert_worlds_are_true(&mut poses);

            let mut bad = vec![Affine3A::IDENTITY; count];
            bad[count - 1].matrix3.y_axis.z = f32::INFINITY;
            let error = poses.run(rig::place(&bad)).unwrap_err().to_string();
            assert!(error.contains(&format!("instance {}", count - 1)), "{error}");
            assert!(poses.run(rig::place(&roots[1..])).is_err());
            assert_eq!(poses.root(0).unwrap(), roots[0]);
        }
    });
}

#[test]
fn resizing_and_removing_keep_the_other_instances() {
    on_every_level(|| {
        let mut random = Random::new(12);
        let (rig, nodes) = random_rig(&mut random, 12);
        let at_rest = state(&mut Poses::new(&rig, 1), 0);
        let mut poses = random_crowd(&mut random, &rig, 19);
        poses.set_parent_inverse(18, nodes[3], random_affine(&mut random)).unwrap();
        let (second, last) = (state(&mut poses, 1), state(&mut poses, 18));
        poses.swap_remove(0).unwrap();
        assert_eq!((poses.len(), state(&mut poses, 1)), (18, second));
        for count in [2, 21, 1, 5] {
            let grown = count > poses.len();
            poses.resize(count);
            assert_eq!(state(&mut poses, 0), last);
            assert!(
                !grown
                    || (state(&mut poses, 2) == at_rest && state(&mut poses, count - 1) == at_rest)
            );
        }
        poses.resize(0);
        poses.update();
        assert!(matches!(poses.basis(0, nodes[0]), Err(Error::NoSuchInstance { .. })));
    });
}

#[test]
fn one_character_picks_up_a_prop_and_the_others_are_untouched() {
    let mut random = Random::new(13);
    let ((body, joints), (prop, parts)) = (random_rig(&mut random, 9), random_rig(&mut random, 2));
    let (mut crowd, mut props) =
        (random_crowd(&mut random, &body, 9), random_crowd(&mut random, &prop, 3));
    let (held, other) = (true_world(&props, 1, parts[1]), state(&mut props, 0));
    let grip = Attachment::keep_world(&mut crowd, 5, joints[8], &props, 1).unwrap();
    let hand = true_world(&crowd, 5, joints[8]);

    crowd.set_basis(5, joints[8], random_basis(&mut random)).unwrap();
    grip.follow(&mut crowd, &mut props).unwrap();
    let carried = true_world(&crowd, 5, joints[8]) * hand.inverse() * held;
    assert_near(props.world(1, parts[1]).unwrap(), carried, 1e-4);
    assert_eq!(state(&mut props, 0), other);
}

#[test]
fn a_refused_stage_stops_those_before_it_too() {
    let mut random = Random::new(14);
    let (rig, nodes) = random_rig(&mut random, 4);
    let mut poses = random_crowd(&mut random, &rig, 3);
    let before = state(&mut poses, 2);
    let error =
        poses.run((rig::rest(), Skin::unbound(&nodes).write(&mut [[0.0; 12]; 11]))).unwrap_err();
    assert_eq!(error.to_string(), "expected 12 matrices, but found 11");
    assert_eq!(state(&mut poses, 2), before);

    poses.run(rig::rest_of(&nodes[1..2])).unwrap();
    assert_eq!(poses.basis(2, nodes[1]), rig.rest(nodes[1]));
    assert_ne!(poses.basis(2, nodes[0]), rig.rest(nodes[0]));
    assert_worlds_are_true(&mut poses);
}
