//! Root motion. Clips play in place, and their travel, blended as their poses are, is added up and
//! given back to the joint that had it. So a model walks on from loop to loop and clip to clip.

use std::collections::HashSet;
use std::sync::Arc;

use jointwise::clip::{Channel, Interpolation, RigidMotion, RootMotionSet, Strip};
use jointwise::glam::{Affine3A, Vec3};
use jointwise::math::{decompose, invert_affine};
use jointwise::{Clip, Layer, NodeId, Rig, Track, Transform};

use super::strip::CrowdStrip;
use super::strips::Strips;
use crate::graph::{Crowd, Node, SceneGraph};
use crate::player::characters::clips_of_states;
use crate::problem::Result;

/// Seconds in a step of adding up blended travel. It is fixed, so that no frame rate changes it.
const STEP: f64 = 1.0 / 120.0;

#[derive(Clone)]
pub struct RootMotion {
    /// The joint that travels, then those above it in its file.
    lineage: Vec<NodeId>,
    motions: Arc<RootMotionSet>,
    /// By copy: a time, and its travel up to then.
    accumulated: Vec<(f64, RigidMotion)>,
}

impl RootMotion {
    /// Leaves `clips` in place. `None` if none of them moves a joint.
    pub fn take_from(clips: &mut [Clip], strips: &Strips, crowd: &Crowd) -> Result<Option<Self>> {
        let (Some(model), Some(top)) = (&crowd.model, crowd.top) else { return Ok(None) };
        let (rig, up) =
            (model.rig(), crowd.poses().rig().rest(top)?.rotation.conjugate() * Vec3::Y);
        let driving: HashSet<_> = strips
            .all
            .iter()
            .filter(|strip| strip.additive.is_none())
            .map(|strip| strip.base.clip)
            .collect();
        let Some(&first) = driving.iter().min() else { return Ok(None) };
        // A character's states show which joint carries it, where a play only moves a limb.
        let of_states = crowd.character.iter().flat_map(|loaded| clips_of_states(loaded));
        let all = clips.iter().chain(of_states.map(|clip| &crowd.clips()[clip]));
        let (mut all, played) = (Vec::from_iter(all.cloned()), clips.len());
        let drives = |clip| clip >= played || driving.contains(&clip);
        let Some(motions) = RootMotionSet::extract(rig, &mut all, up, drives)? else {
            return Ok(None);
        };
        clips.swap_with_slice(&mut all[..played]);
        keep_posed(clips, first, rig, motions.node())?;
        let lineage =
            std::iter::successors(Some(motions.node()), |&id| rig.parent(id).ok()?).collect();
        let mut motion = Self { lineage, motions: motions.into(), accumulated: Vec::new() };
        // At time 0 a model stands where its clip has it.
        let start = |copy| {
            motion.blend(strips, copy, 0.0, |strip| {
                let travel = motion.step(strip, 0.0, strip.layer_at(0.0).time.into());
                motion.motions.origin(strip.clip).then(travel)
            })
        };
        motion.accumulated = (0..crowd.poses().len()).map(|copy| (0.0, start(copy))).collect();
        Ok(Some(motion))
    }

    /// The joint that travels.
    pub fn node(&self) -> NodeId {
        self.lineage[0]
    }

    pub fn apply(
        &mut self,
        scene: &mut SceneGraph,
        crowd: usize,
        copy: usize,
        strips: &Strips,
        time: f64,
    ) -> Result<()> {
        while let Some(end) = self.end_of_step(strips, copy).filter(|&end| end <= time) {
            self.accumulated[copy] = (end, self.accumulated_by(strips, copy, end));
        }
        self.carry(scene, crowd, copy, self.accumulated_by(strips, copy, time))
    }

    /// One clip alone is exact over any time, so its step lasts until another starts.
    fn end_of_step(&self, strips: &Strips, copy: usize) -> Option<f64> {
        let now = self.accumulated[copy].0;
        let showing = strips.showing_in(copy, now).into_iter();
        let showing = showing.filter(|strip| strip.replaces(self.lineage[0]));
        let blending = showing.filter(|strip| strip.base.weight_at(now) < 1.0);
        let ends = blending.map(|CrowdStrip { base: strip, .. }| {
            // Steps grow after a minute, so that any time is reached soon.
            let end = now + (STEP * ((now - strip.start) / 60.0).max(1.0)).max(now * 1e-12);
            Some(strip.start + strip.fade)
                .filter(|&faded| faded > now)
                .map_or(end, |faded| faded.min(end))
        });
        ends.chain(strips.next_start(copy, now)).reduce(f64::min)
    }

    /// `time` must be within the step that `copy` is in.
    fn accumulated_by(&self, strips: &Strips, copy: usize, time: f64) -> RigidMotion {
        let (reached, travel) = self.accumulated[copy];
        let step = self.blend(strips, copy, reached.midpoint(time), |strip| {
            let seconds = strip.unwrapped_time(time) - strip.unwrapped_time(reached);
            self.step(strip, strip.layer_at(reached).time, seconds)
        });
        travel.then(step)
    }

    /// The travel of `strip` alone, in `seconds` from a time in its clip.
    fn step(&self, strip: &Strip, from: f32, seconds: f64) -> RigidMotion {
        let mut layer = Layer::new(strip.clip, from);
        layer.looping = strip.looping;
        self.motions.delta([(layer, seconds)])
    }

    /// Blends what `motion_of` gives for each strip, by their weights at `time`.
    fn blend(
        &self,
        strips: &Strips,
        copy: usize,
        time: f64,
        motion_of: impl Fn(&Strip) -> RigidMotion,
    ) -> RigidMotion {
        let strips = strips.showing_in(copy, time).into_iter();
        let driving = strips.filter(|strip| strip.replaces(self.lineage[0]));
        driving.map(|strip| strip.of_copy(copy)).fold(RigidMotion::IDENTITY, |under, strip| {
            match strip.weight_at(time) {
                0.0 => under,
                1.0 => motion_of(&strip),
                weight => under.blend(motion_of(&strip), weight.into()),
            }
        })
    }

    fn carry(
        &self,
        scene: &mut SceneGraph,
        crowd: usize,
        copy: usize,
        shift: RigidMotion,
    ) -> Result<()> {
        let at = |id| Node { crowd, copy, id };
        let node = at(self.lineage[0]);
        let mut frame = Affine3A::IDENTITY;
        for &id in &self.lineage[1..] {
            frame = scene.local(at(id))? * frame;
        }
        // Under a joint that is scaled to nothing, there is nowhere to go.
        let Ok(undo_frame) = invert_affine(frame) else { return Ok(()) };
        let (shift, basis) = (undo_frame * shift.to_affine() * frame, scene.basis(node));
        let rotation = decompose(shift).transform.rotation * basis.rotation;
        let location = shift.transform_point3(basis.location);
        scene.set_basis(node, Transform { location, rotation, ..basis })
    }
}

/// Travel is added to the joint's pose in every frame, so clips must set that anew. Gives `clip` a
/// track at rest for each channel of `node` that none of `clips` has.
fn keep_posed(clips: &mut [Clip], clip: usize, rig: &Rig, node: NodeId) -> Result<()> {
    let (rest, how) = (rig.rest(node)?, Interpolation::Linear);
    let has = |channel: Channel| {
        let mut tracks = clips.iter().flat_map(Clip::tracks);
        tracks.any(|track| (track.node(), track.channel()) == (node, channel))
    };
    let mut tracks = vec![
        Track::location(node, how, &[0.0], &[rest.location])?,
        Track::rotation(node, how, &[0.0], &[rest.rotation])?,
    ];
    tracks.retain(|track| !has(track.channel()));
    tracks.extend_from_slice(clips[clip].tracks());
    clips[clip] = clips[clip].clone().with_tracks(tracks)?;
    Ok(())
}
