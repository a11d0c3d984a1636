//! Many things, each at a time of its own: every one is exact, and none costs the others anything.

use std::fs;

use jointwise::glam::DVec3;

use crate::physics::vector;
use crate::support::{Folder, baked};

/// Between frames, and between steps of physics.
fn times(count: usize) -> impl Iterator<Item = (usize, f64)> {
    (0..count).map(move |index| (index, 0.9 * (index as f64 + 0.37) / count as f64))
}

/// A hand that goes 4 m along x in a second, and picks up props at the origin.
fn pick_ups(count: usize) -> String {
    let prop = |(prop, time)| {
        format!(
            "[[node]]\nname = 'p{prop}'\n[[event]]\ntime = {time}\nop = 'parent'\nnode = 'p{prop}'\nparent = 'hand'\n"
        )
    };
    let hand = "[[node]]\nname = 'hand'\n[[key]]\nnode = 'hand'\nlocation = [0, 0, 0]\n\
                [[key]]\nnode = 'hand'\ntime = 1\nlocation = [4, 0, 0]\n";
    format!("duration = 1\n{hand}{}", times(count).map(prop).collect::<String>())
}

/// Balls of 1 kg in a row, which are let go, or are struck as they fall.
fn balls(count: usize, are_struck: bool) -> String {
    let ball = |(ball, time)| {
        let blow = format!("[[event]]\nop = 'impulse'\nnode = 'b{ball}'\nimpulse = [0, 0, 2]\n");
        format!(
            "[[node]]\nname = 'b{ball}'\nlocation = [{ball}, 0, 0]\nshape = {{ sphere = 0.1 }}\n\
             [[body]]\nnode = 'b{ball}'\nmass = 1\n{}time = {time}\n",
            if are_struck { &blow } else { "" }
        )
    };
    format!("duration = 1\n{}", times(count).map(ball).collect::<String>())
}

#[test]
fn each_prop_leaves_at_its_own_time() {
    let folder = Folder::new();
    let (gltf, tree) =
        (folder.bake("pick-ups", &pick_ups(300)).0, folder.inspect(&pick_ups(300), 1.0));
    let (halfway, end) = (gltf.worlds(Some(0), 0.5), gltf.worlds(Some(0), 1.0));
    for (prop, time) in times(300) {
        let name = format!("p{prop}");
        tree.assert_at(&name, [4.0 * (1.0 - time), 0.0, 0.0]);
        for (worlds, now) in [(&halfway, 0.5), (&end, 1.0)] {
            assert!((worlds[gltf.node(&name)].w_axis.x - 4.0 * (now - time).max(0.0)).abs() < 1e-5);
        }
    }
}

#[test]
fn crowded_releases_and_blows_follow_the_closed_form() {
    let folder = Folder::new();
    let [released, struck] =
        [false, true].map(|are_struck| folder.inspect(&balls(300, are_struck), 1.0));
    for (ball, time) in times(300) {
        let (name, since) = (format!("b{ball}"), 1.0 - time);
        released.assert_at(&name, [ball as f64, -4.905 * since * since, 0.0]);
        struck.assert_at(&name, [ball as f64, -4.905, 2.0 * since]);
        let velocity = vector(&released.node(&name)["body"]["velocity"]);
        assert!(velocity.abs_diff_eq(DVec3::Y * -9.81 * since, 1e-4), "{name}: {velocity}");
    }
}

#[test]
fn ten_times_as_many_make_at_most_twelve_times_the_bytes() {
    let folder = Folder::new();
    for scene in [pick_ups, |count| balls(count, false), |count| balls(count, true)] {
        let [few, many] = [30, 300].map(|count| {
            folder.bake("growing", &scene(count));
            fs::metadata(baked("growing")).unwrap().len()
        });
        assert!(many <= 12 * few, "{few} to {many}");
    }
}

#[test]
fn what_is_over_or_yet_to_come_changes_nothing() {
    let (folder, model) =
        (Folder::new(), "[[model]]\nname = 'a'\nfile = 'puppet.glb'\nclip = 'Walk'\n");
    let overlay =
        |time| format!("[[play]]\nmodel = 'a'\nclip = 'Lift'\nmask = 'arm'\ntime = {time}\n");
    let goal = |time: f64| {
        format!(
            "[[ik]]\ntip = 'hand'\ntarget = [1, 1, 0.5]\nstart = {time}\nend = {}\n",
            time + 0.002
        )
    };
    let all: String = times(200).map(|(_, time)| overlay(time) + &goal(time)).collect();
    let (_, time) = times(200).nth(111).unwrap();
    let [among_all, alone] = [all, overlay(time) + &goal(time)]
        .map(|tables| folder.inspect(&format!("{model}{tables}"), time + 0.001));
    for name in alone.names() {
        assert_eq!(among_all.world(name), alone.world(name), "{name}");
    }
}
