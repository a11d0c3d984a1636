//! Where the command writes, and what it refuses to write.

use std::fs;

use crate::support::Folder;

/// Too long to bake, so an output that is refused was refused before any work.
const ENDLESS: &str = "duration = 1e9\n[[node]]\nname = 'a'";

#[test]
fn an_output_that_cannot_be_right_is_refused_before_the_work() {
    let folder = Folder::new();
    folder.write("a.toml", ENDLESS);
    folder.write("hero.fbx", "theirs");
    for (command, kind) in [("bake", "glb"), ("view", "html")] {
        let [locked, lost] = ["locked", "no/out"].map(|name| format!("{name}.{kind}"));
        folder.write(&locked, "theirs");
        let mut permissions = fs::metadata(folder.path(&locked)).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(folder.path(&locked), permissions).unwrap();
        for (output, words) in [
            ("hero.fbx", "would not be a `.fbx` file"),
            (&lost, "there is no folder `no`"),
            (&locked, "read-only"),
            ("-", "not standard output"),
            (".", "this is a folder"),
        ] {
            let error = folder.refusal(&[command, "a.toml", "-o", output], 1);
            assert!(error.contains(words), "{error}");
        }
        assert_eq!(fs::read(folder.path(&locked)).unwrap(), b"theirs");
    }
    assert_eq!(fs::read(folder.path("hero.fbx")).unwrap(), b"theirs");
    assert_eq!(fs::read_dir(folder.path(".")).unwrap().count(), 5);
}

#[cfg(unix)]
#[test]
fn no_signal_leaves_a_partial_file() {
    use std::process::Command;

    let folder = Folder::new();
    folder.write(
        "a.toml",
        "duration = 10\n[[model]]\nname = 'a'\nfile = 'puppet.glb'\nclip = 'Lift'\ncount = 2000",
    );
    let count = || fs::read_dir(folder.path(".")).unwrap().count();
    let is_writing = || {
        let mut files = fs::read_dir(folder.path(".")).unwrap().flatten();
        files.any(|it| it.metadata().is_ok_and(|it| it.len() > 1 << 16))
    };
    for signal in ["-HUP", "-INT", "-QUIT", "-TERM"] {
        let mut bake = folder.start(&["bake", "a.toml", "-o", "out.glb"]);
        while !is_writing() && bake.0.try_wait().unwrap().is_none() {}
        Command::new("kill").args([signal, &bake.0.id().to_string()]).output().unwrap();
        bake.0.wait().unwrap();
        // The bake may have won the race, and is then whole.
        if let Ok(bytes) = fs::read(folder.path("out.glb")) {
            assert_eq!(bytes[8..12], (bytes.len() as u32).to_le_bytes());
            fs::remove_file(folder.path("out.glb")).unwrap();
        }
        assert_eq!(count(), 2, "{signal}");
    }
}

#[test]
fn a_page_for_sending_holds_no_folder_and_no_line_of_the_scene() {
    let folder = Folder::new();
    fs::create_dir(folder.path("unannounced")).unwrap();
    folder.write("unannounced/rock.obj", "mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    let scene = folder.path("unannounced/shot.toml");
    let text = format!(
        "[[model]]\nname = 'a'\nfile = '../puppet.glb'\n[[model]]\nname = 'b'\nfile = {:?}\n\
         [[ik]]\ntip = 'hand'\ntarget = [0, 1, 1]\ntravel = 0.5 # do not tell the client\n",
        folder.path("unannounced/rock.obj")
    );
    fs::write(&scene, text).unwrap();
    let output = folder.run(&["view", scene.to_str().unwrap(), "-o", "out.html"]);
    assert!(String::from_utf8(output.stderr).unwrap().contains("the client"));
    let page = folder.page("out.html");
    assert!(page.contains("shot.toml") && page.contains("gone.mtl"));
    assert!(!page.contains("unannounced") && !page.contains("the client"));
}
