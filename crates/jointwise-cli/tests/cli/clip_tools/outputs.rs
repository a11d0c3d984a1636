//! Folders, and what is never written over.

use serde_json::json;

use super::*;

fn listed(folder: &Folder, name: &str) -> Vec<String> {
    let entries = folder.path(name).read_dir().unwrap();
    let mut names =
        Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn a_folder_gets_a_file_for_each_input_and_a_bad_one_stops_no_other() {
    let folder = folder();
    std::fs::create_dir(folder.path("in")).unwrap();
    folder.json(&words("clip figure.glb --clip Walk -o in/figure.bvh"));
    folder.write("in/bad.bvh", "HIERARCHY\nROOT hips\n{\nOFFSET 0 x 0\n");
    folder.write("in/._figure.bvh", "");
    folder.write("in/notes.txt", "");
    let output =
        folder.run(&words("clip in figure.glb gone.fbx puppet.glb -o out --fps 20 --json"));
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("2 of 5 inputs failed"));
    assert_eq!(listed(&folder, "out"), ["figure-2.glb", "figure.glb", "puppet.glb"]);
    assert_eq!(clip_names(&Gltf::open(folder.path("out/figure-2.glb"))), clip_names(&figure()));

    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(report["error"]["file"].as_str().unwrap().ends_with("bad.bvh"));
    assert_eq!(report["error"]["line"], 4);
    let files = report["files"].as_array().unwrap();
    let failed = Vec::from_iter(files.iter().map(|file| file["output"].is_null()));
    assert_eq!(failed, [true, false, false, true, false]);
    assert_eq!(files[1]["clips"], json!([{"name": "figure", "duration": 1.0}]));

    folder.json(&words("clip figure.glb puppet.glb --clip Walk --format bvh -o new/takes/"));
    assert_eq!(listed(&folder, "new/takes"), ["figure.bvh", "puppet.bvh"]);
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let folder = folder();
    let [one, four] = ["1", "4"].map(|threads| {
        let call = words("clip figure.glb -o out.glb --loop --lock-feet --mirror --reduce 0.001");
        assert!(folder.run_with(&[("RAYON_NUM_THREADS", threads)], &call).status.success());
        std::fs::read(folder.path("out.glb")).unwrap()
    });
    assert!(one == four);
}

#[test]
fn no_input_and_no_file_of_another_kind_is_written_over() {
    let folder = folder();
    folder.json(&words("clip figure.glb --clip Walk -o walk.bvh"));
    folder.write("map.toml", "Head = ''");
    folder.write("hero.character.toml", "version = 1\nmodel = 'figure.glb'");
    folder.write("notes.txt", "mine");
    std::fs::hard_link(folder.path("figure.glb"), folder.path("link.glb")).unwrap();
    let all = || {
        Vec::from_iter(listed(&folder, "").iter().map(|it| std::fs::read(folder.path(it)).unwrap()))
    };
    let before = all();
    for (call, cause) in [
        ("clip figure.glb -o ./figure.glb", "would overwrite the input"),
        ("clip figure.glb -o link.glb", "would overwrite the input"),
        ("clip figure.glb puppet.glb -o .", "would overwrite the input"),
        ("clip figure.glb puppet.glb -o out.glb", "name a folder"),
        ("clip figure.glb -o notes.txt", "is not a .glb, a .bvh or a folder"),
        ("clip figure.glb -o out.fbx", "is not a .glb, a .bvh or a folder"),
        ("clip figure.glb -o out.glb --format bvh", "another format"),
        ("retarget figure.glb walk.bvh -o figure.glb", "would overwrite the input"),
        ("retarget figure.glb walk.bvh -o walk.bvh", "would overwrite the input"),
        (
            "retarget figure.glb walk.bvh -o out.glb --write-map walk.bvh",
            "would overwrite the input",
        ),
        (
            "retarget figure.glb walk.bvh -o out.glb --map map.toml --write-map map.toml",
            "the input",
        ),
        ("retarget figure.glb walk.bvh -o out.glb --write-map notes.txt", "not a map"),
        ("retarget figure.glb walk.bvh -o out.glb --write-map hero.character.toml", "not a map"),
    ] {
        assert_refused(&folder, call, 1, cause);
        assert!(all() == before, "{call}");
    }
}
