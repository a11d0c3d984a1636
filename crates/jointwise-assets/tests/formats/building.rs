//! Generated nodes, meshes and animation.

use jointwise::Transform;
use jointwise::clip::Interpolation::{Cubic, Linear, Step};
use jointwise::glam::{Affine3A, DVec3, Quat, Vec2, Vec3, Vec4};
use jointwise_assets::{Alpha, GltfBuilder, Image, Keys, Mesh, Model, MorphTarget};

use crate::support::{bake, png, refused};

fn triangle() -> Mesh {
    Mesh::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![[0, 1, 2]])
}

fn dressed_triangle() -> Mesh {
    let (mut mesh, mut smile) = (triangle(), MorphTarget::default());
    (smile.name, smile.weight, smile.positions) = ("smile".into(), 0.5, vec![Vec3::Z; 3]);
    (mesh.normals, mesh.uvs, mesh.colors) = (vec![Vec3::Z; 3], vec![Vec2::X; 3], vec![Vec4::W; 3]);
    mesh.joints = vec![[0, 1, 0, 0], [0; 4], [1, 0, 0, 0]];
    mesh.weights = vec![[0.5, 0.5, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0]];
    (mesh.material.texture, mesh.material.alpha) = (Image::new(&png()), Alpha::Mask(0.25));
    mesh.morph_targets = vec![smile];
    mesh
}

#[test]
fn a_generated_character_reads_back_and_moves() {
    let mut builder = GltfBuilder::new();
    let [body, hip, loose] =
        ["body", "hip", "loose"].map(|name| builder.add_node(name, None, Transform::IDENTITY));
    let mesh = builder.add_mesh(vec![dressed_triangle(); 2]).unwrap();
    builder.set_mesh(body, mesh);
    builder.set_skin(body, &[hip, loose], &[Affine3A::IDENTITY; 2]).unwrap();
    builder.add_animation("left out");
    let (wave, times) = (builder.add_animation("wave"), builder.add_times(vec![0.0, 0.1]).unwrap());
    builder
        .add_channel(wave, loose, times, Linear, Keys::Location(vec![Vec3::ZERO, Vec3::Z * 8.0]))
        .unwrap();
    builder
        .add_channel(wave, hip, times, Step, Keys::Rotation(vec![Quat::IDENTITY * 3.0; 2]))
        .unwrap();
    builder
        .add_channel(
            wave,
            hip,
            times,
            Cubic,
            Keys::Scale([Vec3::ZERO, Vec3::ONE, Vec3::ZERO].repeat(2)),
        )
        .unwrap();
    builder.add_channel(wave, body, times, Linear, Keys::Weights(vec![0.0, 1.0])).unwrap();

    let baked = bake(&builder, "generated");
    assert_eq!(
        baked.vertices(Some(0), 1.0)[..3],
        [DVec3::Z * 4.0, DVec3::X, DVec3::new(0.0, 1.0, 8.0)]
    );
    assert_eq!(["animations", "materials", "images"].map(|list| baked.list(list).len()), [1; 3]);
    let samplers = baked.json["animations"][0]["samplers"].as_array().unwrap();
    assert!(samplers.iter().all(|sampler| sampler["input"] == samplers[0]["input"]));
    let model = Model::from_bytes("a.glb", builder.to_bytes().unwrap()).unwrap();
    assert_eq!(*model.meshes().unwrap()[1].mesh, dressed_triangle());
}

#[test]
fn large_meshes_get_wide_indices_and_an_empty_file_is_valid() {
    let mut builder = GltfBuilder::new();
    bake(&builder, "empty");
    let mesh =
        builder.add_mesh(vec![Mesh::new(vec![Vec3::ONE; 1 << 16], vec![[0, 1, 65_535]])]).unwrap();
    let node = builder.add_node("many", None, Transform::IDENTITY);
    builder.set_mesh(node, mesh);
    let baked = bake(&builder, "wide");
    assert_eq!(
        baked.accessor(&baked.json["meshes"][0]["primitives"][0]["indices"]),
        [0.0, 1.0, 65_535.0]
    );
}

#[test]
fn what_would_make_an_invalid_file_is_refused() {
    let mut builder = GltfBuilder::new();
    let node = builder.add_node("n", None, Transform::IDENTITY);
    let (animation, times) = (builder.add_animation("a"), builder.add_times(vec![0.0]).unwrap());
    let mut add = |keys| builder.add_channel(animation, node, times, Linear, keys);
    refused(add(Keys::Scale(vec![Vec3::ONE; 2])), "has 2 values, but needs 1");
    refused(add(Keys::Scale(vec![Vec3::NAN])), "not finite");
    refused(add(Keys::Rotation(vec![Quat::IDENTITY * 0.0])), "zero");
    add(Keys::Scale(vec![Vec3::ONE])).unwrap();
    refused(add(Keys::Scale(vec![Vec3::ONE])), "there already");
    for times in [vec![], vec![-1.0], vec![1.0, 1.0], vec![0.0, f32::NAN, 1.0]] {
        refused(builder.add_times(times), "key times");
    }
    refused(builder.add_mesh(vec![Mesh::new(vec![Vec3::ZERO], vec![[0, 0, 1]])]), "index past");
    refused(builder.add_mesh(vec![triangle(), dressed_triangle()]), "differently");
    refused(builder.set_skin(node, &[node, node], &[Affine3A::IDENTITY; 2]), "twice");
    builder.set_parent(node, Some(node));
    refused(builder.to_bytes(), "cycle");
    builder.set_parent(node, None);
    builder.set_rest(node, Transform::from_location(Vec3::INFINITY));
    refused(builder.to_bytes(), "not finite");
}

#[test]
fn a_clone_of_a_builder_writes_the_same_file_on_another_thread() {
    let mut builder = GltfBuilder::new();
    let mesh = builder.add_mesh(vec![triangle()]).unwrap();
    let node = builder.add_node("n", None, Transform::IDENTITY);
    builder.set_mesh(node, mesh);
    let clone = builder.clone();
    let written = std::thread::scope(|scope| scope.spawn(|| clone.to_bytes()).join().unwrap());
    assert_eq!(written, builder.to_bytes());
}
