//! What a renderer reads: bounds, and the previous matrices.

use jointwise::crowd::CharacterDescription;
use jointwise::glam::{Affine3A, DAffine3, DVec3, Mat3, Vec3, vec3};
use jointwise::{Character, CharacterId, Crowd, NodeId, Rig, Skin, Transform};
use jointwise_testkit::Random;

use crate::figure::*;

/// In the mesh's space, with two of the first skin's joints and the weight of the second.
struct Vertex(Vec3, [usize; 2], f64);

/// [`full`] with a mesh, and each joint's box round the vertices that it moves.
fn meshed() -> (CharacterDescription, Vec<Vertex>) {
    let (mut figure, mut random) = (full(), Random::new(3));
    let joints = figure.skins[0].joints().to_vec();
    let mut vertex = |_| {
        let pair = [0; 2].map(|_| random.below(joints.len()));
        Vertex(random.vector(-1.0, 1.0), pair, random.range(-0.5, 1.5).clamp(0.0, 1.0).into())
    };
    let mesh: Vec<_> = (0..200).map(&mut vertex).collect();
    for (index, &joint) in joints.iter().enumerate() {
        let moved = mesh.iter().filter(|vertex| vertex.1.contains(&index));
        let points = moved.map(|vertex| inverse_bind(index).transform_point3(vertex.0).as_dvec3());
        figure.boxes.push((joint, around(points).map(|corner| corner.as_vec3())));
    }
    (figure, mesh)
}

fn around(points: impl Iterator<Item = DVec3>) -> [DVec3; 2] {
    points.fold([DVec3::MAX, DVec3::MIN], |[min, max], point| [min.min(point), max.max(point)])
}

fn world(crowd: &Crowd, id: CharacterId, node: NodeId) -> DAffine3 {
    crowd.world(id, node).unwrap().as_daffine3()
}

#[track_caller]
fn assert_bounds(crowd: &Crowd, id: CharacterId, expected: [DVec3; 2]) {
    for (found, expected) in crowd.bounds(id).unwrap().into_iter().zip(expected) {
        assert_near(found, expected.as_vec3(), 1e-4);
    }
}

/// The bounds hold every skinned vertex, and are no larger than the boxes' corners make them.
#[track_caller]
fn assert_skin_is_held(crowd: &Crowd, figure: &CharacterDescription, mesh: &[Vertex]) {
    for id in crowd.ids() {
        let [min, max] = crowd.bounds(id).unwrap().map(|corner| corner.as_dvec3());
        for &Vertex(position, pair, weight) in mesh {
            let [first, second] = pair.map(|index| {
                let joint = world(crowd, id, figure.skins[0].joints()[index]);
                (joint * inverse_bind(index).as_daffine3()).transform_point3(position.as_dvec3())
            });
            let skinned = first.lerp(second, weight);
            assert!(skinned.clamp(min, max).distance(skinned) < 1e-4, "{skinned} in {id}");
        }
        let corners = figure.boxes.iter().flat_map(|&(node, ends)| {
            let corner = move |at: usize| vec3(ends[at & 1].x, ends[at / 2 % 2].y, ends[at / 4].z);
            (0..8).map(move |at| world(crowd, id, node).transform_point3(corner(at).as_dvec3()))
        });
        assert_bounds(crowd, id, around(corners));
    }
}

#[test]
fn bounds_hold_the_skin_under_any_root_from_the_spawn_on() {
    on_every_level(|| {
        let ((figure, mesh), mut random) = (meshed(), Random::new(4));
        let mut crowd = on_a_slope(figure.clone());
        let ids: Vec<_> = (0..37).map(|seed| spawn_busy(&mut crowd, seed)).collect();
        crowd.keep_bounds(true);
        assert_skin_is_held(&crowd, &figure, &mesh);
        let mut any_root = || {
            let [x, y, z, place] = [0; 4].map(|_| random.vector(-2.0, 2.0));
            Affine3A::from_mat3_translation(Mat3::from_cols(x, y, z), place)
        };
        ids.iter().step_by(2).for_each(|&id| crowd.set_root(id, any_root()).unwrap());
        crowd.update(0.3).unwrap();
        assert_skin_is_held(&crowd, &figure, &mesh);

        crowd.despawn_each(&[ids[3], ids[20]]).unwrap();
        assert_eq!(crowd.spawn(any_root()).unwrap().index(), 3);
        assert_skin_is_held(&crowd, &figure, &mesh);
        let mut out = crowd.all_skin_matrices().unwrap().to_vec();
        crowd.update_into(0.2, &mut out).unwrap();
        assert_skin_is_held(&crowd, &figure, &mesh);
        assert_eq!(crowd.all_bounds().unwrap().len(), 37);
        assert_eq!(crowd.all_bounds().unwrap()[20], [Vec3::ZERO; 2]);
    });
}

#[test]
fn without_boxes_bounds_hold_the_joints_or_else_the_nodes_or_else_the_root() {
    let empty = CharacterDescription::new(Rig::new(), Vec::new());
    for figure in [full(), bare(), empty] {
        // The socket of `full` is no joint.
        let nodes: Vec<_> = figure.rig.nodes().collect();
        let mut crowd = crowd_of(figure);
        crowd.keep_bounds(true);
        let id = crowd.spawn(at(4.0, 5.0, 6.0)).unwrap();
        for _ in 0..2 {
            let origins = nodes.iter().map(|&node| world(&crowd, id, node).translation);
            let root = nodes.is_empty().then_some(DVec3::new(4.0, 5.0, 6.0));
            assert_bounds(&crowd, id, around(origins.chain(root)));
            crowd.update(STEP).unwrap();
        }
    }
}

#[test]
fn a_bad_box_is_refused_by_its_nodes_name() {
    let cases = [(Vec3::NAN, "finite"), (-Vec3::Y, "past its maximum"), (Vec3::MAX, "limit")];
    for (max, why) in cases {
        let mut figure = bare();
        figure.boxes.push((figure.rig.find("hand").unwrap(), [Vec3::ZERO, max]));
        let error = Character::new(figure).unwrap_err().to_string();
        assert!(error.contains("the box of `hand`") && error.contains(why), "{error}");
    }
}

#[test]
fn what_is_not_kept_is_an_error_that_names_the_switch() {
    let mut crowd = crowd_of(full());
    let id = crowd.spawn(Affine3A::IDENTITY).unwrap();
    for keep in [false, true, false] {
        crowd.keep_bounds(keep);
        crowd.keep_previous_matrices(keep);
        let says = |error: Option<jointwise::Error>, switch| {
            error.is_some_and(|error| error.to_string().contains(switch))
        };
        assert_eq!(says(crowd.bounds(id).err(), "keep_bounds"), !keep);
        assert_eq!(says(crowd.previous_skin_matrices(id).err(), "keep_previous_matrices"), !keep);
    }
}

#[test]
fn any_skin_is_written_by_place_under_the_newest_roots() {
    let mut crowd = on_a_slope(full());
    let ids: Vec<_> = (0..19).map(|seed| spawn_busy(&mut crowd, seed)).collect();
    crowd.despawn(ids[4]).unwrap();
    update(&mut crowd);
    crowd.set_root(ids[0], at(5.0, 0.0, 0.0)).unwrap();
    let joints = ["grip", "left knee"].map(|name| node(&crowd, name));
    let skin = Skin::new(&joints, &[3, 4].map(inverse_bind)).unwrap();
    let mut out = [[[1.0; 12]; 2]; 19];
    assert!(crowd.write_skin(&skin, out[1..].as_flattened_mut()).is_err());
    crowd.write_skin(&skin, out.as_flattened_mut()).unwrap();
    assert_eq!(out[4], [[0.0; 12]; 2]);
    for id in crowd.ids() {
        for (index, rows) in out[id.index()].into_iter().enumerate() {
            let expected = crowd.world(id, joints[index]).unwrap() * inverse_bind(3 + index);
            assert_near(vec3(rows[3], rows[7], rows[11]), expected.translation.into(), 1e-5);
        }
    }
}

fn present(crowd: &Crowd, id: CharacterId) -> [Vec<u32>; 2] {
    [crowd.skin_matrices(id), crowd.world_matrices(id)].map(|it| bits(it.unwrap()))
}

fn previous(crowd: &Crowd, id: CharacterId) -> [Vec<u32>; 2] {
    [crowd.previous_skin_matrices(id), crowd.previous_world_matrices(id)]
        .map(|it| bits(it.unwrap()))
}

/// After their first update.
fn walkers(count: usize) -> (Crowd, Vec<CharacterId>) {
    let mut crowd = crowd_of(full());
    crowd.keep_previous_matrices(true);
    let ids: Vec<_> = (0..count).map(|index| walker(&mut crowd, index as f32)).collect();
    crowd.update(STEP).unwrap();
    (crowd, ids)
}

fn walker(crowd: &mut Crowd, x: f32) -> CharacterId {
    let id = crowd.spawn(at(x, 0.0, 0.0)).unwrap();
    crowd.play(id, BASE, WALK).unwrap();
    id
}

/// Asserts that over `frame` all but `cut` keep what they had as their previous matrices.
#[track_caller]
fn assert_frame(crowd: &mut Crowd, cut: &[CharacterId], frame: impl FnOnce(&mut Crowd)) {
    let before: Vec<_> = crowd.ids().map(|id| (id, present(crowd, id))).collect();
    frame(crowd);
    for (id, before) in before {
        assert!(present(crowd, id) != before, "{id} stands still");
        let expected = if cut.contains(&id) { present(crowd, id) } else { before };
        assert!(previous(crowd, id) == expected, "{id}");
    }
}

fn update(crowd: &mut Crowd) {
    crowd.update(STEP).unwrap();
}

#[test]
fn previous_matrices_are_the_last_frames_however_it_is_written() {
    on_every_level(|| {
        let (mut crowd, ids) = walkers(21);
        crowd.despawn(ids[2]).unwrap();
        let mut out = vec![[1.0; 12]; crowd.all_skin_matrices().unwrap().len()];
        for _ in 0..2 {
            assert_frame(&mut crowd, &[], update);
            assert_frame(&mut crowd, &[], |crowd| crowd.update_into(STEP, &mut out).unwrap());
            assert!(bits(&out) == bits(crowd.all_skin_matrices().unwrap()));
            assert_frame(&mut crowd, &[], |crowd| {
                crowd.animate(STEP).unwrap();
                crowd.animate(STEP).unwrap();
                crowd.write();
                crowd.override_basis(ids[0], node(crowd, "hand"), Transform::IDENTITY).unwrap();
                crowd.write();
            });
            for all in [crowd.all_previous_skin_matrices(), crowd.all_previous_world_matrices()] {
                let vacant = all.as_ref().unwrap().chunks(all.as_ref().unwrap().len() / 21).nth(2);
                assert!(bits(vacant.unwrap()).iter().all(|&bits| bits == 0));
            }
        }
    });
}

#[test]
fn a_spawn_does_not_smear_even_in_a_place_that_was_used() {
    let (mut crowd, ids) = walkers(3);
    crowd.despawn(ids[1]).unwrap();
    let new = [walker(&mut crowd, 50.0), walker(&mut crowd, 60.0)];
    assert!(new.iter().all(|&id| previous(&crowd, id) == present(&crowd, id)));
    crowd.write();
    assert_frame(&mut crowd, &new, update);
    assert_frame(&mut crowd, &[], update);

    // It is written at rest in this frame, and takes up its clip in the next.
    crowd.animate(STEP).unwrap();
    let late = walker(&mut crowd, 70.0);
    crowd.write();
    assert!(previous(&crowd, late) == present(&crowd, late));
    assert_frame(&mut crowd, &[late], update);
    assert_frame(&mut crowd, &[], update);
}

#[test]
fn a_teleport_does_not_smear_but_a_step_does() {
    let (mut crowd, ids) = walkers(3);
    crowd.teleport(ids[0], at(9.0, 0.0, 0.0)).unwrap();
    crowd.set_root(ids[1], at(8.0, 0.0, 0.0)).unwrap();
    assert_frame(&mut crowd, &ids[..1], |crowd| {
        update(crowd);
        crowd.set_root(ids[0], at(10.0, 0.0, 0.0)).unwrap();
        crowd.write();
    });
    assert_frame(&mut crowd, &ids[2..], |crowd| {
        crowd.animate(STEP).unwrap();
        crowd.teleport(ids[2], at(7.0, 0.0, 0.0)).unwrap();
        crowd.write();
    });
    assert_frame(&mut crowd, &[], update);
}

#[test]
fn keeping_both_allocates_nothing_and_changes_no_matrix_on_any_threads() {
    let mut plain = on_a_slope(meshed().0);
    let ids: Vec<_> = (0..611).map(|seed| spawn_busy(&mut plain, seed)).collect();
    plain.despawn(ids[5]).unwrap();
    let mut threaded = plain.clone();
    threaded.keep_bounds(true);
    threaded.keep_previous_matrices(true);
    let mut alone = threaded.clone();
    alone.set_parallel(false);
    let frame = |crowd: &mut Crowd| {
        crowd.teleport(ids[0], at(1.0, 2.0, 3.0)).unwrap();
        update(crowd);
    };
    frame(&mut alone);
    assert_eq!(allocation_counter::measure(|| frame(&mut alone)).count_total, 0);
    for crowd in [&mut plain, &mut threaded] {
        (0..2).for_each(|_| frame(crowd));
        assert!(crowd.all_skin_matrices().map(bits) == alone.all_skin_matrices().map(bits));
    }
    assert!(threaded.all_bounds() == alone.all_bounds());
    assert!(threaded.all_previous_skin_matrices() == alone.all_previous_skin_matrices());
}
