//! What the fit makes of a skeleton and its skin.

use jointwise::glam::{Affine3A, Vec3};
use jointwise::physics::{Pose, Ragdoll, Shape};
use jointwise::{Limit, Rig, Transform};

use crate::biped::Biped;

fn names(biped: &Biped, ragdoll: &Ragdoll) -> String {
    let names = ragdoll.parts().iter().map(|part| biped.rig.name(part.node).unwrap());
    let mut names: Vec<_> = names.filter(|name| !name.ends_with(".r")).collect();
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn roots_controls_and_tiny_bones_get_no_body_at_any_size() {
    for (seed, size) in [(1, 1.0), (2, 0.001), (3, 100.0), (4, -1.0)] {
        let biped = Biped::new(seed);
        let ragdoll =
            biped.fit().with_root(Affine3A::from_scale(Vec3::splat(size))).build().unwrap();
        let expected = "arm.l chest foot.l forearm.l hand.l head hips shin.l thigh.l";
        assert_eq!(names(&biped, &ragdoll), expected);
        let parts = ragdoll.parts();
        let parent = |name| parts[biped.part(parts, name).socket.unwrap().parent].node;
        assert_eq!(parts[0].node, biped.node("hips"));
        assert_eq!([parent("head"), parent("foot.r")], [biped.node("chest"), biped.node("shin.r")]);
        let mass: f32 = parts.iter().map(|part| part.mass.mass()).sum();
        assert!((45.0..90.0).contains(&(mass / size.abs().powi(3))), "{mass}");
    }
}

#[test]
fn every_vertex_is_in_or_near_some_parts_bounds() {
    let biped = Biped::new(5);
    let ragdoll = biped.fit().build().unwrap();
    for &vertex in &biped.positions {
        let gaps = ragdoll.parts().iter().map(|part| {
            let point = (part.pose * part.shape_pose).inverse().transform_point(vertex);
            point.distance(point.clamp(part.shape.bounds().0, part.shape.bounds().1))
        });
        assert!(gaps.fold(f32::INFINITY, f32::min) < 0.01, "{vertex}");
    }
}

#[test]
fn knees_fold_back_and_elbows_fold_forward() {
    for seed in 0..10 {
        let biped = Biped::new(seed);
        let ragdoll = biped.fit().build().unwrap();
        for (name, way) in
            [("shin.l", -1.0), ("shin.r", -1.0), ("forearm.l", 1.0), ("forearm.r", 1.0)]
        {
            let part = biped.part(ragdoll.parts(), name);
            let Limit::Hinge { axis, min, max, .. } = part.socket.unwrap().limit else {
                panic!("`{name}` is no hinge")
            };
            let swing = part.pose.rotation * axis.cross(part.mass.center()).normalize();
            assert!(
                swing.z * way > 0.85 && (-0.2..=0.0).contains(&min) && max > 2.0,
                "{name} {swing}"
            );
        }
    }
}

#[test]
fn everything_is_open_to_override() {
    let biped = Biped::new(6);
    let (limit, ball) = (Limit::hinge(Vec3::Z, 0.1, 0.2).unwrap(), Shape::sphere(0.3).unwrap());
    let fit = (biped.fit().with_mass(90.0).with_friction(0.2).with_joint_friction(0.0))
        .with_body(biped.node("neck"), true)
        .with_body(biped.node("hand.l"), false)
        .with_part_mass(biped.node("chest"), 40.0)
        .with_shape(biped.node("head"), ball.clone(), Pose::IDENTITY)
        .with_limit(biped.node("head"), limit);
    let ragdoll = fit.build().unwrap();
    assert!(names(&biped, &ragdoll).contains("forearm.l head hips neck"));
    let [chest, head] = ["chest", "head"].map(|name| biped.part(ragdoll.parts(), name));
    assert_eq!((chest.mass.mass(), chest.friction, &head.shape), (40.0, 0.2, &ball));
    assert_eq!((head.socket.unwrap().limit, head.socket.unwrap().friction), (limit, 0.0));
    let total: f32 = ragdoll.parts().iter().map(|part| part.mass.mass()).sum();
    assert!((total - 90.0).abs() < 1e-3);
}

#[test]
fn a_chain_of_many_tiny_bones_gets_a_few_bodies() {
    let (mut rig, mut last) = (Rig::new(), None);
    for _ in 0..5000 {
        last = Some(rig.add("link", last, Transform::from_location(Vec3::X * 0.001)).unwrap());
    }
    assert!((20..=25).contains(&Ragdoll::fit(&rig).build().unwrap().parts().len()));
}

#[test]
fn bad_input_is_refused() {
    let biped = Biped::new(7);
    let (hips, bind) = ([biped.node("hips")], [Affine3A::IDENTITY]);
    let skin = |point, joint, weights: &[[f32; 4]]| {
        let fit =
            Ragdoll::fit(&biped.rig).with_skin(&hips, &bind, &[point], &[[joint; 4]], weights);
        fit.and_then(|fit| fit.build()).unwrap_err().to_string()
    };
    assert!(skin(Vec3::X, 3, &[[1.0; 4]]).contains("uses joint 3"));
    assert!(skin(Vec3::X, 0, &[]).contains("sets of weights"));
    assert!(skin(Vec3::NAN, 0, &[[1.0; 4]]).contains("a vertex of `hips` is not finite"));
    assert!(biped.fit().with_mass(-1.0).build().is_err());
    assert!(Ragdoll::fit(&Rig::new()).build().is_err());
    assert!(Ragdoll::fit(&Rig::new()).with_body(hips[0], true).build().is_err());
}

#[test]
fn a_foot_weighs_enough_to_land_on_and_its_toes_stay_light() {
    let (mut rig, mut parent, mut blocks) = (Rig::new(), None, Vec::new());
    for (name, offset, low, high) in [
        ("trunk", [0.0, 0.9, 0.0], [-0.2, 0.0, -0.15], [0.2, 0.8, 0.15]),
        ("leg", [0.0; 3], [-0.07, -0.8, -0.07], [0.07, 0.0, 0.07]),
        ("foot", [0.0, -0.8, 0.0], [-0.03, -0.1, -0.06], [0.03, -0.06, 0.14]),
        ("toes", [0.0, -0.09, 0.14], [-0.03, -0.01, 0.0], [0.03, 0.02, 0.1]),
    ] {
        let node = rig.add(name, parent, Transform::from_location(offset.into())).unwrap();
        let corners = [0, 1, 2, 3, 4, 5, 6, 7].map(|corner: usize| {
            Vec3::from([0, 1, 2].map(|axis| [low, high][corner >> axis & 1][axis]))
        });
        blocks.push((node, corners));
        parent = Some(node);
    }
    let fit = blocks.iter().fold(Ragdoll::fit(&rig), |fit, it| fit.with_mesh(it.0, &it.1));
    let ragdoll = fit.with_mass(80.0).build().unwrap();
    assert_eq!(ragdoll.parts().len(), 4);
    let [foot, toes] = [2, 3].map(|part| ragdoll.parts()[part].mass.mass());
    assert!(foot > 0.02 * 80.0 && toes < foot / 4.0, "{foot} {toes}");
}
