//! Loops, travel, mirrors and planted feet.

use jointwise::clip::Channel;
use jointwise::clip::Interpolation::Linear;
use jointwise::glam::{Quat, Vec3};
use jointwise::{Clip, Track, Transform};
use jointwise_assets::{GltfBuilder, Keys, Model, NewClip};
use jointwise_testkit::{reference_model, test_with_models};

use super::*;

/// Writes `take.glb`: 3.5 s of the figure's `gait` at 40 frames a second, with what `change` does to
/// its hips at each time.
fn write_take(folder: &Folder, gait: &str, change: impl Fn(f32, &mut Transform)) -> Gltf {
    let model = Model::open(project(FIGURE)).unwrap();
    let cycle = model.clips().iter().find(|clip| clip.name() == gait).unwrap();
    let hips = model.rig().find("Hips").unwrap();
    let times = Vec::from_iter((0..=140u8).map(|frame| f32::from(frame) / 40.0));
    let repeated = |track: &Track| {
        let bases = times.iter().map(|&time| {
            let mut basis = Transform::IDENTITY;
            track.apply(time % cycle.duration(), &mut basis);
            if track.node() == hips {
                change(time, &mut basis);
            }
            basis
        });
        let (places, turns): (Vec<_>, Vec<_>) = bases.map(|it| (it.location, it.rotation)).unzip();
        match track.channel() {
            Channel::Location => Track::location(track.node(), Linear, &times, &places),
            _ => Track::rotation(track.node(), Linear, &times, &turns),
        }
    };
    let take = Clip::new("Take", cycle.tracks().iter().map(|it| repeated(it).unwrap()).collect());
    let model = model.with_clips(&[NewClip::new(take.unwrap())]).unwrap();
    model.to_builder().unwrap().save(folder.path("take.glb")).unwrap();
    Gltf::open(folder.path("take.glb"))
}

/// The figure's walk goes 1.2 m a second. This takes it round a circle of 3 m.
fn round_a_bend(time: f32, hips: &mut Transform) {
    let turn = Quat::from_rotation_y(0.4 * time);
    hips.location = turn * (hips.location - 3.0 * Vec3::X) + 3.0 * Vec3::X;
    hips.rotation = turn * hips.rotation;
}

/// The figure's joints come before its mesh.
fn joints(gltf: &Gltf, time: f64) -> Vec<DVec3> {
    places(gltf, 0, time)[..gltf.node("Body")].to_vec()
}

#[test]
fn a_loop_closes_in_pose_and_speed_and_keeps_its_travel() {
    let folder = folder();
    // It leans aside and sinks more and more, so no two frames are alike.
    write_take(&folder, "Walk", |time, hips| {
        hips.location += Vec3::new(0.0, -0.01 * time, 1.2 * time);
        hips.rotation = Quat::from_rotation_z(0.02 * time) * hips.rotation;
    });
    for (name, options, way) in [("loop", "", 1.2), ("loop-in-place", " --in-place", 0.0)] {
        let new =
            written(&folder, name, &format!("clip take.glb --range 0.3..2.9 --loop{options}")).0;
        assert!((new.duration(0) - 1.0).abs() < 1e-5, "{}", new.duration(0));
        let step = |from: f64, to: f64| {
            Vec::from_iter(joints(&new, to).iter().zip(joints(&new, from)).map(|(a, b)| a - b))
        };
        let travel = step(0.0, 1.0);
        assert!(travel[0].abs_diff_eq(DVec3::Z * way, 1e-3), "{}", travel[0]);
        assert!(travel.iter().all(|it| it.distance(travel[0]) < 1e-5));
        // The seam bends no more than the walk does elsewhere.
        let steps = Vec::from_iter(times(0.975, 39).map(|time| step(time, time + 0.025)));
        let bends = steps.array_windows().map(|[a, b]| apart(a, b));
        assert!(apart(&steps[0], &steps[39]) <= bends.fold(0.0, f64::max));
    }
}

#[test]
fn travel_and_turn_are_removed_or_moved_onto_a_root() {
    let (folder, figure) = (folder(), figure());
    let take = write_take(&folder, "Walk", round_a_bend);
    let still = written(&folder, "in-place", "clip take.glb --range ..3 --in-place").0;
    let (rooted, report) = written(&folder, "rooted", "clip take.glb --range ..3 --root root");
    assert!(report["warnings"][0]["message"].as_str().unwrap().contains("added above `Hips`"));
    let (root, hips) = (rooted.node("root"), rooted.node("Hips"));
    // Whole strides, so that the hips end as they start and the figure's own walk is the answer.
    for time in times(3.0, 30) {
        let truth = places(&figure, clip(&figure, "Walk"), time % 1.0);
        assert!(apart(&joints(&still, time), &truth) < 0.05, "at {time}");
        assert!(apart(&rooted.vertices(Some(0), time), &take.vertices(Some(0), time)) < 1e-4);
        let locals = rooted.locals(Some(0), time);
        assert!(locals[hips].w_axis.truncate().distance(truth[hips]) < 0.05);
        let (sine, cosine) = (0.4 * time).sin_cos();
        let (place, front) =
            (DVec3::new(3.0 - 3.0 * cosine, 0.0, 3.0 * sine), DVec3::new(sine, 0.0, cosine));
        assert!(locals[root].w_axis.truncate().distance(place) < 0.05);
        assert!(locals[root].z_axis.truncate().distance(front) < 0.05);
    }
    let again = written(&folder, "unrooted", "clip rooted.glb --in-place").0;
    assert!(times(3.0, 7).all(|time| apart(&joints(&again, time), &joints(&still, time)) < 1e-3));
}

#[test]
fn keyed_nodes_beside_the_hips_keep_their_places_when_their_root_takes_the_travel() {
    let folder = Folder::new();
    let (mut gltf, at) = (GltfBuilder::new(), Transform::from_location);
    let root = gltf.add_node("root", None, Transform::IDENTITY);
    let hips = gltf.add_node("hips", Some(root), at(Vec3::Y));
    for side in [Vec3::X, Vec3::NEG_X] {
        let thigh = gltf.add_node("", Some(hips), at(0.1 * side));
        (0..2).fold(thigh, |above, _| gltf.add_node("", Some(above), at(Vec3::Y * -0.5)));
    }
    let target = gltf.add_node("target", Some(root), at(Vec3::X));
    let (clip, keys) = (gltf.add_animation("Leave"), gltf.add_times(vec![0.0, 1.0]).unwrap());
    for (node, way) in [(hips, [Vec3::Y, Vec3::new(0.0, 1.0, 2.0)]), (target, [Vec3::X, Vec3::X])] {
        gltf.add_channel(clip, node, keys, Linear, Keys::Location(way.into())).unwrap();
    }
    gltf.save(folder.path("in.glb")).unwrap();
    let old = Gltf::open(folder.path("in.glb"));
    let new = written(&folder, "bystander", "clip in.glb --root root").0;
    for time in times(1.0, 4) {
        let (found, before) = (places(&new, 0, time), places(&old, 0, time));
        assert!(found[0].abs_diff_eq(DVec3::Z * 2.0 * time, 1e-5), "{}", found[0]);
        assert!(apart(&found[1..], &before[1..]) < 1e-5);
    }
}

#[test]
fn a_loop_of_what_does_not_repeat_gets_a_warning() {
    let folder = folder();
    let warnings = |call| folder.json(&words(call))["warnings"].to_string();
    assert!(warnings("clip puppet.glb --clip Lift --loop -o a.glb").contains("does not repeat"));
    assert_eq!(warnings("clip figure.glb --loop -o b.glb"), "[]");
}

/// Asserts that each joint of `new` is the image in x of its partner in `old`.
#[track_caller]
fn assert_mirrored(new: &Gltf, old: &Gltf, [left, right]: [&str; 2], tolerance: f64) {
    let partner = |name: &str| match name.contains(left) {
        true => old.node(&name.replace(left, right)),
        false => old.node(&name.replace(right, left)),
    };
    let partners = Vec::from_iter(names(old.list("nodes")).into_iter().map(partner));
    for clip in 0..old.list("animations").len() {
        for time in times(old.duration(clip), 7) {
            let truth = places(old, clip, time);
            let images = Vec::from_iter(partners.iter().map(|&it| truth[it].reflect(DVec3::X)));
            let error = apart(&places(new, clip, time), &images);
            assert!(error < tolerance, "{error} in clip {clip} at {time}");
        }
    }
}

#[test]
fn a_mirror_swaps_the_sides_and_a_second_one_swaps_them_back() {
    let folder = folder();
    let take = write_take(&folder, "Wave", round_a_bend);
    for (name, old) in [("figure", figure()), ("take", take)] {
        let new =
            written(&folder, &format!("{name}-mirror"), &format!("clip {name}.glb --mirror")).0;
        assert_mirrored(&new, &old, ["Left", "Right"], 1e-5);
        let call = format!("clip {name}-mirror.glb --mirror");
        let back = written(&folder, &format!("{name}-back"), &call).0;
        assert!(apart(&back.vertices(Some(0), 0.4), &old.vertices(Some(0), 0.4)) < 1e-5);
    }
}

#[test_with_models]
fn a_capture_with_z_up_is_mirrored_too() {
    let folder = Folder::new();
    std::fs::copy(reference_model("humanoid/humanoid.bvh"), folder.path("in.bvh")).unwrap();
    let old = written(&folder, "capture", "clip in.bvh").0;
    let new = written(&folder, "capture-mirror", "clip in.bvh --mirror").0;
    assert_mirrored(&new, &old, ["Left", "Right"], 1e-4);
}

/// The mean speed of the balls of the feet while the figure's walk has them on the floor.
fn sliding(gltf: &Gltf) -> f64 {
    let (figure, mut speeds) = (figure(), Vec::new());
    for (toe, time) in
        ["LeftToe", "RightToe"].iter().flat_map(|it| times(3.475, 139).map(move |time| (it, time)))
    {
        let (toe, walk) = (figure.node(toe), clip(&figure, "WalkAhead"));
        let [from, to] = [0.0, 0.025].map(|it| places(&figure, walk, time % 1.0 + it)[toe]);
        if from.distance(to) < 1e-4 && time % 1.0 < 0.98 {
            speeds.push(40.0 * joints(gltf, time)[toe].distance(joints(gltf, time + 0.025)[toe]));
        }
    }
    assert!(speeds.len() > 80);
    speeds.iter().sum::<f64>() / speeds.len() as f64
}

#[test]
fn sliding_feet_are_locked_and_the_rest_of_the_body_stays() {
    let folder = folder();
    for (name, speed) in [("fast", 1.45), ("slow", 1.0), ("right", 1.2)] {
        let take = write_take(&folder, "Walk", |time, hips| hips.location.z += speed * time);
        let new = written(&folder, &format!("locked-{name}"), "clip take.glb --lock-feet").0;
        assert!((sliding(&take) - f64::from(speed - 1.2).abs()).abs() < 0.01);
        assert!(sliding(&new) < 0.01, "{} at {speed} m/s", sliding(&new));
        for time in times(3.5, 35) {
            let (found, before) = (joints(&new, time), joints(&take, time));
            let (head, knee) = (take.node("Head"), take.node("LeftLeg"));
            assert!((found[head] - before[head]).with_y(0.0).length() < 1e-5);
            assert!((found[knee].distance(found[knee + 1]) - 0.43).abs() < 1e-5);
            // A foot that does not slide changes only where it rolls on its heel, which is no joint.
            assert!(apart(&found, &before) < if name == "right" { 0.03 } else { 0.15 });
        }
    }
}

#[test]
fn a_run_that_slides_faster_than_a_walk_goes_is_locked_too() {
    let folder = folder();
    // The figure's run suits 3 m a second, and has its left toe down from 0.05 to 0.2 s of each 0.7.
    for speed in [2.2, 4.0] {
        let take = write_take(&folder, "Run", |time, hips| hips.location.z += speed * time);
        let new = written(&folder, &format!("locked-{speed}"), "clip take.glb --lock-feet").0;
        let slide = |gltf: &Gltf| {
            let toe = |time| joints(gltf, time)[gltf.node("LeftToe")];
            toe(1.45).distance(toe(1.575))
        };
        assert!(slide(&take) > 0.09 && slide(&new) < 0.005, "{} at {speed} m/s", slide(&new));
    }
}

/// Writes `beast.glb`, whose joints have no names and whose four legs zigzag. Its body goes 0.2 m
/// ahead in a second, and 0.05 m to the left, and drags them along.
fn write_beast(folder: &Folder) -> Gltf {
    let (mut gltf, at) = (GltfBuilder::new(), Transform::from_location);
    let body = gltf.add_node("", None, at(Vec3::Y * 0.8));
    for (x, z) in [(0.2, 0.5), (-0.2, 0.5), (0.2, -0.5), (-0.2, -0.5)] {
        let bones = [(0.0, -0.3, 0.2), (0.0, -0.25, -0.3), (0.0, -0.2, 0.1), (0.0, -0.04, 0.1)];
        let hip = gltf.add_node("", Some(body), at(Vec3::new(x, 0.0, z)));
        bones.into_iter().fold(hip, |above, bone| gltf.add_node("", Some(above), at(bone.into())));
    }
    let (clip, times) = (gltf.add_animation("Creep"), gltf.add_times(vec![0.0, 1.0]).unwrap());
    let way = Keys::Location(vec![Vec3::Y * 0.8, Vec3::new(0.05, 0.8, 0.2)]);
    gltf.add_channel(clip, body, times, Linear, way).unwrap();
    gltf.save(folder.path("beast.glb")).unwrap();
    Gltf::open(folder.path("beast.glb"))
}

#[test]
fn an_animal_without_names_has_sides_and_feet() {
    let folder = Folder::new();
    let old = write_beast(&folder);
    let (mirrored, report) = written(&folder, "beast-mirror", "clip beast.glb --mirror");
    assert_eq!(report["warnings"], serde_json::json!([]));
    let way = places(&mirrored, 0, 1.0)[0] - places(&mirrored, 0, 0.0)[0];
    assert!(way.abs_diff_eq(DVec3::new(-0.05, 0.0, 0.2), 1e-6));

    let locked = written(&folder, "beast-locked", "clip beast.glb --lock-feet").0;
    for time in times(1.0, 10) {
        let (found, start) = (places(&locked, 0, time), places(&locked, 0, 0.0));
        assert_eq!(found[0], places(&old, 0, time)[0]);
        for toe in [5, 10, 15, 20] {
            assert!(found[toe].distance(start[toe]) < 0.005 && (found[toe].y - 0.01).abs() < 1e-4);
        }
    }
}
