//! Feet on each kind of ground.

use jointwise::crowd::{GroundPlane, HeightField, IkDescription, Terrain};
use jointwise::glam::{Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use jointwise::{CharacterId, Crowd};
use jointwise_testkit::Random;

use crate::figure::*;

const ANKLES: [&str; 2] = ["left ankle", "right ankle"];

fn standers(lock: f32) -> Crowd {
    let mut figure = bare();
    figure.ik.push(IkDescription::feet("feet", "hips", &ANKLES));
    figure.ik[0].solver.lock = lock;
    crowd_of(figure)
}

#[track_caller]
fn assert_soles(crowd: &Crowd, id: CharacterId, heights: [f32; 2]) {
    let found = ANKLES.map(|ankle| position(crowd, id, ankle).y - ANKLE_HEIGHT);
    assert!(Vec2::from(found).abs_diff_eq(heights.into(), 1e-4), "{found:?} is not {heights:?}");
}

/// A saddle, which a bilinear grid holds exactly.
fn saddle(at: Vec2) -> (f32, Vec3) {
    let normal = vec3(-0.1 - 0.05 * at.y, 1.0, -0.05 * at.x).normalize();
    (0.1 * at.x + 0.05 * at.x * at.y, normal)
}

fn saddle_field() -> HeightField {
    let (origin, spacing) = (vec3(-3.0, 7.0, -2.0), vec2(0.5, 1.0));
    let corner =
        |index: usize| origin.xz() + vec2((index % 13) as f32, (index / 13) as f32) * spacing;
    let heights: Vec<_> = (0..13 * 5).map(|index| saddle(corner(index)).0 - origin.y).collect();
    HeightField::new(origin, spacing, 13, &heights).unwrap()
}

#[test]
fn a_height_field_has_the_height_and_normal_of_its_surface_up_to_its_edges() {
    let (field, mut random) = (saddle_field(), Random::new(1));
    let inside = (0..200).map(|_| vec2(random.range(-3.0, 3.0), random.range(-2.0, 2.0)));
    for at in inside.chain([vec2(-3.0, -2.0), vec2(3.0, 2.0)]) {
        let (height, normal) = field.sample(at).unwrap();
        assert!((height - saddle(at).0).abs() < 1e-5);
        assert_near(normal, saddle(at).1, 1e-5);
    }
    for at in [vec2(3.01, 0.0), vec2(0.0, -2.01), Vec2::NAN, Vec2::INFINITY] {
        assert_eq!(field.sample(at), None);
    }
}

#[test]
fn soles_meet_the_terrain() {
    let slope = GroundPlane::new(vec3(1.0, 0.2, 5.0), vec3(0.4, -2.0, 0.0));
    let plane: fn(Vec2) -> (f32, Vec3) = |at| (0.2 * at.x, vec3(-0.2, 1.0, 0.0).normalize());
    on_every_level(|| {
        for (terrain, truth) in
            [(Terrain::Plane(slope), plane), (Terrain::HeightField(saddle_field()), saddle)]
        {
            let (mut crowd, mut random) = (standers(0.0), Random::new(2));
            crowd.set_terrain(terrain).unwrap();
            for _ in 0..19 {
                let place = random.vector(-1.5, 1.5);
                crowd.spawn(at(place.x, truth(place.xz()).0, place.z)).unwrap();
            }
            crowd.update(STEP).unwrap();
            for (id, ankle) in crowd.ids().flat_map(|id| ANKLES.map(|ankle| (id, ankle))) {
                let ankle = position(&crowd, id, ankle);
                let (height, normal) = truth(ankle.xz());
                assert!(((ankle.y - height) * normal.y - ANKLE_HEIGHT).abs() < 1e-4);
            }
        }
    });
}

#[test]
fn a_pelvis_that_every_clip_holds_in_one_place_starts_from_there_in_each_frame() {
    let mut figure = bare();
    let hips = figure.rig.find("hips").unwrap();
    let held = jointwise::Track::location(hips, Default::default(), &[0.0], &[Vec3::Y * 0.9]);
    figure.clips = vec![jointwise::Clip::new("stand", vec![held.unwrap()]).unwrap()];
    figure.ik.push(IkDescription::feet("feet", "hips", &ANKLES));
    let mut crowd = crowd_of(figure);
    let id = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    crowd.play(id, BASE, IDLE).unwrap();
    crowd.set_terrain(Terrain::Plane(GroundPlane::new(Vec3::Y * -0.2, Vec3::Y))).unwrap();
    crowd.update(STEP).unwrap();
    assert!(position(&crowd, id, "hips").y < 0.85);
    crowd.animate(STEP).unwrap();
    assert_eq!(position(&crowd, id, "hips").y, 0.9);
}

#[test]
fn a_foots_own_ground_comes_before_the_terrain_until_a_teleport() {
    let mut crowd = standers(0.0);
    let [other, id] = [(); 2].map(|()| crowd.spawn(at(0.0, 0.0, 0.0)).unwrap());
    let level = |height| GroundPlane::new(Vec3::Y * height, Vec3::Y);
    crowd.set_terrain(Terrain::Plane(level(-0.05))).unwrap();
    crowd.set_ground(id, feet(&crowd)[1], Some(level(0.15))).unwrap();
    crowd.update(STEP).unwrap();
    assert_soles(&crowd, id, [-0.05, 0.15]);
    assert_soles(&crowd, other, [-0.05, -0.05]);

    crowd.set_foot_weight(id, feet(&crowd)[1], 0.5).unwrap();
    crowd.update(STEP).unwrap();
    assert_soles(&crowd, id, [-0.05, 0.075]);

    crowd.teleport(id, at(9.0, 0.0, 0.0)).unwrap();
    crowd.update(STEP).unwrap();
    assert_soles(&crowd, id, [-0.05, -0.025]);
}

#[test]
fn ground_that_is_not_finite_leaves_its_character_on_the_clip_for_one_frame() {
    let mut crowd = standers(0.2);
    let [other, id] = [(); 2].map(|()| crowd.spawn(at(0.0, 0.0, 0.0)).unwrap());
    crowd.set_terrain(Terrain::Plane(GroundPlane::new(Vec3::Y * 0.1, Vec3::Y))).unwrap();
    crowd.update(STEP).unwrap();
    let bad = GroundPlane::new(Vec3::NAN, Vec3::Y);
    let error = crowd.set_ground(id, feet(&crowd)[0], Some(bad)).unwrap_err();
    assert!(error.to_string().contains("not finite"), "{error}");
    for height in [0.0, 0.1] {
        crowd.update(STEP).unwrap();
        assert_soles(&crowd, id, [height; 2]);
        assert_soles(&crowd, other, [0.1; 2]);
    }
}

#[test]
fn a_locked_foot_holds_through_a_move_but_not_through_a_teleport() {
    let mut crowd = standers(0.2);
    crowd.set_terrain(Terrain::Plane(GroundPlane::new(Vec3::ZERO, Vec3::Y))).unwrap();
    let [moved, teleported] = [(); 2].map(|()| crowd.spawn(at(0.0, 0.0, 0.0)).unwrap());
    crowd.update(STEP).unwrap();
    crowd.set_root(moved, at(0.0, 0.0, 0.1)).unwrap();
    crowd.teleport(teleported, at(0.0, 0.0, 0.1)).unwrap();
    crowd.update(STEP).unwrap();
    assert_near(position(&crowd, moved, ANKLES[0]), vec3(0.1, 0.1, 0.0), 1e-4);
    assert_near(position(&crowd, teleported, ANKLES[0]), vec3(0.1, 0.1, 0.1), 1e-4);
}

#[test]
fn a_locked_foot_rides_moving_ground() {
    let mut crowd = standers(0.2);
    let deck = GroundPlane::new(Vec3::ZERO, Vec3::Y).with_velocity(Vec3::Z);
    crowd.set_terrain(Terrain::Plane(deck)).unwrap();
    let id = crowd.spawn(at(0.0, 0.0, 0.0)).unwrap();
    for frame in 0..=60 {
        crowd.set_root(id, at(0.0, 0.0, frame as f32 * STEP)).unwrap();
        crowd.update(STEP).unwrap();
    }
    assert_near(position(&crowd, id, ANKLES[0]), vec3(0.1, 0.1, 1.0), 1e-4);
}

#[cfg(feature = "contacts")]
#[test]
fn feet_find_the_bodies_of_their_groups_and_ride_them() {
    use jointwise::glam::Affine3A;
    use jointwise::physics::{Body, Shape, World};

    let mut world = World::new();
    let slab = |body: Body, x: f32, top: f32, group| {
        let shape = Shape::cuboid(vec3(2.0, 0.1, 20.0)).unwrap();
        body.with_shape(shape).with_position(vec3(x, top - 0.05, 0.0)).with_groups(group, 0)
    };
    world.add(slab(Body::fixed(), 1.0, 0.15, 1)).unwrap();
    world.add(slab(Body::fixed(), 0.0, 0.3, 2)).unwrap();
    world.add(slab(Body::fixed(), 0.0, 1.2, 1)).unwrap();
    world.add(slab(Body::fixed(), 21.0, 1.0, 1)).unwrap();
    world.add(slab(Body::kinematic().with_velocity(Vec3::Z), 10.0, 0.0, 1)).unwrap();

    let mut crowd = standers(0.2);
    crowd.set_terrain(Terrain::Plane(GroundPlane::new(Vec3::Y * -0.1, Vec3::Y))).unwrap();
    let tall = at(20.0, 0.0, 0.0) * Affine3A::from_scale(Vec3::splat(3.0));
    let roots = [at(0.0, 0.0, 0.0), at(10.0, 0.0, 0.0), tall];
    let [on_a_kerb, rider, giant] = roots.map(|root| crowd.spawn(root).unwrap());
    for _ in 0..60 {
        world.step();
        crowd.set_root(rider, at(10.0, 0.0, world.time() as f32)).unwrap();
        crowd.update_on(STEP, &world, 1).unwrap();
    }
    assert_soles(&crowd, on_a_kerb, [0.15, -0.1]);
    assert_near(position(&crowd, rider, ANKLES[0]), vec3(10.1, 0.1, 1.0), 1e-3);
    assert!((position(&crowd, giant, ANKLES[0]).y - 1.3).abs() < 1e-3);
}
