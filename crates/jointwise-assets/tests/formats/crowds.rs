//! Models as characters: a crowd's arrays, against the f64 evaluator of glTF.

use jointwise::crowd::LayerId;
use jointwise::glam::{Affine3A, DMat4, DVec4, Vec3};
use jointwise::{Character, Crowd, Layer};
use jointwise_assets::Model;
use jointwise_testkit::{Gltf, reference_model, test_with_models};

use crate::support::widen;

/// The model's nodes have names of their own, or none.
fn assert_crowd_follows_the_file(model: &Model) {
    let (gltf, character) =
        (Gltf::open(&model.sources()[0]), Character::new(model.describe().unwrap()).unwrap());
    let mut crowd = Crowd::new(&character);
    let mut members = Vec::new();
    for clip in 0..model.clips().len() {
        for share in [0.0, 0.3, 0.9] {
            let time = share * model.clips()[clip].duration();
            let id = crowd.spawn(Affine3A::from_translation(Vec3::X * share)).unwrap();
            crowd.play(id, LayerId::BASE, Layer::new(clip, time - 0.125)).unwrap();
            members.push((id, clip, time));
        }
    }
    crowd.update(0.125).unwrap();

    let mut nodes = character.exposed_nodes().to_vec();
    let mut binds = vec![Affine3A::IDENTITY; nodes.len()];
    assert_eq!(nodes.len(), if model.skins().is_empty() { model.rig().len() } else { 0 });
    for skin in model.skins() {
        nodes.extend(&skin.joints);
        binds.extend(&skin.inverse_binds);
    }
    for (id, clip, time) in members {
        let (worlds, root) = (gltf.worlds(Some(clip), time.into()), widen(crowd.root(id).unwrap()));
        let size = worlds.iter().map(|world| world.w_axis.length()).fold(1.0, f64::max);
        let found = [crowd.world_matrices(id).unwrap(), crowd.skin_matrices(id).unwrap()].concat();
        assert_eq!(found.len(), nodes.len());
        for ((rows, &node), &bind) in found.iter().zip(&nodes).zip(&binds) {
            let name = model.rig().name(node).unwrap();
            let unnamed = name.strip_prefix("node").and_then(|index| index.parse().ok());
            let truth = root * worlds[unnamed.unwrap_or_else(|| gltf.node(name))] * widen(bind);
            let rows = rows.map(f64::from);
            let [x, y, z] = [0, 4, 8].map(|at| DVec4::from_slice(&rows[at..]));
            let matrix = DMat4::from_cols(x, y, z, DVec4::W).transpose();
            assert!(matrix.abs_diff_eq(truth, 2e-4 * size), "{name} in clip {clip} at {time}");
        }
    }
}

#[test]
fn the_examples_figure_plays_in_a_crowd_as_its_file_says() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/models/figure.glb");
    assert_crowd_follows_the_file(&Model::open(path).unwrap());
}

#[test_with_models]
fn so_do_models_with_and_without_skins() {
    for name in ["Knight.glb", "Fox.glb", "CesiumMan.glb", "RiggedFigure.glb", "BoxAnimated.glb"] {
        assert_crowd_follows_the_file(&Model::open(reference_model(name)).unwrap());
    }
}
