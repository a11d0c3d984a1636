//! Each kind of mistake in a character file, at its line and column.

use std::path::Path;

use jointwise_scene::{CharacterFile, ErrorKind, Scene, Severity};

use crate::character_file::{figure, open, open_whole};
use crate::support::with_files;

/// What the mistakes are added to.
const START: &str = "model = 'figure.glb'
parameters = { speed = 0, turn = 0 }
triggers = ['attack']
[[clip]]\nname = 'Wave'\ncurves = { grip = [[0, 1]] }
[[layer]]\nname = 'arms'
[[state]]\nname = 'move'\nclip = 'Walk'
[[state]]\nname = 'wave'\nclip = 'Wave'\nlayer = 'arms'
";

/// `text` has a `«` where the error must point. That must say `words`, in its cause or its help.
#[track_caller]
fn assert_refused(text: &str, words: &str) {
    let before = text.split('«').next().unwrap();
    let (line, column) =
        (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count() + 1);
    let Err(error) = open_whole(&text.replace('«', "")) else { panic!("this opens:\n{text}") };
    let shown = error.to_string();
    let place = format!("hero.character.toml:{line}:{column}: ");
    assert!(shown.starts_with(&place) && shown.contains(words), "{shown}\nfor\n{text}");
    assert_eq!(error.scene_line(), Some(line));
}

/// Each case is the keys of one more `table`.
#[track_caller]
fn assert_each_refused(table: &str, cases: &[(&str, &str)]) {
    for (keys, words) in cases {
        let mark = if keys.contains('«') { "" } else { "«" };
        assert_refused(&format!("{START}{mark}[[{table}]]\n{}", keys.replace("; ", "\n")), words);
    }
}

#[test]
fn mistakes_at_the_top() {
    for (keys, words) in [
        ("version = «2\nsprings = 1", "version 2"),
        ("«trigers = []", "did you mean `triggers`?"),
        ("root_motion = «'yes'", "`true`, `false` or \"report\""),
        ("parameters = { speed = «nan }", "not finite"),
        ("parameters = { speed = «1e39 }", "too large"),
        ("parameters = { armed = «true }", "expected a number"),
        ("parameters = «['speed']", "expected a table"),
        ("parameters = { «phase = 0 }", "meaning of its own"),
        ("parameters = { «'a<b' = 0 }", "cannot hold"),
        ("triggers = ['a', «'end']", "meaning of its own"),
        ("triggers = ['a', «'a']", "already a trigger"),
        ("triggers = [«'']", "empty"),
        ("parameters = { go = 0 }\ntriggers = [«'go']", "a parameter has that name"),
        ("[[layer]]\nname = 'a'\n«triggers = []", "move it to the top"),
        ("«[state]\nname = 'a'", "double brackets"),
    ] {
        assert_refused(&format!("model = 'figure.glb'\n{keys}"), words);
    }
    assert_refused("model = «'hero.character.toml'", "is a character file, not a model");
    assert_refused("model = «'park.toml'", "is a scene file, not a model");
    assert_refused("model = «''", "empty");
    assert_refused("\n[[«model]]\nfile = 'figure.glb'", "as in a scene");
    assert_refused("«[[state]]\nname = 'a'", "needs the key `model`");
}

#[test]
fn mistakes_in_a_clip() {
    assert_each_refused(
        "clip",
        &[
            ("name = «'Wakl'", "did you mean `Walk`?"),
            ("name = 'Stroll'; clip = «'Wakl'", "did you mean `Walk`?"),
            ("name = 'Stroll'; file = 'figure.glb'; clip = «'Wakl'", "did you mean `Walk`?"),
            ("name = «'Wakl'; file = 'figure.glb'", "did you mean `Walk`?"),
            ("name = «'Stroll'; file = 'figure.glb'", "name one as `clip`"),
            ("name = 'A'; clip = 'Walk'; [[clip]]; name = «'A'; clip = 'Run'", "already"),
            ("name = 'Walk'; events = { step = [0.5, «1.1] }", "in a clip of 1 s"),
            ("name = 'Walk'; events = { step = «-0.1 }", "in a clip of 1 s"),
            ("name = 'Walk'; events = { step = [«inf] }", "not finite"),
            ("name = 'Walk'; events = { step = «'0.5' }", "take no quotes"),
            ("name = 'Walk'; curves = { a = [[0, 1], [0.5, 0], «[0.5, 1]] }", "not later"),
            ("name = 'Walk'; curves = { a = [«[-1, 1]] }", "negative"),
            ("name = 'Walk'; curves = { a = [«[0, 1, 2]] }", "a list of 2 numbers"),
            ("name = 'Walk'; curves = { «a = [] }", "no key"),
            ("name = 'Walk'; curves = { «speed = [[0, 1]] }", "a parameter has that name"),
            ("name = 'Walk'; curves = { «attack = [[0, 1]] }", "a trigger has that name"),
            ("name = 'Wave'; curves = { «grip = [[0, 1]] }", "twice"),
            ("name = 'Walk'; range = «'2..3'", "`Walk` ends at 1.000 s"),
            ("name = 'Walk'; range = «[0.5, 0.2]", "must end after it starts"),
            ("name = 'Walk'; range = «'A=0..1'", "no name here"),
            ("name = 'Walk'; range = '..0.5'; events = { step = «0.7 }", "in a clip of 0.5 s"),
            ("name = 'Walk'; root = «'Hisp'", "did you mean `Hips`?"),
            ("name = 'Walk'; in_place = true; root = «'Hips'", "not both"),
            ("name = 'Walk'; fps = «0", "`fps`"),
            ("name = 'Walk'; reduce = «-1", "`reduce`"),
            ("name = 'Walk'; map = «'map.toml'", "from a `file`"),
            ("name = 'Walk'; «in-place = true", "did you mean `in_place`?"),
        ],
    );
}

#[test]
fn what_would_cost_more_than_its_lines_has_a_limit() {
    let repeated = |table: &str, count| -> String {
        (0..count).map(|index| table.replace('N', &index.to_string()) + "\n").collect()
    };
    let masked = "[[node]]\nname = 'N'\n[[layer]]\nname = 'N'\nmask = 'Head'";
    for (text, line) in [
        (repeated("[[clip]]\nname = 'N'\nclip = 'Walk'", 10_001), 30_002),
        (repeated("[[ik]]\nname = 'N'\ntip = 'LeftHand'", 1_001), 3_002),
        // With the figure's 22 nodes, 9,978 masks fit.
        (repeated(masked, 10_000), 9_979 * 5 + 1),
    ] {
        let error = open(&text).unwrap_err();
        assert_eq!((error.kind(), error.line()), (ErrorKind::Limit, Some(line)), "{error}");
    }
}

#[test]
fn mistakes_in_a_state() {
    assert_each_refused(
        "state",
        &[
            ("name = «'wave'; clip = 'Run'", "already a state"),
            ("name = 'a'", "needs the key `clip`"),
            ("name = 'a'; clip = «'Rnu'", "did you mean `Run`?"),
            ("name = 'a'; clip = 'Run'; layer = «'arm'", "did you mean `arms`?"),
            ("name = 'a'; clip = 'Run'; speed = «'sped'", "did you mean `speed`?"),
            ("name = 'a'; clip = 'Run'; speed = «'2'", "takes no quotes"),
            ("name = 'a'; clip = 'Run'; speed = «'grip'", "is a curve"),
            ("name = 'a'; clip = 'Run'; «looping = true", "did you mean `loop`?"),
            ("name = 'a'; clip = 'Run'; clips = «['Run']", "not both"),
            ("name = 'a'; clip = 'Run'; by = «'speed'", "for a blend space"),
            ("name = 'a'; clips = «[]", "empty"),
            ("name = 'a'; clips = ['Run', «'Wakl']; by = 'speed'; at = [0, 1]", "`Walk`?"),
            ("name = 'a'; clips = ['Run', 'Walk']; at = [0, 1]", "needs the key `by`"),
            ("name = 'a'; clips = ['Run', 'Walk']; by = 'speed'", "needs the key `at`"),
        ],
    );
    for (by, at, words) in [
        ("«'sped'", "[0, 1, 2]", "did you mean `speed`?"),
        ("«'attack'", "[0, 1, 2]", "is a trigger"),
        ("['speed', «'speed']", "[[0, 0], [0, 1], [1, 0]]", "twice"),
        ("«[]", "[0, 1, 2]", "one or two"),
        ("'speed'", "«[0, 1]", "a length of 2, but `clips` of 3"),
        ("'speed'", "[0, 1,\n«-0.0]", "`Idle` and `Run` are at the same point"),
        ("['speed', 'turn']", "[[0, 0], [1, 2], «[1.0, 2]]", "`Walk` and `Run` are at the same"),
        ("'speed'", "[0, «[1, 1], 2]", "not pairs"),
        ("['speed', 'turn']", "[«0, 1, 2]", "takes pairs"),
    ] {
        let keys = format!("name = 'a'; clips = ['Idle', 'Walk', 'Run']; by = {by}; at = {at}");
        assert_each_refused("state", &[(&keys, words)]);
    }
}

#[test]
fn mistakes_in_a_transition() {
    assert_each_refused(
        "transition",
        &[
            ("to = «'mvoe'; when = 'end'", "did you mean `move`?"),
            ("from = ['move', «'mvoe']; to = 'move'; when = 'end'", "did you mean `move`?"),
            ("from = «'*'; to = 'move'; when = 'end'", "leave `from` out"),
            ("from = «[]; to = 'move'; when = 'end'", "leave `from` out"),
            ("from = «'wave'; to = 'move'; when = 'end'", "within one layer"),
            ("to = 'move'; when = ['phase > 0.6', 'phase < 0.4']", "never hold together"),
            ("to = 'move'", "when = \"end\""),
            ("to = 'move'; when = 'end'; duration = «-1", "cannot be negative"),
        ],
    );
    for (when, words) in [
        ("«[]", "empty"),
        ("«2", "expected a string"),
        ("«'atack'", "did you mean `attack`?"),
        ("«'End'", "did you mean `end`?"),
        ("['end', «'sped > 2']", "did you mean `speed`?"),
        ("«'phse > 0.5'", "did you mean `phase`?"),
        ("«'phase > 60'", "from 0 to 1"),
        ("«'speed'", "\"speed > 0.5\""),
        ("«'grip > 0'", "is a curve"),
        ("«'attack == 1'", "alone"),
        ("«'speed => 2'", "`=>`"),
        ("«'speed > fast'", "number"),
        ("«'speed > nan'", "finite"),
        ("«'> 2'", "begin with a name"),
        ("«'attack && speed > 2'", "in a list"),
        ("«'speed > 2 or attack'", "each alternative"),
        (&format!("«[{}]", "'end', ".repeat(65)), "limit of 64"),
    ] {
        assert_each_refused("transition", &[(&format!("to = 'move'; when = {when}"), words)]);
    }
}

#[test]
fn mistakes_in_a_layer() {
    assert_each_refused(
        "layer",
        &[
            ("name = «'arms'", "already a layer"),
            ("name = «'base'", "needs no table"),
            ("name = 'a'; mask = «'Chets'", "did you mean `Chest`?"),
            ("name = 'a'; mask = ['Head', «'Chets']", "did you mean `Chest`?"),
            ("name = 'a'; mask = { Head = 1, «Chets = 1 }", "did you mean `Chest`?"),
            ("name = 'a'; mask = { Head = «2 }", "from 0 to 1"),
            ("name = 'a'; mask = «{ Head = 0 }", "lets nothing move"),
            ("name = 'a'; mask = «[]", "lets nothing move"),
            ("name = 'a'; weight = «-0.5", "from 0 to 1"),
            ("name = 'a'; weight = «'girp'", "did you mean `grip`?"),
            ("name = 'a'; weight = «'attack'", "is a trigger"),
            ("name = 'a'; reference = «'rest'", "additive = true"),
            ("name = 'a'; additive = true; reference = «'rset'", "did you mean `rest`?"),
            ("name = 'a'; space = «'modle'", "did you mean `model`?"),
        ],
    );
}

#[test]
fn mistakes_in_ik_nodes_and_limits() {
    assert_each_refused(
        "ik",
        &[
            ("tip = 'LeftHand'", "a `name` or a `target`"),
            ("name = 'a'", "needs `tip`"),
            ("name = 'a'; tip = «'LeftHnad'", "did you mean `LeftHand`?"),
            ("name = 'a'; tip = 'LeftHand'; [[ik]]; name = «'a'; tip = 'RightHand'", "already"),
            ("name = 'a'; root = 'RightArm'; tip = 'LeftHand'", "RightArm"),
            ("tip = 'LeftHand'; target = «'Haed'", "did you mean `Head`?"),
            ("tip = 'LeftHand'; target = «[0, 1, 0]", "not a point"),
            ("name = 'a'; tip = 'LeftHand'; weight = «'girp'", "did you mean `grip`?"),
            ("name = 'a'; tip = 'LeftHand'; match_rotation = «true", "needs a node"),
            ("name = 'a'; tip = 'LeftHand'; start = «1", "no timeline"),
            ("name = 'a'; tip = 'LeftHand'; fade = «1", "no timeline"),
            ("root = 'Hips'; tips = ['LeftFoot']; ground = «['Body']", "the game gives the ground"),
        ],
    );
    assert_each_refused(
        "node",
        &[
            ("name = «'Head'; parent = 'Neck'", "already a node"),
            ("name = 'a'; parent = «'Haed'", "did you mean `Head`?"),
            ("name = 'a'; parent = «'a'", "cycle"),
            ("name = 'a'; parent = «'b'; [[node]]; name = 'b'; parent = 'a'", "cycle"),
            ("name = 'a'; parent = 'Head'; shape = «{ sphere = -1 }", "radius"),
        ],
    );
    assert_each_refused(
        "limit",
        &[
            ("node = «'Haed'; hinge = {}", "did you mean `Head`?"),
            ("node = 'Head'; hinge = «{ min = 10, max = 0 }", "above `max`"),
        ],
    );
}

fn scene_with(character: &str, scene: &str) -> Result<Scene, jointwise_scene::Error> {
    let files = vec![("cast/figure.glb", figure()), ("cast/a.character.toml", character.into())];
    Scene::from_bytes("park.toml", scene, &with_files(files))
}

const SCENE: &str = "fps = 30\n\n[[model]]\nfile = 'cast/a.character.toml'";

#[test]
fn from_a_scene_a_mistake_keeps_its_own_place_and_the_line_that_names_the_file() {
    let character = "model = 'figure.glb'\nstate = [{ name = 'a', clip = 'Wakl' }]";
    let error = scene_with(character, SCENE).unwrap_err();
    assert_eq!(error.file(), Path::new("cast/a.character.toml"));
    assert_eq!((error.line(), error.column(), error.scene_line()), (Some(2), Some(31), Some(4)));
    let rendered = error.render(Severity::Error, false);
    for part in ["cast/a.character.toml:2:31", "2 | state = ", "4 | file = ", "`Walk`?"] {
        assert!(rendered.contains(part), "{rendered}");
    }
}

#[test]
fn so_does_a_warning() {
    let character = "model = 'figure.glb'\n[[ik]]\nname = 'a'\ntip = 'LeftHand'\nlock = 1";
    let (scene, alone) = (scene_with(character, SCENE).unwrap(), open_whole(character).unwrap());
    let ([in_scene], [alone]) = (scene.warnings(), alone.warnings()) else { panic!() };
    assert_eq!((in_scene.line(), in_scene.scene_line(), alone.line()), (Some(5), Some(4), Some(5)));
    assert!(in_scene.file().ends_with("a.character.toml") && alone.message().contains("`lock`"));
}

#[test]
fn a_scene_says_so_where_it_is_given_the_wrong_kind_of_file() {
    for (scene, line, words) in [
        ("\nmodel = 'figure.glb'", 2, "ends in `.character.toml`"),
        ("[[model]]\nfile = 'other.toml'", 2, "ends in `.character.toml`"),
        ("[[node]]\nname = 'a'\nshape = { mesh = 'cast/a.character.toml' }", 3, "not a model"),
        ("[[model]]\nfile = 'cast/figure.glb'\n[[ik]]\ntip = 'Head'\nweight = 'a'", 5, "a number"),
    ] {
        let error = scene_with("model = 'figure.glb'", scene).unwrap_err();
        assert!(error.line() == Some(line) && error.to_string().contains(words), "{error}");
    }
    let error = CharacterFile::from_bytes_with("a.glb", figure(), &Default::default()).unwrap_err();
    assert!(error.message().contains("is a model"), "{error}");
}

#[test]
fn a_missing_file_is_an_error_at_its_line_and_among_the_inputs() {
    let folder = tempfile::tempdir().unwrap();
    let [scene, character, model] =
        ["park.toml", "a.character.toml", "late.glb"].map(|name| folder.path().join(name));
    std::fs::write(&scene, "\nmodel = [{ file = 'a.character.toml' }]").unwrap();
    let error = Scene::open(&scene).unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::Io, Some(2)));
    assert_eq!(error.inputs(), [&*scene, &character]);

    std::fs::write(&character, "model = 'late.glb'").unwrap();
    let error = Scene::open(&scene).unwrap_err();
    assert_eq!((error.kind(), error.file(), error.line()), (ErrorKind::Io, &*character, Some(1)));
    assert_eq!(error.inputs(), [&*scene, &character, &model]);
    assert_eq!(CharacterFile::open(&character).unwrap_err().inputs(), [character, model]);
}

#[test]
fn a_name_in_an_error_stays_text() {
    let error = open(r#"state = [{ name = "a", clip = "\u001b[2J\u202e" }]"#).unwrap_err();
    for shown in [error.to_string(), error.render(Severity::Error, false)] {
        assert!(!shown.contains(['\u{1b}', '\u{202e}']), "{shown:?}");
    }
}

#[test]
fn mistakes_in_levels_of_detail() {
    assert_each_refused(
        "lod",
        &[
            ("every = «0", "from 1 to 64"),
            ("every = «4294967298", "from 1 to 64"),
            ("every = «1.5", "whole number"),
            ("without = ['Head', «'LeftHnd']", "did you mean `LeftHand`?"),
            ("«evry = 2", "did you mean `every`?"),
        ],
    );
    assert_refused(&format!("{START}{}«[[lod]]", "[[lod]]\n".repeat(7)), "at most 7 levels");
}

#[test]
fn levels_of_detail_are_read_with_their_defaults() {
    let text = format!("{START}[[lod]]\n[[lod]]\nevery = 4\nwithout = 'LeftHand'\nik = false");
    let file = open_whole(&text).unwrap();
    let lods = file.description().lods.iter().map(|it| (it.every, it.without.join(","), it.ik));
    assert_eq!(Vec::from_iter(lods), [(1, "".into(), true), (4, "LeftHand".into(), false)]);
}
