//! The reference models as packed characters: how far they play from their sources, and their sizes.

use jointwise::crowd::{CharacterDescription, Packed};
use jointwise::glam::{DAffine3, DVec3, Vec3};
use jointwise::{Character, Layer, Poses, Track};
use jointwise_assets::Model;
use jointwise_testkit::{reference_model, test_with_models};

use crate::samples::models;

/// By index, the world matrices that `tracks` give at `time`.
fn worlds(source: &CharacterDescription, tracks: &[Track], time: f32) -> Vec<DAffine3> {
    let rig = &source.rig;
    let mut worlds = vec![DAffine3::IDENTITY; rig.len()];
    for node in rig.nodes() {
        let mut basis = rig.rest(node).unwrap();
        let own = &tracks[tracks.partition_point(|track| track.node() < node)..];
        for track in own.iter().take_while(|track| track.node() == node) {
            track.apply(time, &mut basis);
        }
        let parent = rig.parent(node).unwrap().map_or(DAffine3::IDENTITY, |it| worlds[it.index()]);
        let local = rig.parent_inverse(node).unwrap() * basis.to_affine();
        worlds[node.index()] = parent * local.as_daffine3();
    }
    worlds
}

/// Packs `model`, and checks each joint and the corners of what it carries, at every key.
fn checked(name: &str, model: &Model, tolerance: Option<f32>) -> Packed {
    let source = model.describe().unwrap();
    let packed = source.pack(tolerance).unwrap();
    let character = Character::from_bytes(&packed.bytes).unwrap();
    let mut points = Vec::from_iter(source.rig.nodes().map(|node| (node, DVec3::ZERO)));
    for &(node, [low, high]) in &source.boxes {
        let corners = [low, high, low.with_x(high.x), high.with_z(low.z)].map(Vec3::as_dvec3);
        points.extend(corners.map(|corner| (node, corner)));
    }
    let mut poses = Poses::new(character.rig(), 1);
    for (index, (clip, report)) in source.clips.iter().zip(&packed.clips).enumerate() {
        assert!(report.error <= packed.tolerance, "{name}: {report:?}");
        let mut times = Vec::from_iter(clip.tracks().iter().flat_map(Track::times).copied());
        times.sort_by(f32::total_cmp);
        times.dedup();
        for time in times {
            poses.run(character.clips().play(&[Layer::new(index, time)])).unwrap();
            let right = worlds(&source, clip.tracks(), time);
            for &(node, point) in &points {
                let found = poses.world(0, node).unwrap().as_daffine3().transform_point3(point);
                let error = found.distance(right[node.index()].transform_point3(point)) as f32;
                let rounding = 0.02 * packed.tolerance;
                assert!(error <= report.error + rounding, "{name} at {time}: {error}, {report:?}");
            }
        }
    }
    packed
}

#[test_with_models]
fn whole_files_are_under_half_of_what_acl_takes_for_their_clips() {
    let sizes = [("Knight.glb", 0.0005, 76 * 5547), ("bvh/jesse_dance.bvh", 0.05, 90_947)];
    for (name, tolerance, acl) in sizes {
        let packed = checked(name, &Model::open(reference_model(name)).unwrap(), Some(tolerance));
        assert!(packed.bytes.len() < acl / 2, "{name}: {}", packed.bytes.len());
    }
}

#[test_with_models]
fn the_other_models_play_within_the_default_tolerance() {
    for (name, model) in models(&[".glb", ".fbx", ".bvh"]) {
        if !name.contains("Knight") && !name.contains("jesse") {
            checked(&name, &model, None);
        }
    }
}
