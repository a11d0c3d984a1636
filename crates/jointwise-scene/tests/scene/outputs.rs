//! Bakes, pages, masses and the schema.

use std::fs;
use std::ops::ControlFlow;

use jointwise_scene::{ErrorKind, LivePage, MassOptions, Progress, Scene, SceneOptions};

use crate::support::{example, open};

const STILL: &str = "duration = 1\nfps = 10\nnode = [{ name = 'a' }]";

fn log(seen: &mut Vec<(usize, usize)>) -> impl FnMut(Progress) -> ControlFlow<()> {
    |progress| {
        seen.push((progress.done, progress.frames));
        ControlFlow::Continue(())
    }
}

#[test]
fn progress_counts_every_frame_up_to_its_total() {
    let (scene, mut baking, mut paging) = (open(STILL).unwrap(), Vec::new(), Vec::new());
    assert_eq!(scene.bake_with(log(&mut baking)).unwrap().report().frames, 11);
    scene.page_with(log(&mut paging)).unwrap();
    assert_eq!(baking, Vec::from_iter((1..=11).map(|done| (done, 11))));
    assert_eq!(paging, baking);

    let mut clips = Vec::new();
    Scene::open(example("models/figure.glb")).unwrap().page_with(log(&mut clips)).unwrap();
    assert!(clips.len() > 60);
    assert_eq!(clips, Vec::from_iter((1..=clips.len()).map(|done| (done, clips.len()))));
}

#[test]
fn a_cancelled_run_stops_at_once_and_the_scene_bakes_as_before() {
    let scene = open(STILL).unwrap();
    let before = scene.bake().unwrap().to_bytes().unwrap();
    let mut calls = 0;
    let mut stop_at_four = |progress: Progress| {
        calls += 1;
        if progress.done == 4 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert_eq!(scene.bake_with(&mut stop_at_four).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(scene.page_with(&mut stop_at_four).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(calls, 8);
    assert_eq!(scene.bake().unwrap().to_bytes().unwrap(), before);
}

#[test]
fn every_way_out_gives_the_same_bytes_and_none_replaces_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["a.toml", "out"].map(|name| folder.path().join(name));
    fs::write(&input, STILL).unwrap();
    let scene = Scene::open(&input).unwrap();
    let (bake, page, mut written) = (scene.bake().unwrap(), scene.page().unwrap(), Vec::new());
    bake.write_to(&mut written).unwrap();
    bake.save(&output).unwrap();
    assert!(written == bake.to_bytes().unwrap() && written == fs::read(&output).unwrap());
    assert_eq!(page.save(&output).unwrap_err().kind(), ErrorKind::Forbidden);
    fs::remove_file(&output).unwrap();
    page.save(&output).unwrap();
    assert!(page.to_html() == fs::read_to_string(&output).unwrap());
    for refused in [bake.save(&input), page.save(&input), LivePage::new(&input).show(&page)] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Forbidden);
    }
    assert_eq!(fs::read_to_string(input).unwrap(), STILL);
    assert_eq!(bake.write_to(&mut [0; 8][..]).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_live_page_keeps_its_last_good_build_under_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let (mut live, error) =
        (LivePage::new(folder.path().join("a.html")), open("fsp = 1").unwrap_err());
    fs::write(folder.path().join("a.html"), "not a page").unwrap();
    assert_eq!(live.show_error(&error).unwrap_err().message(), error.message());
    assert_eq!(read("a.html"), "not a page");

    live.show(&open(STILL).unwrap().page().unwrap()).unwrap();
    let good = read("a.html");
    assert!(read("a.watch.js").contains("\"error\":null"));
    live.show_error(&error).unwrap();
    assert!(read("a.html") == good && read("a.watch.js").contains("unknown key `fsp`"));
}

#[test]
fn a_tetrahedron_weighs_a_sixth_of_its_cube() {
    let obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4";
    let scene = Scene::from_bytes("corner.obj", obj, &SceneOptions::new()).unwrap();
    let mut options = MassOptions::default();
    (options.density, options.scale) = (3.0, 2.0);
    let report = scene.mass(&options).unwrap();
    assert!((report.mass - 4.0).abs() < 1e-5 && report.center == [0.5; 3], "{report:?}");
    for scale in [0.0, -1.0, f64::NAN] {
        options.scale = scale;
        assert!(scene.mass(&options).unwrap_err().message().contains("scale must be above 0"));
    }
}

#[test]
fn the_schema_is_the_published_one() {
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    let published = fs::read_to_string(example("../docs/scene.schema.json")).unwrap();
    assert!(parse(&jointwise_scene::scene_schema()) == parse(&published));
}
