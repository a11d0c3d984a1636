//! Biovision's BVH: a skeleton, then one row of numbers a frame.

use std::ops::Range;

use jointwise::Transform;
use jointwise::clip::Interpolation;
use jointwise::glam::{Affine3A, DQuat, DVec3, Quat, Vec3};

use super::Stated;
use super::words::Words;
use crate::{Error, GltfBuilder, Keys, NodeRef, Result, limits};

const CHANNELS: [&str; 9] = [
    "Xposition",
    "Yposition",
    "Zposition",
    "Xrotation",
    "Yrotation",
    "Zrotation",
    "Xscale",
    "Yscale",
    "Zscale",
];

/// A place in [`CHANNELS`]: three times its kind, plus its axis.
type Channel = u8;
const POSITION: Channel = 0;
const ROTATION: Channel = 1;
const SCALE: Channel = 2;

struct Joint<'a> {
    name: &'a str,
    parent: Option<u32>,
    offset: Vec3,
    /// Where its bone ends, if no joint says that.
    end_site: Option<Vec3>,
    /// Its columns in a frame's row.
    columns: Range<u32>,
}

#[derive(Default)]
struct Skeleton<'a> {
    joints: Vec<Joint<'a>>,
    channels: Vec<Channel>,
}

pub(super) fn read(
    text: &str,
    clip_name: &str,
    stated: &mut Stated,
    warnings: &mut Vec<Error>,
) -> Result<GltfBuilder> {
    let mut words = Words::new(text);
    let skeleton = Skeleton::read(&mut words)?;
    let times = match words.accept("MOTION") {
        true => read_times(&mut words, &skeleton, stated, warnings)?,
        false => return Err(words.keyword(&["ROOT", "MOTION"]).expect_err("neither follows")),
    };
    stated.is_bvh = true;
    limits::check_room(
        "reading the frames",
        12 * skeleton.channels.len() as u64 * times.len() as u64,
    )?;
    let keys = skeleton.read_frames(words, times.len())?;
    let mut builder = GltfBuilder::new();
    let mut nodes: Vec<NodeRef> = Vec::with_capacity(skeleton.joints.len());
    for joint in &skeleton.joints {
        let parent = joint.parent.map(|parent| nodes[parent as usize]);
        let node = builder.add_node(joint.name, parent, Transform::from_location(joint.offset));
        if let Some(end) = joint.end_site {
            builder.set_extra(node, "endSite", serde_json::json!(end.to_array()));
        }
        nodes.push(node);
    }
    skeleton.add_armatures(&mut builder, &nodes);
    if !times.is_empty() {
        let (clip, times) = (builder.add_animation(clip_name), builder.add_times(times)?);
        for (joint, keys) in keys {
            builder.add_channel(clip, nodes[joint], times, Interpolation::Linear, keys)?;
        }
    }
    Ok(builder)
}

impl<'a> Skeleton<'a> {
    fn read(words: &mut Words<'a>) -> Result<Self> {
        words.keyword(&["HIERARCHY"])?;
        let mut skeleton = Self::default();
        // Some tools write `HIERARCHY` again before each root.
        while skeleton.joints.is_empty()
            || words.accept("HIERARCHY")
            || words.peek().is_some_and(is_root)
        {
            words.keyword(&["ROOT"])?;
            skeleton.read_tree(words)?;
        }
        Ok(skeleton)
    }

    /// One for each root, whose joints follow it in the file.
    fn add_armatures(&self, builder: &mut GltfBuilder, nodes: &[NodeRef]) {
        let mut bones: Vec<(NodeRef, bool, DVec3)> = Vec::with_capacity(nodes.len());
        for (joint, &node) in self.joints.iter().zip(nodes) {
            let above = joint.parent.map_or(DVec3::ZERO, |parent| bones[parent as usize].2);
            bones.push((node, joint.parent.is_some(), above + joint.offset.as_dvec3()));
        }
        for tree in bones.chunk_by(|_, &(_, has_parent, _)| has_parent) {
            builder.add_armature(
                tree.iter().map(|&(node, _, at)| (node, Affine3A::from_translation(-at.as_vec3()))),
            );
        }
    }

    fn read_tree(&mut self, words: &mut Words<'a>) -> Result<()> {
        let mut open = Some(self.open_joint(words, None)?);
        while let Some(joint) = open {
            match words.keyword(&["OFFSET", "CHANNELS", "JOINT", "End", "EndSite", "}"])? {
                0 => self.joints[joint as usize].offset = words.vector()?.as_vec3(),
                1 => self.read_channels(words, joint)?,
                2 => open = Some(self.open_joint(words, open)?),
                3 | 4 => self.joints[joint as usize].end_site = Some(read_end_site(words)?),
                _ => open = self.joints[joint as usize].parent,
            }
        }
        Ok(())
    }

    /// A name runs to the end of its line, so it may hold spaces and colons.
    fn open_joint(&mut self, words: &mut Words<'a>, parent: Option<u32>) -> Result<u32> {
        let written = words.rest_of_line(b"{");
        limits::check_nodes(self.joints.len() + 1).map_err(|error| words.place(written, error))?;
        words.keyword(&["{"])?;
        let name = written.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        self.joints.push(Joint {
            name: name.unwrap_or(written),
            parent,
            offset: Vec3::ZERO,
            end_site: None,
            columns: 0..0,
        });
        Ok(self.joints.len() as u32 - 1)
    }

    fn read_channels(&mut self, words: &mut Words<'a>, joint: u32) -> Result<()> {
        let (count, word) = words.count()?;
        let joint = &mut self.joints[joint as usize];
        if !joint.columns.is_empty() {
            let message = format!("`{}` has `CHANNELS` twice; is a `JOINT` missing?", joint.name);
            return Err(words.place(word, Error::invalid(message)));
        }
        let start = self.channels.len() as u32;
        for _ in 0..count {
            self.channels.push(words.keyword(&CHANNELS)? as Channel);
        }
        joint.columns = start..self.channels.len() as u32;
        Ok(())
    }

    /// Gives each joint's index with its keys of each kind that it has channels of.
    fn read_frames(&self, words: Words<'_>, frames: usize) -> Result<Vec<(usize, Keys)>> {
        let columns = |joint: &Joint<'_>| joint.columns.start as usize..joint.columns.end as usize;
        let mut tracks = Vec::new();
        for (index, joint) in self.joints.iter().enumerate() {
            let has =
                |kind| self.channels[columns(joint)].iter().any(|channel| channel / 3 == kind);
            tracks
                .extend(has(POSITION).then(|| (index, Keys::Location(Vec::with_capacity(frames)))));
            tracks
                .extend(has(ROTATION).then(|| (index, Keys::Rotation(Vec::with_capacity(frames)))));
            tracks.extend(has(SCALE).then(|| (index, Keys::Scale(Vec::with_capacity(frames)))));
        }
        let (mut words, mut row) = (words, vec![0.0; self.channels.len()]);
        for _ in 0..frames {
            for value in &mut row {
                *value = words.number()?;
            }
            for (index, keys) in &mut tracks {
                let joint = &self.joints[*index];
                push_key(keys, joint.offset, &self.channels[columns(joint)], &row[columns(joint)]);
            }
        }
        Ok(tracks)
    }
}

fn is_root(word: &str) -> bool {
    word.eq_ignore_ascii_case("ROOT")
}

/// An end site only says how long the last bone is drawn. It has no name, and is no node.
fn read_end_site(words: &mut Words<'_>) -> Result<Vec3> {
    let mut offset = Vec3::ZERO;
    words.rest_of_line(b"{");
    words.keyword(&["{"])?;
    loop {
        match words.keyword(&["OFFSET", "CHANNELS", "}"])? {
            0 => offset = words.vector()?.as_vec3(),
            1 => _ = words.keyword(&["0"])?,
            _ => return Ok(offset),
        }
    }
}

fn push_key(keys: &mut Keys, offset: Vec3, channels: &[Channel], values: &[f64]) {
    let of_kind = |kind: Channel| {
        let own = channels.iter().zip(values).filter(move |(channel, _)| *channel / 3 == kind);
        own.map(|(channel, &value)| (usize::from(channel % 3), value))
    };
    let replace = |mut vector: Vec3, (axis, value): (usize, f64)| {
        vector[axis] = value as f32;
        vector
    };
    match keys {
        Keys::Location(keys) => keys.push(of_kind(POSITION).fold(offset, replace)),
        Keys::Scale(keys) => keys.push(of_kind(SCALE).fold(Vec3::ONE, replace)),
        Keys::Rotation(keys) => {
            // The channel that is listed last turns the joint first.
            let turn = |(axis, degrees): (usize, f64)| {
                DQuat::from_axis_angle(DVec3::AXES[axis], degrees.to_radians())
            };
            let rotation = of_kind(ROTATION).map(turn).product::<DQuat>().as_quat();
            let flips = keys.last().is_some_and(|last: &Quat| last.dot(rotation) < 0.0);
            keys.push(if flips { -rotation } else { rotation });
        }
        _ => {}
    }
}

/// Reads the header of the motion, and checks it against the rows before anything is allocated.
fn read_times(
    words: &mut Words<'_>,
    skeleton: &Skeleton<'_>,
    stated: &mut Stated,
    warnings: &mut Vec<Error>,
) -> Result<Vec<f32>> {
    words.keyword(&["Frames"])?;
    let (frames, claim) = words.count()?;
    limits::check_node_frames(skeleton.joints.len(), frames)
        .map_err(|error| words.place(claim, error))?;
    if words.keyword(&["Frame", "FrameTime"])? == 0 {
        words.keyword(&["Time"])?;
    }
    let written = words.require("the frame time")?;
    let step: f64 = words.parse(written)?;
    stated.frame_rate = Some(step.recip()).filter(|&rate| rate > 0.0 && rate.is_finite());
    if skeleton.channels.is_empty() {
        return Ok(Vec::new());
    }
    let held = count_rows(*words, skeleton.channels.len())?;
    let evidence = format!("it claims {frames} frames, but holds {held}");
    if held < frames {
        return Err(words.place(claim, Error::cut(evidence)));
    }
    if held > frames {
        warnings
            .push(words.place(claim, Error::invalid(format!("{evidence}; the rest are left out"))));
    }
    let times: Vec<f32> = (0..frames).map(|frame| (frame as f64 * step) as f32).collect();
    if !times.is_sorted_by(|a, b| a < b && b.is_finite()) {
        let message = "the frame time must be above 0, and give each frame a time of its own";
        return Err(words.place(written, Error::invalid(message)));
    }
    Ok(times)
}

/// A row may run over several lines, but it ends where a line ends.
fn count_rows(words: Words<'_>, width: usize) -> Result<u64> {
    let (mut rows, mut filled, mut start) = (0, 0, words.rest);
    let misfit = |rows: u64, found: usize| {
        format!("frame {} has {found} values, but the joints have {width} channels", rows + 1)
    };
    for line in words.lines() {
        let count = line.iter().count();
        if filled == 0 {
            start = line.rest;
        }
        if filled + count > width {
            let found = if filled == 0 { count } else { filled };
            return Err(words.place(start, Error::invalid(misfit(rows, found))));
        }
        filled = (filled + count) % width;
        rows += u64::from(count > 0 && filled == 0);
    }
    if filled == 0 { Ok(rows) } else { Err(words.place(start, Error::cut(misfit(rows, filled)))) }
}
