//! Reading BVH.

use jointwise::glam::{Mat3, Vec3};
use jointwise_assets::{Error, Model};

use crate::support::{alone, as_people_save_it, assert_near, bake, names, refused, world};

const TWO_ROOTS: &str = "HIERARCHY
ROOT rig:Bassin é 1
{
  OFFSET 5 5 5
  CHANNELS 5 Xposition Zposition Zrotation Xrotation Yrotation
  JOINT Left Arm {
    OFFSET 0 2 0
    CHANNELS 1 Yposition
    End Site
    {
      OFFSET 0 1 0
    }
  }
}
ROOT prop
{
  OFFSET 1 0 0
  CHANNELS 0
}
MOTION
Frames: 2
Frame Time: 0.5
0 0 0 0 0 2
1 3 90 0 0 4.0
";

fn open(text: impl Into<Vec<u8>>) -> Result<Model, Error> {
    Model::from_bytes("My Take.BVH", text)
}

#[test]
fn position_channels_replace_the_offset_on_any_joint() {
    let model = open(TWO_ROOTS).unwrap();
    assert_eq!(names(&model), ["rig:Bassin é 1", "Left Arm", "prop"]);
    assert_eq!((model.clips()[0].name(), model.clips()[0].duration()), ("My Take", 0.5));
    assert_near(world(&model, "Left Arm", None).translation, [5.0, 7.0, 5.0]);
    assert_near(world(&model, "Left Arm", Some(0.5)).translation, [-3.0, 5.0, 3.0]);
    bake(&alone(&model), "two-roots");
}

#[test]
fn rotations_multiply_in_the_order_of_their_channels() {
    for order in ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "ZXZ"] {
        let channels: String = order.chars().map(|axis| format!(" {axis}rotation")).collect();
        let text = format!(
            "HIERARCHY ROOT a {{ OFFSET 0 0 0 CHANNELS 3{channels} }} MOTION Frames: 1 Frame Time: 0\n20 -50 110"
        );
        let turn = |(axis, degrees): (u8, f32)| {
            Mat3::from_axis_angle(Vec3::AXES[usize::from(axis - b'X')], degrees.to_radians())
        };
        let expected: Mat3 = order.bytes().zip([20.0, -50.0, 110.0]).map(turn).product();
        assert!(
            Mat3::from(world(&open(text).unwrap(), "a", Some(0.0)).matrix3)
                .abs_diff_eq(expected, 1e-5),
            "{order}"
        );
    }
}

#[test]
fn files_as_tools_write_them_give_the_same_bake() {
    let bytes = |text| alone(&open(text).unwrap()).to_bytes().unwrap();
    let respelled = [
        ("Frames: 2", "FRAMES:2"),
        ("Frame Time: 0.5", "frame time : 5e-1"),
        ("0.5", "0,5"),
        ("Xposition", "xPOSITION"),
        ("End Site", "End site tip"),
        ("End Site", "EndSite"),
        ("OFFSET 0 1 0", "OFFSET 0 1 0 CHANNELS 0"),
        ("1 3 90 ", "+1 3. 90\n"),
        ("ROOT prop", "HIERARCHY\nROOT \"prop\""),
        ("MOTION", "# captured on Monday\nMOTION"),
        ("4.0\n", "4.0\n\u{1a}"),
    ];
    let respelled = respelled.map(|(from, to)| TWO_ROOTS.replace(from, to).into_bytes());
    for text in as_people_save_it(TWO_ROOTS).into_iter().chain(respelled) {
        assert_eq!(bytes(text), bytes(TWO_ROOTS.into()));
    }
}

#[test]
fn faults_name_their_line() {
    for (from, to, line, words) in [
        ("Zposition", "Zpositon", 5, "did you mean `Zposition`?"),
        ("OFFSET 0 2 0", "OFFSET 0 2", 8, "`CHANNELS` is not a finite number"),
        ("CHANNELS 0", "CHANNELS 4000000000", 19, "but found `}`"),
        ("MOTION", "MOTON", 20, "did you mean `MOTION`?"),
        ("Frames: 2", "Frames: 3", 21, "claims 3 frames, but holds 2"),
        ("Frames: 2", "Frames: 30000000", 21, "cut short"),
        ("Frames: 2", "Frames: 99999999999999999999", 21, "limit"),
        ("Time: 0.5", "Time: 0", 22, "above 0"),
        ("0 0 0 0 0 2", "0 0 0 0 2", 23, "frame 1 has 5 values, but the joints have 6"),
        ("4.0", "4 4", 24, "frame 2 has 7 values"),
        ("4.0", "nan", 24, "`nan` is not a finite number"),
        (" 0 0 4.0\n", "", 24, "cut short"),
    ] {
        assert_eq!(refused(open(TWO_ROOTS.replace(from, to)), words).line(), Some(line), "{words}");
    }
}

#[test]
fn rows_beyond_the_count_are_reported() {
    let model = open(TWO_ROOTS.replace("Frames: 2", "Frames: 0")).unwrap();
    assert!(model.clips().is_empty() && model.warnings()[0].message().contains("holds 2"));
}

#[test]
fn every_joint_is_baked_as_a_bone_of_a_skin() {
    let baked = bake(&alone(&open(TWO_ROOTS).unwrap()), "bvh-armature");
    let joints = baked.list("skins").iter().flat_map(|skin| skin["joints"].as_array().unwrap());
    let joints: Vec<_> = joints.map(|joint| joint.as_u64().unwrap() as usize).collect();
    assert!(["Left Arm", "prop"].iter().all(|name| joints.contains(&baked.node(name))));
    assert!(joints.contains(&baked.parent(baked.node("Left Arm")).unwrap()));
}
