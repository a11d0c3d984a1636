//! Joints, for drawing ropes, rods and springs, and for the overlay of shapes.

use jointwise::glam::{Affine3A, Vec3};
use jointwise::math::invert_affine;
use jointwise::physics::Pose;
use serde::Serialize;

use super::motion::longest_axis;
use super::series::{Series, SeriesData};
use super::store::Store;
use crate::file::joint::JointKind;
use crate::graph::SceneGraph;
use crate::player::Player;
use crate::player::physics::JointView;
use crate::problem::Result;

/// Loads are stored as logarithms, in steps of this, so that large and small keep three digits.
const LOAD_STEP: f32 = 1.0 / 2048.0;

pub struct Joints {
    unit: f32,
    list: Vec<JointData>,
    series: Series,
}

#[derive(Serialize)]
struct JointData {
    kind: String,
    nodes: [Option<usize>; 2],
    axis: [f32; 3],
    /// JSON has no infinity, so an open end becomes null.
    range: [f32; 2],
}

#[derive(Serialize)]
pub struct JointsData {
    list: Vec<JointData>,
    series: SeriesData,
}

enum State {
    Absent,
    Holding,
    Broken,
}

impl Joints {
    pub fn new(unit: f32) -> Self {
        let fields = &[("state", 1), ("first", 3), ("second", 3), ("force", 1), ("torque", 1)];
        Self { unit, list: Vec::new(), series: Series::new(fields) }
    }

    pub fn moving(&self) -> usize {
        self.series.moving()
    }

    pub fn record(&mut self, player: &mut Player, frame: usize) -> Result<()> {
        let Player { physics, scene, .. } = player;
        for (index, joint) in physics.joints().enumerate() {
            if index == self.list.len() {
                self.list.push(JointData::new(&joint, scene)?);
            }
            let mut row = self.series.row(index, frame);
            let Some(state) = joint.state else {
                let state = if joint.broken { State::Broken } else { State::Absent };
                row.number(f32::from(state as u8), 1.0);
                continue;
            };
            row.number(f32::from(State::Holding as u8), 1.0);
            // Each end is in the space of its node, where it stands still.
            for (node, end) in [(Some(joint.child), 1), (joint.parent, 0)] {
                let world = node.map_or(Ok(Affine3A::IDENTITY), |node| scene.world(node))?;
                let to_node = invert_affine(world).unwrap_or_default();
                let step = 4e-3 * self.unit * longest_axis(to_node.as_daffine3()) as f32;
                row.vector(to_node.transform_point3(state.anchors[end]), step);
            }
            for load in [state.force, state.torque] {
                row.number(load.length().clamp(1e-6, f32::MAX).log2(), LOAD_STEP);
            }
        }
        Ok(())
    }

    pub fn finish(self, frames: usize, store: &mut Store) -> JointsData {
        JointsData { list: self.list, series: self.series.finish(frames, store, |_| 0) }
    }
}

impl JointData {
    fn new(joint: &JointView, scene: &mut SceneGraph) -> Result<Self> {
        let description = &joint.description;
        let kind = match description.kind {
            JointKind::Distance if description.is_rod() => "rod".into(),
            JointKind::Distance if description.spring.is_some() => "spring".into(),
            JointKind::Distance => "rope".into(),
            kind => kind.to_string(),
        };
        let stretch = Pose::split(scene.world(joint.child)?).map(|(_, stretch)| stretch);
        let axis = stretch.map_or(Vec3::Y, |stretch| stretch.inverse() * joint.axis);
        Ok(Self {
            kind,
            nodes: [Some(joint.child), joint.parent].map(|node| Some(scene.index(node?))),
            axis: axis.normalize_or(Vec3::Y).into(),
            range: description.range.unwrap_or([f32::NEG_INFINITY, f32::INFINITY]),
        })
    }
}
