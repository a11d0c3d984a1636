//! `view --watch`, as far as the files on disk show it.

use std::time::Duration;

use crate::support::Folder;

#[track_caller]
fn wait_for(folder: &Folder, is_right: impl Fn(&str) -> bool) {
    let has_come = |_| {
        std::thread::sleep(Duration::from_millis(20));
        is_right(&(folder.page("out.html") + &folder.page("out.watch.js")))
    };
    assert!((0..1500).any(has_come), "the page stays stale");
}

#[test]
fn the_page_follows_files_that_were_missing() {
    let folder = Folder::new();
    folder.write("a.toml", "[[model]]\nname = 'a'\nfile = 'rock.obj'");
    let _watch = folder.start(&["view", "a.toml", "-o", "out.html", "--watch"]);
    wait_for(&folder, |page| page.contains("rock.obj"));
    folder.write(
        "rock.obj",
        "mtllib looks.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1",
    );
    wait_for(&folder, |page| page.contains("looks.mtl"));
    folder.write("looks.mtl", "newmtl m\nmap_Kd moss.tga");
    wait_for(&folder, |page| page.contains("moss.tga"));
    folder.write("moss.tga", [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 0, 99, 0]);
    wait_for(&folder, |page| !page.contains("moss.tga"));
}

#[test]
fn the_page_follows_a_character_and_its_model() {
    let folder = Folder::new();
    let character =
        |state| format!("model = 'b.glb'\nstate = [{{ name = '{state}', clip = 'Walk' }}]");
    folder.write("a.toml", "[[model]]\nfile = 'a.character.toml'");
    folder.write("a.character.toml", character("ambling"));
    let _watch = folder.start(&["view", "a.toml", "-o", "out.html", "--watch"]);
    wait_for(&folder, |page| page.contains("b.glb"));
    folder.write("b.glb", crate::support::puppet());
    wait_for(&folder, |page| page.contains("ambling"));
    folder.write("a.character.toml", character("strolling"));
    wait_for(&folder, |page| page.contains("strolling"));
}
