//! Units, axes, names and subtrees; and what `inspect` says of a file.

use jointwise_assets::Model;
use jointwise_testkit::{reference_model, test_with_models};
use serde_json::json;

use super::*;

#[test]
fn unit_and_up_axis_change_in_the_data() {
    let (old, new) =
        (figure(), written(&folder(), "mended", "clip figure.glb --scale 0.01 --up z").0);
    assert_eq!(new.list("nodes").len(), old.list("nodes").len());
    let changed = |points: Vec<DVec3>| {
        Vec::from_iter(points.into_iter().map(|it| DVec3::new(it.x, it.z, -it.y) * 0.01))
    };
    for clip in [None, Some(clip(&old, "RunAhead"))] {
        assert!(apart(&new.vertices(clip, 0.3), &changed(old.vertices(clip, 0.3))) < 1e-7);
        assert!(new.worlds(clip, 0.3).iter().all(|it| (it.determinant() - 1.0).abs() < 1e-5));
    }
}

#[test_with_models]
fn a_quantized_skin_changes_its_unit_too() {
    let (folder, path) = (Folder::new(), reference_model("quantized/Fox.glb"));
    std::fs::copy(&path, folder.path("fox.glb")).unwrap();
    let new = written(&folder, "quantized", "clip fox.glb --scale 0.01").0;
    let truth = Vec::from_iter(Gltf::open(path).vertices(Some(1), 0.3).iter().map(|it| it * 0.01));
    assert!(apart(&new.vertices(Some(1), 0.3), &truth) < 1e-5);
}

#[test]
fn prefixes_are_stripped() {
    let (folder, model) = (folder(), Model::open(project(FIGURE)).unwrap());
    let rig = model.rig();
    for (index, prefix) in
        ["mixamorig:", "mixamorig12_", "a|b:", "CC_Base_", "DEF-"].iter().enumerate()
    {
        let named = |node| (node, format!("{prefix}{}", rig.name(node).unwrap()));
        let model = model.with_names(&Vec::from_iter(rig.nodes().map(named))).unwrap();
        model.to_builder().unwrap().save(folder.path("in.glb")).unwrap();
        let new = written(&folder, &format!("stripped-{index}"), "clip in.glb --strip-prefix").0;
        assert_eq!(names(new.list("nodes")), names(figure().list("nodes")));
    }
    let (same, report) = written(&folder, "unstripped", "clip figure.glb --strip-prefix");
    assert_eq!(same.list("nodes"), figure().list("nodes"));
    assert_eq!(report["warnings"][0]["message"], "the nodes have no prefix to strip");
}

#[test]
fn the_skin_of_a_removed_subtree_follows_the_joint_above() {
    let (folder, old) = (folder(), figure());
    let new = written(&folder, "removed", "clip figure.glb --remove Neck --remove LeftToe").0;
    let mut kept = names(old.list("nodes"));
    kept.retain(|name| !["Neck", "Head", "LeftToe"].contains(name));
    assert_eq!(names(new.list("nodes")), kept);
    let (rest, punch) = (old.vertices(None, 0.0), clip(&old, "Punch"));
    assert!(apart(&new.vertices(None, 0.0), &rest) < 1e-5);

    let chest = |clip| old.worlds(clip, 0.35)[old.node("Chest")];
    let carried = chest(Some(punch)) * chest(None).inverse();
    let [found, before] = [&new, &old].map(|it| it.vertices(Some(punch), 0.35));
    for ((rest, found), before) in rest.into_iter().zip(found).zip(before) {
        assert!(rest.y < 1.65 || found.distance(carried.transform_point3(rest)) < 1e-5);
        assert!(!(0.2..1.3).contains(&rest.y) || found.distance(before) < 1e-5);
    }
    assert_refused(&folder, "clip figure.glb -o out.glb --remove Hips", 1, "no joint to follow");
    let bare = written(&folder, "bare", "clip figure.glb --remove Body").0;
    assert!(bare.list("meshes").is_empty());
    assert_eq!(places(&bare, punch, 0.35), places(&old, punch, 0.35)[..old.node("Body")]);
}

#[test]
fn inspect_gives_the_frame_rate_unit_and_size() {
    let (folder, vertices) = (folder(), figure().vertices(None, 0.0));
    let [low, high] =
        [DVec3::min, DVec3::max].map(|it| vertices.iter().copied().reduce(it).unwrap());
    let report = &folder.json(&["inspect", "figure.glb"])["file"];
    let size: [f64; 3] = serde_json::from_value(report["size"].clone()).unwrap();
    assert!(DVec3::from(size).abs_diff_eq(high - low, 1e-5));
    assert_eq!((&report["fps"], &report["unit"]), (&json!(40.0), &json!(1.0)));
    assert!(folder.json(&["inspect", "puppet.glb"])["file"]["fps"].is_null());

    folder.json(&words("clip puppet.glb --clip Walk --fps 29.97 --scale 100 -o puppet.bvh"));
    let plain = String::from_utf8(folder.run(&["inspect", "puppet.bvh"]).stdout).unwrap();
    let end = "frame rate  29.97 fps\nunit        not stated\nsize        100 × 100 × 100\n";
    assert!(plain.ends_with(end), "{plain}");
}

#[test_with_models]
fn inspect_gives_what_other_peoples_files_state() {
    for (name, fps, unit) in [
        ("bvh/jesse_dance.bvh", 100.0, None),
        ("bvh/dab.bvh", 30.0, None),
        ("fbx/maya_anim_pivot_rotate_7700_ascii.fbx", 24.0, Some(0.01)),
        ("CesiumMan.glb", 24.0, Some(1.0)),
    ] {
        let report = Folder::new().json(&["inspect", reference_model(name).to_str().unwrap()]);
        assert_eq!(
            ["fps", "unit"].map(|key| report["file"][key].as_f64()),
            [Some(fps), unit],
            "{name}"
        );
    }
}
