//! What a bake keeps of its models.

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::Vec3;
use jointwise_assets::{GltfBuilder, Keys, Mesh, MorphTarget};
use jointwise_testkit::Gltf;

use crate::support::{Folder, assert_refused, difference};

#[test]
fn a_model_alone_keeps_its_keys_to_the_bit() {
    let mut gltf = GltfBuilder::new();
    let node = gltf.add_node("a", None, Transform::IDENTITY);
    for (name, interpolation, count) in
        [("Hop", Interpolation::Step, 3), ("Sway", Interpolation::Cubic, 9)]
    {
        let (clip, times) =
            (gltf.add_animation(name), gltf.add_times(vec![0.01, 0.3, 17.0 / 24.0]).unwrap());
        let values = (0..count).map(|key| Vec3::splat((key as f32).sin())).collect();
        gltf.add_channel(clip, node, times, interpolation, Keys::Location(values)).unwrap();
    }
    let (folder, bytes) = (Folder::new(), gltf.to_bytes().unwrap());
    folder.write("a.glb", &bytes);
    let keys = |gltf: &Gltf, clip: usize| {
        let sampler = &gltf.json["animations"][clip]["samplers"][0];
        (
            sampler["interpolation"].clone(),
            ["input", "output"].map(|it| gltf.accessor(&sampler[it])),
        )
    };
    let (original, baked) =
        (Gltf::from_bytes(&bytes), folder.bake_file("own-keys", &["a.glb", "--clip", "Sway"]).0);
    assert_eq!(keys(&baked, 0), keys(&original, 1));
    let all = folder.bake_file("all-own-keys", &["a.glb"]).0;
    assert_eq!([keys(&all, 0), keys(&all, 1)], [keys(&original, 0), keys(&original, 1)]);
}

#[test]
fn a_scene_keeps_the_rest_pose_and_keys_a_pose_that_is_held() {
    let folder = Folder::new();
    let scene = "duration = 1\n[[model]]\nname = 'a'\nfile = 'puppet.glb'\n\
                 [[play]]\nmodel = 'a'\nclip = 'Lift'\noffset = 1\nspeed = 0";
    let (baked, puppet) =
        (folder.bake("held-pose", scene).0, Gltf::open(folder.path("puppet.glb")));
    let samplers = baked.json["animations"][0]["samplers"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(samplers.iter().map(|it| baked.accessor(&it["input"]).len())),
        [61, 2]
    );
    let (rest, held) = (puppet.locals(None, 0.0), puppet.locals(Some(2), 1.0));
    for name in ["hips", "arm", "hand", "tail"] {
        let (ours, theirs) = (baked.node(name), puppet.node(name));
        assert_eq!(baked.locals(None, 0.0)[ours], rest[theirs], "{name}");
        assert!(difference(baked.locals(Some(0), 0.5)[ours], held[theirs]) < 1e-6, "{name}");
    }
}

#[test]
fn a_node_is_hidden_for_as_long_as_it_is_under_a_hidden_parent() {
    let mut gltf = GltfBuilder::new();
    let bag = gltf.add_node("bag", None, Transform::IDENTITY);
    let gem = gltf.add_node("gem", Some(bag), Transform::IDENTITY);
    gltf.add_node("hand", None, Transform::from_location(Vec3::X));
    gltf.set_visible(bag, false);
    let mesh = gltf.add_mesh(vec![Mesh::new(Vec3::AXES.into(), vec![[0, 1, 2]])]).unwrap();
    gltf.set_mesh(gem, mesh);
    let folder = Folder::new();
    folder.write("a.glb", gltf.to_bytes().unwrap());
    let scene = "duration = 2\n[[model]]\nname = 'a'\nfile = 'a.glb'\n[[event]]\ntime = 1\nop = 'parent'\nnode = 'gem'\nparent = 'hand'";
    let baked = folder.bake("out-of-the-bag", scene).0;
    let visible = format!("/nodes/{}/extensions/KHR_node_visibility/visible", baked.node("gem"));
    assert_eq!([0.99, 1.0].map(|time| baked.animated(0, &visible, time).unwrap()[0]), [0.0, 1.0]);
    assert_ne!(baked.parent(baked.node("gem")), Some(baked.node("bag")));
}

#[test]
fn too_many_morph_keys_are_refused_before_they_are_made() {
    let mut gltf = GltfBuilder::new();
    let (mut mesh, mut target) =
        (Mesh::new(Vec3::AXES.into(), vec![[0, 1, 2]]), MorphTarget::default());
    target.positions = Vec3::AXES.into();
    mesh.morph_targets = vec![target; 200];
    let (node, mesh) =
        (gltf.add_node("face", None, Transform::IDENTITY), gltf.add_mesh(vec![mesh]).unwrap());
    gltf.set_mesh(node, mesh);
    let (clip, times) = (gltf.add_animation("Talk"), gltf.add_times(vec![0.0, 1.0]).unwrap());
    let weights = Keys::Weights([[0.0; 200], [1.0; 200]].concat());
    gltf.add_channel(clip, node, times, Interpolation::Linear, weights).unwrap();
    let folder = Folder::new();
    folder.write("face.glb", gltf.to_bytes().unwrap());
    let file = folder.path("face.glb");
    let scene = format!(
        "duration = 100\n[[model]]\nname = 'a'\nfile = {file:?}\nclip = 'Talk'\ncount = 1000"
    );
    assert_refused(&scene, &["limit of 2 GiB"]);
}
