//! Bad input, wrong calls, and files as people save them.

use crate::support::{Folder, assert_refused, inspect};

#[test]
fn a_mistake_is_shown_with_its_line_its_cause_and_the_nearest_name() {
    let node = "[[node]]\nname = 'base'\n";
    for (line, words) in [
        ("locaton = [0, 1, 0]", &["unknown key `locaton`", "did you mean `location`?"][..]),
        ("parent = 'bsae'", &["no node called `bsae`", "did you mean `base`?"]),
        ("location = [0, 1, 0, 1]", &["3 numbers, found 4"]),
        ("location = [0, 1]", &["3 numbers, found 2"]),
        ("location = [0, '1', 0]", &["expected a number, found string", "no quotes"]),
        ("location = [0, nan, 0]", &["`location`", "not finite"]),
        ("scale = 1e39", &["`scale`", "too large"]),
        ("rotation = [0, 90, 0]", &["does not say which rotation", "euler"]),
        ("rotation = { eular = [0, 90, 0] }", &["did you mean `euler`?"]),
        ("rotation = { euler = [0, 90, 0], order = 'XYX' }", &["unknown order `XYX`"]),
        ("rotation = { quaternion = [0, 0, 0, 0] }", &["length zero"]),
        ("rotation = { axis = [0, 1, 0] }", &["`axis` and `angle` go together"]),
        ("shape = { spere = 1 }", &["did you mean `sphere`?"]),
        ("shape = { sphere = -1 }", &["radius"]),
        ("shape = { sphere = 1, box = [1, 1, 1] }", &["exactly one kind"]),
        ("shape = { mesh = 'pupet.glb' }", &["cannot read", "did you mean `puppet.glb`?"]),
        ("shape = { mesh = \"models\\puppet.glb\" }", &["single quotes"]),
        ("parent = “base”", &["straight quotes"]),
        ("scale =\u{a0}2", &["no-break space"]),
        ("```", &["Markdown fence"]),
        ("[[nodes]]", &["unknown key `nodes`", "did you mean `node`?"]),
        ("[model]", &["write `[[model]]`"]),
        ("[[model]]", &["needs the key `file`"]),
        ("name = 'again'", &["duplicate key"]),
    ] {
        assert_refused(&format!("{node}{line}\n"), &[&["scene.toml:3:", line], words].concat());
    }
}

#[test]
fn settings_are_checked() {
    for (line, cause) in [
        ("version = 2\nnew_key = 1", "reads version 1"),
        ("fps = 0", "`fps` must be above 0"),
        ("duration = -1", "`duration` cannot be negative"),
        ("model = [{ file = 'puppet.glb', count = 0 }]", "at least 1"),
        ("model = [{ file = 'puppet.glb', count = 1.5 }]", "whole number"),
        ("key = [{ node = 'a', time = -1, scale = 1 }]", "`time` cannot be negative"),
    ] {
        assert_refused(&format!("{line}\nnode = [{{ name = 'a' }}]"), &["scene.toml:1:", cause]);
    }
    assert_refused("", &["scene.toml", "nothing to bake"]);
    assert!(inspect("", 0.0).nodes().is_empty());
}

#[test]
fn work_beyond_a_limit_is_refused_before_it_starts() {
    let crowd =
        |count: &str| format!("[[model]]\nfile = 'puppet.glb'\nclip = 'Walk'\ncount = {count}");
    assert_refused(&crowd("200_001"), &["scene.toml:4:", "1,000,000 nodes"]);
    assert_refused(&crowd("9e18"), &["1,000,000 nodes"]);
    assert_refused(
        &format!("duration = 400\n{}", crowd("1000")),
        &["scene.toml:1:", "100,000,000 node-frames"],
    );
    assert_refused(&format!("duration = 1e38\nfps = 1e38\n{}", crowd("1")), &["node-frames"]);
    let busy = "{ node = 'a', location = [0, 0, 0], scale = 1, rotation = { euler = [0, 0, 0] } }";
    let later = busy.replace("[0, 0, 0]", "[9, 9, 9]").replace("scale = 1", "scale = 2, time = 1");
    let scene = format!("duration = 1500\nkey = [{busy}, {later}]\n{}\nname = 'p'", crowd("200"));
    let all = ["hips", "arm", "hand", "tail"]
        .map(|node| format!("{busy}, {later}").replace("'a'", &format!("'{node}'")));
    assert_refused(&scene.replace(&format!("{busy}, {later}"), &all.join(", ")), &["2 GiB"]);
}

#[test]
fn a_matrix_that_overflows_is_an_error_not_infinity() {
    let scene = "node = [{ name = 'a', scale = 1e30 }, { name = 'b', parent = 'a', scale = 1e30 }]";
    assert_refused(scene, &["`b` is too large"]);
}

#[test]
fn a_wrong_call_has_status_two() {
    let folder = Folder::new();
    folder.write("scene.toml", "");
    for args in [
        &[][..],
        &["bake", "puppet.glb"],
        &["inspect", "puppet.glb", "--at", "nan"],
        &["inspect", "scene.toml", "--clip", "Walk"],
        &["cook", "puppet.glb"],
    ] {
        folder.refusal(args, 2);
    }
    assert!(folder.refusal(&["inspect", "puppet.glb", "--clip", "Wlak"], 1).contains("`Walk`"));
    assert!(folder.refusal(&["inspect", "absent.toml"], 1).contains("absent.toml"));
}

#[test]
fn a_failed_bake_leaves_inputs_and_earlier_output_whole() {
    let (folder, scene) = (Folder::new(), "model = [{ file = 'puppet.glb' }]");
    folder.write("scene.toml", scene);
    folder.write("cut.glb", &crate::support::puppet()[..300]);
    folder.write("out.glb", "earlier");
    for (input, output) in [
        ("scene.toml", "./scene.toml"),
        ("scene.toml", "puppet.glb"),
        ("puppet.glb", "puppet.glb"),
        ("cut.glb", "out.glb"),
        ("scene.toml", "absent/out.glb"),
    ] {
        folder.refusal(&["bake", input, "-o", output], 1);
    }
    for command in ["bake", "view"] {
        let error = folder.refusal(&[command, "scene.toml", "-o", "absent/out"], 1);
        assert!(error.starts_with("error: absent/out: cannot write"), "{error}");
    }
    assert_eq!(std::fs::read(folder.path("scene.toml")).unwrap(), scene.as_bytes());
    assert_eq!(std::fs::read(folder.path("puppet.glb")).unwrap(), crate::support::puppet());
    assert_eq!(std::fs::read(folder.path("out.glb")).unwrap(), b"earlier");
    assert_eq!(folder.path("").read_dir().unwrap().count(), 4);
}

#[test]
fn a_scene_as_people_save_it_gives_the_clean_result() {
    let clean = "version = 1\n[[model]]\nname = 'café 1'\nfile = 'my módels/P.GLB'\ncount = 2\nscale = 2.0\n\
        rotation = { euler = [10.0, 20.0, 30.0], order = 'ZXY' }\n\
        [[event]]\nop = 'unparent'\nnode = 'café 1/arm'\nmode = 'keep_transform'\n";
    let folder = Folder::new();
    std::fs::create_dir(folder.path("my módels")).unwrap();
    folder.write("my módels/P.GLB", crate::support::puppet());
    let expected = folder.inspect(clean, 0.0).0;
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect()
    };
    let variants: [Vec<u8>; 9] = [
        format!("\u{feff}{clean}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        clean.replace('\n', "\r\n").replace(" = ", "\t=\t").into(),
        clean.replace('\n', "\r").into(),
        clean.replace(".0", "").into(),
        clean.replace("= 2\n", "= 2.0\n").replace("= 1\n", "= 1.0\n").into(),
        clean
            .replace("ZXY", "zxy")
            .replace("unparent", "UnParent")
            .replace("keep_t", "Keep T")
            .into(),
        clean.replace("s/P", "s\\P").into(),
    ];
    for (index, bytes) in variants.iter().enumerate() {
        for name in ["SCENE.TOML", "scene.toml.txt"].iter().take(if index == 4 { 1 } else { 2 }) {
            folder.write(name, bytes);
            assert_eq!(folder.inspect_file(name, 0.0).0, expected, "variant {index}");
        }
    }
}

#[test]
fn names_cannot_send_commands_to_a_terminal() {
    let folder = Folder::new();
    folder.write("scene.toml", r#"node = [{ name = "a\u001b[2Jb" }]"#);
    let output = String::from_utf8(folder.run(&["inspect", "scene.toml"]).stdout).unwrap();
    assert!(output.contains("[2Jb") && !output.contains('\u{1b}'));
}

#[test]
fn a_long_file_means_what_a_short_one_does_and_its_mistakes_keep_their_lines() {
    let nodes = |extra: &str| -> String {
        let node = |n: usize| format!("[[node]]\nname = 'n{n}'\nlocation = [{n}, 0, 0]\n{extra}");
        (0..1000).map(node).collect()
    };
    let plain = nodes("");
    let tree = inspect(&format!("fps = 5\n{plain}[[key]]\nnode = 'n0'\nscale = 2"), 0.0);
    assert_eq!((tree.nodes().len(), tree.world("n0").x_axis.x), (1000, 2.0));
    tree.assert_at("n999", [999.0, 0.0, 0.0]);
    // Lines that only look like the start of a table, and a table that reaches back past others.
    let quoted = "[[node]]\nname = '''\n[[node]]\nname = \"ghost\"\n#'''\n";
    assert_eq!(inspect(&nodes(quoted), 0.0).nodes().len(), 2000);
    let keys: String =
        (0..1000).map(|time| format!("[[key]]\nnode = 'n0'\ntime = {time}\nscale = 1\n")).collect();
    let turned = inspect(&format!("{plain}{keys}[node.rotation]\neuler = [0, 0, 180]"), 0.0);
    assert_eq!(turned.world("n999").x_axis.x, -1.0);
    for (line, cause) in [("parent = 'm5'", "no node called"), ("scal = 2", "unknown key")] {
        assert_refused(&format!("{plain}{line}\n{keys}"), &["scene.toml:3001:", line, cause]);
    }
    assert_refused(&format!("node = [{{ name = 'a' }}]\n{plain}"), &["duplicate key"]);
}

#[test]
fn what_starts_after_the_default_duration_is_warned_of() {
    let model = "model = [{ file = 'puppet.glb' }]";
    let folder = Folder::new();
    for late in [
        "ik = [{ solver = 'aim', tip = 'arm', target = [1, 2, 3], start = 1 }]",
        "body = [{ node = 'hand', mass = 1, time = 6 }]",
    ] {
        for (duration, warns) in [("", true), ("duration = 0.1", false)] {
            folder.write("scene.toml", format!("{duration}\n{model}\n{late}"));
            let said = folder.run(&["bake", "scene.toml", "-o", "out.glb"]).stderr;
            assert_eq!(String::from_utf8(said).unwrap().contains("give it a `duration`"), warns);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn work_that_the_memory_cannot_hold_is_refused() {
    let (folder, figure) = (Folder::new(), crate::support::project("examples/models/figure.glb"));
    let crowd = format!("[[model]]\nname = 'a'\nfile = {figure:?}\ncount = 10000\n");
    let goal = "[[ik]]\ntip = 'LeftHand'\ntarget = [0, 1, 0]\n";
    folder.write("b.toml", crowd.clone() + &goal.repeat(3_000));
    let joints = "[[joint]]\nbodies = ['Head']\n".repeat(3_000);
    folder.write("c.toml", format!("{crowd}[[body]]\nnode = 'Head'\nmass = 1\n{joints}"));
    folder.write("a.toml", crowd + "[[ragdoll]]\nmodel = 'a'");
    folder.write("a.obj", "v 0 0 0\n".repeat(12_000_000) + "f 1 2 3");
    for file in ["a.toml", "b.toml", "c.toml", "a.obj"] {
        let mut command = std::process::Command::new("sh");
        command.args([
            "-c",
            "ulimit -v 1000000 && exec \"$@\"",
            "sh",
            env!("CARGO_BIN_EXE_jointwise"),
        ]);
        let output = command
            .env("RAYON_NUM_THREADS", "2")
            .arg("inspect")
            .arg(folder.path(file))
            .output()
            .unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && error.contains("GiB of memory"), "{error}");
    }
}
