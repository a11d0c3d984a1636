//! The command's side of `view`. The page itself is tested in a browser, in `viewer/test`.

use std::fs;

use crate::support::Folder;

#[test]
fn it_writes_one_file_and_the_same_one_each_time() {
    let folder = Folder::new();
    let [first, second] = ["a.html", "b.html"].map(|name| {
        assert!(folder.run(&["view", "puppet.glb", "-o", name]).status.success());
        fs::read_to_string(folder.path(name)).unwrap()
    });
    assert!(first == second && first.starts_with("<!doctype html>"));
    assert!(!first.contains("://"));
    assert_eq!(fs::read_dir(folder.path(".")).unwrap().count(), 3);
}

#[test]
fn bad_input_leaves_the_earlier_page() {
    let folder = Folder::new();
    folder.write("page.html", "earlier");
    folder.write("long.toml", "duration = 1e9\n[[node]]\nname = 'a'");
    for (input, words) in [
        (&["puppet.glb", "--clip", "Wlak"][..], "did you mean `Walk`?"),
        (&["absent.glb"], "absent.glb"),
        (&["long.toml"], "limit"),
    ] {
        let error = folder.refusal(&[&["view", "-o", "page.html"], input].concat(), 1);
        assert!(error.contains(words), "{error}");
        assert_eq!(fs::read(folder.path("page.html")).unwrap(), b"earlier");
    }
    folder.refusal(&["view", "puppet.glb"], 2);
}

#[test]
fn it_never_writes_over_an_input() {
    let folder = Folder::new();
    let model = fs::read(folder.path("puppet.glb")).unwrap();
    let scene = "[[model]]\nname = 'a'\nfile = 'puppet.glb'\n";
    folder.write("good.toml", scene);
    folder.write("broken.toml", format!("{scene}= ="));
    for call in [&["good.toml"][..], &["good.toml", "--watch"], &["broken.toml", "--watch"]] {
        folder.refusal(&[&["view", "-o", "puppet.glb"], call].concat(), 1);
        assert!(fs::read(folder.path("puppet.glb")).unwrap() == model);
    }
}

#[cfg(unix)]
#[test]
fn open_hands_the_page_to_the_browser_or_warns() {
    use std::os::unix::fs::PermissionsExt;
    use std::process::Command;

    let folder = Folder::new();
    let open_with = |browser: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jointwise"));
        command.current_dir(folder.path(".")).env("BROWSER", folder.path(browser));
        let output = command.args(["view", "puppet.glb", "-o", "a page.html", "--open"]).output();
        let output = output.unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(open_with("absent").contains("open `a page.html` by hand"));

    folder.write(
        "browser",
        "#!/bin/sh\ncd / && cp \"$1\" \"$1.part\" && mv \"$1.part\" \"$1.seen\"\n",
    );
    fs::set_permissions(folder.path("browser"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(open_with("browser"), "");
    let is_seen = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        folder.path("a page.html.seen").exists()
    };
    assert!((0..1000).any(is_seen));
}
