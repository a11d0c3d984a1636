//! Root motion. Clips play in place, and their travel, blended as their poses are, is added up and
//! given back to the joint that had it. So a model walks on from loop to loop and clip to clip.

use jointwise::clip::RootMotion;
use jointwise::glam::{Affine3A, DQuat, DVec3, Quat, Vec3};
use jointwise::math::{decompose, invert_affine};
use jointwise::{Clip, NodeId, Rig, Transform};

use super::strand::Strand;
use super::visible;
use crate::problem::Result;
use crate::scene::{Crowd, Node, Scene};

/// Seconds in a step of adding up blended travel. It is fixed, so that no frame rate changes it.
const STEP: f64 = 1.0 / 120.0;

pub struct Travel {
    /// The joint that travels, then those above it in its file.
    lineage: Vec<NodeId>,
    /// By clip. An additive clip has none.
    motions: Vec<Option<RootMotion>>,
    /// Each copy's travel up to `reached`.
    travelled: Vec<Shift>,
    reached: f64,
}

/// A rigid motion, in the frame of the model's file.
#[derive(Clone, Copy, Default)]
struct Shift {
    turn: DQuat,
    offset: DVec3,
}

impl Shift {
    fn new(rigid: Affine3A) -> Self {
        let turn = Quat::from_mat3a(&rigid.matrix3).as_dquat().normalize();
        Self { turn, offset: rigid.translation.as_dvec3() }
    }

    fn then(self, next: Self) -> Self {
        Self { turn: self.turn * next.turn, offset: self.offset + self.turn * next.offset }
    }

    fn towards(self, other: Self, share: f32) -> Self {
        let share = share.into();
        Self {
            turn: self.turn.slerp(other.turn, share),
            offset: self.offset.lerp(other.offset, share),
        }
    }
}

impl Travel {
    /// Leaves `clips` in place. `None` if none of them moves a joint.
    pub fn take_from(
        clips: &mut [Clip],
        strands: &[Strand],
        crowd: &Crowd,
    ) -> Result<Option<Self>> {
        let (Some(model), Some(top)) = (&crowd.model, crowd.top) else { return Ok(None) };
        let (rig, up) =
            (model.rig(), crowd.poses().rig().rest(top)?.rotation.conjugate() * Vec3::Y);
        let mut drives = vec![false; clips.len()];
        strands
            .iter()
            .filter(|strand| !strand.additive)
            .for_each(|strand| drives[strand.clip] = true);
        let driving =
            clips.iter().zip(&drives).filter_map(|(clip, &drives)| drives.then_some(clip));
        let Some(node) = farthest_traveller(rig, driving, up)? else { return Ok(None) };
        let mut motions = Vec::new();
        for (clip, drives) in clips.iter_mut().zip(drives) {
            let motion = drives.then(|| RootMotion::new(rig, clip, node, up)).transpose()?;
            motion.iter().for_each(|motion| clip.clone_from(motion.in_place()));
            motions.push(motion);
        }
        let lineage = std::iter::successors(Some(node), |&id| rig.parent(id).ok()?).collect();
        let travelled = vec![Shift::default(); crowd.poses().len()];
        let mut travel = Self { lineage, motions, travelled, reached: 0.0 };
        // At time 0 a model stands where its clip has it.
        let start = |copy| {
            travel
                .blend(strands, copy, 0.0, |strand, motion| motion.at(strand.clip_time(copy, 0.0)))
        };
        travel.travelled = (0..crowd.poses().len()).map(start).collect();
        Ok(Some(travel))
    }

    pub fn apply(
        &mut self,
        scene: &mut Scene,
        crowd: usize,
        strands: &[Strand],
        time: f64,
    ) -> Result<()> {
        while let Some(end) = self.end_of_step(strands).filter(|&end| end <= time) {
            for copy in 0..self.travelled.len() {
                self.travelled[copy] = self.travelled_by(strands, copy, end);
            }
            self.reached = end;
        }
        for copy in 0..self.travelled.len() {
            self.carry(scene, crowd, copy, self.travelled_by(strands, copy, time))?;
        }
        Ok(())
    }

    /// One clip alone is exact over any time, so its step lasts until another starts.
    fn end_of_step(&self, strands: &[Strand]) -> Option<f64> {
        let now = self.reached;
        let started = strands.partition_point(|strand| strand.has_started(now));
        let showing = visible(strands, self.travelled.len(), now).iter();
        let showing = showing.filter(|strand| !strand.additive && strand.reaches(self.lineage[0]));
        let blending = showing.filter(|strand| strand.weight_at(strand.copies.start, now) < 1.0);
        let ends = blending.map(|strand| {
            // Steps grow after a minute, so that any time is reached soon.
            let end = now + (STEP * ((now - strand.start) / 60.0).max(1.0)).max(now * 1e-12);
            Some(strand.start + strand.fade)
                .filter(|&faded| faded > now)
                .map_or(end, |faded| faded.min(end))
        });
        ends.chain(strands.get(started).map(|next| next.start)).reduce(f64::min)
    }

    /// `time` must be within the step from `reached`.
    fn travelled_by(&self, strands: &[Strand], copy: usize, time: f64) -> Shift {
        let step = self.blend(strands, copy, self.reached.midpoint(time), |strand, motion| {
            let (from, to) = (strand.progress(copy, self.reached), strand.progress(copy, time));
            let within = f64::from(strand.clip_time(copy, self.reached));
            motion.delta(within as f32, (within + (to - from)) as f32)
        });
        self.travelled[copy].then(step)
    }

    /// Lays what `travel_of` gives for each strand over that of those before, by the weights at `time`.
    fn blend(
        &self,
        strands: &[Strand],
        copy: usize,
        time: f64,
        travel_of: impl Fn(&Strand, &RootMotion) -> Affine3A,
    ) -> Shift {
        let strands = visible(strands, self.travelled.len(), time).iter();
        strands.filter(|strand| strand.reaches(self.lineage[0])).fold(
            Shift::default(),
            |under, strand| match (&self.motions[strand.clip], strand.weight_at(copy, time)) {
                (Some(motion), weight) if weight > 0.0 => {
                    under.towards(Shift::new(travel_of(strand, motion)), weight)
                }
                _ => under,
            },
        )
    }

    fn carry(&self, scene: &mut Scene, crowd: usize, copy: usize, shift: Shift) -> Result<()> {
        let at = |id| Node { crowd, copy, id };
        let node = at(self.lineage[0]);
        let mut frame = Affine3A::IDENTITY;
        for &id in &self.lineage[1..] {
            frame = scene.local(at(id))? * frame;
        }
        // Under a joint that is scaled to nothing, there is nowhere to go.
        let Ok(undo_frame) = invert_affine(frame) else { return Ok(()) };
        let shift =
            Affine3A::from_rotation_translation(shift.turn.as_quat(), shift.offset.as_vec3());
        let (shift, basis) = (undo_frame * shift * frame, scene.basis(node));
        let rotation = decompose(shift).transform.rotation * basis.rotation;
        let location = shift.transform_point3(basis.location);
        scene.set_basis(node, Transform { location, rotation, ..basis })
    }
}

/// The joint that gets farthest in one loop of any of `clips`.
fn farthest_traveller<'a>(
    rig: &Rig,
    clips: impl Iterator<Item = &'a Clip>,
    up: Vec3,
) -> Result<Option<NodeId>> {
    let mut farthest = (-1.0, None);
    for clip in clips {
        let Some(node) = RootMotion::travelling_node(rig, clip) else { continue };
        let distance =
            RootMotion::new(rig, clip, node, up)?.at(clip.duration()).translation.length();
        if distance > farthest.0 {
            farthest = (distance, Some(node));
        }
    }
    Ok(farthest.1)
}
