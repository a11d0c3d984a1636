//! Crowds, names, and parents across models.

use jointwise::SimdLevel;
use jointwise_testkit::Gltf;

use crate::support::{Folder, assert_refused, difference, inspect, matrix};

const CROWD: &str =
    "[[model]]\nname = 'p'\nfile = 'puppet.glb'\ncount = 11\nspacing = 3\nclip = 'Walk'\n";

#[test]
fn copies_stand_on_a_grid_and_out_of_step() {
    let tree = inspect(&format!("{CROWD}stagger = 0.1\nscale = 0.5\nlocation = [0, 1, 0]"), 0.25);
    assert_eq!(tree.nodes().len(), 55);
    tree.assert_at("p.0/hips", [0.0, 1.0, 0.125]);
    tree.assert_at("p.3/hips", [9.0, 1.0, 0.275]);
    tree.assert_at("p.10/hips", [6.0, 1.0, 6.125]);
    assert_eq!(tree.node("p.10/hips")["parent"], "p.10");
}

#[test]
fn what_is_said_of_a_crowd_holds_for_every_copy_and_a_copy_may_differ() {
    let scene = format!(
        "key = [{{ node = 'p.2/hand', scale = 0 }}, {{ node = 'hand', scale = 3 }}, {{ node = 'p', location = [0, 5, 0] }}]
        event = [{{ op = 'set', node = 'p/arm', location = [0, 2, 0] }}]
        play = [{{ model = 'p.9', clip = 'Run' }}]
        node = [{{ name = 'sword', parent = 'hand', location = [1, 0, 0] }}]
        {CROWD}
        [[model]]\nname = 'rider'\nfile = 'puppet.glb'\nparent = 'p/tail'"
    );
    assert_refused(&scene, &["`hand` is ambiguous", "`p/hand` or `rider/hand`"]);
    let tree = inspect(&scene.replace("'hand'", "'p/hand'"), 0.25);
    tree.assert_at("p.1/sword", [7.0, 7.0, 0.25]);
    tree.assert_at("p.2/sword", [7.0, 7.0, 0.25]);
    tree.assert_at("p.9/sword", [7.0, 7.0, 7.0]);
    tree.assert_at("rider.5/hand", [4.0, 6.0, 2.25]);
}

#[test]
fn one_copy_picks_up_a_prop_or_loses_a_limb_without_touching_the_others() {
    let scene = format!(
        "node = [{{ name = 'cup', location = [0, 9, 0] }}]
        event = [{{ time = 0.25, op = 'parent', node = 'cup', parent = 'p.8/hand' }},
                 {{ time = 0.5, op = 'unparent', node = 'p.1/arm' }}]
        {CROWD}"
    );
    let folder = Folder::new();
    let tree = folder.inspect(&scene, 0.75);
    tree.assert_at("cup", [0.0, 9.0, 0.5]);
    tree.assert_at("p.1/hand", [4.0, 1.0, 0.5]);
    tree.assert_at("p.2/hand", [7.0, 1.0, 0.75]);
    assert_eq!(tree.node("p.2/arm")["parent"], "p.2/hips");
    tree.assert_baked(&folder.bake("one-copy", &scene).0, 0.75, 1e-5);
    assert_refused(&scene.replace("p.8/hand", "hand"), &["11 copies", "`p.0/hand`"]);
    assert_refused(&scene.replace("p.8", "p.11"), &["no copy 11", "`p.10`"]);
}

#[test]
fn models_and_nodes_hang_from_each_other_in_both_directions_at_once() {
    let scene = "
        node = [{ name = 'cart' }, { name = 'hook', location = [0, 1, 0] }]
        model = [{ name = 'a', file = 'puppet.glb', clip = 'Walk', parent = 'cart' },
                 { name = 'b', file = 'puppet.glb', clip = 'Lift', parent = 'hook' }]
        key = [{ node = 'cart', location = [0, 0, 0] }, { node = 'cart', time = 1, location = [8, 0, 0] }]
        event = [{ op = 'parent', node = 'hook', parent = 'a/hand' },
                 { op = 'parent', node = 'a/tail', parent = 'b/tail', mode = 'no_inverse' }]";
    let folder = Folder::new();
    let tree = folder.inspect(scene, 0.5);
    tree.assert_at("a/tail", [4.0, 1.5, -0.5]);
    for node in tree.nodes() {
        let parent = node["parent"].as_str().map(|parent| tree.world(parent)).unwrap_or_default();
        let product = parent * matrix(&node["parent_inverse"]) * matrix(&node["basis"]);
        assert!(difference(product, matrix(&node["world"])) < 1e-6, "{}", node["name"]);
    }
    tree.assert_baked(&folder.bake("both-ways", scene).0, 0.5, 1e-5);
    assert_refused(
        &scene.replace("node = 'a/tail'", "node = 'a/arm'"),
        &["`b/tail` is a descendant of `a/arm`"],
    );
    assert_refused(&scene.replace("name = 'cart'", "name = 'cart', parent = 'a/hand'"), &["cycle"]);
}

#[test]
fn a_name_is_bare_where_that_finds_the_node() {
    let scene = "
        node = [{ name = 'hand' }, { name = 'arm/tail' }, { name = 'twin' }, { name = 'twin' }]
        model = [{ name = 'arm', file = 'puppet.glb' }]
        key = [{ node = 'arm', location = [0, 0, 5] }, { node = 'arm/tail', location = [1, 1, 1] },
               { node = 'arm/arm', location = [0, 2, 0] }]";
    let tree = inspect(scene, 0.0);
    let names =
        ["arm", "hips", "arm/arm", "arm/hand", "tail", "hand", "arm/tail", "twin", "twin#2"];
    assert_eq!(tree.names(), names);
    tree.assert_at("arm/hand", [1.0, 2.0, 5.0]);
    tree.assert_at("arm/tail", [1.0; 3]);
    tree.assert_at("tail", [0.0, 0.0, 4.0]);
    assert_refused(&scene.replace("node = 'arm',", "node = 'twin',"), &["has that name twice"]);
}

#[test]
fn a_large_crowd_bakes_alike_on_any_threads_and_at_every_level() {
    let (folder, scene) = (Folder::new(), CROWD.replace("11", "2101").replace("Walk", "Lift"));
    let tree = folder.inspect(&format!("duration = 0.3\n{scene}stagger = 0.001"), 0.3);
    let bake = |level: &str, threads| {
        let environment = [("JOINTWISE_SIMD", level), ("RAYON_NUM_THREADS", threads)];
        let output = folder.run_with(&environment, &["bake", "scene.toml", "-o", "out.glb"]);
        assert!(String::from_utf8(output.stdout).unwrap().contains(&format!("SIMD: {level}")));
        std::fs::read(folder.path("out.glb")).unwrap()
    };
    assert!(bake(SimdLevel::active().name(), "1") == bake(SimdLevel::active().name(), "3"));
    for level in SimdLevel::available() {
        let gltf = Gltf::from_bytes(&bake(level.name(), "2"));
        let worlds = gltf.worlds(Some(0), 0.3);
        for name in ["p.0/hand", "p.1234/tail", "p.2100/hand"] {
            assert!(
                difference(worlds[gltf.node(name)], tree.world(name)) < 1e-6,
                "{name} at {level}"
            );
        }
    }
}
